//! The checks of a suite's case, one to a file.

mod golden;
mod numeric;
mod shape;

use super::compile::Compiled;
use super::suites::Unit;
use crate::judges::golden::Golden;
use crate::model::Cell;
use crate::model::results::{Check, CheckResult, Status};
use crate::model::suite::{Sighting, Symptom};

/// One case in one cell.
pub(super) struct Subject<'a> {
    pub unit: &'a Unit,
    /// Of the function in its file.
    pub index: usize,
    /// With the denormal mode in which the function really runs, if that is one of ours.
    pub cell: Option<&'a Cell>,
    /// The known deviations for this case, cell and LLVM version.
    pub listed: Vec<&'a Sighting>,
    pub golden: &'a Golden,
}

pub(super) fn judge(subject: &Subject, compiled: &Compiled, result: &mut CheckResult) {
    let mut listed_crashes = subject.listed.iter().filter_map(|sighting| match &sighting.symptom {
        Symptom::Crash(text) => Some((sighting, text)),
        _ => None,
    });
    let code = match compiled {
        Ok(code) => code,
        Err(failure) => {
            result.conclude(failure.status(), &failure.message);
            if let Some((sighting, _)) =
                listed_crashes.find(|(_, text)| failure.message.contains(*text))
            {
                mark_known(result, sighting);
            }
            return;
        }
    };
    match result.check {
        Check::Shape => shape::judge(subject, code, result),
        Check::Golden => golden::judge(subject, code, result),
        Check::Numeric => numeric::judge(subject, code, result),
        Check::Run => {}
    }
    if let Some((sighting, _)) = listed_crashes.next().filter(|_| !result.status.is_failure()) {
        mark_fixed(result, sighting);
    }
}

fn mark_known(result: &mut CheckResult, sighting: &Sighting) {
    let failure = result.message.take().unwrap_or_default();
    result.conclude(Status::Known, format!("{failure}\n{}", sighting.deviation.reason));
    result.deviation = Some(sighting.deviation.id.clone());
}

fn mark_fixed(result: &mut CheckResult, sighting: &Sighting) {
    // An entry that names a rule speaks of a kind of multiply-add, not of every function that has one.
    if !result.function.as_ref().is_some_and(|function| sighting.names(function)) {
        return;
    }
    let id = &sighting.deviation.id;
    result.conclude(
        Status::Fixed,
        format!("the known deviation `{id}` does not occur here; narrow or remove its entry"),
    );
    result.deviation = Some(id.clone());
}
