//! Instructions of the ALUs.
//!
//! MIR spells modifiers as immediates: one before each source if the encoding has any, and the rest
//! after the sources. The row says how many sources there are, and the operands' count the rest.
//!
//! | Encoding | After the sources                                              |
//! |----------|----------------------------------------------------------------|
//! | `e64`    | lane mask, `clamp`, `omod`                                     |
//! | SDWA     | `clamp`, `omod`, `dst_sel`, `dst_unused`, a `sel` for each one |
//! | DPP      | the same as without, and then four for the permutation         |

use std::fmt::Write;

use itertools::Itertools;

use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated};
use crate::isa::alu::ValueType;
use crate::isa::float::Format;
use crate::isa::opcode::{OpcodeSuffixes, TargetOpcode};
use crate::isa::operation::{AluOperation, DotLayout, ExtraSource, OperandLayout};
use crate::isa::{Class, Feature};
use crate::languages::mir::{MirInstruction, MirOperand, RegisterFile};
use crate::semantics::mir::{unknown_form, unknown_opcode};

/// The bits of a source's modifiers. LLVM's `SISrcMods`.
pub(super) const NEG: i64 = 1;
pub(super) const ABS: i64 = 2;
pub(super) const OP_SEL: i64 = 4;
/// In the first source of an instruction that is not packed, it is the result's `op_sel`.
pub(super) const OP_SEL_HI: i64 = 8;
/// Before LLVM 22 this was the bit of `NEG`.
const SEXT: i64 = 16;

const SELECTIONS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];

/// The operands of a vector instruction, taken apart.
struct VectorOperands<'i, 't> {
    /// Each with its modifiers.
    sources: Vec<(i64, &'i MirOperand<'t>)>,
    /// What the result's register has to hold beforehand.
    tied: Option<&'i MirOperand<'t>>,
    mask: Option<&'i MirOperand<'t>>,
    /// Those that follow, apart from SDWA's and DPP's own.
    immediates: Vec<i64>,
    modifiers: String,
}

/// Whether MIR names one more source than assembly does, which is tied to the result.
pub(super) fn accumulates(operation: &AluOperation) -> bool {
    use OperandLayout::{Accumulating, Dot, PackedAccumulating};
    matches!(operation.layout, Accumulating | PackedAccumulating | Dot(DotLayout::Tied(_)))
}

