//! `gfxcheck run`.

use std::collections::BTreeMap;

use super::common::{Execution, Llc, Names};
use super::output::Output;
use super::{Exit, Interrupt};
use crate::error::Error;
use crate::results::{Check, Report};
use crate::run::discover::discover;
use crate::run::{Selection, plan};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    selection: Selection,
    /// The checks to make [default: all]
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    checks: Vec<Check>,
    /// Only these RUN lines of each file, counted from 1
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    run_line: Vec<usize>,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    output: Output,
}

pub(super) async fn run(arguments: Arguments, interrupt: &Interrupt) -> Result<Exit, Error> {
    arguments.output.prepare()?;
    let selection =
        Selection { checks: arguments.checks, run_lines: arguments.run_line, ..arguments.selection };
    let context = arguments.execution.context(arguments.llc.path(), selection).await?;
    let jobs = plan(&context, &discover(&arguments.names.names, &context.targets)?)?;
    let mut finished = BTreeMap::new();
    let work = arguments.execution.execute(jobs, |index, results| drop(finished.insert(index, results)));
    let interrupted = interrupt.guard(work).await.is_err();
    let report =
        Report::new(&context.session.toolchain, finished.into_values().flatten().collect(), interrupted);
    let exit = arguments.output.deliver(&report)?;
    Ok(if interrupted { Exit::Interrupted } else { exit })
}
