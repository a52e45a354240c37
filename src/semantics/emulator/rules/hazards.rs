//! The dependencies that gfx9's pipeline does not check: section 4.5 of the Vega and CDNA manuals.
//!
//! Each instruction between the two is one wait state, and `s_nop n` is `n + 1`.

use super::{Checked, Rule, Step};
use crate::isa::chip::Chip;
use crate::isa::chip::sets::*;
use crate::semantics::emulator::arithmetic::Arithmetic;
use crate::semantics::emulator::control::Control;
use crate::semantics::emulator::cross_lane::CrossLane;
use crate::semantics::emulator::footprint::{Role, Use};
use crate::semantics::emulator::machine::Input;
use crate::semantics::emulator::program::{Instruction, Program};
use crate::semantics::emulator::registers::{Place, SCALAR_WORDS, VGPRS};
use crate::semantics::emulator::transfer::Transfer;
use crate::support::text::{counted, static_regex};

bitflags::bitflags! {
    /// What an instruction is, as the first of a pair.
    #[derive(Clone, Copy, Default)]
    struct Producer: u8 {
        const SALU = 1;
        const VALU = 1 << 1;
        const SET_REGISTER = 1 << 2;
        const TRANSCENDENTAL = 1 << 3;
        /// SDWA or `op_sel` moves its result within the register.
        const SHIFTING = 1 << 4;
    }
}

/// So many wait states have to pass after such a producer has written these registers.
struct Need {
    registers: Use,
    after: Producer,
    states: u32,
}

/// An instruction's part in the hazards.
#[derive(Default)]
pub(in crate::semantics::emulator) struct Spacing {
    is: Producer,
    needs: Vec<Need>,
}

impl Spacing {
    pub fn new(mnemonic: &str, instruction: &Instruction, uses: &[Use], chip: Chip) -> Self {
        let mut spacing = Self::default();
        let read = uses.iter().filter(|it| it.role == Role::Read).copied();
        match instruction {
            _ if chip.generation != 9 => {}
            Instruction::Arithmetic(it) if it.is_scalar() => {
                spacing.is = Producer::SALU;
                spacing.need(it.is_relative().then_some(word(Place::M0)), Producer::SALU, 1);
            }
            Instruction::Arithmetic(it) => spacing.vector_alu(mnemonic, it, uses, chip),
            Instruction::CrossLane(it) => spacing.cross_lane(it, uses, chip),
            Instruction::Transfer(it) => spacing.transfer(it, read),
            Instruction::Control(Control::Copy(copies)) if mnemonic.contains("etreg_") => {
                let (from, to) = copies[0];
                let is_setting = mnemonic != "s_getreg_b32";
                let register = if is_setting { Input::Field(to) } else { from };
                spacing.is.set(Producer::SET_REGISTER, is_setting);
                spacing.need(register_of(register), Producer::SET_REGISTER, 2);
            }
            _ => {}
        }
        spacing
    }

    fn need(&mut self, registers: impl IntoIterator<Item = Use>, after: Producer, states: u32) {
        self.needs.extend(registers.into_iter().map(|registers| Need { registers, after, states }));
    }

    fn vector_alu(&mut self, mnemonic: &str, it: &Arithmetic, uses: &[Use], chip: Chip) {
        self.is = Producer::VALU;
        if it.is_shuffled() {
            self.need(vector_sources(uses), Producer::VALU, 2);
            self.need([pair(Place::EXEC)], Producer::VALU, 5);
        }
        if matches!(mnemonic, "v_div_fmas_f32" | "v_div_fmas_f64") {
            self.need([pair(Place::VCC)], Producer::VALU, 4);
        }
        if chip.is_among(GFX94X) {
            // CDNA3, table 12.
            let transcendental = static_regex!(r"^v_(exp|log|rcp|rsq|sqrt|sin|cos)_");
            self.is.set(Producer::TRANSCENDENTAL, transcendental.is_match(mnemonic));
            self.is.set(Producer::SHIFTING, it.shifts_result() && mnemonic != "v_fma_mixhi_f16");
            let mut unforwarded = Producer::SHIFTING;
            unforwarded.set(Producer::TRANSCENDENTAL, !self.is.contains(Producer::TRANSCENDENTAL));
            self.need(vector_sources(uses), unforwarded, 1);
            self.need(it.operands().filter(|it| !it.place.is_vector()), Producer::VALU, 2);
        }
    }

    fn cross_lane(&mut self, it: &CrossLane, uses: &[Use], chip: Chip) {
        let lane = match *it {
            CrossLane::Read { lane, .. } => lane,
            CrossLane::Write { lane, .. } => Some(lane),
            CrossLane::SwapBlocks { .. } => None,
            // On gfx9, these go through LDS.
            CrossLane::Gather { .. } | CrossLane::Scatter { .. } => return,
        };
        self.is = Producer::VALU;
        self.need(lane.and_then(register_of), Producer::VALU, 4);
        if chip.is_among(GFX94X) {
            let states = if matches!(it, CrossLane::SwapBlocks { .. }) { 2 } else { 1 };
            self.need(vector_sources(uses), Producer::VALU, states);
            self.need([pair(Place::EXEC)], Producer::VALU, 4);
        }
    }

