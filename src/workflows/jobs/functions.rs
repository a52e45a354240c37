//! The numeric check on the functions of any file: one job for each file in each cell.
//!
//! A function that names its own chip or denormal mode is checked in that, once. Where the request
//! names chips or modes, its attributes are rewritten instead.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Job;
use super::configurations::{self, Configuration};
use super::given::GivenAssembly;
use super::units::{self, UnitInCells};
use crate::judges::forms::forms_of;
use crate::judges::numeric;
use crate::judges::resources::ResourceReader;
use crate::languages::assembly::{Emitted, Listing};
use crate::languages::retarget::Overrides;
use crate::languages::source::{Source, SourceFunction};
use crate::model::{
    Attachments, BadOutput, Cancellation, Cell, Denormal, Judgement, KernelFault, NotAssembled,
    Outcome, PartialCell, Refusals, Reproduction, Scope, Search, Skip, Status, Subject, Target,
    Targets, ToolFailure,
};
use crate::support::error::FileError;
use crate::support::threads::shared_out;
use crate::tools::assemble::{InstructionSet, drop_what_may_be_outdated, refusals_of_each};
use crate::tools::blocking::off_workers;
use crate::tools::compile::{Compilation, Compiled};
use crate::tools::session::Session;
use crate::workflows::intake::TranslationUnit;
use crate::workflows::kernel_faults::with_faults;
use crate::workflows::recognise::recognised;
use crate::workflows::rerun::Rerun;
use crate::workflows::schedule::Task;
use crate::workflows::{CheckRequest, Error, WorkflowContext};

/// What is to be checked of one file, in any cell.
struct FunctionsPlan {
    session: Arc<Session>,
    /// In outline.
    unit: Arc<TranslationUnit>,
    /// For each of its functions, the line in the user's file.
    lines: Vec<Option<usize>>,
    given: Option<GivenAssembly>,
    overrides: Overrides,
    search: Search,
    clang_flags: Vec<String>,
    /// `Some` for the configuration of a RUN line, with the flags that the cell does not stand for.
    of_run_line: Option<Vec<String>>,
    /// What that line's llc has printed already.
    printed: Option<Arc<str>>,
}

pub(in crate::workflows) struct FunctionsJob {
    plan: Arc<FunctionsPlan>,
    cell: Cell,
    /// The indices of those to judge.
    functions: Vec<usize>,
    /// How many of them are judged at once, or how many launches of a slow one.
    threads: usize,
}

pub(in crate::workflows) async fn plan(
    context: &WorkflowContext,
    request: &CheckRequest,
    paths: &[PathBuf],
    given: Option<&GivenAssembly>,
) -> Result<Vec<Job>, Error> {
    let selection = &request.selection;
    let (readings, left_out) = units::read(context, request, paths, given).await?;
    selection.ensure_functions_among(readings.iter().flat_map(|it| it.unit.source.names()))?;
    request.ensure_pins_among(readings.iter().map(|it| &it.unit.source))?;
    // Given code was not compiled here, so a function's own mode is the one that it has to keep.
    let overrides =
        Overrides { mode: selection.overrides().mode && given.is_none(), ..selection.overrides() };
    let mut jobs = Vec::new();
    for UnitInCells { unit, cells, failure } in readings {
        let functions = unit.functions_for(selection);
        let plan = |overrides, of_run_line| {
            Arc::new(FunctionsPlan {
                session: context.session.clone(),
                given: given.map(|given| given.for_source(&unit.source)),
                lines: unit.lines(),
                unit: unit.clone(),
                overrides,
                search: request.search.clone(),
                clang_flags: request.clang_flags.clone(),
                of_run_line,
                printed: None,
            })
        };
        if request.follows_run_lines {
            let (configurations, not_checked) = configurations::of_test(context, selection, &unit);
            for Configuration { cell, extra_arguments } in configurations {
                let plan = plan(Overrides { chip: false, mode: false }, Some(extra_arguments));
                jobs.extend(plan.jobs(&functions, &[cell], &context.targets).map(Job::Functions));
            }
            jobs.extend(not_checked);
            continue;
        }
        let plan = plan(Overrides { chip: overrides.chip || failure.is_some(), ..overrides }, None);
        jobs.extend(plan.jobs(&functions, &cells, &context.targets).map(|job| match &failure {
            Some(outcome) => job.with_outcome(outcome),
            None => Job::Functions(job),
        }));
    }
    for FileError { path, message, .. } in left_out {
        let job = || configurations::not_checked(&path, Scope::File, None, Skip::LeftOut(message));
        jobs.extend(selection.functions.is_empty().then(job));
    }
    if request.search.exhaustion.is_none() {
        share_threads(&mut jobs, context.scheduler.workers);
    }
    Ok(jobs)
}

