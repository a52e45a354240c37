//! How far an approximate result may lie from the exact one.

use super::function::Elementary;
use super::rules::FloatRules;
use super::set::FloatSet;
use crate::isa::float::{Format, exponent, power_of_two};

/// What an approximation may make of denormals in any mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::semantics::interpreter) enum Underflow {
    #[default]
    ByMode,
    /// It may be computed by instructions that flush them.
    MayFlush,
    /// An operand that is one may give any result.
    Unspecified,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::semantics::interpreter) struct Accuracy {
    pub ulps: f64,
    pub underflow: Underflow,
    /// It is a quotient that may be computed through the divisor's reciprocal.
    pub takes_reciprocal: bool,
    /// It is a quotient that may be refined by Newton's method, which fails at zero and infinity.
    pub is_iterated: bool,
    /// It is `powi`, which LangRef lets multiply in any order, and then take the reciprocal.
    pub is_repeated_product: bool,
    /// It is a sine or a cosine whose error is absolute. These intrinsics are OpenCL's
    /// `native_sin` and `native_cos`, for which no document states a relative one.
    pub is_periodic: bool,
    /// In place of `ulps`: it errs by no more than rounding to this narrower format would.
    pub as_good_as: Option<Format>,
}

impl Accuracy {
    pub fn within(ulps: f64) -> Self {
        Self { ulps, ..Self::default() }
    }

    /// Correctly rounded, wherever no denormal is involved.
    pub fn apart_from_denormals() -> Self {
        Self { underflow: Underflow::Unspecified, ..Self::default() }
    }

    /// `!fpmath` and `afn` can only loosen what is stated.
    pub fn of_elementary(
        function: Elementary,
        format: Format,
        is_approximate: bool,
        ulps: Option<f64>,
    ) -> Self {
        use Elementary::{Log, Log2, Log10};
        let mut base = if is_approximate { Self::approximate(format) } else { Self::default() };
        // The logarithm of zero is infinite, which approximates no finite result.
        if matches!(function, Log | Log2 | Log10) {
            base.underflow = Underflow::ByMode;
        }
        Self {
            ulps: base.ulps.max(Self::stated(function, format).ulps).max(ulps.unwrap_or(0.0)),
            is_periodic: matches!(function, Elementary::Sin | Elementary::Cos),
            is_repeated_product: function == Elementary::Powi,
            ..base
        }
    }

    /// AMDGPUUsage's figure where it has one ("LLVM IR Intrinsics"), or else that of the OpenCL
    /// specification ("Relative Error as ULPs").
    fn stated(function: Elementary, format: Format) -> Self {
        use Elementary::*;
        Self::within(match (function, format) {
            (Exp2 | Log2, Format::F16) => 0.51,
            (Exp2 | Log2, Format::F32) => 1.0,
            (Pow | Powi, Format::F16 | Format::Bf16) => 4.0,
            (_, Format::F16 | Format::Bf16) | (Rsq, _) => 2.0,
            (Exp | Exp2 | Exp10 | Log | Log2 | Log10, _) => 3.0,
            (Sin | Cos, _) => 4.0,
            (Pow | Powi, _) => 16.0,
        })
    }

    /// LangRef gives `afn` no bound. Half of the bits, and at most the 23 that the f64 reciprocal
    /// instruction gets right, still tells one function from another.
    pub fn approximate(format: Format) -> Self {
        let right_bits = (format.precision() / 2).min(22);
        let ulps = power_of_two((format.precision() - right_bits) as i32);
        Self { ulps, underflow: Underflow::MayFlush, ..Self::default() }
    }

