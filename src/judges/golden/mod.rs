//! Turns llc's output into check lines, and says how it differs from the lines on record.

mod block;
mod change;
mod file;
pub(crate) mod inline;

pub(crate) use block::Block;
pub(crate) use change::{Change, ChangeKind};
pub(crate) use file::Golden;
