//! The numeric check on the functions of any IR file: one job for each file in each cell.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Job;
use crate::judges::forms::forms_of;
use crate::judges::numeric;
use crate::languages::assembly::Listing;
use crate::languages::lit::saving_hazard;
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::model::{
    BadOutput, Breakdown, Cancellation, Cell, Check, Exhibits, Judgement, Note, Outcome,
    Recurrence, Scope, Search, Skip, Status, Subject,
};
use crate::support::error::FileError;
use crate::support::files::read_text;
use crate::tools::blocking::off_workers;
use crate::tools::compile::{Compilation, Compiled};
use crate::tools::session::Session;
use crate::workflows::rerun::Rerun;
use crate::workflows::schedule::Task;
use crate::workflows::{Error, Request, Workbench};

/// A listing to check in place of llc's.
#[derive(Clone)]
pub(in crate::workflows) struct GivenAssembly {
    pub path: PathBuf,
    pub listing: Arc<Listing>,
}

impl GivenAssembly {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Ok(Self { path: path.to_owned(), listing: Arc::new(Listing::parse(read_text(path)?)) })
    }
}

/// What is to be checked of one file, in any cell.
struct FilePlan {
    session: Arc<Session>,
    path: PathBuf,
    source: Source,
    given: Option<GivenAssembly>,
    search: Search,
}

pub(in crate::workflows) struct FunctionsJob {
    plan: Arc<FilePlan>,
    cell: Cell,
    /// The indices of those to judge.
    functions: Vec<usize>,
}

pub(in crate::workflows) fn plan(
    bench: &Workbench,
    request: &Request,
    paths: &[PathBuf],
    given: Option<&GivenAssembly>,
) -> Result<Vec<Job>, Error> {
    let selection = &request.selection;
    let cells = selection.cells(&bench.targets, |name| bench.is_chip(name))?;
    let sources: Vec<_> = paths.iter().map(|path| read_module(path)).collect::<Result<_, _>>()?;
    selection.ensure_functions_among(sources.iter().flat_map(Source::names))?;
    let mut jobs = Vec::new();
    for (path, source) in paths.iter().zip(sources) {
        let functions = selection.functions_of(&source);
        let plan = Arc::new(FilePlan {
            session: bench.session.clone(),
            path: path.clone(),
            source,
            given: given.cloned(),
            search: request.search.clone(),
        });
        for cell in cells.iter().filter(|_| !functions.is_empty()) {
            let (plan, cell, functions) = (plan.clone(), cell.clone(), functions.clone());
            jobs.push(Job::Functions(FunctionsJob { plan, cell, functions }));
        }
    }
    Ok(jobs)
}

fn read_module(path: &Path) -> Result<Source, FileError> {
    if SourceKind::of_file(path) == Some(SourceKind::Mir) {
        return Err(FileError::new(path, "the numeric check needs LLVM IR, not MIR"));
    }
    let source = Source::new(SourceKind::Ir, read_text(path)?);
    if source.functions().is_empty() {
        let hazard = saving_hazard(source.text.as_bytes()).map(|hazard| format!("; {hazard}"));
        let message = format!("this file defines no function{}", hazard.unwrap_or_default());
        return Err(FileError::at(path, 1, message));
    }
    Ok(source)
}

impl Task for FunctionsJob {
    type Output = Vec<Judgement>;

    fn label(&self) -> String {
        format!("{} {}", self.plan.path.display(), self.cell)
    }

    fn weight(&self) -> u64 {
        self.plan.source.text.len() as u64
    }

    async fn perform(self) -> Vec<Judgement> {
        let compiled = self.compile().await;
        off_workers(move |cancellation| {
            let llvm_major = self.plan.session.llvm_major();
            let mut judge = numeric::Judge::new(&self.plan.source, &self.cell, llvm_major);
            let results = self.functions.iter().map(|&index| {
                let function = &self.plan.source.functions()[index];
                match &compiled {
                    Ok(compiled) => {
                        self.judge(function, &compiled[index], &mut judge, cancellation)
                    }
                    Err(skip) => {
                        let outcome = Outcome::Skipped(skip.clone());
                        Judgement::new(self.subject(function), outcome, Exhibits::default())
                    }
                }
            });
            results.collect()
        })
        .await
    }
}

