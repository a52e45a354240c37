//! The flags of `gfxcheck hunt`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::CommandExit;
use super::flags::{ClangFlags, Execution, LlcFlags, MatrixFlags, SearchFlags, parse_seconds};
use super::guard::Guard;
use crate::model::Shard;
use crate::reports::hunt::HuntFolder;
use crate::reports::print;
use crate::workflows::hunt::{Campaign, Limit, hunt};
use crate::workflows::interrupt::Interrupt;
use crate::workflows::triage::ToolchainSet;
use crate::workflows::{CheckRequest, Error, ToolSetup};

#[derive(clap::Args)]
pub(super) struct HuntArguments {
    /// Mutate the functions of these files and folders [default: generate programs]
    #[arg(value_name = "PATH")]
    files: Vec<PathBuf>,
    /// The folder for the findings. It has to be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How long to go on
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    time: Duration,
    /// Try this many programs instead. The same seed then gives the same findings
    #[arg(long, value_name = "N", conflicts_with = "time")]
    programs: Option<NonZeroUsize>,
    /// Also pass each program through `opt -O2`, and judge that code against the original
    #[arg(long)]
    opt: bool,
    /// Do only the Ith of N parts of the campaign
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    selection: MatrixFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    llc: LlcFlags,
    #[command(flatten)]
    execution: Execution,
}

pub(super) async fn run(
    arguments: HuntArguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let HuntArguments { out, time, programs, shard, llc, execution, .. } = arguments;
    let request = CheckRequest {
        names: arguments.files,
        selection: arguments.selection.into(),
        search: arguments.search.into(),
        clang_flags: arguments.clang.into(),
        ..CheckRequest::default()
    };
    let limit = programs.map_or(Limit::Time(time), |count| Limit::Programs(count.get()));
    let toolchains = ToolchainSet::of(llc.path().into_iter()).await?;
    let _claim = guard.claim_folder(&out, HuntFolder::ensure_free)?;
    let mut folder = HuntFolder::start(&out, toolchains.suspects[0].info(), request.search.seed)?;
    // No program comes twice, and they would push everything else out of the cache.
    let setup = ToolSetup { cache: None, ..execution.setup(interrupt) };
    let campaign = Campaign { request, limit, shard, optimises: arguments.opt };
    let ending = hunt(&setup, &toolchains, &campaign, &mut folder).await;
    if matches!(ending, Ok(()) | Err(Error::Interrupted)) {
        print(&folder.summary())?;
    }
    ending.map(|()| match folder.new {
        0 if folder.totals.unverified == folder.totals.programs => CommandExit::Unusable,
        0 => CommandExit::AsExpected,
        _ => CommandExit::CheckFailed,
    })
}
