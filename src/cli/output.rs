//! Where results go, and the exit code that they come to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::common::Execution;
use super::{Exit, Interrupt};
use crate::error::{Error, FileError};
use crate::files::{ensure_writable, write_atomically};
use crate::report::print;
use crate::report::terminal::{self, View};
use crate::results::{CheckResult, Conclusion, Report};
use crate::run::Context;
use crate::run::schedule::Job;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    #[command(flatten)]
    view: View,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Output {
    /// Refuses an unwritable path before the work starts.
    pub fn prepare(&self) -> Result<(), FileError> {
        self.json.iter().try_for_each(|path| ensure_writable(path))
    }

    /// After an interrupt, the results so far are still delivered.
    pub async fn run_and_deliver(
        &self,
        context: &Context,
        jobs: Vec<Job<Vec<CheckResult>>>,
        execution: &Execution,
        interrupt: &Interrupt,
    ) -> Result<Exit, Error> {
        let mut finished = BTreeMap::new();
        let work = execution.execute(jobs, |index, results| drop(finished.insert(index, results)));
        let interrupted = interrupt.guard(work).await.is_err();
        let exit = self.deliver(&Report::new(
            &context.session.toolchain,
            finished.into_values().flatten().collect(),
            interrupted,
        ))?;
        Ok(if interrupted { Exit::Interrupted } else { exit })
    }

    pub fn deliver(&self, report: &Report) -> Result<Exit, Error> {
        if let Some(path) = &self.json {
            let json = serde_json::to_string_pretty(report).map_err(|error| FileError::new(path, error))?;
            write_atomically(path, (json + "\n").as_bytes())?;
        }
        print(&terminal::render(report, self.view));
        Ok(match report.conclusion(self.view.strict) {
            Conclusion::AsExpected => Exit::AsExpected,
            Conclusion::Failed => Exit::CheckFailed,
            Conclusion::NothingChecked | Conclusion::Incomplete => Exit::Unusable,
        })
    }
}