impl FunctionsJob {
    fn compilation(&self) -> Compilation<'_> {
        let FilePlan { session, source, .. } = &*self.plan;
        Compilation { session, source, cell: &self.cell, extra_arguments: &[] }
    }

    /// The code of each of the file's functions.
    async fn compile(&self) -> Result<Vec<Compiled>, Skip> {
        let Some(given) = &self.plan.given else { return self.compilation().functions().await };
        let lacking = |name: &str| BadOutput::Lacks(name.to_owned()).into();
        let names = self.plan.source.names();
        Ok(names.map(|name| given.listing.emitted(name).ok_or_else(|| lacking(name))).collect())
    }

    fn judge(
        &self,
        function: &SourceFunction,
        compiled: &Compiled,
        judge: &mut numeric::Judge,
        cancellation: &Cancellation,
    ) -> Judgement {
        let mut exhibits = Exhibits { source: Some(function.text.clone()), ..Exhibits::default() };
        let outcome = match compiled {
            Ok(emitted) => {
                exhibits.forms = Some((&forms_of(emitted.code())).into());
                exhibits.assembly = Some(emitted.code().body.as_str().into());
                judge.judge(&function.name, emitted, &[], &self.plan.search, cancellation)
            }
            Err(breakdown) => self.without_code(function, breakdown),
        };
        if outcome.status() != Status::Unverified {
            let is_compiled = self.plan.given.is_none();
            exhibits.ran = is_compiled.then(|| self.compilation().describe(&self.plan.path));
            exhibits.rerun = Some(self.rerun(function, &outcome));
        }
        let own_attribute = function.cell_override.filter(|_| outcome.status().is_failure());
        let notes = own_attribute.map(Note::OwnAttribute).into_iter().collect();
        Judgement { notes, ..Judgement::new(self.subject(function), outcome, exhibits) }
    }

    fn without_code(&self, function: &SourceFunction, breakdown: &Breakdown) -> Outcome {
        let may_be_absent = function.ir.as_ref().is_some_and(|ir| ir.may_be_absent());
        match (&self.plan.given, breakdown) {
            (Some(given), _) => {
                let absence =
                    format!("{} has no function `{}`", given.path.display(), function.name);
                if may_be_absent {
                    Outcome::Unverified(absence)
                } else {
                    Outcome::Error(format!("{absence}; --function selects others"))
                }
            }
            (None, Breakdown::BadOutput(absence @ BadOutput::Lacks(_))) if may_be_absent => {
                Outcome::Unverified(absence.to_string())
            }
            (None, _) => Outcome::Broken(breakdown.clone()),
        }
    }

    fn subject(&self, function: &SourceFunction) -> Subject {
        Subject {
            suite: None,
            file: self.plan.path.to_string_lossy().into_owned(),
            line: Some(function.line),
            scope: Scope::Function { name: function.name.clone(), shape: None },
            cell: (&self.cell).into(),
            check: Check::Numeric,
        }
    }

    fn rerun(&self, function: &SourceFunction, outcome: &Outcome) -> String {
        let mut rerun = Rerun::verify(&self.plan.path).function(&function.name).cell(&self.cell);
        if let Some(given) = &self.plan.given {
            rerun = rerun.flag("--asm", &given.path);
        }
        let search = &self.plan.search;
        match outcome.wrong_value().map(|wrong| (&wrong.witness, &wrong.witness.recurrence)) {
            Some((witness, Recurrence::Arguments)) if !witness.inputs.is_empty() => {
                rerun = rerun.flag("--inputs", witness.inputs_in_hex().join(","));
            }
            Some((_, Recurrence::Launch(recording))) => {
                rerun = rerun.flag("--replay", recording.to_string());
            }
            Some((_, Recurrence::Search)) => {
                rerun = rerun.flag("--seed", search.seed.to_string());
                rerun = rerun.flag("--samples", search.samples.to_string());
            }
            _ => {}
        }
        rerun.with(&self.plan.session.toolchain)
    }
}
