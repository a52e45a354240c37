//! Tests of the `gfxcheck` program, with real LLVM tools. `make test` installs them.

mod bad_input;
mod bless;
mod differential;
mod faults;
mod filecheck;
mod lint;
mod mlir;
mod mutation;
mod numeric;
mod run_lines;
mod suites;
mod support;
mod toolchains;
mod upstream;
