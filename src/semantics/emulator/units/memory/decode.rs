//! Reads the operands of a memory instruction, whose order depends on its family.
//!
//! | Family               | Operands; each instruction has those that it needs        |
//! |----------------------|-----------------------------------------------------------|
//! | scalar               | result, base or resource, offset                          |
//! | buffer               | data and result, index and offset, resource, SGPR offset  |
//! | flat, global, scratch| result, address, data, SGPR base                          |
//! | copy                 | LDS address of a load, address, that of a store, SGPR base|
//! | LDS                  | result, address, data, second data                        |

use super::address::{AddressOperands, BufferOperands, OffsetScale};
use super::{MemoryInstruction, field_of, loaded_field};
use crate::isa::Feature;
use crate::isa::memory_model::CachePolicy;
use crate::isa::operation::{
    AddressMode, CopyDirection, MemoryAction, MemoryOperation, RegisterPart,
};
use crate::languages::assembly::operand::AsmValue;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::UseKind;
use crate::semantics::emulator::units::operands::Operands;

const ABSENT: InputOperand = InputOperand::Constant(0);

impl MemoryInstruction {
    pub fn decode(
        operation: &MemoryOperation,
        operands: &mut Operands,
    ) -> Result<Self, Unmodelled> {
        let MemoryOperation { family, element, .. } = *operation;
        let is_local = family.is_local();
        let action = if is_local { operation.action } else { modified(operation, operands) };
        if matches!(action, MemoryAction::LoadIntoLds | MemoryAction::Count(_))
            || family == AddressMode::LocalByLane
            || (is_local && operands.chip.has(Feature::LdsLimitInM0))
        {
            operands.implicit(PhysReg::M0, 32, UseKind::Read);
        }
        let mut transfer = Self {
            action,
            element,
            addressing: AddressOperands::LocalByLane,
            keeps_null_stores: false,
            scale: OffsetScale::BYTES,
            offsets: [None; 2],
            data: [None; 2],
            result: None,
            policy: if is_local { CachePolicy::empty() } else { operands.cache_policy() },
        };
        transfer.offsets = match family {
            AddressMode::LocalPair(stride) => {
                let unit = i64::from(stride * element.bytes);
                [offset(operands, "offset0")?, offset(operands, "offset1")?]
                    .map(|it| Some(it * unit))
            }
            _ => [Some(offset(operands, "offset")?), None],
        };
        transfer.addressing = match family {
            AddressMode::Scalar | AddressMode::ScalarBuffer => transfer.scalar(family, operands)?,
            AddressMode::Buffer | AddressMode::FormattedBuffer => {
                transfer.buffer(family, operands)?
            }
            AddressMode::Flat | AddressMode::Global | AddressMode::Scratch => {
                transfer.flat(family, operands)?
            }
            AddressMode::Local | AddressMode::LocalPair(_) | AddressMode::LocalByLane => {
                transfer.local(family, operands)?
            }
        };
        Ok(transfer)
    }

    fn has_result(&self) -> bool {
        matches!(
            self.action,
            MemoryAction::Load
                | MemoryAction::Atomic { returns: true, .. }
                | MemoryAction::Count(_)
        )
    }

    /// How many elements it takes from registers for one address.
    pub(super) fn data_count(&self) -> u32 {
        match self.action {
            MemoryAction::Store => 1,
            MemoryAction::Atomic { update, .. } => 1 + u32::from(update.has_two_operands()),
            _ => 0,
        }
    }

    fn take_result(&mut self, operands: &mut Operands, elements: u32) -> Result<(), Unmodelled> {
        if self.has_result() {
            let words = self.element.transposition.map_or(elements * self.element.words(), |it| {
                it.results(operands.wave_size) as u32 * u32::from(it.bits) / 32
            });
            let first = operands.vector(words, UseKind::Written)?;
            operands.narrow(loaded_field(self.element, first, operands.chip).0);
            self.result = Some(first);
        }
        Ok(())
    }

