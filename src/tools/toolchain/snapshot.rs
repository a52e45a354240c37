//! Notices that llc was rebuilt or replaced while a command used it.

use std::path::PathBuf;

use super::{Toolchain, ToolchainError};
use crate::tools::cache::{FileStamp, libraries_of};

impl Toolchain {
    /// The quick check, of the program's own file.
    pub fn ensure_untouched(&self) -> Result<(), ToolchainError> {
        let is_untouched = FileStamp::of(&self.llc) == self.stamp;
        is_untouched.then_some(()).ok_or_else(|| ToolchainError::Replaced(self.llc.clone()))
    }

    /// For the thorough check, before output is recorded for good.
    pub async fn snapshot(&self) -> ToolchainSnapshot<'_> {
        let libraries = libraries_of(&self.llc).await.unwrap_or_default();
        let stamped = libraries.into_iter().map(|library| (FileStamp::of(&library), library));
        ToolchainSnapshot { toolchain: self, libraries: stamped.collect() }
    }
}

pub(crate) struct ToolchainSnapshot<'a> {
    toolchain: &'a Toolchain,
    libraries: Vec<(Option<FileStamp>, PathBuf)>,
}

impl ToolchainSnapshot<'_> {
    /// It also asks llc what it is once more, since a wrapper may start another by now.
    pub async fn ensure_unchanged(&self) -> Result<(), ToolchainError> {
        let Toolchain { llc, build, .. } = self.toolchain;
        self.toolchain.ensure_untouched()?;
        let is_intact = self.libraries.iter().all(|(stamp, path)| FileStamp::of(path) == *stamp)
            && Toolchain::identify(llc).await.is_ok_and(|now| now.build == *build);
        is_intact.then_some(()).ok_or_else(|| ToolchainError::Replaced(llc.clone()))
    }
}
