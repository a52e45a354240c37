//! Launches a kernel as a host would: with full workgroups, high IDs and loops that go round.
//!
//! Small launches find most faults cheaply, but they leave out what deployed kernels do all day.
//! Each series here starts from a [plan](super::plan), and refines it until every check of a bound
//! has come out both ways.

use std::collections::BTreeMap;

use super::coverage::Obstacle;
use super::explore::Goal;
use super::plan::{Adjustment, LaunchPlan};
use super::rounds::lone_work_item;
use super::{Attempt, Drawing, Searcher};
use crate::judges::numeric::generate::DataStyle;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::MAX_STEPS;
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::DiscardKind;

/// With fewer samples than this, the user wants a quick look.
const LEAST_SAMPLES: usize = 64;
/// In multiples of the search's budget: what one launch may take, and when a series ends.
const LAUNCH_FACTOR: u64 = 24;
const SERIES_FACTOR: u64 = 32;
const MAX_REPAIRS: usize = 9;
const MAX_ADJUSTMENTS: usize = 6;
/// How often one check may ask for another size.
const MAX_REQUESTS: u8 = 3;
const MAX_VARIATIONS: usize = 12;
const LONE_WORK_ITEMS: usize = 8;

/// What one check has shown in a series.
#[derive(Default)]
struct CheckHistory {
    outcomes: [bool; 2],
    requests: u8,
}

impl<'s> Searcher<'s> {
    pub(super) fn launch_as_a_host(&mut self) -> Result<(), Unmodelled> {
        let pair = self.trial.pair;
        let can_tell = pair.interface.is_kernel() && pair.program.survey.reads_ids();
        if !can_tell || self.found.is_some() {
            return Ok(());
        }
        if self.search.samples < LEAST_SAMPLES {
            self.counts.covered.no_full_workgroup = Some(Obstacle::Budget);
            return Ok(());
        }
        let step_limit = std::mem::replace(&mut self.trial.step_limit, MAX_STEPS);
        // What the user has pinned may be large, and no repair can make it smaller.
        let work_limit = self.trial.work_limit;
        if pair.subject.pins.is_empty() {
            self.trial.work_limit = self.budget.saturating_mul(LAUNCH_FACTOR).min(work_limit);
        }
        (self.trial.records_probes, self.trial.records_bound_checks) = (false, true);
        self.trial.observer.trace = None;
        let result = self.run_all_series();
        (self.trial.step_limit, self.trial.work_limit) = (step_limit, work_limit);
        self.trial.records_bound_checks = false;
        result
    }

    fn run_all_series(&mut self) -> Result<(), Unmodelled> {
        if self.trial.pair.program.survey.multiplies_matrices {
            let first = LaunchPlan::first(self.trial.pair, &mut self.generator.rng);
            for plan in first.with_whole_tiles() {
                let _ = self.run_repaired(plan, self.end_of_a_series())?;
            }
        }
        let usual = match self.usual_launch()? {
            Ok(usual) => usual,
            Err(obstacle) => return self.do_without_full_workgroups(obstacle),
        };
        if let Some(far) = usual.far() {
            self.counts.covered.no_high_ids = self.run_series(far)?.err();
        }
        self.try_a_partial_wave(&usual)?;
        let _ = self.run_series(usual.with_style(DataStyle::Small).with_other_workgroup())?;
        self.vary(&usual)?;
        let input = usual.input(&mut self.generator);
        self.try_aliases(input)?;
        if !self.counts.covered.is_complete(&self.trial.pair.program.outline) {
            self.explore(&usual, Goal::NoGaps)?;
        }
        Ok(())
    }