    /// Outside LDS, both operands of an atomic lie in one range of registers.
    fn take_data(&mut self, operands: &mut Operands) -> Result<(), Unmodelled> {
        let (count, words) = (self.data_count(), self.element.words());
        if count > 0 {
            let first = operands.vector(count * words, UseKind::Read)?;
            operands.narrow(field_of(self.element, first));
            self.data = [Some(first), (count == 2).then(|| first.plus(words))];
        }
        Ok(())
    }

    fn take_scale(&mut self, operands: &mut Operands) {
        if operands.chip.has(Feature::ScaleOffset) && operands.has("scale_offset") {
            self.scale.factor = self.element.bytes as u8;
        }
    }

    fn scalar(
        &mut self,
        family: AddressMode,
        operands: &mut Operands,
    ) -> Result<AddressOperands, Unmodelled> {
        self.result = Some(operands.scalar(self.element.words(), UseKind::Written)?);
        let base =
            operands.scalar(if family == AddressMode::Scalar { 2 } else { 4 }, UseKind::Read)?;
        let is_immediate = match operands.peek(0) {
            Some(AsmValue::Name(text)) => text.starts_with('-'),
            value => matches!(value, Some(AsmValue::Integer(_))),
        };
        let offset = if is_immediate {
            let unit = if operands.chip.has(Feature::ScalarOffsetsInWords) { 4 } else { 1 };
            operands.require(self.offsets[0] == Some(0))?;
            self.offsets[0] = Some(operands.immediate()?.wrapping_mul(unit));
            ABSENT
        } else {
            operands.uniform(32)?
        };
        Ok(match family {
            AddressMode::Scalar => {
                self.take_scale(operands);
                AddressOperands::Scalar { base: InputOperand::Field(base.low(64)), offset }
            }
            _ => AddressOperands::ScalarBuffer { resource: base, offset },
        })
    }

    fn buffer(
        &mut self,
        family: AddressMode,
        operands: &mut Operands,
    ) -> Result<AddressOperands, Unmodelled> {
        // It adds a word to the result.
        if operands.has("tfe") {
            return Err(operands.unknown_modifier("tfe"));
        }
        if self.action != MemoryAction::LoadIntoLds {
            operands.encoded_as_result();
        }
        self.take_data(operands)?;
        match self.data[0] {
            Some(data) if self.has_result() => {
                self.result =
                    Some(operands.implicit(data, 8 * self.element.bytes, UseKind::Written).place);
            }
            _ => self.take_result(operands, 1)?,
        }
        // Before LLVM 15, a load into LDS names a register that it does not write.
        if self.action == MemoryAction::LoadIntoLds && operands.remaining() == 4 {
            operands.plain()?;
        }
        let has_pointer = operands.chip.has(Feature::Addr64) && operands.has("addr64");
        let [has_index, has_offset] = ["idxen", "offen"].map(|it| !has_pointer && operands.has(it));
        let words = 2 * u32::from(has_pointer) + u32::from(has_index) + u32::from(has_offset);
        let address = optional_vector(operands, words)?;
        Ok(AddressOperands::Buffer(BufferOperands {
            pointer: has_pointer.then_some(address),
            index: has_index.then(|| address.part(0, 32)),
            offset: if has_offset { address.part(32 * (words - 1), 32) } else { ABSENT },
            resource: operands.scalar(4, UseKind::Read)?,
            soffset: operands.uniform(32)?,
            uses_format: family == AddressMode::FormattedBuffer,
        }))
    }

