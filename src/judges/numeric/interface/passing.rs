//! How a value is cut into the 32-bit words that registers and stack slots hold.
//!
//! This follows `SITargetLowering::getVectorTypeBreakdownForCallingConv`.

use smallvec::SmallVec;

use crate::isa::float::Format;
use crate::languages::ir::{Attributes, Type};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Gpr;
use crate::semantics::interpreter::Kind;
use crate::semantics::interpreter::layout::{ScalarPart, members, parts};
use crate::support::bits::{mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Register(Gpr),
    /// At this private address.
    Memory(u32),
}

/// Some bits of a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct WordField {
    pub word: Word,
    pub shift: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coding {
    Bits,
    ZeroExtended,
    SignExtended,
    /// SelectionDAG widens 16-bit floats on chips without 16-bit math.
    AsF32(Format),
}

/// Where one scalar travels.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub kind: Kind,
    pub coding: Coding,
    /// From the lowest bits up. All but the last are whole words.
    pub fields: SmallVec<[WordField; 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Splitter {
    pub packs_halves: bool,
    pub widens_halves: bool,
}

/// Hands out the next word, and is told whether the register's type is a float's.
pub(super) type Words<'w> = &'w mut dyn FnMut(bool) -> Option<Word>;

/// The scalars and vectors that a type is made of.
pub(super) fn leaves(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::Array(..) | Type::Struct { .. } => {
            members(ty).flat_map(|(it, _)| leaves(it)).collect()
        }
        _ => vec![ty],
    }
}

impl Splitter {
    /// `None` if the words run out.
    pub fn cut(
        self,
        leaf: &Type,
        attributes: &Attributes,
        next: Words,
    ) -> Result<Option<Vec<Placement>>, Unmodelled> {
        let is_vector = matches!(leaf, Type::Vector(2.., _));
        // llc packs the bits of such lanes together, in a way that no document describes.
        if is_vector && matches!(leaf.element(), Type::Int(bits @ 33..) if bits % 32 != 0) {
            return Err(Unmodelled::new(format!("passing `{leaf}`")));
        }
        let (mut placements, mut half_used) = (Vec::new(), None);
        for ScalarPart { kind, .. } in parts(leaf)? {
            let is_packed = is_vector && kind.bits() == 16 && self.packs_halves;
            let coding = match kind {
                Kind::Float(format) if format.bits() == 16 && self.widens_halves => {
                    Coding::AsF32(format)
                }
                Kind::Int(..32) if attributes.has("zeroext") => Coding::ZeroExtended,
                Kind::Int(..32) if attributes.has("signext") => Coding::SignExtended,
                _ => Coding::Bits,
            };
            let is_float = match kind.format() {
                Some(Format::Bf16) => !is_packed,
                format => format.is_some_and(|format| format != Format::F64),
            };
            let width = if coding == Coding::Bits { kind.bits() } else { 32 };
            let fields: Option<SmallVec<_>> = match half_used.take() {
                Some(word) => Some([WordField { word, shift: 16, bits: 16 }].into_iter().collect()),
                None => (0..width)
                    .step_by(32)
                    .map(|low| {
                        Some(WordField {
                            word: next(is_float)?,
                            shift: 0,
                            bits: (width - low).min(32),
                        })
                    })
                    .collect(),
            };
            let Some(fields): Option<SmallVec<[WordField; 2]>> = fields else { return Ok(None) };
            half_used = (is_packed && fields[0].shift == 0).then_some(fields[0].word);
            placements.push(Placement { kind, coding, fields });
        }

        Ok(Some(placements))
    }
}

impl WordField {
    /// Moves the lowest of these bits into it.
    pub fn place(self, bits: u32) -> u32 {
        (bits & u32::MAX >> (32 - self.bits)) << self.shift
    }
}

impl Placement {
    /// Gives the bits of one of its fields, in their place in the word.
    #[inline(always)]
    pub fn encoder(&self, number: usize) -> impl Fn(u128) -> u32 {
        let (coding, width, field) = (self.coding, self.kind.bits(), self.fields[number]);
        move |bits| {
            let coded = match coding {
                Coding::Bits | Coding::ZeroExtended => bits,
                Coding::SignExtended => sign_extend(bits, width).cast_unsigned(),
                Coding::AsF32(format) => widen(format, bits as u64).into(),
            };
            field.place((coded >> (32 * number)) as u32)
        }
    }

    /// A result that was to be extended but is not keeps its stray upper bits.
    #[inline(always)]
    pub fn decode(&self, read: impl Fn(Word) -> u32) -> u128 {
        let mut raw = 0;
        for field in self.fields.iter().rev() {
            raw = raw << 32 | u128::from((read(field.word) & field.place(u32::MAX)) >> field.shift);
        }
        let width = self.kind.bits();
        match self.coding {
            Coding::Bits | Coding::ZeroExtended => raw,
            Coding::SignExtended => {
                raw ^ sign_extend(raw, width).cast_unsigned() & mask(32) & !mask(width)
            }
            Coding::AsF32(format) => narrow(format, raw as u64).into(),
        }
    }
}

/// These two keep the sign and payload of a NaN, since a bitcast may look at them.
fn widen(format: Format, bits: u64) -> u64 {
    match format.decode(bits) {
        _ if format == Format::Bf16 => bits << 16,
        nan if nan.is_nan() => (bits & 0x8000) << 16 | 0x7f80_0000 | (bits & 0x3ff) << 13,
        value => Format::F32.encode(value),
    }
}

fn narrow(format: Format, bits: u64) -> u64 {
    match Format::F32.decode(bits) {
        _ if format == Format::Bf16 => bits >> 16,
        nan if nan.is_nan() => bits >> 16 & 0x8000 | 0x7e00 | bits >> 13 & 0x3ff,
        value => format.encode(value),
    }
}
