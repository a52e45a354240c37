//! One result of an arithmetic instruction, worked out for all lanes at once.
//!
//! The scalar unit is the case of a single lane.

use super::Shuffle;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Assumption;
use crate::semantics::emulator::alu::{Formula, Function, Sheet, Type};
use crate::semantics::emulator::machine::{Halt, Input, Machine};
use crate::semantics::emulator::registers::{Field, Place};
use crate::support::bits::narrow::{mask, sign_extend};
use crate::support::bits::{ones, span};

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Input(Input),
    LaneMask(Place),
    LaneNumber,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub origin: Origin,
    /// A field that is narrower than the source's type is sign-extended.
    pub sext: bool,
    pub abs: bool,
    pub neg: bool,
}

impl From<Origin> for Source {
    fn from(origin: Origin) -> Self {
        Self { origin, sext: false, abs: false, neg: false }
    }
}

impl From<Input> for Source {
    fn from(input: Input) -> Self {
        Origin::Input(input).into()
    }
}

/// What becomes of the rest of a register that is written in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rest {
    Kept,
    Zeroed,
    SignExtended,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Effect {
    pub formula: Formula,
    pub sources: [Option<Source>; 4],
    pub destination: Option<(Field, Rest)>,
    /// SCC, or lane masks.
    pub flags: [Option<Place>; 2],
}

impl Effect {
    /// Leaves the results on the sheet, and gives the flags.
    #[inline(always)]
    pub fn compute<const LANES: usize>(
        &self,
        machine: &mut Machine,
        active: u64,
        shuffle: Option<&Shuffle>,
        sheet: &mut Sheet<LANES>,
    ) -> Result<u64, Halt> {
        if !self.formula.supports_mode(&machine.alu) {
            return Err(Unmodelled::new("directed rounding to f64").into());
        }
        for (position, source) in self.sources.iter().enumerate() {
            let Some(source) = source else {
                sheet.clear_source(position);
                continue;
            };
            let values = sheet.source_mut(position);
            source.read(machine, active, shuffle.filter(|it| it.source == position), values);
            if source.sext || source.abs || source.neg {
                source.modify(machine, self.formula.inputs[position], &mut values[span(active)]);
            }
        }
        if let (Function::Comparison(_), Some(trace)) = (self.formula.function, &mut machine.trace)
        {
            let [a, b, ..] = sheet.sources();
            ones(active).for_each(|lane| trace.compared(lane, [a[lane], b[lane]]));
        }
        Ok(self.formula.apply(&mut machine.alu, active, sheet))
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
            if rest != Rest::Kept {
                for word in &mut results[span(active)] {
                    *word = match rest {
                        Rest::SignExtended => sign_extend(*word, field.bits.into()).cast_unsigned(),
                        _ => *word & mask(field.bits.into()),
                    } << field.shift;
                }
                kind = if field.shift == 0 { kind } else { Type::Bits(32) };
                field = field.place.low(32);
            }
            machine.write_lanes(field, active, results, kind);
        }
        for &place in self.flags.iter().flatten() {
            match place {
                Place::SCC => machine.write(place.low(1), None, flags, Type::Flag),
                _ => machine.write_lane_mask(place, active, flags),
            }
        }
    }

    /// With an offset added to each source's register and to the destination's. Out of range, a
    /// source is the first register and nothing is written. RDNA3 3.3.2.2.
    pub fn indexed(mut self, offsets: [u32; 4], machine: &mut Machine) -> Self {
        let registers = &mut machine.wave.registers;
        let is_vector = self.destination.is_none_or(|(field, _)| field.place.is_vector());
        for (source, offset) in self.sources.iter_mut().zip(&offsets[..3]) {
            if let Some(Source { origin: Origin::Input(Input::Field(field)), .. }) = source
                && field.place.is_vector() == is_vector
            {
                let first = if is_vector { Place::Vector(0) } else { Place::Scalar(0) };
                field.place = registers.indexed(*field, *offset).unwrap_or(first);
            }
        }
        self.destination = self.destination.and_then(|(field, rest)| {
            Some((Field { place: registers.indexed(field, offsets[3])?, ..field }, rest))
        });
        self
    }
}

impl Source {
    #[inline(always)]
    fn read<const LANES: usize>(
        &self,
        machine: &mut Machine,
        active: u64,
        shuffle: Option<&Shuffle>,
        values: &mut [u64; LANES],
    ) {
        match (self.origin, shuffle) {
            (Origin::Input(Input::Field(field)), Some(shuffle)) => {
                ones(active).for_each(|lane| values[lane] = shuffle.read(machine, field, lane));
            }
            (Origin::Input(Input::Field(field)), None) => machine.read_lanes(field, active, values),
            (Origin::Input(Input::Constant(constant)), _) => values[span(active)].fill(constant),
            (Origin::LaneMask(place), _) => machine.read_lane_mask(place, active, values),
            (Origin::LaneNumber, _) => *values = std::array::from_fn(|lane| lane as u64),
        }
    }

    fn modify(&self, machine: &mut Machine, kind: Type, values: &mut [u64]) {
        if let (true, Origin::Input(Input::Field(field))) = (self.sext, self.origin) {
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
