//! Tries inputs until the code does something that the IR does not permit.

mod aliasing;
mod corners;
mod counts;
mod coverage;
mod exhaust;
mod explore;
mod hosted;
mod intent;
mod plan;
mod rounds;
mod sampling;

pub(super) use counts::ENOUGH_USEFUL;
use counts::{InputCounts, SearchExtent};
pub(super) use intent::undefined_at_entry;
use rounds::Rounds;

use super::generate::InputGenerator;
use super::input::Input;
use super::launch::Suspects;
use super::pair::Pair;
use super::trial::{Difference, Exemption, Exemptions, Finding, MAX_WORK, Trial};
use super::witness::{self, Mismatch, quieted};
use crate::model::{Cancellation, DEFAULT_SAMPLES, Defect, Outcome, Search, WrongValue};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Observer;
use crate::semantics::interpreter::{DiscardKind, LoweredProgram};

/// The work that a function gets with the default number of samples: some for each, and some for
/// each of its instructions. The unit is about one operation of one work-item.
const BUDGET: [u64; 2] = [30_000, 600];
/// How many failures that rest on an assumption are passed over in the hope of one that does not.
const MAX_ASSUMED: usize = 16;
/// How often the search may wait for an endless loop that it cannot report, or has reported.
const MAX_ENDLESS_RUNS: usize = 3;
/// How often a witness is run on unfinished code. That has other garbage in its registers than the
/// final code had, and may be right by luck.
const GARBAGE_TRIES: u64 = 16;

pub(super) enum PassResult {
    /// With what makes the next pass overlook it.
    Wrong(Box<WrongValue>, Exemption),
    /// A pass or unverified, with the launches in which the kernel may have been at fault.
    Other(Outcome, Suspects),
}

/// It ends at the first failure that is not exempted.
pub(super) fn pass(
    pair: &Pair,
    exemptions: Exemptions,
    search: &Search,
    threads: usize,
    cancellation: &Cancellation,
) -> Result<PassResult, Unmodelled> {
    let leniency = exemptions.leniency();
    let is_lenient = !leniency.is_empty() || exemptions.has(&Exemption::SignallingNans);
    let lenient = is_lenient.then(|| pair.lenient(leniency)).transpose()?;
    let mut searcher = Searcher::new(pair, lenient.as_ref(), exemptions, search, cancellation);
    let all_inputs = exhaust::input_count(&searcher, search).filter(|_| search.replay.is_none());
    let extent = match (&search.replay, all_inputs) {
        (Some(replay), _) => {
            let tries = if pair.subject.intermediate.is_some() { GARBAGE_TRIES } else { 1 };
            for number in 0..tries {
                let mut input = Input::replayed(pair, replay)?;
                input.garbage ^= number;
                searcher.attempt(&mut input, Drawing::Off)?;
                if searcher.found.is_some() {
                    break;
                }
            }
            SearchExtent::OneInput
        }
        (None, Some(count)) => {
            searcher.exhaust(count, search.exhaustion)?;
            SearchExtent::AllInputs
        }
        (None, None) => {
            searcher.sample(threads)?;
            SearchExtent::Samples(search.samples)
        }
    };
    let outcome = match searcher.found {
        _ if cancellation.is_requested() => {
            Outcome::Unverified("the search was cancelled".to_owned())
        }
        Some(mismatch) => {
            let trial = searcher.excusing.as_mut().unwrap_or(&mut searcher.trial);
            let (wrong, exemption) = witness::describe(trial, mismatch, search.replay.is_none())?;
            return Ok(PassResult::Wrong(Box::new(wrong), exemption));
        }
        None if search.exhaustion.is_some() && all_inputs.is_none() => {
            Outcome::Unverified(exhaust::OUT_OF_REACH.to_owned())
        }
        None => searcher.counts.outcome(&searcher.trial, extent),
    };
    Ok(PassResult::Other(outcome, searcher.counts.suspects))
}

/// The work that the search may do on a function.
pub(super) fn budget(pair: &Pair, search: &Search) -> u64 {
    let budget = BUDGET[0] + BUDGET[1] * pair.code.instruction_count() as u64;
    budget.saturating_mul(search.samples as u64) / DEFAULT_SAMPLES as u64
}

/// Whether memory that the input lacks is drawn, or is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Drawing {
    On,
    Off,
}

/// What came of one launch or call.
struct Attempt {
    /// How many of its inputs were useful.
    useful: usize,
    discard: Option<DiscardKind>,
}

struct Searcher<'s> {
    pub search: &'s Search,
    pub trial: Trial<'s>,
    /// It sees only the inputs that fail, so that excusing a fault cannot hide another.
    excusing: Option<Trial<'s>>,
    pub generator: InputGenerator<'s>,
    pub rounds: Rounds<'s>,
    pub budget: u64,
    pub counts: InputCounts,
    found: Option<Mismatch>,
    /// How many more failures may be passed over.
    skips_left: usize,
    cancellation: &'s Cancellation,
}

