//! Colours, and printing that drops them off a terminal or under NO_COLOR.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::workflow_commands::neutralised;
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

/// For text that people read, in which names and compilers' messages may say anything.
pub(crate) fn print(text: &str) -> Result<(), FileError> {
    print_verbatim(&for_log(text, AutoStream::choice(&std::io::stdout())))
}

/// Colours go first, since taking them out may put a command together.
fn for_log(text: &str, colours: ColorChoice) -> String {
    match colours {
        ColorChoice::Never => {
            neutralised(&anstream::adapter::strip_str(text).to_string()).into_owned()
        }
        _ => neutralised(text).into_owned(),
    }
}

/// A reader that went away, as `head` does, changes no verdict. A full disk is an error.
pub(crate) fn print_verbatim(text: &str) -> Result<(), FileError> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(FileError::new(Path::new("<stdout>"), error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_error(text: &str) {
    let text = for_log(text, AutoStream::choice(&std::io::stderr()));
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
