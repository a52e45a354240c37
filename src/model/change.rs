//! How a function's code changed, and how much that matters.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Tally;

/// From least to most important.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeKind {
    /// Spelling, the choice of registers, or the order of independent instructions.
    #[strum(to_string = "cosmetic")]
    Cosmetic,
    #[strum(to_string = "other instructions changed")]
    Instructions,
    #[strum(to_string = "multiply-add forms changed")]
    Forms,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub kind: ChangeKind,
    /// The forms before and after. Stored results do not keep them.
    pub forms: Option<[Tally; 2]>,
    /// A unified diff of the function's lines.
    pub diff: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, &self.forms) {
            (ChangeKind::Forms, Some([before, after])) => {
                write!(f, "{}: {before} → {after}", self.kind)
            }
            (kind, _) => kind.fmt(f),
        }
    }
}
