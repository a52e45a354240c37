//! Draws inputs round by round, until there are enough or the budget is spent.
//!
//! Fresh inputs take turns with those that are aimed from the last run. Slow rounds are handed to
//! copies of the searcher, a fixed number at a time, so that no verdict depends on the threads.

use std::mem::swap;
use std::sync::{Mutex, PoisonError};

use super::counts::ENOUGH_USEFUL;
use super::rounds::Rounds;
use super::{Drawing, Searcher, WorkerResult};
use crate::judges::numeric::generate::Mutator;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::MAX_STEPS;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Trace;
use crate::semantics::interpreter::{DiscardKind, Interpreter};
use crate::support::threads::shared_out;

/// What it costs to set a launch up and to compare its results.
const WORK_OF_A_ROUND: u64 = 250;
/// The budget is stretched by this much while nothing useful was found, and by that much while
/// a gap is left.
const BUDGET_FACTORS: [u64; 2] = [40, 4];
/// A function without inputs runs this often, for the sake of the garbage and the lanes.
const ROUNDS_WITHOUT_INPUTS: usize = 8;
const FIRST_STEP_LIMIT: u32 = 2_000;
/// A round of this much work takes about a fiftieth of a second.
const WORK_OF_A_SLOW_ROUND: u64 = 1 << 20;
/// Each worker needs room of its own for an input, so a larger one gets no workers.
const MAX_CELLS_OF_A_WORKER: usize = 1 << 17;
const WORKERS: usize = 4;
const ROUNDS_PER_WORKER: usize = 2;

#[derive(Default)]
struct SamplingState<'s> {
    round: usize,
    /// The next input, and the number of its kind.
    aimed: Option<(usize, Input)>,
    has_inputs: bool,
    /// The work of the last round, if that was useful and slow, and workers may take the next.
    slow_work: Option<u64>,
    spare: Mutex<Vec<WorkerMemory<'s>>>,
}

/// What a worker leaves to the next. To clear fresh memory takes a quarter as long as a round.
struct WorkerMemory<'s> {
    interpreter: Interpreter<'s>,
    input: Option<Input>,
}

impl<'s> WorkerMemory<'s> {
    fn swap_with(&mut self, worker: &mut Searcher<'s>) {
        swap(&mut self.interpreter, &mut worker.trial.interpreter);
        swap(&mut self.input, &mut worker.generator.spent);
    }
}

/// Where a worker starts from.
struct WorkerTask<'r> {
    rounds: Rounds<'r>,
    seed: u64,
    first_round: usize,
}

impl<'s> Searcher<'s> {
    pub fn sample(&mut self, threads: usize) -> Result<(), Unmodelled> {
        let survey = &self.trial.pair.program.survey;
        self.trial.step_limit = FIRST_STEP_LIMIT + 4 * survey.operations as u32;
        // Where lanes see each other, it is an input which of them are active.
        let has_inputs = survey.is_cooperative && !self.trial.pair.interface.is_kernel();
        let mut progress = SamplingState { has_inputs, ..SamplingState::default() };
        self.sample_while(&mut progress, threads, BUDGET_FACTORS[1])?;
        // What these three take is no part of the budget.
        let work = self.trial.work;
        self.try_corners()?;
        self.try_small_aliases()?;
        self.launch_as_a_host()?;
        self.trial.work = work;
        self.sample_while(&mut progress, threads, BUDGET_FACTORS[0])?;
        self.trial.step_limit = MAX_STEPS;
        Ok(())
    }

    /// `stretch` is the factor on the budget while nothing useful was found.
    fn sample_while(
        &mut self,
        progress: &mut SamplingState<'s>,
        threads: usize,
        stretch: u64,
    ) -> Result<(), Unmodelled> {
        while !self.is_over() && self.wants_more(progress, stretch) {
            let room = self.search.samples.saturating_sub(self.counts.tried);
            let has_room = !self.rounds.are_lanes_inputs() && room >= WORKERS * ROUNDS_PER_WORKER;
            match progress.slow_work.filter(|_| has_room && progress.aimed.is_none()) {
                Some(work) => self.run_rounds_in_parallel(progress, work, threads)?,
                None => self.run_round(progress)?,
            }
        }
        Ok(())
    }

    fn run_round(&mut self, progress: &mut SamplingState) -> Result<(), Unmodelled> {
        let (work, reached) = (self.trial.work, self.counts.covered.progress());
        let wanted = self.search.samples.saturating_sub(self.counts.tried);
        let is_fresh = progress.aimed.is_none();
        let (arm, mut input) =
            progress.aimed.take().unwrap_or_else(|| self.rounds.next(wanted, &mut self.generator));
        let is_traced = is_fresh && progress.round % 6 == 2 && !self.rounds.has_long_runs;
        self.trial.records_probes = !self.rounds.has_long_runs;
        self.trial.observer.trace = is_traced.then(Trace::of_comparisons);
        let (tried, lanes) = (self.counts.tried, input.caller);
        let races = self.counts.discards_for(DiscardKind::Race);
        let useful = self.attempt(&mut input, Drawing::On)?.useful;
        let work = self.trial.work - work + WORK_OF_A_ROUND;
        input.caller = lanes;
        self.rounds.account(arm, input.lanes(), work, [self.counts.tried - tried, useful]);
        if self.counts.discards_for(DiscardKind::Race) > races {
            self.rounds.note_race(arm);
        }
        self.adapt(progress.round);
        progress.has_inputs |= input.cells.iter().any(|cell| cell.is_number());
        let is_slow = useful > 0 && work >= WORK_OF_A_SLOW_ROUND;
        progress.slow_work =
            (is_slow && input.cells.len() <= MAX_CELLS_OF_A_WORKER).then_some(work);
        self.rounds.has_long_runs |= is_slow && input.caller.is_none();
        let is_promising = is_fresh || self.counts.covered.progress() > reached;
        if is_promising
            && !self.rounds.has_long_runs
            && self.has_room_for(&input)
            && self.aim(&mut input)
        {
            progress.aimed = Some((arm, input));
        } else {
            self.generator.spent = Some(input);
        }
        progress.round += 1;
        Ok(())
    }

