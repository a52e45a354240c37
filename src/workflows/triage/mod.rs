//! `gfxcheck triage`: finds a failure in one file, and all that a bug report should say of it.

mod blame;
mod choose;
mod confirm;
mod on_gpu;
mod pass_test;
mod pipeline;
mod probe;
mod problem;
mod reduce;
mod reduction;
mod run_line;
mod signature;
mod simplify;
mod stage;
mod versions;

use std::path::Path;
use std::time::Duration;

pub(super) use blame::blame;
pub(crate) use on_gpu::GpuWitness;
pub(crate) use probe::Probe;
pub(crate) use problem::{FailureMode, Problem};
pub(crate) use reduce::InterestingnessTest;
pub(crate) use reduction::Reduction;
pub(crate) use signature::FaultSignature;
pub(super) use simplify::simplify;
pub(crate) use stage::{Method, Stage};
pub(crate) use versions::{ToolchainSet, VersionHistory};

use super::any_files::{discover_any, plan_any};
use super::batch::perform_all;
use super::intake::{FileKind, expand};
use super::jobs::functions;
use super::recognise::recognised;
use super::{CheckRequest, Error, ToolSetup, WorkflowContext};
use crate::model::{Judgement, Outcome, Report};
use crate::tools::session::Session;

pub(crate) struct Triaged {
    /// Of the toolchain that shows the failure, or else of the last one tried.
    pub report: Report,
    pub findings: Option<Findings>,
}

/// All that triage finds out about one failure.
pub(crate) struct Findings {
    pub problem: Problem,
    /// The result that is examined. Its witness is that of the reduced code.
    pub failure: Judgement,
    pub at_o0: Probe,
    pub history: VersionHistory,
    /// Or why it cannot be told.
    pub stage: Result<Stage, String>,
    pub reduced: String,
    /// How far the reduction got.
    pub reduction: String,
    /// What llc prints for the reduced code: assembly, or its crash.
    pub output: String,
    /// For a wrong value. The error is why there is none.
    pub on_gpu: Option<Result<GpuWitness, &'static str>>,
}

/// `request` names one file or folder.
pub(crate) async fn triage(
    setup: &ToolSetup,
    toolchains: &ToolchainSet,
    request: &CheckRequest,
    reduce_time_limit: Duration,
) -> Result<Triaged, Error> {
    let file = &request.names[0];
    let mut triaged = Err(Error::Request("there is no llc to examine".to_owned()));
    for suspect in &toolchains.suspects {
        let context = setup.context_with(suspect.clone())?;
        let report = search_for_failures(&context, request, file).await?;
        let Some(failure) = choose::failure_among(&report.results).cloned() else {
            triaged = Ok(Triaged { report, findings: None });
            continue;
        };
        let problem = choose::problem_of(&context, request, &failure).await?;
        let sessions: Vec<_> =
            toolchains.all.iter().map(|other| setup.session(other.clone())).collect();
        let reduction = reduce::reduce(&context.session, &problem, reduce_time_limit).await;
        let failure =
            rejudged(&context.session, &sessions, &problem, &reduction.text, failure).await;
        let findings = investigate(&context.session, &sessions, problem, failure, reduction).await;
        return Ok(Triaged { report, findings: Some(findings) });
    }
    triaged
}

/// A lit test whose RUN lines pass may still record wrong code, so it gets the numeric check too.
async fn search_for_failures(
    context: &WorkflowContext,
    request: &CheckRequest,
    file: &Path,
) -> Result<Report, Error> {
    let mut inputs = discover_any(context, &request.names)?;
    let is_ir = inputs.suites.is_empty()
        && (file.is_dir() || FileKind::by_extension(file).is_some_and(|it| it != FileKind::Mir));
    if !is_ir || request.selection.functions.is_empty() {
        let report = perform_all(context, plan_any(context, request, &mut inputs).await?).await?;
        let is_innocent_line = |result: &Judgement| {
            result.subject.run_line().is_some() && !result.status().is_failure()
        };
        if !is_ir || !report.results.iter().all(is_innocent_line) {
            return Ok(report);
        }
    }
    perform_all(
        context,
        functions::plan(context, request, &expand(&request.names)?.files, None).await?,
    )
    .await
}

/// The failure, with the witness and the code of its reduced form. `sessions` are all toolchains.
pub(super) async fn rejudged(
    session: &Session,
    sessions: &[Session],
    problem: &Problem,
    reduced: &str,
    mut failure: Judgement,
) -> Judgement {
    let output = problem.output(session, reduced).await;
    let outcome = problem.judge_values(session, reduced, &output).await;
    let own = outcome.as_ref().and_then(|it| problem.fault.among(it).or(it.wrong_value()));
    if let Some(wrong) = own {
        failure.outcome = Outcome::wrong(wrong.alone());
        failure.attachments.source = Some(reduced.into());
        failure.attachments.assembly = problem.code_in(&output).map(|code| code.body.into());
    }
    let failure = recognised(failure, session.llvm_major());
    confirm::confirmed(session, sessions, problem, reduced, failure).await
}

/// `sessions` are the toolchains to try, `session` among them.
pub(super) async fn investigate(
    session: &Session,
    sessions: &[Session],
    problem: Problem,
    failure: Judgement,
    Reduction { text: reduced, account: reduction }: Reduction,
) -> Findings {
    let at_o0 = problem.probe(session, &problem.text, &["-O0"]).await;
    let history = versions::history(sessions, &problem, &reduced).await;
    let output = problem.output(session, &reduced).await;
    let witness = failure.outcome.wrong_value().map(|wrong| &wrong.witness);
    let stage = stage::locate(session, &problem, &reduced, failure.outcome.wrong_value()).await;
    let on_gpu = match witness {
        Some(witness) => Some(on_gpu::prepare(session, &problem, &reduced, witness).await),
        None => None,
    };
    Findings { problem, failure, at_o0, history, stage, reduced, reduction, output, on_gpu }
}
