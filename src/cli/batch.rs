//! How `run` and `verify` work through their jobs, and what they remember for next time.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::common::Execution;
use super::failing::FailingJobs;
use super::output::Output;
use super::{Exit, Interrupt};
use crate::model::results::merge::{Shard, ShardRecord};
use crate::model::results::{CheckResult, Report, Status};
use crate::support::error::Error;
use crate::workflows::run::discover::Inputs;
use crate::workflows::run::schedule::Job;
use crate::workflows::run::{Context, plan_digest};

#[derive(clap::Args)]
#[command(next_help_heading = "Execution")]
pub(super) struct Batch {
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

type Jobs = Vec<Job<Vec<CheckResult>>>;

impl Batch {
    /// With `--bisect`, a toolchain that is missing or broken is a commit to skip.
    pub fn skip_if_unusable(&self, error: Error) -> Result<Exit, Error> {
        if !self.bisect || !matches!(error, Error::Toolchain(_)) {
            return Err(error);
        }
        crate::reports::print_error(&format!("{error}\n"));
        Ok(Exit::NotApplicable)
    }

    /// After an interrupt, the results so far are still delivered.
    pub async fn run(
        &self,
        context: &Context,
        inputs: &Inputs,
        jobs: Jobs,
        execution: &Execution,
        output: &Output,
        interrupt: &Interrupt,
    ) -> Result<Exit, Error> {
        let mut failing = FailingJobs::load(context, &jobs);
        let plan = self.shard.map(|shard| (shard, plan_digest(context, inputs, &jobs)));
        let members = self.shard.map_or_else(
            || jobs.iter().map(|job| !self.failed || failing.contains(&job.label)).collect(),
            |shard| shard.members(&jobs),
        );
        let (places, jobs): (Vec<_>, Jobs) =
            jobs.into_iter().enumerate().filter(|(place, _)| members[*place]).unzip();
        if self.failed && jobs.is_empty() {
            return Err(Error::Request("nothing of this selection failed last time".to_owned()));
        }
        let names: Vec<_> =
            jobs.iter().map(|job| (job.label.clone(), job.numbering.clone())).collect();
        let mut finished = BTreeMap::new();
        let work = execution.execute(jobs, |index, results: Vec<CheckResult>| {
            let has_failure = results.iter().any(|result| result.status.is_failure());
            let (label, numbering) = &names[index];
            failing.update(label, numbering.as_ref(), has_failure);
            finished.insert(places[index], results);
            if has_failure && self.fail_fast {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let interrupted = interrupt.guard(work).await.is_err();
        failing.save();
        let shard = plan.map(|(shard, plan)| ShardRecord {
            shard,
            plan,
            strict: output.is_strict(),
            jobs: finished.iter().map(|(place, results)| (*place, results.len())).collect(),
        });
        let incomplete = finished.len() < places.len();
        let mut report = Report {
            incomplete,
            shard,
            ..context.report(finished.into_values().flatten().collect())
        };
        // A shard keeps the order of its jobs, by which `report` tells their results apart.
        if report.shard.is_none() {
            report.order_run_lines();
        }
        Ok(match output.deliver(&report)? {
            _ if interrupted => Exit::Interrupted,
            _ if self.bisect && !says_good_or_bad(context, &report.results) => Exit::NotApplicable,
            exit => exit,
        })
    }
}

/// For `git bisect`. Passes are not enough if a chip was left out, since the bug may be on that chip.
fn says_good_or_bad(context: &Context, results: &[CheckResult]) -> bool {
    let lacks_chip = |result: &CheckResult| {
        let mcpu = result.target.as_deref().map(|name| context.targets.mcpu_of(name));
        result.status != Status::Pass
            && mcpu.is_some_and(|mcpu| !context.session.toolchain.knows_chip(mcpu))
    };
    let mut telling = results.iter().filter(|result| {
        result.status.was_checked() && !result.is_refusal() && !lacks_chip(result)
    });
    if results.iter().any(lacks_chip) {
        telling.any(|result| result.status.is_failure())
    } else {
        telling.next().is_some()
    }
}
