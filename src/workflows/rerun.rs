//! Writes the gfxcheck command that repeats one check.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::Path;

use crate::model::Cell;
use crate::support::shell;
use crate::tools::toolchain::Toolchain;

/// The arguments so far.
#[derive(Clone, Debug)]
pub(super) struct Rerun(Vec<OsString>);

impl Rerun {
    pub fn run(name: impl AsRef<Path>) -> Self {
        Self(vec!["run".into(), name.as_ref().into()])
    }

    pub fn verify(file: &Path) -> Self {
        Self(vec!["verify".into(), file.into()])
    }

    /// `--flag value`.
    pub fn flag(mut self, flag: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.extend([flag.into(), value.as_ref().into()]);
        self
    }

    /// `--flag=value`.
    pub fn setting(mut self, flag: &str, value: impl Display) -> Self {
        self.0.push(format!("{flag}={value}").into());
        self
    }

    pub fn function(self, name: &str) -> Self {
        self.flag("--function", name)
    }

    pub fn cell(self, cell: &Cell) -> Self {
        self.flag("--target", &cell.target.name)
            .flag("--denormal", cell.denormal.to_string())
            .flag("--isel", cell.selector.to_string())
    }

    /// The whole command, which starts this program as the user did.
    pub fn with(self, toolchain: &Toolchain) -> String {
        let program = std::env::args_os().next().unwrap_or_else(|| "gfxcheck".into());
        shell::line([program].into_iter().chain(self.flag("--llc", &toolchain.llc).0))
    }
}
