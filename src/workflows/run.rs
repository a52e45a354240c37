//! `gfxcheck run`: suites over the matrix, and files by their RUN lines.

use super::batch::Batch;
use super::coverage::ensure_covered;
use super::discover::{Inputs, discover};
use super::jobs::{self, Job};
use super::lowering::lower;
use super::{Error, Request, Workbench};
use crate::model::Report;

pub(crate) async fn run(
    bench: &Workbench,
    request: &Request,
    batch: &Batch,
) -> Result<Report, Error> {
    let mut inputs = discover(&request.names, &bench.targets)?;
    lower(bench, request, &mut inputs).await?;
    let jobs = plan(bench, request, &inputs)?;
    let jobs = covering(bench, request, &inputs, jobs)?;
    batch.perform(bench, request, &inputs, jobs).await
}

/// The jobs in the order of their results.
pub(super) fn plan(
    bench: &Workbench,
    request: &Request,
    inputs: &Inputs,
) -> Result<Vec<Job>, Error> {
    let mut jobs = jobs::cases::plan(bench, request, &inputs.suites)?;
    jobs.extend(jobs::run_lines::plan(bench, &request.selection, inputs)?);
    Ok(jobs)
}

pub(super) fn covering(
    bench: &Workbench,
    request: &Request,
    inputs: &Inputs,
    jobs: Vec<Job>,
) -> Result<Vec<Job>, Error> {
    let planned: Vec<_> = jobs.iter().flat_map(Job::subjects).collect();
    ensure_covered(request, &bench.targets, inputs, &planned).map(|()| jobs)
}
