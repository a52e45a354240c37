//! Runs a launch, and lists what it leaves for others to see.
//!
//! Workgroups run one after another. In each, a wave runs up to a barrier and then the next one
//! does. The emulator keeps the same order, so that atomics mostly agree without a search.

mod access;
mod at_once;
mod bounds;
mod copies;
mod effects;
mod flow;
mod helpers;
mod in_bounds;
mod lanes;
mod matrix;
mod mode;
mod ordering;
mod pointers;
mod primitives;
mod register;
mod sanitizer;
mod step;
mod stores;
#[cfg(test)]
mod tests;
mod vectorised;
mod wave;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) use bounds::{BoundCheck, ComparedValue};
use copies::OpenCopies;
use flow::WaveStatus;
use ordering::Ledger;
use register::WaveRegister;
use rustc_hash::FxHashSet;
use sanitizer::Sanitizer;
use wave::IrWave;

use super::choices::{ChoiceDependencies, Choices, Strategy, Taint};
use super::floats::{FastPathBuffer, FloatRules};
use super::heap::{HOSTED_ROOM, Heap};
use super::layout::Kind;
use super::program::{LoweredProgram, ValueProbe};
use super::races::{Contention, Updates};
use super::survey::Survey;
use super::value::{NondetTables, Permitted, StateValue, TaggedBits};
use super::windows::Windows;
use super::{Discard, Leniency, Visit, World};
use crate::isa::ModeRegister;
use crate::semantics::effects::{EffectTurns, SequenceKey, SnippetWord};
use crate::semantics::history::{History, LineUse};
use crate::semantics::launch::{Launch, WaveId};
use crate::semantics::memory::Address;

pub(crate) struct Request<'r> {
    pub launch: Launch,
    /// The one wave that runs. Without one, all of a kernel's do.
    pub caller: Option<WaveId>,
    pub windows: &'r Windows,
    pub strategy: Strategy<'r>,
    /// How many operations one work-item may run.
    pub step_limit: u32,
    /// How many all of them together may run.
    pub work_limit: u64,
    pub records_probes: bool,
    pub records_bound_checks: bool,
    pub records_values: bool,
    /// Two arguments point into one buffer, so the metadata on aliasing may be false.
    pub has_aliases: bool,
    /// If one execution is to stand for the function, this seeds the values that `freeze` picks.
    pub garbage: Option<u64>,
}

impl Request<'_> {
    /// How many of a wave's lanes need registers.
    fn lanes_in_use(&self, survey: &Survey) -> usize {
        let lanes = match self.caller {
            _ if survey.is_cooperative => self.launch.wave_size,
            Some(wave) => 64 - wave.exec.leading_zeros(),
            None => self.launch.wave_size.min(self.launch.items_per_group()),
        };
        lanes as usize
    }
}

/// A run that says nothing about the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Discarded {
    pub reason: Discard,
    /// The lanes of a function's caller that are to blame. The others may do without them.
    pub lanes: u64,
}

/// The values that a work-item had at a [`ValueProbe`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub probe: ValueProbe,
    pub work_item: u32,
    pub operands: [TaggedBits; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OutputPlace {
    /// One scalar of what the function returns.
    Result {
        part: usize,
        lane: usize,
    },
    Memory(Address),
    /// What a volatile store left there for a while. The first to that address has turn zero.
    Overwritten {
        address: Address,
        turn: usize,
    },
    /// One operand of an effect, by its index in the site. Without one, which effect it is.
    Effect {
        site: u32,
        work_item: u32,
        sequence: SequenceKey,
        turn: u32,
        operand: Option<u32>,
    },
}

impl OutputPlace {
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Result { .. } | Self::Effect { .. } => None,
            Self::Memory(address) | Self::Overwritten { address, .. } => Some(address),
        }
    }
}

/// A scalar that the code has to get right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub place: OutputPlace,
    pub kind: Kind,
    pub permitted: Permitted,
    pub work_item: u32,
    /// Of the store or the return.
    pub line: u32,
    pub taint: Taint,
}

impl Output {
    /// Adds one to a list. It is built in place, since a copy would have to wait for its parts.
    #[inline(always)]
    fn list(
        into: &mut Vec<Self>,
        (place, kind): (OutputPlace, Kind),
        value: &StateValue,
        (work_item, line): (u32, u32),
        nondets: &NondetTables,
    ) {
        let permitted = Permitted::Bits { bits: value.bits, unknown: 0 };
        let output =
            into.push_mut(Self { place, kind, permitted, work_item, line, taint: value.taint });
        if !value.is_exact() {
            output.permitted = nondets.permitted(*value, kind);
        }
    }
}

