//! The entry point for fuzzing the loader, the decoder and a run.

use super::{Entry, Image, KernelInputs, Observer, Program, Start, Trace};
use crate::model::Flushing;
use crate::semantics::chip::Chip;
use crate::semantics::launch::Launch;
use crate::semantics::memory::Memory;
use crate::semantics::scalar::Mode;

/// Loads `listing`, decodes its function `f` for several chips, and runs that for a few steps.
pub fn assembly(listing: &str) {
    let image = Image::load(listing, &Default::default());
    let kept = Flushing::NONE;
    let mode = Mode { f32: kept, others: kept, ieee_bit: true, clamps_nan: true };
    for chip in ["tahiti", "gfx950", "gfx1030", "gfx1201"].into_iter().flat_map(Chip::named) {
        let wave_size = chip.default_wave_size();
        let Ok(program) = Program::decode(&image, "f", chip, wave_size, None) else { continue };
        let launch = Launch { groups: [1; 3], group_size: [3, 1, 1], wave_size };
        let inputs = KernelInputs { dispatch: true, queue: true, kernarg: true, dispatch_id: true };
        let entry = Entry::Kernel { inputs, only: None };
        let start = Start {
            launch,
            seed: 1,
            step_limit: 200,
            mode,
            entry,
            arguments: &[],
            reference: None,
        };
        let mut memory = Memory::default();
        program.preset(&mut memory);
        let mut observer = Observer { trace: Some(Trace::sliceable()), ..Observer::default() };
        drop(program.run(&start, &mut memory, &mut observer));
    }
}
