//! The fields that the assembler prints by name, and that the intrinsics give as numbers.

use std::fmt;

use crate::isa::chip::Chip;
use crate::isa::memory_model::AccessKind;
use crate::isa::sets::*;

/// Where an export goes. RDNA2 11.2, and RDNA3 14.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExportTarget(pub u8);

impl ExportTarget {
    pub fn parse(text: &str) -> Option<Self> {
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let first = match stem {
            "mrt" | "invalid_target_" => 0_u8,
            "mrtz" => 8,
            "null" => 9,
            "pos" => 12,
            "prim" => 20,
            "dual_src_blend" => 21,
            "param" => 32,
            _ => return None,
        };
        let number = if stem == text { 0 } else { text[stem.len()..].parse().ok()? };
        first.checked_add(number).map(Self)
    }

    pub fn is_position(self) -> bool {
        (12..=16).contains(&self.0)
    }
}

impl fmt::Display for ExportTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            number @ ..8 => write!(f, "mrt{number}"),
            8 => write!(f, "mrtz"),
            9 => write!(f, "null"),
            number @ 12..=16 => write!(f, "pos{}", number - 12),
            20 => write!(f, "prim"),
            number @ 21..=22 => write!(f, "dual_src_blend{}", number - 21),
            number @ 32.. => write!(f, "param{}", number - 32),
            number => write!(f, "invalid_target_{number}"),
        }
    }
}

/// The operand of `s_sendmsg`. Vega 12.5.1, and RDNA3 5.3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Message(pub u16);

#[rustfmt::skip]
const MESSAGE_WORDS: [(&str, u16); 29] = [
    ("MSG_INTERRUPT", 1), ("MSG_GS", 2), ("MSG_HS_TESSFACTOR", 2), ("MSG_GS_DONE", 3),
    ("MSG_DEALLOC_VGPRS", 3), ("MSG_SAVEWAVE", 4), ("MSG_STALL_WAVE_GEN", 5),
    ("MSG_HALT_WAVES", 6), ("MSG_ORDERED_PS_DONE", 7), ("MSG_EARLY_PRIM_DEALLOC", 8),
    ("MSG_GS_ALLOC_REQ", 9), ("MSG_GET_DOORBELL", 10), ("MSG_GET_DDID", 11), ("MSG_SYSMSG", 15),
    ("MSG_RTN_GET_DOORBELL", 128), ("MSG_RTN_GET_DDID", 129), ("MSG_RTN_GET_TMA", 130),
    ("MSG_RTN_GET_REALTIME", 131), ("MSG_RTN_SAVE_WAVE", 132), ("MSG_RTN_GET_TBA", 133),
    ("MSG_RTN_GET_TBA_TO_PC", 134), ("MSG_RTN_GET_SE_AID_ID", 135),
    ("GS_OP_NOP", 0), ("GS_OP_CUT", 1), ("GS_OP_EMIT", 2), ("GS_OP_EMIT_CUT", 3),
    ("SYSMSG_OP_ECC_ERR_INTERRUPT", 1), ("SYSMSG_OP_REG_RD", 2), ("SYSMSG_OP_HOST_TRAP_ACK", 3),
];

/// A number, or one of these names.
fn value_of(word: &str, names: &[(&str, u16)]) -> Option<u16> {
    word.parse().ok().or_else(|| Some(names.iter().find(|(name, _)| *name == word)?.1))
}

impl Message {
    pub const REAL_TIME: Self = Self(131);

    /// Without the bits that the chip ignores.
    pub fn new(bits: u64, chip: Chip) -> Self {
        Self(bits as u16 & chip.pick(&[(until(GFX10), 0x37f)], 0xff))
    }

    /// From the arguments of `sendmsg(...)`: the message, its operation and its stream.
    pub fn parse<'t>(words: impl Iterator<Item = &'t str>, chip: Chip) -> Option<Self> {
        let field = |(word, lowest): (&str, u32)| match word {
            "SYSMSG_OP_TTRACE_PC" => Some(4 << lowest),
            _ => Some(u64::from(value_of(word, &MESSAGE_WORDS)?) << lowest),
        };
        Some(Self::new(words.zip([0, 4, 8]).map(field).sum::<Option<_>>()?, chip))
    }

    /// llc sends this one of its own accord.
    pub fn frees_vgprs(self, chip: Chip) -> bool {
        self.0 == 3 && !chip.is_among(until(GFX10))
    }
}

