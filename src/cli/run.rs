//! The flags of `gfxcheck run`.

use super::Exit;
use super::batch::BatchFlags;
use super::flags::{Execution, Llc, MatrixFlags, MlirFlags, Names, SearchFlags};
use super::guard::Guard;
use super::output::Output;
use crate::model::Check;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::{self, Error, Request, Selection};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    selection: MatrixFlags,
    /// The checks to make [default: all]
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    checks: Vec<Check>,
    /// Only these RUN lines of each file, counted from 1
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    run_line: Vec<usize>,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    mlir: MlirFlags,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    output: Output,
}

pub(super) async fn run(
    arguments: Arguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<Exit, Error> {
    let Arguments { checks, run_line: run_lines, llc, execution, batch, output, .. } = arguments;
    let request = Request {
        names: arguments.names.names,
        selection: Selection { checks, run_lines, ..arguments.selection.into() },
        search: arguments.search.into(),
        mlir: arguments.mlir.into(),
        ..Request::default()
    };
    let command = async {
        let bench = execution.setup(interrupt).workbench(llc.path()).await;
        let run = async |bench: &_, batch: &_| workflows::run::run(bench, &request, batch).await;
        batch.conclude(bench, &output, run).await
    };
    output.reports.attend(guard, interrupt, command).await
}
