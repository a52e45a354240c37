//! Lit files: one job for each group of RUN lines that share files, one result for each line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Job;
use super::line_plan::{EarlierProblems, LineResult, PlannedLine, plan_lines};
use crate::languages::lit::{
    Features, Group, Paths, RunLine, Script, independent_groups, saving_hazard,
};
use crate::model::{
    Attachments, Check, Judgement, Note, Outcome, PartialCell, Scope, Skip, Status, Subject,
    ToolFailure, XfailReason,
};
use crate::support::error::FileError;
use crate::support::files::read_bytes;
use crate::support::text::short_digest;
use crate::tools::cache::PassKey;
use crate::tools::session::Session;
use crate::tools::shell::{CommandError, Shell, dependencies_of};
use crate::tools::toolchain::Toolchain;
use crate::workflows::discover::DiscoveredFiles;
use crate::workflows::lit_folders::LitFolders;
use crate::workflows::rerun::Rerun;
use crate::workflows::schedule::Task;
use crate::workflows::{Error, Selection, WorkflowContext};

struct LitFile {
    session: Arc<Session>,
    path: PathBuf,
    size: u64,
    script: Script,
}

pub(in crate::workflows) struct RunLinesJob {
    file: Arc<LitFile>,
    group: Group,
    steps: Vec<PlannedLine>,
    numbering: RunLineNumbering,
    /// For `diff`. In other runs it would be most of the memory.
    pub keeps_output_of_llc: bool,
}

/// While this stays the same, so does what the numbers of a file's RUN lines stand for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::workflows) struct RunLineNumbering {
    pub file: String,
    digest: String,
}

impl RunLineNumbering {
    fn new(file: &Path, lines: &[RunLine], groups: &[Group]) -> Self {
        let texts: Vec<_> = lines.iter().map(|line| &line.text).collect();
        let members: Vec<_> = groups.iter().map(|group| &group.members).collect();
        let digest = short_digest(format!("{texts:?} {members:?}"));
        Self { file: file.to_string_lossy().into_owned(), digest }
    }
}

pub(in crate::workflows) fn plan(
    context: &WorkflowContext,
    selection: &Selection,
    DiscoveredFiles { test_files: paths, unread, .. }: &DiscoveredFiles,
) -> Result<Vec<Job>, Error> {
    let serves_values = selection.needs_output_of_run_lines && selection.has_check(Check::Numeric);
    if paths.is_empty() || !(serves_values || selection.has_check(Check::Run)) {
        return Ok(Vec::new());
    }
    if !selection.functions.is_empty() {
        let reason =
            "--function selects cases of suites; a RUN line cannot be narrowed to one function";
        return Err(Error::Request(reason.to_owned()));
    }
    selection.targets_among(&context.targets, |name| context.is_chip(name))?;
    let features = context.toolchain().features();
    let (mut jobs, mut folders) = (Vec::new(), LitFolders::default());
    for path in paths {
        let unsupported = folders.around(path)?.unmet(&features);
        match (LitFile::read(context, path, &features), unsupported) {
            (_, Some(unmet)) => {
                jobs.push(whole_file(
                    context,
                    path,
                    None,
                    Outcome::Skipped(Skip::Unsupported(unmet)),
                ));
            }
            (Ok(file), _) => jobs.extend(plan_file(context, selection, &Arc::new(file))),
            (Err(error), _) => {
                jobs.push(whole_file(context, path, error.line, Outcome::Error(error.to_string())));
            }
        }
    }
    let unread = folders.unread.into_iter().chain(unread.iter().cloned());
    jobs.extend(unread.unique_by(ToString::to_string).map(|FileError { path, line, message }| {
        whole_file(context, &path, line, Outcome::Skipped(Skip::UnreadConfiguration(message)))
    }));
    Ok(jobs)
}

fn plan_file(context: &WorkflowContext, selection: &Selection, file: &Arc<LitFile>) -> Vec<Job> {
    let Script { run_lines: lines, expects_failure, .. } = &file.script;
    // XFAIL speaks of the file as a whole.
    let groups =
        if *expects_failure { vec![Group::of_all(lines)] } else { independent_groups(lines) };
    let numbering = RunLineNumbering::new(&file.path, lines, &groups);
    let jobs = groups.into_iter().filter_map(|group| {
        let steps = plan_lines(&group, lines, context, selection);
        let (file, numbering) = (file.clone(), numbering.clone());
        (!steps.is_empty()).then_some(RunLinesJob {
            file,
            group,
            steps,
            numbering,
            keeps_output_of_llc: false,
        })
    });
    jobs.map(Job::RunLines).collect()
}

