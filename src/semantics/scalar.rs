//! The types of single lanes, and what the IR and the ISA share about them.

use std::cmp::Ordering;

use super::float::Format;
use crate::model::Flushing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Float(Format),
    /// Of this many bits, up to 64.
    Int(u32),
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Int(bits) => bits,
        }
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) => Some(format),
            Self::Int(_) => None,
        }
    }

    pub fn decode(self, bits: u64) -> Datum {
        self.format()
            .map_or(Datum(bits & mask(self.bits())), |format| Datum::of(format.decode(bits)))
    }

    pub fn encode(self, datum: Datum) -> u64 {
        self.format().map_or(datum.0 & mask(self.bits()), |format| format.encode(datum.float()))
    }
}

/// An integer's bits, or a float of any format as the bits of an `f64`. All NaNs are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Datum(pub u64);

impl Datum {
    pub fn of(float: f64) -> Self {
        Self(if float.is_nan() { f64::NAN } else { float }.to_bits())
    }

    pub fn float(self) -> f64 {
        f64::from_bits(self.0)
    }
}

pub(crate) fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}

/// The outcomes of a comparison that make it true.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Predicate {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Predicate {
    /// False for NaNs. Both the IR's and the ISA's names are understood.
    pub fn ordered(name: &str) -> Option<Self> {
        let [less, equal, greater] = match name {
            "lt" => [true, false, false],
            "le" => [true, true, false],
            "eq" => [false, true, false],
            "ge" => [false, true, true],
            "gt" => [false, false, true],
            "ne" | "lg" => [true, false, true],
            "o" | "ord" => [true; 3],
            "false" => [false; 3],
            _ => return None,
        };
        Some(Self { less, equal, greater, unordered: false })
    }

    pub fn or_unordered(self) -> Self {
        Self { unordered: true, ..self }
    }

    pub fn negated(self) -> Self {
        Self {
            less: !self.less,
            equal: !self.equal,
            greater: !self.greater,
            unordered: !self.unordered,
        }
    }

    pub fn holds(self, outcome: Option<Ordering>) -> bool {
        match outcome {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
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
