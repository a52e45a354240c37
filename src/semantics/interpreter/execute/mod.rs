//! Runs a launch, and lists what it leaves for others to see.
//!
//! Workgroups run one after another. In each, a wave runs up to a barrier and then the next one
//! does. The emulator keeps the same order, so that atomics mostly agree without a search.

mod access;
mod actions;
mod exact;
mod lanes;
mod pointers;
mod step;
mod stores;
#[cfg(test)]
mod tests;
mod wave;

use std::ops::Range;

use wave::{Progress, Wave};

use super::choices::{Basis, Choices, Strategy, Why};
use super::floats::Sheet;
use super::heap::Heap;
use super::layout::Kind;
use super::program::{Note, Program};
use super::races::{Contention, Updates};
use super::value::{Doubts, Given, Permitted, Value};
use super::windows::Windows;
use super::{Discard, Leniency, World};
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
    pub takes_notes: bool,
}

/// A run that says nothing about the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Discarded {
    pub reason: Discard,
    /// The lanes of a function's caller that are to blame. The others may do without them.
    pub lanes: u64,
}

/// The values that a work-item had at a [`Note`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub note: Note,
    pub work_item: u32,
    pub operands: [Given; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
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
}

impl Place {
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Result { .. } => None,
            Self::Memory(address) | Self::Overwritten { address, .. } => Some(address),
        }
    }
}

/// A scalar that the code has to get right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub place: Place,
    pub kind: Kind,
    pub permitted: Permitted,
    pub work_item: u32,
    pub why: Why,
}

impl Output {
    /// Adds one to a list. It is built in place, since a copy would have to wait for its parts.
    #[inline(always)]
    fn list(
        into: &mut Vec<Self>,
        (place, kind): (Place, Kind),
        value: &Value,
        work_item: u32,
        doubts: &Doubts,
    ) {
        let permitted = Permitted::Bits { bits: value.bits, unknown: 0 };
        let output = into.push_mut(Self { place, kind, permitted, work_item, why: value.why });
        if !value.is_exact() {
            output.permitted = doubts.permitted(*value, kind);
        }
    }
}

/// What a run builds up. Its memory is reused by the next.
#[derive(Default)]
struct State {
    heap: Heap,
    doubts: Doubts,
    choices: Choices,
    /// The addresses of the variables, and then of each `alloca`.
    objects: Vec<Range<u64>>,
    outputs: Vec<Output>,
    overwritten: Vec<Output>,
    updates: Updates,
    events: Vec<Event>,
    /// For each block of the program, whether any run has entered it.
    reached: Vec<bool>,
    operations: u64,
    spare_registers: Vec<Vec<Value>>,
    /// These spare each step an allocation.
    arguments: Vec<Given>,
    operands: Vec<Value>,
    sheet: Sheet,
}

struct Run<'r> {
    program: &'r Program,
    request: &'r Request<'r>,
    world: &'r mut dyn World,
    state: &'r mut State,
    discarded: Option<Discarded>,
}

/// Runs one program again and again. Its methods tell of the last run.
pub(crate) struct Interpreter<'p> {
    program: &'p Program,
    state: State,
    wrote_unobservably: bool,
}

impl<'p> Interpreter<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (reached, arguments) = (vec![false; program.survey.blocks], vec![Given::default(); 64]);
        let state = State { reached, arguments, ..State::default() };
        Self { program, state, wrote_unobservably: false }
    }

    pub fn run(&mut self, request: &Request, world: &mut dyn World) -> Result<(), Discarded> {
        let (program, state) = (self.program, &mut self.state);
        state.heap.clear();
        state.doubts.clear();
        state.choices.clear();
        state.outputs.clear();
        state.overwritten.clear();
        state.updates = Updates::None;
        state.events.clear();
        state.operations = 0;
        state.objects.clear();
        state.objects.extend(program.variables.iter().map(|variable| variable.extent.clone()));
        let mut run = Run { program, request, world, state, discarded: None };
        match request.caller {
            Some(wave) => run.workgroup([wave].into_iter())?,
            None => (0..request.launch.workgroups())
                .try_for_each(|workgroup| run.workgroup(request.launch.waves(workgroup)))?,
        }
        run.discarded.map_or(Ok(()), Err)?;
        self.list_stores(request.windows);
        Ok(())
    }

    pub fn program(&self) -> &'p Program {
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

    pub fn events(&self) -> &[Event] {
        &self.state.events
    }

    /// Of 64 aligned bytes, those among `asked` that it has not written.
    pub fn unwritten(&self, start: Address, asked: u64) -> u64 {
        self.state.heap.unwritten(start, asked)
    }

    pub fn has_written_only_atomically(&self, address: Address) -> bool {
        self.state.heap.is_written_only_atomically(address)
    }

    pub fn starts_volatile_access(&self, address: Address) -> bool {
        self.state.heap.starts_volatile_access(address)
    }

    pub fn has_reached(&self, address: Address) -> bool {
        self.state.heap.is_reached(address)
    }

    /// It wrote a variable in local memory, whose address only the compiler knows.
    pub fn wrote_local_variable(&self) -> bool {
        self.wrote_unobservably
    }

    pub fn has_bounds(&self) -> bool {
        self.state.doubts.has_bounds
    }

    pub fn operations(&self) -> u64 {
        self.state.operations
    }

    /// By all runs together.
    pub fn blocks_reached(&self) -> usize {
        self.state.reached.iter().filter(|&&is_reached| is_reached).count()
    }

    pub fn into_reached(self) -> Vec<bool> {
        self.state.reached
    }

    /// Counts those blocks too, which another interpreter of the program has reached.
    pub fn add_reached(&mut self, reached: &[bool]) {
        self.state.reached.iter_mut().zip(reached).for_each(|(own, other)| *own |= other);
    }

    /// What an output depends on. Without one, what decided where the launch wrote.
    pub fn basis(&self, output: Option<&Output>) -> Basis {
        let is_on_its_own = !self.program.survey.is_cooperative;
        let steered = output.filter(|_| is_on_its_own).map(|output| output.work_item);
        let basis =
            self.state.choices.basis(output.map_or(Why::NONE, |output| output.why), steered);
        let includes_order = match self.state.heap.races.contention {
            Contention::None => false,
            Contention::Commuting => basis.includes_order,
            Contention::OfOneKind => basis.includes_order || self.state.updates == Updates::Various,
            Contention::Arbitrary => true,
        };
        Basis { includes_order, ..basis }
    }

    /// The run agreed with the machine, so later ones should choose as it did.
    pub fn keep_habits(&mut self) {
        self.state.choices.learn();
    }
}

impl Run<'_> {
    fn workgroup(&mut self, ids: impl Iterator<Item = WaveId>) -> Result<(), Discarded> {
        self.state.heap.races.clock.start_workgroup();
        let mut waiting = Vec::new();
        for id in ids {
            let wave = self.start(id)?;
            self.resume(wave, &mut waiting)?;
        }
        while !waiting.is_empty() {
            self.state.heap.races.clock.pass_barrier();
            for wave in std::mem::take(&mut waiting) {
                self.resume(wave, &mut waiting)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, mut wave: Wave, waiting: &mut Vec<Wave>) -> Result<(), Discarded> {
        match self.advance(&mut wave)? {
            Progress::AtBarrier => waiting.push(wave),
            Progress::Finished => self.state.spare_registers.push(wave.into_registers()),
        }
        Ok(())
    }
}
