//! Tests of the `gfxcheck` program, with real LLVM tools. `make test` installs them.

mod bad_input;
mod bless;
mod cache;
mod ci;
mod corpus;
mod corpus_mutants;
mod differential;
mod faults;
mod filecheck;
mod formats;
mod html;
mod kernels;
mod layers;
mod lint;
mod lli;
mod mlir;
mod mutation;
mod numeric;
mod reference;
mod refinement;
mod run_lines;
mod suites;
mod support;
mod toolchains;
mod triage;
mod upstream;