fn whole_file(
    context: &WorkflowContext,
    path: &Path,
    line: Option<usize>,
    outcome: Outcome,
) -> Job {
    let label = path.to_string_lossy().into_owned();
    let subject = Subject {
        suite: None,
        file: label.clone(),
        line,
        scope: Scope::File,
        cell: PartialCell::default(),
        check: Check::Run,
    };
    let rerun = Some(Rerun::run(path).with(context.toolchain()));
    let attachments = Attachments { rerun, ..Attachments::default() };
    let results = vec![Judgement::new(subject, outcome, attachments)];
    Job::Settled { label, numbering: Some(RunLineNumbering::new(path, &[], &[])), results }
}

impl LitFile {
    fn read(
        context: &WorkflowContext,
        path: &Path,
        features: &Features,
    ) -> Result<Self, FileError> {
        let bytes = read_bytes(path).map_err(|error| FileError { line: Some(1), ..error })?;
        let script = Script::parse(&bytes, features)
            .map_err(|error| FileError::at(path, error.line, error))?;
        Ok(Self {
            session: context.session.clone(),
            path: path.to_owned(),
            size: bytes.len() as u64,
            script,
        })
    }

    /// If a tool cannot read the file because of how it was saved, that is the test's fault.
    fn blame_encoding(&self, error: CommandError) -> Outcome {
        if let CommandError::Broken(refusal @ ToolFailure::Refusal(_)) = &error
            && let Some(hazard) =
                read_bytes(&self.path).ok().and_then(|bytes| saving_hazard(&bytes))
        {
            return Outcome::Error(format!("{}\n{refusal}", FileError::new(&self.path, hazard)));
        }
        error.into()
    }
}

impl Task for RunLinesJob {
    type Output = Vec<Judgement>;

    fn label(&self) -> String {
        format!("{} RUN line {}", self.file.path.display(), self.group.members[0] + 1)
    }

    fn weight(&self) -> u64 {
        self.file.size * self.steps.len() as u64
    }

    async fn perform(self) -> Vec<Judgement> {
        let LitFile { session, script, .. } = &*self.file;
        let memory = session.cache.as_ref().zip(self.pass_key().await);
        if memory.is_some_and(|(cache, key)| cache.has_passed(key)) {
            return self.passes();
        }
        let mut results = self.attempt().await;
        if let Some((cache, key)) = memory
            && results.iter().all(|it| it.status() == Status::Pass && it.notes.is_empty())
            && self.pass_key().await == Some(key)
        {
            cache.keep_pass(key);
        }
        for _ in 0..script.retries {
            if !results.iter().any(|result| result.status().is_failure()) {
                break;
            }
            results = self.attempt().await;
        }
        if script.expects_failure {
            expect_failure(results, script.run_lines.len())
        } else {
            results
        }
    }
}

impl RunLinesJob {
    pub fn subjects(&self) -> Vec<Subject> {
        let LitFile { path, script, .. } = &*self.file;
        let subject = |planned: &PlannedLine| {
            Some(line_subject(
                path,
                &script.run_lines[planned.index],
                planned.selected_cell.as_ref()?,
            ))
        };
        self.steps.iter().filter_map(subject).collect()
    }

    pub fn numbering(&self) -> RunLineNumbering {
        self.numbering.clone()
    }

    /// `None` unless every step would get a result of its own, and end as it did before.
    async fn pass_key(&self) -> Option<PassKey> {
        let LitFile { session, path, script, .. } = &*self.file;
        let cache = session.cache.as_ref()?;
        let lines = self.steps.iter().map(|planned| &script.run_lines[planned.index]);
        let is_plain = !(self.keeps_output_of_llc || script.expects_failure)
            && script.unsupported.is_none()
            && self.steps.iter().all(|it| it.selected_cell.is_some() && it.lacking_chip.is_none())
            && lines.clone().all(RunLine::is_self_contained);
        let dependencies = is_plain.then(|| dependencies_of(session, path, lines))??;
        cache.key_of(&dependencies).await
    }

