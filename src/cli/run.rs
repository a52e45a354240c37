//! The flags of `gfxcheck run`.

use super::CommandExit;
use super::batch::BatchFlags;
use super::flags::{Execution, LlcFlags, MatrixFlags, MlirFlags, NameArguments, SearchFlags};
use super::guard::Guard;
use super::output::OutputFlags;
use crate::model::Check;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::{self, CheckRequest, Error, Selection};

#[derive(clap::Args)]
pub(super) struct RunArguments {
    #[command(flatten)]
    names: NameArguments,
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
    llc: LlcFlags,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub(super) async fn run(
    arguments: RunArguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let RunArguments { checks, run_line: run_lines, llc, execution, batch, output, .. } = arguments;
    let request = CheckRequest {
        names: arguments.names.names,
        selection: Selection { checks, run_lines, ..arguments.selection.into() },
        search: arguments.search.into(),
        mlir: arguments.mlir.into(),
        ..CheckRequest::default()
    };
    let command = async {
        let context = execution.setup(interrupt).context(llc.path()).await;
        let run =
            async |context: &_, batch: &_| workflows::run::run(context, &request, batch).await;
        batch.conclude(context, &output, run).await
    };
    output.reports.write_around(guard, interrupt, command).await
}
