//! Plans lit files: one job for each group of RUN lines that share files, one result for each line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Context;
use super::schedule::{Job, Numbering};
use super::steps::{Setbacks, Step, steps_of};
use crate::languages::lit::{
    Features, Group, Paths, RunLine, Script, ScriptError, independent_groups, saving_hazard,
};
use crate::model::Spelled;
use crate::model::results::{Check, CheckResult, Status};
use crate::support::error::Error;
use crate::support::files::read_bytes;
use crate::tools::shell::{Failure, Shell};

type Results = Vec<CheckResult>;

pub(super) fn plan(context: &Arc<Context>, files: &[PathBuf]) -> Result<Vec<Job<Results>>, Error> {
    if files.is_empty() || !context.selection.has_check(Check::Run) {
        return Ok(Vec::new());
    }
    if !context.selection.functions.is_empty() {
        return Err(Error::Request(
            "--function selects cases of suites; a RUN line cannot be narrowed to one function"
                .to_owned(),
        ));
    }
    context.selection.cells(&context.targets, |name| context.is_chip(name))?;
    let features = Features::of(&context.session.toolchain);
    let jobs = files.iter().flat_map(|path| {
        let bytes =
            read_bytes(path).map_err(|error| ScriptError { line: 1, message: error.message });
        match bytes.and_then(|bytes| Ok((Script::parse(&bytes, &features)?, bytes.len() as u64))) {
            Ok((script, size)) => jobs_of(
                &Arc::new(TestFile { context: context.clone(), path: path.clone(), script }),
                size,
            ),
            Err(error) => vec![unusable_file(context, path, &error)],
        }
    });
    Ok(jobs.collect())
}

fn unusable_file(context: &Context, path: &Path, error: &ScriptError) -> Job<Results> {
    let file = path.to_string_lossy().into_owned();
    let command = Some(context.command(&["run", &file]));
    let mut result = CheckResult {
        file: file.clone(),
        line: Some(error.line),
        command,
        ..CheckResult::default()
    };
    result.conclude(Status::Error, format!("{file}:{}: error: {error}", error.line));
    Job::new(file, 0, async { vec![result] }).numbered(Numbering::new(path, ""))
}

struct TestFile {
    context: Arc<Context>,
    path: PathBuf,
    script: Script,
}

fn jobs_of(file: &Arc<TestFile>, size: u64) -> Vec<Job<Results>> {
    let lines = &file.script.run_lines;
    // XFAIL speaks of the file as a whole.
    let groups = if file.script.expects_failure {
        vec![Group::of_all(lines)]
    } else {
        independent_groups(lines)
    };
    let texts: Vec<_> = lines.iter().map(|line| &line.text).collect();
    let members: Vec<_> = groups.iter().map(|group| &group.members).collect();
    let numbering = Numbering::new(&file.path, &format!("{texts:?} {members:?}"));
    let jobs = groups.into_iter().filter_map(|group| {
        let steps = steps_of(&group, lines, |line, cell| file.selects(line, cell));
        let first = group.members.first().filter(|_| !steps.is_empty())?;
        let label = format!("{} RUN line {}", file.path.display(), first + 1);
        let (file, weight) = (file.clone(), size * steps.len() as u64);
        Some(
            Job::new(label, weight, async move { file.judge(&group, &steps).await })
                .numbered(numbering.clone()),
        )
    });
    jobs.collect()
}

impl TestFile {
    fn selects(&self, line: &RunLine, cell: &Spelled) -> bool {
        let Context { selection, targets, .. } = &*self.context;
        selection.has_run_line(line.number)
            && selection.has_cell(targets, cell.mcpu.as_deref(), cell.denormal, cell.selector)
    }

    async fn judge(&self, group: &Group, steps: &[Step]) -> Results {
        let mut results = self.attempt(group, steps).await;
        for _ in 0..self.script.retries {
            if results.iter().all(|result| !result.status.is_failure()) {
                break;
            }
            results = self.attempt(group, steps).await;
        }
        if self.script.expects_failure {
            expect_failure(&mut results, self.script.run_lines.len());
        }
        results
    }

