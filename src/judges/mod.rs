//! Synchronous functions from code to an outcome.

pub(crate) mod forms;
pub(crate) mod golden;
pub(crate) mod lint;
pub(crate) mod numeric;