    fn transfer(&mut self, it: &Transfer, read: impl Iterator<Item = Use>) {
        if it.is_vector_memory() {
            let scalars = read.filter(|it| !it.place.is_vector() && it.place != Place::M0);
            self.need(scalars, Producer::VALU, 5);
        }
        self.need(it.places_lanes_by_m0().then_some(word(Place::M0)), Producer::SALU, 1);
    }
}

fn word(place: Place) -> Use {
    Use::new(place, 1, Role::Read)
}

fn pair(place: Place) -> Use {
    Use::new(place, 2, Role::Read)
}

fn register_of(input: Input) -> Option<Use> {
    if let Input::Field(field) = input { Some(word(field.place)) } else { None }
}

fn vector_sources(uses: &[Use]) -> impl Iterator<Item = Use> {
    uses.iter().filter(|it| it.role == Role::Read && it.place.is_vector()).copied()
}

/// An instruction's index, and the wait states that had passed when it had been issued.
#[derive(Clone, Copy)]
struct Issue {
    index: u32,
    time: u32,
}

pub(super) struct Pipeline {
    is_needed: bool,
    /// It wraps around.
    now: u32,
    /// For each scalar register, and then for the vector registers.
    writers: Vec<Option<Issue>>,
    /// The last stores that read their data late.
    wide_stores: [Option<(Issue, Use)>; 2],
}

fn slot(place: Place) -> usize {
    match place {
        Place::Scalar(index) => index.into(),
        Place::Vector(index) => SCALAR_WORDS + usize::from(index.min(2 * VGPRS)),
    }
}

impl Pipeline {
    /// Without hazards, it only says who changed a register that the caller has lent.
    pub fn new(program: &Program, is_kernel: bool) -> Self {
        let is_needed = program.chip.generation == 9 || !is_kernel;
        let slots = if is_needed { slot(Place::Vector(program.vector_count)) } else { 0 };
        Self { is_needed, now: 0, writers: vec![None; slots], wide_stores: [None; 2] }
    }

    /// The index of the instruction that wrote a register last.
    pub fn writer(&self, place: Place) -> Option<usize> {
        Some(self.issue(place)?.index as usize)
    }

    fn issue(&self, place: Place) -> Option<Issue> {
        *self.writers.get(slot(place))?
    }

    #[inline(always)]
    pub fn follow(&mut self, step: &Step) -> Checked {
        if !self.is_needed {
            return Ok(());
        }
        let checked = self.check_spacing(step);
        self.record(step);
        checked
    }

    #[inline(always)]
    fn check_spacing(&self, step: &Step) -> Checked {
        let (spacing, chip) = (&step.footprint.spacing, step.program.chip);
        for Need { registers, after, states } in &spacing.needs {
            for place in registers.places() {
                let is_producer = |first: &Issue| {
                    step.program.footprints[first.index as usize].spacing.is.intersects(*after)
                };
                if let Some(first) = self.issue(place).filter(is_producer) {
                    self.check(step, first, *states, "uses", place)?;
                }
            }
        }
        let written = step.uses.iter().filter(|it| it.role == Role::Written);
        if spacing.is.contains(Producer::VALU) {
            let states = if chip.is_among(GFX94X) { 2 } else { 1 };
            for &(store, data) in self.wide_stores.iter().flatten() {
                if let Some(place) = written.clone().find_map(|it| data.conflict_with(it)) {
                    self.check(step, store, states, "overwrites", place)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, step: &Step) {
        self.now = self.now.wrapping_add(match step.instruction {
            Instruction::Control(Control::Idle(states)) => (*states).into(),
            _ => 1,
        });
        let issue = Issue { index: step.index as u32, time: self.now };
        for used in step.uses.iter().filter(|it| it.role == Role::Written) {
            let slots = slot(used.place)..slot(used.place) + usize::from(used.words);
            // M0 can pick a register that no instruction names.
            if slots.end > self.writers.len() {
                self.writers.resize(slots.end, None);
            }
            self.writers[slots].fill(Some(issue));
        }
        if let (Instruction::Transfer(transfer), 9) =
            (step.instruction, step.program.chip.generation)
            && let Some(data) = transfer.data_read_late()
        {
            self.wide_stores = [Some((issue, data)), self.wide_stores[0]];
        }
    }

    fn check(&self, step: &Step, first: Issue, needed: u32, verb: &str, place: Place) -> Checked {
        let passed = self.now.wrapping_sub(first.time);
        if passed >= needed {
            return Ok(());
        }
        let (register, passed) = (place.low(32), counted(passed as usize, "wait state"));
        let conduct = format!("{verb} {register} after {passed} instead of {needed}");
        step.breaks(Rule::MissingWaitStates, Some(first.index as usize), conduct)
    }
}
