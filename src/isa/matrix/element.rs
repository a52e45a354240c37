//! The types of a matrix's elements. Every value of each is exact in an `f64`.

use crate::isa::float::Format;
use crate::isa::float::small::SmallFormat;
use crate::support::bits::narrow::{mask, sign_extend};

/// The low bits of an f32 that an xf32 lacks.
const XF32_IGNORED: u64 = 0x1fff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatrixElement {
    Float(Format),
    /// An f32 of which only ten bits of the fraction count.
    Xf32,
    Small(SmallFormat),
    Signed(u32),
    Unsigned(u32),
}

impl MatrixElement {
    pub fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Xf32 => 32,
            Self::Small(format) => format.bits(),
            Self::Signed(bits) | Self::Unsigned(bits) => bits,
        }
    }

    /// The format in which the IR can have it.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) => Some(format),
            Self::Xf32 => Some(Format::F32),
            _ => None,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Signed(_) | Self::Unsigned(_))
    }

    /// Of the smallest normal number.
    pub(super) fn min_exponent(self) -> i32 {
        match self {
            Self::Small(format) => format.min_exponent(),
            _ => self.format().map_or(0, Format::min_exponent),
        }
    }

    /// Bits above the element's are ignored.
    #[inline]
    pub(super) fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Float(format) => format.decode(bits),
            Self::Xf32 => Format::F32.decode(bits & !XF32_IGNORED),
            Self::Small(format) => format.decode(bits as u8),
            Self::Signed(width) => sign_extend(bits, width) as f64,
            Self::Unsigned(width) => (bits & mask(width)) as f64,
        }
    }

    /// Of a result. An integer wraps, and every NaN is the negative quiet one.
    #[inline]
    pub(super) fn encode(self, value: f64) -> u64 {
        match self.format() {
            Some(format) => format.encode(value) | u64::from(value.is_nan()) << (self.bits() - 1),
            None => (value as i64).cast_unsigned() & mask(self.bits()),
        }
    }
}
