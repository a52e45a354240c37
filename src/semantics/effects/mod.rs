//! What is compared and not computed: a call that leaves the module, inline assembly, or an
//! instruction such as an image sample, an export or a message.
//!
//! At an effect, each side writes a record for each active lane: which effect it is, and its
//! operands as a row of 32-bit words. The code is right if its records agree with the IR's. Both
//! sides then get the same made-up results, the *answers*. Those lie in memory, at an address that
//! is a hash of the record. So they are inputs like any other, which the search draws, aims,
//! shrinks and replays.
//!
//! Only [`requests`] knows of particular kinds of effect. A new kind needs a name, and on each side
//! the places of its operands and results.

mod requests;

use std::ops::Range;

pub(crate) use requests::{BufferForm, BufferPlace, EffectRequest, ImageForm, STATUS_BYTE};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::support::bits::mask;

/// No pointer that an input holds leads here.
const ANSWERS: Range<u64> = 0xe << 60..0xf << 60;
/// How many bytes one effect may give to a lane.
pub(crate) const MAX_ANSWER_BYTES: u32 = 1 << 12;

/// Stands for all that both sides can see of an effect but its operands, such as a callee's name.
/// It is never zero, and it is the same in every program, since replays depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EffectId(pub u32);

impl EffectId {
    pub fn named(name: &str) -> Self {
        Self(hashed(name.bytes().map(u32::from)) as u32 | 1)
    }
}

/// What a compiler may do to an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectOrder {
    /// Nothing. A work-item's n-th such effect of a sequence is its turn n, on both sides.
    InTurn,
    /// It may move it. Some record of the work-item has to agree. It has no results.
    AnyTime,
    /// It may also merge, repeat or drop it. Only its results show, which depend on its operands.
    Pure,
    /// Likewise, but it has no results. If its sequence has records, one of them has to agree.
    WhereKept,
}

/// Who gets the same answers for the same operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    WorkItem,
    Quad,
    /// The wave has the effect once, whichever of its lanes are active.
    Wave,
    All,
}

/// Effects that keep their order among themselves, but not with any others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EffectSequence {
    number: u32,
    /// Records that differ in so many of their first words belong to separate sequences.
    key_words: usize,
}

impl EffectSequence {
    const fn numbered(number: u32) -> Self {
        Self { number, key_words: 0 }
    }

    const fn by_first_words(self, key_words: usize) -> Self {
        Self { key_words, ..self }
    }
}

/// The sequence that one record belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SequenceKey(u32);

impl SequenceKey {
    /// That of calls and of inline assembly.
    pub const CALLS: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub id: EffectId,
    pub order: EffectOrder,
    /// For each word of a pure effect's record, the bits that hold an operand.
    pub masks: Vec<u32>,
    /// The wave goes no further, as at a failed assertion.
    pub ends_run: bool,
    pub audience: Audience,
    /// A pure effect has no turn in it, but its results depend on how many turns have passed.
    pub sequence: Option<EffectSequence>,
}

impl Effect {
    pub fn new(id: EffectId, order: EffectOrder) -> Self {
        let sequence = (order == EffectOrder::InTurn).then_some(EffectSequence::numbered(0));
        let (masks, audience) = (Vec::new(), Audience::WorkItem);
        Self { id, order, masks, ends_run: false, audience, sequence }
    }

    /// How many words of a record tell its sequence.
    pub fn key_words(&self) -> usize {
        self.sequence.map_or(0, |sequence| sequence.key_words)
    }

    pub fn sequence_of(&self, record: &[u32]) -> SequenceKey {
        match self.sequence {
            None => SequenceKey::CALLS,
            Some(EffectSequence { number, key_words: 0 }) => SequenceKey(number),
            Some(EffectSequence { number, key_words }) => {
                let key = record.iter().copied().take(key_words);
                SequenceKey(hashed([number].into_iter().chain(key)) as u32 | 1 << 31)
            }
        }
    }

    /// Where the results for one work-item start.
    pub fn answers(&self, work_item: u32, turn: u32, record: &[u32]) -> u64 {
        let operands = record.iter().zip(&self.masks).map(|(word, mask)| word & mask);
        let addressee = match self.audience {
            Audience::WorkItem | Audience::Wave => work_item,
            Audience::Quad => work_item & !3,
            Audience::All => u32::MAX,
        };
        self.address([0, addressee, self.counted(turn)].into_iter().chain(operands))
    }

    /// Where the results start that all lanes share, by the turn of the first active one.
    pub fn shared_answers(&self, first_of_wave: u32, turn: u32) -> u64 {
        self.address([1, first_of_wave, self.counted(turn)])
    }

    fn counted(&self, turn: u32) -> u32 {
        if self.sequence.is_some() { turn } else { u32::MAX }
    }

    fn address(&self, key: impl IntoIterator<Item = u32>) -> u64 {
        let hash = hashed([self.id.0].into_iter().chain(key));
        ANSWERS.start | hash >> 4 & !u64::from(MAX_ANSWER_BYTES - 1)
    }
}

