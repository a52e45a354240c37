//! `gfxcheck lint`.

use std::path::PathBuf;

use super::Exit;
use crate::judges::lint::{Finding, lint};
use crate::languages::source::SourceKind;
use crate::model::Targets;
use crate::reports::{BOLD, DIM, print};
use crate::support::data;
use crate::support::error::Error;
use crate::support::files::{BYTE_ORDER_MARK, read_bytes};
use crate::support::text::{counted, lossy};
use crate::workflows::run::discover::discover;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Error> {
    let files =
        discover(&arguments.paths, &Targets::load(&data::TARGETS.or_project())?)?.test_files;
    if files.is_empty() {
        return Err(Error::Request("found no test file to lint".to_owned()));
    }
    let mut total = 0;
    for path in &files {
        let text = lossy(&read_bytes(path)?);
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
        for Finding { line, lint, message } in
            lint(text, SourceKind::of_file(&path.to_string_lossy()))
        {
            print(&format!(
                "{BOLD}{}:{line}:{BOLD:#} warning: {message} {DIM}[{lint}]{DIM:#}\n",
                path.display()
            ))?;
            total += 1;
        }
    }
    print(&format!("{} in {}\n", counted(total, "finding"), counted(files.len(), "file")))?;
    Ok(if total == 0 { Exit::AsExpected } else { Exit::CheckFailed })
}
