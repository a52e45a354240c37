//! Takes one operation through a wave's work-items.

use std::mem::take;

use super::register::WaveRegister;
use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{Choices, Taint};
use crate::semantics::interpreter::program::{Op, Primitive};
use crate::semantics::interpreter::value::{Provenance, StateValue};
use crate::support::bits::ones;

/// An operation that a wave is about to run, with its registers.
pub(super) struct IssuedOp<'i> {
    pub op: &'i Op,
    pub wave: &'i IrWave,
    pub operands: &'i [&'i WaveRegister],
    pub result: &'i mut WaveRegister,
    /// The first reason for which a lane was undefined, and all lanes that were.
    discarded: Option<Discarded>,
}

impl Executor<'_> {
    pub(super) fn issue(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let lanes = match lanes & wave.helpers {
            0 => lanes,
            _ => self.admit_helpers(wave, op, lanes)?,
        };
        self.state.operations += u64::from(lanes.count_ones());
        self.state.issued += 1;
        if self.program.survey.orders_memory || self.checks_promises {
            self.note(wave, op, lanes)?;
        }
        match op.primitive {
            Primitive::Across(across) => {
                self.across(wave, op, across, lanes)?;
                if self.program.survey.may_run_whole_quads {
                    self.blur(wave, op, across, lanes);
                }
                return Ok(());
            }
            Primitive::Exec(change) => return self.change_lanes(wave, op, change, lanes),
            Primitive::Fence(_)
            | Primitive::SignalBarrier
            | Primitive::Async(_)
            | Primitive::Sanitize(_) => return Ok(()),
            Primitive::SetMode { lowest, bits } => {
                return self.set_mode(wave, op, (lowest, bits), lanes);
            }
            Primitive::Matrix(ref product) => {
                return self.multiply_matrices(wave, op, product, lanes);
            }
            Primitive::MatrixResult(item) => {
                let computed = &self.state.matrix_results[usize::from(item)];
                wave.register_mut(op.result).copy_from(computed, lanes);
                return Ok(());
            }
            Primitive::Effect(site) => return self.perform_effect(wave, op, site, lanes),
            Primitive::Snippet(site) => {
                self.run_snippet(wave, op, site, lanes);
                return Ok(());
            }
            Primitive::WaveBarrier => {
                self.state.heap.races.pass_wave_barrier(wave.item(0).work_item, lanes);
                return Ok(());
            }
            _ => {}
        }
        let discarded = wave.with_registers_of(op, self.constants, |wave, result, operands| {
            result.mark_exact(lanes);
            let mut issued = IssuedOp { op, wave, operands, result, discarded: None };
            match self.at_once(&mut issued, lanes) {
                0 => {}
                rest => self.one_by_one(&mut issued, rest),
            }
            issued.discarded
        });
        discarded.map_or(Ok(()), |it| self.discard(wave, it.lanes, it.reason))
    }

    /// The general way, which takes any operands.
    #[inline(never)]
    fn one_by_one(&mut self, issued: &mut IssuedOp, lanes: u64) {
        let (op, mut values) = (issued.op, take(&mut self.state.operands));
        values.resize(op.operands.len(), StateValue::UNDEF);
        for lane in ones(lanes) {
            for (value, operand) in values.iter_mut().zip(issued.operands) {
                *value = operand.get(lane);
            }
            let propagated = Propagated::of(&values, op, lane, &mut self.state.choices);
            match self.compute(op, &values, issued.wave.item(lane)) {
                Ok(result) => {
                    issued.result.set(lane, propagated.apply_to(result, &mut self.state.choices));
                }
                Err(reason) => issued.discard(lane, reason),
            }
        }
        self.state.operands = values;
    }
}

impl IssuedOp<'_> {
    #[cold]
    pub fn discard(&mut self, lane: usize, reason: Discard) {
        self.discarded.get_or_insert(Discarded { reason, lanes: 0 }).lanes |= 1 << lane;
    }

    /// Those of `lanes` in which all operands are exact.
    #[inline(always)]
    pub fn exact(&self, lanes: u64) -> u64 {
        self.operands.iter().fold(lanes, |lanes, operand| lanes & operand.exact())
    }
}

/// What a result takes over from its operands.
#[derive(Clone, Copy)]
struct Propagated {
    taint: Taint,
    provenance: Provenance,
}

impl Propagated {
    /// A number names one of its operands' inputs, as in [`WaveRegister::inherit_inputs`].
    #[inline(always)]
    fn of(operands: &[StateValue], op: &Op, lane: usize, choices: &mut Choices) -> Self {
        let (mut taint, mut input) = (Taint::NONE, None);
        for operand in operands {
            taint = choices.union(taint, operand.taint);
            if let Provenance::Input(own) = operand.provenance
                && (input.is_none() || lane % 4 == 3)
            {
                input = Some(own);
            }
        }
        let input = input.filter(|_| op.kind.space().is_none());
        Self { taint, provenance: input.map_or(Provenance::None, Provenance::Input) }
    }

    #[inline(always)]
    fn apply_to(self, result: StateValue, choices: &mut Choices) -> StateValue {
        let provenance = if matches!(result.provenance, Provenance::None) {
            self.provenance
        } else {
            result.provenance
        };
        StateValue { taint: choices.union(result.taint, self.taint), provenance, ..result }
    }
}
