//! `gfxcheck verify`: the numeric check on IR, bitcode or source, which needs no expectations.

use std::path::Path;

use super::batch::Batch;
use super::discover::Inputs;
use super::intake::{Expansion, expand};
use super::jobs::functions;
use super::jobs::given::GivenAssembly;
use super::{Error, Request, Workbench};
use crate::model::Report;

/// `assembly` names code to check instead of llc's.
pub(crate) async fn verify(
    bench: &Workbench,
    request: Request,
    assembly: Option<&Path>,
    batch: &Batch,
) -> Result<Report, Error> {
    let Expansion { files, hidden } = expand(&request.names)?;
    let test_files = files.iter().cloned().chain(assembly.map(Into::into)).collect();
    let inputs = Inputs { test_files, hidden, ..Inputs::default() };
    let given = match assembly {
        Some(path) => Some(GivenAssembly::read(bench, &request.selection, path).await?),
        None => None,
    };
    let jobs = functions::plan(bench, &request, &files, given.as_ref()).await?;
    batch.perform(bench, &request, &inputs, jobs).await
}
