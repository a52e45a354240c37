//! `gfxcheck report`.

use std::path::PathBuf;

use super::CommandExit;
use super::guard::Guard;
use super::output::OutputFlags;
use crate::reports::json;
use crate::tools::blocking::off_workers;
use crate::workflows::Error;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::merge::merge;

#[derive(clap::Args)]
pub(super) struct ReportArguments {
    /// Files written by --json: one run, or all the shards of one
    #[arg(required = true, value_name = "RESULTS.json")]
    results: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
}

pub(super) async fn run(
    arguments: ReportArguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let ReportArguments { results, output } = arguments;
    let merged = off_workers(move |_| {
        let reports = results.iter().map(|path| Ok((path.as_path(), json::read(path)?)));
        reports.collect::<Result<_, _>>().and_then(merge)
    });
    output.reports.write_around(guard, interrupt, async { output.deliver(merged.await?) }).await
}
