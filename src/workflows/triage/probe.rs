//! The answer to one attempt at reproducing a problem.

use serde::Serialize;

/// Whether some code and toolchain show the problem, in the words of `git bisect`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Probe {
    #[strum(to_string = "good")]
    Good,
    #[strum(to_string = "bad")]
    Bad,
    #[strum(to_string = "not applicable: {0}")]
    NotApplicable(String),
}
