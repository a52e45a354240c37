//! Colours, and printing that drops them off a terminal or under NO_COLOR.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};

use crate::model::Status;
use crate::support::error::FileError;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

pub(crate) fn status_style(status: Status) -> Style {
    match status {
        Status::Pass => AnsiColor::Green.on_default(),
        Status::Skipped | Status::Unverified => DIM,
        Status::Known => AnsiColor::Yellow.on_default(),
        _ => AnsiColor::Red.on_default().bold(),
    }
}

/// A reader that went away, as `head` does, changes no verdict. A full disk is an error.
pub(crate) fn print(text: &str) -> Result<(), FileError> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(FileError::new(Path::new("<stdout>"), error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_error(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Indented, with added and removed lines in colour.
pub(super) fn diff_lines(diff: &str, indent: &str) -> String {
    let lines = diff.lines().map(|line| {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => DIM,
            _ => Style::new(),
        };
        format!("{indent}{style}{line}{style:#}\n")
    });
    lines.collect()
}
