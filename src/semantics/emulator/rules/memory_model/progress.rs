//! How far the check of one lane has come, and what is still demanded.

use super::log::{Log, LogPosition};
use super::words::WordUse;
use crate::isa::Chip;
use crate::isa::memory_model::MemoryScope;
use crate::semantics::emulator::rules::{Executed, Violation};
use crate::semantics::history::{MemoryKind, MemoryOrder, WaveHistory};

/// An atomic or a volatile access of the IR, and the instruction that stands for it.
#[derive(Clone, Copy)]
pub(super) struct MemoryAnchor {
    pub position: LogPosition,
    pub region: MemoryKind,
    pub address: Option<u64>,
}

pub(super) struct LaneCheck<'c> {
    /// The wave's last.
    pub step: &'c Executed<'c>,
    pub chip: Chip,
    pub history: &'c WaveHistory,
    pub log: &'c Log,
    pub lane: usize,
    pub words: Vec<WordUse>,
    /// For each entry of the log, an event of the IR by which it is sure to have been due.
    pub due: Vec<usize>,
    /// What has to be done between the last anchor and the next.
    pub pending: Vec<Demand>,
    /// The position after the last anchor.
    pub start: LogPosition,
    /// The atomic reads since the last acquire, which a fence pairs with.
    pub reads: Vec<MemoryAnchor>,
    pub sequential: Option<LogPosition>,
    pub volatile: Option<MemoryAnchor>,
    pub acquired: Vec<Acquired>,
    pub violations: Vec<Violation>,
    /// Why a candidate was passed over. If that leaves too few, it was the right one.
    pub passed_over: Vec<Violation>,
}

pub(super) struct Demand {
    pub kind: DemandKind,
    pub order: MemoryOrder,
    /// The index of the IR's event.
    pub event: usize,
}

pub(super) enum DemandKind {
    /// With whether the lane has reached global memory, and LDS, since the fence.
    Release { has_gone_on: [bool; 2] },
    /// With the atomic reads that it pairs with.
    Acquire(Vec<MemoryAnchor>),
}

impl Demand {
    pub fn is_release(&self) -> bool {
        matches!(self.kind, DemandKind::Release { .. }) && self.order.scope > MemoryScope::Wavefront
    }

    /// Of a later plain access. llc may keep private memory in LDS.
    pub fn note(&mut self, region: MemoryKind) {
        if let DemandKind::Release { has_gone_on } = &mut self.kind {
            has_gone_on[usize::from(region != MemoryKind::Global)] = true;
        }
    }
}

/// Where the code has made an acquire.
#[derive(Clone, Copy)]
pub(super) struct Acquired {
    pub event: usize,
    /// The position after the last anchor before it.
    pub anchor: LogPosition,
    /// From these on, it may store and it may load.
    pub stores_from: LogPosition,
    pub loads_from: LogPosition,
    /// It may have read from a release outside this launch.
    pub is_from_outside: bool,
}
