//! `gfxcheck hunt`: makes programs, judges their code, and keeps one bundle for each bug.
//!
//! A campaign goes in generations. The batches of one are planned together, run side by side, and
//! are taken in in their order. So what is learnt does not depend on which batch ends first.

mod batch;
mod bugs;
mod cause;
mod fuzzer;
mod seeds;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use bugs::Bug;
use bugs::FoundBugs;
use fuzzer::Fuzzer;
use serde::Serialize;

use super::schedule::{Scheduler, Task};
use super::triage::{Findings, ToolchainSet};
use super::{CheckRequest, Error, ToolSetup, WorkflowContext};
use crate::model::Shard;
use crate::tools::session::Session;
use crate::tools::toolchain::Toolchain;

/// A pass that never ends may take a gigabyte a second, so it is stopped after three by default.
const CPU_LIMITS_IN_A_TIME_LIMIT: u32 = 40;

pub(crate) struct Campaign {
    /// Its files are those to mutate, and its search has the seed.
    pub request: CheckRequest,
    pub limit: Limit,
    pub shard: Shard,
    /// Each program also goes through `opt -O2`.
    pub optimises: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Time(Duration),
    /// For all shards together.
    Programs(usize),
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Totals {
    pub programs: usize,
    /// Those that got no verdict, or that llc could not be given.
    pub unverified: usize,
    /// Failures that were not looked into, since the campaign was over.
    pub unexamined: usize,
    /// The distinct mnemonics that llc emitted.
    pub instructions: usize,
    pub seconds: f64,
    /// The files that give nothing to mutate, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

/// Told how the campaign stands: after each generation, and with each bundle.
pub(crate) trait CampaignLog {
    fn note(&mut self, totals: &Totals, bugs: &[Bug]) -> Result<(), Error>;

    fn keep(&mut self, bug: &Bug, findings: &Findings) -> Result<(), Error>;
}

/// After an interrupt, the log has all that was found.
pub(crate) async fn hunt(
    setup: &ToolSetup,
    toolchains: &ToolchainSet,
    campaign: &Campaign,
    log: &mut impl CampaignLog,
) -> Result<(), Error> {
    let session = |toolchain: &Toolchain| {
        let session = setup.session(toolchain.clone());
        Session { cpu_limit: Some(session.time_limit / CPU_LIMITS_IN_A_TIME_LIMIT), ..session }
    };
    let suspect = &toolchains.suspects[0];
    let context = WorkflowContext {
        session: session(suspect).into(),
        ..setup.context_with(suspect.clone())?
    };
    if campaign.optimises {
        context.toolchain().require("opt").map_err(|it| Error::Request(it.to_string()))?;
    }
    let start = Instant::now();
    let deadline = match campaign.limit {
        Limit::Time(time) => start.checked_add(time),
        Limit::Programs(_) => None,
    };
    let versions: Arc<[Session]> = toolchains.all.iter().map(session).collect();
    let (mut fuzzer, left_out) = Fuzzer::new(&context, campaign).await?;
    let left_out = left_out.iter().map(ToString::to_string).collect();
    let mut totals = Totals { left_out, ..Totals::default() };
    let mut found = FoundBugs::new(&context, versions, deadline);
    loop {
        let batches = if is_past(deadline) { Vec::new() } else { fuzzer.next_generation() };
        if batches.is_empty() {
            return context.toolchain().ensure_untouched().map_err(Into::into);
        }
        let (mut failures, batches) = (Vec::new(), in_order(&context, batches, deadline).await?);
        for judged in batches {
            (totals.programs, totals.unverified) =
                (totals.programs + judged.programs.len(), totals.unverified + judged.unverified);
            failures.extend(fuzzer.learn(judged));
        }
        totals.instructions = fuzzer.instructions_seen();
        let examined = found.examine(failures, log, |it| fuzzer.avoid(it)).await;
        (totals.unexamined, totals.seconds) = (found.unexamined(), start.elapsed().as_secs_f64());
        log.note(&totals, found.bugs()).and(examined)?;
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}

/// The outputs in the order of the tasks, without those that the deadline cut off.
async fn in_order<T: Task>(
    context: &WorkflowContext,
    tasks: Vec<T>,
    deadline: Option<Instant>,
) -> Result<Vec<T::Output>, Error> {
    let mut outputs: Vec<_> = tasks.iter().map(|_| None).collect();
    let keep = |index: usize, output| {
        outputs[index] = Some(output);
        if is_past(deadline) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    // The campaign shows its own progress.
    let quiet = Scheduler { observer: |_| Box::new(()), ..context.scheduler.clone() };
    quiet.perform(tasks, keep).await?;
    Ok(outputs.into_iter().flatten().collect())
}
