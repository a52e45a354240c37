//! All results of one run.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Judgement;

const MAX_SHARDS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub toolchain: ToolchainInfo,
    /// The run was stopped, so some results are missing.
    pub incomplete: bool,
    pub stop_reason: Option<StopReason>,
    pub gates: Gates,
    /// From `diff`: the older toolchain.
    pub baseline: Option<ToolchainInfo>,
    pub shard: Option<ShardRecord>,
    /// The files, folders and suites that were named, but of which the selection left nothing.
    pub unselected: Vec<String>,
    pub results: Vec<Judgement>,
}

impl Report {
    /// Results come in the order of their jobs. This puts a file's RUN lines back in their own.
    pub fn order_run_lines(&mut self) {
        for file in self.results.chunk_by_mut(|a, b| a.subject.file == b.subject.file) {
            file.sort_by_key(|result| result.subject.run_line());
        }
    }

    pub fn new(toolchain: ToolchainInfo, results: Vec<Judgement>) -> Self {
        Self { toolchain, results, ..Self::default() }
    }

    /// For a run that has no results to show.
    pub fn stopped(stop_reason: StopReason) -> Self {
        Self { incomplete: true, stop_reason: Some(stop_reason), ..Self::default() }
    }
}

/// What a run has to reach, beyond having no failure.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gates {
    /// Every result passes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// This percentage of the results gets a verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_decided: Option<f64>,
}

impl Gates {
    /// Whatever either demands.
    pub fn and(self, other: Self) -> Self {
        let min_decided = self.min_decided.into_iter().chain(other.min_decided).reduce(f64::max);
        Self { strict: self.strict || other.strict, min_decided }
    }
}

/// What ended a run, and counts for more than any of its results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum StopReason {
    #[error("the run was interrupted")]
    Interrupted,
    /// For `git bisect`, with the reason.
    #[error("{0}")]
    NotApplicable(String),
    #[error("{0}")]
    Error(String),
}

/// The llc that results came from. It is empty for a run that ended without any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ToolchainInfo {
    pub llc: PathBuf,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub llc_args: Vec<String>,
    pub version: String,
    pub assertions: bool,
    /// A digest of what llc says about itself, and of its size.
    #[serde(default)]
    pub build: String,
}

impl ToolchainInfo {
    /// The path may differ from one machine to the next.
    pub fn is_same_build(&self, other: &Self) -> bool {
        (&self.version, self.assertions, &self.build, &self.llc_args)
            == (&other.version, other.assertions, &other.build, &other.llc_args)
    }
}

/// Such as `llc 22.1.8 -fp-contract=fast`.
impl fmt::Display for ToolchainInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "llc {}", self.version)?;
        self.llc_args.iter().try_for_each(|argument| write!(f, " {argument}"))
    }
}

/// `--shard I/N`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').map(|(index, count)| (index.parse(), count.parse()));
        match numbers {
            Some((Ok(index @ 1..), Ok(count @ ..=MAX_SHARDS))) if index <= count => {
                Ok(Self { index, count })
            }
            _ => Err("expected I/N, with I from 1 to N"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// What a shard's results say about the run that they are part of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ShardRecord {
    #[serde(flatten)]
    pub shard: Shard,
    /// A digest of all shards' jobs, and of the flags and files that decide what each job checks.
    pub plan: String,
    /// It ran with `--strict`, which then holds for the merged results too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// For each finished job, its place in the whole plan and its number of results.
    pub jobs: Vec<(usize, usize)>,
}
