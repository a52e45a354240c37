//! Plumbing that knows nothing of GPUs or compilers.

pub(crate) mod bits;
pub(crate) mod condition;
pub(crate) mod data;
pub(crate) mod demangle;
pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod folder;
pub(crate) mod project;
pub(crate) mod shell;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod threads;
pub(crate) mod yaml;
