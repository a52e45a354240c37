//! The common case of a float operation: its operands are exact, and it meets no number about which
//! the IR leaves anything open. That is worked out for many work-items at once.

use std::ops::Range;

use itertools::izip;
use smallvec::SmallVec;

use super::form::Form;
use super::function::Function;
use super::rules::Rules;
use super::{FloatOp, Outcome};
use crate::isa::FloatMode;
use crate::isa::Flushing;
use crate::isa::float::Format;
use crate::isa::float::lanes::{self, Usual};
use crate::languages::ir::Flags;

/// Computes on single numbers instead of sets of them.
#[derive(Clone, Copy)]
pub(in crate::semantics::interpreter) struct Shortcut<'o> {
    pub op: &'o FloatOp,
    pub format: Format,
    mode: FloatMode,
    /// No flag says anything about zeros and infinities.
    takes_extremes: bool,
}

/// A column for each of up to 64 work-items, and a row for each operand and each step.
#[derive(Default)]
pub(in crate::semantics::interpreter) struct Sheet {
    columns: usize,
    /// The operands' rows. In the end, the first holds the first form's results.
    bits: Vec<u64>,
    numbers: Vec<f64>,
    /// The row of each form's results.
    forms: SmallVec<[Row; 4]>,
    /// The columns for which the shortcut does not hold.
    unusual: u64,
    /// Those in which the forms give different results.
    disputed: u64,
}

type Row = Range<usize>;

/// What the shortcut says of one work-item.
pub(in crate::semantics::interpreter) enum Answer {
    Agreed(u64),
    /// One of [`Sheet::results`] has to be chosen.
    Disputed,
    Unusual,
}

impl Sheet {
    /// Gives the operands' rows, one after the other, to be filled.
    pub fn start(&mut self, operands: usize, columns: usize) -> &mut [u64] {
        (self.columns, self.unusual, self.disputed) = (columns, 0, 0);
        self.numbers.clear();
        self.forms.clear();
        self.bits.resize(operands * columns, 0);
        &mut self.bits
    }

    #[inline]
    pub fn answer(&self, column: usize) -> Answer {
        match (self.unusual >> column & 1, self.disputed >> column & 1) {
            (0, 0) => Answer::Agreed(self.bits[column]),
            (0, _) => Answer::Disputed,
            _ => Answer::Unusual,
        }
    }

    /// One for each form.
    pub fn results(&self, column: usize) -> impl Iterator<Item = f64> {
        self.forms.iter().map(move |row| self.numbers[row.start + column])
    }

    fn filled(&mut self, value: f64) -> Row {
        let start = self.numbers.len();
        self.numbers.resize(start + self.columns, value);
        start..self.numbers.len()
    }

    fn copy(&mut self, row: Row) -> Row {
        let start = self.numbers.len();
        self.numbers.extend_from_within(row);
        start..self.numbers.len()
    }

    fn mapped(&mut self, row: Row, change: impl Fn(f64) -> f64) -> Row {
        let copy = self.copy(row);
        self.numbers[copy.clone()].iter_mut().for_each(|value| *value = change(*value));
        copy
    }

    /// The columns in which two rows differ.
    fn differing(&self, [a, b]: [Row; 2]) -> u64 {
        let pairs = izip!(&self.numbers[a], &self.numbers[b]);
        pairs.rfold(0, |columns, (a, b)| columns << 1 | u64::from(a.to_bits() != b.to_bits()))
    }
}

impl<'o> Shortcut<'o> {
    #[inline]
    pub fn of(op: &'o FloatOp, rules: &Rules) -> Option<Self> {
        let Outcome::Rounded(format) = op.outcome else { return None };
        let takes_extremes = !op.flags.intersects(Flags::NSZ | Flags::NINF);
        (rules.leniency.is_empty() && op.operands.iter().all(|kind| kind.format().is_some()))
            .then_some(Self { op, format, mode: rules.mode, takes_extremes })
    }

