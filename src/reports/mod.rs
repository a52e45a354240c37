//! Shows results. Every reporter reads the same data.

pub(crate) mod bundle;
pub(crate) mod comparison;
pub(crate) mod explanation;
mod failures;
pub(crate) mod github;
mod html;
pub(crate) mod hunt;
pub(crate) mod json;
mod junit;
mod markdown;
mod overview;
pub(crate) mod progress;
pub(crate) mod review;
mod style;
mod table;
pub(crate) mod terminal;

pub(crate) use style::{BOLD, DIM, print, print_error, print_verbatim, status_style};

use crate::model::Report;

/// The kinds of file that a report can be written as, each named as its flag is.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Format {
    Json,
    Html,
    Junit,
    Markdown,
}

impl Format {
    /// Whether a file starts as a report in one of the formats does.
    pub fn has_written(contents: &str) -> bool {
        let starts = ["{\n  \"schema\":", "<!doctype html>", "<?xml", "## gfxcheck"];
        starts.iter().any(|start| contents.starts_with(start))
    }

    pub fn render(self, report: &Report) -> Result<String, Box<dyn std::error::Error>> {
        Ok(match self {
            Self::Json => json::render(report)?,
            Self::Html => html::render(report)?,
            Self::Junit => junit::render(report)?,
            Self::Markdown => markdown::summary(report),
        })
    }
}
