//! The cases of suites: one job, and one start of llc, for each file in each cell.

use std::sync::Arc;

use itertools::Itertools;

use super::Job;
use crate::judges::expectation::CaseInCell;
use crate::judges::forms::forms_of;
use crate::judges::golden::Golden;
use crate::judges::numeric;
use crate::judges::resources::ResourceReader;
use crate::model::suite::Symptom;
use crate::model::{
    Attachments, Cancellation, Cell, Check, Judgement, Note, Outcome, Scope, Search, Skip, Status,
    Subject, Tuning,
};
use crate::tools::assemble::refusals;
use crate::tools::blocking::off_workers;
use crate::tools::compile::{Compilation, Compiled};
use crate::tools::session::Session;
use crate::workflows::discover::ChosenSuite;
use crate::workflows::rerun::Rerun;
use crate::workflows::schedule::Task;
use crate::workflows::suite::{GoldenStore, Suite, SuiteFile};
use crate::workflows::{CheckRequest, Error, WorkflowContext};

/// What is to be checked of one file of a suite, in any cell.
pub(in crate::workflows) struct CasesPlan {
    pub session: Arc<Session>,
    pub suite: Arc<Suite>,
    pub file: Arc<SuiteFile>,
    /// The indices of the selected functions.
    pub functions: Vec<usize>,
    checks: Vec<Check>,
    llc_arguments: Vec<String>,
    /// Empty unless the golden check is among `checks`.
    golden: Golden,
    /// This version is newer than any that has goldens, or that the suite's deviations name.
    is_of_later_llvm: bool,
    search: Search,
}

pub(in crate::workflows) struct CasesJob {
    pub plan: Arc<CasesPlan>,
    pub cell: Cell,
}

pub(in crate::workflows) struct JudgedCases {
    pub job: CasesJob,
    /// One for each of the file's functions, unless the toolchain lacks the chip.
    pub compiled: Result<Vec<Compiled>, Skip>,
    pub results: Vec<Judgement>,
}

pub(in crate::workflows) fn plan(
    context: &WorkflowContext,
    request: &CheckRequest,
    suites: &[ChosenSuite],
) -> Result<Vec<Job>, Error> {
    let mut jobs: Vec<_> =
        plan_by_file(context, request, suites)?.into_iter().flatten().map(Job::Cases).collect();
    for chosen in suites {
        jobs.extend(stopped_cases(chosen, request, &suite_cells(context, request)?));
    }
    Ok(jobs)
}

/// The jobs of each file that has any.
pub(in crate::workflows) fn plan_by_file(
    context: &WorkflowContext,
    request: &CheckRequest,
    suites: &[ChosenSuite],
) -> Result<Vec<Vec<CasesJob>>, Error> {
    if suites.is_empty() {
        return Ok(Vec::new());
    }
    let cells = suite_cells(context, request)?;
    request
        .selection
        .ensure_functions_among(suites.iter().flat_map(ChosenSuite::function_names))?;
    let mut jobs_by_file = Vec::new();
    for chosen in suites {
        for file in chosen.files() {
            if chosen.suite.has_values_only {
                jobs_by_file.push(reproducers(context, request, &chosen.suite, file, &cells)?);
                continue;
            }
            let Some(plan) = CasesPlan::new(context, request, &chosen.suite, file)? else {
                continue;
            };
            let is_possible = |cell: &&Cell| file.applies_in(&chosen.suite, cell);
            let job = |cell: &Cell| CasesJob { plan: plan.clone(), cell: cell.clone() };
            jobs_by_file.push(Vec::from_iter(cells.iter().filter(is_possible).map(job)));
        }
    }
    jobs_by_file.retain(|jobs| !jobs.is_empty());
    Ok(jobs_by_file)
}

