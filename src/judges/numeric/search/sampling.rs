//! Draws inputs round by round, until there are enough or the budget is spent.
//!
//! Fresh inputs take turns with those that are aimed from the last run. Slow rounds are handed to
//! twins of the searcher, a fixed number at a time, so that no verdict depends on the threads.

use super::rounds::Rounds;
use super::tally::ENOUGH_USEFUL;
use super::{Drawing, Harvest, Searcher};
use crate::judges::numeric::generate::Aim;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::MAX_STEPS;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Trace;
use crate::semantics::interpreter::DiscardKind;
use crate::support::threads::shared_out;

/// What it costs to set a launch up and to compare its results.
const WORK_OF_A_ROUND: u64 = 250;
/// The budget is stretched by this much while nothing useful was found, and by that much while
/// some blocks have not been reached.
const PATIENCE: [u64; 2] = [40, 4];
/// A function without inputs runs this often, for the sake of the garbage and the lanes.
const ROUNDS_WITHOUT_INPUTS: usize = 8;
const FIRST_STEP_LIMIT: u32 = 2_000;
/// A round of this much work takes about a twentieth of a second.
const WORK_OF_A_SLOW_ROUND: u64 = 1 << 20;
const TWINS: usize = 4;
/// A fresh input, and one that is aimed from it.
const ROUNDS_OF_A_TWIN: usize = 2;

#[derive(Default)]
struct Progress {
    round: usize,
    /// The next input, and the number of its kind.
    aimed: Option<(usize, Input)>,
    has_inputs: bool,
    /// The work of the last round, if that was useful and slow.
    slow_work: Option<u64>,
}

