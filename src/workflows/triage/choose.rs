//! Picks the failure to examine, and makes a problem of it that can be tried again.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::run_line::{LoneCompile, replay};
use super::{FailureMode, FaultSignature, Problem};
use crate::languages::source::{Source, SourceKind};
use crate::model::{
    Cell, Check, Denormal, Failure, Judgement, Outcome, PartialCell, Status, Subject, ToolFailure,
};
use crate::support::files::read_text;
use crate::tools::compile::Compilation;
use crate::workflows::discover::discover;
use crate::workflows::intake::Intake;
use crate::workflows::schedule::Task;
use crate::workflows::{CheckRequest, Error, WorkflowContext};

/// The worst, and of those the first of the most certain.
pub(super) fn failure_among(results: &[Judgement]) -> Option<&Judgement> {
    let is_candidate = |result: &&Judgement| {
        matches!(result.status(), Status::Fail | Status::Crash | Status::Known)
            && result.subject.check != Check::Golden
            && !matches!(result.outcome, Outcome::Fail(Failure::KernelFaults(_)))
            && result.outcome.without_excuse().status() != Status::Error
    };
    let candidates = results.iter().rev().filter(is_candidate);
    candidates.max_by_key(|result| (result.status(), Reverse(result.outcome.certainty())))
}

pub(super) async fn problem_of(
    context: &WorkflowContext,
    request: &CheckRequest,
    failure: &Judgement,
) -> Result<Problem, Error> {
    let (subject, outcome) = (&failure.subject, failure.outcome.without_excuse());
    let (path, overrides) = (&file_of(context, request, subject)?, request.selection.overrides());
    let kind = SourceKind::of_file(path).unwrap_or(SourceKind::Ir);
    // A function in a mode of its own was compiled without a flag for one.
    let denormal = subject.cell.denormal.or(Some(Denormal::Ieee));
    let cell = context.targets.cell(&PartialCell { denormal, ..subject.cell.clone() });
    let (symptom, llc_arguments, text) = match (subject.function(), cell) {
        (Some(function), Some(mut cell)) => {
            let text = if subject.suite.is_some() {
                read_text(path)?
            } else {
                let unit = Intake::new(context, request, path, &cell).perform().await?;
                cell.target = unit.with_own_system(&cell.target);
                unit.source.text.clone()
            };
            let source = Source::new(kind, text);
            let source = source.retargeted(&cell, overrides).unwrap_or(source);
            let suites = discover(&[path.to_owned()], &context.targets)?.suites;
            let of_suite = suites.first().map(|chosen| chosen.suite.llc_arguments(&subject.file));
            let extra_arguments = &of_suite.unwrap_or_default();
            let compilation = Compilation {
                session: &context.session,
                source: &source,
                cell: &cell,
                extra_arguments,
            };
            let text = source.text_for(&cell, &source.with_callees(function));
            (symptom_of_function(outcome, &cell), compilation.arguments(), text)
        }
        _ => {
            let (number, test) = (subject.run_line().unwrap_or(1), read_text(path)?);
            let mismatch =
                FailureMode::RunLine { file: path.to_owned(), number, test: test.clone() };
            match replay(&context.session, path, number).await.1 {
                Some(LoneCompile { arguments, input }) => {
                    (crash_of_llc(outcome).unwrap_or(mismatch), arguments, input)
                }
                None => (mismatch, Vec::new(), test),
            }
        }
    };
    let assembly = failure.attachments.assembly.as_deref().unwrap_or_default();
    Ok(Problem {
        symptom,
        function: subject.function().map(Into::into),
        llc_arguments,
        is_mir: kind == SourceKind::Mir,
        opt_arguments: Vec::new(),
        fault: outcome
            .wrong_value()
            .map(|wrong| FaultSignature::new(wrong, assembly))
            .unwrap_or_default(),
        search: request.search.clone(),
        text,
    })
}

/// A result names a suite's file relative to the suite.
fn file_of(
    context: &WorkflowContext,
    request: &CheckRequest,
    subject: &Subject,
) -> Result<PathBuf, Error> {
    let Some(name) = &subject.suite else { return Ok(subject.file.clone().into()) };
    let suites = discover(&request.names, &context.targets)?.suites;
    let folder = suites.iter().find(|it| it.suite.name == *name).map(|it| it.suite.folder.path());
    Ok(folder.unwrap_or(Path::new("")).join(&subject.file))
}

fn symptom_of_function(outcome: &Outcome, cell: &Cell) -> FailureMode {
    match outcome {
        Outcome::Fail(Failure::WrongForms { found, .. }) => FailureMode::WrongForms(found.clone()),
        Outcome::Fail(Failure::WrongFlags { found, .. }) => {
            FailureMode::WrongFlags(format!("[{}]", found.join(" ")))
        }
        _ => crash_of_llc(outcome).unwrap_or_else(|| FailureMode::WrongValue(cell.clone())),
    }
}

fn crash_of_llc(outcome: &Outcome) -> Option<FailureMode> {
    match outcome {
        Outcome::Broken(ToolFailure::Crash { diagnosis, signature }) if diagnosis.tool == "llc" => {
            Some(FailureMode::Crash(signature.clone()))
        }
        _ => None,
    }
}
