//! Takes one operation through a wave's work-items.

use super::primitives::WorkItem;
use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{Choices, Taint};
use crate::semantics::interpreter::program::{Op, Primitive};
use crate::semantics::interpreter::value::{Provenance, StateValue};
use crate::support::bits::ones;

impl Executor<'_> {
    pub(super) fn for_lanes(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        self.state.operations += u64::from(lanes.count_ones());
        // The commonest actions that need more than bits get loops of their own.
        match (&op.primitive, op.operands.len()) {
            (&Primitive::Across(across), _) => self.across(wave, op, across, lanes),
            (&Primitive::Load(access), 1) => self.each(wave, op, lanes, |run, [pointer], item| {
                run.load(access, std::slice::from_ref(pointer), op, item)
            }),
            (&Primitive::Store(access, kind), 2) => {
                self.each(wave, op, lanes, |run, [pointer, value], item| {
                    run.store(access, std::slice::from_ref(pointer), value, kind, op, item)
                })
            }
            (&Primitive::Offset { index_width, scale, flags }, _) => {
                self.each(wave, op, lanes, |run, operands, _| {
                    Ok(run.offset(operands, op.kind, index_width, scale, flags))
                })
            }
            (Primitive::Select, _) => {
                self.each(wave, op, lanes, |run, operands, item| Ok(run.select(op, operands, item)))
            }
            _ => match self.on_exact_operands(wave, op, lanes) {
                0 => Ok(()),
                rest => self.in_general(wave, op, rest),
            },
        }
    }

    /// For an operation with `N` operands, which stay where they are.
    #[inline(never)]
    fn each<const N: usize>(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
        compute: impl Fn(&mut Self, [&StateValue; N], WorkItem) -> Result<StateValue, Discard>,
    ) -> Result<(), Discarded> {
        let (constants, slots) = (&self.program.constants, &op.operands[..N]);
        for lane in ones(lanes) {
            wave.tick(lane);
            let operands = std::array::from_fn(|n| wave.value(constants, slots[n], lane));
            let propagated = Propagated::of(operands, op, lane, &mut self.state.choices);
            let result = compute(self, operands, wave.item(lane));
            self.conclude(wave, op, lane, propagated, result)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn in_general(&mut self, wave: &mut IrWave, op: &Op, lanes: u64) -> Result<(), Discarded> {
        let mut operands = std::mem::take(&mut self.state.operands);
        operands.resize(op.operands.len(), StateValue::UNDEF);
        for lane in ones(lanes) {
            wave.tick(lane);
            for (operand, &slot) in operands.iter_mut().zip(&op.operands) {
                *operand = self.get(wave, slot, lane);
            }
            let propagated = Propagated::of(&operands, op, lane, &mut self.state.choices);
            let result = self.compute(op, &operands, wave.item(lane));
            self.conclude(wave, op, lane, propagated, result)?;
        }
        self.state.operands = operands;
        Ok(())
    }

    #[inline(always)]
    fn conclude(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lane: usize,
        propagated: Propagated,
        result: Result<StateValue, Discard>,
    ) -> Result<(), Discarded> {
        match result {
            Ok(result) => {
                wave.set(op.result, lane, propagated.apply_to(result, &mut self.state.choices));
                Ok(())
            }
            Err(reason) => self.discard(wave, 1 << lane, reason),
        }
    }
}

/// What a result takes over from its operands.
#[derive(Clone, Copy)]
pub(super) struct Propagated {
    pub taint: Taint,
    pub provenance: Provenance,
}

impl Propagated {
    /// A number names one of its operands' inputs. Lanes take turns between the first and the
    /// last, so that the search aims through each.
    #[inline(always)]
    pub fn of<'v>(
        operands: impl IntoIterator<Item = &'v StateValue>,
        op: &Op,
        lane: usize,
        choices: &mut Choices,
    ) -> Self {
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
