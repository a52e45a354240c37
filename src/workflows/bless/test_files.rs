//! Blesses the check lines inside lit files.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::proposal::{Action, Classifier, Difference, EDITED, FunctionChange, Proposal};
use crate::judges::change::definitions_in;
use crate::judges::inline::{
    Bodies, Generator, HeaderError, Run, UpdateScript, generated_by, recorded_functions,
};
use crate::languages::filecheck::directive;
use crate::languages::lit::{Call, Command, Features, RunLine, Script, saving_hazard};
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::model::{BadOutput, Denormal, Failure, Outcome, PartialCell, Selector};
use crate::support::error::FileError;
use crate::support::files::{decode, read_bytes};
use crate::support::text::{abridged, counted, lossy};
use crate::tools::session::Session;
use crate::tools::shell::Shell;
use crate::workflows::jobs::run_lines::line_result;
use crate::workflows::schedule::Task;
use crate::workflows::{Error, Selection, Workbench};

const NO_COMPILE: &str = "no RUN line pipes llc into FileCheck";
const FUNCTIONS_NAMED: usize = 40;

pub(super) async fn propose_all(
    bench: &Workbench,
    selection: &Selection,
    paths: &[PathBuf],
) -> Result<Vec<Proposal>, Error> {
    let features = bench.toolchain().features();
    let (mut files, mut proposals) = (Vec::new(), Vec::new());
    for path in paths {
        match TestFile::open(bench, selection, path, &features) {
            Ok(file) => files.push(Arc::new(file)),
            Err(action) => proposals.push(without_compiling(path, action)),
        }
    }
    if !selection.functions.is_empty() && !files.is_empty() {
        selection.ensure_functions_among(
            files.iter().flat_map(|file| &file.functions).map(String::as_str),
        )?;
        files.retain(|file| file.functions.iter().any(|function| selection.has_function(function)));
    }
    let tasks = files.iter().map(CompileTask::all_of).collect();
    let on_file = |index: usize, outputs| {
        proposals.push(files[index].propose(outputs, selection));
    };
    bench.scheduler.perform_groups(tasks, on_file).await?;
    Ok(proposals)
}

fn without_compiling(path: &Path, action: Action) -> Proposal {
    let is_generated =
        || read_bytes(path).is_ok_and(|bytes| generated_by(&lossy(&bytes)).is_some());
    let out_of_reach = match &action {
        Action::LeaveAlone(reason) if is_generated() => Some(reason.clone()),
        _ => None,
    };
    Proposal { out_of_reach, ..Proposal::new(path, action) }
}

/// A file whose check lines can be regenerated. Its text is read again when it is due.
struct TestFile {
    session: Arc<Session>,
    path: PathBuf,
    digest: blake3::Hash,
    size: u64,
    generator: Generator,
    compiles: Vec<Compile>,
    /// Filled only if `--function` is given.
    functions: Vec<String>,
}

/// A RUN line of the form `... | llc ... | FileCheck %s`.
struct Compile {
    line: RunLine,
    cell: PartialCell,
    /// The pipeline without FileCheck.
    commands: Vec<Command>,
    prefixes: Vec<String>,
    prints_mir: bool,
}

impl Compile {
    fn of(line: &RunLine, bench: &Workbench) -> Option<Self> {
        let [(_, pipeline)] = &line.commands.0[..] else { return None };
        let (filecheck, commands) = pipeline.split_last()?;
        let llc = Some(Call::of(commands.last()?))
            .filter(|call| call.program == "llc" && call.nots.is_empty())?;
        let options = Call::of(filecheck).filecheck_on_source()?.options;
        Some(Self {
            line: line.clone(),
            cell: bench.targets.named(line.cell().unwrap_or_default()),
            commands: commands.to_vec(),
            prefixes: options.effective_check_prefixes().into_iter().map(Into::into).collect(),
            prints_mir: llc.llvm_arguments().prints_mir(),
        })
    }

