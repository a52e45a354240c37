//! Reads assembly so that different spellings of the same code come out equal.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::languages::assembly::operand::{Half, Value};
use crate::languages::assembly::{self, Encoding, Instruction, Statement};
use crate::support::text::{join, static_regex};

pub(super) enum Line<'t> {
    /// A label, or a directive with its arguments.
    Text(String),
    /// One instruction, or a dual-issue pair.
    Issue(Vec<Instruction<'t>>),
}

impl Line<'_> {
    /// Equal for two lines exactly if they say the same.
    pub fn key(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Issue(instructions) => join(instructions.iter().map(key_of), " :: "),
        }
    }
}

pub(super) fn key_of(instruction: &Instruction) -> String {
    let Instruction { mnemonic, encoding, operands, modifiers, .. } = instruction;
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
pub(super) fn lines(body: &str) -> Vec<Line<'_>> {
    let lines = body.lines().filter_map(|line| {
        Some(match assembly::statements(line).next()? {
            Statement::Label(label) => Line::Text(format!("{label}:")),
            Statement::Directive => Line::Text(join(line.split_whitespace(), " ")),
            Statement::Issue(issued) => Line::Issue(issued.into_iter().map(plain).collect()),
        })
    });
    lines.collect()
}

/// The parser has dropped `_e32` and `_e64` already, and reads a number in any base.
fn plain(mut instruction: Instruction) -> Instruction {
    let Instruction { mnemonic, encoding, operands, modifiers, .. } = &mut instruction;
    if mnemonic.contains("16") {
        // A 16-bit operand without a suffix is the low half.
        for operand in operands.iter_mut() {
            if let Value::Register(register) = &mut operand.value {
                register.half.take_if(|half| *half == Half::Low);
            }
        }
    }
    if *encoding == Encoding::Plain && modifiers.is_empty() && operands.len() == 3 {
        // The f16 forms are left alone: they differ in what becomes of the other half.
        match mnemonic.as_str() {
            "v_fmac_f32" | "v_fmac_f64" | "v_mac_f32" => {
                *mnemonic = mnemonic.replace("fmac", "fma").replace("mac", "mad");
                operands.push(operands[0]);
            }
            "v_subrev_f32" => {
                *mnemonic = "v_sub_f32".to_owned();
                operands.swap(1, 2);
            }
            _ => {}
        }
    }
    instruction
}
