//! Registers that an outstanding operation has yet to write, or to read.

use super::counters::{Counters, Part, Queue, Ticket};
use super::{Checked, Rule, Step};
use crate::semantics::emulator::footprint::{Role, Use};
use crate::semantics::emulator::program::Instruction;
use crate::semantics::emulator::registers::{Place, SGPRS, VGPRS};

struct Claim {
    ticket: Ticket,
    /// An operation whose completion shows that the claim has ended too.
    ends_with: Ticket,
    registers: Use,
    lanes: u64,
}

#[derive(Default)]
pub(super) struct Claims(Vec<Claim>);

impl Claim {
    fn is_open(&self, counters: &Counters) -> bool {
        counters.is_outstanding(self.ticket) && counters.is_outstanding(self.ends_with)
    }

    /// Loads of one queue write a register in their order, but for scalar loads and gfx12's
    /// vector loads. LLVM's `hasVmemWriteVgprInOrder`.
    fn is_ordered_before(&self, later: Queue, generation: u32) -> bool {
        let is_ordered = later == Queue::Local || (later == Queue::Load && generation < 12);
        is_ordered && later == self.ticket.queue && self.ticket.by.is_some()
    }
}

impl Claims {
    pub fn inherit(&mut self, ticket: Ticket) {
        let mut claim = |place, words, role| {
            let registers = Use::new(place, words, role);
            self.0.push(Claim { ticket, ends_with: ticket, registers, lanes: u64::MAX });
        };
        match ticket.queue {
            Queue::Store => {}
            Queue::Export => claim(Place::Vector(0), VGPRS, Role::Read),
            // The call itself sets the return address, and nothing loads the stack's pointers.
            Queue::Scalar => {
                claim(Place::Scalar(0), 30, Role::Written);
                claim(Place::Scalar(35), SGPRS - 35, Role::Written);
            }
            _ => claim(Place::Vector(0), 2 * VGPRS, Role::Written),
        }
    }

    pub fn release(&mut self, counters: &Counters) {
        self.0.retain(|claim| claim.is_open(counters));
    }

    #[inline(always)]
    pub fn check(&self, step: &Step, parts: &[Part], counters: &Counters) -> Checked {
        for claim in &self.0 {
            for used in step.uses {
                if let Some(place) = claim.registers.conflict_with(used)
                    && claim.is_open(counters)
                    && claim.lanes & racing_lanes(claim, used, step, parts) != 0
                {
                    let verb = if used.role == Role::Read { "reads" } else { "overwrites" };
                    return unawaited(claim, step, Rule::MissingWait, verb, place);
                }
            }
        }
        Ok(())
    }

    pub fn add(&mut self, step: &Step, parts: &[Part], counters: &Counters) {
        if !parts.is_empty() {
            self.release(counters);
        }
        let is_result = |it: &&Use| it.role == Role::Written && it.place != Place::NULL;
        for &Part { ticket, lanes } in parts.iter().filter(|part| part.lanes != 0) {
            let registers = match step.instruction {
                Instruction::Transfer(transfer) if ticket.queue == Queue::Export => transfer.data(),
                _ => step.uses.iter().find(is_result).copied(),
            };
            let ends_with = if ticket.queue == Queue::Export { parts[0].ticket } else { ticket };
            self.0.extend(registers.map(|it| Claim { ticket, ends_with, registers: it, lanes }));
        }
    }

    /// What comes next knows nothing of these operations.
    pub fn check_return(&self, step: &Step, counters: &Counters) -> Checked {
        let Some(claim) = self.0.iter().find(|claim| claim.is_open(counters)) else {
            return Ok(());
        };
        unawaited(claim, step, Rule::MissingWaitOnReturn, "hands back", claim.registers.place)
    }
}

/// The lanes in which a use does not queue up behind the claim.
fn racing_lanes(claim: &Claim, used: &Use, step: &Step, parts: &[Part]) -> u64 {
    let crosses_lanes = match step.instruction {
        Instruction::Arithmetic(it) => it.is_shuffled() && used.role == Role::Read,
        other => matches!(other, Instruction::CrossLane(_)),
    };
    if used.role == Role::Written && !parts.is_empty() {
        let generation = step.program.chip.generation;
        let racing =
            parts.iter().filter(|it| !claim.is_ordered_before(it.ticket.queue, generation));
        racing.fold(0, |lanes, part| lanes | part.lanes)
    } else if crosses_lanes || !used.place.is_vector() {
        u64::MAX
    } else {
        step.exec
    }
}

fn unawaited(claim: &Claim, step: &Step, rule: Rule, verb: &str, place: Place) -> Checked {
    let Ticket { queue, by, .. } = claim.ticket;
    let (register, counter) = (place.low(32), queue.counter_name(step.program.chip));
    let conduct = format!("{verb} {register} without a wait for {counter}");
    match by {
        Some(_) => step.breaks(rule, by, conduct),
        None => {
            let conduct = format!("{conduct}, which its caller need not have waited for");
            step.breaks(Rule::MissingWaitOnEntry, None, conduct)
        }
    }
}
