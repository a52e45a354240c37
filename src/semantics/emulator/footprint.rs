//! What an instruction touches, whatever values it meets: its registers and its counter.

use super::registers::Place;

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
    pub words: u8,
    pub role: Role,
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

#[derive(Clone, Debug)]
pub(super) struct Footprint {
    pub uses: Vec<Use>,
    pub counter: Option<Counter>,
}

/// How many vector registers there must be for these instructions.
pub(super) fn vector_count(footprints: &[Footprint]) -> u16 {
    let ends = footprints.iter().flat_map(|footprint| &footprint.uses).map(|it| match it.place {
        Place::Vector(first) => first + u16::from(it.words),
        Place::Scalar(_) => 0,
    });
    ends.max().unwrap_or(0)
}
