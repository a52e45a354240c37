//! The float mode, and the masks of numbers that fit one lane's 64 bits.

use super::float::Format;
use crate::model::Flushing;

/// The lowest `bits` bits, of 1 to 64.
pub(crate) fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}

/// The floating-point mode in which a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub f32: Flushing,
    pub others: Flushing,
    pub ieee_bit: bool,
    /// `clamp` turns a NaN into zero.
    pub clamps_nan: bool,
}

impl Mode {
    pub fn flushing(self, format: Format) -> Flushing {
        if format == Format::F32 { self.f32 } else { self.others }
    }
}
