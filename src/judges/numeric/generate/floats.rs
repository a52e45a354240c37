//! Draws floats. Random bits almost never hit a tie, a cancellation or a denormal result, so most
//! draws are built for one of those.

use fastrand::Rng;

use crate::isa::float::{Format, power_of_two};
use crate::support::bits::mask;

/// How the floats of one work-item are chosen.
#[derive(Clone, Copy, Debug)]
pub(in crate::judges::numeric) enum FloatStrategy {
    Special,
    RandomBits,
    /// Of like size, so that every bit of every operand matters.
    Ordinary,
    /// Products and sums land near this exponent.
    Near(i32),
    /// Few significant bits, so that products are exact ties.
    Short,
    /// From tiny to the limits of the integer types.
    Spread,
    /// Small whole numbers, whose sum is the same in any order.
    Whole,
}

impl FloatStrategy {
    pub fn draw(rng: &mut Rng, format: Format) -> Self {
        match rng.u8(..18) {
            0..3 => Self::Special,
            3 => Self::RandomBits,
            4..8 => Self::Ordinary,
            8..11 => Self::Near(
                format.min_exponent() + 1 - rng.i32(0..=format.precision().min(12) as i32),
            ),
            11 => Self::Near(format.max_exponent()),
            12..16 => Self::Short,
            _ => Self::Spread,
        }
    }

    /// `other` is any format that occurs, since a result may be rounded to it.
    pub fn bits(self, rng: &mut Rng, format: Format, other: Format) -> u128 {
        let value = self.value(rng, format, other);
        if !value.is_nan() {
            return format.encode(value).into();
        }
        // Code that rounds or tests a float with integer instructions may fail for only some NaNs.
        let quiet = format.quiet_bit();
        let payload = [0, 1, u128::MAX, rng.u128(..)][rng.usize(..4)] & (quiet - 1);
        let signals = payload != 0 && rng.u8(..3) == 0;
        let infinity = format.encode(signed(rng, f64::INFINITY));
        u128::from(infinity) | payload | if signals { 0 } else { quiet }
    }

    fn value(self, rng: &mut Rng, format: Format, other: Format) -> f64 {
        let precision = format.precision();
        let magnitude = match (self, rng.u8(..8)) {
            (Self::RandomBits, _) => format.decode(rng.u64(..)),
            (Self::Whole, _) => f64::from(rng.u8(1..4)),
            (Self::Special, 0..6) => special(rng, format),
            (Self::Special | Self::Ordinary, _) | (Self::Near(_), 0..2) => {
                significand(rng, precision) * power_of_two(rng.i32(-3..3))
            }
            (Self::Near(_), 2) => 0.0,
            (Self::Near(target), part) => {
                let power = if part < 6 { target } else { target / 2 } + rng.i32(-1..2);
                significand(rng, precision) * power_of_two(power)
            }
            (Self::Short, _) => {
                let longest = other.precision().min(precision);
                let bits = rng.u32(longest / 2 - 1..=longest / 2 + 3);
                significand(rng, bits) * power_of_two(rng.i32(-1..6))
            }
            (Self::Spread, 0..2) => f64::from(rng.u8(..16)) + 0.5,
            (Self::Spread, 2..4) => {
                let edge =
                    power_of_two([-1, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64][rng.usize(..12)]);
                edge + f64::from(rng.i8(-2..=2)) * format.ulp(edge) / 2.0
            }
            (Self::Spread, _) => significand(rng, precision) * power_of_two(rng.i32(-26..66)),
        };
        signed(rng, magnitude)
    }
}

pub(super) fn signed(rng: &mut Rng, magnitude: f64) -> f64 {
    if rng.bool() { magnitude } else { -magnitude }
}

/// A dividend and a divisor whose quotient lies halfway between two floats, which only a denormal
/// one can, or else as near to that as a quotient gets.
pub(super) fn tying_quotient(rng: &mut Rng, format: Format) -> [f64; 2] {
    let precision = format.precision();
    if rng.bool() {
        let divisor_bits = rng.u32(2..precision - 1);
        let divisor_bits = [divisor_bits, divisor_bits.min(6)][rng.usize(..2)];
        let tie_bits = rng.u32(1..=precision - divisor_bits);
        let [odd, tie] = [divisor_bits, tie_bits].map(|bits| (rng.u64(..1 << bits) | 1) as f64);
        let scale = power_of_two(rng.i32(0..4));
        return [signed(rng, odd * tie * scale * format.ulp(0.0)), 2.0 * odd * scale];
    }
    // The divisor times an odd number of one more bit is to be next to the dividend. So that
    // number is the divisor's inverse modulo a power of two, which Newton's iteration finds.
    let (divisor, modulus) = (rng.u128(1 << (precision - 1)..1 << precision) | 1, 2 << precision);
    let step = |it: u128, _| it.wrapping_mul(2_u128.wrapping_sub(divisor.wrapping_mul(it)));
    let inverse = (0..5).fold(divisor, step) % modulus;
    let dividend = (divisor * inverse.max(modulus - inverse) + 1) / modulus;
    let scale = power_of_two(rng.i32(-2..3) - precision as i32);
    [signed(rng, dividend as f64 * scale), divisor as f64 * scale]
}

/// In [1, 2), with at most this many significant bits.
fn significand(rng: &mut Rng, bits: u32) -> f64 {
    1.0 + (rng.u128(..) & mask(bits - 1)) as f64 * power_of_two(1 - bits as i32)
}

fn special(rng: &mut Rng, format: Format) -> f64 {
    let (smallest, smallest_normal) = (format.ulp(0.0), power_of_two(format.min_exponent()));
    match rng.u8(..15) {
        0..4 => 0.0,
        4 => f64::INFINITY,
        5 | 6 => f64::NAN,
        7 => smallest,
        8 => smallest_normal - smallest,
        9 => smallest_normal * rng.f64(),
        10 => smallest_normal,
        11 => format.largest(),
        12 => 1.0,
        _ => 1.0 + signed(rng, format.ulp(1.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tying_quotient_lies_halfway_between_two_floats_or_nearly_so() {
        let (mut rng, format, mut exact) = (Rng::with_seed(0), Format::F32, 0);
        for _ in 0..200 {
            let [dividend, divisor] = tying_quotient(&mut rng, format);
            assert_eq!([dividend, divisor].map(|it| format.round(it)), [dividend, divisor]);
            let quotient = (dividend / divisor).abs();
            let distance = ((quotient / format.ulp(quotient)).fract() - 0.5).abs();
            assert!(distance < 1e-6, "{dividend} / {divisor}");
            exact += usize::from(distance == 0.0);
        }
        assert!((50..150).contains(&exact));
    }
}
