//! Plans suites: one job, and one start of llc, for each file in each cell.

use std::sync::Arc;

use super::Context;
use super::compile::{Compilation, Compiled};
use super::discover::ChosenSuite;
use super::goldens::GoldenStore;
use super::judge::{self, Subject};
use super::schedule::Job;
use crate::error::Error;
use crate::golden::Golden;
use crate::matrix::{Cell, Selector};
use crate::numeric::DEFAULT_SAMPLES;
use crate::results::{Check, CheckResult, Status};
use crate::source::SourceKind;
use crate::suite::{Suite, SuiteFile};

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
pub(crate) fn units(context: &Arc<Context>, suites: &[ChosenSuite]) -> Result<Vec<Vec<Unit>>, Error> {
    if suites.is_empty() {
        return Ok(Vec::new());
    }
    let selection = &context.selection;
    let cells = selection.cells(&context.targets, |_| false)?;
    let files = suites.iter().flat_map(|chosen| {
        chosen.suite.files.iter().filter(|file| chosen.has_file(&file.name)).map(|file| (&chosen.suite, file))
    });
    let functions = files.clone().flat_map(|(_, file)| &file.source.functions);
    selection
        .ensure_functions_among(&functions.map(|function| function.name.as_str()).collect::<Vec<_>>())?;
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
        let golden =
            checks.contains(&Check::Golden).then(|| store.load(&units[0].suite.name, &units[0].file.name));
        let golden = Arc::new(golden.transpose()?.unwrap_or_default());
        for unit in units {
            let (checks, golden) = (checks.clone(), golden.clone());
            jobs.push(unit.job(move |unit, compiled| unit.judge(compiled.as_deref(), &checks, &golden)));
        }
    }
    Ok(jobs)
}

impl Unit {
    /// `finish` gets no code if the toolchain lacks the chip.
    pub fn job<T>(self, finish: impl FnOnce(Self, Option<Vec<Compiled>>) -> T + Send + 'static) -> Job<T> {
        let label = format!("{}/{} {}", self.suite.name, self.file.name, self.cell);
        Job::new(label, self.file.source.text.len() as u64, async move {
            let is_possible = self.context.session.toolchain.knows_chip(&self.cell.target.mcpu);
            let compiled = if is_possible { Some(self.compilation().functions().await) } else { None };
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

    /// The numeric check needs IR on one side and assembly on the other.
    fn has_check(&self, check: Check) -> bool {
        check != Check::Numeric || self.file.source.kind == SourceKind::Ir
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
            let function = &self.file.source.functions[index].name;
            let listed = self.suite.deviations.listed_for(session.llvm_major(), function, &self.cell);
            let subject = Subject { unit: self, index, listed, golden };
            for &check in checks.iter().filter(|&&check| self.has_check(check)) {
                let mut result = self.blank_result(index, check);
                match compiled {
                    Some(compiled) => judge::judge(&subject, &compiled[index], &mut result),
                    None => result.message = session.toolchain.lack_of_chip(&self.cell.target.mcpu),
                }
                if result.status >= Status::Known {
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
            suite: Some(self.suite.name.clone()),
            file: self.file.name.clone(),
            function: Some(function.name.clone()),
            line: Some(function.line),
            check,
            shape: Some(self.file.cases[index].shape),
            ..CheckResult::default()
        }
        .in_cell(&self.cell)
    }

    fn add_commands(&self, result: &mut CheckResult, function: &str) {
        let folder = &self.suite.folder;
        let suite = if folder.is_built_in() {
            self.suite.name.as_str().into()
        } else {
            folder.path().to_string_lossy()
        };
        result.ran =
            Some(self.compilation().describe(&folder.path().join(&self.file.name).to_string_lossy()));
        let mut arguments = ["run", &suite, "--function", function, "--checks", &result.check.to_string()]
            .map(String::from)
            .to_vec();
        arguments.extend(self.cell.selecting_arguments());
        let search = &self.context.search;
        if result.check == Check::Numeric && (search.seed, search.samples) != (0, DEFAULT_SAMPLES) {
            arguments.extend([format!("--seed={}", search.seed), format!("--samples={}", search.samples)]);
        }
        result.command = Some(self.context.command(&arguments));
    }
}