/// Some bits of a hardware register, as `s_getreg` and `s_setreg` name them. RDNA3 16.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HardwareField {
    pub register: u16,
    pub lowest: u16,
    pub bits: u16,
}

#[rustfmt::skip]
const HARDWARE_REGISTERS: [(&str, u16); 39] = [
    ("MODE", 1), ("STATUS", 2), ("TRAPSTS", 3), ("HW_ID", 4), ("STATE_PRIV", 4), ("GPR_ALLOC", 5),
    ("LDS_ALLOC", 6), ("IB_STS", 7), ("SH_MEM_BASES", 15), ("PERF_SNAPSHOT_DATA1", 15),
    ("TBA_LO", 16), ("PERF_SNAPSHOT_DATA2", 16), ("TBA_HI", 17), ("EXCP_FLAG_PRIV", 17),
    ("TMA_LO", 18), ("EXCP_FLAG_USER", 18), ("TMA_HI", 19), ("TRAP_CTRL", 19), ("FLAT_SCR_LO", 20),
    ("SCRATCH_BASE_LO", 20), ("XCC_ID", 20), ("FLAT_SCR_HI", 21), ("SCRATCH_BASE_HI", 21),
    ("SQ_PERF_SNAPSHOT_DATA", 21), ("XNACK_MASK", 22), ("SQ_PERF_SNAPSHOT_DATA1", 22),
    ("HW_ID1", 23), ("SQ_PERF_SNAPSHOT_PC_LO", 23), ("HW_ID2", 24), ("SQ_PERF_SNAPSHOT_PC_HI", 24),
    ("POPS_PACKER", 25), ("SCHED_MODE", 26), ("IB_STS2", 28), ("SHADER_CYCLES", 29),
    ("SHADER_CYCLES_LO", 29), ("SHADER_CYCLES_HI", 30), ("DVGPR_ALLOC_LO", 31),
    ("DVGPR_ALLOC_HI", 32), ("XNACK_STATE_PRIV", 33),
];

impl HardwareField {
    /// TRAPSTS.MEM_VIOL. llc clears it before a global wave sync, and tries again if it is set.
    pub const MEMORY_VIOLATION: Self = Self { register: 3, lowest: 8, bits: 1 };

    pub fn new(immediate: u64) -> Self {
        let field = |lowest: u32, width: u32| (immediate >> lowest) as u16 & ((1 << width) - 1);
        Self { register: field(0, 6), lowest: field(6, 5), bits: field(11, 5) + 1 }
    }

    /// From the arguments of `hwreg(...)`.
    pub fn parse(words: &[&str], chip: Chip) -> Option<Self> {
        let (name, lowest, bits) = match *words {
            [name] => (name, 0, 32),
            [name, lowest, bits] => (name, lowest.parse().ok()?, bits.parse().ok()?),
            _ => return None,
        };
        let name = name.trim_start_matches("HW_REG_").trim_start_matches("WAVE_");
        let snapshots = ["PERF_SNAPSHOT_DATA", "PERF_SNAPSHOT_PC_LO", "PERF_SNAPSHOT_PC_HI"];
        let register = match snapshots.iter().position(|&own| own == name) {
            Some(index) => chip.pick(&[(GFX11, [27, 18, 19])], [10, 11, 12])[index],
            None => value_of(name, &HARDWARE_REGISTERS)?,
        };
        (lowest < 32 && (1..=32).contains(&bits)).then_some(Self { register, lowest, bits })
    }

    /// It changes how the wave's own instructions work, or says where its memory lies.
    pub fn steers_the_wave(self, chip: Chip) -> bool {
        match self.register {
            1 => true,
            15 => chip.is_among(GFX9.to(GFX11)),
            20 | 21 => chip.is_among(GFX10 | GFX11),
            26 => !chip.is_among(until(GFX11)),
            28 => chip.is_among(GFX1250),
            _ => false,
        }
    }
}

/// A register goes by the oldest name of its number.
impl fmt::Display for HardwareField {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { register, lowest, bits } = *self;
        match HARDWARE_REGISTERS.iter().find(|it| it.1 == register) {
            Some((name, _)) => write!(f, "hwreg(HW_REG_{name}, {lowest}, {bits})"),
            None => write!(f, "hwreg({register}, {lowest}, {bits})"),
        }
    }
}

