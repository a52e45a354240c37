//! The numeric check: runs a function's assembly, and compares it with what the IR permits.

mod inputs;
mod ir;
mod machine;
mod search;
#[cfg(test)]
mod tests;
mod witness;

pub(crate) use ir::FunctionText;
use num_bigint::BigUint;
pub(crate) use search::verify;
pub(crate) use witness::{Counterexample, Witness};

use crate::model::Cell;

pub(crate) const DEFAULT_SAMPLES: usize = 512;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Numeric check")]
pub(crate) struct Search {
    /// How many inputs to try on each function in each cell
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SAMPLES, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub samples: usize,
    /// The seed from which they are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Replaces the search by one witness's inputs.
    #[arg(skip)]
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

/// A way in which a known deviation is wrong. It widens what is permitted by just that much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fault {
    /// A half operation's result keeps f32's precision.
    HalfRoundingSkipped,
    /// A half operation is rounded to f32, and then to half.
    HalfRoundedTwice,
    /// Half denormals are flushed although the mode keeps them.
    HalfFlushed,
    /// Half denormals are kept although the mode flushes them.
    HalfNotFlushed,
    ZeroSignLost,
    /// As if every operation had `reassoc` and `contract`.
    SumRegrouped,
}

pub(crate) struct Subject<'a> {
    pub function: &'a FunctionText,
    pub assembly: &'a str,
    pub cell: &'a Cell,
    /// The calling convention depends on it.
    pub llvm_major: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    /// No input of this many showed a difference.
    Pass(usize),
    Fail(Box<Counterexample>),
    Unverified(String),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0} is not modelled")]
struct Unmodelled(String);

impl Unmodelled {
    fn new(what: impl Into<String>) -> Self {
        Self(what.into())
    }
}
