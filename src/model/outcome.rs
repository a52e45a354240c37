//! What one check came to, with the evidence for it.
//!
//! Code decides by matching on these types. Messages are rendered from them and never read back.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::suite::{Deviation, Occurrence};
use super::{Certainty, Change, KernelFault, NumericPass, Tally, ToolFailure, Version, WrongValue};
use crate::support::text::join;

/// The kind of an outcome, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Pass,
    Skipped,
    Unverified,
    Known,
    Fixed,
    Fail,
    Error,
    Timeout,
    Crash,
}

impl Status {
    pub fn is_failure(self) -> bool {
        self >= Self::Fixed
    }

    /// There is no code to judge.
    pub fn is_tool_failure(self) -> bool {
        self >= Self::Error
    }

    /// That a failure is still listed says nothing about the compiler.
    pub fn of_compiler(self) -> Self {
        if self == Self::Fixed { Self::Pass } else { self }
    }

    pub fn was_checked(self) -> bool {
        !matches!(self, Self::Skipped | Self::Unverified)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Pass,
    NumericPass(Box<NumericPass>),
    /// The check did not run.
    Skipped(Skip),
    /// The numeric check ran and cannot tell, for this reason.
    Unverified(String),
    /// A failure or a crash that was expected.
    Known {
        outcome: Box<Outcome>,
        excuse: XfailReason,
    },
    /// A failure was expected, and this came instead.
    Fixed {
        outcome: Box<Outcome>,
        excuse: XfailReason,
    },
    Fail(Failure),
    /// The test itself is unusable, for this reason.
    Error(String),
    /// A tool gave no code to judge.
    Broken(ToolFailure),
    /// Read from a file of results.
    Recorded(Box<Recorded>),
}

/// The way in which a check does not hold.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("expected {expected}, found {found}")]
    WrongForms { expected: Tally, found: Tally },
    /// Fast-math flags, in MIR.
    #[error(
        "expected the flags [{}] on every instruction, found [{}]",
        .expected.join(" "), .found.join(" ")
    )]
    WrongFlags { expected: Vec<String>, found: Vec<String> },
    /// A materializer under test went wrong, whether or not that shows in the forms.
    #[error("{}{fault}", .forms.as_ref().map(|forms| format!("{forms}\n")).unwrap_or_default())]
    Misresolved { fault: String, forms: Option<Box<Failure>> },
    #[error("the function was lost on its way to llc")]
    FunctionLost,
    #[error("differs from the golden ({0}); `gfxcheck bless` accepts it")]
    GoldenDiffers(Change),
    #[error("{0}")]
    WrongValue(Box<WrongValue>),
    /// In a launch that the user has pinned.
    #[error("the kernel itself is at fault\n{}", join(.0, "\n"))]
    KernelFaults(Vec<KernelFault>),
    /// FileCheck's explanation of a mismatch.
    #[error("{0}")]
    CheckLines(String),
    /// The same for generated check lines, from which the change can be told.
    #[error("{explanation}\ngreatest change, in `{function}`: {change}")]
    GeneratedCheckLines { explanation: String, function: String, change: Box<Change> },
    /// Another command of a RUN line, such as `grep` or `not`, failed like this.
    #[error("{0}")]
    Command(String),
}

