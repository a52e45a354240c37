//! The float functions that take more than a line. RDNA3 16.7, 16.8 and 16.12.
//!
//! A result for a format narrower than `f64` is exact or rounded to odd, so that it can still be
//! rounded once, in any direction. One for `f64` is rounded already.

use std::f64::consts::TAU;

use super::measured::MeasuredFunction;
use super::{Alu, nan};
use crate::isa::assumption::Assumption;
use crate::isa::feature::Feature;
use crate::isa::float::{
    Format, RoundingMode, exponent, max_number, min_number, power_of_two, sum_to_odd,
};

impl Alu {
    /// In the direction that the mode sets.
    #[inline]
    pub fn round(&self, format: Format, value: f64) -> f64 {
        self.saturated(format, self.mode.rounding(format).round(format, value), value)
    }

    /// Whether [`Self::round`] is [`Format::round`].
    #[inline]
    pub fn rounds_by_default(&self, format: Format) -> bool {
        self.mode.rounding(format) == RoundingMode::NearestEven
            && !self.mode.saturates_format(format, self.chip)
    }

    /// Under FP16_OVFL, only an exact infinity stays one. RDNA4 3.4.2.
    #[inline]
    pub fn saturated(&self, format: Format, rounded: f64, exact: f64) -> f64 {
        if self.mode.saturates_format(format, self.chip) && exact.is_finite() {
            return rounded.clamp(-format.largest(), format.largest());
        }
        rounded
    }

    /// The direction of an f64 result, unless the host rounds that way.
    #[inline]
    pub(super) fn direction(&self, format: Format) -> Option<RoundingMode> {
        let direction = self.mode.rounding(Format::F64);
        (format == Format::F64 && direction != RoundingMode::NearestEven).then_some(direction)
    }

    #[inline]
    pub fn add(&self, format: Format, a: f64, b: f64) -> f64 {
        if let Some(direction) = self.direction(format) {
            return direction.add(format, a, b);
        }
        let sum = if format == Format::F64 { a + b } else { sum_to_odd(a, b) };
        // IEEE 754, 6.3: what cancels gives -0 when rounding down.
        if sum == 0.0 && self.mode.rounding(format) == RoundingMode::Down { -(-a - b) } else { sum }
    }

    #[inline]
    pub fn mul(&self, format: Format, a: f64, b: f64) -> f64 {
        self.direction(format).map_or(a * b, |direction| direction.mul(format, a, b))
    }

    #[inline]
    pub fn fma(&self, format: Format, a: f64, b: f64, c: f64) -> f64 {
        match self.direction(format) {
            Some(direction) => direction.fma(format, a, b, c),
            None if format == Format::F64 => a.mul_add(b, c),
            None => self.add(format, a * b, c),
        }
    }

    pub fn ldexp(&self, format: Format, value: f64, power: i32) -> f64 {
        match self.direction(format) {
            Some(direction) => direction.ldexp(format, value, power),
            None => ldexp(format, value, power),
        }
    }

    /// Rounds the product before it adds.
    pub fn mad(&mut self, format: Format, exact_product: f64, addend: f64) -> f64 {
        let product = self.round(format, exact_product);
        let sum =
            |alu: &Self, product| format.flush(alu.round(format, alu.add(format, product, addend)));
        let mut result = sum(self, format.flush(product));
        if format.is_denormal(product) {
            result = self.either(Assumption::MadFlushesProduct, result, sum(self, product));
        }
        match format {
            Format::F16 => {
                self.either(Assumption::MadF16RoundsTwice, result, sum(self, exact_product))
            }
            _ => result,
        }
    }

    /// `v_fma_mixlo` and `v_fma_mixhi`. The manuals' pseudocode rounds to f32 first.
    pub fn fma_to_half(&mut self, format: Format, a: f64, b: f64, c: f64) -> f64 {
        let exact = self.fma(format, a, b, c);
        if self.chip.has(Feature::FmaMixRoundsOnce) {
            return exact;
        }
        let [once, twice] =
            [exact, self.round(Format::F32, exact)].map(|it| self.round(format, it));
        self.either(Assumption::FmaMixRoundsOnce, once, twice)
    }

