//! Differential testing: looks for an input on which two compilations of a function disagree.
//!
//! One side leads: the input is drawn for it, and the other finds the same arguments and memory.
//! Ordinary values and small launches come first, since a person is going to read them.

mod divergence;

use divergence::{OutputPair, find_divergence};
use itertools::iproduct;
use rustc_hash::FxHashMap;

use super::Judge;
use super::generate::{Distribution, InputGenerator};
use super::input::Input;
use super::pair::Pair;
use super::search::{ENOUGH_USEFUL, budget};
use super::trial::{EffectOutput, End, Finding, Places, Trial, shown};
use crate::languages::assembly::Emitted;
use crate::model::{Cancellation, DifferentialResult, Divergence, Search};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Trace;
use crate::semantics::interpreter::{Output, OutputPlace, Permitted};
use crate::semantics::launch::WaveId;

/// How many times the budget of one side's check it gets.
const EFFORT: u64 = 16;
const STEP_LIMIT: u32 = 1 << 16;

/// A replay is read as an input of the side `leader`.
pub(crate) fn compare_sides(
    function: &str,
    [first, second]: [(&mut Judge, &Emitted); 2],
    leader: usize,
    search: &Search,
    cancellation: &Cancellation,
) -> Result<DifferentialResult, Unmodelled> {
    let pairs = [
        Pair::new(first.0.subject(function, first.1, &search.pins)?)?,
        Pair::new(second.0.subject(function, second.1, &search.pins)?)?,
    ];
    let kinds = |pair: &Pair| Vec::from_iter(pair.interface.scalars.iter().map(|it| it.kind));
    if kinds(&pairs[0]) != kinds(&pairs[1]) {
        return Err(Unmodelled::Request(
            "the function has other parameters on each side".to_owned(),
        ));
    }
    // All lanes of the narrower wave exist in the wider.
    let narrower = usize::from(pairs[1].interface.wave_size < pairs[0].interface.wave_size);
    let mut test = DifferentialTest {
        trials: pairs.each_ref().map(|pair| Trial::new(pair, &pair.program, &pair.code)),
        generators: pairs.each_ref().map(|pair| InputGenerator::new(pair, search.seed)),
        leader: if search.replay.is_some() { leader } else { narrower },
        compared: 0,
    };
    let (found, needed) = match &search.replay {
        Some(replay) => (test.compare(Input::replayed(&pairs[leader], replay)?, false)?, 1),
        None => (test.sample(search, cancellation)?, ENOUGH_USEFUL.min(search.samples)),
    };
    match found {
        Some(divergence) => Ok(DifferentialResult::Differs(Box::new(divergence))),
        None if test.compared >= needed => Ok(DifferentialResult::Same(test.compared)),
        None => Err(Unmodelled::Request(
            "too few inputs give a defined result on both sides".to_owned(),
        )),
    }
}