    fn passes(&self) -> Vec<Judgement> {
        let LitFile { session, path, script, .. } = &*self.file;
        let pass = |planned: &PlannedLine| {
            let (line, cell) = (&script.run_lines[planned.index], planned.selected_cell.as_ref()?);
            Some(line_result(&session.toolchain, path, line, cell, Outcome::Pass))
        };
        self.steps.iter().filter_map(pass).collect()
    }

    /// Runs the steps once, in a fresh temporary folder.
    async fn attempt(&self) -> Vec<Judgement> {
        let LitFile { session, path, script, .. } = &*self.file;
        let mut shell = Shell::new(session, path);
        let (mut problems, mut results) = (EarlierProblems::default(), Vec::new());
        for planned in &self.steps {
            let ending = match (self.reason_to_skip(planned, &problems), &mut shell) {
                (Some(skip), _) => Outcome::Skipped(skip).into(),
                (None, Err(error)) => Outcome::from(error.clone()).into(),
                (None, Ok(shell)) => self.execute(shell, planned.index, &mut problems).await,
            };
            problems.note(planned, &ending);
            let output = shell.as_mut().ok().and_then(|shell| shell.output_of_llc.take());
            if let Some(cell) = &planned.selected_cell {
                let line = &script.run_lines[planned.index];
                let mut result = line_result(&session.toolchain, path, line, cell, ending.outcome);
                (result.notes, result.attachments.assembly) =
                    (ending.notes, output.map(Into::into));
                results.push(result);
            }
        }
        results
    }

    fn reason_to_skip(&self, planned: &PlannedLine, problems: &EarlierProblems) -> Option<Skip> {
        let script = &self.file.script;
        let earlier =
            || problems.skip_before(&self.group, planned.index).filter(|_| !script.expects_failure);
        script
            .unsupported
            .clone()
            .map(Skip::Unsupported)
            .or_else(earlier)
            .or(planned.lacking_chip.clone())
    }

    async fn execute(
        &self,
        shell: &mut Shell<'_>,
        index: usize,
        problems: &mut EarlierProblems,
    ) -> LineResult {
        let commands = &self.file.script.run_lines[index].commands;
        shell.watches_llc = self.keeps_output_of_llc;
        let ending = shell.run(commands).await;
        let generic =
            problems.generic_code_in(&self.group, index, shell.take_generic_code_warning());
        match (ending, generic) {
            (Ok(()), None) if commands.0.is_empty() => Outcome::Skipped(Skip::EmptyRunLine).into(),
            (Ok(()), None) => {
                problems.failed_input_of(&self.group, index).unwrap_or(Outcome::Pass.into())
            }
            (Ok(()), Some(generic)) => Outcome::Skipped(generic).into(),
            (Err(error), Some(generic)) => {
                LineResult { outcome: error.into(), notes: vec![Note::OnGenericCode(generic)] }
            }
            (Err(error), None) => self.file.blame_encoding(error).into(),
        }
    }
}

pub(in crate::workflows) fn line_result(
    toolchain: &Toolchain,
    path: &Path,
    line: &RunLine,
    cell: &PartialCell,
    outcome: Outcome,
) -> Judgement {
    let attachments = Attachments {
        ran: Some(Paths::display(&line.text, path)),
        rerun: Some(Rerun::run(path).flag("--run-line", line.number.to_string()).with(toolchain)),
        ..Attachments::default()
    };
    Judgement::new(line_subject(path, line, cell), outcome, attachments)
}

fn line_subject(path: &Path, line: &RunLine, cell: &PartialCell) -> Subject {
    Subject {
        suite: None,
        file: path.to_string_lossy().into_owned(),
        line: Some(line.line),
        scope: Scope::RunLine(line.number),
        cell: cell.clone(),
        check: Check::Run,
    }
}

/// XFAIL is refuted only if all of the file's lines ran and passed. It excuses no hang.
fn expect_failure(results: Vec<Judgement>, line_count: usize) -> Vec<Judgement> {
    let passed = results.iter().filter(|result| result.status() == Status::Pass).count();
    let weigh = |outcome: Outcome| match outcome.status() {
        _ if passed == line_count => outcome.fixed(XfailReason::Xfail),
        status if status.is_failure() && status != Status::Timeout => {
            outcome.known(XfailReason::Xfail)
        }
        _ => outcome,
    };
    results
        .into_iter()
        .map(|result| Judgement { outcome: weigh(result.outcome), ..result })
        .collect()
}
