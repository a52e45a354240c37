//! The flags of `gfxcheck diff`.

use std::path::{Path, PathBuf};

use super::CommandExit;
use super::flags::{ClangFlags, Execution, MatrixFlags, MlirFlags, NameArguments, SearchFlags};
use super::guard::Guard;
use super::output::ReportFlags;
use crate::model::Check;
use crate::reports::comparison;
use crate::workflows::diff::diff;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::{CheckRequest, Error, Selection, ToolSetup};

#[derive(clap::Args)]
pub(super) struct DiffArguments {
    /// Give it twice: the older llc, then the newer. To compare flags, one will do, or none
    #[arg(long, value_name = "PATH")]
    llc: Vec<PathBuf>,
    /// Give this flag only to the older llc
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    old_llc_arg: Vec<String>,
    /// Give this flag only to the newer llc
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    new_llc_arg: Vec<String>,
    /// Show every wrong function, and what every function costs
    #[arg(long, short)]
    verbose: bool,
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
    let DiffArguments { llc, old_llc_arg, new_llc_arg, checks, execution, reports, .. } = arguments;
    let request = CheckRequest {
        follows_run_lines: false,
        names: arguments.names.names,
        selection: Selection {
            checks,
            needs_output_of_run_lines: true,
            ..arguments.selection.into()
        },
        search: arguments.search.into(),
        mlir: arguments.mlir.into(),
        clang_flags: arguments.clang.into(),
    };
    let command = async {
        let from_environment = std::env::var_os("GFXCHECK_LLC").filter(|it| !it.is_empty());
        let [old, new] = match &llc[..] {
            [old, new] => [old, new].map(|it| Some(it.as_path())),
            [] | [_] if old_llc_arg != new_llc_arg => {
                [llc.first().map(Path::new).or(from_environment.as_ref().map(Path::new)); 2]
            }
            _ => {
                let reason = "diff compares two toolchains; give --llc twice, or --new-llc-arg";
                return Err(Error::Request(reason.to_owned()));
            }
        };
        let setup = ToolSetup { wants_resources: true, ..execution.setup(interrupt) };
        let side = |own: &[String]| ToolSetup {
            llc_arguments: [&setup.llc_arguments, own].concat(),
            ..setup.clone()
        };
        let (old, new) =
            (side(&old_llc_arg).context(old).await?, side(&new_llc_arg).context(new).await?);
        let (report, compared) = diff(&old, &new, request).await?;
        reports.deliver(report, |report| comparison::render(&compared, report, arguments.verbose))
    };
    reports.write_around(guard, interrupt, command).await
}
