//! Runs LLVM's tools for unit tests.

use std::io::{Seek, Write};
use std::process::{Command, Output};

pub(crate) fn llvm(program: &str, flags: &[&str], input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let output = Command::new(program).args(flags).stdin(file).output();
    output.unwrap_or_else(|error| panic!("{program} is needed: {error}"))
}
