//! Verdicts: the data that every report reads, and the format of `--json`.

pub(crate) mod merge;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::suite::Shape;
use super::{Cell, Denormal, Form, Forms, Selector};
use crate::judges::golden::ChangeKind;
use crate::judges::numeric::{Counterexample, Verdict, Witness};
use crate::support::text::{counted, join, static_regex};
use crate::tools::Toolchain;

pub(crate) const SCHEMA: u32 = 1;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Check {
    /// The multiply-adds became the forms that the rules call for
    Shape,
    /// The text is what `bless` recorded
    Golden,
    /// The emitted code computes a value that the IR permits
    Numeric,
    /// A RUN line succeeds
    #[default]
    Run,
}

/// From best to worst.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Pass,
    /// Until a check has said otherwise, nothing was checked.
    #[default]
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
    pub fn is_breakdown(self) -> bool {
        self >= Self::Error
    }

    pub fn was_checked(self) -> bool {
        !matches!(self, Self::Skipped | Self::Unverified)
    }
}

/// One check of one case in one cell, or one RUN line.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    pub suite: Option<String>,
    pub file: String,
    pub function: Option<String>,
    pub run_line: Option<usize>,
    /// Where the function or the RUN line starts in `file`.
    pub line: Option<usize>,
    pub target: Option<String>,
    pub denormal: Option<Denormal>,
    pub isel: Option<Selector>,
    pub check: Check,
    pub status: Status,
    pub shape: Option<Shape>,
    /// The line of the case's rule that applies in this cell.
    pub rule: Option<String>,
    pub forms: Option<Vec<Form>>,
    pub instructions: Option<Vec<String>>,
    pub witness: Option<Witness>,
    /// For a witness: each instruction with what it wrote.
    pub trace: Option<Vec<String>>,
    /// How many inputs a passing numeric check tried.
    pub samples: Option<usize>,
    /// The `id` of the known deviation.
    pub deviation: Option<String>,
    /// How the output differs from the recorded check lines.
    pub change: Option<ChangeKind>,
    pub diff: Option<String>,
    /// From `diff`: the status with the older toolchain, if it was another.
    pub previous: Option<Status>,
    /// Keys of the report's `listings`.
    pub source: Option<String>,
    pub assembly: Option<String>,
    pub message: Option<String>,
    /// The llc command or the RUN line that was judged.
    pub ran: Option<String>,
    pub command: Option<String>,
}

impl CheckResult {
    pub fn in_cell(self, cell: &Cell) -> Self {
        let target = Some(cell.target.name.clone());
        Self { target, denormal: Some(cell.denormal), isel: Some(cell.selector), ..self }
    }

    pub fn conclude(&mut self, status: Status, message: impl Into<String>) {
        self.status = status;
        self.message = Some(message.into());
    }

    pub fn show_forms(&mut self, forms: &Forms) {
        (self.forms, self.instructions) = (Some(forms.names()), Some(forms.lines()));
    }

    pub fn record(&mut self, verdict: &Verdict) {
        match verdict {
            Verdict::Pass(samples) => {
                self.conclude(Status::Pass, format!("{} tried", counted(*samples, "input")));
                self.samples = Some(*samples);
            }
            Verdict::Fail(counterexample) => {
                let Counterexample { witness, message, trace } = (**counterexample).clone();
                self.conclude(Status::Fail, message);
                (self.witness, self.trace) = (Some(witness), Some(trace));
            }
            Verdict::Unverified(reason) => self.conclude(Status::Unverified, reason),
        }
    }

    /// llc cannot read the file or the flags, which says nothing about the code that it generates.
    pub fn is_refusal(&self) -> bool {
        let refusal = static_regex!(r":[0-9]+:[0-9]+: error: |Unknown command line argument");
        self.status == Status::Crash
            && self.message.as_ref().is_some_and(|message| refusal.is_match(message))
    }

    /// The same for the same check of the same thing, in any run.
    pub fn identity(&self) -> String {
        format!(
            "{:?} {} {:?} {:?} {:?} {} {}",
            self.suite,
            self.file,
            self.function,
            self.shape,
            self.run_line,
            self.check,
            self.cell_label()
        )
    }

    /// What was checked, without the cell.
    pub fn title(&self) -> String {
        let folder = self.suite.as_ref().map(|suite| format!("{suite}/")).unwrap_or_default();
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let what = match (&self.function, self.run_line) {
            (Some(function), _) => format!(" {function}, {}", self.check),
            (None, Some(number)) => format!(" RUN line {number}"),
            (None, None) => String::new(),
        };
        format!("{folder}{}{line}{what}", self.file)
    }

    /// Such as `gfx900/ieee/sdag`, with the parts that are known.
    pub fn cell_label(&self) -> String {
        let parts = [
            self.target.clone(),
            self.denormal.map(|mode| mode.to_string()),
            self.isel.map(|isel| isel.to_string()),
        ];
        join(parts.into_iter().flatten(), "/")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ToolchainInfo {
    pub llc: PathBuf,
    pub version: String,
    pub assertions: bool,
    /// A digest of what llc says about itself, and of its size.
    #[serde(default)]
    pub build: String,
}

impl ToolchainInfo {
    /// The path may differ from one machine to the next.
    pub fn is_same_build(&self, other: &Self) -> bool {
        (&self.version, self.assertions, &self.build)
            == (&other.version, other.assertions, &other.build)
    }
}

impl From<&Toolchain> for ToolchainInfo {
    fn from(toolchain: &Toolchain) -> Self {
        Self {
            llc: toolchain.llc.clone(),
            version: toolchain.version.to_string(),
            assertions: toolchain.has_assertions,
            build: toolchain.build.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    pub schema: u32,
    pub toolchain: ToolchainInfo,
    /// The run was stopped, so some results are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// From `diff`: the older toolchain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<ToolchainInfo>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<merge::ShardRecord>,
    pub results: Vec<CheckResult>,
    /// Source and assembly, each text once.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub listings: BTreeMap<String, String>,
}

/// What a whole run comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conclusion {
    AsExpected,
    Failed,
    NothingChecked,
    Incomplete,
}

impl Report {
    /// Results come in the order of their jobs. This puts a file's RUN lines back in their own.
    pub fn order_run_lines(&mut self) {
        for file in self.results.chunk_by_mut(|a, b| a.file == b.file) {
            file.sort_by_key(|result| result.run_line);
        }
    }

    pub fn conclusion(&self, strict: bool) -> Conclusion {
        let any = |test: fn(Status) -> bool| self.results.iter().any(|result| test(result.status));
        if any(Status::is_failure) {
            Conclusion::Failed
        } else if self.incomplete {
            Conclusion::Incomplete
        } else if strict && any(|status| status != Status::Pass) {
            Conclusion::Failed
        } else if any(Status::was_checked) {
            Conclusion::AsExpected
        } else {
            Conclusion::NothingChecked
        }
    }
}
