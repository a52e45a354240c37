//! Control flow. A wave's work-items run each step together, part at a branch and meet again.
//!
//! They reconverge by the minimum-PC rule: of the lanes that wait, those at the earliest block run
//! first. The blocks are ranked so that each loop is contiguous.

use std::ops::Range;

use smallvec::SmallVec;

use super::primitives::WorkItem;
use super::{Discarded, Event, Executor, Output, OutputPlace, State};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::program::{
    BlockStep, Edge, Rank, Routine, Terminator, ValueProbe, ValueSlot,
};
use crate::semantics::interpreter::value::StateValue;
use crate::semantics::launch::WaveId;
use crate::support::bits::{mask, ones};

const MAX_CALL_DEPTH: usize = 64;
/// Of one wave, so that the sixteen of a workgroup stay within 200 MB.
const MAX_REGISTERS: usize = 1 << 18;
/// Of all work-items together.
const MAX_OPERATIONS: u64 = 1 << 23;
const MAX_EVENTS: usize = 4096;

pub(super) enum WaveStatus {
    AtBarrier,
    Finished,
}

pub(super) struct IrWave {
    pub id: WaveId,
    first_work_item: u32,
    /// For each frame, all lanes of register 0, then those of register 1, and so on.
    registers: Vec<StateValue>,
    frame: Frame,
    callers: Vec<Frame>,
    ticks: [u32; 64],
    /// The lanes that have not been discarded.
    alive: u64,
}

#[derive(Default)]
struct Frame {
    routine: usize,
    first_register: usize,
    /// How many lanes have registers.
    width: usize,
    block: usize,
    step: usize,
    /// The lanes that are at that step.
    lanes: u64,
    /// Where the other lanes wait: a rank, a block and a mask.
    waiting: SmallVec<[(Rank, usize, u64); 4]>,
    /// The lanes of a call through a pointer whose callee's turn is still to come.
    uncalled: u64,
    /// The caller's registers for what it returns.
    results: Range<u32>,
}

impl Frame {
    fn index(&self, register: u32, lane: usize) -> usize {
        self.first_register + register as usize * self.width + lane
    }

    /// Has some lanes wait at the end of an edge.
    fn queue(&mut self, group: Option<(&Edge, u64)>) {
        let Some((edge, lanes)) = group else { return };
        match self.waiting.iter_mut().find(|(rank, ..)| *rank == edge.rank) {
            Some((.., earlier)) => *earlier |= lanes,
            None => self.waiting.push((edge.rank, edge.target, lanes)),
        }
    }
}

impl IrWave {
    pub fn into_registers(self) -> Vec<StateValue> {
        self.registers
    }

    pub fn active(&self) -> u64 {
        self.frame.lanes & self.alive
    }

    fn work_item(&self, lane: usize) -> u32 {
        self.first_work_item + lane as u32
    }

    #[inline(always)]
    pub fn value<'v>(
        &'v self,
        constants: &'v [StateValue],
        slot: ValueSlot,
        lane: usize,
    ) -> &'v StateValue {
        match slot {
            ValueSlot::Register(register) => &self.registers[self.frame.index(register, lane)],
            ValueSlot::Constant(index) => &constants[index as usize],
        }
    }

    #[inline(always)]
    pub fn item(&self, lane: usize) -> WorkItem {
        WorkItem { wave: self.id, lane, work_item: self.work_item(lane), tick: self.ticks[lane] }
    }

    /// Counts one operation of a lane.
    #[inline(always)]
    pub fn tick(&mut self, lane: usize) {
        self.ticks[lane] += 1;
    }

    #[inline]
    pub fn set(&mut self, register: u32, lane: usize, value: StateValue) {
        *self.register(register, lane) = value;
    }

    #[inline]
    pub fn register(&mut self, register: u32, lane: usize) -> &mut StateValue {
        &mut self.registers[self.frame.index(register, lane)]
    }

    /// Registers keep what an earlier frame left, since SSA writes each before it is read.
    fn make_room(&mut self, routine: &Routine) -> Result<(), Discard> {
        let end = self.frame.index(routine.registers, 0);
        if end > MAX_REGISTERS || self.callers.len() > MAX_CALL_DEPTH {
            return Err(Discard::MemoryLimit);
        }
        self.registers.resize(end.max(self.registers.len()), StateValue::UNDEF);
        Ok(())
    }
}

