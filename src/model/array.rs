//! The contents of a buffer, as a user gives and gets them.

use std::fmt;

use crate::isa::float::Format;
use crate::support::bits::sign_extend;
use crate::support::text::join;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ElementType {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

impl ElementType {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::F16 | Self::Bf16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 => 8,
        }
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::Bf16 => Some(Format::Bf16),
            Self::F32 => Some(Format::F32),
            Self::F64 => Some(Format::F64),
            _ => None,
        }
    }

    /// The value of these bits, unless it is a float.
    pub fn integer(self, bits: u64) -> Option<i128> {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Some(sign_extend(bits.into(), 8 * self.bytes() as u32))
            }
            _ => self.format().is_none().then_some(bits.into()),
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        match self.format() {
            Some(format) => format.decode(bits),
            None => self.integer(bits).unwrap_or_default() as f64,
        }
    }

    pub fn decimal(self, bits: u64) -> String {
        match self.format() {
            Some(format) => format.decimal(bits),
            None => self.integer(bits).unwrap_or_default().to_string(),
        }
    }

    /// The bits of each element in these bytes.
    pub fn elements(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        bytes.chunks_exact(self.bytes()).map(number)
    }
}

/// Such as `f32[16,64]`. Rows lie one after another, as in C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ArrayType {
    pub element: ElementType,
    pub shape: Vec<u64>,
}

impl ArrayType {
    pub fn of_length(element: ElementType, length: usize) -> Self {
        Self { element, shape: vec![length as u64] }
    }

    /// It saturates.
    pub fn bytes(&self) -> u64 {
        self.shape.iter().copied().fold(self.element.bytes() as u64, u64::saturating_mul)
    }

    /// The subscripts of the element with this number.
    pub fn subscripts(&self, mut number: u64) -> Vec<u64> {
        let mut subscripts = self.shape.clone();
        for length in subscripts.iter_mut().rev() {
            (*length, number) = (number % *length, number / *length);
        }
        subscripts
    }
}

impl fmt::Display for ArrayType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}[{}]", self.element, join(&self.shape, ","))
    }
}

/// What a file holds. A raw one has no type.
#[derive(Clone, Debug)]
pub(crate) struct ArrayData {
    pub ty: Option<ArrayType>,
    pub bytes: Vec<u8>,
}
