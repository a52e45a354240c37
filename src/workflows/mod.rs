//! What the commands do, apart from reading flags and printing.
//!
//! Start with `run` or `verify`. Both discover their inputs, plan [`jobs`], and hand those to a
//! [`batch`], in which each job compiles and judges. The other workflows build on these two.

mod any_files;
pub(crate) mod array_files;
pub(crate) mod batch;
pub(crate) mod bless;
mod context;
mod coverage;
pub(crate) mod diff;
mod discover;
pub(crate) mod explain;
pub(crate) mod hunt;
mod intake;
pub(crate) mod interrupt;
mod jobs;
mod kernel_faults;
pub(crate) mod launch;
pub(crate) mod lint;
mod lit_folders;
mod lowering;
pub(crate) mod merge;
mod recognise;
mod request;
mod rerun;
pub(crate) mod run;
pub(crate) mod schedule;
mod selection;
mod suite;
pub(crate) mod triage;
pub(crate) mod verify;

pub(crate) use context::{ToolSetup, WorkflowContext};
pub(crate) use request::{CheckRequest, MlirOptions};
pub(crate) use selection::Selection;

use crate::support::error::FileError;
use crate::tools::toolchain::ToolchainError;

/// What stops a command before it has any verdict.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("error: {0}")]
    Toolchain(#[from] ToolchainError),
    /// The command line asks for something that does not exist or cannot be done.
    #[error("error: {0}")]
    Request(String),
    #[error("interrupted")]
    Interrupted,
}
