//! The entry point for fuzzing the loader, the decoder and a run.

use super::load::image::Image;
use super::program::MachineProgram;
use super::state::trace::Trace;
use super::{Observer, Start};
use crate::isa::Chip;
use crate::semantics::launch::Launch;
use crate::semantics::memory::Memory;

/// Loads `listing`, decodes its function `f` for several chips, and runs that for a few steps.
pub fn assembly(listing: &str) {
    let image = Image::load(listing, &Default::default());
    for chip in ["tahiti", "gfx950", "gfx1030", "gfx1201"].into_iter().flat_map(Chip::named) {
        let wave_size = chip.default_wave_size();
        let Ok(program) = MachineProgram::decode(&image, "f", chip, wave_size, None) else {
            continue;
        };
        let launch = Launch::whole([1; 3], [3, 1, 1], wave_size);
        let start = Start::of_kernel(launch, 200);
        let mut memory = Memory::default();
        program.preset(&mut memory);
        let mut observer = Observer { trace: Some(Trace::sliceable()), ..Observer::default() };
        drop(program.run(&start, &mut memory, &mut observer));
    }
}
