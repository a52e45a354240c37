//! Starts the waves of a launch as the ABI says, and runs them in turn.

mod entry;
mod schedule;

pub(crate) use entry::{STACK_POINTER, scratch_resource};
pub(super) use schedule::Workspace;
