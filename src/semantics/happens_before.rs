//! Which earlier accesses happen before an agent's next one. An agent is a work-item in the IR,
//! and a wave on the machine.
//!
//! Workgroups run one after another, and each runs phase by phase between its barriers. So one
//! counter says what barriers order, and most programs need no more. Releases and acquires add
//! edges, for which there are vector clocks as in DJIT+ and FastTrack. Unlike there, the clocks are
//! brought up to date only when two accesses would otherwise race.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::address::Address;
use super::history::MemoryOrder;
use crate::isa::memory_model::{AccessKind, MemoryScope};
use crate::support::bits::ones;

/// A clock that would have more entries learns nothing new.
const MAX_SOURCES: usize = 4096;
/// With more steps than this to catch up on, only barriers order anything.
const MAX_BACKLOG: usize = 1 << 20;

/// It ticks at each release, at each barrier and at the start of each workgroup.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    pub now: u32,
    pub phase_start: u32,
    pub workgroup_start: u32,
}

impl Clock {
    /// Whether no barrier orders an earlier access before this moment.
    #[inline(always)]
    pub fn is_concurrent_with(self, time: u32, is_by_another: bool) -> bool {
        time < self.workgroup_start || (time >= self.phase_start && is_by_another)
    }
}

/// One or more accesses that lie in one phase of one workgroup.
#[derive(Clone, Copy)]
pub(crate) struct Earlier {
    pub time: u32,
    /// If there is only one. Its number is unique within its workgroup.
    pub agent: Option<u16>,
}

/// A workgroup is known by the time of its start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ClockSource {
    Workgroup(u32),
    Agent(u32, u16),
    /// The atomics on one word are in one order, so the last stands for all of them.
    Atomics(Address),
}

/// For each source, the time before which all its accesses are known. It is sorted.
#[derive(Clone, Default)]
struct VectorClock(Arc<[(ClockSource, u32)]>);

impl VectorClock {
    fn get(&self, source: ClockSource) -> u32 {
        self.0.binary_search_by_key(&source, |it| it.0).map_or(0, |index| self.0[index].1)
    }

    fn join(&mut self, other: &[(ClockSource, u32)]) {
        if !other.is_empty() && self.0.len() < MAX_SOURCES {
            let merged = self.0.iter().merge(other).copied();
            self.0 = merged.coalesce(|a, b| if a.0 == b.0 { Ok(b) } else { Err((a, b)) }).collect();
        }
    }
}

/// What is passed on within a workgroup, and what beyond it.
#[derive(Clone, Default)]
struct Released {
    within: VectorClock,
    beyond: VectorClock,
}

impl Released {
    fn join(&mut self, other: &Self) {
        self.within.join(&other.within.0);
        self.beyond.join(&other.beyond.0);
    }

    fn give(&mut self, clock: &VectorClock, scope: MemoryScope) {
        self.within.join(&clock.0);
        self.beyond.join(if scope > MemoryScope::Workgroup { &clock.0 } else { &[] });
    }

    fn take(&self, into: &mut VectorClock, scope: MemoryScope) {
        into.join(&self.within.0);
        into.join(if scope > MemoryScope::Workgroup { &self.beyond.0 } else { &[] });
    }
}

#[derive(Default)]
struct Agent {
    known: VectorClock,
    /// By its fences, for its later atomics to pass on.
    fenced: Released,
    /// What its atomics have read, for a later fence to acquire.
    seen: Released,
}

/// The release sequence that the last atomic write to a word continues.
#[derive(Default)]
struct ReleaseSequence {
    released: Released,
    written: Clock,
}

enum Step {
    Atomic { agent: u16, word: Address, kind: AccessKind, order: MemoryOrder },
    Fence { first_agent: u16, agents: u64, order: MemoryOrder },
    Barrier,
    NewWorkgroup,
}

#[derive(Default)]
pub(crate) struct HappensBefore {
    pub clock: Clock,
    /// Those that the vector clocks do not reflect yet.
    steps: Vec<(Clock, Step)>,
    has_atomics: bool,
    workgroup_starts: Vec<u32>,
    /// Of the workgroup that runs.
    agents: FxHashMap<u16, Agent>,
    known_to_all: VectorClock,
    words: FxHashMap<Address, ReleaseSequence>,
}

