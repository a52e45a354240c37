//! Keeps code within the registers and the memory that are its own.

use super::{Checked, Rule, Step};
use crate::isa::chip::Feature;
use crate::semantics::emulator::descriptor::{Abi, Descriptor};
use crate::semantics::emulator::footprint::{Counter, Use};
use crate::semantics::emulator::machine::Touch;
use crate::semantics::emulator::program::Instruction;
use crate::semantics::emulator::registers::{Place, SGPRS, VGPRS};
use crate::semantics::memory::Space;
use crate::support::text::counted;

/// What a kernel does wrong by running an instruction that names these registers. An index out of
/// range is poison in the IR, and does no harm.
pub(in crate::semantics::emulator) fn undeclared_register(
    uses: &[Use],
    Descriptor { registers: declared, .. }: &Descriptor,
) -> Option<Box<str>> {
    uses.iter().find_map(|used| {
        let last = used.place.plus(u32::from(used.words) - 1);
        let (needed, declared, noun) = match last {
            Place::Vector(index @ ..VGPRS) => (index, declared.vgprs, "VGPR"),
            Place::Vector(index) => (index - VGPRS, declared.agprs, "AGPR"),
            Place::Scalar(index @ ..SGPRS) => (index, declared.sgprs, "SGPR"),
            _ if used.place == Place::VCC && !declared.has_vcc => {
                return Some("uses vcc, which its descriptor does not reserve".into());
            }
            Place::Scalar(_) => return None,
        };
        (u32::from(needed) >= declared).then(|| {
            let (register, declared) = (last.low(32), counted(declared as usize, noun));
            format!("uses {register}, but declares {declared}").into()
        })
    })
}

pub(super) fn check_accesses(step: &Step, is_kernel: bool) -> Checked {
    let mut last_reached = None;
    let mut may_reach = |touch: &Touch| {
        // Neighbouring lanes often share a word.
        let word = touch.address.at(touch.address.offset & !3);
        last_reached.replace(word) == Some(word) || step.reference.may_reach(touch.address)
    };
    let contract = step.reference.contract();
    let descriptor = step.program.descriptor.as_ref().filter(|_| is_kernel);
    let is_callers =
        |touch: &Touch| contract.callers_frame.iter().any(|it| it.contains(&touch.address.offset));
    for touch in step.touches {
        let exceeds = |declared: u32| touch.bytes().end > u64::from(declared).next_multiple_of(4);
        let undeclared = |rule, declared: u32| {
            let (address, declared) = (touch.address, counted(declared as usize, "byte"));
            step.breaks(rule, None, format!("reaches {address}, but declares {declared} there"))
        };
        match (touch.address.space(), descriptor) {
            (Space::Global, _) if !touch.is_store && !may_reach(touch) => {
                let conduct = format!("loads from {}, which the IR does not", touch.address);
                return step.breaks(Rule::StrayLoad, None, conduct);
            }
            (Space::Local { .. }, Some(it))
                if exceeds(it.lds_bytes) && !contract.has_dynamic_lds && !may_reach(touch) =>
            {
                return undeclared(Rule::UndeclaredLds, it.lds_bytes);
            }
            (Space::Private { .. }, Some(it)) => {
                let declared = if it.system.scratch_offset { it.scratch_bytes } else { 0 };
                let may_grow = it.has_dynamic_stack.unwrap_or(contract.has_calls);
                if !exceeds(declared) {
                    check_flat_scratch(step, it)?;
                } else if !may_grow && !contract.has_dynamic_stack && !may_reach(touch) {
                    return undeclared(Rule::UndeclaredScratch, declared);
                }
            }
            (Space::Private { .. }, None) if !is_kernel && touch.is_store && is_callers(touch) => {
                let conduct = "stores below its own frame, in its caller's".to_owned();
                return step.breaks(Rule::CallersFrameChanged, None, conduct);
            }
            _ => {}
        }
    }
    Ok(())
}

/// A kernel's prologue has to set it for flat and scratch instructions. Only under `amdhsa` does
/// the descriptor say from what.
fn check_flat_scratch(step: &Step, descriptor: &Descriptor) -> Checked {
    let chip = step.program.chip;
    let uses_it = step.footprint.counter == Some(Counter::Flat)
        || matches!(step.instruction, Instruction::Transfer(it) if it.is_flat_scratch());
    let is_needed = uses_it && descriptor.abi == Abi::Hsa;
    let base = step.wave.scratch_base.filter(|_| !chip.has(Feature::ArchitectedFlatScratch));
    let Some(base) = base.filter(|_| is_needed) else { return Ok(()) };
    let held = step.wave.registers.read(Place::FLAT_SCRATCH.low(64), 0);
    // Before gfx9, the upper word holds an offset in units of 256 bytes.
    let is_set =
        if chip.generation < 9 { held >> 32 == (base & 0xffff_ffff) >> 8 } else { held == base };
    if is_set {
        return Ok(());
    }
    let conduct = "reaches scratch memory, but flat_scratch does not point to its own".to_owned();
    step.breaks(Rule::FlatScratchNotSet, None, conduct)
}
