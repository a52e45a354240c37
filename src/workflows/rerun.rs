//! Writes the gfxcheck command that repeats one check.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::Path;

use crate::model::{DEFAULT_SAMPLES, PartialCell, Pins, Search};
use crate::support::shell::{self, looks_like_flag, operand};
use crate::support::text::join;
use crate::tools::toolchain::Toolchain;

/// The arguments so far.
#[derive(Clone, Debug)]
pub(super) struct Rerun(Vec<OsString>);

impl Rerun {
    pub fn run(name: impl AsRef<Path>) -> Self {
        Self(vec!["run".into(), operand(name.as_ref())])
    }

    pub fn verify(file: &Path) -> Self {
        Self(vec!["verify".into(), operand(file)])
    }

    pub fn launch_of(file: &Path) -> Self {
        Self(vec!["launch".into(), operand(file)])
    }

    /// `--flag value`, unless the value would be taken for a flag.
    pub fn flag(mut self, flag: &str, value: impl AsRef<OsStr>) -> Self {
        let words = [OsStr::new(flag), value.as_ref()];
        match looks_like_flag(value.as_ref()) {
            true => self.0.push(words.join(OsStr::new("="))),
            false => self.0.extend(words.map(Into::into)),
        }
        self
    }

    pub fn switch(mut self, flag: &str) -> Self {
        self.0.push(flag.into());
        self
    }

    /// `--flag=value`.
    pub fn setting(mut self, flag: &str, value: impl Display) -> Self {
        self.0.push(format!("{flag}={value}").into());
        self
    }

    pub fn function(self, name: &str) -> Self {
        self.flag("--function", name.replace('\\', r"\\").replace(',', r"\,"))
    }

    pub fn cell(self, cell: &PartialCell) -> Self {
        let parts = [
            ("--target", cell.target.clone()),
            ("--denormal", cell.denormal.map(|mode| mode.to_string())),
            ("--isel", cell.selector.map(|selector| selector.to_string())),
            ("--opt-level", cell.tuning.opt_level.map(|level| level.to_string())),
            ("--wave", cell.tuning.wave.map(|lanes| lanes.to_string())),
            ("--mattr", cell.tuning.mattr.clone()),
        ];
        let stated = parts.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
        stated.fold(self, |rerun, (flag, value)| rerun.flag(flag, value))
    }

    pub fn search(mut self, search: &Search) -> Self {
        self.0.extend(search.exhaustion.map(|_| "--exhaustive".into()));
        let pins = search.pins.arguments.iter();
        let rerun = pins.fold(self, |rerun, pin| rerun.flag("--arg", &pin.written));
        match (search.seed, search.samples) {
            (0, DEFAULT_SAMPLES) => rerun,
            (seed, samples) => rerun.setting("--seed", seed).setting("--samples", samples),
        }
        .launch(&search.pins)
    }

    pub fn launch(self, pins: &Pins) -> Self {
        let sizes = [("--grid", pins.grid), ("--workgroup", pins.workgroup)].into_iter();
        let stated = sizes.filter_map(|(flag, sizes)| Some((flag, join(sizes?, ","))));
        stated.fold(self, |rerun, (flag, sizes)| rerun.flag(flag, sizes))
    }

    pub fn clang_flags(self, flags: &[String]) -> Self {
        flags.iter().fold(self, |rerun, flag| rerun.setting("--clang-arg", flag))
    }

    /// The whole command, which starts this program as the user did.
    pub fn with(self, toolchain: &Toolchain) -> String {
        let program = std::env::args_os().next().unwrap_or_else(|| "gfxcheck".into());
        let rerun = self.flag("--llc", &toolchain.llc);
        let rerun =
            toolchain.llc_arguments.iter().fold(rerun, |it, flag| it.setting("--llc-arg", flag));
        shell::line([program].into_iter().chain(rerun.0))
    }
}
