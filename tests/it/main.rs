//! Tests of the `gfxcheck` program, with real LLVM tools. `make test` installs them.

mod bad_input;
mod bless;
mod cache;
mod ci;
mod cosmetic;
mod coverage;
mod differential;
mod endings;
mod faults;
mod filecheck;
mod formats;
mod hosts;
mod html;
mod layers;
mod lint;
mod mlir;
mod mutation;
mod numeric;
mod own_attributes;
mod reference;
mod run_lines;
mod suites;
mod support;
mod toolchains;
mod triage;
mod upstream;
