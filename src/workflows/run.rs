//! `gfxcheck run`: suites over the matrix, and files by their RUN lines.

use std::path::Path;

use super::batch::Batch;
use super::coverage::ensure_covered;
use super::discover::{Inputs, discover};
use super::jobs::{self, Job};
use super::lowering::lower;
use super::{Error, Request, Workbench};
use crate::languages::source::SourceKind;
use crate::model::{Check, Report};
use crate::support::files::read_bytes;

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
fn plan(bench: &Workbench, request: &Request, inputs: &Inputs) -> Result<Vec<Job>, Error> {
    let mut jobs = jobs::cases::plan(bench, request, &inputs.suites)?;
    jobs.extend(jobs::run_lines::plan(bench, &request.selection, &inputs.test_files)?);
    Ok(jobs)
}

fn covering(
    bench: &Workbench,
    request: &Request,
    inputs: &Inputs,
    jobs: Vec<Job>,
) -> Result<Vec<Job>, Error> {
    let planned: Vec<_> = jobs.iter().flat_map(Job::subjects).collect();
    ensure_covered(request, &bench.targets, inputs, &planned).map(|()| jobs)
}

/// For `diff` and `triage`, which give the numeric check to an IR file without RUN lines.
pub(super) fn plan_for_any_files(
    bench: &Workbench,
    request: &Request,
    inputs: &mut Inputs,
) -> Result<Vec<Job>, Error> {
    let wants_values = request.selection.has_check(Check::Numeric);
    let bare: Vec<_> =
        inputs.test_files.extract_if(.., |path| wants_values && is_bare_ir(path)).collect();
    let mut jobs = Vec::new();
    if !bare.is_empty() {
        jobs = jobs::functions::plan(bench, request, &bare, None)?;
    }
    jobs.extend(plan(bench, request, inputs)?);
    covering(bench, request, inputs, jobs)
}

fn is_bare_ir(path: &Path) -> bool {
    let has_run_line = |bytes: Vec<u8>| memchr::memmem::find(&bytes, b"RUN:").is_some();
    SourceKind::of_file(path) == Some(SourceKind::Ir) && !read_bytes(path).is_ok_and(has_run_line)
}
