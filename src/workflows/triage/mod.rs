//! From a failure to its cause: comparing toolchains, and the steps of a bug report.

pub(crate) mod compare;
mod problem;
mod reduce;
mod run_line;
mod stage;
mod versions;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use problem::{Probe, Problem, Symptom, find};
pub(crate) use reduce::Assignment;
use serde::Serialize;
pub(crate) use stage::Stage;
pub(crate) use versions::History;

use super::run::Context;
use crate::model::results::CheckResult;
use crate::tools::Session;

/// All that triage finds out about one failure.
#[derive(Serialize)]
pub(crate) struct Findings {
    pub problem: Problem,
    /// The result that is examined. Its witness is that of the reduced code.
    pub failure: CheckResult,
    pub at_o0: Probe,
    pub history: History,
    /// Or why it cannot be told.
    pub stage: Result<Stage, String>,
    pub reduced: String,
    /// How far the reduction got.
    pub reduction: String,
    /// What llc prints for the reduced code: assembly, or its crash.
    pub output: String,
}

/// `sessions` are the toolchains to try, the one in `context` among them.
pub(crate) async fn investigate(
    context: &Arc<Context>,
    sessions: &[Session],
    problem: Problem,
    mut failure: CheckResult,
    time_limit: Duration,
) -> Findings {
    let session = &context.session;
    let (reduced, reduction) = reduce::reduce(session, &problem, time_limit).await;
    let at_o0 = problem.probe(session, &problem.text, &["-O0"]).await;
    let history = versions::history(sessions, &problem, &reduced).await;
    let stage = stage::locate(session, &problem, &reduced).await;
    let output = problem.output(session, &reduced).await;
    if let Some(verdict) = problem.numeric_verdict(session, &reduced, &output) {
        failure.record(&verdict);
    }
    Findings { problem, failure, at_o0, history, stage, reduced, reduction, output }
}
