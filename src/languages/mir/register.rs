//! Registers as MIR spells them: virtual and physical ones, their classes, parts and types.

use std::fmt;

use crate::support::text::static_regex;

/// GlobalISel's type of a value. It does not tell floats from integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LowLevelType {
    /// `None` for a scalar.
    pub lanes: Option<u32>,
    /// Of one element. The address space decides those of a pointer, which has zero here.
    pub bits: u32,
    pub address_space: Option<u32>,
}

impl LowLevelType {
    /// Such as `s32`, `p1` or `<2 x s16>`.
    pub fn parse(text: &str) -> Option<Self> {
        let vector = text.strip_prefix('<').and_then(|it| it.strip_suffix('>')?.split_once(" x "));
        let (lanes, element) = match vector {
            Some((lanes, element)) => (Some(lanes.parse::<u8>().ok()?.max(1).into()), element),
            None => (None, text),
        };
        let (letter, number) = element.split_at(element.find(|c: char| c.is_ascii_digit())?);
        let number = number.parse::<u16>().ok()?.into();
        match letter {
            "p" => Some(Self { lanes, bits: 0, address_space: Some(number) }),
            "s" | "i" | "f" if number > 0 => {
                Some(Self { lanes, bits: number, address_space: None })
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterOperand<'t> {
    /// With its sigil: `%3` is virtual, and `$vgpr0_vgpr1` is physical.
    pub name: &'t str,
    /// The index of a sub-register, such as `sub0_sub1`.
    pub part: Option<&'t str>,
    /// A register class or a register bank.
    pub class: Option<&'t str>,
    pub ty: Option<LowLevelType>,
    pub is_implicit: bool,
    pub is_written: bool,
    /// A source may have any value. So may the parts that a result does not write.
    pub is_undef: bool,
    pub is_tied: bool,
    /// It is a result that nothing reads.
    pub is_dead: bool,
}

impl<'t> RegisterOperand<'t> {
    /// Such as `killed %3.sub0:vreg_64(s32)`.
    pub fn parse(mut text: &'t str) -> Option<Self> {
        let mut register = Self::default();
        while !text.starts_with(['%', '$']) {
            let flag;
            (flag, text) = text.split_once(' ')?;
            match flag {
                "implicit" => register.is_implicit = true,
                "implicit-def" => (register.is_implicit, register.is_written) = (true, true),
                "def" => register.is_written = true,
                "undef" => register.is_undef = true,
                "dead" => register.is_dead = true,
                "killed" | "renamable" | "early-clobber" | "internal" | "debug-use" => {}
                _ => return None,
            }
        }
        let mut pieces = text.split('(');
        let head = pieces.next()?.trim_end();
        for piece in pieces.map(|piece| piece.trim_end_matches([')', ' '])) {
            register.is_tied |= piece.starts_with("tied-def");
            register.ty = register.ty.or_else(|| LowLevelType::parse(piece));
        }
        let (head, class) = head.split_once(':').map_or((head, None), |(a, b)| (a, Some(b)));
        let (name, part) = head.split_once('.').map_or((head, None), |(a, b)| (a, Some(b)));
        Some(Self { name, part, class, ..register })
    }

    pub fn is_virtual(&self) -> bool {
        self.name.starts_with('%')
    }

    /// Each whole word that it touches, if it is a physical register.
    pub fn physical_words(&self) -> impl Iterator<Item = RegisterSpan> + use<> {
        let words = RegisterSpan::of_physical(self.name).into_iter().flat_map(RegisterSpan::words);
        words.map(|(file, word)| RegisterSpan::new(file, 32 * word, 32))
    }
}

/// Some consecutive 16-bit halves of a register's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WordRange {
    pub first_bit: u32,
    pub bits: u32,
}

impl WordRange {
    /// Of a sub-register index, such as `sub2_sub3`, `hi16` or `sub1_lo16`.
    pub fn of_index(index: &str) -> Option<Self> {
        let (mut first_bit, mut words) = (None, 0);
        for piece in index.split('_') {
            match (piece, first_bit.unwrap_or(0)) {
                ("lo16", first_bit) => return Some(Self { first_bit, bits: 16 }),
                ("hi16", first_bit) => return Some(Self { first_bit: first_bit + 16, bits: 16 }),
                _ => {
                    let word: u8 = piece.strip_prefix("sub")?.parse().ok()?;
                    (first_bit, words) = (first_bit.or(Some(32 * u32::from(word))), words + 1);
                }
            }
        }
        Some(Self { first_bit: first_bit?, bits: 32 * words })
    }

    pub fn words(self) -> std::ops::Range<u32> {
        self.first_bit / 32..(self.first_bit + self.bits).div_ceil(32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RegisterFile {
    Vector,
    Accumulator,
    Scalar,
    Trap,
    Vcc,
    Exec,
    FlatScratch,
    M0,
    Scc,
}

/// A physical register, or the shape of the registers of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RegisterSpan {
    pub file: RegisterFile,
    pub range: WordRange,
}

impl RegisterSpan {
    pub const fn new(file: RegisterFile, first_bit: u32, bits: u32) -> Self {
        Self { file, range: WordRange { first_bit, bits } }
    }

    /// Such as `$sgpr4_sgpr5`, `$vgpr1_hi16` or `$exec_lo`.
    pub fn of_physical(name: &str) -> Option<Self> {
        use RegisterFile::*;
        let name = name.strip_prefix('$')?;
        let numbered = static_regex!(r"^(vgpr|agpr|sgpr|ttmp)([0-9]+)(?:_(lo|hi)16$)?");
        if let Some(found) = numbered.captures(name) {
            let (file, limit) = match &found[1] {
                "vgpr" => (Vector, 256),
                "agpr" => (Accumulator, 256),
                "sgpr" => (Scalar, 106),
                _ => (Trap, 16),
            };
            let (first, words) = (found[2].parse::<u32>().ok()?, name.matches(&found[1]).count());
            let first_bit = 32 * Some(first).filter(|&it| it as usize + words <= limit)?;
            return Some(match found.get(3).map(|half| half.as_str()) {
                Some(half) => Self::new(file, first_bit + 16 * u32::from(half == "hi"), 16),
                None => Self::new(file, first_bit, 32 * words as u32),
            });
        }
        let (pair, first_bit, bits) = match name.rsplit_once('_') {
            Some((pair, "lo")) => (pair, 0, 32),
            Some((pair, "hi")) => (pair, 32, 32),
            _ => (name, 0, 64),
        };
        Some(match pair {
            "vcc" => Self::new(Vcc, first_bit, bits),
            "exec" => Self::new(Exec, first_bit, bits),
            "flat_scr" => Self::new(FlatScratch, first_bit, bits),
            "m0" => Self::new(M0, 0, 32),
            "scc" => Self::new(Scc, 0, 1),
            _ => return None,
        })
    }

    /// Such as `sreg_64_xexec` or `av_128`. A class that admits VGPRs counts as theirs. The classes
    /// of truth values, `vreg_1` and `sreg_1`, have one bit.
    pub fn of_class(class: &str) -> Option<Self> {
        let found =
            static_regex!(r"(?:^|_)(vgpr|vreg|agpr|areg|av|vs|sgpr|sreg|ttmp)_(?:lo|hi)?([0-9]+)")
                .captures(class)?;
        let file = match &found[1] {
            "sgpr" | "sreg" | "ttmp" => RegisterFile::Scalar,
            _ => RegisterFile::Vector,
        };
        Some(Self::new(file, 0, found[2].parse().ok().filter(|bits| (1..=1024).contains(bits))?))
    }

    pub fn is_vector(self) -> bool {
        matches!(self.file, RegisterFile::Vector | RegisterFile::Accumulator)
    }

    /// Each whole word that it touches.
    pub fn words(self) -> impl Iterator<Item = (RegisterFile, u32)> {
        self.range.words().map(move |word| (self.file, word))
    }

    /// Whether they touch a word in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.words().any(|word| other.words().any(|it| it == word))
    }
}

/// The name of its first word.
impl fmt::Display for RegisterSpan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let word = self.range.first_bit / 32;
        let half = if word == 0 { "lo" } else { "hi" };
        match self.file {
            RegisterFile::Vector => write!(f, "$vgpr{word}"),
            RegisterFile::Accumulator => write!(f, "$agpr{word}"),
            RegisterFile::Scalar => write!(f, "$sgpr{word}"),
            RegisterFile::Trap => write!(f, "$ttmp{word}"),
            RegisterFile::Vcc => write!(f, "$vcc_{half}"),
            RegisterFile::Exec => write!(f, "$exec_{half}"),
            RegisterFile::FlatScratch => write!(f, "$flat_scr_{half}"),
            RegisterFile::M0 => write!(f, "$m0"),
            RegisterFile::Scc => write!(f, "$scc"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn physical_registers_classes_and_indices_have_their_extents() {
        let span = |file, first_bit, bits| Some(RegisterSpan::new(file, first_bit, bits));
        let physical = RegisterSpan::of_physical;
        assert_eq!(physical("$sgpr4_sgpr5"), span(RegisterFile::Scalar, 128, 64));
        assert_eq!(physical("$vgpr1_hi16"), span(RegisterFile::Vector, 48, 16));
        assert_eq!(physical("$exec_hi"), span(RegisterFile::Exec, 32, 32));
        assert_eq!(physical("$vgpr255_vgpr256"), None);
        assert_eq!(RegisterSpan::of_class("ccr_sgpr_64"), span(RegisterFile::Scalar, 0, 64));
        assert_eq!(RegisterSpan::of_class("av_96_align2"), span(RegisterFile::Vector, 0, 96));
        assert_eq!(WordRange::of_index("sub2_sub3"), Some(WordRange { first_bit: 64, bits: 64 }));
        assert_eq!(WordRange::of_index("sub1_hi16"), Some(WordRange { first_bit: 48, bits: 16 }));
    }
}
