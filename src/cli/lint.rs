//! The flags and the output of `gfxcheck lint`.

use std::path::PathBuf;

use super::CommandExit;
use crate::judges::lint::LintFinding;
use crate::reports::{BOLD, DIM, print};
use crate::support::text::counted;
use crate::workflows::{Error, lint};

#[derive(clap::Args)]
pub(super) struct LintArguments {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(arguments: &LintArguments) -> Result<CommandExit, Error> {
    let files = lint::test_files(&arguments.paths)?;
    let mut total = 0;
    for path in &files {
        for LintFinding { line, lint, message } in lint::findings_in(path)? {
            print(&format!(
                "{BOLD}{}:{line}:{BOLD:#} warning: {message} {DIM}[{lint}]{DIM:#}\n",
                path.display()
            ))?;
            total += 1;
        }
    }
    print(&format!("{} in {}\n", counted(total, "finding"), counted(files.len(), "file")))?;
    Ok(if total == 0 { CommandExit::AsExpected } else { CommandExit::CheckFailed })
}
