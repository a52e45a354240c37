//! The suites, targets and goldens: a project's own folders, or else the built-in ones.

use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};

use super::error::FileError;
use super::files;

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
    /// The folder of this name in the working directory if there is one, else the built-in copy.
    pub fn or_project(&'static self) -> Folder {
        if Path::new(self.name).is_dir() { Folder::on_disk(self.name) } else { self.folder() }
    }

    pub fn folder(&'static self) -> Folder {
        Folder { path: self.name.into(), built_in: Some(&self.contents) }
    }
}

/// A folder above the working directory that has suites and targets, while this one has none.
pub(crate) fn overlooked_project() -> Option<PathBuf> {
    let here = std::env::current_dir().ok().filter(|_| SUITES.or_project().is_built_in())?;
    here.ancestors()
        .find(|folder| [&SUITES, &TARGETS].iter().all(|data| folder.join(data.name).is_dir()))
        .map(Into::into)
}

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    /// For a built-in folder, where `init` would write it.
    path: PathBuf,
    built_in: Option<&'static Dir<'static>>,
}

impl Folder {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), built_in: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_built_in(&self) -> bool {
        self.built_in.is_some()
    }

    pub fn subfolder(&self, name: &str) -> Option<Self> {
        let path = self.path.join(name);
        match self.built_in {
            Some(dir) => {
                dir.get_dir(dir.path().join(name)).map(|dir| Self { path, built_in: Some(dir) })
            }
            None => path.is_dir().then(|| Self::on_disk(path)),
        }
    }

    /// The names of the files and folders in it, sorted. Hidden ones are left out.
    pub fn names(&self) -> Result<Vec<String>, FileError> {
        let paths: Vec<PathBuf> = match self.built_in {
            Some(dir) => dir.entries().iter().map(DirEntry::path).map(Into::into).collect(),
            None => std::fs::read_dir(&self.path)
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
                .map_err(|error| {
                    FileError::new(&self.path, format!("cannot list the folder: {error}"))
                })?,
        };
        let names =
            paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        Ok(names)
    }

    /// `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<TextFile>, FileError> {
        let path = self.path.join(name);
        let text = match self.built_in {
            Some(dir) => dir
                .get_file(dir.path().join(name))
                .map(|file| files::decode(&path, file.contents())),
            None => {
                (path.symlink_metadata().is_ok() && !path.is_dir()).then(|| files::read_text(&path))
            }
        };
        Ok(text.transpose()?.map(|text| TextFile { path, text }))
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

#[derive(Clone, Debug)]
pub(crate) struct TextFile {
    pub path: PathBuf,
    pub text: String,
}
