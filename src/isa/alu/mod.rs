//! What one lane computes from the bits of its operands.
//!
//! | A function of | Gets                                      | Gives                            |
//! |---------------|-------------------------------------------|----------------------------------|
//! | integers      | each source extended to 128 bits          | the exact result, not yet cut    |
//! | floats        | each source as an `f64`, flushed by mode  | an `f64`, not yet rounded        |
//!
//! A [`Formula`] does the rest: carries, saturation, rounding, flushing and output modifiers.

mod atomic;
mod basic_float;
mod basic_integer;
mod buffer;
mod coefficients;
pub(super) mod conversion;
pub(super) mod division;
pub(super) mod float;
mod formula;
pub(super) mod integer;
mod measured;
pub(crate) mod nan;
#[cfg(test)]
mod tests;

pub(crate) use atomic::{AtomicUnit, AtomicUpdate};
pub(crate) use basic_float::BasicFloat;
pub(crate) use basic_integer::BasicInteger;
pub(crate) use buffer::LaneBuffer;
pub(crate) use conversion::{ScaleSelection, SmallConversion};
pub(crate) use formula::{AluFunction, DenormalRule, FlagOutput, Formula};

use super::assumption::{Assumption, Assumptions};
use super::chip::Chip;
use super::float::Format;
use super::mode::ModeRegister;
use crate::support::bits::narrow::mask;

/// Also gets the width of the widest operand. The fourth source is a carry or the like.
pub(crate) type IntegerFunction = fn([i128; 4], u32) -> i128;
/// Also gets the format of the result, or else that of the first source.
pub(crate) type FloatFunction = fn(&mut Alu, Format, [f64; 4]) -> f64;

/// How an operand's bits are understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    /// A carry, or the outcome of a comparison.
    Flag,
    /// Also an unsigned number.
    Bits(u32),
    Signed(u32),
    Float(Format),
}

impl ValueType {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Flag => 1,
            Self::Bits(bits) | Self::Signed(bits) => bits,
            Self::Float(format) => format.bits(),
        }
    }

    #[inline]
    pub fn format(self) -> Option<Format> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    /// As it ends a mnemonic.
    pub(super) fn suffix(self) -> String {
        match self {
            Self::Float(Format::Bf16) => "bf16".to_owned(),
            Self::Float(format) => format!("f{}", format.bits()),
            Self::Signed(bits) => format!("i{bits}"),
            _ => format!("u{}", self.bits()),
        }
    }

    /// Zero unless it is a signed integer.
    #[inline]
    fn sign_bit(self) -> u64 {
        if let Self::Signed(bits) = self { 1 << (bits - 1) } else { 0 }
    }

    /// From its bits to their value. It has no branch, so it is cheap to apply to each lane.
    #[inline]
    pub fn extension(self) -> impl Fn(u64) -> i128 {
        let sign = self.sign_bit();
        move |bits| i128::from(bits ^ sign) - i128::from(sign)
    }

    /// The nearest integer that the type can hold.
    pub fn saturate(self, value: i128) -> i128 {
        match self {
            Self::Signed(bits) => value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            _ => value.clamp(0, mask(self.bits()).into()),
        }
    }
}

/// What a result depends on, apart from the operands.
pub(crate) struct Alu {
    pub chip: Chip,
    pub mode: ModeRegister,
    negated: Option<Assumption>,
    relied_on: Assumptions,
}

impl Alu {
    pub fn new(chip: Chip, mode: ModeRegister, negated: Option<Assumption>) -> Self {
        Self { chip, mode, negated, relied_on: Assumptions::default() }
    }

    pub fn relied_on(&self) -> Assumptions {
        self.relied_on
    }

    /// Ask only where the answer decides a value.
    pub fn assumes(&mut self, assumption: Assumption) -> bool {
        self.relied_on = self.relied_on.with(assumption);
        self.negated != Some(assumption)
    }

    /// The first value if the assumption holds, and the second if not.
    pub fn either(&mut self, assumption: Assumption, assumed: f64, otherwise: f64) -> f64 {
        let differ = assumed.to_bits() != otherwise.to_bits() && !assumed.is_nan();
        if differ && !self.assumes(assumption) { otherwise } else { assumed }
    }
}
