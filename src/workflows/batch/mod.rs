//! Works through the jobs of a run, or the part of them that is asked for, and makes the report.

mod baseline;
mod failing;
mod finished;
mod shard;

use std::ops::ControlFlow;

pub(crate) use baseline::Baseline;
use failing::FailingJobs;
use finished::FinishedJobs;

use super::coverage::unselected_names;
use super::discover::DiscoveredFiles;
use super::jobs::Job;
use super::jobs::group::JobGroup;
use super::schedule::Task;
use super::{CheckRequest, Error, WorkflowContext};
use crate::model::{Judgement, Report, Shard, ShardRecord, Status, StopReason};

pub(crate) struct Batch {
    pub part: JobSubset,
    pub stops_at_first_failure: bool,
    pub baseline: Baseline,
}

/// Which of the planned jobs to perform.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JobSubset {
    All,
    Shard(Shard),
    FailedLastTime,
}

impl Batch {
    /// After an interrupt, the report has the results so far.
    pub(super) async fn perform(
        &self,
        context: &WorkflowContext,
        request: &CheckRequest,
        inputs: &DiscoveredFiles,
        jobs: Vec<Job>,
    ) -> Result<Report, Error> {
        let mut failing = FailingJobs::load(request, &jobs);
        let shard = match self.part {
            JobSubset::Shard(shard) => {
                Some((shard, shard::plan_digest(context, request, inputs, &jobs)))
            }
            JobSubset::All | JobSubset::FailedLastTime => None,
        };
        let unselected = unselected_names(inputs, &jobs);
        let (places, jobs): (Vec<_>, Vec<_>) = self.choose(jobs, &failing)?.into_iter().unzip();

        let names: Vec<_> = jobs.iter().map(|job| (job.label(), job.numbering())).collect();
        let mut finished = FinishedJobs::with_capacity(jobs.iter().map(Job::result_count).sum());
        let groups = match self.stops_at_first_failure {
            true => JobGroup::none(jobs),
            false => JobGroup::form(jobs, context.scheduler.workers),
        };
        let on_output = |_, outputs: Vec<(usize, Vec<Judgement>)>| {
            for (index, mut results) in outputs {
                results.iter_mut().for_each(|result| self.baseline.excuse(result));
                let has_failure = results.iter().any(|result| result.status().is_failure());
                let (label, numbering) = &names[index];
                failing.update(label, numbering.as_ref(), has_failure);
                finished.add(places[index], results);
                if has_failure && self.stops_at_first_failure {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        };
        let was_interrupted = context.scheduler.perform(groups, on_output).await.is_err();
        failing.save();
        context.toolchain().ensure_untouched()?;

        let (jobs, results) = finished.in_order();
        let mut report = Report { unselected, ..Report::new(context.toolchain().info(), results) };
        report.incomplete = jobs.len() < places.len();
        report.stop_reason = was_interrupted.then_some(StopReason::Interrupted);
        match shard {
            // A shard keeps the order of its jobs, by which the merge tells their results apart.
            Some((shard, plan)) => {
                report.shard = Some(ShardRecord { shard, plan, strict: false, jobs })
            }
            None => report.order_run_lines(),
        }
        Ok(report)
    }

    /// Each chosen job with its place in the whole plan.
    fn choose(&self, jobs: Vec<Job>, failing: &FailingJobs) -> Result<Vec<(usize, Job)>, Error> {
        let is_chosen: Vec<_> = match self.part {
            JobSubset::All => vec![true; jobs.len()],
            JobSubset::Shard(shard) => {
                shard::members(shard, &Vec::from_iter(jobs.iter().map(Job::weight)))
            }
            JobSubset::FailedLastTime => {
                jobs.iter().map(|job| failing.contains(&job.label())).collect()
            }
        };
        if self.part == JobSubset::FailedLastTime && !is_chosen.contains(&true) {
            return Err(Error::Request("nothing of this selection failed last time".to_owned()));
        }
        Ok(jobs.into_iter().enumerate().filter(|(place, _)| is_chosen[*place]).collect())
    }
}

/// All of the jobs, for a workflow that goes on from their results. Nothing is remembered.
pub(super) async fn perform_all(
    context: &WorkflowContext,
    jobs: Vec<Job>,
) -> Result<Report, Error> {
    let mut report = Report::new(context.toolchain().info(), Vec::new());
    let keep = |_, outputs: Vec<Vec<_>>| report.results = outputs.into_iter().flatten().collect();
    context.scheduler.perform_groups(vec![jobs], keep).await?;
    context.toolchain().ensure_untouched()?;
    report.order_run_lines();
    Ok(report)
}

/// Whether the results tell `git bisect` good from bad. Passes are not enough if this llc lacks one
/// of the chips, since the bug may be on that chip.
pub(crate) fn says_good_or_bad(context: &WorkflowContext, results: &[Judgement]) -> bool {
    let lacks_chip = |result: &Judgement| {
        let mcpu = result.subject.cell.target.as_deref().map(|name| context.targets.mcpu_of(name));
        result.status() != Status::Pass
            && mcpu.is_some_and(|mcpu| !context.toolchain().knows_chip(mcpu))
    };
    let mut telling = results.iter().filter(|result| {
        result.status().was_checked() && !result.outcome.is_refusal() && !lacks_chip(result)
    });
    if results.iter().any(lacks_chip) {
        telling.any(|result| result.status().is_failure())
    } else {
        telling.next().is_some()
    }
}
