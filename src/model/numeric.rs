//! The numeric check's evidence for a pass, and the values that it shows.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Gap;
use crate::support::text::{abridged, counted, with_more};

pub(crate) const MEMORY_NAMED: usize = 8;

/// The instructions that the assembler does not take as they are written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Refusals {
    /// Those that it refuses for a chip, each with its reason.
    pub reasons: BTreeMap<String, String>,
    /// Those of inline assembly, each with the instruction that it encodes for it.
    pub respelled: BTreeMap<String, String>,
}

/// Why it was not checked that the chip has the instructions.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum NotAssembled {
    #[error("there is no llvm-mc beside llc")]
    NoAssembler,
    #[error("llvm-mc gave no answer")]
    Failed,
    #[error("llvm-mc refuses some, but is older than the compiler that made them")]
    Outdated,
}

/// No input showed a difference.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NumericPass {
    /// How many were tried.
    pub samples: usize,
    /// These two are missing only from results that an earlier release stored.
    pub basis: Option<Basis>,
    pub coverage: Option<Coverage>,
    pub gaps: Vec<Gap>,
    /// The unconfirmed hardware facts that decided some value.
    pub assumptions: Vec<String>,
    /// Otherwise the IR returns and stores nothing, and all that was shown is that the code agrees.
    pub has_results: bool,
    /// Only where the user chose the inputs.
    pub values: Option<Box<Values>>,
}

/// What one input was, and what the code gave for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Values {
    pub shown_input: ShownInput,
    /// The result, and the first elements that were stored, each with its place.
    pub results: Vec<(String, Bits)>,
}

/// An input, as a reader needs to see it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ShownInput {
    /// Each parameter's name and value.
    pub inputs: Vec<(String, Bits)>,
    /// The first of what the work-item read, such as `%in[3]`, unless it is zero.
    pub memory: Vec<(String, Bits)>,
    /// How many more there are.
    pub memory_left_out: usize,
    /// The workgroups of a kernel, or the lanes that call a function if those matter.
    pub launch: Option<String>,
}

impl ShownInput {
    pub fn inputs_in_hex(&self) -> Vec<String> {
        self.inputs.iter().map(|(_, value)| value.hex.clone()).collect()
    }

    /// Each with its label.
    pub fn lines(&self) -> [(&'static str, String); 3] {
        [
            ("inputs", assignments(&self.inputs, usize::MAX)),
            ("memory", with_more(assignments(&self.memory, usize::MAX), self.memory_left_out)),
            ("launch", self.launch.clone().unwrap_or_default()),
        ]
    }
}

fn assignments(values: &[(String, Bits)], most: usize) -> String {
    abridged(&Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}"))), most)
}

/// Each that has a text goes on a line of its own.
pub(super) fn labelled(
    f: &mut fmt::Formatter,
    lines: impl IntoIterator<Item = (&'static str, String)>,
) -> fmt::Result {
    let mut lines = lines.into_iter().filter(|(_, text)| !text.is_empty());
    lines.try_for_each(|(label, text)| write!(f, "\n{label:>9}: {text}"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Basis {
    Exhaustive,
    Sampled,
    /// Some result was only known to lie within an error bound.
    Bounded,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub instructions_executed: usize,
    pub instructions_present: usize,
    pub inputs_useful: usize,
    pub inputs_discarded: usize,
    /// These two count the scalars that the useful inputs returned and stored. Results that an
    /// earlier release stored lack them.
    pub outputs_compared: Option<u64>,
    pub outputs_unconstrained: Option<u64>,
}

impl Coverage {
    /// More than half of the code never ran.
    pub fn is_thin(self) -> bool {
        2 * self.instructions_executed < self.instructions_present
    }
}

impl NumericPass {
    /// How many inputs the verdict rests on. Those that were discarded show nothing.
    pub fn inputs_used(&self) -> usize {
        self.coverage.map_or(self.samples, |coverage| coverage.inputs_useful)
    }
}

impl fmt::Display for NumericPass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} compared", counted(self.inputs_used(), "input"))?;
        match self.basis {
            Some(Basis::Exhaustive) => write!(f, ", and there are no others")?,
            Some(Basis::Bounded) => write!(f, ", within an error bound")?,
            Some(Basis::Sampled) | None => {}
        }
        if !self.has_results {
            write!(f, "; neither the IR nor the code returns or stores anything")?;
        }
        if let Some(thin) = self.coverage.filter(|coverage| coverage.is_thin()) {
            let (executed, present) = (thin.instructions_executed, thin.instructions_present);
            write!(f, "; only {executed} of {present} instructions ran")?;
        }
        labelled(f, self.gaps.iter().map(|gap| ("gap", gap.to_string())))?;
        let Some(values) = &self.values else { return Ok(()) };
        labelled(f, values.shown_input.lines())?;
        labelled(f, [("got", assignments(&values.results, MEMORY_NAMED))])
    }
}

/// One value of any type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bits {
    /// A vector or a struct is one number, with its first lane in the lowest bits.
    pub hex: String,
    /// One number for each lane. A pointer has none.
    pub decimal: Vec<String>,
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.decimal[..] {
            [] => write!(f, "{}", self.hex),
            decimal => write!(f, "{} ({})", self.hex, decimal.join(", ")),
        }
    }
}
