//! The waits that order memory: after a load into LDS, at barriers, releases and acquires,
//! and between volatile accesses.
//!
//! An instruction does not say whether it releases, so that comes from the IR. The demands are
//! those that the tables of AMDGPUUsage, "Memory Model", share for all ways to write one ordering.

use std::ops::Range;

use super::counters::{Counters, Part, Queue, Ticket};
use super::{Checked, Rule, Step};
use crate::isa::chip::sets::*;
use crate::semantics::emulator::control::{Cache, Control};
use crate::semantics::emulator::machine::Touch;
use crate::semantics::emulator::program::Instruction;
use crate::semantics::emulator::transfer::{Action, Transfer};
use crate::semantics::memory::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Workgroup,
    /// The agent or the system.
    Device,
}

/// Which earlier accesses have to be complete.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
    pub scope: Scope,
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
    local: Option<Ticket>,
    global_load: Option<Ticket>,
    /// In [`Queue::Load`], and in [`Queue::Store`].
    global_writes: [Option<Ticket>; 2],
    write_back: Option<Ticket>,
    /// The last access of all, if an invalidation would make it an acquire.
    paired: Option<Ticket>,
    local_acquire: Option<Ticket>,
    /// The last volatile access to global memory, with what one of its lanes touched first.
    volatile: Option<(Ticket, Touch)>,
    /// Every load into LDS, with the bytes that it fills.
    arriving: Vec<(Ticket, Range<u64>)>,
}

/// One step, and what is complete by then.
struct Moment<'a>(&'a Step<'a>, &'a Counters);

impl Moment<'_> {
    fn needs(&self, tickets: &[Option<Ticket>], rule: Rule, conduct: &str) -> Checked {
        let Self(step, counters) = self;
        let Some(open) = tickets.iter().flatten().find(|&&it| counters.is_outstanding(it)) else {
            return Ok(());
        };
        let counter = open.queue.counter_name(step.program.chip);
        let whose = if open.by.is_none() { "its caller's " } else { "" };
        step.breaks(rule, open.by, format!("{conduct} without a wait for {whose}{counter}"))
    }
}

fn is_local(touch: &Touch) -> bool {
    matches!(touch.address.space(), Space::Local { .. })
}

fn is_global(touch: &Touch) -> bool {
    touch.address.space() == Space::Global
}

impl InFlight {
    pub fn inherit(&mut self, ticket: Ticket) {
        if ticket.queue == Queue::Store {
            self.global_writes[1] = Some(ticket);
        }
    }

    pub fn follow(&mut self, step: &Step, parts: &[Part], counters: &Counters) -> Checked {
        let now = Moment(step, counters);
        match step.instruction {
            Instruction::Control(Control::Barrier | Control::SignalBarrier) => self.barrier(&now),
            Instruction::Control(Control::Cache(Cache::WriteBack)) => {
                self.write_back = Some(parts[0].ticket);
                Ok(())
            }
            Instruction::Control(Control::Cache(Cache::Invalidate)) => {
                let acquired = [self.paired, self.local_acquire];
                now.needs(&acquired, Rule::MissingWaitAtAcquire, "invalidates a cache")
            }
            Instruction::Transfer(transfer) if parts[0].ticket.queue != Queue::Scalar => {
                let checked = (self.check_arrivals(transfer, &now))
                    .and(self.check_order(transfer, &now))
                    .and(self.follow_volatile(parts, &now));
                self.record(transfer, step, parts);
                checked
            }
            _ => Ok(()),
        }
    }

    fn check_arrivals(&mut self, transfer: &Transfer, now: &Moment) -> Checked {
        self.arriving.retain(|&(ticket, _)| now.1.is_outstanding(ticket));
        if self.arriving.is_empty() || transfer.action() == Action::LoadIntoLds {
            return Ok(());
        }
        for touch in now.0.touches.iter().filter(|touch| is_local(touch)) {
            let bytes = touch.bytes();
            let overlaps = |own: &Range<u64>| own.start < bytes.end && bytes.start < own.end;
            let load = self.arriving.iter().find(|(_, own)| overlaps(own)).map(|it| it.0);
            now.needs(&[load], Rule::MissingWaitForLdsLoad, "uses LDS that a load is to fill")?;
        }
        Ok(())
    }

