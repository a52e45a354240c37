//! Runs the waves of a launch, in one fixed order.
//!
//! Workgroups run one after another. In a workgroup, each wave in turn runs until a barrier or its
//! end, round and round. Within an instruction, lanes ascend.

use super::entry::{RETURN_ADDRESS, start_wave};
use crate::isa::alu::Alu;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::decode::footprint::Author;
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::program::MachineProgram;
use crate::semantics::emulator::rules::{Monitor, RuleFindings, WaveRaceDetector};
use crate::semantics::emulator::state::machine::{Halt, LaneAccess, Machine, WaveState};
use crate::semantics::emulator::state::registers::Registers;
use crate::semantics::emulator::units::arithmetic::LaneBuffers;
use crate::semantics::emulator::units::control::Flow;
use crate::semantics::emulator::units::effect::EffectRun;
use crate::semantics::emulator::watch::{AccessWatcher, show_step};
use crate::semantics::emulator::{EntryPoint, Finish, MachineFault, Observer, Start, Stop};
use crate::semantics::launch::WaveId;
use crate::semantics::memory::Memory;
use crate::support::text::join;

/// Why a wave gives way to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    Barrier,
    Ended,
    /// No wave goes on.
    Aborted,
}

/// A wave, and what holds it to the rules.
type MonitoredWave<'a> = (WaveState, Option<Monitor<'a>>);

/// What an instruction works in. All runs share it, so that none allocates or clears it.
#[derive(Default)]
pub(crate) struct Workspace {
    buffers: LaneBuffers,
    accesses: Vec<LaneAccess>,
    races: WaveRaceDetector,
}

struct WaveScheduler<'a> {
    program: &'a MachineProgram,
    start: &'a Start<'a>,
    memory: &'a mut Memory,
    observer: &'a mut Observer,
    steps_left: u64,
    /// Those of the wave that ended last.
    registers: Option<Registers>,
    effects: EffectRun<'a>,
    has_aborted: bool,
    watcher: Option<&'a mut dyn AccessWatcher>,
}

impl MachineProgram {
    pub fn run(
        &self,
        start: &Start,
        memory: &mut Memory,
        observer: &mut Observer,
    ) -> Result<Finish, Stop> {
        self.run_watched(start, memory, observer, None)
    }

    /// Only a run that is held to the rules shows its accesses.
    pub fn run_watched<'a>(
        &'a self,
        start: &'a Start,
        memory: &'a mut Memory,
        observer: &'a mut Observer,
        watcher: Option<&'a mut dyn AccessWatcher>,
    ) -> Result<Finish, Stop> {
        if start.launch.wave_size != self.wave_size {
            return Err(Stop::Unmodelled(Unmodelled::new("a launch with another wave size")));
        }
        observer.executed.resize(self.instructions.len(), false);
        observer.violations.clear();
        observer.workspace.races.clear();
        if let Some(trace) = &mut observer.trace {
            trace.restart(&self.texts, self.wave_size, self.chip.most_vgprs());
        }
        let steps_left = start.step_limit;
        let effects = EffectRun {
            records: Default::default(),
            expected: start.expected_turns,
            garbage: fastrand::Rng::with_seed(start.seed),
        };
        let mut run = WaveScheduler {
            program: self,
            start,
            memory,
            observer,
            steps_left,
            registers: None,
            effects,
            has_aborted: false,
            watcher,
        };
        match start.entry {
            EntryPoint::Function { wave, .. }
            | EntryPoint::Shader { wave, .. }
            | EntryPoint::Kernel { only: Some(wave), .. } => run.workgroup([wave])?,
            EntryPoint::Kernel { only: None, .. } => {
                for workgroup in 0..start.launch.workgroups() {
                    run.workgroup(start.launch.waves(workgroup))?;
                }
            }
        }
        let registers = run.registers.unwrap_or_else(|| Registers::garbage(start.seed, 0));
        Ok(Finish { registers, effects: run.effects.records })
    }
}

