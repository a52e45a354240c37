//! The chips that code can run on, and sets of them.

use std::ops::{BitAnd, BitOr, Sub};

/// A set of instruction sets, one bit each, oldest first. Each is named after its first chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chips(u16);

pub(crate) mod sets {
    use super::Chips;

    pub const GFX6: Chips = Chips(1 << 0);
    pub const GFX7: Chips = Chips(1 << 1);
    pub const GFX8: Chips = Chips(1 << 2);
    pub const GFX900: Chips = Chips(1 << 3);
    pub const GFX904: Chips = Chips(1 << 4);
    pub const GFX906: Chips = Chips(1 << 5);
    pub const GFX908: Chips = Chips(1 << 6);
    pub const GFX90A: Chips = Chips(1 << 7);
    pub const GFX942: Chips = Chips(1 << 8);
    pub const GFX950: Chips = Chips(1 << 9);
    pub const GFX1010: Chips = Chips(1 << 10);
    pub const GFX1011: Chips = Chips(1 << 11);
    pub const GFX1030: Chips = Chips(1 << 12);
    pub const GFX1100: Chips = Chips(1 << 13);
    pub const GFX1150: Chips = Chips(1 << 14);
    pub const GFX12: Chips = Chips(1 << 15);

    pub const GFX9: Chips = GFX900.to(GFX950);
    pub const GFX94X: Chips = GFX942.to(GFX950);
    pub const GFX101X: Chips = GFX1010.to(GFX1011);
    pub const GFX10: Chips = GFX1010.to(GFX1030);
    pub const GFX11: Chips = GFX1100.to(GFX1150);
    pub const NONE: Chips = Chips(0);
    pub const ALL: Chips = GFX6.to(GFX12);

    pub const fn since(first: Chips) -> Chips {
        first.to(GFX12)
    }

    pub const fn until(last: Chips) -> Chips {
        GFX6.to(last)
    }
}

use sets::*;

impl Chips {
    /// From the oldest of these to the newest of `last`.
    pub const fn to(self, last: Self) -> Self {
        Self(u16::MAX << self.0.trailing_zeros() & u16::MAX >> last.0.leading_zeros())
    }

    /// As `|`, for constants.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    /// Scratch needs no setup, and the stack pointer counts one lane's bytes.
    ArchitectedFlatScratch,
    /// Workgroup IDs are in `ttmp7` and `ttmp9`.
    ArchitectedSgprs,
    /// A kernel finds all three work-item IDs in `v0`.
    PackedWorkItemIds,
    /// AGPRs.
    Accumulators,
    /// Registers have error-correcting codes, so a 16-bit load writes its whole register.
    SramEcc,
    /// A buffer's range check counts the SGPR offset, and an access has to end within the buffer.
    ChecksWholeAccess,
    /// The registers of a scratch instruction may hold negative offsets.
    SignedScratchOffsets,
    /// The register of an LDS instruction may be negative, if its own offset makes up for that.
    NegativeLdsBase,
    /// Likewise for a buffer instruction that reaches the stack.
    NegativeStackBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chip {
    pub generation: u32,
    instruction_set: Chips,
    has_sram_ecc: bool,
    has_architected_sgprs: bool,
}

impl Chip {
    /// `None` outside gfx6 to gfx12.0.
    pub fn named(mcpu: &str) -> Option<Self> {
        let generation = crate::isa::generation(mcpu)?;
        let instruction_set = match (generation, mcpu.trim_start_matches("gfx")) {
            (6, _) => GFX6,
            (7, _) => GFX7,
            (8, _) => GFX8,
            (_, "900" | "902" | "909" | "90c" | "9-generic") => GFX900,
            (_, "904") => GFX904,
            (_, "906") => GFX906,
            (_, "908") => GFX908,
            (_, "90a") => GFX90A,
            (_, "940" | "941" | "942" | "9-4-generic") => GFX942,
            (_, "950") => GFX950,
            (_, "1010" | "1013" | "10-1-generic") => GFX1010,
            (_, "1011" | "1012") => GFX1011,
            (10, name) if name.starts_with("103") || name == "10-3-generic" => GFX1030,
            (11, name) if name.starts_with("110") || name == "11-generic" => GFX1100,
            (11, name) if name.starts_with("115") => GFX1150,
            (_, "1200" | "1201" | "12-generic") => GFX12,
            _ => return None,
        };
        // Code that does not say otherwise has to work with ECC, where the chip can have it.
        let has_sram_ecc = !(instruction_set & GFX906.to(GFX950)).is_empty();
        let has_architected_sgprs = instruction_set == GFX12;
        Some(Self { generation, instruction_set, has_sram_ecc, has_architected_sgprs })
    }

    /// `switch` says whether one of llc's features is turned on or off, if it is either.
    pub fn configured(self, switch: impl Fn(&str) -> Option<bool>) -> Self {
        Self {
            has_sram_ecc: self.has_sram_ecc && switch("sramecc") != Some(false),
            has_architected_sgprs: switch("architected-sgprs")
                .unwrap_or(self.has_architected_sgprs),
            ..self
        }
    }

    pub fn is_among(self, chips: Chips) -> bool {
        !(self.instruction_set & chips).is_empty()
    }

    pub fn has(self, feature: Feature) -> bool {
        self.is_among(match feature {
            Feature::ArchitectedFlatScratch => GFX94X | since(GFX11),
            Feature::ArchitectedSgprs => return self.has_architected_sgprs,
            Feature::SramEcc => return self.has_sram_ecc,
            Feature::PackedWorkItemIds => GFX90A.to(GFX950) | since(GFX11),
            Feature::Accumulators => GFX908.to(GFX950),
            Feature::ChecksWholeAccess => since(GFX908),
            Feature::SignedScratchOffsets => GFX12,
            Feature::NegativeLdsBase => since(GFX7),
            Feature::NegativeStackBase => since(GFX9),
        })
    }

    pub fn default_wave_size(self) -> u32 {
        if self.generation >= 10 { 32 } else { 64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_the_instruction_set() {
        let set = |name| Chip::named(name).map(|chip| chip.instruction_set);
        assert_eq!(set("tahiti"), Some(GFX6));
        assert_eq!(set("gfx90c"), Some(GFX900));
        assert_eq!(set("gfx1036"), Some(GFX1030));
        assert_eq!(set("gfx1250"), None);
        assert_eq!(since(GFX11) - GFX12, GFX1100 | GFX1150);
    }
}
