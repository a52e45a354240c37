//! The matrix instructions. They read and write all lanes, whatever EXEC says. CDNA4 7.1.2.

use std::iter::zip;

use itertools::{Itertools, iproduct};
use strum::VariantArray;

use super::operands::Operands;
use crate::isa::Feature;
use crate::isa::alu::ValueType;
use crate::isa::float::Format;
use crate::isa::matrix::{
    MatrixControls, MatrixFamily, MatrixInput, MatrixModifiers, MatrixOperation, MatrixProduct,
    MatrixSlot,
};
use crate::languages::assembly::operand::AsmValue;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::state::machine::{InputOperand, Machine};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::trace::TracedLocation;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::support::bits::narrow::mask;

pub(crate) struct MatrixInstruction {
    pub product: MatrixProduct,
    result: PhysReg,
    /// By [`MatrixInput`]. A register is the first of several, and a constant is in each element.
    inputs: [InputOperand; 6],
}

impl MatrixInstruction {
    pub fn decode(operation: MatrixOperation, operands: &mut Operands) -> Result<Self, Unmodelled> {
        use MatrixInput::*;
        let modifiers = decode_modifiers(&operation, operands)?;
        let product = MatrixProduct::new(operation, modifiers, operands.wave_size);
        let product = product.ok_or_else(|| operands.unknown_form())?;
        let result = operands.vector(product.result_registers(), UseKind::Written)?;
        let mut inputs = [InputOperand::Constant(0); 6];
        let named: &[_] = match modifiers.scale_parts {
            _ if operation.is_sparse => &[A, B, Indices],
            Some(_) => &[A, B, C, ScaleOfA, ScaleOfB],
            None => &[A, B, C],
        };
        for &input in named {
            let is_register = matches!(operands.peek(0), Some(AsmValue::Register(_)));
            inputs[input as usize] = match input {
                C if !is_register => constant(&product, input, operands)?,
                ScaleOfA | ScaleOfB if !is_register && operation.family == MatrixFamily::Mfma => {
                    constant(&product, input, operands)?
                }
                _ => {
                    let first = operands.vector(product.registers(input), UseKind::Read)?;
                    InputOperand::Field(first.low(32))
                }
            };
        }
        if operation.is_sparse {
            for word in 0..product.registers(C) {
                operands.implicit(result.plus(word), 32, UseKind::Read);
            }
            inputs[C as usize] = InputOperand::Field(result.low(32));
        }
        Ok(Self { product, result, inputs })
    }

    pub fn result(&self) -> Use {
        Use::new(self.result, self.product.result_registers() as u16, UseKind::Written)
    }

    pub fn source(&self, input: MatrixInput) -> Option<Use> {
        let InputOperand::Field(first) = self.inputs[input as usize] else { return None };
        Some(Use::new(first.place, self.product.registers(input) as u16, UseKind::Read))
    }

    pub fn execute(&self, machine: &mut Machine) {
        let product = &self.product;
        self.trace_reads(machine);
        let widths: [u32; 6] =
            std::array::from_fn(|input| product.element(MatrixInput::VARIANTS[input]).bits());
        let registers = &machine.wave.registers;
        let read = |input: MatrixInput, MatrixSlot { lane, item }| {
            let (first, width) = match self.inputs[input as usize] {
                InputOperand::Field(first) => (first.place, widths[input as usize]),
                InputOperand::Constant(bits) => return bits,
            };
            // An element of six bits may straddle two registers.
            let (word, shift) = (u32::from(item) * width / 32, u32::from(item) * width % 32);
            registers.read(first.plus(word).low((shift + width).next_multiple_of(32)), lane.into())
                >> shift
        };
        let values = product.multiply(&mut machine.alu, read);
        let (element, bits) = (product.operation.result, product.operation.result.bits());
        let kind = element.format().map_or(ValueType::Signed(32), ValueType::Float);
        for (result, value) in zip(&product.results, values) {
            let field = self.result.field(u32::from(result.slot.item) * bits, bits);
            machine.write(field, Some(result.slot.lane.into()), value, kind);
        }
    }

    /// A lane needs its own part of C, and the other inputs of nearly all lanes.
    fn trace_reads(&self, machine: &mut Machine) {
        let Some(trace) = machine.trace.as_mut().filter(|trace| trace.is_whole()) else { return };
        for &input in MatrixInput::VARIANTS {
            let places = self.source(input).into_iter().flat_map(|it| it.places().collect_vec());
            for (place, lane) in iproduct!(places, 0..machine.wave.size as u8) {
                let by = (input == MatrixInput::C).then_some(lane.into());
                trace.read(TracedLocation::Register(place.low(32), lane), by);
            }
        }
    }
}

