//! Runs both sides of a function on one input, and compares all that either leaves behind.

use std::mem::take;

use itertools::izip;

use super::exemptions::{Exemption, Exemptions};
use super::inputs::pinned::{self, Fixed};
use super::inputs::{Cell, Filler, Input, Settled, Source};
use super::interface::{Interface, Lane, Shapes};
use super::rules::{LastRun, Rules};
use super::{Subject, cause, preconditions, setting};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{self, Assumption, Finish, Observer, Start, Stop, Violation};
use crate::semantics::interpreter::{
    DiscardKind, Discarded, Interpreter, Leniency, Output, Place, Program, Request, Setting,
    Strategy, Windows,
};
use crate::semantics::journal::Journal;
use crate::semantics::launch::{Launch, WaveId};
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::bits::ones;

/// How often a call is repeated without the lanes for which it is undefined.
const MAX_RETRIES: usize = 4;
/// How many operations a work-item may run.
pub(super) const MAX_STEPS: u32 = 1 << 20;
/// The machine may run this many instructions, and so many more for each of the IR's operations.
const MACHINE_STEPS: [u64; 2] = [1 << 20, 256];

/// A function's two sides.
pub(super) struct Pair<'a> {
    pub subject: Subject<'a>,
    pub setting: Setting<'a>,
    pub program: Program,
    pub code: emulator::Program,
    pub interface: Interface,
    pub windows: Windows,
    pub shapes: Shapes,
    pub rules: Rules,
    /// One for each scalar of the parameters.
    pub pinned: Vec<Option<Fixed<'a>>>,
    /// Likewise. Each is zero unless it is pinned.
    pub argument_cells: Vec<Cell>,
}

impl<'a> Pair<'a> {
    pub fn new(subject: Subject<'a>) -> Result<Self, Unmodelled> {
        let Subject { module, function, addresses, image, symbol, llvm_major, .. } = subject;
        function.blocks.as_ref().map_err(|unreadable| Unmodelled::new(&unreadable.what))?;
        let (chip, mode) = (subject.chip()?, setting::mode(function, subject.premises.denormal)?);
        preconditions::ensure_met(&subject, chip)?;
        let mut wave_size = subject.wave_size(chip);
        let mut code = emulator::Program::decode(image, symbol, chip, wave_size, None)?;
        if let Some(declared) =
            code.descriptor().and_then(|it| it.wave_size).filter(|&it| it != wave_size)
        {
            wave_size = declared;
            code = emulator::Program::decode(image, symbol, chip, wave_size, None)?;
        }
        let interface = Interface::new(&subject, &code, wave_size)?;
        let (leniency, implicit_arguments) = (Leniency::empty(), interface.implicit_arguments());
        let setting =
            Setting { chip, wave_size, mode, llvm_major, leniency, addresses, implicit_arguments };
        let program = Program::lower(module, function, setting)?;
        ensure_callees_were_compiled(&subject, &program)?;
        let (windows, shapes) = (
            interface.windows(&code, &program.survey),
            Shapes::new(function, wave_size).pinned(subject.pins)?,
        );
        let rules = Rules::new(&subject, chip, &code, &program.survey);
        let pinned = pinned::resolve(&subject, &interface.scalars)?;
        let scalars = izip!(&interface.scalars, &program.parameter_roles, &pinned);
        let argument_cells =
            scalars.map(|(scalar, &role, &pin)| Cell::of_argument(scalar, role, pin)).collect();
        Ok(Self {
            subject,
            setting,
            program,
            code,
            interface,
            windows,
            shapes,
            rules,
            pinned,
            argument_cells,
        })
    }

    /// The IR with more freedom than it has.
    pub fn lenient(&self, leniency: Leniency) -> Result<Program, Unmodelled> {
        Program::lower(
            self.subject.module,
            self.subject.function,
            Setting { leniency, ..self.setting },
        )
    }

    /// The code on hardware for which an assumption is false.
    pub fn doubting(&self, assumption: Assumption) -> Result<emulator::Program, Unmodelled> {
        let (Subject { image, symbol, .. }, Setting { chip, wave_size, .. }) =
            (self.subject, self.setting);
        emulator::Program::decode(image, symbol, chip, wave_size, Some(assumption))
    }

