//! The forms in which a float operation merges with those that made its operands, or drops out.

use super::floats::{Recipe, Tree};
use super::{Body, Scalar};
use crate::isa::float::Format;
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::{Accuracy, Elementary, Form, Function, Outcome};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::Note;

/// Two factors, seen through the negations and widenings between their product and its user.
pub(super) struct Product {
    pub factors: [Tree; 2],
    pub flags: Flags,
}

impl Body<'_, '_> {
    /// With a factor of ±1, or two that multiply to zero, llc makes an add of a multiply-add. That
    /// is then fused or dropped as any other add is.
    pub fn as_a_sum(&mut self, of: [Scalar; 3], format: Format, flags: Flags) -> Vec<Tree> {
        let [a, b, addend] = of.map(Form::Operand);
        let term = match [&a, &b].map(|factor| self.constant_value(factor)) {
            [Some(x), Some(y)] if x == 0.0 || y == 0.0 => {
                Form::Operand(self.float_constant(x * y, format))
            }
            [Some(unit), _] if unit.abs() == 1.0 => b.negated_if(unit < 0.0),
            [_, Some(unit)] if unit.abs() == 1.0 => a.negated_if(unit < 0.0),
            _ => return Vec::new(),
        };
        let pair = [term, addend];
        let mut forms = self.fused_sums(&pair, format, flags);
        forms.extend(self.folded(Function::Add, &pair, flags));
        forms
    }

    /// llc drops `x * 1.0`, `x + -0.0` and `|x| + 0.0`, and with them the flush of a denormal `x`.
    pub fn folded(&self, function: Function, [a, b]: &[Tree; 2], flags: Flags) -> Option<Tree> {
        [[a, b], [b, a]].into_iter().find_map(|[kept, constant]| {
            let constant = self.constant_value(constant)?;
            let is_neutral = match function {
                Function::Add => {
                    let recipe = self.recipes.get(kept.first_operand());
                    let is_magnitude = matches!(
                        (kept, recipe),
                        (Form::Operand(_), Some(Recipe { plain: Form::Abs(_), .. }))
                    );
                    constant == 0.0
                        && (constant.is_sign_negative()
                            || is_magnitude
                            || flags.contains(Flags::NSZ))
                }
                _ => constant.abs() == 1.0,
            };
            let kept = kept.clone().negated_if(constant == -1.0);
            is_neutral.then(|| Form::apply(Function::Convert, [kept]))
        })
    }

    pub fn product(&mut self, tree: &Tree) -> Option<Product> {
        let changed = |product: Product, change: fn(Box<Tree>) -> Tree, count: usize| {
            let mut factors = product.factors;
            factors[..count].iter_mut().for_each(|factor| *factor = change(factor.clone().into()));
            Product { factors, ..product }
        };
        let scalar = match tree {
            Form::Operand(scalar) => *scalar,
            Form::Neg(inner) => return Some(changed(self.product(inner)?, Form::Neg, 1)),
            Form::Abs(inner) => return Some(changed(self.product(inner)?, Form::Abs, 2)),
            _ => return None,
        };
        if let Some(factors) = self.passed_factors.get(&scalar) {
            return Some(Product { factors: factors.map(Form::Operand), flags: Flags::CONTRACT });
        }
        let Recipe { plain, forms, flags, .. } = self.recipes.get(&scalar).cloned()?;
        // Once `x * 1.0` or its like is dropped, the product in `x` meets the next operation.
        if let [
            ..,
            Form::Apply(Function::Convert, kept),
            Form::Apply(Function::Add | Function::Mul, _),
        ] = &forms[..]
            && let Some(product) = self.product(&kept[0])
        {
            return Some(product);
        }
        let Form::Apply(function, arguments) = &plain else { return self.product(&plain) };
        match (function, &arguments[..]) {
            (Function::Mul, [a, b]) => Some(Product { factors: [a.clone(), b.clone()], flags }),
            (Function::Add, [Form::Operand(a), Form::Operand(b)]) if a == b => {
                let two = self.float_constant(2.0, a.kind.format()?);
                Some(Product { factors: [*a, two].map(Form::Operand), flags })
            }
            (Function::Convert, [narrow @ Form::Operand(from)])
                if from.kind.bits() < scalar.kind.bits() =>
            {
                self.product(narrow)
            }
            // `-0.0 - x` is how older IR negates.
            (Function::Add, [zero, negated]) if self.constant_value(zero) == Some(0.0) => {
                self.product(negated)
            }
            _ => None,
        }
    }

