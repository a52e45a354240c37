//! The floats of up to 64 lanes at once.
//!
//! Once the format is fixed, no loop here has a branch, so the compiler vectorises them. Each is
//! built for several widths of vector, and the host's widest is picked at run time. They are
//! `for` loops, since a closure would be a call for each lane.

use std::iter::zip;

use multiversion::multiversion;

use super::{Format, power_of_two};

/// Repeats its body for each format, so that in each copy the format is a constant.
macro_rules! for_constant {
    ($format:ident, $body:expr) => {
        for_constant!($format, $body, Bf16 F16 F32 F64)
    };
    ($format:ident, $body:expr, $($name:ident)*) => {
        match $format {
            $(Format::$name => {
                let $format = Format::$name;
                $body
            })*
        }
    };
}

/// Which numbers are usual besides the normal ones. A NaN never is.
#[derive(Clone, Copy)]
pub(crate) struct Usual {
    /// With the least normal number, which may be a denormal one rounded up.
    pub denormals: bool,
    pub zeros_and_infinities: bool,
}

/// A mask of the other lanes.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn unusual(format: Format, usual: Usual, values: &[f64]) -> u64 {
    // Magnitudes are ordered as their bits are, with the NaNs above infinity.
    let least_normal = power_of_two(format.min_exponent()).to_bits();
    let lowest = if usual.denormals { 1 } else { least_normal + 1 };
    let highest = if usual.zeros_and_infinities { f64::INFINITY } else { f64::MAX }.to_bits();
    let spared = if usual.zeros_and_infinities { 0 } else { lowest };
    // Mostly there is none, which takes a third of the time to find out.
    let (least, mut any_outside) = (if (spared, lowest) == (0, 1) { 0 } else { lowest }, 0);
    for value in values {
        let magnitude = value.abs().to_bits();
        any_outside |= highest.wrapping_sub(magnitude) | magnitude.wrapping_sub(least);
    }
    if any_outside >> 63 == 0 {
        return 0;
    }
    let mut lanes = 0;
    for (lane, value) in values.iter().enumerate() {
        let magnitude = value.abs().to_bits();
        let is_outside = (magnitude < lowest) | (magnitude > highest);
        lanes |= u64::from(is_outside & (magnitude != spared)) << lane;
    }
    lanes
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn decode(format: Format, bits: &[u64], values: &mut [f64]) {
    for_constant!(
        format,
        for (to, &bits) in zip(values, bits) {
            *to = format.decode(bits)
        }
    );
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn encode(format: Format, values: &[f64], bits: &mut [u64]) {
    for_constant!(
        format,
        for (to, &value) in zip(bits, values) {
            *to = format.encode(value)
        }
    );
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn round(format: Format, values: &mut [f64]) {
    for_constant!(
        format,
        for value in values {
            *value = format.round(*value)
        }
    );
}

/// Adds the products of `a` and `b` to `sums`, and rounds once.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn fma(format: Format, a: &[f64], b: &[f64], sums: &mut [f64]) {
    for_constant!(
        format,
        for ((&a, &b), c) in zip(zip(a, b), sums) {
            *c = format.fma(a, b, *c)
        }
    );
}
