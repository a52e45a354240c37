//! `gfxcheck diff`: makes the same checks with two toolchains, and compares the results.
//!
//! A lit test is run with both. Then each function for which a RUN line's llc prints other code
//! gets the numeric check on both sides.

mod compare;
mod lit_tests;

pub(crate) use compare::{CauseGroups, ToolchainComparison};

use super::any_files::{discover_any, plan_any};
use super::batch::perform_all;
use super::coverage::unselected_names;
use super::jobs::Job;
use super::lowering::lower;
use super::{CheckRequest, Error, WorkflowContext};
use crate::model::{Check, Report};

/// The report is that of the newer toolchain, with each result marked by what it was before.
pub(crate) async fn diff(
    old: &WorkflowContext,
    new: &WorkflowContext,
    mut request: CheckRequest,
) -> Result<(Report, ToolchainComparison), Error> {
    // Goldens belong to one version. The two outputs are compared directly instead.
    request.selection.omits_goldens = true;
    let (before, mut report) = (check(old, &request).await?, check(new, &request).await?);
    let mut pairs = compare::pair_up(before.results, report.results);
    if request.selection.has_check(Check::Numeric) {
        pairs = lit_tests::with_functions([old, new], &request, pairs).await?;
    }
    let comparison;
    (report.results, comparison) = compare::compare(pairs);
    report.baseline = Some(before.toolchain);
    Ok((report, comparison))
}

async fn check(context: &WorkflowContext, request: &CheckRequest) -> Result<Report, Error> {
    let mut inputs = discover_any(context, &request.names)?;
    lower(context, request, &mut inputs).await?;
    let mut jobs = plan_any(context, request, &mut inputs).await?;
    for job in &mut jobs {
        if let Job::RunLines(job) = job {
            job.keeps_output_of_llc = true;
        }
    }
    let unselected = unselected_names(&inputs, &jobs);
    Ok(Report { unselected, ..perform_all(context, jobs).await? })
}
