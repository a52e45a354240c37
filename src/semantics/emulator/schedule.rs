//! Runs the waves of a launch, in one fixed order.
//!
//! Workgroups run one after another. In a workgroup, each wave in turn runs until a barrier or its
//! end, round and round. Within an instruction, lanes ascend.

use super::alu::Alu;
use super::arithmetic::Sheets;
use super::control::Flow;
use super::entry::{RETURN_ADDRESS, start_wave};
use super::machine::{Halt, Machine, Touch, Wave};
use super::program::Instruction;
use super::registers::Registers;
use super::rules::Monitor;
use super::{Entry, Fault, Finish, Observer, Program, Start, Stop};
use crate::semantics::Unmodelled;
use crate::semantics::launch::WaveId;
use crate::semantics::memory::Memory;
use crate::support::text::join;

/// Why a wave gives way to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    Barrier,
    Ended,
}

/// A wave, and what follows it until some wave has broken a rule.
type Followed<'a> = (Wave, Option<Monitor<'a>>);

/// What an instruction works in. All runs share it, so that none allocates or clears it.
#[derive(Default)]
pub(super) struct Room {
    sheets: Sheets,
    touches: Vec<Touch>,
}

struct Run<'a> {
    program: &'a Program,
    start: &'a Start<'a>,
    memory: &'a mut Memory,
    observer: &'a mut Observer,
    steps_left: u64,
    /// Those of the wave that ended last.
    registers: Option<Registers>,
}

impl Program {
    pub fn run(
        &self,
        start: &Start,
        memory: &mut Memory,
        observer: &mut Observer,
    ) -> Result<Finish, Stop> {
        if start.launch.wave_size != self.wave_size {
            return Err(Stop::Unmodelled(Unmodelled::new("a launch with another wave size")));
        }
        observer.executed.resize(self.instructions.len(), false);
        observer.violations.clear();
        if let Some(trace) = &mut observer.trace {
            trace.restart(&self.texts, self.wave_size);
        }
        let steps_left = start.step_limit;
        let mut run = Run { program: self, start, memory, observer, steps_left, registers: None };
        match start.entry {
            Entry::Function { wave, .. }
            | Entry::Shader { wave, .. }
            | Entry::Kernel { only: Some(wave), .. } => run.workgroup([wave])?,
            Entry::Kernel { only: None, .. } => {
                for workgroup in 0..start.launch.workgroups() {
                    run.workgroup(start.launch.waves(workgroup))?;
                }
            }
        }
        Ok(Finish(run.registers.unwrap_or_else(|| Registers::garbage(start.seed, 0))))
    }
}

impl<'a> Run<'a> {
    fn workgroup(&mut self, waves: impl IntoIterator<Item = WaveId>) -> Result<(), Stop> {
        let mut waiting = Vec::new();
        for id in waves {
            let wave = start_wave(self.program, self.start, id, self.memory);
            let wave = wave.map_err(Stop::Unmodelled)?;
            let monitor = Monitor::new(self.program, self.start, &wave);
            self.resume((wave, monitor), &mut waiting)?;
        }
        while !waiting.is_empty() {
            for wave in std::mem::take(&mut waiting) {
                self.resume(wave, &mut waiting)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(
        &mut self,
        mut wave: Followed<'a>,
        waiting: &mut Vec<Followed<'a>>,
    ) -> Result<(), Stop> {
        match self.run_until_pause(&mut wave)? {
            Pause::Barrier => waiting.push(wave),
            Pause::Ended => self.registers = Some(wave.0.registers),
        }
        Ok(())
    }

    fn run_until_pause(&mut self, (wave, monitor): &mut Followed) -> Result<Pause, Stop> {
        let program = self.program;
        let Observer { executed, assumptions, trace, violations, room } = self.observer;
        let alu = Alu::new(program.chip, wave.mode(), program.doubted);
        let (trace, Room { sheets, touches }) = (trace.as_mut(), &mut **room);
        let touches = monitor.is_some().then_some(touches);
        let mut machine = Machine { wave, memory: self.memory, alu, trace, touches };
        let outcome = loop {
            if self.steps_left == 0 {
                break Err(Stop::StepLimit);
            }
            self.steps_left -= 1;
            let index = machine.wave.next;
            executed[index] = !matches!(program.instructions[index], Instruction::End);
            let can_store = program.footprints[index].counter.is_some();
            let exec = machine.exec();
            let stepped = step(program, &mut machine, sheets, &self.start.entry);
            if let (Some(monitor), Ok(pause)) = (&mut *monitor, &stepped) {
                let is_last = *pause == Some(Pause::Ended);
                if let Err(broken) = monitor.follow(index, exec, &mut machine, is_last)
                    && violations.iter().all(|known| known.kind != broken.kind)
                {
                    violations.push(*broken);
                }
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
    program: &Program,
    machine: &mut Machine,
    sheets: &mut Sheets,
    entry: &Entry,
) -> Result<Option<Pause>, Halt> {
    let index = machine.wave.next;
    machine.wave.next += 1;
    if let Some(touches) = &mut machine.touches {
        touches.clear();
    }
    if let Some(trace) = &mut machine.trace {
        trace.begin(index, machine.wave.first_work_item);
    }
    let flow = match &program.instructions[index] {
        Instruction::Arithmetic(it) => it.execute(machine, sheets).map(|()| Flow::Next)?,
        Instruction::Transfer(it) => it.execute(machine).map(|()| Flow::Next)?,
        Instruction::CrossLane(it) => it.execute(machine).map(|()| Flow::Next)?,
        Instruction::Control(it) => it.execute(machine, program.addresses[index + 1])?,
        Instruction::Unmodelled(unmodelled) => return Err(unmodelled.clone().into()),
        Instruction::End if matches!(entry, Entry::Shader { .. }) => Flow::End,
        Instruction::End => return Err(Fault::RunsOffEnd.into()),
    };
    let is_called = matches!(entry, Entry::Function { .. });
    match flow {
        Flow::Next => {}
        Flow::Branch(target) => machine.wave.next = target,
        Flow::Jump(RETURN_ADDRESS) if is_called => return Ok(Some(Pause::Ended)),
        Flow::Jump(address) => machine.wave.next = jump_target(program, address)?,
        Flow::Barrier => return Ok(Some(Pause::Barrier)),
        Flow::End if is_called => return Err(Fault::NoReturn.into()),
        Flow::End => return Ok(Some(Pause::Ended)),
    }
    Ok(None)
}

fn jump_target(program: &Program, address: u64) -> Result<usize, Halt> {
    program.instruction_at(address).ok_or_else(|| match program.external_at(address) {
        Some(name) => Unmodelled::new(format!("a call of the external function `{name}`")).into(),
        None => Fault::WildJump.into(),
    })
}
