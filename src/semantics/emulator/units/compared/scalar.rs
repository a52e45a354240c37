//! The operands of what a wave does as a whole: messages, clocks, hardware registers, and the
//! instructions that reach the global data share.

use super::word::{Delivery, OperandWord, ResultField};
use super::{EffectPart, cache_bits, descriptor, m0};
use crate::isa::effect::{BarrierStep, EffectOperation, HardwareField, Message, WORKGROUP_BARRIER};
use crate::isa::operation::{AluOperation, ControlOperation};
use crate::isa::{Chip, Class};
use crate::languages::assembly::operand::{AsmValue, arguments};
use crate::semantics::Unmodelled;
use crate::semantics::effects::EffectRequest;
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::UseKind;
use crate::semantics::emulator::units::operands::Operands;

fn message(value: AsmValue, chip: Chip) -> Option<Message> {
    match value {
        AsmValue::Integer(bits) => Some(Message::new(bits.cast_unsigned(), chip)),
        AsmValue::Name(text) => Message::parse(arguments(text, "sendmsg")?, chip),
        _ => None,
    }
}

fn hardware_field(value: AsmValue, chip: Chip) -> Option<HardwareField> {
    match value {
        AsmValue::Integer(bits) => Some(HardwareField::new(bits.cast_unsigned())),
        AsmValue::Name(text) => {
            HardwareField::parse(&Vec::from_iter(arguments(text, "hwreg")?), chip)
        }
        _ => None,
    }
}

/// For a message, a barrier or a hardware register that has no meaning within the wave.
pub(super) fn beyond_the_wave(
    control: ControlOperation,
    operands: &Operands,
) -> Option<EffectOperation> {
    let chip = operands.chip;
    let is_beyond = |at| Some(!hardware_field(operands.peek(at)?, chip)?.steers_the_wave(chip));
    let other_barrier = |step| match operands.peek(0)? {
        AsmValue::Integer(it) if it as i16 != WORKGROUP_BARRIER => {
            Some(EffectOperation::Barrier(step))
        }
        _ => None,
    };
    match control {
        ControlOperation::Message => (!message(operands.peek(0)?, chip)?.frees_vgprs(chip))
            .then_some(EffectOperation::SendMessage { halts: false }),
        ControlOperation::SignalBarrier { tells_first: false } => {
            other_barrier(BarrierStep::Signal)
        }
        ControlOperation::WaitForBarrier => other_barrier(BarrierStep::Wait),
        ControlOperation::GetRegister => is_beyond(1)?.then_some(EffectOperation::GetRegister),
        ControlOperation::SetRegister => is_beyond(0)?.then_some(EffectOperation::SetRegister),
        _ => None,
    }
}

/// For a scalar move from the one source that changes by itself.
pub(super) fn of_move(operation: &AluOperation, operands: &Operands) -> Option<EffectOperation> {
    let is_read = matches!(operands.peek(1), Some(AsmValue::Name("src_pops_exiting_wave_id")));
    (is_read && operation.is_scalar && operation.class == Class::Move)
        .then_some(EffectOperation::ReadExitingWave)
}

fn take<T>(
    operands: &mut Operands,
    parse: fn(AsmValue, Chip) -> Option<T>,
) -> Result<T, Unmodelled> {
    parse(operands.plain()?, operands.chip).ok_or_else(|| operands.unknown_form())
}

