//! `gfxcheck bless`: regenerates goldens and the check lines inside files.
//!
//! Every file is compiled and its new text worked out, as a [`Proposal`], before any is written.
//! So a file is either replaced whole, with the output of one llc, or left as it was. Each function
//! whose checks change gets the numeric check, and wrong code is not recorded.

mod changes;
mod compile;
mod goldens;
mod proposal;
mod test_files;

pub(crate) use proposal::{BodyDifference, FileAction, Proposal};

use super::discover::discover;
use super::{CheckRequest, Error, WorkflowContext};

#[derive(Clone, Copy)]
pub(crate) struct BlessOptions {
    /// Write nothing.
    pub is_dry_run: bool,
    /// Record wrong code, cases whose shape check fails, and check lines that do not pass.
    pub is_forced: bool,
}

/// What became of each file, in the order of their paths.
pub(crate) async fn bless(
    context: &WorkflowContext,
    request: &CheckRequest,
    options: BlessOptions,
) -> Result<Vec<Proposal>, Error> {
    let inputs = discover(&request.names, &context.targets)?;
    if !inputs.test_files.is_empty() && request.selection.narrows_cells() {
        let reason = "a file's check lines depend on all its RUN lines, \
                      so --target, --denormal and --isel apply only to suites";
        return Err(Error::Request(reason.to_owned()));
    }
    let snapshot = context.toolchain().snapshot().await;
    let mut proposals = goldens::propose_all(context, request, &inputs, options).await?;
    let creates_goldens = proposals.iter().any(Proposal::is_stale);
    proposals.extend(test_files::propose_all(context, request, &inputs.test_files, options).await?);
    if proposals.is_empty() {
        return Err(request.selection.nothing_matches(&inputs));
    }
    snapshot.ensure_unchanged().await?;
    if options.is_dry_run {
        proposals.iter_mut().for_each(|proposal| proposal.require_checkable(&request.names));
    } else {
        proposals.iter_mut().for_each(Proposal::ensure_unedited);
        if creates_goldens {
            goldens::write_out_built_in(context)?;
        }
        proposals.iter_mut().for_each(Proposal::carry_out);
    }
    proposals.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(proposals)
}
