//! The waits that order memory: after a load into LDS, at barriers, releases and acquires,
//! and between volatile accesses.
//!
//! An instruction does not say whether it releases, so that comes from the IR. The demands are
//! those that the tables of AMDGPUUsage, "Memory Model", share for all ways to write one ordering.

use std::ops::Range;

use super::counters::{Counters, QueueEntry, QueuePosition};
use super::{Checked, Executed, MachineRule};
use crate::isa::operation::{CacheControl, MemoryAction};
use crate::isa::{Feature, Queue};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::state::machine::LaneAccess;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::emulator::units::memory::MemoryInstruction;
use crate::semantics::memory::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReleaseScope {
    Workgroup,
    /// The agent or the system.
    Device,
}

/// Which earlier accesses have to be complete.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
    pub scope: ReleaseScope,
    /// Also those to the other address space: the scope is not `one-as`.
    pub crosses_spaces: bool,
    /// Also global loads. After a fence, llc may issue some that the IR does not have.
    pub covers_loads: bool,
}

/// What holds for every operation of a kind in the IR.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Synchronisation {
    pub updates: Option<Release>,
    pub atomic_stores: Option<Release>,
    pub barriers: Option<Release>,
    /// Each `atomicrmw` and `cmpxchg` acquires, for all address spaces.
    pub updates_acquire: bool,
    /// A workgroup's waves may run on two compute units, with a cache each.
    pub spans_compute_units: bool,
}

/// The last operation of each kind. The earlier ones of its queue complete before it.
#[derive(Default)]
pub(super) struct InFlight {
    local: Option<QueuePosition>,
    global_load: Option<QueuePosition>,
    /// In [`Queue::Load`], and in [`Queue::Store`].
    global_writes: [Option<QueuePosition>; 2],
    write_back: Option<QueuePosition>,
    /// The last access of all, if an invalidation would make it an acquire.
    paired: Option<QueuePosition>,
    local_acquire: Option<QueuePosition>,
    /// The last volatile access to global memory, with what one of its lanes touched first.
    volatile: Option<(QueuePosition, LaneAccess)>,
    /// Every load into LDS, with the bytes that it fills.
    arriving: Vec<(QueuePosition, Range<u64>)>,
}

/// One step, and what is complete by then.
struct WaitCheck<'a>(&'a Executed<'a>, &'a Counters);

impl WaitCheck<'_> {
    fn needs(
        &self,
        positions: &[Option<QueuePosition>],
        rule: MachineRule,
        conduct: &str,
    ) -> Checked {
        let Self(step, counters) = self;
        let Some(open) = positions.iter().flatten().find(|&&it| counters.is_outstanding(it)) else {
            return Ok(());
        };
        let counter = open.queue.counter_name(step.program.chip);
        let whose = if open.by.is_none() { "its caller's " } else { "" };
        step.breaks(rule, open.by, format!("{conduct} without a wait for {whose}{counter}"))
    }
}

fn is_local(access: &LaneAccess) -> bool {
    matches!(access.address.space(), Space::Local { .. })
}

fn is_global(access: &LaneAccess) -> bool {
    access.address.space() == Space::Global
}

impl InFlight {
    pub fn inherit(&mut self, position: QueuePosition) {
        if position.queue == Queue::Store {
            self.global_writes[1] = Some(position);
        }
    }

    pub fn follow(
        &mut self,
        step: &Executed,
        parts: &[QueueEntry],
        counters: &Counters,
    ) -> Checked {
        let now = WaitCheck(step, counters);
        match step.instruction {
            Decoded::Control(Control::Barrier | Control::SignalBarrier) => self.barrier(&now),
            Decoded::Control(Control::Cache(CacheControl::WriteBack)) => {
                self.write_back = Some(parts[0].position);
                Ok(())
            }
            Decoded::Control(Control::Cache(CacheControl::Invalidate)) => {
                let acquired = [self.paired, self.local_acquire];
                now.needs(&acquired, MachineRule::MissingWaitAtAcquire, "invalidates a cache")
            }
            Decoded::Transfer(transfer) if parts[0].position.queue != Queue::Scalar => {
                let checked = (self.check_arrivals(transfer, &now))
                    .and(self.check_order(transfer, &now))
                    .and(self.follow_volatile(parts, &now));
                self.record(transfer, step, parts);
                checked
            }
            _ => Ok(()),
        }
    }

    fn check_arrivals(&mut self, transfer: &MemoryInstruction, now: &WaitCheck) -> Checked {
        self.arriving.retain(|&(position, _)| now.1.is_outstanding(position));
        if self.arriving.is_empty() || transfer.action() == MemoryAction::LoadIntoLds {
            return Ok(());
        }
        for access in now.0.accesses.iter().filter(|access| is_local(access)) {
            let bytes = access.bytes();
            let overlaps = |own: &Range<u64>| own.start < bytes.end && bytes.start < own.end;
            let load = self.arriving.iter().find(|(_, own)| overlaps(own)).map(|it| it.0);
            now.needs(
                &[load],
                MachineRule::MissingWaitForLdsLoad,
                "uses LDS that a load is to fill",
            )?;
        }
        Ok(())
    }