    /// LangRef, "Fast-Math Flags": `contract` on a product and on its sum lets them round once.
    pub fn fused_sums(&mut self, [a, b]: &[Tree; 2], format: Format, flags: Flags) -> Vec<Tree> {
        let mut forms = Vec::new();
        for [term, addend] in [[a, b], [b, a]] {
            let Some(Product { factors: [x, y], flags: own }) = self.product(term) else {
                continue;
            };
            let leaves = [&x, &y, addend].map(|tree| *tree.first_operand());
            let formats = leaves.map(|leaf| leaf.kind.format().unwrap_or(format));
            self.note(Note::MultiplyAdd(formats), &leaves);
            if (flags & own).contains(Flags::CONTRACT) {
                forms.push(Form::apply(Function::Fma, [x, y, addend.clone()]));
            }
        }
        forms
    }

    /// `(x ± 1) * y` rounds once if it is computed as `fma(x, y, ±y)`.
    pub fn fused_products(&self, [a, b]: &[Tree; 2], flags: Flags) -> Vec<Tree> {
        let fused = |[sum, y]: [&Tree; 2]| {
            let recipe = self.recipes.get(sum.first_operand())?;
            let Form::Apply(Function::Add, terms) = &recipe.plain else { return None };
            let is_unit =
                |n: &usize| self.constant_value(&terms[*n]).is_some_and(|c| c.abs() == 1.0);
            let unit = (0..2)
                .find(is_unit)
                .filter(|_| (flags & recipe.flags).contains(Flags::CONTRACT))?;
            let addend = y.clone().negated_if(self.constant_value(&terms[unit])? < 0.0);
            Some(Form::apply(Function::Fma, [terms[1 - unit].clone(), y.clone(), addend]))
        };
        [[a, b], [b, a]].into_iter().filter_map(fused).collect()
    }

    /// llc ends this approximation with a multiply, so `contract` lets it reach a sum unrounded.
    pub fn count_as_product(
        &mut self,
        result: Scalar,
        plain: Tree,
        accuracy: Accuracy,
        flags: Flags,
    ) {
        let (format, wide) = match result.kind.format() {
            _ if !flags.contains(Flags::CONTRACT) => return,
            Some(Format::F16) => (Format::F16, Format::F32),
            Some(Format::F32) => (Format::F32, Format::F64),
            _ => return,
        };
        let ulps = accuracy.ulps * format.ulp(1.0) / wide.ulp(1.0);
        let outcome = Outcome::Approximate(wide, Accuracy { ulps, ..accuracy });
        let unrounded = self.emit_forms(vec![plain], flags, outcome);
        let one = self.float_constant(1.0, format);
        self.passed_factors.insert(result, [unrounded, one]);
    }

    /// With `contract` on both, `±1 / sqrt(x)` may round once.
    pub fn reciprocal_root(&self, dividend: Scalar, divisor: Scalar, flags: Flags) -> Option<Tree> {
        let unit = self.constant_value(&Form::Operand(dividend)).filter(|c| c.abs() == 1.0)?;
        let root = self
            .recipes
            .get(&divisor)
            .filter(|root| (flags & root.flags).contains(Flags::CONTRACT))?;
        let Form::Apply(Function::Sqrt, radicand) = &root.plain else { return None };
        let rsq = Form::apply(Function::Elementary(Elementary::Rsq), radicand.clone());
        Some(rsq.negated_if(unit < 0.0))
    }

    /// LLVM counts it as a contraction to drop an `fptrunc` and the `fpext` that undoes it, if the
    /// latter rules out that it overflowed. DAGCombiner's `eliminateFPCastPair`.
    pub fn before_narrowing(&self, narrow: Scalar, wide: Kind, flags: Flags) -> Option<Tree> {
        let Recipe { plain: Form::Apply(Function::Convert, from), flags: own, .. } =
            self.recipes.get(&narrow)?
        else {
            return None;
        };
        let is_dropped = from[0].first_operand().kind == wide
            && wide.bits() > narrow.kind.bits()
            && own.contains(Flags::CONTRACT)
            && flags.contains(Flags::CONTRACT | Flags::NNAN | Flags::NINF);
        is_dropped.then(|| Form::apply(Function::Convert, from.clone()))
    }
}
