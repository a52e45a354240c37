//! Memory instructions, whose operands MIR has in another order than assembly, and the stack.
//!
//! | Family        | Operands in MIR, after any result                                     |
//! |---------------|-----------------------------------------------------------------------|
//! | scalar        | base or resource, offset in an SGPR, constant offset                  |
//! | buffer        | data, index and offset, resource, offset in an SGPR, constant offset  |
//! | flat, global  | address, data, scalar base, offset; a load has the base first         |
//! | scratch       | data, address, scalar base, offset                                    |
//! | LDS           | address, data, second data, offsets, `gds`                            |
//!
//! A typed buffer has its format after those, and all but LDS then have a cache policy.

use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated, step_on};
use crate::isa::effect::{CacheBits, ConvertingAccess, FormatSource};
use crate::isa::memory_model::AccessKind;
use crate::isa::opcode::{OpcodeSuffixes, PseudoStep, TargetOpcode};
use crate::isa::operation::{AddressMode, MemoryAction, MemoryOperation};
use crate::languages::mir::{MirInstruction, MirOperand, RegisterFile, RegisterSpan, WordRange};
use crate::semantics::Unmodelled;
use crate::semantics::buffer::Resource;
use crate::semantics::mir::{unknown_form, unknown_opcode};
use crate::support::bits::mask;

/// Where a function that is not called has its scratch memory. Any address would do.
const SCRATCH_BASE: u64 = 0x7e_fff0_0000;

/// Of a cache policy on gfx1250. LLVM's `CPol::SCAL`.
const SCALE_OFFSET: i64 = 1 << 11;

/// The operands of one instruction, which are taken in turn.
struct MemoryOperands<'i, 't> {
    mir: &'i MirInstruction<'t>,
    next: usize,
    written: Vec<AsmTerm>,
    modifiers: String,
}

