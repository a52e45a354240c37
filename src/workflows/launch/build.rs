//! Finds the one kernel and the one cell of a launch, and gets its code and its IR.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::{OptionFuture, join};
use itertools::Itertools;

use super::LaunchRequest;
use crate::judges::numeric::Judge;
use crate::languages::assembly::Emitted;
use crate::languages::ir::{Convention, Extent};
use crate::languages::retarget::Overrides;
use crate::languages::source::{Source, SourceFunction};
use crate::model::{
    Attachments, Cell, Denormal, Judgement, KernelFault, Outcome, Refusals, Selector, Subject,
    Target, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::support::demangle::source_name;
use crate::support::error::FileError;
use crate::support::text::abridged;
use crate::tools::assemble::{drop_what_may_be_outdated, refusals};
use crate::tools::clang::WITHOUT_PASSES;
use crate::tools::compile::Compilation;
use crate::workflows::intake::{FileKind, Intake, TranslationUnit, TritonOptions, holds_code};
use crate::workflows::jobs::given::GivenAssembly;
use crate::workflows::kernel_faults::quote;
use crate::workflows::recognise::recognised;
use crate::workflows::schedule::Task;
use crate::workflows::{Error, Selection, WorkflowContext};

pub(super) struct KernelBuild {
    file: PathBuf,
    pub kernel: String,
    pub cell: Cell,
    pub emitted: Emitted,
    pub ir: Option<KernelIr>,
    pub usual_workgroup: Option<[u32; 3]>,
    pub usual_dynamic_lds: Option<u64>,
    llvm_major: u32,
}

pub(super) struct KernelIr {
    unit: Arc<TranslationUnit>,
    /// The unit's IR for the cell. `None` if it is fine as it is.
    retargeted: Option<Source>,
    /// Only source has one.
    pub unoptimised: Option<Arc<TranslationUnit>>,
    llc_arguments: Vec<String>,
    refusals: Refusals,
}

impl KernelBuild {
    pub async fn of(context: &WorkflowContext, request: &LaunchRequest) -> Result<Self, Error> {
        let LaunchRequest { file, selection, .. } = request;
        let is_code = request.assembly.is_none() && holds_code(file);
        let path = if is_code { Some(file) } else { request.assembly.as_ref() };
        let given = OptionFuture::from(path.map(|it| GivenAssembly::read(context, selection, it)))
            .await
            .transpose()?;
        let mut build = match given {
            Some(given) if is_code => Self::of_code(context, selection, &given)?,
            given => Self::of_ir(context, request, given.as_ref()).await?,
        };
        let triton = TritonOptions::beside(file);
        build.usual_workgroup = triton.workgroup().or(build.usual_workgroup);
        build.usual_dynamic_lds = triton.shared;
        Ok(build)
    }

    fn of_code(
        context: &WorkflowContext,
        selection: &Selection,
        given: &GivenAssembly,
    ) -> Result<Self, Error> {
        let names = given.listings().flat_map(|listing| listing.kernels().map(|(name, _)| name));
        let kernel = only_kernel(&given.path, selection, names.collect())?;
        let emitted = given.listings().find_map(|listing| listing.emitted(kernel));
        let emitted = emitted
            .ok_or_else(|| FileError::new(&given.path, format!("it has no code for `{kernel}`")))?;
        Ok(Self::new(
            context,
            &given.path,
            kernel,
            only_cell(given.cells(context, selection, None)?)?,
            emitted,
        ))
    }

    fn new(
        context: &WorkflowContext,
        file: &Path,
        kernel: &str,
        cell: Cell,
        emitted: Emitted,
    ) -> Self {
        let (file, kernel, llvm_major) =
            (file.to_owned(), kernel.to_owned(), context.session.llvm_major());
        Self {
            file,
            kernel,
            cell,
            emitted,
            ir: None,
            usual_workgroup: None,
            usual_dynamic_lds: None,
            llvm_major,
        }
    }

    async fn of_ir(
        context: &WorkflowContext,
        request: &LaunchRequest,
        given: Option<&GivenAssembly>,
    ) -> Result<Self, Error> {
        let LaunchRequest { file, selection, .. } = request;
        let is_source = matches!(FileKind::of(file), FileKind::Source(_));
        // clang needs the cell first, while IR may name its chip.
        let cell = match (is_source, given) {
            (true, Some(given)) => {
                only_cell(given.cells(context, &given.as_it_was_built(selection), None)?)?
            }
            (true, None) => cell_for(context, selection, None)?,
            (false, _) => Cell::new(Target::of_chip("").into(), Denormal::Ieee, Selector::Sdag),
        };
        let intake = Intake {
            session: context.session.clone(),
            path: file.clone(),
            cell: cell.clone(),
            overrides_mode: selection.overrides().mode || given.is_some(),
            clang_flags: request.clang_flags.clone(),
            is_for_given_code: given.is_some(),
            extent: Extent::Whole,
        };
        let mut as_written = intake.clone();
        as_written.clang_flags.extend(WITHOUT_PASSES.map(String::from));
        let (unit, unoptimised) =
            join(intake.perform(), OptionFuture::from(is_source.then(|| as_written.perform())))
                .await;
        let (unit, unoptimised) = (unit?, unoptimised.transpose()?);
        let is_kernel = |it: &&SourceFunction| {
            it.ir.as_ref().is_some_and(|ir| ir.convention == Convention::Kernel)
        };
        let kernels = unit.source.functions().iter().filter(is_kernel);
        let kernel =
            only_kernel(file, selection, kernels.clone().map(|it| it.name.as_str()).collect())?;
        let function = kernels.clone().find(|it| it.name == kernel).expect("it is one of them");
        let mut cell = match given {
            _ if is_source => cell,
            Some(given) => only_cell(given.cells(context, selection, unit.own_chip(function))?)?,
            None => cell_for(context, selection, unit.own_chip(function))?,
        };
        let overrides = Overrides {
            mode: selection.overrides().mode && given.is_none(),
            ..selection.overrides()
        };
        cell.target = unit.with_own_system(&cell.target);
        if !overrides.mode && function.has_own_mode() {
            cell.denormal = function.mode_given(Denormal::Ieee).unwrap_or(Denormal::Ieee);
        }
        let retargeted = unit.source.retargeted(&cell, overrides);
        let (session, source) = (&*context.session, retargeted.as_ref().unwrap_or(&unit.source));
        let compilation = Compilation { session, source, cell: &cell, extra_arguments: &[] };
        let emitted = code_of(&compilation, given, kernel).await?;
        let mut refusals =
            refusals(session, source, &cell, &[Ok(emitted.clone())]).await.unwrap_or_default();
        if given.is_some() && emitted.listing.is_newer_than(session.llvm_major()) {
            drop_what_may_be_outdated(&mut refusals);
        }
        let required =
            function.ir.iter().flat_map(|ir| ir.metadata.integers("reqd_work_group_size"));
        let usual_workgroup = required.filter_map(|size| size.try_into().ok()).collect_array();
        let (llc_arguments, build) =
            (compilation.arguments(), Self::new(context, file, kernel, cell, emitted));
        let ir = KernelIr { unit: unit.clone(), retargeted, unoptimised, llc_arguments, refusals };
        Ok(Self { ir: Some(ir), usual_workgroup, ..build })
    }

    pub fn judge(&self) -> Option<Judge<'_>> {
        let KernelIr { unit, retargeted, llc_arguments, refusals, .. } = self.ir.as_ref()?;
        let source = retargeted.as_ref().unwrap_or(&unit.source);
        Some(
            Judge::new(source, &self.cell, self.llvm_major, llc_arguments)
                .refusing(refusals.clone()),
        )
    }

    pub fn with_advice(&self, reason: &Unmodelled) -> String {
        self.ir.iter().fold(reason.to_string(), |reason, ir| ir.unit.with_advice(reason))
    }

    pub fn quote(&self, fault: &mut KernelFault) {
        quote(fault, &self.file, self.ir.as_ref().map(|ir| ir.unit.source.text.as_str()));
    }

    /// With the known bug of llc's that it looks like.
    pub fn recognised(&self, wrong: WrongValue) -> WrongValue {
        let attachments = Attachments {
            source: self
                .ir
                .as_ref()
                .and_then(|ir| Some(ir.unit.source.function(&self.kernel)?.text.clone())),
            assembly: Some(self.emitted.code().without_comments().into()),
            ..Attachments::default()
        };
        let subject = Subject::of_function(&self.file, &self.kernel, (&self.cell).into());
        let judgement = Judgement::new(subject, Outcome::wrong(wrong.clone()), attachments);
        recognised(judgement, self.llvm_major).outcome.wrong_value().cloned().unwrap_or(wrong)
    }
}