/// What the code has to know of the effects that the IR's intrinsics have.
#[derive(Debug, Default)]
pub(crate) struct EffectUsage {
    pub ids: FxHashSet<EffectId>,
    /// Some load is marked as reading nothing that is written, so it may pass a store.
    pub has_invariant_loads: bool,
    /// Some store goes through a descriptor that is written as zeros.
    pub has_null_stores: bool,
    /// Lanes with which the wave was not started have effects too.
    pub has_all_lanes: bool,
}

impl EffectUsage {
    /// Frees a load from the stores before it, if it may be one of those.
    pub fn relax(&self, effect: &mut Effect) {
        if self.has_invariant_loads && effect.order == EffectOrder::Pure {
            effect.sequence = None;
        }
    }
}

/// The first of the made-up functions that a call through a pointer may reach, by the number of its
/// signature.
pub(crate) fn first_made_up_callee(signature: usize) -> u64 {
    (8 << 32) + ((signature as u64) << 12)
}

/// All of them. Their addresses differ in both halves.
pub(crate) fn made_up_callees(first: u64) -> [u64; 3] {
    [0, 1, 2].map(|number| first + number * 0x1_0000_0100)
}

pub(crate) fn is_answer(global_address: u64) -> bool {
    ANSWERS.contains(&global_address)
}

/// Each word goes through the finaliser of SplitMix64, so every bit of it changes the result.
fn hashed(words: impl IntoIterator<Item = u32>) -> u64 {
    words.into_iter().fold(0, |state: u64, word| {
        let x = (state ^ u64::from(word)).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    })
}

/// Up to 128 bits of a record. What lies beyond its end is zero.
pub(crate) fn bits_at(record: &[u32], lowest: u32, width: u32) -> u128 {
    let word = |index: u32| u128::from(record.get(index as usize).copied().unwrap_or(0));
    let (first, shift) = (lowest / 32, lowest % 32);
    let four = (0..4).fold(0, |all, n| all | word(first + n) << (32 * n));
    (four >> shift | word(first + 4).unbounded_shl(128 - shift)) & mask(width)
}

/// Adds bits to a record that has zeros there, and that grows as far as it has to.
pub(crate) fn put_bits(record: &mut Vec<u32>, lowest: u32, width: u32, bits: u128) {
    let (first, shift) = (lowest as usize / 32, lowest % 32);
    let end = (lowest + width).div_ceil(32) as usize;
    record.resize(record.len().max(end), 0);
    for (word, number) in record[first..end].iter_mut().zip(0..) {
        *word |= match number {
            0 => bits << shift,
            _ => bits.unbounded_shr(32 * number - shift),
        } as u32;
    }
}

/// For each work-item and sequence, the number of the call in the IR that had each turn.
#[derive(Default)]
pub(crate) struct EffectTurns(FxHashMap<(u32, SequenceKey), Vec<u32>>);

impl EffectTurns {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn of(&self, work_item: u32, sequence: SequenceKey) -> &[u32] {
        self.0.get(&(work_item, sequence)).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, work_item: u32, sequence: SequenceKey, site: u32) {
        self.0.entry((work_item, sequence)).or_default().push(site);
    }
}

/// One register's word in each lane.
pub(crate) type LaneWords = [u32; 64];

/// A word that a snippet has left, and its bits that depend on more than the snippet's inputs.
#[derive(Clone)]
pub(crate) struct SnippetWord {
    pub bits: LaneWords,
    pub unknown: LaneWords,
}

/// The instructions of inline assembly, on registers of their own. Through this, the IR side
/// computes what the rows say without knowing how they are executed.
pub(crate) trait SnippetCode: Send + Sync {
    /// Whether a lane's results depend on other lanes, or on which of them are active.
    fn crosses_lanes(&self) -> bool;

    /// From the words of its inputs to those of its outputs.
    fn run(&self, lanes: u64, inputs: &[LaneWords]) -> Vec<SnippetWord>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_are_found_where_they_were_put() {
        let mut record = Vec::new();
        let fields = [(0, 10, 0x3ff), (10, 10, 5), (48, 128, u128::MAX - 2), (176, 16, 0xabcd)];
        for (lowest, width, bits) in fields {
            put_bits(&mut record, lowest, width, bits);
        }
        assert_eq!((record.len(), record[0]), (6, 0x17ff));
        assert!(fields.iter().all(|&(at, width, bits)| bits_at(&record, at, width) == bits));
    }

    #[test]
    fn pure_answers_depend_on_the_operands_and_the_others_on_the_turn() {
        let id = EffectId::named("f");
        let pure = Effect { masks: vec![0xffff], ..Effect::new(id, EffectOrder::Pure) };
        assert_eq!(pure.answers(3, 0, &[0x1_0002]), pure.answers(3, 1, &[0x7_0002]));
        assert_ne!(pure.answers(3, 0, &[2]), pure.answers(3, 0, &[3]));
        let ordered = Effect::new(id, EffectOrder::InTurn);
        assert_ne!(ordered.answers(3, 0, &[2]), ordered.answers(3, 1, &[2]));
        assert!(is_answer(ordered.answers(3, 0, &[]) + u64::from(MAX_ANSWER_BYTES - 1)));
    }
}
