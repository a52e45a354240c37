//! The operands of a buffer access that converts its data, or that gives a status with it.

use super::word::{ComponentLayout, Delivery, OperandWord, ResultField};
use super::{ComparedInstruction, EffectPart, cache_bits, descriptor, vector_range};
use crate::isa::effect::{BufferFormat, ConvertingAccess, EffectOperation, FormatSource};
use crate::isa::operation::{AddressMode, MemoryAction, MemoryOperation, RegisterPart};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{BufferForm, BufferPlace, EffectRequest};
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::operands::Operands;

/// An ordinary load with the modifier `tfe`.
pub(super) fn with_status(load: MemoryOperation, operands: &Operands) -> Option<EffectOperation> {
    let MemoryOperation { family, action, element } = load;
    let source = match family {
        AddressMode::Buffer => FormatSource::Raw(element.piece()),
        AddressMode::FormattedBuffer => FormatSource::Resource,
        _ => return None,
    };
    let (components, part) = (element.words(), element.part);
    let is_plain =
        action == MemoryAction::Load && part == RegisterPart::Whole && !element.is_signed;
    (is_plain && operands.mentions("tfe")).then_some(EffectOperation::Converting(
        ConvertingAccess { is_store: false, source, components, part },
    ))
}

impl ComparedInstruction {
    pub(super) fn converting(
        &mut self,
        access: ConvertingAccess,
        operands: &mut Operands,
    ) -> Result<Vec<EffectPart>, Unmodelled> {
        let (chip, mut format) = (operands.chip, None);
        if access.source == FormatSource::Instruction {
            let parsed = BufferFormat::parse(operands.modifier("format"), chip);
            format = Some(parsed.ok_or_else(|| operands.unknown_modifier("format"))?);
        }
        let reports_fault = !access.is_store && operands.has("tfe");
        let form = BufferForm { access, format, policy: cache_bits(operands)?, reports_fault };
        let layout = ComponentLayout::new(access.part != RegisterPart::Whole, chip);
        let words = layout.words(access.components);
        let role = if access.is_store { UseKind::Read } else { UseKind::Written };
        let (first, count) = vector_range(operands, words + u32::from(reports_fault), role)?;
        self.data.extend(access.is_store.then(|| Use::new(first, count as u16, role)));
        let (place, offset) = place(operands)?;
        let component = |number| {
            let of = form.component(number, chip);
            let field = match access.part {
                RegisterPart::High => first.field(16, 16),
                _ => layout.field(first, number),
            };
            let value = access.is_store.then(|| OperandWord::of(field));
            let request = EffectRequest::buffer(&of, place.clone(), offset.plus(of.offset), value);
            let delivery = match access.source {
                FormatSource::Raw(bytes) => Delivery::Extended(8 * bytes),
                _ => Delivery::Whole,
            };
            let loaded =
                (!access.is_store).then_some(ResultField { field, byte: of.byte, delivery });
            let status =
                (reports_fault && number == 0).then(|| ResultField::status(first.plus(words)));
            EffectPart { request, results: loaded.into_iter().chain(status).collect() }
        };
        Ok((0..access.components).map(component).collect())
    }
}

/// With the sum of the register's offset and the instruction's.
fn place(operands: &mut Operands) -> Result<(BufferPlace<OperandWord>, OperandWord), Unmodelled> {
    let [is_indexed, has_offset] = ["idxen", "offen"].map(|name| operands.has(name));
    let (mut index, mut offset) = (OperandWord::ZERO, OperandWord::ZERO);
    match u32::from(is_indexed) + u32::from(has_offset) {
        0 if operands.is_off() => {}
        words => {
            let first = operands.vector(words, UseKind::Read)?;
            if is_indexed {
                index = OperandWord::of(first.low(32));
            }
            if has_offset {
                offset = OperandWord::of(first.plus(words - 1).low(32));
            }
        }
    }
    let (resource, scalar_offset) =
        (descriptor(operands)?, OperandWord::new(operands.uniform(32)?));
    operands.require(resource.len() == 4)?;
    let offset = offset.plus(operands.number("offset")?.unwrap_or(0) as u32);
    Ok((BufferPlace { resource, index, scalar_offset, is_indexed }, offset))
}
