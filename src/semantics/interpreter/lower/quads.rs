//! The intrinsics that say which lanes of a shader run: kills, whole-quad mode and EXEC itself.

use super::calls::Intrinsic;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::languages::ir::{Convention, Function};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{
    ExecOp, LoweredBlock, LoweredProgram, Primitive, Routine, Terminator, ValueSlot,
};
use crate::semantics::launch::ExtraLanes;

const WORD: Kind = Kind::Int(32);
const MASK: Kind = Kind::Int(64);

impl Body<'_, '_> {
    /// `None` if there is none of that name.
    pub fn exec_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let (op, operands) = match name {
            "wqm" | "softwqm" | "strict.wqm" => {
                let scalars = self.operand(call.first::<1>()?[0])?;
                match name {
                    "wqm" => self.demand_whole_quads(&scalars),
                    _ => self.builder.survey().may_run_whole_quads = true,
                }
                return Ok(Some(scalars));
            }
            "wqm.vote" => {
                let own = self.single(call.first::<1>()?[0])?;
                let votes = [0, 1, 2, 3].map(|lane| self.in_quad(own, lane));
                let any =
                    votes.into_iter().fold(own, |any, it| self.integer(IntOp::Or, &[any, it]));
                return Ok(Some(vec![any]));
            }
            "ps.live" | "live.mask" => {
                return Ok(Some(vec![self.emit(Primitive::Exec(ExecOp::IsLive), &[], Kind::BOOL)]));
            }
            "kill" => (ExecOp::Kill, self.operand(call.first::<1>()?[0])?),
            "wqm.demote" => (ExecOp::Demote, self.operand(call.first::<1>()?[0])?),
            "endpgm" => (ExecOp::End, Vec::new()),
            "init.exec" => (ExecOp::Set, vec![self.number(call.immediate(0)?.into(), MASK)]),
            "init.exec.from.input" => (ExecOp::Set, vec![self.lanes_of_count(call)?]),
            "init.whole.wave" => (ExecOp::WasActive, Vec::new()),
            _ => return Ok(None),
        };
        let convention = &self.function.convention;
        let starts_lanes = matches!(op, ExecOp::Set | ExecOp::WasActive);
        if !(convention.is_shader() || (*convention == Convention::Kernel && !starts_lanes)) {
            return Err(Unmodelled::new(format!("`llvm.amdgcn.{name}` outside a shader")));
        }
        self.builder.survey().changes_exec = true;
        if starts_lanes {
            self.run_all_lanes();
        }
        let result = self.emit(Primitive::Exec(op), &operands, Kind::BOOL);
        Ok(Some(Vec::from_iter((op == ExecOp::WasActive).then_some(result))))
    }

    fn run_all_lanes(&mut self) {
        let survey = self.builder.survey();
        (survey.extra_lanes, survey.is_cooperative) = (ExtraLanes::All, true);
        survey.effect_usage.has_all_lanes = true;
    }

    /// AMDGPUUsage, "Calling Conventions": a whole-wave function runs in all lanes. Its first
    /// parameter says which of them have called it, and only those have the other arguments.
    pub fn in_whole_wave(&mut self, passed: Vec<Vec<ScalarRef>>) -> Lowered<Vec<Vec<ScalarRef>>> {
        if self.function.convention != Convention::WholeWave {
            return Ok(passed);
        }
        if !self.is_entry() {
            return Err(Unmodelled::new("a call of a whole-wave function"));
        }
        self.run_all_lanes();
        let has_called = self.emit(Primitive::Exec(ExecOp::WasActive), &[], Kind::BOOL);
        let parameters = self.function.parameters.iter().zip(passed).skip(1);
        let others =
            parameters.map(|(parameter, scalars)| match parameter.attributes.has("inreg") {
                true => scalars,
                false => self.for_calling_lanes(scalars),
            });
        Ok([vec![has_called]].into_iter().chain(others).collect())
    }

    /// In a whole-wave function, they are undefined in the other lanes.
    pub fn for_calling_lanes(&mut self, mut scalars: Vec<ScalarRef>) -> Vec<ScalarRef> {
        if self.function.convention == Convention::WholeWave {
            let has_called = self.emit(Primitive::Exec(ExecOp::WasActive), &[], Kind::BOOL);
            for scalar in &mut scalars {
                let otherwise = self.undef(scalar.kind);
                *scalar = self.select(has_called, *scalar, otherwise);
            }
        }
        scalars
    }

    /// The mask of as many lanes as seven bits of an argument count.
    fn lanes_of_count(&mut self, call: &Intrinsic) -> Lowered<ScalarRef> {
        let input = self.single(call.first::<1>()?[0])?;
        let lowest = u32::try_from(call.immediate(1)?).ok().filter(|&it| it <= 25);
        let count = self.slice(&[input], lowest.ok_or_else(malformed)?, [Kind::Int(7)])?[0];
        let count = self.resize(count, Sign::Unsigned, Kind::Int(128));
        let count =
            self.restrict_to_ranges(count, &[0, 1 + i128::from(self.builder.setting.wave_size)]);
        let one = self.number(1, count.kind);
        let above = self.integer(IntOp::Wrapping(OverflowingOp::Shl), &[one, count]);
        let below = self.integer(IntOp::Wrapping(OverflowingOp::Sub), &[above, one]);
        Ok(self.resize(below, Sign::Unsigned, MASK))
    }

    /// The value in the lane of the quad that has this number. It is undefined if that is inactive.
    pub fn in_quad(&mut self, value: ScalarRef, number: u128) -> ScalarRef {
        let lane = self.lane(WORD);
        let first = self.with_number(IntOp::And, lane, !3);
        let source = self.with_number(IntOp::Or, first, number);
        self.read_lane(value, source)
    }

    /// These have to be computed as if the whole program ran in whole quads.
    pub fn demand_whole_quads(&mut self, scalars: &[ScalarRef]) {
        self.builder.survey().may_run_whole_quads = true;
        self.perform(Primitive::Exec(ExecOp::Demand), scalars);
    }
}

