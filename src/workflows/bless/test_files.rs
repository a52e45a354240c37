//! Blesses the check lines inside lit files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::BlessOptions;
use super::changes::ChangeFinder;
use super::compile::{Compile, NO_COMPILE, first_generator, unused_prefix};
use super::proposal::{EDITED, FileAction, Proposal};
use crate::generators::check_lines::{
    CheckGenerator, HeaderError, RecordedRun, Rewritten, ToolOutput,
};
use crate::languages::lit::{Features, Script, saving_hazard};
use crate::languages::source::{Source, SourceKind};
use crate::languages::update_note::generated_by;
use crate::model::{Failure, Judgement, Outcome};
use crate::support::error::FileError;
use crate::support::files::{decode, read_bytes};
use crate::support::text::{abridged, counted, lossy};
use crate::tools::session::Session;
use crate::tools::shell::Shell;
use crate::workflows::jobs::printed::{PrintedRun, judge};
use crate::workflows::jobs::run_lines::line_result;
use crate::workflows::schedule::Task;
use crate::workflows::{CheckRequest, Error, Selection, WorkflowContext};

const FUNCTIONS_NAMED: usize = 40;

pub(super) async fn propose_all(
    context: &WorkflowContext,
    request: &CheckRequest,
    paths: &[PathBuf],
    options: BlessOptions,
) -> Result<Vec<Proposal>, Error> {
    let (selection, features) = (&request.selection, context.toolchain().features());
    let (mut files, mut proposals) = (Vec::new(), Vec::new());
    for path in paths {
        match BlessableFile::open(context, selection, path, &features) {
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
    let (mut printed, mut owners) = (Vec::new(), Vec::new());
    let on_file = |index: usize, outputs| {
        let proposal = files[index].propose(outputs, selection, options, &mut printed);
        owners.resize(printed.len(), proposals.len());
        proposals.push(proposal);
    };
    context.scheduler.perform_groups(tasks, on_file).await?;
    for (owner, verdicts) in owners.into_iter().zip(judge(context, request, &printed).await?) {
        let proposal = &mut proposals[owner];
        if !options.is_forced && verdicts.iter().any(Judgement::is_unexplained_wrong_code) {
            proposal.action = FileAction::Withhold;
        }
        proposal.verdicts.extend(verdicts);
    }
    Ok(proposals)
}

fn without_compiling(path: &Path, action: FileAction) -> Proposal {
    let is_generated =
        || read_bytes(path).is_ok_and(|bytes| generated_by(&lossy(&bytes)).is_some());
    let out_of_reach = match &action {
        FileAction::LeaveAlone(reason) if is_generated() => Some(reason.clone()),
        _ => None,
    };
    Proposal { out_of_reach, ..Proposal::new(path, action) }
}

/// A file whose check lines can be regenerated. Its text is read again when it is due.
struct BlessableFile {
    session: Arc<Session>,
    path: PathBuf,
    digest: blake3::Hash,
    size: u64,
    /// One for each script that the file is headed by.
    generators: Vec<CheckGenerator>,
    /// Those of each generator stand together.
    compiles: Vec<Compile>,
    expects_failure: bool,
    /// Filled only if `--function` is given.
    functions: Vec<String>,
}

struct CompileTask {
    file: Arc<BlessableFile>,
    index: usize,
}

impl CompileTask {
    fn all_of(file: &Arc<BlessableFile>) -> Vec<Self> {
        (0..file.compiles.len()).map(|index| Self { file: file.clone(), index }).collect()
    }
}

impl Task for CompileTask {
    type Output = Result<ToolOutput, Outcome>;

    fn label(&self) -> String {
        self.file.path.to_string_lossy().into_owned()
    }

    fn weight(&self) -> u64 {
        self.file.size
    }

    async fn perform(self) -> Self::Output {
        let BlessableFile { session, path, compiles, .. } = &*self.file;
        let generator = self.file.generator_of(&compiles[self.index]);
        let mut shell = Shell::new(session, path)?;
        let output = shell.pipeline(&compiles[self.index].commands).await??;
        if let Some(warning) = shell.take_generic_code_warning() {
            return Err(Outcome::Fail(Failure::Command(warning.to_string())));
        }
        generator.read(lossy(&output)).map_err(|bad| Outcome::Broken(bad.into()))
    }
}

impl BlessableFile {
    /// The error says why there is nothing to compile.
    fn open(
        context: &WorkflowContext,
        selection: &Selection,
        path: &Path,
        features: &Features,
    ) -> Result<Self, FileAction> {
        let bytes = read_bytes(path).map_err(FileAction::Unusable)?;
        let text = lossy(&bytes);
        let mut generators = CheckGenerator::all_of(&text).map_err(|error| match error {
            HeaderError::OtherScript(_) => FileAction::LeaveAlone(error.to_string()),
            HeaderError::Unsupported { line, .. } => {
                FileAction::Unusable(FileError::at(path, line, error))
            }
        })?;
        let script = Script::parse(&bytes, features)
            .map_err(|error| FileAction::Unusable(FileError::at(path, error.line, error)))?;
        let mut compiles: Vec<_> =
            script.run_lines.iter().filter_map(|line| Compile::of(line, context)).collect();
        let kind = SourceKind::of_file(path).unwrap_or(SourceKind::Ir);
        if generators.is_empty() {
            let first = first_generator(&text, &script, &compiles, kind);
            generators.push(first.map_err(|reason| FileAction::LeaveAlone(reason.to_owned()))?);
        }
        generators.iter_mut().for_each(|it| it.follow_llvm(context.session.llvm_major()));
        compiles.retain(|compile| compile.generator_among(&generators).is_some());
        compiles.sort_by_key(|compile| compile.generator_among(&generators));
        if let Some(reason) = script.unsupported {
            return Err(FileAction::LeaveAlone(format!(
                "it does not apply to this llc ({reason})"
            )));
        }
        if compiles.is_empty() {
            return Err(FileAction::LeaveAlone(NO_COMPILE.to_owned()));
        }
        if let Some(hazard) = saving_hazard(&bytes).filter(|_| !text.starts_with([';', '#'])) {
            return Err(FileAction::Unusable(FileError::at(path, 1, hazard)));
        }
        let source = (!selection.functions.is_empty()).then(|| Source::new(kind, text));
        Ok(Self {
            session: context.session.clone(),
            path: path.to_owned(),
            digest: blake3::hash(&bytes),
            size: bytes.len() as u64,
            generators,
            compiles,
            expects_failure: script.expects_failure,
            functions: source.iter().flat_map(Source::names).map(Into::into).collect(),
        })
    }

    /// `outputs` are those of this file's compiles. What is to be judged is added to `printed`.
    fn propose(
        &self,
        outputs: Vec<Result<ToolOutput, Outcome>>,
        selection: &Selection,
        options: BlessOptions,
        printed: &mut Vec<PrintedRun>,
    ) -> Proposal {
        let (bytes, before) = match self.read_again() {
            Ok(read) => read,
            Err(error) => return Proposal::new(&self.path, FileAction::Unusable(error)),
        };
        let source = Source::new(SourceKind::of_file(&self.path).unwrap_or(SourceKind::Ir), before);
        let (mut runs, mut failures) = (Vec::new(), Vec::new());
        for (compile, output) in self.compiles.iter().zip(outputs) {
            let prefixes = compile.prefixes().into_iter().map(Into::into).collect();
            match output.and_then(|output| compile.ensure_whole(output, &source, selection)) {
                Ok(output) => runs.push(RecordedRun { prefixes, output }),
                Err(outcome) => failures.push(self.result_of(compile, outcome)),
            }
        }
        if !failures.is_empty() {
            return Proposal::new(&self.path, FileAction::Refuse(failures));
        }
        let (before, is_selected) = (&source.text, |name: &str| selection.has_function(name));
        let (mut text, mut faults, mut unchecked) = (before.clone(), Vec::new(), Vec::new());
        let mut first = 0;
        let index_of = |compile: &Compile| compile.generator_among(&self.generators);
        for compiles in self.compiles.chunk_by(|a, b| index_of(a) == index_of(b)) {
            let runs = &mut runs[first..][..compiles.len()];
            let rewritten = self.generator_of(&compiles[0]).rewrite(&text, runs, &is_selected);
            if rewritten.text != text && !options.is_forced && !self.expects_failure {
                faults.extend(self.faults(&rewritten, compiles, runs));
            }
            unchecked
                .extend(rewritten.unchecked.into_iter().map(|(run, name)| (first + run, name)));
            (text, first) = (rewritten.text, first + compiles.len());
        }
        let is_stale = text != *before;
        if is_stale && !faults.is_empty() {
            return Proposal::new(&self.path, FileAction::Refuse(faults));
        }
        let mut proposal = Proposal::new(&self.path, FileAction::UpToDate);
        proposal.warnings = self.conflicts(unchecked);
        if is_stale {
            let mut finder = ChangeFinder::new(before, &text);
            for (compile, RecordedRun { output, .. }) in self.compiles.iter().zip(&runs) {
                let changes = finder.under(compile, self.generator_of(compile));
                let names = changes.iter().map(|change| change.function.clone());
                // One that loses its check lines to a conflict has changed too.
                let functions: Vec<_> = names.filter(|name| output.has_function(name)).collect();
                if !functions.is_empty() {
                    let (path, line) = (self.path.clone(), compile.line.clone());
                    printed.push(PrintedRun {
                        path,
                        line,
                        output: output.text().into(),
                        functions,
                    });
                }
                proposal.changes.extend(changes);
            }
            proposal.action = FileAction::replace(&bytes, text);
        }
        proposal
    }

    fn generator_of(&self, compile: &Compile) -> &CheckGenerator {
        &self.generators[compile.generator_among(&self.generators).unwrap_or_default()]
    }

    fn result_of(&self, compile: &Compile, outcome: Outcome) -> Judgement {
        line_result(&self.session.toolchain, &self.path, &compile.line, &compile.cell, outcome)
    }

    /// The RUN lines that the new check lines would fail.
    fn faults(
        &self,
        rewritten: &Rewritten,
        compiles: &[Compile],
        runs: &[RecordedRun],
    ) -> Vec<Judgement> {
        let path = self.path.to_string_lossy();
        let faults = compiles.iter().zip(runs).filter_map(|(compile, run)| {
            let explanation = rewritten.fault(run, &compile.filecheck, &path)?;
            Some(self.result_of(compile, Outcome::Fail(Failure::CheckLines(explanation))))
        });
        faults.collect()
    }

    fn read_again(&self) -> Result<(Vec<u8>, String), FileError> {
        let bytes = read_bytes(&self.path)?;
        if blake3::hash(&bytes) != self.digest {
            return Err(FileError::new(&self.path, EDITED));
        }
        decode(&self.path, &bytes).map(|text| (bytes, text))
    }

    /// `unchecked` has the index of a compile, and a function that got no check lines for it.
    fn conflicts(&self, unchecked: Vec<(usize, String)>) -> Vec<String> {
        let mut by_compile = BTreeMap::<_, Vec<_>>::new();
        for (index, function) in unchecked {
            by_compile.entry(index).or_default().push(function);
        }
        let mut taken: Vec<_> =
            self.compiles.iter().flat_map(Compile::prefixes).map(Into::into).collect();
        let warnings = by_compile.into_iter().map(|(index, functions)| {
            let (line, prefixes) = (&self.compiles[index].line, self.compiles[index].prefixes());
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
