//! The kinds of file that users bring, and finding them in folders.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::languages::object::is_binary;
use crate::support::error::FileError;
use crate::support::files::read_bytes;
use crate::tools::clang::SourceLanguage;
use crate::workflows::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::workflows) enum FileKind {
    Ir,
    Mir,
    Bitcode,
    Source(SourceLanguage),
}

impl FileKind {
    pub fn by_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
            "ll" | "llir" => Self::Ir,
            "mir" => Self::Mir,
            "bc" => Self::Bitcode,
            "cl" => Self::Source(SourceLanguage::OpenCl),
            "hip" | "cu" => Self::Source(SourceLanguage::Hip),
            _ => return None,
        })
    }

    /// A file of any other name is taken for IR.
    pub fn of(path: &Path) -> Self {
        Self::by_extension(path).unwrap_or(Self::Ir)
    }
}

/// What some names on the command line stand for.
#[derive(Default)]
pub(in crate::workflows) struct Expansion {
    pub files: Vec<PathBuf>,
    /// Files and folders that would have added some, if their names did not start with a dot.
    pub hidden: Vec<PathBuf>,
}

impl Expansion {
    /// For a command that names them together with other files that it leaves out.
    pub fn omissions(&self) -> Vec<FileError> {
        self.hidden.iter().map(|path| FileError::new(path, "it is hidden")).collect()
    }
}

/// All files of a known kind, at any depth and through links.
pub(in crate::workflows) fn files_in(folder: &Path) -> Result<Expansion, FileError> {
    let is_known = |path: &Path| FileKind::by_extension(path).is_some() && !path.is_dir();
    let mut found = Expansion::default();
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            // All that a link to a parent folder leads to is found anyway.
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A broken link is an error only if it is read.
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(link) => link.to_owned(),
                None => return Err(FileError::new(folder, error)),
            },
        };
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        if path == folder || !name.starts_with(b".") {
            found.files.extend(is_known(&path).then_some(path));
            continue;
        }
        if path.is_dir() {
            entries.skip_current_dir();
        }
        let holds_any = WalkDir::new(&path).into_iter().flatten().any(|it| is_known(it.path()));
        found.hidden.extend(holds_any.then_some(path));
    }
    Ok(found)
}

/// The named files, and those in the named folders.
pub(in crate::workflows) fn expand(names: &[PathBuf]) -> Result<Expansion, Error> {
    let mut all = Expansion::default();
    for name in names {
        if !name.is_dir() {
            all.files.push(name.clone());
            continue;
        }
        let Expansion { files, hidden } = files_in(name)?;
        if files.is_empty() {
            let folder = name.display();
            return Err(Error::Request(format!(
                "found no .ll, .bc, .cl, .hip or .cu file in `{folder}`"
            )));
        }
        all.files.extend(files);
        all.hidden.extend(hidden);
    }
    all.files = all.files.into_iter().unique().collect();
    Ok(all)
}

/// Machine code in place of the IR that it is to be held to.
pub(in crate::workflows) fn holds_code(path: &Path) -> bool {
    let has_extension = |known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known));
    let is_program = || {
        FileKind::by_extension(path).is_none() && read_bytes(path).is_ok_and(|it| is_binary(&it))
    };
    ["s", "amdgcn", "o", "co", "hsaco"].into_iter().any(has_extension)
        || (path.is_file() && is_program())
}
