//! lit's test format: RUN lines, run without a shell.

pub(crate) mod command;
mod features;
mod footprint;
mod groups;
mod paths;
mod script;
pub(crate) mod shell;
mod substitute;

pub(crate) use command::Call;
pub(crate) use features::Features;
pub(crate) use groups::{Group, independent_groups};
pub(crate) use paths::Paths;
pub(crate) use script::{RunLine, Script, ScriptError, saving_hazard};
pub(crate) use shell::Command;
