//! The integer functions that take more than a line. RDNA3 16.1, 16.3 and 16.12.

use super::nan;
use crate::isa::float::Format;
use crate::support::bits::{mask, sign_extend};

/// Shifts use only the low bits of their count.
#[inline]
pub fn count(source: i128, bits: u32) -> u32 {
    source as u32 & (bits - 1)
}

pub fn low_ones(width: u32) -> i128 {
    mask(width).cast_signed()
}

pub fn unsigned_field(value: i128, lowest: u32, width: u32) -> i128 {
    value >> lowest & low_ones(width)
}

pub fn signed_field(value: i128, lowest: u32, width: u32) -> i128 {
    if width == 0 { 0 } else { sign_extend((value >> lowest).cast_unsigned(), width) }
}

/// A scalar field extract has its width above its offset.
pub fn packed_width(source: i128) -> u32 {
    (source >> 16) as u32 & 0x7f
}

pub fn reversed([a, ..]: [i128; 4], bits: u32) -> i128 {
    ((a as u64).reverse_bits() >> (64 - bits)).into()
}

/// -1 if no bit is set.
pub fn leading_zeros(value: i128, bits: u32) -> i128 {
    if value == 0 { -1 } else { (value.leading_zeros() + bits - 128).into() }
}

/// -1 if all bits are alike.
pub fn leading_signs([a, ..]: [i128; 4], bits: u32) -> i128 {
    leading_zeros(if a < 0 { !a } else { a }, bits)
}

/// -1 if no bit is set.
pub fn trailing_zeros(value: i128) -> i128 {
    if value == 0 { -1 } else { value.trailing_zeros().into() }
}

pub fn ones_below(value: i128, position: i128) -> i128 {
    (value & low_ones(position as u32)).count_ones().into()
}

/// Joins `count` parts of `width` bits each, lowest first.
fn joined(count: u32, width: u32, part: impl Fn(u32) -> i128) -> i128 {
    (0..count).map(|index| (part(index) & low_ones(width)) << (width * index)).sum()
}

/// One bit for each four, or all four, set if any of them is.
pub fn any_in_quads(value: i128, width: u32) -> i128 {
    joined(16, width, |quad| -i128::from(value >> (4 * quad) & 15 != 0))
}

pub fn each_bit_twice([a, ..]: [i128; 4], _: u32) -> i128 {
    joined(32, 2, |bit| -(a >> bit & 1))
}

/// Each byte of `selectors` picks a byte of the pair, the sign of one of its halves, or a constant.
pub fn permute([high, low, selectors, _]: [i128; 4], _: u32) -> i128 {
    let pair = high << 32 | low;
    joined(4, 8, |index| match byte(selectors, index) {
        selector @ 0..8 => pair >> (8 * selector),
        selector @ 8..12 => -(pair >> (16 * (selector - 8) + 15) & 1),
        12 => 0,
        _ => 0xff,
    })
}

/// The first source chooses the upper half of the table.
pub fn by_truth_table([a, b, c, table]: [i128; 4], _: u32) -> i128 {
    let literal = |source: i128, is_set| if is_set == 0 { !source } else { source };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |sum, row| sum | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1))
}

fn byte(value: i128, index: u32) -> i128 {
    value >> (8 * index) & 0xff
}

/// Each byte of a word, brought into the range of four bits.
pub fn saturated_nibbles(word: i128, is_signed: bool) -> i128 {
    joined(4, 4, |index| match byte(word, index) {
        value if is_signed => i128::from(value as i8).clamp(-8, 7) & 15,
        value => value.min(15),
    })
}

/// The third source says for each byte whether a half rounds up.
pub fn byte_averages([a, b, c, _]: [i128; 4], _: u32) -> i128 {
    joined(4, 8, |index| (byte(a, index) + byte(b, index) + (byte(c, index) & 1)) >> 1)
}

/// The sum of the absolute differences of the parts of two words.
pub fn differences(a: i128, b: i128, width: u32) -> i128 {
    let part = |value, index| unsigned_field(value, width * index, width);
    (0..32 / width).map(|index| (part(a, index) - part(b, index)).abs()).sum()
}

/// Leaves out the bytes in which the reference is zero.
pub fn masked_differences(a: i128, reference: i128) -> i128 {
    let counted = joined(4, 8, |index| -i128::from(byte(reference, index) != 0));
    differences(a & counted, reference, 8)
}

/// Four sums of 16 bits, of the first source at four byte offsets.
pub fn sliding([a, b, sums, _]: [i128; 4], sum: fn(i128, i128) -> i128) -> i128 {
    joined(4, 16, |index| sum(a >> (8 * index), b) + (sums >> (16 * index)))
}

/// Bits 0 and 1 of `signs` make the parts of the first and the second source signed.
pub fn dot([a, b, addend, _]: [i128; 4], width: u32, signs: i128) -> i128 {
    let part = |value, index, sign| match signs & sign {
        0 => unsigned_field(value, width * index, width),
        _ => signed_field(value, width * index, width),
    };
    addend + (0..32 / width).map(|index| part(a, index, 1) * part(b, index, 2)).sum::<i128>()
}

/// Clamps each of two numbers, and packs them into two bytes.
pub fn saturated_bytes(pair: [i128; 2], lowest: i128) -> i128 {
    joined(2, 8, |index| pair[index as usize].clamp(lowest, lowest + 255))
}

/// Whether a float is in one of the classes that the second source lists. RDNA3 16.9.
pub fn is_in_class([a, classes, ..]: [i128; 4], bits: u32) -> i128 {
    let format = match bits {
        16 => Format::F16,
        32 => Format::F32,
        _ => Format::F64,
    };
    let value = nan::widen(format, a as u64);
    // The classes run from -∞ to +∞, with the zeros in the middle.
    let from_zero = match value {
        0.0 => 0,
        _ if format.is_denormal(value) => 1,
        _ if value.is_finite() => 2,
        _ => 3,
    };
    let class = match value {
        _ if value.is_nan() => u32::from(!nan::is_signalling(value)),
        _ if value.is_sign_negative() => 5 - from_zero,
        _ => 6 + from_zero,
    };
    classes >> class & 1
}
