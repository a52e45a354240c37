//! Sets of chips. Only `isa` uses them: all other code asks a chip for a feature.

use std::ops::{BitAnd, BitOr, Sub};

/// A set of instruction sets, one bit each, oldest first. Each is named after its first chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chips(u32);

pub(super) const GFX6: Chips = Chips(1 << 0);
pub(super) const GFX7: Chips = Chips(1 << 1);
pub(super) const GFX8: Chips = Chips(1 << 2);
pub(super) const GFX900: Chips = Chips(1 << 3);
pub(super) const GFX904: Chips = Chips(1 << 4);
pub(super) const GFX906: Chips = Chips(1 << 5);
pub(super) const GFX908: Chips = Chips(1 << 6);
pub(super) const GFX90A: Chips = Chips(1 << 7);
pub(super) const GFX942: Chips = Chips(1 << 8);
pub(super) const GFX950: Chips = Chips(1 << 9);
pub(super) const GFX1010: Chips = Chips(1 << 10);
pub(super) const GFX1011: Chips = Chips(1 << 11);
pub(super) const GFX1030: Chips = Chips(1 << 12);
pub(super) const GFX1100: Chips = Chips(1 << 13);
pub(super) const GFX1150: Chips = Chips(1 << 14);
pub(super) const GFX1200: Chips = Chips(1 << 15);
pub(super) const GFX1250: Chips = Chips(1 << 16);

pub(super) const GFX9: Chips = GFX900.to(GFX950);
pub(super) const GFX94X: Chips = GFX942.to(GFX950);
pub(super) const GFX101X: Chips = GFX1010.to(GFX1011);
pub(super) const GFX10: Chips = GFX1010.to(GFX1030);
pub(super) const GFX11: Chips = GFX1100.to(GFX1150);
pub(super) const GFX12: Chips = GFX1200.to(GFX1250);
/// What CDNA5 has kept of CDNA4.
pub(super) const SINCE_CDNA4: Chips = GFX950.or(GFX1250);
pub(super) const NONE: Chips = Chips(0);
pub(super) const ALL: Chips = GFX6.to(GFX12);

pub(super) const fn since(first: Chips) -> Chips {
    first.to(GFX12)
}

pub(super) const fn until(last: Chips) -> Chips {
    GFX6.to(last)
}

impl Chips {
    /// From the oldest of these to the newest of `last`.
    pub const fn to(self, last: Self) -> Self {
        Self(u32::MAX << self.0.trailing_zeros() & u32::MAX >> last.0.leading_zeros())
    }

    /// As `|`, for constants.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }
}

impl BitOr for Chips {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

impl BitAnd for Chips {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Chips {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_both_its_ends() {
        assert_eq!(since(GFX11) - GFX12, GFX1100 | GFX1150);
        assert_eq!(until(GFX7), GFX6 | GFX7);
    }
}
