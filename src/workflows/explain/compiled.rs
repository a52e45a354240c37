//! One side's code for one file, with a line table, and the two questions that are asked of it.

use std::sync::Arc;

use itertools::equal;

use super::{ComparisonTask, Side, remedy};
use crate::judges::numeric::launch::SpelledLaunch;
use crate::judges::numeric::{Judge, compare_sides};
use crate::languages::assembly::Emitted;
use crate::languages::assembly::items::instructions;
use crate::languages::ir::Extent;
use crate::languages::retarget::Overrides;
use crate::languages::source::Source;
use crate::model::{
    Attachments, Cell, Denormal, DifferentialResult, Judgement, Outcome, PartialCell, Refusals,
    Remedy, Search, Skip, Subject,
};
use crate::tools::assemble::refusals;
use crate::tools::blocking::off_workers;
use crate::tools::compile::{Compilation, Compiled};
use crate::tools::session::Session;
use crate::workflows::Error;
use crate::workflows::intake::{FileKind, Intake, TranslationUnit};
use crate::workflows::kernel_faults::with_faults;
use crate::workflows::recognise::recognised;
use crate::workflows::rerun::Rerun;
use crate::workflows::schedule::Task;

pub(super) struct CompiledSide {
    pub unit: Arc<TranslationUnit>,
    /// The unit's IR for this cell, with the remedies. `None` if it is fine as it is.
    rewritten: Option<Source>,
    cell: Cell,
    session: Arc<Session>,
    /// The start of a command that launches one of its kernels.
    launch: Rerun,
    compiled: Result<Vec<Compiled>, Skip>,
    refusals: Refusals,
}

pub(super) struct SideJudgement {
    pub result: Judgement,
    /// For each of the kernel's own faults, the launch that shows it.
    pub shown_by: Vec<Option<SpelledLaunch>>,
}

impl ComparisonTask {
    pub(super) async fn builds(
        &self,
        remedies: &[Remedy],
    ) -> Result<[Arc<CompiledSide>; 2], Error> {
        let [first, second] = &self.sides;
        Ok([self.build(first, remedies).await?, self.build(second, remedies).await?].map(Arc::new))
    }

    async fn build(&self, side: &Side, remedies: &[Remedy]) -> Result<CompiledSide, Error> {
        let (session, kind, mut cell) =
            (&*side.session, FileKind::of(&self.path), side.cell.clone());
        let keeps_denormals = remedies.contains(&Remedy::KeptDenormals);
        if keeps_denormals {
            cell.denormal = Denormal::Ieee;
        }
        let overrides_mode = self.request.selection.overrides().mode || keeps_denormals;
        let more_flags = remedies.iter().flat_map(|&it| remedy::clang_flags(it, kind));
        let intake = Intake {
            session: side.session.clone(),
            path: self.path.clone(),
            cell: cell.clone(),
            overrides_mode,
            extent: Extent::Whole,
            clang_flags: self
                .request
                .clang_flags
                .iter()
                .cloned()
                .chain(more_flags.map(|&it| it.into()))
                .collect(),
            is_for_given_code: false,
        };
        let unit = intake.perform().await?;
        cell.target = unit.with_own_system(&cell.target);
        let retargeted = unit
            .source
            .retargeted(&cell, Overrides { chip: side.overrides_chip, mode: overrides_mode });
        let rewritten =
            remedy::rewritten(retargeted.as_ref().unwrap_or(&unit.source), remedies, kind)
                .or(retargeted);
        let source = rewritten.as_ref().unwrap_or(&unit.source);
        let compile = async |source| {
            Compilation { session, source, cell: &cell, extra_arguments: &[] }.functions().await
        };
        let mut compiled = compile(source).await;
        let lined = source
            .with_own_lines(&self.path)
            .filter(|_| kind == FileKind::Ir && remedies.is_empty());
        if let (Ok(plain), Some(lined)) = (&mut compiled, &lined) {
            plain.iter_mut().zip(compile(lined).await.unwrap_or_default()).for_each(adopt_lines);
        }
        let code = compiled.as_deref().unwrap_or_default();
        let refusals = refusals(session, source, &cell, code).await.unwrap_or_default();
        let mut stated = PartialCell::from(&cell);
        stated.denormal.take_if(|_| !overrides_mode);
        Ok(CompiledSide {
            unit,
            rewritten,
            launch: Rerun::launch_of(&self.path)
                .cell(&stated)
                .clang_flags(&self.request.clang_flags),
            cell,
            session: side.session.clone(),
            compiled,
            refusals,
        })
    }
}

