//! The instructions that are compared and not computed, such as images and exports.
//!
//! An image has its data, its address and its descriptors in registers, and then these immediates.
//! Those that can have halves as data end with `d16`.
//!
//! | Chips                     | Immediates                                                   |
//! |---------------------------|--------------------------------------------------------------|
//! | Before gfx10              | `dmask`, `unorm`, policy, `r128`, `tfe`, `lwe`, `da`         |
//! | gfx90a                    | the same without `tfe`                                       |
//! | From gfx10 on             | `dmask`, `dim`, `unorm`, policy, `r128`, `a16`, `tfe`, `lwe` |
//! | gfx12, without a sampler  | the same without `unorm` and `lwe`                           |

use itertools::Itertools;
use strum::VariantArray;

use super::arithmetic::{ABS, NEG, OP_SEL, OP_SEL_HI};
use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated};
use crate::isa::Feature;
use crate::isa::effect::{
    CacheBits, Dimension, EffectOperation, ExportTarget, ImageAction, ImageOperation,
    Interpolation, InterpolationStep, ParameterSource,
};
use crate::isa::memory_model::AccessKind;
use crate::isa::opcode::{OpcodeSuffixes, TargetOpcode};
use crate::languages::mir::{MirInstruction, MirOperand, RegisterFile};
use crate::semantics::Unmodelled;
use crate::semantics::mir::{unknown_form, unknown_opcode};

/// The operands of an instruction in assembly, and its modifiers.
type SpelledOperands = (Vec<AsmTerm>, String);

fn switch(name: &str, value: i64) -> String {
    if value == 0 { String::new() } else { format!(" {name}") }
}

