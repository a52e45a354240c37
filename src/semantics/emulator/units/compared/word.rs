//! Where an effect's instruction has one word of its record, and where it leaves one result.

use crate::isa::alu::ValueType;
use crate::isa::float::Format;
use crate::isa::{Chip, Feature};
use crate::semantics::effects::STATUS_BYTE;
use crate::semantics::emulator::Gpr;
use crate::semantics::emulator::state::machine::{InputOperand, Machine};
use crate::semantics::emulator::state::registers::{PhysReg, RegisterBits};
use crate::semantics::emulator::state::slice::Observed;
use crate::semantics::memory::Address;
use crate::support::bits::narrow::mask;
use crate::support::bits::ones;

/// Its value is `((source + addend) & kept) ^ flipped`.
#[derive(Clone, Copy, Debug)]
pub(super) struct OperandWord {
    /// `None` for the first answer of the instruction's effect before.
    source: Option<InputOperand>,
    lane: QuadLane,
    addend: u32,
    kept: u32,
    flipped: u32,
}

/// The lane of its quad in which a lane reads a word, whether that is active or not.
#[derive(Clone, Copy, Debug)]
pub(super) enum QuadLane {
    /// Its own number, with these bits flipped.
    Relative(u8),
    Fixed(u8),
}

impl OperandWord {
    pub const EARLIER_ANSWER: Self =
        Self { source: None, lane: QuadLane::Relative(0), addend: 0, kept: u32::MAX, flipped: 0 };
    pub const ZERO: Self = Self::new(InputOperand::Constant(0));

    pub const fn new(source: InputOperand) -> Self {
        Self { source: Some(source), ..Self::EARLIER_ANSWER }
    }

    pub fn of(field: RegisterBits) -> Self {
        Self::new(InputOperand::Field(field))
    }

    pub fn in_lane(self, lane: QuadLane) -> Self {
        Self { lane, ..self }
    }

    pub fn plus(self, addend: u32) -> Self {
        Self { addend: self.addend.wrapping_add(addend), ..self }
    }

    pub fn truncated(self, bits: u32) -> Self {
        Self { kept: mask(bits) as u32, ..self }
    }

    /// With the modifiers of a float of so many bits.
    pub fn signed(self, bits: u32, [abs, neg]: [bool; 2]) -> Self {
        let sign = |is_set| u32::from(is_set) << (bits - 1);
        Self { kept: !sign(abs), flipped: sign(neg), ..self }
    }

    pub fn register(&self) -> Option<PhysReg> {
        if let InputOperand::Field(field) = self.source? { Some(field.place) } else { None }
    }

    fn lane_for(&self, lane: usize) -> usize {
        match self.lane {
            QuadLane::Relative(flipped) => lane ^ usize::from(flipped),
            QuadLane::Fixed(number) => lane & !3 | usize::from(number),
        }
    }

    pub fn observed(&self, work_item: u32) -> Option<Observed> {
        let register = Gpr::from(self.register()?);
        Some(Observed::Register { work_item: self.lane_for(work_item as usize) as u32, register })
    }

    /// A slice has to see the read only if it `is_traced`, because results depend on it.
    pub fn read(&self, machine: &mut Machine, lane: usize, is_traced: bool, earlier: u64) -> u32 {
        let value = match self.source {
            None => machine.memory.number(Address::global(earlier), 4) as u64,
            Some(InputOperand::Constant(constant)) => constant,
            Some(InputOperand::Field(field)) if is_traced => {
                machine.read_across(field, self.lane_for(lane), Some(lane))
            }
            Some(InputOperand::Field(field)) => {
                machine.wave.registers.read(field, self.lane_for(lane))
            }
        };
        (value as u32).wrapping_add(self.addend) & self.kept ^ self.flipped
    }
}

#[derive(Clone, Copy)]
pub(super) struct ResultField {
    pub field: RegisterBits,
    /// Among the answers.
    pub byte: u32,
    pub delivery: Delivery,
}

#[derive(Clone, Copy)]
pub(super) enum Delivery {
    Whole,
    /// So many bits of the answer, and then zeros.
    Extended(u32),
    /// It is written only if its lowest bit tells of a fault. RDNA3 10.10.
    Status,
    /// Each lane of a quad gets the next word.
    ByLane,
    /// To the range from 0 to 1.
    Clamped(Format),
}

impl ResultField {
    pub fn new(field: RegisterBits, byte: u32) -> Self {
        Self { field, byte, delivery: Delivery::Whole }
    }

    pub fn words(first: PhysReg, count: u32) -> Vec<Self> {
        (0..count).map(|word| Self::new(first.plus(word).low(32), 4 * word)).collect()
    }

    pub fn status(register: PhysReg) -> Self {
        Self { delivery: Delivery::Status, ..Self::new(register.low(32), STATUS_BYTE) }
    }

    pub fn write(&self, machine: &mut Machine, lanes: u64, answers: &[u64; 64]) {
        let (field, is_vector) = (self.field, self.field.place.is_vector());
        for lane in ones(if is_vector { lanes } else { lanes & lanes.wrapping_neg() }) {
            let step = if matches!(self.delivery, Delivery::ByLane) { lane as u64 % 4 } else { 0 };
            let address = Address::global(answers[lane] + u64::from(self.byte) + 4 * step);
            let answer = machine.memory.number(address, usize::from(field.bits.div_ceil(8))) as u64;
            let value = match self.delivery {
                Delivery::Status if answer & 1 == 0 => continue,
                Delivery::Extended(bits) => answer & !(u64::MAX << bits),
                Delivery::Clamped(format) => clamped(machine, format, answer),
                Delivery::Whole | Delivery::Status | Delivery::ByLane => answer,
            };
            machine.write(
                field,
                is_vector.then_some(lane),
                value,
                ValueType::Bits(field.bits.into()),
            );
        }
    }
}

fn clamped(machine: &Machine, format: Format, bits: u64) -> u64 {
    match format.decode(bits) {
        value if !value.is_nan() => format.encode(value.clamp(0.0, 1.0) + 0.0),
        _ if machine.alu.mode.clamps_nan(machine.alu.chip) => 0,
        _ => bits,
    }
}

/// How the components of an image or of a buffer lie in a range of registers.
#[derive(Clone, Copy)]
pub(super) struct ComponentLayout {
    bits: u32,
    stride: u32,
}

impl ComponentLayout {
    pub fn new(has_halves: bool, chip: Chip) -> Self {
        let bits = if has_halves { 16 } else { 32 };
        Self { bits, stride: if chip.has(Feature::UnpackedD16) { 32 } else { bits } }
    }

    pub fn words(self, components: u32) -> u32 {
        (components * self.stride).div_ceil(32)
    }

    pub fn field(self, first: PhysReg, component: u32) -> RegisterBits {
        first.field(component * self.stride, self.bits)
    }
}
