//! Atomic updates: a load, a computation and a store, which a lane runs before the next one does.

use super::calls::Intrinsic;
use super::floats::{applied, format_of};
use super::instructions::Qualifiers;
use super::memory::MemoryOperand;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::memory_model::AccessKind;
use crate::languages::ir::{
    Atomic, AtomicOp, AtomicOrdering, Flags, IntPredicate, MemoryAccess, Operand, SyncScope, Type,
    Value,
};
use crate::semantics::history::MemoryOrder;
use crate::semantics::interpreter::floats::{
    Accuracy, Extremum, FloatForm, MathFunction, ResultKind,
};
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign};
use crate::semantics::interpreter::layout;
use crate::semantics::interpreter::program::{BlockStep, Primitive, ValueProbe};
use crate::semantics::interpreter::races::Atomicity;
use crate::support::bits::mask;

const ADD: IntOp = IntOp::Wrapping(OverflowingOp::Add);
const SUB: IntOp = IntOp::Wrapping(OverflowingOp::Sub);

/// Whether a float atomic has to treat denormals as the function's mode says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AtomicDenormals {
    FollowMode,
    Unspecified,
}

/// Whether an update by this constant leaves every value as it is.
fn is_identity(op: AtomicOp, bits: u128, width: u32) -> bool {
    use AtomicOp::*;
    match op {
        Add | Sub | Or | Xor | Umax => bits == 0,
        And | Umin => bits == mask(width),
        Max => bits == 1 << (width - 1),
        Min => bits == mask(width - 1),
        _ => false,
    }
}

impl Body<'_, '_> {
    pub fn atomic_rmw(
        &mut self,
        op: AtomicOp,
        value: &Operand,
        access: &MemoryAccess,
        with: Qualifiers,
    ) -> Lowered<Vec<ScalarRef>> {
        let mut location = self.locate_access(access, &value.ty)?;
        location.access.is_volatile = access.is_volatile;
        let denormals = match with.metadata.get("amdgpu.ignore.denormal.mode") {
            Some(_) => AtomicDenormals::Unspecified,
            None => AtomicDenormals::FollowMode,
        };
        self.update(location, op, value, denormals)
    }

    /// Gives the old value.
    pub fn update(
        &mut self,
        mut location: MemoryOperand,
        op: AtomicOp,
        value: &Operand,
        denormals: AtomicDenormals,
    ) -> Lowered<Vec<ScalarRef>> {
        let operands = self.operand(value)?;
        let kind = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
        location.access.atomicity = Atomicity::Update(kind);
        let changes_nothing = |it: &ScalarRef| {
            self.folded_bits(*it).is_some_and(|bits| is_identity(op, bits, it.kind.bits()))
        };
        location.model.is_idempotent = operands.iter().all(changes_nothing);
        self.perform(Primitive::NoteUpdate, &operands);
        let old = self.serially(location, &value.ty, |body, old| {
            old.iter().zip(&operands).map(|(&a, &b)| body.updated(op, [a, b], denormals)).collect()
        })?;
        for (&old, &operand) in old.iter().zip(&operands) {
            self.probe(ValueProbe::Compare(old.kind), &[old, operand]);
        }
        Ok(old)
    }

