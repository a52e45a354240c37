//! Regenerates goldens and in-file check lines. It works out each file's new text first, then writes it.

pub(crate) mod goldens;
pub(crate) mod test_files;

use std::path::PathBuf;

use crate::judges::golden::Change;
use crate::model::results::CheckResult;
use crate::support::error::FileError;
use crate::support::files::write_atomically;

/// What blessing one file comes to.
pub(crate) struct Proposal {
    pub path: PathBuf,
    pub action: Action,
    pub changes: Vec<FunctionChange>,
    pub warnings: Vec<String>,
}

pub(crate) enum Action {
    UpToDate,
    Write(String),
    /// A golden whose source file is gone.
    Remove,
    /// It is not ours to regenerate, for this reason.
    LeaveAlone(String),
    /// A compile or a check failed.
    Refuse(Vec<CheckResult>),
    Unusable(FileError),
}

/// One function in one cell, or under one RUN line.
pub(crate) struct FunctionChange {
    pub function: String,
    pub cell: String,
    pub difference: Difference,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Difference {
    Added,
    Removed,
    Changed(Change),
}

impl Proposal {
    pub fn new(path: impl Into<PathBuf>, action: Action) -> Self {
        Self { path: path.into(), action, changes: Vec::new(), warnings: Vec::new() }
    }

    pub fn is_stale(&self) -> bool {
        matches!(self.action, Action::Write(_) | Action::Remove)
    }

    pub fn apply(&self) -> Result<(), FileError> {
        match &self.action {
            Action::Write(text) => write_atomically(&self.path, text.as_bytes()),
            Action::Remove => {
                std::fs::remove_file(&self.path).map_err(|error| {
                    FileError::new(&self.path, format!("cannot remove the file: {error}"))
                })?;
                let _kept_unless_empty = self.path.parent().map(std::fs::remove_dir);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// `text`, which has LF line endings, with those of `original`.
fn with_line_endings_of(original: &[u8], text: String) -> String {
    let is_crlf =
        memchr::memchr(b'\n', original).is_some_and(|newline| original[..newline].ends_with(b"\r"));
    if is_crlf { text.replace('\n', "\r\n") } else { text }
}
