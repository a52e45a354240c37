//! From a target opcode of MIR to the mnemonic and the row that it has on a chip.
//!
//! An opcode keeps its name on all chips, though the manuals have renamed many instructions.

use std::str::FromStr;

use crate::isa::chip::Chip;
use crate::isa::mnemonic::{DUAL, Mnemonic};
use crate::isa::row::Row;
use crate::isa::table::spellings_of;

bitflags::bitflags! {
    /// What the words after the mnemonic say about an opcode's operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct OpcodeSuffixes: u32 {
        const E64 = 1;
        const SDWA = 1 << 1;
        const DPP = 1 << 2;
        /// Its 16-bit operands are in gfx11's encodings, which have modifiers.
        const TRUE16 = 1 << 3;
        const SCALAR_BASE = 1 << 4;
        const BOTH_BASES = 1 << 5;
        const NO_BASE = 1 << 6;
        const OFFSET_IN_VGPR = 1 << 7;
        const INDEX_IN_VGPR = 1 << 8;
        const POINTER_IN_VGPRS = 1 << 9;
        const OFFSET_IN_SGPR = 1 << 10;
        const IMMEDIATE = 1 << 11;
        /// It is the form that gfx9 brought, where the older one has stayed as `legacy`.
        const GFX9 = 1 << 12;
        const TERMINATOR = 1 << 13;
        /// The load that the mnemonic names goes into LDS.
        const INTO_LDS = 1 << 14;
        const E32 = 1 << 15;
        /// A load gives a status after its data.
        const TFE = 1 << 16;
        /// These two are modifiers of an export.
        const DONE = 1 << 17;
        const ROW = 1 << 18;
        const GFX90A = 1 << 19;
        /// It is half of a dual instruction.
        const DUAL = 1 << 20;
    }
}

impl FromStr for OpcodeSuffixes {
    type Err = ();