/// The reproducer of a bug is compiled only where that bug was seen. Elsewhere it shows nothing,
/// or llc cannot read it.
fn reproducers(
    context: &WorkflowContext,
    request: &CheckRequest,
    suite: &Arc<Suite>,
    file: &SuiteFile,
    cells: &[Cell],
) -> Result<Vec<CasesJob>, Error> {
    let mut jobs = Vec::new();
    for cell in cells {
        let is_due =
            |name: &&str| suite.deviations.is_due(name, context.session.llvm_major(), cell);
        let file =
            Arc::new(file.with_only(&file.source.names().filter(is_due).collect_vec(), cell));
        let plan = CasesPlan::new(context, request, suite, &file)?;
        jobs.extend(plan.map(|plan| CasesJob { plan, cell: cell.clone() }));
    }
    Ok(jobs)
}

fn suite_cells(context: &WorkflowContext, request: &CheckRequest) -> Result<Vec<Cell>, Error> {
    request.selection.cells(&context.targets, |name| context.is_chip(name))
}

/// An MLIR function that never reached llc has the same result in every cell.
fn stopped_cases(chosen: &ChosenSuite, request: &CheckRequest, cells: &[Cell]) -> Option<Job> {
    let check =
        if request.selection.has_check(Check::Shape) { Check::Shape } else { Check::Numeric };
    let mut results = Vec::new();
    for stopped in &chosen.stopped {
        if stopped.subject.function().is_some_and(|name| request.selection.has_function(name)) {
            results.extend(cells.iter().map(|cell| Judgement {
                subject: Subject { cell: cell.into(), check, ..stopped.subject.clone() },
                ..stopped.clone()
            }));
        }
    }
    let label = chosen.suite.name.clone();
    (!results.is_empty()).then_some(Job::Settled { label, numbering: None, results })
}

impl CasesPlan {
    /// `None` if the selection leaves nothing to check in the file.
    fn new(
        context: &WorkflowContext,
        request: &CheckRequest,
        suite: &Arc<Suite>,
        file: &Arc<SuiteFile>,
    ) -> Result<Option<Arc<Self>>, Error> {
        let functions = request.selection.functions_of(&file.source);
        let checks: Vec<_> =
            file.checks(suite).filter(|&check| request.selection.has_check(check)).collect();
        if functions.is_empty() || checks.is_empty() {
            return Ok(None);
        }
        let llvm_major = context.session.llvm_major();
        let store = GoldenStore::open(llvm_major);
        let golden = if checks.contains(&Check::Golden) {
            store.load(&suite.name, &file.name)?
        } else {
            Golden::default()
        };
        Ok(Some(Arc::new(Self {
            session: context.session.clone(),
            suite: suite.clone(),
            file: file.clone(),
            functions,
            checks,
            llc_arguments: suite.llc_arguments(&file.name),
            golden,
            is_of_later_llvm: store.is_past_the_newest()?
                && suite.deviations.newest_version() < llvm_major,
            search: request.search.clone(),
        })))
    }
}

impl Task for CasesJob {
    type Output = JudgedCases;

    fn label(&self) -> String {
        let CasesPlan { suite, file, .. } = &*self.plan;
        let choice = file.lowered.as_ref().and_then(|lowered| lowered.choice);
        let shape = choice.map(|choice| format!(" --shape={choice}")).unwrap_or_default();
        format!("{}/{}{shape} {}", suite.name, file.name, self.cell)
    }

    fn weight(&self) -> u64 {
        self.plan.file.source.text.len() as u64
    }

