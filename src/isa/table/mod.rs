//! Every instruction that is known: one row for each exact mnemonic and set of chips.
//!
//! A mnemonic has several rows where chips disagree on its meaning. Regular families, such as the
//! comparisons, have their rows spelled out by a loop. No manual was found for gfx6 to gfx8, so
//! what only they have cites LLVM's definitions.

mod compare;
mod control;
mod effects;
mod float;
mod float_dot;
mod integer;
mod matrix;
mod memory;
mod scalar;
mod small_float;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::alu::{AluFunction, FloatFunction, IntegerFunction, ValueType};
use super::chip::Chip;
use super::class::Class;
use super::counter::Counter;
use super::feature::Feature;
use super::float::Format;
use super::matrix::MatrixOperation;
use super::operation::OperandLayout::*;
use super::operation::{AluOperation, MemoryOperation};
use super::row::{Meaning, Row};
use super::sets::*;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    compare::fill(&mut table);
    control::fill(&mut table);
    effects::fill(&mut table);
    float::fill(&mut table);
    float_dot::fill(&mut table);
    integer::fill(&mut table);
    matrix::fill(&mut table);
    memory::fill(&mut table);
    scalar::fill(&mut table);
    small_float::fill(&mut table);
    table
});

pub(super) fn rows_of(mnemonic: &str) -> &'static [Row] {
    TABLE.rows.get(mnemonic).map_or(&[], Vec::as_slice)
}

/// `opcode` is in lower case, and without the words for its encoding.
pub(super) fn row_of_opcode(opcode: &str) -> Option<&'static Row> {
    rows_of(opcode).first().or_else(|| TABLE.by_opcode.get(opcode))
}

/// Each list of a row's names that has this one. The first in a list is the row's own.
pub(super) fn spellings_of(mnemonic: &str) -> impl Iterator<Item = &'static [(String, Chips)]> {
    type Lists = Vec<&'static [(String, Chips)]>;
    static BY_NAME: LazyLock<FxHashMap<&str, Lists>> = LazyLock::new(|| {
        let lists = TABLE.spellings.iter().map(Vec::as_slice);
        let entries = lists.flat_map(|names| names.iter().map(move |(it, _)| (it.as_str(), names)));
        entries.into_group_map().into_iter().collect()
    });
    BY_NAME.get(mnemonic).into_iter().flatten().copied()
}

pub(super) fn rows_of_intrinsic(intrinsic: &str) -> &'static [Row] {
    TABLE.by_intrinsic.get(intrinsic).map_or(&[], Vec::as_slice)
}

/// It is named without `llvm.amdgcn.` and its types.
pub(crate) fn matrix_of_intrinsic(intrinsic: &str, chip: Chip) -> Option<MatrixOperation> {
    let on_chips = TABLE.matrices.get(intrinsic)?;
    on_chips.iter().find(|(chips, _)| chip.is_among(*chips)).map(|&(_, operation)| operation)
}

/// All that a chip has, in the order of their names.
pub(crate) fn matrix_intrinsics(chip: Chip) -> Vec<(&'static str, MatrixOperation)> {
    let names = TABLE.matrices.keys().map(String::as_str).sorted();
    names.filter_map(|name| Some((name, matrix_of_intrinsic(name, chip)?))).collect()
}

#[cfg(test)]
pub(crate) fn mnemonics() -> impl Iterator<Item = &'static str> {
    TABLE.rows.keys().map(String::as_str)
}

#[derive(Default)]
struct Table {
    rows: FxHashMap<String, Vec<Row>>,
    /// For each row, its name and its aliases, with their chips.
    spellings: Vec<Vec<(String, Chips)>>,
    /// Only the opcodes that are not named after their mnemonic.
    by_opcode: FxHashMap<&'static str, Row>,
    by_intrinsic: FxHashMap<String, Vec<Row>>,
    /// By the name of their intrinsic.
    matrices: FxHashMap<String, Vec<(Chips, MatrixOperation)>>,
    section: &'static str,
    counter: Option<Counter>,
    last: Option<Meaning>,
}

impl Table {
    /// For the rows that follow.
    fn section(&mut self, section: &'static str) {
        (self.section, self.counter) = (section, None);
    }

    fn counted_section(&mut self, section: &'static str, counter: Counter) {
        (self.section, self.counter) = (section, Some(counter));
    }

    fn row(&mut self, mnemonic: &str, chips: Chips, operation: impl Into<Meaning>) -> &mut Self {
        self.last = Some(operation.into());
        self.spellings.push(Vec::new());
        self.alias(mnemonic, chips)
    }

    /// The row before, under the name that it has on these chips.
    fn alias(&mut self, mnemonic: &str, chips: Chips) -> &mut Self {
        if let Some(names) = self.spellings.last_mut() {
            names.push((mnemonic.to_owned(), chips));
        }
        if let Some(meaning) = self.last.filter(|_| !chips.is_empty()) {
            let row = self.described(meaning, chips);
            // Nearly all mnemonics have one row, and a row is large.
            self.rows.entry(mnemonic.to_owned()).or_insert_with(|| Vec::with_capacity(1)).push(row);
            for &intrinsic in row.alu().map_or(&[][..], |operation| operation.intrinsics) {
                self.by_intrinsic.entry(intrinsic.to_owned()).or_default().push(row);
            }
        }
        self
    }

    /// An intrinsic that is defined as the row before.
    fn intrinsic(&mut self, name: &str, chips: Chips) {
        let row = self.last.map(|meaning| self.described(meaning, chips));
        self.by_intrinsic.entry(name.to_owned()).or_default().extend(row);
    }

    /// A vector instruction with an intrinsic of the same name, but for its punctuation.
    fn namesakes(&mut self, name: &str, chips: Chips, operation: AluOperation) {
        self.row(&format!("v_{name}"), chips, operation).intrinsic(&name.replace('_', "."), chips);
    }

    /// The row before, under the name of a pseudo instruction that LLVM expands to it.
    fn pseudo(&mut self, opcode: &'static str) {
        let row = self.last.map(|meaning| self.described(meaning, NONE));
        self.by_opcode.extend(row.map(|row| (opcode, row)));
    }

    fn described(&self, meaning: Meaning, chips: Chips) -> Row {
        Row { chips, meaning, counter: self.counter, section: self.section }
    }
}

const U16: ValueType = ValueType::Bits(16);
const U24: ValueType = ValueType::Bits(24);
const U32: ValueType = ValueType::Bits(32);
const U64: ValueType = ValueType::Bits(64);
const I16: ValueType = ValueType::Signed(16);
const I24: ValueType = ValueType::Signed(24);
const I32: ValueType = ValueType::Signed(32);
const I64: ValueType = ValueType::Signed(64);
const BF16: ValueType = ValueType::Float(Format::Bf16);
const F16: ValueType = ValueType::Float(Format::F16);
const F32: ValueType = ValueType::Float(Format::F32);
const F64: ValueType = ValueType::Float(Format::F64);

fn int(output: ValueType, sources: &[ValueType], function: IntegerFunction) -> AluOperation {
    AluOperation::new(output, sources, AluFunction::Integer(function))
}

fn float(output: ValueType, sources: &[ValueType], function: FloatFunction) -> AluOperation {
    AluOperation::new(output, sources, AluFunction::Float(function))
}

fn selection(kind: ValueType, sources: usize, function: FloatFunction) -> AluOperation {
    AluOperation::new(kind, &[kind; 3][..sources], AluFunction::Selection(function))
}