    /// AMDGPUUsage, "llvm.amdgcn.cooperative.atomic". Each lane's part is an atomic access here.
    /// That the parts of a group of lanes make one is not checked.
    pub fn cooperative_atomic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let Some(("load" | "store", "32x4B" | "16x8B" | "8x16B")) =
            name.strip_prefix("cooperative.atomic.").and_then(|it| it.split_once('.'))
        else {
            return Ok(None);
        };
        let (pointer, stored, scope) = match call.arguments[..] {
            [pointer, _, scope] => (pointer, None, scope),
            [pointer, value, _, scope] => (pointer, Some(value), scope),
            _ => return Err(malformed()),
        };
        let ordering = match call.immediate(call.arguments.len() - 2)? {
            2 => AtomicOrdering::Acquire,
            3 => AtomicOrdering::Release,
            5 => AtomicOrdering::SeqCst,
            _ => AtomicOrdering::Monotonic,
        };
        let Value::MetadataNode(scope) = &scope.value else { return Err(malformed()) };
        let atomic = Atomic { scope: SyncScope::named(scope), ordering, failure_ordering: None };
        let pointer = pointer.clone();
        let access =
            MemoryAccess { pointer, align: None, is_volatile: false, atomic: Some(atomic) };
        match stored {
            Some(value) => self.store(value, &access).map(|()| Some(Vec::new())),
            None => self.load(call.result, &access).map(Some),
        }
    }

    /// Gives the old value, and whether it was replaced. The hardware's never fails spuriously.
    pub fn compare_exchange(
        &mut self,
        expected: &Operand,
        new: &Operand,
        access: &MemoryAccess,
    ) -> Lowered<Vec<ScalarRef>> {
        let location = self.locate_access(access, &new.ty)?;
        self.exchange_if_equal(location, expected, new)
    }

    pub fn exchange_if_equal(
        &mut self,
        mut location: MemoryOperand,
        expected: &Operand,
        new: &Operand,
    ) -> Lowered<Vec<ScalarRef>> {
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
        mut location: MemoryOperand,
        ty: &Type,
        compute: impl FnOnce(&mut Self, &[ScalarRef]) -> Lowered<Vec<ScalarRef>>,
    ) -> Lowered<Vec<ScalarRef>> {
        location.access.align = location.access.align.max(layout::size(ty));
        location.model.kind = AccessKind::Update;
        location.model.order.get_or_insert(MemoryOrder::RELAXED);
        let (location, survey) = (&location, self.builder.survey());
        (survey.is_cooperative, survey.has_atomics) = (true, true);
        let (old, ops) = self.capture(|body| {
            let old = body.load_from(location, ty)?;
            let new = compute(body, &old)?;
            body.store_to(location, ty, &new).map(|()| old)
        });
        self.steps.push(BlockStep::Serial(ops));
        Ok(old?.iter().map(|&old| self.emit(Primitive::DependOnOrder, &[old], old.kind)).collect())
    }

    /// LangRef, "atomicrmw".
    fn updated(
        &mut self,
        op: AtomicOp,
        pair: [ScalarRef; 2],
        denormals: AtomicDenormals,
    ) -> Lowered<ScalarRef> {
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
                self.integer(IntOp::Saturating(OverflowingOp::Sub, Sign::Unsigned), &pair)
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
        pair: [ScalarRef; 2],
        denormals: AtomicDenormals,
    ) -> Lowered<ScalarRef> {
        let (format, [old, operand]) = (format_of(pair[0])?, pair.map(FloatForm::Operand));
        let number = Extremum::Num { orders_zeros: false };
        let form = match op {
            AtomicOp::Fadd => applied(MathFunction::Add, &pair),
            AtomicOp::Fsub => FloatForm::apply(MathFunction::Add, [old, operand.negated_if(true)]),
            AtomicOp::Fmax => applied(MathFunction::Max(number), &pair),
            AtomicOp::Fmin => applied(MathFunction::Min(number), &pair),
            AtomicOp::Fmaximum => applied(MathFunction::Max(Extremum::Propagating), &pair),
            AtomicOp::Fminimum => applied(MathFunction::Min(Extremum::Propagating), &pair),
            _ => return Err(malformed()),
        };
        let flushes = self.builder.setting.mode.flushing(format).inputs;
        let outcome = match denormals == AtomicDenormals::Unspecified || flushes {
            true => ResultKind::Approximate(format, Accuracy::apart_from_denormals()),
            false => ResultKind::Rounded(format),
        };
        Ok(self.emit_forms(vec![form], self.flags_of(Qualifiers::flags(Flags::empty())), outcome))
    }
}
