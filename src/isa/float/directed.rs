//! Arithmetic that rounds in any of IEEE 754's directions, which the host cannot be asked to do.
//!
//! A result is worked out in integers, with a sticky bit for what does not fit, and rounded once.

use super::{Format, exponent, power_of_two};

/// In the order of MODE's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub(crate) enum RoundingMode {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// `digits` times two to the `power`. If it is inexact, the last digit is one.
#[derive(Clone, Copy)]
struct WideFloat {
    is_negative: bool,
    digits: u128,
    power: i32,
}

impl WideFloat {
    /// Of a finite number that is not zero, with 53 digits.
    fn of(value: f64) -> Self {
        let implicit = u64::from(value.is_normal()) << 52;
        let digits = (value.to_bits() & ((1 << 52) - 1) | implicit).into();
        let power = exponent(value).max(-1022) - 52;
        Self { is_negative: value < 0.0, digits, power }.widened(53)
    }

    fn length(self) -> i32 {
        128 - self.digits.leading_zeros() as i32
    }

    fn widened(self, length: i32) -> Self {
        self.with_power(self.power + self.length() - length)
    }

    fn with_power(self, power: i32) -> Self {
        let digits = match u32::try_from(power - self.power) {
            Ok(dropped) => {
                let kept = self.digits.unbounded_shr(dropped);
                kept | u128::from(kept.unbounded_shl(dropped) != self.digits)
            }
            Err(_) => self.digits << (self.power - power),
        };
        Self { digits, power, ..self }
    }

    /// Both have many zeros at their end, so digits are lost only where few can cancel.
    fn plus(self, other: Self) -> Self {
        let terms = [self, other].map(|term| term.widened(126));
        let power = terms[0].power.max(terms[1].power);
        let signed = |term: Self| {
            term.with_power(power).digits.cast_signed() * if term.is_negative { -1 } else { 1 }
        };
        let sum = signed(terms[0]) + signed(terms[1]);
        Self { is_negative: sum < 0, digits: sum.unsigned_abs(), power }
    }
}

fn is_ordinary(value: f64) -> bool {
    value != 0.0 && value.is_finite()
}

impl RoundingMode {
    #[inline]
    pub fn round(self, format: Format, value: f64) -> f64 {
        if self == Self::NearestEven { format.round(value) } else { self.ldexp(format, value, 0) }
    }

    pub fn ldexp(self, format: Format, value: f64, power: i32) -> f64 {
        if !is_ordinary(value) {
            return value;
        }
        let wide = WideFloat::of(value);
        self.finish(format, WideFloat { power: wide.power + power.clamp(-4000, 4000), ..wide })
    }

    pub fn add(self, format: Format, a: f64, b: f64) -> f64 {
        self.fma(format, a, 1.0, b)
    }

    pub fn mul(self, format: Format, a: f64, b: f64) -> f64 {
        if is_ordinary(a) && is_ordinary(b) { self.fma(format, a, b, 0.0) } else { a * b }
    }

    pub fn fma(self, format: Format, a: f64, b: f64, c: f64) -> f64 {
        if !(is_ordinary(a) && is_ordinary(b) && c.is_finite()) {
            // IEEE 754, 6.3: zeros of unlike signs add up to -0 only when rounding down.
            let sum = if self == Self::Down { -(-a).mul_add(b, -c) } else { a.mul_add(b, c) };
            return self.round(format, sum);
        }
        let [a, b] = [a, b].map(WideFloat::of);
        let (is_negative, digits) = (a.is_negative != b.is_negative, a.digits * b.digits);
        let product = WideFloat { is_negative, digits, power: a.power + b.power };
        match if c == 0.0 { product } else { product.plus(WideFloat::of(c)) } {
            WideFloat { digits: 0, .. } if self == Self::Down => -0.0,
            sum => self.finish(format, sum),
        }
    }

    pub fn div(self, format: Format, a: f64, b: f64) -> f64 {
        if !(is_ordinary(a) && is_ordinary(b)) {
            return a / b;
        }
        let (a, b) = (WideFloat::of(a).widened(128), WideFloat::of(b));
        let digits = (a.digits / b.digits) | u128::from(a.digits % b.digits != 0);
        let is_negative = a.is_negative != b.is_negative;
        self.finish(format, WideFloat { is_negative, digits, power: a.power - b.power })
    }

    pub fn sqrt(self, format: Format, a: f64) -> f64 {
        if !is_ordinary(a) || a < 0.0 {
            return a.sqrt();
        }
        let wide = WideFloat::of(a).widened(126);
        let square = wide.with_power(wide.power & !1);
        let root = square.digits.isqrt();
        let digits = root | u128::from(root * root != square.digits);
        self.finish(format, WideFloat { digits, power: square.power / 2, ..square })
    }

    pub fn round_integer(self, format: Format, is_negative: bool, magnitude: u128) -> f64 {
        self.finish(format, WideFloat { is_negative, digits: magnitude, power: 0 })
    }

    /// To a whole number.
    pub fn whole(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::Up => value.ceil(),
            Self::Down => value.floor(),
            Self::TowardZero => value.trunc(),
        }
    }

    fn finish(self, format: Format, value: WideFloat) -> f64 {
        let leading = (value.power + value.length() - 1).max(format.min_exponent());
        let last = leading + 1 - format.precision() as i32;
        // Two more digits tell whether the rest is below a half, a half, or above.
        let quarters = value.with_power(last - 2).digits as u64;
        let (kept, rest) = (quarters >> 2, quarters & 3);
        let is_outward = self == if value.is_negative { Self::Down } else { Self::Up };
        let is_nearest = self == Self::NearestEven;
        let goes_up = if is_nearest { rest + (kept & 1) > 2 } else { is_outward && rest != 0 };
        let magnitude = match (kept + u64::from(goes_up)) as f64 * power_of_two(last) {
            within if within <= format.largest() => within,
            _ if is_nearest || is_outward => f64::INFINITY,
            _ => format.largest(),
        };
        if value.is_negative { -magnitude } else { magnitude }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_lies_between_its_two_directed_roundings() {
        let roots =
            |value| [RoundingMode::Down, RoundingMode::Up].map(|it| it.sqrt(Format::F64, value));
        assert_eq!(roots(2.0), [2_f64.sqrt().next_down(), 2_f64.sqrt()]);
        assert_eq!(roots(9.0 * power_of_two(-1074)), [3.0 * power_of_two(-537); 2]);
    }
}
