//! Keeps code within the registers and the memory that are its own.

use super::{Checked, Executed, MachineRule, Unchecked};
use crate::isa::memory_model::{AccessKind, MemoryScope};
use crate::isa::{Counter, Feature};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::load::Abi;
use crate::semantics::emulator::load::descriptor::KernelDescriptor;
use crate::semantics::emulator::state::machine::LaneAccess;
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::units::memory::MemoryInstruction;
use crate::semantics::memory::{Memory, Space, split};
use crate::support::text::counted;

pub(super) fn check_accesses(
    step: &Executed,
    transfer: &MemoryInstruction,
    is_kernel: bool,
    unchecked: &mut Unchecked,
) -> Checked {
    let mut last_reached = None;
    let mut may_reach = |access: &LaneAccess| {
        // Neighbouring lanes often share a word.
        let word = access.address.at(access.address.offset & !3);
        last_reached.replace(word) == Some(word) || step.reference.may_reach(access.address)
    };
    let contract = step.reference.contract();
    let is_range_checked = contract.has_buffers && transfer.resource().is_some();
    let descriptor = step.program.descriptor.as_ref().filter(|_| is_kernel);
    let is_callers = |access: &LaneAccess| {
        contract.callers_frame.iter().any(|it| it.contains(&access.address.offset))
    };
    for access in step.accesses {
        let exceeds = |declared: u32| access.bytes().end > u64::from(declared).next_multiple_of(4);
        let undeclared = |rule, declared: u32| {
            let (address, declared) = (access.address, counted(declared as usize, "byte"));
            step.breaks(rule, None, format!("reaches {address}, but declares {declared} there"))
        };
        match (access.address.space(), descriptor) {
            (Space::Global, _) if access.is_store || is_range_checked || may_reach(access) => {}
            (Space::Global, _) if contract.vouches_for_pointers => {
                *unchecked |= Unchecked::STRAY_LOAD
            }
            (Space::Global, _) => {
                let conduct = format!("loads from {}, which the IR does not", access.address);
                return step.breaks(MachineRule::StrayLoad, None, conduct);
            }
            (Space::Local { .. }, Some(it))
                if exceeds(it.lds_bytes) && !contract.has_dynamic_lds && !may_reach(access) =>
            {
                return undeclared(MachineRule::UndeclaredLds, it.lds_bytes);
            }
            (Space::Private { .. }, Some(it)) => {
                let declared = if it.system.scratch_offset { it.scratch_bytes } else { 0 };
                let may_grow = it.has_dynamic_stack.unwrap_or(contract.has_calls);
                if !exceeds(declared) {
                    check_flat_scratch(step, it)?;
                } else if !may_grow && !contract.has_dynamic_stack && !may_reach(access) {
                    return undeclared(MachineRule::UndeclaredScratch, declared);
                }
            }
            (Space::Private { .. }, None)
                if !is_kernel && access.is_store && is_callers(access) =>
            {
                let conduct = "stores below its own frame, in its caller's".to_owned();
                return step.breaks(MachineRule::CallersFrameChanged, None, conduct);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Vector stores do not reach the scalar cache, so it is only for what the launch does not change.
pub(super) fn check_scalar_load(
    step: &Executed,
    transfer: &MemoryInstruction,
    memory: &Memory,
) -> Checked {
    let is_stale = |access: &&LaneAccess| {
        let (line, within) = split(access.address);
        let written = memory.written_in(line) >> within & 0xf;
        // A compare-and-swap corrects the stale value from which its loop starts.
        written != 0 && {
            let uses = step.reference.line_use(line);
            written & uses.read >> within != 0 && uses.read_atomically >> within & 0xf == 0
        }
    };
    let is_cached = transfer.is_scalar()
        && !transfer.policy().reaches(step.program.chip, AccessKind::Load, MemoryScope::Agent)
        && !step.program.invalidates_scalar_cache;
    let Some(stale) = is_cached.then(|| step.accesses.iter().find(is_stale)).flatten() else {
        return Ok(());
    };
    let conduct = format!("loads {} through the scalar cache after a store to it", stale.address);
    step.breaks(MachineRule::StaleScalarLoad, None, conduct)
}

/// A kernel's prologue has to set it for flat and scratch instructions. Only under `amdhsa` does
/// the descriptor say from what.
fn check_flat_scratch(step: &Executed, descriptor: &KernelDescriptor) -> Checked {
    let chip = step.program.chip;
    let uses_it = step.footprint.counter == Some(Counter::Flat)
        || matches!(step.instruction, Decoded::Transfer(it) if it.is_flat_scratch());
    let is_needed = uses_it && descriptor.abi == Abi::Hsa;
    let base = step.wave.scratch_base.filter(|_| !chip.has(Feature::ArchitectedFlatScratch));
    let Some(base) = base.filter(|_| is_needed) else { return Ok(()) };
    let held = step.wave.registers.read(PhysReg::FLAT_SCRATCH.low(64), 0);
    let is_set = match chip.has(Feature::FlatScratchIsPointer) {
        true => held == base,
        false => held >> 32 == (base & 0xffff_ffff) >> 8,
    };
    if is_set {
        return Ok(());
    }
    let conduct = "reaches scratch memory, but flat_scratch does not point to its own".to_owned();
    step.breaks(MachineRule::FlatScratchNotSet, None, conduct)
}
