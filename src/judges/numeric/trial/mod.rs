//! Runs both sides of a function on one input, and compares all that either leaves behind.

mod effects;
mod exemptions;
mod local_use;
mod places;
mod reconcile;
mod successor;

use std::mem::take;

pub(super) use effects::EffectOutput;
pub(super) use exemptions::{Exemption, Exemptions, Site, defect_of, is_another_nan};
pub(super) use local_use::LocalUse;
pub(super) use places::{Places, shown};

use super::generate::{InputGenerator, LazyInput};
use super::input::{FixedInput, Input};
use super::interface::Lane;
use super::intermediate::Intermediate;
use super::pair::{LastRun, Pair};
use crate::model::Defect;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{
    self, AccessWatcher, Finish, Observed, Observer, Start, Stop, Trace, Violation,
};
use crate::semantics::interpreter::{
    DiscardKind, Discarded, Interpreter, LoweredProgram, Output, OutputPlace, Request, Strategy,
};
use crate::semantics::journal::Journal;
use crate::semantics::launch::WaveId;
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::bits::ones;

/// How often a call is repeated without the lanes for which it is undefined.
const MAX_RETRIES: usize = 4;
/// How many operations a work-item may run.
pub(super) const MAX_STEPS: u32 = 1 << 20;
/// How many all work-items together may run: in a launch that the user describes, and in others.
pub(super) const MAX_WORK: u64 = 1 << 28;
const MAX_UNASKED_WORK: u64 = 1 << 24;
/// The machine may run this many instructions, so many more for each operation that a wave of the
/// IR runs, and so many for each lane of that, since some code takes the lanes one by one.
const MACHINE_STEPS: [u64; 3] = [1 << 20, 256, 8];
/// In place of the first of those, for a run whose failure to end would be of no use.
const HASTY_STEPS: u64 = 1 << 14;

/// How many instructions the machine may run for the interpreter's last run.
pub(super) fn machine_steps(interpreter: &Interpreter) -> u64 {
    MACHINE_STEPS[0]
        + MACHINE_STEPS[1] * interpreter.operations_issued()
        + MACHINE_STEPS[2] * interpreter.operations()
}

/// What one input has shown.
pub(super) enum Finding {
    Discarded(DiscardKind),
    Agreed,
    /// The machine differs from the executions that were tried, and there are others.
    Undecided,
    Wrong(Difference),
}

#[derive(Clone, Debug)]
pub(super) enum Difference {
    /// With what other executions give in that place.
    Value {
        output: Output,
        got: u128,
        alternatives: Vec<u128>,
    },
    StrayStore {
        address: Address,
        byte: u8,
    },
    /// With the index of the instruction that stands for it.
    StrayEffect {
        work_item: u32,
        instruction: usize,
    },
    Stopped(Stop),
    /// One of the machine's rules, though no value shows it.
    Broken(Box<Violation>),
}

impl Difference {
    pub fn work_item(&self) -> Option<u32> {
        match *self {
            Self::Value { output: Output { work_item, .. }, .. }
            | Self::StrayEffect { work_item, .. } => Some(work_item),
            _ => None,
        }
    }
}

/// How the machine ended.
pub(super) struct End {
    pub finish: Finish,
    pub memory: Memory,
}

/// One reading of the IR against one machine. It keeps the state of the last input.
pub(super) struct Trial<'t> {
    pub pair: &'t Pair<'t>,
    pub code: &'t emulator::MachineProgram,
    pub interpreter: Interpreter<'t>,
    pub observer: Observer,
    /// For each work-item.
    pub step_limit: u32,
    /// For all of them together.
    pub work_limit: u64,
    pub records_probes: bool,
    pub records_bound_checks: bool,
    pub records_values: bool,
    pub checks_rules: bool,
    pub exemptions: Exemptions<'t>,
    /// If set, nothing else is compared, since other places may be wrong for other reasons.
    pub only_place: Option<OutputPlace>,
    /// It gives up on the machine so early that [`Stop::StepLimit`] proves nothing.
    pub is_hasty: bool,
    /// How often the machine has used up its steps, which takes long.
    pub endless_runs: usize,
    /// The last run of a pass's output knew some value only by its bounds, or had a race.
    pub is_approximate: bool,
    /// The memory at the start.
    pub initial: Memory,
    /// The input's cells in memory that the IR read.
    pub read: Vec<u32>,
    /// Why lanes were left out of the call, and how many.
    pub dropped: Vec<(DiscardKind, usize)>,
    /// How many operations the IR has run, on all inputs.
    pub work: u64,
}