fn word_of(address: Address) -> Address {
    address.at(address.offset & !3)
}

impl HappensBefore {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.workgroup_starts.clear();
        self.words.clear();
        (self.clock, self.has_atomics) = Default::default();
    }

    pub fn start_workgroup(&mut self) {
        self.add(Step::NewWorkgroup);
        self.clock.phase_start = self.clock.now;
        self.clock.workgroup_start = self.clock.now;
    }

    pub fn pass_barrier(&mut self) {
        self.add(Step::Barrier);
        self.clock.phase_start = self.clock.now;
    }

    /// For what orders some agents in a way of its own. Gives the new time.
    pub fn tick(&mut self) -> u32 {
        self.clock.now += 1;
        self.clock.now
    }

    /// Before the access itself is checked.
    pub fn atomic(&mut self, agent: u16, address: Address, kind: AccessKind, order: MemoryOrder) {
        self.has_atomics = true;
        self.add(Step::Atomic { agent, word: word_of(address), kind, order });
    }

    /// `agents` has a bit for each, from the first one on.
    pub fn fence(&mut self, first_agent: u16, agents: u64, order: MemoryOrder) {
        self.add(Step::Fence { first_agent, agents, order });
    }

    fn add(&mut self, step: Step) {
        self.clock.now += 1;
        if !self.is_overrun() {
            self.steps.push((self.clock, step));
        }
    }

    pub fn has_atomics(&self) -> bool {
        self.has_atomics
    }

    pub fn is_overrun(&self) -> bool {
        self.steps.len() >= MAX_BACKLOG
    }

    /// Whether a chain of releases and acquires leads from earlier accesses to an agent.
    pub fn orders(&mut self, earlier: Earlier, agent: u16) -> bool {
        self.catch_up() && {
            let index = self.workgroup_starts.partition_point(|&start| start <= earlier.time);
            let start = self.workgroup_starts[index - 1];
            let sources = earlier.agent.map(|it| ClockSource::Agent(start, it)).into_iter();
            sources
                .chain([ClockSource::Workgroup(start)])
                .any(|it| self.known(agent, it) > earlier.time)
        }
    }

    /// The same for all the atomics so far on a word.
    pub fn orders_atomics_on(&mut self, address: Address, agent: u16) -> bool {
        let word = word_of(address);
        self.catch_up()
            && (self.words.get(&word))
                .is_some_and(|it| self.known(agent, ClockSource::Atomics(word)) == it.written.now)
    }

    /// Whether an agent may have missed an edge.
    pub fn is_saturated(&self) -> bool {
        let released = self.words.values().map(|word| &word.released);
        let clocks = released.flat_map(|it| [&it.within, &it.beyond]).chain([&self.known_to_all]);
        let mut clocks = clocks.chain(self.agents.values().map(|agent| &agent.known));
        self.is_overrun() || clocks.any(|clock| clock.0.len() >= MAX_SOURCES)
    }

    fn known(&self, agent: u16, source: ClockSource) -> u32 {
        let own = self.agents.get(&agent).map_or(0, |agent| agent.known.get(source));
        own.max(self.known_to_all.get(source))
    }

    /// Gives whether there can be any edge.
    fn catch_up(&mut self) -> bool {
        let has_edges = self.has_atomics && !self.is_overrun();
        if has_edges {
            let mut steps = std::mem::take(&mut self.steps);
            steps.drain(..).for_each(|(clock, step)| self.apply(clock, step));
            self.steps = steps;
        }
        has_edges
    }

    fn apply(&mut self, clock: Clock, step: Step) {
        match step {
            Step::NewWorkgroup => {
                self.workgroup_starts.push(clock.now);
                self.agents.clear();
                self.known_to_all = VectorClock::default();
            }
            Step::Barrier => {
                for agent in self.agents.values_mut() {
                    self.known_to_all.join(&std::mem::take(&mut agent.known).0);
                    agent.fenced.within = VectorClock::default();
                }
            }
            Step::Fence { order, .. } if order.scope == MemoryScope::Wavefront => {}
            Step::Fence { first_agent, agents, order } => {
                for number in ones(agents).map(|bit| first_agent.wrapping_add(bit as u16)) {
                    let agent = self.agents.entry(number).or_default();
                    if order.acquires {
                        agent.seen.take(&mut agent.known, order.scope);
                    }
                    if order.releases {
                        let past = past_of(number, agent, &self.known_to_all, clock);
                        agent.fenced.give(&past, order.scope);
                    }
                }
            }
            Step::Atomic { agent, word, kind, order } => {
                self.apply_atomic(clock, agent, word, kind, order);
            }
        }
    }

    fn apply_atomic(
        &mut self,
        clock: Clock,
        number: u16,
        address: Address,
        kind: AccessKind,
        order: MemoryOrder,
    ) {
        let (agent, word) =
            (self.agents.entry(number).or_default(), self.words.entry(address).or_default());
        let is_shared = order.scope > MemoryScope::Wavefront;
        if word.written.workgroup_start != clock.workgroup_start {
            word.released.within = VectorClock::default();
        }
        if kind == AccessKind::Store {
            word.released = Released::default();
        }
        if kind != AccessKind::Load {
            let mut own = agent.fenced.clone();
            if order.releases && is_shared {
                own.give(&past_of(number, agent, &self.known_to_all, clock), order.scope);
            }
            for released in
                [&mut own.within, &mut own.beyond].into_iter().filter(|it| !it.0.is_empty())
            {
                released.join(&[(ClockSource::Atomics(address), clock.now)]);
            }
            word.released.join(&own);
            word.written = clock;
        }
        if kind != AccessKind::Store {
            agent.seen.join(&word.released);
            if order.acquires && is_shared {
                word.released.take(&mut agent.known, order.scope);
            }
        }
    }
}

