//! Takes one operation through a wave's work-items.

use super::actions::Item;
use super::wave::Wave;
use super::{Discarded, Run, State};
use crate::semantics::bits::ones;
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{Choices, Why};
use crate::semantics::interpreter::floats::{Answer, Floats, Shortcut};
use crate::semantics::interpreter::integer::Integer;
use crate::semantics::interpreter::program::{Action, Op};
use crate::semantics::interpreter::value::{Origin, Value};

impl Run<'_> {
    pub(super) fn for_lanes(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        self.state.operations += u64::from(lanes.count_ones());
        // The commonest actions get loops of their own, into which they are inlined.
        match (&op.action, op.operands.len()) {
            (&Action::Across(across), _) => self.across(wave, op, across, lanes),
            (&Action::Integer(integer), 1) => self.on_integers::<1>(wave, op, integer, lanes),
            (&Action::Integer(integer), 2) => self.on_integers::<2>(wave, op, integer, lanes),
            (&Action::Integer(integer), _) => self.on_integers::<3>(wave, op, integer, lanes),
            (&Action::Load(access), 1) => self.each(wave, op, lanes, |run, [pointer], item| {
                run.load(access, std::slice::from_ref(pointer), op, item)
            }),
            (&Action::Store(access, kind), 2) => {
                self.each(wave, op, lanes, |run, [pointer, value], item| {
                    run.store(access, std::slice::from_ref(pointer), value, kind, item)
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
            (Action::Gather(fields), 1) => self.each(wave, op, lanes, |run, [operand], _| {
                Ok(run.gather(fields, [operand], op.kind))
            }),
            (Action::Gather(fields), 2) => self.each(wave, op, lanes, |run, [low, high], _| {
                Ok(run.gather(fields, [low, high], op.kind))
            }),
            (&Action::Dispatch(which), 0) => self.each(wave, op, lanes, |run, [], item| {
                Ok(Value::exact(run.dispatch_value(which, item).into()))
            }),
            (Action::Float(float), _)
                if let Some(shortcut) = Shortcut::of(float, &self.program.rules) =>
            {
                let rest = self.on_exact_floats(wave, op, shortcut, lanes);
                if rest == 0 { Ok(()) } else { self.in_general(wave, op, rest) }
            }
            _ => self.in_general(wave, op, lanes),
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

    fn on_integers<const N: usize>(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        integer: Integer,
        lanes: u64,
    ) -> Result<(), Discarded> {
        self.each::<N>(wave, op, lanes, |run, operands, _| {
            integer.apply(&operands, &mut run.state.doubts)
        })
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

    /// Gives the lanes for which the shortcut does not hold.
    fn on_exact_floats(&mut self, wave: &mut Wave, op: &Op, shortcut: Shortcut, lanes: u64) -> u64 {
        let (State { sheet, doubts, choices, .. }, program) = (&mut *self.state, self.program);
        let (slots, columns) = (&op.operands[..], lanes.count_ones() as usize);
        let (rows, mut rest) = (sheet.start(slots.len(), columns), 0);
        for (column, lane) in ones(lanes).enumerate() {
            let operands = slots.iter().enumerate().map(|(row, &slot)| {
                let operand = wave.value(&program.constants, slot, lane);
                rows[row * columns + column] = operand.bits as u64;
                rest |= u64::from(!operand.is_exact()) << lane;
                operand
            });
            let Heritage { why, origin } = Heritage::of(operands, op, lane, choices);
            wave.set(op.result, lane, Value { why, origin, ..Value::exact(0) });
        }
        shortcut.apply(sheet);
        for (column, lane) in ones(lanes).enumerate() {
            match sheet.answer(column) {
                _ if rest >> lane & 1 == 1 => {}
                Answer::Unusual => rest |= 1 << lane,
                Answer::Agreed(bits) => {
                    wave.tick(lane);
                    wave.register(op.result, lane).bits = bits.into();
                }
                Answer::Disputed => {
                    wave.tick(lane);
                    let at = wave.item(lane).moment(op, self.request.strategy);
                    let mut floats = Floats { rules: &program.rules, doubts, choices, at };
                    let chosen = floats.choose_form(&shortcut, sheet.results(column));
                    let result = wave.register(op.result, lane);
                    let why = choices.union(chosen.why, result.why);
                    *result = Value { why, origin: result.origin, ..chosen };
                }
            }
        }
        rest
    }
}

/// What a result takes over from its operands.
#[derive(Clone, Copy)]
struct Heritage {
    why: Why,
    origin: Origin,
}

impl Heritage {
    /// A number names one of its operands' inputs. Lanes take turns between the first and the
    /// last, so that the search aims through each.
    #[inline(always)]
    fn of<'v>(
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
