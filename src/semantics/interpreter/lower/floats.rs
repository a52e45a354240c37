//! Lists the forms in which the IR lets a float operation be computed.

use std::sync::Arc;

use super::instructions::Qualifiers;
use super::{Body, Lowered, Scalar, malformed};
use crate::languages::ir::{self, BinaryOp, Flags};
use crate::semantics::float::Format;
use crate::semantics::interpreter::floats::{
    Accuracy, Elementary, FloatOp, Form, Function, Leniency, Outcome,
};
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{Action, Note, SignChange};

pub(super) type Tree = Form<Scalar>;

/// How a float was computed.
#[derive(Clone)]
pub(super) struct Recipe {
    /// As it is written.
    pub plain: Tree,
    pub forms: Vec<Tree>,
    pub flags: Flags,
    /// Its value, if all its operands are constant.
    constant: Option<f64>,
}

/// Two factors, seen through the negations and widenings between their product and its user.
pub(super) struct Product {
    pub factors: [Tree; 2],
    pub flags: Flags,
}

pub(super) fn implied_flags(function: &ir::Function, leniency: Leniency) -> Flags {
    let by_attribute = [
        ("unsafe-fp-math", Flags::FAST - Flags::NNAN - Flags::NINF),
        ("no-nans-fp-math", Flags::NNAN),
        ("no-infs-fp-math", Flags::NINF),
        ("no-signed-zeros-fp-math", Flags::NSZ),
        ("approx-func-fp-math", Flags::AFN),
    ];
    let by_leniency = [
        (Leniency::ZERO_SIGN_LOST, Flags::NSZ),
        (Leniency::SUM_REGROUPED, Flags::REASSOC | Flags::CONTRACT),
        (Leniency::FUSED, Flags::CONTRACT),
    ];
    let set =
        by_attribute.map(|(name, flags)| (function.attributes.text(name) == Some("true"), flags));
    let granted = by_leniency.map(|(freedom, flags)| (leniency.contains(freedom), flags));
    set.into_iter().chain(granted).filter(|(holds, _)| *holds).map(|(_, flags)| flags).collect()
}

pub(super) fn applied(function: Function, operands: &[Scalar]) -> Tree {
    Form::Apply(function, operands.iter().copied().map(Form::Operand).collect())
}

pub(super) fn format_of(scalar: Scalar) -> Lowered<Format> {
    scalar.kind.format().ok_or_else(malformed)
}

impl Qualifiers<'_> {
    /// `!fpmath`.
    fn ulps(self) -> Option<f64> {
        match self.metadata.get("fpmath")?.first()?.value {
            ir::Value::Double(ulps) => Some(ulps),
            _ => None,
        }
    }
}

impl Body<'_, '_> {
    pub fn flags_of(&self, with: Qualifiers) -> Flags {
        (with.flags | self.implied_flags) & Flags::FAST
    }

    pub fn float_constant(&mut self, value: f64, format: Format) -> Scalar {
        self.number(format.encode(value).into(), Kind::Float(format))
    }

    /// Also of what llc folds to a constant, such as `sqrt(1.0)`.
    fn constant_value(&self, tree: &Tree) -> Option<f64> {
        match tree {
            Form::Operand(scalar) => match self.folded_bits(*scalar) {
                Some(bits) => Some(scalar.kind.format()?.decode(bits as u64)),
                None => self.recipes.get(scalar)?.constant,
            },
            Form::Neg(inner) => self.constant_value(inner).map(|value| -value),
            Form::Abs(inner) => self.constant_value(inner).map(f64::abs),
            _ => None,
        }
    }

    fn recipe(&self, plain: Tree, forms: Vec<Tree>, flags: Flags, result: Scalar) -> Recipe {
        let folded = |function: &Function, operands: &[Tree]| {
            let (mut values, format) = ([0.0; 3], result.kind.format()?);
            for (value, operand) in values.iter_mut().zip(operands) {
                *value = self.constant_value(operand)?;
            }
            Some(function.compute(format, values))
        };
        let constant = match &plain {
            Form::Apply(function, operands) => folded(function, operands),
            _ => self.constant_value(&plain),
        };
        Recipe { plain, forms, flags, constant }
    }

