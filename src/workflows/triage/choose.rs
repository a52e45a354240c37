//! Picks the failure to examine, and makes a problem of it that can be tried again.

use std::path::Path;

use super::run_line::{LoneCompile, replay};
use super::{Problem, Symptom};
use crate::languages::retarget::Imposed;
use crate::languages::source::{Source, SourceKind};
use crate::model::{
    Breakdown, Cell, Check, Denormal, Failure, Judgement, Outcome, PartialCell, Status, WrongValue,
};
use crate::support::files::read_text;
use crate::tools::compile::Compilation;
use crate::workflows::discover::discover;
use crate::workflows::{Error, Workbench};

/// The worst, and of those the first that rests on no assumption.
pub(super) fn failure_among(results: &[Judgement]) -> Option<&Judgement> {
    let is_candidate = |result: &&Judgement| {
        matches!(result.status(), Status::Fail | Status::Crash | Status::Known)
            && result.subject.check != Check::Golden
            && !result.outcome.without_excuse().is_refusal()
    };
    let is_certain = |result: &Judgement| {
        result.outcome.wrong_value().is_none_or(|wrong| wrong.assumptions.is_empty())
    };
    results
        .iter()
        .rev()
        .filter(is_candidate)
        .max_by_key(|result| (result.status(), is_certain(result)))
}

pub(super) async fn problem_of(
    bench: &Workbench,
    path: &Path,
    imposed: Imposed,
    failure: &Judgement,
) -> Result<Problem, Error> {
    let kind = SourceKind::of_file(path).unwrap_or(SourceKind::Ir);
    let source = Source::new(kind, read_text(path)?);
    let (subject, outcome) = (&failure.subject, failure.outcome.without_excuse());
    // A function in a mode of its own was compiled without a flag for one.
    let denormal = subject.cell.denormal.or(Some(Denormal::Ieee));
    let cell = bench.targets.cell(&PartialCell { denormal, ..subject.cell.clone() });
    let (symptom, llc_arguments, text) = match (subject.function(), cell) {
        (Some(function), Some(cell)) => {
            let source = source.retargeted(&cell, imposed).unwrap_or(source);
            let suites = discover(&[path.to_owned()], &bench.targets)?.suites;
            let extra_arguments =
                suites.first().map_or(&[][..], |chosen| &chosen.suite.llc_arguments);
            let compilation = Compilation {
                session: &bench.session,
                source: &source,
                cell: &cell,
                extra_arguments,
            };
            let text = source.text_for(&cell, source.index_of(function).as_slice());
            (symptom_of_function(outcome, &cell), compilation.arguments(), text)
        }
        _ => {
            let number = subject.run_line().unwrap_or(1);
            let mismatch =
                Symptom::RunLine { file: path.to_owned(), number, test: source.text.clone() };
            match replay(&bench.session, path, number).await.1 {
                Some(LoneCompile { arguments, input }) => {
                    (crash_of_llc(outcome).unwrap_or(mismatch), arguments, input)
                }
                None => (mismatch, Vec::new(), source.text),
            }
        }
    };
    Ok(Problem {
        symptom,
        function: subject.function().map(Into::into),
        llc_arguments,
        is_mir: kind == SourceKind::Mir,
        suspects: outcome.wrong_value().map(WrongValue::multiply_adds).unwrap_or_default(),
        text,
    })
}

fn symptom_of_function(outcome: &Outcome, cell: &Cell) -> Symptom {
    match outcome {
        Outcome::Fail(Failure::WrongForms { found, .. }) => Symptom::WrongForms(found.clone()),
        Outcome::Fail(Failure::WrongFlags { found, .. }) => {
            Symptom::WrongFlags(format!("[{}]", found.join(" ")))
        }
        _ => crash_of_llc(outcome).unwrap_or_else(|| Symptom::WrongValue(cell.clone())),
    }
}

fn crash_of_llc(outcome: &Outcome) -> Option<Symptom> {
    match outcome {
        Outcome::Broken(Breakdown::Crash { diagnosis, signature }) if diagnosis.tool == "llc" => {
            Some(Symptom::Crash(signature.clone()))
        }
        _ => None,
    }
}
