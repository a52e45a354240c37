//! The common case of an operation: nothing is open about its operands, so it works on bare bits.
//!
//! Each method here gives the lanes that it has left to the general way.

use super::step::Heritage;
use super::wave::Wave;
use super::{Run, State};
use crate::semantics::interpreter::floats::{Answer, Floats, Shortcut, class_of_bits};
use crate::semantics::interpreter::integer::Integer;
use crate::semantics::interpreter::program::{Action, Op};
use crate::semantics::interpreter::value::Value;
use crate::support::bits::ones;

impl Run<'_> {
    #[inline(always)]
    pub(super) fn on_exact_operands(&mut self, wave: &mut Wave, op: &Op, lanes: u64) -> u64 {
        match (&op.action, op.operands.len()) {
            (&Action::Integer(integer), 1) => self.on_integers::<1>(wave, op, integer, lanes),
            (&Action::Integer(integer), 2) => self.on_integers::<2>(wave, op, integer, lanes),
            (&Action::Integer(integer), 3) => self.on_integers::<3>(wave, op, integer, lanes),
            (Action::Gather(fields), 1) => {
                self.on_bits(wave, op, lanes, |[bits]| Some(fields[0].place(bits)))
            }
            (Action::Gather(fields), 2) => self.on_bits(wave, op, lanes, |[low, high]| {
                Some(fields[0].place(low) | fields[1].place(high))
            }),
            (&Action::IsClass(format, wanted), 1) => self.on_bits(wave, op, lanes, |[bits]| {
                Some(wanted.contains(class_of_bits(bits, format)).into())
            }),
            (Action::Float(float), _)
                if let Some(shortcut) = Shortcut::of(float, &self.program.rules) =>
            {
                self.on_floats(wave, op, shortcut, lanes)
            }
            _ => lanes,
        }
    }

    #[inline(always)]
    fn on_integers<const N: usize>(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        integer: Integer,
        lanes: u64,
    ) -> u64 {
        self.on_bits::<N>(wave, op, lanes, |operands| {
            integer.of_exact(std::array::from_fn(|n| operands.get(n).copied().unwrap_or(0)))
        })
    }

    /// For an operation with `N` operands. `compute` gives `None` unless the result is exact too.
    #[inline(never)]
    fn on_bits<const N: usize>(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        lanes: u64,
        compute: impl Fn([u128; N]) -> Option<u128>,
    ) -> u64 {
        let (constants, slots, mut rest) = (&self.program.constants, &op.operands[..N], lanes);
        for lane in ones(lanes) {
            let operands: [_; N] = std::array::from_fn(|n| wave.value(constants, slots[n], lane));
            if operands.iter().all(|operand| operand.is_exact())
                && let Some(bits) = compute(std::array::from_fn(|n| operands[n].bits))
            {
                let Heritage { why, origin } =
                    Heritage::of(operands, op, lane, &mut self.state.choices);
                wave.tick(lane);
                wave.set(op.result, lane, Value { why, origin, ..Value::exact(bits) });
                rest ^= 1 << lane;
            }
        }
        rest
    }

    #[inline(never)]
    fn on_floats(&mut self, wave: &mut Wave, op: &Op, shortcut: Shortcut, lanes: u64) -> u64 {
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
