//! The settings of the numeric check, and its evidence for a pass and for a wrong value.

use std::collections::BTreeSet;
use std::fmt;

use num_bigint::BigUint;

use crate::support::text::{abridged, counted, join, static_regex};

pub(crate) const DEFAULT_SAMPLES: usize = 512;
const VALUES_NAMED: usize = 6;

/// Which inputs to try on each function in each cell.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub samples: usize,
    pub seed: u64,
    /// Replaces the search by one witness's inputs.
    pub replay: Option<Vec<BigUint>>,
}

impl Default for Search {
    fn default() -> Self {
        Self { samples: DEFAULT_SAMPLES, seed: 0, replay: None }
    }
}

impl Search {
    /// Whether it tries every input that the default search tries.
    pub fn covers_default(&self) -> bool {
        self.seed == 0 && self.samples >= DEFAULT_SAMPLES && self.replay.is_none()
    }
}

/// No input showed a difference.
#[derive(Clone, Debug)]
pub(crate) struct NumericPass {
    /// How many were tried.
    pub samples: usize,
}

impl fmt::Display for NumericPass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} tried", counted(self.samples, "input"))
    }
}

/// The code computes a value that the IR does not permit.
#[derive(Clone, Debug)]
pub(crate) struct WrongValue {
    pub witness: Witness,
    /// Each instruction with what it wrote.
    pub trace: Vec<String>,
    /// Unconfirmed hardware facts. Without any one of them, the value would be permitted.
    pub assumptions: Vec<String>,
}

impl WrongValue {
    /// The mnemonics of the multiply-adds that ran: the likely culprits.
    pub fn multiply_adds(&self) -> BTreeSet<String> {
        let mnemonic = static_regex!(r"v_(pk_)?(fma|ma[cd])\w*?_f[0-9]+");
        self.trace.iter().filter_map(|line| Some(mnemonic.find(line)?.as_str().into())).collect()
    }
}

impl fmt::Display for WrongValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Witness { inputs, got, allowed } = &self.witness;
        let inputs = inputs.iter().map(|(name, value)| format!("{name} = {value}"));
        writeln!(f, "computes a value that the IR does not permit")?;
        writeln!(f, "   inputs: {}", join(inputs, ", "))?;
        writeln!(f, "      got: {got}")?;
        write!(f, "permitted: {}", abridged(allowed, VALUES_NAMED))?;
        for assumption in &self.assumptions {
            write!(f, "\nthis rests on an assumed hardware fact: {assumption}")?;
        }
        Ok(())
    }
}

/// Inputs on which the code is wrong.
#[derive(Clone, Debug)]
pub(crate) struct Witness {
    /// Each parameter's name and value.
    pub inputs: Vec<(String, Bits)>,
    pub got: Bits,
    pub allowed: Vec<Bits>,
}

impl Witness {
    pub fn inputs_in_hex(&self) -> Vec<String> {
        self.inputs.iter().map(|(_, value)| value.hex.clone()).collect()
    }

    pub fn allowed_in_hex(&self) -> Vec<String> {
        self.allowed.iter().map(|value| value.hex.clone()).collect()
    }
}

/// One value of any type.
#[derive(Clone, Debug)]
pub(crate) struct Bits {
    /// A vector or a struct is one number, with its first lane in the lowest bits.
    pub hex: String,
    /// One number for each lane.
    pub decimal: Vec<String>,
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.hex, self.decimal.join(", "))
    }
}
