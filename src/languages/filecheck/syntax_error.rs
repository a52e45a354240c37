//! Why a check file cannot be used.

use super::excerpt::Excerpt;

/// A check file, prefix or definition that FileCheck refuses.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    message: String,
    excerpt: Option<Excerpt>,
    exit_code: u8,
}

impl SyntaxError {
    pub(super) fn general(message: String) -> Self {
        Self { message, excerpt: None, exit_code: 2 }
    }

    pub(super) fn at(excerpt: Excerpt, error: PatternError) -> Self {
        Self { message: error.message, excerpt: Some(excerpt), exit_code: error.exit_code }
    }

    /// The line of the check file, from 1, if the error is in one.
    pub fn line(&self) -> Option<usize> {
        self.excerpt.as_ref()?.line
    }

    /// The message for a user, which starts with `file:line:col: error:` where it has a place.
    pub fn explain(&self, check_file_name: &str) -> String {
        match &self.excerpt {
            Some(excerpt) => {
                excerpt.heading(check_file_name, "error", &self.message) + &excerpt.underlined()
            }
            None => format!("{check_file_name}: error: {}\n", self.message),
        }
    }

    pub(crate) fn exit_code(&self) -> u8 {
        self.exit_code
    }
}

/// A mistake in one pattern, before it is given a place in a file.
#[derive(Debug)]
pub(super) struct PatternError {
    pub message: String,
    /// From the start of the pattern.
    pub offset: usize,
    exit_code: u8,
}

impl PatternError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), offset: 0, exit_code: 2 }
    }

    /// The one syntax error on which FileCheck exits with 1.
    pub fn stray_bracket() -> Self {
        Self { exit_code: 1, ..Self::new("']' has no '[' in this variable's regex") }
    }
}
