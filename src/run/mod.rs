//! From the command line's selection to results: discover, plan, compile, judge.

pub(crate) mod compile;
pub(crate) mod discover;
pub(crate) mod goldens;
mod judge;
pub(crate) mod lowering;
pub(crate) mod run_lines;
pub(crate) mod schedule;
mod selection;
pub(crate) mod suites;
pub(crate) mod verify;

use std::sync::Arc;

use discover::Inputs;
use schedule::Job;
pub(crate) use selection::Selection;

use crate::error::Error;
use crate::matrix::Targets;
use crate::numeric::Search;
use crate::results::CheckResult;
use crate::text::shell_line;
use crate::toolchain::Session;

/// What every job of a run needs.
pub(crate) struct Context {
    pub session: Session,
    pub targets: Targets,
    pub selection: Selection,
    pub search: Search,
}

impl Context {
    /// A shell command that runs gfxcheck again with these arguments and the same llc.
    pub fn command(&self, arguments: &[impl AsRef<str>]) -> String {
        let program = std::env::args_os()
            .next()
            .map_or("gfxcheck".into(), |program| program.to_string_lossy().into_owned());
        let llc = self.session.toolchain.llc.to_string_lossy();
        shell_line(
            [program.as_str()].into_iter().chain(arguments.iter().map(AsRef::as_ref)).chain(["--llc", &llc]),
        )
    }
}

/// The jobs of `gfxcheck run`, in the order of their results.
pub(crate) fn plan(context: &Arc<Context>, inputs: &Inputs) -> Result<Vec<Job<Vec<CheckResult>>>, Error> {
    let mut jobs = suites::plan(context, &inputs.suites)?;
    jobs.extend(run_lines::plan(context, &inputs.test_files)?);
    if jobs.is_empty() {
        return Err(context.selection.nothing_matches(inputs));
    }
    Ok(jobs)
}
