//! The kinds of check that a result can come from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Check {
    /// The multiply-adds became the forms that the rules call for.
    Shape,
    /// The text is what `bless` recorded.
    Golden,
    /// The emitted code computes a value that the IR permits.
    Numeric,
    /// A RUN line succeeds.
    Run,
}
