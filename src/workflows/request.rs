//! What a user asks to have checked. It is the same whichever toolchain does the work.

use std::path::PathBuf;

use super::Selection;
use crate::languages::mlir::Choice;
use crate::model::Search;

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Suites by name or folder, files, or folders of them. None means every suite.
    pub names: Vec<PathBuf>,
    pub selection: Selection,
    pub search: Search,
    pub mlir: MlirOptions,
    /// For compiling OpenCL and HIP.
    pub clang_flags: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MlirOptions {
    /// None means both, for suites.
    pub shapes: Vec<Choice>,
    /// How many random modules to add to the fixed cases.
    pub generate: usize,
    /// The words of a command to test in place of our own materializer.
    pub materializer: Option<Vec<String>>,
}
