//! Turns the names on the command line into suites and test files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::Error;
use super::lit_folders::LitFolders;
use super::suite::{self, MANIFEST, Suite, SuiteFile};
use crate::model::{Judgement, Targets};
use crate::support::data;
use crate::support::error::FileError;
use crate::support::files::parent_folder;
use crate::support::folder::{Folder, spellings};
use crate::support::text::suggestion;

#[derive(Default)]
pub(super) struct DiscoveredFiles {
    pub suites: Vec<ChosenSuite>,
    /// Files that run by their own RUN lines.
    pub test_files: Vec<PathBuf>,
    /// Each name on the command line, with what it stands for.
    pub named: Vec<(PathBuf, Vec<InputKey>)>,
    /// What the numeric check leaves out of the named folders, since its name starts with a dot.
    pub hidden: Vec<PathBuf>,
    /// The statements of the named folders' `lit.local.cfg` that were not understood.
    pub unread: Vec<FileError>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum InputKey {
    /// By its name, and that of one of its files if only this is meant.
    Suite(String, Option<String>),
    /// By its absolute path, spelled as results spell it.
    File(String),
}

impl InputKey {
    pub fn of_file(path: &Path) -> Self {
        Self::File(std::path::absolute(path).unwrap_or_default().to_string_lossy().into_owned())
    }
}

pub(super) struct ChosenSuite {
    pub suite: Arc<Suite>,
    /// The files that were named; none means all.
    only_files: Vec<String>,
    /// Its MLIR files, once they are lowered.
    pub lowered: Vec<Arc<SuiteFile>>,
    /// For each MLIR function that does not reach llc, the result in any cell.
    pub stopped: Vec<Judgement>,
}

impl ChosenSuite {
    pub fn whole(suite: Arc<Suite>) -> Self {
        Self { suite, only_files: Vec::new(), lowered: Vec::new(), stopped: Vec::new() }
    }

    pub fn is_whole(&self) -> bool {
        self.only_files.is_empty()
    }

    pub fn has_file(&self, name: &String) -> bool {
        self.is_whole() || self.only_files.contains(name)
    }

    /// The chosen files that llc compiles.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SuiteFile>> {
        self.suite.files.iter().filter(|file| self.has_file(&file.name)).chain(&self.lowered)
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        let stopped = self.stopped.iter().filter_map(|result| result.subject.function());
        self.files().flat_map(|file| file.source.names()).chain(stopped)
    }
}

/// No names means every suite.
pub(super) fn discover(names: &[PathBuf], targets: &Targets) -> Result<DiscoveredFiles, Error> {
    let suites_folder = data::SUITES.or_project();
    let mut inputs = DiscoveredFiles::default();
    if names.is_empty() {
        suite::load_all(&suites_folder, targets)?
            .into_iter()
            .try_for_each(|suite| inputs.add_suite(suite, None))?;
    }
    for path in names {
        inputs.named.push((path.clone(), Vec::new()));
        let named_suite = path
            .to_str()
            .filter(|name| !name.contains(['/', '.']))
            .and_then(|name| suites_folder.subfolder(name));
        if let Some(folder) = named_suite.filter(|_| !path.exists()) {
            inputs.add_suite(suite::load(folder, targets)?, None)?;
        } else if path.is_dir() {
            inputs.add_folder(path, targets)?;
        } else if path.exists() {
            inputs.add_file(path, targets)?;
        } else {
            let name = path.to_string_lossy();
            let hint = if name.contains(['/', '.']) {
                String::new()
            } else {
                suggestion(&name, suites_folder.names()?)
            };
            return Err(Error::Request(format!(
                "there is no suite, file or folder `{name}`{hint}"
            )));
        }
    }
    if let Some((folder, _)) = inputs.named.iter().find(|(_, found)| found.is_empty()) {
        return Err(Error::Request(format!("found no test file in `{}`", folder.display())));
    }
    let mut seen = HashSet::new();
    inputs.test_files.retain(|path| seen.insert(std::path::absolute(path).unwrap_or_default()));
    Ok(inputs)
}

impl DiscoveredFiles {
    pub fn is_empty(&self) -> bool {
        self.suites.is_empty() && self.test_files.is_empty()
    }

    fn note(&mut self, origin: InputKey) {
        if let Some((_, found)) = self.named.last_mut() {
            found.push(origin);
        }
    }

    fn add_test_file(&mut self, path: PathBuf) {
        self.note(InputKey::of_file(&path));
        self.test_files.push(path);
    }

    fn add_suite(&mut self, suite: Suite, only_file: Option<String>) -> Result<(), Error> {
        self.note(InputKey::Suite(suite.name.clone(), only_file.clone()));
        let real_path = |suite: &Suite| suite.folder.path().canonicalize().ok();
        match self.suites.iter_mut().find(|chosen| chosen.suite.name == suite.name) {
            None => self.suites.push(ChosenSuite {
                only_files: only_file.into_iter().collect(),
                ..ChosenSuite::whole(Arc::new(suite))
            }),
            Some(chosen) if real_path(&chosen.suite) != real_path(&suite) => {
                return Err(Error::Request(format!(
                    "two suites are named `{}`, so they would share goldens",
                    suite.name
                )));
            }
            Some(chosen) => match only_file.filter(|_| !chosen.only_files.is_empty()) {
                Some(name) => chosen.only_files.push(name),
                None => chosen.only_files.clear(),
            },
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, targets: &Targets) -> Result<(), Error> {
        let folder = parent_folder(path);
        let name = name_of(path);
        if suite::is_in(folder) {
            let suite = suite::load(Folder::on_disk(folder), targets)?;
            let is_manifest = spellings(MANIFEST).any(|it| it == name);
            if is_manifest
                || suite.files.iter().any(|file| file.name == name)
                || suite.mlir_files.iter().any(|file| file.name == name)
            {
                return self.add_suite(suite, (!is_manifest).then_some(name));
            }
        }
        self.add_test_file(path.to_owned());
        Ok(())
    }

    fn add_folder(&mut self, root: &Path, targets: &Targets) -> Result<(), Error> {
        let mut folders = LitFolders::default();
        let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                // All that a link to a parent folder leads to is found anyway.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => {
                    if let Some(link) = error.path().filter(|path| path.is_symlink()) {
                        let (around, name) = (folders.around(link)?, name_of(link));
                        if around.excludes(&name) || !around.is_test(&name) {
                            continue;
                        }
                    }
                    let cause =
                        error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    return Err(FileError::new(error.path().unwrap_or(root), cause).into());
                }
            };
            let (around, name) = (folders.around(entry.path())?, name_of(entry.path()));
            if entry.depth() > 0 && around.excludes(&name) {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            } else if entry.file_type().is_dir() && suite::is_in(entry.path()) {
                self.add_suite(suite::load(Folder::on_disk(entry.path()), targets)?, None)?;
                entries.skip_current_dir();
            } else if entry.file_type().is_file() && around.is_test(&name) {
                self.add_test_file(entry.into_path());
            }
        }
        self.unread.extend(folders.unread);
        Ok(())
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
