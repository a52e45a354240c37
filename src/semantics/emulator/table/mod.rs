//! Every instruction that is modelled: one row for each exact mnemonic and set of chips.
//!
//! A mnemonic has several rows where chips disagree on its meaning. Regular families, such as the
//! comparisons, have their rows spelled out by a loop. No manual was found for gfx6 to gfx8, so
//! what only they have cites LLVM's definitions.

mod compare;
mod control;
mod float;
mod integer;
mod memory;
mod scalar;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::alu::{FloatFunction, Function, IntegerFunction, Type};
use super::footprint::Counter;
use super::{arithmetic, cross_lane, transfer};
use crate::isa::chip::{Chip, Chips};
use crate::isa::float::Format;
use crate::semantics::Unmodelled;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Arithmetic(arithmetic::Operation),
    Transfer(transfer::Operation),
    CrossLane(cross_lane::Operation),
    Control(super::control::Operation),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub chips: Chips,
    /// With the types of its operands.
    pub operation: Operation,
    pub counter: Option<Counter>,
    /// Where it is defined.
    pub section: &'static str,
}

/// What may stand on either side of `::`, after `v_dual_` is shortened to `v_`. RDNA3 16.11.
pub(super) const DUAL_ISSUE: [&str; 17] = [
    "v_add_f32",
    "v_add_nc_u32",
    "v_and_b32",
    "v_cndmask_b32",
    "v_fmaak_f32",
    "v_fmac_f32",
    "v_fmamk_f32",
    "v_lshlrev_b32",
    "v_max_f32",
    "v_max_num_f32",
    "v_min_f32",
    "v_min_num_f32",
    "v_mov_b32",
    "v_mul_dx9_zero_f32",
    "v_mul_f32",
    "v_sub_f32",
    "v_subrev_f32",
];

pub(super) static ROWS: LazyLock<FxHashMap<String, Vec<Row>>> = LazyLock::new(|| {
    let mut table = Table::default();
    compare::fill(&mut table);
    control::fill(&mut table);
    float::fill(&mut table);
    integer::fill(&mut table);
    memory::fill(&mut table);
    scalar::fill(&mut table);
    table.rows
});

pub(super) fn find(mnemonic: &str, chip: Chip) -> Result<&'static Row, Unmodelled> {
    let unmodelled = |place| Unmodelled::new(format!("the instruction `{mnemonic}`{place}"));
    let rows = ROWS.get(mnemonic).ok_or_else(|| unmodelled(""))?;
    rows.iter().find(|row| chip.is_among(row.chips)).ok_or_else(|| unmodelled(" on this chip"))
}

#[derive(Default)]
struct Table {
    rows: FxHashMap<String, Vec<Row>>,
    section: &'static str,
    counter: Option<Counter>,
    last: Option<Operation>,
}

impl Table {
    /// For the rows that follow.
    fn section(&mut self, section: &'static str) {
        (self.section, self.counter) = (section, None);
    }

    fn counted_section(&mut self, section: &'static str, counter: Counter) {
        (self.section, self.counter) = (section, Some(counter));
    }

    fn row(&mut self, mnemonic: &str, chips: Chips, operation: impl Into<Operation>) -> &mut Self {
        self.last = Some(operation.into());
        self.alias(mnemonic, chips)
    }

    /// The row before, under the name that it has on these chips.
    fn alias(&mut self, mnemonic: &str, chips: Chips) -> &mut Self {
        if let Some(operation) = self.last.filter(|_| !chips.is_empty()) {
            let row = Row { chips, operation, counter: self.counter, section: self.section };
            self.rows.entry(mnemonic.to_owned()).or_default().push(row);
        }
        self
    }
}

impl From<arithmetic::Operation> for Operation {
    fn from(operation: arithmetic::Operation) -> Self {
        Self::Arithmetic(operation)
    }
}

impl From<transfer::Operation> for Operation {
    fn from(operation: transfer::Operation) -> Self {
        Self::Transfer(operation)
    }
}

impl From<cross_lane::Operation> for Operation {
    fn from(operation: cross_lane::Operation) -> Self {
        Self::CrossLane(operation)
    }
}

impl From<super::control::Operation> for Operation {
    fn from(operation: super::control::Operation) -> Self {
        Self::Control(operation)
    }
}

const U16: Type = Type::Bits(16);
const U24: Type = Type::Bits(24);
const U32: Type = Type::Bits(32);
const U64: Type = Type::Bits(64);
const I16: Type = Type::Signed(16);
const I24: Type = Type::Signed(24);
const I32: Type = Type::Signed(32);
const I64: Type = Type::Signed(64);
const BF16: Type = Type::Float(Format::Bf16);
const F16: Type = Type::Float(Format::F16);
const F32: Type = Type::Float(Format::F32);
const F64: Type = Type::Float(Format::F64);

fn int(output: Type, sources: &[Type], function: IntegerFunction) -> arithmetic::Operation {
    arithmetic::Operation::new(output, sources, Function::Integer(function))
}

fn float(output: Type, sources: &[Type], function: FloatFunction) -> arithmetic::Operation {
    arithmetic::Operation::new(output, sources, Function::Float(function))
}

fn selection(kind: Type, sources: usize, function: FloatFunction) -> arithmetic::Operation {
    arithmetic::Operation::new(kind, &[kind; 3][..sources], Function::Selection(function))
}

/// As it ends a mnemonic.
fn suffix(kind: Type) -> String {
    match kind {
        Type::Float(format) => format!("f{}", format.bits()),
        Type::Signed(bits) => format!("i{bits}"),
        _ => format!("u{}", kind.bits()),
    }
}