    async fn perform(self) -> JudgedCases {
        let compiled = self.compilation().functions().await;
        let CasesPlan { session, file, checks, .. } = &*self.plan;
        let code = compiled.as_deref().ok().filter(|_| checks.contains(&Check::Numeric));
        let refusals = refusals(session, &file.source, &self.cell, code.unwrap_or_default()).await;
        let input = match code {
            Some(code) => self.compilation().input_of_passes(code).await,
            None => None,
        };
        off_workers(move |cancellation| {
            let mut results = Vec::new();
            let source = input.as_ref().unwrap_or(self.plan.file.reference());
            let llvm_major = self.plan.session.llvm_major();
            let lack = refusals.as_ref().err().copied();
            let session = self.plan.session.clone();
            let (verdicts, flags) = (session.verdicts(), self.compilation().arguments());
            let mut reader = ResourceReader::default();
            let mut judge = numeric::Judge::new(source, &self.cell, llvm_major, &flags)
                .refusing(refusals.unwrap_or_default())
                .with_cache(verdicts.as_ref());
            for &index in &self.plan.functions {
                let code = compiled.as_ref().map(|compiled| &compiled[index]);
                let emitted = code.ok().and_then(|it| it.as_ref().ok());
                let resources =
                    emitted.filter(|_| session.wants_resources).map(|it| reader.read(it));
                for mut result in self.judge_case(index, code, &mut judge, cancellation) {
                    result.attachments.resources = resources.clone().map(Box::new);
                    results.push(result.unless_assembled(lack));
                }
            }
            JudgedCases { job: self, compiled, results }
        })
        .await
    }
}

impl CasesJob {
    pub fn subjects(&self) -> Vec<Subject> {
        let CasesPlan { functions, checks, .. } = &*self.plan;
        let of_case = |&index| checks.iter().map(move |&check| self.subject(index, check));
        functions.iter().flat_map(of_case).collect()
    }

