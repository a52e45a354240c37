//! The flags of `gfxcheck launch`.

use std::path::PathBuf;

use itertools::Itertools;

use super::CommandExit;
use super::command_line::CommandLine;
use super::flags::{ClangFlags, Execution, LlcFlags, MatrixFlags};
use super::guard::Guard;
use super::pins::parse_sizes;
use super::report_files::ReportFiles;
use crate::model::{Closeness, LaunchAnswer, LaunchArgument};
use crate::reports::progress::workgroup_meter;
use crate::reports::{launched, print};
use crate::support::error::FileError;
use crate::support::files::{ensure_writable, write_atomically};
use crate::workflows::Error;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::launch::{BufferFile, LaunchReport, LaunchRequest, launch};

#[derive(clap::Args)]
pub(super) struct LaunchArguments {
    /// LLVM IR, bitcode, OpenCL or HIP, or a listing, a code object or a host program
    file: PathBuf,
    /// Run this listing, code object or host program instead of llc's code
    #[arg(long, value_name = "FILE")]
    asm: Option<PathBuf>,
    /// Launch this many workgroups
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_sizes)]
    grid: [u32; 3],
    /// Launch workgroups of this size [default: the one that the kernel requires]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_sizes)]
    workgroup: Option<[u32; 3]>,
    /// Give a parameter: n=100, or a buffer as a=@a.npy, out=f32[1024] (unset) or x=f32[64]=1,2
    #[arg(long, value_name = "NAME=VALUE")]
    arg: Vec<LaunchArgument<PathBuf>>,
    /// Give each workgroup this much dynamic LDS [default: what Triton's options say]
    #[arg(long, value_name = "BYTES")]
    dynamic_lds: Option<u64>,
    /// Write a buffer to a .npy file, or as raw bytes to any other
    #[arg(long, value_name = "NAME=FILE", help_heading = "Output")]
    save: Vec<BufferFile>,
    /// Compare a buffer with this reference, as numpy.allclose does
    #[arg(long, value_name = "NAME=FILE", help_heading = "Output")]
    expect: Vec<BufferFile>,
    /// The relative tolerance of --expect
    #[arg(long, value_name = "NUMBER", default_value = "1e-5", help_heading = "Output")]
    #[arg(value_parser = parse_tolerance)]
    rtol: f64,
    /// The absolute tolerance of --expect
    #[arg(long, value_name = "NUMBER", default_value = "1e-8", help_heading = "Output")]
    #[arg(value_parser = parse_tolerance)]
    atol: f64,
    /// Also write the findings to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    json: Option<PathBuf>,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    selection: MatrixFlags,
    #[command(flatten)]
    llc: LlcFlags,
    #[command(flatten)]
    execution: Execution,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or("expected a number from 0 up")
}

pub(super) async fn run(
    arguments: LaunchArguments,
    line: &CommandLine,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let (files, guard) = (ReportFiles::json(arguments.json.as_deref()), line.guard());
    let command = async {
        ensure_savable(&arguments, &guard)?;
        let request = LaunchRequest {
            file: arguments.file,
            assembly: arguments.asm,
            selection: line.for_one_cell(arguments.selection.into()),
            clang_flags: arguments.clang.into(),
            grid: arguments.grid,
            workgroup: arguments.workgroup,
            dynamic_lds: arguments.dynamic_lds,
            arguments: arguments.arg,
            saves: arguments.save,
            references: arguments.expect,
            closeness: Closeness { relative: arguments.rtol, absolute: arguments.atol },
            meter: workgroup_meter,
        };
        let context = arguments.execution.setup(interrupt).context(arguments.llc.path()).await?;
        let report = launch(&context, request).await?;
        if let Some(path) = &arguments.json {
            let text = launched::json(&report).map_err(|error| FileError::new(path, error))?;
            write_atomically(path, text.as_bytes())?;
        }
        print(&launched::render(&report))?;
        Ok(exit_of(&report))
    };
    files.write_around(&guard, interrupt, command).await
}

fn ensure_savable(arguments: &LaunchArguments, guard: &Guard) -> Result<(), FileError> {
    let paths = arguments.save.iter().map(|file| &file.path);
    let mut all = paths.clone().chain(&arguments.json);
    if let Some(twice) = all.by_ref().duplicates_by(|it| std::path::absolute(it).ok()).next() {
        return Err(FileError::new(twice, "two outputs would be written to this file"));
    }
    paths.into_iter().try_for_each(|path| match guard.protects_from_buffer(path) {
        true => Err(FileError::new(path, "--save would overwrite this input; name another file")),
        false => ensure_writable(path),
    })
}

fn exit_of(LaunchReport { findings, comparisons, .. }: &LaunchReport) -> CommandExit {
    match findings.answer() {
        LaunchAnswer::KernelFault | LaunchAnswer::WrongCode => CommandExit::CheckFailed,
        _ if findings.abort.is_some() => CommandExit::Unusable,
        _ if comparisons.iter().any(|it| it.mismatches > 0) => CommandExit::CheckFailed,
        _ => CommandExit::AsExpected,
    }
}
