//! What the `lit.local.cfg` of a folder, and those of the folders above it, say about its tests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::languages::lit::Features;
use crate::languages::lit::local_config::{ConfigSetting, settings};
use crate::support::error::FileError;
use crate::support::files::{parent_folder, read_text};

const LOCAL_CONFIG: &str = "lit.local.cfg";
/// Each marks the top of a test suite, above which lit does not look.
const ROOT_CONFIGS: [&str; 2] = ["lit.cfg.py", "lit.cfg"];
/// As in LLVM's own `lit.cfg.py`.
const SUFFIXES: [&str; 7] = [".ll", ".mir", ".s", ".test", ".txt", ".c", ".yaml"];
const EXCLUDES: [&str; 4] = ["Inputs", "CMakeLists.txt", "README.txt", "LICENSE.txt"];

#[derive(Clone)]
pub(super) struct LitFolder {
    suffixes: Vec<String>,
    excludes: Vec<String>,
    requirements: Vec<String>,
}

impl Default for LitFolder {
    fn default() -> Self {
        let (suffixes, excludes) = (SUFFIXES.map(Into::into), EXCLUDES.map(Into::into));
        Self { suffixes: suffixes.into(), excludes: excludes.into(), requirements: Vec::new() }
    }
}

impl LitFolder {
    pub fn excludes(&self, name: &str) -> bool {
        name.starts_with('.') || self.excludes.iter().any(|excluded| excluded == name)
    }

    pub fn is_test(&self, name: &str) -> bool {
        self.suffixes.iter().any(|suffix| name.ends_with(suffix))
    }

    /// Why its tests are unsupported, if they are.
    pub fn unmet(&self, features: &Features) -> Option<String> {
        let unmet = self.requirements.iter().find(|it| features.satisfy(it) != Ok(true))?;
        Some(format!("{LOCAL_CONFIG} requires {unmet}"))
    }
}

/// Reads each folder once.
#[derive(Default)]
pub(super) struct LitFolders {
    known: HashMap<PathBuf, Rc<LitFolder>>,
    /// The statements that were not understood, each as the message.
    pub unread: Vec<FileError>,
}

impl LitFolders {
    /// The folder that holds this file or folder.
    pub fn around(&mut self, path: &Path) -> Result<Rc<LitFolder>, FileError> {
        let folder = parent_folder(path);
        if let Some(known) = self.known.get(folder) {
            return Ok(known.clone());
        }
        let real = folder.canonicalize().unwrap_or_default();
        let read = self.known.get(&real).cloned().map_or_else(|| self.read(&real), Ok)?;
        self.known.extend([(folder.to_owned(), read.clone()), (real, read.clone())]);
        Ok(read)
    }

    fn read(&mut self, folder: &Path) -> Result<Rc<LitFolder>, FileError> {
        let is_top = ROOT_CONFIGS.iter().any(|name| folder.join(name).is_file());
        let inherited =
            if is_top || folder.parent().is_none() { Rc::default() } else { self.around(folder)? };
        let path = folder.join(LOCAL_CONFIG);
        if !path.is_file() {
            return Ok(inherited);
        }
        let mut own = LitFolder::clone(&inherited);
        for setting in settings(&read_text(&path)?) {
            match setting {
                ConfigSetting::Suffixes(update) => update.apply(&mut own.suffixes),
                ConfigSetting::Excludes(update) => update.apply(&mut own.excludes),
                ConfigSetting::Requires(condition) => own.requirements.push(condition),
                ConfigSetting::Unread { line, text } => {
                    self.unread.push(FileError::at(&path, line, text))
                }
            }
        }
        Ok(Rc::new(own))
    }
}