impl<'i, 't> VectorOperands<'i, 't> {
    fn of(
        suffixes: OpcodeSuffixes,
        operation: &AluOperation,
        mut rest: &'i [MirOperand<'t>],
    ) -> Option<Self> {
        let (count, has_value) =
            (operation.named_sources(), operation.formula.output != ValueType::Flag);
        let accumulates = accumulates(operation);
        let is_long = suffixes.contains(OpcodeSuffixes::E64);
        let (mut tied, mut modifiers) = (None, String::new());
        let mut last = |count: usize| {
            let own = rest.split_off(rest.len().checked_sub(count)?..)?;
            own.iter().map(MirOperand::immediate).collect::<Option<Vec<_>>>()
        };
        if suffixes.contains(OpcodeSuffixes::DPP) {
            modifiers = permutation(&last(4)?)?;
            // The lanes that it does not write keep this one.
            let has_old = has_value && (!accumulates || is_long);
            tied = if has_old { rest.split_off_first() } else { None };
        } else if suffixes.contains(OpcodeSuffixes::SDWA) {
            modifiers = selections(&last(count + 2 * usize::from(has_value))?, has_value)?;
        }
        let has_mask = is_long && operation.extra == ExtraSource::LaneMask;
        let (length, is_float) = (
            rest.len().checked_sub(has_mask.into())?,
            operation.formula.inputs[0].format().is_some(),
        );
        let modified = match count {
            _ if suffixes.contains(OpcodeSuffixes::SDWA) => count,
            1 if !is_float => {
                usize::from(length > 3 || (length > 1 && suffixes.contains(OpcodeSuffixes::TRUE16)))
            }
            // A test for classes has none for its mask of classes.
            2 if length == 3 && is_float && !has_value => 1,
            _ if length >= 2 * count => count,
            _ => 0,
        };
        let mut take = |has_modifiers: bool| {
            let bits = if has_modifiers { rest.split_off_first()?.immediate()? } else { 0 };
            Some((bits, rest.split_off_first()?))
        };
        let sources = (0..count).map(|index| take(index < modified)).collect::<Option<_>>()?;
        if accumulates {
            let (bits, addend) = take(is_long && modified > 0)?;
            tied = Some(Some(addend).filter(|_| bits & (NEG | ABS) == 0)?);
        }
        let mask = if has_mask { Some(take(false)?.1) } else { None };
        // The short encoding has no room for more, whatever a pass may have appended.
        let rest = if suffixes.contains(OpcodeSuffixes::E32) { &[] } else { rest };
        let tied = rest.iter().find(|it| it.register().is_some()).or(tied);
        Some(Self {
            sources,
            tied,
            mask,
            immediates: rest.iter().filter_map(MirOperand::immediate).collect(),
            modifiers,
        })
    }

    /// Adds the modifier of this name, with one bit of each source's, unless those are all `usual`.
    fn list(&mut self, name: &str, bit: i64, usual: bool, last: Option<bool>) {
        let bits = self.sources.iter().map(|(bits, _)| bits & bit != 0).chain(last).collect_vec();
        if bits.iter().any(|&it| it != usual) {
            let _ =
                write!(self.modifiers, " {name}:[{}]", bits.into_iter().map(u8::from).join(","));
        }
    }

    /// Spells all the modifiers but those that stand around a source. Gives whether there are such.
    fn spell_modifiers(&mut self, operation: &AluOperation, has_bits: bool) -> Option<bool> {
        use OperandLayout::*;
        let mut immediates = std::mem::take(&mut self.immediates).into_iter();
        if operation.extra == ExtraSource::TruthTable {
            self.modifiers += &format!(" bitop3:{}", immediates.next()? & 0xff);
        } else if immediates.next().is_some_and(|clamp| clamp != 0)
            && operation.formula.output != ValueType::Flag
        {
            self.modifiers += " clamp";
        }
        match operation.layout {
            Packed
            | PackedAccumulating
            | PackedMove
            | Dot(DotLayout::Halves(_) | DotLayout::Bytes) => {
                self.list("op_sel", OP_SEL, false, None);
                self.list("op_sel_hi", OP_SEL_HI, has_bits, None);
                self.list("neg_lo", NEG, false, None);
                self.list("neg_hi", ABS, false, None);
                return Some(false);
            }
            Plain if operation.class == Class::DotProduct => {
                self.list("neg_lo", NEG, false, None);
                return self
                    .sources
                    .iter()
                    .all(|(bits, _)| bits & (ABS | OP_SEL) == 0)
                    .then_some(false);
            }
            Mix(_) => {
                self.list("op_sel", OP_SEL, false, None);
                self.list("op_sel_hi", OP_SEL_HI, false, None);
                return Some(true);
            }
            _ => {}
        }
        let is_upper = self.sources.first().is_some_and(|(bits, _)| bits & OP_SEL_HI != 0);
        self.list(
            "op_sel",
            OP_SEL,
            false,
            Some(is_upper).filter(|_| operation.formula.output != ValueType::Flag),
        );
        if operation.formula.output.format().is_some() {
            self.modifiers +=
                ["", " mul:2", " mul:4", " div:2"].get(immediates.next().unwrap_or(0) as usize)?;
        }
        immediates.all(|it| it == 0).then_some(true)
    }
}