    /// `exact` was computed in f64. `None` if the result may be any float.
    pub(super) fn loosen(
        mut self,
        exact: &FloatSet,
        operands: &[FloatSet],
        rules: &FloatRules,
        format: Format,
    ) -> Option<FloatSet> {
        let is_denormal = |value: &f64| value.is_finite() && format.flush(*value) != *value;
        let has_extreme_reciprocal = |divisor: &FloatSet| {
            let mut ordinary = divisor.values.iter().filter(|value| value.is_normal());
            ordinary.any(|&value| exponent(value).abs() >= format.max_exponent() - 1)
                || divisor.values.iter().any(is_denormal)
        };
        // The dividend and the divisor are one operand if they are the same value.
        let divisor = operands.get(1).or(operands.first());
        let all = || operands.iter().flat_map(|operand| &operand.values);
        if (self.underflow == Underflow::Unspecified && all().any(is_denormal))
            || (self.takes_reciprocal && divisor.is_some_and(has_extreme_reciprocal))
        {
            return None;
        }
        let has_pole = all().any(|value| value.is_infinite())
            || operands.iter().any(FloatSet::may_be_zero)
            || !exact.values.iter().all(|value| value.is_normal() || value.is_nan());
        if (self.is_iterated && has_pole)
            || (self.is_repeated_product && has_extreme_reciprocal(exact))
        {
            return None;
        }
        if self.is_repeated_product {
            self.ulps += divisor.map_or(0.0, |power| power.values[0].abs());
        }
        let is_ordinary = |value: &f64| value.is_finite() && *value != 0.0;
        let may_have_underflowed = format == Format::F64 && all().all(is_ordinary);
        let mut loosened = FloatSet { format, values: Default::default(), ..*exact };
        for &value in &exact.values {
            let ends = match self.is_periodic && !value.is_nan() {
                true => self.around_periodic(value, operands[0].values[0], format)?,
                // The host has rounded the exact value, which may be half an ulp from zero.
                false if value == 0.0 && may_have_underflowed => {
                    let far = ((self.ulps + 0.5).floor() * format.ulp(0.0)).copysign(value);
                    if value.is_sign_negative() { [far, value] } else { [value, far] }
                }
                false => self.around(value, format),
            };
            loosened.is_interval |= ends[0] < ends[1];
            for end in ends {
                loosened.push(end);
                if self.underflow != Underflow::ByMode || rules.may_flush(format) {
                    loosened.push(format.flush(end));
                }
            }
        }
        Some(loosened)
    }

    /// The format's lowest and highest value that is near enough. Neither is on zero's other side.
    fn around(self, exact: f64, format: Format) -> [f64; 2] {
        if !exact.is_finite() || exact == 0.0 {
            return [exact; 2];
        }
        if let Some(narrow) = self.as_good_as {
            let rounded = narrow.round(exact);
            // An overflow or an underflow is no small error.
            let is_in_range = rounded.is_normal() && !narrow.is_denormal(rounded);
            let opposite = if is_in_range { format.round(2.0 * exact - rounded) } else { rounded };
            return [rounded.min(opposite), rounded.max(opposite)];
        }
        let (magnitude, nearest) = (exact.abs(), format.round(exact.abs()));
        let slack = self.ulps * format.ulp(magnitude);
        let (low, high) = ((magnitude - slack).max(0.0), magnitude + slack);
        let low = match format.round_toward_zero(low) {
            below if below == low => low,
            below => format.round(below + format.ulp(below)),
        };
        let overflows = high >= power_of_two(format.max_exponent() + 1);
        let high = if overflows { f64::INFINITY } else { format.round_toward_zero(high) };
        let [low, high] = [low.min(nearest), high.max(nearest)];
        if exact < 0.0 { [-high, -low] } else { [low, high] }
    }

    /// Dividing the angle by 2π errs in proportion to it, and the result errs by as much.
    fn around_periodic(self, exact: f64, angle: f64, format: Format) -> Option<[f64; 2]> {
        // The angle is reduced to a fraction of a turn, whose last place is worth π ulps of 1.
        let slack = self.ulps.max(4.0) * format.ulp(1.0) + 2.0 * format.ulp(1.0) * angle.abs();
        (slack < 1.0).then(|| [exact - slack, exact + slack].map(|end| format.round(end)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_measured_from_the_exact_value_and_rounded_inwards() {
        let ends = |ulps, exact| Accuracy::within(ulps).around(exact, Format::F16);
        assert_eq!(ends(1.0, 1500.25), [1500.0, 1501.0]);
        assert_eq!(ends(0.51, -1500.25), [-1500.0, -1500.0]);
        assert_eq!(ends(2.0, 1e-9), [0.0, power_of_two(-23)]);
        assert_eq!(ends(2.0, 65500.0), [65440.0, f64::INFINITY]);
        assert_eq!(ends(2.0, 1e6), [f64::INFINITY; 2]);
    }

    #[test]
    fn a_value_as_good_as_a_rounded_one_errs_by_no_more_on_either_side() {
        let accuracy = Accuracy { as_good_as: Some(Format::F16), ..Accuracy::default() };
        let ends = [1500.25, -1500.75, 1500.0, 1e6].map(|it| accuracy.around(it, Format::F32));
        assert_eq!(ends, [[1500.0, 1500.5], [-1501.0, -1500.5], [1500.0; 2], [f64::INFINITY; 2]]);
    }
}
