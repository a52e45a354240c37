//! Finds the parts of ROCm that clang needs: the device libraries, and HIP's headers.
//!
//! clang's own search misses those of conda, and prefers a distribution's that are too old for it.

use std::path::PathBuf;

use crate::support::files::folder_named_by;

pub(crate) const HOW_TO_INSTALL: &str =
    "run `make device-libs` in gfxcheck's repository, or name an installation of ROCm in ROCM_PATH";

pub(crate) struct RocmParts {
    /// The folder of `ocml.bc`.
    pub libraries: Option<PathBuf>,
    /// The folder above `include/hip`.
    pub headers: Option<PathBuf>,
}

impl RocmParts {
    /// Each from the first installation that has it.
    pub fn find() -> Self {
        let data = folder_named_by("XDG_DATA_HOME")
            .or_else(|| Some(folder_named_by("HOME")?.join(".local/share")));
        let own = data.map(|data| data.join("gfxcheck/rocm"));
        let roots: Vec<_> =
            installations().chain(own).chain(folder_named_by("CONDA_PREFIX")).collect();
        let below =
            |root: &PathBuf| ["amdgcn/bitcode", "lib/amdgcn/bitcode"].map(|it| root.join(it));
        Self {
            libraries: roots.iter().flat_map(below).find(|it| it.join("ocml.bc").is_file()),
            headers: roots.into_iter().find(|it| it.join("include/hip/hip_runtime.h").is_file()),
        }
    }
}

/// The folders in which all of ROCm may be.
pub(super) fn installations() -> impl Iterator<Item = PathBuf> {
    folder_named_by("ROCM_PATH")
        .into_iter()
        .chain(glob::glob("/opt/rocm*").into_iter().flatten().flatten())
}
