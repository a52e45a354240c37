//! The records of the effects that a run has had.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::slice::Observed;
use crate::semantics::effects::{EffectId, EffectOrder};

/// Several times what the IR may record, so only a run that is wrong anyway has more.
const MAX_WORDS: usize = 1 << 22;

pub(crate) struct EffectRecord {
    pub id: EffectId,
    pub words: SmallVec<[u32; 4]>,
    /// The index of its instruction.
    pub instruction: usize,
    /// Only a run that is traced has it.
    pub origin: Option<Box<RecordOrigin>>,
}

/// Where the words of a record were read.
pub(crate) struct RecordOrigin {
    pub words: Vec<Observed>,
    /// How many accesses the trace had by then.
    pub accesses: usize,
}

/// By work-item.
#[derive(Default)]
pub(crate) struct EffectRecords {
    in_turn: FxHashMap<u32, Vec<EffectRecord>>,
    at_any_time: FxHashMap<u32, Vec<EffectRecord>>,
    words: usize,
}

impl EffectRecords {
    pub fn add(&mut self, work_item: u32, order: EffectOrder, record: EffectRecord) {
        let list = match order {
            _ if self.words > MAX_WORDS => return,
            EffectOrder::InTurn => &mut self.in_turn,
            EffectOrder::AnyTime => &mut self.at_any_time,
            EffectOrder::Pure => return,
        };
        self.words += 1 + record.words.len();
        list.entry(work_item).or_default().push(record);
    }

    pub fn in_turn(&self, work_item: u32) -> &[EffectRecord] {
        self.in_turn.get(&work_item).map_or(&[], Vec::as_slice)
    }

    pub fn at_any_time(&self, work_item: u32) -> &[EffectRecord] {
        self.at_any_time.get(&work_item).map_or(&[], Vec::as_slice)
    }

    /// Those that have had a turn, in no order.
    pub fn work_items(&self) -> impl Iterator<Item = u32> {
        self.in_turn.keys().copied()
    }
}
