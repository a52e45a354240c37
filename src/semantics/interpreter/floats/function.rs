//! The functions that float operations compute, on single values.

use super::rules::Reading;
use crate::isa::float::{self, Format, RoundingMode, exponent, power_of_two};

#[derive(Clone, Copy, Debug)]
pub(in crate::semantics::interpreter) enum MathFunction {
    Add,
    Mul,
    Fma,
    Div,
    Rem,
    Sqrt,
    /// To the format of the result, which may be the same.
    Convert,
    Canonicalize,
    /// `llvm.fptrunc.round`, which has a direction of its own.
    Narrow(RoundingMode),
    Whole(fn(f64) -> f64),
    /// To a whole number, in the mode's direction.
    Rint,
    Min(Extremum),
    Max(Extremum),
    Ldexp,
    /// The two results of `frexp`.
    Fraction,
    Exponent,
    Elementary(Elementary),
}

/// The three families of minimum and maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::semantics::interpreter) enum Extremum {
    /// `minnum`. A signalling NaN may win or lose, and before LLVM 22 so may -0.
    Num { orders_zeros: bool },
    /// `minimumnum`, in which every NaN loses.
    Number,
    /// `minimum`, in which a NaN wins.
    Propagating,
}

/// Functions that the IR does not ask to be rounded correctly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(in crate::semantics::interpreter) enum Elementary {
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Pow,
    Powi,
    Rsq,
}

impl MathFunction {
    /// f64 has more than twice the bits of the other formats, so a quotient or a root that is
    /// rounded to it first still rounds correctly.
    pub fn compute(self, to: Format, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Add => to.add(a, b),
            Self::Mul => to.mul(a, b),
            Self::Fma => to.fma(a, b, c),
            Self::Div => to.round(a / b),
            Self::Rem => a % b,
            Self::Sqrt => to.round(a.sqrt()),
            Self::Convert | Self::Canonicalize => to.round(a),
            Self::Narrow(direction) => direction.round(to, a),
            Self::Whole(round) => round(a),
            Self::Rint => a.round_ties_even(),
            Self::Min(Extremum::Propagating) => float::minimum(a, b),
            Self::Max(Extremum::Propagating) => float::maximum(a, b),
            Self::Min(_) => float::min_number(a, b),
            Self::Max(_) => float::max_number(a, b),
            Self::Ldexp => to.round(scaled(a, b)),
            Self::Fraction => frexp(a).0,
            Self::Exponent if a.is_finite() => frexp(a).1.into(),
            Self::Exponent => f64::NAN,
            Self::Elementary(function) => to.round(function.compute(a, b)),
        }
    }

    /// As [`Self::compute`], in any direction.
    #[inline]
    pub(super) fn rounded(self, direction: RoundingMode, to: Format, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            _ if direction == RoundingMode::NearestEven => self.compute(to, [a, b, c]),
            Self::Add => direction.add(to, a, b),
            Self::Mul => direction.mul(to, a, b),
            Self::Fma => direction.fma(to, a, b, c),
            Self::Div => direction.div(to, a, b),
            Self::Sqrt => direction.sqrt(to, a),
            Self::Convert => direction.round(to, a),
            Self::Rint => direction.whole(a),
            Self::Ldexp => direction.ldexp(to, a, b as i32),
            _ => self.compute(to, [a, b, c]),
        }
    }

    /// Its result fits the format that it is given, and a NaN among its arguments makes it one.
    pub(super) fn is_basic(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Fma | Self::Div | Self::Sqrt | Self::Convert)
    }

    pub(super) fn reading(self, from: Format, to: Format) -> Reading {
        if matches!(self, Self::Convert) && from == to { Reading::Loose } else { Reading::ByMode }
    }

    /// Whether its values at the ends of intervals enclose those between. A divisor must not be 0.
    pub fn is_monotonic(self) -> bool {
        use Elementary::{Cos, Pow, Powi, Sin};
        !matches!(
            self,
            Self::Rem | Self::Fraction | Self::Exponent | Self::Elementary(Sin | Cos | Pow | Powi)
        )
    }
}

impl Elementary {
    fn compute(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Exp => a.exp(),
            Self::Exp2 => a.exp2(),
            Self::Exp10 => 10_f64.powf(a),
            Self::Log => a.ln(),
            Self::Log2 => a.log2(),
            Self::Log10 => a.log10(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Pow | Self::Powi => a.powf(b),
            Self::Rsq => a.sqrt().recip(),
        }
    }
}

/// A fraction in [0.5, 1) and its power of two. Zeros, infinities and NaNs are their own fraction.
fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let lift = if value.is_subnormal() { 64 } else { 0 };
    let normal = value * power_of_two(lift);
    let power = exponent(normal);
    (normal / power_of_two(power) / 2.0, power + 1 - lift)
}

/// `value` times two to the `power`, rounded once.
fn scaled(value: f64, power: f64) -> f64 {
    let (fraction, own) = frexp(value);
    let total = (own + power.clamp(-4000.0, 4000.0) as i32).clamp(-1100, 1100);
    // The first product is exact, since it stays among the normal numbers.
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frexp_and_ldexp_undo_each_other_at_the_edges() {
        for value in [f64::MAX, -f64::MIN_POSITIVE, 5e-324, 1.5e-310, -0.0, 3.0, f64::INFINITY] {
            let (fraction, power) = frexp(value);
            assert_eq!(scaled(fraction, power.into()).to_bits(), value.to_bits());
        }
        assert_eq!([scaled(3.0, -1075.0), scaled(1.0, 1e9)], [1e-323, f64::INFINITY]);
    }
}
