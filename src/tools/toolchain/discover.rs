//! Finds the llc programs on this machine.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::{Toolchain, ToolchainError};
use crate::support::text::static_regex;
use crate::tools::rocm;

/// The llc that the user named, or else the newest one that can compile for AMD GPUs.
pub(crate) async fn choose(named: Option<&Path>) -> Result<Toolchain, ToolchainError> {
    if let Some(named) = named {
        return Toolchain::identify(&locate(named)?).await;
    }
    // Starting an llc takes as long as a small test, so one named for an older release is skipped.
    let mut candidates: Vec<_> =
        candidates().into_iter().map(|llc| (major_in_name(&llc), llc)).collect();
    candidates.sort_by_key(|(major, _)| major.map(Reverse));
    let (mut newest, mut unusable) = (None::<Toolchain>, Vec::new());
    for (major, llc) in candidates {
        if major.zip(newest.as_ref()).is_some_and(|(major, newest)| major < newest.version.major) {
            break;
        }
        match Toolchain::identify(&llc).await {
            Ok(found) if newest.as_ref().is_none_or(|newest| found.version > newest.version) => {
                newest = Some(found)
            }
            Ok(_) => {}
            Err(error) => unusable.push(error),
        }
    }
    newest.ok_or(ToolchainError::NoneFound(unusable))
}

fn major_in_name(llc: &Path) -> Option<u32> {
    llc.file_name()?.to_str()?.strip_prefix("llc-")?.split('.').next()?.parse().ok()
}

/// The usable toolchains, newest first and then in search order, and why the others are not.
pub(crate) async fn survey() -> (Vec<Toolchain>, Vec<ToolchainError>) {
    let probes = candidates().into_iter().map(|llc| async move { Toolchain::identify(&llc).await });
    let (mut usable, mut unusable) = (Vec::new(), Vec::new());
    for probed in futures_util::future::join_all(probes).await {
        match probed {
            Ok(toolchain) => usable.push(toolchain),
            Err(error) => unusable.push(error),
        }
    }
    usable.sort_by_key(|toolchain| Reverse(toolchain.version));
    (usable, unusable)
}

/// A bare name is looked up on PATH, and a folder stands for the llc in it.
fn locate(named: &Path) -> Result<PathBuf, ToolchainError> {
    let is_bare = named.components().count() == 1;
    let on_path = named.to_str().filter(|_| is_bare).and_then(find_on_path);
    let nearby = [named.to_owned(), named.join("llc"), named.join("bin/llc")];
    let found = on_path.or_else(|| nearby.into_iter().find(|path| path.is_file()));
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| ToolchainError::Missing(named.to_owned()))
}

fn candidates() -> Vec<PathBuf> {
    let rocm_folders =
        rocm::installations().flat_map(|root| [root.join("llvm/bin"), root.join("lib/llvm/bin")]);
    let mut seen = HashSet::new();
    let programs =
        path_folders().into_iter().chain(rocm_folders).flat_map(|folder| llc_programs_in(&folder));
    programs.filter(|llc| llc.canonicalize().is_ok_and(|real| seen.insert(real))).collect()
}

fn llc_programs_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let is_llc =
        |name: &str| name.starts_with("llc") && static_regex!(r"^llc(-?[0-9.]+)?$").is_match(name);
    let named = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_llc));
    let mut programs: Vec<_> =
        named.map(|entry| entry.path()).filter(|path| is_program(path)).collect();
    // Of two names for one program, the versioned one says more.
    programs.sort_by(|a, b| b.cmp(a));
    programs
}

pub(super) fn path_folders() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter_map(|folder| std::path::absolute(folder).ok()).collect()
}

pub(crate) fn find_on_path(name: &str) -> Option<PathBuf> {
    path_folders().into_iter().map(|folder| folder.join(name)).find(|path| is_program(path))
}

pub(super) fn is_program(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}
