//! One result of an arithmetic instruction, worked out for all lanes at once.
//!
//! The scalar unit is the case of a single lane.

use super::dpp::DppModifiers;
use crate::isa::Assumption;
use crate::isa::alu::{AluFunction, Formula, LaneBuffer, ValueType};
use crate::semantics::emulator::state::machine::{InputOperand, Machine};
use crate::semantics::emulator::state::registers::{PhysReg, RegisterBits};
use crate::support::bits::narrow::{mask, sign_extend};
use crate::support::bits::{ones, span};

#[derive(Clone, Copy, Debug)]
pub(super) enum SourceValue {
    Input(InputOperand),
    LaneMask(PhysReg),
    LaneNumber,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AluSource {
    pub origin: SourceValue,
    /// A field that is narrower than the source's type is sign-extended.
    pub sext: bool,
    pub abs: bool,
    pub neg: bool,
}

impl From<SourceValue> for AluSource {
    fn from(origin: SourceValue) -> Self {
        Self { origin, sext: false, abs: false, neg: false }
    }
}

impl From<InputOperand> for AluSource {
    fn from(input: InputOperand) -> Self {
        SourceValue::Input(input).into()
    }
}

/// What becomes of the rest of a register that is written in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UnusedBits {
    Kept,
    Zeroed,
    SignExtended,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Computation {
    pub formula: Formula,
    pub sources: [Option<AluSource>; 4],
    pub destination: Option<(RegisterBits, UnusedBits)>,
    /// SCC, or lane masks.
    pub flags: [Option<PhysReg>; 2],
    /// Unless its first source is the instruction's second.
    pub takes_dpp: bool,
}

impl Computation {
    /// Leaves the results in the buffer, and gives the flags.
    #[inline(always)]
    pub fn compute<const LANES: usize>(
        &self,
        machine: &mut Machine,
        active: u64,
        shuffle: Option<&DppModifiers>,
        buffer: &mut LaneBuffer<LANES>,
    ) -> u64 {
        let shuffle = shuffle.filter(|_| self.takes_dpp);
        for (position, source) in self.sources.iter().enumerate() {
            let Some(source) = source else {
                buffer.clear_source(position);
                continue;
            };
            let values = buffer.source_mut(position);
            source.read(machine, active, shuffle.filter(|it| it.source == position), values);
            if source.sext || source.abs || source.neg {
                source.modify(machine, self.formula.inputs[position], &mut values[span(active)]);
            }
        }
        if let (AluFunction::Comparison(_), Some(trace)) =
            (self.formula.function, &mut machine.trace)
        {
            let [a, b, ..] = buffer.sources();
            ones(active).for_each(|lane| trace.compared(lane, [a[lane], b[lane]]));
        }
        self.formula.apply(&mut machine.alu, active, buffer)
    }

    #[inline(always)]
    pub fn write<const LANES: usize>(
        &self,
        machine: &mut Machine,
        active: u64,
        results: &mut [u64; LANES],
        flags: u64,
    ) {
        if let Some((mut field, rest)) = self.destination {
            let mut kind = self.formula.output;
            if rest != UnusedBits::Kept {
                for word in &mut results[span(active)] {
                    *word = match rest {
                        UnusedBits::SignExtended => {
                            sign_extend(*word, field.bits.into()).cast_unsigned()
                        }
                        _ => *word & mask(field.bits.into()),
                    } << field.shift;
                }
                kind = if field.shift == 0 { kind } else { ValueType::Bits(32) };
                field = field.place.low(32);
            }
            machine.write_lanes(field, active, results, kind);
        }
        for &place in self.flags.iter().flatten() {
            match place {
                PhysReg::SCC => machine.write(place.low(1), None, flags, ValueType::Flag),
                _ => machine.write_lane_mask(place, active, flags),
            }
        }
    }

    /// With an offset added to each source's register and to the destination's. Out of range, a
    /// source is the first register and nothing is written. RDNA3 3.3.2.2.
    pub fn indexed(mut self, offsets: [u32; 4], machine: &mut Machine) -> Self {
        let (registers, most) = (&mut machine.wave.registers, machine.alu.chip.most_vgprs());
        let is_vector = self.destination.is_none_or(|(field, _)| field.place.is_vector());
        for (source, offset) in self.sources.iter_mut().zip(&offsets[..3]) {
            if let Some(AluSource {
                origin: SourceValue::Input(InputOperand::Field(field)), ..
            }) = source
                && field.place.is_vector() == is_vector
            {
                let first = if is_vector { PhysReg::Vector(0) } else { PhysReg::Scalar(0) };
                field.place = registers.indexed(*field, *offset, most).unwrap_or(first);
            }
        }
        self.destination = self.destination.and_then(|(field, rest)| {
            Some((
                RegisterBits { place: registers.indexed(field, offsets[3], most)?, ..field },
                rest,
            ))
        });
        self
    }
}

impl AluSource {
    #[inline(always)]
    fn read<const LANES: usize>(
        &self,
        machine: &mut Machine,
        active: u64,
        shuffle: Option<&DppModifiers>,
        values: &mut [u64; LANES],
    ) {
        match (self.origin, shuffle) {
            (SourceValue::Input(InputOperand::Field(field)), Some(shuffle)) => {
                ones(active).for_each(|lane| values[lane] = shuffle.read(machine, field, lane));
            }
            (SourceValue::Input(InputOperand::Field(field)), None) => {
                machine.read_lanes(field, active, values)
            }
            (SourceValue::Input(InputOperand::Constant(constant)), Some(shuffle)) => {
                ones(active).for_each(|lane| values[lane] = shuffle.shifted(constant, lane));
            }
            (SourceValue::Input(InputOperand::Constant(constant)), None) => {
                values[span(active)].fill(constant)
            }
            (SourceValue::LaneMask(place), _) => machine.read_lane_mask(place, active, values),
            (SourceValue::LaneNumber, _) => *values = std::array::from_fn(|lane| lane as u64),
        }
    }

    fn modify(&self, machine: &mut Machine, kind: ValueType, values: &mut [u64]) {
        if let (true, SourceValue::Input(InputOperand::Field(field))) = (self.sext, self.origin) {
            let extended = |value| sign_extend(value, field.bits.into()).cast_unsigned();
            values.iter_mut().for_each(|value| *value = extended(*value) & mask(kind.bits()));
        }
        if (self.abs || self.neg)
            && (kind.format().is_some() || !machine.alu.assumes(Assumption::IntegersIgnoreNegation))
        {
            let sign = |is_affected| u64::from(is_affected) << (kind.bits() - 1);
            let (cleared, flipped) = (sign(self.abs), sign(self.neg));
            values.iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
        }
    }
}