    /// Each worker's kind of input is charged `work` in advance, so that the next gets another.
    fn run_rounds_in_parallel(
        &mut self,
        progress: &mut SamplingState<'s>,
        work: u64,
        threads: usize,
    ) -> Result<(), Unmodelled> {
        let assignments: [_; WORKERS] = std::array::from_fn(|worker| {
            let (rounds, seed) = (self.rounds.clone(), self.generator.rng.u64(..));
            self.rounds.account(rounds.next_arm(), 0, work * ROUNDS_PER_WORKER as u64, [0, 0]);
            WorkerTask { rounds, seed, first_round: progress.round + worker * ROUNDS_PER_WORKER }
        });
        let run = |assignment: &WorkerTask<'s>| self.run_worker(assignment, &progress.spare);
        let results = shared_out(threads, &assignments, || run);
        for (assignment, result) in assignments.iter().zip(results) {
            if self.is_over() {
                break;
            }
            let (result, arm) = (result?, assignment.rounds.next_arm());
            let totals = [result.counts.tried, result.counts.constraining];
            self.rounds.account(arm, ROUNDS_PER_WORKER, 0, totals);
            self.absorb(result);
        }
        (progress.round, progress.slow_work) = (progress.round + WORKERS * ROUNDS_PER_WORKER, None);
        Ok(())
    }

    fn run_worker(
        &self,
        assignment: &WorkerTask<'s>,
        spare: &Mutex<Vec<WorkerMemory<'s>>>,
    ) -> Result<WorkerResult, Unmodelled> {
        let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
        let mut worker = self.fork();
        let fresh = || WorkerMemory {
            interpreter: Interpreter::new(&self.trial.pair.program),
            input: None,
        };
        let mut memory = spare().pop().unwrap_or_else(fresh);
        memory.swap_with(&mut worker);
        worker.trial.interpreter.adopt_phases(&self.trial.interpreter);
        worker.rounds = assignment.rounds.clone();
        worker.generator.rng.seed(assignment.seed);
        worker.generator.skews_pointers = self.generator.skews_pointers;
        worker.trial.step_limit = self.trial.step_limit;
        let mut progress =
            SamplingState { round: assignment.first_round, ..SamplingState::default() };
        while !worker.is_over() && progress.round < assignment.first_round + ROUNDS_PER_WORKER {
            worker.run_round(&mut progress)?;
        }
        memory.swap_with(&mut worker);
        spare().push(memory);
        Ok(worker.into_result())
    }

    fn has_room_for(&self, input: &Input) -> bool {
        !self.rounds.are_lanes_inputs() || self.counts.tried + input.lanes() <= self.search.samples
    }

    /// Gives whether the last run left anything to aim at.
    fn aim(&mut self, input: &mut Input) -> bool {
        let trace = self.trial.observer.trace.take().filter(|it| it.comparisons().next().is_some());
        let (events, mut mutator) =
            (self.trial.interpreter.events(), Mutator { input, generator: &mut self.generator });
        match trace {
            Some(trace) => mutator.aim_at_comparisons(trace.comparisons()),
            None if events.is_empty() => return false,
            None => mutator.aim_at_events(events),
        }
        true
    }

    /// Changes what most inputs are discarded for. An extreme bound would make a loop run for ever,
    /// so the step limit rises only if all loops are long.
    fn adapt(&mut self, round: usize) {
        let is_stuck_at = |reason| {
            self.counts.constraining < ENOUGH_USEFUL
                && 2 * self.counts.discards_for(reason) > self.counts.tried
        };
        if is_stuck_at(DiscardKind::StepLimit) && round % 2 == 1 {
            self.trial.step_limit = (self.trial.step_limit * 8).min(MAX_STEPS);
            self.rounds.has_long_runs |= !self.trial.pair.subject.pins.is_empty();
        }
        self.generator.skews_pointers |= is_stuck_at(DiscardKind::Misaligned) && round >= 3;
    }

    fn wants_more(
        &self,
        &SamplingState { round, has_inputs, .. }: &SamplingState,
        stretch: u64,
    ) -> bool {
        let (trial, counts, samples) = (&self.trial, &self.counts, self.search.samples);
        let is_starved = counts.constraining < ENOUGH_USEFUL && !counts.is_without_results(trial);
        let is_incomplete = !counts.covered.is_complete(&trial.pair.program.outline);
        if counts.tried >= samples || (round >= ROUNDS_WITHOUT_INPUTS && !has_inputs && !is_starved)
        {
            return counts.tried < samples && self.rounds.is_plain();
        }
        let factor = if is_starved {
            stretch
        } else if is_incomplete {
            BUDGET_FACTORS[1]
        } else {
            1
        };
        let spent = trial.work + WORK_OF_A_ROUND * round as u64;
        self.rounds.is_plain()
            || round < ROUNDS_WITHOUT_INPUTS
            || spent < self.budget.saturating_mul(factor)
    }
}
