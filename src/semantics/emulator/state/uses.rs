//! The registers that an instruction reads and writes.

use super::registers::{PhysReg, RegisterBits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UseKind {
    Read,
    Written,
}

/// Registers that an instruction names or implies. EXEC as the mask of its lanes, MODE, and the
/// offset of an indexed register are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub place: PhysReg,
    pub words: u16,
    /// Which bits of each word.
    pub bits: u32,
    pub role: UseKind,
}

impl Use {
    pub fn new(place: PhysReg, words: u16, role: UseKind) -> Self {
        Self { place, words, bits: u32::MAX, role }
    }

    pub fn of_field(field: RegisterBits, role: UseKind) -> Self {
        let bits = field.words().fold(0, |all, (_, bits)| all | bits);
        Self { place: field.place, words: field.bits.div_ceil(32).into(), bits, role }
    }

    pub fn places(&self) -> impl Iterator<Item = PhysReg> {
        (0..self.words).map(|word| self.place.plus(word.into()))
    }

    /// The first register that both use, unless both only read.
    #[inline]
    pub fn conflict_with(&self, other: &Self) -> Option<PhysReg> {
        let ((PhysReg::Scalar(own), PhysReg::Scalar(others))
        | (PhysReg::Vector(own), PhysReg::Vector(others))) = (self.place, other.place)
        else {
            return None;
        };
        let overlaps = own < others + other.words && others < own + self.words;
        let writes = self.role == UseKind::Written || other.role == UseKind::Written;
        (overlaps && writes && self.bits & other.bits != 0).then_some(if own > others {
            self.place
        } else {
            other.place
        })
    }
}
