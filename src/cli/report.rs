//! `gfxcheck report`.

use std::path::PathBuf;

use super::Exit;
use super::output::Output;
use crate::reports::json;
use crate::workflows::Error;
use crate::workflows::merge::merge;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files written by --json: one run, or all the shards of one
    #[arg(required = true, value_name = "RESULTS.json")]
    results: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(mut arguments: Arguments) -> Result<Exit, Error> {
    arguments.output.prepare()?;
    let reports: Vec<_> = arguments
        .results
        .iter()
        .map(|path| Ok((path.as_path(), json::read(path)?)))
        .collect::<Result<_, Error>>()?;
    if reports.iter().any(|(_, report)| report.shard.as_ref().is_some_and(|shard| shard.strict)) {
        arguments.output.make_strict();
    }
    arguments.output.deliver(&merge(reports)?)
}