    /// To a sheet that has been started.
    pub fn apply(&self, sheet: &mut Sheet) {
        for format in self.op.operands.iter().filter_map(|kind| kind.format()) {
            let row = sheet.filled(0.0);
            lanes::decode(format, &sheet.bits[row.clone()], &mut sheet.numbers[row.clone()]);
            self.screen(sheet, row, format);
        }
        for form in &self.op.forms {
            let results = self.evaluate(sheet, form, self.format);
            if !matches!(form, Form::Apply(function, _) if function.is_basic()) {
                let rounded = sheet.copy(results.clone());
                lanes::round(self.format, &mut sheet.numbers[rounded.clone()]);
                sheet.unusual |= sheet.differing([rounded, results.clone()]);
                self.screen(sheet, results.clone(), self.format);
            }
            if let Some(first) = sheet.forms.first() {
                sheet.disputed |= sheet.differing([first.clone(), results.clone()]);
            }
            sheet.forms.push(results);
        }
        lanes::encode(self.format, &sheet.numbers[sheet.forms[0].clone()], &mut sheet.bits);
    }

    /// Marks the columns whose number in this row leaves something open.
    fn screen(&self, sheet: &mut Sheet, row: Row, format: Format) {
        let keeps = |format| self.mode.flushing(format) == Flushing::NONE;
        // bf16 may follow either mode.
        let denormals = keeps(format) && (format != Format::Bf16 || keeps(Format::F32));
        let usual = Usual { denormals, zeros_and_infinities: self.takes_extremes };
        sheet.unusual |= lanes::unusual(format, usual, &sheet.numbers[row]);
    }

    fn evaluate(&self, sheet: &mut Sheet, form: &Form<usize>, format: Format) -> Row {
        match form {
            Form::Operand(index) => index * sheet.columns..(index + 1) * sheet.columns,
            Form::Neg(inner) => {
                let row = self.evaluate(sheet, inner, format);
                sheet.mapped(row, |value| -value)
            }
            Form::Abs(inner) => {
                let row = self.evaluate(sheet, inner, format);
                sheet.mapped(row, f64::abs)
            }
            Form::In(format, inner) => self.evaluate(sheet, inner, *format),
            Form::Apply(function, forms) => {
                let arguments = std::array::from_fn(|index| {
                    forms.get(index).map_or(0..sheet.columns, |it| self.evaluate(sheet, it, format))
                });
                let results = compute(sheet, *function, format, arguments);
                self.screen(sheet, results.clone(), format);
                results
            }
        }
    }
}

/// The function ignores the rows of arguments that it does not have.
fn compute(sheet: &mut Sheet, function: Function, format: Format, [a, b, c]: [Row; 3]) -> Row {
    let (factor, results) = match function {
        Function::Fma => (b, sheet.copy(c)),
        Function::Add => (sheet.filled(1.0), sheet.copy(b)),
        // Adding -0 changes nothing, not even the sign of a zero.
        Function::Mul => (b, sheet.filled(-0.0)),
        Function::Convert => {
            let results = sheet.copy(a);
            lanes::round(format, &mut sheet.numbers[results.clone()]);
            return results;
        }
        _ => return compute_each(sheet, function, format, [a, b, c]),
    };
    let (earlier, sums) = sheet.numbers.split_at_mut(results.start);
    lanes::fma(format, &earlier[a], &earlier[factor], sums);
    results
}

fn compute_each(sheet: &mut Sheet, function: Function, format: Format, rows: [Row; 3]) -> Row {
    let results = sheet.filled(0.0);
    for column in 0..sheet.columns {
        let argument = |index: usize| sheet.numbers[rows[index].start + column];
        let result = function.compute(format, [argument(0), argument(1), argument(2)]);
        let picks_a_zero = matches!(function, Function::Min(_) | Function::Max(_)) && result == 0.0;
        sheet.unusual |= u64::from(picks_a_zero) << column;
        sheet.numbers[results.start + column] = result;
    }
    results
}
