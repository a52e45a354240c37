//! Counts the wait states between instructions that have a hazard.
//!
//! Each instruction between the two is one wait state, and `s_nop n` is `n + 1`.

use super::{Checked, Executed, MachineRule};
use crate::isa::Feature;
use crate::semantics::emulator::decode::hazards::{Producer, WaitStates};
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::program::MachineProgram;
use crate::semantics::emulator::state::registers::{PhysReg, SCALAR_WORDS, VGPRS};
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::control::Control;
use crate::support::text::counted;

/// An instruction's index, and the wait states that had passed when it had been issued.
#[derive(Clone, Copy)]
struct Issued {
    index: u32,
    time: u32,
}

pub(super) struct Pipeline {
    is_needed: bool,
    /// It wraps around.
    now: u32,
    /// For each scalar register, and then for the vector registers.
    writers: Vec<Option<Issued>>,
    /// The last stores that read their data late.
    wide_stores: [Option<(Issued, Use)>; 2],
}

fn slot(place: PhysReg) -> usize {
    match place {
        PhysReg::Scalar(index) => index.into(),
        PhysReg::Vector(index) => SCALAR_WORDS + usize::from(index.min(2 * VGPRS)),
    }
}

impl Pipeline {
    /// Without hazards, it only says who changed a register that the caller has lent.
    pub fn new(program: &MachineProgram, is_kernel: bool) -> Self {
        let is_needed = program.chip.has(Feature::VegaHazards) || !is_kernel;
        let slots = if is_needed { slot(PhysReg::Vector(program.vector_count)) } else { 0 };
        Self { is_needed, now: 0, writers: vec![None; slots], wide_stores: [None; 2] }
    }

    /// The index of the instruction that wrote a register last.
    pub fn writer(&self, place: PhysReg) -> Option<usize> {
        Some(self.issue(place)?.index as usize)
    }

    fn issue(&self, place: PhysReg) -> Option<Issued> {
        *self.writers.get(slot(place))?
    }

    #[inline(always)]
    pub fn follow(&mut self, step: &Executed) -> Checked {
        if !self.is_needed {
            return Ok(());
        }
        let checked = self.check_spacing(step);
        self.record(step);
        checked
    }

    #[inline(always)]
    fn check_spacing(&self, step: &Executed) -> Checked {
        let (hazards, chip) = (&step.footprint.hazards, step.program.chip);
        for WaitStates { registers, after, states } in &hazards.needs {
            for place in registers.places() {
                let is_producer = |first: &Issued| {
                    step.program.footprints[first.index as usize].hazards.is.intersects(*after)
                };
                if let Some(first) = self.issue(place).filter(is_producer) {
                    self.check(step, first, *states, "uses", place)?;
                }
            }
        }
        let written = step.uses.iter().filter(|it| it.role == UseKind::Written);
        if hazards.is.contains(Producer::VALU) {
            let states = if chip.has(Feature::ForwardingHazards) { 2 } else { 1 };
            for &(store, data) in self.wide_stores.iter().flatten() {
                if let Some(place) = written.clone().find_map(|it| data.conflict_with(it)) {
                    self.check(step, store, states, "overwrites", place)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, step: &Executed) {
        self.now = self.now.wrapping_add(match step.instruction {
            Decoded::Control(Control::Idle(states)) => (*states).into(),
            _ => 1,
        });
        let issue = Issued { index: step.index as u32, time: self.now };
        for used in step.uses.iter().filter(|it| it.role == UseKind::Written) {
            let slots = slot(used.place)..slot(used.place) + usize::from(used.words);
            // M0 can pick a register that no instruction names.
            if slots.end > self.writers.len() {
                self.writers.resize(slots.end, None);
            }
            self.writers[slots].fill(Some(issue));
        }
        if let Decoded::Transfer(transfer) = step.instruction
            && step.program.chip.has(Feature::VegaHazards)
            && let Some(data) = transfer.data_read_late()
        {
            self.wide_stores = [Some((issue, data)), self.wide_stores[0]];
        }
    }

    fn check(
        &self,
        step: &Executed,
        first: Issued,
        needed: u32,
        verb: &str,
        place: PhysReg,
    ) -> Checked {
        let passed = self.now.wrapping_sub(first.time);
        if passed >= needed {
            return Ok(());
        }
        let (register, passed) = (place.low(32), counted(passed as usize, "wait state"));
        let conduct = format!("{verb} {register} after {passed} instead of {needed}");
        step.breaks(MachineRule::MissingWaitStates, Some(first.index as usize), conduct)
    }
}
