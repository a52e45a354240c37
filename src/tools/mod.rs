//! Finding LLVM's programs and running them.
//!
//! `process` starts a program, `cache` remembers what compilers printed, and `session` puts the two
//! together for one toolchain. The other modules drive particular tools.

pub(crate) mod assemble;
pub(crate) mod bitcode;
pub(crate) mod blocking;
pub(crate) mod cache;
pub(crate) mod clang;
pub(crate) mod code_object;
pub(crate) mod compile;
mod diagnosis;
pub(crate) mod filecheck;
pub(crate) mod mlir;
pub(crate) mod process;
pub(crate) mod rocm;
pub(crate) mod session;
pub(crate) mod shell;
pub(crate) mod toolchain;
