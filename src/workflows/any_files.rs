//! Plans the work of `diff` and `triage`, which take whatever `run` and `verify` take.
//!
//! Suites and lit tests are run. All other files get the numeric check.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::discover::{DiscoveredFiles, InputKey, discover};
use super::intake::{Expansion, FileKind, files_in};
use super::jobs::{self, Job};
use super::run::{covering, plan};
use super::{CheckRequest, Error, WorkflowContext};
use crate::languages::source::SourceKind;
use crate::model::Check;
use crate::support::files::read_bytes;

/// As `discover`, but a folder also stands for the source and the bitcode in it.
pub(super) fn discover_any(
    context: &WorkflowContext,
    names: &[PathBuf],
) -> Result<DiscoveredFiles, Error> {
    let (mut for_run, mut others, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
    for name in names {
        let found = if name.is_dir() { files_in(name)? } else { Expansion::default() };
        let (tests, foreign): (Vec<_>, Vec<_>) =
            found.files.into_iter().partition(|path| SourceKind::of_file(path).is_some());
        hidden.extend(found.hidden);
        if foreign.is_empty() || !tests.is_empty() {
            for_run.push(name.clone());
        }
        others.push((name, foreign));
    }
    let has_only_others = for_run.is_empty() && !names.is_empty();
    let mut inputs = if has_only_others {
        DiscoveredFiles::default()
    } else {
        discover(&for_run, &context.targets)?
    };
    for (name, files) in others {
        let origins = files.iter().map(|path| InputKey::of_file(path));
        match inputs.named.iter_mut().find(|(named, _)| named == name) {
            Some((_, found)) => found.extend(origins),
            None => inputs.named.push((name.clone(), origins.collect())),
        }
        inputs.test_files.extend(files);
    }
    let test_files = inputs.test_files.into_iter().unique().collect();
    Ok(DiscoveredFiles { test_files, hidden, ..inputs })
}

pub(super) async fn plan_any(
    context: &WorkflowContext,
    request: &CheckRequest,
    inputs: &mut DiscoveredFiles,
) -> Result<Vec<Job>, Error> {
    let wants_values = request.selection.has_check(Check::Numeric);
    let bare: Vec<_> =
        inputs.test_files.extract_if(.., |path| wants_values && is_bare(path)).collect();
    let mut jobs = Vec::new();
    if !bare.is_empty() {
        jobs = jobs::functions::plan(context, request, &bare, None).await?;
    }
    jobs.extend(plan(context, request, inputs)?);
    covering(context, request, inputs, jobs)
}

/// It holds functions, and no RUN lines.
fn is_bare(path: &Path) -> bool {
    let has_run_line = |bytes: Vec<u8>| memchr::memmem::find(&bytes, b"RUN:").is_some();
    match FileKind::by_extension(path) {
        Some(FileKind::Bitcode) => true,
        Some(FileKind::Ir | FileKind::Source(_)) => !read_bytes(path).is_ok_and(has_run_line),
        Some(FileKind::Mir) | None => false,
    }
}