/// For the functions with these indices, in what a RUN line's llc has printed.
pub(super) fn of_printed(
    context: &WorkflowContext,
    search: &Search,
    (unit, functions): (&Arc<TranslationUnit>, &[usize]),
    Configuration { cell, extra_arguments }: Configuration,
    printed: Arc<str>,
) -> impl Iterator<Item = Job> + use<> {
    let plan = FunctionsPlan {
        session: context.session.clone(),
        unit: unit.clone(),
        lines: unit.lines(),
        given: None,
        overrides: Overrides { chip: false, mode: false },
        search: search.clone(),
        clang_flags: Vec::new(),
        of_run_line: Some(extra_arguments),
        printed: Some(printed),
    };
    Arc::new(plan).jobs(functions, &[cell], &context.targets).map(Job::Functions)
}

/// Each job gets as much of the workers as it has of the work, so that one large file uses all.
pub(super) fn share_threads(jobs: &mut [Job], workers: usize) {
    let jobs = jobs.iter_mut().filter_map(|job| match job {
        Job::Functions(job) => Some(job),
        _ => None,
    });
    let jobs: Vec<_> = jobs.collect();
    let total: u64 = jobs.iter().map(|job| job.weight()).sum();
    for job in jobs {
        job.threads = (job.weight() * workers as u64).div_ceil(total.max(1)) as usize;
    }
}

impl FunctionsPlan {
    fn jobs(
        self: &Arc<Self>,
        functions: &[usize],
        cells: &[Cell],
        targets: &Targets,
    ) -> impl Iterator<Item = FunctionsJob> + use<> {
        let mut jobs = IndexMap::new();
        for &index in functions {
            let function = &self.unit.source.functions()[index];
            let chip = match self.of_run_line {
                Some(_) => function.own_chip(),
                None => self.unit.own_chip(function).filter(|_| !self.overrides.chip),
            };
            let own_target = chip.map(|chip| targets.find_or_bare(&chip));
            // A mode outside the matrix needs no flag of llc's, and nor does `ieee`.
            let own_mode = (!self.overrides.mode && function.has_own_mode())
                .then(|| function.mode_given(Denormal::Ieee).unwrap_or(Denormal::Ieee));
            for cell in cells {
                let target = own_target.as_ref().unwrap_or(&cell.target);
                let triple = cell.target.triple.clone();
                let cell = Cell {
                    target: match self.of_run_line {
                        Some(_) => Arc::new(Target { triple, ..Target::clone(target) }),
                        None => self.unit.with_own_system(target),
                    },
                    denormal: own_mode.unwrap_or(cell.denormal),
                    ..cell.clone()
                };
                let key = PartialCell::from(&cell);
                let (plan, functions) = (self.clone(), Vec::new());
                let new_job = || FunctionsJob { plan, cell, functions, threads: 1 };
                let job = jobs.entry(key).or_insert_with(new_job);
                if job.functions.last() != Some(&index) {
                    job.functions.push(index);
                }
            }
        }
        jobs.into_values()
    }
}

