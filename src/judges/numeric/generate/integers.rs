//! Draws integers: mostly at the boundaries where carries, signs and narrow multiplies go wrong.

use fastrand::Rng;

use crate::support::bits::mask;

/// Those of the hardware's operations, whether or not the code has such a type.
const NATIVE_WIDTHS: [u32; 5] = [8, 16, 24, 32, 64];

/// Only the lowest `width` bits count. `other` is the width of any type that occurs.
pub(super) fn extreme(rng: &mut Rng, width: u32, other: u32) -> u128 {
    let narrow = match rng.u8(..3) {
        0 => width,
        1 => other.min(width),
        _ => NATIVE_WIDTHS[rng.usize(..NATIVE_WIDTHS.len())].min(width),
    };
    let magnitude = match rng.u8(..16) {
        0..5 => return rng.u128(..),
        5..7 => rng.u128(..3),
        7 => rng.u128(..70),
        8..11 => (mask(narrow - u32::from(rng.bool()))).wrapping_add_signed(rng.i128(-1..=2)),
        11 => 1 << rng.u32(..width),
        12 => rng.u128(..) & mask(narrow),
        // Each part at a boundary of its own, for packed operations and for carries between words.
        13 if narrow < width => {
            let part = |rng: &mut Rng| extreme(rng, narrow, narrow) & mask(narrow);
            return (0..width).step_by(narrow as usize).fold(0, |all, low| all | part(rng) << low);
        }
        _ => rng.u128(..) & mask(rng.u32(1..=width)),
    };
    if rng.u8(..3) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

/// Fit to be a size, a count or an index, in a launch of this many work-items.
pub(super) fn ordinary(rng: &mut Rng, work_items: u32) -> u128 {
    let work_items = u128::from(work_items);
    match rng.u8(..12) {
        0 => 0,
        1..6 => rng.u128(1..=9),
        6 | 7 => [4, 8, 16, 32][rng.usize(..4)],
        8 | 9 => rng.u128(1..=40),
        _ => (work_items + rng.u128(..5)).saturating_sub(2),
    }
}

/// From `start` up to `end`, which may wrap. The two ends come up often.
pub(super) fn within(rng: &mut Rng, [start, end]: [u64; 2], width: u32) -> u128 {
    let length = u128::from(end.wrapping_sub(start)) & mask(width);
    let step = match rng.u8(..8) {
        _ if length == 0 => rng.u128(..),
        0 => 0,
        1 => length - 1,
        _ => rng.u128(..length),
    };
    u128::from(start).wrapping_add(step)
}
