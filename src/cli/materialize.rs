//! `gfxcheck materialize` and `gfxcheck generate`.

use std::path::PathBuf;
use std::time::Duration;

use super::CommandExit;
use super::flags::parse_seconds;
use crate::generators::mlir;
use crate::languages::mlir::FmuladdChoice;
use crate::reports::{print_error, print_verbatim};
use crate::support::files::read_text;
use crate::tools::mlir::{LoweringError, Tools};
use crate::workflows::Error;

#[derive(clap::Args)]
pub(super) struct MaterializeArguments {
    /// What every llvm.intr.fmuladd becomes
    #[arg(long)]
    shape: FmuladdChoice,
    /// An MLIR module, or - for standard input
    file: PathBuf,
    /// The time limit of mlir-opt
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = parse_seconds)]
    timeout: Duration,
}

pub(super) async fn run(arguments: MaterializeArguments) -> Result<CommandExit, Error> {
    let file = arguments.file.to_string_lossy();
    let text = read_text(if file == "-" { "/dev/stdin".as_ref() } else { &arguments.file })?;
    match (Tools { toolchain: None, time_limit: arguments.timeout, file: &file })
        .materialize(&text, arguments.shape)
        .await
    {
        Ok(materialized) => {
            materialized
                .notes
                .iter()
                .for_each(|note| print_error(&format!("{file}: note: {note}\n")));
            print_verbatim(&materialized.text)?;
            Ok(CommandExit::AsExpected)
        }
        Err(LoweringError::Refused(message)) => {
            print_error(&(message + "\n"));
            Ok(CommandExit::Unusable)
        }
        Err(error) => Err(Error::Request(error.to_string())),
    }
}

#[derive(clap::Args)]
pub(super) struct GenerateArguments {
    /// The same seed gives the same module
    #[arg(long, value_name = "N")]
    seed: u64,
}

pub(super) fn generate(arguments: &GenerateArguments) -> Result<CommandExit, Error> {
    print_verbatim(&mlir::generate(arguments.seed, ""))?;
    Ok(CommandExit::AsExpected)
}
