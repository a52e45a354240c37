//! The flags by which `run` and `verify` work through their jobs, and how those commands end.

use std::path::PathBuf;

use super::Exit;
use super::output::Output;
use crate::model::{Obstacle, Report, Shard};
use crate::reports::json;
use crate::workflows::batch::{Baseline, Batch, Part, says_good_or_bad};
use crate::workflows::{Error, Workbench};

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
        let unsharded = if self.failed { Part::FailedLastTime } else { Part::All };
        let earlier = self.baseline.as_deref().map(json::read).transpose()?;
        Ok(Batch {
            part: self.shard.map_or(unsharded, Part::Shard),
            stops_at_first_failure: self.fail_fast,
            baseline: earlier.map(Baseline::of).unwrap_or_default(),
        })
    }

    /// Performs `workflow` with the workbench, and delivers its report.
    pub async fn conclude(
        &self,
        bench: Result<Workbench, Error>,
        output: &Output,
        workflow: impl AsyncFnOnce(&Workbench, &Batch) -> Result<Report, Error>,
    ) -> Result<Exit, Error> {
        let bench = match bench {
            // A toolchain that is missing or broken is a commit to skip.
            Err(error @ Error::Toolchain(_)) if self.bisect => {
                return output.deliver(Report::stopped(Obstacle::NotApplicable(error.to_string())));
            }
            bench => bench?,
        };
        let mut report = workflow(&bench, &self.batch()?).await?;
        if self.bisect && !says_good_or_bad(&bench, &report.results) {
            let reason = "this llc cannot read the input, lacks a chip, or gets no verdict";
            report.obstacle.get_or_insert(Obstacle::NotApplicable(reason.to_owned()));
        }
        output.deliver(report)
    }
}
