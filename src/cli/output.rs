//! Where results go. Every way in which a command with reports can end passes through here.

use super::guard::Guard;
use super::{CommandExit, report_files};
use crate::model::{Gates, Report};
use crate::reports::terminal::{self, View};
use crate::reports::{github, print, print_verbatim};
use crate::workflows::Error;
use crate::workflows::interrupt::Interrupt;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct ReportFlags {
    /// Fail if fewer of the results than this get a verdict
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_decided: Option<f64>,
    #[command(flatten)]
    files: report_files::ReportFileFlags,
    /// Also print failures as annotations for GitHub Actions
    #[arg(long)]
    github: bool,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.filter(|percent| (0.0..=100.0).contains(percent)).ok_or("expected 0 to 100")
}

impl ReportFlags {
    /// Runs a command that ends by calling `deliver`. If it does not get there, each report says
    /// why. `inputs` are the files that the command line names.
    pub async fn write_around(
        &self,
        guard: &Guard,
        interrupt: &Interrupt,
        command: impl Future<Output = Result<CommandExit, Error>>,
    ) -> Result<CommandExit, Error> {
        self.files.files().write_around(guard, interrupt, command).await.inspect_err(|error| {
            let _error_is_printed_anyway = self.annotate(&report_files::stopped_by(error));
        })
    }

    pub fn deliver(
        &self,
        mut report: Report,
        for_terminal: impl FnOnce(&Report) -> String,
    ) -> Result<CommandExit, Error> {
        report.gates = report.gates.and(Gates { strict: false, min_decided: self.min_decided });
        self.files.files().write(&report)?;
        self.annotate(&report)?;
        print(&for_terminal(&report))?;
        Ok(report.verdict().conclusion().into())
    }

    fn annotate(&self, report: &Report) -> Result<(), Error> {
        if self.github {
            print_verbatim(&github::annotations(report))?;
        }
        Ok(())
    }
}

/// For the commands that show results as they are, and not against others.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputFlags {
    /// Show every case in every cell, and every RUN line
    #[arg(long)]
    table: bool,
    /// Show known deviations in full, as failures are
    #[arg(long, short)]
    verbose: bool,
    /// Also fail on known deviations, on gaps, and on anything skipped or unverified
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    pub reports: ReportFlags,
}

impl OutputFlags {
    pub fn deliver(&self, mut report: Report) -> Result<CommandExit, Error> {
        report.gates.strict |= self.strict;
        let view = View { table: self.table, verbose: self.verbose };
        self.reports.deliver(report, |report| terminal::render(report, view))
    }
}
