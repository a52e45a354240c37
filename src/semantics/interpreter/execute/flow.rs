//! Control flow. A wave's work-items run each step together, part at a branch and meet again.
//!
//! They reconverge by the minimum-PC rule: of the lanes that wait, those at the earliest block run
//! first. The blocks are ranked so that each loop is contiguous.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::copies::WaveCopies;
use super::register::WaveRegister;
use super::wave::{Frame, IrWave};
use super::{Discarded, Event, Executor, Output, OutputPlace, State};
use crate::semantics::history::{Action, BarrierHalf, WaveHistory};
use crate::semantics::interpreter::program::{
    BlockStep, Edge, LoweredBlock, Op, Primitive, Routine, Terminator, ValueProbe, ValueSlot,
    is_back_edge,
};
use crate::semantics::interpreter::value::StateValue;
use crate::semantics::interpreter::{Discard, Kind, Visit};
use crate::semantics::launch::{ExtraLanes, WaveId, whole_quads};
use crate::support::bits::{mask, ones};

const MAX_CALL_DEPTH: usize = 64;
/// Of all work-items that can wait at a barrier together. Most take 8 bytes, and none over 64.
const MAX_LIVE_VALUES: usize = 1 << 22;
/// How many intervals, masks, choices and shared reads one run may keep, of up to 40 bytes each.
const MAX_SIDE_ENTRIES: usize = 1 << 23;
const MAX_EVENTS: usize = 4096;
const MAX_RECORDED_VALUES: usize = 1 << 18;

pub(super) enum WaveStatus {
    AtBarrier,
    Finished,
}

