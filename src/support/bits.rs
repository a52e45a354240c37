//! Fields and masks of integers.

use std::ops::Range;

/// The lowest `bits` bits, of 0 to 128.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// Reads the lowest `bits` bits, of 1 to 128, as a signed number.
pub(crate) fn sign_extend(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)).cast_signed() >> (128 - bits)
}

/// The positions of the set bits, lowest first: the active lanes of a mask.
pub(crate) fn ones(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// From the lowest set bit to the highest.
#[inline]
pub(crate) fn span(mask: u64) -> Range<usize> {
    let end = 64 - mask.leading_zeros() as usize;
    (mask.trailing_zeros() as usize).min(end)..end
}

/// The positions of the set bits, if there are some and no gap lies between them.
#[inline]
pub(crate) fn adjacent(mask: u64) -> Option<Range<usize>> {
    let lowest = mask & mask.wrapping_neg();
    (mask != 0 && mask.wrapping_add(lowest) & mask == 0).then(|| span(mask))
}

/// For numbers of 1 to 64 bits, as the machine has them. These take one instruction.
pub(crate) mod narrow {
    #[inline(always)]
    pub(crate) fn mask(bits: u32) -> u64 {
        u64::MAX >> (64 - bits)
    }

    #[inline(always)]
    pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
        (value << (64 - bits)).cast_signed() >> (64 - bits)
    }
}
