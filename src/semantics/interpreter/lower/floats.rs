//! Lists the forms in which the IR lets a float operation be computed.

use std::sync::Arc;

use super::contraction::contracts;
use super::definition::{FloatDefinition, Tree};
use super::instructions::Qualifiers;
use super::{Body, Lowered, ScalarRef, Setting, malformed};
use crate::isa::float::Format;
use crate::languages::ir::{self, BinaryOp, Flags};
use crate::semantics::interpreter::floats::{
    Accuracy, FloatForm, FloatOp, Leniency, MathFunction, ResultKind, SignChange,
};
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{Primitive, ValueProbe};

pub(super) fn implied_flags(function: &ir::Function, setting: &Setting) -> Flags {
    let Setting { leniency, llvm_major, relaxation, .. } = *setting;
    let by_leniency = [
        (Leniency::ZERO_SIGN_LOST, Flags::NSZ),
        (Leniency::SUM_REGROUPED, Flags::REASSOC | Flags::CONTRACT),
        (Leniency::FUSED, Flags::CONTRACT),
    ];
    let granted = by_leniency.into_iter().filter(|(freedom, _)| leniency.contains(*freedom));
    granted.fold(relaxation.flags_in(function, llvm_major), |all, (_, flags)| all | flags)
}

pub(super) fn applied(function: MathFunction, operands: &[ScalarRef]) -> Tree {
    FloatForm::Apply(function, operands.iter().copied().map(FloatForm::Operand).collect())
}

