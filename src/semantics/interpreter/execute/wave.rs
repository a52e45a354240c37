//! The state of a wave that runs IR: its lanes, its frames and their registers.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::copies::WaveCopies;
use super::primitives::WorkItem;
use super::register::WaveRegister;
use crate::isa::ModeRegister;
use crate::semantics::history::WaveHistory;
use crate::semantics::interpreter::program::{Edge, Op, Rank, ValueSlot};
use crate::semantics::interpreter::value::StateValue;
use crate::semantics::launch::WaveId;
use crate::support::bits::{adjacent, ones};

pub(super) struct IrWave {
    pub id: WaveId,
    pub first_work_item: u32,
    /// Those of each frame, one frame after another.
    pub registers: Vec<WaveRegister>,
    /// How many lanes they have.
    pub width: usize,
    pub frame: Frame,
    pub callers: Vec<Frame>,
    pub ticks: [u32; 64],
    /// The lanes that have been neither discarded nor killed.
    pub alive: u64,
    /// Those that run only for the sake of their quad.
    pub helpers: u64,
    /// By the number of a loop's header, the lanes that have gone round since they came to it.
    pub went_round: FxHashMap<usize, u64>,
    pub history: WaveHistory,
    /// Once it has set one.
    pub mode: Option<ModeRegister>,
    pub copies: WaveCopies,
}

#[derive(Default)]
pub(super) struct Frame {
    pub routine: usize,
    pub first_register: usize,
    pub block: usize,
    pub step: usize,
    /// The lanes that are at that step.
    pub lanes: u64,
    /// They came to the block by going round a loop.
    pub came_round: bool,
    /// Where the other lanes wait: a rank, a block and a mask.
    pub waiting: SmallVec<[(Rank, usize, u64); 4]>,
    /// The lanes of a call through a pointer whose callee's turn is still to come.
    pub uncalled: u64,
    /// The caller's registers for what it returns.
    pub results: Range<u32>,
    pub call_line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct StackEntry {
    pub routine: usize,
    pub block: usize,
    /// The next one.
    pub step: usize,
    pub call_line: u32,
}

impl Frame {
    #[inline(always)]
    pub fn index(&self, register: u32) -> usize {
        self.first_register + register as usize
    }

    /// The register at this index to write, and the others by their slots. Nothing reads the
    /// register that it writes.
    #[inline(always)]
    fn apart<'r>(
        &self,
        registers: &'r mut [WaveRegister],
        written: usize,
        constants: &'r [WaveRegister],
    ) -> (&'r mut WaveRegister, impl Fn(ValueSlot) -> &'r WaveRegister) {
        let (below, rest) = registers.split_at_mut(written);
        let (own, above) = rest.split_first_mut().expect("the frame has room for it");
        let (below, above) = (&*below, &*above);
        let other = move |slot| match slot {
            ValueSlot::Constant(index) => &constants[index as usize],
            ValueSlot::Register(register) => match self.index(register).checked_sub(written + 1) {
                Some(later) => &above[later],
                None => &below[self.index(register)],
            },
        };
        (own, other)
    }

    /// Has some lanes wait at the end of an edge.
    pub fn queue(&mut self, edge: &Edge, lanes: u64) {
        match self.waiting.iter_mut().find(|(rank, ..)| *rank == edge.rank) {
            Some((.., earlier)) => *earlier |= lanes,
            None => self.waiting.push((edge.rank, edge.target, lanes)),
        }
    }
}

impl IrWave {
    pub fn into_registers(self) -> Vec<WaveRegister> {
        self.registers
    }

    #[inline(always)]
    pub fn active(&self) -> u64 {
        self.frame.lanes & self.alive
    }

    /// Those that have not been stopped, and are no helpers.
    pub fn live(&self) -> u64 {
        self.alive & !self.helpers
    }

    pub fn result(&self, op: &Op, lane: usize) -> StateValue {
        self.registers[self.frame.index(op.result)].get(lane)
    }

    #[inline(always)]
    pub fn work_item(&self, lane: usize) -> u32 {
        self.first_work_item + lane as u32
    }

    #[inline(always)]
    pub fn register<'v>(
        &'v self,
        constants: &'v [WaveRegister],
        slot: ValueSlot,
    ) -> &'v WaveRegister {
        match slot {
            ValueSlot::Register(register) => &self.registers[self.frame.index(register)],
            ValueSlot::Constant(index) => &constants[index as usize],
        }
    }

    #[inline(always)]
    pub fn item(&self, lane: usize) -> WorkItem {
        let (work_item, tick) = (self.work_item(lane), self.ticks[lane]);
        WorkItem { wave: self.id, lane, work_item, tick, call_line: self.frame.call_line }
    }

    pub fn call_depth(&self) -> usize {
        self.callers.len()
    }

    /// Where it stands, from the innermost frame on.
    pub fn stack(&self) -> impl Iterator<Item = StackEntry> {
        let frames = std::iter::once(&self.frame).chain(self.callers.iter().rev());
        frames.map(|&Frame { routine, block, step, call_line, .. }| StackEntry {
            routine,
            block,
            step,
            call_line,
        })
    }

    /// These lanes run no further.
    pub fn stop(&mut self, lanes: u64) {
        self.alive &= !lanes;
    }

    #[inline]
    pub fn set(&mut self, register: u32, lane: usize, value: StateValue) {
        self.register_mut(register).set(lane, value);
    }

    #[inline(always)]
    pub fn register_mut(&mut self, register: u32) -> &mut WaveRegister {
        &mut self.registers[self.frame.index(register)]
    }

    /// Lends an operation its result and its operands. Meanwhile, the wave has no registers.
    #[inline(always)]
    pub fn with_registers_of<T>(
        &mut self,
        op: &Op,
        constants: &[WaveRegister],
        run: impl FnOnce(&Self, &mut WaveRegister, &[&WaveRegister]) -> T,
    ) -> T {
        let mut registers = std::mem::take(&mut self.registers);
        let outcome = {
            let (result, others) =
                self.frame.apart(&mut registers, self.frame.index(op.result), constants);
            let mut operands = SmallVec::<[_; 5]>::new();
            op.operands.iter().for_each(|&slot| operands.push(others(slot)));
            run(self, result, &operands)
        };
        self.registers = registers;
        outcome
    }

    /// `to` is an index into all registers, and `from` is of the current frame.
    pub fn copy(&mut self, to: usize, constants: &[WaveRegister], from: ValueSlot, lanes: u64) {
        let (target, others) = self.frame.apart(&mut self.registers, to, constants);
        target.copy_from(others(from), lanes);
    }

    pub fn assign(
        &mut self,
        register: u32,
        constants: &[WaveRegister],
        from: ValueSlot,
        lanes: u64,
    ) {
        self.copy(self.frame.index(register), constants, from, lanes);
    }

    /// Gives the lanes that have run more than `limit` operations by then.
    pub fn tick(&mut self, lanes: u64, operations: u32, limit: u32) -> u64 {
        let add = |is_overdue: bool, tick: &mut u32| {
            *tick += operations;
            is_overdue | (*tick > limit)
        };
        let is_any_overdue = match adjacent(lanes) {
            Some(span) => self.ticks[span].iter_mut().fold(false, add),
            None => ones(lanes).fold(false, |so_far, lane| add(so_far, &mut self.ticks[lane])),
        };
        let suspects = ones(if is_any_overdue { lanes } else { 0 });
        suspects.filter(|&lane| self.ticks[lane] > limit).map(|lane| 1 << lane).sum()
    }
}
