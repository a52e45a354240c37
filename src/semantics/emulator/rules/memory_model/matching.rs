//! Finds the instructions that stand for one lane's atomics, volatile accesses and barriers.
//!
//! This is greedy matching of a subsequence. Several instructions may fit one access, as a plain
//! store fits an atomic one to the same place. The first that meets all demands is taken.

use smallvec::SmallVec;

use super::CheckedLines;
use super::demands::Stretch;
use super::log::{Deed, Log, LogPosition, Reach};
use super::progress::{Demand, LaneCheck, MemoryAnchor};
use super::words::word_uses;
use crate::isa::memory_model::{AccessKind, CachePolicy, MemoryScope};
use crate::semantics::emulator::rules::{Executed, MachineRule, PathCertainty, Violation};
use crate::semantics::history::{
    Access, Action, BarrierHalf, MemoryEvent, MemoryKind, MemoryOrder, WaveHistory,
};

const MAX_CANDIDATES: usize = 512;
/// In a loop, each round would have the same again.
const MAX_VIOLATIONS: usize = 8;
const UPDATE_IS_NO_LOAD: &str =
    "an update that changes nothing still has to take its place among the writes to its word";

impl<'c> LaneCheck<'c> {
    pub fn new(step: &'c Executed, history: &'c WaveHistory, log: &'c Log, lane: usize) -> Self {
        let (words, mut due) = (word_uses(history, log, lane), vec![usize::MAX; log.entries.len()]);
        for word in words.iter().filter(|word| word.is_plain) {
            let position = if word.is_store { word.code.last } else { word.code.first };
            if word.is_store || !step.reference.is_unchanging(word.address) {
                due[position] = due[position].min(word.ir.last);
            }
        }
        Self {
            step,
            chip: step.program.chip,
            history,
            log,
            lane,
            words,
            due,
            pending: Vec::new(),
            start: log.entries.iter().take_while(|it| it.deed == Deed::CallersStore).count(),
            reads: Vec::new(),
            sequential: None,
            volatile: None,
            acquired: Vec::new(),
            violations: Vec::new(),
            passed_over: Vec::new(),
        }
    }

    pub fn run(mut self, lines: &mut CheckedLines) -> Vec<Violation> {
        let (history, lane, barriers) = (self.history, self.lane, self.barriers());
        let is_whole = self.match_all(barriers.as_deref());
        let path = || self.step.reference.path();
        if !self.violations.is_empty() && path() == PathCertainty::DependsOnChoices {
            return Vec::new();
        }
        // With one wave, a workgroup needs no barriers, and llc leaves them out.
        let has_all_barriers =
            barriers.is_some() || !self.step.reference.contract().has_several_waves;
        for event in
            history.events.iter().filter(|it| it.lanes >> lane & 1 == 1 && it.has_demands())
        {
            let is_placed = match event.action {
                Action::Access(access, _) => access.is_ordered() || !history.lacks_addresses,
                _ => has_all_barriers,
            };
            lines.entry(event.line).and_modify(|it| *it |= is_whole && is_placed);
        }
        self.violations
    }

    /// The positions of the halves of all barriers, if the code has as many as the IR.
    fn barriers(&self) -> Option<Vec<LogPosition>> {
        let is_barrier = |&it: &LogPosition| matches!(self.log.entries[it].deed, Deed::Barrier(_));
        let positions: Vec<_> = (0..self.log.entries.len()).filter(is_barrier).collect();
        let halves = self.history.events.iter().filter_map(|event| match event.action {
            Action::Barrier(half) => Some(Deed::Barrier(half)),
            _ => None,
        });
        halves.eq(positions.iter().map(|&it| self.log.entries[it].deed)).then_some(positions)
    }

