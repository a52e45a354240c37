//! Takes one operation through a wave's work-items.

use super::actions::Item;
use super::wave::Wave;
use super::{Discarded, Run};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{Choices, Why};
use crate::semantics::interpreter::program::{Action, Op};
use crate::semantics::interpreter::value::{Origin, Value};
use crate::support::bits::ones;

impl Run<'_> {
    pub(super) fn for_lanes(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        self.state.operations += u64::from(lanes.count_ones());
        // The commonest actions that need more than bits get loops of their own.
        match (&op.action, op.operands.len()) {
            (&Action::Across(across), _) => self.across(wave, op, across, lanes),
            (&Action::Load(access), 1) => self.each(wave, op, lanes, |run, [pointer], item| {
                run.load(access, std::slice::from_ref(pointer), op, item)
            }),
            (&Action::Store(access, kind), 2) => {
                self.each(wave, op, lanes, |run, [pointer, value], item| {
                    run.store(access, std::slice::from_ref(pointer), value, kind, op, item)
                })
            }
            (&Action::Offset { index_width, scale, flags }, _) => {
                self.each(wave, op, lanes, |run, operands, _| {
                    Ok(run.offset(operands, op.kind, index_width, scale, flags))
                })
            }
            (Action::Select, _) => {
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
        wave: &mut Wave,
        op: &Op,
        lanes: u64,
        compute: impl Fn(&mut Self, [&Value; N], Item) -> Result<Value, Discard>,
    ) -> Result<(), Discarded> {
        let (constants, slots) = (&self.program.constants, &op.operands[..N]);
        for lane in ones(lanes) {
            wave.tick(lane);
            let operands = std::array::from_fn(|n| wave.value(constants, slots[n], lane));
            let heritage = Heritage::of(operands, op, lane, &mut self.state.choices);
            let result = compute(self, operands, wave.item(lane));
            self.conclude(wave, op, lane, heritage, result)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn in_general(&mut self, wave: &mut Wave, op: &Op, lanes: u64) -> Result<(), Discarded> {
        let mut operands = std::mem::take(&mut self.state.operands);
        operands.resize(op.operands.len(), Value::UNDEF);
        for lane in ones(lanes) {
            wave.tick(lane);
            for (operand, &slot) in operands.iter_mut().zip(&op.operands) {
                *operand = self.get(wave, slot, lane);
            }
            let heritage = Heritage::of(&operands, op, lane, &mut self.state.choices);
            let result = self.compute(op, &operands, wave.item(lane));
            self.conclude(wave, op, lane, heritage, result)?;
        }
        self.state.operands = operands;
        Ok(())
    }

    #[inline(always)]
    fn conclude(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        lane: usize,
        heritage: Heritage,
        result: Result<Value, Discard>,
    ) -> Result<(), Discarded> {
        match result {
            Ok(result) => {
                wave.set(op.result, lane, heritage.bestow(result, &mut self.state.choices));
                Ok(())
            }
            Err(reason) => self.discard(wave, 1 << lane, reason),
        }
    }
}

/// What a result takes over from its operands.
#[derive(Clone, Copy)]
pub(super) struct Heritage {
    pub why: Why,
    pub origin: Origin,
}

impl Heritage {
    /// A number names one of its operands' inputs. Lanes take turns between the first and the
    /// last, so that the search aims through each.
    #[inline(always)]
    pub fn of<'v>(
        operands: impl IntoIterator<Item = &'v Value>,
        op: &Op,
        lane: usize,
        choices: &mut Choices,
    ) -> Self {
        let (mut why, mut input) = (Why::NONE, None);
        for operand in operands {
            why = choices.union(why, operand.why);
            if let Origin::Input(own) = operand.origin
                && (input.is_none() || lane % 4 == 3)
            {
                input = Some(own);
            }
        }
        let input = input.filter(|_| op.kind.space().is_none());
        Self { why, origin: input.map_or(Origin::None, Origin::Input) }
    }

    #[inline(always)]
    fn bestow(self, result: Value, choices: &mut Choices) -> Value {
        let origin =
            if matches!(result.origin, Origin::None) { self.origin } else { result.origin };
        Value { why: choices.union(result.why, self.why), origin, ..result }
    }
}
