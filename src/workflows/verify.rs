//! `gfxcheck verify`: the numeric check on any IR file, which needs no expectations.

use std::path::Path;

use super::batch::{Batch, Completed};
use super::discover::Inputs;
use super::jobs::functions::{self, GivenAssembly};
use super::{Error, Request, Selection, Workbench};
use crate::model::{Denormal, Selector};

/// `assembly` names a listing to check instead of llc's.
pub(crate) async fn verify(
    bench: &Workbench,
    mut request: Request,
    assembly: Option<&Path>,
    batch: &Batch,
) -> Result<Completed, Error> {
    let test_files = request.names.iter().cloned().chain(assembly.map(Into::into)).collect();
    let inputs = Inputs { suites: Vec::new(), test_files };
    let given = assembly.map(GivenAssembly::read).transpose()?;
    if let Some(given) = &given {
        narrow_to_one_cell(&mut request.selection, given)?;
    }
    let jobs = functions::plan(bench, &request, &request.names, given.as_ref())?;
    batch.perform(bench, &request, &inputs, jobs).await
}

/// Given assembly was made for one cell, and would raise false alarms in the others.
fn narrow_to_one_cell(selection: &mut Selection, given: &GivenAssembly) -> Result<(), Error> {
    if selection.targets.is_empty() {
        let chip = given.listing.chip().ok_or_else(|| {
            Error::Request(format!(
                "{} does not name its chip; give --target",
                given.path.display()
            ))
        })?;
        selection.targets.push(chip.to_owned());
    }
    if selection.denormals.is_empty() {
        selection.denormals.push(Denormal::Ieee);
    }
    if selection.selectors.is_empty() {
        selection.selectors.push(Selector::Sdag);
    }
    Ok(())
}