    fn check_order(&self, transfer: &MemoryInstruction, now: &WaitCheck) -> Checked {
        let (step, rule) = (now.0, MachineRule::MissingWaitAtRelease);
        let Some(access) = step.accesses.iter().find(|it| is_global(it) || is_local(it)) else {
            return Ok(());
        };
        let synchronisation = &step.reference.contract().synchronisation;
        let (release, may_publish) = match transfer.action() {
            MemoryAction::Atomic { .. } => (synchronisation.updates, true),
            MemoryAction::Store => (
                synchronisation.atomic_stores.filter(|_| step.reference.is_flag(access.address)),
                transfer.is_coherent(),
            ),
            _ => (None, false),
        };
        if is_global(access) {
            let conduct = "goes on from an acquire";
            now.needs(&[self.local_acquire], MachineRule::MissingWaitAtAcquire, conduct)?;
            let write_back = self.write_back.filter(|_| may_publish);
            now.needs(&[write_back], MachineRule::MissingWaitForWriteBack, "releases")?;
        }
        let Some(release) = release else { return Ok(()) };
        // Only the workgroup can see LDS, and the operations on it are in one order.
        let (scope, orders_global, orders_local) = match is_local(access) {
            true => (ReleaseScope::Workgroup, release.crosses_spaces, false),
            false => (release.scope, true, release.crosses_spaces),
        };
        if scope == ReleaseScope::Workgroup && !step.has_other_waves {
            return Ok(());
        }
        now.needs(&[self.local.filter(|_| orders_local)], rule, "releases")?;
        let global = self.global(Release { scope, ..release }, step);
        now.needs(&global.map(|it| it.filter(|_| orders_global)), rule, "releases")
    }

    /// The hardware may reorder one lane's accesses to different addresses.
    fn follow_volatile(&mut self, parts: &[QueueEntry], now: &WaitCheck) -> Checked {
        let step = now.0;
        let is_volatile = |access: &&LaneAccess| {
            is_global(access) && step.reference.starts_volatile_access(access.address)
        };
        let Some(&access) = step.accesses.first().filter(is_volatile) else { return Ok(()) };
        let earlier = self.volatile.replace((parts[0].position, access));
        let rival =
            earlier.filter(|(_, it)| it.lane == access.lane && it.address != access.address);
        let conduct = "goes from one volatile access to the next";
        now.needs(&[rival.map(|it| it.0)], MachineRule::MissingWaitBetweenVolatiles, conduct)
    }

    /// Those that a release has to wait for. Waves that share a cache see them in order anyway.
    fn global(&self, release: Release, step: &Executed) -> [Option<QueuePosition>; 3] {
        let is_needed = release.scope == ReleaseScope::Device
            || step.reference.contract().synchronisation.spans_compute_units;
        let [first, second] = self.global_writes;
        let load = self.global_load.filter(|_| release.covers_loads);
        [first, second, load].map(|position| position.filter(|_| is_needed))
    }

    /// Without a fence, only chips that cannot back off have to wait.
    fn barrier(&self, now: &WaitCheck) -> Checked {
        let (step, rule, conduct) = (now.0, MachineRule::MissingWaitAtBarrier, "reaches a barrier");
        let release = step.reference.contract().synchronisation.barriers;
        if !step.has_other_waves {
            return Ok(());
        }
        if release.is_some_and(|it| it.crosses_spaces)
            || !step.program.chip.has(Feature::BackOffBarrier)
        {
            now.needs(&[self.local, self.arriving.last().map(|it| it.0)], rule, conduct)?;
        }
        let Some(release) = release else { return Ok(()) };
        now.needs(
            &self.global(Release { scope: ReleaseScope::Workgroup, ..release }, step),
            rule,
            conduct,
        )
    }

    fn record(&mut self, transfer: &MemoryInstruction, step: &Executed, parts: &[QueueEntry]) {
        let action = transfer.action();
        let is_atomic = matches!(action, MemoryAction::Atomic { .. });
        let reaches_global = step.accesses.iter().any(is_global);
        self.paired = None;
        for &QueueEntry { position, .. } in parts.iter().filter(|part| part.lanes != 0) {
            match position.queue {
                Queue::Local => {
                    self.local = Some(position);
                    let acquires = step.reference.contract().synchronisation.updates_acquire;
                    if is_atomic && acquires && step.has_other_waves {
                        self.local_acquire = Some(position);
                    }
                }
                Queue::Load | Queue::Store if reaches_global => {
                    if is_atomic || action == MemoryAction::Store {
                        self.global_writes[usize::from(position.queue == Queue::Store)] =
                            Some(position);
                    } else {
                        self.global_load = Some(position);
                    }
                    if is_atomic || (action == MemoryAction::Load && transfer.is_coherent()) {
                        self.paired = Some(position);
                    }
                }
                _ => {}
            }
        }
        if action == MemoryAction::LoadIntoLds {
            let filled = step.accesses.iter().filter(|access| is_local(access));
            self.arriving.extend(filled.map(|access| (parts[0].position, access.bytes())));
        }
    }

    /// The caller takes every counter but that of stores to be zero, and leaves waits out for that.
    pub fn check_return(&self, step: &Executed, counters: &Counters) -> Checked {
        let open = [self.local, self.global_writes[0], self.arriving.last().map(|it| it.0)];
        WaitCheck(step, counters).needs(&open, MachineRule::MissingWaitOnReturn, "returns")
    }
}
