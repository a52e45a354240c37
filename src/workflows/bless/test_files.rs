//! Blesses the check lines inside lit files.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Action, Difference, FunctionChange, Proposal, with_line_endings_of};
use crate::judges::golden::Change;
use crate::judges::golden::inline::{
    Bodies, Generator, HeaderError, Run, UpdateScript, recorded_functions,
};
use crate::languages::filecheck::directive;
use crate::languages::lit::{Call, Command, Features, RunLine, Script, saving_hazard};
use crate::languages::source::{Source, SourceKind};
use crate::model::results::{CheckResult, Status};
use crate::model::{Denormal, Selector};
use crate::support::error::FileError;
use crate::support::files::{decode, read_bytes};
use crate::support::text::{abridged, counted, lossy};
use crate::tools::shell::{Failure, Shell};
use crate::workflows::run::Context;
use crate::workflows::run::run_lines::describe_run_line;
use crate::workflows::run::schedule::Job;

/// A file whose check lines can be regenerated.
pub(crate) struct TestFile {
    context: Arc<Context>,
    path: PathBuf,
    digest: blake3::Hash,
    size: u64,
    generator: Generator,
    compiles: Vec<Compile>,
    /// Filled only if `--function` is given.
    pub functions: Vec<String>,
}

/// A RUN line of the form `... | llc ... | FileCheck %s`.
struct Compile {
    line: RunLine,
    /// The pipeline without FileCheck.
    commands: Vec<Command>,
    prefixes: Vec<String>,
}

impl Compile {
    fn of(line: &RunLine) -> Option<Self> {
        let [(_, pipeline)] = &line.commands.0[..] else { return None };
        let (filecheck, commands) = pipeline.split_last()?;
        let llc = Call::of(commands.last()?);
        let flags = Call::of(filecheck)
            .filecheck_on_source()
            .filter(|_| llc.program == "llc" && llc.nots.is_empty())?;
        let prefixes =
            flags.options.effective_check_prefixes().into_iter().map(str::to_owned).collect();
        Some(Self { line: line.clone(), commands: commands.to_vec(), prefixes })
    }

    fn prefixes(&self) -> Vec<&str> {
        self.prefixes.iter().map(String::as_str).collect()
    }

    fn llc_has_flag(&self, names: &[&str]) -> bool {
        let arguments =
            self.commands.last().map(|llc| Call::of(llc).argument_texts()).unwrap_or_default();
        arguments.iter().any(|argument| {
            names.iter().any(|name| argument.trim_start_matches('-').starts_with(name))
        })
    }
}

impl TestFile {
    /// The error says why there is nothing to compile.
    pub fn open(context: &Arc<Context>, path: &Path, features: &Features) -> Result<Self, Action> {
        let bytes = read_bytes(path).map_err(Action::Unusable)?;
        let text = lossy(&bytes);
        let header = Generator::of(&text).map_err(|error| match error {
            HeaderError::OtherScript(_) => Action::LeaveAlone(error.to_string()),
            HeaderError::Unsupported { line, .. } => {
                Action::Unusable(FileError::at(path, line, error))
            }
        })?;
        let script = Script::parse(&bytes, features)
            .map_err(|error| Action::Unusable(FileError::at(path, error.line, error)))?;
        let compiles: Vec<_> = script.run_lines.iter().filter_map(Compile::of).collect();
        let kind = SourceKind::of_file(&path.to_string_lossy()).unwrap_or(SourceKind::Ir);
        let generator = match header {
            Some(generator) => generator,
            None => first_generator(&text, &script, &compiles, kind)
                .map_err(|reason| Action::LeaveAlone(reason.to_owned()))?,
        };
        if let Some(reason) = script.unsupported {
            return Err(Action::LeaveAlone(format!("it does not apply to this llc ({reason})")));
        }
        if compiles.is_empty() {
            return Err(Action::LeaveAlone(NO_COMPILE.to_owned()));
        }
        if let Some(hazard) = saving_hazard(&bytes).filter(|_| !text.starts_with([';', '#'])) {
            return Err(Action::Unusable(FileError::at(path, 1, hazard)));
        }
        let names =
            |source: Source| source.functions.into_iter().map(|function| function.name).collect();
        let functions = if context.selection.functions.is_empty() {
            Vec::new()
        } else {
            names(Source::new(kind, text))
        };
        let (digest, size) = (blake3::hash(&bytes), bytes.len() as u64);
        Ok(Self {
            context: context.clone(),
            path: path.to_owned(),
            digest,
            size,
            generator,
            compiles,
            functions,
        })
    }

    pub fn jobs(self: &Arc<Self>) -> Vec<Job<Result<Bodies, Failure>>> {
        let jobs = (0..self.compiles.len()).map(|index| {
            let file = self.clone();
            Job::new(self.path.to_string_lossy().into_owned(), self.size, async move {
                file.compile(&file.compiles[index]).await
            })
        });
        jobs.collect()
    }

    async fn compile(&self, compile: &Compile) -> Result<Bodies, Failure> {
        let mut shell = Shell::new(&self.context.session, &self.path)?;
        let output = shell.pipeline(&compile.commands).await??;
        if let Some(warning) = shell.take_generic_code_warning() {
            return Err(Failure::new(Status::Fail, warning));
        }
        self.generator
            .bodies(&lossy(&output))
            .map_err(|message| Failure::new(Status::Crash, message))
    }

