//! Blesses the goldens of suites.

use super::BlessOptions;
use super::proposal::{BodyDifference, Classifier, FileAction, FunctionChange, Proposal};
use crate::judges::golden::{Golden, GoldenBlock};
use crate::languages::source::SourceFunction;
use crate::model::{Check, Judgement, Status};
use crate::support::data;
use crate::support::error::FileError;
use crate::support::files::write_atomically;
use crate::tools::compile::Compiled;
use crate::workflows::coverage::ensure_covered;
use crate::workflows::discover::{ChosenSuite, DiscoveredFiles};
use crate::workflows::jobs::cases::{CasesJob, CasesPlan, JudgedCases, plan_by_file};
use crate::workflows::suite::GoldenStore;
use crate::workflows::{CheckRequest, Error, WorkflowContext};

/// A case is recorded only if it passes these, or deviates in a known way.
const GATES: [Check; 2] = [Check::Shape, Check::Numeric];

pub(super) async fn propose_all(
    context: &WorkflowContext,
    request: &CheckRequest,
    inputs: &DiscoveredFiles,
    options: BlessOptions,
) -> Result<Vec<Proposal>, Error> {
    let mut gated = request.clone();
    gated.selection.checks = GATES.into();
    let mut jobs = plan_by_file(context, &gated, &inputs.suites)?;
    jobs.retain(|cells| cells.iter().all(|job| !job.plan.suite.has_values_only));
    if inputs.test_files.is_empty() {
        let planned: Vec<_> = jobs.iter().flatten().flat_map(CasesJob::subjects).collect();
        ensure_covered(request, &context.targets, inputs, &planned)?;
    }
    let store = GoldenStore::open(context.session.llvm_major());
    let mut proposals = orphans(&store, &inputs.suites, request.names.is_empty())?;
    let on_file = |_, cells| proposals.push(propose(cells, &store, options));
    context.scheduler.perform_groups(jobs, on_file).await?;
    Ok(proposals)
}

/// `cells` are those of one source file. Force records code that fails a check, but never a crash.
fn propose(cells: Vec<JudgedCases>, store: &GoldenStore, options: BlessOptions) -> Proposal {
    let CasesPlan { suite, file, .. } = &*cells[0].job.plan;
    let mut proposal = Proposal::new(store.path(&suite.name, &file.name), FileAction::UpToDate);
    let results = cells.iter().flat_map(|judged| &judged.results);
    let blocking = results.filter(|result| match result.status() {
        Status::Fail => !options.is_forced,
        status => status.is_tool_failure(),
    });
    let blocking: Vec<_> = blocking.cloned().collect();
    proposal.action = if blocking.is_empty() {
        update(&cells, store, &mut proposal).unwrap_or_else(FileAction::Unusable)
    } else {
        FileAction::Refuse(blocking)
    };
    proposal
}

fn update(
    cells: &[JudgedCases],
    store: &GoldenStore,
    proposal: &mut Proposal,
) -> Result<FileAction, FileError> {
    let CasesPlan { suite, file, .. } = &*cells[0].job.plan;
    let stored = store.read(&suite.name, &file.name)?;
    let mut golden = stored.as_ref().map(Golden::parse).transpose()?.unwrap_or_default();
    let mut classifier = Classifier::default();
    for JudgedCases { job, compiled, results } in cells {
        match compiled {
            Ok(compiled) => {
                let changes = record(&mut golden, job, compiled, &mut classifier);
                let verdicts = results.iter().filter(|Judgement { subject, .. }| {
                    subject.check == Check::Numeric
                        && changes.iter().any(|it| subject.function() == Some(&it.function))
                });
                proposal.verdicts.extend(verdicts.cloned());
                proposal.changes.extend(changes);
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
        difference: BodyDifference::Removed,
    }));
    let text = golden.render(file.source.names());
    Ok(if cells.iter().all(|judged| judged.compiled.is_err()) {
        FileAction::LeaveAlone("this llc knows none of the selected targets".to_owned())
    } else if stored.is_some_and(|stored| stored.text == text) {
        FileAction::UpToDate
    } else {
        FileAction::replace(&std::fs::read(&proposal.path).unwrap_or_default(), text)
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
        let block = code.map(GoldenBlock::recording);
        let difference = match (golden.block(function, &job.cell), code.zip(block.as_ref())) {
            (None, None) => continue,
            (Some(before), Some((_, after))) if before == after => continue,
            (Some(before), Some((code, after))) => {
                classifier.changed(code.language, text, [before.body(), after.body()])
            }
            (None, Some(_)) => BodyDifference::Added,
            (Some(_), None) => BodyDifference::Removed,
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
            paths.filter(|path| path.is_file()).map(|path| Proposal::new(path, FileAction::Remove)),
        );
    }
    Ok(orphans)
}

/// A new `golden/` folder replaces the built-in one, so it starts with those that still apply.
pub(super) fn write_out_built_in(context: &WorkflowContext) -> Result<(), FileError> {
    if !GoldenStore::open(context.session.llvm_major()).would_be_replaced() {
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