/// What a run builds up. Its memory is reused by the next.
#[derive(Default)]
struct State {
    heap: Heap,
    nondets: NondetTables,
    choices: Choices,
    /// The addresses of the variables, and then of each `alloca`.
    objects: Vec<Range<u64>>,
    outputs: Vec<Output>,
    overwritten: Vec<Output>,
    uncounted: Vec<Output>,
    turns: EffectTurns,
    has_aborted: bool,
    has_read_unset: bool,
    has_missed_barrier: bool,
    /// Of the snippet that ran last.
    snippet_outputs: Vec<SnippetWord>,
    updates: Updates,
    history: History,
    ledger: Ledger,
    open_copies: OpenCopies,
    events: Vec<Event>,
    /// By site.
    bound_checks: BTreeMap<u32, BoundCheck>,
    /// The bits of what operations gave, each with its width.
    values: FxHashSet<(u128, u32)>,
    /// For each block of the program.
    visits: Vec<Visit>,
    /// The lines of the stores that a buffer's range check has dropped.
    dropped_stores: BTreeSet<u32>,
    /// One for each lane of each operation.
    operations: u64,
    /// One for all the lanes that run an operation together.
    issued: u64,
    spare_registers: Vec<Vec<WaveRegister>>,
    /// Of the latest matrix product.
    matrix_results: Vec<WaveRegister>,
    /// These spare each step an allocation.
    arguments: Vec<TaggedBits>,
    operands: Vec<StateValue>,
    buffer: FastPathBuffer,
    sanitizer: Sanitizer,
}

struct Executor<'r> {
    program: &'r LoweredProgram,
    constants: &'r [WaveRegister],
    request: &'r Request<'r>,
    world: &'r mut dyn World,
    state: &'r mut State,
    checks_promises: bool,
    is_sanitizing: bool,
    /// Those of the wave that runs.
    mode: ModeRegister,
    rules: FloatRules,
    discarded: Option<Discarded>,
}

/// Runs one program again and again. Its methods tell of the last run.
pub(crate) struct Interpreter<'p> {
    program: &'p LoweredProgram,
    /// In as many lanes as any run has had.
    constants: Vec<WaveRegister>,
    state: State,
    wrote_unobservably: bool,
}

impl<'p> Interpreter<'p> {
    pub fn new(program: &'p LoweredProgram) -> Self {
        let (visits, arguments) =
            (vec![Visit::Never; program.survey.blocks], vec![TaggedBits::default(); 64]);
        let mut state = State { visits, arguments, ..State::default() };
        state.heap.room = if program.host.is_some() { HOSTED_ROOM } else { 0 };
        state.choices.keeps_one_taint = program.sanitized().is_some();
        Self { program, constants: Vec::new(), state, wrote_unobservably: false }
    }

    pub fn run(&mut self, request: &Request, world: &mut dyn World) -> Result<(), Discarded> {
        let (program, state) = (self.program, &mut self.state);
        state.heap.clear();
        state.heap.races.wave_size =
            program.survey.has_wave_barriers.then_some(request.launch.wave_size);
        state.nondets.clear();
        state.choices.clear();
        state.outputs.clear();
        state.overwritten.clear();
        state.uncounted.clear();
        state.turns.clear();
        (state.has_aborted, state.has_read_unset, state.has_missed_barrier) = Default::default();
        state.updates = Updates::None;
        state.history = History::default();
        state.ledger.clear();
        state.events.clear();
        state.visits.fill(Visit::Never);
        state.dropped_stores.clear();
        state.bound_checks.clear();
        state.values.clear();
        (state.operations, state.issued) = (0, 0);
        state.objects.clear();
        state.objects.extend(program.variables.iter().map(|variable| variable.extent.clone()));
        let is_sanitizing = program.sanitized().is_some();
        if is_sanitizing {
            state.start_sanitizing();
        }
        let width = request.lanes_in_use(&program.survey);
        if self.constants.first().is_none_or(|constant| constant.bits().len() < width) {
            self.constants =
                program.constants.iter().map(|&it| WaveRegister::splat(it, width)).collect();
        }
        let constants = &self.constants;
        let checks_promises = request.has_aliases && program.survey.makes_promises;
        let mut run = Executor {
            program,
            constants,
            request,
            world,
            state,
            checks_promises,
            is_sanitizing,
            mode: program.first_mode(),
            rules: program.rules,
            discarded: None,
        };
        match request.caller {
            Some(wave) => run.workgroup([wave].into_iter())?,
            None => (0..request.launch.workgroups())
                .try_for_each(|workgroup| run.workgroup(request.launch.waves(workgroup)))?,
        }
        run.discarded.map_or(Ok(()), Err)?;
        self.list_stores(request.windows);
        Ok(())
    }

