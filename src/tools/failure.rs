//! Why a tool gave no usable output, in a line or two.

use super::{Exit, Output};
use crate::model::results::Status;
use crate::support::text::{lossy, static_regex};

const MAX_REASON_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ToolFailure {
    pub exit: Exit,
    pub message: String,
    /// The function that LLVM says it was working on.
    pub function: Option<String>,
}

impl ToolFailure {
    pub fn new(tool: &str, exit: &Exit, diagnostics: &[u8]) -> Self {
        let diagnostics = lossy(diagnostics);
        let is_error = |line: &&str| {
            static_regex!(r"(?i)\berror:|Assertion .* failed|UNREACHABLE|\*\*\* Bad").is_match(line)
        };
        let is_informative =
            |line: &&str| !line.trim().is_empty() && !line.starts_with("PLEASE submit");
        let reason =
            diagnostics.lines().find(is_error).or_else(|| diagnostics.lines().find(is_informative));
        let reason = reason.filter(|line| !line.starts_with("Stack dump"));
        let mut message = format!("{tool} {exit}");
        if let Some(reason) = reason {
            message.push_str(": ");
            message.extend(reason.trim().chars().take(MAX_REASON_CHARS));
        }
        let running = static_regex!(r#"Running pass ['"](.+)['"] on function ['"]@?(.+)['"]"#)
            .captures(&diagnostics);
        if let Some(running) = &running {
            message.push_str(&format!("\nin the pass '{}'", &running[1]));
        }
        let named = running.map(|running| running[2].to_owned());
        let function = named.or_else(|| {
            Some(static_regex!(r"in function:? ([\w.$-]+)").captures(&diagnostics)?[1].to_owned())
        });
        Self { exit: exit.clone(), message, function }
    }

    /// The tool claims success, but its output is not what it should be.
    pub fn bad_output(message: String) -> Self {
        Self { exit: Exit::SUCCESS, message, function: None }
    }

    pub fn status(&self) -> Status {
        if matches!(self.exit, Exit::TimedOut(_)) { Status::Timeout } else { Status::Crash }
    }
}

impl Output {
    /// The standard output of a tool that has to succeed.
    pub fn into_text(self, tool: &str) -> Result<String, ToolFailure> {
        if self.exit != Exit::SUCCESS {
            return Err(ToolFailure::new(tool, &self.exit, &self.stderr));
        }
        Ok(String::from_utf8(self.stdout).unwrap_or_else(|error| lossy(error.as_bytes())))
    }
}