    /// Output that lacks a function would delete its check lines, or leave it without any.
    fn ensure_whole(
        &self,
        bodies: Bodies,
        source: &Source,
        selection: &Selection,
    ) -> Result<Bodies, Outcome> {
        let is_absent = |function: &&SourceFunction| {
            selection.has_function(&function.name) && !bodies.contains_key(&function.name)
        };
        let prefixes: Vec<_> = self.prefixes.iter().map(String::as_str).collect();
        let recorded = LazyCell::new(|| recorded_functions(&source.text, &prefixes));
        // An earlier command, such as opt, may remove any function.
        let is_due = |function: &SourceFunction| {
            self.commands.len() == 1
                && !function.is_numbered()
                && !function.ir.as_ref().is_some_and(|ir| ir.may_be_absent())
        };
        let mut absent = source.functions().iter().filter(is_absent);
        match absent.find(|function| is_due(function) || recorded.contains_key(&function.name)) {
            Some(lost) => Err(Outcome::Broken(BadOutput::Lacks(lost.name.clone()).into())),
            None => Ok(bodies),
        }
    }
}

struct CompileTask {
    file: Arc<TestFile>,
    index: usize,
}

impl CompileTask {
    fn all_of(file: &Arc<TestFile>) -> Vec<Self> {
        (0..file.compiles.len()).map(|index| Self { file: file.clone(), index }).collect()
    }
}

impl Task for CompileTask {
    type Output = Result<Bodies, Outcome>;

    fn label(&self) -> String {
        self.file.path.to_string_lossy().into_owned()
    }

    fn weight(&self) -> u64 {
        self.file.size
    }

    async fn perform(self) -> Self::Output {
        let TestFile { session, path, generator, compiles, .. } = &*self.file;
        let mut shell = Shell::new(session, path)?;
        let output = shell.pipeline(&compiles[self.index].commands).await??;
        if let Some(warning) = shell.take_generic_code_warning() {
            return Err(Outcome::Fail(Failure::Command(warning.to_string())));
        }
        generator.bodies(&lossy(&output)).map_err(|bad| Outcome::Broken(bad.into()))
    }
}

impl TestFile {
    /// The error says why there is nothing to compile.
    fn open(
        bench: &Workbench,
        selection: &Selection,
        path: &Path,
        features: &Features,
    ) -> Result<Self, Action> {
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
        let compiles: Vec<_> =
            script.run_lines.iter().filter_map(|line| Compile::of(line, bench)).collect();
        let kind = SourceKind::of_file(path).unwrap_or(SourceKind::Ir);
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
        let source = (!selection.functions.is_empty()).then(|| Source::new(kind, text));
        Ok(Self {
            session: bench.session.clone(),
            path: path.to_owned(),
            digest: blake3::hash(&bytes),
            size: bytes.len() as u64,
            generator,
            compiles,
            functions: source.iter().flat_map(Source::names).map(Into::into).collect(),
        })
    }

    /// `outputs` are those of this file's compiles.
    fn propose(&self, outputs: Vec<Result<Bodies, Outcome>>, selection: &Selection) -> Proposal {
        let (bytes, before) = match self.read_again() {
            Ok(read) => read,
            Err(error) => return Proposal::new(&self.path, Action::Unusable(error)),
        };
        let source = Source::new(SourceKind::of_file(&self.path).unwrap_or(SourceKind::Ir), before);
        let (mut runs, mut failures) = (Vec::new(), Vec::new());
        for (compile, output) in self.compiles.iter().zip(outputs) {
            let Compile { line, cell, prefixes, .. } = compile;
            match output.and_then(|bodies| compile.ensure_whole(bodies, &source, selection)) {
                Ok(bodies) => runs.push(Run { prefixes: prefixes.clone(), bodies }),
                Err(outcome) => failures.push(line_result(
                    &self.session.toolchain,
                    &self.path,
                    line,
                    cell,
                    outcome,
                )),
            }
        }
        if !failures.is_empty() {
            return Proposal::new(&self.path, Action::Refuse(failures));
        }
        let before = &source.text;
        let rewritten = self.generator.rewrite(before, runs, &|name| selection.has_function(name));
        let mut proposal = Proposal::new(&self.path, Action::UpToDate);
        proposal.warnings = self.conflicts(rewritten.unchecked);
        if rewritten.text != *before {
            proposal.changes = self.changes(before, &rewritten.text);
            proposal.action = Action::replace(&bytes, rewritten.text);
        }
        proposal
    }