    pub fn program(&self) -> &'p LoweredProgram {
        self.program
    }

    pub fn leniency(&self) -> Leniency {
        self.program.rules.leniency
    }

    pub fn outputs(&self) -> &[Output] {
        &self.state.outputs
    }

    /// The volatile stores that are not among the outputs. The code has to make them too.
    pub fn overwritten(&self) -> &[Output] {
        &self.state.overwritten
    }

    /// What the code has to get right about effects, though that says little about the rest of it.
    pub fn uncounted(&self) -> &[Output] {
        &self.state.uncounted
    }

    pub fn turns(&self) -> &EffectTurns {
        &self.state.turns
    }

    /// It was discarded because a whole wave made a call that does not return. Up to there, its
    /// effects are those that the code has to have.
    pub fn has_aborted(&self) -> bool {
        self.state.has_aborted
    }

    /// It read local or private memory that nothing had set.
    pub fn has_read_unset(&self) -> bool {
        self.state.has_read_unset
    }

    /// Some work-items had returned when others came to a barrier. The chip lets that pass.
    pub fn has_missed_barrier(&self) -> bool {
        self.state.has_missed_barrier
    }

    pub fn events(&self) -> &[Event] {
        &self.state.events
    }

    /// Each with a number that it has in every run.
    pub fn bound_checks(&self) -> &BTreeMap<u32, BoundCheck> {
        &self.state.bound_checks
    }

    /// The exact results of all operations, each with its width, if the request asked for them.
    pub fn values(&self) -> impl Iterator<Item = &(u128, u32)> {
        self.state.values.iter()
    }

    /// Of the 64 aligned bytes that start there.
    pub fn line_use(&self, start: Address) -> LineUse {
        self.state.heap.line_use(start)
    }

    pub fn history(&self) -> &History {
        &self.state.history
    }

    /// Work-items stored the same undefined value to one place, so the code's stores may differ.
    pub fn has_undefined_repeats(&self) -> bool {
        self.state.heap.races.has_undefined_repeats
    }

    pub fn has_reached(&self, address: Address) -> bool {
        self.state.heap.is_reached(address)
    }

    /// It wrote a variable in local memory, whose address only the compiler knows.
    pub fn wrote_local_variable(&self) -> bool {
        self.wrote_unobservably
    }

    pub fn has_bounds(&self) -> bool {
        self.state.nondets.has_bounds
    }

    pub fn operations(&self) -> u64 {
        self.state.operations
    }

    /// As [`Self::operations`], but what a wave's lanes run together counts once.
    pub fn operations_issued(&self) -> u64 {
        self.state.issued
    }

    /// For each block of the program's outline.
    pub fn visits(&self) -> &[Visit] {
        &self.state.visits
    }

    /// The lines of the stores that a buffer's range check dropped for some work-item.
    pub fn dropped_stores(&self) -> &BTreeSet<u32> {
        &self.state.dropped_stores
    }

    /// What an output depends on. Without one, what decided where the launch wrote.
    pub fn dependencies(&self, output: Option<&Output>) -> ChoiceDependencies {
        let is_on_its_own = !self.program.survey.is_cooperative;
        let controlled = output.filter(|_| is_on_its_own).map(|output| output.work_item);
        let dependencies = self
            .state
            .choices
            .dependencies(output.map_or(Taint::NONE, |output| output.taint), controlled);
        let includes_order = match self.state.heap.races.contention {
            Contention::None => false,
            Contention::Commuting => dependencies.includes_order,
            Contention::OfOneKind => {
                dependencies.includes_order || self.state.updates == Updates::Various
            }
            Contention::Arbitrary => true,
        };
        ChoiceDependencies { includes_order, ..dependencies }
    }

    /// An [optimistic](Strategy::is_optimistic) run had a choice, so it lacks dependencies.
    pub fn has_guessed(&self) -> bool {
        self.state.choices.has_guessed
    }

    /// Has later runs choose as those of another interpreter of the program would.
    pub fn adopt_phases(&mut self, other: &Self) {
        self.state.choices.adopt_phases(&other.state.choices);
    }

    /// The run agreed with the machine, so later ones should choose as it did.
    pub fn save_phases(&mut self) {
        self.state.choices.save_phases();
    }
}

impl Executor<'_> {
    fn workgroup(&mut self, ids: impl Iterator<Item = WaveId>) -> Result<(), Discarded> {
        self.state.heap.races.order.start_workgroup();
        self.state.open_copies.clear();
        let mut waiting = Vec::new();
        for id in ids {
            let wave = self.start(id)?;
            self.resume(wave, &mut waiting)?;
        }
        while !waiting.is_empty() {
            if self.is_sanitizing {
                self.check_arrivals(&waiting);
            }
            let arrived: u32 = waiting.iter().map(|wave| wave.active().count_ones()).sum();
            self.state.has_missed_barrier |= arrived < self.request.launch.items_per_group();
            self.state.heap.races.order.pass_barrier();
            self.state.open_copies.pass_barrier();
            for wave in std::mem::take(&mut waiting) {
                self.resume(wave, &mut waiting)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, mut wave: IrWave, waiting: &mut Vec<IrWave>) -> Result<(), Discarded> {
        let sets_mode = self.program.survey.written_mode != 0;
        if sets_mode {
            self.adopt_mode(&wave);
        }
        match self.advance(&mut wave)? {
            WaveStatus::AtBarrier => {
                self.state.open_copies.leave_open(&wave.copies);
                waiting.push(wave);
            }
            WaveStatus::Finished => {
                self.state.history.final_mode = sets_mode.then_some(self.mode);
                self.state.history.final_exec =
                    self.program.survey.changes_exec.then(|| wave.live());
                if self.program.survey.orders_memory {
                    let history = std::mem::take(&mut wave.history);
                    self.state.history.waves.insert(wave.item(0).work_item, history);
                }
                self.state.spare_registers.push(wave.into_registers());
            }
        }
        Ok(())
    }
}
