//! A wave's memory instructions in their order, with what was outstanding at each.

use std::ops::Range;

use crate::isa::Queue;
use crate::isa::memory_model::{AccessKind, CacheControl, CachePolicy};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::rules::Executed;
use crate::semantics::emulator::rules::counters::{Counters, QueueEntry, QueuePosition};
use crate::semantics::emulator::state::machine::LaneAccess;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::history::{BarrierHalf, MemoryKind};

const MAX_ENTRIES: usize = 1 << 18;
const QUEUES: [Queue; 3] = [Queue::Load, Queue::Store, Queue::Local];

/// An index into the log.
pub(super) type LogPosition = usize;

/// For whom an instruction reaches memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    EachLane,
    /// An atomic of a single lane, into which llc may have merged those of the others.
    OneForAll,
    Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deed {
    Access(AccessKind, Reach),
    /// What a caller may have left outstanding.
    CallersStore,
    Cache(CacheControl),
    Barrier(BarrierHalf),
    Return,
    /// The hardware waits for everything there.
    EndOfProgram,
}

pub(super) struct Entry {
    pub deed: Deed,
    pub instruction: Option<usize>,
    pub policy: CachePolicy,
    accesses: Range<u32>,
    /// For each of [`QUEUES`], the numbers of the operations that were outstanding.
    outstanding: [Range<u32>; 3],
    /// Its own number in each, or zero.
    numbers: [u32; 3],
    /// If the lanes of a flat access have parted: those in LDS.
    local_lanes: Option<u64>,
}

impl Entry {
    /// Its number in one of [`QUEUES`], if a lane has to wait for that.
    fn number(&self, queue: usize, lane: usize) -> u32 {
        let is_there = |local: u64| (local >> lane & 1 == 1) == (QUEUES[queue] == Queue::Local);
        if self.local_lanes.is_none_or(is_there) { self.numbers[queue] } else { 0 }
    }

    fn open_queue(&self, later: &Self, lane: usize) -> Option<Queue> {
        let is_open = |&it: &usize| later.outstanding[it].contains(&self.number(it, lane));
        (0..QUEUES.len()).find(is_open).map(|it| QUEUES[it])
    }
}

pub(super) struct Log {
    pub followed: u64,
    pub entries: Vec<Entry>,
    /// Those of the lanes that are followed.
    accesses: Vec<LaneAccess>,
    /// For each queue, the entry of each number.
    owners: [Vec<Option<u32>>; 3],
}

impl Log {
    pub fn new(followed: u64) -> Self {
        Self { followed, entries: Vec::new(), accesses: Vec::new(), owners: Default::default() }
    }

    pub fn inherit(&mut self, position: QueuePosition) {
        if position.queue == Queue::Store {
            let entry = Entry {
                deed: Deed::CallersStore,
                instruction: None,
                policy: CachePolicy::empty(),
                accesses: 0..0,
                outstanding: Default::default(),
                numbers: [0; 3],
                local_lanes: None,
            };
            self.push(entry, &[QueueEntry { position, lanes: u64::MAX }]);
        }
    }

    pub fn follow(&mut self, step: &Executed, parts: &[QueueEntry], counters: &Counters) {
        let mut add = |deed, policy| self.add(deed, policy, step, parts, counters);
        let none = CachePolicy::empty();
        match step.instruction {
            Decoded::Transfer(transfer) if !step.accesses.is_empty() => {
                let reach = match transfer.kind() {
                    _ if transfer.is_scalar() => Reach::Scalar,
                    AccessKind::Update if step.exec.is_power_of_two() => Reach::OneForAll,
                    _ => Reach::EachLane,
                };
                add(Deed::Access(transfer.kind(), reach), transfer.policy());
            }
            &Decoded::Control(Control::Cache(control, policy)) => add(Deed::Cache(control), policy),
            Decoded::Control(Control::SignalBarrier { .. }) => {
                add(Deed::Barrier(BarrierHalf::Signal), none)
            }
            Decoded::Control(Control::WaitForBarrier) => {
                add(Deed::Barrier(BarrierHalf::Wait), none)
            }
            Decoded::Control(Control::Barrier) => {
                add(Deed::Barrier(BarrierHalf::Signal), none);
                add(Deed::Barrier(BarrierHalf::Wait), none);
            }
            _ => {}
        }
    }

