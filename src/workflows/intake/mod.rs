//! Takes a user's file as it arrives, and makes IR of it: for source, once for each chip.

mod files;
mod triton;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use files::{Expansion, FileKind, expand, files_in, holds_code};
pub(super) use triton::TritonOptions;

use super::schedule::Task;
use super::{CheckRequest, Selection, WorkflowContext};
use crate::languages::ir::Extent;
use crate::languages::lit::saving_hazard;
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::languages::spelling::up_to_22;
use crate::model::triple::chip_in;
use crate::model::{Cell, Gap, Target};
use crate::support::error::FileError;
use crate::support::files::{read_bytes, read_text};
use crate::support::shell;
use crate::tools::bitcode;
use crate::tools::clang::ClangJob;
use crate::tools::rocm::HOW_TO_INSTALL;
use crate::tools::session::Session;

/// clang leaves an uncalled copy of each OpenCL kernel, under this prefix.
const KERNEL_COPY: &str = "__clang_ocl_kern_imp_";
/// How the names start of what it adds from its headers and from the device libraries.
const ADDED_BY_CLANG: [&str; 4] = ["__cxa_", "__assert", "__ocml", "__ockl"];

/// How IR is to be made of one file for one cell.
#[derive(Clone)]
pub(super) struct Intake {
    pub session: Arc<Session>,
    pub path: PathBuf,
    pub cell: Cell,
    /// Otherwise source gets clang's own mode for the chip.
    pub overrides_mode: bool,
    pub clang_flags: Vec<String>,
    /// The code is the user's, and was not made of this very IR.
    pub is_for_given_code: bool,
    pub extent: Extent,
}

/// A file as IR.
pub(super) struct TranslationUnit {
    pub path: PathBuf,
    pub kind: FileKind,
    pub source: Source,
    /// The command that prints the IR, unless the file is IR.
    pub made_by: Option<String>,
    /// A function that it calls, and that a missing library would have defined.
    undefined: Option<String>,
    is_for_given_code: bool,
}

impl Intake {
    /// For code that llc is going to make of it.
    pub fn new(
        context: &WorkflowContext,
        request: &CheckRequest,
        path: &Path,
        cell: &Cell,
    ) -> Self {
        Self {
            session: context.session.clone(),
            path: path.to_owned(),
            cell: cell.clone(),
            overrides_mode: request.selection.overrides().mode,
            clang_flags: request.clang_flags.clone(),
            is_for_given_code: false,
            extent: Extent::Whole,
        }
    }
}

impl Task for Intake {
    type Output = Result<Arc<TranslationUnit>, FileError>;

    fn label(&self) -> String {
        format!("{} {}", self.path.display(), self.cell.target.name)
    }

    fn weight(&self) -> u64 {
        0
    }

    async fn perform(self) -> Self::Output {
        let Self { session, path, cell, is_for_given_code, .. } = &self;
        let (kind, mut lacks_libraries) = (FileKind::of(path), false);
        let (text, made_by) = match kind {
            FileKind::Mir => (read_text(path)?, None),
            FileKind::Ir if holds_code(path) => {
                let advice = "this is machine code; give it with --asm, and name its IR or source";
                return Err(FileError::new(path, advice));
            }
            FileKind::Ir => (triton::as_it_is_compiled(path, read_text(path)?), None),
            FileKind::Bitcode => {
                let text = match is_for_given_code {
                    true => bitcode::flattened(session, read_bytes(path)?).await,
                    false => bitcode::text(session, read_bytes(path)?).await,
                };
                let command = format!("llvm-dis < {}", shell::word(path));
                (text.map_err(|error| FileError::new(path, error))?, Some(command))
            }
            FileKind::Source(language) => {
                read_bytes(path)?;
                let build = ClangJob {
                    path,
                    language,
                    mcpu: &cell.target.mcpu,
                    tuning: &cell.tuning,
                    denormal: self.overrides_mode.then_some(cell.denormal),
                    flags: &self.clang_flags,
                };
                let built =
                    build.run(session).await.map_err(|error| FileError::new(path, error))?;
                lacks_libraries = built.lacks_libraries;
                (built.ir, Some(built.command))
            }
        };
        let source = match kind {
            FileKind::Mir => Source::new(SourceKind::Mir, text),
            _ => Source::read_to(self.extent, SourceKind::Ir, up_to_22(text)),
        };
        let declared = source.module.functions.iter().filter(|it| it.place.is_none());
        let mut undefined =
            declared.map(|it| it.name.clone()).filter(|it| !it.starts_with("llvm."));
        let undefined = undefined.next().filter(|_| lacks_libraries);
        let (path, is_for_given_code) = (path.clone(), *is_for_given_code);
        Ok(Arc::new(TranslationUnit { path, kind, source, made_by, undefined, is_for_given_code }))
    }
}

