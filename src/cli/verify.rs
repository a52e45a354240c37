//! The flags of `gfxcheck verify`.

use std::path::PathBuf;

use num_bigint::BigUint;

use super::Exit;
use super::batch::BatchFlags;
use super::flags::{ClangFlags, Execution, Llc, MatrixFlags, SearchFlags};
use super::output::Output;
use crate::model::{Recording, Replay, Search};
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
    /// Try only these arguments: one bit pattern in hex for each, as in a witness
    #[arg(long, value_name = "BITS", value_delimiter = ',', value_parser = parse_bits)]
    inputs: Option<Vec<BigUint>>,
    /// Try only this launch, with its memory: the `replay` of a witness
    #[arg(long, value_name = "JSON", conflicts_with = "inputs")]
    replay: Option<Recording>,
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

fn parse_bits(text: &str) -> Result<BigUint, &'static str> {
    BigUint::parse_bytes(text.trim().trim_start_matches("0x").as_bytes(), 16)
        .ok_or("expected a bit pattern in hex, such as 0x3c00")
}

pub(super) async fn run(arguments: Arguments, interrupt: &Interrupt) -> Result<Exit, Error> {
    let Arguments { asm, llc, execution, batch, output, .. } = arguments;
    let replay = arguments.inputs.map(Replay::Arguments).or(arguments.replay.map(Replay::Launch));
    let request = Request {
        names: arguments.files,
        selection: arguments.selection.into(),
        search: Search { replay, ..arguments.search.into() },
        clang_flags: arguments.clang.into(),
        ..Request::default()
    };
    let inputs =
        [&request.names[..], asm.as_slice(), llc.path().map(Into::into).as_slice()].concat();
    let command = async {
        let bench = execution.setup(interrupt).workbench(llc.path()).await;
        let verify =
            async |bench: &_, batch: &_| verify(bench, request, asm.as_deref(), batch).await;
        batch.conclude(bench, &output, verify).await
    };
    output.reports.attend(&inputs, interrupt, command).await
}
