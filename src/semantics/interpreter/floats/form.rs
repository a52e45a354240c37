//! One way to compute an operation's result, as a small tree.

use smallvec::SmallVec;

use super::function::{Extremum, MathFunction};
use super::rules::FloatRules;
use super::set::FloatSet;
use crate::isa::float::Format;

#[derive(Clone, Debug)]
pub(in crate::semantics::interpreter) enum FloatForm<Leaf> {
    Operand(Leaf),
    Neg(Box<Self>),
    Abs(Box<Self>),
    /// Rounded to the format of the operation.
    Apply(MathFunction, Vec<Self>),
    /// Evaluated in another format.
    In(Format, Box<Self>),
}

impl<Leaf> FloatForm<Leaf> {
    pub fn apply(function: MathFunction, arguments: impl Into<Vec<Self>>) -> Self {
        Self::Apply(function, arguments.into())
    }

    pub fn negated_if(self, negates: bool) -> Self {
        if negates { Self::Neg(Box::new(self)) } else { self }
    }

    /// From left to right. There is at least one.
    pub fn operands(&self) -> Vec<&Leaf> {
        match self {
            Self::Operand(leaf) => vec![leaf],
            Self::Neg(inner) | Self::Abs(inner) | Self::In(_, inner) => inner.operands(),
            Self::Apply(_, arguments) => arguments.iter().flat_map(Self::operands).collect(),
        }
    }

    pub fn first_operand(&self) -> &Leaf {
        self.operands()[0]
    }

    /// Only its last step is rounded to the format of the operation, and the others to this one.
    pub fn last_step_of(&self, format: Format) -> Self
    where
        Leaf: Clone,
    {
        let Self::Apply(function, arguments) = self else { return self.clone() };
        let kept = arguments.iter().map(|argument| Self::In(format, Box::new(argument.clone())));
        Self::Apply(*function, kept.collect())
    }

    pub fn map<Other>(self, convert: &mut impl FnMut(Leaf) -> Other) -> FloatForm<Other> {
        match self {
            Self::Operand(leaf) => FloatForm::Operand(convert(leaf)),
            Self::Neg(inner) => FloatForm::Neg(Box::new(inner.map(convert))),
            Self::Abs(inner) => FloatForm::Abs(Box::new(inner.map(convert))),
            Self::In(format, inner) => FloatForm::In(format, Box::new(inner.map(convert))),
            Self::Apply(function, arguments) => FloatForm::Apply(
                function,
                arguments.into_iter().map(|form| form.map(convert)).collect(),
            ),
        }
    }
}

impl FloatForm<usize> {
    /// A bit for each operand that it reads. `None` unless a NaN in any of them makes it a NaN.
    pub(super) fn nan_sources(&self) -> Option<u32> {
        match self {
            Self::Operand(index) => 1_u32.checked_shl(*index as u32),
            Self::Neg(inner) | Self::Abs(inner) | Self::In(_, inner) => inner.nan_sources(),
            Self::Apply(function, forms) if function.is_basic() => {
                forms.iter().try_fold(0, |sources, form| Some(sources | form.nan_sources()?))
            }
            Self::Apply(..) => None,
        }
    }

    /// `None` if the result may be any float.
    pub(super) fn evaluate(
        &self,
        operands: &[FloatSet],
        rules: &FloatRules,
        format: Format,
    ) -> Option<FloatSet> {
        match self {
            Self::Operand(index) => Some(operands[*index].clone()),
            Self::Neg(inner) => inner.evaluate(operands, rules, format).map(FloatSet::negated),
            Self::Abs(inner) => inner.evaluate(operands, rules, format).map(FloatSet::magnitudes),
            Self::In(format, inner) => inner.evaluate(operands, rules, *format),
            Self::Apply(function, forms) => {
                let mut arguments = SmallVec::<[FloatSet; 3]>::new();
                for form in forms {
                    let numbers = form.evaluate(operands, rules, format)?;
                    let reading = function.reading(numbers.format, format);
                    arguments.push(rules.read(numbers, reading));
                }
                apply(*function, &arguments, rules, format)
            }
        }
    }
}

fn apply(
    function: MathFunction,
    arguments: &[FloatSet],
    rules: &FloatRules,
    to: Format,
) -> Option<FloatSet> {
    let mut results = FloatSet::listing(to, []);
    results.is_interval = arguments.iter().any(|argument| argument.is_interval);
    results.may_signal = arguments.iter().any(|argument| argument.may_signal);
    let has_pole = matches!(function, MathFunction::Div)
        && arguments[1].is_interval
        && arguments[1].may_be_zero();
    if has_pole || (results.is_interval && !function.is_monotonic()) {
        return None;
    }
    let values = |n: usize| arguments.get(n).map_or(&[0.0][..], |argument| &argument.values);
    for &a in values(0) {
        for &b in values(1) {
            for &c in values(2) {
                rules.write(&mut results, |to| function.rounded(rules.rounding(to), to, [a, b, c]));
            }
            if let MathFunction::Min(family) | MathFunction::Max(family) = function {
                add_other_extrema(family, [a, b], arguments[0].format, rules, &mut results);
            }
        }
    }
    results.may_signal &= !matches!(function, MathFunction::Canonicalize);
    Some(results)
}

/// Where a minimum or a maximum is free to give something else than the lower or higher operand.
fn add_other_extrema(
    family: Extremum,
    [a, b]: [f64; 2],
    format: Format,
    rules: &FloatRules,
    results: &mut FloatSet,
) {
    // LangRef, "llvm.minnum": a signalling NaN gives a NaN, unless it is treated as a quiet one.
    if matches!(family, Extremum::Num { .. }) && results.may_signal && (a.is_nan() || b.is_nan()) {
        results.push(f64::NAN);
    }
    // Of two operands that read the same, either may be picked, and need not be flushed.
    let flushes = rules.mode.flushing(format).inputs;
    let [x, y] = [a, b].map(|value| if flushes { format.flush(value) } else { value });
    let orders_zeros = family != Extremum::Num { orders_zeros: false };
    if x == y && (!orders_zeros || x.to_bits() == y.to_bits()) {
        results.push(a);
        results.push(b);
    }
}
