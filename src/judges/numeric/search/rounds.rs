//! Decides what kind of input comes next: which launch or lanes, and how extreme its values are.
//!
//! This is a multi-armed bandit with a deterministic policy: each kind is an arm, whose share of
//! the work grows with how often it has been useful. If a launch does nothing but race, as when all
//! its work-items write one place, they run one to an input.

use fastrand::Rng;
use smallvec::SmallVec;

use crate::judges::numeric::generate::{DataStyle, Distribution, InputGenerator};
use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::Pair;
use crate::semantics::launch::{Launch, WaveId};
use crate::support::bits::ones;

#[derive(Clone)]
struct Arm {
    /// A function's caller gets a launch afresh each time.
    launch: Option<Launch>,
    active: ActiveLanes,
    distribution: Distribution,
    work: u64,
    tried: usize,
    useful: usize,
}

/// How many lanes call a function, or how much of a kernel's launch runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ActiveLanes {
    All,
    Most,
    /// For when a call is one input, or its lanes would get in each other's way.
    Few,
    One,
}

#[derive(Clone)]
pub(super) struct Rounds<'r> {
    pair: &'r Pair<'r>,
    arms: Vec<Arm>,
    /// The most that one call should cost.
    work_of_a_round: u64,
    /// Of all calls so far.
    lanes: u64,
    are_lanes_inputs: bool,
    /// Some useful launch was slow, or the user's sizes make all of them long.
    pub has_long_runs: bool,
}

impl<'r> Rounds<'r> {
    pub fn new(pair: &'r Pair<'r>, budget: u64) -> Self {
        let mut arguments = pair.interface.scalars.iter().zip(pair.argument_cells.iter().copied());
        let is_varying = pair.interface.scalars.iter().any(|scalar| !scalar.is_uniform);
        let (survey, work_of_a_round) = (&pair.program.survey, budget / 8);
        // All lanes then load the same, and a few calls would leave most branches untried.
        let are_alike = !is_varying
            && survey.touches_memory
            && survey.blocks > 1
            && !(survey.is_cooperative || survey.reads_ids());
        let are_lanes_inputs = !pair.interface.is_kernel()
            && !are_alike
            && !pair.program.survey.multiplies_matrices
            && !arguments.any(|(it, cell)| it.is_uniform && cell.is_number());
        let mut rounds = Self {
            pair,
            arms: Vec::new(),
            work_of_a_round,
            lanes: 0,
            are_lanes_inputs,
            has_long_runs: false,
        };
        let lane_counts = match (rounds.are_lanes_inputs(), survey.is_cooperative) {
            _ if survey.multiplies_matrices => vec![ActiveLanes::All],
            (_, true) => vec![ActiveLanes::Most, ActiveLanes::Few, ActiveLanes::One],
            (true, false) => vec![ActiveLanes::Most],
            (false, false) if are_alike => vec![ActiveLanes::Few, ActiveLanes::One],
            (false, false) => vec![if is_varying { ActiveLanes::Few } else { ActiveLanes::One }],
        };
        let starts: Vec<_> = match pair.interface.is_kernel() {
            true => pair
                .shapes
                .of_kernel(survey)
                .into_iter()
                .map(|it| (Some(it), ActiveLanes::Most))
                .collect(),
            false => lane_counts.into_iter().map(|active| (None, active)).collect(),
        };
        let distributions = match (survey.blocks, survey.computes_addresses) {
            // Extreme data leaves little but NaNs and infinities of a row times a column.
            _ if survey.multiplies_matrices => {
                &[Distribution::Typical(DataStyle::Moderate), Distribution::Mixed][..]
            }
            (1, false) => &[Distribution::Extreme][..],
            _ => &[Distribution::Ordinary, Distribution::Mixed, Distribution::Extreme],
        };
        for (&distribution, (launch, active)) in itertools::iproduct!(distributions, starts) {
            rounds.arms.push(Arm { launch, active, distribution, work: 0, tried: 0, useful: 0 });
        }
        rounds
    }

    /// A function of its arguments alone, without branches. It always gets all its samples.
    pub fn is_plain(&self) -> bool {
        let survey = &self.pair.program.survey;
        !self.pair.interface.is_kernel()
            && survey.blocks == 1
            && !survey.touches_memory
            && !survey.is_cooperative
    }

    /// No number is shared by the lanes of a call, so each lane is an input of its own.
    pub fn are_lanes_inputs(&self) -> bool {
        self.are_lanes_inputs
    }