    /// The last form is the operation as it is written.
    pub fn emit_forms(&mut self, forms: Vec<Tree>, flags: Flags, outcome: Outcome) -> Scalar {
        let mut operands: Vec<Scalar> = Vec::new();
        let mut number = |scalar| {
            operands.iter().position(|&known| known == scalar).unwrap_or_else(|| {
                operands.push(scalar);
                operands.len() - 1
            })
        };
        // The written operands come first, which is where `Accuracy` looks for them.
        let mut numbered: Vec<_> = forms.iter().rev().map(|f| f.clone().map(&mut number)).collect();
        numbered.reverse();
        let kind = match outcome {
            Outcome::Rounded(format) | Outcome::Approximate(format, _) => Kind::Float(format),
            Outcome::Integer { width, .. } => Kind::Int(width),
        };
        let kinds = operands.iter().map(|operand| operand.kind).collect();
        let op = FloatOp::new(kinds, numbered, flags, outcome);
        let result = self.emit(Action::Float(Arc::new(op)), &operands, kind);
        self.remember(forms, flags, result);
        result
    }

    pub fn remember(&mut self, forms: Vec<Tree>, flags: Flags, result: Scalar) {
        if let Some(plain) = forms.last().cloned() {
            let recipe = self.recipe(plain, forms, flags, result);
            self.recipes.insert(result, recipe);
        }
    }

    /// Correctly rounded, unless `!fpmath` says otherwise.
    pub fn rounded(&mut self, forms: Vec<Tree>, format: Format, with: Qualifiers) -> Scalar {
        let outcome = match with.ulps() {
            Some(ulps) => Outcome::Approximate(format, Accuracy::within(ulps)),
            None => Outcome::Rounded(format),
        };
        self.emit_forms(forms, self.flags_of(with), outcome)
    }

    pub fn function(
        &mut self,
        which: Function,
        of: &[Scalar],
        with: Qualifiers,
    ) -> Lowered<Scalar> {
        let (format, flags) = (format_of(of[0])?, self.flags_of(with));
        let is_approximate = flags.contains(Flags::AFN);
        let accuracy = match which {
            // llc multiplies by a rounded quotient then, which is arbitrarily far off.
            Function::Rem if is_approximate => return Ok(self.poison(of[0].kind)),
            Function::Sqrt if is_approximate => Accuracy::approximate(format),
            Function::Elementary(function) => Accuracy {
                has_fused_power: function == Elementary::Exp2
                    && flags.contains(Flags::CONTRACT)
                    && self.contractible_factors(&Form::Operand(of[0])).is_some(),
                ..Accuracy::of_elementary(function, format, is_approximate, with.ulps())
            },
            Function::Min(_) | Function::Max(_) => {
                self.note(Note::Compare(of[0].kind), of);
                return Ok(self.rounded(vec![applied(which, of)], format, with));
            }
            _ => return Ok(self.rounded(vec![applied(which, of)], format, with)),
        };
        let outcome = Outcome::Approximate(format, accuracy);
        let result = self.emit_forms(vec![applied(which, of)], flags, outcome);
        if let (Function::Elementary(Elementary::Log | Elementary::Log10), Format::F16) =
            (which, format)
        {
            self.count_as_product(result, applied(which, of), accuracy, flags);
        }
        Ok(result)
    }

