//! Coverage-guided mutation of launch plans, for what the guesses and the repairs have missed.
//!
//! As in AFL, a plan whose run reaches something new joins a corpus, and the next plan is a random
//! mutant of one in that corpus.

use super::Searcher;
use super::plan::LaunchPlan;
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::DiscardKind;

/// In multiples of the search's budget.
const BUDGET_FACTOR: u64 = 96;
/// How many mutants a kernel gets if it has no sizes, and if it has some.
const MAX_MUTANTS: [usize; 2] = [16, 128];
/// Each takes as long as any launch may.
const MAX_ENDLESS_MUTANTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Any launch whose outputs can be compared.
    UsefulLaunch,
    NoGaps,
}

impl<'s> Searcher<'s> {
    /// Gives the plan with which it has reached the goal.
    pub(super) fn explore(
        &mut self,
        start: &LaunchPlan<'s>,
        goal: Goal,
    ) -> Result<Option<LaunchPlan<'s>>, Unmodelled> {
        let outline = &self.trial.pair.program.outline;
        let end = self.trial.work.saturating_add(self.budget.saturating_mul(BUDGET_FACTOR));
        let (mut corpus, mut endless) = (vec![start.clone()], 0);
        for _ in 0..MAX_MUTANTS[usize::from(start.has_sizes())] {
            if self.is_spent(end) || endless >= MAX_ENDLESS_MUTANTS {
                break;
            }
            let rng = &mut self.generator.rng;
            // The later ones have got further.
            let parent = rng.usize(..corpus.len()).max(rng.usize(..corpus.len()));
            let (plan, progress) = (corpus[parent].mutated(rng), self.counts.covered.progress());
            let attempt = self.run_plan(&plan)?.1;
            let is_reached = match goal {
                Goal::UsefulLaunch if self.counts.is_without_results(&self.trial) => {
                    attempt.discard.is_none()
                }
                Goal::UsefulLaunch => attempt.useful > 0,
                Goal::NoGaps => self.counts.covered.is_complete(outline),
            };
            if is_reached {
                return Ok(Some(plan));
            }
            endless += usize::from(attempt.discard == Some(DiscardKind::StepLimit));
            if self.counts.covered.progress() > progress {
                corpus.push(plan);
            }
        }
        Ok(None)
    }
}
