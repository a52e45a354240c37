//! Plans suites: one job, and one start of llc, for each file in each cell.

use std::sync::Arc;

use super::compile::{Compilation, Compiled};
use super::discover::ChosenSuite;
use super::goldens::GoldenStore;
use super::judge::Subject;
use super::schedule::Job;
use super::{Context, judge};
use crate::judges::golden::Golden;
use crate::judges::numeric::DEFAULT_SAMPLES;
use crate::languages::source::{SourceFunction, SourceKind};
use crate::model::results::{Check, CheckResult, Status};
use crate::model::suite::{Suite, SuiteFile};
use crate::model::{Cell, Selector};
use crate::support::error::Error;

const SUITE_CHECKS: [Check; 3] = [Check::Shape, Check::Golden, Check::Numeric];

/// One file of a suite in one cell.
#[derive(Clone)]
pub(crate) struct Unit {
    pub context: Arc<Context>,
    pub suite: Arc<Suite>,
    pub file: Arc<SuiteFile>,
    pub cell: Cell,
}

/// The selected units, file by file.
pub(crate) fn units(
    context: &Arc<Context>,
    suites: &[ChosenSuite],
) -> Result<Vec<Vec<Unit>>, Error> {
    if suites.is_empty() {
        return Ok(Vec::new());
    }
    let selection = &context.selection;
    let cells = selection.cells(&context.targets, |_| false)?;
    let files = suites.iter().flat_map(|chosen| {
        chosen
            .suite
            .files
            .iter()
            .filter(|file| chosen.has_file(&file.name))
            .chain(&chosen.lowered)
            .map(|file| (&chosen.suite, file))
    });
    let functions = files.clone().flat_map(|(_, file)| &file.source.functions);
    let stopped = suites
        .iter()
        .flat_map(|chosen| &chosen.stopped)
        .filter_map(|result| result.function.as_deref());
    selection.ensure_functions_among(
        &functions.map(|function| function.name.as_str()).chain(stopped).collect::<Vec<_>>(),
    )?;
    let files = files.filter(|(_, file)| {
        file.source.functions.iter().any(|function| selection.has_function(&function.name))
    });
    let units = files.map(|(suite, file)| {
        // Generic MIR exists only in GlobalISel.
        let cells = cells
            .iter()
            .filter(|cell| file.source.kind != SourceKind::Mir || cell.selector == Selector::Gisel);
        cells
            .map(|cell| Unit {
                context: context.clone(),
                suite: suite.clone(),
                file: file.clone(),
                cell: cell.clone(),
            })
            .collect()
    });
    Ok(units.filter(|units: &Vec<_>| !units.is_empty()).collect())
}

pub(super) fn plan(
    context: &Arc<Context>,
    suites: &[ChosenSuite],
) -> Result<Vec<Job<Vec<CheckResult>>>, Error> {
    let checks: Vec<_> =
        SUITE_CHECKS.into_iter().filter(|&check| context.selection.has_check(check)).collect();
    let store = GoldenStore::open(context.session.llvm_major());
    let mut jobs = Vec::new();
    for units in units(context, suites)?
        .into_iter()
        .filter(|units| checks.iter().any(|&check| units[0].has_check(check)))
    {
        let golden = checks
            .contains(&Check::Golden)
            .then(|| store.load(&units[0].suite.name, &units[0].file.name));
        let golden = Arc::new(golden.transpose()?.unwrap_or_default());
        for unit in units {
            let (checks, golden) = (checks.clone(), golden.clone());
            jobs.push(
                unit.job(move |unit, compiled| unit.judge(compiled.as_deref(), &checks, &golden)),
            );
        }
    }
    for chosen in suites {
        let cells = context.selection.cells(&context.targets, |_| false)?;
        let stopped = chosen.stopped.iter().filter(|result| {
            result.function.as_ref().is_some_and(|name| context.selection.has_function(name))
        });
        let results: Vec<_> = stopped
            .flat_map(|result| cells.iter().map(|cell| result.clone().in_cell(cell)))
            .collect();
        jobs.extend(
            (!results.is_empty())
                .then(|| Job::new(chosen.suite.name.clone(), 0, async { results })),
        );
    }
    Ok(jobs)
}