    /// llc ends this approximation with a multiply, so `contract` lets it reach a sum unrounded.
    fn count_as_product(&mut self, result: Scalar, plain: Tree, accuracy: Accuracy, flags: Flags) {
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

    pub fn change_sign(
        &mut self,
        change: SignChange,
        of: &[Scalar],
        flags: Flags,
    ) -> Lowered<Scalar> {
        format_of(of[0])?;
        let changed = self.emit(Action::Sign(change), of, of[0].kind);
        let result = self.restrict_by_flags(changed, flags);
        let operand = Box::new(Form::Operand(of[0]));
        let plain = match change {
            SignChange::Negate => Form::Neg(operand),
            SignChange::Clear => Form::Abs(operand),
            SignChange::Copy => return Ok(result),
        };
        self.pass_expression_on(&plain, result);
        let recipe = self.recipe(plain, Vec::new(), flags, result);
        self.recipes.insert(result, recipe);
        Ok(result)
    }

    pub fn float_binary(
        &mut self,
        op: BinaryOp,
        [a, b]: [Scalar; 2],
        with: Qualifiers,
    ) -> Lowered<Scalar> {
        let (format, flags) = (format_of(a)?, self.flags_of(with));
        let pair = [Form::Operand(a), Form::Operand(b).negated_if(op == BinaryOp::FSub)];
        let (function, mut forms) = match op {
            BinaryOp::FMul => (Function::Mul, self.fused_products(&pair, flags)),
            BinaryOp::FDiv => {
                let result = self.divide([a, b], with)?;
                self.pass_product_on(Function::Mul, pair.each_ref(), flags, result);
                return Ok(result);
            }
            BinaryOp::FRem => return self.function(Function::Rem, &[a, b], with),
            _ => (Function::Add, self.fused_sums(&pair, format, flags)),
        };
        forms.extend(self.folded(function, &pair, flags));
        forms.push(Form::apply(function, pair.clone()));
        let result = self.regrouped_or(forms, format, with, Self::rounded);
        for [kept, other] in [[&pair[0], &pair[1]], [&pair[1], &pair[0]]] {
            self.pass_product_on(function, [kept, other], flags, result);
        }
        Ok(result)
    }

    /// LangRef, "llvm.fmuladd", and "llvm.fma", which only `reassoc` lets llc split.
    pub fn multiply_add(
        &mut self,
        of: [Scalar; 3],
        may_split: bool,
        with: Qualifiers,
    ) -> Lowered<Scalar> {
        let format = format_of(of[0])?;
        self.note(Note::MultiplyAdd([format; 3]), &of);
        let split =
            Form::apply(Function::Add, [applied(Function::Mul, &of[..2]), Form::Operand(of[2])]);
        let may_split = may_split || self.flags_of(with).contains(Flags::REASSOC);
        let mut forms = self.as_a_sum(of, format, self.flags_of(with));
        forms.extend(may_split.then_some(split).into_iter().chain([applied(Function::Fma, &of)]));
        Ok(self.regrouped_or(forms, format, with, Self::rounded))
    }

    /// With a factor of ±1, or two that multiply to zero, llc makes an add of a multiply-add. That
    /// is then fused or dropped as any other add is.
    fn as_a_sum(&mut self, of: [Scalar; 3], format: Format, flags: Flags) -> Vec<Tree> {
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
    fn fused_sums(&mut self, [a, b]: &[Tree; 2], format: Format, flags: Flags) -> Vec<Tree> {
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
    fn fused_products(&self, [a, b]: &[Tree; 2], flags: Flags) -> Vec<Tree> {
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

    fn divide(&mut self, [a, b]: [Scalar; 2], with: Qualifiers) -> Lowered<Scalar> {
        let (format, flags) = (format_of(a)?, self.flags_of(with));
        let mut forms = Vec::from_iter(self.reciprocal_root(a, b, flags));
        let is_root = !forms.is_empty();
        if self.constant_value(&Form::Operand(b)).is_some_and(|divisor| divisor.abs() == 1.0) {
            forms.extend(self.folded(Function::Mul, &[a, b].map(Form::Operand), flags));
        }
        forms.push(applied(Function::Div, &[a, b]));
        let accuracy = match with.ulps().unwrap_or(0.5) {
            _ if flags.contains(Flags::AFN) => {
                Accuracy { is_iterated: format == Format::F64, ..Accuracy::approximate(format) }
            }
            // The reciprocal errs by as much relative to itself, which may be twice the ulps.
            ulps if flags.contains(Flags::ARCP) => Accuracy::within(2.0 * ulps + 0.5),
            // OpenCL's two ulps for `rsqrt`, and one for the host, which has no wider format.
            ulps if is_root && format == Format::F64 => Accuracy::within(ulps.max(3.0)),
            _ => return Ok(self.rounded(forms, format, with)),
        };
        let accuracy = Accuracy { takes_reciprocal: true, ..accuracy };
        let result = self.regrouped_or(forms, format, with, |body, forms, _, _| {
            body.emit_forms(forms, flags, Outcome::Approximate(format, accuracy))
        });
        self.count_as_product(result, applied(Function::Div, &[a, b]), accuracy, flags);
        Ok(result)
    }

    /// With `contract` on both, `±1 / sqrt(x)` may round once.
    fn reciprocal_root(&self, dividend: Scalar, divisor: Scalar, flags: Flags) -> Option<Tree> {
        let unit = self.constant_value(&Form::Operand(dividend)).filter(|c| c.abs() == 1.0)?;
        let root = self
            .recipes
            .get(&divisor)
            .filter(|root| (flags & root.flags).contains(Flags::CONTRACT))?;
        let Form::Apply(Function::Sqrt, radicand) = &root.plain else { return None };
        let rsq = Form::apply(Function::Elementary(Elementary::Rsq), radicand.clone());
        Some(rsq.negated_if(unit < 0.0))
    }

    pub fn convert_float(&mut self, from: Scalar, to: Kind, with: Qualifiers) -> Lowered<Scalar> {
        let (source, format) = (format_of(from)?, to.format().ok_or_else(malformed)?);
        let (plain, flags) = (applied(Function::Convert, &[from]), self.flags_of(with));
        let mut forms = Vec::new();
        if format.bits() < source.bits() {
            self.note(Note::Rounding { from: from.kind, to: format }, &[from]);
            let is_skipped = self.unit.setting.leniency.contains(Leniency::FLOAT_ROUNDING_SKIPPED);
            let is_fused =
                |wide: &&Recipe| is_skipped || (flags & wide.flags).contains(Flags::CONTRACT);
            let wide = self.recipes.get(&from).filter(is_fused);
            forms.extend(
                wide.into_iter().flat_map(|wide| &wide.forms).map(|form| form.last_step_of(source)),
            );
            if source == Format::F64 && format.bits() == 16 && flags.contains(Flags::AFN) {
                forms.push(Form::apply(
                    Function::Convert,
                    [Form::In(Format::F32, plain.clone().into())],
                ));
            }
        }
        forms.extend(self.before_narrowing(from, to, flags));
        forms.push(plain.clone());
        let result = self.rounded(forms, format, with);
        if format.bits() > source.bits() {
            self.pass_expression_on(&Form::Operand(from), result);
        }
        Ok(result)
    }

    /// LLVM counts it as a contraction to drop an `fptrunc` and the `fpext` that undoes it, if the
    /// latter rules out that it overflowed. DAGCombiner's `eliminateFPCastPair`.
    fn before_narrowing(&self, narrow: Scalar, wide: Kind, flags: Flags) -> Option<Tree> {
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

    /// `whole` gives the integer as a float.
    pub fn float_to_integer(
        &mut self,
        whole: Function,
        from: Scalar,
        sign: Sign,
        to: Kind,
        saturates: bool,
    ) -> Lowered<Scalar> {
        format_of(from)?;
        let outcome = Outcome::Integer { sign, width: to.bits(), saturates };
        let flags = self.implied_flags & (Flags::NNAN | Flags::NINF);
        Ok(self.emit_forms(vec![applied(whole, &[from])], flags, outcome))
    }
}
