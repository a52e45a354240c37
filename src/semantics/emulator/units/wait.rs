//! Reads what a wait instruction waits for.

use strum::EnumCount;

use super::operands::Operands;
use crate::isa::hazard::HazardTraits;
use crate::isa::{Chip, Feature, Queue};
use crate::languages::assembly::expression;
use crate::semantics::Unmodelled;

/// For each queue, how many operations may stay outstanding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait(pub [u8; Queue::COUNT]);

impl Wait {
    pub const IDLE: Self = Self([0; Queue::COUNT]);
    const NONE: Self = Self([u8::MAX; Queue::COUNT]);

    /// `lgkmcnt` counts two queues.
    fn with(mut self, queue: Queue, count: i64, chip: Chip) -> Self {
        self.0[queue as usize] = count as u8;
        if queue == Queue::Local && !chip.has(Feature::ExtendedWaitCounts) {
            self.0[Queue::Scalar as usize] = count as u8;
        }
        self
    }

    pub fn until(queue: Queue, outstanding: i64, chip: Chip) -> Self {
        Self::NONE.with(queue, outstanding, chip)
    }

    /// A number that has one byte for each of these queues, the last in the lowest.
    pub fn decode(queues: &[Queue], operands: &mut Operands) -> Result<Self, Unmodelled> {
        if operands.remaining() == 2 {
            let adds_nothing = operands.name()? == "null";
            operands.require(adds_nothing)?;
        }
        let counts = operands.immediate()?.to_le_bytes();
        let with = |wait: Self, (&queue, count): (&Queue, u8)| {
            wait.with(queue, count.into(), operands.chip)
        };
        Ok(queues.iter().rev().zip(counts).fold(Self::NONE, with))
    }

    /// `s_waitcnt`, which is `s_wait_idle` on gfx12. RDNA4 16.5.
    pub fn decode_combined(operands: &mut Operands) -> Result<Self, Unmodelled> {
        let (chip, text) = (operands.chip, operands.take_text());
        if chip.has(Feature::ExtendedWaitCounts) {
            return Ok(Self::IDLE);
        }
        let queues = Queue::COMBINED;
        if let Some(bits) = expression::constant(text) {
            let counts = queues.into_iter().zip(Queue::combined_counts(bits, chip));
            return Ok(counts.fold(Self::NONE, |wait, (it, count)| wait.with(it, count, chip)));
        }
        let with = |wait: Self, term: &str| {
            let (name, count) = named_count(term)?;
            let queue = queues.into_iter().find(|queue| queue.counter_name(chip) == name)?;
            Some(wait.with(queue, count, chip))
        };
        let wait = text.split_terminator(')').try_fold(Self::NONE, with);
        wait.ok_or_else(|| operands.unknown_operand(text))
    }
}

/// The counters that `s_waitcnt_depctr` or `s_wait_alu` waits to be zero.
pub(crate) fn decode_alu_wait(operands: &mut Operands) -> Result<HazardTraits, Unmodelled> {
    let text = operands.take_text();
    if let Some(bits) = expression::constant(text) {
        return Ok(HazardTraits::of_alu_wait(bits as u16));
    }
    let counters = text.split_terminator(')').map(|term| {
        let (name, count) = named_count(term)?;
        Some(HazardTraits::of_alu_counter(name)?.when(count == 0))
    });
    counters.collect::<Option<_>>().ok_or_else(|| operands.unknown_operand(text))
}

/// A term such as `vmcnt(1)`, without its closing parenthesis.
fn named_count(term: &str) -> Option<(&str, i64)> {
    let (name, count) = term.trim_start_matches([' ', '\t', '&', ',']).split_once('(')?;
    Some((name, expression::constant(count).filter(|count| (0..64).contains(count))?))
}
