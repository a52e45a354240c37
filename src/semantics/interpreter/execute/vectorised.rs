//! Loops over adjacent lanes that have no branch, so that the host runs several lanes in each step.
//!
//! Most integers of a kernel are indices: small, and not negative. For those, signed and unsigned
//! are the same and no flag can be broken, so one test for all lanes replaces those of each.

use std::iter::zip;
use std::ops::Range;

use itertools::izip;
use multiversion::multiversion;

use crate::languages::ir::Flags;
use crate::semantics::interpreter::integer::{IntOp, Integer, OverflowingOp, compare};

/// The product of two such numbers still fits into 63 bits.
const MOST_SMALL_BITS: u32 = 31;
/// A result that is not small, for a lane that has none.
const NO_RESULT: u64 = u64::MAX;

#[inline(always)]
fn all_bits(values: &[u64]) -> u64 {
    values.iter().fold(0, |all, bits| all | bits)
}

#[inline(always)]
fn are_small(values: &[u64], width: u32) -> bool {
    all_bits(values) >> MOST_SMALL_BITS.min(width - 1) == 0
}

/// Has its top bit set unless the number is below the end, which has to be at most 2⁶³.
#[inline(always)]
fn beyond(number: u64, end: u64) -> u64 {
    number | end.wrapping_sub(1).wrapping_sub(number)
}

/// Gives whether it has computed all lanes, none of which is then poison.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn on_indices(integer: &Integer, a: &[u64], b: &[u64], results: &mut [u64]) -> bool {
    use OverflowingOp::*;
    let &Integer { op, flags, width, result_width } = integer;
    if !(are_small(a, width) && are_small(b, width)) || flags.contains(Flags::EXACT) {
        return false;
    }
    // A macro, since a closure would not get this function's target features.
    macro_rules! each {
        (|$a:ident, $b:ident| $result:expr) => {
            for (result, &$a, &$b) in izip!(&mut *results, a, b) {
                *result = $result;
            }
        };
    }
    let counts = u64::from(width.min(32));
    match op {
        IntOp::Wrapping(Add) => each!(|a, b| a.wrapping_add(b)),
        IntOp::Wrapping(Sub) => each!(|a, b| a.wrapping_sub(b)),
        IntOp::Wrapping(Mul) => each!(|a, b| u64::from(a as u32) * u64::from(b as u32)),
        IntOp::Wrapping(Shl) => each!(|a, b| if b < counts { a << b } else { NO_RESULT }),
        IntOp::Shr(_) => each!(|a, b| if b < counts { a >> b } else { NO_RESULT }),
        IntOp::Div(_) => each!(|a, b| a.checked_div(b).unwrap_or(NO_RESULT)),
        IntOp::Rem(_) => each!(|a, b| a.checked_rem(b).unwrap_or(NO_RESULT)),
        IntOp::Or if flags.contains(Flags::DISJOINT) => {
            each!(|a, b| if a & b == 0 { a | b } else { NO_RESULT })
        }
        IntOp::Or => each!(|a, b| a | b),
        IntOp::And => each!(|a, b| a & b),
        IntOp::Xor => each!(|a, b| a ^ b),
        IntOp::Min(_) => each!(|a, b| a.min(b)),
        IntOp::Max(_) => each!(|a, b| a.max(b)),
        IntOp::Resize(_) => each!(|a, _b| a),
        IntOp::Compare(predicate) => {
            let holds = |a, b| u64::from(compare(predicate, a, b, 2));
            let outcomes = holds(0, 1) | holds(0, 0) << 1 | holds(1, 0) << 2;
            each!(|a, b| outcomes >> (u64::from(a >= b) + u64::from(a > b)) & 1);
            return true;
        }
        _ => return false,
    }
    all_bits(results) >> (result_width.min(64) - 1) == 0
}

