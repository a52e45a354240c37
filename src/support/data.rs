//! The suites, targets and goldens: a project's own folders, the built-in ones, or both.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::folder::Folder;
use super::project::Project;

pub(crate) static SUITES: BuiltIn =
    BuiltIn { name: "suites", contents: include_dir!("$CARGO_MANIFEST_DIR/suites") };
pub(crate) static TARGETS: BuiltIn =
    BuiltIn { name: "targets", contents: include_dir!("$CARGO_MANIFEST_DIR/targets") };
pub(crate) static GOLDEN: BuiltIn =
    BuiltIn { name: "golden", contents: include_dir!("$CARGO_MANIFEST_DIR/golden") };

pub(crate) struct BuiltIn {
    pub name: &'static str,
    contents: Dir<'static>,
}

impl BuiltIn {
    /// The folder of this name in the working directory replaces the built-in copy, or extends it.
    pub fn or_project(&'static self) -> Folder {
        let is_on_disk = Path::new(self.name).is_dir();
        let built_in = (!is_on_disk || is_extended()).then_some(&self.contents);
        Folder::new(self.name.into(), built_in, is_on_disk)
    }

    pub fn folder(&'static self) -> Folder {
        Folder::new(self.name.into(), Some(&self.contents), false)
    }
}

/// Whether the project's data adds to the built-in data.
pub(crate) fn is_extended() -> bool {
    Project::here().is_ok_and(|project| project.is_some_and(|it| it.settings.extends_built_in))
}

/// A folder above the working directory that has suites and targets, while this one has none.
pub(crate) fn overlooked_project() -> Option<PathBuf> {
    let here = std::env::current_dir().ok().filter(|_| !SUITES.or_project().is_on_disk())?;
    here.ancestors()
        .find(|folder| [&SUITES, &TARGETS].iter().all(|data| folder.join(data.name).is_dir()))
        .map(Into::into)
}
