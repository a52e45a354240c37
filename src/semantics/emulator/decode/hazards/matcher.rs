//! Matches the hazards' rows against a stream of instructions.
//!
//! Each row is a small nondeterministic automaton, and a [`PartialHazard`] is one of its threads.
//! No thread depends on another, so they can be followed together or one at a time.

use std::ptr;

use super::profile::HazardProfile;
use crate::isa::hazard::{Binding, Hazard, HazardWindow, Link, OperandRoles, RegisterFiles};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::Use;

/// Some bits of one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct BoundRegister(PhysReg, u32);

impl BoundRegister {
    fn is_in(self, registers: &Use) -> bool {
        self.1 & registers.bits != 0 && registers.places().any(|place| place == self.0)
    }

    fn is_paired_with(self, other: Self) -> bool {
        matches!((self.0, other.0), (PhysReg::Scalar(a), PhysReg::Scalar(b)) if a / 2 == b / 2)
    }
}

/// All that decides what becomes of a partial hazard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct MatchState {
    /// Its index among those that are matched.
    hazard: u8,
    links_seen: u8,
    /// The later one is first.
    registers: [Option<BoundRegister>; 2],
    /// One for each limit of the window.
    counts: [u8; 2],
    /// The address of the last link's row, if the next link asks about it.
    opcode: usize,
    /// Likewise the registers of its result.
    sum: Option<(PhysReg, u16)>,
}

/// A hazard whose first links have been seen.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PartialHazard {
    pub(super) state: MatchState,
    /// The index of the instruction that was the latest link, unless that lies in the caller.
    pub earlier: Option<usize>,
}

impl PartialHazard {
    pub fn hazard_index(&self) -> usize {
        self.state.hazard.into()
    }

    pub fn register(&self) -> Option<PhysReg> {
        self.state.registers[0].map(|bound| bound.0)
    }

    /// How many of the instructions have passed that the window's first limit counts.
    pub fn passed(&self) -> u8 {
        self.state.counts[0]
    }

    pub fn lacks_only_last_link(&self, hazard: &Hazard) -> bool {
        usize::from(self.state.links_seen) + 1 == hazard.links.len()
    }
}

pub(crate) struct HazardMatcher<'a> {
    pub hazards: &'a [&'static Hazard],
    pub open: Vec<PartialHazard>,
    /// Those whose last link was the latest instruction, as they were before it.
    pub completed: Vec<PartialHazard>,
    advanced: Vec<PartialHazard>,
}

impl<'a> HazardMatcher<'a> {
    /// With `has_unknown_caller`, the first link of a hazard that spans calls has been seen, for
    /// every register.
    pub fn new(hazards: &'a [&'static Hazard], has_unknown_caller: bool) -> Self {
        let inherited = (0..).zip(hazards).filter(|(_, it)| has_unknown_caller && it.spans_calls);
        let open = inherited.map(|(hazard, _)| PartialHazard {
            state: MatchState { hazard, links_seen: 1, ..MatchState::default() },
            earlier: None,
        });
        Self { hazards, open: open.collect(), completed: Vec::new(), advanced: Vec::new() }
    }

    /// Unless it `begins` hazards too, the instruction only carries on those that are open.
    pub fn follow(&mut self, index: usize, profile: &HazardProfile, begins: bool) {
        self.completed.clear();
        let mut open = std::mem::take(&mut self.open);
        open.retain_mut(|partial| {
            self.advance(*partial, index, profile);
            let MatchState { hazard, links_seen, .. } = partial.state;
            let window = &self.hazards[usize::from(hazard)].links[usize::from(links_seen)].window;
            partial.state.outlasts(profile, window)
        });
        if begins {
            for hazard in 0..self.hazards.len() as u8 {
                let state = MatchState { hazard, ..MatchState::default() };
                self.advance(PartialHazard { state, earlier: None }, index, profile);
            }
        }
        for partial in self.advanced.drain(..) {
            match open.iter_mut().find(|known| known.state == partial.state) {
                Some(known) => *known = partial,
                None => open.push(partial),
            }
        }
        self.open = open;
    }

    /// Notes each way in which the instruction is the next link.
    #[inline]
    fn advance(&mut self, partial: PartialHazard, index: usize, profile: &HazardProfile) {
        let (state, hazard) = (partial.state, self.hazards[partial.hazard_index()]);
        let Some((link, rest)) = hazard.links[state.links_seen.into()..].split_first() else {
            return;
        };
        let opcode = profile.row.map_or(0, |row| ptr::from_ref(row).addr());
        if !profile.traits.contains(link.is)
            || profile.traits.intersects(link.is_not)
            || link.repeats_opcode.is_some_and(|repeats| repeats != (opcode == state.opcode))
            || link.continues_sum.is_some_and(|wanted| wanted != (profile.sums[0] == state.sum))
        {
            return;
        }
        state.for_each_binding(link, profile, |registers| {
            let Some(next) = rest.first() else {
                let state = MatchState { registers, ..state };
                return self.completed.push(PartialHazard { state, ..partial });
            };
            let mut state = MatchState { links_seen: state.links_seen + 1, registers, ..state };
            state.counts = if next.window.keeps_counts { state.counts } else { [0; 2] };
            state.opcode = if next.repeats_opcode.is_some() { opcode } else { 0 };
            state.sum = next.continues_sum.and(profile.sums[1]);
            let partial = PartialHazard { state, earlier: Some(index) };
            self.advanced.push(partial);
            if next.may_coincide {
                self.advance(partial, index, profile);
            }
        });
    }
}

impl MatchState {
    /// Gives the hazard's registers, for each way in which the operands fit the link.
    fn for_each_binding(
        &self,
        link: &Link,
        profile: &HazardProfile,
        mut found: impl FnMut([Option<BoundRegister>; 2]),
    ) {
        let Some(pattern) = link.operand else { return found(self.registers) };
        let fitting = || profile.with_role(pattern.roles, pattern.files);
        let each = fitting().flat_map(|it| it.places().map(|place| BoundRegister(place, it.bits)));
        let latest = self.registers[0];
        let has_own_operand = |own: BoundRegister| {
            fitting().any(|it| self.bound().all(|bound| bound.is_in(it) == (bound == own)))
        };
        match pattern.binding {
            Binding::New => each
                .filter(|new| latest.is_none_or(|old| old.0 != new.0))
                .for_each(|new| found([Some(new), latest])),
            Binding::SamePair => each
                .filter(|&new| latest.is_none_or(|old| old.is_paired_with(new)))
                .for_each(|new| found([Some(new), None])),
            Binding::Same if self.bound().all(has_own_operand) => found(self.registers),
            Binding::Unrelated if fitting().next().is_some() => found(self.registers),
            Binding::Same | Binding::Unrelated => {}
        }
    }

    fn bound(&self) -> impl Iterator<Item = BoundRegister> {
        self.registers.into_iter().flatten()
    }

    /// Counts the instruction, and says whether the window is still open after it.
    #[inline]
    fn outlasts(&mut self, profile: &HazardProfile, window: &HazardWindow) -> bool {
        if profile.traits.intersects(window.closed_by) || !profile.traits.contains(window.only) {
            return false;
        }
        for (count, (counted, limit)) in self.counts.iter_mut().zip(window.limits.iter().flatten())
        {
            *count += if profile.traits.intersects(*counted) { profile.wait_states } else { 0 };
            if *count >= *limit {
                return false;
            }
        }
        let mut written = profile.with_role(OperandRoles::WRITTEN, RegisterFiles::all());
        !(window.ends_at_overwrite && written.any(|it| self.bound().any(|old| old.is_in(it))))
    }
}
