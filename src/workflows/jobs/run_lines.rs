//! Lit files: one job for each group of RUN lines that share files, one result for each line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Job;
use super::steps::{LineEnding, Setbacks, Step, steps_of};
use crate::languages::lit::{
    Features, Group, Paths, RunLine, Script, independent_groups, saving_hazard,
};
use crate::model::{
    Breakdown, Check, Excuse, Exhibits, Judgement, Note, Outcome, PartialCell, Scope, Skip, Status,
    Subject,
};
use crate::support::error::FileError;
use crate::support::files::read_bytes;
use crate::support::text::short_digest;
use crate::tools::cache::PassKey;
use crate::tools::session::Session;
use crate::tools::shell::{CommandError, Shell, dependencies_of};
use crate::tools::toolchain::Toolchain;
use crate::workflows::discover::Inputs;
use crate::workflows::lit_folders::LitFolders;
use crate::workflows::rerun::Rerun;
use crate::workflows::schedule::Task;
use crate::workflows::{Error, Selection, Workbench};

struct TestFile {
    session: Arc<Session>,
    path: PathBuf,
    size: u64,
    script: Script,
}

pub(in crate::workflows) struct RunLinesJob {
    file: Arc<TestFile>,
    group: Group,
    steps: Vec<Step>,
    numbering: Numbering,
    /// For `diff`. In other runs it would be most of the memory.
    pub keeps_output_of_llc: bool,
}

/// While this stays the same, so does what the numbers of a file's RUN lines stand for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::workflows) struct Numbering {
    pub file: String,
    digest: String,
}

impl Numbering {
    fn new(file: &Path, lines: &[RunLine], groups: &[Group]) -> Self {
        let texts: Vec<_> = lines.iter().map(|line| &line.text).collect();
        let members: Vec<_> = groups.iter().map(|group| &group.members).collect();
        let digest = short_digest(format!("{texts:?} {members:?}"));
        Self { file: file.to_string_lossy().into_owned(), digest }
    }
}

pub(in crate::workflows) fn plan(
    bench: &Workbench,
    selection: &Selection,
    Inputs { test_files: paths, unread, .. }: &Inputs,
) -> Result<Vec<Job>, Error> {
    if paths.is_empty() || !selection.has_check(Check::Run) {
        return Ok(Vec::new());
    }
    if !selection.functions.is_empty() {
        let reason =
            "--function selects cases of suites; a RUN line cannot be narrowed to one function";
        return Err(Error::Request(reason.to_owned()));
    }
    selection.targets_among(&bench.targets, |name| bench.is_chip(name))?;
    let features = bench.toolchain().features();
    let (mut jobs, mut folders) = (Vec::new(), LitFolders::default());
    for path in paths {
        let unsupported = folders.around(path)?.unmet(&features);
        match (TestFile::read(bench, path, &features), unsupported) {
            (_, Some(unmet)) => {
                jobs.push(whole_file(
                    bench,
                    path,
                    None,
                    Outcome::Skipped(Skip::Unsupported(unmet)),
                ));
            }
            (Ok(file), _) => jobs.extend(plan_file(bench, selection, &Arc::new(file))),
            (Err(error), _) => {
                jobs.push(whole_file(bench, path, error.line, Outcome::Error(error.to_string())));
            }
        }
    }
    let unread = folders.unread.into_iter().chain(unread.iter().cloned());
    jobs.extend(unread.unique_by(ToString::to_string).map(|FileError { path, line, message }| {
        whole_file(bench, &path, line, Outcome::Skipped(Skip::UnreadConfiguration(message)))
    }));
    Ok(jobs)
}