pub(super) fn format_of(scalar: ScalarRef) -> Lowered<Format> {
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

    pub fn float_constant(&mut self, value: f64, format: Format) -> ScalarRef {
        self.number(format.encode(value).into(), Kind::Float(format))
    }

    /// Also of what llc folds to a constant, such as `sqrt(1.0)`.
    pub fn constant_value(&self, tree: &Tree) -> Option<f64> {
        match tree {
            FloatForm::Operand(scalar) => match self.folded_bits(*scalar) {
                Some(bits) => Some(scalar.kind.format()?.decode(bits as u64)),
                None => self.definitions.get(scalar)?.constant,
            },
            FloatForm::Neg(inner) => self.constant_value(inner).map(|value| -value),
            FloatForm::Abs(inner) => self.constant_value(inner).map(f64::abs),
            _ => None,
        }
    }

    fn define(&mut self, plain: Tree, forms: Vec<Tree>, flags: Flags, result: ScalarRef) {
        let folded = |function: &MathFunction, operands: &[Tree]| {
            let (mut values, format) = ([0.0; 3], result.kind.format()?);
            for (value, operand) in values.iter_mut().zip(operands) {
                *value = self.constant_value(operand)?;
            }
            Some(function.compute(format, values))
        };
        let constant = match &plain {
            FloatForm::Apply(function, operands) => folded(function, operands),
            _ => self.constant_value(&plain),
        };
        let definition = FloatDefinition { plain, forms, flags, constant };
        self.keep_unrounded(result, &definition);
        self.definitions.insert(result, definition);
    }

    /// The last form is the operation as it is written.
    pub fn emit_forms(&mut self, forms: Vec<Tree>, flags: Flags, outcome: ResultKind) -> ScalarRef {
        let mut operands: Vec<ScalarRef> = Vec::new();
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
            ResultKind::Rounded(format) | ResultKind::Approximate(format, _) => Kind::Float(format),
            ResultKind::Integer { width, .. } => Kind::Int(width),
        };
        let kinds = operands.iter().map(|operand| operand.kind).collect();
        let op = FloatOp::new(kinds, numbered, flags, outcome);
        let result = self.emit(Primitive::Float(Arc::new(op)), &operands, kind);
        self.remember(forms, flags, result);
        result
    }

    pub fn remember(&mut self, forms: Vec<Tree>, flags: Flags, result: ScalarRef) {
        if let Some(plain) = forms.last().cloned() {
            self.define(plain, forms, flags, result);
        }
    }

    /// Correctly rounded, unless `!fpmath` says otherwise.
    pub fn rounded(&mut self, forms: Vec<Tree>, format: Format, with: Qualifiers) -> ScalarRef {
        let flags = self.flags_of(with);
        match with.ulps() {
            Some(ulps) => self.approximate(forms, format, Accuracy::within(ulps), flags),
            None => self.emit_forms(forms, flags, ResultKind::Rounded(format)),
        }
    }

    fn approximate(
        &mut self,
        forms: Vec<Tree>,
        to: Format,
        accuracy: Accuracy,
        flags: Flags,
    ) -> ScalarRef {
        let result = self.emit_forms(forms.clone(), flags, ResultKind::Approximate(to, accuracy));
        self.keep_unrounded_approximation(result, forms, accuracy, flags);
        result
    }

    pub fn function(
        &mut self,
        which: MathFunction,
        of: &[ScalarRef],
        with: Qualifiers,
    ) -> Lowered<ScalarRef> {
        let (format, flags) = (format_of(of[0])?, self.flags_of(with));
        let is_approximate = flags.contains(Flags::AFN);
        let accuracy = match which {
            // llc multiplies by a rounded quotient then, which is arbitrarily far off.
            MathFunction::Rem if is_approximate => return Ok(self.poison(of[0].kind)),
            MathFunction::Sqrt if is_approximate => Accuracy::approximate(format),
            MathFunction::Elementary(function) => {
                Accuracy::of_elementary(function, format, is_approximate, with.ulps())
            }
            MathFunction::Min(_) | MathFunction::Max(_) => {
                self.probe(ValueProbe::Compare(of[0].kind), of);
                return Ok(self.rounded(vec![applied(which, of)], format, with));
            }
            _ => return Ok(self.rounded(vec![applied(which, of)], format, with)),
        };
        let angle = accuracy.is_periodic.then(|| [self.regrouped_angle(of[0], flags)]);
        let of = angle.as_ref().map_or(of, |angle| angle);
        let fused = self.fused_function(which, of[0], flags);
        let forms = fused.into_iter().chain([applied(which, of)]).collect();
        Ok(self.approximate(forms, format, accuracy, flags))
    }

    pub fn change_sign(
        &mut self,
        change: SignChange,
        of: &[ScalarRef],
        flags: Flags,
    ) -> Lowered<ScalarRef> {
        format_of(of[0])?;
        let changed = self.emit(Primitive::Sign(change), of, of[0].kind);
        let result = self.restrict_by_flags(changed, flags);
        let operand = Box::new(FloatForm::Operand(of[0]));
        let plain = match change {
            SignChange::Negate => FloatForm::Neg(operand),
            SignChange::Clear => FloatForm::Abs(operand),
            SignChange::Copy => return Ok(result),
        };
        self.pass_expression_on(&plain, result);
        self.define(plain, Vec::new(), flags, result);
        Ok(result)
    }

    pub fn float_binary(
        &mut self,
        op: BinaryOp,
        [a, b]: [ScalarRef; 2],
        with: Qualifiers,
    ) -> Lowered<ScalarRef> {
        let (format, flags) = (format_of(a)?, self.flags_of(with));
        let pair = [FloatForm::Operand(a), FloatForm::Operand(b).negated_if(op == BinaryOp::FSub)];
        let (function, mut forms) = match op {
            BinaryOp::FMul => (MathFunction::Mul, self.fused_products(&pair, flags)),
            BinaryOp::FDiv => {
                let result = self.divide([a, b], with)?;
                self.hand_on_by_select(MathFunction::Mul, pair.each_ref(), flags, result);
                return Ok(result);
            }
            BinaryOp::FRem => return self.function(MathFunction::Rem, &[a, b], with),
            _ => (MathFunction::Add, self.fused_sums(&pair, format, flags)),
        };
        forms.extend(self.dot_products(&forms, format, flags));
        forms.extend(self.folded(function, &pair, flags));
        forms.push(FloatForm::apply(function, pair.clone()));
        let result = self.regrouped_or(forms, format, with, Self::rounded);
        for [kept, other] in [[&pair[0], &pair[1]], [&pair[1], &pair[0]]] {
            self.hand_on_by_select(function, [kept, other], flags, result);
        }
        Ok(result)
    }

    /// LangRef, "llvm.fmuladd", and "llvm.fma", which only `reassoc` lets llc split.
    pub fn multiply_add(
        &mut self,
        of: [ScalarRef; 3],
        may_split: bool,
        with: Qualifiers,
    ) -> Lowered<ScalarRef> {
        let format = format_of(of[0])?;
        self.probe(ValueProbe::MultiplyAdd([format; 3]), &of);
        let split = FloatForm::apply(
            MathFunction::Add,
            [applied(MathFunction::Mul, &of[..2]), FloatForm::Operand(of[2])],
        );
        let may_split = may_split || self.flags_of(with).contains(Flags::REASSOC);
        let (flags, fused) = (self.flags_of(with), [applied(MathFunction::Fma, &of)]);
        let mut forms = self.as_a_sum(of, format, flags);
        forms.extend(self.dot_products(&fused, format, flags));
        forms.extend(may_split.then_some(split).into_iter().chain(fused));
        Ok(self.regrouped_or(forms, format, with, Self::rounded))
    }

    fn divide(&mut self, [a, b]: [ScalarRef; 2], with: Qualifiers) -> Lowered<ScalarRef> {
        let (format, flags) = (format_of(a)?, self.flags_of(with));
        self.probe(ValueProbe::FloatDivision(format), &[a, b]);
        let mut forms = Vec::from_iter(self.reciprocal_root(a, b, flags));
        let is_root = !forms.is_empty();
        if self.constant_value(&FloatForm::Operand(b)).is_some_and(|divisor| divisor.abs() == 1.0) {
            forms.extend(self.folded(MathFunction::Mul, &[a, b].map(FloatForm::Operand), flags));
        }
        forms.push(applied(MathFunction::Div, &[a, b]));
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
        let result = self.regrouped_or(forms.clone(), format, with, |body, forms, _, _| {
            body.emit_forms(forms, flags, ResultKind::Approximate(format, accuracy))
        });
        self.keep_unrounded_approximation(result, forms, accuracy, flags);
        Ok(result)
    }

    pub fn convert_float(
        &mut self,
        from: ScalarRef,
        to: Kind,
        with: Qualifiers,
    ) -> Lowered<ScalarRef> {
        let (source, format) = (format_of(from)?, to.format().ok_or_else(malformed)?);
        let (plain, flags) = (applied(MathFunction::Convert, &[from]), self.flags_of(with));
        let mut forms = Vec::new();
        if format.bits() < source.bits() {
            self.probe(ValueProbe::Rounding { from: from.kind, to: format }, &[from]);
            let is_skipped =
                self.builder.setting.leniency.contains(Leniency::FLOAT_ROUNDING_SKIPPED);
            let is_fused = |wide: &&FloatDefinition| is_skipped || contracts(wide.flags, flags);
            let wide = self.definitions.get(&from).filter(is_fused);
            forms.extend(
                wide.into_iter().flat_map(|wide| &wide.forms).map(|form| form.last_step_of(source)),
            );
            if source == Format::F64 && format.bits() == 16 && flags.contains(Flags::AFN) {
                forms.push(FloatForm::apply(
                    MathFunction::Convert,
                    [FloatForm::In(Format::F32, plain.clone().into())],
                ));
            }
        }
        forms.extend(self.before_narrowing(from, to, flags));
        forms.push(plain.clone());
        let result = self.rounded(forms, format, with);
        if format.bits() > source.bits() {
            self.pass_expression_on(&FloatForm::Operand(from), result);
        }
        Ok(result)
    }

    /// `whole` gives the integer as a float.
    pub fn float_to_integer(
        &mut self,
        whole: MathFunction,
        from: ScalarRef,
        sign: Sign,
        to: Kind,
        saturates: bool,
    ) -> Lowered<ScalarRef> {
        format_of(from)?;
        let outcome = ResultKind::Integer { sign, width: to.bits(), saturates };
        let flags = self.implied_flags & (Flags::NNAN | Flags::NINF);
        Ok(self.emit_forms(vec![applied(whole, &[from])], flags, outcome))
    }
}