fn attribute(number: i64, channel: i64) -> AsmTerm {
    AsmTerm::Word(format!("attr{number}.{}", ["x", "y", "z", "w"][channel as usize & 3]))
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn effect(
        &mut self,
        opcode: &TargetOpcode,
        operation: EffectOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        use EffectOperation::*;
        let immediates = mir.immediates().collect_vec();
        let (operands, modifiers) = match (operation, &immediates[..]) {
            (Converting(access), _) => return self.converting_transfer(opcode, access, mir),
            (Image(image), _) => return self.image(opcode, image, mir),
            (IntersectRay(_), _) => {
                let mut operands = vec![self.result(mir, 0)?.into()];
                operands.extend(self.address_and_descriptors(mir, 0, 1)?);
                (operands, switch("a16", immediates.last().copied().unwrap_or(0)))
            }
            (Export, _) => self.export(opcode, mir)?,
            (Interpolate(of), _) if of.parameters == ParameterSource::Quad => {
                self.interpolation_in_registers(mir)?
            }
            (Interpolate(of), _) => self.interpolation_from_lds(of, mir)?,
            (LoadParameter, &[number, channel, ..]) => {
                (vec![self.result(mir, 0)?.into(), attribute(number, channel)], String::new())
            }
            (LoadDirect | ReadClock(_), _) => (vec![self.result(mir, 0)?.into()], String::new()),
            (SendMessage { .. }, &[message]) => (vec![message.into()], String::new()),
            (AskByMessage(_), &[message]) => {
                (vec![self.result(mir, 0)?.into(), message.into()], String::new())
            }
            (WaveSync { .. } | OrderedCount, &[offset, ..]) => {
                let result = mir.results.first().map(|_| self.result(mir, 0)).transpose()?;
                let value = mir.sources().next().map(|_| self.vector(mir, 0)).transpose()?;
                let registers = result.into_iter().chain(value).map(AsmTerm::In);
                (registers.collect(), format!(" offset:{offset} gds"))
            }
            _ => return Err(unknown_opcode(mir)),
        };
        self.code.push(opcode, operands, modifiers);
        Ok(())
    }

    fn vector(&mut self, mir: &MirInstruction<'t>, position: usize) -> Translated<Location> {
        let term = self.operand(mir, position)?;
        self.in_file(RegisterFile::Vector, term, 32)
    }

    fn image(
        &mut self,
        opcode: &TargetOpcode,
        operation: ImageOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        let kind = EffectOperation::Image(operation).access().unwrap_or(AccessKind::Load);
        let modifiers = self.image_modifiers(opcode, kind, mir).ok_or_else(|| unknown_form(mir))?;
        let has_data = matches!(operation.action, ImageAction::Store | ImageAction::Atomic(_));
        let has_status = modifiers.split(' ').any(|it| matches!(it, "tfe" | "lwe"));
        let result = mir.results.first().map(|_| self.result(mir, 0)).transpose()?;
        let given = has_data.then(|| self.vector(mir, 0)).transpose()?;
        let descriptors = 1 + usize::from(operation.has_sampler());
        let rest = self.address_and_descriptors(mir, has_data.into(), descriptors)?;
        // An atomic leaves its result in place of its data.
        let data = match (result, given) {
            (Some(result), Some(given)) if result != given => {
                let own = self.code.register(RegisterFile::Vector, given.bits());
                self.copy(own, given.into()).map(|()| Some(own))?
            }
            _ => given.or(result),
        };
        if let Some(result) = result.filter(|_| !has_data && has_status) {
            self.prepare_for_status(result, mir)?;
        }
        let first = data.map_or("off".into(), AsmTerm::In);
        self.code.push(opcode, [first].into_iter().chain(rest).collect(), modifiers);
        result.zip(data).map_or(Ok(()), |(result, data)| self.copy(result, data.into()))
    }

    /// The registers from the position `first` on, of which the last ones are descriptors.
    fn address_and_descriptors(
        &mut self,
        mir: &MirInstruction<'t>,
        first: usize,
        descriptors: usize,
    ) -> Translated<Vec<AsmTerm>> {
        let end = mir.sources().count().checked_sub(descriptors).filter(|&end| end > first);
        let end = end.ok_or_else(|| unknown_form(mir))?;
        let address = (first..end).map(|it| self.vector(mir, it).map(AsmTerm::In)).try_collect()?;
        let mut operands = vec![AsmTerm::List(address)];
        for position in end..end + descriptors {
            operands.push(self.operand(mir, position)?);
        }
        match operands[1..].iter().any(AsmTerm::is_vector) {
            true => Err(Unmodelled::new("an image whose resource may differ between lanes")),
            false => Ok(operands),
        }
    }

    fn image_modifiers(
        &self,
        opcode: &TargetOpcode,
        kind: AccessKind,
        mir: &MirInstruction,
    ) -> Option<String> {
        let (chip, immediates) = (self.options.subtarget.chip, mir.immediates().collect_vec());
        // MIR has no short resources, so `r128` has the meaning that gfx9 has given it.
        let names: &[_] = match chip.has(Feature::ImageDimensionField) {
            true if immediates.len() < 8 => &["dim", "cpol", "r128", "a16", "tfe", "d16"],
            true => &["dim", "unorm", "cpol", "r128", "a16", "tfe", "lwe", "d16"],
            false if opcode.suffixes.contains(OpcodeSuffixes::GFX90A) => {
                &["unorm", "cpol", "a16", "lwe", "da", "d16"]
            }
            false => &["unorm", "cpol", "a16", "tfe", "lwe", "da", "d16"],
        };
        let (channels, rest) = immediates.split_first()?;
        let spelled = |(&name, &value): (&&str, &i64)| match name {
            "dim" => Some(format!(" dim:{}", Dimension::VARIANTS.get(value as usize)?)),
            "cpol" => CacheBits::new(value as u64, chip).modifiers(chip, kind),
            _ => Some(switch(name, value)),
        };
        let modifiers: String = names.iter().zip(rest).map(spelled).collect::<Option<_>>()?;
        let is_whole = (names.len() - 1..=names.len()).contains(&rest.len());
        is_whole.then(|| format!(" dmask:{channels:#x}{modifiers}"))
    }

    /// Its operands are the target, four sources, `vm`, `compr` and the mask of its channels.
    fn export(
        &mut self,
        opcode: &TargetOpcode,
        mir: &MirInstruction<'t>,
    ) -> Translated<SpelledOperands> {
        let Some((target, vm, compr, enabled)) = mir.immediates().collect_tuple() else {
            return Err(unknown_form(mir));
        };
        let mut operands = vec![AsmTerm::Word(ExportTarget(target as u8 & 63).to_string())];
        for channel in 0..4 {
            let source = if compr == 0 { channel } else { channel / 2 };
            operands.push(match enabled >> channel & 1 {
                0 => "off".into(),
                _ => self.vector(mir, 1 + source)?.into(),
            });
        }
        let has = |suffix| i64::from(opcode.suffixes.contains(suffix));
        let (done, row) = (has(OpcodeSuffixes::DONE), has(OpcodeSuffixes::ROW));
        let switches = [("done", done), ("compr", compr), ("vm", vm), ("row_en", row)];
        Ok((operands, switches.map(|(name, value)| switch(name, value)).concat()))
    }

    /// The source that follows the modifiers at this position.
    fn modified_source(
        &mut self,
        mir: &MirInstruction<'t>,
        position: usize,
    ) -> Translated<(AsmTerm, i64)> {
        let bits = mir.operands.get(position).and_then(MirOperand::immediate);
        let (bits, term) =
            (bits.ok_or_else(|| unknown_form(mir))?, self.operand(mir, position + 1)?);
        let wrappers = [(ABS, "abs"), (NEG, "neg")].into_iter().filter(|(bit, _)| bits & bit != 0);
        Ok((wrappers.fold(term, |term, (_, name)| AsmTerm::Modified(name, term.into())), bits))
    }

    fn interpolation_from_lds(
        &mut self,
        of: Interpolation,
        mir: &MirInstruction<'t>,
    ) -> Translated<SpelledOperands> {
        let (result, immediates) = (self.result(mir, 0)?, mir.immediates().collect_vec());
        let mut operands = vec![result.into()];
        let (high, clamp) = match (of.step, &immediates[..]) {
            (InterpolationStep::Move, &[slot @ 0..3, number, channel]) => {
                let slot = ["p10", "p20", "p0"][slot as usize];
                operands.extend([slot.into(), attribute(number, channel)]);
                (0, 0)
            }
            (_, &[number, channel]) if !of.is_half => {
                let adds = of.step == InterpolationStep::Second;
                let weight = self.vector(mir, adds.into())?;
                if adds {
                    self.operand(mir, 0).and_then(|first_step| self.copy(result, first_step))?;
                }
                operands.extend([weight.into(), attribute(number, channel)]);
                (0, 0)
            }
            (_, &[_, number, channel, ref rest @ ..]) if of.is_half => {
                operands.extend([self.modified_source(mir, 0)?.0, attribute(number, channel)]);
                let has_base = mir.sources().count() > 1;
                if has_base {
                    operands.push(self.modified_source(mir, 4)?.0);
                }
                match rest.get(usize::from(has_base)..) {
                    Some(&[high, clamp] | &[high, clamp, 0]) => (high, clamp),
                    _ => return Err(unknown_form(mir)),
                }
            }
            _ => return Err(unknown_form(mir)),
        };
        Ok((operands, switch("high", high) + &switch("clamp", clamp)))
    }

    /// Three sources with their modifiers are followed by `clamp`, and in the end by `wait_exp`.
    fn interpolation_in_registers(
        &mut self,
        mir: &MirInstruction<'t>,
    ) -> Translated<SpelledOperands> {
        let [first, _, _, clamp, .., wait] = mir.immediates().collect_vec()[..] else {
            return Err(unknown_form(mir));
        };
        let (mut operands, mut halves) = (vec![self.result(mir, 0)?.into()], Vec::new());
        for position in [0, 2, 4] {
            let (source, bits) = self.modified_source(mir, position)?;
            operands.push(source);
            halves.push(bits & OP_SEL != 0);
        }
        let halves = halves.into_iter().chain([first & OP_SEL_HI != 0]).map(u8::from).join(",");
        Ok((operands, format!("{} op_sel:[{halves}] wait_exp:{wait}", switch("clamp", clamp))))
    }
}
