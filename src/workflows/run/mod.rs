//! From the command line's selection to results: discover, plan, compile, judge.

pub(crate) mod compile;
mod digest;
pub(crate) mod discover;
pub(crate) mod goldens;
mod judge;
pub(crate) mod lowering;
pub(crate) mod run_lines;
pub(crate) mod schedule;
mod selection;
mod steps;
pub(crate) mod suites;
pub(crate) mod verify;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use digest::plan_digest;
use discover::Inputs;
use schedule::Job;
pub(crate) use selection::Selection;

use crate::judges::numeric::Search;
use crate::model::Targets;
use crate::model::results::{Check, CheckResult, Report, SCHEMA};
use crate::support::error::Error;
use crate::support::text::{shell_line, short_digest};
use crate::tools::Session;

/// What every job of a run needs.
pub(crate) struct Context {
    pub session: Session,
    pub targets: Targets,
    pub selection: Selection,
    pub search: Search,
    /// For `diff`. Otherwise that would be most of a run's memory.
    pub keeps_output_of_run_lines: bool,
    pub listings: Mutex<BTreeMap<String, String>>,
}

impl Context {
    /// Whether a name may stand for a target that has no file. One that this llc lacks is skipped later.
    fn is_chip(&self, name: &str) -> bool {
        self.session.toolchain.knows_chip(name)
            || crate::model::generation(name).is_some_and(|generation| generation <= 13)
    }

    /// Keeps a text for the report, and returns its key.
    pub fn keep(&self, listing: &str) -> String {
        let key = short_digest(listing);
        self.listings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key.clone())
            .or_insert_with(|| listing.to_owned());
        key
    }

    pub fn report(&self, results: Vec<CheckResult>) -> Report {
        let mut listings =
            std::mem::take(&mut *self.listings.lock().unwrap_or_else(PoisonError::into_inner));
        let used: HashSet<_> = results
            .iter()
            .flat_map(|result| [&result.source, &result.assembly])
            .flatten()
            .collect();
        listings.retain(|key, _| used.contains(key));
        Report {
            schema: SCHEMA,
            toolchain: (&self.session.toolchain).into(),
            incomplete: false,
            baseline: None,
            shard: None,
            results,
            listings,
        }
    }

    /// A shell command that runs gfxcheck again with these arguments and the same llc.
    pub fn command(&self, arguments: &[impl AsRef<str>]) -> String {
        let program = std::env::args_os()
            .next()
            .map_or("gfxcheck".into(), |program| program.to_string_lossy().into_owned());
        let llc = self.session.toolchain.llc.to_string_lossy();
        shell_line(
            [program.as_str()]
                .into_iter()
                .chain(arguments.iter().map(AsRef::as_ref))
                .chain(["--llc", &llc]),
        )
    }
}

/// The jobs of `gfxcheck run`, in the order of their results.
pub(crate) fn plan(
    context: &Arc<Context>,
    inputs: &Inputs,
) -> Result<Vec<Job<Vec<CheckResult>>>, Error> {
    let mut jobs = suites::plan(context, &inputs.suites)?;
    jobs.extend(run_lines::plan(context, &inputs.test_files)?);
    if jobs.is_empty() {
        return Err(context.selection.nothing_matches(inputs));
    }
    Ok(jobs)
}

/// As `plan`, but an IR file that has no RUN line gets the numeric check.
pub(crate) fn plan_for_any_files(
    context: &Arc<Context>,
    mut inputs: Inputs,
) -> Result<Vec<Job<Vec<CheckResult>>>, Error> {
    let is_bare_ir = |path: &mut std::path::PathBuf| {
        let has_run_line = crate::support::files::read_bytes(path)
            .is_ok_and(|bytes| memchr::memmem::find(&bytes, b"RUN:").is_some());
        !has_run_line
            && path.extension().is_some_and(|extension| extension == "ll")
            && context.selection.has_check(Check::Numeric)
    };
    let bare: Vec<_> = inputs.test_files.extract_if(.., is_bare_ir).collect();
    let mut jobs =
        if bare.is_empty() { Vec::new() } else { verify::plan_files(context, &bare, None)? };
    if bare.is_empty() || !inputs.suites.is_empty() || !inputs.test_files.is_empty() {
        jobs.extend(plan(context, &inputs)?);
    }
    Ok(jobs)
}
