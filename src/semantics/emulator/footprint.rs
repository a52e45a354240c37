//! What an instruction touches, whatever values it meets: its registers and its counter.

use super::registers::{Field, Place};
use super::rules::Spacing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    Written,
}

/// Registers that an instruction names or implies. EXEC as the mask of its lanes, MODE, and the
/// offset of an indexed register are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Use {
    pub place: Place,
    pub words: u16,
    /// Which bits of each word.
    pub bits: u32,
    pub role: Role,
}

impl Use {
    pub fn new(place: Place, words: u16, role: Role) -> Self {
        Self { place, words, bits: u32::MAX, role }
    }

    pub fn of_field(field: Field, role: Role) -> Self {
        let bits = field.words().fold(0, |all, (_, bits)| all | bits);
        Self { place: field.place, words: field.bits.div_ceil(32).into(), bits, role }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        (0..self.words).map(|word| self.place.plus(word.into()))
    }

    /// The first register that both use, unless both only read.
    #[inline]
    pub fn conflict_with(&self, other: &Self) -> Option<Place> {
        let ((Place::Scalar(own), Place::Scalar(others))
        | (Place::Vector(own), Place::Vector(others))) = (self.place, other.place)
        else {
            return None;
        };
        let overlaps = own < others + other.words && others < own + self.words;
        let writes = self.role == Role::Written || other.role == Role::Written;
        (overlaps && writes && self.bits & other.bits != 0).then_some(if own > others {
            self.place
        } else {
            other.place
        })
    }
}

/// What counts an instruction until it has completed. RDNA3 5.6, and RDNA4 5.7.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    /// `lgkmcnt`, or gfx12's `kmcnt`.
    Scalar,
    /// `lgkmcnt`, or gfx12's `dscnt`.
    Local,
    /// `vmcnt`. What returns nothing counts in `vscnt` from gfx10 on.
    Vector,
    /// Both [`Self::Local`] and [`Self::Vector`].
    Flat,
}

pub(super) struct Footprint {
    pub uses: Vec<Use>,
    pub counter: Option<Counter>,
    pub spacing: Spacing,
    /// How it goes beyond the registers that the kernel declares.
    pub undeclared: Option<Box<str>>,
}

/// How many vector registers there must be for these instructions.
pub(super) fn vector_count(footprints: &[Footprint]) -> u16 {
    let ends = footprints.iter().flat_map(|footprint| &footprint.uses).map(|it| match it.place {
        Place::Vector(first) => first + it.words,
        Place::Scalar(_) => 0,
    });
    ends.max().unwrap_or(0)
}
