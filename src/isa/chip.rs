//! A chip: its instruction set, its features, and the few numbers in which chips differ.

use strum::VariantArray;

use super::feature::Feature;
use super::names::{canonical_name, generation};
use super::sets::*;

/// The chips before gfx9 that have [`Feature::FullRateFmaF32`].
const EARLY_WITH_FULL_RATE_FMA: [&str; 4] = ["gfx600", "gfx701", "gfx702", "gfx801"];
/// Those that have [`Feature::Xnack`].
const EARLY_WITH_XNACK: [&str; 2] = ["gfx801", "gfx810"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chip {
    instruction_set: Chips,
    /// One bit for each.
    features: [u64; FEATURE_WORDS],
}

const FEATURE_WORDS: usize = Feature::VARIANTS.len().div_ceil(64);

impl Chip {
    /// A chip whose code can be executed, which is one of gfx6 to gfx12.5.
    pub fn named(mcpu: &str) -> Option<Self> {
        let instruction_set = match (generation(mcpu)?, mcpu.trim_start_matches("gfx")) {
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
            (_, "1200" | "1201" | "12-generic") => GFX1200,
            (_, "1250" | "1251" | "12-5-generic") => GFX1250,
            _ => return None,
        };
        let mut chip = Self::of(instruction_set);
        if EARLY_WITH_XNACK.contains(&canonical_name(mcpu)) {
            chip = chip.with(Feature::Xnack, true).with(Feature::VmemReplays, true);
        }
        if canonical_name(mcpu) == "gfx810" {
            chip = chip.with(Feature::UnpackedD16, false);
        }
        if mcpu == "gfx1251" {
            chip = chip.with(Feature::SetRegisterClobbersBanks, false);
        }
        let is_fast = EARLY_WITH_FULL_RATE_FMA.contains(&canonical_name(mcpu));
        Some(if is_fast { chip.with(Feature::FullRateFmaF32, true) } else { chip })
    }

    /// A chip that is not known stands for the newest of its generation. That is good enough to
    /// compile and assemble for it, but not to execute its code.
    pub fn nearest(mcpu: &str) -> Option<Self> {
        Self::named(mcpu).or_else(|| match generation(mcpu)? {
            ..9 => None,
            9 => Some(Self::of(GFX950)),
            10 => Some(Self::of(GFX1030)),
            11 => Some(Self::of(GFX1150)),
            _ if mcpu.starts_with("gfx125") => Some(Self::of(GFX1250)),
            _ => Some(Self::of(GFX1200)),
        })
    }

    fn of(instruction_set: Chips) -> Self {
        Feature::VARIANTS
            .iter()
            .fold(Self { instruction_set, features: [0; FEATURE_WORDS] }, |chip, &feature| {
                chip.with(feature, chip.is_among(feature.chips()))
            })
    }

    fn with(mut self, feature: Feature, is_on: bool) -> Self {
        let (word, bit) = (&mut self.features[feature as usize / 64], feature as usize % 64);
        *word = *word & !(1 << bit) | u64::from(is_on) << bit;
        self
    }

    /// `switch` says whether one of llc's features is turned on or off, if it is either.
    pub fn configured(self, switch: impl Fn(&str) -> Option<bool>) -> Self {
        let has_ecc = self.has(Feature::SramEcc) && switch("sramecc") != Some(false);
        let is_architected =
            switch("architected-sgprs").unwrap_or(self.has(Feature::ArchitectedSgprs));
        let chip = match switch("xnack") {
            Some(true) => self.with(Feature::XnackDemanded, self.has(Feature::Xnack)),
            Some(false) => [Feature::Xnack, Feature::VmemReplays, Feature::ReplaysUntilTranslated]
                .into_iter()
                .fold(self, |chip, feature| chip.with(feature, false)),
            None => self,
        };
        let is_split = match self.has(Feature::WorkgroupProcessors) {
            true => switch("cumode") != Some(true),
            false => switch("tgsplit") == Some(true),
        };
        // These say that the driver has set the chip up for misaligned accesses.
        let allowances = [
            ("unaligned-scratch-access", Feature::AlignedScratchOnly),
            ("unaligned-buffer-access", Feature::AlignedBuffersOnly),
            ("unaligned-ds-access", Feature::AlignedLdsOnly),
        ];
        let allowed = allowances.into_iter().filter(|(name, _)| switch(name) == Some(true));
        let chip = allowed
            .fold(chip.with_split_workgroups(is_split), |chip, (_, limit)| chip.with(limit, false));
        chip.with(Feature::SramEcc, has_ecc).with(Feature::ArchitectedSgprs, is_architected)
    }

    /// Chips before gfx90a, and gfx1250, always keep a workgroup on one compute unit.
    pub fn with_split_workgroups(self, is_split: bool) -> Self {
        let has_bug = is_split && self.is_among(Feature::LdsMisalignedBug.chips());
        self.with(Feature::SplitWorkgroups, is_split && self.is_among(since(GFX90A) - GFX1250))
            .with(Feature::LdsMisalignedBug, has_bug)
    }

    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        self.features[feature as usize / 64] >> (feature as usize % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn is_among(self, chips: Chips) -> bool {
        self.instruction_set.overlaps(chips)
    }

    /// The value of the first entry that the chip is among, or else the last value.
    #[inline]
    pub(super) fn pick<T: Copy>(self, entries: &[(Chips, T)], otherwise: T) -> T {
        entries.iter().find(|(chips, _)| self.is_among(*chips)).map_or(otherwise, |entry| entry.1)
    }

    pub fn default_wave_size(self) -> u32 {
        if self.has(Feature::Wave32) { 32 } else { 64 }
    }

    /// How many bytes of LDS a workgroup can count on.
    pub fn lds_bytes(self) -> u64 {
        self.pick(&[(GFX6, 1 << 15), (GFX1250, 320 << 10)], 1 << 16)
    }

    /// LDS is allocated in blocks of this many bytes.
    pub fn lds_granule(self) -> u32 {
        self.pick(&[(GFX6, 256), (GFX950, 1280), (GFX1250, 2048)], 512)
    }

    /// A wave's scratch memory is allocated in blocks of this many bytes.
    pub fn scratch_granule(self) -> u32 {
        self.pick(&[(since(GFX11), 256)], 1024)
    }

    /// A descriptor counts VGPRs in blocks of this many.
    pub fn vgpr_granule(self, wave_size: u32) -> u32 {
        let is_wide = wave_size == 32 || self.has(Feature::UnifiedVgprFile);
        self.pick(&[(GFX1250, 16)], if is_wide { 8 } else { 4 })
    }

    /// How many VGPRs a wave can have.
    pub fn most_vgprs(self) -> u16 {
        if self.has(Feature::VgprBanks) { 1024 } else { 256 }
    }

    /// How many bits a descriptor has for the count of user SGPRs.
    pub fn user_sgpr_count_bits(self) -> u32 {
        self.pick(&[(GFX1250, 6)], 5)
    }

    /// How a buffer resource spells the format `32_32_32_32_FLOAT`.
    pub fn four_floats_format(self) -> u32 {
        self.pick(&[(until(GFX9), 14 << 3 | 7), (GFX10, 77)], 63)
    }

    /// The section of its manual that says when code has to wait for memory.
    pub fn section_on_waits(self) -> &'static str {
        let sections = [
            (GFX94X, "CDNA3 4.4"),
            (until(GFX9), "Vega 4.4"),
            (GFX10, "RDNA2 4.4"),
            (GFX11, "RDNA3 5.6"),
            (GFX1250, "CDNA5 5.7"),
        ];
        self.pick(&sections, "RDNA4 5.7")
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
        assert_eq!(set("gfx1251"), Some(GFX1250));
        assert_eq!(set("gfx1310"), None);
    }

    #[test]
    fn an_unknown_chip_stands_for_the_newest_of_its_generation() {
        assert_eq!(Chip::nearest("gfx1209"), Chip::named("gfx1201"));
        assert_eq!(Chip::nearest("skylake"), None);
    }

    #[test]
    fn a_feature_lifts_the_demand_for_aligned_scratch() {
        let is_demanded = |is_on| {
            let switch = |name: &str| (name == "unaligned-scratch-access").then_some(is_on);
            Chip::named("hawaii").unwrap().configured(switch).has(Feature::AlignedScratchOnly)
        };
        assert_eq!([false, true].map(is_demanded), [true, false]);
    }

    #[test]
    fn llc_can_turn_ecc_off_but_not_on() {
        let has_ecc =
            |name, is_on| Chip::named(name).unwrap().configured(|_| is_on).has(Feature::SramEcc);
        assert!(has_ecc("gfx90a", None) && !has_ecc("gfx90a", Some(false)));
        assert!(!has_ecc("gfx900", Some(true)));
    }
}
