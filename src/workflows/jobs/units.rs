//! Makes IR of each file for the cells in which it is to be checked.
//!
//! IR and bitcode are read once. Source is compiled once for the cells that are alike to clang.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::given::GivenAssembly;
use crate::languages::ir::Extent;
use crate::model::{Cell, Denormal, Outcome, Selector, Target};
use crate::support::error::FileError;
use crate::workflows::intake::{FileKind, Intake, TranslationUnit};
use crate::workflows::{CheckRequest, Error, WorkflowContext};

/// One reading of a file, and where it holds.
pub(super) struct UnitInCells {
    /// In outline, since all of a run's files wait in memory for their turn.
    pub unit: Arc<TranslationUnit>,
    pub cells: Vec<Cell>,
    /// The file cannot be compiled for these cells. The unit is another's, and names the functions.
    pub failure: Option<Outcome>,
}

/// With the files that are left out, and why.
pub(super) async fn read(
    context: &WorkflowContext,
    request: &CheckRequest,
    paths: &[PathBuf],
    given: Option<&GivenAssembly>,
) -> Result<(Vec<UnitInCells>, Vec<FileError>), Error> {
    let reader = UnitLoader { context, request, given };
    let (mut groups, mut left_out) = (Vec::new(), Vec::new());
    let mut paths = paths.to_vec();
    let is_foreign = |path: &mut PathBuf| {
        request.follows_run_lines && !matches!(FileKind::of(path), FileKind::Ir | FileKind::Mir)
    };
    for path in paths.extract_if(.., is_foreign) {
        left_out.push(FileError::new(&path, "--run-lines reads only tests in LLVM IR or MIR"));
    }
    for path in &paths {
        groups.push(reader.groups_of_cells(path)?);
    }
    let intakes = |(path, groups): (&PathBuf, &Vec<Vec<Cell>>)| {
        groups.iter().map(|cells| reader.intake(path, cells)).collect()
    };
    let mut units = vec![Vec::new(); paths.len()];
    let tasks = paths.iter().zip(&groups).map(intakes).collect();
    context.scheduler.perform_groups(tasks, |file, outputs| units[file] = outputs).await?;
    let mut readings = Vec::new();
    for (groups, units) in groups.into_iter().zip(units) {
        // That a file fails for some chips does not keep it from being checked on the others.
        let Some(first) = units.iter().find(|unit| unit.is_ok()).or(units.first()) else {
            continue;
        };
        let first = first.clone()?;
        match first.omission(request)? {
            Some(reason) => left_out.push(reason),
            None => readings.extend(reader.readings(&first, groups, units)?),
        }
    }
    if readings.is_empty() && left_out.is_empty() {
        return Err(Error::Request("nothing to check: found no function in any cell".to_owned()));
    }
    Ok((readings, left_out))
}

struct UnitLoader<'a> {
    context: &'a WorkflowContext,
    request: &'a CheckRequest,
    given: Option<&'a GivenAssembly>,
}

impl UnitLoader<'_> {
    fn matrix(&self) -> Result<Vec<Cell>, Error> {
        self.request.selection.cells(&self.context.targets, |name| self.context.is_chip(name))
    }

    /// For a file that is no source, one group that is still empty.
    fn groups_of_cells(&self, path: &Path) -> Result<Vec<Vec<Cell>>, Error> {
        let selection = &self.request.selection;
        let cells = match (FileKind::of(path), self.given) {
            (FileKind::Source(_), None) => self.matrix()?,
            (FileKind::Source(_), Some(given)) => {
                given.cells(self.context, &given.as_it_was_built(selection), None)?
            }
            _ => return Ok(vec![Vec::new()]),
        };
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for cell in cells {
            let mode = self.overrides_mode().then_some(cell.denormal);
            groups
                .entry((cell.target.name.clone(), cell.tuning.clone(), mode))
                .or_default()
                .push(cell);
        }
        Ok(groups.into_values().collect())
    }

    fn overrides_mode(&self) -> bool {
        self.request.selection.overrides().mode || self.given.is_some()
    }

    fn intake(&self, path: &Path, cells: &[Cell]) -> Intake {
        let any = || Cell::new(Target::of_chip("").into(), Denormal::Ieee, Selector::Sdag);
        let cell = cells.first().cloned().unwrap_or_else(any);
        Intake {
            overrides_mode: self.overrides_mode(),
            is_for_given_code: self.given.is_some(),
            extent: Extent::Outline,
            ..Intake::new(self.context, self.request, path, &cell)
        }
    }

    /// Of one file. `first` is the first of its units that could be made.
    fn readings(
        &self,
        first: &Arc<TranslationUnit>,
        groups: Vec<Vec<Cell>>,
        units: Vec<Result<Arc<TranslationUnit>, FileError>>,
    ) -> Result<Vec<UnitInCells>, Error> {
        let readings = groups.into_iter().zip(units).map(|(mut cells, unit)| {
            if cells.is_empty() {
                cells = self.cells_of_ir(first)?;
            }
            let failure = unit.as_ref().err().map(|error| {
                let lack = cells.first().and_then(|cell| self.context.toolchain().lack_for(cell));
                lack.map_or_else(|| Outcome::Error(error.message.clone()), Outcome::Skipped)
            });
            Ok(UnitInCells { unit: unit.unwrap_or_else(|_| first.clone()), cells, failure })
        });
        readings.collect()
    }

    fn cells_of_ir(&self, unit: &TranslationUnit) -> Result<Vec<Cell>, Error> {
        if self.request.follows_run_lines {
            return Ok(Vec::new());
        }
        let Some(given) = self.given else { return self.matrix() };
        let selection = &self.request.selection;
        let chosen = unit.source.functions().iter().filter(|it| selection.has_function(&it.name));
        let own: Option<Vec<_>> = chosen.map(|function| unit.own_chip(function)).collect();
        given.cells(self.context, selection, own.and_then(|mut chips| chips.pop()))
    }
}
