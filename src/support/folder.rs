//! A folder of data files, which is on disk, built into the program, or both.

use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry};
use itertools::Itertools;

use super::error::FileError;
use super::files;

/// Where it is both built in and on disk, a file on disk hides the built-in one of its name.
#[derive(Clone, Debug)]
pub(crate) struct Folder {
    /// For a built-in folder, where `init` would write it.
    path: PathBuf,
    built_in: Option<&'static Dir<'static>>,
    is_on_disk: bool,
}

impl Folder {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), built_in: None, is_on_disk: true }
    }

    pub(super) fn new(
        path: PathBuf,
        built_in: Option<&'static Dir<'static>>,
        is_on_disk: bool,
    ) -> Self {
        Self { path, built_in, is_on_disk }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_built_in(&self) -> bool {
        self.built_in.is_some()
    }

    pub fn is_on_disk(&self) -> bool {
        self.is_on_disk
    }

    pub fn subfolder(&self, name: &str) -> Option<Self> {
        let path = self.path.join(name);
        let built_in = self.built_in.and_then(|dir| dir.get_dir(dir.path().join(name)));
        let is_on_disk = self.is_on_disk && path.is_dir();
        (is_on_disk || built_in.is_some()).then_some(Self { path, built_in, is_on_disk })
    }

    /// The names of the files and folders in it, sorted. Hidden ones are left out.
    pub fn names(&self) -> Result<Vec<String>, FileError> {
        let built_in = self.built_in.iter().flat_map(|dir| dir.entries()).map(DirEntry::path);
        let mut paths: Vec<PathBuf> = built_in.map(Into::into).collect();
        if self.is_on_disk {
            let unlisted =
                |error| FileError::new(&self.path, format!("cannot list the folder: {error}"));
            for entry in std::fs::read_dir(&self.path).map_err(unlisted)? {
                paths.push(entry.map_err(unlisted)?.path());
            }
        }
        let names =
            paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        Ok(names.filter(|name| !name.starts_with('.')).sorted().dedup().collect())
    }

    /// `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<TextFile>, FileError> {
        Ok(self.read_layers(name)?.into_iter().next())
    }

    /// The file on disk and then the built-in one, as far as they exist.
    pub fn read_layers(&self, name: &str) -> Result<Vec<TextFile>, FileError> {
        let mut layers = Vec::new();
        match &self.paths_on_disk(name)[..] {
            [] => {}
            [path] => layers.push(TextFile { path: path.clone(), text: files::read_text(path)? }),
            [.., other] => {
                return Err(FileError::new(other, format!("{name} exists too; keep one of them")));
            }
        }
        if let Some(file) = self.built_in.and_then(|dir| dir.get_file(dir.path().join(name))) {
            let path = self.path.join(name);
            layers.push(TextFile { text: files::decode(&path, file.contents())?, path });
        }
        Ok(layers)
    }

    /// A `.yaml` file may be spelled `.yml`.
    pub fn paths_on_disk(&self, name: &str) -> Vec<PathBuf> {
        let is_file = |path: &PathBuf| path.symlink_metadata().is_ok() && !path.is_dir();
        let paths = spellings(name).map(|name| self.path.join(name));
        paths.filter(|path| self.is_on_disk && is_file(path)).collect()
    }

    /// Every file at any depth.
    pub fn read_all(&self) -> Result<Vec<TextFile>, FileError> {
        let mut all = Vec::new();
        for name in self.names()? {
            match self.subfolder(&name) {
                Some(folder) => all.extend(folder.read_all()?),
                None => all.extend(self.read(&name)?),
            }
        }
        Ok(all)
    }
}

pub(crate) fn spellings(name: &str) -> impl Iterator<Item = String> {
    let short = name.strip_suffix(".yaml").map(|stem| format!("{stem}.yml"));
    [name.to_owned()].into_iter().chain(short)
}

#[derive(Clone, Debug)]
pub(crate) struct TextFile {
    pub path: PathBuf,
    pub text: String,
}
