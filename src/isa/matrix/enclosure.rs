//! Bounds on a product whose inputs are known only to lie in intervals, as the weights of an
//! attention kernel are after an approximate `exp2`.
//!
//! The summations are not monotonic, so their results at the ends would not do. This is interval
//! arithmetic on midpoints and radii, widened by all that any of the summations can lose.

use std::iter::zip;

use super::element::MatrixElement;
use super::layout::MatrixSlot;
use super::product::{MatrixInput, MatrixProduct};
use super::summation::Summation;
use crate::isa::alu::Alu;
use crate::isa::float::{Format, power_of_two};

/// What is known of an element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MatrixValue {
    Bits(u64),
    /// A float that is no NaN.
    Between([f64; 2]),
    Unknown,
}

#[derive(Clone, Copy)]
struct Ball {
    midpoint: f64,
    radius: f64,
    /// What an adder takes for its size, when it aligns.
    magnitude: f64,
    is_exact: bool,
}

impl MatrixProduct {
    /// As [`Self::multiply`]. A result whose own inputs are all known has its bits.
    pub fn enclose(
        &self,
        alu: &mut Alu,
        read: impl Fn(MatrixInput, MatrixSlot) -> MatrixValue,
    ) -> Vec<MatrixValue> {
        let bits = |input, slot| if let MatrixValue::Bits(it) = read(input, slot) { it } else { 0 };
        let [unknown_rows, unknown_columns] = [0, 1].map(|side| {
            let is_unknown = |(input, slot)| read(input, slot) == MatrixValue::Unknown;
            // Only the elements of B that the indices pick count, which their radii see to.
            let matters = |it: &(MatrixInput, _)| it.0 != MatrixInput::B;
            self.sources(side).map(|line| line.filter(matters).any(is_unknown)).collect::<Vec<_>>()
        });
        let ball = |input, slot, multiplier| self.ball(input, read(input, slot), multiplier);
        let (mut factors, modify) = (self.gather(bits, ball), self.addend_modifier(alu));
        let results = zip(&self.results, self.multiply(alu, bits)).map(|(result, computed)| {
            let c = ball(MatrixInput::C, result.slot, 1.0);
            let [row, column] = factors.of(result);
            if unknown_rows[usize::from(result.row)] || unknown_columns[usize::from(result.column)]
            {
                MatrixValue::Unknown
            } else if c.is_exact && zip(row, column).all(|(a, b)| a.is_exact && b.is_exact) {
                MatrixValue::Bits(computed)
            } else {
                self.bound(row, column, Ball { midpoint: modify(c.midpoint), ..c })
            }
        });
        results.collect()
    }

    fn ball(&self, input: MatrixInput, value: MatrixValue, multiplier: f64) -> Ball {
        let element = self.element(input);
        let (midpoint, mut radius) = match value {
            MatrixValue::Bits(bits) => (element.decode(bits), 0.0),
            MatrixValue::Between([low, high]) => (low.midpoint(high), (high - low) / 2.0),
            MatrixValue::Unknown => (0.0, f64::INFINITY),
        };
        let (is_exact, least) = (matches!(value, MatrixValue::Bits(_)), element.min_exponent());
        let (farthest, least_normal) = (midpoint.abs() + radius, power_of_two(least));
        if element == MatrixElement::Xf32 && !is_exact {
            radius += farthest.max(least_normal) * power_of_two(-10);
        }
        let keeps_denormals = element == MatrixElement::Float(Format::F16)
            && self.operation.summation != Summation::Pairwise;
        if !keeps_denormals && midpoint.abs() - radius < least_normal {
            radius += farthest.min(least_normal);
        }
        let magnitude = if farthest == 0.0 { 0.0 } else { farthest.max(least_normal) };
        let [radius, magnitude] = [radius, magnitude].map(|it| it * multiplier.abs());
        Ball { midpoint: midpoint * multiplier, radius, magnitude, is_exact }
    }

    fn bound(&self, row: &[Ball], column: &[Ball], c: Ball) -> MatrixValue {
        let Some(format) = self.operation.result.format() else { return MatrixValue::Unknown };
        let Ball { mut midpoint, mut radius, mut magnitude, .. } = c;
        for (a, b) in zip(row, column) {
            midpoint += a.midpoint * b.midpoint;
            radius += a.radius * b.magnitude + b.radius * a.magnitude;
            magnitude += a.magnitude * b.magnitude;
        }
        // A product loses up to two units of its grid, and a step two last places of the result.
        let (products, steps) = (row.len(), row.len().div_ceil(self.operation.step.into()));
        let grid_format = format.max(Format::F32);
        let loss = products as f64 * grid_format.ulp(1.0) + 2.0 * steps as f64 * format.ulp(1.0);
        let underflow = (products + steps) as f64 * power_of_two(grid_format.min_exponent());
        radius += loss * magnitude.max(power_of_two(format.min_exponent())) + underflow;
        let is_nan = |it: &Ball| it.is_exact && it.midpoint.is_nan();
        if magnitude + radius < format.largest() && !midpoint.is_nan() {
            MatrixValue::Between([midpoint - radius, midpoint + radius].map(|it| format.round(it)))
        } else if row.iter().chain(column).chain([&c]).any(is_nan) {
            MatrixValue::Bits(self.operation.result.encode(f64::NAN))
        } else {
            MatrixValue::Unknown
        }
    }
}
