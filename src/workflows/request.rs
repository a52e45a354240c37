//! What a user asks to have checked. It is the same whichever toolchain does the work.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Error, Selection};
use crate::languages::mlir::FmuladdChoice;
use crate::languages::source::Source;
use crate::model::Search;
use crate::support::text::suggestion;

#[derive(Clone, Debug, Default)]
pub(crate) struct CheckRequest {
    /// Suites by name or folder, files, or folders of them. None means every suite.
    pub names: Vec<PathBuf>,
    pub selection: Selection,
    pub search: Search,
    pub mlir: MlirOptions,
    /// For compiling OpenCL and HIP.
    pub clang_flags: Vec<String>,
    /// Files are checked in the cells of their own RUN lines, which the selection only narrows.
    pub follows_run_lines: bool,
}

impl CheckRequest {
    /// Each `--arg` has to name a parameter, so that a typo cannot leave it to the search.
    pub(super) fn ensure_pins_among<'a>(
        &self,
        sources: impl Iterator<Item = &'a Source> + Clone,
    ) -> Result<(), Error> {
        let functions = sources.flat_map(Source::functions);
        let selected = functions.filter(|function| self.selection.has_function(&function.name));
        let parameters =
            selected.flat_map(|it| &it.ir).flat_map(|ir| ir.parameters.iter().enumerate());
        for pin in &self.search.pins.arguments {
            if !parameters.clone().any(|(position, it)| pin.is_for(position, &it.name)) {
                let hint = suggestion(&pin.name, parameters.map(|(_, it)| &it.name).unique());
                return Err(Error::Request(format!("there is no parameter `{}`{hint}", pin.name)));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MlirOptions {
    /// None means both, for suites.
    pub shapes: Vec<FmuladdChoice>,
    /// How many random modules to add to the fixed cases.
    pub generate: usize,
    /// The words of a command to test in place of our own materializer.
    pub materializer: Option<Vec<String>>,
}
