//! `gfxcheck report`.

use std::path::PathBuf;

use super::Exit;
use super::output::Output;
use crate::error::Error;
use crate::results::Report;
use crate::results::merge::merge;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files written by --json: one run, or all the shards of one
    #[arg(required = true, value_name = "RESULTS.json")]
    results: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Error> {
    arguments.output.prepare()?;
    let reports = arguments
        .results
        .iter()
        .map(|path| Ok((path.as_path(), Report::read(path)?)))
        .collect::<Result<_, Error>>()?;
    arguments.output.deliver(&merge(reports)?)
}
