//! What the search for inputs could not cover, so that a pass says nothing about it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Gap {
    pub kind: GapKind,
    /// In the file that was checked. For a launch, it is the line of the `define`.
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum GapKind {
    BlockNotReached,
    LoopNotRepeated,
    OutputNotCompared,
    NoFullWorkgroup,
    NoPartialWave,
    NoHighIds,
    RuleNotChecked,
    EffectNotChecked,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}