    /// Gives whether the log is whole.
    pub fn finish(&mut self, step: &Executed, counters: &Counters) -> bool {
        let is_end = matches!(step.instruction, Decoded::Control(Control::End));
        let deed = if is_end { Deed::EndOfProgram } else { Deed::Return };
        self.add(deed, CachePolicy::empty(), step, &[], counters);
        self.entries.len() < MAX_ENTRIES
    }

    fn add(
        &mut self,
        deed: Deed,
        policy: CachePolicy,
        step: &Executed,
        parts: &[QueueEntry],
        counters: &Counters,
    ) {
        if self.entries.len() >= MAX_ENTRIES {
            return;
        }
        let start = self.accesses.len() as u32;
        let lanes =
            if matches!(deed, Deed::Access(_, Reach::EachLane)) { self.followed } else { u64::MAX };
        self.accesses.extend(step.accesses.iter().filter(|it| lanes >> it.lane & 1 == 1));
        let outstanding = QUEUES.map(|queue| match counters.outstanding(queue) {
            _ if deed == Deed::EndOfProgram => u32::MAX..u32::MAX,
            numbers => numbers.start as u32..numbers.end as u32,
        });
        let (instruction, accesses) = (Some(step.index), start..self.accesses.len() as u32);
        self.push(
            Entry {
                deed,
                instruction,
                policy,
                accesses,
                outstanding,
                numbers: [0; 3],
                local_lanes: None,
            },
            parts,
        );
    }

    fn push(&mut self, mut entry: Entry, parts: &[QueueEntry]) {
        // The half of a flat access that has no lanes orders nothing.
        let is_cache = matches!(entry.deed, Deed::Cache(_));
        for QueueEntry { position, .. } in parts.iter().filter(|it| it.lanes != 0 || is_cache) {
            if let Some(queue) = QUEUES.iter().position(|&it| it == position.queue) {
                entry.numbers[queue] = position.number as u32;
                self.owners[queue].resize(position.number as usize, None);
                self.owners[queue].push(Some(self.entries.len() as u32));
            }
        }
        if let [vector, local] = parts
            && local.position.queue == Queue::Local
            && vector.lanes != 0
        {
            entry.local_lanes = Some(local.lanes).filter(|&lanes| lanes != 0);
        }
        self.entries.push(entry);
    }

    /// Those that may be a lane's, in one memory.
    pub fn accesses(
        &self,
        position: LogPosition,
        lane: usize,
        region: MemoryKind,
    ) -> impl Iterator<Item = &LaneAccess> + Clone {
        let Entry { deed, accesses, .. } = &self.entries[position];
        let is_for_all = !matches!(deed, Deed::Access(_, Reach::EachLane));
        self.accesses[accesses.start as usize..accesses.end as usize].iter().filter(move |it| {
            (is_for_all || usize::from(it.lane) == lane)
                && MemoryKind::from(it.address.space()) == region
        })
    }

    /// The earlier entries that are outstanding for a lane when one is issued, with their queues.
    pub fn outstanding_at(
        &self,
        later: LogPosition,
        lane: usize,
    ) -> impl Iterator<Item = (LogPosition, Queue)> {
        (0..QUEUES.len()).flat_map(move |queue| {
            let numbers = self.entries[later].outstanding[queue].clone();
            let owners = numbers.filter_map(move |it| *self.owners[queue].get(it as usize)?);
            let is_own =
                move |&it: &LogPosition| it < later && self.entries[it].number(queue, lane) != 0;
            owners.map(|it| it as LogPosition).filter(is_own).map(move |it| (it, QUEUES[queue]))
        })
    }

    /// The queue in which an entry is still outstanding when a later one is issued.
    pub fn open_queue(
        &self,
        earlier: LogPosition,
        later: LogPosition,
        lane: usize,
    ) -> Option<Queue> {
        self.entries[earlier].open_queue(&self.entries[later], lane)
    }

    /// The first entry that is issued after one has completed.
    pub fn completion(&self, earlier: LogPosition, lane: usize) -> LogPosition {
        let is_open = |later: &Entry| self.entries[earlier].open_queue(later, lane).is_some();
        earlier + 1 + self.entries[earlier + 1..].partition_point(is_open)
    }
}
