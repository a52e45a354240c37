//! The kinds of file that users bring, and finding them in folders.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::support::error::FileError;
use crate::tools::clang::Language;
use crate::workflows::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::workflows) enum FileKind {
    Ir,
    Mir,
    Bitcode,
    Source(Language),
}

impl FileKind {
    pub fn by_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "ll" | "llir" => Self::Ir,
            "mir" => Self::Mir,
            "bc" => Self::Bitcode,
            "cl" => Self::Source(Language::OpenCl),
            "hip" => Self::Source(Language::Hip),
            _ => return None,
        })
    }

    /// A file of any other name is taken for IR.
    pub fn of(path: &Path) -> Self {
        Self::by_extension(path).unwrap_or(Self::Ir)
    }
}

/// All that can be made IR of, at any depth. Hidden files and folders are left out.
pub(in crate::workflows) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let is_visible =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let path = entry.map_err(|error| FileError::new(folder, error))?.into_path();
        let is_wanted = FileKind::by_extension(&path).is_some_and(|kind| kind != FileKind::Mir);
        files.extend((is_wanted && !path.is_dir()).then_some(path));
    }
    Ok(files)
}

/// The named files, and those in the named folders.
pub(in crate::workflows) fn expand(names: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for name in names {
        let found = if name.is_dir() { files_in(name)? } else { vec![name.clone()] };
        if found.is_empty() {
            let folder = name.display();
            return Err(Error::Request(format!(
                "found no .ll, .bc, .cl or .hip file in `{folder}`"
            )));
        }
        files.extend(found);
    }
    Ok(files.into_iter().unique().collect())
}