    /// A kernel's smallest launch, or a call by all lanes of the first wave.
    pub fn plainest_start(&self) -> (Launch, Option<WaveId>) {
        if self.interface.is_kernel() {
            return (self.shapes.smallest(), None);
        }
        let launch = self.shapes.one_wave();
        (launch, launch.waves(0).next())
    }
}

/// If llc crashes on a module, each function is compiled with the others' bodies left out.
fn ensure_callees_were_compiled(subject: &Subject, program: &Program) -> Result<(), Unmodelled> {
    let mut callees = program.survey.callees.iter().filter_map(|it| subject.listing.function(it));
    match callees.any(|code| !code.body.contains("s_setpc")) {
        true => Err(Unmodelled::new("a call to a function that was compiled apart")),
        false => Ok(()),
    }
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
    Stopped(Stop),
    /// One of the machine's rules, though no value shows it.
    Broken(Box<Violation>),
}

/// How the machine ended.
pub(super) struct End {
    pub finish: Finish,
    pub memory: Memory,
}

/// One reading of the IR against one machine. It keeps the state of the last input.
pub(super) struct Trial<'t> {
    pub pair: &'t Pair<'t>,
    pub code: &'t emulator::Program,
    pub interpreter: Interpreter<'t>,
    pub observer: Observer,
    /// For each work-item.
    pub step_limit: u32,
    pub takes_notes: bool,
    pub checks_rules: bool,
    pub exemptions: Exemptions<'t>,
    /// If set, nothing else is compared, since other places may be wrong for other reasons.
    pub only_place: Option<Place>,
    /// How often the machine has used up its steps, which takes long.
    pub endless_runs: usize,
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
    pub fn new(pair: &'t Pair<'t>, program: &'t Program, code: &'t emulator::Program) -> Self {
        Self {
            pair,
            code,
            interpreter: Interpreter::new(program),
            observer: Observer::default(),
            step_limit: MAX_STEPS,
            takes_notes: false,
            checks_rules: false,
            exemptions: Exemptions::default(),
            only_place: None,
            endless_runs: 0,
            initial: Memory::default(),
            read: Vec::new(),
            dropped: Vec::new(),
            work: 0,
        }
    }

    /// A new one that overlooks the same, for another reading of the IR or another machine.
    pub fn with<'o>(&self, program: &'o Program, code: &'o emulator::Program) -> Trial<'o>
    where
        't: 'o,
    {
        Trial { exemptions: self.exemptions, ..Trial::new(self.pair, program, code) }
    }

    pub fn only_at(self, place: Option<Place>) -> Self {
        Self { only_place: place, ..self }
    }

    /// Completes the input from `source`, and takes the lanes out for which it is undefined.
    pub fn run(
        &mut self,
        input: &mut Input,
        mut source: Option<&mut Source>,
    ) -> Result<Finding, Unmodelled> {
        let interpreted = self.interpret_first(input, source.as_deref_mut());
        source.and_then(|source| source.misfit.take()).map_or(Ok(()), Err)?;
        if let Err(reason) = interpreted {
            return Ok(Finding::Discarded(reason));
        }
        let end = self.emulate(input);
        self.endless_runs += usize::from(matches!(end, Err(Stop::StepLimit)));
        let (violations, exemptions) = (take(&mut self.observer.violations), self.exemptions);
        let finding = match end {
            Ok(end) => Ok(self.reconcile(input, &end)),
            Err(Stop::Unmodelled(unmodelled)) => Err(unmodelled),
            Err(Stop::MemoryLimit) => Ok(Finding::Discarded(DiscardKind::MemoryLimit)),
            // Another legal execution may be undefined, and the machine may have taken that one.
            Err(_) if !self.interpreter.basis(None).choices.is_empty() => Ok(Finding::Undecided),
            Err(stop) if exemptions.has(&Exemption::Stop(cause::name_of(&stop))) => {
                Ok(Finding::Undecided)
            }
            Err(stop) => Ok(Finding::Wrong(Difference::Stopped(stop))),
        };
        let finding = match finding {
            // The pointers' windows start where the declared LDS and scratch end.
            Ok(Finding::Wrong(Difference::StrayStore { address, .. }))
                if address.space() != Space::Global && !violations.is_empty() =>
            {
                Ok(Finding::Undecided)
            }
            finding => finding,
        };
        let is_new = |it: &Violation| !exemptions.has(&Exemption::Violation(it.kind));
        match (finding, violations.into_iter().find(is_new)) {
            (Ok(Finding::Agreed | Finding::Undecided) | Err(_), Some(violation)) => {
                Ok(Finding::Wrong(Difference::Broken(Box::new(violation))))
            }
            (finding, _) => finding,
        }
    }

    fn interpret_first(
        &mut self,
        input: &mut Input,
        mut source: Option<&mut Source>,
    ) -> Result<(), DiscardKind> {
        self.dropped.clear();
        loop {
            self.pair.interface.describe_launch(input, &mut self.initial);
            self.code.preset(&mut self.initial);
            self.read.clear();
            let (request, fixed) =
                (self.request(input, Strategy::default()), &self.pair.interface.fixed);
            let (source, memory, read) = (source.as_deref_mut(), &mut self.initial, &mut self.read);
            let outcome =
                self.interpreter.run(&request, &mut Filler { input, source, memory, fixed, read });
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
            takes_notes: self.takes_notes,
        }
    }

    /// Another execution of the same input.
    pub fn interpret_again(
        &mut self,
        input: &Input,
        strategy: Strategy,
    ) -> Result<(), DiscardKind> {
        let request = self.request(input, strategy);
        let outcome = self.interpreter.run(&request, &mut Settled { input, memory: &self.initial });
        self.work += self.interpreter.operations();
        outcome.map_err(|discarded| discarded.reason.kind())
    }

    pub fn emulate(&mut self, input: &Input) -> Result<End, Stop> {
        let mut memory = self.initial.clone();
        memory.journal = (!self.interpreter.overwritten().is_empty()).then(Journal::default);
        let handover = self.pair.interface.hand_over(input, &mut memory);
        let last_run = LastRun::new(self.pair, &self.interpreter, input);
        let start = Start {
            launch: input.launch,
            seed: input.garbage,
            step_limit: MACHINE_STEPS[0] + MACHINE_STEPS[1] * self.interpreter.operations(),
            mode: self.pair.setting.mode,
            entry: handover.entry,
            arguments: &handover.registers,
            reference: self.checks_rules.then_some(&last_run),
        };
        let finish = self.code.run(&start, &mut memory, &mut self.observer)?;
        Ok(End { finish, memory })
    }

    /// What the machine has in an output's place.
    #[inline(always)]
    pub fn got(&self, input: &Input, end: &End, output: &Output) -> Option<u128> {
        match output.place {
            Place::Memory(address) => Some(end.memory.number(address, output.kind.bytes())),
            Place::Overwritten { address, turn } => self.held(end, output, address, turn),
            Place::Result { part, lane } => {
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
        let mut differences = Vec::new();
        for output in self.interpreter.outputs().iter().chain(self.interpreter.overwritten()) {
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
        differences
    }

    fn first_stray_store(&self, memory: &Memory) -> Option<(Address, u8)> {
        // llc updates a byte atomically by exchanging its whole word, with the neighbours
        // unchanged.
        let (may_rewrite, windows) = (self.pair.program.survey.has_atomics, &self.pair.windows);
        // No window is so small that it could lie between the two ends.
        let may_be_seen = |&(start, _): &(Address, u64)| {
            windows.is_observable(start) || windows.is_observable(start.plus(63))
        };
        let unasked = memory.written().filter(may_be_seen).flat_map(|(start, written)| {
            let bytes = ones(self.interpreter.unwritten(start, written));
            bytes.map(move |byte| start.plus(byte as u64))
        });
        let is_stray = |&(address, byte): &(Address, u8)| {
            windows.is_observable(address)
                && !(may_rewrite && self.initial.number(address, 1) == byte.into())
        };
        unasked.map(|address| (address, memory.number(address, 1) as u8)).filter(is_stray).min()
    }
}
