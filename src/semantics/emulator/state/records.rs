//! The records of the effects that a run has had.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::slice::Observed;
use crate::semantics::effects::{EffectId, EffectOrder, SequenceKey};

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
    /// A constant has no place.
    pub words: Vec<Option<Observed>>,
    /// How many accesses the trace had by then.
    pub accesses: usize,
}

/// By work-item and sequence.
#[derive(Default)]
pub(crate) struct EffectRecords {
    in_turn: FxHashMap<(u32, SequenceKey), Vec<EffectRecord>>,
    at_any_time: FxHashMap<(u32, SequenceKey), Vec<EffectRecord>>,
    words: usize,
}

impl EffectRecords {
    pub fn add(&mut self, owner: (u32, SequenceKey), order: EffectOrder, record: EffectRecord) {
        let list = match order {
            _ if self.words > MAX_WORDS => return,
            EffectOrder::InTurn => &mut self.in_turn,
            EffectOrder::AnyTime | EffectOrder::WhereKept => &mut self.at_any_time,
            EffectOrder::Pure => return,
        };
        self.words += 1 + record.words.len();
        list.entry(owner).or_default().push(record);
    }

    pub fn in_turn(&self, work_item: u32, sequence: SequenceKey) -> &[EffectRecord] {
        self.in_turn.get(&(work_item, sequence)).map_or(&[], Vec::as_slice)
    }

    pub fn at_any_time(&self, work_item: u32, sequence: SequenceKey) -> &[EffectRecord] {
        self.at_any_time.get(&(work_item, sequence)).map_or(&[], Vec::as_slice)
    }

    /// Those that have had a turn, each with its work-item, in no order.
    pub fn sequences(&self) -> impl Iterator<Item = (u32, SequenceKey)> {
        self.in_turn.keys().copied()
    }
}
