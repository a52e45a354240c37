//! The folder that `hunt` fills, and what it shows as it goes.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use serde::Serialize;

use super::{BOLD, ReportFormat, bundle, left_out, print, progress, status_style};
use crate::model::{Certainty, PartialCell, Report, Status, ToolchainInfo};
use crate::support::error::FileError;
use crate::support::files::{ensure_writable, read_text, write_atomically};
use crate::support::text::{counted, shortened};
use crate::workflows::Error;
use crate::workflows::hunt::{Bug, CampaignLog, Totals};
use crate::workflows::triage::Findings;

const INDEX: &str = "findings.json";
const SCHEMA: u32 = 1;
/// Of a bug's other reduced forms.
const FORMS_LISTED: usize = 12;
/// Where there is no terminal for the bar, a line is printed this often.
const SECONDS_BETWEEN_LINES: f64 = 30.0;

pub(crate) struct HuntFolder {
    folder: PathBuf,
    toolchain: ToolchainInfo,
    seed: u64,
    bar: ProgressBar,
    /// Those whose bundles have been written.
    kept: Vec<String>,
    pub totals: Totals,
    pub new: usize,
    known: usize,
    last_line: f64,
}

#[derive(Serialize)]
struct HuntIndex<'a> {
    schema: u32,
    toolchain: &'a ToolchainInfo,
    seed: u64,
    #[serde(flatten)]
    totals: &'a Totals,
    findings: Vec<BugRecord<'a>>,
    known: Vec<BugRecord<'a>>,
}

/// docs/hunt.md explains each field.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct BugRecord<'a> {
    folder: &'a str,
    cause: &'a str,
    deviation: Option<&'a str>,
    status: Status,
    /// The tool that is at fault.
    stage: &'static str,
    certainty: Option<Certainty>,
    #[serde(flatten)]
    cell: NamedCell<'a>,
    programs: usize,
    message: String,
    other_forms: Vec<OtherForm<'a>>,
}

#[derive(Serialize)]
struct OtherForm<'a> {
    #[serde(flatten)]
    cell: NamedCell<'a>,
    ir: &'a str,
    message: String,
}

/// Its name, beside its parts.
#[derive(Serialize)]
struct NamedCell<'a> {
    cell: String,
    #[serde(flatten)]
    parts: &'a PartialCell,
}

impl<'a> From<&'a PartialCell> for NamedCell<'a> {
    fn from(parts: &'a PartialCell) -> Self {
        Self { cell: parts.to_string(), parts }
    }
}

impl<'a> From<&'a Bug> for BugRecord<'a> {
    fn from(bug: &'a Bug) -> Self {
        let others = bug.forms.iter().skip(1).take(FORMS_LISTED);
        Self {
            folder: &bug.folder,
            cause: &bug.cause,
            deviation: bug.deviation.as_deref(),
            status: bug.result.status(),
            stage: if bug.is_opts { "opt" } else { "llc" },
            certainty: bug.result.outcome.wrong_value().and_then(|wrong| wrong.certainty),
            cell: (&bug.result.subject.cell).into(),
            programs: bug.programs,
            message: bug.result.message(),
            other_forms: others
                .map(|it| OtherForm {
                    cell: (&it.result.subject.cell).into(),
                    ir: &it.text,
                    message: it.result.message(),
                })
                .collect(),
        }
    }
}

impl HuntFolder {
    /// The folder has to be empty, or be that of a campaign which found nothing.
    pub fn ensure_free(folder: &Path) -> Result<(), FileError> {
        let is_index = |path: &Path| {
            path.ends_with(INDEX) && read_text(path).is_ok_and(|it| ReportFormat::has_written(&it))
        };
        let mut entries =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        if let Some(other) = entries.find(|path| !is_index(path)) {
            let name = other.file_name().unwrap_or_default().display();
            return Err(FileError::new(
                folder,
                format!("the folder holds other files, such as {name}"),
            ));
        }
        ensure_writable(&folder.join(INDEX))
    }

    pub fn start(folder: &Path, toolchain: ToolchainInfo, seed: u64) -> Result<Self, FileError> {
        let (folder, bar) = (folder.to_owned(), progress::bar("{elapsed} {wide_msg}", 0));
        let (kept, totals) = Default::default();
        let started =
            Self { folder, toolchain, seed, bar, kept, totals, new: 0, known: 0, last_line: 0.0 };
        started.write_index(&[]).map(|()| started)
    }

    /// An interrupt may come between finding a bug and writing its bundle.
    fn write_index(&self, bugs: &[Bug]) -> Result<(), FileError> {
        let kept = bugs.iter().filter(|bug| self.kept.contains(&bug.folder));
        let entries =
            kept.map(BugRecord::from).sorted_by_key(|it| it.certainty.unwrap_or_default());
        let (known, findings) = entries.partition(|entry| entry.deviation.is_some());
        let Self { toolchain, seed, totals, .. } = self;
        let (path, index) = (
            self.folder.join(INDEX),
            HuntIndex { schema: SCHEMA, toolchain, seed: *seed, totals, findings, known },
        );
        let text = serde_json::to_string_pretty(&index).map_err(|it| FileError::new(&path, it))?;
        write_atomically(&path, (text + "\n").as_bytes())
    }

    fn status_line(&self) -> String {
        let Totals { programs, instructions, seconds, .. } = self.totals;
        format!(
            "{}, {:.0} a second; {} covered; {}, {}",
            counted(programs, "program"),
            programs as f64 / seconds.max(0.001),
            counted(instructions, "instruction"),
            counted(self.new, "finding"),
            counted(self.known, "known deviation"),
        )
    }

    /// The last lines.
    pub fn summary(&self) -> String {
        self.bar.finish_and_clear();
        let Totals { unverified, unexamined, .. } = self.totals;
        format!(
            "\n{BOLD}{}{BOLD:#}\nWithout a verdict: {}. Not examined: {}.\n{}wrote {}\n",
            self.status_line(),
            counted(unverified, "program"),
            counted(unexamined, "failure"),
            left_out(&self.totals.left_out),
            self.folder.join(INDEX).display()
        )
    }
}

impl CampaignLog for HuntFolder {
    fn note(&mut self, totals: &Totals, bugs: &[Bug]) -> Result<(), Error> {
        self.totals = totals.clone();
        self.bar.set_message(self.status_line());
        if self.bar.is_hidden() && totals.seconds >= self.last_line + SECONDS_BETWEEN_LINES {
            self.last_line = totals.seconds;
            print(&format!("{:.0} s: {}\n", totals.seconds, self.status_line()))?;
        }
        Ok(self.write_index(bugs)?)
    }

    fn keep(&mut self, bug: &Bug, findings: &Findings) -> Result<(), Error> {
        let (folder, report) = (
            self.folder.join(&bug.folder),
            Report::new(self.toolchain.clone(), vec![bug.result.clone()]),
        );
        bundle::write(&folder, findings, &report)?;
        self.kept.push(bug.folder.clone());
        let (style, word, count) = match bug.deviation {
            Some(_) => (status_style(Status::Known), "known", &mut self.known),
            None => (status_style(Status::Fail), "FOUND", &mut self.new),
        };
        *count += 1;
        let (cause, cell) =
            (shortened(bug.deviation.as_ref().unwrap_or(&bug.cause), 80), &bug.result.subject.cell);
        let line = format!("{style}{word}{style:#} {cause} in {cell}: {}\n", folder.display());
        Ok(self.bar.suspend(|| print(&line))?)
    }
}