    /// A word that is not known may change the meaning, so it is refused.
    fn from_str(word: &str) -> Result<Self, ()> {
        Ok(match word {
            "e32" => Self::E32,
            "e64" => Self::E64,
            "sdwa" => Self::SDWA,
            "dpp" => Self::DPP,
            "t16" | "fake16" => Self::TRUE16,
            "saddr" => Self::SCALAR_BASE,
            "svs" => Self::BOTH_BASES,
            "st" => Self::NO_BASE,
            "offen" => Self::OFFSET_IN_VGPR,
            "idxen" => Self::INDEX_IN_VGPR,
            "bothen" => Self::OFFSET_IN_VGPR | Self::INDEX_IN_VGPR,
            "addr64" => Self::POINTER_IN_VGPRS,
            "sgpr" => Self::OFFSET_IN_SGPR,
            "term" => Self::TERMINATOR,
            "lds" => Self::INTO_LDS,
            "imm" => Self::IMMEDIATE,
            "gfx9" | "opsel" => Self::GFX9,
            "tfe" => Self::TFE,
            "done" => Self::DONE,
            "row" => Self::ROW,
            "gfx90a" => Self::GFX90A,
            "gfx80" | "gfx10" | "si" | "vi" | "nsa" | "sa" | "a16" | "nortn" | "inreg"
            | "16bank" => Self::empty(),
            "w32" | "w64" | "twoaddr" | "threeaddr" => Self::empty(),
            // How many registers an image's data or its address has.
            _ if word.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok()) => Self::empty(),
            "offset" | "vbuffer" | "exact" | "rtn" | "ci" | "ec" | "agpr" | "nosdst" | "mode"
            | "soft" | "pseudo" | "mac" | "vgprcd" | "gfx11" | "gfx12" => Self::empty(),
            _ => return Err(()),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TargetOpcode {
    /// As the chip's assembly has it, without an encoding.
    pub spelling: &'static str,
    pub row: &'static Row,
    pub suffixes: OpcodeSuffixes,
}

impl TargetOpcode {
    /// `None` if the chip lacks it, or it has no row.
    pub fn named(opcode: &str, chip: Chip) -> Option<Self> {
        // It is that branch, under a name that keeps passes from moving it.
        let name = opcode.replace("SI_WATERFALL_LOOP", "S_CBRANCH_EXECNZ");
        // gfx10.3's instruction has the mnemonic of a later one.
        let name = name.replace("_MSAA_LOAD_X_", "_MSAA_LOAD_").to_ascii_lowercase();
        let (mut stem, mut suffixes) = (&*name, OpcodeSuffixes::empty());
        while spellings_of(stem).next().is_none()
            && let Some((rest, word)) = stem.rsplit_once('_')
            && let Ok(suffix) = word.parse::<OpcodeSuffixes>()
        {
            (stem, suffixes) = (rest, suffixes | suffix);
        }
        // Only some chips have mnemonics for these, and the others a modifier.
        let plain_load = stem.replace("_load_lds_", "_load_");
        if plain_load != stem && spelling_on(stem, chip).is_none() {
            (stem, suffixes) = (&plain_load, suffixes | OpcodeSuffixes::INTO_LDS);
        }
        let (operation, ty) = stem.rsplit_once('_').unwrap_or((stem, ""));
        let is_legacy = ty.ends_with("16") && !suffixes.contains(OpcodeSuffixes::GFX9);
        let candidates = [
            is_legacy.then(|| format!("{operation}_legacy_{ty}")),
            Some(stem.to_owned()),
            Some(format!("{operation}_num_{ty}")),
            Some(format!("{operation}_nc_{ty}")),
            newer_atomic(stem),
            newer_atomic(stem).map(|it| it.replace("_f32", "_num_f32")),
            // The opcodes for doubles have gfx90a's names, and the scalar loads those of gfx7.
            Some(stem.replace("_min_f64", "_fmin_x2").replace("_max_f64", "_fmax_x2")),
            Some(stem.replace("dwordx3", "b96")),
        ];
        let spelling = candidates.iter().flatten().find_map(|name| spelling_on(name, chip))?;
        Some(Self { spelling, row: Mnemonic::of_line(spelling).row_on(chip).ok()?, suffixes })
    }

    /// What llc emits for a load whose result is a half of a register.
    pub fn loading_half(opcode: &str, is_upper: bool, chip: Chip) -> Option<Self> {
        let half = if is_upper { "_D16_HI" } else { "_D16" };
        let name = opcode.replacen(if opcode.contains("_D16") { "_D16" } else { "_t16" }, half, 1);
        Self::named(&name, chip).filter(|_| opcode.contains("_t16"))
    }

    /// Whether it is a move that no modifier, index or narrow type makes anything else.
    pub fn moves_whole_words(&self) -> bool {
        self.row.alu().is_some_and(|it| it.formula.inputs[0].bits() >= 32)
            && (OpcodeSuffixes::TERMINATOR | OpcodeSuffixes::E32 | OpcodeSuffixes::E64)
                .contains(self.suffixes)
    }

    /// With the encoding, where that has a meaning.
    pub fn spelled(&self) -> String {
        let encodings = [(OpcodeSuffixes::SDWA, "_sdwa"), (OpcodeSuffixes::DPP, "_dpp")];
        let own = encodings.into_iter().find(|(suffix, _)| self.suffixes.contains(*suffix));
        match self.suffixes.contains(OpcodeSuffixes::DUAL) {
            true => self.spelling.replacen("v_", DUAL, 1),
            false => format!("{}{}", self.spelling, own.map_or("", |(_, ending)| ending)),
        }
    }
}

/// Such as `V_DUAL_MUL_F32_e32_X_SUB_U32_e32_e96_gfx1250`.
pub(crate) struct DualOpcode {
    pub halves: [TargetOpcode; 2],
    /// gfx1250's encoding of 96 bits has modifiers, and names its lane masks.
    pub is_long: bool,
}

impl DualOpcode {
    pub fn named(opcode: &str, chip: Chip) -> Option<Self> {
        let (both, _chips) = opcode.strip_prefix("V_DUAL_")?.rsplit_once("_gfx")?;
        let (first, second) = both.trim_end_matches("_e96").split_once("_X_")?;
        let half = |name| {
            let single = TargetOpcode::named(&format!("V_{name}"), chip)?;
            Some(TargetOpcode { suffixes: OpcodeSuffixes::DUAL, ..single })
        };
        Some(Self { halves: [half(first)?, half(second)?], is_long: both.ends_with("_e96") })
    }
}

/// Where a name has had several meanings, an opcode has that of the row whose own name it is.
fn spelling_on(name: &str, chip: Chip) -> Option<&'static str> {
    let (own, others): (Vec<_>, Vec<_>) = spellings_of(name).partition(|names| names[0].0 == name);
    let names = if own.is_empty() { others } else { own }.into_iter().flatten();
    let on_chip = names.filter(|(_, chips)| chip.is_among(*chips)).map(|(it, _)| it.as_str());
    on_chip.min_by_key(|&it| it != name)
}

/// gfx11 has put the types into the names of the atomics outside LDS, and gfx12 those of images.
fn newer_atomic(stem: &str) -> Option<String> {
    let (family, operation) = stem.split_once("_atomic_")?;
    if family == "image" {
        let newer = match operation {
            "add" | "sub" | "inc" | "dec" => format!("{operation}_uint"),
            "smin" | "smax" => format!("{}_int", &operation[1..]),
            "umin" | "umax" => format!("{}_uint", &operation[1..]),
            "fmin" | "fmax" => format!("{}_flt", &operation[1..]),
            _ => return None,
        };
        return Some(format!("image_atomic_{newer}"));
    }
    let (operation, bits) = operation.strip_suffix("_x2").map_or((operation, 32), |it| (it, 64));
    let (operation, letter) = match operation {
        "add" | "sub" | "inc" | "dec" | "csub" => (operation, 'u'),
        "and" | "or" | "xor" | "swap" | "cmpswap" => (operation, 'b'),
        "smin" | "smax" => (&operation[1..], 'i'),
        "umin" | "umax" => (&operation[1..], 'u'),
        "fmin" | "fmax" | "fcmpswap" => (&operation[1..], 'f'),
        _ => return None,
    };
    Some(format!("{family}_atomic_{operation}_{letter}{bits}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opcode_is_spelled_as_each_chip_has_it() {
        for (opcode, mcpu, expected) in [
            ("V_ADD_CO_U32_e64", "gfx700", Some("v_add_i32")),
            ("V_ADD_CO_U32_e32", "gfx803", Some("v_add_u32")),
            ("V_ADD_U32_e32", "gfx803", None),
            ("V_ADD_U32_sdwa", "gfx1030", Some("v_add_nc_u32_sdwa")),
            ("V_FMA_F16_e64", "gfx900", Some("v_fma_legacy_f16")),
            ("V_FMA_F16_gfx9_e64", "gfx900", Some("v_fma_f16")),
            ("S_DENORM_MODE", "gfx1030", Some("s_denorm_mode")),
            ("V_FMAMK_F32", "gfx1030", Some("v_fmamk_f32")),
            ("V_MAX_F32_e64", "gfx1200", Some("v_max_f32")),
            ("GLOBAL_ATOMIC_SMIN_X2_SADDR_RTN", "gfx1100", Some("global_atomic_min_i64")),
            ("IMAGE_ATOMIC_SMIN_V1_V2_gfx12", "gfx1200", Some("image_atomic_min_int")),
            ("GLOBAL_ATOMIC_FMIN_SADDR", "gfx1200", Some("global_atomic_min_num_f32")),
            ("FLAT_ATOMIC_MAX_F64_RTN", "gfx1030", Some("flat_atomic_fmax_x2")),
            ("S_LOAD_DWORDX3_IMM_ec", "gfx1200", Some("s_load_b96")),
            ("EXP_ROW_DONE", "gfx1200", Some("export")),
            ("BUFFER_LOAD_DWORD_OTHER_OFFEN", "gfx900", None),
        ] {
            let found = TargetOpcode::named(opcode, Chip::named(mcpu).unwrap());
            assert_eq!(found.map(|it| it.spelled()).as_deref(), expected, "{opcode} on {mcpu}");
        }
    }
}