    /// `outputs` are those of this file's jobs.
    pub fn propose(&self, outputs: Vec<Result<Bodies, Failure>>) -> Proposal {
        let mut proposal = Proposal::new(&self.path, Action::UpToDate);
        let (mut runs, mut failures) = (Vec::new(), Vec::new());
        for (compile, output) in self.compiles.iter().zip(outputs) {
            match output {
                Ok(bodies) => runs.push(Run { prefixes: compile.prefixes.clone(), bodies }),
                Err(Failure { status, message, .. }) => failures.push(CheckResult {
                    status,
                    message: Some(message),
                    ..self.describe(compile)
                }),
            }
        }
        proposal.action = if failures.is_empty() {
            self.rewrite(runs, &mut proposal).unwrap_or_else(Action::Unusable)
        } else {
            Action::Refuse(failures)
        };
        proposal
    }

    fn describe(&self, compile: &Compile) -> CheckResult {
        describe_run_line(
            &self.context,
            &self.path,
            &compile.line,
            &compile.line.cell().unwrap_or_default(),
        )
    }

    fn rewrite(&self, runs: Vec<Run>, proposal: &mut Proposal) -> Result<Action, FileError> {
        let bytes = read_bytes(&self.path)?;
        if blake3::hash(&bytes) != self.digest {
            return Err(FileError::new(&self.path, "the file changed while it was being compiled"));
        }
        let before = decode(&self.path, &bytes)?;
        let rewritten = self
            .generator
            .rewrite(&before, runs, &|function| self.context.selection.has_function(function));
        proposal.warnings = self.conflicts(rewritten.unchecked);
        if rewritten.text == before {
            return Ok(Action::UpToDate);
        }
        proposal.changes = self.changes(&before, &rewritten.text);
        Ok(Action::Write(with_line_endings_of(&bytes, rewritten.text)))
    }

    fn changes(&self, before: &str, after: &str) -> Vec<FunctionChange> {
        let mut classified = HashMap::new();
        let mut changes = Vec::new();
        for compile in &self.compiles {
            let cell =
                format!("RUN line {} {}", compile.line.number, self.describe(compile).cell_label())
                    .trim_end()
                    .to_owned();
            let mut add = |function, difference| {
                changes.push(FunctionChange { function, cell: cell.clone(), difference })
            };
            let mut old = recorded_functions(before, &compile.prefixes());
            for (function, new) in recorded_functions(after, &compile.prefixes()) {
                match old.swap_remove(&function) {
                    None => add(function, Difference::Added),
                    Some(old) if old == new => {}
                    Some(old) => {
                        let change =
                            classified.entry((old, new)).or_insert_with_key(|(old, new)| {
                                Change::between(self.generator.language(), old, new)
                            });
                        add(function, Difference::Changed(change.clone()));
                    }
                }
            }
            old.into_keys().for_each(|function| add(function, Difference::Removed));
        }
        changes
    }

    fn conflicts(&self, unchecked: Vec<(usize, String)>) -> Vec<String> {
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        unchecked
            .into_iter()
            .for_each(|(run, function)| by_run.entry(run).or_default().push(function));
        let mut taken: Vec<_> =
            self.compiles.iter().flat_map(|compile| compile.prefixes.clone()).collect();
        let warnings = by_run.into_iter().map(|(run, functions)| {
            let compile = &self.compiles[run];
            let prefix = unused_prefix(&compile.line, &taken);
            taken.push(prefix.clone());
            format!(
                "RUN line {} (line {}) conflicts with the others that use {}, so {} unchecked there: {}. Add a prefix such as {prefix} to it",
                compile.line.number,
                compile.line.line,
                compile.prefixes.join(", "),
                counted(functions.len(), "function") + if functions.len() == 1 { " goes" } else { " go" },
                abridged(&functions, 40),
            )
        });
        warnings.collect()
    }
}

const NO_COMPILE: &str = "no RUN line pipes llc into FileCheck";

/// For a file without a NOTE line. The error says why it should not get one.
fn first_generator(
    text: &str,
    script: &Script,
    compiles: &[Compile],
    kind: SourceKind,
) -> Result<Generator, &'static str> {
    if text.lines().next().is_some_and(|line| line.contains("NOTE: Do not autogenerate")) {
        return Err("it asks not to be generated");
    }
    let flags: Vec<_> = script
        .run_lines
        .iter()
        .flat_map(RunLine::calls)
        .filter_map(|call| call.filecheck_on_source())
        .collect();
    let prefixes: Vec<_> =
        flags.iter().flat_map(|flags| flags.options.effective_check_prefixes()).collect();
    let forbids_something = flags.iter().any(|flags| !flags.options.implicit_check_not.is_empty());
    if forbids_something
        || directive::scan(text.as_bytes(), &prefixes, &["COM", "RUN"]).next().is_some()
    {
        return Err("its checks are hand-written");
    }
    let first = compiles.first().ok_or(NO_COMPILE)?;
    let prints_mir = first.llc_has_flag(&["run-pass", "passes", "stop-after", "stop-before"]);
    let script = if prints_mir { UpdateScript::Mir } else { UpdateScript::Llc };
    Ok(Generator::fresh(script, if kind == SourceKind::Mir { '#' } else { ';' }))
}

/// A name that tells the line's cell, and is not `taken`.
fn unused_prefix(line: &RunLine, taken: &[String]) -> String {
    let cell = line.cell().unwrap_or_default();
    let chip = cell.mcpu.unwrap_or_else(|| "check".to_owned()).to_uppercase();
    let selector = if cell.selector == Some(Selector::Gisel) { "-GISEL" } else { "" };
    let mode = if cell.denormal.is_some_and(Denormal::flushes_f32) { "-FLUSH" } else { "" };
    let descriptive = format!("{chip}{selector}{mode}");
    if taken.contains(&descriptive) {
        format!("{descriptive}-RUN{}", line.number)
    } else {
        descriptive
    }
}
