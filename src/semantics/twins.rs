//! The lanes of a load that have the same address as a lower lane, and so need no access.
//!
//! Only the neighbours in a tile of 16 columns are asked, since those mostly share one.

use std::iter::zip;

use multiversion::multiversion;

const COLUMNS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Twins {
    /// The lanes that equal the one before, and those that equal the one a row before.
    of_previous: u64,
    of_above: u64,
}

impl Twins {
    #[inline]
    pub fn among(pointers: &[u64], lanes: u64) -> Self {
        let [of_previous, of_above] = equal_to_lower(pointers);
        Self {
            of_previous: of_previous & lanes & lanes << 1,
            of_above: of_above & lanes & lanes << COLUMNS,
        }
    }

    pub fn lanes(self) -> u64 {
        self.of_previous | self.of_above
    }

    /// Those that are a twin of one of these.
    pub fn of(self, lanes: u64) -> u64 {
        self.of_previous & lanes << 1 | self.of_above & lanes << COLUMNS
    }

    /// Gives each of `lanes` the value of its twin, a run of them at a time.
    #[inline]
    pub fn copy(self, values: &mut [u64], mut lanes: u64) {
        debug_assert_eq!(lanes & !self.lanes(), 0);
        while lanes != 0 {
            let start = lanes.trailing_zeros() as usize;
            let run = |twins: u64| ((twins & lanes) >> start).trailing_ones() as usize;
            let (beside, below) = (run(self.of_previous), run(self.of_above).min(COLUMNS));
            if beside >= below {
                let value = values[start - 1];
                values[start..start + beside].fill(value);
            } else {
                values.copy_within(start - COLUMNS..start - COLUMNS + below, start);
            }
            lanes &= !(u64::MAX >> (64 - beside.max(below)) << start);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn equal_to_lower(pointers: &[u64]) -> [u64; 2] {
    let mut masks = [0; 2];
    for (mask, distance) in zip(&mut masks, [1, COLUMNS]) {
        let pairs = zip(pointers, pointers.get(distance..).unwrap_or_default()).enumerate();
        *mask =
            pairs.fold(0, |equal, (lane, (a, b))| equal | u64::from(a == b) << lane) << distance;
    }
    masks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::bits::ones;

    #[test]
    fn each_twin_gets_the_value_of_its_address() {
        let mut rng = fastrand::Rng::with_seed(0);
        for round in 0..500 {
            let patterns = |lane: u64| [lane / 16, lane % 16, lane / 3 % 2, 7][round % 4];
            let pointers: Vec<_> =
                (0..64).map(|lane| patterns(lane) + u64::from(rng.u8(..9) == 0)).collect();
            let lanes = rng.u64(..) | rng.u64(..) | rng.u64(..);
            let (twins, mut values) = (Twins::among(&pointers, lanes), [u64::MAX; 64]);
            ones(lanes & !twins.lanes()).for_each(|lane| values[lane] = pointers[lane]);
            twins.copy(&mut values, twins.lanes());
            assert!(twins.lanes() != 0 && ones(lanes).all(|lane| values[lane] == pointers[lane]));
        }
    }
}
