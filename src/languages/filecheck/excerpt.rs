//! The line of a text that a message points into.

use std::ops::Range;

use memchr::{memchr, memrchr};

use crate::support::text::{line_number, lossy};

/// A place in a text, with the line that holds it.
#[derive(Clone, Debug)]
pub(super) struct Excerpt {
    /// `None` on the command line.
    pub line: Option<usize>,
    before: String,
    pub after: String,
}

impl Excerpt {
    pub fn of_file(text: &[u8], offset: usize) -> Self {
        let line = line_around(text, offset);
        Self {
            line: Some(line_number(text, offset)),
            before: lossy(&text[line.start..offset]),
            after: lossy(text[offset..line.end].trim_ascii_end()),
        }
    }

    pub fn of_flag(flag: &str, value: &[u8]) -> Self {
        Self { line: None, before: flag.to_owned(), after: lossy(value) }
    }

    pub fn heading(&self, file_name: &str, severity: &str, message: &str) -> String {
        let (name, line) = self.line.map_or(("command line", 1), |line| (file_name, line));
        format!("{name}:{line}:{}: {severity}: {message}\n", self.before.len() + 1)
    }

    pub fn underlined(&self) -> String {
        let indent = self.before.replace(|c| c != '\t', " ");
        format!("{}{}\n{indent}^\n", self.before, self.after)
    }
}

pub(super) fn line_around(text: &[u8], offset: usize) -> Range<usize> {
    let start = memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1);
    start..memchr(b'\n', &text[offset..]).map_or(text.len(), |length| offset + length)
}
