//! Carries floats to and from `f64` with all their bits. A host conversion would quiet a NaN.

use crate::isa::float::Format;
use crate::support::bits::narrow::mask;

const QUIET_BIT: u64 = 1 << 51;
const FRACTION_BITS: u32 = 52;

/// What an invalid operation gives: `0xffc00000` in f32.
pub const INVALID: f64 = f64::from_bits(0xfff8 << 48);

pub fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET_BIT == 0
}

pub fn quiet(nan: f64) -> f64 {
    f64::from_bits(nan.to_bits() | QUIET_BIT)
}

/// The NaN that arithmetic on these sources gives.
pub fn propagated(sources: &[f64]) -> f64 {
    sources.iter().copied().find(|source| source.is_nan()).map_or(INVALID, quiet)
}

#[inline]
pub fn widen(format: Format, bits: u64) -> f64 {
    let value = format.decode(bits);
    if !value.is_nan() {
        return value;
    }
    let fraction_bits = format.precision() - 1;
    let sign = bits >> (format.bits() - 1) << 63;
    let fraction = (bits & mask(fraction_bits)) << (FRACTION_BITS - fraction_bits);
    f64::from_bits(sign | f64::INFINITY.to_bits() | fraction)
}

/// Of a value that the format can hold. A NaN keeps the top of its payload.
#[inline]
pub fn narrow(format: Format, value: f64) -> u64 {
    if !value.is_nan() {
        return format.encode(value);
    }
    let sign = value.to_bits() >> 63 << (format.bits() - 1);
    let dropped = FRACTION_BITS + 1 - format.precision();
    sign | format.encode(f64::INFINITY) | (value.to_bits() & mask(FRACTION_BITS)) >> dropped
}
