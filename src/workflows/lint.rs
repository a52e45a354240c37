//! `gfxcheck lint`: the findings in test files, for which no llc is needed.

use std::path::{Path, PathBuf};

use super::Error;
use super::discover::discover;
use crate::judges::lint::{self, LintFinding};
use crate::languages::source::SourceKind;
use crate::model::Targets;
use crate::support::data;
use crate::support::files::{BYTE_ORDER_MARK, read_bytes};
use crate::support::text::lossy;

pub(crate) fn test_files(names: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let files = discover(names, &Targets::load(&data::TARGETS.or_project())?)?.test_files;
    if files.is_empty() {
        return Err(Error::Request("found no test file to lint".to_owned()));
    }
    Ok(files)
}

pub(crate) fn findings_in(path: &Path) -> Result<Vec<LintFinding>, Error> {
    let text = lossy(&read_bytes(path)?);
    Ok(lint::lint(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text), SourceKind::of_file(path)))
}