    /// Of a function that is specified only to an accuracy. The true value is `value + rest`.
    fn approximation(&mut self, format: Format, value: f64, rest: f64) -> f64 {
        let nearest = format.round(value);
        let error = value - nearest + rest;
        if error == 0.0 || !error.is_finite() || nearest == 0.0 {
            return self.saturated(format, nearest, value);
        }
        // Just inside a power of two, the gap is the smaller one.
        let towards = if error > 0.0 { nearest.next_up() } else { nearest.next_down() };
        let other = nearest + format.ulp(towards).copysign(error);
        self.either(Assumption::ApproximationsAreNearest, nearest, format.round(other))
    }

    pub fn reciprocal(&mut self, format: Format, a: f64) -> f64 {
        if let Some(measured) = self.measured(MeasuredFunction::Reciprocal, format, a) {
            return measured;
        }
        let value = 1.0 / a;
        let rest = if format == Format::F64 { value.mul_add(-a, 1.0) * value } else { 0.0 };
        self.approximation(format, value, rest)
    }

    pub fn square_root(&mut self, format: Format, a: f64) -> f64 {
        if let Some(measured) = self.measured(MeasuredFunction::Root, format, a) {
            return measured;
        }
        let value = a.sqrt();
        let rest = if format == Format::F64 { value.mul_add(-value, a) / value } else { 0.0 };
        self.approximation(format, value, rest)
    }

    pub fn reciprocal_root(&mut self, format: Format, a: f64) -> f64 {
        if let Some(measured) = self.measured(MeasuredFunction::ReciprocalRoot, format, a) {
            return measured;
        }
        let (root, estimate) = (a.sqrt(), 1.0 / a.sqrt());
        if format != Format::F64 || !estimate.is_normal() {
            return self.approximation(format, estimate, 0.0);
        }
        // Undoes the roundings of the root and of the quotient.
        let relative = estimate.mul_add(-root, 1.0) - root.mul_add(-root, a) / a / 2.0;
        let value = estimate.mul_add(relative, estimate);
        self.approximation(format, value, estimate.mul_add(relative, estimate - value))
    }

    pub fn exp2(&mut self, format: Format, a: f64) -> f64 {
        if let Some(measured) = self.measured(MeasuredFunction::Exp2, format, a) {
            return measured;
        }
        // An overflow has to stay apart from a true infinity.
        let value = if a.is_finite() { a.exp2().min(f64::MAX) } else { a.exp2() };
        self.approximation(format, value, 0.0)
    }

    pub fn log2(&mut self, format: Format, a: f64) -> f64 {
        if let Some(measured) = self.measured(MeasuredFunction::Log2, format, a) {
            return measured;
        }
        self.approximation(format, a.log2(), 0.0)
    }

    /// The angle counts whole turns.
    pub fn sine(&mut self, format: Format, turns: f64) -> f64 {
        let within = self.part_of_turn(turns);
        let folded = if within.abs() > 0.25 { 0.5_f64.copysign(within) - within } else { within };
        if turns == 0.0 { turns } else { self.approximation(format, (TAU * folded).sin(), 0.0) }
    }

    pub fn cosine(&mut self, format: Format, turns: f64) -> f64 {
        let folded = 0.25 - self.part_of_turn(turns).abs();
        self.approximation(format, (TAU * folded).sin(), 0.0)
    }

    /// CDNA5 15.8 gives its ends exactly, and no accuracy in between.
    pub fn tanh(&mut self, format: Format, a: f64) -> f64 {
        match a.abs() {
            magnitude if magnitude < 1.0 / 1024.0 => a,
            8.0.. => 1_f64.copysign(a),
            _ => self.approximation(format, a.tanh(), 0.0),
        }
    }

    /// Packed bf16 math rounds to nearest in every mode. CDNA5 7.7.
    pub fn to_nearest(&self, format: Format, exact: f64) -> f64 {
        self.saturated(format, format.round(exact), exact)
    }

