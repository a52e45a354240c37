//! All that a suite expects of one function in one cell.

use crate::model::suite::{Case, Occurrence};
use crate::model::{Cell, Outcome};

pub(crate) struct CaseInCell<'a> {
    pub function: &'a str,
    pub case: &'a Case,
    /// The cell that llc was asked for.
    pub cell: &'a Cell,
    /// With the denormal mode in which the function really runs, if that is one of the matrix's.
    pub effective_cell: Option<Cell>,
    pub llvm_major: u32,
    /// The known deviations for this case, cell and LLVM version.
    pub listed: Vec<&'a Occurrence>,
}

impl CaseInCell<'_> {
    /// The lines of the case's rules that apply.
    pub fn rule(&self) -> Option<String> {
        self.case.reasoning_in(self.effective_cell.as_ref()?)
    }

    /// An entry that names a rule speaks of a kind of multiply-add, not of every function that has
    /// one. So only an entry that names the function can turn out to be fixed.
    pub(super) fn fixed(&self, outcome: Outcome, occurrence: &Occurrence) -> Outcome {
        if occurrence.names(self.function) { outcome.fixed(occurrence.into()) } else { outcome }
    }
}
