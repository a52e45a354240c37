//! The fuzz target for MIR.

use super::selected::{self, LoweringOptions};
use super::{FrameLayout, Subtarget, generic, outputs};
use crate::isa::Chip;
use crate::languages::mir::{MachineFunction, documents};

/// Translates each function both ways, as if a pass had left it alone.
pub fn mir(text: &str) {
    let chip = Chip::named("gfx1100").expect("it is known");
    let subtarget = Subtarget { chip, wave_size: 32, has_flat_stack: true };
    for document in documents(text) {
        let Ok(function) = MachineFunction::parse(text, &document) else { continue };
        let (wanted, frame) = (outputs(&function, &function), &FrameLayout::of(&function));
        let wanted: Vec<_> = wanted.into_iter().map(|(output_name, _)| output_name).collect();
        let reading = (subtarget, generic::PoisonReading::Garbage);
        if let Ok(source) = generic::lift_source(&function, &wanted, subtarget) {
            drop(generic::lift_target(&function, &source, reading));
        }
        drop(generic::lift_compiled(&function, false, &[], reading));
        let options = LoweringOptions {
            subtarget,
            is_output: false,
            frame,
            frame_start: 0,
            is_called: false,
            makes_calls: true,
            copies_scc_as_mask: false,
            clears_status: true,
            keeps_waits: true,
            filling: Some(1),
            invents_results: true,
        };
        let wanted: Vec<_> = wanted.into_iter().map(|output_name| (output_name, 32)).collect();
        drop(selected::lower(&function, &wanted, options));
    }
}
