//! Tests of the `gfxcheck` program, with real LLVM tools. `make test` installs them.

mod bad_input;
mod bless;
mod cache;
mod ci;
mod differential;
mod faults;
mod filecheck;
mod html;
mod lint;
mod mlir;
mod mutation;
mod numeric;
mod run_lines;
mod suites;
mod support;
mod toolchains;
mod triage;
mod upstream;
