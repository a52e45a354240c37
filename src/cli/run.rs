//! `gfxcheck run`.

use std::sync::Arc;

use super::batch::Batch;
use super::common::{Execution, Llc, Names};
use super::output::Output;
use super::{Exit, Interrupt};
use crate::judges::numeric::Search;
use crate::model::results::Check;
use crate::support::error::Error;
use crate::workflows::run::discover::discover;
use crate::workflows::run::lowering::{MlirOptions, lower};
use crate::workflows::run::{Selection, plan};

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
    search: Search,
    #[command(flatten)]
    mlir: MlirOptions,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    output: Output,
}

pub(super) async fn run(arguments: Arguments, interrupt: &Interrupt) -> Result<Exit, Error> {
    arguments.output.prepare()?;
    let selection = Selection {
        checks: arguments.checks,
        run_lines: arguments.run_line,
        ..arguments.selection
    };
    let context = match arguments
        .execution
        .context(arguments.llc.path(), selection, arguments.search)
        .await
    {
        Ok(context) => Arc::new(context),
        Err(error) => return arguments.batch.skip_if_unusable(error),
    };
    let mut inputs = discover(&arguments.names.names, &context.targets)?;
    lower(&context, &mut inputs, &arguments.mlir).await?;
    let jobs = plan(&context, &inputs)?;
    arguments
        .batch
        .run(&context, &inputs, jobs, &arguments.execution, &arguments.output, interrupt)
        .await
}
