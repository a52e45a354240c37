//! The flags of `gfxcheck verify`.

use std::path::PathBuf;

use super::CommandExit;
use super::batch::BatchFlags;
use super::command_line::CommandLine;
use super::flags::{ClangFlags, Execution, LlcFlags, MatrixFlags, SearchFlags};
use super::output::OutputFlags;
use super::pins::PinFlags;
use crate::model::{Exhaustion, Search};
use crate::reports::progress::input_meter;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::verify::verify;
use crate::workflows::{CheckRequest, Error};

#[derive(clap::Args)]
pub(super) struct VerifyArguments {
    /// LLVM IR, bitcode, OpenCL or HIP files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Check this listing, code object or host program instead of llc's code
    #[arg(long, value_name = "FILE")]
    asm: Option<PathBuf>,
    /// Check each lit test in the configurations that its RUN lines name
    #[arg(long, conflicts_with_all = ["asm", "wave"])]
    run_lines: bool,
    /// Try every input of a function that has at most 32 bits of them
    #[arg(long, conflicts_with_all = ["inputs", "replay"])]
    exhaustive: bool,
    #[command(flatten)]
    launch: PinFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    selection: MatrixFlags,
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
    arguments: VerifyArguments,
    line: &CommandLine,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let VerifyArguments { files, asm, llc, execution, batch, output, .. } = arguments;
    let selection = arguments.selection.into();
    let selection = if asm.is_some() { line.for_one_cell(selection) } else { selection };
    let command = async {
        let setup = execution.setup(interrupt);
        let exhaustion = Exhaustion { threads: setup.scheduler.workers, meter: input_meter };
        let exhaustion = arguments.exhaustive.then_some(exhaustion);
        let request = CheckRequest {
            names: files,
            selection,
            search: arguments
                .launch
                .applied_to(Search { exhaustion, ..arguments.search.into() })?,
            clang_flags: arguments.clang.into(),
            follows_run_lines: arguments.run_lines,
            ..CheckRequest::default()
        };
        let verify =
            async |context: &_, batch: &_| verify(context, request, asm.as_deref(), batch).await;
        batch.conclude(setup.context(llc.path()).await, &output, verify).await
    };
    output.reports.write_around(&line.guard(), interrupt, command).await
}
