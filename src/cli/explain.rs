//! The flags of `gfxcheck explain`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::CommandExit;
use super::flags::{ClangFlags, Execution, MatrixFlags, SearchFlags};
use super::guard::Guard;
use super::pins::PinFlags;
use super::report_files::ReportFiles;
use crate::reports::{explanation, print};
use crate::support::error::FileError;
use crate::support::files::write_atomically;
use crate::workflows::explain::{ComparisonVerdict, FunctionComparison, explain};
use crate::workflows::interrupt::Interrupt;
use crate::workflows::{CheckRequest, Error};

#[derive(clap::Args)]
pub(super) struct ExplainArguments {
    /// LLVM IR, bitcode, OpenCL or HIP files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// The llc to use. Give it twice to compare two [default: the newest found]
    #[arg(long, env = "GFXCHECK_LLC", value_name = "PATH")]
    llc: Vec<OsString>,
    /// Also write the comparisons to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    selection: MatrixFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    launch: PinFlags,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    execution: Execution,
}

pub(super) async fn run(
    arguments: ExplainArguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let files = ReportFiles::json(arguments.json.as_deref());
    files.write_around(guard, interrupt, compare(arguments, interrupt)).await
}

async fn compare(arguments: ExplainArguments, interrupt: &Interrupt) -> Result<CommandExit, Error> {
    let ExplainArguments { files, llc, json, selection, search, launch, clang, execution } =
        arguments;
    let request = CheckRequest {
        names: files,
        selection: selection.into(),
        search: launch.applied_to(search.into())?,
        clang_flags: clang.into(),
        ..CheckRequest::default()
    };
    let (setup, mut contexts) = (execution.setup(interrupt), Vec::new());
    for llc in llc.iter().filter(|llc| !llc.is_empty()) {
        contexts.push(setup.context(Some(Path::new(llc))).await?);
    }
    if contexts.is_empty() {
        contexts.push(setup.context(None).await?);
    }
    let explained = explain(&contexts, request).await?;
    if let Some(path) = &json {
        let text = explanation::json(&explained).map_err(|error| FileError::new(path, error))?;
        write_atomically(path, text.as_bytes())?;
    }
    print(&explanation::render(&explained))?;
    Ok(exit_of(&explained.comparisons))
}

fn exit_of(comparisons: &[FunctionComparison]) -> CommandExit {
    let verdicts = || comparisons.iter().map(|comparison| &comparison.verdict);
    if verdicts().any(|verdict| {
        matches!(
            verdict,
            ComparisonVerdict::Wrong { .. } | ComparisonVerdict::Faulty { is_pinned: true, .. }
        )
    }) {
        CommandExit::CheckFailed
    } else if verdicts().all(|verdict| matches!(verdict, ComparisonVerdict::Unverified(_))) {
        CommandExit::Unusable
    } else {
        CommandExit::AsExpected
    }
}
