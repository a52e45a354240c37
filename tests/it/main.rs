//! Tests of the `gfxcheck` program, with real LLVM tools. `make test` installs them.

mod bad_input;
mod bless;
mod cache;
mod ci;
mod differential;
mod faults;
mod filecheck;
mod formats;
mod html;
mod layers;
mod lint;
mod mlir;
mod mutation;
mod numeric;
mod reference;
mod run_lines;
mod suites;
mod support;
mod toolchains;
mod triage;
mod upstream;