fn plan_file(bench: &Workbench, selection: &Selection, file: &Arc<TestFile>) -> Vec<Job> {
    let Script { run_lines: lines, expects_failure, .. } = &file.script;
    // XFAIL speaks of the file as a whole.
    let groups =
        if *expects_failure { vec![Group::of_all(lines)] } else { independent_groups(lines) };
    let numbering = Numbering::new(&file.path, lines, &groups);
    let jobs = groups.into_iter().filter_map(|group| {
        let steps = steps_of(&group, lines, bench, selection);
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

fn whole_file(bench: &Workbench, path: &Path, line: Option<usize>, outcome: Outcome) -> Job {
    let label = path.to_string_lossy().into_owned();
    let subject = Subject {
        suite: None,
        file: label.clone(),
        line,
        scope: Scope::File,
        cell: PartialCell::default(),
        check: Check::Run,
    };
    let rerun = Some(Rerun::run(path).with(bench.toolchain()));
    let exhibits = Exhibits { rerun, ..Exhibits::default() };
    let results = vec![Judgement::new(subject, outcome, exhibits)];
    Job::Settled { label, numbering: Some(Numbering::new(path, &[], &[])), results }
}

impl TestFile {
    fn read(bench: &Workbench, path: &Path, features: &Features) -> Result<Self, FileError> {
        let bytes = read_bytes(path).map_err(|error| FileError { line: Some(1), ..error })?;
        let script = Script::parse(&bytes, features)
            .map_err(|error| FileError::at(path, error.line, error))?;
        Ok(Self {
            session: bench.session.clone(),
            path: path.to_owned(),
            size: bytes.len() as u64,
            script,
        })
    }

    /// If a tool cannot read the file because of how it was saved, that is the test's fault.
    fn blame_saving(&self, error: CommandError) -> Outcome {
        if let CommandError::Broken(refusal @ Breakdown::Refusal(_)) = &error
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
        let TestFile { session, script, .. } = &*self.file;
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
        let TestFile { path, script, .. } = &*self.file;
        let subject = |step: &Step| {
            Some(line_subject(path, &script.run_lines[step.index], step.selected_cell.as_ref()?))
        };
        self.steps.iter().filter_map(subject).collect()
    }

    pub fn numbering(&self) -> Numbering {
        self.numbering.clone()
    }

    /// `None` unless every step would get a result of its own, and end as it did before.
    async fn pass_key(&self) -> Option<PassKey> {
        let TestFile { session, path, script, .. } = &*self.file;
        let cache = session.cache.as_ref()?;
        let lines = self.steps.iter().map(|step| &script.run_lines[step.index]);
        let is_plain = !(self.keeps_output_of_llc || script.expects_failure)
            && script.unsupported.is_none()
            && self.steps.iter().all(|it| it.selected_cell.is_some() && it.lacking_chip.is_none())
            && lines.clone().all(RunLine::is_self_contained);
        let dependencies = is_plain.then(|| dependencies_of(session, path, lines))??;
        cache.key_of(&dependencies).await
    }

    fn passes(&self) -> Vec<Judgement> {
        let TestFile { session, path, script, .. } = &*self.file;
        let pass = |step: &Step| {
            let (line, cell) = (&script.run_lines[step.index], step.selected_cell.as_ref()?);
            Some(line_result(&session.toolchain, path, line, cell, Outcome::Pass))
        };
        self.steps.iter().filter_map(pass).collect()
    }

    /// Runs the steps once, in a fresh temporary folder.
    async fn attempt(&self) -> Vec<Judgement> {
        let TestFile { session, path, script, .. } = &*self.file;
        let mut shell = Shell::new(session, path);
        let (mut setbacks, mut results) = (Setbacks::default(), Vec::new());
        for step in &self.steps {
            let ending = match (self.reason_to_skip(step, &setbacks), &mut shell) {
                (Some(skip), _) => Outcome::Skipped(skip).into(),
                (None, Err(error)) => Outcome::from(error.clone()).into(),
                (None, Ok(shell)) => self.execute(shell, step.index, &mut setbacks).await,
            };
            setbacks.note(step, &ending);
            let output = shell.as_mut().ok().and_then(|shell| shell.output_of_llc.take());
            if let Some(cell) = &step.selected_cell {
                let line = &script.run_lines[step.index];
                let mut result = line_result(&session.toolchain, path, line, cell, ending.outcome);
                (result.notes, result.exhibits.assembly) = (ending.notes, output.map(Into::into));
                results.push(result);
            }
        }
        results
    }

    fn reason_to_skip(&self, step: &Step, setbacks: &Setbacks) -> Option<Skip> {
        let script = &self.file.script;
        let earlier =
            || setbacks.skip_before(&self.group, step.index).filter(|_| !script.expects_failure);
        script
            .unsupported
            .clone()
            .map(Skip::Unsupported)
            .or_else(earlier)
            .or(step.lacking_chip.clone())
    }

    async fn execute(
        &self,
        shell: &mut Shell<'_>,
        index: usize,
        setbacks: &mut Setbacks,
    ) -> LineEnding {
        let commands = &self.file.script.run_lines[index].commands;
        shell.watches_llc = self.keeps_output_of_llc;
        let ending = shell.run(commands).await;
        let generic =
            setbacks.generic_code_in(&self.group, index, shell.take_generic_code_warning());
        match (ending, generic) {
            (Ok(()), None) if commands.0.is_empty() => Outcome::Skipped(Skip::EmptyRunLine).into(),
            (Ok(()), None) => {
                setbacks.failed_input_of(&self.group, index).unwrap_or(Outcome::Pass.into())
            }
            (Ok(()), Some(generic)) => Outcome::Skipped(generic).into(),
            (Err(error), Some(generic)) => {
                LineEnding { outcome: error.into(), notes: vec![Note::OnGenericCode(generic)] }
            }
            (Err(error), None) => self.file.blame_saving(error).into(),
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
    let exhibits = Exhibits {
        ran: Some(Paths::display(&line.text, path)),
        rerun: Some(Rerun::run(path).flag("--run-line", line.number.to_string()).with(toolchain)),
        ..Exhibits::default()
    };
    Judgement::new(line_subject(path, line, cell), outcome, exhibits)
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
        _ if passed == line_count => outcome.fixed(Excuse::Xfail),
        status if status.is_failure() && status != Status::Timeout => outcome.known(Excuse::Xfail),
        _ => outcome,
    };
    results
        .into_iter()
        .map(|result| Judgement { outcome: weigh(result.outcome), ..result })
        .collect()
}
