//! A forward error bound for an expression whose operations all have `reassoc`.
//!
//! However it is regrouped or multiplied out, each of its n roundings errs by at most half an ulp
//! of the expression taken over its leaves' magnitudes (Higham, "Accuracy and Stability of
//! Numerical Algorithms", 3.1 and 4.2). That fails if a partial result can overflow or underflow,
//! and then the result may be anything.

use super::set::FloatSet;
use super::{Floats, anything};
use crate::isa::float::{Format, exponent, power_of_two};
use crate::languages::ir::Flags;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::value::{Expression, Interval, StateValue};

/// A step in working out a bound.
#[derive(Clone, Copy, Debug)]
pub(in crate::semantics::interpreter) enum Regrouping {
    /// From a value of the program.
    Leaf(Format),
    Neg,
    Add,
    Mul,
    Reciprocal,
    /// Back to a value of the program.
    Bound(Flags),
}

impl Expression {
    fn leaf(numbers: &FloatSet) -> Option<Self> {
        let ends = numbers.ends().filter(|ends| ends.iter().all(|end| end.is_finite()))?;
        let exponent_reach = |end: f64| if end == 0.0 { 0 } else { exponent(end).unsigned_abs() };
        Some(Self {
            ends,
            magnitude: ends[0].abs().max(ends[1].abs()),
            roundings: 0,
            exponent_reach: exponent_reach(ends[0]).max(exponent_reach(ends[1])),
            format: numbers.format,
        })
    }

    fn joined(self, other: Self, ends: [f64; 2], magnitude: f64, exponent_reach: u32) -> Self {
        let roundings = self.roundings.saturating_add(other.roundings).saturating_add(1);
        Self { ends, magnitude, roundings, exponent_reach, format: self.format.min(other.format) }
    }

    fn unit_error(self) -> f64 {
        power_of_two(-(self.format.precision() as i32))
    }

    /// A sum that cancels may be flushed, which errs by up to the smallest normal number.
    fn plus(self, other: Self, may_flush: bool) -> Self {
        let ends = [0, 1].map(|end| self.ends[end] + other.ends[end]);
        let magnitude = self.magnitude + other.magnitude;
        let sum =
            self.joined(other, ends, magnitude, self.exponent_reach.max(other.exponent_reach));
        let floor = power_of_two(sum.format.min_exponent()) / sum.unit_error();
        Self { magnitude: if may_flush { magnitude.max(floor) } else { magnitude }, ..sum }
    }

    fn times(self, other: Self) -> Option<Self> {
        let corners = self.ends.map(|a| other.ends.map(|b| a * b));
        let ends = FloatSet::listing(Format::F64, corners.into_iter().flatten()).ends()?;
        let exponent_reach =
            self.exponent_reach.saturating_add(other.exponent_reach).saturating_add(1);
        Some(self.joined(other, ends, self.magnitude * other.magnitude, exponent_reach))
    }

    /// The hardware's reciprocal may be a whole ulp off, which counts as two roundings.
    fn reciprocal(self) -> Option<Self> {
        let [low, high] = self.bound().filter(|[low, high]| *low > 0.0 || *high < 0.0)?;
        let leaf = Self::leaf(&FloatSet::between(self.format, [high.recip(), low.recip()]))?;
        Some(Self {
            roundings: 2,
            exponent_reach: leaf.exponent_reach.max(self.exponent_reach),
            ..leaf
        })
    }

    fn bound(self) -> Option<[f64; 2]> {
        // The ends are computed in f64, so in that format they err as much again.
        let factor = if self.format == Format::F64 { 2.0 } else { 1.0 };
        let relative = factor * f64::from(self.roundings) * self.unit_error();
        let error = relative / (1.0 - relative) * self.magnitude;
        let is_in_range = self.exponent_reach < self.format.min_exponent().unsigned_abs()
            && self.magnitude + error < self.format.largest();
        (is_in_range && relative < 0.5).then(|| [self.ends[0] - error, self.ends[1] + error])
    }
}

impl Floats<'_> {
    pub fn regroup(
        &mut self,
        step: Regrouping,
        operands: &[StateValue],
        result: Kind,
    ) -> StateValue {
        if operands.iter().any(|operand| operand.is_poison()) {
            return StateValue::POISON;
        }
        let operand = |n: usize| self.nondets.expression(*operands.get(n)?);
        let both = operand(0).zip(operand(1));
        let expression = match step {
            Regrouping::Leaf(format) => {
                FloatSet::of(operands[0], Kind::Float(format), self.nondets)
                    .and_then(|numbers| Expression::leaf(&numbers))
            }
            Regrouping::Neg => {
                operand(0).map(|a| Expression { ends: [-a.ends[1], -a.ends[0]], ..a })
            }
            Regrouping::Add => {
                both.map(|(a, b)| a.plus(b, self.rules.may_flush(a.format.min(b.format))))
            }
            Regrouping::Mul => both.and_then(|(a, b)| a.times(b)),
            Regrouping::Reciprocal => operand(0).and_then(Expression::reciprocal),
            Regrouping::Bound(flags) => {
                let bound = operand(0).and_then(Expression::bound).zip(result.format());
                return bound.map_or(anything(flags), |(ends, format)| self.enclose(ends, format));
            }
        };
        expression.map_or(StateValue::UNDEF, |expression| self.nondets.of_expression(expression))
    }

    /// Regrouping may change the sign of a zero.
    fn enclose(&mut self, ends: [f64; 2], format: Format) -> StateValue {
        let [low, high] = ends.map(|end| format.round(end));
        let ends = [if low == 0.0 { -0.0 } else { low }, if high == 0.0 { 0.0 } else { high }];
        self.nondets.has_bounds = true;
        self.nondets.of_interval(Interval { format, ends })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_order_of_a_sum_of_products_lies_within_the_bound() {
        let (format, mut rng) = (Format::F16, fastrand::Rng::with_seed(0));
        let leaf = |value| Expression::leaf(&FloatSet::listing(format, [value])).unwrap();
        let mut bounded = 0;
        for _ in 0..500 {
            let [scale, terms @ ..] = [(); 5].map(|()| format.round(rng.f64() * 16.0 - 8.0));
            let sum = terms.map(leaf).into_iter().reduce(|a, b| a.plus(b, false)).unwrap();
            let Some([low, high]) = sum.times(leaf(scale)).unwrap().bound() else { continue };
            bounded += 1;
            assert!(high - low < 2.0, "the bound is of some use");
            for order in terms.into_iter().permutations(4) {
                let products = order.into_iter().map(|term| format.mul(term, scale));
                let result = products.reduce(|a, b| format.add(a, b)).unwrap();
                assert!((low..=high).contains(&result));
            }
        }
        assert!(bounded > 400);
    }
}
