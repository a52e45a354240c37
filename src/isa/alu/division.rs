//! The steps of a correctly rounded division, and of the range reduction of f64. RDNA3 16.12.
//!
//! `v_div_scale` moves the operands away from the ends of the range. If that changes the quotient,
//! it sets a flag, by which `v_div_fmas` scales back. `v_div_fixup` settles the special cases.

use super::float::{frexp, ldexp};
use super::{Alu, nan};
use crate::isa::assumption::Assumption;
use crate::isa::float::{Format, exponent, power_of_two};

/// The first 1201 bits of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// The power of two by which an operand is scaled.
fn step(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// The exponent as it is stored.
fn biased(format: Format, value: f64) -> i32 {
    (exponent(value) + format.max_exponent()).clamp(0, 2 * format.max_exponent() + 1)
}

/// In which direction the denominator and the numerator are scaled.
///
/// On hardware, the exponents alone tell whether the quotient may be denormal. Where both
/// the reciprocal and the quotient would be, the manual scales the denominator up. That would
/// overflow it, and division is known to work, so it goes down here.
fn directions(format: Format, denominator: f64, numerator: f64) -> [i32; 2] {
    let smallest = power_of_two(format.min_exponent());
    let widest_gap = if format == Format::F64 { 768 } else { 96 };
    let tiny = if format == Format::F64 { 53 } else { 23 };
    let has_denormal_reciprocal = denominator.abs() > 1.0 / smallest;
    let has_denormal_quotient = frexp(numerator).1 - frexp(denominator).1 <= format.min_exponent();
    if biased(format, numerator) - biased(format, denominator) >= widest_gap {
        [1, 0]
    } else if format.is_denormal(denominator) {
        [1, 1]
    } else {
        match (has_denormal_reciprocal, has_denormal_quotient) {
            (true, true) => [-1, 0],
            (true, false) => [-1, -1],
            (false, true) => [0, 1],
            (false, false) => [i32::from(biased(format, numerator) <= tiny); 2],
        }
    }
}

pub fn scale(alu: &mut Alu, format: Format, [value, denominator, numerator, _]: [f64; 4]) -> f64 {
    if denominator == 0.0 || numerator == 0.0 {
        return f64::NAN;
    }
    let [of_denominator, of_numerator] = directions(format, denominator, numerator);
    let direction = match value {
        _ if of_denominator == of_numerator || value == denominator => of_denominator,
        _ if value == numerator => of_numerator,
        _ => 0,
    };
    alu.ldexp(format, value, direction * step(format))
}

pub fn scales_quotient(format: Format, [_, denominator, numerator, _]: [f64; 4]) -> bool {
    let [of_denominator, of_numerator] = directions(format, denominator, numerator);
    denominator == 0.0 || numerator == 0.0 || of_denominator != of_numerator
}

/// gfx6 does not set the flag usably for an f64 (LLVM's `hasUsableDivScaleConditionOutput`). What
/// it holds is not known, so it is garbage, as is all else that code must not rely on.
pub fn unusable_flag(_: Format, [_, denominator, numerator, _]: [f64; 4]) -> bool {
    (denominator.to_bits() ^ numerator.to_bits()).count_ones() % 2 == 1
}

/// The manual gives one factor. On hardware, a large addend is scaled up and a small one down.
pub fn fmas(alu: &mut Alu, format: Format, [a, b, c, is_scaled]: [f64; 4]) -> f64 {
    let sum = alu.fma(format, a, b, c);
    if is_scaled == 0.0 {
        return sum;
    }
    let factor = power_of_two(if exponent(c) > 0 { step(format) } else { -step(format) });
    let result = alu.mul(format, sum, factor);
    // Rounding twice in one direction is as good as rounding once.
    if alu.direction(format).is_some() {
        return result;
    }
    // An f64 that becomes denormal is rounded a second time. The first error then breaks a tie.
    let is_tie =
        format == Format::F64 && (sum - result / factor).abs() == power_of_two(step(format) - 1075);
    let rounded_once = match a.mul_add(b, c - sum) {
        error if is_tie && error > 0.0 => sum.next_up() * factor,
        error if is_tie && error < 0.0 => sum.next_down() * factor,
        _ => result,
    };
    alu.either(Assumption::DivFmasRoundsOnce, rounded_once, result)
}

pub fn fix_up(_: &mut Alu, format: Format, [quotient, denominator, numerator, _]: [f64; 4]) -> f64 {
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    let vanishing_gap = format.min_exponent() - format.precision() as i32;
    let gap = biased(format, numerator) - biased(format, denominator);
    let magnitude = if is_special(numerator) || is_special(denominator) {
        numerator / denominator
    } else if format != Format::F16 && gap < vanishing_gap {
        0.0
    } else if quotient.is_nan() {
        // The steps before overflowed.
        f64::INFINITY
    } else {
        quotient
    };
    if magnitude.is_nan() {
        return nan::propagated(&[numerator, denominator]);
    }
    magnitude.copysign(numerator.signum() * denominator.signum())
}

/// The 53 bits of 2/π that come `segment`th among those which matter for `angle`.
pub fn two_over_pi(_: &mut Alu, format: Format, [angle, segment, ..]: [f64; 4]) -> f64 {
    let stored_exponent = biased(format, angle);
    let skipped = 53 * (segment as u32 % 32) as i32 + (stored_exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64) >> (128 - 53)) as u64;
    let power = -53 - skipped + if stored_exponent >= 1968 { 128 } else { 0 };
    // It rounds toward zero.
    let lost = (-1074 - power).clamp(0, 63);
    ldexp(format, (bits >> lost << lost) as f64, power)
}
