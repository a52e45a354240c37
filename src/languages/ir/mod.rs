//! Reads textual LLVM IR.

pub(crate) mod lexer;
mod outline;

pub(crate) use outline::{Definition, Outline};
