//! The numeric check: runs a function's assembly, and compares it with what the IR permits.

mod inputs;
mod ir;
mod machine;
mod search;
#[cfg(test)]
mod tests;
mod witness;

use crate::languages::assembly::Listing;
use crate::languages::source::Source;
use crate::model::suite::Fault;
use crate::model::{Cancellation, Cell, Outcome, Search};

/// One function of a module, and the code that was made of the module in one cell.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub module: &'a Source,
    pub listing: &'a Listing,
    /// Its symbol.
    pub function: &'a str,
    pub cell: &'a Cell,
    /// The calling convention depends on it.
    pub llvm_major: u32,
    /// The faults of known deviations, which do not count as failures.
    pub excused: &'a [Fault],
}

/// A numeric pass, a wrong value, or unverified.
pub(crate) fn judge(subject: &Subject, search: &Search, cancellation: &Cancellation) -> Outcome {
    search::verify(subject, search, cancellation)
        .unwrap_or_else(|unmodelled| Outcome::Unverified(unmodelled.to_string()))
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0} is not modelled")]
struct Unmodelled(String);

impl Unmodelled {
    fn new(what: impl Into<String>) -> Self {
        Self(what.into())
    }
}
