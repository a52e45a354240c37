//! Judges a suite's case in one cell, and weighs each outcome against the known deviations.
//!
//! A deviation excuses only the failure that it describes. Any other failure of the same case
//! stands, and a deviation that does not occur is reported as `fixed`.

use super::expectation::CaseInCell;
use super::golden::Golden;
use super::{numeric, shape};
use crate::languages::assembly::Emitted;
use crate::model::suite::{FailureContext, Symptom};
use crate::model::{Cancellation, Forms, Outcome, Search, ToolFailure, WrongValue};

impl CaseInCell<'_> {
    /// The outcome of every check if llc gave no code.
    pub fn judge_tool_failure(&self, tool_failure: &ToolFailure) -> Outcome {
        let outcome = Outcome::Broken(tool_failure.clone());
        match self.listed.iter().copied().find(|occurrence| occurrence.describes(tool_failure)) {
            Some(occurrence) => outcome.known(occurrence.into()),
            None => outcome,
        }
    }

    pub fn judge_shape(&self, emitted: &Emitted, forms: &Forms) -> Outcome {
        self.despite_listed_crash(shape::judge(self, emitted.code(), forms))
    }

    /// Those that the rule asks for by name, and that the code has.
    pub fn named_instructions(&self, emitted: &Emitted) -> Vec<String> {
        shape::named_instructions(self, emitted.code())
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
        let by_faults = self.listed.iter().copied().find(|it| !it.faults().is_empty());
        let by_signs = |wrong: &WrongValue| {
            let (assembly, cell_kind) = (&emitted.code().without_comments(), self.cell.into());
            let mut all = self.listed.iter().filter(|it| matches!(it.symptom, Symptom::Signs));
            all.find(|it| it.has_signs_in(FailureContext { wrong, ir, assembly, cell_kind }))
                .copied()
        };
        let Some(wrong) = outcome.wrong_value() else {
            return self.despite_listed_crash(match (&outcome, by_faults) {
                // A narrower search may miss what the default one finds.
                (Outcome::NumericPass(_), Some(occurrence)) if search.covers_default() => {
                    self.fixed(outcome, occurrence)
                }
                _ => outcome,
            });
        };
        let Some(occurrence) = wrong.causes().find_map(by_signs).or(by_faults) else {
            return outcome;
        };
        let faults: Vec<_> = self.listed.iter().flat_map(|it| it.faults()).copied().collect();
        let rest = match by_faults {
            Some(_) => judge.judge(self.function, emitted, &faults, search, cancellation),
            None => outcome.clone(),
        };
        let causes = rest.wrong_value().into_iter().flat_map(WrongValue::causes);
        let unexplained = causes.filter(|it| by_signs(it).is_none()).map(WrongValue::alone);
        match WrongValue::of_causes(unexplained.collect()) {
            Some(unexplained) => Outcome::wrong(unexplained),
            None if rest.status().was_checked() => outcome.known(occurrence.into()),
            None => outcome,
        }
    }

    /// llc gave code, so a crash that is listed here did not happen.
    fn despite_listed_crash(&self, outcome: Outcome) -> Outcome {
        match self.listed.iter().find(|occurrence| matches!(occurrence.symptom, Symptom::Crash(_)))
        {
            Some(occurrence) if !outcome.status().is_failure() => self.fixed(outcome, occurrence),
            _ => outcome,
        }
    }
}
