//! What a multiply-add asks for, and what it was compiled to.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::support::text::join;

/// The fast-math flags that MIR prints, sorted.
pub(crate) const FAST_MATH_FLAGS: [&str; 7] =
    ["afn", "arcp", "contract", "ninf", "nnan", "nsz", "reassoc"];

/// What the source asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Shape {
    /// One rounding.
    Fused,
    /// Two roundings.
    Split,
    #[default]
    Either,
}

impl Shape {
    pub fn admits(self, form: Form) -> bool {
        match self {
            Self::Fused => form.rounds_once(),
            Self::Split => !form.rounds_once(),
            Self::Either => true,
        }
    }
}

/// What the compiler made of it: a kind of instruction, or a multiply and an add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Form {
    Fma,
    Fmac,
    FmaMix,
    PkFma,
    Mad,
    Mac,
    MadMix,
    MulAdd,
}

impl Form {
    fn rounds_once(self) -> bool {
        matches!(self, Self::Fma | Self::Fmac | Self::FmaMix | Self::PkFma)
    }

    /// Whether the sum lands in the addend's register is up to the register allocator.
    fn family(self) -> Self {
        match self {
            Self::Fmac => Self::Fma,
            Self::Mac => Self::Mad,
            other => other,
        }
    }
}

/// Something that a rule can count.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Item {
    #[strum(transparent)]
    Form(Form),
    /// A multiply that is part of no form.
    Mul,
    /// An add or subtract that is part of no form.
    Add,
    /// Any instruction, as a rule names it.
    #[strum(transparent)]
    Instruction(Arc<str>),
}

/// One form, or one leftover multiply or add, in a function.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub item: Item,
    /// The mnemonic or the opcode of its last instruction, without the encoding.
    pub name: String,
    /// For MIR: the fast-math flags of each of its instructions, sorted.
    pub flags: Vec<Vec<String>>,
    pub lines: Vec<String>,
}

/// In program order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forms(pub Vec<Found>);

impl Forms {
    pub fn names(&self) -> Vec<Form> {
        let forms = self.0.iter().filter_map(|found| match found.item {
            Item::Form(form) => Some(form),
            Item::Mul | Item::Add | Item::Instruction(_) => None,
        });
        forms.collect()
    }

    /// One for each form. A multiply and an add are `mul+add`.
    pub fn mnemonics(&self) -> Vec<String> {
        let names = self.0.iter().filter_map(|found| match found.item {
            Item::Form(Form::MulAdd) => Some("mul+add"),
            Item::Form(_) => Some(found.name.as_str()),
            Item::Mul | Item::Add | Item::Instruction(_) => None,
        });
        names.map(str::to_owned).collect()
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.iter().flat_map(|found| found.lines.iter().cloned()).collect()
    }

    pub fn tally(&self) -> Tally {
        self.0.iter().map(|found| (found.item.clone(), 1)).collect()
    }
}

/// How many there are of each item, with `fmac` counted as `fma` and `mac` as `mad`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde_with::SerializeDisplay)]
pub(crate) struct Tally(BTreeMap<Item, usize>);

impl Tally {
    pub fn iter(&self) -> impl Iterator<Item = (Item, usize)> {
        self.0.iter().map(|(item, count)| (item.clone(), *count))
    }

    pub fn forms_only(&self) -> Self {
        self.iter().filter(|(item, _)| matches!(item, Item::Form(_))).collect()
    }

    /// The same items, each at most once.
    pub fn kinds(&self) -> Self {
        self.iter().map(|(item, count)| (item, count.min(1))).collect()
    }

    /// The instructions that it names, even those of which it wants none.
    pub fn instructions(&self) -> impl Iterator<Item = &Arc<str>> {
        self.0
            .keys()
            .filter_map(|it| if let Item::Instruction(name) = it { Some(name) } else { None })
    }

    /// Leftover multiplies and adds count only if the expectation names some. Forms count unless it
    /// names nothing but instructions.
    pub fn as_compared_with(&self, expected: &Self) -> Self {
        let names_leftovers =
            expected.0.contains_key(&Item::Mul) || expected.0.contains_key(&Item::Add);
        let names_forms =
            expected.0.is_empty() || expected.instructions().count() < expected.0.len();
        let counts = |(item, _): &(Item, usize)| match item {
            Item::Form(_) => names_forms,
            Item::Mul | Item::Add => names_leftovers,
            Item::Instruction(_) => true,
        };
        self.iter().filter(counts).collect()
    }
}

impl FromIterator<(Item, usize)> for Tally {
    fn from_iter<I: IntoIterator<Item = (Item, usize)>>(counts: I) -> Self {
        let mut tally = BTreeMap::new();
        for (item, count) in counts {
            let item = if let Item::Form(form) = item { Item::Form(form.family()) } else { item };
            let total: &mut usize = tally.entry(item).or_default();
            *total = total.saturating_add(count);
        }
        Self(tally)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("none");
        }
        let terms =
            self.iter().map(
                |(item, count)| {
                    if count == 1 { item.to_string() } else { format!("{count} {item}") }
                },
            );
        f.write_str(&join(terms, " + "))
    }
}
