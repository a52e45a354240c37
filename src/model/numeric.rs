//! The numeric check's evidence for a pass and for a wrong value.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Recording, Replay, Staging};
use crate::support::text::{abridged, counted, static_regex};

const VALUES_NAMED: usize = 6;
const MEMORY_NAMED: usize = 8;

/// The instructions that the assembler refuses for a chip, each with its reason.
pub(crate) type Refusals = BTreeMap<String, String>;

/// Why it was not checked that the chip has the instructions.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum NotAssembled {
    #[error("there is no llvm-mc beside llc")]
    NoAssembler,
    #[error("llvm-mc gave no answer")]
    Failed,
}

/// No input showed a difference.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NumericPass {
    /// How many were tried.
    pub samples: usize,
    /// These two are missing only from results that an earlier release stored.
    pub basis: Option<Basis>,
    pub coverage: Option<Coverage>,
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
    pub occasion: Occasion,
    /// The result, and the first elements that were stored, each with its place.
    pub results: Vec<(String, Bits)>,
}

/// An input, as a reader needs to see it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Occasion {
    /// Each parameter's name and value.
    pub inputs: Vec<(String, Bits)>,
    /// What the work-item read, such as `%in[3]`, unless it is zero.
    pub memory: Vec<(String, Bits)>,
    /// The workgroups of a kernel, or the lanes that call a function if those matter.
    pub launch: Option<String>,
}

impl Occasion {
    pub fn inputs_in_hex(&self) -> Vec<String> {
        self.inputs.iter().map(|(_, value)| value.hex.clone()).collect()
    }

    /// Each with its label.
    pub fn lines(&self) -> [(&'static str, String); 3] {
        [
            ("inputs", assignments(&self.inputs, usize::MAX)),
            ("memory", assignments(&self.memory, MEMORY_NAMED)),
            ("launch", self.launch.clone().unwrap_or_default()),
        ]
    }
}

fn assignments(values: &[(String, Bits)], most: usize) -> String {
    abridged(&Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}"))), most)
}

/// Each that has a text goes on a line of its own.
fn labelled(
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

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub instructions_executed: usize,
    pub instructions_present: usize,
    pub inputs_useful: usize,
    pub inputs_discarded: usize,
}

impl Coverage {
    /// More than half of the code never ran.
    pub fn is_thin(self) -> bool {
        2 * self.instructions_executed < self.instructions_present
    }
}

impl fmt::Display for NumericPass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} tried", counted(self.samples, "input"))?;
        match self.basis {
            Some(Basis::Exhaustive) => write!(f, ", which is all of them")?,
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
        let Some(values) = &self.values else { return Ok(()) };
        labelled(f, values.occasion.lines())?;
        labelled(f, [("got", assignments(&values.results, MEMORY_NAMED))])
    }
}

/// The code does something that the IR does not permit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WrongValue {
    pub wrongdoing: Wrongdoing,
    pub witness: Witness,
    /// The instructions that the value depends on, each with what it wrote.
    pub trace: Vec<String>,
    /// Unconfirmed hardware facts. Without any one of them, the value would be permitted.
    pub assumptions: Vec<String>,
    /// A short name that failures with one likely cause share.
    pub cause: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum Wrongdoing {
    #[error("computes a value that the IR does not permit")]
    Value,
    #[error("does not store what the IR stores")]
    MissingStore,
    #[error("stores where the IR does not")]
    StrayStore,
    /// Such as a trap, as a sentence about the code.
    #[error("{0}")]
    Conduct(String),
}

impl WrongValue {
    pub const CAUSE_BY_INSTRUCTION: &str = "wrong-value-from-";

    /// What is wrong with the code whatever its input.
    pub fn of_any_input(cause: &str, conduct: String) -> Self {
        Self {
            wrongdoing: Wrongdoing::Conduct(conduct),
            witness: Witness { recurrence: Recurrence::Search, ..Witness::default() },
            trace: Vec::new(),
            assumptions: Vec::new(),
            cause: Some(cause.to_owned()),
        }
    }

    /// Without its types, if nothing more is known of the cause.
    pub fn last_instruction(&self) -> Option<&str> {
        self.cause.as_ref()?.strip_prefix(Self::CAUSE_BY_INSTRUCTION)
    }

    /// The mnemonics of the multiply-adds that ran: the likely culprits.
    pub fn multiply_adds(&self) -> BTreeSet<String> {
        let mnemonic = static_regex!(r"v_(pk_)?(fma|ma[cd])\w*?_f[0-9]+");
        self.trace.iter().filter_map(|line| Some(mnemonic.find(line)?.as_str().into())).collect()
    }
}

impl fmt::Display for WrongValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Witness { occasion, place, got, allowed, .. } = &self.witness;
        let lines = [
            ("at", place.clone().unwrap_or_default()),
            ("got", got.to_string()),
            (
                "permitted",
                match &allowed[..] {
                    [low, high] if self.witness.is_range => format!("from {low} to {high}"),
                    _ => abridged(allowed, VALUES_NAMED),
                },
            ),
        ];
        write!(f, "{}", self.wrongdoing)?;
        labelled(f, occasion.lines().into_iter().chain(lines))?;
        for assumption in &self.assumptions {
            write!(f, "\nthis rests on an assumed hardware fact: {assumption}")?;
        }
        Ok(())
    }
}

/// Inputs on which the code is wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub occasion: Occasion,
    /// Where the first difference is, and whose it is, unless it is simply the result.
    pub place: Option<String>,
    /// Empty if the code gave no value.
    pub got: Bits,
    pub allowed: Vec<Bits>,
    /// `allowed` holds two ends, and all between them is permitted too.
    pub is_range: bool,
    pub recurrence: Recurrence,
    /// For a kernel whose wrong value a host program could bring about. Results do not hold it.
    pub staging: Option<Staging>,
}

/// How the failure is brought about again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Recurrence {
    /// By `--inputs`.
    #[default]
    Arguments,
    /// By `--replay`.
    Launch(Recording),
    /// Only by the same search, since no input matters or the launch is too large to write down.
    Search,
}

impl Witness {
    pub fn replay(&self) -> Option<Replay> {
        match &self.recurrence {
            Recurrence::Launch(recording) => Some(Replay::Launch(recording.clone())),
            Recurrence::Search => None,
            Recurrence::Arguments => {
                let literals = self.occasion.inputs.iter().map(|(_, it)| it.hex.parse().ok());
                literals.collect::<Option<_>>().map(Replay::Arguments)
            }
        }
    }

    pub fn allowed_in_hex(&self) -> Vec<String> {
        self.allowed.iter().map(|value| value.hex.clone()).collect()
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