    /// One of full workgroups in which the kernel does its work.
    fn usual_launch(&mut self) -> Result<Result<LaunchPlan<'s>, Obstacle>, Unmodelled> {
        let first = LaunchPlan::first(self.trial.pair, &mut self.generator.rng);
        let (useful, guessed) = (self.counts.constraining, self.run_series(first.clone())?);
        let is_idle =
            self.counts.constraining == useful && !self.counts.is_without_results(&self.trial);
        if guessed.is_ok() && !is_idle {
            return Ok(guessed);
        }
        Ok(match self.explore(&first, Goal::UsefulLaunch)? {
            Some(found) => Ok(self.run_series(found.clone())?.unwrap_or(found)),
            None => guessed.and(Err(Obstacle::NothingCompared)),
        })
    }

    /// Runs it with each style of data, and then with other sizes too.
    fn vary(&mut self, usual: &LaunchPlan<'s>) -> Result<(), Unmodelled> {
        let survey = &self.trial.pair.program.survey;
        // Without control flow or sizes, each work-item is one more sample, as in a small launch.
        if survey.blocks == 1 && !survey.is_cooperative && !usual.has_sizes() {
            return Ok(());
        }
        let count = if usual.has_sizes() { MAX_VARIATIONS } else { DataStyle::ALL.len() };
        let end = self.end_of_a_series();
        for (number, style) in DataStyle::ALL.into_iter().cycle().enumerate().take(count) {
            let plan = usual.with_style(style);
            let (plan, end) = match number < DataStyle::ALL.len() - 1 {
                true => (plan, end.saturating_add(self.budget.saturating_mul(SERIES_FACTOR))),
                false => (plan.varied(&mut self.generator.rng), end),
            };
            let _ = self.run_repaired(plan, end)?;
        }
        Ok(())
    }

    /// A kernel that becomes undefined if some of its work-items are missing needs full waves.
    fn try_a_partial_wave(&mut self, usual: &LaunchPlan) -> Result<(), Unmodelled> {
        if !self.counts.covered.has_partial_wave
            && let Some(ragged) = usual.with_partial_wave()
            && let Some(limit @ (DiscardKind::StepLimit | DiscardKind::MemoryLimit)) =
                self.run_plan(&ragged)?.1.discard
        {
            self.counts.covered.no_partial_wave = Some(Obstacle::Discarded(limit));
        }
        Ok(())
    }

    /// Many of LLVM's tests have all work-items store to one place, or claim an alignment that only
    /// some of them have. No launch of several is defined, so their high IDs are tried one by one.
    fn do_without_full_workgroups(&mut self, obstacle: Obstacle) -> Result<(), Unmodelled> {
        let plan = &LaunchPlan::first(self.trial.pair, &mut self.generator.rng);
        let is_separable =
            matches!(obstacle, Obstacle::Discarded(DiscardKind::Race | DiscardKind::Misaligned))
                && !self.trial.pair.program.survey.is_cooperative;
        if !is_separable || plan.has_sizes() {
            self.counts.covered.no_full_workgroup = Some(obstacle);
        }
        for plan in plan.far().iter().chain([plan]).filter(|_| is_separable) {
            for _ in 0..LONE_WORK_ITEMS {
                let mut input = plan.input(&mut self.generator);
                input.caller = Some(lone_work_item(input.launch, &mut self.generator.rng));
                self.attempt(&mut input, Drawing::On)?;
            }
        }
        Ok(())
    }

    /// Gives the plan of the launch that did most.
    fn run_series(
        &mut self,
        plan: LaunchPlan<'s>,
    ) -> Result<Result<LaunchPlan<'s>, Obstacle>, Unmodelled> {
        let end = self.end_of_a_series();
        let (mut plan, input) = match self.run_repaired(plan, end)? {
            Ok(repaired) => repaired,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let mut history = BTreeMap::new();
        let mut best = (self.trial.interpreter.operations(), plan.clone());
        let mut wanted = self.adjustments(&plan, &input, &mut history);
        for _ in 0..MAX_ADJUSTMENTS {
            if wanted.is_empty() || self.is_spent(end) {
                break;
            }
            let next = plan.adjusted(&wanted);
            let (input, attempt) = self.run_plan(&next)?;
            match attempt.discard {
                None => {
                    wanted = self.adjustments(&next, &input, &mut history);
                    if self.trial.interpreter.operations() >= best.0 {
                        best = (self.trial.interpreter.operations(), next.clone());
                    }
                    plan = next;
                }
                Some(DiscardKind::Misaligned) if plan.align() => {}
                // Together they were too much, or one of them was.
                Some(_) => {
                    self.generator.rng.shuffle(&mut wanted);
                    wanted.truncate(wanted.len() / 2);
                }
            }
        }
        Ok(Ok(best.1))
    }

    /// What the checks of the last run ask for.
    fn adjustments(
        &mut self,
        plan: &LaunchPlan,
        input: &Input,
        history: &mut BTreeMap<u32, CheckHistory>,
    ) -> Vec<Adjustment> {
        let checks = self.trial.interpreter.bound_checks().iter();
        let wanted = checks.filter_map(|(&site, check)| {
            let known = history.entry(site).or_default();
            known.outcomes = [0, 1].map(|it| known.outcomes[it] || check.outcomes[it]);
            known.requests += 1;
            let is_open = known.outcomes != [true; 2] && known.requests <= MAX_REQUESTS;
            is_open.then(|| plan.adjustment(check, input, &mut self.generator.rng))?
        });
        wanted.collect()
    }

    /// Gives the plan whose run was not discarded, if some repair leads to one.
    fn run_repaired(
        &mut self,
        mut plan: LaunchPlan<'s>,
        end: u64,
    ) -> Result<Result<(LaunchPlan<'s>, Input), Obstacle>, Unmodelled> {
        let mut obstacle = Obstacle::Budget;
        for attempt in 0..MAX_REPAIRS {
            if self.is_spent(end) {
                break;
            }
            let (input, Attempt { discard, .. }) = self.run_plan(&plan)?;
            let Some(reason) = discard else { return Ok(Ok((plan, input))) };
            obstacle = Obstacle::Discarded(reason);
            if !plan.repair(reason, attempt, &mut self.generator.rng) {
                break;
            }
        }
        Ok(Err(obstacle))
    }

    pub(super) fn run_plan(&mut self, plan: &LaunchPlan) -> Result<(Input, Attempt), Unmodelled> {
        let mut input = plan.input(&mut self.generator);
        self.attempt(&mut input, Drawing::On).map(|attempt| (input, attempt))
    }

    fn end_of_a_series(&self) -> u64 {
        self.trial.work.saturating_add(self.budget.saturating_mul(SERIES_FACTOR))
    }

    pub(super) fn is_spent(&self, end: u64) -> bool {
        self.trial.work >= end || self.found.is_some() || self.is_over()
    }
}