    fn flat(
        &mut self,
        family: AddressMode,
        operands: &mut Operands,
    ) -> Result<AddressOperands, Unmodelled> {
        self.take_result(operands, 1)?;
        if self.action == MemoryAction::Copy(CopyDirection::IntoLds) {
            operands.encoded_as_result();
            self.data[0] = Some(operands.vector(1, UseKind::Read)?);
        }
        let is_off = |ahead| operands.peek(ahead) == Some(AsmValue::Name("off"));
        let last = operands.remaining().saturating_sub(1);
        let has_base = match family {
            AddressMode::Flat => {
                operands.chip.has(Feature::FlatScalarBase)
                    && last > usize::from(self.data_count() > 0)
            }
            _ => !is_off(last),
        };
        let words = match family {
            AddressMode::Scratch => u32::from(!is_off(0)),
            _ => 2 - u32::from(has_base),
        };
        let offset = optional_vector(operands, words)?;
        self.take_data(operands)?;
        if self.action == MemoryAction::Copy(CopyDirection::OutOfLds) {
            self.data[0] = Some(operands.vector(1, UseKind::Read)?);
        }
        if words == 1 {
            self.take_scale(operands);
            self.scale.is_signed = operands.chip.has(Feature::SignedGlobalOffsets);
        }
        Ok(match family {
            AddressMode::Flat => {
                let base = if has_base { optional_base(operands, 64)? } else { ABSENT };
                AddressOperands::Flat { base, offset }
            }
            AddressMode::Global => {
                AddressOperands::Global { base: optional_base(operands, 64)?, offset }
            }
            _ => AddressOperands::Scratch { base: optional_base(operands, 32)?, offset },
        })
    }

    fn local(
        &mut self,
        family: AddressMode,
        operands: &mut Operands,
    ) -> Result<AddressOperands, Unmodelled> {
        let addresses = 1 + u32::from(self.offsets[1].is_some());
        self.take_result(operands, addresses)?;
        let addressing = match family {
            AddressMode::LocalByLane => {
                operands.absent_sources = 1;
                AddressOperands::LocalByLane
            }
            _ => AddressOperands::Local { offset: optional_vector(operands, 1)? },
        };
        for index in 0..(addresses * self.data_count()) as usize {
            let first = operands.vector(self.element.words(), UseKind::Read)?;
            operands.narrow(field_of(self.element, first));
            self.data[index] = Some(first);
        }
        Ok(addressing)
    }
}

/// What the row's action is under the instruction's modifiers.
fn modified(operation: &MemoryOperation, operands: &mut Operands) -> MemoryAction {
    if !operands.has_modifiers() {
        return operation.action;
    }
    let MemoryOperation { family, element, action } = *operation;
    let reaches_lds = element.part == RegisterPart::Whole
        && (element.bytes <= 4
            || (element.bytes >= 12 && operands.chip.has(Feature::WideLoadsToLds)))
        && match family {
            AddressMode::Buffer => operands.chip.has(Feature::BufferLoadsToLds),
            AddressMode::Global | AddressMode::Scratch => {
                operands.chip.has(Feature::GlobalLoadsToLds)
            }
            _ => false,
        };
    match action {
        MemoryAction::Load if reaches_lds && operands.has("lds") => MemoryAction::LoadIntoLds,
        MemoryAction::Atomic { update, .. } => {
            let hint = operands.modifier("th").unwrap_or_default();
            let returns = operands.has("glc") || operands.has("sc0") || hint.ends_with("_RETURN");
            MemoryAction::Atomic { update, returns }
        }
        _ => action,
    }
}

fn offset(operands: &mut Operands, name: &str) -> Result<i64, Unmodelled> {
    let offset = i32::try_from(operands.number(name)?.unwrap_or(0));
    offset.map(i64::from).map_err(|_| operands.unknown_modifier(name))
}

/// With no words, the operand is `off`.
fn optional_vector(operands: &mut Operands, words: u32) -> Result<InputOperand, Unmodelled> {
    if words == 0 {
        let is_off = operands.is_off();
        return operands.require(is_off).map(|()| ABSENT);
    }
    Ok(InputOperand::Field(operands.vector(words, UseKind::Read)?.low(32 * words)))
}

fn optional_base(operands: &mut Operands, bits: u32) -> Result<InputOperand, Unmodelled> {
    if operands.is_off() {
        return Ok(ABSENT);
    }
    Ok(InputOperand::Field(operands.scalar(bits / 32, UseKind::Read)?.low(bits)))
}
