//! Blesses the goldens of suites.

use super::Options;
use super::proposal::{Action, Classifier, Difference, FunctionChange, Proposal};
use crate::judges::golden::{Block, Golden};
use crate::languages::source::SourceFunction;
use crate::model::{Check, Status};
use crate::support::data;
use crate::support::error::FileError;
use crate::support::files::write_atomically;
use crate::tools::compile::Compiled;
use crate::workflows::coverage::ensure_covered;
use crate::workflows::discover::{ChosenSuite, Inputs};
use crate::workflows::jobs::cases::{CasesJob, FilePlan, JudgedCases, plan_by_file};
use crate::workflows::suite::GoldenStore;
use crate::workflows::{Error, Request, Workbench};

/// A case is recorded only if it passes these, or deviates in a known way.
const GATES: [Check; 2] = [Check::Shape, Check::Numeric];

pub(super) async fn propose_all(
    bench: &Workbench,
    request: &Request,
    inputs: &Inputs,
    options: Options,
) -> Result<Vec<Proposal>, Error> {
    let mut gated = request.clone();
    gated.selection.checks = GATES.into();
    let mut jobs = plan_by_file(bench, &gated, &inputs.suites)?;
    jobs.retain(|cells| cells.iter().all(|job| !job.plan.suite.has_values_only));
    if inputs.test_files.is_empty() {
        let planned: Vec<_> = jobs.iter().flatten().flat_map(CasesJob::subjects).collect();
        ensure_covered(request, &bench.targets, inputs, &planned)?;
    }
    let store = GoldenStore::open(bench.session.llvm_major());
    let mut proposals = orphans(&store, &inputs.suites, request.names.is_empty())?;
    let on_file = |_, cells| proposals.push(propose(cells, &store, options));
    bench.scheduler.perform_groups(jobs, on_file).await?;
    Ok(proposals)
}

/// `cells` are those of one source file. Force records code that fails a check, but never a crash.
fn propose(cells: Vec<JudgedCases>, store: &GoldenStore, options: Options) -> Proposal {
    let FilePlan { suite, file, .. } = &*cells[0].job.plan;
    let mut proposal = Proposal::new(store.path(&suite.name, &file.name), Action::UpToDate);
    let results = cells.iter().flat_map(|judged| &judged.results);
    let blocking = results.filter(|result| match result.status() {
        Status::Fail => !options.is_forced,
        status => status.is_breakdown(),
    });
    let blocking: Vec<_> = blocking.cloned().collect();
    proposal.action = if blocking.is_empty() {
        update(&cells, store, &mut proposal).unwrap_or_else(Action::Unusable)
    } else {
        Action::Refuse(blocking)
    };
    proposal
}

fn update(
    cells: &[JudgedCases],
    store: &GoldenStore,
    proposal: &mut Proposal,
) -> Result<Action, FileError> {
    let FilePlan { suite, file, .. } = &*cells[0].job.plan;
    let stored = store.read(&suite.name, &file.name)?;
    let mut golden = stored.as_ref().map(Golden::parse).transpose()?.unwrap_or_default();
    let mut classifier = Classifier::default();
    for JudgedCases { job, compiled, .. } in cells {
        match compiled {
            Ok(compiled) => {
                proposal.changes.extend(record(&mut golden, job, compiled, &mut classifier))
            }
            Err(skip) => {
                proposal.warnings.push(format!("skipped: {skip}"));
                if file.source.names().any(|name| golden.block(name, &job.cell).is_some()) {
                    proposal.out_of_reach = Some(skip.to_string());
                }
            }
        }
    }
    proposal.warnings.dedup();
    let gone = golden.functions().filter(|recorded| file.source.function(recorded).is_none());
    proposal.changes.extend(gone.map(|function| FunctionChange {
        function: function.to_owned(),
        cell: String::new(),
        difference: Difference::Removed,
    }));
    let text = golden.render(file.source.names());
    Ok(if cells.iter().all(|judged| judged.compiled.is_err()) {
        Action::LeaveAlone("this llc knows none of the selected targets".to_owned())
    } else if stored.is_some_and(|stored| stored.text == text) {
        Action::UpToDate
    } else {
        Action::replace(&std::fs::read(&proposal.path).unwrap_or_default(), text)
    })
}

/// Puts the code of one cell into the golden, and says what that changed.
fn record(
    golden: &mut Golden,
    job: &CasesJob,
    compiled: &[Compiled],
    classifier: &mut Classifier,
) -> Vec<FunctionChange> {
    let mut changes = Vec::new();
    for &index in &job.plan.functions {
        let SourceFunction { name: function, text, .. } = &job.plan.file.source.functions()[index];
        // Only a known crash gets this far without code.
        let code = compiled[index].as_ref().ok().map(|emitted| emitted.code());
        let block = code.map(Block::recording);
        let difference = match (golden.block(function, &job.cell), code.zip(block.as_ref())) {
            (None, None) => continue,
            (Some(before), Some((_, after))) if before == after => continue,
            (Some(before), Some((code, after))) => {
                classifier.changed(code.language, text, [before.body(), after.body()])
            }
            (None, Some(_)) => Difference::Added,
            (Some(_), None) => Difference::Removed,
        };
        changes.push(FunctionChange {
            function: function.clone(),
            cell: job.cell.to_string(),
            difference,
        });
        golden.record(function, &job.cell, block);
    }
    changes
}

/// Goldens whose source file is gone. With `are_all_suites`, also those whose suite is gone.
fn orphans(
    store: &GoldenStore,
    suites: &[ChosenSuite],
    are_all_suites: bool,
) -> Result<Vec<Proposal>, FileError> {
    let mut orphans = Vec::new();
    for (suite_name, sources) in store.contents()? {
        let chosen = suites.iter().find(|chosen| chosen.suite.name == suite_name);
        let is_gone = |source: &String| match chosen {
            Some(chosen) => chosen.suite.files.iter().all(|file| file.name != *source),
            None => are_all_suites,
        };
        let paths =
            sources.into_iter().filter(is_gone).map(|source| store.path(&suite_name, &source));
        orphans.extend(
            paths.filter(|path| path.is_file()).map(|path| Proposal::new(path, Action::Remove)),
        );
    }
    Ok(orphans)
}

/// A new `golden/` folder replaces the built-in one, so it starts with those that still apply.
pub(super) fn write_out_built_in(bench: &Workbench) -> Result<(), FileError> {
    if !GoldenStore::open(bench.session.llvm_major()).would_be_replaced() {
        return Ok(());
    }
    let suites = data::SUITES.or_project();
    for golden in data::GOLDEN.folder().read_all()? {
        let suite_name = golden.path.parent().and_then(|folder| folder.file_name()?.to_str());
        let Some(suite) = suite_name.and_then(|name| suites.subfolder(name)) else { continue };
        let source = golden.path.file_stem().unwrap_or_default();
        if suite.names()?.iter().any(|name| source == name.as_str()) {
            write_atomically(&golden.path, golden.text.as_bytes())?;
        }
    }
    Ok(())
}
