//! Judges a suite's case in one cell, and weighs each outcome against the known deviations.
//!
//! A deviation excuses only the failure that it describes. Any other failure of the same case
//! stands, and a deviation that does not occur is reported as `fixed`.

use super::golden::Golden;
use super::{numeric, shape};
use crate::languages::assembly::Emitted;
use crate::model::suite::{Case, Scene, Sighting, Symptom};
use crate::model::{Breakdown, Cancellation, Cell, Failure, Forms, Outcome, Search};

pub(crate) struct CaseInCell<'a> {
    pub function: &'a str,
    pub case: &'a Case,
    /// The cell that llc was asked for.
    pub cell: &'a Cell,
    /// With the denormal mode in which the function really runs, if that is one of the matrix's.
    pub effective_cell: Option<Cell>,
    pub llvm_major: u32,
    /// The known deviations for this case, cell and LLVM version.
    pub listed: Vec<&'a Sighting>,
}

impl CaseInCell<'_> {
    /// The lines of the case's rules that apply.
    pub fn rule(&self) -> Option<String> {
        self.case.reasoning_in(self.effective_cell.as_ref()?)
    }

    /// The outcome of every check if llc gave no code.
    pub fn judge_breakdown(&self, breakdown: &Breakdown) -> Outcome {
        let outcome = Outcome::Broken(breakdown.clone());
        match self.listed.iter().find(|sighting| sighting.describes(breakdown)) {
            Some(sighting) => outcome.known(sighting.excuse()),
            None => outcome,
        }
    }

    pub fn judge_shape(&self, forms: &Forms) -> Outcome {
        self.despite_listed_crash(shape::judge(self, forms))
    }

    pub fn judge_golden(&self, golden: &Golden, source: &str, emitted: &Emitted) -> Outcome {
        self.despite_listed_crash(golden.judge(source, emitted.code(), self.cell, self.llvm_major))
    }

    pub fn judge_values(
        &self,
        judge: &mut numeric::Judge,
        (ir, emitted): (&str, &Emitted),
        search: &Search,
        cancellation: &Cancellation,
    ) -> Outcome {
        let outcome = judge.judge(self.function, emitted, &[], search, cancellation);
        if let Some(sighting) = outcome.wrong_value().and_then(|wrong| {
            let (assembly, selector) = (&emitted.code().body, Some(self.cell.selector));
            let generation = crate::model::generation(&self.cell.target.mcpu);
            let mut by_signs = self.listed.iter().filter(|it| matches!(it.symptom, Symptom::Signs));
            by_signs.find(|it| it.has_signs_in(Scene { wrong, ir, assembly, selector, generation }))
        }) {
            return outcome.known(sighting.excuse());
        }
        let sighting = self.listed.iter().find(|sighting| !sighting.faults().is_empty());
        self.despite_listed_crash(match (&outcome, sighting) {
            // A narrower search may miss what the default one finds.
            (Outcome::NumericPass(_), Some(sighting)) if search.covers_default() => {
                self.fixed(outcome, sighting)
            }
            (Outcome::Fail(Failure::WrongValue(_)), Some(sighting)) => {
                let faults = self.listed.iter().flat_map(|sighting| sighting.faults());
                let excused: Vec<_> = faults.copied().collect();
                match judge.judge(self.function, emitted, &excused, search, cancellation) {
                    Outcome::NumericPass(_) => outcome.known(sighting.excuse()),
                    unexplained @ Outcome::Fail(_) => unexplained,
                    _ => outcome,
                }
            }
            _ => outcome,
        })
    }

    /// An entry that names a rule speaks of a kind of multiply-add, not of every function that has
    /// one. So only an entry that names the function can turn out to be fixed.
    pub(super) fn fixed(&self, outcome: Outcome, sighting: &Sighting) -> Outcome {
        if sighting.names(self.function) { outcome.fixed(sighting.excuse()) } else { outcome }
    }

    /// llc gave code, so a crash that is listed here did not happen.
    fn despite_listed_crash(&self, outcome: Outcome) -> Outcome {
        match self.listed.iter().find(|sighting| matches!(sighting.symptom, Symptom::Crash(_))) {
            Some(sighting) if !outcome.status().is_failure() => self.fixed(outcome, sighting),
            _ => outcome,
        }
    }
}