/// From `dpp_ctrl`, `row_mask`, `bank_mask` and `bound_ctrl`. LLVM's `DppCtrl`.
fn permutation(immediates: &[i64]) -> Option<String> {
    let &[control, rows, banks, reads_zero] = immediates else { return None };
    let by_amount = |name| format!("{name}:{}", control & 15);
    let pattern = match control {
        0..=0xff => format!(
            "quad_perm:[{}]",
            [0, 2, 4, 6].map(|shift| control >> shift & 3).iter().join(",")
        ),
        0x101..=0x10f => by_amount("row_shl"),
        0x111..=0x11f => by_amount("row_shr"),
        0x121..=0x12f => by_amount("row_ror"),
        0x130 => "wave_shl:1".to_owned(),
        0x134 => "wave_rol:1".to_owned(),
        0x138 => "wave_shr:1".to_owned(),
        0x13c => "wave_ror:1".to_owned(),
        0x140 => "row_mirror".to_owned(),
        0x141 => "row_half_mirror".to_owned(),
        0x142 => "row_bcast:15".to_owned(),
        0x143 => "row_bcast:31".to_owned(),
        0x150..=0x15f => by_amount("row_share"),
        0x160..=0x16f => by_amount("row_xmask"),
        _ => return None,
    };
    let bound = if reads_zero == 0 { "" } else { " bound_ctrl:1" };
    Some(format!(" {pattern} row_mask:{rows} bank_mask:{banks}{bound}"))
}

