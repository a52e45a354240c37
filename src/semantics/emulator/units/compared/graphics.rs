//! The operands of exports, and of the instructions that interpolate a pixel's attributes.

use super::word::{Delivery, OperandWord, QuadLane, ResultField};
use super::{ComparedInstruction, EffectPart, m0};
use crate::isa::Queue;
use crate::isa::alu::ValueType;
use crate::isa::effect::{
    EffectOperation, ExportTarget, Interpolation, InterpolationStep, ParameterSource,
};
use crate::isa::float::Format;
use crate::languages::assembly::operand::{AsmOperand, Half};
use crate::semantics::Unmodelled;
use crate::semantics::effects::EffectRequest;
use crate::semantics::emulator::state::registers::RegisterBits;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::operands::Operands;
use crate::semantics::emulator::units::wait::Wait;

impl ComparedInstruction {
    /// `exp mrt0 v0, off, v1, v2 done`. A compressed export has two halves in each register, and
    /// the listing names that register for both of their channels.
    pub(super) fn export(
        &mut self,
        operands: &mut Operands,
    ) -> Result<Vec<EffectPart>, Unmodelled> {
        let text = operands.take_text();
        let words: Vec<_> = text.split([' ', '\t', ',']).filter(|it| !it.is_empty()).collect();
        let Some((&[target, ref sources @ ..], modifiers)) = words.split_first_chunk::<5>() else {
            return Err(operands.unknown_form());
        };
        let known = ["done", "vm", "compr", "row_en"];
        if let Some(unknown) = modifiers.iter().find(|it| !known.contains(it)) {
            return Err(operands.unknown_modifier(unknown));
        }
        let [is_done, has_valid_mask, is_compressed, has_row] =
            known.map(|it| modifiers.contains(&it));
        let target = ExportTarget::parse(target).ok_or_else(|| operands.unknown_operand(target))?;
        let mut channels: [Vec<_>; 4] = Default::default();
        for (channel, &source) in channels.iter_mut().zip(sources).filter(|it| *it.1 != "off") {
            let register = operands.place(AsmOperand::parse(source).value, 1, UseKind::Read)?;
            operands.require(register.is_vector())?;
            self.data.push(Use::new(register, 1, UseKind::Read));
            let bits = if is_compressed { 16 } else { 32 };
            channel
                .extend((0..32 / bits).map(|it| OperandWord::of(register.field(it * bits, bits))));
        }
        let (row, target) = (has_row.then(|| m0(operands)), (target, operands.chip));
        Ok(vec![EffectRequest::export(target, [is_done, has_valid_mask], channels, row).into()])
    }

    pub(super) fn interpolation(
        &mut self,
        of: Interpolation,
        operands: &mut Operands,
    ) -> Result<Vec<EffectPart>, Unmodelled> {
        let selection = operands.list("op_sel", 1)?.unwrap_or_default();
        let is_last_on_halves = of.is_half && of.step == InterpolationStep::Second;
        let format = if is_last_on_halves { Format::F16 } else { Format::F32 };
        let field = destination(operands, format.bits(), selection.bit(3))?;
        let delivery =
            if operands.has("clamp") { Delivery::Clamped(format) } else { Delivery::Whole };
        let result = ResultField { field, byte: 0, delivery };
        if of.parameters != ParameterSource::Quad {
            return from_lds(of, result, operands);
        }
        let outstanding = operands.number("wait_exp")?.unwrap_or(0);
        self.wait = Some(Wait::until(Queue::Export, outstanding, operands.chip));
        let bits = if of.is_half { 16 } else { 32 };
        let is_first = of.step == InterpolationStep::First;
        let slope = source(operands, bits, selection.bit(0))?;
        let slope = slope.in_lane(QuadLane::Fixed(if is_first { 1 } else { 2 }));
        let weight = source(operands, 32, false)?;
        let base = match is_first {
            true => source(operands, bits, selection.bit(2))?.in_lane(QuadLane::Fixed(0)),
            false => source(operands, 32, false)?,
        };
        let request = EffectRequest::interpolation(of, &[], vec![slope, weight, base]);
        Ok(vec![EffectPart::giving(request, result)])
    }
}