impl Executor<'_> {
    #[inline(always)]
    pub(super) fn start(&mut self, id: WaveId) -> Result<IrWave, Discarded> {
        let routine = &self.program.routines[0];
        let extra = self.program.survey.extra_lanes;
        let lanes = extra.of(id, self.request.launch.wave_size);
        let mut wave = IrWave {
            id,
            first_work_item: self.request.launch.work_item(id, 0),
            registers: self.state.spare_registers.pop().unwrap_or_default(),
            width: self.request.lanes_in_use(&self.program.survey),
            frame: Frame { lanes, ..Frame::default() },
            callers: Vec::new(),
            ticks: [0; 64],
            alive: lanes,
            helpers: if extra == ExtraLanes::Helpers { lanes & !id.exec } else { 0 },
            went_round: FxHashMap::default(),
            history: WaveHistory::default(),
            mode: None,
            copies: WaveCopies::default(),
        };
        let room = self.make_room(&mut wave, 0..routine.registers as usize);
        room.map_err(|reason| Discarded { reason, lanes: id.exec })?;
        let names_inputs = self.request.records_probes || self.request.records_bound_checks;
        for (register, &kind) in (0..).zip(&routine.parameters) {
            self.world.argument(register as usize, lanes, &mut self.state.arguments);
            for lane in ones(lanes) {
                let mut given = self.state.arguments[lane];
                given.input = given.input.filter(|_| names_inputs);
                wave.set(register, lane, self.admit(given, kind));
            }
        }
        Ok(wave)
    }

    /// For the registers of a new frame.
    fn make_room(&self, wave: &mut IrWave, registers: Range<usize>) -> Result<(), Discard> {
        let together = match self.program.survey.has_barriers {
            true => wave.width.max(self.request.launch.items_per_group() as usize),
            false => wave.width,
        };
        if registers.end * together > MAX_LIVE_VALUES || wave.callers.len() >= MAX_CALL_DEPTH {
            return Err(Discard::MemoryLimit);
        }
        wave.registers.resize_with(registers.end.max(wave.registers.len()), WaveRegister::default);
        wave.registers[registers].iter_mut().for_each(|register| register.reset(wave.width));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get(&self, wave: &IrWave, slot: ValueSlot, lane: usize) -> StateValue {
        wave.register(self.constants, slot).get(lane)
    }

    /// A kernel's launch ends here. A function's other lanes go on, so that one run finds all the
    /// lanes that have to be left out.
    pub(super) fn discard(
        &mut self,
        wave: &mut IrWave,
        lanes: u64,
        reason: Discard,
    ) -> Result<(), Discarded> {
        if self.is_sanitizing {
            return Err(Discarded { reason, lanes });
        }
        wave.stop(lanes);
        // A helper lane is there for its quad, which has to be left out with it.
        let lanes = lanes | whole_quads(lanes & wave.helpers);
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
            if wave.frame.step == 0 {
                self.record_visit(wave, block.number);
            }
            for step in &block.steps[wave.frame.step..] {
                wave.frame.step += 1;
                match step {
                    BlockStep::Op(op) => {
                        self.for_lanes(wave, op, wave.active())?;
                        if self.request.records_bound_checks {
                            self.record_bound_check(wave, op);
                        }
                        if self.request.records_values {
                            self.record_values(wave, op);
                        }
                    }
                    BlockStep::Serial(ops) => ones(wave.active()).try_for_each(|lane| {
                        ops.iter()
                            .try_for_each(|op| self.for_lanes(wave, op, wave.alive & 1 << lane))
                    })?,
                    BlockStep::WholeWave(ops) => {
                        let all = mask(self.request.launch.wave_size) as u64;
                        ops.iter().try_for_each(|op| self.for_lanes(wave, op, all))?;
                        // An inactive lane's next choice here has to be another one.
                        wave.tick(all & !wave.active(), 1, u32::MAX);
                    }
                    BlockStep::Probe(probe, operands) => self.record_probe(wave, *probe, operands),
                    BlockStep::Call { callee, arguments, results, line } => {
                        self.call(wave, *callee, arguments, results.clone(), *line)?;
                        continue 'blocks;
                    }
                    BlockStep::Barrier if wave.active() == wave.alive || self.is_sanitizing => {
                        self.record(wave, Action::Barrier(BarrierHalf::Wait), wave.alive, 0, &[]);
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
            self.leave_block(wave, block)?;
        }
    }

    #[inline(always)]
    fn for_lanes(&mut self, wave: &mut IrWave, op: &Op, lanes: u64) -> Result<(), Discarded> {
        if self.is_sanitizing {
            self.sanitize(wave, op, lanes)
        } else {
            self.issue(wave, op, lanes)
        }
    }

    fn record_visit(&mut self, wave: &mut IrWave, block: usize) {
        let (lanes, so_far) = (wave.active(), &mut self.state.visits[block]);
        let mut visit = Visit::Entered;
        if std::mem::take(&mut wave.frame.came_round) && *so_far < Visit::RepeatedTwice {
            let earlier = wave.went_round.entry(block).or_default();
            visit = if *earlier & lanes == 0 { Visit::Repeated } else { Visit::RepeatedTwice };
            *earlier |= lanes;
        } else if *so_far == Visit::Repeated {
            wave.went_round.entry(block).and_modify(|earlier| *earlier &= !lanes);
        }
        *so_far = visit.max(*so_far);
    }

    /// Whether all lanes are active, but for those that only have to return from the kernel.
    pub(super) fn has_converged(&self, wave: &IrWave) -> bool {
        let frames = || wave.callers.iter().chain([&wave.frame]);
        let is_ending = |routine: usize, block: usize| {
            let block = &self.program.routines[routine].blocks[block];
            let is_fence = |step: &BlockStep| {
                matches!(step, BlockStep::Op(Op { primitive: Primitive::Fence(_), .. }))
            };
            routine == 0
                && block.steps.iter().all(is_fence)
                && matches!(block.exit, Terminator::Return(_))
        };
        let are_others_done = self.request.caller.is_none()
            && frames().all(|frame| {
                frame.waiting.iter().all(|&(_, block, _)| is_ending(frame.routine, block))
            });
        are_others_done || wave.active() == wave.alive
    }

    /// Lanes that have returned from the kernel hold nobody up. Any others make it undefined.
    fn barrier_without_all(&mut self, wave: &mut IrWave) -> Result<(), Discarded> {
        if !self.has_converged(wave) {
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
            let rank;
            (rank, frame.block, frame.lanes) = frame.waiting.swap_remove(first);
            (frame.step, frame.came_round) = (0, is_back_edge(rank));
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

    #[cold]
    fn record_values(&mut self, wave: &IrWave, op: &Op) {
        let register = wave.register(self.constants, ValueSlot::Register(op.result));
        let exact = ones(wave.active()).map(|lane| register.get(lane)).filter(|it| it.is_exact());
        if op.kind != Kind::BOOL && self.state.values.len() < MAX_RECORDED_VALUES {
            self.state.values.extend(exact.map(|value| (value.bits, op.kind.bits())));
        }
    }

    fn leave_block(&mut self, wave: &mut IrWave, block: &LoweredBlock) -> Result<(), Discarded> {
        let (lanes, State { operations, issued, nondets, choices, heap, .. }) =
            (wave.active(), &mut *self.state);
        (*operations, *issued) = (*operations + u64::from(lanes.count_ones()), *issued + 1);
        if self.is_sanitizing {
            nondets.forget_intervals();
        }
        let side_entries = nondets.len() + choices.len() + heap.races.side_entries();
        let overdue = wave.tick(lanes, block.steps.len() as u32 + 1, self.request.step_limit);
        if *operations > self.request.work_limit {
            self.discard(wave, lanes, Discard::StepLimit)?;
        } else if side_entries >> heap.room > MAX_SIDE_ENTRIES {
            self.discard(wave, lanes, Discard::MemoryLimit)?;
        } else if overdue != 0 {
            self.discard(wave, overdue, Discard::StepLimit)?;
        }
        let lanes = wave.active();
        wave.frame.lanes = 0;
        match &block.exit {
            _ if lanes == 0 => {}
            Terminator::Unreachable if self.is_sanitizing => {
                return Err(self.trap(wave, lanes, block.exit_line));
            }
            Terminator::Unreachable => self.discard(wave, lanes, Discard::Unreachable)?,
            Terminator::Return(slots) => self.give_back(wave, lanes, slots, block.exit_line),
            Terminator::Branch { value, cases, edges } => {
                if self.is_sanitizing {
                    self.check_branch(wave, *value, lanes, block.exit_line);
                }
                self.branch(wave, lanes, *value, cases, edges)?;
            }
        }
        Ok(())
    }

    fn branch(
        &mut self,
        wave: &mut IrWave,
        lanes: u64,
        value: ValueSlot,
        cases: &[u128],
        edges: &[Edge],
    ) -> Result<(), Discarded> {
        let unusual = lanes & !wave.register(self.constants, value).exact();
        for lane in ones(if self.is_sanitizing { 0 } else { unusual }) {
            let known = self.taint_control(wave.item(lane), self.get(wave, value, lane));
            known.or_else(|reason| self.discard(wave, 1 << lane, reason))?;
        }
        // An edge's moves may overwrite the value, but only in the lanes that have left.
        let mut left = lanes & wave.alive;
        for (edge, case) in edges.iter().zip(cases.iter().map(Some).chain([None])) {
            let taking = case.map_or(left, |&case| {
                let value = wave.register(self.constants, value);
                let others = ones(left & unusual).filter(|&lane| value.get(lane).bits == case);
                let plain = u64::try_from(case).map_or(0, |it| value.equal_to(it, left & !unusual));
                others.fold(plain, |lanes, lane| lanes | 1 << lane)
            });
            if taking != 0 {
                for &(phi, source) in &edge.moves {
                    wave.copy(wave.frame.index(phi), self.constants, source, taking);
                }
                wave.frame.queue(edge, taking);
                left &= !taking;
            }
        }
        Ok(())
    }

    fn give_back(&mut self, wave: &mut IrWave, lanes: u64, slots: &[ValueSlot], line: u32) {
        if let Some(caller) = wave.callers.last() {
            for (to, &slot) in (caller.index(wave.frame.results.start)..).zip(slots) {
                wave.copy(to, self.constants, slot, lanes);
            }
            return;
        }
        let (State { outputs, nondets, .. }, kinds) =
            (&mut *self.state, &self.program.routines[0].results);
        for lane in ones(lanes & !wave.helpers) {
            for (part, (&slot, &kind)) in slots.iter().zip(kinds).enumerate() {
                let value = wave.register(self.constants, slot).get(lane);
                let (place, work_item) = (OutputPlace::Result { part, lane }, wave.work_item(lane));
                Output::list(outputs, (place, kind), &value, (work_item, line), nondets);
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
        line: u32,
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
        let first_register = wave.frame.index(self.program.routines[wave.frame.routine].registers);
        let end = first_register + self.program.routines[routine].registers as usize;
        if let Err(reason) = self.make_room(wave, first_register..end) {
            return self.discard(wave, lanes, reason);
        }
        for (to, &slot) in (first_register..).zip(arguments) {
            wave.copy(to, self.constants, slot, lanes);
        }
        let call_line = wave.item(0).line_of(line);
        let frame =
            Frame { routine, first_register, lanes, results, call_line, ..Frame::default() };
        wave.callers.push(std::mem::replace(&mut wave.frame, frame));
        Ok(())
    }
}
