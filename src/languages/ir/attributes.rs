//! What is said about a function, a parameter or a result.

use std::ops::Range;

use super::Type;

bitflags::bitflags! {
    /// The classes of `nofpclass` and `llvm.is.fpclass`, with LangRef's bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct FloatClasses: u16 {
        const SNAN = 1;
        const QNAN = 1 << 1;
        const NINF = 1 << 2;
        const NNORM = 1 << 3;
        const NSUB = 1 << 4;
        const NZERO = 1 << 5;
        const PZERO = 1 << 6;
        const PSUB = 1 << 7;
        const PNORM = 1 << 8;
        const PINF = 1 << 9;
        const NAN = Self::SNAN.bits() | Self::QNAN.bits();
        const INF = Self::NINF.bits() | Self::PINF.bits();
        const NORM = Self::NNORM.bits() | Self::PNORM.bits();
        const SUB = Self::NSUB.bits() | Self::PSUB.bits();
        const ZERO = Self::NZERO.bits() | Self::PZERO.bits();
        const ALL = (1 << 10) - 1;
    }
}

bitflags::bitflags! {
    /// What a call may do to memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct MemoryEffects: u8 {
        /// Any, be it only memory that the module cannot see.
        const WRITES = 1;
        const REACHES_ARGUMENTS = 1 << 1;
        const REACHES_VARIABLES = 1 << 2;
    }
}

impl MemoryEffects {
    /// Such as `argmem: read`. One without a location is for all that have no entry.
    fn of_entry(entry: &str) -> Self {
        let reached = match entry.split_once(':').map(|(it, _)| it.trim_matches(['(', ' '])) {
            _ if entry.contains("none") => return Self::empty(),
            Some("argmem") => Self::REACHES_ARGUMENTS,
            Some("inaccessiblemem") => Self::empty(),
            _ => Self::REACHES_ARGUMENTS | Self::REACHES_VARIABLES,
        };
        if entry.contains("write") { reached | Self::WRITES } else { reached }
    }
}

/// The ways in which a pointer parameter stands for a value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Passing {
    ByVal,
    ByRef,
    SRet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Attribute {
    /// `inreg`, `nounwind`, `internal`.
    Word(String),
    /// `"key"="value"`, with the bytes that it takes in the file.
    Text {
        key: String,
        value: String,
        span: Range<usize>,
    },
    Align(u64),
    Passed(Passing, Type),
    /// `range(i32 0, 8)`. The end is excluded, and the range may wrap.
    Range(Type, [i128; 2]),
    NoFpClass(FloatClasses),
    /// Any other word with arguments, such as `memory(none)`.
    Applied {
        name: String,
        arguments: String,
    },
}

impl Attribute {
    /// Among a function's qualifiers: any that does not belong to its result.
    pub fn is_linkage(&self) -> bool {
        const OF_RESULTS: [&str; 6] =
            ["zeroext", "signext", "inreg", "noundef", "nonnull", "noalias"];
        matches!(self, Self::Word(word) if !OF_RESULTS.contains(&&**word))
    }
}

/// With attribute groups expanded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attributes(pub Vec<Attribute>);

impl Attributes {
    /// Whether there is one of this name, quoted or not.
    pub fn has(&self, wanted: &str) -> bool {
        self.0.iter().any(|attribute| match attribute {
            Attribute::Word(name)
            | Attribute::Text { key: name, .. }
            | Attribute::Applied { name, .. } => name == wanted,
            _ => false,
        })
    }

    /// The value of a string attribute. Of two, the later one counts.
    pub fn text(&self, wanted: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|attribute| match attribute {
            Attribute::Text { key, value, .. } if key == wanted => Some(value.as_str()),
            _ => None,
        })
    }

    /// Whether there is one such as `"amdgpu-no-dispatch-ptr"`.
    pub fn gives_up_inputs(&self) -> bool {
        self.0.iter().any(|attribute| match attribute {
            Attribute::Text { key, .. } => key.starts_with("amdgpu-no-"),
            _ => false,
        })
    }

    /// The kinds of access that `memory(...)` or its older spellings leave a function or a call.
    pub fn memory_effects(&self) -> MemoryEffects {
        let effects = self.0.iter().map(|attribute| match attribute {
            Attribute::Word(word) => match word.as_str() {
                "readnone" => MemoryEffects::empty(),
                "readonly" => MemoryEffects::all() - MemoryEffects::WRITES,
                "inaccessiblememonly" => MemoryEffects::WRITES,
                "argmemonly" | "inaccessiblemem_or_argmemonly" => {
                    MemoryEffects::all() - MemoryEffects::REACHES_VARIABLES
                }
                _ => MemoryEffects::all(),
            },
            Attribute::Applied { name, arguments } if name == "memory" => {
                arguments.split(',').map(MemoryEffects::of_entry).collect()
            }
            _ => MemoryEffects::all(),
        });
        effects.fold(MemoryEffects::all(), MemoryEffects::intersection)
    }

    pub fn align(&self) -> Option<u64> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Align(bytes) => Some(*bytes),
            _ => None,
        })
    }

    /// The type in `byval(...)`, `byref(...)` or `sret(...)`.
    pub fn passed(&self, wanted: Passing) -> Option<&Type> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Passed(passing, ty) if *passing == wanted => Some(ty),
            _ => None,
        })
    }
}