/// RDNA2 12.11. The second step of an f32 adds to its own destination.
fn from_lds(
    of: Interpolation,
    result: ResultField,
    operands: &mut Operands,
) -> Result<Vec<EffectPart>, Unmodelled> {
    let (mut parts, mut words) = (Vec::new(), vec![m0(operands)]);
    let selector = if of.step == InterpolationStep::Move {
        let name = operands.name()?;
        let number = ["p10", "p20", "p0"].iter().position(|&own| own == name);
        number.ok_or_else(|| operands.unknown_operand(name))? as u32
    } else {
        words.push(source(operands, 32, false)?);
        (of.is_half && operands.has("high")).into()
    };
    let (attribute, channel) = attribute(operands)?;
    match (of.step, of.is_half) {
        (InterpolationStep::Second, false) => {
            words.push(OperandWord::of(operands.implicit(result.field.place, 32, UseKind::Read)));
        }
        (InterpolationStep::First, true) if of.parameters == ParameterSource::Lds => {
            parts.push(EffectRequest::parameter_zero(attribute, channel, words[0]).into());
            words.push(OperandWord::EARLIER_ANSWER);
        }
        (_, true) => words.push(source(operands, 32, false)?),
        (_, false) => {}
    }
    let request = EffectRequest::interpolation(of, &[attribute, channel, selector], words);
    parts.push(EffectPart::giving(request, result));
    Ok(parts)
}

/// RDNA3 12.2.1 and 12.4. Its waits for the ALU are not checked.
pub(super) fn load_from_lds(
    operation: EffectOperation,
    operands: &mut Operands,
) -> Result<Vec<EffectPart>, Unmodelled> {
    let result = ResultField::new(operands.vector(1, UseKind::Written)?.low(32), 0);
    for wait in ["wait_vdst", "wait_va_vdst", "wait_vm_vsrc"] {
        operands.modifier(wait);
    }
    if operation == EffectOperation::LoadDirect {
        return Ok(vec![EffectPart::giving(EffectRequest::direct_load(m0(operands)), result)]);
    }
    let (attribute, channel) = attribute(operands)?;
    let request = EffectRequest::parameters(attribute, channel, m0(operands));
    Ok(vec![EffectPart::giving(request, ResultField { delivery: Delivery::ByLane, ..result })])
}

/// `attr2.y` is attribute 2 and channel 1.
fn attribute(operands: &mut Operands) -> Result<(u32, u32), Unmodelled> {
    let name = operands.name()?;
    let parse = || {
        let (number, channel) = name.strip_prefix("attr")?.split_once('.')?;
        let channel = ["x", "y", "z", "w"].iter().position(|&own| own == channel)?;
        Some((number.parse().ok()?, channel as u32))
    };
    parse().ok_or_else(|| operands.unknown_operand(name))
}

/// The lowest bit of a half that `op_sel` or the register's name may put in the upper part.
fn lowest_bit(operand: &AsmOperand, bits: u32, is_selected: bool) -> u32 {
    let is_named = operand.register().is_some_and(|it| it.half == Some(Half::High));
    if bits == 16 && (is_selected || is_named) { 16 } else { 0 }
}

fn destination(
    operands: &mut Operands,
    bits: u32,
    is_high: bool,
) -> Result<RegisterBits, Unmodelled> {
    let operand = operands.take()?;
    let register = operands.place(operand.value, 1, UseKind::Written)?;
    operands.require(register.is_vector())?;
    let field = register.field(lowest_bit(&operand, bits, is_high), bits);
    operands.narrow(field);
    Ok(field)
}

fn source(operands: &mut Operands, bits: u32, is_high: bool) -> Result<OperandWord, Unmodelled> {
    let operand = operands.take()?;
    let format = if bits == 16 { Format::F16 } else { Format::F32 };
    let input = operands.input(operand.value, ValueType::Float(format))?;
    let input = input.part(lowest_bit(&operand, bits, is_high), bits);
    Ok(OperandWord::new(input).signed(bits, [operand.abs, operand.neg]))
}
