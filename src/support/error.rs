//! An error in a user's file, which starts with its path and line as a compiler's does.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file that cannot be read, written or understood.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) struct FileError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

impl FileError {
    pub fn new(path: &Path, message: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), line: None, message: message.to_string() }
    }

    pub fn at(path: &Path, line: usize, message: impl fmt::Display) -> Self {
        Self { line: Some(line), ..Self::new(path, message) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: error: {}", self.path.display(), self.message)
    }
}