    /// The number of the kind whose turn it is.
    pub fn next_arm(&self) -> usize {
        let cost = |arm: &Arm| {
            // Ordinary values reach far into the code, and extreme ones find more once there.
            let weight = if arm.distribution == Distribution::Ordinary { 2 } else { 1 };
            u128::from(weight * arm.work) * (arm.tried as u128 + 1) / (arm.useful as u128 + 1)
        };
        (0..self.arms.len()).min_by_key(|&index| cost(&self.arms[index])).unwrap_or(0)
    }

    /// A fresh input of at most `wanted` lanes, and the number of its kind.
    pub fn next(&self, wanted: usize, generator: &mut InputGenerator) -> (usize, Input) {
        let index = self.next_arm();
        let Arm { launch, active, distribution, .. } = self.arms[index];
        if let Some(launch) = launch {
            // Extreme data would leave nothing but NaNs of a long sum.
            let style = self.has_long_runs.then(|| generator.rng.choice(DataStyle::ALL)).flatten();
            let distribution = style.map_or(distribution, Distribution::Typical);
            let alone =
                (active == ActiveLanes::One).then(|| lone_work_item(launch, &mut generator.rng));
            return (index, generator.input(launch, alone, distribution));
        }
        let launch = self.pair.shapes.of_caller(&self.pair.program.survey, &mut generator.rng);
        let most = if self.are_lanes_inputs() { wanted.max(1) } else { usize::MAX };
        let most = most.min(self.affordable_lanes());
        let wave = caller(launch, active, most, &mut generator.rng);
        (index, generator.input(launch, Some(wave), distribution))
    }

    /// Costly code gets narrow waves, so that it still gets many rounds. A loop's cost is unknown
    /// until it has run.
    fn affordable_lanes(&self) -> usize {
        let survey = &self.pair.program.survey;
        let work_of_a_lane = match self.lanes {
            _ if self.is_plain() => return usize::MAX,
            0 if survey.has_loops || survey.has_calls || survey.moves_blocks => return 2,
            0 => survey.operations as u64,
            lanes => self.arms.iter().map(|arm| arm.work).sum::<u64>() / lanes,
        };
        (self.work_of_a_round / work_of_a_lane.max(1)).clamp(2, 64) as usize
    }

    /// Work-items that cannot see each other may run in any order, so any of them may be first.
    pub fn note_race(&mut self, arm: usize) {
        let (arm, survey) = (&mut self.arms[arm], &self.pair.program.survey);
        let has_ids = survey.reads_ids();
        let can_run_alone = match arm.launch {
            Some(_) => has_ids && !survey.is_cooperative,
            None => matches!(arm.active, ActiveLanes::Most | ActiveLanes::Few),
        };
        if can_run_alone && 4 * arm.useful < arm.tried {
            (arm.active, arm.work, arm.tried) = (ActiveLanes::One, 0, 0);
        }
    }

    pub fn account(&mut self, arm: usize, lanes: usize, work: u64, [tried, useful]: [usize; 2]) {
        self.lanes += lanes as u64;
        let arm = &mut self.arms[arm];
        (arm.work, arm.tried, arm.useful) =
            (arm.work + work, arm.tried + tried, arm.useful + useful);
    }
}

pub(super) fn lone_work_item(launch: Launch, rng: &mut Rng) -> WaveId {
    caller(launch, ActiveLanes::One, 1, rng)
}

/// Any wave of the launch, with some of its lanes inactive.
fn caller(launch: Launch, active: ActiveLanes, most: usize, rng: &mut Rng) -> WaveId {
    let waves: SmallVec<[_; 4]> = launch.waves(rng.u32(..launch.workgroups())).collect();
    let wave = waves[rng.usize(..waves.len())];
    let size = wave.exec.count_ones();
    let mut any_lane = || 1 << rng.u32(..size);
    let lanes = match active {
        ActiveLanes::All => return wave,
        ActiveLanes::One => any_lane(),
        ActiveLanes::Few => any_lane() | any_lane() | any_lane(),
        ActiveLanes::Most => {
            any_lane() | [u64::MAX, rng.u64(..) | rng.u64(..) | rng.u64(..)][rng.usize(..2)]
        }
    };
    let mut chosen: SmallVec<[_; 64]> = ones(lanes & wave.exec).map(|lane| lane as u8).collect();
    rng.shuffle(&mut chosen);
    WaveId { exec: chosen.iter().take(most).fold(0, |exec, lane| exec | 1 << lane), ..wave }
}
