//! lit's test format: RUN lines, run without a shell.

mod command;
mod execute;
mod features;
pub(crate) mod filecheck_tool;
mod footprint;
mod groups;
mod paths;
mod script;
mod shell;
mod substitute;

pub(crate) use command::Call;
pub(crate) use execute::{Failure, Shell};
pub(crate) use features::Features;
pub(crate) use groups::{Group, independent_groups};
pub(crate) use paths::Paths;
pub(crate) use script::{RunLine, Script, ScriptError, saving_hazard};
pub(crate) use shell::Command;
