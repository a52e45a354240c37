//! What the commands do.

pub(crate) mod bless;
pub(crate) mod run;
pub(crate) mod triage;
