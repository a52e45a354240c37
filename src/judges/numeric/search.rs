//! Tries inputs until the code does something that the IR does not permit.

use super::cause::leniency_of;
use super::inputs::{Aim, Input, Source};
use super::rounds::Rounds;
use super::tally::{ENOUGH_USEFUL, Tally};
use super::trial::{Difference, Finding, MAX_STEPS, Pair, Trial};
use super::witness::{self, Mismatch};
use super::{Subject, exhaust, rules};
use crate::model::suite::Fault;
use crate::model::{Cancellation, DEFAULT_SAMPLES, Failure, Outcome, Replay, Search};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Trace;
use crate::semantics::interpreter::{Discard, Program};
use crate::support::text::counted;

/// The work that a function gets with the default number of samples: some for each, and some for
/// each of its instructions. The unit is about one operation of one work-item.
const BUDGET: [u64; 2] = [30_000, 600];
/// What it costs to set a launch up and to compare its results.
const WORK_OF_A_ROUND: u64 = 250;
/// The budget is stretched by this much while nothing useful was found, and by that much while
/// some blocks have not been reached.
const PATIENCE: [u64; 2] = [40, 4];
/// A function without inputs runs this often, for the sake of the garbage and the lanes.
const ROUNDS_WITHOUT_INPUTS: usize = 8;
/// How many failures that rest on an assumption are passed over in the hope of one that does not.
const MAX_DOUBTFUL: usize = 16;
const FIRST_STEP_LIMIT: u32 = 2_000;

pub(super) fn verify(
    subject: Subject,
    excused: &[Fault],
    search: &Search,
    cancellation: &Cancellation,
) -> Result<Outcome, Unmodelled> {
    let pair = Pair::new(subject)?;
    if let Some(wrong) = rules::wrong_wave_size(&pair) {
        return Ok(Outcome::Fail(Failure::WrongValue(Box::new(wrong))));
    }
    let lenient =
        (!excused.is_empty()).then(|| pair.lenient(excused.iter().map(leniency_of).collect()));
    let lenient = lenient.transpose()?;
    let mut searcher = Searcher::new(&pair, lenient.as_ref(), search, cancellation);
    let all_inputs = exhaust::input_count(&searcher, search).filter(|_| search.replay.is_none());
    let needed = match (&search.replay, all_inputs) {
        (Some(replay), _) => {
            searcher.attempt(&mut replayed(&pair, replay)?, Drawing::Off).map(|_| 1)?
        }
        (None, Some(count)) => searcher.exhaust(count, search.exhaustion).map(|()| 1)?,
        (None, None) => {
            searcher.sample(search.samples).map(|()| ENOUGH_USEFUL.min(search.samples))?
        }
    };
    Ok(match searcher.found {
        _ if cancellation.is_requested() => {
            Outcome::Unverified("the search was cancelled".to_owned())
        }
        Some(mismatch) => {
            let trial = searcher.excusing.as_mut().unwrap_or(&mut searcher.trial);
            let wrong = witness::describe(trial, mismatch, search.replay.is_none())?;
            Outcome::Fail(Failure::WrongValue(Box::new(wrong)))
        }
        None if search.exhaustion.is_some() && all_inputs.is_none() => {
            Outcome::Unverified(exhaust::OUT_OF_REACH.to_owned())
        }
        None => searcher.tally.outcome(&searcher.trial, needed, all_inputs.is_some()),
    })
}

pub(super) fn replayed(pair: &Pair, replay: &Replay) -> Result<Input, Unmodelled> {
    let input = match replay {
        Replay::Arguments(numbers) => Input::of_numbers(pair, numbers).ok_or_else(|| {
            let values = counted(pair.subject.function.parameters.len(), "value");
            format!("--inputs needs {values}, each no wider than its parameter")
        }),
        Replay::Launch(recording) => Input::of_recording(pair, recording)
            .ok_or_else(|| "--replay was recorded for another function or wave size".to_owned()),
    };
    input.map_err(Unmodelled::Request)
}

/// The work that the search may do on a function.
pub(super) fn budget(pair: &Pair, search: &Search) -> u64 {
    let budget = BUDGET[0] + BUDGET[1] * pair.code.instruction_count() as u64;
    budget.saturating_mul(search.samples as u64) / DEFAULT_SAMPLES as u64
}

/// Whether memory that the input lacks is drawn, or is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Drawing {
    On,
    Off,
}

pub(super) struct Searcher<'s> {
    search: &'s Search,
    pub trial: Trial<'s>,
    /// It sees only the inputs that fail, so that excusing a fault cannot hide another.
    excusing: Option<Trial<'s>>,
    pub source: Source<'s>,
    pub rounds: Rounds<'s>,
    budget: u64,
    tally: Tally,
    found: Option<Mismatch>,
    /// How many more failures may be passed over.
    patience: usize,
    cancellation: &'s Cancellation,
}

impl<'s> Searcher<'s> {
    fn new(
        pair: &'s Pair,
        lenient: Option<&'s Program>,
        search: &'s Search,
        cancellation: &'s Cancellation,
    ) -> Self {
        let trial = |program| Trial { checks_rules: true, ..Trial::new(pair, program, &pair.code) };
        let budget = budget(pair, search);
        Self {
            search,
            trial: trial(&pair.program),
            excusing: lenient.map(trial),
            source: Source::new(pair, search.seed),
            rounds: Rounds::new(pair, budget),
            budget,
            tally: Tally::default(),
            found: None,
            patience: MAX_DOUBTFUL,
            cancellation,
        }
    }

    /// One that has tried nothing yet, for another thread.
    pub fn twin(&self) -> Self {
        let lenient = self.excusing.as_ref().map(|trial| trial.interpreter.program());
        Self::new(self.trial.pair, lenient, self.search, self.cancellation)
    }

