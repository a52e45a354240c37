//! Shows results. Every reporter reads the same data.

pub(crate) mod bundle;
mod changed;
pub(crate) mod comparison;
mod costs;
pub(crate) mod explanation;
mod failures;
mod gaps;
pub(crate) mod github;
mod html;
pub(crate) mod hunt;
pub(crate) mod json;
mod junit;
mod kernel_faults;
pub(crate) mod launched;
mod markdown;
mod overview;
pub(crate) mod progress;
pub(crate) mod review;
mod style;
mod table;
pub(crate) mod terminal;
mod upgrade;
mod workflow_commands;

use std::io::{self, Write};

pub(crate) use style::{BOLD, DIM, print, print_error, print_verbatim, status_style};

use crate::model::Report;

/// The kinds of file that a report can be written as, each named as its flag is.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ReportFormat {
    Json,
    Html,
    Junit,
    Markdown,
}

impl ReportFormat {
    /// Whether a file starts as a report in one of the formats does.
    pub fn has_written(contents: &str) -> bool {
        let starts = ["{\n  \"schema\":", "<!doctype html>", "<?xml", "## gfxcheck"];
        starts.iter().any(|start| contents.starts_with(start))
    }

    pub fn write(self, report: &Report, to: &mut impl Write) -> io::Result<()> {
        let text = match self {
            Self::Json => return json::write(report, to),
            Self::Html => html::render(report)?,
            Self::Junit => junit::render(report).map_err(io::Error::other)?,
            Self::Markdown if report.baseline.is_some() && !report.results.is_empty() => {
                upgrade::markdown(report)
            }
            Self::Markdown => markdown::summary(report),
        };
        to.write_all(text.as_bytes())
    }
}

/// A line for each file, which is named with its reason.
fn left_out(files: &[String]) -> String {
    files.iter().map(|file| format!("left out: {file}\n")).collect()
}
