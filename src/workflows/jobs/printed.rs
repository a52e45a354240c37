//! The numeric check on what the llc of a RUN line has printed, for `bless` and `diff`.
//!
//! Nothing is compiled again, so the code that is judged is the very code that the test checks.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::Job;
use super::configurations::{Configuration, configuration};
use super::functions::{of_printed, share_threads};
use super::group::JobGroup;
use crate::languages::ir::Extent;
use crate::languages::lit::RunLine;
use crate::model::{Attachments, Cell, Denormal, Judgement, Outcome, Selector, Subject, Target};
use crate::support::error::FileError;
use crate::workflows::intake::{Intake, TranslationUnit};
use crate::workflows::{CheckRequest, Error, WorkflowContext};

pub(in crate::workflows) struct PrintedRun {
    pub path: PathBuf,
    pub line: RunLine,
    pub output: Arc<str>,
    /// Those to judge, by their symbols.
    pub functions: Vec<String>,
}

/// For each run, one result for each of its functions.
pub(in crate::workflows) async fn judge(
    context: &WorkflowContext,
    request: &CheckRequest,
    runs: &[PrintedRun],
) -> Result<Vec<Vec<Judgement>>, Error> {
    let units = read_tests(context, request, runs).await?;
    let (mut jobs, mut owners, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for (owner, run) in runs.iter().enumerate() {
        let checkable = units[&run.path].as_ref().map_err(|error| error.message.as_str());
        let checkable = checkable.and_then(|unit| Ok((unit, run.configuration(context, unit)?)));
        results.push(match checkable {
            Ok((unit, configuration)) => {
                let index_of = |name: &'_ String| unit.source.index_of(name).ok_or(name.clone());
                let (indices, others): (Vec<_>, Vec<_>) =
                    run.functions.iter().map(index_of).partition_result();
                let (functions, output) = ((unit, &indices[..]), run.output.clone());
                jobs.extend(of_printed(context, &request.search, functions, configuration, output));
                run.unverified(context, &others, "the test's IR has no function of this name")
            }
            Err(reason) => run.unverified(context, &run.functions, reason),
        });
        owners.resize(jobs.len(), owner);
    }
    for (owner, judged) in owners.into_iter().zip(perform(context, jobs).await?) {
        results[owner].extend(judged);
    }
    Ok(results)
}

async fn read_tests<'r>(
    context: &WorkflowContext,
    request: &CheckRequest,
    runs: &'r [PrintedRun],
) -> Result<HashMap<&'r PathBuf, Result<Arc<TranslationUnit>, FileError>>, Error> {
    let paths = runs.iter().map(|run| &run.path).unique().collect_vec();
    let any = Cell::new(Target::of_chip("").into(), Denormal::Ieee, Selector::Sdag);
    let intake = |path: &&PathBuf| Intake {
        extent: Extent::Outline,
        ..Intake::new(context, request, path, &any)
    };
    let mut units = HashMap::new();
    let keep = |index: usize, unit| {
        units.insert(paths[index], unit);
        ControlFlow::Continue(())
    };
    context.scheduler.perform(paths.iter().map(intake).collect(), keep).await?;
    Ok(units)
}

/// The results of each job.
async fn perform(
    context: &WorkflowContext,
    mut jobs: Vec<Job>,
) -> Result<Vec<Vec<Judgement>>, Error> {
    let (workers, mut results) = (context.scheduler.workers, vec![Vec::new(); jobs.len()]);
    share_threads(&mut jobs, workers);
    let keep = |_, outputs: Vec<(usize, Vec<Judgement>)>| {
        outputs.into_iter().for_each(|(index, judged)| results[index] = judged);
        ControlFlow::Continue(())
    };
    context.scheduler.perform(JobGroup::form(jobs, workers), keep).await?;
    Ok(results)
}

impl PrintedRun {
    fn configuration(
        &self,
        context: &WorkflowContext,
        unit: &TranslationUnit,
    ) -> Result<Configuration, &'static str> {
        let llc = self.line.calls().filter(|call| call.program == "llc").last();
        configuration(&llc.ok_or("the RUN line starts no llc")?, unit, &context.targets)
    }

    fn unverified(
        &self,
        context: &WorkflowContext,
        names: &[String],
        reason: &str,
    ) -> Vec<Judgement> {
        let cell = context.targets.named(self.line.cell().unwrap_or_default());
        let result = |name: &String| {
            let subject = Subject::of_function(&self.path, name, cell.clone());
            Judgement::new(subject, Outcome::Unverified(reason.to_owned()), Attachments::default())
        };
        names.iter().map(result).collect()
    }
}
