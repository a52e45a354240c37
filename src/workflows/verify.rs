//! `gfxcheck verify`: the numeric check on IR, bitcode or source, which needs no expectations.

use std::path::Path;

use super::batch::Batch;
use super::discover::DiscoveredFiles;
use super::intake::{Expansion, expand};
use super::jobs::functions;
use super::jobs::given::GivenAssembly;
use super::{CheckRequest, Error, WorkflowContext};
use crate::model::Report;

/// `assembly` names code to check instead of llc's.
pub(crate) async fn verify(
    context: &WorkflowContext,
    request: CheckRequest,
    assembly: Option<&Path>,
    batch: &Batch,
) -> Result<Report, Error> {
    let Expansion { files, hidden } = expand(&request.names)?;
    let test_files = files.iter().cloned().chain(assembly.map(Into::into)).collect();
    let inputs = DiscoveredFiles { test_files, hidden, ..DiscoveredFiles::default() };
    let given = match assembly {
        Some(path) => Some(GivenAssembly::read(context, &request.selection, path).await?),
        None => None,
    };
    let jobs = functions::plan(context, &request, &files, given.as_ref()).await?;
    batch.perform(context, &request, &inputs, jobs).await
}
