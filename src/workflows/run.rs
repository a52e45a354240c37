//! `gfxcheck run`: suites over the matrix, and files by their RUN lines.

use std::path::Path;

use super::batch::{Batch, Completed};
use super::discover::{Inputs, discover};
use super::jobs::{self, Job};
use super::lowering::lower;
use super::{Error, Request, Workbench};
use crate::languages::source::SourceKind;
use crate::model::Check;
use crate::support::files::read_bytes;

pub(crate) async fn run(
    bench: &Workbench,
    request: &Request,
    batch: &Batch,
) -> Result<Completed, Error> {
    let mut inputs = discover(&request.names, &bench.targets)?;
    lower(bench, request, &mut inputs).await?;
    let jobs = plan(bench, request, &inputs)?;
    batch.perform(bench, request, &inputs, jobs).await
}

/// The jobs in the order of their results.
fn plan(bench: &Workbench, request: &Request, inputs: &Inputs) -> Result<Vec<Job>, Error> {
    let mut jobs = jobs::cases::plan(bench, request, &inputs.suites)?;
    jobs.extend(jobs::run_lines::plan(bench, &request.selection, &inputs.test_files)?);
    if jobs.is_empty() {
        return Err(request.selection.nothing_matches(inputs));
    }
    Ok(jobs)
}

/// For `diff` and `triage`, which give the numeric check to an IR file without RUN lines.
pub(super) fn plan_for_any_files(
    bench: &Workbench,
    request: &Request,
    mut inputs: Inputs,
) -> Result<Vec<Job>, Error> {
    let wants_values = request.selection.has_check(Check::Numeric);
    let bare: Vec<_> =
        inputs.test_files.extract_if(.., |path| wants_values && is_bare_ir(path)).collect();
    if bare.is_empty() {
        return plan(bench, request, &inputs);
    }
    let mut jobs = jobs::functions::plan(bench, request, &bare, None)?;
    if !inputs.is_empty() {
        jobs.extend(plan(bench, request, &inputs)?);
    }
    Ok(jobs)
}

fn is_bare_ir(path: &Path) -> bool {
    let has_run_line = |bytes: Vec<u8>| memchr::memmem::find(&bytes, b"RUN:").is_some();
    SourceKind::of_file(path) == Some(SourceKind::Ir) && !read_bytes(path).is_ok_and(has_run_line)
}
