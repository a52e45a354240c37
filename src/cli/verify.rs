//! The flags of `gfxcheck verify`.

use std::path::PathBuf;

use super::Exit;
use super::batch::BatchFlags;
use super::flags::{ClangFlags, Execution, Llc, MatrixFlags, SearchFlags};
use super::launch::LaunchFlags;
use super::output::Output;
use crate::model::{Exhaustion, Search};
use crate::reports::progress::input_meter;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::verify::verify;
use crate::workflows::{Error, Request};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR, bitcode, OpenCL or HIP files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Check this listing, object or .hsaco instead of llc's code. The cell defaults to ieee, sdag
    #[arg(long, value_name = "FILE")]
    asm: Option<PathBuf>,
    /// Check each lit test in the configurations that its RUN lines name
    #[arg(long, conflicts_with_all = ["asm", "wave"])]
    run_lines: bool,
    /// Try every input of a function that has at most 32 bits of them
    #[arg(long, conflicts_with_all = ["inputs", "replay"])]
    exhaustive: bool,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    selection: MatrixFlags,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    output: Output,
}

pub(super) async fn run(arguments: Arguments, interrupt: &Interrupt) -> Result<Exit, Error> {
    let Arguments { files, asm, llc, execution, batch, output, .. } = arguments;
    let llc_path = llc.path().map(Into::into);
    let inputs =
        [&files[..], asm.as_slice(), batch.baseline.as_slice(), llc_path.as_slice()].concat();
    let command = async {
        let setup = execution.setup(interrupt);
        let exhaustion = Exhaustion { threads: setup.scheduler.workers, meter: input_meter };
        let exhaustion = arguments.exhaustive.then_some(exhaustion);
        let request = Request {
            names: files,
            selection: arguments.selection.into(),
            search: arguments.launch.directing(Search { exhaustion, ..arguments.search.into() })?,
            clang_flags: arguments.clang.into(),
            follows_run_lines: arguments.run_lines,
            ..Request::default()
        };
        let verify =
            async |bench: &_, batch: &_| verify(bench, request, asm.as_deref(), batch).await;
        batch.conclude(setup.workbench(llc.path()).await, &output, verify).await
    };
    output.reports.attend(&inputs, interrupt, command).await
}