impl Executor<'_> {
    #[inline(always)]
    pub(super) fn start(&mut self, id: WaveId) -> Result<IrWave, Discarded> {
        let routine = &self.program.routines[0];
        let width = match self.program.survey.is_cooperative {
            true => self.request.launch.wave_size,
            false => 64 - id.exec.leading_zeros(),
        };
        let mut wave = IrWave {
            id,
            first_work_item: self.request.launch.work_item(id, 0),
            registers: self.state.spare_registers.pop().unwrap_or_default(),
            frame: Frame { width: width as usize, lanes: id.exec, ..Frame::default() },
            callers: Vec::new(),
            ticks: [0; 64],
            alive: id.exec,
        };
        wave.make_room(routine).map_err(|reason| Discarded { reason, lanes: id.exec })?;
        for (register, &kind) in (0..).zip(&routine.parameters) {
            self.world.argument(register as usize, id.exec, &mut self.state.arguments);
            for lane in ones(id.exec) {
                let given = self.state.arguments[lane];
                wave.set(register, lane, self.admit(given, kind));
            }
        }
        Ok(wave)
    }

    #[inline(always)]
    pub(super) fn get(&self, wave: &IrWave, slot: ValueSlot, lane: usize) -> StateValue {
        *wave.value(&self.program.constants, slot, lane)
    }

    /// A kernel's launch ends here. A function's other lanes go on, so that one run finds all the
    /// lanes that have to be left out.
    pub(super) fn discard(
        &mut self,
        wave: &mut IrWave,
        lanes: u64,
        reason: Discard,
    ) -> Result<(), Discarded> {
        wave.alive &= !lanes;
        let discarded = self.discarded.get_or_insert(Discarded { reason, lanes });
        discarded.lanes |= lanes;
        if self.request.caller.is_some() { Ok(()) } else { Err(discarded.clone()) }
    }

    pub(super) fn advance(&mut self, wave: &mut IrWave) -> Result<WaveStatus, Discarded> {
        'blocks: loop {
            if wave.active() == 0 {
                if !Self::reconverge(wave) {
                    return Ok(WaveStatus::Finished);
                }
                continue;
            }
            let block = &self.program.routines[wave.frame.routine].blocks[wave.frame.block];
            self.state.reached[block.number] = true;
            for step in &block.steps[wave.frame.step..] {
                wave.frame.step += 1;
                match step {
                    BlockStep::Op(op) => self.for_lanes(wave, op, wave.active())?,
                    BlockStep::Serial(ops) => ones(wave.active()).try_for_each(|lane| {
                        ops.iter()
                            .try_for_each(|op| self.for_lanes(wave, op, wave.alive & 1 << lane))
                    })?,
                    BlockStep::WholeWave(ops) => {
                        let all = mask(self.request.launch.wave_size) as u64;
                        ops.iter().try_for_each(|op| self.for_lanes(wave, op, all))?;
                    }
                    BlockStep::Probe(probe, operands) => self.record_probe(wave, *probe, operands),
                    BlockStep::Call { callee, arguments, results } => {
                        self.call(wave, *callee, arguments, results.clone())?;
                        continue 'blocks;
                    }
                    BlockStep::Barrier if wave.active() == wave.alive => {
                        return Ok(WaveStatus::AtBarrier);
                    }
                    BlockStep::Barrier => {
                        self.barrier_without_all(wave)?;
                        continue 'blocks;
                    }
                }
                if wave.active() == 0 {
                    continue 'blocks;
                }
            }
            self.leave_block(wave, &block.exit)?;
        }
    }

    /// Lanes that have returned from the kernel hold nobody up. Any others make it undefined.
    fn barrier_without_all(&mut self, wave: &mut IrWave) -> Result<(), Discarded> {
        let frames = || wave.callers.iter().chain([&wave.frame]);
        let is_ending = |routine: usize, block: usize| {
            let block = &self.program.routines[routine].blocks[block];
            routine == 0 && block.steps.is_empty() && matches!(block.exit, Terminator::Return(_))
        };
        let are_others_done = self.request.caller.is_none()
            && frames().all(|frame| {
                frame.waiting.iter().all(|&(_, block, _)| is_ending(frame.routine, block))
            });
        if !are_others_done {
            return self.discard(wave, wave.alive, Discard::Divergence);
        }
        wave.alive = wave.active();
        wave.frame.step -= 1;
        Ok(())
    }

    /// Goes on with the lanes that wait at the lowest rank, or with the caller.
    fn reconverge(wave: &mut IrWave) -> bool {
        debug_assert!(wave.active() == 0, "no running lane is left behind");
        let frame = &mut wave.frame;
        if let Some(first) = (0..frame.waiting.len()).min_by_key(|&index| frame.waiting[index].0) {
            (_, frame.block, frame.lanes) = frame.waiting.swap_remove(first);
            frame.step = 0;
            return true;
        }
        wave.callers.pop().map(|caller| wave.frame = caller).is_some()
    }

    fn record_probe(&mut self, wave: &IrWave, probe: ValueProbe, slots: &[ValueSlot]) {
        if self.request.records_probes && self.state.events.len() < MAX_EVENTS {
            for lane in ones(wave.active()) {
                let given = |n| slots.get(n).map(|&slot| self.get(wave, slot, lane).given());
                let operands = std::array::from_fn(|n| given(n).unwrap_or_default());
                let work_item = wave.work_item(lane);
                self.state.events.push(Event { probe, work_item, operands });
            }
        }
    }

    fn leave_block(&mut self, wave: &mut IrWave, exit: &Terminator) -> Result<(), Discarded> {
        let lanes = wave.active();
        wave.frame.lanes = 0;
        self.state.operations += u64::from(lanes.count_ones());
        // Lanes that take the same edge one after another queue up together.
        let mut group: Option<(&Edge, u64)> = None;
        for lane in ones(lanes) {
            wave.tick(lane);
            let is_overdue = wave.ticks[lane] > self.request.step_limit
                || self.state.operations > MAX_OPERATIONS;
            let left = match exit {
                _ if is_overdue => Err(Discard::StepLimit),
                Terminator::Unreachable => Err(Discard::Unreachable),
                Terminator::Return(slots) => {
                    self.give_back(wave, lane, slots);
                    Ok(())
                }
                Terminator::Branch { value, cases, edges } => {
                    let value = self.get(wave, *value, lane);
                    self.taint_control(wave.item(lane), value).map(|()| {
                        let case = cases.iter().position(|&case| case == value.bits);
                        let edge = &edges[case.unwrap_or(cases.len())];
                        self.make_moves(wave, lane, edge);
                        match &mut group {
                            Some((own, lanes)) if own.rank == edge.rank => *lanes |= 1 << lane,
                            _ => wave.frame.queue(group.replace((edge, 1 << lane))),
                        }
                    })
                }
            };
            left.or_else(|reason| self.discard(wave, 1 << lane, reason))?;
        }
        let frame = &mut wave.frame;
        match group {
            Some((edge, lanes)) if frame.waiting.is_empty() => {
                (frame.block, frame.step, frame.lanes) = (edge.target, 0, lanes);
            }
            _ => frame.queue(group),
        }
        Ok(())
    }

    #[inline(always)]
    fn make_moves(&mut self, wave: &mut IrWave, lane: usize, edge: &Edge) {
        if edge.needs_temporaries {
            let (constants, values) = (&self.program.constants, &mut self.state.operands);
            values.clear();
            values.extend(edge.moves.iter().map(|&(_, slot)| wave.value(constants, slot, lane)));
            for (&(register, _), &value) in edge.moves.iter().zip(&*values) {
                wave.set(register, lane, value);
            }
        } else {
            for &(register, slot) in &edge.moves {
                wave.set(register, lane, self.get(wave, slot, lane));
            }
        }
    }

    fn give_back(&mut self, wave: &mut IrWave, lane: usize, slots: &[ValueSlot]) {
        let kinds = &self.program.routines[wave.frame.routine].results;
        for (part, (&slot, &kind)) in slots.iter().zip(kinds).enumerate() {
            let value = wave.value(&self.program.constants, slot, lane);
            match wave.callers.last() {
                Some(caller) => {
                    let index = caller.index(wave.frame.results.start + part as u32, lane);
                    wave.registers[index] = *value;
                }
                None => {
                    let State { outputs, nondets, .. } = &mut *self.state;
                    let (place, work_item) =
                        (OutputPlace::Result { part, lane }, wave.work_item(lane));
                    Output::list(outputs, (place, kind), value, work_item, nondets);
                }
            }
        }
    }

    /// Calls the first lane's callee, with all lanes that share it. The step repeats for the rest.
    fn call(
        &mut self,
        wave: &mut IrWave,
        callee: ValueSlot,
        arguments: &[ValueSlot],
        results: Range<u32>,
    ) -> Result<(), Discarded> {
        let still_to_call = wave.frame.uncalled & wave.alive;
        let callers = if still_to_call == 0 { wave.active() } else { still_to_call };
        let target = |lane| self.get(wave, callee, lane);
        let first = target(callers.trailing_zeros() as usize);
        let sharing = ones(callers).filter(|&lane| target(lane).bits == first.bits);
        let lanes = sharing.fold(0, |lanes, lane| lanes | 1 << lane);
        for lane in ones(lanes) {
            let taint = self.get(wave, callee, lane).taint;
            self.state.choices.taint_control(wave.work_item(lane), taint);
        }
        wave.frame.uncalled = callers & !lanes;
        wave.frame.step -= usize::from(wave.frame.uncalled != 0);
        let is_callee = |routine: &Routine| {
            routine.address.is_some_and(|address| first.is_exact() && first.bits == address.into())
                && routine.parameters.len() == arguments.len()
                && routine.results.len() == results.len()
        };
        let Some(routine) = self.program.routines.iter().position(is_callee) else {
            return self.discard(wave, lanes, Discard::UnknownCallee);
        };
        let passed =
            ones(lanes).flat_map(|lane| (0..).zip(arguments).map(move |pair| (lane, pair)));
        let passed: Vec<_> = passed
            .map(|(lane, (register, &slot))| (register, lane, self.get(wave, slot, lane)))
            .collect();
        let frame = Frame {
            routine,
            first_register: wave
                .frame
                .index(self.program.routines[wave.frame.routine].registers, 0),
            width: wave.frame.width,
            lanes,
            results,
            ..Frame::default()
        };
        wave.callers.push(std::mem::replace(&mut wave.frame, frame));
        if let Err(reason) = wave.make_room(&self.program.routines[routine]) {
            return self.discard(wave, lanes, reason);
        }
        passed.into_iter().for_each(|(register, lane, value)| wave.set(register, lane, value));
        Ok(())
    }
}
