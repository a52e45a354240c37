//! Hands unrounded values through a phi, a `select` or an element with a variable index.
//!
//! A merge does not round, and a compiler may move the next operation into its arms. So the factors
//! are merged beside the value. Whatever else arrives counts as itself times one.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::contraction::Unrounded;
use super::definition::Tree;
use super::floats::applied;
use super::{Body, ScalarRef};
use crate::isa::float::Format;
use crate::languages::ir::{self, BinaryOp, Flags, Instruction, Operation};
use crate::semantics::interpreter::floats::{FloatForm, MathFunction, ResultKind, SignChange};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{Op, Primitive};

impl<'m> Body<'_, 'm> {
    /// The names of the multiplies that have `contract`, and of what may pass their values on.
    pub fn possible_products(&self) -> FxHashSet<&'m str> {
        let named =
            || self.function.instructions().filter_map(|it| Some((it.name.as_deref()?, it)));
        let is_product = |it: &Instruction| {
            matches!(it.operation, Operation::Binary(BinaryOp::FMul, _))
                && (it.flags | self.implied_flags).contains(Flags::CONTRACT)
        };
        let mut pending =
            named().filter(|(_, it)| is_product(it)).map(|(name, _)| name).collect_vec();
        if pending.is_empty() {
            return FxHashSet::default();
        }
        let uses = named().flat_map(|(user, it)| passed_on(it).map(move |used| (used, user)));
        let (users, mut products) = (uses.into_group_map(), FxHashSet::default());
        while let Some(name) = pending.pop() {
            if products.insert(name) {
                pending.extend(users.get(name).into_iter().flatten());
            }
        }
        products
    }

    /// Gives a phi two more registers, which each edge has to fill with [`Self::as_factors`].
    pub fn give_factors_to(&mut self, phi: ScalarRef) {
        if phi.kind.format().is_some() {
            let factors = [(); 2].map(|()| self.register(phi.kind));
            self.merged_factors.insert(phi, factors);
            self.remember(vec![applied(MathFunction::Mul, &factors)], Flags::CONTRACT, phi);
        }
    }

    /// Lowers a choice among `arms`, and the same choice among their factors if any has some.
    pub fn merge(
        &mut self,
        arms: &[ScalarRef],
        choose: impl Fn(&mut Self, &[ScalarRef]) -> ScalarRef,
    ) -> ScalarRef {
        let merged = choose(self, arms);
        if arms.iter().any(|&arm| self.contractible_factors(&FloatForm::Operand(arm)).is_some()) {
            let pairs = arms.iter().filter_map(|&arm| self.as_factors(arm)).collect_vec();
            let factors = [0, 1].map(|n| choose(self, &pairs.iter().map(|it| it[n]).collect_vec()));
            self.remember(vec![applied(MathFunction::Mul, &factors)], Flags::CONTRACT, merged);
        }
        merged
    }

    pub fn merge_two(&mut self, condition: ScalarRef, arms: [ScalarRef; 2]) -> ScalarRef {
        self.merge(&arms, |body, arms| body.select(condition, arms[0], arms[1]))
    }

    /// Where a `select` gives `other` a constant that makes the operation an identity, that arm
    /// hands on the unrounded value of `kept`.
    pub fn hand_on_by_select(
        &mut self,
        function: MathFunction,
        [kept, other]: [&Tree; 2],
        flags: Flags,
        result: ScalarRef,
    ) {
        let selected = *other.first_operand();
        let Some(Op { primitive: Primitive::Select, operands, .. }) = self.producer(selected.slot)
        else {
            return;
        };
        let condition = ScalarRef { slot: operands[0], kind: Kind::BOOL };
        for (side, slot) in [operands[1], operands[2]].into_iter().enumerate() {
            let arm = other.clone().map(&mut |_| ScalarRef { slot, ..selected });
            if let Some(FloatForm::Apply(_, passed)) =
                self.folded(function, &[kept.clone(), arm], flags)
                && let Some(factors) = self.contractible_factors(&passed[0])
                && let Some((format, own)) = result.kind.format().zip(self.as_factors(result))
            {
                let merged = [0, 1].map(|n| {
                    let mut arms = [own[n]; 2];
                    arms[side] = self.computed(&factors[n], format);
                    self.select(condition, arms[0], arms[1])
                });
                let merged = Unrounded::product(merged.map(FloatForm::Operand), Flags::CONTRACT);
                self.unrounded.insert(result, merged);
            }
        }
    }

    /// `None` if it is no float.
    pub fn as_factors(&mut self, value: ScalarRef) -> Option<[ScalarRef; 2]> {
        let format = value.kind.format()?;
        Some(match self.contractible_factors(&FloatForm::Operand(value)) {
            Some(factors) => factors.map(|factor| self.computed(&factor, format)),
            None => [value, self.float_constant(1.0, format)],
        })
    }

    fn contractible_factors(&self, value: &Tree) -> Option<[Tree; 2]> {
        self.unrounded(value)?.read_with(Flags::CONTRACT)
    }

    /// A factor is a scalar under some signs, and may be narrower than its product.
    fn computed(&mut self, factor: &Tree, format: Format) -> ScalarRef {
        let (change, inner) = match factor {
            FloatForm::Neg(inner) => (SignChange::Negate, inner),
            FloatForm::Abs(inner) => (SignChange::Clear, inner),
            FloatForm::Operand(scalar) if scalar.kind.format() == Some(format) => return *scalar,
            narrow => {
                let widened = vec![FloatForm::apply(MathFunction::Convert, [narrow.clone()])];
                return self.emit_forms(widened, Flags::empty(), ResultKind::Rounded(format));
            }
        };
        let inner = self.computed(inner, format);
        self.emit(Primitive::Sign(change), &[inner], inner.kind)
    }
}

/// The values that an instruction may give back, but for their sign and width.
fn passed_on(instruction: &Instruction) -> impl Iterator<Item = &str> {
    let operation = &instruction.operation;
    let passes = operation.callee().is_some_and(|name| name.starts_with("llvm.fabs."))
        || matches!(
            operation,
            Operation::FNeg(_)
                | Operation::Cast(ir::CastOp::FpExt, ..)
                | Operation::Phi(..)
                | Operation::Select(_)
                | Operation::ExtractElement(_)
                | Operation::InsertElement(_)
                | Operation::ShuffleVector(_)
                | Operation::ExtractValue(..)
                | Operation::InsertValue(..)
        );
    let operands = if passes { operation.operands() } else { Vec::new() };
    operands.into_iter().filter_map(|operand| match operand {
        ir::Value::Local(name) => Some(name.as_str()),
        _ => None,
    })
}
