//! Blesses the goldens of suites.

use std::collections::HashMap;

use super::{Action, Difference, FunctionChange, Proposal, with_line_endings_of};
use crate::judges::golden::{Block, Change, Golden};
use crate::model::results::{Check, CheckResult, Status};
use crate::support::error::FileError;
use crate::workflows::run::compile::Compiled;
use crate::workflows::run::discover::ChosenSuite;
use crate::workflows::run::goldens::GoldenStore;
use crate::workflows::run::schedule::Job;
use crate::workflows::run::suites::Unit;

/// A case is recorded only if it passes these, or deviates in a known way.
const GATES: [Check; 2] = [Check::Shape, Check::Numeric];

pub(crate) struct Judged {
    unit: Unit,
    compiled: Option<Vec<Compiled>>,
    failures: Vec<CheckResult>,
}

pub(crate) fn job(unit: Unit) -> Job<Judged> {
    unit.job(|unit, compiled| {
        let mut failures = unit.judge(compiled.as_deref(), &GATES, &Golden::default());
        failures.retain(|result| result.status.is_failure() && result.status != Status::Fixed);
        Judged { unit, compiled, failures }
    })
}

/// `cells` are those of one source file. `force` records code that fails a check, but never a crash.
pub(crate) fn propose(cells: Vec<Judged>, store: &GoldenStore, force: bool) -> Proposal {
    let Unit { suite, file, .. } = cells[0].unit.clone();
    let mut proposal = Proposal::new(store.path(&suite.name, &file.name), Action::UpToDate);
    let failures = cells.iter().flat_map(|judged| &judged.failures);
    let blocking: Vec<_> =
        failures.filter(|result| !force || result.status != Status::Fail).cloned().collect();
    proposal.action = if blocking.is_empty() {
        update(&cells, store, &mut proposal).unwrap_or_else(Action::Unusable)
    } else {
        Action::Refuse(blocking)
    };
    proposal
}

fn update(
    cells: &[Judged],
    store: &GoldenStore,
    proposal: &mut Proposal,
) -> Result<Action, FileError> {
    let Unit { suite, file, context, .. } = &cells[0].unit;
    let stored = store.read(&suite.name, &file.name)?;
    let mut golden = stored.as_ref().map(Golden::parse).transpose()?.unwrap_or_default();
    let mut classified = HashMap::new();
    for Judged { unit, compiled, .. } in cells {
        let Some(compiled) = compiled else {
            proposal.warnings.extend(
                context
                    .session
                    .toolchain
                    .lack_of_chip(&unit.cell.target.mcpu)
                    .map(|lack| format!("skipped: {lack}")),
            );
            continue;
        };
        for index in unit.selected() {
            let function = &file.source.functions[index].name;
            let code = compiled[index].as_ref().ok();
            let block = code.map(Block::recording);
            let difference = match (golden.block(function, &unit.cell), code.zip(block.as_ref())) {
                (None, None) => continue,
                (Some(before), Some((_, after))) if before == after => continue,
                (Some(before), Some((code, after))) => {
                    let change = classified.entry((before.body(), after.body()));
                    Difference::Changed(
                        change
                            .or_insert_with_key(|(before, after)| {
                                Change::between(code.language, before, after)
                            })
                            .clone(),
                    )
                }
                (None, Some(_)) => Difference::Added,
                (Some(_), None) => Difference::Removed,
            };
            proposal.changes.push(FunctionChange {
                function: function.clone(),
                cell: unit.cell.to_string(),
                difference,
            });
            golden.record(function, &unit.cell, block);
        }
    }
    proposal.warnings.dedup();
    let functions = || file.source.functions.iter().map(|function| function.name.as_str());
    let gone =
        golden.functions().filter(|recorded| functions().all(|function| function != *recorded));
    proposal.changes.extend(gone.map(|function| FunctionChange {
        function: function.to_owned(),
        cell: String::new(),
        difference: Difference::Removed,
    }));
    let text = golden.render(functions());
    Ok(match stored {
        _ if cells.iter().all(|judged| judged.compiled.is_none()) => {
            Action::LeaveAlone("this llc knows none of the selected targets".to_owned())
        }
        Some(stored) if stored.text == text => Action::UpToDate,
        _ => Action::Write(with_line_endings_of(
            &std::fs::read(&proposal.path).unwrap_or_default(),
            text,
        )),
    })
}

/// Goldens whose source file is gone. With `are_all_suites`, also those whose suite is gone.
pub(crate) fn orphans(
    store: &GoldenStore,
    suites: &[ChosenSuite],
    are_all_suites: bool,
) -> Result<Vec<Proposal>, FileError> {
    let mut orphans = Vec::new();
    for (suite_name, sources) in store.contents()?.into_iter().filter(|_| !store.is_built_in()) {
        let suite = suites.iter().find(|chosen| chosen.suite.name == suite_name);
        let is_gone = |source: &&String| {
            suite.map_or(are_all_suites, |chosen| {
                chosen.suite.files.iter().all(|file| file.name != **source)
            })
        };
        orphans.extend(
            sources
                .iter()
                .filter(is_gone)
                .map(|source| Proposal::new(store.path(&suite_name, source), Action::Remove)),
        );
    }
    Ok(orphans)
}

/// A new `golden/` folder replaces the built-in one, so it starts with the built-in goldens that still apply.
pub(crate) fn write_out_built_in() -> Result<(), FileError> {
    let suites = crate::support::data::SUITES.or_project();
    for golden in crate::support::data::GOLDEN.folder().read_all()? {
        let suite =
            golden.path.parent().and_then(|folder| suites.subfolder(folder.file_name()?.to_str()?));
        let source = golden.path.file_stem().unwrap_or_default().to_string_lossy();
        if suite
            .map(|suite| suite.names())
            .transpose()?
            .is_some_and(|names| names.iter().any(|name| *name == source))
        {
            crate::support::files::write_atomically(&golden.path, golden.text.as_bytes())?;
        }
    }
    Ok(())
}