impl<'t> Trial<'t> {
    pub fn new(
        pair: &'t Pair<'t>,
        program: &'t LoweredProgram,
        code: &'t emulator::MachineProgram,
    ) -> Self {
        Self {
            pair,
            code,
            interpreter: Interpreter::new(program),
            observer: Observer::default(),
            step_limit: MAX_STEPS,
            work_limit: if pair.subject.pins.is_empty() { MAX_UNASKED_WORK } else { MAX_WORK },
            records_probes: false,
            records_bound_checks: false,
            records_values: false,
            checks_rules: false,
            exemptions: Exemptions::default(),
            only_place: None,
            is_hasty: false,
            endless_runs: 0,
            is_approximate: false,
            initial: Memory::default(),
            read: Vec::new(),
            dropped: Vec::new(),
            work: 0,
        }
    }

    /// A new one that overlooks the same, for another reading of the IR or another machine.
    pub fn with<'o>(
        &self,
        program: &'o LoweredProgram,
        code: &'o emulator::MachineProgram,
    ) -> Trial<'o>
    where
        't: 'o,
    {
        let Self { exemptions, work_limit, .. } = *self;
        Trial { exemptions, work_limit, ..Trial::new(self.pair, program, code) }
    }

    pub fn only_at(self, place: Option<OutputPlace>) -> Self {
        Self { only_place: place, ..self }
    }

    /// Completes the input from `source`, and takes the lanes out for which it is undefined.
    pub fn run(
        &mut self,
        input: &mut Input,
        mut generator: Option<&mut InputGenerator>,
    ) -> Result<Finding, Unmodelled> {
        // A guess would leave in doubt which of several snippets the code has come to.
        let is_optimistic = !self.code.needs_turns();
        let mut strategy = Strategy { is_optimistic, ..Strategy::default() };
        self.dropped.clear();
        let end = loop {
            let interpreted = self.interpret_first(input, generator.as_deref_mut(), strategy);
            generator.as_mut().and_then(|it| it.misfit.take()).map_or(Ok(()), Err)?;
            if let Err(reason) = interpreted {
                let difference = self.difference_before_abort(input);
                return Ok(difference.map_or(Finding::Discarded(reason), Finding::Wrong));
            }
            match self.emulate(input) {
                end if !self.interpreter.has_guessed() => break end,
                Ok(end)
                    if self.observer.violations.is_empty()
                        && self.differences(input, &end).is_empty() =>
                {
                    return Ok(Finding::Agreed);
                }
                // That is known already, and another try takes long.
                Err(Stop::StepLimit)
                    if self.exemptions.has(&Exemption::Stop(Defect::EndlessLoop)) =>
                {
                    break Err(Stop::StepLimit);
                }
                // To judge a difference or a broken rule, it takes the other executions.
                _ => strategy.is_optimistic = false,
            }
        };
        self.endless_runs += usize::from(matches!(end, Err(Stop::StepLimit)));
        let (violations, exemptions) = (take(&mut self.observer.violations), self.exemptions);
        let finding = match end {
            Ok(end) => Ok(self.reconcile(input, &end)),
            Err(Stop::Unmodelled(unmodelled)) => Err(unmodelled),
            Err(Stop::MemoryLimit) => Ok(Finding::Discarded(DiscardKind::MemoryLimit)),
            // Another legal execution may be undefined, and the machine may have taken that one.
            Err(_) if !self.interpreter.dependencies(None).choices.is_empty() => {
                Ok(Finding::Undecided)
            }
            Err(stop) if exemptions.has(&Exemption::Stop(defect_of(&stop))) => {
                Ok(Finding::Undecided)
            }
            Err(stop) => Ok(Finding::Wrong(Difference::Stopped(stop))),
        };
        let finding = match finding {
            Ok(Finding::Wrong(_)) if self.is_approximate => Ok(Finding::Undecided),
            // The pointers' windows start where the declared LDS and scratch end.
            Ok(Finding::Wrong(Difference::StrayStore { address, .. }))
                if address.space() != Space::Global && !violations.is_empty() =>
            {
                Ok(Finding::Undecided)
            }
            finding => finding,
        };
        let is_new = |it: &Violation| !exemptions.cover_violation(it);
        match (finding, violations.into_iter().find(is_new)) {
            (Ok(Finding::Agreed | Finding::Undecided) | Err(_), Some(violation)) => {
                Ok(Finding::Wrong(Difference::Broken(Box::new(violation))))
            }
            (finding, _) => finding,
        }
    }

    /// A run that ends in a call such as a failed assertion's is of no use to the search. But the
    /// code has to get to that call too, with the same effects on the way.
    fn difference_before_abort(&mut self, input: &Input) -> Option<Difference> {
        if !self.interpreter.has_aborted() || !self.has_fixed_path() {
            return None;
        }
        let checks_rules = take(&mut self.checks_rules);
        let end = self.emulate(input);
        self.checks_rules = checks_rules;
        match end {
            Ok(end) => self.differences(input, &end).into_iter().find(|it| match it {
                Difference::Value { output, .. } => {
                    let basis = self.interpreter.dependencies(Some(output));
                    basis.choices.is_empty() && !basis.includes_order
                }
                _ => false,
            }),
            Err(stop @ Stop::Fault { .. }) => Some(stop)
                .filter(|stop| !self.exemptions.has(&Exemption::Stop(defect_of(stop))))
                .map(Difference::Stopped),
            Err(_) => None,
        }
    }

    /// Whether the code has to take the branches that the interpreter's last run took.
    fn has_fixed_path(&self) -> bool {
        let basis = self.interpreter.dependencies(None);
        !self.interpreter.has_guessed() && basis.choices.is_empty() && !basis.includes_order
    }

    fn interpret_first(
        &mut self,
        input: &mut Input,
        mut generator: Option<&mut InputGenerator>,
        strategy: Strategy,
    ) -> Result<(), DiscardKind> {
        loop {
            self.pair.interface.describe_launch(input, &mut self.initial);
            self.read.clear();
            if input.device.is_some() {
                return self.interpret_again(input, strategy);
            }
            self.code.preset(&mut self.initial);
            input.index_cells();
            let (request, fixed) = (self.request(input, strategy), &self.pair.interface.fixed);
            let (generator, memory, read) =
                (generator.as_deref_mut(), &mut self.initial, &mut self.read);
            let outcome = self
                .interpreter
                .run(&request, &mut LazyInput { input, generator, memory, fixed, read });
            self.work += self.interpreter.operations();
            let Err(Discarded { reason, lanes }) = outcome else { return Ok(()) };
            let reason = reason.kind();
            let may_retry =
                |wave: &&mut WaveId| wave.exec & !lanes != 0 && self.dropped.len() < MAX_RETRIES;
            let wave = input.caller.as_mut().filter(may_retry).ok_or(reason)?;
            self.dropped.push((reason, (wave.exec & lanes).count_ones() as usize));
            wave.exec &= !lanes;
        }
    }

    fn request<'r>(&self, input: &Input, strategy: Strategy<'r>) -> Request<'r>
    where
        't: 'r,
    {
        Request {
            launch: input.launch,
            caller: input.caller,
            windows: &self.pair.windows,
            strategy,
            step_limit: self.step_limit,
            work_limit: self.work_limit,
            records_probes: self.records_probes,
            records_bound_checks: self.records_bound_checks,
            records_values: self.records_values,
            has_aliases: self.pair.has_aliases(input),
            garbage: None,
        }
    }

    /// Another execution of the same input.
    pub fn interpret_again(
        &mut self,
        input: &Input,
        strategy: Strategy,
    ) -> Result<(), DiscardKind> {
        let request = self.request(input, strategy);
        let outcome =
            self.interpreter.run(&request, &mut FixedInput { input, memory: &self.initial });
        self.work += self.interpreter.operations();
        outcome.map_err(|discarded| discarded.reason.kind())
    }

    pub fn emulate(&mut self, input: &Input) -> Result<End, Stop> {
        self.emulate_watched(input, None)
    }

    fn emulate_watched(
        &mut self,
        input: &Input,
        watcher: Option<&mut dyn AccessWatcher>,
    ) -> Result<End, Stop> {
        let mut memory = self.initial.clone();
        memory.journal = (!self.interpreter.overwritten().is_empty()).then(Journal::default);
        let entry_state = self.pair.interface.entry_state(input, &mut memory);
        let intermediate = self.pair.subject.intermediate;
        let checks_rules = self.checks_rules && intermediate.is_none_or(|it| !it.rules.is_empty());
        let last_run = LastRun::new(self.pair, &self.interpreter, input);
        let start = Start {
            launch: input.launch,
            seed: input.garbage,
            step_limit: machine_steps(&self.interpreter)
                - if self.is_hasty { MACHINE_STEPS[0] - HASTY_STEPS } else { 0 },
            mode: self.pair.setting.mode,
            entry: entry_state.entry,
            arguments: &entry_state.registers,
            reference: checks_rules.then_some(&last_run),
            expected_turns: (self.code.needs_turns() && self.has_fixed_path())
                .then(|| self.interpreter.turns()),
        };
        let watcher = watcher.map(|it| it as _);
        let finish = self.code.run_watched(&start, &mut memory, &mut self.observer, watcher)?;
        let mut end = End { finish, memory };
        if let Some(Intermediate { rules, borrowed, .. }) = intermediate {
            self.observer.violations.retain(|it| {
                rules.contains(&it.kind.rule) && !it.is_hazard_of(borrowed, self.code)
            });
        }
        if let Some(successor) = &self.pair.successor {
            self.is_approximate = self.run_successor(successor, input, &mut end)?;
        }
        Ok(end)
    }

    /// Where the machine leaves an output.
    pub fn location(&self, output: &Output) -> Vec<Observed> {
        match output.place {
            OutputPlace::Result { part, .. } => {
                self.pair.interface.result_location(part, output.work_item)
            }
            OutputPlace::Effect { .. } => Vec::new(),
            OutputPlace::Memory(start) | OutputPlace::Overwritten { address: start, .. } => (0
                ..output.kind.bytes() as u64)
                .map(|byte| Observed::Byte(start.plus(byte)))
                .collect(),
        }
    }

    /// The same in a trace. That ends early for what is there only for a while: an effect's
    /// operand, or a value that is overwritten.
    pub fn location_in(
        &self,
        trace: &mut Trace,
        output: &Output,
        end: Option<&End>,
    ) -> Vec<Observed> {
        if let OutputPlace::Overwritten { address, turn } = output.place {
            trace.end_with_store(address.plus(output.kind.bytes() as u64 - 1), turn);
        }
        let Some(effect) = EffectOutput::of(output, &self.interpreter) else {
            return self.location(output);
        };
        let origin = end.and_then(|end| effect.record(&end.finish.effects)?.origin.as_ref());
        let Some((origin, lowest)) = origin.zip(effect.position()) else { return Vec::new() };
        trace.end_before(origin.accesses);
        let words = origin.words.iter().take((lowest + output.kind.bits()).div_ceil(32) as usize);
        words.skip(lowest as usize / 32).flatten().copied().collect()
    }

    /// What the machine has in an output's place.
    #[inline(always)]
    pub fn got(&self, input: &Input, end: &End, output: &Output) -> Option<u128> {
        match output.place {
            OutputPlace::Memory(address) => Some(end.memory.number(address, output.kind.bytes())),
            OutputPlace::Overwritten { address, turn } => self.held(end, output, address, turn),
            OutputPlace::Effect { .. } => {
                EffectOutput::of(output, &self.interpreter)?.got(&end.finish.effects)
            }
            OutputPlace::Result { part, lane } => {
                let lane = Lane { wave: input.caller?, number: lane, work_item: output.work_item };
                let got = self.pair.interface.result(part, lane, (&end.finish, &end.memory))?;
                // A half that is returned as an f32 cannot stay a signalling NaN.
                let signalling = got & !self.pair.interface.forced_quiet_bit(part, got);
                let is_meant = signalling != got && output.permitted.admits(signalling);
                Some(if is_meant { signalling } else { got })
            }
        }
    }

    /// What the machine had there for a while: a permitted value, or else the one of that turn.
    fn held(&self, end: &End, output: &Output, address: Address, turn: usize) -> Option<u128> {
        let size = output.kind.bytes();
        let initial = self.initial.number(address, size);
        let history = end.memory.journal.as_ref()?.history(address, size, initial);
        let mut all = history.iter().map(|held| held.bits).chain([initial]);
        let in_turn = history.iter().filter(|held| held.is_complete).take(turn + 1).last();
        all.find(|&bits| output.permitted.admits(bits))
            .or(Some(in_turn.map_or(initial, |held| held.bits)))
    }

    /// Between the machine and the interpreter's last run.
    pub fn differences(&self, input: &Input, end: &End) -> Vec<Difference> {
        let (mut differences, interpreter) = (Vec::new(), &self.interpreter);
        // A wrong effect comes first, since its made-up results spoil all that follows.
        let outputs = interpreter.uncounted().iter().chain(interpreter.outputs());
        for output in outputs.chain(interpreter.overwritten()) {
            if let Some(got) = self.got(input, end, output)
                && !output.permitted.admits(got)
                && self.only_place.is_none_or(|place| place == output.place)
                && !self.exemptions.cover_value(self.pair, input, (output, got))
            {
                differences.push(Difference::Value {
                    output: *output,
                    got,
                    alternatives: Vec::new(),
                });
            }
        }
        let stray = self
            .first_stray_store(&end.memory)
            .filter(|_| self.only_place.is_none() && !self.exemptions.has(&Exemption::StrayStores));
        differences.extend(stray.map(|(address, byte)| Difference::StrayStore { address, byte }));
        let stray = effects::first_stray(&end.finish.effects, interpreter).filter(|_| {
            self.only_place.is_none() && !self.exemptions.has(&Exemption::StrayEffects)
        });
        differences.extend(
            stray
                .map(|(work_item, instruction)| Difference::StrayEffect { work_item, instruction }),
        );
        differences
    }

    fn first_stray_store(&self, memory: &Memory) -> Option<(Address, u8)> {
        // llc updates a byte atomically by exchanging its whole word, with the neighbours
        // unchanged.
        let (may_rewrite, windows) = (self.pair.program.survey.has_atomics, &self.pair.windows);
        let may_be_seen = |&(start, _): &(Address, u64)| windows.may_be_observable(start);
        let unasked = memory.written().filter(may_be_seen).flat_map(|(start, written)| {
            let bytes = ones(written & !self.interpreter.line_use(start).written);
            bytes.map(move |byte| start.plus(byte as u64))
        });
        let is_stray = |&(address, byte): &(Address, u8)| {
            windows.is_observable(address)
                && !(may_rewrite && self.initial.number(address, 1) == byte.into())
        };
        unasked.map(|address| (address, memory.number(address, 1) as u8)).filter(is_stray).min()
    }
}