/// All that happens before an agent's step.
fn past_of(number: u16, agent: &Agent, known_to_all: &VectorClock, clock: Clock) -> VectorClock {
    let Clock { now, phase_start, workgroup_start: start } = clock;
    let mut past = agent.known.clone();
    past.join(&known_to_all.0);
    past.join(&[
        (ClockSource::Workgroup(start), phase_start),
        (ClockSource::Agent(start, number), now),
    ]);
    past
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(scope: MemoryScope, acquires: bool, releases: bool) -> MemoryOrder {
        MemoryOrder { scope, acquires, releases, ..MemoryOrder::RELAXED }
    }

    fn access(relation: &HappensBefore, agent: u16) -> Earlier {
        Earlier { time: relation.clock.now, agent: Some(agent) }
    }

    #[test]
    fn a_release_passes_on_its_own_past_and_what_a_barrier_gave_it() {
        let (mut relation, flag) = (HappensBefore::default(), Address::global(64));
        relation.start_workgroup();
        let before_barrier = access(&relation, 1);
        relation.pass_barrier();
        let (own, beside) = (access(&relation, 0), access(&relation, 1));
        relation.atomic(0, flag, AccessKind::Store, order(MemoryScope::Agent, false, true));
        let after = access(&relation, 0);
        relation.start_workgroup();
        relation.atomic(7, flag, AccessKind::Load, order(MemoryScope::Agent, true, false));
        let all = [before_barrier, own, beside, after];
        assert_eq!(all.map(|it| relation.orders(it, 7)), [true, true, false, false]);
        assert!(!relation.orders(own, 8));
        relation.pass_barrier();
        assert!(relation.orders(own, 8));
    }

    #[test]
    fn fences_make_an_edge_only_if_both_scopes_hold_both_agents() {
        use MemoryScope::{Agent, Workgroup};
        for (release, acquire, is_edge) in
            [(Agent, Agent, true), (Workgroup, Agent, false), (Agent, Workgroup, false)]
        {
            let (mut relation, flag) = (HappensBefore::default(), Address::global(64));
            relation.start_workgroup();
            let write = access(&relation, 0);
            relation.fence(0, 1, order(release, false, true));
            relation.atomic(0, flag, AccessKind::Update, MemoryOrder::RELAXED);
            relation.start_workgroup();
            relation.atomic(0, flag, AccessKind::Update, MemoryOrder::RELAXED);
            assert!(!relation.orders(write, 0));
            relation.fence(0, 1, order(acquire, true, false));
            assert_eq!(relation.orders(write, 0), is_edge);
        }
    }
}
