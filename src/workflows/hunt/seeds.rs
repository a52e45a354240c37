//! The user's own functions, for `hunt PATH...` to mutate.

use std::sync::Arc;

use crate::languages::ir::{Function, Module};
use crate::model::Cell;
use crate::support::error::FileError;
use crate::workflows::intake::{Intake, expand};
use crate::workflows::{CheckRequest, Error, WorkflowContext};

pub(super) struct SeedFile {
    pub module: Arc<Module>,
    pub functions: Vec<Function>,
    /// The cell, with the system that the file was made for.
    pub triple: String,
}

/// With the files that are left out, and why. Source is compiled once, for `cell`.
pub(super) async fn read(
    context: &WorkflowContext,
    request: &CheckRequest,
    cell: &Cell,
) -> Result<(Vec<SeedFile>, Vec<FileError>), Error> {
    let expansion = expand(&request.names)?;
    let (paths, mut left_out) = (&expansion.files, expansion.omissions());
    let intakes = paths.iter().map(|path| Intake::new(context, request, path, cell)).collect();
    let units = super::in_order(context, intakes, None)
        .await?
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    request.selection.ensure_functions_among(units.iter().flat_map(|it| it.source.names()))?;
    for unit in &units {
        left_out.extend(unit.omission(request)?);
    }
    let files = units.iter().map(|unit| {
        let chosen = unit.functions_for(&request.selection).into_iter();
        let functions = chosen.filter_map(|index| unit.source.functions()[index].ir.as_deref());
        SeedFile {
            module: Arc::new(unit.source.module.clone()),
            functions: functions.filter(|it| it.blocks.is_ok()).cloned().collect(),
            triple: unit.with_own_system(&cell.target).triple.clone(),
        }
    });
    let files: Vec<_> = files.filter(|file| !file.functions.is_empty()).collect();
    if files.is_empty() && !paths.is_empty() {
        return Err(Error::Request("found no function to mutate".to_owned()));
    }
    Ok((files, left_out))
}
