//! One wave's accesses that go different ways to memory, so that only a wait keeps them in order.

use std::ops::Range;

use super::counters::{Counters, QueueEntry, QueuePosition};
use super::{Checked, Executed, MachineRule};
use crate::isa::memory_model::AccessKind;
use crate::isa::operation::{CopyDirection, MemoryAction};
use crate::isa::{Feature, Queue};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::state::machine::LaneAccess;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::emulator::units::memory::MemoryInstruction;
use crate::semantics::history::MemoryKind;
use crate::semantics::launch::RUNTIME_ADDRESSES;
use crate::semantics::memory::split;

const SCALAR_LOAD_IS_OVERTAKEN: &str =
    "a vector store can reach memory before an earlier scalar load has read it";
const LDS_ACCESS_IS_OVERTAKEN: &str =
    "a load into LDS can arrive before an earlier LDS instruction has run";

/// Bytes that an outstanding operation has yet to reach.
type Pending = Vec<(QueuePosition, Range<u64>)>;

#[derive(Default)]
pub(super) struct InFlight {
    /// The last of each kind. The earlier ones of its queue complete before it.
    local: Option<QueuePosition>,
    global_write: Option<QueuePosition>,
    loads_into_lds: Pending,
    /// They are kept only in code that also loads into LDS.
    local_accesses: Pending,
    scalar_loads: Pending,
    /// Those of the clause that is under way, if a page fault may issue it again.
    replayed_loads: Pending,
}

/// The asynchronous loads into LDS that a workgroup's waves have left outstanding at a barrier.
#[derive(Default)]
pub(crate) struct LateArrivals {
    /// Each wave's index, with those at the last barrier.
    open: Vec<(u32, Pending)>,
    /// Likewise at the barrier that some waves have reached.
    next: Vec<(u32, Pending)>,
}

impl LateArrivals {
    pub fn clear(&mut self) {
        self.open.clear();
        self.next.clear();
    }

    pub fn pass_barrier(&mut self) {
        self.open = std::mem::take(&mut self.next);
    }

    /// Only the next barrier can tell a wave that another one's load has arrived.
    pub(super) fn follow(
        &mut self,
        (step, counters): (&Executed, &Counters),
        own: &InFlight,
    ) -> Checked {
        let wave = step.wave.id.index;
        if let Decoded::Control(Control::Barrier) = step.instruction {
            let open = own.loads_into_lds.iter().filter(|it| counters.is_outstanding(it.0));
            self.next.push((wave, open.cloned().collect()));
        }
        let mut others = self.open.iter().filter(|it| it.0 != wave && !it.1.is_empty());
        let Some(load) = others.find_map(|(_, loads)| {
            accesses_in(step, MemoryKind::Local).find_map(|it| overlapping(loads, it))
        }) else {
            return Ok(());
        };
        let conduct = format!(
            "uses LDS that another wave's load is to fill, without a wait for {} before the \
             barrier",
            load.queue.counter_name(step.program.chip)
        );
        step.breaks(MachineRule::MissingWaitForLdsLoad, load.by, conduct)
    }
}

fn needs_wait(
    (step, counters): (&Executed, &Counters),
    positions: impl IntoIterator<Item = Option<QueuePosition>>,
    rule: MachineRule,
    conduct: &str,
) -> Checked {
    let Some(open) = positions.into_iter().flatten().find(|&it| counters.is_outstanding(it)) else {
        return Ok(());
    };
    let counter = open.queue.counter_name(step.program.chip);
    step.breaks(rule, open.by, format!("{conduct} without a wait for {counter}"))
}

fn accesses_in<'s>(step: &'s Executed, region: MemoryKind) -> impl Iterator<Item = &'s LaneAccess> {
    step.accesses.iter().filter(move |access| MemoryKind::from(access.address.space()) == region)
}

/// Neighbouring accesses make one entry.
fn add<'a>(
    pending: &mut Pending,
    position: QueuePosition,
    accesses: impl Iterator<Item = &'a LaneAccess>,
) {
    let earlier = pending.len();
    for bytes in accesses.map(LaneAccess::bytes) {
        match pending[earlier..].last_mut() {
            Some((_, last)) if last.end == bytes.start => last.end = bytes.end,
            _ => pending.push((position, bytes)),
        }
    }
}

fn overlapping(pending: &Pending, access: &LaneAccess) -> Option<QueuePosition> {
    let bytes = access.bytes();
    pending.iter().find(|(_, own)| own.start < bytes.end && bytes.start < own.end).map(|it| it.0)
}

impl InFlight {
    pub fn follow(
        &mut self,
        step: &Executed,
        parts: &[QueueEntry],
        counters: &Counters,
    ) -> Checked {
        let now = (step, counters);
        match step.instruction {
            // These chips hold a wave's memory operations up while it waits.
            Decoded::Control(Control::Barrier)
                if step.has_other_waves && !step.program.chip.has(Feature::BackOffBarrier) =>
            {
                let open = [self.local, self.loads_into_lds.last().map(|it| it.0)];
                needs_wait(now, open, MachineRule::MissingWaitAtBarrier, "reaches a barrier")
            }
            Decoded::Transfer(transfer) => {
                for pending in
                    [&mut self.loads_into_lds, &mut self.local_accesses, &mut self.scalar_loads]
                {
                    pending.retain(|&(position, _)| counters.is_outstanding(position));
                }
                let checked = match transfer.action() {
                    MemoryAction::LoadIntoLds => self.check_load_into_lds(now),
                    MemoryAction::Copy(CopyDirection::IntoLds) => Ok(()),
                    _ => self.check_arrivals(now).and(self.check_scalar_loads(now)),
                };
                self.record(transfer.action(), step, parts);
                checked.and(self.follow_clause(step, transfer, parts))
            }
            _ => Ok(()),
        }
    }

