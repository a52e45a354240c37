//! The record of one run: which values appeared, and what each instruction read and wrote.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::registers::{PhysReg, RegisterBits};
use crate::isa::alu::ValueType;
use crate::semantics::memory::Address;

const MAX_ACCESSES: usize = 1 << 20;
const MAX_VALUES: usize = 1 << 21;
const MAX_COMPARISONS: usize = 1 << 13;

#[derive(Clone, Copy, Debug)]
pub(crate) enum TracedLocation {
    /// With its lane, if it is a vector register.
    Register(RegisterBits, u8),
    /// With its size.
    Memory(Address, u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TracedAccess {
    pub location: TracedLocation,
    /// The lane for whose sake it was made, or `None` for all.
    pub by: Option<u8>,
    /// `None` for a read.
    pub written: Option<(u64, ValueType)>,
}

/// One instruction, executed by one wave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TracedStep {
    pub instruction: usize,
    pub first_work_item: u32,
    pub first_access: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    WorkItem(u32),
    /// Named by its first work-item.
    Wave(u32),
}

#[derive(Clone, Copy)]
enum TracedValue {
    Half(u16),
    Word(u32),
}

/// The operands of one lane's comparison. A scalar one is made by the wave's first work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Comparison {
    pub work_item: u32,
    pub operands: [u64; 2],
}

/// How much is recorded. Each includes those before it, and is slower.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Detail {
    #[default]
    Comparisons,
    Values,
    Accesses,
}

#[derive(Default)]
pub(crate) struct Trace {
    detail: Detail,
    values: Vec<(Owner, TracedValue)>,
    /// The values by size. Most runs are never asked for one.
    words: OnceLock<FxHashSet<(Owner, u32)>>,
    halves: OnceLock<FxHashSet<(Owner, u16)>>,
    comparisons: IndexSet<Comparison, FxBuildHasher>,
    current: TracedStep,
    pub wave_size: u32,
    /// The vector registers beyond these are AGPRs.
    pub most_vgprs: u16,
    pub texts: Arc<[Box<str>]>,
    pub steps: Vec<TracedStep>,
    pub accesses: Vec<TracedAccess>,
}

impl Trace {
    pub fn of_comparisons() -> Self {
        Self::default()
    }

    /// Also records what [`Self::computed`] needs.
    pub fn of_values() -> Self {
        Self { detail: Detail::Values, ..Self::default() }
    }

    /// Also records what [`Self::slice`] needs.
    pub fn sliceable() -> Self {
        Self { detail: Detail::Accesses, ..Self::default() }
    }

    /// Whether the work-item's lane, or an SGPR of its wave, was given these 16, 32 or 64 bits, or
    /// whether it stored them. The halves of 64 bits may have come separately.
    pub fn computed(&self, work_item: u32, bits: u64, width: u32) -> bool {
        let wave = work_item - work_item % self.wave_size.max(1);
        let owners = [Owner::WorkItem(work_item), Owner::Wave(wave)];
        let has_half = |half| {
            let halves = self.halves.get_or_init(|| self.values.iter().flat_map(halves).collect());
            owners.iter().any(|&owner| halves.contains(&(owner, half)))
        };
        let has_word = |bits| {
            let words = self.words.get_or_init(|| self.values.iter().filter_map(word).collect());
            owners.iter().any(|&owner| words.contains(&(owner, bits)))
        };
        match width {
            ..=16 => has_half(bits as u16),
            17..=32 => has_word(bits as u32),
            _ => has_word(bits as u32) && has_word((bits >> 32) as u32),
        }
    }

    /// The first different comparisons.
    pub fn comparisons(&self) -> impl Iterator<Item = Comparison> {
        self.comparisons.iter().copied()
    }

