//! Where the goldens of one LLVM version are kept.

use std::path::PathBuf;

use crate::judges::golden::Golden;
use crate::support::data;
use crate::support::error::FileError;
use crate::support::folder::{Folder, TextFile};

const EXTENSION: &str = ".check";

pub(in crate::workflows) struct GoldenStore {
    root: Folder,
    llvm_major: u32,
    version_folder: String,
}

impl GoldenStore {
    pub fn open(llvm_major: u32) -> Self {
        Self {
            root: data::GOLDEN.or_project(),
            llvm_major,
            version_folder: format!("llvm-{llvm_major}"),
        }
    }

    pub fn path(&self, suite: &str, source_file: &str) -> PathBuf {
        self.root
            .path()
            .join(&self.version_folder)
            .join(suite)
            .join(format!("{source_file}{EXTENSION}"))
    }

    /// Whether writing would create a `golden/` folder, which then replaces the built-in one.
    pub fn would_be_replaced(&self) -> bool {
        !self.root.is_on_disk() && !data::is_extended()
    }

    /// Whether there are goldens, but only of older versions.
    pub fn is_past_the_newest(&self) -> Result<bool, FileError> {
        let major = |name: String| name.strip_prefix("llvm-")?.parse::<u32>().ok();
        let newest = self.root.names()?.into_iter().filter_map(major).max();
        Ok(newest.is_some_and(|newest| newest < self.llvm_major))
    }

    /// The suites that have goldens, each with the source files that they belong to.
    pub fn contents(&self) -> Result<Vec<(String, Vec<String>)>, FileError> {
        let Some(folder) = self.root.subfolder(&self.version_folder) else { return Ok(Vec::new()) };
        let suites = folder
            .names()?
            .into_iter()
            .filter_map(|suite| Some((folder.subfolder(&suite)?, suite)));
        let with_sources = suites.map(|(folder, suite)| {
            Ok((
                suite,
                folder
                    .names()?
                    .iter()
                    .filter_map(|name| Some(name.strip_suffix(EXTENSION)?.to_owned()))
                    .collect(),
            ))
        });
        with_sources.collect()
    }

    pub fn suite_folder(&self, suite: &str) -> Option<Folder> {
        self.root.subfolder(&self.version_folder)?.subfolder(suite)
    }

    pub fn read(&self, suite: &str, source_file: &str) -> Result<Option<TextFile>, FileError> {
        self.suite_folder(suite)
            .map_or(Ok(None), |folder| folder.read(&format!("{source_file}{EXTENSION}")))
    }

    /// Empty if the file has no golden yet.
    pub fn load(&self, suite: &str, source_file: &str) -> Result<Golden, FileError> {
        self.read(suite, source_file)?.map_or(Ok(Golden::default()), |file| Golden::parse(&file))
    }
}
