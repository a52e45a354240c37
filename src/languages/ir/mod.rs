//! Reads textual LLVM IR.

mod function;
pub(crate) mod lexer;
mod outline;

pub(crate) use function::FunctionText;
pub(crate) use outline::{Definition, Outline};
