//! `gfxcheck bless`: regenerates goldens and the check lines inside files.
//!
//! Each file is compiled in full and its new text worked out, as a [`Proposal`], before anything is
//! written. So a file is either replaced whole or left as it was.

mod goldens;
mod proposal;
mod test_files;

pub(crate) use proposal::{Action, Difference, Proposal};

use super::discover::discover;
use super::{Error, Request, Workbench};

#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Write nothing.
    pub is_dry_run: bool,
    /// Record a suite's cases even if their shape or numeric check fails.
    pub is_forced: bool,
}

/// What became of each file, in the order of their paths.
pub(crate) async fn bless(
    bench: &Workbench,
    request: &Request,
    options: Options,
) -> Result<Vec<Proposal>, Error> {
    let inputs = discover(&request.names, &bench.targets)?;
    if !inputs.test_files.is_empty() && request.selection.narrows_cells() {
        let reason = "a file's check lines depend on all its RUN lines, \
                      so --target, --denormal and --isel apply only to suites";
        return Err(Error::Request(reason.to_owned()));
    }
    let mut proposals = goldens::bless(bench, request, &inputs.suites, options).await?;
    proposals
        .extend(test_files::bless(bench, &request.selection, &inputs.test_files, options).await?);
    if proposals.is_empty() {
        return Err(request.selection.nothing_matches(&inputs));
    }
    proposals.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(proposals)
}
