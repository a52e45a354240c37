//! Shows a run's accesses to someone who has no IR to compare them with.

use super::MachineFault;
use super::decode::instruction::Decoded;
use super::program::MachineProgram;
use super::state::machine::{Halt, Machine};
use crate::isa::memory_model::AccessKind;
use crate::semantics::footprint::ReportedAccess;
use crate::semantics::memory::Address;

/// Up to eight bytes of one lane's access.
#[derive(Clone, Copy)]
pub(crate) struct WatchedAccess {
    pub instruction: usize,
    pub work_item: u32,
    pub address: Address,
    pub size: u8,
    /// What bypasses a cache may be an atomic, and counts as one.
    pub kind: ReportedAccess,
    /// A store has given some byte another value.
    pub changes: bool,
    /// It continues the lane's last one, so the compiler may have added it by widening a load.
    pub is_continued: bool,
    /// It may be an atomic by which the wave learns what another has done.
    pub may_acquire: bool,
}

pub(crate) trait AccessWatcher {
    fn access(&mut self, access: WatchedAccess);

    fn pass_barrier(&mut self);

    fn fault(&mut self, fault: MachineFault, instruction: usize, work_item: u32);
}

/// After the instruction with this index has run, or has failed to.
#[inline(never)]
pub(super) fn show_step(
    watcher: &mut dyn AccessWatcher,
    program: &MachineProgram,
    instruction: usize,
    machine: &Machine,
    halt: Option<&Halt>,
) {
    let first = machine.wave.first_work_item;
    if let Some(&Halt::Fault(fault)) = halt {
        watcher.fault(fault, instruction, first + machine.exec().trailing_zeros() % 64);
    }
    let Decoded::Transfer(transfer) = &program.instructions[instruction] else { return };
    let is_update = transfer.kind() == AccessKind::Update;
    let (is_coherent, mut seen) = (!transfer.policy().is_empty(), 0_u64);
    for access in machine.accesses.iter().flat_map(|all| all.iter()) {
        watcher.access(WatchedAccess {
            instruction,
            work_item: first + u32::from(access.lane),
            address: access.address,
            size: access.size,
            kind: match access.is_store {
                _ if is_update => ReportedAccess::AtomicUpdate,
                true if is_coherent => ReportedAccess::AtomicWrite,
                false if is_coherent => ReportedAccess::AtomicRead,
                true => ReportedAccess::Write,
                false => ReportedAccess::Read,
            },
            changes: access.changed != 0,
            is_continued: seen >> access.lane & 1 == 1,
            may_acquire: transfer.returns() && (is_update || is_coherent),
        });
        seen |= 1 << access.lane;
    }
}