/// Where `llvm.readcyclecounter` finds the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CycleCounter {
    Clock,
    Register(HardwareField),
    /// The lower word counts only if the upper is the same before it and after it. RDNA4 3.4.11.
    Words([HardwareField; 2]),
}

impl CycleCounter {
    /// gfx10.3 has both a clock and a register, and llc has taken the clock since LLVM 18.
    pub fn of(chip: Chip, llvm_major: u32) -> Self {
        let low = |register, bits| HardwareField { register, lowest: 0, bits };
        let register = Self::Register(low(29, 20));
        let either = if llvm_major < 18 { register } else { Self::Clock };
        let others =
            [(until(GFX101X) | GFX1250, Self::Clock), (GFX1030, either), (GFX11, register)];
        chip.pick(&others, Self::Words([low(29, 32), low(30, 32)]))
    }
}

/// The cache policy of an image or buffer instruction, with the bits that its intrinsic has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CacheBits(pub u8);

impl CacheBits {
    pub const MODIFIERS: [&str; 9] =
        ["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"];
    /// On an atomic, on every chip.
    const RETURNS: u8 = 1;

    /// Without the bits that the chip lacks.
    pub fn new(bits: u64, chip: Chip) -> Self {
        let known = [(GFX90A | GFX94X, 0x13), (until(GFX9), 0x3), (GFX10 | GFX11, 0x7)];
        Self(bits as u8 & chip.pick(&known, 0x1f))
    }

    /// Adds one of the [modifiers](Self::MODIFIERS).
    pub fn with(self, name: &str, value: &str) -> Option<Self> {
        let ending = value.splitn(3, '_').last().unwrap_or_default();
        let bits = match (name, ending) {
            ("th", "RT") | ("scope", "CU") => 0,
            ("glc" | "sc0", _) | ("th", "RETURN" | "RT_RETURN") => 1,
            ("th", "NT") if !value.contains("ATOMIC") => 1,
            ("slc" | "nt", _) | ("th", "NT" | "HT") => 2,
            ("th", "LU" | "WB" | "RT_WB" | "BYPASS" | "NT_RETURN") => 3,
            ("dlc", _) | ("th", "NT_RT" | "CASCADE_RT") => 4,
            ("th", "RT_NT") => 5,
            ("th", "NT_HT" | "CASCADE_NT") => 6,
            ("th", "NT_WB" | "0x7") => 7,
            ("scope", "SE") => 8,
            ("scc" | "sc1", _) | ("scope", "DEV") => 16,
            ("scope", "SYS") => 24,
            _ => return None,
        };
        Some(Self(self.0 | bits))
    }

    /// Each after a space. `None` if the assembler has no name for them.
    pub fn modifiers(self, chip: Chip, kind: AccessKind) -> Option<String> {
        if !chip.is_among(GFX12) {
            let names = [(GFX94X, ["sc0", "nt", "", "", "sc1"])];
            let names = chip.pick(&names, ["glc", "slc", "dlc", "", "scc"]).into_iter().enumerate();
            let own = names.filter(|(bit, _)| self.0 >> bit & 1 == 1);
            return Some(own.flat_map(|(_, name)| [" ", name]).collect());
        }
        let (family, hints) = match kind {
            AccessKind::Load => ("LOAD", "RT NT HT LU NT_RT RT_NT NT_HT NT_WB"),
            AccessKind::Store => ("STORE", "RT NT HT WB NT_RT RT_NT NT_HT NT_WB"),
            AccessKind::Update => ("ATOMIC", "RT RETURN NT NT_RETURN CASCADE_RT - CASCADE_NT -"),
        };
        let hint = hints.split(' ').nth(usize::from(self.0 & 7)).filter(|&it| it != "-")?;
        let scope = ["CU", "SE", "DEV", "SYS"][usize::from(self.0 >> 3 & 3)];
        let unless = |is_usual: bool, text: String| if is_usual { String::new() } else { text };
        Some(
            unless(hint == "RT", format!(" th:TH_{family}_{hint}"))
                + &unless(scope == "CU", format!(" scope:SCOPE_{scope}")),
        )
    }

    pub fn returns(self) -> bool {
        self.0 & Self::RETURNS != 0
    }

    /// The compiler decides whether an atomic returns its value.
    pub fn of_atomic(self) -> Self {
        Self(self.0 & !Self::RETURNS)
    }
}
