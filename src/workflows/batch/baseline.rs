//! `--baseline`: the failures of an earlier run, which count as known in this one.

use std::collections::HashSet;
use std::path::Path;

use crate::model::{Excuse, Judgement, Outcome, Report, Status, Subject};
use crate::support::text::static_regex;

#[derive(Default)]
pub(crate) struct Baseline(HashSet<Fingerprint>);

/// What makes two failures the same one. Another failure of the same function is new.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint {
    subject: Subject,
    cause: String,
}

impl Fingerprint {
    fn of(result: &Judgement) -> Self {
        // Lines move as a file is edited, and so do the numbers in a crash or a mismatch.
        let headline =
            || static_regex!("[0-9]+:|%[0-9]+").replace_all(&result.outcome.headline(), "").into();
        let cause = result.outcome.wrong_value().and_then(|wrong| wrong.cause.clone());
        let file = Path::new(&result.subject.file);
        let file = file.strip_prefix(".").unwrap_or(file).to_string_lossy().into_owned();
        Self {
            subject: Subject { file, line: None, ..result.subject.clone() },
            cause: cause.unwrap_or_else(headline),
        }
    }
}

impl Baseline {
    /// What an earlier baseline made known is listed too, so that a run can be the next one's.
    pub fn of(report: &Report) -> Self {
        let failed = report.results.iter().filter(|result| result.status() >= Status::Known);
        Self(failed.map(Fingerprint::of).collect())
    }

    pub(super) fn excuse(&self, result: &mut Judgement) {
        if result.status() >= Status::Fail && self.0.contains(&Fingerprint::of(result)) {
            let failure = std::mem::replace(&mut result.outcome, Outcome::Pass);
            result.outcome = failure.known(Excuse::Baseline);
        }
    }
}
