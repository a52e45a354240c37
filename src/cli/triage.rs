//! The flags of `gfxcheck triage`, and the test that it gives to llvm-reduce.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::CommandExit;
use super::flags::{ClangFlags, Execution, MatrixFlags, SearchFlags, parse_seconds};
use super::guard::Guard;
use super::pins::PinFlags;
use crate::model::{Judgement, Status};
use crate::reports::{bundle, print, print_error};
use crate::support::error::FileError;
use crate::support::files::read_text;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::triage::{InterestingnessTest, ToolchainSet, Triaged, triage};
use crate::workflows::{CheckRequest, Error};

#[derive(clap::Args)]
pub(super) struct TriageArguments {
    /// IR, bitcode, OpenCL or HIP, a lit test, a file of a suite, or a folder
    file: PathBuf,
    /// The folder for the report. It has to be new, empty, or an earlier report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The llc to examine. Repeat it to name the versions to try [default: all installed]
    #[arg(long, env = "GFXCHECK_LLC", value_name = "PATH")]
    llc: Vec<OsString>,
    /// How long the reduction may take; its best result so far is kept
    #[arg(long, value_name = "SECONDS", default_value = "45", value_parser = parse_seconds)]
    reduce_timeout: Duration,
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
    arguments: TriageArguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let TriageArguments {
        file,
        out,
        llc,
        reduce_timeout,
        selection,
        search,
        launch,
        clang,
        execution,
    } = arguments;
    if !file.exists() {
        return Err(FileError::new(&file, "triage needs one file or folder").into());
    }
    let _claim = guard.claim_folder(&out, bundle::ensure_free)?;
    let (selection, search, clang_flags) =
        (selection.into(), launch.applied_to(search.into())?, clang.into());
    let request = CheckRequest {
        names: vec![file],
        selection,
        search,
        clang_flags,
        ..CheckRequest::default()
    };
    let toolchains =
        ToolchainSet::of(llc.iter().filter(|llc| !llc.is_empty()).map(Path::new)).await?;
    let Triaged { report, findings } =
        triage(&execution.setup(interrupt), &toolchains, &request, reduce_timeout).await?;
    let Some(findings) = findings else { return explain_no_finding(&report.results) };
    bundle::write(&out, &findings, &report)?;
    print(&bundle::summary(&out, &findings))?;
    if findings.problem.llc_arguments.is_empty() {
        print_error(&format!(
            "warning: repro.sh cannot repeat this: {}\n",
            bundle::NO_LONE_COMPILE
        ));
    }
    Ok(CommandExit::AsExpected)
}

fn explain_no_finding(results: &[Judgement]) -> Result<CommandExit, Error> {
    let passed = results.iter().filter(|result| result.status() == Status::Pass).count();
    print(&format!(
        "nothing to triage: {passed} of {} results pass, \
         and none shows a crash, a mismatch or a wrong value\n",
        results.len()
    ))?;
    let worst = results.iter().rev().max_by_key(|result| result.status());
    if let Some(result) = worst.filter(|result| result.status() != Status::Pass) {
        print(&format!("{}: {}: {}\n", result.status(), result.subject, result.message()))?;
    }
    let is_all_well = passed > 0 && !results.iter().any(|result| result.status().is_failure());
    Ok(if is_all_well { CommandExit::AsExpected } else { CommandExit::Unusable })
}

#[derive(clap::Args)]
pub(super) struct SameFailureArguments {
    #[arg(value_name = "ASSIGNMENT")]
    test: PathBuf,
    candidate: PathBuf,
}

pub(super) async fn same_failure(arguments: SameFailureArguments) -> Result<CommandExit, Error> {
    let test: InterestingnessTest = serde_json::from_str(&read_text(&arguments.test)?)
        .map_err(|error| FileError::new(&arguments.test, error))?;
    let is_kept = test.accepts(&read_text(&arguments.candidate)?).await;
    Ok(if is_kept { CommandExit::AsExpected } else { CommandExit::CheckFailed })
}