/// What a worker has found, without the memory that it took.
struct WorkerResult {
    observer: Observer,
    work: u64,
    pub counts: InputCounts,
    found: Option<Mismatch>,
}

impl<'s> Searcher<'s> {
    fn new(
        pair: &'s Pair,
        lenient: Option<&'s LoweredProgram>,
        exemptions: Exemptions<'s>,
        search: &'s Search,
        cancellation: &'s Cancellation,
    ) -> Self {
        let trial = |program| {
            let usual = Trial::new(pair, program, &pair.code);
            let work_limit = if search.replay.is_some() { MAX_WORK } else { usual.work_limit };
            let is_hasty = exemptions.has(&Exemption::Stop(Defect::EndlessLoop));
            Trial { checks_rules: true, is_hasty, exemptions, work_limit, ..usual }
        };
        let budget = budget(pair, search);
        Self {
            search,
            trial: trial(&pair.program),
            excusing: lenient.map(trial),
            generator: InputGenerator::new(pair, search.seed),
            rounds: Rounds::new(pair, budget),
            budget,
            counts: InputCounts::default(),
            found: None,
            skips_left: MAX_ASSUMED,
            cancellation,
        }
    }

    /// One that has tried nothing yet, for another thread.
    pub fn fork(&self) -> Self {
        let lenient = self.excusing.as_ref().map(|trial| trial.interpreter.program());
        let Trial { pair, exemptions, .. } = self.trial;
        let mut fork = Self::new(pair, lenient, exemptions, self.search, self.cancellation);
        fork.trial.interpreter.adopt_phases(&self.trial.interpreter);
        fork
    }

    pub fn into_result(self) -> WorkerResult {
        let Self { trial: Trial { observer, work, .. }, counts, found, .. } = self;
        WorkerResult { observer, work, counts, found }
    }

    pub fn absorb(&mut self, result: WorkerResult) {
        self.trial.observer.absorb(&result.observer);
        self.trial.work += result.work;
        self.counts.absorb(result.counts);
        if let Some(mismatch) = result.found {
            self.keep_if_best(mismatch);
        }
    }

    /// A failure that rests on an assumption is reported only if no other turns up, and so is a
    /// broken rule.
    pub fn is_over(&self) -> bool {
        let is_settled = |found: &Mismatch| found.is_conclusive() || self.skips_left == 0;
        let is_stuck = self.trial.endless_runs > MAX_ENDLESS_RUNS;
        self.found.as_ref().is_some_and(is_settled) || is_stuck || self.cancellation.is_requested()
    }

    pub fn attempt(&mut self, input: &mut Input, drawing: Drawing) -> Result<Attempt, Unmodelled> {
        let generator = (drawing == Drawing::On).then_some(&mut self.generator);
        let finding = match self.trial.run(input, generator) {
            Err(_) if self.found.is_some() => {
                self.skips_left = 0;
                return Ok(Attempt { useful: 0, discard: None });
            }
            finding => finding?,
        };
        let are_lanes_inputs = drawing == Drawing::On && self.rounds.are_lanes_inputs();
        let useful = self.counts.count(&self.trial, input, &finding, are_lanes_inputs);
        self.counts.suspects.consider(&self.trial, input, &finding);
        let discard = if let Finding::Discarded(reason) = finding { Some(reason) } else { None };
        if let Finding::Wrong(difference) = finding {
            self.consider_failure(input.clone(), difference)?;
        } else if useful > 0 && self.search.is_directed() && self.counts.values.is_none() {
            self.counts.values = witness::values(&mut self.trial, input).map(Box::new);
        }
        Ok(Attempt { useful, discard })
    }

    fn consider_failure(
        &mut self,
        mut input: Input,
        mut difference: Difference,
    ) -> Result<(), Unmodelled> {
        if let Some(excusing) = &mut self.excusing {
            if excusing.exemptions.has(&Exemption::SignallingNans) {
                input = quieted(&input);
            }
            let Finding::Wrong(unexcused) = excusing.run(&mut input, None)? else { return Ok(()) };
            difference = unexcused;
        }
        let trial = self.excusing.as_mut().unwrap_or(&mut self.trial);
        let mismatch = Mismatch::new(trial, input, difference)?;
        self.keep_if_best(mismatch);
        Ok(())
    }

    fn keep_if_best(&mut self, mismatch: Mismatch) {
        self.skips_left =
            self.skips_left.saturating_sub(usize::from(!mismatch.rests_on.is_empty()));
        if self
            .found
            .as_ref()
            .is_none_or(|found| !found.is_conclusive() && mismatch.outranks(found))
        {
            self.found = Some(mismatch);
        }
    }
}
