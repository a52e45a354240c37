//! The flags of `gfxcheck diff`.

use std::path::PathBuf;

use super::CommandExit;
use super::flags::{ClangFlags, Execution, MatrixFlags, MlirFlags, NameArguments, SearchFlags};
use super::guard::Guard;
use super::output::ReportFlags;
use crate::model::Check;
use crate::reports::comparison;
use crate::workflows::diff::diff;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::{CheckRequest, Error, Selection};

#[derive(clap::Args)]
pub(super) struct DiffArguments {
    /// Give it twice: the older llc, then the newer
    #[arg(long, value_name = "PATH", required = true)]
    llc: Vec<PathBuf>,
    #[command(flatten)]
    names: NameArguments,
    #[command(flatten)]
    selection: MatrixFlags,
    /// The checks to compare [default: shape,numeric,run]
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    checks: Vec<Check>,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    mlir: MlirFlags,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    reports: ReportFlags,
}

pub(super) async fn run(
    arguments: DiffArguments,
    guard: &Guard,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let DiffArguments { llc, checks, execution, reports, .. } = arguments;
    let request = CheckRequest {
        follows_run_lines: false,
        names: arguments.names.names,
        selection: Selection { checks, ..arguments.selection.into() },
        search: arguments.search.into(),
        mlir: arguments.mlir.into(),
        clang_flags: arguments.clang.into(),
    };
    let command = async {
        let [old, new] = &llc[..] else {
            return Err(Error::Request(
                "diff compares two toolchains; give --llc twice".to_owned(),
            ));
        };
        let setup = execution.setup(interrupt);
        let (old, new) = (setup.context(Some(old)).await?, setup.context(Some(new)).await?);
        let (report, compared) = diff(&old, &new, request).await?;
        let old = old.toolchain().info();
        reports.deliver(report, |report| comparison::render(&compared, &old, report))
    };
    reports.write_around(guard, interrupt, command).await
}
