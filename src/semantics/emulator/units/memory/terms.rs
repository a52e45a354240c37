//! The parts of an address before they are added up, for the limits that chips set on them.

use super::MemoryInstruction;
use super::address::AddressOperands;
use crate::isa::address_limit::{AddressShape, AddressTerms, Segment};
use crate::isa::operation::AddressMode;
use crate::semantics::buffer::Resource;
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::{PhysReg, Registers};
use crate::semantics::memory::{Address, Space};

const ABSENT: InputOperand = InputOperand::Constant(0);

impl MemoryInstruction {
    pub fn resource(&self) -> Option<PhysReg> {
        match self.addressing {
            AddressOperands::ScalarBuffer { resource, .. } => Some(resource),
            AddressOperands::Buffer(buffer) => Some(buffer.resource),
            _ => None,
        }
    }

    pub fn has_scalar_offset(&self) -> bool {
        matches!(self.parts()[1], InputOperand::Field(_))
    }

    pub fn address_shape(&self, mode: AddressMode, overwrites_source: bool) -> AddressShape {
        let has_pointer =
            matches!(self.addressing, AddressOperands::Buffer(it) if it.pointer.is_some());
        AddressShape {
            mode,
            bytes: self.element.bytes,
            immediate: self.offsets[0].unwrap_or(0),
            has_scalar_offset: self.has_scalar_offset(),
            has_vector: self.parts()[2].is_vector(),
            has_pointer,
            overwrites_source,
        }
    }

    pub fn address_terms(&self, registers: &Registers, lane: usize) -> AddressTerms {
        let [base, scalar, vector] = self.parts().map(|part| match part {
            InputOperand::Field(field) => registers.read(field, lane),
            InputOperand::Constant(constant) => constant,
        });
        let [scalar, vector] = match self.addressing {
            AddressOperands::Scalar { .. } => [self.scale.bytes(scalar), vector],
            _ => [scalar, self.scale.bytes(vector)],
        };
        let is_stack = |resource: PhysReg| {
            let upper = u128::from(registers.read(resource.plus(2).low(64), 0)) << 64;
            Resource(upper | u128::from(base)).interleaved_lanes().is_some()
        };
        let segment = match self.addressing {
            AddressOperands::Local { .. } | AddressOperands::LocalByLane => Segment::Lds,
            AddressOperands::Scratch { .. } => Segment::Scratch,
            AddressOperands::Buffer(it) if is_stack(it.resource) => Segment::Scratch,
            AddressOperands::Flat { .. } => {
                match Address::flat(base.wrapping_add(vector), 0, 0).space() {
                    Space::Global => Segment::Global,
                    Space::Local { .. } => Segment::Lds,
                    Space::Private { .. } => Segment::Scratch,
                }
            }
            _ => Segment::Global,
        };
        // A stack's base and its SGPR count the bytes of all lanes, and not those of one.
        let is_interleaved = segment == Segment::Scratch && self.resource().is_some();
        let [base, scalar] = if is_interleaved { [0; 2] } else { [base, scalar] };
        AddressTerms { base, scalar, vector, segment }
    }

    /// The base, the scalar offset and the vector part. A resource starts with its base.
    fn parts(&self) -> [InputOperand; 3] {
        use AddressOperands::*;
        let base_of = |resource: PhysReg| InputOperand::Field(resource.low(64));
        match self.addressing {
            Scalar { base, offset } => [base, offset, ABSENT],
            ScalarBuffer { resource, offset } => [base_of(resource), offset, ABSENT],
            Buffer(it) => [base_of(it.resource), it.soffset, it.pointer.unwrap_or(it.offset)],
            Local { offset: vector } => [ABSENT, ABSENT, vector],
            Flat { base, offset } | Global { base, offset } => [base, ABSENT, offset],
            Scratch { base, offset } => [ABSENT, base, offset],
            LocalByLane => [ABSENT; 3],
        }
    }
}