/// Gives a shader helper lanes if something demands them, and finds what is sure to run in those.
pub(super) fn settle(program: &mut LoweredProgram, entry: &Function) {
    if !program.survey.may_run_whole_quads || !entry.convention.is_shader() {
        return;
    }
    let survey = &mut program.survey;
    if let Some(sites) = demanded_sites(&program.routines[0]) {
        (survey.whole_quad_sites, survey.is_cooperative) = (sites.into_iter().collect(), true);
        survey.extra_lanes = survey.extra_lanes.max(ExtraLanes::Helpers);
    }
}

/// The operations from which data flows into a demand. `None` if there is no demand.
fn demanded_sites(routine: &Routine) -> Option<Vec<u32>> {
    let ops = || routine.blocks.iter().flat_map(LoweredBlock::ops);
    let mut sources = vec![Vec::new(); routine.registers as usize];
    ops().for_each(|op| sources[op.result as usize].extend(op.operands.iter().copied()));
    for block in &routine.blocks {
        if let Terminator::Branch { edges, .. } = &block.exit {
            let moves = edges.iter().flat_map(|edge| &edge.moves);
            moves.for_each(|&(phi, source)| sources[phi as usize].push(source));
        }
    }
    let demands = ops().filter(|op| matches!(op.primitive, Primitive::Exec(ExecOp::Demand)));
    let mut pending: Vec<_> = demands.map(|op| ValueSlot::Register(op.result)).collect();
    pending.first()?;
    let mut is_demanded = vec![false; sources.len()];
    while let Some(slot) = pending.pop() {
        if let ValueSlot::Register(register) = slot {
            is_demanded[register as usize] = true;
            pending.append(&mut sources[register as usize]);
        }
    }
    Some(ops().filter(|op| is_demanded[op.result as usize]).map(|op| op.site).collect())
}