/// A line table should change no instruction, but the plain code is what is to be judged.
fn adopt_lines((plain, lined): (&mut Compiled, Compiled)) {
    if let (Ok(plain), Ok(lined)) = (plain, lined)
        && equal(instructions(&plain.code().body), instructions(&lined.code().body))
    {
        *plain = lined;
    }
}

impl CompiledSide {
    fn source(&self) -> &Source {
        self.rewritten.as_ref().unwrap_or(&self.unit.source)
    }

    pub fn judge(&self) -> Judge<'_> {
        let arguments = &self.session.toolchain.llc_arguments;
        Judge::new(self.source(), &self.cell, self.session.llvm_major(), arguments)
            .refusing(self.refusals.clone())
    }

    pub fn emitted(&self, function: &str) -> Result<&Emitted, Outcome> {
        let compiled = self.compiled.as_ref().map_err(|skip| Outcome::Skipped(skip.clone()))?;
        let absent = || Outcome::Unverified("this side has no such function".to_owned());
        let index = self.source().index_of(function).ok_or_else(absent)?;
        compiled[index].as_ref().map_err(|tool_failure| Outcome::Broken(tool_failure.clone()))
    }

    pub async fn judge_both(
        builds: &[Arc<Self>; 2],
        function: &str,
        search: &Search,
    ) -> [SideJudgement; 2] {
        let (builds, function, search) = (builds.clone(), function.to_owned(), search.clone());
        off_workers(move |cancellation| {
            builds.map(|build| {
                let (emitted, mut attachments) = (build.emitted(&function), Attachments::default());
                attachments.source = build.source().function(&function).map(|it| it.text.clone());
                attachments.assembly =
                    emitted.as_ref().ok().map(|it| it.code().body.as_str().into());
                let mut shown_by = Vec::new();
                let judged = emitted.map(|it| {
                    let diagnosed =
                        build.judge().judge_and_diagnose(&function, it, &search, cancellation);
                    shown_by.extend(diagnosed.1.iter().map(|it| it.launch.clone()));
                    let launch = build.launch.clone().function(&function);
                    let outcome;
                    (outcome, attachments.faults) =
                        with_faults(diagnosed, &build.unit, &launch, &build.session.toolchain);
                    outcome
                });
                let outcome = match judged {
                    Ok(Outcome::Unverified(why)) => {
                        Outcome::Unverified(build.unit.with_advice(why))
                    }
                    Ok(outcome) | Err(outcome) => outcome,
                };
                let subject =
                    Subject::of_function(&build.unit.path, &function, (&build.cell).into());
                let judgement = Judgement::new(subject, outcome, attachments);
                SideJudgement {
                    result: recognised(judgement, build.session.llvm_major()),
                    shown_by,
                }
            })
        })
        .await
    }

    /// The error is why they cannot be compared.
    pub async fn compare_sides(
        builds: &[Arc<Self>; 2],
        function: &str,
        leader: usize,
        search: &Search,
    ) -> Result<DifferentialResult, String> {
        let (builds, function, search) = (builds.clone(), function.to_owned(), search.clone());
        off_workers(move |cancellation| {
            let [first, second] =
                builds.each_ref().map(|it| it.emitted(&function).map_err(|it| it.headline()));
            let sides = [(&mut builds[0].judge(), first?), (&mut builds[1].judge(), second?)];
            compare_sides(&function, sides, leader, &search, cancellation)
                .map_err(|it| it.to_string())
        })
        .await
    }
}
