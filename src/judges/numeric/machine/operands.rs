//! Turns an instruction's operands and modifiers into sources and destinations.

use std::cell::RefCell;

use super::Hardware;
use super::execute::{Destination, Field, Number, Origin, Rest, Slot, Source};
use crate::languages::assembly::operand::{Half, Operand, Value};
use crate::languages::assembly::{Encoding, Instruction};
use crate::semantics::float::Format;

/// The methods answer `None` to whatever is not modelled.
pub(super) struct Operands<'a> {
    pub instruction: &'a Instruction<'a>,
    pub hardware: Hardware,
    /// A modifier that nothing has asked for is not modelled.
    unread: RefCell<Vec<&'a str>>,
}

impl<'a> Operands<'a> {
    pub fn new(instruction: &'a Instruction<'a>, hardware: Hardware) -> Self {
        Self {
            instruction,
            hardware,
            unread: RefCell::new(instruction.modifiers.iter().map(|(name, _)| *name).collect()),
        }
    }

    pub fn unread_modifier(&self) -> Option<&'a str> {
        self.unread.borrow().first().copied()
    }

    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        self.unread.borrow_mut().retain(|unread| *unread != name);
        self.instruction
            .modifiers
            .iter()
            .find(|(written, _)| *written == name)
            .map(|(_, value)| *value)
    }

    /// One entry of a modifier such as `op_sel:[0,1,0]`.
    pub fn bit(&self, name: &str, index: usize) -> Option<bool> {
        Some(self.modifier(name)?.trim_matches(['[', ']']).split(',').nth(index)? == "1")
    }

    pub fn get(&self, index: usize) -> Option<&'a Operand<'a>> {
        self.instruction.operands.get(index)
    }

    pub fn slot(&self, index: usize) -> Option<Slot> {
        match self.get(index)?.value {
            Value::Register(register) => Some(Slot::register(register.bank, register.first.into())),
            Value::Name("vcc" | "vcc_lo") => Some(Slot::VCC),
            Value::Name("vcc_hi") => Some(Slot::VCC.plus(1)),
            Value::Name("null") => Some(Slot::NULL),
            _ => None,
        }
    }

    /// The bits of an operand from `shift` on. `constant_format` is how a constant such as 1.0 is encoded.
    pub fn source_at(
        &self,
        index: usize,
        number: Number,
        shift: u32,
        constant_format: Format,
    ) -> Option<Source> {
        let operand = self.get(index)?;
        let origin = match operand.value {
            // A literal for an f64 is its upper half.
            Value::Integer(literal @ 65..=0xffff_ffff)
                if constant_format == Format::F64 && matches!(number, Number::Float { .. }) =>
            {
                Origin::Constant(literal.cast_unsigned() << 32)
            }
            Value::Integer(integer) => Origin::Constant(integer.cast_unsigned() >> shift),
            Value::Float(float) => Origin::Constant(constant_format.encode(float) >> shift),
            Value::Name("null") => Origin::Constant(0),
            // The lane that runs is the first.
            Value::Name("exec" | "exec_lo") => Origin::Constant(1),
            _ => Origin::Field(Field {
                slot: self.slot(index)?.plus(shift as usize / 32),
                shift: shift % 32,
                bits: number.bits(),
            }),
        };
        Some(Source { origin, number, sext: operand.sext, abs: operand.abs, neg: operand.neg })
    }

    /// The `position`th source of an unpacked instruction, which is operand `index`.
    pub fn source(&self, index: usize, position: usize, number: Number) -> Option<Source> {
        let operand = self.get(index).filter(|operand| fits(operand, number))?;
        let constant_format = match number {
            Number::Float { format, .. } => format,
            // Generations disagree on what such a constant means.
            _ if number.bits() == 16 && matches!(operand.value, Value::Float(_)) => return None,
            _ if number.bits() == 64 => Format::F64,
            _ => Format::F32,
        };
        if let Some(selection) = self.modifier(["src0_sel", "src1_sel", "src2_sel"][position]) {
            let (shift, bits) = sdwa_selection(selection)?;
            let mut source = self.source_at(index, number, shift, constant_format)?;
            match &mut source.origin {
                Origin::Field(field) => field.bits = bits,
                Origin::Constant(_) if bits < 32 => return None,
                Origin::Constant(_) => {}
            }
            return Some(source);
        }
        let is_high = self.half(index) == Some(Half::High)
            || (number.bits() == 16 && self.bit("op_sel", position) == Some(true));
        self.source_at(index, number, if is_high { 16 } else { 0 }, constant_format)
    }

    pub fn half(&self, index: usize) -> Option<Half> {
        self.get(index)?.register()?.half
    }

    /// The destination of an unpacked instruction with this many sources.
    pub fn destination(&self, number: Number, sources: usize) -> Option<Destination> {
        let slot =
            self.slot(0).filter(|_| self.get(0).is_some_and(|operand| fits(operand, number)))?;
        let (field, rest) = if self.instruction.encoding == Encoding::Sdwa {
            let (shift, bits) = sdwa_selection(self.modifier("dst_sel").unwrap_or("DWORD"))?;
            let rest = match self.modifier("dst_unused") {
                Some("UNUSED_PAD") => Rest::Zeroed,
                Some("UNUSED_SEXT") => Rest::SignExtended,
                _ if bits == 32 => Rest::Zeroed,
                _ => Rest::Kept,
            };
            (Field { slot, shift, bits: bits.min(number.bits()) }, rest)
        } else if number.bits() == 16 {
            let is_high =
                self.half(0) == Some(Half::High) || self.bit("op_sel", sources) == Some(true);
            (
                Field { slot, shift: if is_high { 16 } else { 0 }, bits: 16 },
                self.rest_of_16_bit_result(sources),
            )
        } else {
            (Field::low(slot, number.bits()), Rest::Kept)
        };
        Some(self.with_output_modifiers(Destination { rest, ..Destination::plain(field, number) }))
    }

    /// gfx8 zeroes the other half and gfx10 keeps it. gfx9 keeps it only in its newer instructions.
    fn rest_of_16_bit_result(&self, sources: usize) -> Rest {
        let mnemonic = &self.instruction.mnemonic;
        let is_newer = sources == 3 && !mnemonic.contains("_legacy_");
        let keeps = self.hardware.generation >= 10 || (self.hardware.generation == 9 && is_newer);
        if keeps && mnemonic.starts_with("v_") { Rest::Kept } else { Rest::Zeroed }
    }

    pub fn with_output_modifiers(&self, mut destination: Destination) -> Destination {
        let Number::Float { flushes, .. } = destination.number else { return destination };
        let Hardware { generation, mode, .. } = self.hardware;
        let factor = self
            .modifier("mul")
            .and_then(|factor| factor.parse().ok())
            .or(self.modifier("div").map(|_| 0.5));
        // gfx12 has no IEEE bit, and its clamp always turns a NaN into zero.
        destination.scale = factor.filter(|_| generation >= 12 || (flushes && !mode.ieee_bit));
        destination.clamp = self
            .modifier("clamp")
            .map(|_| if mode.clamps_nan || generation >= 12 { 0.0 } else { f64::NAN });
        destination
    }

    /// The first lane's bit of a lane mask.
    pub fn condition(&self, index: usize) -> Option<Source> {
        self.source_at(index, Number::Unsigned(1), 0, Format::F32)
    }

    /// Other lanes' bits are cleared, as they are for lanes that do not run.
    pub fn mask_destination(&self, index: usize) -> Option<Destination> {
        let is_pair = self
            .get(index)?
            .register()
            .map_or(self.get(index)?.value == Value::Name("vcc"), |register| register.count == 2);
        let bits = if is_pair { 64 } else { 32 };
        Some(Destination::plain(Field::low(self.slot(index)?, bits), Number::Unsigned(bits)))
    }
}

/// A float takes just as many registers as it needs. Shifts and masks mix widths.
fn fits(operand: &Operand, number: Number) -> bool {
    let words = operand.register().map(|register| u32::from(register.count));
    !matches!(number, Number::Float { .. })
        || words.is_none_or(|words| words == number.bits().div_ceil(32))
}

/// A shift and a width.
fn sdwa_selection(name: &str) -> Option<(u32, u32)> {
    match name.split_once('_') {
        None if name == "DWORD" => Some((0, 32)),
        Some(("WORD", index @ ("0" | "1"))) => Some((16 * index.parse::<u32>().ok()?, 16)),
        Some(("BYTE", index @ ("0" | "1" | "2" | "3"))) => {
            Some((8 * index.parse::<u32>().ok()?, 8))
        }
        _ => None,
    }
}