pub(super) fn decode(
    operation: EffectOperation,
    operands: &mut Operands,
) -> Result<Vec<EffectPart>, Unmodelled> {
    let reply = |operands: &mut Operands, words| {
        Ok(ResultField::words(operands.scalar(words, UseKind::Written)?, words))
    };
    Ok(vec![match operation {
        EffectOperation::SendMessage { halts } => {
            EffectRequest::message(take(operands, message)?, halts, m0(operands)).into()
        }
        EffectOperation::AskByMessage(words) => EffectPart {
            results: reply(operands, words)?,
            request: EffectRequest::question(take(operands, message)?, words),
        },
        EffectOperation::ReadClock(clock) => {
            EffectPart { results: reply(operands, 2)?, request: EffectRequest::clock(clock) }
        }
        EffectOperation::GetRegister => {
            let (result, field) = (reply(operands, 1)?[0], take(operands, hardware_field)?);
            // No access violates anything here, so llc's loop around a global wave sync runs once.
            let bits = if field == HardwareField::MEMORY_VIOLATION { 0 } else { field.bits.into() };
            let result = ResultField { delivery: Delivery::Extended(bits), ..result };
            EffectPart::giving(EffectRequest::hardware_register(field, None), result)
        }
        EffectOperation::SetRegister => {
            let (field, value) = (take(operands, hardware_field)?, operands.uniform(32)?);
            if field == HardwareField::MEMORY_VIOLATION {
                return Ok(Vec::new());
            }
            let value = OperandWord::new(value).truncated(field.bits.into());
            EffectRequest::hardware_register(field, Some(value)).into()
        }
        EffectOperation::ReadExitingWave => {
            let results = reply(operands, 1)?;
            operands.name()?;
            EffectPart { request: EffectRequest::exiting_wave(), results }
        }
        EffectOperation::Barrier(step) => {
            let results = if step == BarrierStep::State { reply(operands, 1)? } else { Vec::new() };
            let number = (step != BarrierStep::Leave).then(|| operands.uniform(32)).transpose()?;
            let number = number.map(|it| OperandWord::new(it).truncated(16));
            EffectPart { request: EffectRequest::barrier(step, number), results }
        }
        EffectOperation::CopyTensor { is_load } => {
            let mut words = Vec::new();
            while operands.peek(0).is_some() {
                words.extend(descriptor(operands)?);
            }
            EffectRequest::tensor(is_load, cache_bits(operands)?, words).into()
        }
        EffectOperation::AllocateVgprs => {
            let count = OperandWord::new(operands.uniform(32)?);
            let field = operands.implicit(PhysReg::SCC, 1, UseKind::Written);
            let result = ResultField { field, byte: 0, delivery: Delivery::Extended(1) };
            EffectPart::giving(EffectRequest::vgprs(count), result)
        }
        EffectOperation::WaveSync { name, has_value } => wave_sync(name, has_value, operands)?,
        _ => {
            let result = ResultField::new(operands.vector(1, UseKind::Written)?.low(32), 0);
            let value = OperandWord::of(operands.vector(1, UseKind::Read)?.low(32));
            let (offset, is_global) =
                (operands.number("offset")?.unwrap_or(0), operands.has("gds"));
            operands.require(is_global)?;
            EffectPart::giving(
                EffectRequest::ordered_count(offset as u32, m0(operands), value),
                result,
            )
        }
    }])
}

/// The number of its resource is six bits of M0 plus its offset. RDNA3 13.4.4.
fn wave_sync(
    name: &str,
    has_value: bool,
    operands: &mut Operands,
) -> Result<EffectPart, Unmodelled> {
    let value = has_value.then(|| operands.vector(1, UseKind::Read)).transpose()?;
    // Without an operand before them, its modifiers look like operands.
    let text = operands.take_text();
    let modifiers: Vec<_> = text.split_whitespace().skip(has_value.into()).collect();
    let offset = match modifiers[..] {
        ["gds"] => Some(0),
        [offset, "gds"] => offset.strip_prefix("offset:").and_then(|it| it.parse().ok()),
        _ => None,
    };
    let offset = offset.ok_or_else(|| operands.unknown_form())?;
    m0(operands);
    let resource = OperandWord::of(PhysReg::M0.field(16, 6)).plus(offset).truncated(6);
    let value = value.map(|register| OperandWord::of(register.low(32)));
    Ok(EffectRequest::wave_sync(name, resource, value).into())
}
