//! Tells whether LLVM compiled code for an AMD GPU correctly, without a GPU.
//!
//! gfxcheck runs the real `llc`, executes the emitted code in an emulator, and checks that the IR
//! permits the result. It also checks which instructions are selected, explains why two chips give
//! different numbers, fuzzes the back end, and stands in for lit, FileCheck and the update scripts.
//!
//! It is a command-line tool first, and its JSON results are its interface for scripts. As a
//! library it offers [`filecheck`], LLVM's FileCheck without a process.

mod cli;
mod generators;
mod isa;
mod judges;
mod languages;
mod model;
mod reports;
mod semantics;
mod support;
mod tools;
mod workflows;

pub use cli::main;
pub use languages::filecheck;

/// What `make bench` times in process, which is no part of the API.
#[cfg(feature = "benchmarks")]
pub mod benchmarks {
    pub use crate::semantics::emulator::bench::BenchKernel;
}

/// Entry points for `cargo fuzz`, which are no part of the API.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::judges::numeric::fuzz::ir;
    use crate::languages::inline_assembly::{AsmConstraints, AsmTemplate};
    use crate::languages::{assembly, lit, object};
    pub use crate::semantics::mir::fuzz::mir;

    /// Reads a listing as a user gives it, and runs its function `f`.
    pub fn assembly(listing: &str) {
        let listing = assembly::Listing::parse(assembly::tidied(listing));
        listing.metadata();
        crate::semantics::emulator::fuzz::assembly(&listing.text);
    }

    /// The first line is a list of constraints, and the rest is a template.
    pub fn inline_assembly(text: &str) {
        let (constraints, template) = text.split_once('\n').unwrap_or((text, text));
        drop(AsmConstraints::parse(constraints));
        let Ok(parsed) = AsmTemplate::parse(template) else { return };
        let operands = parsed.operands_in(constraints).unwrap_or_default();
        parsed.operands_in(&parsed.filled(&operands));
        parsed.outline();
    }

    /// The file also stands for its own disassembly.
    pub fn object(file: &[u8]) {
        for bundle in object::bundles_in(file) {
            if let Ok(unbundled) = object::unbundled(bundle, &[&|_| true])
                && let Ok(code) = object::CodeObject::parse(&unbundled)
            {
                code.listing(&String::from_utf8_lossy(file));
            }
        }
    }

    pub fn npy(file: &[u8]) {
        drop(crate::languages::npy::read(file.to_vec()));
    }

    /// Reads a `lit.local.cfg`.
    pub fn local_config(file: &str) {
        lit::local_config::settings(file);
    }

    /// Parses the RUN lines of `file` and works out their order.
    pub fn run_lines(file: &[u8]) {
        let Ok(script) = lit::Script::parse(file, &lit::Features::default()) else { return };
        script.run_lines.iter().for_each(|line| drop(line.cell()));
        for group in lit::independent_groups(&script.run_lines) {
            group.needed_for(|_| true);
        }
    }
}
