//! How a result compares with the same check by an older toolchain.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Change, ChangeKind, Check, ResourceChange, Status};

/// What is different from the same check with the older toolchain.
#[derive(Clone, Debug)]
pub(crate) struct SinceBaseline {
    /// The older status, if it was another.
    pub previous: Option<Status>,
    pub trend: Trend,
    pub change: Option<Change>,
    /// The rest is only for a function whose code has changed.
    pub previous_assembly: Option<Arc<str>>,
    pub resources: ResourceChange,
}

impl SinceBaseline {
    pub fn is_regression(&self) -> bool {
        self.trend == Trend::Worse || self.changed_forms().is_some()
    }

    pub fn changed_forms(&self) -> Option<&Change> {
        self.change.as_ref().filter(|change| change.kind == ChangeKind::Forms)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trend {
    Same,
    Worse,
    /// Better, or neither better nor worse.
    Changed,
    /// One side has no verdict, or neither has code.
    NotCompared,
    /// The older llc cannot read the input.
    Unreadable,
}

impl Trend {
    pub fn between(was: Status, is: Status, check: Check) -> Self {
        use Status::{Fail, Pass, Skipped, Unverified};
        match (was.of_compiler(), is.of_compiler()) {
            (was, is) if was.is_tool_failure() && is.is_tool_failure() => Self::NotCompared,
            (was, is) if was == is && was != Skipped => Self::Same,
            (Pass, _) => Self::Worse,
            (was, is) if is.is_failure() && !was.is_failure() => Self::Worse,
            (Fail, is) if is.is_tool_failure() => Self::Worse,
            // A crash at least showed itself.
            (_, Fail) if check == Check::Numeric => Self::Worse,
            (Skipped, _) | (_, Skipped | Unverified) => Self::NotCompared,
            _ => Self::Changed,
        }
    }

    pub fn is_compared(self) -> bool {
        !matches!(self, Self::NotCompared | Self::Unreadable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_in_place_of_another_is_no_progress() {
        use Status::*;
        for (was, is, check, trend) in [
            (Fail, Crash, Check::Numeric, Trend::Worse),
            (Fail, Timeout, Check::Run, Trend::Worse),
            (Crash, Fail, Check::Numeric, Trend::Worse),
            (Crash, Fail, Check::Run, Trend::Changed),
            (Fail, Fail, Check::Numeric, Trend::Same),
            (Fail, Unverified, Check::Numeric, Trend::NotCompared),
            (Pass, Unverified, Check::Numeric, Trend::Worse),
            (Skipped, Pass, Check::Shape, Trend::NotCompared),
            (Skipped, Fail, Check::Shape, Trend::Worse),
            (Known, Fixed, Check::Shape, Trend::Changed),
        ] {
            assert_eq!(Trend::between(was, is, check), trend, "{was} → {is}");
        }
    }
}
