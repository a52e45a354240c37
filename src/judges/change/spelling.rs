//! Reads assembly so that different spellings of the same code come out equal.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::isa::operation::VariantOf;
use crate::isa::{Encoding, Row};
use crate::languages::assembly::operand::{AsmValue, Half};
use crate::languages::assembly::{self, AsmInstruction, Statement};
use crate::support::text::{join, static_regex};

pub(super) enum CanonicalLine<'t> {
    /// A label, or a directive with its arguments.
    Text(String),
    /// One instruction, or a dual-issue pair.
    Issue(Vec<AsmInstruction<'t>>),
}

impl CanonicalLine<'_> {
    /// Equal for two lines exactly if they say the same.
    pub fn key(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Issue(instructions) => join(instructions.iter().map(key_of), " :: "),
        }
    }
}

pub(super) fn key_of(instruction: &AsmInstruction) -> String {
    let AsmInstruction { mnemonic, encoding, operands, modifiers, .. } = instruction;
    format!("{mnemonic} {encoding:?} {operands:?} {modifiers:?}")
}

/// Renames the local labels after the order in which they are defined.
pub(super) fn with_numbered_labels(body: &str) -> Cow<'_, str> {
    let local = body.lines().filter_map(assembly::label).filter(|it| assembly::is_local_label(it));
    let numbers: HashMap<_, _> = local.zip(0..).collect();
    if numbers.is_empty() {
        return body.into();
    }
    static_regex!(r"[\w.$]+").replace_all(body, |word: &regex::Captures| {
        numbers.get(&word[0]).map_or(word[0].to_owned(), |number| format!(".L#{number}"))
    })
}

/// Without comments and blank lines.
pub(super) fn lines(body: &str) -> Vec<CanonicalLine<'_>> {
    let lines = body.lines().filter_map(|line| {
        Some(match assembly::statements(line).next()? {
            Statement::Label(label) => CanonicalLine::Text(format!("{label}:")),
            Statement::Directive => CanonicalLine::Text(join(line.split_whitespace(), " ")),
            Statement::Issue(issued) => {
                CanonicalLine::Issue(issued.into_iter().map(plain).collect())
            }
        })
    });
    lines.collect()
}

/// The parser has dropped `_e32` and `_e64` already, and reads a number in any base.
fn plain(mut instruction: AsmInstruction) -> AsmInstruction {
    let AsmInstruction { mnemonic, encoding, operands, modifiers, .. } = &mut instruction;
    let formula = mnemonic.any_row().and_then(Row::alu).map(|operation| operation.formula);
    let may_have_halves =
        formula.is_none_or(|it| it.inputs.iter().chain([&it.output]).any(|kind| kind.bits() == 16));
    if may_have_halves {
        // A 16-bit operand without a suffix is the low half.
        for operand in operands.iter_mut() {
            if let AsmValue::Register(register) = &mut operand.value {
                register.half.take_if(|half| *half == Half::Low);
            }
        }
    }
    // The 16-bit variants are left alone: they differ in what becomes of the other half.
    let is_plain = *encoding == Encoding::Plain && modifiers.is_empty() && operands.len() == 3;
    if let Some((other, variant)) = mnemonic.variant_of().filter(|_| is_plain && !may_have_halves) {
        *mnemonic = other;
        match variant {
            VariantOf::Tied(_) => operands.push(operands[0]),
            VariantOf::Reversed(_) => operands.swap(1, 2),
        }
    }
    instruction
}
