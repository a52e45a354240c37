//! `gfxcheck filecheck`, and the program under the name `FileCheck`.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use crate::tools::filecheck::{FileCheckCaller, FileCheckTool};

pub(super) fn run(arguments: &[OsString]) -> ExitCode {
    let extra_options = std::env::var_os("FILECHECK_OPTS");
    let tool = FileCheckTool {
        caller: FileCheckCaller::CommandLine,
        folder: PathBuf::new(),
        extra_options,
    };
    let finished = tool.run(arguments, || {
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input)?;
        Ok(Cow::Owned(input))
    });
    // A reader that went away changes no verdict.
    let _ = std::io::stdout().write_all(finished.stdout.as_bytes());
    let _ = std::io::stderr().write_all(finished.stderr.as_bytes());
    finished.ending.exit_code().into()
}
