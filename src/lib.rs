//! Checks how LLVM compiles multiply-adds for AMD GPUs.
//!
//! gfxcheck is a command-line tool first, and its JSON results are its interface for scripts.
//! As a library it offers [`filecheck`], LLVM's FileCheck without a process.

mod bless;
mod cli;
mod condition;
mod data;
mod error;
pub mod filecheck;
mod files;
mod golden;
mod ir;
mod isa;
mod lint;
mod lit;
mod matrix;
mod mlir;
mod numeric;
mod report;
mod results;
mod run;
mod source;
mod suite;
mod text;
mod toolchain;
mod triage;
mod yaml;

pub use cli::main;

/// Entry points for `cargo fuzz`, which are no part of the API.
#[cfg(fuzzing)]
pub mod fuzzing {
    /// Parses the RUN lines of `file` and works out their order.
    pub fn run_lines(file: &[u8]) {
        if let Ok(script) = crate::lit::Script::parse(file, &crate::lit::Features::default()) {
            script.run_lines.iter().for_each(|line| drop(line.cell()));
            crate::lit::independent_groups(&script.run_lines)
                .iter()
                .for_each(|group| drop(group.needed_for(|_| true)));
        }
    }
}