impl Unit {
    /// `finish` gets no code if the toolchain lacks the chip.
    pub fn job<T>(
        self,
        finish: impl FnOnce(Self, Option<Vec<Compiled>>) -> T + Send + 'static,
    ) -> Job<T> {
        let variant = self
            .file
            .lowered
            .iter()
            .flat_map(|lowered| lowered.arguments.get(1))
            .map(|shape| format!(" {shape}"));
        let label = format!(
            "{}/{}{} {}",
            self.suite.name,
            self.file.name,
            variant.collect::<String>(),
            self.cell
        );
        Job::new(label, self.file.source.text.len() as u64, async move {
            let is_possible = self.context.session.toolchain.knows_chip(&self.cell.target.mcpu);
            let compiled =
                if is_possible { Some(self.compilation().functions().await) } else { None };
            finish(self, compiled)
        })
    }

    fn compilation(&self) -> Compilation<'_> {
        Compilation {
            session: &self.context.session,
            source: &self.file.source,
            cell: &self.cell,
            extra_arguments: &self.suite.llc_arguments,
        }
    }

    pub fn has_check(&self, check: Check) -> bool {
        match check {
            Check::Numeric => self.file.source.kind == SourceKind::Ir,
            Check::Golden => self.file.lowered.is_none(),
            Check::Shape | Check::Run => true,
        }
    }

    /// The indices of the selected functions.
    pub fn selected(&self) -> impl Iterator<Item = usize> {
        let functions = self.file.source.functions.iter().enumerate();
        functions
            .filter(|(_, function)| self.context.selection.has_function(&function.name))
            .map(|(index, _)| index)
    }

    pub fn judge(
        &self,
        compiled: Option<&[Compiled]>,
        checks: &[Check],
        golden: &Golden,
    ) -> Vec<CheckResult> {
        let session = &self.context.session;
        let mut results = Vec::new();
        for index in self.selected() {
            let SourceFunction { name: function, ir, .. } = &self.file.source.functions[index];
            let denormal =
                ir.as_ref().map_or(Some(self.cell.denormal), |ir| ir.denormal_in(&self.cell));
            let cell = denormal.map(|denormal| Cell { denormal, ..self.cell.clone() });
            let listed = self.suite.deviations.listed_for(
                session.llvm_major(),
                function,
                &self.file.cases[index],
                cell.as_ref().unwrap_or(&self.cell),
            );
            let subject = Subject { unit: self, index, cell: cell.as_ref(), listed, golden };
            let source =
                self.context.keep(self.file.source.text_of(&self.file.source.functions[index]));
            let assembly = compiled
                .and_then(|compiled| compiled[index].as_ref().ok())
                .map(|code| self.context.keep(&code.body));
            for &check in checks.iter().filter(|&&check| self.has_check(check)) {
                let mut result = CheckResult {
                    source: Some(source.clone()),
                    assembly: assembly.clone(),
                    ..self.blank_result(index, check)
                };
                match compiled {
                    Some(compiled) => judge::judge(&subject, &compiled[index], &mut result),
                    None => result.message = session.toolchain.lack_of_chip(&self.cell.target.mcpu),
                }
                // A passing case has its commands once, with its shape.
                if result.status >= Status::Known
                    || (check == Check::Shape && result.status == Status::Pass)
                {
                    self.add_commands(&mut result, function);
                }
                results.push(result);
            }
        }
        results
    }

    fn blank_result(&self, index: usize, check: Check) -> CheckResult {
        let function = &self.file.source.functions[index];
        CheckResult {
            suite: self
                .file
                .lowered
                .as_ref()
                .is_none_or(|lowered| !lowered.is_users_file)
                .then(|| self.suite.name.clone()),
            file: self.file.name.clone(),
            function: Some(function.name.clone()),
            line: self.file.lowered.is_none().then_some(function.line),
            check,
            shape: Some(self.file.cases[index].shape),
            ..CheckResult::default()
        }
        .in_cell(&self.cell)
    }

    fn add_commands(&self, result: &mut CheckResult, function: &str) {
        let (input, selecting) = match &self.file.lowered {
            Some(lowered) => ("lowered.ll".to_owned(), lowered.arguments.clone()),
            None => (
                self.suite.folder.path().join(&self.file.name).to_string_lossy().into_owned(),
                vec![self.suite.spelling()],
            ),
        };
        result.ran = Some(self.compilation().describe(&input));
        let mut arguments = [vec!["run".to_owned()], selecting].concat();
        arguments.extend(
            ["--function", function, "--checks", &result.check.to_string()].map(String::from),
        );
        arguments.extend(self.cell.selecting_arguments());
        let search = &self.context.search;
        if (search.seed, search.samples) != (0, DEFAULT_SAMPLES) {
            arguments.extend([
                format!("--seed={}", search.seed),
                format!("--samples={}", search.samples),
            ]);
        }
        result.command = Some(self.context.command(&arguments));
    }
}
