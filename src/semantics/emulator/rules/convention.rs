//! What a function has to leave as it found it. AMDGPUUsage, "Non-Kernel Functions".

use super::writers::LastWriters;
use super::{Checked, Executed, MachineRule};
use crate::isa::{Chip, Feature};
use crate::semantics::emulator::state::registers::{PhysReg, Registers, VGPRS};
use crate::support::bits::narrow::mask;
use crate::support::bits::ones;

/// What the function's convention preserves besides FLAT_SCRATCH.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Preserved {
    /// One bit for each.
    pub sgprs: u128,
    /// The callee-saved VGPRs and AGPRs count from this one on, as those before it hold results.
    pub vectors_from: u16,
    /// These two, unless the IR itself asks for a change.
    pub mode: bool,
    pub inactive_lanes: bool,
    /// Unless a pixel shader is to hand on its results in whole quads.
    pub exec: bool,
}

/// LLVM's `CSR_AMDGPU_VGPRs` and `CSR_AMDGPU_AGPRs`.
pub(crate) fn is_callee_saved(index: u16, chip: Chip) -> bool {
    match index.checked_sub(VGPRS) {
        None => index >= 40 && index & 8 != 0,
        Some(accumulator) => accumulator >= 32 && chip.has(Feature::UnifiedVgprFile),
    }
}

/// A shader's epilogue also runs in the lanes that it finds.
pub(super) fn check_exec(step: &Executed, writers: &LastWriters) -> Checked {
    let exec = step.wave.registers.read(PhysReg::EXEC.low(step.wave.size), 0);
    let (name, left) = (PhysReg::EXEC.low(step.wave.size), step.reference.history().final_exec);
    let is_open = left.is_some() && !step.reference.path().is_fixed();
    if exec == left.unwrap_or(step.wave.id.exec)
        || is_open
        || !step.reference.contract().preserved.exec
    {
        return Ok(());
    }
    let detail = left.map(|due| format!(" to {exec:#x}, where the IR leaves {due:#x}"));
    let conduct = format!("returns with {name} changed{}", detail.unwrap_or_default());
    step.breaks(MachineRule::CalleeSavedRegisterChanged, writers.writer(PhysReg::EXEC), conduct)
}

pub(super) fn check_return(step: &Executed, callers: &Registers, writers: &LastWriters) -> Checked {
    let (preserved, wave) = (step.reference.contract().preserved, step.wave);
    let changed = |place: PhysReg, lane| {
        callers.word_or_garbage(place, lane) != wave.registers.word_or_garbage(place, lane)
    };
    let fail = |place: PhysReg, detail: String| {
        let conduct = format!("returns with {} changed{detail}", step.program.name_of(place));
        step.breaks(MachineRule::CalleeSavedRegisterChanged, writers.writer(place), conduct)
    };
    let mut scalars = callers
        .sgprs_unlike(&wave.registers)
        .filter(|&index| preserved.sgprs >> index & 1 == 1)
        .map(PhysReg::Scalar)
        .chain([PhysReg::FLAT_SCRATCH, PhysReg::FLAT_SCRATCH.plus(1)])
        .chain(preserved.mode.then_some(PhysReg::MODE));
    if let Some(place) = scalars.find(|&place| changed(place, 0)) {
        return fail(place, String::new());
    }
    if let Some(mode) = step.reference.history().final_mode.filter(|&it| it != wave.mode()) {
        let (own, due) = (wave.mode().0, mode.0);
        return fail(PhysReg::MODE, format!(" to {own:#x}, where the IR leaves {due:#x}"));
    }
    let (all, active) = (mask(wave.size), wave.id.exec);
    let inactive = if preserved.inactive_lanes { all & !active } else { 0 };
    for index in 0..wave.registers.vector_count() {
        let place = PhysReg::Vector(index);
        let is_saved = index >= preserved.vectors_from && is_callee_saved(index, step.program.chip);
        let kept = if is_saved { all } else { inactive };
        if kept != 0
            && writers.writer(place).is_some()
            && let Some(lane) = ones(kept & wave.registers.lanes_unlike(callers, index)).next()
        {
            let which = if active >> lane & 1 == 1 { "lane" } else { "the inactive lane" };
            return fail(place, format!(" in {which} {lane}"));
        }
    }
    Ok(())
}
