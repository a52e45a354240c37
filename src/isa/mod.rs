//! Reads AMDGPU assembly and MIR, and recognises the multiply-adds in them.

pub(crate) mod assembly;
mod dataflow;
mod form;
mod listing;
pub(crate) mod mir;
pub(crate) mod operand;
mod operation;

pub(crate) use form::{Form, Forms, Item, Tally};
pub(crate) use listing::{Code, Language, split_functions};
pub(crate) use operation::FAST_MATH_FLAGS;