struct DifferentialTest<'d> {
    trials: [Trial<'d>; 2],
    generators: [InputGenerator<'d>; 2],
    leader: usize,
    /// How many inputs gave both sides a value to compare.
    compared: usize,
}

/// How one side ended on an input.
struct SideRun {
    input: Input,
    end: End,
    is_wrong: bool,
}

impl DifferentialTest<'_> {
    fn sample(
        &mut self,
        search: &Search,
        cancellation: &Cancellation,
    ) -> Result<Option<Divergence>, Unmodelled> {
        self.trials.iter_mut().for_each(|trial| trial.step_limit = STEP_LIMIT);
        let pair = self.trials[self.leader].pair;
        let (launch, caller) = pair.plainest_start();
        let mut starts = vec![(launch, caller.map(|wave| WaveId { exec: 1, ..wave }))];
        match caller {
            Some(_) => starts.push((launch, caller)),
            None => starts.extend(
                pair.shapes.of_kernel(&pair.program.survey).into_iter().map(|it| (it, None)),
            ),
        }
        let distributions = [Distribution::Ordinary, Distribution::Mixed, Distribution::Extreme];
        let stages = distributions.len() * starts.len();
        let (rounds, work) =
            (search.samples.div_ceil(stages), EFFORT * budget(pair, search) / stages as u64);
        for (distribution, (launch, caller)) in iproduct!(distributions, starts) {
            let end_of_work = self.trials[self.leader].work + work;
            for _ in 0..rounds {
                if self.trials[self.leader].work > end_of_work || cancellation.is_requested() {
                    break;
                }
                let input = self.generators[self.leader].input(launch, caller, distribution);
                if let Some(divergence) = self.compare(input, true)? {
                    return Ok(Some(divergence));
                }
            }
        }
        Ok(None)
    }

    fn compare(&mut self, input: Input, draws: bool) -> Result<Option<Divergence>, Unmodelled> {
        let (leader, follower) = (self.leader, 1 - self.leader);
        let Some(led) = self.run(leader, input, draws)? else { return Ok(None) };
        let wave_size = self.trials[follower].pair.interface.wave_size;
        let Some(input) = led.input.for_wave_size(wave_size) else { return Ok(None) };
        self.generators[follower].backing = Some(self.trials[leader].initial.clone());
        let Some(followed) = self.run(follower, input, true)? else { return Ok(None) };
        let runs = if leader == 0 { [led, followed] } else { [followed, led] };
        let values = self.values(&runs);
        self.compared += usize::from(!values.is_empty());
        let is_forbidden = |differing: &OutputPair| {
            differing.iter().any(|(output, got)| !output.permitted.admits(*got))
        };
        let differing = values.into_iter().filter(differs).min_by_key(|it| !is_forbidden(it));
        Ok(differing.map(|differing| self.describe(&runs, differing)))
    }

    /// `None` unless both the IR and the code came to an end.
    fn run(
        &mut self,
        side: usize,
        mut input: Input,
        draws: bool,
    ) -> Result<Option<SideRun>, Unmodelled> {
        let trial = &mut self.trials[side];
        let is_wrong = match trial.run(&mut input, draws.then_some(&mut self.generators[side]))? {
            Finding::Discarded(_) => return Ok(None),
            finding => matches!(finding, Finding::Wrong(_)),
        };
        Ok(trial.emulate(&input).ok().map(|end| SideRun { input, end, is_wrong }))
    }

    /// Every place that either side's IR gives a value, and that neither leaves undefined.
    fn values(&self, runs: &[SideRun; 2]) -> Vec<OutputPair> {
        let outputs = self.trials.each_ref().map(|trial| trial.interpreter.outputs());
        let by_place: [FxHashMap<_, _>; 2] =
            outputs.map(|all| all.iter().map(|output| (output.place, *output)).collect());
        let only_second = outputs[1].iter().filter(|it| !by_place[0].contains_key(&it.place));
        let values = outputs[0].iter().chain(only_second).filter_map(|output| {
            let [first, second] = [0, 1].map(|side| {
                let is_stored = matches!(output.place, OutputPlace::Memory(_));
                let own = by_place[side].get(&output.place).or(is_stored.then_some(output))?;
                let own = Output { kind: output.kind, ..*own };
                let got = self.trials[side].got(&runs[side].input, &runs[side].end, &own)?;
                (own.permitted != Permitted::Anything).then_some((own, got))
            });
            Some([first?, second?])
        });
        values.collect()
    }

    fn describe(&mut self, runs: &[SideRun; 2], differing: OutputPair) -> Divergence {
        for (trial, run) in self.trials.iter_mut().zip(runs) {
            trial.observer.trace = Some(Trace::sliceable());
            let _ends_as_before = trial.emulate(&run.input);
        }
        let (trial, input, (output, _)) =
            (&self.trials[self.leader], &runs[self.leader].input, differing[self.leader]);
        let is_own = |&index: &u32| input.cells[index as usize].work_item == Some(output.work_item);
        let own: Vec<_> = trial.read.iter().copied().filter(is_own).collect();
        let mut cells = input.cells.clone();
        cells.retain(|cell| cell.work_item.is_none_or(|owner| owner == output.work_item));
        let point = find_divergence(&self.trials, differing, &cells);
        let places =
            Places { pair: trial.pair, input, read: &own, work_item: Some(output.work_item) };
        let mut shown_input = places.shown_input();
        // The addresses are of our own choosing.
        shown_input.inputs.retain(|(_, value)| !value.decimal.is_empty());
        shown_input.launch.take_if(|_| input.caller.is_some_and(|wave| wave.exec == 1));
        Divergence {
            shown_input,
            place: match output.place {
                OutputPlace::Memory(address) | OutputPlace::Overwritten { address, .. } => {
                    Some(places.describe(address, output.kind))
                }
                OutputPlace::Effect { .. } => {
                    EffectOutput::of(&output, &trial.interpreter).map(|effect| effect.name())
                }
                OutputPlace::Result { part: 0, .. } => None,
                OutputPlace::Result { part, .. } => Some(format!("element {part} of the result")),
            },
            values: differing.map(|(output, got)| shown(&[(output.kind, got)])),
            ulps: output
                .kind
                .format()
                .and_then(|it| it.ulps_between(differing.map(|(_, got)| got as u64))),
            line: point.line.map(|line| line.to_string()),
            instructions: point.instructions,
            freedom: point.freedom,
            is_wrong: runs.each_ref().map(|run| run.is_wrong),
            recording: input.record(&trial.read),
        }
    }
}

/// Two NaNs count as the same unless an IR fixes their bits, and undefined bits do not count.
fn differs(&[(first, a), (second, b)]: &OutputPair) -> bool {
    let unknown = |output: Output| match output.permitted {
        Permitted::Bits { unknown, .. }
            if !unknown.is_power_of_two() || output.kind.format().is_none() =>
        {
            unknown
        }
        _ => 0,
    };
    let are_nans = [(first, a), (second, b)].iter().all(|&(output, got)| {
        matches!(output.permitted, Permitted::Nan { .. }) && output.permitted.admits(got)
    });
    (a ^ b) & !unknown(first) & !unknown(second) != 0 && !are_nans
}
