//! `--baseline`: the failures of an earlier run, which count as known in this one.
//!
//! A failure is known only if the baseline has every one of its causes.

use std::collections::HashMap;
use std::path::Path;

use crate::model::{Judgement, Note, Outcome, Report, Status, Subject, WrongValue, XfailReason};
use crate::support::text::static_regex;

/// Two RUN lines may check a function in one cell, so a subject can have several failures.
#[derive(Default)]
pub(crate) struct Baseline(HashMap<Subject, Vec<Judgement>>);

impl Baseline {
    /// What an earlier baseline made known is listed too, so that a run can be the next one's.
    pub fn of(report: Report) -> Self {
        let mut baseline = Self::default();
        for result in report.results.into_iter().filter(|it| it.status() >= Status::Known) {
            baseline.0.entry(key_of(&result.subject)).or_default().push(result);
        }
        baseline
    }

    pub(super) fn excuse(&self, result: &mut Judgement) {
        if result.status() < Status::Fail {
            return;
        }
        let Some(accepted) = self.0.get(&key_of(&result.subject)) else { return };
        if let Some(wrong) = result.outcome.wrong_value() {
            let is_new = |it: &&WrongValue| !accepted.iter().any(|old| has_cause(old, it, result));
            let new: Vec<_> = wrong.causes().filter(is_new).map(WrongValue::cause_name).collect();
            if !new.is_empty() {
                return result.notes.push(Note::NotInBaseline(new));
            }
        } else if accepted.iter().all(|old| headline(old) != headline(result)) {
            return;
        }
        let failure = std::mem::replace(&mut result.outcome, Outcome::Pass);
        result.outcome = failure.known(XfailReason::Baseline);
    }
}

/// Lines move as a file is edited.
fn key_of(subject: &Subject) -> Subject {
    let file = Path::new(&subject.file);
    let file = file.strip_prefix(".").unwrap_or(file).to_string_lossy().into_owned();
    Subject { file, line: None, ..subject.clone() }
}

/// So do the numbers in a crash or a mismatch.
fn headline(result: &Judgement) -> String {
    static_regex!("[0-9]+:|%[0-9]+").replace_all(&result.outcome.headline(), "").into()
}

/// In unchanged code the name is enough, so that another seed or release finds nothing new.
fn has_cause(old: &Judgement, cause: &WrongValue, new: &Judgement) -> bool {
    let code = |result: &Judgement| {
        let assembly = result.attachments.assembly.as_deref()?;
        Some(static_regex!(r"BB\d+_").replace_all(assembly, "").into_owned())
    };
    let is_unchanged = code(old).is_some_and(|old| Some(old) == code(new));
    let mut accepted = old.outcome.wrong_value().into_iter().flat_map(WrongValue::causes);
    accepted.any(|it| {
        let by_name_alone = || WrongValue::fingerprint_of(&it.cause_name(), []);
        let fingerprint = it.fingerprint.clone().unwrap_or_else(by_name_alone);
        let is_alike = it.cause == cause.cause || it.cause == cause.cause_by_last_instruction();
        Some(fingerprint) == cause.fingerprint || (is_unchanged && is_alike)
    })
}
