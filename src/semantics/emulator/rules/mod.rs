//! The rules that code has to keep on a real chip, although it gives right values here without.
//!
//! The emulator completes each instruction before the next. A [`Monitor`] follows one wave, and
//! notes each instruction that could only have counted on that. `docs/machine-rules.md` lists
//! the rules.

mod addressing;
mod convention;
mod counters;
mod hazards;
mod issue;
mod memory_model;
mod overtaking;
mod races;
mod reference;
mod resources;
mod scoreboard;
mod translation;
mod violation;
mod writers;

pub(crate) use convention::{Preserved, is_callee_saved};
use counters::Counters;
use hazards::Pipeline;
pub(crate) use memory_model::CheckedLines;
use memory_model::OrderMonitor;
use overtaking::InFlight;
pub(super) use races::WaveRaceDetector;
pub(crate) use reference::{Contract, NoReference, PathCertainty, Reference};
use scoreboard::Scoreboard;
use translation::Untranslated;
use violation::Checked;
pub(crate) use violation::{Unchecked, Violation, ViolationKind};
use writers::LastWriters;

use super::decode::footprint::Footprint;
use super::decode::instruction::Decoded;
use super::program::MachineProgram;
use super::state::machine::{LaneAccess, Machine, WaveState};
use super::state::registers::Registers;
use super::state::uses::Use;
use super::units::control::Control;
use super::{EntryPoint, Start};
use crate::isa::Feature;
use crate::isa::address_limit::AddressLimit;
use crate::model::MachineRule;
use crate::semantics::history::LocalAtomics;
use crate::semantics::memory::Space;

/// What the monitors of all waves of a run add to.
pub(super) struct RuleFindings<'f> {
    /// The first of each kind.
    pub violations: &'f mut Vec<Violation>,
    pub checked_lines: &'f mut CheckedLines,
    pub unchecked: &'f mut Unchecked,
    /// A lone wave needs none.
    pub races: Option<&'f mut WaveRaceDetector>,
}

impl RuleFindings<'_> {
    fn add(&mut self, violation: Violation) {
        if violation.is_users {
            *self.unchecked |= Unchecked::SNIPPET;
        } else if self.violations.iter().all(|known| known.kind != violation.kind) {
            self.violations.push(violation);
        }
    }

    #[inline(always)]
    fn note(&mut self, checked: Checked) {
        if let Err(violation) = checked {
            self.add(*violation);
        }
    }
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
        Err(Box::new(Violation::new(self.program, rule, (earlier, self.index), conduct)))
    }

    /// Whether an ordinary load of a word on which the IR has atomics may stand for one of them.
    fn may_load_atomically(&self) -> bool {
        self.program.compares_and_swaps || self.reference.history().has_global_atomic_loads
    }

    fn local_atomics(&self) -> LocalAtomics {
        self.program.disguised(self.reference.history().local_atomics)
    }
}

