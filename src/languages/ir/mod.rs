//! Textual LLVM IR, as llc 13 to 22 and clang print it: a syntax tree, its parser and its printer.
//!
//! The tree holds what has a meaning for values. Debug information and the like is skipped,
//! named types are expanded, and a typed pointer becomes an opaque one.

mod atomic;
mod attributes;
mod build;
mod convention;
mod edit;
mod hints;
mod instruction;
pub(crate) mod lexer;
mod module;
mod parse;
mod print;
mod promote;
mod relaxation;
mod smaller;
mod tidy;
mod types;

pub(crate) use atomic::{Atomic, AtomicOrdering, ScopeLevel, SyncScope};
pub(crate) use attributes::{Attribute, Attributes, FloatClasses, MemoryEffects, Passing};
pub(crate) use convention::Convention;
pub(crate) use hints::MemoryHints;
pub(crate) use instruction::{
    AtomicOp, BinaryOp, Call, CastOp, Flags, FloatPredicate, InlineAssembly, Instruction,
    IntPredicate, MemoryAccess, Metadata, Operand, Operation, Value,
};
pub(crate) use module::{Block, Function, Global, Module, Parameter, Place, Unreadable};
pub(crate) use parse::Extent;
pub(crate) use relaxation::Relaxation;
pub(crate) use types::Type;
