//! Turns a conversion of small floats into one computation for each element.
//!
//! | To pick | In a source                          | In the result               |
//! |---------|--------------------------------------|-----------------------------|
//! | A half  | SDWA, `.h`, or the first of `op_sel` | `.h`, or the last           |
//! | A byte  | SDWA, `byte_sel`, or the first two   | `byte_sel`, or the last two |

use super::computation::{AluSource, Computation, UnusedBits};
use crate::isa::Feature;
use crate::isa::alu::{AluFunction, Formula, ScaleSelection, ValueType};
use crate::isa::operation::{AluOperation, ElementLayout};
use crate::languages::assembly::operand::{AsmOperand, AsmValue, Half};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::UseKind;
use crate::semantics::emulator::units::operands::{List, Operands};

struct ElementDecoder<'o, 'a, 'i> {
    operands: &'o mut Operands<'a, 'i>,
    /// The entries of `op_sel` that have not been taken.
    op_sel: List,
}

/// Gives the first computation, and the others.
pub(super) fn decode(
    operation: &AluOperation,
    layout: ElementLayout,
    (is_sdwa, op_sel): (bool, List),
    operands: &mut Operands,
) -> Result<(Computation, Box<[Computation]>), Unmodelled> {
    let (formula, mut decoder) = (operation.formula, ElementDecoder { operands, op_sel });
    let [from, seed, scale, _] = formula.inputs;
    let (result, start) = decoder.result(layout.result_bits(formula.output), operation)?;
    let values = (0..layout.operands).map(|_| decoder.values(&formula, layout, is_sdwa));
    let values = values.collect::<Result<Vec<_>, _>>()?;
    let (seed, scale) = (decoder.optional(seed)?, decoder.optional(scale)?);
    if decoder.op_sel.packed != 0 {
        return Err(decoder.operands.unknown_modifier("op_sel"));
    }
    let mut all = Vec::new();
    for element in 0..layout.count.into() {
        let (operand, index) = layout.source_of(element);
        let (source, input, first) = values[operand];
        let lowest = first + index * from.bits();
        // An element of six bits may lie in two registers.
        let (input, skipped) = match lowest % 32 + from.bits() > 32 {
            true => (input.part(lowest - lowest % 32, 64), lowest % 32),
            false => (input.part(lowest, from.bits()), 0),
        };
        let value = AluSource { neg: source.neg, abs: source.abs, ..input.into() };
        let sources = [
            Some(value),
            seed,
            scale,
            Some(InputOperand::Constant(layout.random_of(element)).into()),
        ];
        let (lowest, bits) = (start + element * formula.output.bits(), formula.output.bits());
        let within = bits.min(32 - lowest % 32);
        for (done, bits) in [(0, within), (within, bits - within)] {
            all.extend((bits > 0).then(|| Computation {
                formula: shifted(formula, skipped + done),
                sources,
                destination: Some((result.field(lowest + done, bits), UnusedBits::Kept)),
                flags: [None; 2],
                takes_dpp: operand == 0,
            }));
        }
    }
    let first = all.remove(0);
    Ok((first, all.into()))
}

/// If its scale is a byte that `scale_sel` picks.
pub(super) fn scale_selection(
    operation: &AluOperation,
    operands: &mut Operands,
) -> Result<Option<ScaleSelection>, Unmodelled> {
    let [from, _, ValueType::Bits(_), _] = operation.formula.inputs else { return Ok(None) };
    let selection =
        ScaleSelection::new(from.bits(), operands.number("scale_sel")?.unwrap_or(0) as u64);
    selection.map(Some).ok_or_else(|| operands.unknown_modifier("scale_sel"))
}

fn shifted(formula: Formula, bits: u32) -> Formula {
    let AluFunction::Conversion(conversion) = formula.function else { return formula };
    Formula { function: AluFunction::Conversion(conversion.shifted(bits)), ..formula }
}