    fn check_arrivals(&self, now: (&Executed, &Counters)) -> Checked {
        if self.loads_into_lds.is_empty() {
            return Ok(());
        }
        let loads =
            accesses_in(now.0, MemoryKind::Local).map(|it| overlapping(&self.loads_into_lds, it));
        needs_wait(
            now,
            loads,
            MachineRule::MissingWaitForLdsLoad,
            "uses LDS that a load is to fill",
        )
    }

    fn check_load_into_lds(&self, now: (&Executed, &Counters)) -> Checked {
        let earlier =
            accesses_in(now.0, MemoryKind::Local).map(|it| overlapping(&self.local_accesses, it));
        needs_wait(now, earlier, MachineRule::OvertakenAccess, "refills LDS that it is still using")
            .map_err(|it| {
                Box::new(it.cited("LLVM's pull request 220288", Some(LDS_ACCESS_IS_OVERTAKEN)))
            })
    }

    /// What llc has added to a load by widening it does not count.
    fn check_scalar_loads(&self, now: (&Executed, &Counters)) -> Checked {
        if self.scalar_loads.is_empty() {
            return Ok(());
        }
        let is_read = |access: &LaneAccess| {
            let (line, within) = split(access.address);
            now.0.reference.line_use(line).read >> within & 1 == 1
        };
        let stores = accesses_in(now.0, MemoryKind::Global).filter(|access| access.changed != 0);
        let loads = stores.map(|it| overlapping(&self.scalar_loads, it).filter(|_| is_read(it)));
        let conduct = "overwrites what a scalar load is still to read,";
        needs_wait(now, loads, MachineRule::OvertakenAccess, conduct)
            .map_err(|it| Box::new(it.cited("LLVM's issue 203610", Some(SCALAR_LOAD_IS_OVERTAKEN))))
    }

    /// A load that is issued again must not find what a store of its clause has left.
    fn follow_clause(
        &mut self,
        step: &Executed,
        transfer: &MemoryInstruction,
        parts: &[QueueEntry],
    ) -> Checked {
        if !step.program.chip.has(Feature::VmemReplays) || !transfer.is_vector_memory() {
            return Ok(());
        }
        let stores = accesses_in(step, MemoryKind::Global).filter(|access| access.changed != 0);
        let spoilt = stores
            .take_while(|_| !self.replayed_loads.is_empty())
            .find_map(|it| overlapping(&self.replayed_loads, it));
        let mut rest =
            step.program.instructions[step.index + 1..].iter().map_while(|it| match it {
                Decoded::Transfer(it) if it.is_vector_memory() => Some(it.kind()),
                _ => None,
            });
        if !rest.any(|kind| kind != AccessKind::Load) {
            self.replayed_loads.clear();
        } else if let (AccessKind::Load, Some(part)) = (transfer.kind(), parts.first()) {
            add(&mut self.replayed_loads, part.position, accesses_in(step, MemoryKind::Global));
        }
        let Some(load) = spoilt else { return Ok(()) };
        let conduct = "overwrites what a load of the same clause has read".to_owned();
        step.breaks(MachineRule::UnsafeReplay, load.by, conduct)
            .map_err(|it| Box::new(it.cited("checkSoftClauseHazards", None)))
    }

    fn record(&mut self, action: MemoryAction, step: &Executed, parts: &[QueueEntry]) {
        for &QueueEntry { position, .. } in parts.iter().filter(|part| part.lanes != 0) {
            match (position.queue, action) {
                (Queue::Scalar, _) => {
                    let may_change =
                        |it: &&LaneAccess| !RUNTIME_ADDRESSES.contains(&it.address.offset);
                    add(&mut self.scalar_loads, position, step.accesses.iter().filter(may_change));
                }
                (Queue::Local, _) => {
                    self.local = Some(position);
                    if step.program.loads_into_lds {
                        add(
                            &mut self.local_accesses,
                            position,
                            accesses_in(step, MemoryKind::Local),
                        );
                    }
                }
                (Queue::Load, MemoryAction::LoadIntoLds)
                | (_, MemoryAction::Copy(CopyDirection::IntoLds)) => {
                    add(&mut self.loads_into_lds, position, accesses_in(step, MemoryKind::Local));
                }
                (Queue::Load, MemoryAction::Store | MemoryAction::Atomic { .. })
                    if accesses_in(step, MemoryKind::Global).next().is_some() =>
                {
                    self.global_write = Some(position);
                }
                _ => {}
            }
        }
    }

    /// The caller takes every counter but that of stores to be zero, and leaves waits out for that.
    pub fn check_return(&self, step: &Executed, counters: &Counters) -> Checked {
        let load = self.loads_into_lds.last().map(|it| it.0).filter(|it| it.queue != Queue::Async);
        let open = [self.local, self.global_write, load];
        needs_wait((step, counters), open, MachineRule::MissingWaitOnReturn, "returns")
    }
}
