//! lit's test format: the syntax of RUN lines, and which of them depend on each other.

mod command;
mod containment;
mod features;
mod footprint;
mod groups;
pub(crate) mod local_config;
mod paths;
mod script;
pub(crate) mod shell;
mod substitute;

pub(crate) use command::{Not, ProgramCall};
pub(crate) use features::Features;
pub(crate) use groups::{Group, independent_groups};
pub(crate) use paths::Paths;
pub(crate) use script::{RunLine, Script, saving_hazard};
pub(crate) use shell::Command;