/// Why a check did not run.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Skip {
    /// llc would only warn, and emit generic code.
    #[error("llc {llvm} does not know {chip}")]
    UnknownChip { llvm: Version, chip: String },
    #[error("llc {llvm} does not know the feature {feature}")]
    UnknownFeature { llvm: Version, feature: String },
    #[error("the suite's {0} are for llc's default level, wave size and features")]
    OnlyForDefaults(&'static str),
    /// A RUN line's tool did just that.
    #[error("LLVM {llvm} does not know {chip}, and compiled generic code")]
    GenericCode { llvm: Version, chip: String },
    #[error("no golden for LLVM {llvm_major} in this cell; `gfxcheck bless` records one")]
    NoGolden { llvm_major: u32 },
    /// With the reason that no rule says what the function should become.
    #[error("{0}")]
    NoRule(String),
    /// With what to install.
    #[error("{0}")]
    MissingTool(String),
    /// With the REQUIRES or UNSUPPORTED condition that rules the test out.
    #[error("{0}")]
    Unsupported(String),
    /// With why `verify --run-lines` cannot hold a RUN line's code to the file's IR.
    #[error("{0}")]
    NoValues(&'static str),
    /// With why a whole file is.
    #[error("{0}")]
    LeftOut(String),
    #[error("lit.local.cfg was not read at `{0}`")]
    UnreadConfiguration(String),
    #[error("the RUN line is empty")]
    EmptyRunLine,
}

/// Why a failure is expected.
#[derive(Clone, Debug)]
pub(crate) enum XfailReason {
    Deviation(Arc<Deviation>),
    Xfail,
    /// The results that `--baseline` names have the same failure.
    Baseline,
}

impl From<&Occurrence> for XfailReason {
    fn from(occurrence: &Occurrence) -> Self {
        Self::Deviation(occurrence.deviation.clone())
    }
}

/// As much of an outcome as the JSON keeps: enough to show it, not to reason about its cause.
#[derive(Clone, Debug)]
pub(crate) struct Recorded {
    pub status: Status,
    pub message: Option<String>,
    pub deviation: Option<String>,
    pub numeric_pass: Option<NumericPass>,
    pub wrong_value: Option<WrongValue>,
    pub change: Option<Change>,
}

impl Outcome {
    pub fn wrong(wrong: WrongValue) -> Self {
        Self::Fail(Failure::WrongValue(Box::new(wrong)))
    }

    /// The outcome of a numeric check, with more that is wrong with the same function.
    pub fn with_causes(self, more: impl IntoIterator<Item = WrongValue>) -> Self {
        let own =
            self.wrong_value().into_iter().flat_map(WrongValue::causes).map(WrongValue::alone);
        WrongValue::of_causes(own.chain(more).collect()).map_or(self, Self::wrong)
    }

    pub fn known(self, excuse: XfailReason) -> Self {
        Self::Known { outcome: Box::new(self), excuse }
    }

    pub fn fixed(self, excuse: XfailReason) -> Self {
        Self::Fixed { outcome: Box::new(self), excuse }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Pass | Self::NumericPass(_) => Status::Pass,
            Self::Skipped(_) => Status::Skipped,
            Self::Unverified(_) => Status::Unverified,
            Self::Known { .. } => Status::Known,
            Self::Fixed { .. } => Status::Fixed,
            Self::Fail(_) => Status::Fail,
            Self::Error(_) | Self::Broken(ToolFailure::Refusal(_)) => Status::Error,
            Self::Broken(ToolFailure::Timeout(_)) => Status::Timeout,
            Self::Broken(_) => Status::Crash,
            Self::Recorded(recorded) => recorded.status,
        }
    }

    /// What happened, whether or not it was expected.
    pub fn without_excuse(&self) -> &Self {
        match self {
            Self::Known { outcome, .. } | Self::Fixed { outcome, .. } => outcome.without_excuse(),
            _ => self,
        }
    }

    /// The first line of the message.
    pub fn headline(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }

    /// FileCheck does not find its check lines in what a tool printed.
    pub fn is_mismatch(&self) -> bool {
        matches!(self, Self::Fail(Failure::CheckLines(_) | Failure::GeneratedCheckLines { .. }))
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Broken(ToolFailure::Refusal(_)))
    }

    /// The `id` of the known deviation.
    pub fn deviation(&self) -> Option<&str> {
        match self {
            Self::Known { excuse: XfailReason::Deviation(deviation), .. }
            | Self::Fixed { excuse: XfailReason::Deviation(deviation), .. } => Some(&deviation.id),
            Self::Recorded(recorded) => recorded.deviation.as_deref(),
            _ => None,
        }
    }

    pub fn numeric_pass(&self) -> Option<&NumericPass> {
        match self.without_excuse() {
            Self::NumericPass(pass) => Some(pass),
            Self::Recorded(recorded) => recorded.numeric_pass.as_ref(),
            _ => None,
        }
    }

    pub fn wrong_value(&self) -> Option<&WrongValue> {
        match self.without_excuse() {
            Self::Fail(Failure::WrongValue(wrong)) => Some(wrong),
            Self::Recorded(recorded) => recorded.wrong_value.as_ref(),
            _ => None,
        }
    }

    /// Only a wrong value can be less than certain.
    pub fn certainty(&self) -> Certainty {
        self.wrong_value().and_then(|wrong| wrong.certainty).unwrap_or_default()
    }

    /// The unconfirmed hardware facts on which a numeric verdict rests.
    pub fn assumptions(&self) -> Option<&[String]> {
        let of_pass =
            self.numeric_pass().filter(|pass| pass.basis.is_some()).map(|pass| &pass.assumptions);
        of_pass.or_else(|| Some(&self.wrong_value()?.assumptions)).map(Vec::as_slice)
    }

    /// How the code differs from a golden or from generated check lines.
    pub fn change(&self) -> Option<&Change> {
        match self.without_excuse() {
            Self::Fail(Failure::GoldenDiffers(change)) => Some(change),
            Self::Fail(Failure::GeneratedCheckLines { change, .. }) => Some(change),
            Self::Recorded(recorded) => recorded.change.as_ref(),
            _ => None,
        }
    }
}

/// The message. A plain pass has none.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pass => Ok(()),
            Self::NumericPass(pass) => pass.fmt(f),
            Self::Skipped(skip) => skip.fmt(f),
            Self::Unverified(reason) | Self::Error(reason) => f.write_str(reason),
            Self::Known { outcome, excuse: XfailReason::Deviation(deviation) } => {
                write!(f, "{outcome}\n{}", deviation.reason)
            }
            Self::Known { outcome, excuse: XfailReason::Xfail } => outcome.fmt(f),
            Self::Known { outcome, excuse: XfailReason::Baseline } => {
                write!(f, "{outcome}\nThe baseline has this failure.")
            }
            Self::Fixed { excuse: XfailReason::Deviation(deviation), .. } => write!(
                f,
                "the known deviation `{}` does not occur here; narrow or remove its entry",
                deviation.id
            ),
            Self::Fixed { .. } => f.write_str("the file is marked XFAIL, but passes"),
            Self::Fail(failure) => failure.fmt(f),
            Self::Broken(tool_failure) => tool_failure.fmt(f),
            Self::Recorded(recorded) => {
                f.write_str(recorded.message.as_deref().unwrap_or_default())
            }
        }
    }
}
