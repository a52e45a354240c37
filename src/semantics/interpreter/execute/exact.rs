//! The common case of an operation: nothing is open about its operands, so it works on bare bits.
//!
//! Each method here gives the lanes that it has left to the general way.

use super::step::Propagated;
use super::wave::IrWave;
use super::{Executor, State};
use crate::semantics::interpreter::floats::{FastPath, FastResult, Floats, class_of_bits};
use crate::semantics::interpreter::integer::Integer;
use crate::semantics::interpreter::program::{Op, Primitive};
use crate::semantics::interpreter::value::StateValue;
use crate::support::bits::ones;

impl Executor<'_> {
    #[inline(always)]
    pub(super) fn on_exact_operands(&mut self, wave: &mut IrWave, op: &Op, lanes: u64) -> u64 {
        match (&op.primitive, op.operands.len()) {
            (&Primitive::Integer(integer), 1) => self.on_integers::<1>(wave, op, integer, lanes),
            (&Primitive::Integer(integer), 2) => self.on_integers::<2>(wave, op, integer, lanes),
            (&Primitive::Integer(integer), 3) => self.on_integers::<3>(wave, op, integer, lanes),
            (Primitive::Gather(fields), 1) => {
                self.on_bits(wave, op, lanes, |[bits]| Some(fields[0].place(bits)))
            }
            (Primitive::Gather(fields), 2) => self.on_bits(wave, op, lanes, |[low, high]| {
                Some(fields[0].place(low) | fields[1].place(high))
            }),
            (&Primitive::IsClass(format, wanted), 1) => self.on_bits(wave, op, lanes, |[bits]| {
                Some(wanted.contains(class_of_bits(bits, format)).into())
            }),
            (Primitive::Float(float), _)
                if let Some(fast_path) = FastPath::of(float, &self.program.rules) =>
            {
                self.on_floats(wave, op, fast_path, lanes)
            }
            _ => lanes,
        }
    }

    #[inline(always)]
    fn on_integers<const N: usize>(
        &mut self,
        wave: &mut IrWave,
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
        wave: &mut IrWave,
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
                let Propagated { taint, provenance } =
                    Propagated::of(operands, op, lane, &mut self.state.choices);
                wave.tick(lane);
                wave.set(
                    op.result,
                    lane,
                    StateValue { taint, provenance, ..StateValue::exact(bits) },
                );
                rest ^= 1 << lane;
            }
        }
        rest
    }

    #[inline(never)]
    fn on_floats(&mut self, wave: &mut IrWave, op: &Op, fast_path: FastPath, lanes: u64) -> u64 {
        let (State { buffer, nondets, choices, .. }, program) = (&mut *self.state, self.program);
        let (slots, columns) = (&op.operands[..], lanes.count_ones() as usize);
        let (rows, mut rest) = (buffer.start(slots.len(), columns), 0);
        for (column, lane) in ones(lanes).enumerate() {
            let operands = slots.iter().enumerate().map(|(row, &slot)| {
                let operand = wave.value(&program.constants, slot, lane);
                rows[row * columns + column] = operand.bits as u64;
                rest |= u64::from(!operand.is_exact()) << lane;
                operand
            });
            let Propagated { taint, provenance } = Propagated::of(operands, op, lane, choices);
            wave.set(op.result, lane, StateValue { taint, provenance, ..StateValue::exact(0) });
        }
        fast_path.apply(buffer);
        for (column, lane) in ones(lanes).enumerate() {
            match buffer.answer(column) {
                _ if rest >> lane & 1 == 1 => {}
                FastResult::Unusual => rest |= 1 << lane,
                FastResult::Unique(bits) => {
                    wave.tick(lane);
                    wave.register(op.result, lane).bits = bits.into();
                }
                FastResult::Ambiguous => {
                    wave.tick(lane);
                    let at = wave.item(lane).choice_point(op, self.request.strategy);
                    let mut floats = Floats { rules: &program.rules, nondets, choices, at };
                    let chosen = floats.choose_form(&fast_path, buffer.results(column));
                    let result = wave.register(op.result, lane);
                    let taint = choices.union(chosen.taint, result.taint);
                    *result = StateValue { taint, provenance: result.provenance, ..chosen };
                }
            }
        }
        rest
    }
}
