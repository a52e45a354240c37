//! What a whole run comes to. The exit code and every report derive from this one value.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Judgement, Report, Status, StopReason, Trend};
use crate::support::text::abridged;

const FILES_NAMED: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RunVerdict {
    AsExpected,
    /// Some results are blocking.
    Failed,
    TooFewDecided {
        share: Share,
        wanted: f64,
    },
    NothingChecked,
    Incomplete,
    /// From `diff`: the files of which nothing was compared, as the older llc cannot read them.
    Unreadable(Vec<String>),
    Stopped(StopReason),
}

/// The kind of a verdict, which is what scripts read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Conclusion {
    Ok,
    Failed,
    NothingChecked,
    Incomplete,
    Interrupted,
    NotApplicable,
    Error,
}

impl RunVerdict {
    pub fn conclusion(&self) -> Conclusion {
        match self {
            Self::AsExpected => Conclusion::Ok,
            Self::Failed | Self::TooFewDecided { .. } => Conclusion::Failed,
            Self::NothingChecked => Conclusion::NothingChecked,
            Self::Incomplete | Self::Unreadable(_) => Conclusion::Incomplete,
            Self::Stopped(StopReason::Interrupted) => Conclusion::Interrupted,
            Self::Stopped(StopReason::NotApplicable(_)) => Conclusion::NotApplicable,
            Self::Stopped(StopReason::Error(_)) => Conclusion::Error,
        }
    }

    /// Why the run is not as expected, where no single result says so.
    pub fn reason(&self) -> Option<String> {
        Some(match self {
            Self::AsExpected | Self::Failed => return None,
            Self::TooFewDecided { share, wanted } => {
                format!("only {share} got a verdict, and --min-decided asks for {wanted}%")
            }
            Self::NothingChecked => "no result got a verdict".to_owned(),
            Self::Incomplete => "the run was stopped, so some results are missing".to_owned(),
            Self::Unreadable(files) => format!(
                "nothing was compared of what the older llc cannot read: {}",
                abridged(files, FILES_NAMED)
            ),
            Self::Stopped(stop_reason) => stop_reason.to_string(),
        })
    }
}

/// How many of a run's results got a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Share {
    pub decided: usize,
    pub total: usize,
}

impl Share {
    fn reaches(self, percent: f64) -> bool {
        (100 * self.decided) as f64 / self.total.max(1) as f64 >= percent
    }
}

/// Rounds down, so that 100% means all.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { decided, total } = *self;
        let permille = (1000 * decided).checked_div(total).unwrap_or(0);
        write!(f, "{decided} of {total} ({}%)", permille as f64 / 10.0)
    }
}

impl Report {
    pub fn verdict(&self) -> RunVerdict {
        let mut blocking = self.results.iter().filter(|result| self.is_blocking(result));
        if let Some(stop_reason) = &self.stop_reason {
            RunVerdict::Stopped(stop_reason.clone())
        } else if blocking.any(|result| !self.incomplete || result.status().is_failure()) {
            RunVerdict::Failed
        } else if self.incomplete {
            RunVerdict::Incomplete
        } else if self.shard.is_some() {
            // Other shards may have had all that can be checked. `report` judges the whole.
            RunVerdict::AsExpected
        } else {
            self.verdict_on_coverage()
        }
    }

    fn verdict_on_coverage(&self) -> RunVerdict {
        // `diff` compares code, also where the numeric check cannot tell.
        let was_examined = |result: &Judgement| {
            result.trend().map_or(result.status().was_checked(), Trend::is_compared)
        };
        let is_unreadable = |result: &&Judgement| result.trend() == Some(Trend::Unreadable);
        let unreadable = self.files_where(|results| {
            results.iter().any(is_unreadable) && !results.iter().copied().any(was_examined)
        });
        let share = self.share();
        match self.gates.min_decided {
            _ if !self.results.iter().any(was_examined) => RunVerdict::NothingChecked,
            _ if !unreadable.is_empty() => RunVerdict::Unreadable(unreadable),
            Some(wanted) if !share.reaches(wanted) => RunVerdict::TooFewDecided { share, wanted },
            _ => RunVerdict::AsExpected,
        }
    }

    /// Whether this result fails the run. In `diff`, a failure that is not new does not.
    pub fn is_blocking(&self, result: &Judgement) -> bool {
        let is_bad = match &result.since_baseline {
            Some(since) => since.is_regression(),
            None => result.status().is_failure(),
        };
        let is_whole_pass = result.status() == Status::Pass && result.gaps().is_empty();
        is_bad || (self.gates.strict && !is_whole_pass)
    }

    pub fn share(&self) -> Share {
        let decided = self.results.iter().filter(|result| result.is_decided()).count();
        Share { decided, total: self.results.len() }
    }

    /// The files in which no result got a verdict, not even one with gaps.
    pub fn undecided_files(&self) -> Vec<String> {
        let has_verdict = |result: &&Judgement| result.is_decided() || !result.gaps().is_empty();
        let files = self.files_where(|results| !results.iter().any(has_verdict));
        [files, self.unselected.clone()].concat()
    }

    fn files_where(&self, test: impl Fn(&[&Judgement]) -> bool) -> Vec<String> {
        let mut files = IndexMap::<_, Vec<_>>::new();
        for result in &self.results {
            files.entry((&result.subject.suite, &result.subject.file)).or_default().push(result);
        }
        let chosen = files.into_values().filter(|results| test(results));
        chosen.map(|results| results[0].subject.path()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_up() {
        let nearly_all = Share { decided: 9999, total: 10_000 };
        assert_eq!(nearly_all.to_string(), "9999 of 10000 (99.9%)");
        assert!(nearly_all.reaches(99.99) && !nearly_all.reaches(100.0));
    }
}
