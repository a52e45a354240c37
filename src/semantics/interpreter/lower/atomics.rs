//! Atomic updates: a load, a computation and a store, which a lane runs before the next one does.

use super::floats::{applied, format_of};
use super::instructions::Qualifiers;
use super::memory::Location;
use super::{Body, Lowered, Scalar, malformed};
use crate::languages::ir::{AtomicOp, Flags, IntPredicate, MemoryAccess, Operand, Type};
use crate::semantics::interpreter::floats::{Accuracy, Extremum, Form, Function, Outcome};
use crate::semantics::interpreter::integer::{Arithmetic, IntOp, Sign};
use crate::semantics::interpreter::layout;
use crate::semantics::interpreter::program::{Action, Note, Step};
use crate::semantics::interpreter::races::Atomicity;

const ADD: IntOp = IntOp::Wrapping(Arithmetic::Add);
const SUB: IntOp = IntOp::Wrapping(Arithmetic::Sub);

/// Whether a float atomic has to treat denormals as the function's mode says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Denormals {
    FollowMode,
    Unspecified,
}

impl Body<'_, '_> {
    pub fn atomic_rmw(
        &mut self,
        op: AtomicOp,
        value: &Operand,
        access: &MemoryAccess,
        with: Qualifiers,
    ) -> Lowered<Vec<Scalar>> {
        let mut location = self.locate(&access.pointer, &value.ty, access.align)?;
        location.access.is_volatile = access.is_volatile;
        let denormals = match with.metadata.get("amdgpu.ignore.denormal.mode") {
            Some(_) => Denormals::Unspecified,
            None => Denormals::FollowMode,
        };
        self.update(location, op, value, denormals)
    }

    /// Gives the old value.
    pub fn update(
        &mut self,
        mut location: Location,
        op: AtomicOp,
        value: &Operand,
        denormals: Denormals,
    ) -> Lowered<Vec<Scalar>> {
        let operands = self.operand(value)?;
        let kind = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
        location.access.atomicity = Atomicity::Update(kind);
        self.perform(Action::NoteUpdate, &operands);
        let old = self.serially(location, &value.ty, |body, old| {
            old.iter().zip(&operands).map(|(&a, &b)| body.updated(op, [a, b], denormals)).collect()
        })?;
        for (&old, &operand) in old.iter().zip(&operands) {
            self.note(Note::Compare(old.kind), &[old, operand]);
        }
        Ok(old)
    }

    /// Gives the old value, and whether it was replaced. The hardware's never fails spuriously.
    pub fn compare_exchange(
        &mut self,
        expected: &Operand,
        new: &Operand,
        access: &MemoryAccess,
    ) -> Lowered<Vec<Scalar>> {
        let location = self.locate(&access.pointer, &new.ty, access.align)?;
        self.exchange_if_equal(location, expected, new)
    }

    pub fn exchange_if_equal(
        &mut self,
        mut location: Location,
        expected: &Operand,
        new: &Operand,
    ) -> Lowered<Vec<Scalar>> {
        let (expected, replacement) = (self.single(expected)?, self.single(new)?);
        location.access.atomicity = Atomicity::Atomic;
        let old = self.serially(location, &new.ty, |body, old| {
            let is_equal = body.compare(IntPredicate::Eq, Flags::empty(), [old[0], expected]);
            Ok(vec![body.select(is_equal, replacement, old[0])])
        })?;
        Ok(vec![old[0], self.compare(IntPredicate::Eq, Flags::empty(), [old[0], expected])])
    }

    fn serially(
        &mut self,
        mut location: Location,
        ty: &Type,
        compute: impl FnOnce(&mut Self, &[Scalar]) -> Lowered<Vec<Scalar>>,
    ) -> Lowered<Vec<Scalar>> {
        location.access.align = location.access.align.max(layout::size(ty));
        let (location, survey) = (&location, self.unit.survey());
        (survey.is_cooperative, survey.has_atomics) = (true, true);
        let (old, ops) = self.capture(|body| {
            let old = body.load_from(location, ty)?;
            let new = compute(body, &old)?;
            body.store_to(location, ty, &new).map(|()| old)
        });
        self.steps.push(Step::Serial(ops));
        Ok(old?.iter().map(|&old| self.emit(Action::DependOnOrder, &[old], old.kind)).collect())
    }

