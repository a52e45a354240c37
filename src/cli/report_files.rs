//! The files that reports go to. None destroys an input, and none is left from an earlier run.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::CommandExit;
use super::guard::Guard;
use crate::model::{Report, StopReason};
use crate::reports::{ReportFormat, github, print_verbatim};
use crate::support::error::FileError;
use crate::support::files::{ensure_writable, stream_atomically};
use crate::support::text::{lossy, split_once};
use crate::workflows::Error;
use crate::workflows::interrupt::Interrupt;

const UNFINISHED: &str = "the run that was to write this report did not finish";

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct ReportFileFlags {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a self-contained page with a heat map
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary in Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl ReportFileFlags {
    pub fn files(&self) -> ReportFiles {
        let requested = [
            (ReportFormat::Json, &self.json),
            (ReportFormat::Html, &self.html),
            (ReportFormat::Junit, &self.junit),
            (ReportFormat::Markdown, &self.markdown),
        ];
        let given =
            requested.into_iter().filter_map(|(format, path)| Some((format, path.clone()?)));
        ReportFiles(given.collect())
    }
}

pub(super) struct ReportFiles(Vec<(ReportFormat, PathBuf)>);

impl ReportFiles {
    pub fn json(path: Option<&Path>) -> Self {
        Self(path.map(|path| (ReportFormat::Json, path.to_owned())).into_iter().collect())
    }

    /// Performs a command that is to write them. If it ends with an error, they say so.
    pub async fn write_around(
        &self,
        guard: &Guard,
        interrupt: &Interrupt,
        command: impl Future<Output = Result<CommandExit, Error>>,
    ) -> Result<CommandExit, Error> {
        self.claim(guard)?;
        let ending = interrupt.guard(command).await.flatten();
        ending.inspect_err(|error| self.write_where(&stopped_by(error), |_| true))
    }

    /// Before the work starts: refuses a path that cannot or must not be written. Earlier reports
    /// are replaced at once, so that none outlives a run that is killed.
    fn claim(&self, guard: &Guard) -> Result<(), FileError> {
        let refusal = self.check(guard).err();
        let is_earlier_report = |path: &Path| {
            path.symlink_metadata().is_ok_and(|file| {
                // A link may be /dev/stdout, which is to get one report only.
                (file.is_file() && file.len() > 0) || (file.is_symlink() && refusal.is_some())
            })
        };
        let reason = refusal.as_ref().map_or(UNFINISHED.to_owned(), ToString::to_string);
        self.write_where(&Report::stopped(StopReason::Error(reason)), |path| {
            is_earlier_report(path) && !guard.protects(path)
        });
        refusal.map_or(Ok(()), Err)
    }

    fn check(&self, guard: &Guard) -> Result<(), FileError> {
        let mut seen = HashSet::new();
        for (format, path) in &self.0 {
            if guard.protects(path) {
                let message = format!("--{format} would overwrite this input; name another file");
                return Err(FileError::new(path, message));
            }
            let is_stream = path.metadata().is_ok_and(|file| !file.is_file());
            let place = path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
            if !seen.insert(place) && !is_stream {
                return Err(FileError::new(path, "two reports would be written to this file"));
            }
        }
        self.0.iter().try_for_each(|(_, path)| ensure_writable(path))
    }

    pub fn write(&self, report: &Report) -> Result<(), FileError> {
        self.0.iter().try_for_each(|(format, path)| write(*format, path, report))
    }

    /// For a command that ends with an error, which one more error must not hide.
    fn write_where(&self, report: &Report, is_chosen: impl Fn(&Path) -> bool) {
        for (format, path) in self.0.iter().filter(|(_, path)| is_chosen(path)) {
            if write(*format, path, report).is_err() && path.is_file() && !path.is_symlink() {
                // As on a full disk. No report is better than a stale one.
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn write(format: ReportFormat, path: &Path, report: &Report) -> Result<(), FileError> {
    stream_atomically(path, |file| format.write(report, file))
}

pub(super) fn stopped_by(error: &Error) -> Report {
    Report::stopped(match error {
        Error::Interrupted => StopReason::Interrupted,
        _ => StopReason::Error(error.to_string()),
    })
}

/// For a command line that clap refused. Any word that names no report may be an input.
pub(super) fn replace_those_among(arguments: &[OsString], error: String) {
    let commands = ["run", "verify", "diff", "report", "explain", "launch"];
    if !arguments.get(1).is_some_and(|word| commands.iter().any(|command| word == command)) {
        return;
    }
    let (mut files, mut others) = (Vec::new(), Vec::new());
    let mut words = arguments.iter().map(|word| word.as_bytes()).peekable();
    let path = |word: &[u8]| PathBuf::from(OsStr::from_bytes(word));
    while let Some(word) = words.next() {
        let (flag, attached) = split_once(word, b'=').map_or((word, None), |(a, b)| (a, Some(b)));
        match lossy(flag).strip_prefix("--").and_then(|name| name.parse::<ReportFormat>().ok()) {
            Some(format) => {
                let value = attached.or_else(|| words.next_if(|next| !next.starts_with(b"-")));
                files.extend(value.map(|value| (format, path(value))));
            }
            None => {
                let after_at = split_once(word, b'@').map(|(_, file)| file);
                others.extend([Some(word), attached, after_at].into_iter().flatten().map(path));
            }
        }
    }
    let report = Report::stopped(StopReason::Error(error.trim_end().to_owned()));
    let guard = Guard::of(others);
    ReportFiles(files).write_where(&report, |path| !guard.protects(path));
    if arguments.iter().any(|word| word == "--github") {
        let _error_is_printed_anyway = print_verbatim(&github::annotations(&report));
    }
}
