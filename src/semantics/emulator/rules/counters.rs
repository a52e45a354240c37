//! Which memory operations a wave knows to be complete. RDNA3 5.6, and RDNA4 5.7.1.
//!
//! Operations of one kind complete in the order of their issue, so each kind is a queue, and a
//! wait for `n` completes all but its last `n`. Scalar loads overtake each other, so only a wait
//! for zero says anything about them.
//!
//! | Queue                 | gfx6 to gfx9 | gfx10, gfx11 | gfx12                  |
//! |-----------------------|--------------|--------------|------------------------|
//! | `Load`                | `vmcnt`      | `vmcnt`      | `loadcnt`              |
//! | `Store`               | in `Load`    | `vscnt`      | `storecnt`             |
//! | `Local`               | `lgkmcnt`    | `lgkmcnt`    | `dscnt`                |
//! | `Scalar`              | `lgkmcnt`    | `lgkmcnt`    | `kmcnt`                |
//! | `Export`              | `expcnt`     | `expcnt`     | `expcnt`               |
//! | `Sample`, `Hierarchy` | in `Load`    | in `Load`    | `samplecnt`, `bvhcnt`  |

use smallvec::SmallVec;
use strum::{EnumCount, VariantArray};

use super::Step;
use crate::isa::chip::Chip;
use crate::isa::chip::sets::*;
use crate::languages::assembly::expression;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::control::{Cache, Control};
use crate::semantics::emulator::footprint::Counter;
use crate::semantics::emulator::operands::Operands;
use crate::semantics::emulator::program::Instruction;
use crate::semantics::memory::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub(in crate::semantics::emulator) enum Queue {
    Load,
    Store,
    Local,
    Scalar,
    Export,
    Sample,
    Hierarchy,
}

impl Queue {
    pub(super) fn counter_name(self, chip: Chip) -> &'static str {
        match (self, chip.generation) {
            (Self::Load, ..12) => "vmcnt",
            (Self::Load, _) => "loadcnt",
            (Self::Store, ..12) => "vscnt",
            (Self::Store, _) => "storecnt",
            (Self::Local | Self::Scalar, ..12) => "lgkmcnt",
            (Self::Local, _) => "dscnt",
            (Self::Scalar, _) => "kmcnt",
            (Self::Export, _) => "expcnt",
            (Self::Sample, _) => "samplecnt",
            (Self::Hierarchy, _) => "bvhcnt",
        }
    }

    /// A wave stalls rather than have more outstanding.
    fn capacity(self, chip: Chip) -> u64 {
        match (self, chip.generation) {
            (Self::Export, _) => 7,
            (Self::Scalar, _) => u64::MAX,
            (Self::Load, ..9) | (Self::Local, ..10) => 15,
            _ => 63,
        }
    }

    fn exists(self, chip: Chip) -> bool {
        chip.is_among(match self {
            Self::Load | Self::Local | Self::Scalar => ALL,
            Self::Store => since(GFX10),
            Self::Export => ALL - GFX90A - GFX94X,
            Self::Sample | Self::Hierarchy => GFX12,
        })
    }
}

/// For each queue, how many operations may stay outstanding.
#[derive(Clone, Copy, Debug)]
pub(in crate::semantics::emulator) struct Wait([u8; Queue::COUNT]);

impl Wait {
    pub const IDLE: Self = Self([0; Queue::COUNT]);
    const NONE: Self = Self([u8::MAX; Queue::COUNT]);

    /// `lgkmcnt` counts two queues.
    fn with(mut self, queue: Queue, count: i64, chip: Chip) -> Self {
        self.0[queue as usize] = count as u8;
        if queue == Queue::Local && chip.generation < 12 {
            self.0[Queue::Scalar as usize] = count as u8;
        }
        self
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
        if chip.generation >= 12 {
            return Ok(Self::IDLE);
        }
        let queues = [Queue::Load, Queue::Export, Queue::Local];
        if let Some(bits) = expression::constant(text) {
            let counts = queues.into_iter().zip(packed_counts(bits, chip));
            return Ok(counts.fold(Self::NONE, |wait, (it, count)| wait.with(it, count, chip)));
        }
        let with = |wait: Self, term: &str| {
            let (name, count) = term.trim_start_matches([' ', '\t', '&', ',']).split_once('(')?;
            let queue = queues.into_iter().find(|queue| queue.counter_name(chip) == name)?;
            let count = expression::constant(count).filter(|count| (0..64).contains(count))?;
            Some(wait.with(queue, count, chip))
        };
        let wait = text.split_terminator(')').try_fold(Self::NONE, with);
        wait.ok_or_else(|| operands.unknown_operand(text))
    }
}