    /// Gives whether each event found its place.
    fn match_all(&mut self, mut barriers: Option<&[LogPosition]>) -> bool {
        let end = self.log.entries.len() - 1;
        for (index, event) in self.history.events.iter().enumerate() {
            let barrier = match (event.action, &mut barriers) {
                (Action::Barrier(_), Some(left)) => left.split_off_first().copied(),
                _ => None,
            };
            match (event.action, barrier) {
                _ if self.violations.len() >= MAX_VIOLATIONS => return false,
                _ if event.lanes >> self.lane & 1 == 0 => {}
                (Action::Fence(order), _) => self.add_fence(self.effective(order), index),
                (Action::Barrier(half), Some(position)) => self.pass_barrier(half, index, position),
                (Action::Access(access, region), _) => {
                    let limit = barriers.and_then(|left| left.first().copied()).unwrap_or(end);
                    // AMDGPUUsage: an atomic on private memory is an ordinary access.
                    let is_anchor = access.order.is_none() || region != MemoryKind::Private;
                    if !(access.is_ordered() && is_anchor) {
                        self.pending.iter_mut().for_each(|demand| demand.note(region));
                    } else if !self.match_access(index, (access, region), limit) {
                        return false;
                    }
                }
                _ => {}
            }
        }
        self.conclude(self.stretch(end, None, self.history.events.len()));
        let late = self.check_words();
        self.violations.extend(late);
        true
    }

    /// A workgroup of one wave is no wider than the wave.
    fn effective(&self, order: MemoryOrder) -> MemoryOrder {
        let is_one_wave = !self.step.reference.contract().has_several_waves;
        match order.scope == MemoryScope::Workgroup && is_one_wave {
            true => MemoryOrder { scope: MemoryScope::Wavefront, ..order },
            false => order,
        }
    }

    /// The order of an atomic, as far as it goes in the memory that the atomic has reached.
    fn order_in(&self, order: MemoryOrder, region: MemoryKind) -> MemoryOrder {
        let widest =
            [MemoryScope::System, MemoryScope::Workgroup, MemoryScope::Wavefront][region as usize];
        self.effective(MemoryOrder {
            scope: order.scope.min(widest),
            orders_global: order.crosses_spaces || region == MemoryKind::Global,
            // The operations on LDS are in one order anyway.
            orders_local: order.crosses_spaces && region == MemoryKind::Global,
            ..order
        })
    }

    fn pass_barrier(&mut self, half: BarrierHalf, index: usize, position: LogPosition) {
        // A fence between the two halves belongs to what follows.
        if half == BarrierHalf::Signal {
            self.conclude(self.stretch(position, None, index));
        }
        self.start = position + 1;
    }

    fn conclude(&mut self, stretch: Stretch) {
        self.violations.extend(stretch.violations);
        self.acquired.extend(stretch.acquired);
        self.pending.clear();
    }

    fn match_access(
        &mut self,
        index: usize,
        (access, region): (Access, MemoryKind),
        limit: LogPosition,
    ) -> bool {
        let event = &self.history.events[index];
        let order = access.order.map(|order| self.order_in(order, region));
        let (access, address) =
            (Access { order, ..access }, self.history.address(event, self.lane));
        let mut tried = SmallVec::<[_; 2]>::new();
        for position in self.start..limit {
            let anchor = MemoryAnchor { position, region, address };
            if !self.fits(anchor, access) {
                continue;
            }
            let of_instruction = self.check_instruction(anchor, access, event);
            let is_unfit = of_instruction.is_some();
            if !is_unfit || tried.is_empty() {
                let mut stretch = self.stretch(position, Some((anchor, access)), index);
                stretch.violations.extend(of_instruction);
                let is_clean = stretch.violations.is_empty();
                tried.push((anchor, stretch, is_unfit));
                if is_clean || tried.len() == MAX_CANDIDATES {
                    break;
                }
            }
        }
        // The right instruction has at least its write-back and its invalidations around it.
        let rank = |&it: &usize| {
            let (_, Stretch { violations, .. }, is_unfit) = &tried[it];
            let lacks = [MachineRule::MissingWriteBack, MachineRule::MissingInvalidation];
            (*is_unfit, violations.iter().any(|it| lacks.contains(&it.kind.rule)), violations.len())
        };
        let best_of = |count| (0..count).min_by_key(rank);
        let Some(best) = best_of(tried.len()) else {
            self.miss(MemoryAnchor { position: limit, region, address }, access, event);
            return false;
        };
        if let Some(earlier) = best_of(best).filter(|_| self.passed_over.is_empty()) {
            self.passed_over = std::mem::take(&mut tried[earlier].1.violations);
        }
        let (anchor, stretch, _) = tried.swap_remove(best);
        self.conclude(stretch);
        self.pass_anchor(anchor, access, index);
        true
    }