    fn compilation(&self) -> Compilation<'_> {
        Compilation {
            session: &self.plan.session,
            source: &self.plan.file.source,
            cell: &self.cell,
            extra_arguments: &self.plan.llc_arguments,
        }
    }

    fn is_as_recorded(&self) -> bool {
        self.cell.tuning.is_default_on(&self.cell.target.mcpu)
    }

    /// The wave size has no bearing on what a multiply-add should become.
    fn is_under_rules(&self) -> bool {
        Tuning { wave: None, ..self.cell.tuning.clone() }.is_default_on(&self.cell.target.mcpu)
    }

    /// One result for each check.
    fn judge_case(
        &self,
        index: usize,
        compiled: Result<&Compiled, &Skip>,
        judge: &mut numeric::Judge,
        cancellation: &Cancellation,
    ) -> Vec<Judgement> {
        let CasesPlan { file, golden, search, checks, .. } = &*self.plan;
        let case = self.case(index);
        let emitted = compiled.ok().and_then(|compiled| compiled.as_ref().ok());
        let listings = Attachments {
            source: Some(file.source.functions()[index].text.clone()),
            assembly: emitted.map(|emitted| emitted.code().without_comments().into()),
            configuration: emitted.map(|emitted| emitted.code().configuration.as_str().into()),
            ..Attachments::default()
        };
        let results = checks.iter().map(|&check| {
            let mut attachments = listings.clone();
            let outcome = match (compiled, check) {
                (Err(skip), _) => Outcome::Skipped(skip.clone()),
                (Ok(Err(tool_failure)), _) => case.judge_tool_failure(tool_failure),
                (Ok(Ok(_)), Check::Shape) if !self.is_under_rules() => {
                    Outcome::Skipped(Skip::OnlyForDefaults("rules"))
                }
                (Ok(Ok(_)), Check::Shape) if !self.cell.target.has_facts() => {
                    let chip = &self.cell.target.name;
                    Outcome::Skipped(Skip::NoRule(format!(
                        "no file in targets/ has the facts of {chip}"
                    )))
                }
                (Ok(Ok(_)), Check::Golden) if !self.is_as_recorded() => {
                    Outcome::Skipped(Skip::OnlyForDefaults("goldens"))
                }
                (Ok(Ok(emitted)), Check::Shape) => {
                    let forms = forms_of(emitted.code());
                    let shown = attachments.forms.insert((&forms).into());
                    shown.mnemonics.extend(case.named_instructions(emitted));
                    attachments.rule = case.rule();
                    case.judge_shape(emitted, &forms)
                }
                (Ok(Ok(emitted)), Check::Golden) => {
                    case.judge_golden(golden, &file.source.functions()[index].text, emitted)
                }
                (Ok(Ok(emitted)), Check::Numeric) => {
                    let ir = &file.source.functions()[index].text;
                    case.judge_values(judge, (ir, emitted), search, cancellation)
                }
                (Ok(Ok(_)), Check::Run) => unreachable!("no suite's file has this check"),
            };
            let (outcome, note) = self.unless_unrecorded(&case, outcome);
            // A passing case has its commands once, with its shape.
            let status = outcome.status();
            if status >= Status::Known || (status, check) == (Status::Pass, Check::Shape) {
                attachments.ran =
                    Some(self.compilation().describe(&file.path_in(&self.plan.suite)));
                attachments.rerun = Some(self.rerun(case.function, check));
            }
            let result = Judgement::new(self.subject(index, check), outcome, attachments);
            Judgement { notes: note.into_iter().collect(), ..result }
        });
        results.collect()
    }

    /// Deviations are listed for the targets that have a file, with llc's defaults and for the
    /// versions that were tried. Elsewhere they need not occur.
    fn unless_unrecorded(&self, case: &CaseInCell, outcome: Outcome) -> (Outcome, Option<Note>) {
        let id = outcome.deviation().map(str::to_owned);
        match outcome {
            Outcome::Fixed { outcome, .. }
                if !(self.is_as_recorded() && self.cell.target.has_file) =>
            {
                (*outcome, None)
            }
            Outcome::Fixed { outcome, .. } if self.plan.is_of_later_llvm => {
                (*outcome, id.map(Note::DeviationIsGone))
            }
            Outcome::NumericPass(_) if self.plan.is_of_later_llvm => {
                let by_signs = case.listed.iter().find(|it| matches!(it.symptom, Symptom::Signs));
                (outcome, by_signs.map(|it| Note::DeviationIsGone(it.deviation.id.clone())))
            }
            outcome => (outcome, None),
        }
    }

    fn case(&self, index: usize) -> CaseInCell<'_> {
        let CasesPlan { session, suite, file, .. } = &*self.plan;
        let (function, case, cell) =
            (&file.source.functions()[index].name, &file.cases[index], &self.cell);
        let ir = file.reference().function(function).and_then(|function| function.ir.as_ref());
        let denormal = ir.map_or(Some(cell.denormal), |ir| ir.denormal_given(cell.denormal));
        let effective_cell = denormal.map(|denormal| Cell { denormal, ..cell.clone() });
        let llvm_major = session.llvm_major();
        let seen_in = effective_cell.as_ref().unwrap_or(cell);
        let listed = suite.deviations.listed_for(llvm_major, function, case, seen_in);
        CaseInCell { function, case, cell, effective_cell, llvm_major, listed }
    }

    fn subject(&self, index: usize, check: Check) -> Subject {
        let CasesPlan { suite, file, .. } = &*self.plan;
        let function = &file.source.functions()[index];
        let is_users_file = file.lowered.as_ref().is_some_and(|lowered| lowered.is_users_file);
        Subject {
            suite: (!is_users_file).then(|| suite.name.clone()),
            file: file.name.clone(),
            line: file.lowered.is_none().then_some(function.line),
            scope: Scope::Function { name: function.name.clone(), shape: file.cases[index].shape },
            cell: (&self.cell).into(),
            check,
        }
    }

    fn rerun(&self, function: &str, check: Check) -> String {
        let CasesPlan { session, suite, file, search, .. } = &*self.plan;
        let of_file = match &file.lowered {
            Some(lowered) => lowered.rerun.clone(),
            None => Rerun::run(suite.spelling()),
        };
        let rerun = of_file.function(function).flag("--checks", check.to_string());
        rerun.cell(&(&self.cell).into()).search(search).with(&session.toolchain)
    }
}