impl<'t> MemoryOperands<'_, 't> {
    fn take(&mut self, lowerer: &mut Lowerer<'_, 't>) -> Translated<AsmTerm> {
        self.next += 1;
        lowerer.operand(self.mir, self.next - 1)
    }

    fn vector(&mut self, lowerer: &mut Lowerer<'_, 't>) -> Translated<AsmTerm> {
        let term = self.take(lowerer)?;
        lowerer.in_file(RegisterFile::Vector, term, 32).map(AsmTerm::In)
    }

    fn scalar(&mut self, lowerer: &mut Lowerer<'_, 't>) -> Translated<AsmTerm> {
        let term = self.take(lowerer)?;
        lowerer.in_file(RegisterFile::Scalar, term, 32).map(AsmTerm::In)
    }

    fn number(&mut self) -> Translated<i64> {
        self.next += 1;
        let found = self.mir.operands.get(self.next - 1).and_then(MirOperand::immediate);
        found.ok_or_else(|| unknown_form(self.mir))
    }

    fn offset(&mut self, name: &str) -> Translated<()> {
        let offset = self.number()?;
        self.modifiers += &format!(" {name}:{offset}");
        Ok(())
    }
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn transfer(
        &mut self,
        opcode: &TargetOpcode,
        operation: &MemoryOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        self.access(opcode, (operation.family, operation.action), false, mir)
    }

    pub(super) fn converting_transfer(
        &mut self,
        opcode: &TargetOpcode,
        access: ConvertingAccess,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        let action = if access.is_store { MemoryAction::Store } else { MemoryAction::Load };
        let is_typed = access.source == FormatSource::Instruction;
        self.access(opcode, (AddressMode::FormattedBuffer, action), is_typed, mir)
    }

    fn access(
        &mut self,
        opcode: &TargetOpcode,
        (family, action): (AddressMode, MemoryAction),
        is_typed: bool,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        let result = mir.results.first().map(|_| self.result(mir, 0)).transpose()?;
        let is_scalar = matches!(family, AddressMode::Scalar | AddressMode::ScalarBuffer);
        // A copy would not wait for the load. So only a virtual half gets a word of its own.
        let half = result.filter(|it| it.bits() == 16 && it.number.is_none());
        let into_half = half.and_then(|it| {
            let is_upper = !it.span.range.first_bit.is_multiple_of(32);
            TargetOpcode::loading_half(mir.opcode, is_upper, self.options.subtarget.chip)
        });
        let (opcode, result) = match &into_half {
            Some(opcode) => (opcode, result.map(|it| it.word(0))),
            None => (opcode, result),
        };
        let needs_own = |it: Location| it.bits() == 16 || it.is_vector() == is_scalar;
        let loaded = result.map(|it| match needs_own(it) {
            true if is_scalar => self.code.register(RegisterFile::Scalar, it.bits()),
            true => self.code.register(RegisterFile::Vector, it.bits().max(32)),
            false => it,
        });
        let written = Vec::from_iter(loaded.map(AsmTerm::In));
        let mut operands = MemoryOperands { mir, next: 0, written, modifiers: String::new() };
        let has_data = matches!(action, MemoryAction::Store | MemoryAction::Atomic { .. });
        match family {
            _ if matches!(action, MemoryAction::Count(_)) => {
                return Err(unknown_opcode(mir));
            }
            AddressMode::Scalar | AddressMode::ScalarBuffer => {
                self.scalar_address(opcode, &mut operands)?
            }
            AddressMode::Buffer | AddressMode::FormattedBuffer => {
                self.buffer_address(opcode, has_data, &mut operands)?;
                if is_typed {
                    operands.offset("format")?;
                }
            }
            AddressMode::Flat | AddressMode::Global => {
                self.flat_address(opcode, family, has_data, &mut operands)?;
            }
            AddressMode::Scratch => self.scratch_address(opcode, has_data, &mut operands)?,
            AddressMode::Local | AddressMode::LocalPair(_) => {
                self.local_address(family, &mut operands)?
            }
            _ => return Err(unknown_opcode(mir)),
        }
        // A load of a half keeps the rest of the register that follows its immediates.
        if let Some((tied, to)) =
            mir.operands[operands.next..].iter().find(|it| it.register().is_some()).zip(loaded)
        {
            self.term(tied).and_then(|old| self.copy(to, old))?;
        }
        if opcode.suffixes.contains(OpcodeSuffixes::INTO_LDS) {
            operands.modifiers += " lds";
        }
        if let Some(to) = loaded.filter(|_| opcode.suffixes.contains(OpcodeSuffixes::TFE)) {
            self.prepare_for_status(to, mir)?;
            operands.modifiers += " tfe";
        }
        if !family.is_local() {
            self.cache_policy((family, action), &mut operands)?;
        }
        self.code.push(opcode, operands.written, operands.modifiers);
        result.zip(loaded).map_or(Ok(()), |(to, loaded)| self.copy(to, loaded.into()))
    }

    /// An atomic gives a value only if its policy says so, and its opcode has a result.
    fn cache_policy(
        &self,
        (family, action): (AddressMode, MemoryAction),
        operands: &mut MemoryOperands<'_, 't>,
    ) -> Translated<()> {
        let (chip, bits) = (self.options.subtarget.chip, operands.number().unwrap_or(0));
        let (policy, has_result) =
            (CacheBits::new(bits as u64, chip), !operands.mir.results.is_empty());
        let (kind, policy) = match action {
            MemoryAction::Atomic { .. } if has_result => (AccessKind::Update, policy),
            MemoryAction::Atomic { .. } => (AccessKind::Update, policy.of_atomic()),
            MemoryAction::Store => (AccessKind::Store, policy),
            _ => (AccessKind::Load, policy),
        };
        let names_result = has_result && family != AddressMode::Buffer;
        if kind == AccessKind::Update && names_result && !policy.returns() {
            operands.written.remove(0);
        }
        operands.modifiers +=
            &policy.modifiers(chip, kind).ok_or_else(|| unknown_form(operands.mir))?;
        if bits & SCALE_OFFSET != 0 {
            operands.modifiers += " scale_offset";
        }
        Ok(())
    }

    fn scalar_address(
        &mut self,
        opcode: &TargetOpcode,
        operands: &mut MemoryOperands<'_, 't>,
    ) -> Translated<()> {
        let base = operands.scalar(self)?;
        let offset = match opcode.suffixes.contains(OpcodeSuffixes::OFFSET_IN_SGPR) {
            true => operands.scalar(self)?,
            false => operands.number()?.into(),
        };
        operands.written.extend([base, offset]);
        match opcode.suffixes.contains(OpcodeSuffixes::OFFSET_IN_SGPR | OpcodeSuffixes::IMMEDIATE) {
            true => operands.offset("offset"),
            false => Ok(()),
        }
    }

    fn buffer_address(
        &mut self,
        opcode: &TargetOpcode,
        has_data: bool,
        operands: &mut MemoryOperands<'_, 't>,
    ) -> Translated<()> {
        if has_data {
            let data = operands.vector(self)?;
            match operands.written.first().and_then(AsmTerm::location) {
                Some(result) => self.copy(result, data)?,
                None => operands.written.push(data),
            }
        }
        let kinds = [
            (OpcodeSuffixes::INDEX_IN_VGPR, " idxen"),
            (OpcodeSuffixes::OFFSET_IN_VGPR, " offen"),
            (OpcodeSuffixes::POINTER_IN_VGPRS, " addr64"),
        ];
        operands.modifiers =
            kinds.iter().filter(|it| opcode.suffixes.contains(it.0)).map(|it| it.1).collect();
        let address =
            if operands.modifiers.is_empty() { "off".into() } else { operands.vector(self)? };
        let [resource, offset] = [operands.take(self)?, operands.take(self)?];
        if resource.is_vector() || offset.is_vector() {
            return Err(Unmodelled::new("a buffer access whose resource may differ between lanes"));
        }
        operands.written.extend([address, resource, offset]);
        operands.offset("offset")
    }

    fn flat_address(
        &mut self,
        opcode: &TargetOpcode,
        family: AddressMode,
        has_data: bool,
        operands: &mut MemoryOperands<'_, 't>,
    ) -> Translated<()> {
        let has_base = opcode.suffixes.contains(OpcodeSuffixes::SCALAR_BASE);
        let early_base = (has_base && !has_data).then(|| operands.scalar(self)).transpose()?;
        for _ in 0..1 + usize::from(has_data) {
            let term = operands.vector(self)?;
            operands.written.push(term);
        }
        let late_base = (has_base && has_data).then(|| operands.scalar(self)).transpose()?;
        let off = (family == AddressMode::Global).then(|| "off".into());
        operands.written.extend(early_base.or(late_base).or(off));
        operands.offset("offset")
    }

    fn scratch_address(
        &mut self,
        opcode: &TargetOpcode,
        has_data: bool,
        operands: &mut MemoryOperands<'_, 't>,
    ) -> Translated<()> {
        let has_any = |suffixes| opcode.suffixes.intersects(suffixes);
        let data = has_data.then(|| operands.vector(self)).transpose()?;
        let address = match has_any(OpcodeSuffixes::SCALAR_BASE | OpcodeSuffixes::NO_BASE) {
            true => "off".into(),
            false => operands.vector(self)?,
        };
        let base = match has_any(OpcodeSuffixes::SCALAR_BASE | OpcodeSuffixes::BOTH_BASES) {
            true => operands.scalar(self)?,
            false => "off".into(),
        };
        operands.written.extend([Some(address), data, Some(base)].into_iter().flatten());
        operands.offset("offset")
    }

    fn local_address(
        &mut self,
        family: AddressMode,
        operands: &mut MemoryOperands<'_, 't>,
    ) -> Translated<()> {
        for _ in operands.mir.operands.iter().take_while(|it| it.immediate().is_none()) {
            let term = operands.vector(self)?;
            operands.written.push(term);
        }
        let names =
            if family == AddressMode::Local { &["offset"][..] } else { &["offset0", "offset1"] };
        for name in names {
            // They have no sign, though MIR may print one.
            let offset = operands.number()? & mask(16 / names.len() as u32) as i64;
            operands.modifiers += &format!(" {name}:{offset}");
        }
        match operands.number()? {
            0 => Ok(()),
            _ => Err(Unmodelled::new("the global data share")),
        }
    }

    /// Before `prologepilog`, a function that is not called relies on a resource that nothing sets.
    pub(super) fn set_up_scratch(&mut self) -> Translated<()> {
        let named = self.function.setting("scratchRSrcReg").and_then(RegisterSpan::of_physical);
        let is_needed = self
            .function
            .instructions()
            .any(|it| it.operands.iter().any(|it| matches!(it, MirOperand::Stack { .. })))
            || self.function.registers().any(|it| {
                it.name == "$private_rsrc_reg"
                    || (named.is_some() && RegisterSpan::of_physical(it.name) == named)
            });
        if self.options.is_called {
            self.scratch_resource =
                Some(named.unwrap_or(RegisterSpan::new(RegisterFile::Scalar, 0, 128)).into());
            self.scratch_resource.into_iter().for_each(|it| self.code.mention(it));
            return Ok(());
        } else if !is_needed || self.options.subtarget.has_flat_stack {
            return Ok(());
        }
        let location =
            named.map_or_else(|| self.code.pinned(RegisterFile::Scalar, 128), Location::from);
        let Resource(bits) = Resource::scratch(SCRATCH_BASE, self.options.subtarget.wave_size);
        self.scratch_resource = Some(location);
        (0..4).try_for_each(|index| {
            self.copy(location.word(index), i64::from((bits >> (32 * index)) as u32).into())
        })
    }

    /// A spill or a reload. The slot of a scalar register is a register here.
    pub(super) fn spill(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let is_reload = !mir.results.is_empty();
        let data = match is_reload {
            true => self.result(mir, 0)?,
            false => self.operand(mir, 0)?.location().ok_or_else(|| unknown_form(mir))?,
        };
        let rest = &mir.operands[usize::from(!is_reload)..];
        let Some(slot @ &MirOperand::Stack { id, .. }) = rest.first().filter(|_| data.bits() >= 32)
        else {
            return Err(unknown_form(mir));
        };
        if !data.is_vector() {
            let size = self
                .function
                .stack
                .iter()
                .find(|it| it.id == id && !it.is_fixed)
                .map_or(0, |it| it.size);
            let new =
                || self.code.register(RegisterFile::Scalar, (8 * size.min(128)).max(data.bits()));
            let slot = self.scalar_slots.entry(id).or_insert_with(new);
            let slot = slot
                .part(WordRange { first_bit: 0, bits: data.bits() })
                .ok_or_else(|| unknown_form(mir))?;
            return if is_reload {
                self.copy(data, slot.into())
            } else {
                self.copy(slot, data.into())
            };
        }
        let AsmTerm::Number(start) = self.term(slot)? else { return Err(unknown_form(mir)) };
        let start = start + rest.iter().filter_map(MirOperand::immediate).next().unwrap_or(0);
        let is_flat = self.options.subtarget.has_flat_stack;
        let step =
            if is_reload { PseudoStep::Reload { is_flat } } else { PseudoStep::Spill { is_flat } };
        let opcode = step_on(step, self.options.subtarget)?;
        for index in 0..data.word_count() {
            let (word, off) = (AsmTerm::In(data.word(index)), || AsmTerm::from("off"));
            let operands = match self.scratch_resource.filter(|_| !is_flat) {
                Some(resource) => vec![word, off(), resource.into(), 0.into()],
                None if is_reload => vec![word, off(), off()],
                None => vec![off(), word, off()],
            };
            self.code.push(&opcode, operands, format!(" offset:{}", start + 4 * i64::from(index)));
        }
        Ok(())
    }
}
