//! The flags by which `run` and `verify` work through their jobs, and how those commands end.

use super::Exit;
use super::output::Output;
use crate::model::Shard;
use crate::reports::print_error;
use crate::workflows::batch::{Batch, Completed, Part, says_good_or_bad};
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
}

impl BatchFlags {
    pub fn batch(&self) -> Batch {
        let unsharded = if self.failed { Part::FailedLastTime } else { Part::All };
        Batch {
            part: self.shard.map_or(unsharded, Part::Shard),
            stops_at_first_failure: self.fail_fast,
        }
    }

    /// With `--bisect`, a toolchain that is missing or broken is a commit to skip.
    pub fn skip_if_unusable(&self, error: Error) -> Result<Exit, Error> {
        if !self.bisect || !matches!(error, Error::Toolchain(_)) {
            return Err(error);
        }
        print_error(&format!("{error}\n"));
        Ok(Exit::NotApplicable)
    }

    pub fn conclude(
        &self,
        bench: &Workbench,
        completed: Completed,
        output: &Output,
    ) -> Result<Exit, Error> {
        let Completed { mut report, was_interrupted } = completed;
        if let Some(shard) = &mut report.shard {
            shard.strict = output.is_strict();
        }
        Ok(match output.deliver(&report)? {
            _ if was_interrupted => Exit::Interrupted,
            _ if self.bisect && !says_good_or_bad(bench, &report.results) => Exit::NotApplicable,
            exit => exit,
        })
    }
}