/// A constant scale is a float, of which only the exponent counts. CDNA4 7.2.1.
fn constant(
    product: &MatrixProduct,
    input: MatrixInput,
    operands: &mut Operands,
) -> Result<InputOperand, Unmodelled> {
    let (value, is_scale) = (operands.plain()?, input != MatrixInput::C);
    let format = if is_scale { Some(Format::F32) } else { product.operation.sum.format() };
    // CDNA5 7.12 takes the lower half of an f32 for it, while llc means the upper one.
    let is_bf16 = format == Some(Format::Bf16) && matches!(value, AsmValue::Float(_));
    operands.require(!(is_bf16 && operands.chip.has(Feature::Bf16ConstantsAreF32)))?;
    let kind = format.map_or(ValueType::Bits(32), ValueType::Float);
    let InputOperand::Constant(bits) = operands.input(value, kind)? else {
        return Err(operands.unknown_form());
    };
    Ok(InputOperand::Constant(if is_scale { bits >> 23 } else { bits & mask(kind.bits()) }))
}

fn decode_modifiers(
    operation: &MatrixOperation,
    operands: &mut Operands,
) -> Result<MatrixModifiers, Unmodelled> {
    let number = |operands: &mut Operands, name| {
        u8::try_from(operands.number(name)?.unwrap_or(0))
            .map_err(|_| operands.unknown_modifier(name))
    };
    let list = |operands: &mut Operands, name| {
        operands.list(name, 1).map(|list| list.unwrap_or_default().packed as u8)
    };
    let mut modifiers = MatrixModifiers::default();
    if let MatrixControls::Named { has_formats, scale_block } = operation.controls {
        decode_names(&mut modifiers, has_formats, scale_block.is_some(), operands)?;
    }
    if operation.family != MatrixFamily::Mfma {
        (modifiers.neg_lo, modifiers.neg_hi) =
            (list(operands, "neg_lo")?, list(operands, "neg_hi")?);
        modifiers.clamps = operation.sum.is_integer() && operands.has("clamp");
        if operation.has_half_results() {
            let halves = list(operands, "op_sel")?;
            operands.require(halves & 3 == 0)?;
            modifiers.takes_upper_halves = halves != 0;
        }
        if operation.is_sparse {
            modifiers.index_key = number(operands, "index_key")?;
        }
        return Ok(modifiers);
    }
    modifiers.cbsz = number(operands, "cbsz")?;
    if operation.has_formats() {
        modifiers.blgp = number(operands, "blgp")?;
    } else {
        modifiers.abid = number(operands, "abid")?;
    }
    match operation.controls {
        MatrixControls::Broadcast => modifiers.blgp = number(operands, "blgp")?,
        MatrixControls::Negation => modifiers.blgp = list(operands, "neg")?,
        MatrixControls::ScaledFormats => {
            let (low, high) = (list(operands, "op_sel")?, list(operands, "op_sel_hi")?);
            modifiers.scale_parts = Some([0, 1].map(|it| (high >> it & 1) << 1 | low >> it & 1));
        }
        _ => {}
    }
    Ok(modifiers)
}

/// The modifiers of gfx1250, whose values are names.
fn decode_names(
    modifiers: &mut MatrixModifiers,
    has_formats: bool,
    has_scales: bool,
    operands: &mut Operands,
) -> Result<(), Unmodelled> {
    // They only say what is worth caching.
    operands.has("matrix_a_reuse");
    operands.has("matrix_b_reuse");
    let mut of_sides = |ending: &str, prefix: &str, values: &[&str]| {
        let [a, b] = ["a", "b"].map(|side| {
            let name = format!("matrix_{side}_{ending}");
            let Some(text) = operands.modifier(&name) else { return Ok(0) };
            let place = values.iter().position(|&it| text.strip_prefix(prefix) == Some(it));
            place.map(|it| it as u8).ok_or_else(|| operands.unknown_modifier(&name))
        });
        Ok::<_, Unmodelled>([a?, b?])
    };
    if has_formats {
        let formats = ["FP8", "BF8", "FP6", "BF6", "FP4"];
        [modifiers.cbsz, modifiers.blgp] = of_sides("fmt", "MATRIX_FMT_", &formats)?;
    }
    if has_scales {
        modifiers.scale_parts = Some(of_sides("scale", "MATRIX_SCALE_ROW", &["0", "1"])?);
        modifiers.scale_formats =
            of_sides("scale_fmt", "MATRIX_SCALE_FMT_", &["E8", "E5M3", "E4M3"])?;
    }
    Ok(())
}