    fn read_again(&self) -> Result<(Vec<u8>, String), FileError> {
        let bytes = read_bytes(&self.path)?;
        if blake3::hash(&bytes) != self.digest {
            return Err(FileError::new(&self.path, EDITED));
        }
        decode(&self.path, &bytes).map(|text| (bytes, text))
    }

    fn changes(&self, before: &str, after: &str) -> Vec<FunctionChange> {
        let (mut classifier, mut changes) = (Classifier::default(), Vec::new());
        let definitions = definitions_in(before);
        for Compile { line, cell, prefixes, .. } in &self.compiles {
            let cell = format!("RUN line {} {cell}", line.number).trim_end().to_owned();
            let mut add = |function, difference| {
                changes.push(FunctionChange { function, cell: cell.clone(), difference })
            };
            let prefixes: Vec<_> = prefixes.iter().map(String::as_str).collect();
            let mut old = recorded_functions(before, &prefixes);
            for (function, new) in recorded_functions(after, &prefixes) {
                match old.swap_remove(&function) {
                    None => add(function, Difference::Added),
                    Some(old) if old == new => {}
                    Some(old) => {
                        let definition = definitions.get(&*function).unwrap_or(&"");
                        let language = self.generator.language();
                        add(function, classifier.changed(language, definition, [old, new]))
                    }
                }
            }
            old.into_keys().for_each(|function| add(function, Difference::Removed));
        }
        changes
    }

    /// `unchecked` has the index of a compile, and a function that got no check lines for it.
    fn conflicts(&self, unchecked: Vec<(usize, String)>) -> Vec<String> {
        let mut by_compile = BTreeMap::<_, Vec<_>>::new();
        for (index, function) in unchecked {
            by_compile.entry(index).or_default().push(function);
        }
        let mut taken: Vec<_> =
            self.compiles.iter().flat_map(|compile| compile.prefixes.clone()).collect();
        let warnings = by_compile.into_iter().map(|(index, functions)| {
            let Compile { line, prefixes, .. } = &self.compiles[index];
            let prefix = unused_prefix(line, &taken);
            taken.push(prefix.clone());
            format!(
                "RUN line {} (line {}) conflicts with the others that use {}, \
                 so {} {} unchecked there: {}. Add a prefix such as {prefix} to it",
                line.number,
                line.line,
                prefixes.join(", "),
                counted(functions.len(), "function"),
                if functions.len() == 1 { "goes" } else { "go" },
                abridged(&functions, FUNCTIONS_NAMED),
            )
        });
        warnings.collect()
    }
}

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
    let calls = script.run_lines.iter().flat_map(RunLine::calls);
    let options: Vec<_> =
        calls.filter_map(|call| Some(call.filecheck_on_source()?.options)).collect();
    let prefixes: Vec<_> =
        options.iter().flat_map(|options| options.effective_check_prefixes()).collect();
    let forbids_something = options.iter().any(|options| !options.implicit_check_not.is_empty());
    let has_directive =
        directive::scan(text.as_bytes(), &prefixes, &["COM", "RUN"]).next().is_some();
    if forbids_something || has_directive {
        return Err("its checks are hand-written");
    }
    let prints_mir = compiles.first().ok_or(NO_COMPILE)?.prints_mir;
    let script = if prints_mir { UpdateScript::Mir } else { UpdateScript::Llc };
    Ok(Generator::fresh(script, if kind == SourceKind::Mir { '#' } else { ';' }))
}

/// A name that tells the line's cell, and is not `taken`.
fn unused_prefix(line: &RunLine, taken: &[String]) -> String {
    let cell = line.cell().unwrap_or_default();
    let chip = cell.target.as_deref().unwrap_or("check").to_uppercase();
    let selector = if cell.selector == Some(Selector::Gisel) { "-GISEL" } else { "" };
    let mode = if cell.denormal.is_some_and(Denormal::flushes_f32) { "-FLUSH" } else { "" };
    let descriptive = format!("{chip}{selector}{mode}");
    if taken.contains(&descriptive) {
        format!("{descriptive}-RUN{}", line.number)
    } else {
        descriptive
    }
}