impl Task for FunctionsJob {
    type Output = Vec<Judgement>;

    fn label(&self) -> String {
        let label = format!("{} {}", self.plan.unit.path.display(), self.cell);
        match &self.plan.of_run_line {
            Some(extra) => format!("{label} {} {}", self.cell.target.triple, extra.join(" ")),
            None => label,
        }
    }

    fn weight(&self) -> u64 {
        self.plan.unit.source.text.len() as u64
    }

    async fn perform(self) -> Vec<Judgement> {
        Self::perform_together(vec![self]).await.into_iter().flatten().collect()
    }
}

/// A job whose code is there.
struct CompiledJob {
    job: FunctionsJob,
    /// Read whole, and as it was compiled.
    module: Source,
    compiled: Result<Vec<Compiled>, Skip>,
    /// What the code is held to, if the module is MIR.
    input: Option<Source>,
}

impl CompiledJob {
    async fn of(job: FunctionsJob) -> Self {
        let outline = &job.plan.unit.source;
        let module = outline.retargeted(&job.cell, job.plan.overrides);
        let mut module = module.unwrap_or_else(|| Source::new(outline.kind, outline.text.clone()));
        module.takes_mode_of_cell = false;
        let compiled = job.compile(&module).await;
        let code = compiled.as_deref().unwrap_or_default();
        let input = job.compilation(&module).input_of_passes(code).await;
        Self { job, module, compiled, input }
    }

    async fn judge(self, refusals: Result<Refusals, NotAssembled>) -> Vec<Judgement> {
        off_workers(move |cancellation| {
            let Self { job, module, compiled, input } = &self;
            let reference = input.as_ref().unwrap_or(module);
            let FunctionsPlan { session, given, .. } = &*job.plan;
            let mut lack = refusals.as_ref().err().copied();
            let (mut refusals, verdicts) = (refusals.unwrap_or_default(), session.verdicts());
            if given.as_ref().is_some_and(|it| it.listing.is_newer_than(session.llvm_major()))
                && drop_what_may_be_outdated(&mut refusals)
            {
                lack = Some(NotAssembled::Outdated);
            }
            let flags = job.compilation(module).arguments();
            let results = shared_out(job.threads, &job.functions, || {
                let mut reader = ResourceReader::default();
                let mut judge =
                    numeric::Judge::new(reference, &job.cell, session.llvm_major(), &flags)
                        .refusing(refusals.clone())
                        .on_threads(job.threads)
                        .with_cache(verdicts.as_ref());
                move |&index: &usize| {
                    let function = &job.plan.unit.source.functions()[index];
                    (!cancellation.is_requested()).then(|| match compiled {
                        Ok(compiled) => {
                            let code = &compiled[index];
                            let mut result =
                                job.judge(module, function, code, &mut judge, cancellation);
                            let emitted = code.as_ref().ok().filter(|_| session.wants_resources);
                            result.attachments.resources = emitted.map(|it| reader.read(it).into());
                            result
                        }
                        Err(skip) => {
                            let outcome = Outcome::Skipped(skip.clone());
                            Judgement::new(job.subject(function), outcome, Attachments::default())
                        }
                    })
                }
            });
            results.into_iter().flatten().map(|result| result.unless_assembled(lack)).collect()
        })
        .await
    }
}

impl FunctionsJob {
    pub fn instruction_set(&self) -> InstructionSet {
        InstructionSet::of(&self.plan.session, &self.cell)
    }

