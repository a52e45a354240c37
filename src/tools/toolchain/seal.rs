//! Notices that llc was rebuilt or replaced while a command used it.

use std::path::PathBuf;

use super::{Toolchain, ToolchainError};
use crate::tools::cache::{Stamp, libraries_of};

impl Toolchain {
    /// The quick check, of the program's own file.
    pub fn ensure_untouched(&self) -> Result<(), ToolchainError> {
        let is_untouched = Stamp::of(&self.llc) == self.stamp;
        is_untouched.then_some(()).ok_or_else(|| ToolchainError::Replaced(self.llc.clone()))
    }

    /// For the thorough check, before output is recorded for good.
    pub async fn seal(&self) -> Seal<'_> {
        let libraries = libraries_of(&self.llc).await.unwrap_or_default();
        let stamped = libraries.into_iter().map(|library| (Stamp::of(&library), library));
        Seal { toolchain: self, libraries: stamped.collect() }
    }
}

pub(crate) struct Seal<'a> {
    toolchain: &'a Toolchain,
    libraries: Vec<(Option<Stamp>, PathBuf)>,
}

impl Seal<'_> {
    /// It also asks llc what it is once more, since a wrapper may start another by now.
    pub async fn ensure_intact(&self) -> Result<(), ToolchainError> {
        let Toolchain { llc, build, .. } = self.toolchain;
        self.toolchain.ensure_untouched()?;
        let is_intact = self.libraries.iter().all(|(stamp, path)| Stamp::of(path) == *stamp)
            && Toolchain::identify(llc).await.is_ok_and(|now| now.build == *build);
        is_intact.then_some(()).ok_or_else(|| ToolchainError::Replaced(llc.clone()))
    }
}
