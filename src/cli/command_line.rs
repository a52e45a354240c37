//! What the user named and typed, whichever command it was.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::guard::Guard;
use crate::model::{LaunchArgument, Pin};
use crate::reports::ReportFormat;
use crate::workflows::Selection;
use crate::workflows::launch::BufferFile;

pub(super) struct CommandLine(pub ArgMatches);

impl CommandLine {
    /// As opposed to a default, such as one of `gfxcheck.yaml`.
    pub fn has_typed(&self, flag: &str) -> bool {
        self.0.value_source(flag) == Some(ValueSource::CommandLine)
    }

    /// Given code was made for one cell, and a launch runs in one, so a project's matrix does not
    /// apply to them.
    pub fn for_one_cell(&self, mut selection: Selection) -> Selection {
        fn drop_matrix<T>(values: &mut Vec<T>, is_typed: bool) {
            if values.len() > 1 && !is_typed {
                values.clear();
            }
        }
        if !self.has_typed("target") {
            selection.projects_targets = std::mem::take(&mut selection.targets);
        }
        drop_matrix(&mut selection.denormals, self.has_typed("denormal"));
        drop_matrix(&mut selection.selectors, self.has_typed("isel"));
        drop_matrix(&mut selection.opt_levels, self.has_typed("opt_level"));
        drop_matrix(&mut selection.waves, self.has_typed("wave"));
        drop_matrix(&mut selection.feature_lists, self.has_typed("mattr"));
        selection
    }

    /// Every path that is no output is an input, so a new flag is protected without being listed.
    pub fn guard(&self) -> Guard {
        let is_output =
            |flag: &str| ["out", "save"].contains(&flag) || flag.parse::<ReportFormat>().is_ok();
        let mut inputs = Vec::new();
        for flag in self.0.ids().map(|id| id.as_str()).filter(|flag| !is_output(flag)) {
            inputs.extend(self.values::<PathBuf>(flag).cloned());
            inputs.extend(self.values::<OsString>(flag).map(PathBuf::from));
            inputs.extend(self.values::<Pin>(flag).filter_map(Pin::file).map(PathBuf::from));
            inputs.extend(
                self.values::<LaunchArgument<PathBuf>>(flag).filter_map(|it| it.file()).cloned(),
            );
            inputs.extend(self.values::<BufferFile>(flag).map(|it| it.path.clone()));
        }
        Guard::of(inputs)
    }

    /// None if the flag takes another type.
    fn values<T: Clone + Send + Sync + 'static>(&self, flag: &str) -> impl Iterator<Item = &T> {
        self.0.try_get_many(flag).into_iter().flatten().flatten()
    }
}