    fn check_order(&self, transfer: &Transfer, now: &Moment) -> Checked {
        let (step, rule) = (now.0, Rule::MissingWaitAtRelease);
        let Some(touch) = step.touches.iter().find(|it| is_global(it) || is_local(it)) else {
            return Ok(());
        };
        let synchronisation = &step.reference.contract().synchronisation;
        let (release, may_publish) = match transfer.action() {
            Action::Atomic { .. } => (synchronisation.updates, true),
            Action::Store => (
                synchronisation.atomic_stores.filter(|_| step.reference.is_flag(touch.address)),
                transfer.is_coherent(),
            ),
            _ => (None, false),
        };
        if is_global(touch) {
            let conduct = "goes on from an acquire";
            now.needs(&[self.local_acquire], Rule::MissingWaitAtAcquire, conduct)?;
            let write_back = self.write_back.filter(|_| may_publish);
            now.needs(&[write_back], Rule::MissingWaitForWriteBack, "releases")?;
        }
        let Some(release) = release else { return Ok(()) };
        // Only the workgroup can see LDS, and the operations on it are in one order.
        let (scope, orders_global, orders_local) = match is_local(touch) {
            true => (Scope::Workgroup, release.crosses_spaces, false),
            false => (release.scope, true, release.crosses_spaces),
        };
        if scope == Scope::Workgroup && !step.has_other_waves {
            return Ok(());
        }
        now.needs(&[self.local.filter(|_| orders_local)], rule, "releases")?;
        let global = self.global(Release { scope, ..release }, step);
        now.needs(&global.map(|it| it.filter(|_| orders_global)), rule, "releases")
    }

    /// The hardware may reorder one lane's accesses to different addresses.
    fn follow_volatile(&mut self, parts: &[Part], now: &Moment) -> Checked {
        let step = now.0;
        let is_volatile = |touch: &&Touch| {
            is_global(touch) && step.reference.starts_volatile_access(touch.address)
        };
        let Some(&touch) = step.touches.first().filter(is_volatile) else { return Ok(()) };
        let earlier = self.volatile.replace((parts[0].ticket, touch));
        let rival = earlier.filter(|(_, it)| it.lane == touch.lane && it.address != touch.address);
        let conduct = "goes from one volatile access to the next";
        now.needs(&[rival.map(|it| it.0)], Rule::MissingWaitBetweenVolatiles, conduct)
    }

    /// Those that a release has to wait for. Waves that share a cache see them in order anyway.
    fn global(&self, release: Release, step: &Step) -> [Option<Ticket>; 3] {
        let is_needed = release.scope == Scope::Device
            || step.reference.contract().synchronisation.spans_compute_units;
        let [first, second] = self.global_writes;
        let load = self.global_load.filter(|_| release.covers_loads);
        [first, second, load].map(|ticket| ticket.filter(|_| is_needed))
    }

    /// Without a fence, only chips that lack LLVM's `FeatureBackOffBarrier` have to wait.
    fn barrier(&self, now: &Moment) -> Checked {
        let (step, rule, conduct) = (now.0, Rule::MissingWaitAtBarrier, "reaches a barrier");
        let release = step.reference.contract().synchronisation.barriers;
        if !step.has_other_waves {
            return Ok(());
        }
        if release.is_some_and(|it| it.crosses_spaces) || step.program.chip.is_among(until(GFX908))
        {
            now.needs(&[self.local, self.arriving.last().map(|it| it.0)], rule, conduct)?;
        }
        let Some(release) = release else { return Ok(()) };
        now.needs(&self.global(Release { scope: Scope::Workgroup, ..release }, step), rule, conduct)
    }

    fn record(&mut self, transfer: &Transfer, step: &Step, parts: &[Part]) {
        let action = transfer.action();
        let is_atomic = matches!(action, Action::Atomic { .. });
        let reaches_global = step.touches.iter().any(is_global);
        self.paired = None;
        for &Part { ticket, .. } in parts.iter().filter(|part| part.lanes != 0) {
            match ticket.queue {
                Queue::Local => {
                    self.local = Some(ticket);
                    let acquires = step.reference.contract().synchronisation.updates_acquire;
                    if is_atomic && acquires && step.has_other_waves {
                        self.local_acquire = Some(ticket);
                    }
                }
                Queue::Load | Queue::Store if reaches_global => {
                    if is_atomic || action == Action::Store {
                        self.global_writes[usize::from(ticket.queue == Queue::Store)] =
                            Some(ticket);
                    } else {
                        self.global_load = Some(ticket);
                    }
                    if is_atomic || (action == Action::Load && transfer.is_coherent()) {
                        self.paired = Some(ticket);
                    }
                }
                _ => {}
            }
        }
        if action == Action::LoadIntoLds {
            let filled = step.touches.iter().filter(|touch| is_local(touch));
            self.arriving.extend(filled.map(|touch| (parts[0].ticket, touch.bytes())));
        }
    }

    /// The caller takes every counter but that of stores to be zero, and leaves waits out for that.
    pub fn check_return(&self, step: &Step, counters: &Counters) -> Checked {
        let open = [self.local, self.global_writes[0], self.arriving.last().map(|it| it.0)];
        Moment(step, counters).needs(&open, Rule::MissingWaitOnReturn, "returns")
    }
}
