//! `gfxcheck run`: suites over the matrix, and files by their RUN lines.

use super::batch::Batch;
use super::coverage::ensure_covered;
use super::discover::{DiscoveredFiles, discover};
use super::jobs::{self, Job};
use super::lowering::lower;
use super::{CheckRequest, Error, WorkflowContext};
use crate::model::Report;

pub(crate) async fn run(
    context: &WorkflowContext,
    request: &CheckRequest,
    batch: &Batch,
) -> Result<Report, Error> {
    let mut inputs = discover(&request.names, &context.targets)?;
    lower(context, request, &mut inputs).await?;
    let jobs = plan(context, request, &inputs)?;
    let jobs = covering(context, request, &inputs, jobs)?;
    batch.perform(context, request, &inputs, jobs).await
}

/// The jobs in the order of their results.
pub(super) fn plan(
    context: &WorkflowContext,
    request: &CheckRequest,
    inputs: &DiscoveredFiles,
) -> Result<Vec<Job>, Error> {
    let mut jobs = jobs::cases::plan(context, request, &inputs.suites)?;
    jobs.extend(jobs::run_lines::plan(context, &request.selection, inputs)?);
    Ok(jobs)
}

pub(super) fn covering(
    context: &WorkflowContext,
    request: &CheckRequest,
    inputs: &DiscoveredFiles,
    jobs: Vec<Job>,
) -> Result<Vec<Job>, Error> {
    let planned: Vec<_> = jobs.iter().flat_map(Job::subjects).collect();
    ensure_covered(request, &context.targets, inputs, &planned).map(|()| jobs)
}