/// `vmcnt`, `expcnt` and `lgkmcnt`. Vega 12.5, RDNA2 12.5 and RDNA3 5.6.
fn packed_counts(bits: i64, chip: Chip) -> [i64; 3] {
    let field = |lowest: u32, width: u32| bits >> lowest & ((1 << width) - 1);
    match chip.generation {
        ..9 => [field(0, 4), field(4, 3), field(8, 4)],
        9 => [field(14, 2) << 4 | field(0, 4), field(4, 3), field(8, 4)],
        10 => [field(14, 2) << 4 | field(0, 4), field(4, 3), field(8, 6)],
        _ => [field(10, 6), field(0, 3), field(4, 6)],
    }
}

/// An operation's place in its queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub queue: Queue,
    number: u64,
    /// The index of its instruction, unless the caller issued it.
    pub by: Option<usize>,
}

/// What one queue does of an instruction. A flat one may have some lanes in LDS and some not.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub ticket: Ticket,
    pub lanes: u64,
}

pub(super) type Parts = SmallVec<[Part; 2]>;

pub(super) struct Counters {
    chip: Chip,
    issued: [u64; Queue::COUNT],
    completed: [u64; Queue::COUNT],
}

impl Counters {
    pub fn new(chip: Chip) -> Self {
        Self { chip, issued: [0; Queue::COUNT], completed: [0; Queue::COUNT] }
    }

    pub fn is_outstanding(&self, ticket: Ticket) -> bool {
        ticket.number > self.completed[ticket.queue as usize]
    }

    fn push(&mut self, queue: Queue, by: Option<usize>) -> Ticket {
        self.issued[queue as usize] += 1;
        self.leave_outstanding(queue, queue.capacity(self.chip));
        Ticket { queue, number: self.issued[queue as usize], by }
    }

    fn leave_outstanding(&mut self, queue: Queue, count: u64) {
        let completed = &mut self.completed[queue as usize];
        *completed = self.issued[queue as usize].saturating_sub(count).max(*completed);
    }

    /// What a caller may have left in each queue.
    pub fn inherit(&mut self) -> SmallVec<[Ticket; Queue::COUNT]> {
        let chip = self.chip;
        let queues = Queue::VARIANTS.iter().filter(|queue| queue.exists(chip));
        queues.map(|&queue| self.push(queue, None)).collect()
    }

    pub fn wait(&mut self, wait: &Wait) {
        for (&queue, count) in Queue::VARIANTS.iter().zip(wait.0) {
            if count == 0 || queue != Queue::Scalar {
                self.leave_outstanding(queue, count.into());
            }
        }
    }

    pub fn issue(&mut self, step: &Step) -> Parts {
        let generation = self.chip.generation;
        let vector = |returns| if returns || generation < 10 { Queue::Load } else { Queue::Store };
        let counts_invalidation = self.chip.is_among(GFX94X | GFX12);
        let mut parts = Parts::new();
        let mut add =
            |queue, lanes| parts.push(Part { ticket: self.push(queue, Some(step.index)), lanes });
        match (step.instruction, step.footprint.counter) {
            (Instruction::Control(Control::Cache(Cache::WriteBack)), _) => add(vector(false), 0),
            (Instruction::Control(Control::Cache(_)), _) if counts_invalidation => {
                add(Queue::Load, 0)
            }
            (_, Some(Counter::Scalar)) => add(Queue::Scalar, u64::MAX),
            (_, Some(Counter::Local)) => add(Queue::Local, step.exec),
            (Instruction::Transfer(it), Some(Counter::Vector)) => {
                add(vector(it.returns()), step.exec);
                // gfx6 reads the data from its registers some time later.
                if generation == 6 && it.data().is_some() {
                    add(Queue::Export, step.exec);
                }
            }
            (Instruction::Transfer(it), Some(Counter::Flat)) => {
                let touches = step.touches.iter();
                let in_lds = touches.filter(|it| matches!(it.address.space(), Space::Local { .. }));
                let local = in_lds.fold(0, |lanes, touch| lanes | 1 << touch.lane);
                // Before gfx10, a half without lanes completes at once, ahead of its queue.
                if generation >= 10 || local == 0 || local != step.exec {
                    add(vector(it.returns()), step.exec & !local);
                }
                if generation >= 10 || local != 0 {
                    add(Queue::Local, local);
                }
            }
            _ => {}
        }
        parts
    }
}
