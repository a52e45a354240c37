//! `gfxcheck explain`: why two cells or compilers give different numbers, and whether both may.
//!
//! Each side is first judged against its own IR. Then both run on the same inputs. A difference
//! that is permitted gets the remedies that make it go away, each tried by compiling again.

mod compiled;
mod faulty;
mod remedy;
mod remedy_search;
mod sides;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use compiled::{CompiledSide, SideJudgement};
pub(crate) use faulty::FaultyElement;
use indexmap::IndexMap;
use itertools::Itertools;
use sides::Side;

use super::intake::{Intake, TranslationUnit, expand};
use super::schedule::Task;
use super::{CheckRequest, Error, WorkflowContext};
use crate::judges::numeric::launch::SpelledLaunch;
use crate::languages::ir::Extent;
use crate::model::{
    DifferentialResult, Divergence, Failure, Freedom, Judgement, KernelFault, KernelFaultKind,
    KernelFaults, Outcome, Replay, Status,
};
use crate::support::error::FileError;

pub(crate) struct FunctionComparison {
    pub file: PathBuf,
    pub function: String,
    /// Each named by what sets it apart.
    pub sides: [String; 2],
    pub verdict: ComparisonVerdict,
    /// Two sides may also be wrong in the same way.
    pub divergence: Option<Divergence>,
    /// The kernel's own, for which launches were discarded.
    pub faults: Vec<KernelFault>,
}

#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ComparisonVerdict {
    /// On this many inputs.
    Same(usize),
    /// Each remedy was tried, and is enough by itself.
    Permitted {
        freedom: Freedom,
        remedies: Vec<String>,
    },
    /// What each side does wrong, if anything.
    Wrong {
        faults: [Option<String>; 2],
    },
    /// The kernel itself is at fault, by the first of its faults.
    Faulty {
        /// Where the sides differ in the launch that shows it.
        element: Option<FaultyElement>,
        /// The user has chosen that launch.
        is_pinned: bool,
        /// The lanes that it takes to run in step, if it races only with fewer.
        assumed_wave_size: Option<u32>,
    },
    Unverified(String),
}

impl FunctionComparison {
    /// How much it says of a function that was compared on several chips.
    fn rank(&self) -> u8 {
        match (&self.verdict, &self.divergence) {
            (ComparisonVerdict::Wrong { .. }, Some(_)) => 5,
            (ComparisonVerdict::Wrong { .. }, None) => 4,
            (ComparisonVerdict::Faulty { .. }, _) => 3,
            (ComparisonVerdict::Permitted { .. }, _) => 2,
            (ComparisonVerdict::Unverified(_), _) => 1,
            (ComparisonVerdict::Same(_), _) => 0,
        }
    }
}

pub(crate) struct Explanation {
    pub comparisons: Vec<FunctionComparison>,
    /// The files that give nothing to compare, each with the reason.
    pub left_out: Vec<String>,
}

/// `benches` has one for each llc. Unless chips are named, each function gets one comparison.
pub(crate) async fn explain(
    contexts: &[WorkflowContext],
    request: CheckRequest,
) -> Result<Explanation, Error> {
    let (request, mut tasks) = (Arc::new(request), Vec::new());
    let (pairs, context) = (sides::pairs(contexts, &request.selection)?, &contexts[0]);
    let (units, left_out) = outlines(context, &request, &pairs[0][0]).await?;
    for unit in units {
        let functions = unit.functions_for(&request.selection).into_iter();
        let own_chips =
            functions.map(|it| pairs[0][0].own_chip(&unit, &unit.source.functions()[it]));
        for own_chip in own_chips.unique() {
            let target = own_chip.as_ref().map(|chip| context.targets.find_or_bare(chip));
            let pairs = target.map_or_else(|| pairs.clone(), |it| sides::moved_to(&it, &pairs));
            tasks.extend(pairs.into_iter().map(|sides| ComparisonTask {
                request: request.clone(),
                path: unit.path.clone(),
                own_chip: own_chip.clone(),
                sides,
            }));
        }
    }
    let mut outputs: Vec<_> = tasks.iter().map(|_| Ok(Vec::new())).collect();
    let keep = |index: usize, output| {
        outputs[index] = output;
        ControlFlow::Continue(())
    };
    context.scheduler.perform(tasks, keep).await?;
    let mut by_function = IndexMap::<_, Vec<FunctionComparison>>::new();
    for comparison in outputs.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        let key = (comparison.file.clone(), comparison.function.clone());
        by_function.entry(key).or_default().push(comparison);
    }
    if request.selection.targets.is_empty() {
        for comparisons in by_function.values_mut() {
            comparisons.sort_by_key(|comparison| std::cmp::Reverse(comparison.rank()));
            comparisons.truncate(1);
        }
    }
    let left_out = left_out.iter().map(ToString::to_string).collect();
    Ok(Explanation { comparisons: by_function.into_values().flatten().collect(), left_out })
}