    pub fn absorb(&mut self, twin: Self) {
        self.trial.observer.absorb(&twin.trial.observer);
        self.tally.absorb(twin.tally);
        twin.found.into_iter().for_each(|mismatch| self.keep_if_best(mismatch));
    }

    /// A failure that rests on an assumption is reported only if no other turns up, and so is a
    /// broken rule.
    pub fn is_over(&self) -> bool {
        let is_settled = |found: &Mismatch| found.is_firm() || self.patience == 0;
        self.found.as_ref().is_some_and(is_settled) || self.cancellation.is_requested()
    }

    /// Gives how many inputs were useful.
    pub fn attempt(&mut self, input: &mut Input, drawing: Drawing) -> Result<usize, Unmodelled> {
        let source = (drawing == Drawing::On).then_some(&mut self.source);
        let finding = match self.trial.run(input, source) {
            Err(_) if self.found.is_some() => {
                self.patience = 0;
                return Ok(0);
            }
            finding => finding?,
        };
        let are_lanes_inputs = drawing == Drawing::On && self.rounds.are_lanes_inputs();
        let useful = self.tally.count(&self.trial, input, &finding, are_lanes_inputs);
        if let Finding::Wrong(difference) = finding {
            self.weigh(input.clone(), difference)?;
        } else if useful > 0 && self.search.is_directed() && self.tally.values.is_none() {
            self.tally.values = witness::values(&mut self.trial, input).map(Box::new);
        }
        Ok(useful)
    }

    fn weigh(&mut self, mut input: Input, mut difference: Difference) -> Result<(), Unmodelled> {
        if let Some(excusing) = &mut self.excusing {
            let Finding::Wrong(unexcused) = excusing.run(&mut input, None)? else { return Ok(()) };
            difference = unexcused;
        }
        let trial = self.excusing.as_mut().unwrap_or(&mut self.trial);
        let mismatch = Mismatch::new(trial, input, difference)?;
        self.patience = self.patience.saturating_sub(usize::from(!mismatch.rests_on.is_empty()));
        self.keep_if_best(mismatch);
        Ok(())
    }

    fn keep_if_best(&mut self, mismatch: Mismatch) {
        if self.found.as_ref().is_none_or(|found| !found.is_firm() && mismatch.outranks(found)) {
            self.found = Some(mismatch);
        }
    }

    /// Fresh inputs take turns with those that are aimed from the last run.
    fn sample(&mut self, samples: usize) -> Result<(), Unmodelled> {
        let operations = self.trial.pair.program.survey.operations as u32;
        self.trial.step_limit = FIRST_STEP_LIMIT + 4 * operations;
        let (mut round, mut aimed, mut has_inputs) = (0, None, false);
        while !self.is_over() && self.wants_more(samples, round, has_inputs) {
            let (work, reached) = (self.trial.work, self.trial.interpreter.blocks_reached());
            let (wanted, is_fresh) = (samples.saturating_sub(self.tally.tried), aimed.is_none());
            let (arm, mut input) =
                aimed.take().unwrap_or_else(|| self.rounds.next(wanted, &mut self.source));
            let is_traced = is_fresh && round % 6 == 2;
            self.trial.takes_notes = true;
            self.trial.observer.trace = is_traced.then(Trace::of_values);
            let (tried, lanes) = (self.tally.tried, input.caller);
            let races = self.tally.discards_for(Discard::Race);
            let useful = self.attempt(&mut input, Drawing::On)?;
            let work = self.trial.work - work + WORK_OF_A_ROUND;
            input.caller = lanes;
            self.rounds.account(arm, &input, work, [self.tally.tried - tried, useful]);
            if self.tally.discards_for(Discard::Race) > races {
                self.rounds.note_race(arm);
            }
            self.adapt(round);
            has_inputs |= input.cells.iter().any(|cell| cell.is_number());
            let is_promising = is_fresh || self.trial.interpreter.blocks_reached() > reached;
            if is_promising && self.has_room_for(&input, samples) {
                aimed = self.aim(input).map(|input| (arm, input));
            }
            round += 1;
        }
        self.trial.step_limit = MAX_STEPS;
        Ok(())
    }

    fn has_room_for(&self, input: &Input, samples: usize) -> bool {
        !self.rounds.are_lanes_inputs() || self.tally.tried + input.lanes() <= samples
    }

    fn aim(&mut self, mut input: Input) -> Option<Input> {
        let trace = self.trial.observer.trace.take().filter(|it| it.comparisons().next().is_some());
        let (events, mut aim) =
            (self.trial.interpreter.events(), Aim { input: &mut input, source: &mut self.source });
        match trace {
            Some(trace) => aim.at_comparisons(trace.comparisons()),
            None if events.is_empty() => return None,
            None => aim.at_events(events),
        }
        Some(input)
    }

    /// Changes what most inputs have come to grief on. A wild bound would make a loop run for ever,
    /// so the step limit rises only if all loops are long.
    fn adapt(&mut self, round: usize) {
        let is_stuck_at = |reason| {
            self.tally.constraining < ENOUGH_USEFUL
                && 2 * self.tally.discards_for(reason) > self.tally.tried
        };
        if is_stuck_at(Discard::StepLimit) && round % 2 == 1 {
            self.trial.step_limit = (self.trial.step_limit * 8).min(MAX_STEPS);
        }
        self.source.skews_pointers |= is_stuck_at(Discard::Misaligned) && round >= 3;
    }

    fn wants_more(&self, samples: usize, round: usize, has_inputs: bool) -> bool {
        let (trial, tally) = (&self.trial, &self.tally);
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