    /// Jobs of one instruction set, with the results of each.
    pub async fn perform_together(jobs: Vec<Self>) -> Vec<Vec<Judgement>> {
        let mut compiled = Vec::new();
        for job in jobs {
            compiled.push(CompiledJob::of(job).await);
        }
        let Some(CompiledJob { job: first, .. }) = compiled.first() else { return Vec::new() };
        let code = compiled.iter().map(|it| (&it.module, it.compiled.as_deref().unwrap_or(&[])));
        let refusals = refusals_of_each(&first.plan.session, &first.cell, code.collect()).await;
        let mut results = Vec::new();
        for (job, refusals) in compiled.into_iter().zip(refusals) {
            results.push(job.judge(refusals).await);
        }
        results
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub fn subjects(&self) -> Vec<Subject> {
        let functions = self.plan.unit.source.functions();
        self.functions.iter().map(|&index| self.subject(&functions[index])).collect()
    }

    /// With the same outcome for each function.
    fn with_outcome(&self, outcome: &Outcome) -> Job {
        let result = |subject| Judgement::new(subject, outcome.clone(), Attachments::default());
        let results = self.subjects().into_iter().map(result).collect();
        Job::Settled { label: self.label(), numbering: None, results }
    }

    fn compilation<'a>(&'a self, source: &'a Source) -> Compilation<'a> {
        let extra_arguments = self.plan.of_run_line.as_deref().unwrap_or_default();
        Compilation { session: &self.plan.session, source, cell: &self.cell, extra_arguments }
    }

    /// The code of each of the module's functions.
    async fn compile(&self, module: &Source) -> Result<Vec<Compiled>, Skip> {
        let listing = match (&self.plan.given, &self.plan.printed) {
            (Some(given), _) => given.listing.clone(),
            (None, Some(printed)) => Arc::new(Listing::parse(printed.to_string())),
            (None, None) => return self.compilation(module).functions().await,
        };
        let lacking = |name: &str| BadOutput::Lacks(name.to_owned()).into();
        let names = module.names();
        Ok(names.map(|name| listing.emitted(name).ok_or_else(|| lacking(name))).collect())
    }

    /// `function` is as the user wrote it, and `module` as it was compiled.
    fn judge(
        &self,
        module: &Source,
        function: &SourceFunction,
        compiled: &Compiled,
        judge: &mut numeric::Judge,
        cancellation: &Cancellation,
    ) -> Judgement {
        let conflicts = function.conflicts(&self.cell, self.plan.overrides);
        let mut attachments = Attachments {
            source: Some(function.text.clone()),
            rewritten: conflicts.iter().map(ToString::to_string).collect(),
            ..Attachments::default()
        };
        let outcome = match compiled {
            Ok(emitted) => {
                attachments.forms = Some((&forms_of(emitted.code())).into());
                attachments.assembly = Some(emitted.code().without_comments().into());
                attachments.configuration = Some(emitted.code().configuration.as_str().into());
                let outcome;
                (outcome, attachments.faults) = self.search(function, emitted, judge, cancellation);
                match outcome {
                    Outcome::Unverified(why) => {
                        Outcome::Unverified(self.plan.unit.with_advice(why))
                    }
                    Outcome::NumericPass(mut pass) => {
                        self.plan.unit.locate(&mut pass.gaps, module, function);
                        Outcome::NumericPass(pass)
                    }
                    outcome => outcome,
                }
            }
            Err(tool_failure) => self.without_code(function, tool_failure),
        };
        let subject = self.subject(function);
        if outcome.status() != Status::Unverified {
            let mut ran = match &self.plan.unit.made_by {
                Some(command) => format!("{command} | {}", self.compilation(module).command()),
                None => self.compilation(module).describe(&self.plan.unit.path),
            };
            if !conflicts.is_empty() {
                ran.push_str(&format!("  # after rewriting {}", conflicts.join(", ")));
            }
            attachments.ran = self.plan.given.is_none().then_some(ran);
            attachments.rerun = Some(self.rerun(function, &subject.cell, &outcome));
        }
        recognised(Judgement::new(subject, outcome, attachments), self.plan.session.llvm_major())
    }

    /// `launch` cannot repeat the flags of a RUN line, and a lit test is no kernel of a user's.
    fn search(
        &self,
        function: &SourceFunction,
        emitted: &Emitted,
        judge: &mut numeric::Judge,
        cancellation: &Cancellation,
    ) -> (Outcome, Vec<KernelFault>) {
        let FunctionsPlan { session, unit, search, of_run_line, .. } = &*self.plan;
        if of_run_line.is_some() {
            return (judge.judge(&function.name, emitted, &[], search, cancellation), Vec::new());
        }
        let diagnosed = judge.judge_and_diagnose(&function.name, emitted, search, cancellation);
        let launch =
            self.for_code(Rerun::launch_of(&unit.path), function, &self.subject(function).cell);
        with_faults(diagnosed, unit, &launch, &session.toolchain)
    }

    fn without_code(&self, function: &SourceFunction, tool_failure: &ToolFailure) -> Outcome {
        let may_be_absent = function.ir.as_ref().is_some_and(|ir| ir.may_be_absent());
        match (&self.plan.given, tool_failure) {
            (Some(given), _) => {
                let absence =
                    format!("{} has no function `{}`", given.path.display(), function.name);
                if may_be_absent || function.is_numbered() {
                    Outcome::Unverified(absence)
                } else {
                    Outcome::Error(format!("{absence}; --function selects others"))
                }
            }
            (None, ToolFailure::BadOutput(absence @ BadOutput::Lacks(_))) if may_be_absent => {
                Outcome::Unverified(absence.to_string())
            }
            (None, ToolFailure::BadOutput(BadOutput::Lacks(_)))
                if function.ir.as_ref().is_some_and(|ir| ir.may_be_incompatible()) =>
            {
                let reason = "llc removed it, as it does if the chip lacks one of its features";
                Outcome::Unverified(reason.to_owned())
            }
            (None, _) => Outcome::Broken(tool_failure.clone()),
        }
    }

    fn subject(&self, function: &SourceFunction) -> Subject {
        let mut cell = PartialCell::from(&self.cell);
        if !self.plan.overrides.mode {
            cell.denormal = function.mode_given(self.cell.denormal);
        }
        Subject {
            line: self.plan.unit.source.index_of(&function.name).and_then(|it| self.plan.lines[it]),
            ..Subject::of_function(&self.plan.unit.path, &function.name, cell)
        }
    }

    /// With the flags that lead to the same code.
    fn for_code(&self, command: Rerun, function: &SourceFunction, cell: &PartialCell) -> Rerun {
        let FunctionsPlan { given, overrides, clang_flags, .. } = &*self.plan;
        let mut cell = cell.clone();
        // The listing's directive may name llc's default chip, and not the function's own.
        cell.target
            .take_if(|_| given.is_some() && !overrides.chip && function.own_chip().is_some());
        if self.plan.of_run_line.is_some() && function.cell_override.is_some() {
            (cell.target, cell.denormal) = (None, None);
        }
        let mut rerun = command.function(&function.name).cell(&cell).clang_flags(clang_flags);
        if self.plan.of_run_line.is_some() {
            rerun = rerun.switch("--run-lines");
        }
        if let Some(given) = given {
            rerun = rerun.flag("--asm", &given.path);
        }
        rerun
    }

    fn rerun(&self, function: &SourceFunction, cell: &PartialCell, outcome: &Outcome) -> String {
        let FunctionsPlan { session, unit, search, .. } = &*self.plan;
        let rerun = self.for_code(Rerun::verify(&unit.path), function, cell);
        let rerun = match outcome
            .wrong_value()
            .map(|wrong| (&wrong.witness, &wrong.witness.reproduction))
        {
            Some((witness, Reproduction::Arguments)) if !witness.shown_input.inputs.is_empty() => {
                rerun
                    .flag("--inputs", witness.shown_input.inputs_in_hex().join(","))
                    .launch(&search.pins)
            }
            Some((_, Reproduction::Launch(recording))) => {
                rerun.flag("--replay", recording.to_string())
            }
            _ => rerun.search(search),
        };
        rerun.with(&session.toolchain)
    }
}