/// Of the files that have functions, as one side sees them, and why the others are left out.
async fn outlines(
    context: &WorkflowContext,
    request: &CheckRequest,
    side: &Side,
) -> Result<(Vec<Arc<TranslationUnit>>, Vec<FileError>), Error> {
    let expansion = expand(&request.names)?;
    let intake = |path: &PathBuf| Intake {
        extent: Extent::Outline,
        ..Intake::new(context, request, path, &side.cell)
    };
    let (mut read, intakes) = (Vec::new(), expansion.files.iter().map(intake).collect());
    context.scheduler.perform_groups(vec![intakes], |_, outputs| read = outputs).await?;
    let (mut units, mut left_out) = (Vec::new(), expansion.omissions());
    for unit in read {
        let unit = unit?;
        match unit.omission(request)? {
            Some(reason) => left_out.push(reason),
            None => units.push(unit),
        }
    }
    request.selection.ensure_functions_among(units.iter().flat_map(|it| it.source.names()))?;
    request.ensure_pins_among(units.iter().map(|it| &it.source))?;
    Ok((units, left_out))
}

/// Two sides, on one file.
struct ComparisonTask {
    request: Arc<CheckRequest>,
    path: PathBuf,
    /// It compares the functions that name this chip, or else those that name none.
    own_chip: Option<String>,
    sides: [Side; 2],
}

impl Task for ComparisonTask {
    type Output = Result<Vec<FunctionComparison>, Error>;

    fn label(&self) -> String {
        format!("{} {} {}", self.path.display(), self.sides[0].name, self.sides[1].name)
    }

    fn weight(&self) -> u64 {
        0
    }

    async fn perform(self) -> Self::Output {
        let builds = self.builds(&[]).await?;
        let unit = &builds[0].unit;
        let mut comparisons = Vec::new();
        for index in unit.functions_for(&self.request.selection) {
            let function = &unit.source.functions()[index];
            if self.sides[0].own_chip(unit, function) != self.own_chip {
                continue;
            }
            let function = function.name.clone();
            let judged = CompiledSide::judge_both(&builds, &function, &self.request.search).await;
            let (verdict, divergence) = self.compare(&builds, &function, &judged).await;
            let (verdict, faults) = self.blame_kernel(&builds, &function, &judged, verdict).await;
            let (file, sides) = (self.path.clone(), self.sides.clone().map(|side| side.name));
            comparisons.push(FunctionComparison {
                file,
                function,
                sides,
                verdict,
                divergence,
                faults,
            });
        }
        Ok(comparisons)
    }
}

