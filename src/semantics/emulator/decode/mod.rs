//! Turns a line of a listing into a typed instruction, by its row and its operands.

pub(super) mod footprint;
pub(super) mod hazards;
pub(super) mod instruction;

use std::borrow::Cow;
use std::mem::take;

use super::load::image::{CodeLine, LineContent};
use super::state::banks::AssumedBanks;
use super::state::registers::PhysReg;
use super::state::uses::{Use, UseKind};
use super::units::arithmetic::AluInstruction;
use super::units::compared::ComparedInstruction;
use super::units::control::Control;
use super::units::cross_lane::CrossLane;
use super::units::effect::EffectInstruction;
use super::units::matrix::MatrixInstruction;
use super::units::memory::MemoryInstruction;
use super::units::operands::{Decoder, Operands};
use crate::isa::{Feature, Meaning, NoRow, Row, Signature};
use crate::languages::assembly::{self, Statement};
use crate::semantics::Unmodelled;
use crate::support::text::{join, static_regex};
use footprint::{Author, Footprint};
use instruction::Decoded;

pub(super) fn decode_line(line: &CodeLine, decoder: &mut Decoder) -> (Decoded, Footprint) {
    decoder.address = line.address;
    decoder.banks = AssumedBanks::new(decoder.banks.fields);
    let decoded = match &line.content {
        LineContent::Instruction(text) => decode_issue(&without_remarks(text), decoder),
        LineContent::Directive(name) => Err(Unmodelled::new(format!("`{name}` among the code"))),
        LineContent::Snippet(_) => Ok((Decoded::Effect(EffectInstruction::IDLE), None)),
        LineContent::End => Ok((Decoded::End, None)),
    };
    let (instruction, row) = decoded.unwrap_or_else(|why| (Decoded::Unmodelled(why), None));
    let uses = take(&mut decoder.uses);
    let counter = row.and_then(|row| row.counter);
    let author = match line.content {
        LineContent::Snippet(_) | LineContent::End => Author::Nobody,
        _ if line.is_in_snippet => Author::User,
        _ => Author::Compiler,
    };
    let banks = decoder.banks;
    decoder.banks.fields = match &instruction {
        Decoded::Control(it) if decoder.chip.has(Feature::VgprBanks) => {
            it.banks_of_next_line(banks.fields)
        }
        Decoded::End => 0,
        _ => banks.fields,
    };
    (instruction, Footprint { uses, row, counter, author, banks, ..Footprint::default() })
}

/// llc remarks on a VGPR of a higher bank, as in `v2 /*v258*/`.
fn without_remarks(text: &str) -> Cow<'_, str> {
    if text.contains("/*") {
        static_regex!(r"\s*/\*.*?\*/").replace_all(text, "")
    } else {
        text.into()
    }
}

/// A single instruction comes with its row, and a dual one without.
fn decode_issue(
    text: &str,
    decoder: &mut Decoder,
) -> Result<(Decoded, Option<&'static Row>), Unmodelled> {
    let issued = match assembly::statements(text).next() {
        Some(Statement::Issue(issued)) => issued,
        _ => Vec::new(),
    };
    let has_dual_issue = decoder.chip.has(Feature::DualIssue) && decoder.wave_size == 32;
    let chip = decoder.chip;
    let can_pair = |it: &assembly::AsmInstruction| it.mnemonic.is_valid_dual(chip);
    match &issued[..] {
        [single] if !single.mnemonic.is_dual() => {
            decode_instruction(single, decoder).map(|(instruction, row)| (instruction, Some(row)))
        }
        [x, y] if has_dual_issue && can_pair(x) && can_pair(y) => {
            match (decode_instruction(x, decoder)?.0, decode_instruction(y, decoder)?.0) {
                (Decoded::Arithmetic(x), Decoded::Arithmetic(y)) => x.beside(y),
                _ => None,
            }
            .map(|pair| (Decoded::Arithmetic(pair), None))
            .ok_or_else(|| Unmodelled::new(format!("`{}` beside `{}`", x.mnemonic, y.mnemonic)))
        }
        _ => {
            let names = issued.iter().flat_map(|it| it.text.split_whitespace().next());
            Err(Unmodelled::new(format!("the dual issue of `{}`", join(names, "` and `"))))
        }
    }
}

fn decode_instruction(
    written: &assembly::AsmInstruction,
    decoder: &mut Decoder,
) -> Result<(Decoded, &'static Row), Unmodelled> {
    let row = written.mnemonic.row_on(decoder.chip).map_err(|lack| {
        let place = if lack == NoRow::OnThisChip { " on this chip" } else { "" };
        Unmodelled::new(format!("the instruction `{}`{place}", written.mnemonic))
    })?;
    let earlier_uses = decoder.uses.len();
    let mut operands = Operands::new(written, row.section, decoder);
    let instruction = match &row.meaning {
        meaning if let Some(it) = ComparedInstruction::taking_over(meaning, &operands) => {
            Decoded::Compared(ComparedInstruction::decode(it, &mut operands)?.into())
        }
        Meaning::Effect(it) => {
            Decoded::Compared(ComparedInstruction::decode(*it, &mut operands)?.into())
        }
        Meaning::Arithmetic(it) => Decoded::Arithmetic(AluInstruction::decode(it, &mut operands)?),
        Meaning::Transfer(it) => Decoded::Transfer(MemoryInstruction::decode(it, &mut operands)?),
        Meaning::CrossLane(it) => Decoded::CrossLane(CrossLane::decode(*it, &mut operands)?),
        Meaning::Matrix(it) => {
            Decoded::Matrix(MatrixInstruction::decode(*it, &mut operands)?.into())
        }
        Meaning::Control(it) => Decoded::Control(Control::decode(*it, &mut operands)?),
    };
    operands.finish()?;
    if let Decoded::Arithmetic(arithmetic) = &instruction {
        arithmetic.narrow(&mut decoder.uses, earlier_uses);
    }
    debug_assert!(agrees(row.signature(), &decoder.uses[earlier_uses..]), "{}", written.text);
    Ok((instruction, row))
}

/// Whether the units have found the same uses of SCC as the row tells those who do not decode.
fn agrees(signature: Signature, uses: &[Use]) -> bool {
    let uses_scc = |role| uses.iter().any(|it| it.place == PhysReg::SCC && it.role == role);
    uses_scc(UseKind::Written) == signature.writes_scc
        && (uses_scc(UseKind::Read) || !signature.reads_scc)
}
