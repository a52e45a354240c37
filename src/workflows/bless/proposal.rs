//! What blessing one file comes to, and carrying that out.

use std::collections::HashMap;
use std::path::PathBuf;

use super::Options;
use crate::judges::change;
use crate::languages::assembly::Language;
use crate::model::{Change, Judgement};
use crate::support::error::FileError;
use crate::support::files::write_atomically;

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
    Refuse(Vec<Judgement>),
    Unusable(FileError),
}

impl Action {
    /// Writes `text`, which has LF line endings, with those of `original`.
    pub(super) fn replace(original: &[u8], text: String) -> Self {
        let first_line_end = memchr::memchr(b'\n', original);
        let is_crlf = first_line_end.is_some_and(|newline| original[..newline].ends_with(b"\r"));
        Self::Write(if is_crlf { text.replace('\n', "\r\n") } else { text })
    }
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

/// Classifies each pair of bodies once, since most cells share their code with others.
#[derive(Default)]
pub(super) struct Classifier(HashMap<(String, String), Change>);

impl Classifier {
    pub fn changed(&mut self, language: Language, before: String, after: String) -> Difference {
        let classify =
            |(before, after): &(String, String)| change::between(language, before, after);
        Difference::Changed(self.0.entry((before, after)).or_insert_with_key(classify).clone())
    }
}

impl Proposal {
    pub(super) fn new(path: impl Into<PathBuf>, action: Action) -> Self {
        Self { path: path.into(), action, changes: Vec::new(), warnings: Vec::new() }
    }

    pub fn is_stale(&self) -> bool {
        matches!(self.action, Action::Write(_) | Action::Remove)
    }

    pub(super) fn carry_out(mut self, options: Options) -> Self {
        if !options.is_dry_run
            && let Err(error) = self.apply()
        {
            self.action = Action::Unusable(error);
        }
        if let Action::Write(text) = &mut self.action {
            // The review needs only the changes, and a checkout's tests add up to hundreds of MB.
            *text = String::new();
        }
        self
    }

    fn apply(&self) -> Result<(), FileError> {
        match &self.action {
            Action::Write(text) => write_atomically(&self.path, text.as_bytes()),
            Action::Remove => {
                let cannot =
                    |error| FileError::new(&self.path, format!("cannot remove the file: {error}"));
                std::fs::remove_file(&self.path).map_err(cannot)?;
                let _kept_unless_empty = self.path.parent().map(std::fs::remove_dir);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