    fn fits(
        &self,
        MemoryAnchor { position, region, address }: MemoryAnchor,
        access: Access,
    ) -> bool {
        let Deed::Access(kind, reach) = self.log.entries[position].deed else { return false };
        let is_kind = kind == access.kind || (access.is_idempotent && kind == AccessKind::Load);
        let mut own = self.log.accesses(position, self.lane, region);
        let may_be_anothers = reach == Reach::Scalar || !access.is_volatile;
        is_kind
            && (reach != Reach::Scalar || access.is_invariant)
            && own.any(|it| {
                (may_be_anothers || usize::from(it.lane) == self.lane)
                    && address.is_none_or(|address| it.bytes().contains(&address))
            })
    }

    /// What the table asks of the instruction itself.
    fn check_instruction(
        &self,
        anchor: MemoryAnchor,
        access: Access,
        event: &MemoryEvent,
    ) -> Option<Violation> {
        let (entry, line, chip) = (&self.log.entries[anchor.position], event.line, self.chip);
        let Deed::Access(kind, reach) = entry.deed else { return None };
        let broken = |rule, conduct| Some(self.violation(rule, None, anchor.position, conduct));
        let lacks = |wanted: CachePolicy, what: String| {
            broken(
                MachineRule::MissingCacheBits,
                format!("performs the {what} of IR line {line} without `{wanted}`"),
            )
        };
        let Some(order) = access.order else {
            let wanted = CachePolicy::of_volatile(chip, kind);
            let is_met = entry.policy.contains(wanted)
                || anchor.region == MemoryKind::Local
                || reach == Reach::Scalar;
            return if is_met { None } else { lacks(wanted, format!("volatile {kind}")) };
        };
        let own = self.log.accesses(anchor.position, self.lane, anchor.region);
        let bytes: u32 = own
            .filter(|it| it.is_store == (kind != AccessKind::Load))
            .map(|it| u32::from(it.size))
            .sum();
        if bytes < access.size {
            return broken(
                MachineRule::LostAtomicity,
                format!("splits the atomic {kind} of IR line {line}"),
            );
        }
        if kind != access.kind && self.pending.iter().any(Demand::is_release) {
            let conduct = format!(
                "only loads for the update of IR line {line}, which a release fence pairs with"
            );
            let violation = broken(MachineRule::LostAtomicity, conduct)?;
            return Some(violation.cited("LLVM's pull request 218377", Some(UPDATE_IS_NO_LOAD)));
        }
        if anchor.region == MemoryKind::Global && !entry.policy.reaches(chip, kind, order.scope) {
            let wanted = CachePolicy::of_atomic(chip, kind, order.scope);
            return lacks(wanted, format!("{}-scope atomic {kind}", order.scope));
        }
        None
    }

    /// No instruction before the limit stands for an access.
    fn miss(&mut self, limit: MemoryAnchor, access: Access, event: &MemoryEvent) {
        if !self.passed_over.is_empty() {
            return self.violations.append(&mut self.passed_over);
        }
        if self.step.reference.path() != PathCertainty::Fixed {
            return;
        }
        let (kind, line) = (access.kind, event.line);
        let nearest = |kind| {
            let like = Access { is_invariant: true, ..Access::plain(kind, access.size) };
            (self.start..limit.position)
                .find(|&position| self.fits(MemoryAnchor { position, ..limit }, like))
        };
        let [load, store, update] =
            [AccessKind::Load, AccessKind::Store, AccessKind::Update].map(nearest);
        let (rule, conduct) =
            match access.is_volatile && (update.is_some() || kind != AccessKind::Update) {
                true => (
                    MachineRule::VolatileCountChanged,
                    format!("has no access of its own for each volatile {kind} of IR line {line}"),
                ),
                false => (
                    MachineRule::LostAtomicity,
                    format!("has no atomic {kind} for that of IR line {line}"),
                ),
            };
        let later = update.or(store).or(load).unwrap_or(limit.position);
        let violation = self.violation(rule, load.filter(|&it| it < later), later, conduct);
        self.violations.push(violation);
    }

    pub fn violation(
        &self,
        rule: MachineRule,
        earlier: Option<LogPosition>,
        later: LogPosition,
        conduct: String,
    ) -> Violation {
        let instruction = |position: LogPosition| self.log.entries[position].instruction;
        let later = instruction(later).unwrap_or(self.step.index);
        Violation::new(self.step.program, rule, (earlier.and_then(instruction), later), conduct)
    }
}