/// Where a twin starts from.
struct Assignment<'r> {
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
        let mut progress = Progress { has_inputs, ..Progress::default() };
        while !self.is_over() && self.wants_more(&progress) {
            let room = self.search.samples.saturating_sub(self.tally.tried);
            let has_room = !self.rounds.are_lanes_inputs() && room >= TWINS * ROUNDS_OF_A_TWIN;
            match progress.slow_work.filter(|_| has_room && progress.aimed.is_none()) {
                Some(work) => self.play_side_by_side(&mut progress, work, threads)?,
                None => self.play(&mut progress)?,
            }
        }
        self.trial.step_limit = MAX_STEPS;
        Ok(())
    }

    fn play(&mut self, progress: &mut Progress) -> Result<(), Unmodelled> {
        let (work, reached) = (self.trial.work, self.trial.interpreter.blocks_reached());
        let wanted = self.search.samples.saturating_sub(self.tally.tried);
        let is_fresh = progress.aimed.is_none();
        let (arm, mut input) =
            progress.aimed.take().unwrap_or_else(|| self.rounds.next(wanted, &mut self.source));
        let is_traced = is_fresh && progress.round % 6 == 2;
        self.trial.takes_notes = true;
        self.trial.observer.trace = is_traced.then(Trace::of_comparisons);
        let (tried, lanes) = (self.tally.tried, input.caller);
        let races = self.tally.discards_for(DiscardKind::Race);
        let useful = self.attempt(&mut input, Drawing::On)?;
        let work = self.trial.work - work + WORK_OF_A_ROUND;
        input.caller = lanes;
        self.rounds.account(arm, input.lanes(), work, [self.tally.tried - tried, useful]);
        if self.tally.discards_for(DiscardKind::Race) > races {
            self.rounds.note_race(arm);
        }
        self.adapt(progress.round);
        progress.has_inputs |= input.cells.iter().any(|cell| cell.is_number());
        progress.slow_work = (useful > 0 && work >= WORK_OF_A_SLOW_ROUND).then_some(work);
        let is_promising = is_fresh || self.trial.interpreter.blocks_reached() > reached;
        if is_promising && self.has_room_for(&input) && self.aim(&mut input) {
            progress.aimed = Some((arm, input));
        } else {
            self.source.spent = Some(input);
        }
        progress.round += 1;
        Ok(())
    }

    /// Each twin's kind of input is charged `work` in advance, so that the next gets another.
    fn play_side_by_side(
        &mut self,
        progress: &mut Progress,
        work: u64,
        threads: usize,
    ) -> Result<(), Unmodelled> {
        let assignments: [_; TWINS] = std::array::from_fn(|twin| {
            let (rounds, seed) = (self.rounds.clone(), self.source.rng.u64(..));
            self.rounds.account(rounds.next_arm(), 0, work * ROUNDS_OF_A_TWIN as u64, [0, 0]);
            Assignment { rounds, seed, first_round: progress.round + twin * ROUNDS_OF_A_TWIN }
        });
        let harvests = shared_out(threads, &assignments, || |it: &Assignment<'s>| self.as_twin(it));
        for (assignment, harvest) in assignments.iter().zip(harvests) {
            if self.is_over() {
                break;
            }
            let (harvest, arm) = (harvest?, assignment.rounds.next_arm());
            let counts = [harvest.tally.tried, harvest.tally.constraining];
            self.rounds.account(arm, ROUNDS_OF_A_TWIN, 0, counts);
            self.absorb(harvest);
        }
        (progress.round, progress.slow_work) = (progress.round + TWINS * ROUNDS_OF_A_TWIN, None);
        Ok(())
    }

    fn as_twin(&self, assignment: &Assignment<'s>) -> Result<Harvest, Unmodelled> {
        let mut twin = self.twin();
        twin.rounds = assignment.rounds.clone();
        twin.source.rng.seed(assignment.seed);
        twin.source.skews_pointers = self.source.skews_pointers;
        twin.trial.step_limit = self.trial.step_limit;
        let mut progress = Progress { round: assignment.first_round, ..Progress::default() };
        while !twin.is_over() && progress.round < assignment.first_round + ROUNDS_OF_A_TWIN {
            twin.play(&mut progress)?;
        }
        Ok(twin.harvest())
    }

    fn has_room_for(&self, input: &Input) -> bool {
        !self.rounds.are_lanes_inputs() || self.tally.tried + input.lanes() <= self.search.samples
    }

    /// Gives whether the last run left anything to aim at.
    fn aim(&mut self, input: &mut Input) -> bool {
        let trace = self.trial.observer.trace.take().filter(|it| it.comparisons().next().is_some());
        let (events, mut aim) =
            (self.trial.interpreter.events(), Aim { input, source: &mut self.source });
        match trace {
            Some(trace) => aim.at_comparisons(trace.comparisons()),
            None if events.is_empty() => return false,
            None => aim.at_events(events),
        }
        true
    }

    /// Changes what most inputs have come to grief on. A wild bound would make a loop run for ever,
    /// so the step limit rises only if all loops are long.
    fn adapt(&mut self, round: usize) {
        let is_stuck_at = |reason| {
            self.tally.constraining < ENOUGH_USEFUL
                && 2 * self.tally.discards_for(reason) > self.tally.tried
        };
        if is_stuck_at(DiscardKind::StepLimit) && round % 2 == 1 {
            self.trial.step_limit = (self.trial.step_limit * 8).min(MAX_STEPS);
        }
        self.source.skews_pointers |= is_stuck_at(DiscardKind::Misaligned) && round >= 3;
    }

    fn wants_more(&self, &Progress { round, has_inputs, .. }: &Progress) -> bool {
        let (trial, tally, samples) = (&self.trial, &self.tally, self.search.samples);
        let survey = &trial.pair.program.survey;
        let is_starved = tally.constraining < ENOUGH_USEFUL && !tally.is_without_results(trial);
        let is_incomplete = trial.interpreter.blocks_reached() < survey.blocks - survey.dead_ends;
        if tally.tried >= samples || (round >= ROUNDS_WITHOUT_INPUTS && !has_inputs && !is_starved)
        {
            return tally.tried < samples && self.rounds.is_plain();
        }
        let patience = if is_starved {
            PATIENCE[0]
        } else if is_incomplete {
            PATIENCE[1]
        } else {
            1
        };
        let spent = trial.work + WORK_OF_A_ROUND * round as u64;
        self.rounds.is_plain()
            || round < ROUNDS_WITHOUT_INPUTS
            || spent < self.budget.saturating_mul(patience)
    }
}
