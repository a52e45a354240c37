//! The rules that code has to keep on a real chip, although it gives right values here without.
//!
//! The emulator completes each instruction before the next. A [`Monitor`] follows one wave, and
//! notes each instruction that could only have counted on that. `docs/machine-rules.md` lists
//! the rules.

mod addressing;
mod convention;
mod counters;
mod hazards;
mod ordering;
mod resources;
mod scoreboard;
mod writers;

use std::fmt;
use std::ops::Range;

pub(crate) use convention::Preserved;
use counters::Counters;
use hazards::Pipeline;
use ordering::InFlight;
pub(crate) use ordering::{Release, ReleaseScope, Synchronisation};
use scoreboard::Scoreboard;
use writers::LastWriters;

use super::decode::footprint::Footprint;
use super::decode::instruction::Decoded;
use super::program::MachineProgram;
use super::state::machine::{LaneAccess, Machine, WaveState};
use super::state::registers::Registers;
use super::state::uses::Use;
use super::units::control::Control;
use super::{EntryPoint, Start};
use crate::isa::Chip;
use crate::isa::address_limit::AddressLimit;
use crate::model::MachineRule;
use crate::semantics::memory::Address;
use crate::support::text::join;

impl MachineRule {
    fn source(self, chip: Chip) -> &'static str {
        use MachineRule::*;
        match self {
            MissingWait | MissingWaitForLdsLoad => chip.section_on_waits(),
            // Each of their rows cites its own.
            MissingWaitStates | MissingWaitForHazard | UnsafeReplay | HardwareErratum
            | IllegalOffset | MisalignedAccess => "",
            MissingWaitOnEntry
            | MissingWaitOnReturn
            | CalleeSavedRegisterChanged
            | CallersFrameChanged => "AMDGPUUsage, Non-Kernel Functions",
            MissingWaitAtBarrier
            | MissingWaitAtRelease
            | MissingWaitForWriteBack
            | MissingWaitAtAcquire
            | MissingWaitBetweenVolatiles => "AMDGPUUsage, Memory Model",
            UndeclaredRegister | UndeclaredLds | UndeclaredScratch => {
                "AMDGPUUsage, Kernel Descriptor"
            }
            FlatScratchNotSet => "AMDGPUUsage, Flat Scratch",
            StrayLoad => "LangRef, Pointer Aliasing Rules",
        }
    }
}

/// One missing wait makes many instructions break its rule, and all of those are of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ViolationKind {
    pub rule: MachineRule,
    /// The index of the instruction that was not waited for, or that changed a register.
    earlier: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub kind: ViolationKind,
    /// A sentence about the code.
    conduct: String,
    /// The one that breaks the rule is the last.
    pub instructions: Vec<String>,
    source: &'static str,
    /// What has to be true of the hardware, if the source leaves that in doubt.
    pub assumption: Option<&'static str>,
}

impl Violation {
    fn citing(mut self: Box<Self>, source: &'static str, doubt: Option<&'static str>) -> Box<Self> {
        (self.source, self.assumption) = (source, doubt);
        self
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let instructions = join(&self.instructions, "`, then `");
        write!(f, "{}: `{instructions}` ({})", self.conduct, self.source)
    }
}

type Checked = Result<(), Box<Violation>>;

/// What the rules have to know of the IR, whatever the input.
#[derive(Clone, Debug)]
pub(crate) struct Contract {
    pub synchronisation: Synchronisation,
    pub preserved: Preserved,
    /// One bit for each in which a shader hands on a result.
    pub result_sgprs: u128,
    /// The private offsets that a called function may not write.
    pub callers_frame: [Range<u64>; 2],
    /// A kernel's descriptor cannot say how much of these it takes.
    pub has_dynamic_lds: bool,
    pub has_dynamic_stack: bool,
    pub has_calls: bool,
}

/// What the rules have to know of the IR's run on the same input.
pub(crate) trait Reference {
    fn contract(&self) -> &Contract;

    /// Whether the code may reach a byte that lies outside its own frame and local variables.
    fn may_reach(&self, address: Address) -> bool;

    /// Whether the IR reaches a byte, and only as the first of a volatile access.
    fn starts_volatile_access(&self, address: Address) -> bool;

    /// Whether the IR writes a byte, and does so only atomically.
    fn is_flag(&self, address: Address) -> bool;
}

/// An instruction that has just been executed.
struct Executed<'a> {
    program: &'a MachineProgram,
    reference: &'a dyn Reference,
    index: usize,
    instruction: &'a Decoded,
    footprint: &'a Footprint,
    /// The footprint's, unless M0 has picked other registers.
    uses: &'a [Use],
    /// As it was before.
    exec: u64,
    accesses: &'a [LaneAccess],
    wave: &'a WaveState,
    has_other_waves: bool,
}

impl Executed<'_> {
    fn breaks(&self, rule: MachineRule, earlier: Option<usize>, conduct: String) -> Checked {
        let text = |index: usize| join(self.program.texts[index].split_whitespace(), " ");
        let instructions = earlier.into_iter().chain([self.index]).map(text).collect();
        let source = rule.source(self.program.chip);
        Err(Box::new(Violation {
            kind: ViolationKind { rule, earlier },
            conduct,
            instructions,
            source,
            assumption: None,
        }))
    }
}