async fn code_of(
    compilation: &Compilation<'_>,
    given: Option<&GivenAssembly>,
    kernel: &str,
) -> Result<Emitted, Error> {
    if let Some(given) = given {
        let absence =
            || FileError::new(&given.path, format!("it has no function `{kernel}`")).into();
        return given.for_source(compilation.source).listing.emitted(kernel).ok_or_else(absence);
    }
    let mut all = compilation.functions().await.map_err(|skip| Error::Request(skip.to_string()))?;
    let own = all.swap_remove(compilation.source.index_of(kernel).expect("the module defines it"));
    own.map_err(|failure| Error::Request(format!("llc gave no code for `{kernel}`: {failure}")))
}

fn only_kernel<'k>(
    file: &Path,
    selection: &Selection,
    kernels: Vec<&'k str>,
) -> Result<&'k str, Error> {
    if kernels.is_empty() {
        return Err(FileError::new(file, "found no kernel in this file").into());
    }
    selection.ensure_functions_among(kernels.iter().copied())?;
    let chosen = kernels.into_iter().filter(|name| selection.has_function(name)).unique();
    chosen.exactly_one().map_err(|several| {
        let names = abridged(&several.map(source_name).collect_vec(), 12);
        Error::Request(format!("a launch runs one kernel; choose among {names} with --function"))
    })
}

fn cell_for(
    context: &WorkflowContext,
    selection: &Selection,
    own_chip: Option<String>,
) -> Result<Cell, Error> {
    let mut selection = selection.clone().in_one_mode();
    if selection.targets.is_empty() {
        let usual = selection.projects_targets.iter().exactly_one().ok().cloned();
        let lacking =
            || Error::Request("a launch runs on one chip; name it with --target".to_owned());
        selection.targets.push(own_chip.or(usual).ok_or_else(lacking)?);
    }
    only_cell(selection.cells(&context.targets, |name| context.is_chip(name))?)
}

fn only_cell(cells: Vec<Cell>) -> Result<Cell, Error> {
    cells.into_iter().exactly_one().map_err(|cells| {
        let count = cells.count();
        Error::Request(format!("a launch runs in one cell, and these flags select {count}"))
    })
}