impl ComparisonTask {
    async fn compare(
        &self,
        builds: &[Arc<CompiledSide>; 2],
        function: &str,
        judged: &[SideJudgement; 2],
    ) -> (ComparisonVerdict, Option<Divergence>) {
        let (mut search, mut leader) = (self.request.search.clone(), 0);
        let mut results = judged.each_ref().map(|side| side.result.clone());
        if let Some((side, witness)) =
            (0..2).find_map(|side| Some((side, &results[side].outcome.wrong_value()?.witness)))
        {
            (leader, search.replay) = (side, witness.replay().or(search.replay));
        }
        let result = CompiledSide::compare_sides(builds, function, leader, &search).await;
        let divergence = match &result {
            Ok(DifferentialResult::Differs(divergence)) => Some(Divergence::clone(divergence)),
            _ => None,
        };
        // The contrast tries other inputs than the judges did, and may be the first to see a fault.
        if let Some(found) = divergence.as_ref().filter(|it| it.is_wrong.contains(&true))
            && results.iter().all(|result| result.status() != Status::Fail)
        {
            search.replay = Some(Replay::Launch(found.recording.clone()));
            results = CompiledSide::judge_both(builds, function, &search).await.map(|it| it.result);
        }
        let faults = results.each_ref().map(|it| it.outcome.wrong_value().map(|_| it.message()));
        let verdict = match (self.lack_of_verdict(&results), result) {
            _ if faults.iter().any(Option::is_some) => ComparisonVerdict::Wrong { faults },
            (Some(reason), _) | (None, Err(reason)) => ComparisonVerdict::Unverified(reason),
            (None, Ok(DifferentialResult::Same(tried))) => ComparisonVerdict::Same(tried),
            (None, Ok(DifferentialResult::Differs(found))) if found.is_wrong.contains(&true) => {
                ComparisonVerdict::Unverified(
                    "a fault showed once, and not when it was replayed".to_owned(),
                )
            }
            (None, Ok(DifferentialResult::Differs(found))) => {
                let remedies = self.remedies(function, found.freedom).await;
                ComparisonVerdict::Permitted { freedom: found.freedom, remedies }
            }
        };
        (verdict, divergence)
    }

    /// Gives the kernel's faults too. Most kernels race in their buffers for some drawn stride, so
    /// that explains a difference only where nothing else could be compared.
    async fn blame_kernel(
        &self,
        builds: &[Arc<CompiledSide>; 2],
        function: &str,
        judged: &[SideJudgement; 2],
        verdict: ComparisonVerdict,
    ) -> (ComparisonVerdict, Vec<KernelFault>) {
        let is_certain = |side: &&SideJudgement| {
            matches!(side.result.outcome, Outcome::Fail(Failure::KernelFaults(_)))
        };
        let (is_pinned, mut faults) =
            (judged.iter().any(|it| is_certain(&it)), KernelFaults::default());
        let is_undecided = matches!(verdict, ComparisonVerdict::Unverified(_));
        let is_credible = |fault: &KernelFault, launch: &SpelledLaunch| {
            let is_buffer = |name: &String| {
                launch.arguments.iter().any(|it| it.split('=').next() == Some(name))
            };
            let is_of_the_kernel = fault.kind == KernelFaultKind::Race
                && !fault.variable.as_ref().is_some_and(is_buffer);
            is_pinned || is_undecided || is_of_the_kernel
        };
        let cause = match verdict {
            ComparisonVerdict::Wrong { .. } => None,
            _ => faulty::fault_behind_difference(builds, function, judged, is_credible).await,
        };
        let (cause, element) = cause.unzip();
        let all = judged.iter().flat_map(|side| side.result.attachments.faults.iter().cloned());
        let is_cause = |fault: &KernelFault| cause.as_ref().is_some_and(|it| it.is_same_as(fault));
        let assumed_wave_size = all.clone().filter(is_cause).filter_map(|it| it.wave_size).max();
        cause.into_iter().chain(all).for_each(|fault| faults.add(fault));
        let is_blamed = element.is_some() || (is_pinned && is_undecided);
        (
            if is_blamed {
                ComparisonVerdict::Faulty { element, is_pinned, assumed_wave_size }
            } else {
                verdict
            },
            faults.into_causes(),
        )
    }

    fn lack_of_verdict(&self, results: &[Judgement; 2]) -> Option<String> {
        let mut sides = self.sides.iter().zip(results);
        let (side, result) =
            sides.find(|(_, it)| !matches!(it.outcome, Outcome::NumericPass(_)))?;
        Some(format!("{}: {}", side.name, result.message()))
    }
}