impl<'a> WaveScheduler<'a> {
    fn workgroup(&mut self, waves: impl IntoIterator<Item = WaveId>) -> Result<(), Stop> {
        let mut waiting = Vec::new();
        self.observer.workspace.races.start_workgroup();
        for id in waves {
            let wave = start_wave(self.program, self.start, id, self.memory);
            let wave = wave.map_err(Stop::Unmodelled)?;
            let monitor = Monitor::new(self.program, self.start, &wave);
            self.resume((wave, monitor), &mut waiting)?;
        }
        while !waiting.is_empty() {
            self.observer.workspace.races.pass_barrier();
            self.watcher.iter_mut().for_each(|watcher| watcher.pass_barrier());
            for wave in std::mem::take(&mut waiting) {
                self.resume(wave, &mut waiting)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(
        &mut self,
        mut wave: MonitoredWave<'a>,
        waiting: &mut Vec<MonitoredWave<'a>>,
    ) -> Result<(), Stop> {
        if self.has_aborted {
            return Ok(());
        }
        match self.run_until_pause(&mut wave)? {
            Pause::Aborted => self.has_aborted = true,
            Pause::Barrier => waiting.push(wave),
            Pause::Ended if self.has_missed_epilogue(wave.0.next - 1) => {}
            Pause::Ended => self.registers = Some(wave.0.registers),
        }
        Ok(())
    }

    fn has_missed_epilogue(&self, last: usize) -> bool {
        matches!(self.start.entry, EntryPoint::Shader { needs_epilogue: true, .. })
            && !matches!(self.program.instructions[last], Decoded::End)
    }

    fn run_until_pause(&mut self, (wave, monitor): &mut MonitoredWave) -> Result<Pause, Stop> {
        let program = self.program;
        let Observer {
            executed,
            assumptions,
            trace,
            violations,
            checked_lines,
            unchecked,
            workspace,
        } = self.observer;
        let alu = Alu::new(program.chip, wave.mode(), program.negated);
        let (trace, Workspace { buffers, accesses, races }) = (trace.as_mut(), &mut **workspace);
        let accesses = monitor.is_some().then_some(accesses);
        let followed = monitor.as_ref().map_or(0, Monitor::followed);
        let mut machine = Machine { wave, memory: self.memory, alu, trace, accesses, followed };
        let races = self.start.has_several_waves().then_some(races);
        let mut findings = RuleFindings { violations, checked_lines, unchecked, races };
        let outcome = loop {
            if self.steps_left == 0 {
                break Err(Stop::StepLimit);
            }
            self.steps_left -= 1;
            let index = machine.wave.next;
            executed[index] = program.footprints[index].author != Author::Nobody;
            let can_store = program.footprints[index].counter.is_some();
            let exec = machine.exec();
            if can_store && let Some(monitor) = monitor {
                monitor.precede(index, machine.wave);
            }
            let stepped =
                step(program, &mut machine, buffers, &self.start.entry, &mut self.effects);
            if let (Some(monitor), Ok(pause)) = (&mut *monitor, &stepped) {
                let is_last = *pause == Some(Pause::Ended);
                monitor.follow(index, exec, &mut machine, is_last, &mut findings);
            }
            if let Some(watcher) = &mut self.watcher {
                show_step(*watcher, program, index, &machine, stepped.as_ref().err());
            }
            match stepped {
                Ok(_) if can_store && machine.memory.is_exhausted() => {
                    break Err(Stop::MemoryLimit);
                }
                Ok(None) => {}
                Ok(Some(pause)) => break Ok(pause),
                Err(Halt::Unmodelled(unmodelled)) => break Err(Stop::Unmodelled(unmodelled)),
                Err(Halt::Fault(what)) => {
                    let instruction = join(program.texts[index].split_whitespace(), " ");
                    break Err(Stop::Fault { instruction, what });
                }
            }
        };
        *assumptions = assumptions.union(machine.alu.relied_on());
        outcome
    }
}

#[inline(always)]
fn step(
    program: &MachineProgram,
    machine: &mut Machine,
    buffers: &mut LaneBuffers,
    entry: &EntryPoint,
    effects: &mut EffectRun,
) -> Result<Option<Pause>, Halt> {
    let index = machine.wave.next;
    machine.wave.next += 1;
    if let Some(accesses) = &mut machine.accesses {
        accesses.clear();
    }
    if let Some(trace) = &mut machine.trace {
        trace.begin(index, machine.wave.first_work_item);
    }
    // In compiled code, that breaks a rule.
    if !program.is_compiled && !program.footprints[index].banks.hold_in(machine.alu.mode) {
        return Err(Unmodelled::new("a choice of VGPR banks that differs from path to path").into());
    }
    let flow = match &program.instructions[index] {
        Decoded::Arithmetic(it) => {
            it.execute(machine, buffers);
            Flow::Next
        }
        Decoded::Transfer(it) => it.execute(machine).map(|()| Flow::Next)?,
        Decoded::CrossLane(it) => {
            it.execute(machine);
            Flow::Next
        }
        Decoded::Matrix(it) => {
            it.execute(machine);
            Flow::Next
        }
        Decoded::Control(it) => it.execute(machine, program.addresses[index + 1])?,
        Decoded::Compared(it) => {
            it.execute(machine, effects);
            Flow::Next
        }
        Decoded::Effect(it) => it.execute(machine, effects)?,
        Decoded::Unmodelled(unmodelled) => return Err(unmodelled.clone().into()),
        Decoded::End if matches!(entry, EntryPoint::Shader { .. }) => Flow::End,
        Decoded::End => return Err(MachineFault::RunsOffEnd.into()),
    };
    let is_called = matches!(entry, EntryPoint::Function { .. });
    match flow {
        Flow::Next => {}
        Flow::Branch(target) => machine.wave.next = target,
        Flow::Jump(RETURN_ADDRESS) if is_called => return Ok(Some(Pause::Ended)),
        Flow::Jump(address) => machine.wave.next = jump_target(program, address)?,
        Flow::Barrier => return Ok(Some(Pause::Barrier)),
        Flow::Abort => return Ok(Some(Pause::Aborted)),
        Flow::End if is_called => return Err(MachineFault::NoReturn.into()),
        Flow::End => return Ok(Some(Pause::Ended)),
    }
    Ok(None)
}

fn jump_target(program: &MachineProgram, address: u64) -> Result<usize, Halt> {
    program.instruction_at(address).ok_or_else(|| match program.external_at(address) {
        Some(name) => Unmodelled::new(format!("a call of the external function `{name}`")).into(),
        None => MachineFault::WildJump.into(),
    })
}
