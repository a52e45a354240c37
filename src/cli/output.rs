//! Where results go, and the exit code that they come to.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Exit;
use crate::model::{Conclusion, Report};
use crate::reports::terminal::View;
use crate::reports::{ci, html, json, markdown, print, terminal};
use crate::support::error::FileError;
use crate::support::files::{ensure_writable, write_atomically};
use crate::workflows::Error;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Files {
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

impl Files {
    /// Refuses an unwritable path before the work starts.
    pub fn prepare(&self) -> Result<(), FileError> {
        let mut seen = HashSet::new();
        [&self.json, &self.html, &self.junit, &self.markdown].into_iter().flatten().try_for_each(
            |path| {
                let is_stream = path.metadata().is_ok_and(|file| !file.is_file());
                if !seen.insert(std::path::absolute(path).ok()) && !is_stream {
                    return Err(FileError::new(path, "two reports would be written to this file"));
                }
                ensure_writable(path)
            },
        )
    }

    pub fn write(&self, report: &Report, strict: bool) -> Result<(), FileError> {
        write(self.json.as_ref(), || json::render(report))?;
        write(self.html.as_ref(), || html::render(report, strict))?;
        write(self.junit.as_ref(), || ci::junit(report, strict))?;
        write(self.markdown.as_ref(), || {
            Ok::<_, std::convert::Infallible>(markdown::summary(report, strict))
        })
    }
}

fn write<E: std::error::Error>(
    path: Option<&PathBuf>,
    render: impl FnOnce() -> Result<String, E>,
) -> Result<(), FileError> {
    let Some(path) = path else { return Ok(()) };
    write_atomically(path, render().map_err(|error| FileError::new(path, error))?.as_bytes())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// Show every case in every cell, and every RUN line
    #[arg(long)]
    table: bool,
    /// Show known deviations in full, as failures are
    #[arg(long, short)]
    verbose: bool,
    /// Also fail on known deviations, and on anything skipped or unverified
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    files: Files,
    /// Also print failures as annotations for GitHub Actions
    #[arg(long)]
    github: bool,
}

impl Output {
    pub fn prepare(&self) -> Result<(), FileError> {
        self.files.prepare()
    }

    pub fn is_strict(&self) -> bool {
        self.strict
    }

    pub fn make_strict(&mut self) {
        self.strict = true;
    }

    pub fn deliver(&self, report: &Report) -> Result<Exit, Error> {
        self.files.write(report, self.strict)?;
        if self.github {
            print(&ci::github_annotations(report))?;
        }
        let view = View { table: self.table, verbose: self.verbose, strict: self.strict };
        print(&terminal::render(report, view))?;
        Ok(match report.conclusion(self.strict) {
            Conclusion::AsExpected => Exit::AsExpected,
            Conclusion::Failed => Exit::CheckFailed,
            // Other shards may have had all that can be checked. `report` judges the whole.
            Conclusion::NothingChecked if report.shard.is_some() => Exit::AsExpected,
            Conclusion::NothingChecked | Conclusion::Incomplete => Exit::Unusable,
        })
    }
}
