//! Synchronous functions that write code and tests. They start no process and read no file.

pub(crate) mod check_lines;
pub(crate) mod mlir;
pub(crate) mod programs;
