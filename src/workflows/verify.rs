//! `gfxcheck verify`: the numeric check on any IR file, which needs no expectations.

use std::path::Path;

use super::batch::Batch;
use super::discover::Inputs;
use super::jobs::functions;
use super::jobs::given::GivenAssembly;
use super::{Error, Request, Workbench};
use crate::model::Report;

/// `assembly` names a listing to check instead of llc's.
pub(crate) async fn verify(
    bench: &Workbench,
    request: Request,
    assembly: Option<&Path>,
    batch: &Batch,
) -> Result<Report, Error> {
    let test_files = request.names.iter().cloned().chain(assembly.map(Into::into)).collect();
    let inputs = Inputs { test_files, ..Inputs::default() };
    let given = assembly.map(GivenAssembly::read).transpose()?;
    let jobs = functions::plan(bench, &request, &request.names, given.as_ref())?;
    batch.perform(bench, &request, &inputs, jobs).await
}
