//! The memory instructions that a page fault can still issue again, which `xcnt` counts.
//!
//! Until its address is translated, an instruction needs its sources and EXEC to stay as they are.
//! The rules are those of AMDGPUUsage, "Memory Model GFX125x", and of LLVM's `SIInsertWaitcnts`.
//!
//! | These are translated | Once                                                               |
//! |----------------------|--------------------------------------------------------------------|
//! | All                  | the wave branches, meets a barrier, or uses the other memory unit  |
//! | All but the last `n` | it has waited for that count, if they are vector instructions      |
//! | One                  | it is complete, or a later vector instruction is                   |
//! | One                  | a later vector instruction has one of its sources as its result    |

use super::counters::{Counters, QueueEntry, QueuePosition};
use super::{Checked, Executed, MachineRule};
use crate::isa::operation::{AddressMode, ControlOperation, MemoryAction};
use crate::isa::{Counter, Meaning, Queue};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::control::Control;

const SOURCE: &str = "AMDGPUUsage, \"Memory Model GFX125x\"";

#[derive(Default)]
pub(super) struct Untranslated {
    /// Each instruction's index and its place in its own queue, the oldest first.
    open: Vec<(usize, Option<QueuePosition>)>,
    are_scalar: bool,
}

impl Untranslated {
    pub fn follow(
        &mut self,
        step: &Executed,
        parts: &[QueueEntry],
        counters: &Counters,
    ) -> Checked {
        let is_scalar = match step.footprint.counter {
            Some(Counter::Scalar) => true,
            Some(Counter::Local) | None => {
                self.settle(step, counters);
                return self.check_sources(step);
            }
            Some(_) => false,
        };
        if self.are_scalar != is_scalar {
            self.open.clear();
        }
        if !is_scalar {
            let last = self.open.iter().rposition(|it| self.overwritten(step, it.0).is_some());
            self.open.drain(..last.map_or(0, |it| it + 1));
        }
        let checked = if is_scalar { self.check_sources(step) } else { self.check_atomic(step) };
        self.are_scalar = is_scalar;
        self.open.push((step.index, parts.first().map(|it| it.position)));
        checked
    }

    fn settle(&mut self, step: &Executed, counters: &Counters) {
        use ControlOperation::*;
        let translated = match (step.instruction, step.footprint.row.map(|it| it.meaning)) {
            (Decoded::Control(Control::Wait(wait)), _) => {
                let count = usize::from(wait.0[Queue::Translation as usize]);
                let is_telling = count == 0 || (!self.are_scalar && count < u8::MAX.into());
                let by_count = self.open.len().saturating_sub(count) * usize::from(is_telling);
                let is_done = |it: QueuePosition| !counters.is_outstanding(it);
                let last = self.open.iter().rposition(|it| it.1.is_some_and(is_done));
                by_count.max(last.map_or(0, |it| it + 1))
            }
            (
                _,
                Some(Meaning::Control(
                    Branch
                    | BranchIf { .. }
                    | SetPc
                    | AddPc
                    | SwapPc
                    | Call
                    | SignalBarrier { .. }
                    | WaitForBarrier
                    | Message
                    | Trap
                    | GetRegister
                    | SetRegister,
                )),
            ) => self.open.len(),
            _ => 0,
        };
        self.open.drain(..translated);
    }

    /// A source of an earlier instruction that this one writes.
    fn overwritten(&self, step: &Executed, earlier: usize) -> Option<PhysReg> {
        let exec = (!self.are_scalar).then(|| Use::new(PhysReg::EXEC, 1, UseKind::Read));
        step.uses.iter().filter(|it| it.role == UseKind::Written).find_map(|written| {
            let uses = step.program.footprints[earlier].uses.iter();
            let mut sources = uses.filter(|it| it.role == UseKind::Read).chain(&exec);
            sources.find_map(|it| it.conflict_with(written))
        })
    }

    fn check_sources(&self, step: &Executed) -> Checked {
        let mut all = self.open.iter().filter_map(|it| Some((it.0, self.overwritten(step, it.0)?)));
        let Some((index, place)) = all.next() else { return Ok(()) };
        let register = step.program.name_of(place);
        broken(step, index, format!("overwrites {register} without a wait for xcnt"))
    }

    /// If an earlier access faults, all that follow it are issued again.
    fn check_atomic(&self, step: &Executed) -> Checked {
        let is_update = |index: usize| {
            let meaning = step.program.footprints[index].row.map(|it| it.meaning);
            matches!(meaning, Some(Meaning::Transfer(it))
                if matches!(it.action, MemoryAction::Atomic { .. })
                    && matches!(it.family, AddressMode::Flat | AddressMode::Global))
        };
        match self.open.iter().rfind(|it| is_update(step.index) && !is_update(it.0)) {
            Some(&(index, _)) => {
                broken(step, index, "makes an atomic update without a wait for xcnt".to_owned())
            }
            None => Ok(()),
        }
    }
}

fn broken(step: &Executed, earlier: usize, conduct: String) -> Checked {
    let checked = step.breaks(MachineRule::UnsafeReplay, Some(earlier), conduct);
    checked.map_err(|it| Box::new(it.cited(SOURCE, None)))
}