pub(super) struct Monitor<'a> {
    program: &'a MachineProgram,
    reference: &'a dyn Reference,
    is_kernel: bool,
    has_other_waves: bool,
    counters: Counters,
    scoreboard: Scoreboard,
    in_flight: InFlight,
    pipeline: Option<Box<Pipeline<'a>>>,
    /// What the address of the current instruction breaks.
    broken_limit: Option<&'static AddressLimit>,
    /// A kernel needs none.
    writers: Option<LastWriters>,
    /// Those with which a function was called.
    callers_registers: Option<Registers>,
}

impl<'a> Monitor<'a> {
    #[inline(always)]
    pub fn new(program: &'a MachineProgram, start: &Start<'a>, wave: &WaveState) -> Option<Self> {
        let is_called = matches!(start.entry, EntryPoint::Function { .. });
        let is_kernel = matches!(start.entry, EntryPoint::Kernel { .. });
        // AMDGPUUsage has the caller wait, but llc leaves that to the callee. So only a listing
        // that a compiler wrote has to be ready for it.
        let has_unknown_caller = is_called && program.is_compiled;
        let reference = start.reference?;
        let mut monitor = Self {
            program,
            reference,
            is_kernel,
            has_other_waves: start.launch.items_per_group() > wave.size,
            counters: Counters::new(program.chip),
            scoreboard: Scoreboard::default(),
            in_flight: InFlight::default(),
            pipeline: Pipeline::new(
                program.possible_hazards(has_unknown_caller),
                has_unknown_caller,
            ),
            broken_limit: None,
            writers: (!is_kernel).then(|| LastWriters::new(program.vector_count)),
            callers_registers: is_called.then(|| wave.registers.clone()),
        };
        if has_unknown_caller {
            for operation in monitor.counters.inherit() {
                monitor.scoreboard.inherit(operation);
                monitor.in_flight.inherit(operation);
            }
        }
        Some(monitor)
    }

    /// Looks at a memory instruction before it runs.
    #[inline(always)]
    pub fn precede(&mut self, index: usize, wave: &WaveState) {
        if let Some(address) = &self.program.footprints[index].address
            && let Decoded::Transfer(transfer) = &self.program.instructions[index]
        {
            self.broken_limit = addressing::broken_limit(transfer, address, wave);
        }
    }

    /// `exec` is the mask that the instruction ran under. `is_last` if it has ended the wave.
    pub fn follow(
        &mut self,
        index: usize,
        exec: u64,
        machine: &mut Machine,
        is_last: bool,
    ) -> Checked {
        let Self { program, reference, has_other_waves, .. } = *self;
        let (instruction, footprint) = (&program.instructions[index], &program.footprints[index]);
        let indexed = match instruction {
            Decoded::Arithmetic(it) => it.indexed_uses(&footprint.uses, machine),
            _ => None,
        };
        let step = &Executed {
            program,
            reference,
            index,
            instruction,
            footprint,
            uses: indexed.as_deref().unwrap_or(&footprint.uses),
            exec,
            accesses: machine.accesses.as_deref().map_or(&[], Vec::as_slice),
            wave: machine.wave,
            has_other_waves,
        };
        // Each of these has to see the instruction, whatever the other makes of it.
        let awaited = match instruction {
            Decoded::Arithmetic(_) => self.scoreboard.check(step, &[], &self.counters),
            _ => {
                let limit = self.broken_limit.take();
                self.follow_queues(step)
                    .and(limit.map_or(Ok(()), |it| addressing::broken(step, it)))
            }
        };
        if let Some(writers) = &mut self.writers {
            writers.follow(step);
        }
        awaited.and(self.pipeline.as_mut().map_or(Ok(()), |pipeline| pipeline.follow(step)))?;
        if !step.accesses.is_empty() {
            resources::check_accesses(step, self.is_kernel)?;
        }
        if let (true, Some(conduct)) = (self.is_kernel, &footprint.undeclared) {
            return step.breaks(MachineRule::UndeclaredRegister, None, conduct.to_string());
        }
        if is_last { self.leave(step) } else { Ok(()) }
    }

    fn follow_queues(&mut self, step: &Executed) -> Checked {
        if let Decoded::Control(Control::Wait(wait)) = step.instruction {
            self.counters.wait(wait);
            self.scoreboard.release(&self.counters);
        }
        let parts = self.counters.issue(step);
        let awaited = self.scoreboard.check(step, &parts, &self.counters);
        self.scoreboard.add(step, &parts, &self.counters);
        awaited.and(self.in_flight.follow(step, &parts, &self.counters))
    }

    fn leave(&self, step: &Executed) -> Checked {
        // The hardware waits for everything at `s_endpgm`.
        if matches!(step.instruction, Decoded::Control(Control::End)) {
            return Ok(());
        }
        self.scoreboard.check_return(step, &self.counters)?;
        let Some(writers) = &self.writers else { return Ok(()) };
        convention::check_exec(step, writers)?;
        self.pipeline.as_ref().map_or(Ok(()), |pipeline| pipeline.check_return(step))?;
        let Some(callers) = &self.callers_registers else { return Ok(()) };
        self.in_flight.check_return(step, &self.counters)?;
        convention::check_return(step, callers, writers)
    }
}
