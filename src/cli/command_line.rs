//! What the user named and typed, whichever command it was.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::guard::Guard;
use crate::model::Pin;
use crate::reports::ReportFormat;

pub(super) struct CommandLine(pub ArgMatches);

impl CommandLine {
    /// As opposed to a default, such as one of `gfxcheck.yaml`.
    pub fn has_typed(&self, flag: &str) -> bool {
        self.0.value_source(flag) == Some(ValueSource::CommandLine)
    }

    /// Every path that is no output is an input, so a new flag is protected without being listed.
    pub fn guard(&self) -> Guard {
        let is_output = |flag: &str| flag == "out" || flag.parse::<ReportFormat>().is_ok();
        let mut inputs = Vec::new();
        for flag in self.0.ids().map(|id| id.as_str()).filter(|flag| !is_output(flag)) {
            inputs.extend(self.values::<PathBuf>(flag).cloned());
            inputs.extend(self.values::<OsString>(flag).map(PathBuf::from));
            inputs.extend(self.values::<Pin>(flag).filter_map(Pin::file).map(PathBuf::from));
        }
        Guard::of(inputs)
    }

    /// None if the flag takes another type.
    fn values<T: Clone + Send + Sync + 'static>(&self, flag: &str) -> impl Iterator<Item = &T> {
        self.0.try_get_many(flag).into_iter().flatten().flatten()
    }
}
