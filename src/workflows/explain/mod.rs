//! `gfxcheck explain`: why two cells or compilers give different numbers, and whether both may.
//!
//! Each side is first judged against its own IR. Then both run on the same inputs. A difference
//! that is permitted gets the remedies that make it go away, each tried by compiling again.

mod build;
mod remedy;
mod sides;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use build::Build;
use indexmap::IndexMap;
use sides::Side;

use super::intake::expand;
use super::schedule::Task;
use super::{Error, Request, Workbench};
use crate::model::{Contrast, Divergence, Freedom, Judgement, Outcome, Replay, Status};

pub(crate) struct Comparison {
    pub file: PathBuf,
    pub function: String,
    /// Each named by what sets it apart.
    pub sides: [String; 2],
    pub verdict: Verdict,
    /// Two sides may also be wrong in the same way.
    pub divergence: Option<Divergence>,
}

#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Verdict {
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
    Unverified(String),
}

impl Comparison {
    /// How much it says of a function that was compared on several chips.
    fn interest(&self) -> u8 {
        match (&self.verdict, &self.divergence) {
            (Verdict::Wrong { .. }, Some(_)) => 4,
            (Verdict::Wrong { .. }, None) => 3,
            (Verdict::Permitted { .. }, _) => 2,
            (Verdict::Unverified(_), _) => 1,
            (Verdict::Same(_), _) => 0,
        }
    }
}

/// `benches` has one for each llc. Unless chips are named, each function gets one comparison.
pub(crate) async fn explain(
    benches: &[Workbench],
    request: Request,
) -> Result<Vec<Comparison>, Error> {
    let (request, mut tasks) = (Arc::new(request), Vec::new());
    let pairs = sides::pairs(benches, &request.selection)?;
    for (path, sides) in itertools::iproduct!(expand(&request.names)?, pairs) {
        tasks.push(Match { request: request.clone(), path, sides });
    }
    let mut outputs: Vec<_> = tasks.iter().map(|_| Ok(Vec::new())).collect();
    let keep = |index: usize, output| {
        outputs[index] = output;
        ControlFlow::Continue(())
    };
    benches[0].scheduler.perform(tasks, keep).await?;
    let mut by_function = IndexMap::<_, Vec<Comparison>>::new();
    for comparison in outputs.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        let key = (comparison.file.clone(), comparison.function.clone());
        by_function.entry(key).or_default().push(comparison);
    }
    request.selection.ensure_functions_among(by_function.keys().map(|(_, name)| name.as_str()))?;
    if request.selection.targets.is_empty() {
        for comparisons in by_function.values_mut() {
            comparisons.sort_by_key(|comparison| std::cmp::Reverse(comparison.interest()));
            comparisons.truncate(1);
        }
    }
    Ok(by_function.into_values().flatten().collect())
}

/// Two sides, on one file.
struct Match {
    request: Arc<Request>,
    path: PathBuf,
    sides: [Side; 2],
}

impl Task for Match {
    type Output = Result<Vec<Comparison>, Error>;

    fn label(&self) -> String {
        format!("{} {} {}", self.path.display(), self.sides[0].name, self.sides[1].name)
    }

    fn weight(&self) -> u64 {
        0
    }

    async fn perform(self) -> Self::Output {
        let builds = self.builds(&[]).await?;
        let unit = &builds[0].unit;
        match unit.emptiness() {
            Some(error) if self.request.names.contains(&self.path) => return Err(error.into()),
            Some(_) => return Ok(Vec::new()),
            None => {}
        }
        if self.request.names == [self.path.clone()] {
            self.request.selection.ensure_functions_among(unit.source.names())?;
            self.request.ensure_pins_among([&unit.source].into_iter())?;
        }
        let mut comparisons = Vec::new();
        for index in unit.functions_for(&self.request.selection) {
            let function = unit.source.functions()[index].name.clone();
            let (verdict, divergence) = self.compare(&builds, &function).await;
            let (file, sides) = (self.path.clone(), self.sides.clone().map(|side| side.name));
            comparisons.push(Comparison { file, function, sides, verdict, divergence });
        }
        Ok(comparisons)
    }
}

impl Match {
    async fn compare(
        &self,
        builds: &[Arc<Build>; 2],
        function: &str,
    ) -> (Verdict, Option<Divergence>) {
        let (mut search, mut leader) = (self.request.search.clone(), 0);
        let mut results = Build::judge_both(builds, function, &search).await;
        if let Some((side, witness)) =
            (0..2).find_map(|side| Some((side, &results[side].outcome.wrong_value()?.witness)))
        {
            (leader, search.replay) = (side, witness.replay().or(search.replay));
        }
        let contrast = Build::contrast(builds, function, leader, &search).await;
        let divergence = match &contrast {
            Ok(Contrast::Differs(divergence)) => Some(Divergence::clone(divergence)),
            _ => None,
        };
        // The contrast tries other inputs than the judges did, and may be the first to see a fault.
        if let Some(found) = divergence.as_ref().filter(|it| it.is_wrong.contains(&true))
            && results.iter().all(|result| result.status() != Status::Fail)
        {
            search.replay = Some(Replay::Launch(found.recording.clone()));
            results = Build::judge_both(builds, function, &search).await;
        }
        let faults =
            results.each_ref().map(|it| (it.status() == Status::Fail).then(|| it.message()));
        let verdict = match (self.lack_of_verdict(&results), contrast) {
            _ if faults.iter().any(Option::is_some) => Verdict::Wrong { faults },
            (Some(reason), _) | (None, Err(reason)) => Verdict::Unverified(reason),
            (None, Ok(Contrast::Same(tried))) => Verdict::Same(tried),
            (None, Ok(Contrast::Differs(found))) if found.is_wrong.contains(&true) => {
                Verdict::Unverified("a fault showed once, and not when it was replayed".to_owned())
            }
            (None, Ok(Contrast::Differs(found))) => {
                let remedies = self.remedies(function, found.freedom).await;
                Verdict::Permitted { freedom: found.freedom, remedies }
            }
        };
        (verdict, divergence)
    }

    fn lack_of_verdict(&self, results: &[Judgement; 2]) -> Option<String> {
        let mut sides = self.sides.iter().zip(results);
        let (side, result) =
            sides.find(|(_, it)| !matches!(it.outcome, Outcome::NumericPass(_)))?;
        Some(format!("{}: {}", side.name, result.message()))
    }
}
