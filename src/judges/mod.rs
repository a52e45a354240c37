//! Synchronous functions from code to an outcome. They start no process and read no file.

mod case;
pub(crate) mod change;
pub(crate) mod closeness;
pub(crate) mod expectation;
pub(crate) mod forms;
pub(crate) mod golden;
pub(crate) mod lint;
pub(crate) mod numeric;
pub(crate) mod resources;
mod shape;
