//! What blessing one file comes to, and carrying that out.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::judges::change;
use crate::languages::assembly::Language;
use crate::model::{Change, Judgement};
use crate::support::error::FileError;
use crate::support::files::{read_bytes, write_atomically};

pub(super) const EDITED: &str = "the file changed while it was being compiled";

pub(crate) struct Proposal {
    pub path: PathBuf,
    pub action: FileAction,
    pub changes: Vec<FunctionChange>,
    /// The numeric check's result for each of those that still has code.
    pub verdicts: Vec<Judgement>,
    pub warnings: Vec<String>,
    /// Why generated lines in the file could not be generated again.
    pub(super) out_of_reach: Option<String>,
}

pub(crate) enum FileAction {
    UpToDate,
    Write {
        text: String,
        /// Of the bytes that it replaces.
        digest: blake3::Hash,
    },
    /// A golden whose source file is gone.
    Remove,
    /// It is not ours to regenerate, for this reason.
    LeaveAlone(String),
    /// A compile or a check failed.
    Refuse(Vec<Judgement>),
    /// Its new check lines would record wrong code.
    Withhold,
    Unusable(FileError),
}

impl FileAction {
    /// Writes `text`, which has LF line endings, with those of `original`.
    pub(super) fn replace(original: &[u8], text: String) -> Self {
        let first_line_end = memchr::memchr(b'\n', original);
        let is_crlf = first_line_end.is_some_and(|newline| original[..newline].ends_with(b"\r"));
        let text = if is_crlf { text.replace('\n', "\r\n") } else { text };
        Self::Write { text, digest: blake3::hash(original) }
    }
}

/// One function in one cell, or under one RUN line.
pub(crate) struct FunctionChange {
    pub function: String,
    pub cell: String,
    pub difference: BodyDifference,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum BodyDifference {
    Added,
    Removed,
    Changed(Change),
}

/// Classifies each pair of bodies once, since most cells share their code with others.
#[derive(Default)]
pub(super) struct Classifier(HashMap<[String; 3], Change>);

impl Classifier {
    pub fn changed(
        &mut self,
        language: Language,
        definition: &str,
        [before, after]: [String; 2],
    ) -> BodyDifference {
        // The name and all that follows it make no difference.
        let head = definition.split_inclusive('@').next().unwrap_or_default().to_owned();
        let classify =
            |[head, before, after]: &[String; 3]| change::between(language, head, before, after);
        BodyDifference::Changed(
            self.0.entry([head, before, after]).or_insert_with_key(classify).clone(),
        )
    }
}

impl Proposal {
    pub(super) fn new(path: impl Into<PathBuf>, action: FileAction) -> Self {
        Self {
            path: path.into(),
            action,
            changes: Vec::new(),
            verdicts: Vec::new(),
            warnings: Vec::new(),
            out_of_reach: None,
        }
    }

    pub fn is_stale(&self) -> bool {
        matches!(self.action, FileAction::Write { .. } | FileAction::Remove)
    }

    /// For `--check`, which vouches for each file that is named or has generated lines.
    pub(super) fn require_checkable(&mut self, names: &[PathBuf]) {
        let reason = match &self.action {
            FileAction::LeaveAlone(reason) if names.contains(&self.path) => Some(reason),
            FileAction::LeaveAlone(_) | FileAction::UpToDate => self.out_of_reach.as_ref(),
            _ => None,
        };
        if let Some(message) = reason.map(|reason| format!("cannot regenerate the file: {reason}"))
        {
            self.action = FileAction::Unusable(FileError::new(&self.path, message));
        }
    }

    /// An edit that was made while the files were compiled must not be lost.
    pub(super) fn ensure_unedited(&mut self) {
        if let FileAction::Write { digest, .. } = self.action
            && blake3::hash(&read_bytes(&self.path).unwrap_or_default()) != digest
        {
            self.action = FileAction::Unusable(FileError::new(&self.path, EDITED));
        }
    }

    pub(super) fn carry_out(&mut self) {
        if let Err(error) = self.apply() {
            self.action = FileAction::Unusable(error);
        }
    }

    fn apply(&self) -> Result<(), FileError> {
        match &self.action {
            FileAction::Write { text, .. } => write_atomically(&self.path, text.as_bytes()),
            FileAction::Remove => {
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