    /// LangRef, "atomicrmw".
    fn updated(
        &mut self,
        op: AtomicOp,
        pair: [Scalar; 2],
        denormals: Denormals,
    ) -> Lowered<Scalar> {
        let [old, operand] = pair;
        let zero = self.number(0, old.kind);
        let holds =
            |body: &mut Self, predicate, pair| body.compare(predicate, Flags::empty(), pair);
        Ok(match op {
            AtomicOp::Xchg => operand,
            AtomicOp::Add => self.integer(ADD, &pair),
            AtomicOp::Sub => self.integer(SUB, &pair),
            AtomicOp::And => self.integer(IntOp::And, &pair),
            AtomicOp::Or => self.integer(IntOp::Or, &pair),
            AtomicOp::Xor => self.integer(IntOp::Xor, &pair),
            AtomicOp::Max => self.integer(IntOp::Max(Sign::Signed), &pair),
            AtomicOp::Min => self.integer(IntOp::Min(Sign::Signed), &pair),
            AtomicOp::Umax => self.integer(IntOp::Max(Sign::Unsigned), &pair),
            AtomicOp::Umin => self.integer(IntOp::Min(Sign::Unsigned), &pair),
            AtomicOp::UsubSat => {
                self.integer(IntOp::Saturating(Arithmetic::Sub, Sign::Unsigned), &pair)
            }
            AtomicOp::Nand => {
                let both = self.integer(IntOp::And, &pair);
                self.with_number(IntOp::Xor, both, u128::MAX)
            }
            AtomicOp::UincWrap => {
                let (wraps, next) =
                    (holds(self, IntPredicate::Uge, pair), self.with_number(ADD, old, 1));
                self.select(wraps, zero, next)
            }
            AtomicOp::UdecWrap => {
                // Zero wraps round to the largest number, so one comparison covers both cases.
                let previous = self.with_number(SUB, old, 1);
                self.integer(IntOp::Min(Sign::Unsigned), &[previous, operand])
            }
            AtomicOp::UsubCond => {
                let (fits, rest) = (holds(self, IntPredicate::Uge, pair), self.integer(SUB, &pair));
                self.select(fits, rest, old)
            }
            _ => self.updated_float(op, pair, denormals)?,
        })
    }

    /// The memory system's adder does not see the wave's mode, so it never has to flush.
    fn updated_float(
        &mut self,
        op: AtomicOp,
        pair: [Scalar; 2],
        denormals: Denormals,
    ) -> Lowered<Scalar> {
        let (format, [old, operand]) = (format_of(pair[0])?, pair.map(Form::Operand));
        let number = Extremum::Num { orders_zeros: false };
        let form = match op {
            AtomicOp::Fadd => applied(Function::Add, &pair),
            AtomicOp::Fsub => Form::apply(Function::Add, [old, operand.negated_if(true)]),
            AtomicOp::Fmax => applied(Function::Max(number), &pair),
            AtomicOp::Fmin => applied(Function::Min(number), &pair),
            AtomicOp::Fmaximum => applied(Function::Max(Extremum::Propagating), &pair),
            AtomicOp::Fminimum => applied(Function::Min(Extremum::Propagating), &pair),
            _ => return Err(malformed()),
        };
        let flushes = self.unit.setting.mode.flushing(format).inputs;
        let outcome = match denormals == Denormals::Unspecified || flushes {
            true => Outcome::Approximate(format, Accuracy::apart_from_denormals()),
            false => Outcome::Rounded(format),
        };
        Ok(self.emit_forms(vec![form], self.flags_of(Qualifiers::flags(Flags::empty())), outcome))
    }
}
