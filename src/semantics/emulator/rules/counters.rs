//! Which memory operations a wave knows to be complete. RDNA3 5.6, and RDNA4 5.7.1.
//!
//! Operations of one kind complete in the order of their issue, so each kind is a queue, and a
//! wait for `n` completes all but its last `n`. Scalar loads overtake each other, so only a wait
//! for zero says anything about them.

use std::ops::Range;

use smallvec::SmallVec;
use strum::{EnumCount, VariantArray};

use super::Executed;
use crate::isa::memory_model::CacheControl;
use crate::isa::{Chip, Counter, Feature, Queue};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::emulator::units::wait::Wait;
use crate::semantics::memory::Space;

/// An operation's place in its queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct QueuePosition {
    pub queue: Queue,
    /// The first is number one.
    pub number: u64,
    /// The index of its instruction, unless the caller issued it.
    pub by: Option<usize>,
}

/// What one queue does of an instruction. A flat one may have some lanes in LDS and some not.
#[derive(Clone, Copy)]
pub(super) struct QueueEntry {
    pub position: QueuePosition,
    pub lanes: u64,
}

pub(super) type QueueEntries = SmallVec<[QueueEntry; 2]>;

pub(super) struct Counters {
    chip: Chip,
    issued: [u64; Queue::COUNT],
    completed: [u64; Queue::COUNT],
}

impl Counters {
    pub fn new(chip: Chip) -> Self {
        Self { chip, issued: [0; Queue::COUNT], completed: [0; Queue::COUNT] }
    }

    pub fn is_outstanding(&self, position: QueuePosition) -> bool {
        position.number > self.completed[position.queue as usize]
    }

    /// The numbers of a queue's outstanding operations.
    pub fn outstanding(&self, queue: Queue) -> Range<u64> {
        self.completed[queue as usize] + 1..self.issued[queue as usize] + 1
    }

    fn push(&mut self, queue: Queue, by: Option<usize>) -> QueuePosition {
        self.issued[queue as usize] += 1;
        self.leave_outstanding(queue, queue.capacity(self.chip));
        QueuePosition { queue, number: self.issued[queue as usize], by }
    }

    fn leave_outstanding(&mut self, queue: Queue, count: u64) {
        let completed = &mut self.completed[queue as usize];
        *completed = self.issued[queue as usize].saturating_sub(count).max(*completed);
    }

    /// What a caller may have left in each queue.
    pub fn inherit(&mut self) -> SmallVec<[QueuePosition; Queue::COUNT]> {
        let chip = self.chip;
        let queues = Queue::VARIANTS.iter().filter(|queue| queue.is_inherited(chip));
        queues.map(|&queue| self.push(queue, None)).collect()
    }

    pub fn wait(&mut self, wait: &Wait) {
        for (&queue, count) in Queue::VARIANTS.iter().zip(wait.0) {
            if count == 0 || queue != Queue::Scalar {
                self.leave_outstanding(queue, count.into());
            }
        }
    }

    pub fn issue(&mut self, step: &Executed) -> QueueEntries {
        let chip = self.chip;
        let vector = |returns| {
            if returns || !chip.has(Feature::StoreCounter) { Queue::Load } else { Queue::Store }
        };
        let counts_invalidation = chip.has(Feature::CountedInvalidation);
        let mut parts = QueueEntries::new();
        let mut add = |queue, lanes| {
            parts.push(QueueEntry { position: self.push(queue, Some(step.index)), lanes })
        };
        match (step.instruction, step.footprint.counter) {
            (Decoded::Control(Control::Cache(control, _)), _) if control.is_vector() => {
                match control {
                    CacheControl::Invalidate(_) if counts_invalidation => add(Queue::Load, 0),
                    CacheControl::Invalidate(_) => {}
                    _ => add(vector(false), 0),
                }
            }
            (Decoded::Compared(it), _) => {
                let queue = it.operation.queue(chip, it.returns());
                let lanes = if queue == Some(Queue::Scalar) { u64::MAX } else { step.exec };
                queue.into_iter().for_each(|queue| add(queue, lanes));
                if chip.has(Feature::StoresReadDataLate) && it.access().is_some() && it.has_data() {
                    add(Queue::Export, lanes);
                }
            }
            (_, Some(Counter::Scalar)) => add(Queue::Scalar, u64::MAX),
            (_, Some(Counter::Local)) => add(Queue::Local, step.exec),
            (_, Some(Counter::Async)) => add(Queue::Async, step.exec),
            (Decoded::Transfer(it), Some(Counter::Vector)) => {
                add(vector(it.returns()), step.exec);
                if chip.has(Feature::StoresReadDataLate) && it.data().is_some() {
                    add(Queue::Export, step.exec);
                }
            }
            (Decoded::Transfer(it), Some(Counter::Flat)) => {
                let accesses = step.accesses.iter();
                let in_lds =
                    accesses.filter(|it| matches!(it.address.space(), Space::Local { .. }));
                let local = in_lds.fold(0, |lanes, access| lanes | 1 << access.lane);
                // Otherwise a half without lanes completes at once, ahead of its queue.
                let is_in_order = chip.has(Feature::FlatCountsInOrder);
                if is_in_order || local == 0 || local != step.exec {
                    add(vector(it.returns()), step.exec & !local);
                }
                if is_in_order || local != 0 {
                    add(Queue::Local, local);
                }
            }
            _ => {}
        }
        parts
    }
}