impl MachineProgram {
    /// Those of the IR's atomics on LDS for which this code may have ordinary instructions.
    pub fn disguised(&self, atomics: LocalAtomics) -> LocalAtomics {
        if self.compares_and_swaps { atomics } else { atomics - LocalAtomics::UPDATES }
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
    /// Only a chip that counts them needs these.
    untranslated: Option<Untranslated>,
    /// Only a wave that orders memory needs one.
    order: Option<Box<OrderMonitor<'a>>>,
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
            untranslated: program
                .chip
                .has(Feature::ReplaysUntilTranslated)
                .then(Untranslated::default),
            order: reference.history().waves.get(&wave.first_work_item).and_then(OrderMonitor::new),
            pipeline: Pipeline::new(
                program.possible_hazards(has_unknown_caller),
                has_unknown_caller,
            ),
            broken_limit: None,
            writers: (!is_kernel).then(|| LastWriters::new(program.vector_count)),
            callers_registers: is_called.then(|| wave.registers.clone()),
        };
        if has_unknown_caller || reference.contract().inherits_operations {
            for operation in monitor.counters.inherit() {
                monitor.scoreboard.inherit(operation);
                monitor.order.iter_mut().for_each(|order| order.inherit(operation));
            }
        }
        Some(monitor)
    }

    /// The lanes of which it wants every access.
    pub fn followed(&self) -> u64 {
        self.order.as_ref().map_or(0, |order| order.followed())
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
        findings: &mut RuleFindings,
    ) {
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
        match instruction {
            Decoded::Arithmetic(_) => {
                findings.note(self.scoreboard.check(step, &[], &self.counters));
                if let Some(untranslated) = &mut self.untranslated {
                    findings.note(untranslated.follow(step, &[], &self.counters));
                }
            }
            _ => self.follow_queues(step, findings),
        }
        if !footprint.banks.hold_in(machine.alu.mode) {
            let conduct = "finds other VGPR banks than the lines before it have set".to_owned();
            findings.note(step.breaks(MachineRule::WrongVgprBank, None, conduct));
        }
        if let Some(writers) = &mut self.writers {
            writers.follow(step);
        }
        if let Some(pipeline) = &mut self.pipeline {
            match instruction {
                Decoded::Effect(it) if it.is_call() => pipeline.drain(),
                Decoded::Effect(_) => {}
                _ => findings.note(pipeline.follow(step, indexed.is_some())),
            }
        }
        if let (Decoded::Transfer(transfer), false) = (instruction, step.accesses.is_empty()) {
            // A loop that has left its buffer would be described again in each round.
            let has_strayed =
                findings.violations.iter().any(|it| it.kind.rule == MachineRule::StrayLoad);
            if !has_strayed || step.accesses[0].address.space() != Space::Global {
                let reached =
                    resources::check_accesses(step, transfer, self.is_kernel, findings.unchecked);
                findings.note(reached);
            }
            findings.note(resources::check_scalar_load(step, transfer, machine.memory));
            if let Some(races) = &mut findings.races {
                let raced = races.follow(step, transfer);
                if races.has_given_up {
                    *findings.unchecked |= Unchecked::RACES;
                }
                findings.note(raced);
            }
        }
        if let (true, Some(conduct)) = (self.is_kernel, &footprint.undeclared) {
            findings.note(step.breaks(MachineRule::UndeclaredRegister, None, conduct.to_string()));
        }
        if is_last {
            self.leave(step, findings);
            let order = self.order.as_mut();
            let broken = order.map(|it| it.finish(step, &self.counters, findings.checked_lines));
            broken.into_iter().flatten().for_each(|violation| findings.add(violation));
        }
    }

    fn follow_queues(&mut self, step: &Executed, findings: &mut RuleFindings) {
        let wait = match step.instruction {
            Decoded::Control(Control::Wait(wait)) => Some(wait),
            Decoded::Compared(it) => it.wait.as_ref(),
            _ => None,
        };
        if let Some(wait) = wait {
            self.counters.wait(wait);
            self.scoreboard.release(&self.counters);
        }
        let parts = self.counters.issue(step);
        let awaited = self.scoreboard.check(step, &parts, &self.counters);
        self.scoreboard.add(step, &parts, &self.counters);
        findings.note(awaited.and(self.in_flight.follow(step, &parts, &self.counters)));
        if let Some(untranslated) = &mut self.untranslated {
            findings.note(untranslated.follow(step, &parts, &self.counters));
        }
        if let Some(races) = &mut findings.races
            && step.program.loads_into_lds
            && step.reference.contract().has_async_copies
        {
            let arrived = races.arrivals.follow((step, &self.counters), &self.in_flight);
            findings.note(arrived);
        }
        if let Some(order) = &mut self.order {
            order.follow(step, &parts, &self.counters);
        }
        let issued = match step.instruction {
            Decoded::Control(control) => issue::check(step, control, findings.unchecked),
            Decoded::Compared(it) => issue::check_rounding(step, it.operation),
            _ => Ok(()),
        };
        findings.note(issued);
        if let Some(limit) = self.broken_limit.take() {
            findings.note(addressing::broken(step, limit));
        }
    }

    fn leave(&self, step: &Executed, findings: &mut RuleFindings) {
        // The hardware waits for everything at `s_endpgm`.
        if matches!(step.instruction, Decoded::Control(Control::End)) {
            return;
        }
        // A missing wait must not hide a changed register: MIR has no waits until late.
        findings.note(self.scoreboard.check_return(step, &self.counters));
        let Some(writers) = &self.writers else { return };
        findings.note(convention::check_exec(step, writers));
        findings.note(self.pipeline.as_ref().map_or(Ok(()), |it| it.check_return(step)));
        let Some(callers) = &self.callers_registers else { return };
        findings.note(self.in_flight.check_return(step, &self.counters));
        findings.note(convention::check_return(step, callers, writers));
    }
}