    async fn attempt(&self, group: &Group, steps: &[Step]) -> Results {
        let mut shell = Shell::new(&self.context.session, &self.path);
        shell
            .iter_mut()
            .for_each(|shell| shell.watches_llc = self.context.keeps_output_of_run_lines);
        let (mut setbacks, mut results) = (Setbacks::default(), Vec::new());
        for step in steps {
            let line = &self.script.run_lines[step.index];
            let skip_reason = (self.script.unsupported.clone())
                .or_else(|| {
                    setbacks.skip_before(group, step.index).filter(|_| !self.script.expects_failure)
                })
                .or_else(|| self.lack_of_selected_chip(step));
            let outcome = match (skip_reason, &mut shell) {
                (Some(reason), _) => Err(Failure::new(Status::Skipped, reason)),
                (None, Err(failure)) => Err(failure.clone()),
                (None, Ok(shell)) => self.execute(shell, group, step.index, &mut setbacks).await,
            };
            setbacks.note(step, &outcome);
            let output = shell
                .as_mut()
                .ok()
                .and_then(Shell::take_output_of_llc)
                .map(|output| self.context.keep(&output));
            results.extend(
                step.selected_cell.as_ref().map(|cell| CheckResult {
                    assembly: output,
                    ..self.result(line, cell, outcome)
                }),
            );
        }
        results
    }

    /// A chip that `--target` names is skipped as it is in suites. Other lines run as under lit.
    fn lack_of_selected_chip(&self, step: &Step) -> Option<String> {
        let mcpu =
            step.selected_cell.as_ref()?.mcpu.as_deref().filter(|mcpu| mcpu.starts_with("gfx"))?;
        self.context
            .session
            .toolchain
            .lack_of_chip(mcpu)
            .filter(|_| !self.context.selection.targets.is_empty())
    }

    async fn execute(
        &self,
        shell: &mut Shell<'_>,
        group: &Group,
        index: usize,
        setbacks: &mut Setbacks,
    ) -> Result<(), Failure> {
        let line = &self.script.run_lines[index];
        let outcome = shell.run(&line.commands).await;
        match (outcome, setbacks.generic_code_in(group, index, shell.take_generic_code_warning())) {
            (Ok(()), None) if line.commands.0.is_empty() => {
                Err(Failure::new(Status::Skipped, "the RUN line is empty"))
            }
            (Ok(()), None) => setbacks.failed_input_of(group, index).map_or(Ok(()), Err),
            (Ok(()), Some(generic)) => Err(Failure::new(Status::Skipped, generic)),
            (Err(failure), Some(generic)) => {
                Err(Failure { message: format!("{generic}\n{}", failure.message), ..failure })
            }
            (Err(failure), None) => Err(self.blame_saving(failure)),
        }
    }

    fn blame_saving(&self, failure: Failure) -> Failure {
        let refused_input = failure.status == Status::Crash && failure.message.contains("error:");
        match refused_input.then(|| saving_hazard(&read_bytes(&self.path).ok()?)).flatten() {
            Some(hazard) => Failure::new(
                Status::Error,
                format!("{}: error: {hazard}\n{}", self.path.display(), failure.message),
            ),
            None => failure,
        }
    }

    fn result(&self, line: &RunLine, cell: &Spelled, outcome: Result<(), Failure>) -> CheckResult {
        let mut result = CheckResult {
            status: Status::Pass,
            ..describe_run_line(&self.context, &self.path, line, cell)
        };
        if let Err(failure) = outcome {
            let absolute = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
            let mut message = failure.message.replace(&*absolute.to_string_lossy(), &result.file);
            if let Some((function, change)) = failure.change.map(|boxed| *boxed) {
                message = format!("{message}\ngreatest change, in `{function}`: {change}");
                (result.change, result.diff) = (Some(change.kind), Some(change.diff));
            }
            result.conclude(failure.status, message);
        }
        result
    }
}

/// A result that has no verdict yet.
pub(crate) fn describe_run_line(
    context: &Context,
    path: &Path,
    line: &RunLine,
    cell: &Spelled,
) -> CheckResult {
    let file = path.to_string_lossy().into_owned();
    CheckResult {
        run_line: Some(line.number),
        line: Some(line.line),
        target: cell.mcpu.as_deref().map(|mcpu| context.targets.name_of(mcpu).to_owned()),
        denormal: cell.denormal,
        isel: cell.selector,
        ran: Some(Paths::display(&line.text, path)),
        command: Some(context.command(&["run", &file, "--run-line", &line.number.to_string()])),
        file,
        ..CheckResult::default()
    }
}

fn expect_failure(results: &mut [CheckResult], line_count: usize) {
    let all_pass =
        results.len() == line_count && results.iter().all(|result| result.status == Status::Pass);
    for result in results {
        if all_pass {
            result.conclude(Status::Fixed, "the file is marked XFAIL, but passes");
        } else if result.status.is_failure() && result.status != Status::Timeout {
            result.status = Status::Known;
        }
    }
}
