//! What one lane computes from the bits of its operands.
//!
//! | A function of | Gets                                      | Gives                            |
//! |---------------|-------------------------------------------|----------------------------------|
//! | integers      | each source extended to 128 bits          | the exact result, not yet cut    |
//! | floats        | each source as an `f64`, flushed by mode  | an `f64`, not yet rounded        |
//!
//! A [`Formula`] does the rest: carries, saturation, rounding, flushing and output modifiers.

mod basic;
pub(super) mod division;
pub(super) mod float;
mod formula;
pub(super) mod integer;
pub(super) mod nan;
mod sheet;
mod simple;

pub(super) use basic::Basic;
pub(super) use formula::{Denormals, Flag, FloatFunction, Formula, Function, IntegerFunction};
pub(super) use sheet::Sheet;
pub(super) use simple::Simple;

use super::mode::ModeRegister;
use super::{Assumption, Assumptions};
use crate::isa::chip::Chip;
use crate::isa::float::Format;
use crate::support::bits::narrow::mask;

/// How an operand's bits are understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    /// A carry, or the outcome of a comparison.
    Flag,
    /// Also an unsigned number.
    Bits(u32),
    Signed(u32),
    Float(Format),
}

impl Type {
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
pub(super) struct Alu {
    pub chip: Chip,
    pub mode: ModeRegister,
    doubted: Option<Assumption>,
    relied_on: Assumptions,
}

impl Alu {
    pub fn new(chip: Chip, mode: ModeRegister, doubted: Option<Assumption>) -> Self {
        Self { chip, mode, doubted, relied_on: Assumptions::default() }
    }

    pub fn relied_on(&self) -> Assumptions {
        self.relied_on
    }

    /// Ask only where the answer decides a value.
    pub fn assumes(&mut self, assumption: Assumption) -> bool {
        self.relied_on = self.relied_on.with(assumption);
        self.doubted != Some(assumption)
    }

    /// The first value if the assumption holds, and the second if not.
    pub fn either(&mut self, assumption: Assumption, assumed: f64, otherwise: f64) -> f64 {
        let differ = assumed.to_bits() != otherwise.to_bits() && !assumed.is_nan();
        if differ && !self.assumes(assumption) { otherwise } else { assumed }
    }
}
