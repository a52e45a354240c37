//! Records how ordered comparisons of integers come out, for the search of a kernel's sizes.

use super::Executor;
use super::wave::IrWave;
use crate::languages::ir::IntPredicate;
use crate::semantics::interpreter::integer::{IntOp, Integer};
use crate::semantics::interpreter::program::{Op, Primitive, ValueSlot};
use crate::support::bits::{sign_extend, span};

/// One comparison, over a whole run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BoundCheck {
    /// Whether it has been false, and whether it has been true.
    pub outcomes: [bool; 2],
    /// As the last work-item had them the last time, which is mostly where an index is highest.
    pub operands: [ComparedValue; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ComparedValue {
    /// With its sign extended.
    pub value: i128,
    /// The caller's number for an input that it was computed from.
    pub input: Option<u32>,
    pub is_constant: bool,
}

impl Executor<'_> {
    /// After the operation has run.
    pub(super) fn record_bound_check(&mut self, wave: &IrWave, op: &Op) {
        let (Primitive::Integer(Integer { op: IntOp::Compare(predicate), width, .. }), Some(last)) =
            (&op.primitive, span(wave.active()).last())
        else {
            return;
        };
        if matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) {
            return;
        }
        let operands = [0, 1].map(|position| {
            let slot = op.operands[position];
            let given = self.get(wave, slot, last).given();
            let is_constant = matches!(slot, ValueSlot::Constant(_));
            ComparedValue {
                value: sign_extend(given.bits, *width),
                input: given.input,
                is_constant,
            }
        });
        let check = self.state.bound_checks.entry(op.site).or_default();
        check.operands = operands;
        let result = wave.register(&[], ValueSlot::Register(op.result));
        let decided = wave.active() & result.exact();
        let unset = result.equal_to(0, decided);
        check.outcomes[0] |= unset != 0;
        check.outcomes[1] |= unset != decided;
    }
}