    /// From -0.5 to 0.5.
    fn part_of_turn(&self, turns: f64) -> f64 {
        let is_out_of_range =
            self.chip.has(Feature::TrigReducedRange) && turns.is_finite() && turns.abs() > 256.0;
        if is_out_of_range { 0.0 } else { turns - turns.round() }
    }

    pub fn min(&self, a: f64, b: f64) -> f64 {
        self.winning_nan(a, b).unwrap_or_else(|| min_number(a, b))
    }

    pub fn max(&self, a: f64, b: f64) -> f64 {
        self.winning_nan(a, b).unwrap_or_else(|| max_number(a, b))
    }

    /// A NaN loses to a number, unless it signals and the IEEE bit is set.
    fn winning_nan(&self, a: f64, b: f64) -> Option<f64> {
        match [a, b].into_iter().find(|&source| nan::is_signalling(source)) {
            Some(signalling) if self.mode.is_ieee(self.chip) => Some(nan::quiet(signalling)),
            _ if !(a.is_nan() && b.is_nan()) => None,
            _ => Some(if self.chip.has(Feature::MinimumNumber) { nan::quiet(a) } else { a }),
        }
    }

    pub fn median(&mut self, a: f64, b: f64, c: f64) -> f64 {
        if a.is_nan() || b.is_nan() || c.is_nan() {
            return self.min(self.min(a, b), c);
        }
        let by_pseudocode = match self.max(self.max(a, b), c) {
            largest if largest == a => self.max(b, c),
            largest if largest == b => self.max(a, c),
            _ => self.max(a, b),
        };
        let ordered = max_number(min_number(a, b), min_number(max_number(a, b), c));
        self.either(Assumption::MedianOrdersZeros, ordered, by_pseudocode)
    }

    /// It stays below 1.
    pub fn fraction(&self, format: Format, a: f64) -> f64 {
        let (fraction, largest) = (self.add(format, a, -a.floor()), 1.0 - format.ulp(0.5));
        if fraction > largest { largest } else { fraction }
    }
}

/// Under DirectX 9's rules, zero times anything is +0.
pub fn legacy_product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// A mantissa of 0.5 up to 1, and its exponent. Zeros, infinities and NaNs stay, with exponent 0.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_normal() { 0 } else { 64 };
    let normal = value * power_of_two(boost);
    let power = exponent(normal) + 1;
    (normal * power_of_two(-power), power - boost)
}

pub fn ldexp(format: Format, value: f64, power: i32) -> f64 {
    // These limits carry any value past the format's range, and a narrow one not past `f64`'s.
    let limit = if format == Format::F64 { 2200 } else { 400 };
    let (mantissa, own) = frexp(value);
    if mantissa == 0.0 || !mantissa.is_finite() {
        return value;
    }
    // The first product is exact, so only the second rounds.
    let total = own + power.clamp(-limit, limit);
    let first = (total / 2).clamp(-1000, 1000);
    mantissa * power_of_two(first) * power_of_two(total - first)
}

/// The face of a cube map that a direction points at, its two coordinates, and its major axis.
pub fn cube([x, y, z, _]: [f64; 4]) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

pub fn signed_norm(a: f64) -> f64 {
    (a.clamp(-1.0, 1.0) * f64::from(i16::MAX)).round_ties_even()
}

pub fn unsigned_norm(a: f64) -> f64 {
    (a.clamp(0.0, 1.0) * f64::from(u16::MAX)).round_ties_even()
}

/// Converts `value` to a byte, and puts it into byte `place` of `word`. Unlike other conversions to
/// integers, it rounds by the mode (Mesa's README-ISA.md).
pub fn insert_byte(alu: &mut Alu, _: Format, [value, place, word, _]: [f64; 4]) -> f64 {
    let whole = alu.mode.rounding(Format::F32).whole(value);
    let mut bytes = (word as u32).to_le_bytes();
    bytes[place as usize % 4] = whole as u8;
    u32::from_le_bytes(bytes).into()
}
