//! The waits, write-backs and invalidations that releases and acquires demand between two anchors.
//!
//! A wait is demanded only for what is outstanding, and only where the hardware needs it.

use super::log::{Deed, LogPosition, Reach};
use super::progress::{Acquired, Demand, DemandKind, LaneCheck, MemoryAnchor};
use super::words::WordUse;
use crate::isa::memory_model::{
    AccessKind, CacheControl, CacheLevel, CachePolicy, CacheStep, MemoryScope,
};
use crate::isa::{Feature, Queue};
use crate::semantics::emulator::rules::{MachineRule, Violation};
use crate::semantics::history::{Access, MemoryKind, MemoryOrder};

const SCALAR_CACHE_IS_STALE: &str =
    "the scalar cache can still hold a line that was written before the matching release";

/// What the instructions up to an anchor do about the pending demands.
#[derive(Default)]
pub(super) struct Stretch {
    pub violations: Vec<Violation>,
    pub acquired: Vec<Acquired>,
}

impl LaneCheck<'_> {
    pub fn add_fence(&mut self, order: MemoryOrder, event: usize) {
        if order.acquires && order.scope > MemoryScope::Wavefront {
            self.pending.push(Demand {
                kind: DemandKind::Acquire(self.reads.clone()),
                order,
                event,
            });
        }
        if order.releases {
            self.pending.push(Demand {
                kind: DemandKind::Release { has_gone_on: [false; 2] },
                order,
                event,
            });
        }
    }

    pub fn pass_anchor(&mut self, anchor: MemoryAnchor, access: Access, event: usize) {
        self.start = anchor.position + 1;
        let Some(order) = access.order else {
            self.volatile =
                Some(anchor).filter(|it| it.region == MemoryKind::Global).or(self.volatile);
            return;
        };
        if order.is_sequential {
            self.sequential = Some(anchor.position);
        }
        if access.kind != AccessKind::Store {
            // Those of one kind complete in their order.
            let deed = |it: &MemoryAnchor| self.log.entries[it.position].instruction;
            self.reads.retain(|it| (deed(it), it.region) != (deed(&anchor), anchor.region));
            self.reads.push(anchor);
        }
        if order.acquires && order.scope > MemoryScope::Wavefront {
            let order = MemoryOrder { orders_local: true, ..order };
            self.pending.push(Demand { kind: DemandKind::Acquire(vec![anchor]), order, event });
        }
    }

    /// Up to `end`, which stands for the IR's `event`: an access, a barrier or the wave's end.
    pub fn stretch(
        &self,
        end: LogPosition,
        access: Option<(MemoryAnchor, Access)>,
        event: usize,
    ) -> Stretch {
        let mut stretch = Stretch::default();
        let own = access.and_then(|(_, access)| access.order).filter(|order| order.releases);
        let own = own.map(|order| Demand {
            kind: DemandKind::Release { has_gone_on: [false; 2] },
            order,
            event,
        });
        for demand in
            self.pending.iter().chain(&own).filter(|it| it.order.scope > MemoryScope::Wavefront)
        {
            match &demand.kind {
                &DemandKind::Release { has_gone_on } => {
                    let is_earlier = |position: LogPosition, region: MemoryKind| {
                        let is_load = matches!(
                            self.log.entries[position].deed,
                            Deed::Access(AccessKind::Load, _)
                        );
                        // After a fence, llc may issue loads that the IR does not have there.
                        let may_be_later = has_gone_on[region as usize]
                            || (is_load && region == MemoryKind::Global && demand.event != event);
                        position < self.start || self.due[position] < demand.event || !may_be_later
                    };
                    stretch.violations.extend(self.check_write_back(demand, end, is_earlier));
                    stretch.violations.extend(self.check_waits(demand, end, is_earlier));
                    stretch.violations.extend(self.check_late_stores(demand, end));
                }
                DemandKind::Acquire(reads) => {
                    let is_global = access.is_some_and(|(it, _)| it.region == MemoryKind::Global);
                    match self.check_acquire(demand, reads, end, is_global) {
                        Ok(acquired) => stretch.acquired.extend(acquired),
                        Err(violation) => stretch.violations.push(*violation),
                    }
                }
            }
        }
        stretch.violations.extend(self.check_sequence(end, access));
        // llc gives some intrinsics a release of its own accord.
        if access.is_some_and(|(_, access)| {
            access.order.is_some_and(|it| it.scope == MemoryScope::Wavefront)
        }) {
            let is_write_back = |&(it, _): &(LogPosition, Queue)| {
                matches!(self.log.entries[it].deed, Deed::Cache(CacheControl::WriteBack(_)))
            };
            let (open, rule) = (
                self.log.outstanding_at(end, self.lane).find(is_write_back),
                MachineRule::MissingWaitForWriteBack,
            );
            stretch.violations.extend(open.map(|open| self.unawaited(rule, open, end, "releases")));
        }
        stretch
    }

    fn line(&self, demand: &Demand) -> u32 {
        self.history.events[demand.event].line
    }

    fn reaches(&self, position: LogPosition, region: MemoryKind) -> bool {
        match self.log.entries[position].deed {
            Deed::CallersStore => region == MemoryKind::Global,
            _ => self.log.accesses(position, self.lane, region).next().is_some(),
        }
    }

    fn unawaited(
        &self,
        rule: MachineRule,
        (earlier, queue): (LogPosition, Queue),
        later: LogPosition,
        conduct: &str,
    ) -> Violation {
        let whose =
            if self.log.entries[earlier].deed == Deed::CallersStore { "its caller's " } else { "" };
        let conduct =
            format!("{conduct} without a wait for {whose}{}", queue.counter_name(self.chip));
        self.violation(rule, Some(earlier), later, conduct)
    }

    /// Waves that share their caches see each other's accesses in order. But from gfx10 on, another
    /// wave's wider release does not cover what this one has outstanding.
    fn orders_global_accesses(&self, order: MemoryOrder) -> bool {
        let is_chained = self.chip.has(Feature::WorkgroupProcessors)
            && self.step.reference.contract().chains_releases;
        order.orders_global && (self.chip.reorders_within(order.scope) || is_chained)
    }

    fn check_waits(
        &self,
        demand: &Demand,
        end: LogPosition,
        is_earlier: impl Fn(LogPosition, MemoryKind) -> bool,
    ) -> Option<Violation> {
        let order = demand.order;
        let regions = [
            (MemoryKind::Global, self.orders_global_accesses(order)),
            (MemoryKind::Local, order.orders_local && order.crosses_spaces),
        ];
        let is_due = |&(position, queue): &(LogPosition, Queue)| {
            let is_due_in = |&(region, is_ordered): &(MemoryKind, bool)| {
                is_ordered && self.reaches(position, region) && is_earlier(position, region)
            };
            regions.iter().any(is_due_in) && queue != Queue::Async && !self.may_be_async(position)
        };
        let open = self.log.outstanding_at(end, self.lane).find(is_due)?;
        Some(match self.log.entries[end].deed {
            Deed::Barrier(_) => {
                self.unawaited(MachineRule::MissingWaitAtBarrier, open, end, "reaches a barrier")
            }
            _ => self.unawaited(MachineRule::MissingWaitAtRelease, open, end, "releases"),
        })
    }

    /// Only a mark tracks an asynchronous load. `overtaking` watches the bytes that it fills.
    fn may_be_async(&self, position: LogPosition) -> bool {
        let fills_lds =
            matches!(self.log.entries[position].deed, Deed::Access(AccessKind::Load, _))
                && self.log.accesses(position, self.lane, MemoryKind::Local).any(|it| it.is_store);
        fills_lds && self.step.reference.contract().has_async_copies
    }

    fn is_step(&self, position: LogPosition, (wanted, _): CacheStep, scope: MemoryScope) -> bool {
        let entry = &self.log.entries[position];
        let Deed::Cache(control) = entry.deed else { return false };
        control.serves(entry.policy, wanted, self.chip, scope)
    }

    fn spelled(&self, (control, mnemonic): CacheStep, scope: MemoryScope) -> String {
        match control {
            CacheControl::Invalidate(CacheLevel::ByPolicy)
            | CacheControl::WriteBack(CacheLevel::ByPolicy) => {
                format!(
                    "`{mnemonic} {}`",
                    CachePolicy::of_atomic(self.chip, AccessKind::Load, scope)
                )
            }
            _ => format!("`{mnemonic}`"),
        }
    }

    fn check_write_back(
        &self,
        demand: &Demand,
        end: LogPosition,
        is_earlier: impl Fn(LogPosition, MemoryKind) -> bool,
    ) -> Option<Violation> {
        let MemoryOrder { scope, orders_global, leaves_caches, .. } = demand.order;
        let step = self.chip.write_back(scope).filter(|_| orders_global && !leaves_caches)?;
        let is_store = |&position: &LogPosition| {
            matches!(self.log.entries[position].deed, Deed::Access(AccessKind::Store, _))
                && self.reaches(position, MemoryKind::Global)
                && is_earlier(position, MemoryKind::Global)
        };
        let last_store = (self.start..end).rfind(is_store);
        let mut later = last_store.unwrap_or(self.start)..end;
        let Some(write_back) = later.find(|&it| self.is_step(it, step, scope)) else {
            let (line, wanted) = (self.line(demand), self.spelled(step, scope));
            let conduct = format!(
                "has no {wanted} between its stores and the {scope}-scope release of IR line {line}"
            );
            return Some(self.violation(MachineRule::MissingWriteBack, None, end, conduct));
        };
        let open = (write_back, self.log.open_queue(write_back, end, self.lane)?);
        Some(self.unawaited(MachineRule::MissingWaitForWriteBack, open, end, "releases"))
    }

    fn check_late_stores(&self, demand: &Demand, end: LogPosition) -> Option<Violation> {
        let later = &self.words[self.words.partition_point(|word| word.code.last <= end)..];
        let is_late = |it: &&WordUse| it.is_store && it.is_plain && it.ir.last < demand.event;
        let late = later.iter().filter(|_| demand.order.orders_global).find(is_late)?;
        let conduct = format!(
            "makes the store of IR line {} only after the release of IR line {}",
            self.history.events[late.ir.last].line,
            self.line(demand)
        );
        Some(self.violation(MachineRule::ReorderedAccess, Some(end), late.code.last, conduct))
    }

    fn check_acquire(
        &self,
        demand: &Demand,
        reads: &[MemoryAnchor],
        end: LogPosition,
        ends_globally: bool,
    ) -> Result<Option<Acquired>, Box<Violation>> {
        let (order, rule) = (demand.order, MachineRule::MissingWaitAtAcquire);
        if !order.orders_global {
            return Ok(None);
        }
        let is_awaited = |read: &&MemoryAnchor| match read.region {
            MemoryKind::Global => self.chip.reorders_within(order.scope),
            _ => order.crosses_spaces && order.orders_local,
        };
        let completions = reads
            .iter()
            .filter(is_awaited)
            .map(|it| (self.log.completion(it.position, self.lane), it.position));
        let (complete, read) = completions.max().unwrap_or_default();
        let too_early = |position: LogPosition, conduct| {
            let open =
                (read, self.log.open_queue(read, position, self.lane).unwrap_or(Queue::Load));
            Box::new(self.unawaited(rule, open, position, conduct))
        };
        let stores_from = complete.max(self.start);
        let mut loads_from = stores_from;
        for &step in self.chip.invalidations(order.scope).iter().filter(|_| !order.leaves_caches) {
            let find =
                |from: LogPosition| (from..end).find(|&it| self.is_step(it, step, order.scope));
            loads_from = match (find(loads_from), find(self.start)) {
                (Some(position), _) => position + 1,
                (None, Some(early)) if early < complete => {
                    return Err(too_early(early, "invalidates a cache"));
                }
                (None, early) => {
                    let (scope, line, wanted) =
                        (order.scope, self.line(demand), self.spelled(step, order.scope));
                    let conduct = match early {
                        Some(_) => {
                            format!(
                                "has {wanted} before that of the outer cache, for IR line {line}"
                            )
                        }
                        None => {
                            format!(
                                "has no {wanted} for the {scope}-scope acquire of IR line {line}"
                            )
                        }
                    };
                    let place = early.or(self.start.checked_sub(1)).unwrap_or(end);
                    return Err(Box::new(self.violation(
                        MachineRule::MissingInvalidation,
                        None,
                        place,
                        conduct,
                    )));
                }
            };
        }
        if ends_globally && end < complete {
            return Err(too_early(end, "goes on from an acquire"));
        }
        let is_from_outside = order.scope > MemoryScope::Workgroup
            && reads.iter().any(|it| it.region == MemoryKind::Global);
        Ok(Some(Acquired {
            event: demand.event,
            anchor: self.start,
            stores_from,
            loads_from,
            is_from_outside,
        }))
    }

    /// A `seq_cst` load waits for the `seq_cst` operation before it, and a volatile access for the
    /// volatile one. A function's caller may have made the first, and may make the second.
    fn check_sequence(
        &self,
        end: LogPosition,
        access: Option<(MemoryAnchor, Access)>,
    ) -> Option<Violation> {
        let open =
            |earlier: LogPosition| Some((earlier, self.log.open_queue(earlier, end, self.lane)?));
        let volatile = |previous: MemoryAnchor, conduct| {
            Some(self.unawaited(
                MachineRule::MissingWaitBetweenVolatiles,
                open(previous.position)?,
                end,
                conduct,
            ))
        };
        match access {
            None if self.log.entries[end].deed == Deed::Return => {
                volatile(self.volatile?, "returns from a volatile access")
            }
            Some((anchor, Access { order: None, .. })) if anchor.region == MemoryKind::Global => {
                let previous = self.volatile.filter(|it| it.address != anchor.address)?;
                volatile(previous, "goes from one volatile access to the next")
            }
            Some((_, Access { order: Some(order), kind: AccessKind::Load, .. }))
                if order.is_sequential && order.scope > MemoryScope::Wavefront =>
            {
                let callers = (0..self.start.min(1))
                    .filter(|&it| self.log.entries[it].deed == Deed::CallersStore);
                let is_due = |&it: &LogPosition| match self.reaches(it, MemoryKind::Global) {
                    true => self.orders_global_accesses(order),
                    false => order.orders_local,
                };
                let open = callers.chain(self.sequential).filter(is_due).find_map(open)?;
                Some(self.unawaited(
                    MachineRule::MissingWaitAtRelease,
                    open,
                    end,
                    "makes a seq_cst load",
                ))
            }
            _ => None,
        }
    }

    /// Once all anchors are known: what the plain and the volatile accesses do wrong.
    pub fn check_words(&self) -> Vec<Violation> {
        let check = |word: &WordUse| match word.is_plain {
            true => self.check_after_acquire(word),
            false => (word.is_volatile && word.code.count > word.ir.count && word.ir.count > 0)
                .then(|| {
                    let conduct = format!(
                        "repeats the volatile access of IR line {}",
                        self.history.events[word.ir.last].line
                    );
                    self.violation(
                        MachineRule::VolatileCountChanged,
                        Some(word.code.first),
                        word.code.last,
                        conduct,
                    )
                }),
        };
        self.words
            .iter()
            .filter_map(|word| self.check_policy(word).or_else(|| check(word)))
            .collect()
    }

    /// A volatile access may have a wider scope than its intrinsic asks for.
    fn check_policy(&self, word: &WordUse) -> Option<Violation> {
        let (entry, line) =
            (&self.log.entries[word.code.last], self.history.events[word.ir.last].line);
        (!entry.policy.contains(word.policy) && !word.is_volatile).then(|| {
            let conduct =
                format!("lacks `{}`, which the intrinsic of IR line {line} asks for", word.policy);
            self.violation(MachineRule::MissingCacheBits, None, word.code.last, conduct)
        })
    }

    fn check_after_acquire(&self, word: &WordUse) -> Option<Violation> {
        // If the code has fewer accesses than the IR, its last may stand for an earlier one.
        let event = if word.code.count >= word.ir.count { word.ir.last } else { word.ir.first };
        let before = &self.acquired[..self.acquired.partition_point(|it| it.event < event)];
        let (position, reference) = (word.code.last, self.step.reference);
        let entry = &self.log.entries[position];
        let is_scalar = matches!(entry.deed, Deed::Access(_, Reach::Scalar))
            && !entry.policy.reaches(self.chip, AccessKind::Load, MemoryScope::Agent);
        let is_early =
            |it: &Acquired| position < if word.is_store { it.stores_from } else { it.loads_from };
        if !is_scalar && !before.last().is_some_and(is_early) {
            return None;
        }
        let is_written = reference.is_written(word.address);
        let is_exposed = |it: &&Acquired| {
            is_written || (it.is_from_outside && !reference.is_exclusive(word.address))
        };
        let acquired =
            before.iter().rfind(is_exposed).filter(|_| !reference.is_unchanging(word.address))?;
        let [line, acquire] = [event, acquired.event].map(|it| self.history.events[it].line);
        let invalidation = Deed::Cache(CacheControl::Invalidate(CacheLevel::Scalar));
        let is_refreshed =
            || (acquired.stores_from..position).any(|it| self.log.entries[it].deed == invalidation);
        if is_scalar && acquired.is_from_outside && !is_refreshed() {
            let conduct = format!(
                "makes the load of IR line {line} through the scalar cache, \
                 which the acquire of IR line {acquire} does not invalidate"
            );
            let violation = self.violation(MachineRule::StaleScalarLoad, None, position, conduct);
            return Some(
                violation.cited("LLVM's pull request 219991", Some(SCALAR_CACHE_IS_STALE)),
            );
        }
        let conduct = format!(
            "makes the access of IR line {line} before the acquire of IR line {acquire} is complete"
        );
        let rule = if position >= acquired.anchor && position < acquired.stores_from {
            MachineRule::MissingWaitAtAcquire
        } else {
            MachineRule::ReorderedAccess
        };
        is_early(acquired).then(|| self.violation(rule, None, position, conduct))
    }
}