impl TranslationUnit {
    /// Why it is left out, if it is. That is an error for a file that was asked for by name, while
    /// a folder may also hold headers, and the host's bitcode.
    pub fn omission(&self, request: &CheckRequest) -> Result<Option<FileError>, FileError> {
        match self.error_if_empty(request.follows_run_lines) {
            Some(error) if request.names.contains(&self.path) && !request.follows_run_lines => {
                Err(error)
            }
            reason => Ok(reason),
        }
    }

    /// Why there is nothing in it to check, if that is so.
    fn error_if_empty(&self, follows_run_lines: bool) -> Option<FileError> {
        if self.kind == FileKind::Mir && !follows_run_lines {
            let advice = "MIR is checked by the passes of its RUN lines; give --run-lines";
            return Some(FileError::new(&self.path, advice));
        }
        let triple =
            self.source.module.triple.as_deref().filter(|_| self.kind == FileKind::Bitcode);
        if let Some(host) = triple.filter(|it| !it.starts_with("amdg") && !it.is_empty()) {
            return Some(FileError::new(
                &self.path,
                format!("this is for {host}, not for an AMD GPU"),
            ));
        }
        self.source.functions().is_empty().then(|| {
            let hazard = saving_hazard(self.source.text.as_bytes()).map(|it| format!("; {it}"));
            let message = format!("this file defines no function{}", hazard.unwrap_or_default());
            FileError::at(&self.path, 1, message)
        })
    }

    /// The indices of those to check.
    pub fn functions_for(&self, selection: &Selection) -> Vec<usize> {
        let mut functions = selection.functions_of(&self.source);
        if selection.functions.is_empty() && !matches!(self.kind, FileKind::Ir | FileKind::Mir) {
            functions.retain(|&index| !self.is_incidental(&self.source.functions()[index]));
        }
        functions
    }

    /// It is not checked unless it is named, because clang has added it, or because the optimiser
    /// that made the given code may have changed its arguments. Its callers still run it.
    fn is_incidental(&self, function: &SourceFunction) -> bool {
        let is_local = function.ir.as_ref().is_some_and(|ir| ir.may_be_absent());
        let is_added = ADDED_BY_CLANG.iter().any(|prefix| function.name.starts_with(prefix));
        is_kernel_copy(function) || is_added || (is_local && self.is_for_given_code)
    }

    /// For each function, its line in the user's file.
    pub fn lines(&self) -> Vec<Option<usize>> {
        if matches!(self.kind, FileKind::Ir | FileKind::Mir) {
            return self.source.functions().iter().map(|function| Some(function.line)).collect();
        }
        let is_own = |file: &str| Path::new(file).file_name() == self.path.file_name();
        let origins = self.source.origins().into_iter();
        origins.map(|origin| origin.filter(|it| is_own(&it.file)).map(|it| it.line)).collect()
    }

    /// Gives gaps the lines of the user's file, if that is source. `module` is its IR as judged.
    pub fn locate(&self, gaps: &mut [Gap], module: &Source, function: &SourceFunction) {
        if self.kind == FileKind::Mir {
            return gaps.iter_mut().for_each(|gap| gap.line = function.line);
        }
        for gap in gaps.iter_mut().filter(|_| self.kind != FileKind::Ir) {
            match module.line_in(&self.path, gap.line) {
                Some(line) => gap.line = line,
                None => gap.message.push_str(" (the line is that of the IR)"),
            }
        }
    }

    /// The chip that a function names, or else the one in the module's triple.
    pub fn own_chip(&self, function: &SourceFunction) -> Option<String> {
        function.own_chip().or_else(|| chip_in(self.source.module.triple.as_deref()?))
    }

    /// A module that was made for HSA, as clang's are, relies on its layout of arguments.
    pub fn with_own_system(&self, target: &Arc<Target>) -> Arc<Target> {
        let triple = self.source.module.triple.as_deref().and_then(|it| it.split_once('-'));
        match triple {
            Some((_, system)) if system.starts_with("amd-amdhsa") && target.triple == "amdgcn" => {
                Arc::new(Target { triple: format!("amdgcn-{system}"), ..Target::clone(target) })
            }
            _ => target.clone(),
        }
    }

    /// Adds what to install, if that may be why a function got no verdict.
    pub fn with_advice(&self, reason: String) -> String {
        match &self.undefined {
            Some(name) => format!(
                "{reason}. `{name}` may be in ROCm's device libraries, which clang did not find \
                 for this chip. To install them, {HOW_TO_INSTALL}"
            ),
            None => reason,
        }
    }
}

pub(super) fn is_kernel_copy(function: &SourceFunction) -> bool {
    function.name.starts_with(KERNEL_COPY)
}
