//! A scoreboard: the registers that outstanding operations have yet to write, or to read.

use super::counters::{Counters, QueueEntry, QueuePosition};
use super::{Checked, Executed, MachineRule};
use crate::isa::{Chip, Feature, Queue};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::state::registers::{MOST_VECTORS, PhysReg, SGPRS, VGPRS};
use crate::semantics::emulator::state::uses::{Use, UseKind};

struct PendingRegisters {
    position: QueuePosition,
    /// An operation whose completion shows that the registers are free too.
    ends_with: QueuePosition,
    registers: Use,
    lanes: u64,
}

#[derive(Default)]
pub(super) struct Scoreboard(Vec<PendingRegisters>);

impl PendingRegisters {
    fn is_open(&self, counters: &Counters) -> bool {
        counters.is_outstanding(self.position) && counters.is_outstanding(self.ends_with)
    }

    /// Loads of one queue write a register in their order, but for scalar loads and gfx12's
    /// vector loads. LLVM's `hasVmemWriteVgprInOrder`.
    fn is_ordered_before(&self, later: Queue, chip: Chip) -> bool {
        let is_ordered = later == Queue::Local
            || (later == Queue::Export && self.registers.role == UseKind::Written)
            || (later == Queue::Load && chip.has(Feature::VmemWritesVgprsInOrder));
        is_ordered && later == self.position.queue && self.position.by.is_some()
    }
}

impl Scoreboard {
    pub fn inherit(&mut self, position: QueuePosition) {
        let mut pending = |place, words, role| {
            let registers = Use::new(place, words, role);
            self.0.push(PendingRegisters {
                position,
                ends_with: position,
                registers,
                lanes: u64::MAX,
            });
        };
        match position.queue {
            Queue::Store => {}
            Queue::Export => pending(PhysReg::Vector(0), VGPRS, UseKind::Read),
            // The call itself sets the return address, and nothing loads the stack's pointers.
            Queue::Scalar => {
                pending(PhysReg::Scalar(0), 30, UseKind::Written);
                pending(PhysReg::Scalar(35), SGPRS - 35, UseKind::Written);
            }
            _ => pending(PhysReg::Vector(0), MOST_VECTORS, UseKind::Written),
        }
    }

    pub fn release(&mut self, counters: &Counters) {
        self.0.retain(|pending| pending.is_open(counters));
    }

    #[inline(always)]
    pub fn check(&self, step: &Executed, parts: &[QueueEntry], counters: &Counters) -> Checked {
        for pending in &self.0 {
            for used in step.uses {
                if let Some(place) = pending.registers.conflict_with(used)
                    && pending.is_open(counters)
                    && pending.lanes & racing_lanes(pending, used, step, parts) != 0
                {
                    let verb = if used.role == UseKind::Read { "reads" } else { "overwrites" };
                    return unawaited(pending, step, MachineRule::MissingWait, verb, place);
                }
            }
        }
        Ok(())
    }

    pub fn add(&mut self, step: &Executed, parts: &[QueueEntry], counters: &Counters) {
        if !parts.is_empty() {
            self.release(counters);
        }
        let is_result = |it: &&Use| it.role == UseKind::Written && it.place != PhysReg::NULL;
        for &QueueEntry { position, lanes } in parts.iter().filter(|part| part.lanes != 0) {
            let ends_with =
                if position.queue == Queue::Export { parts[0].position } else { position };
            let pending = |registers| PendingRegisters { position, ends_with, registers, lanes };
            let registers = match step.instruction {
                Decoded::Compared(it) => {
                    self.0.extend(it.pending(position.queue, step.uses).into_iter().map(pending));
                    continue;
                }
                Decoded::Transfer(transfer) if position.queue == Queue::Export => transfer.data(),
                _ => step.uses.iter().find(is_result).copied(),
            };
            // A load that writes the other half back has in effect still to read it.
            let other_half = registers
                .filter(|it| it.role == UseKind::Written && it.bits != u32::MAX)
                .filter(|_| step.program.chip.has(Feature::D16Writes32BitVgpr))
                .map(|it| Use { bits: !it.bits, role: UseKind::Read, ..it });
            self.0.extend(registers.into_iter().chain(other_half).map(pending));
        }
    }

    /// What comes next knows nothing of these operations.
    pub fn check_return(&self, step: &Executed, counters: &Counters) -> Checked {
        let Some(pending) = self.0.iter().find(|pending| pending.is_open(counters)) else {
            return Ok(());
        };
        unawaited(
            pending,
            step,
            MachineRule::MissingWaitOnReturn,
            "hands back",
            pending.registers.place,
        )
    }
}

/// The lanes in which a use does not queue up behind the pending operation.
fn racing_lanes(
    pending: &PendingRegisters,
    used: &Use,
    step: &Executed,
    parts: &[QueueEntry],
) -> u64 {
    let crosses_lanes = match step.instruction {
        Decoded::Arithmetic(it) => it.is_shuffled() && used.role == UseKind::Read,
        other => matches!(other, Decoded::CrossLane(_) | Decoded::Matrix(_)),
    };
    if used.role == UseKind::Written && !parts.is_empty() {
        let chip = step.program.chip;
        let racing = parts.iter().filter(|it| !pending.is_ordered_before(it.position.queue, chip));
        racing.fold(0, |lanes, part| lanes | part.lanes)
    } else if crosses_lanes || !used.place.is_vector() {
        u64::MAX
    } else {
        step.exec
    }
}

fn unawaited(
    pending: &PendingRegisters,
    step: &Executed,
    rule: MachineRule,
    verb: &str,
    place: PhysReg,
) -> Checked {
    let QueuePosition { queue, by, .. } = pending.position;
    let (register, counter) = (step.program.name_of(place), queue.counter_name(step.program.chip));
    let conduct = format!("{verb} {register} without a wait for {counter}");
    match by {
        Some(_) => step.breaks(rule, by, conduct),
        None => {
            let conduct = format!("{conduct}, which its caller need not have waited for");
            step.breaks(MachineRule::MissingWaitOnEntry, None, conduct)
        }
    }
}
