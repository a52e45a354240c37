//! The dependencies that gfx9's pipeline does not check: section 4.5 of the Vega and CDNA manuals.

use super::instruction::Decoded;
use crate::isa::operation::{AluOperation, ControlOperation, ExtraSource, OperandLayout};
use crate::isa::{Chip, Class, Feature, Meaning, Row};
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::arithmetic::AluInstruction;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::emulator::units::cross_lane::CrossLane;
use crate::semantics::emulator::units::memory::MemoryInstruction;

bitflags::bitflags! {
    /// What an instruction is, as the first of a pair.
    #[derive(Clone, Copy, Default)]
    pub struct Producer: u8 {
        const SALU = 1;
        const VALU = 1 << 1;
        const SET_REGISTER = 1 << 2;
        const TRANSCENDENTAL = 1 << 3;
        /// SDWA or `op_sel` moves its result within the register.
        const SHIFTING = 1 << 4;
    }
}

/// So many wait states have to pass after such a producer has written these registers.
pub(crate) struct WaitStates {
    pub registers: Use,
    pub after: Producer,
    pub states: u32,
}

/// An instruction's part in the hazards.
#[derive(Default)]
pub(crate) struct Hazards {
    pub is: Producer,
    pub needs: Vec<WaitStates>,
}

impl Hazards {
    pub fn new(row: &Row, instruction: &Decoded, uses: &[Use], chip: Chip) -> Self {
        use ControlOperation::{GetRegister, SetRegister};
        let mut hazards = Self::default();
        let read = uses.iter().filter(|it| it.role == UseKind::Read).copied();
        match (instruction, &row.meaning) {
            _ if !chip.has(Feature::VegaHazards) => {}
            (Decoded::Arithmetic(it), _) if it.is_scalar() => {
                hazards.is = Producer::SALU;
                hazards.need(it.is_relative().then_some(word(PhysReg::M0)), Producer::SALU, 1);
            }
            (Decoded::Arithmetic(it), Meaning::Arithmetic(operation)) => {
                hazards.vector_alu(operation, it, uses, chip)
            }
            (Decoded::CrossLane(it), _) => hazards.cross_lane(it, uses, chip),
            (Decoded::Transfer(it), _) => hazards.transfer(it, read),
            (Decoded::Control(Control::Copy(copies)), Meaning::Control(GetRegister)) => {
                hazards.need(register_of(copies[0].0), Producer::SET_REGISTER, 2);
            }
            (Decoded::Control(Control::Copy(copies)), Meaning::Control(SetRegister)) => {
                hazards.is = Producer::SET_REGISTER;
                hazards.need([word(copies[0].1.place)], Producer::SET_REGISTER, 2);
            }
            _ => {}
        }
        hazards
    }

    fn need(&mut self, registers: impl IntoIterator<Item = Use>, after: Producer, states: u32) {
        self.needs.extend(registers.into_iter().map(|registers| WaitStates {
            registers,
            after,
            states,
        }));
    }

    fn vector_alu(
        &mut self,
        operation: &AluOperation,
        it: &AluInstruction,
        uses: &[Use],
        chip: Chip,
    ) {
        self.is = Producer::VALU;
        if it.is_shuffled() {
            self.need(vector_sources(uses), Producer::VALU, 2);
            self.need([pair(PhysReg::EXEC)], Producer::VALU, 5);
        }
        if operation.extra == ExtraSource::Vcc {
            self.need([pair(PhysReg::VCC)], Producer::VALU, 4);
        }
        if chip.has(Feature::ForwardingHazards) {
            // CDNA3, table 12.
            let is_mix = matches!(operation.layout, OperandLayout::Mix(_));
            self.is.set(Producer::TRANSCENDENTAL, operation.class == Class::Transcendental);
            self.is.set(Producer::SHIFTING, it.shifts_result() && !is_mix);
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
        if chip.has(Feature::ForwardingHazards) {
            let states = if matches!(it, CrossLane::SwapBlocks { .. }) { 2 } else { 1 };
            self.need(vector_sources(uses), Producer::VALU, states);
            self.need([pair(PhysReg::EXEC)], Producer::VALU, 4);
        }
    }

    fn transfer(&mut self, it: &MemoryInstruction, read: impl Iterator<Item = Use>) {
        if it.is_vector_memory() {
            let scalars = read.filter(|it| !it.place.is_vector() && it.place != PhysReg::M0);
            self.need(scalars, Producer::VALU, 5);
        }
        self.need(it.places_lanes_by_m0().then_some(word(PhysReg::M0)), Producer::SALU, 1);
    }
}

fn word(place: PhysReg) -> Use {
    Use::new(place, 1, UseKind::Read)
}

fn pair(place: PhysReg) -> Use {
    Use::new(place, 2, UseKind::Read)
}

fn register_of(input: InputOperand) -> Option<Use> {
    if let InputOperand::Field(field) = input { Some(word(field.place)) } else { None }
}

fn vector_sources(uses: &[Use]) -> impl Iterator<Item = Use> {
    uses.iter().filter(|it| it.role == UseKind::Read && it.place.is_vector()).copied()
}
