//! Remembers that self-contained RUN lines passed, so that a repeat does not run them at all.

use std::path::{Path, PathBuf};

use super::Cache;
use super::inputs::file_digest;
use crate::judges::numeric::VerdictStore;

/// Those that change what FileCheck, sed, grep and diff do.
const VARIABLES: [&str; 6] =
    ["FILECHECK_OPTS", "LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "POSIXLY_CORRECT"];

/// All that some RUN lines depend on.
pub(crate) struct Dependencies<'a> {
    pub file: &'a Path,
    /// Their commands, in order.
    pub lines: String,
    pub llvm_tools: Vec<PathBuf>,
    pub other_programs: Vec<PathBuf>,
}

/// It is `==` to an earlier one only if none of the [`Dependencies`] has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PassKey(blake3::Hash);

impl Cache {
    /// `None` if a program cannot be identified, or the file may include another.
    pub async fn key_of(&self, dependencies: &Dependencies<'_>) -> Option<PassKey> {
        let Dependencies { file, lines, llvm_tools, other_programs } = dependencies;
        let mut digests = vec![file_digest(file)?];
        for tool in llvm_tools {
            digests.push(self.identify(tool).await?.digest().await?);
        }
        for program in other_programs {
            digests.push(super::identity::program_digest(program, &self.store)?);
        }
        let (path, variables) = (std::path::absolute(file).ok()?, VARIABLES.map(std::env::var_os));
        let description = format!("passed {:?}", (path, lines, digests, variables));
        Some(PassKey(blake3::hash(description.as_bytes())))
    }

    pub fn has_passed(&self, key: PassKey) -> bool {
        self.read(&key.0).is_some()
    }

    pub fn keep_pass(&self, key: PassKey) {
        self.write(&key.0, Vec::new());
    }
}