impl<'a> ElementDecoder<'_, 'a, '_> {
    fn take_entries(&mut self, first: u32, count: u32) -> u32 {
        let entries = self.op_sel.packed >> first & ((1 << count) - 1);
        self.op_sel.packed ^= entries << first;
        entries
    }

    /// The lowest bit of a part of a register that has this many bits.
    fn part(&mut self, operand: AsmOperand, bits: u32, selected: u32) -> Result<u32, Unmodelled> {
        let chip = self.operands.chip;
        let index = match (operand.register().and_then(|it| it.half), bits) {
            (Some(half), 16) if chip.has(Feature::True16) => u32::from(half == Half::High),
            (Some(_), _) => return Err(self.operands.unknown_form()),
            (None, 8) => match self.operands.number("byte_sel")? {
                None => selected,
                Some(byte @ 0..4) if selected == 0 => byte as u32,
                Some(_) => return Err(self.operands.unknown_modifier("byte_sel")),
            },
            (None, _) => selected,
        };
        Ok(index * bits)
    }

    /// Its first register, and its lowest bit there.
    fn result(&mut self, bits: u32, of: &AluOperation) -> Result<(PhysReg, u32), Unmodelled> {
        let operand = self.operands.take()?;
        let place = self.operands.place(operand.value, bits.div_ceil(32), UseKind::Written)?;
        self.operands.require(place.is_vector() && !(operand.neg || operand.abs))?;
        let last = self.op_sel.length.saturating_sub(1).max(of.named_sources() as u32);
        let selected = match bits {
            8 => self.take_entries(2, 2),
            16 => self.take_entries(last, 1),
            _ => 0,
        };
        Ok((place, self.part(operand, bits, selected)?))
    }

    /// The operand, its registers, and the lowest bit of its first value.
    fn values(
        &mut self,
        formula: &Formula,
        layout: ElementLayout,
        is_sdwa: bool,
    ) -> Result<(AsmOperand<'a>, InputOperand, u32), Unmodelled> {
        let (operand, kind) = (self.operands.take()?, formula.inputs[0]);
        let bits = layout.source_bits(kind);
        let is_one_float = bits == kind.bits() && kind.format().is_some();
        self.operands.require(!operand.sext && (is_one_float || !(operand.neg || operand.abs)))?;
        // A constant fills only the first element.
        let input = match operand.value {
            _ if bits > 64 => {
                let place = self.operands.place(operand.value, bits / 32, UseKind::Read)?;
                InputOperand::Field(place.low(32))
            }
            value @ (AsmValue::Integer(_) | AsmValue::Float(_)) if bits <= 32 => {
                self.operands.input(value, kind)?
            }
            AsmValue::Integer(_) | AsmValue::Float(_) => return Err(self.operands.unknown_form()),
            value => self.operands.input(value, ValueType::Bits(bits))?,
        };
        let selected = match bits {
            _ if is_sdwa => match self.operands.sdwa_selection("src0_sel")? {
                (lowest, width) if bits < 32 && (width == bits || width == 32) => lowest / bits,
                _ => return Err(self.operands.unknown_modifier("src0_sel")),
            },
            // RDNA4 16.8: without a scale, the two entries are reversed.
            8 if formula.inputs[2] == ValueType::Flag => {
                self.take_entries(0, 1) << 1 | self.take_entries(1, 1)
            }
            8 => self.take_entries(0, 2),
            16 => self.take_entries(0, 1),
            _ => 0,
        };
        Ok((operand, input, self.part(operand, bits, selected)?))
    }

    /// The seed or the scale, if the formula has it.
    fn optional(&mut self, kind: ValueType) -> Result<Option<AluSource>, Unmodelled> {
        if kind == ValueType::Flag {
            return Ok(None);
        }
        let operand = self.operands.take()?;
        self.operands.require(!operand.sext)?;
        self.part(operand, 32, 0)?;
        let input = self.operands.input(operand.value, kind)?;
        Ok(Some(AluSource { neg: operand.neg, abs: operand.abs, ..input.into() }))
    }
}