/// Gives whether each pointer, with and without its index times the scale, lies in the extent.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn offset_within(
    extent: &Range<u64>,
    pointers: &[u64],
    indices: &[u64],
    index_width: u32,
    scale: u32,
    results: &mut [u64],
) -> bool {
    let (start, size, mut outside) = (extent.start, extent.end - extent.start, 0);
    for (result, &pointer, &index) in izip!(results, pointers, indices) {
        *result = pointer.wrapping_add(u64::from(index as u32) * u64::from(scale));
        outside |= pointer.wrapping_sub(start) | beyond(result.wrapping_sub(start), size);
    }
    outside >> 63 == 0 && are_small(indices, index_width)
}

/// If each number is one of the `count` from `first` on, all the bits that some number has.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn bits_if_within(numbers: &[u64], first: u64, count: u64) -> Option<u64> {
    let (mut all, mut outside) = (0, 0);
    for &number in numbers {
        all |= number;
        outside |= beyond(number.wrapping_sub(first), count);
    }
    (outside >> 63 == 0).then_some(all)
}

/// A bit for each of up to 64 numbers that equals the wanted one.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn equal_to(numbers: &[u64], wanted: u64) -> u64 {
    let mut equal = 0;
    for (position, &number) in zip(0_u64.., numbers) {
        equal |= u64::from(number == wanted) << position;
    }
    equal
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::ir::IntPredicate::*;
    use crate::semantics::interpreter::integer::Sign::*;
    use crate::support::bits::narrow::{mask, sign_extend};

    /// Mostly near a power of two, where things overflow.
    fn number(rng: &mut fastrand::Rng, width: u32) -> u64 {
        let power = 1_u64 << rng.u32(..width) >> [0, 2, 24][rng.usize(..3)];
        power.wrapping_add_signed(rng.i64(-2..3)) & mask(width)
    }

    #[test]
    fn what_is_computed_on_indices_is_what_the_exact_path_gives() {
        use {IntOp::*, OverflowingOp::*};
        let mut ops = vec![And, Or, Xor];
        ops.extend([Add, Sub, Mul, Shl].map(Wrapping));
        ops.extend([Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].map(Compare));
        ops.extend(
            [Div, Rem, Shr, Min, Max, Resize].iter().flat_map(|op| [Signed, Unsigned].map(op)),
        );
        let (mut rng, widths) = (fastrand::Rng::with_seed(0), [1, 2, 8, 16, 32, 33, 64]);
        for op in ops {
            let mut computed = 0;
            for _ in 0..2000 {
                let [width, other_width] = [(); 2].map(|()| widths[rng.usize(..widths.len())]);
                let result_width = match op {
                    Compare(_) => 1,
                    Resize(_) => other_width,
                    _ => width,
                };
                let flags = Flags::from_bits_truncate(rng.u32(..) as _);
                let integer = Integer { op, flags, width, result_width };
                let ([a, b], mut result) = ([(); 2].map(|()| number(&mut rng, width)), [0]);
                if on_indices(&integer, &[a], &[b], &mut result) {
                    computed += 1;
                    let exact = integer.of_exact([a.into(), b.into(), 0]);
                    assert_eq!(Some(result[0].into()), exact, "{integer:?} {a} {b}");
                }
            }
            assert!(computed > 20, "{op:?}");
        }
    }

    #[test]
    fn a_pointer_is_moved_only_within_its_extent() {
        let (mut rng, mut moved) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..20_000 {
            let start = number(&mut rng, 63);
            let extent = start..start + number(&mut rng, 40);
            let pointer = start.wrapping_add_signed(sign_extend(number(&mut rng, 64), 64));
            let (width, scale) = ([8, 32, 64][rng.usize(..3)], number(&mut rng, 32) as u32);
            let (index, mut result) = (number(&mut rng, width), [0]);
            if offset_within(&extent, &[pointer], &[index], width, scale, &mut result) {
                moved += 1;
                let distance = i128::from(sign_extend(index, width)) * i128::from(scale);
                assert_eq!(i128::from(result[0]), i128::from(pointer) + distance);
                assert!(extent.contains(&pointer) && extent.contains(&result[0]));
            }
            let is_within = bits_if_within(&[pointer], start, extent.end - start).is_some();
            assert_eq!(is_within, extent.contains(&pointer));
        }
        assert!(moved > 500);
    }
}
