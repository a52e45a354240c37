//! Boundary values in all pairs, as in combinatorial testing.
//!
//! The rows are those of an orthogonal array of strength two: any two of up to eight inputs get
//! each pair of seven boundary values in exactly one of 49 rows.

use crate::semantics::interpreter::Kind;
use crate::support::bits::mask;

/// It has to be a prime.
const LEVELS: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::judges::numeric) struct CornerRow(u32);

impl CornerRow {
    /// The rows in which most inputs are zero come last.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LEVELS * LEVELS).rev().map(Self)
    }

    fn level(self, column: u32) -> usize {
        let (start, step) = (self.0 % LEVELS, self.0 / LEVELS);
        match column % (LEVELS + 1) {
            LEVELS => step as usize,
            column => ((start + column * step) % LEVELS) as usize,
        }
    }

    /// For the input with that number. Only the bits of its type count.
    pub(super) fn value(self, column: u32, kind: Kind) -> u128 {
        let Some(format) = kind.format() else {
            // llc has 24-bit forms of division and multiplication, and code extends from 16 bits.
            let lowest = |width: u32| !mask(width.min(kind.bits()) - 1);
            let narrower = if kind.bits() > 32 { [32, 24] } else { [24, 16] }.map(lowest);
            let [least, most] = [lowest(kind.bits()), !lowest(kind.bits())];
            return [0, 1, u128::MAX, least, most, narrower[0], narrower[1]][self.level(column)];
        };
        let values = [0.0, -0.0, -1.0, format.ulp(0.0), format.largest(), f64::INFINITY, f64::NAN];
        format.encode(values[self.level(column)]).into()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn any_two_inputs_get_each_pair_of_levels() {
        for [a, b] in (0..=LEVELS).array_combinations() {
            assert!(CornerRow::all().map(|row| (row.level(a), row.level(b))).all_unique());
        }
    }
}