fn selections(immediates: &[i64], has_value: bool) -> Option<String> {
    let of_result =
        [("dst_sel", &SELECTIONS[..]), ("dst_unused", &UNUSED)].into_iter().filter(|_| has_value);
    let all = of_result.chain(["src0_sel", "src1_sel"].map(|name| (name, &SELECTIONS[..])));
    all.zip(immediates)
        .map(|((name, values), &it)| Some(format!(" {name}:{}", values.get(it as usize)?)))
        .collect()
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn arithmetic(
        &mut self,
        opcode: &TargetOpcode,
        operation: &AluOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        let has_value = operation.formula.output != ValueType::Flag;
        let mut operands = &mir.operands[..];
        // A move to an indexed register names that as a source.
        let result = match operands
            .first()
            .filter(|_| mir.results.is_empty() && operation.relative.is_some())
        {
            Some(MirOperand::Register(base)) => {
                operands = &operands[1..];
                Some(self.location(base)?)
            }
            _ => has_value.then(|| self.result(mir, 0)).transpose()?,
        };
        if operation.layout == OperandLayout::Swap {
            return self.swap(mir);
        } else if operation.is_scalar && !opcode.suffixes.contains(OpcodeSuffixes::E64) {
            return self.scalar_arithmetic(opcode, operation, result, operands, mir);
        }
        let mut parts = VectorOperands::of(opcode.suffixes, operation, operands)
            .ok_or_else(|| unknown_form(mir))?;
        // LLVM's passes disagree on whether such a constant fills its operand's upper word too.
        let takes_upper_word = |&(bits, it): &(i64, &MirOperand)| {
            bits & (OP_SEL | OP_SEL_HI) != 0 && it.immediate().is_some_and(|it| it != 0)
        };
        let is_of_pairs =
            operation.layout == OperandLayout::Packed && operation.formula.output.bits() == 32;
        if is_of_pairs && parts.sources.iter().any(takes_upper_word) {
            return Err(unknown_form(mir));
        }
        let has_bits = operands.len() >= 2 * parts.sources.len();
        let are_wrapped =
            parts.spell_modifiers(operation, has_bits).ok_or_else(|| unknown_form(mir))?;
        let mut written = Vec::from_iter(result.map(AsmTerm::In));
        let names_flag = operation.layout != OperandLayout::ComparingIntoExec
            || self.options.subtarget.chip.has(Feature::CmpxHasDestination);
        if operation.has_flag() && names_flag {
            let is_explicit = mir.results.len() > written.len();
            written.push(
                if is_explicit { self.result(mir, written.len())? } else { self.vcc() }.into(),
            );
        }
        for (&(bits, operand), kind) in parts.sources.iter().zip(operation.formula.inputs) {
            let term = self.source(operand, kind)?;
            let wrappers =
                match opcode.suffixes.contains(OpcodeSuffixes::SDWA) && kind.format().is_none() {
                    true => &[(NEG | SEXT, "sext")][..],
                    false => &[(ABS, "abs"), (NEG, "neg")],
                };
            let wrappers = wrappers.iter().filter(|(bit, _)| are_wrapped && bits & bit != 0);
            written
                .push(wrappers.fold(term, |term, (_, name)| AsmTerm::Modified(name, term.into())));
        }
        if let Some(mask) = parts.mask {
            written.push(self.term(mask).and_then(|it| self.mask(it))?);
        }
        match result.filter(|_| operation.relative.is_none()).map(|to| (to, parts.tied)) {
            Some((to, Some(old))) => self.term(old).and_then(|old| self.copy(to, old))?,
            Some((to, None)) => self.copy_implicitly_tied(to, mir)?,
            None => {}
        }
        let modifiers = match self.options.subtarget.chip.has(Feature::DppNewBroadcast) {
            true => parts.modifiers.replace("row_share", "row_newbcast"),
            false => parts.modifiers,
        };
        self.code.push(opcode, written, modifiers);
        Ok(())
    }

    /// An immediate of MIR is the whole value, however the encoding would extend it.
    pub(super) fn source(
        &mut self,
        operand: &MirOperand<'t>,
        kind: ValueType,
    ) -> Translated<AsmTerm> {
        Ok(match self.term(operand)? {
            AsmTerm::Number(number @ -16..=64) => number.into(),
            AsmTerm::Number(bits) if let Some(constant) = self.inline_bf16(bits, kind) => constant,
            number @ AsmTerm::Number(_) if kind.bits() == 64 => {
                self.in_file(RegisterFile::Scalar, number, 64)?.into()
            }
            AsmTerm::Number(number) => i64::from(number as u32).into(),
            AsmTerm::In(truth) if self.is_truth(truth) => self.mask(truth.into())?,
            term => term,
        })
    }

    /// llc encodes it as an inline constant, of which gfx1250 reads other bits than of a literal.
    fn inline_bf16(&self, bits: i64, kind: ValueType) -> Option<AsmTerm> {
        let value = Format::Bf16.decode(u16::try_from(bits).ok()?.into());
        let is_inline = kind == ValueType::Float(Format::Bf16)
            && self.options.subtarget.chip.has(Feature::Bf16ConstantsAreF32)
            && [0.5, 1.0, 2.0, 4.0].contains(&value.abs());
        is_inline.then(|| AsmTerm::Word(format!("{value:.1}")))
    }

    fn scalar_arithmetic(
        &mut self,
        opcode: &TargetOpcode,
        operation: &AluOperation,
        result: Option<Location>,
        mut operands: &[MirOperand<'t>],
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        if let Some(to) = result.filter(|_| operands.len() == operation.named_sources() + 1) {
            let is_first = operands.last().is_some_and(|it| it.immediate().is_some());
            let tied =
                if is_first { operands.split_off_first() } else { operands.split_off_last() };
            let old = self.term(tied.ok_or_else(|| unknown_form(mir))?)?;
            self.copy(to, old)?;
        }
        let sources =
            operands.iter().zip(operation.formula.inputs).map(|(it, kind)| self.source(it, kind));
        let sources = sources.try_collect()?;
        self.scalar_instruction(opcode, result, sources)
    }

    fn swap(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let ([first, second], saved) = (
            [self.result(mir, 0)?, self.result(mir, 1)?],
            self.code.register(RegisterFile::Vector, 32),
        );
        let [a, b] = [self.operand(mir, 0)?, self.operand(mir, 1)?];
        if first.bits() != 32 {
            return Err(unknown_opcode(mir));
        }
        self.copy(saved, b)?;
        self.copy(first, a)?;
        self.copy(second, saved.into())
    }
}