    /// Forgets all that came after one of the stores to a byte. The first has turn zero.
    pub fn end_with_store(&mut self, byte: Address, turn: usize) {
        let is_store = |access: &TracedAccess| match (access.location, access.written) {
            (TracedLocation::Memory(start, size), Some(_)) => {
                (0..size).any(|offset| start.plus(offset.into()) == byte)
            }
            _ => false,
        };
        let Some(index) = self.accesses.iter().positions(is_store).nth(turn) else { return };
        self.end_before(index + 1);
    }

    /// Forgets the steps that began after this many accesses.
    pub fn end_before(&mut self, accesses: usize) {
        let kept = self.steps.partition_point(|step| step.first_access < accesses);
        if let Some(next) = self.steps.get(kept).filter(|_| self.is_whole()) {
            self.accesses.truncate(next.first_access);
            self.steps.truncate(kept);
        }
    }

    pub fn restart(&mut self, texts: &Arc<[Box<str>]>, wave_size: u32, most_vgprs: u16) {
        (self.texts, self.wave_size, self.most_vgprs) = (Arc::clone(texts), wave_size, most_vgprs);
        self.values.clear();
        (self.words, self.halves) = Default::default();
        self.comparisons.clear();
        self.steps.clear();
        self.accesses.clear();
    }

    #[inline]
    pub fn has_values(&self) -> bool {
        self.detail >= Detail::Values
    }

    /// Whether every access so far is on record.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.detail == Detail::Accesses && self.accesses.len() < MAX_ACCESSES
    }

    pub fn begin(&mut self, instruction: usize, first_work_item: u32) {
        self.current =
            TracedStep { instruction, first_work_item, first_access: self.accesses.len() };
    }

    pub fn read(&mut self, location: TracedLocation, by: Option<usize>) {
        self.record(location, by, None);
    }

    #[inline]
    pub fn wrote(
        &mut self,
        location: TracedLocation,
        by: Option<usize>,
        value: u64,
        kind: ValueType,
    ) {
        self.record(location, by, Some((value, kind)));
        let wave = self.current.first_work_item;
        let lane = Owner::WorkItem(wave + by.unwrap_or(0) as u32);
        let (owner, bits) = match location {
            TracedLocation::Register(RegisterBits { place: PhysReg::Scalar(_), bits, .. }, _) => {
                (Owner::Wave(wave), bits)
            }
            TracedLocation::Register(field, _) => (lane, field.bits),
            TracedLocation::Memory(_, size) => (lane, 8 * size),
        };
        if self.values.len() < MAX_VALUES {
            match bits {
                16 => self.values.push((owner, TracedValue::Half(value as u16))),
                32 => self.values.push((owner, TracedValue::Word(value as u32))),
                64 => self
                    .values
                    .extend([value, value >> 32].map(|it| (owner, TracedValue::Word(it as u32)))),
                _ => {}
            }
        }
    }

    pub fn compared(&mut self, lane: usize, operands: [u64; 2]) {
        if self.comparisons.len() < MAX_COMPARISONS {
            let work_item = self.current.first_work_item + lane as u32;
            self.comparisons.insert(Comparison { work_item, operands });
        }
    }

    #[inline]
    fn record(
        &mut self,
        location: TracedLocation,
        by: Option<usize>,
        written: Option<(u64, ValueType)>,
    ) {
        if self.is_whole() {
            if self.accesses.len() == self.current.first_access {
                self.steps.push(self.current);
            }
            self.accesses.push(TracedAccess { location, by: by.map(|lane| lane as u8), written });
        }
    }
}

fn word(&(owner, value): &(Owner, TracedValue)) -> Option<(Owner, u32)> {
    match value {
        TracedValue::Word(word) => Some((owner, word)),
        TracedValue::Half(_) => None,
    }
}

fn halves(&(owner, value): &(Owner, TracedValue)) -> [(Owner, u16); 2] {
    match value {
        TracedValue::Word(word) => [(owner, word as u16), (owner, (word >> 16) as u16)],
        TracedValue::Half(half) => [(owner, half); 2],
    }
}
