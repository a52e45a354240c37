//! Where operations with `reassoc` meet, their result is known only to within a bound.
//!
//! Each such operation also computes its expression, in a register of its own. One that uses
//! another's expression takes its value from the bound, unless it is a [short sum](super::sums).

use super::definition::Tree;
use super::instructions::Qualifiers;
use super::{Body, ScalarRef};
use crate::isa::float::Format;
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::{FloatForm, MathFunction, Regrouping};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::Primitive;

/// The type of an expression's register, which holds no bits.
const EXPRESSION: Kind = Kind::BOOL;

impl Body<'_, '_> {
    /// `alone` emits the operation if it cannot be regrouped with another.
    pub fn regrouped_or(
        &mut self,
        forms: Vec<Tree>,
        format: Format,
        with: Qualifiers,
        alone: impl FnOnce(&mut Self, Vec<Tree>, Format, Qualifiers) -> ScalarRef,
    ) -> ScalarRef {
        let flags = self.flags_of(with);
        let Some(plain) = forms.last().filter(|_| flags.contains(Flags::REASSOC)).cloned() else {
            return alone(self, forms, format, with);
        };
        let expression = self.expression(&plain);
        let result = if !self.can_regroup(&plain) {
            alone(self, forms, format, with)
        } else if let Some(groupings) = self.groupings(&plain, flags) {
            alone(self, [groupings, forms].concat(), format, with)
        } else {
            self.emit(
                Primitive::Regroup(Regrouping::Bound(flags)),
                &[expression],
                Kind::Float(format),
            )
        };
        self.expressions.insert(result, expression);
        result
    }

    /// An angle is divided by 2π first, and `reassoc` lets that factor join those of the angle.
    pub fn regrouped_angle(&mut self, angle: ScalarRef, flags: Flags) -> ScalarRef {
        match self.expressions.get(&angle).filter(|_| flags.contains(Flags::REASSOC)) {
            Some(&it) => self.emit(Primitive::Regroup(Regrouping::Bound(flags)), &[it], angle.kind),
            None => angle,
        }
    }

    /// A negation or a widening does not round, so it needs no flag to be looked through.
    pub fn pass_expression_on(&mut self, tree: &Tree, result: ScalarRef) {
        if !matches!(tree, FloatForm::Abs(_)) && self.expressions.contains_key(tree.first_operand())
        {
            let expression = self.expression(tree);
            self.expressions.insert(result, expression);
        }
    }

    /// `a * b + c` has no other grouping, unless `c` is one of the factors.
    fn can_regroup(&self, plain: &Tree) -> bool {
        let operands = plain.operands();
        let is_nested = |operand: &&ScalarRef| self.expressions.contains_key(operand);
        let nested: Vec<_> = operands.iter().copied().filter(is_nested).collect();
        match (plain, &nested[..]) {
            (FloatForm::Apply(MathFunction::Fma, _), []) => operands[..2].contains(&operands[2]),
            (_, []) => false,
            (FloatForm::Apply(MathFunction::Add, _), [only]) => {
                match self.definitions.get(only).map(|r| &r.plain) {
                    Some(product @ FloatForm::Apply(MathFunction::Mul, _)) => {
                        product.operands().iter().any(|factor| operands.contains(factor))
                    }
                    _ => true,
                }
            }
            _ => true,
        }
    }

    fn expression(&mut self, tree: &Tree) -> ScalarRef {
        let (function, arguments) = match tree {
            FloatForm::Apply(function, arguments) => (function, arguments),
            FloatForm::Neg(inner) => {
                let inner = self.expression(inner);
                return self.step(Regrouping::Neg, &[inner]);
            }
            _ => {
                let leaf = *tree.first_operand();
                let (known, format) = (self.expressions.get(&leaf).copied(), leaf.kind.format());
                let step = Regrouping::Leaf(format.unwrap_or(Format::F64));
                return known.unwrap_or_else(|| self.step(step, &[leaf]));
            }
        };
        let parts: Vec<_> = arguments.iter().map(|argument| self.expression(argument)).collect();
        match function {
            MathFunction::Add => self.step(Regrouping::Add, &parts),
            MathFunction::Div => {
                let reciprocal = self.step(Regrouping::Reciprocal, &parts[1..]);
                self.step(Regrouping::Mul, &[parts[0], reciprocal])
            }
            MathFunction::Fma => {
                let product = self.step(Regrouping::Mul, &parts[..2]);
                self.step(Regrouping::Add, &[product, parts[2]])
            }
            _ => self.step(Regrouping::Mul, &parts),
        }
    }

    fn step(&mut self, step: Regrouping, operands: &[ScalarRef]) -> ScalarRef {
        self.emit(Primitive::Regroup(step), operands, EXPRESSION)
    }
}
