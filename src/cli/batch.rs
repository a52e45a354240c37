//! The flags by which `run` and `verify` work through their jobs, and how those commands end.

use std::path::PathBuf;

use super::CommandExit;
use super::output::OutputFlags;
use crate::model::{Report, Shard, StopReason};
use crate::reports::json;
use crate::workflows::batch::{Baseline, Batch, JobSubset, says_good_or_bad};
use crate::workflows::{Error, WorkflowContext};

#[derive(clap::Args)]
#[command(next_help_heading = "Execution")]
pub(super) struct BatchFlags {
    /// Do only the Ith of N equal parts of the work; `report` puts them together
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run only what failed last time in this folder
    #[arg(long, conflicts_with = "shard")]
    failed: bool,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Exit 125 if this llc is not applicable, as `git bisect run` expects
    #[arg(long)]
    bisect: bool,
    /// The failures in these results, from an earlier --json, count as known
    #[arg(long, value_name = "RESULTS.json")]
    baseline: Option<PathBuf>,
}

impl BatchFlags {
    fn batch(&self) -> Result<Batch, Error> {
        let unsharded = if self.failed { JobSubset::FailedLastTime } else { JobSubset::All };
        let earlier = self.baseline.as_deref().map(json::read).transpose()?;
        Ok(Batch {
            part: self.shard.map_or(unsharded, JobSubset::Shard),
            stops_at_first_failure: self.fail_fast,
            baseline: earlier.map(Baseline::of).unwrap_or_default(),
        })
    }

    /// Performs `workflow` in the context, and delivers its report.
    pub async fn conclude(
        &self,
        context: Result<WorkflowContext, Error>,
        output: &OutputFlags,
        workflow: impl AsyncFnOnce(&WorkflowContext, &Batch) -> Result<Report, Error>,
    ) -> Result<CommandExit, Error> {
        let context = match context {
            // A toolchain that is missing or broken is a commit to skip.
            Err(error @ Error::Toolchain(_)) if self.bisect => {
                return output
                    .deliver(Report::stopped(StopReason::NotApplicable(error.to_string())));
            }
            context => context?,
        };
        let mut report = workflow(&context, &self.batch()?).await?;
        if self.bisect && !says_good_or_bad(&context, &report.results) {
            let reason = "this llc cannot read the input, lacks a chip, or gets no verdict";
            report.stop_reason.get_or_insert(StopReason::NotApplicable(reason.to_owned()));
        }
        output.deliver(report)
    }
}
