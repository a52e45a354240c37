//! The common case of a float operation: its operands are exact, and it meets no number about which
//! the IR leaves anything open. That is worked out for many work-items at once.

use std::ops::Range;

use itertools::izip;
use smallvec::SmallVec;

use super::form::FloatForm;
use super::function::MathFunction;
use super::rules::FloatRules;
use super::{FloatOp, ResultKind};
use crate::isa::FloatMode;
use crate::isa::Flushing;
use crate::isa::float::Format;
use crate::isa::float::lanes::{self, Usual};
use crate::languages::ir::Flags;

/// Computes on single numbers instead of sets of them.
#[derive(Clone, Copy)]
pub(in crate::semantics::interpreter) struct FastPath<'o> {
    pub op: &'o FloatOp,
    pub format: Format,
    mode: FloatMode,
    /// No flag says anything about zeros and infinities.
    takes_extremes: bool,
}

/// A column for each of up to 64 work-items, and a row for each operand and each step.
#[derive(Default)]
pub(in crate::semantics::interpreter) struct FastPathBuffer {
    columns: usize,
    /// The rows that are in use end here.
    end: usize,
    numbers: Vec<f64>,
    /// The row of each form's results, and those of the first form as bits.
    forms: SmallVec<[RowRange; 4]>,
    bits: Vec<u64>,
    /// The columns for which the fast path does not hold.
    pub unusual: u64,
    /// Those in which the forms give different results, so that one has to be chosen.
    pub ambiguous: u64,
}

type RowRange = Range<usize>;

impl FastPathBuffer {
    pub fn first_results(&self) -> &[u64] {
        &self.bits[..self.columns]
    }

    /// One for each form.
    pub fn results(&self, column: usize) -> impl Iterator<Item = f64> {
        self.forms.iter().map(move |row| self.numbers[row.start + column])
    }

    /// It holds whatever was there before.
    #[inline]
    fn new_row(&mut self) -> RowRange {
        self.end += self.columns;
        if self.numbers.len() < self.end {
            self.numbers.resize(self.end, 0.0);
        }
        self.end - self.columns..self.end
    }

    fn filled(&mut self, value: f64) -> RowRange {
        let row = self.new_row();
        self.numbers[row.clone()].fill(value);
        row
    }

    fn copy(&mut self, row: RowRange) -> RowRange {
        let copy = self.new_row();
        self.numbers.copy_within(row, copy.start);
        copy
    }

    fn mapped(&mut self, row: RowRange, change: impl Fn(f64) -> f64) -> RowRange {
        let copy = self.copy(row);
        self.numbers[copy.clone()].iter_mut().for_each(|value| *value = change(*value));
        copy
    }

    /// The columns in which two rows differ.
    fn differing(&self, [a, b]: [RowRange; 2]) -> u64 {
        let pairs = izip!(&self.numbers[a], &self.numbers[b]);
        pairs.rfold(0, |columns, (a, b)| columns << 1 | u64::from(a.to_bits() != b.to_bits()))
    }
}

impl<'o> FastPath<'o> {
    #[inline]
    pub fn of(op: &'o FloatOp, rules: &FloatRules) -> Option<Self> {
        let ResultKind::Rounded(format) = op.outcome else { return None };
        let may_saturate = rules.may_saturate_halves && format == Format::F16;
        let takes_extremes = !op.flags.intersects(Flags::NSZ | Flags::NINF) && !may_saturate;
        (rules.leniency.is_empty()
            && !rules.is_directed()
            && op.operands.iter().all(|kind| kind.format().is_some()))
        .then_some(Self { op, format, mode: rules.mode, takes_extremes })
    }

    pub fn forms(&self) -> usize {
        self.op.forms.len()
    }

    /// llc mostly fuses where it may.
    pub fn likeliest_form(&self) -> usize {
        let is_fused = |form: &_| matches!(form, FloatForm::Apply(MathFunction::Fma, _));
        self.op.forms.iter().position(is_fused).unwrap_or(0)
    }

    /// To the bits of each operand, in all forms or in one.
    pub fn apply<'b>(
        &self,
        buffer: &mut FastPathBuffer,
        operands: impl Iterator<Item = &'b [u64]>,
        only_form: Option<usize>,
    ) {
        (buffer.end, buffer.unusual, buffer.ambiguous) = (0, 0, 0);
        buffer.forms.clear();
        buffer.bits.resize(64, 0);
        for (format, bits) in self.op.operands.iter().filter_map(|it| it.format()).zip(operands) {
            debug_assert!(bits.len() <= 64, "a mask has a bit for each column");
            buffer.columns = bits.len();
            let row = buffer.new_row();
            lanes::decode(format, bits, &mut buffer.numbers[row.clone()]);
            self.screen(buffer, row, format);
        }
        for form in &self.op.forms[only_form.map_or(0..self.forms(), |it| it..it + 1)] {
            let results = self.evaluate(buffer, form, self.format);
            if !matches!(form, FloatForm::Apply(function, _) if function.is_basic()) {
                let rounded = buffer.copy(results.clone());
                lanes::round(self.format, &mut buffer.numbers[rounded.clone()]);
                buffer.unusual |= buffer.differing([rounded, results.clone()]);
                self.screen(buffer, results.clone(), self.format);
            }
            if let Some(first) = buffer.forms.first() {
                buffer.ambiguous |= buffer.differing([first.clone(), results.clone()]);
            }
            buffer.forms.push(results);
        }
        lanes::encode(self.format, &buffer.numbers[buffer.forms[0].clone()], &mut buffer.bits);
    }

    /// Marks the columns whose number in this row leaves something open.
    fn screen(&self, buffer: &mut FastPathBuffer, row: RowRange, format: Format) {
        let keeps = |format| self.mode.flushing(format) == Flushing::NONE;
        // bf16 may follow either mode.
        let denormals = keeps(format) && (format != Format::Bf16 || keeps(Format::F32));
        let usual = Usual { denormals, zeros_and_infinities: self.takes_extremes };
        buffer.unusual |= lanes::unusual(format, usual, &buffer.numbers[row]);
    }

    fn evaluate(
        &self,
        buffer: &mut FastPathBuffer,
        form: &FloatForm<usize>,
        format: Format,
    ) -> RowRange {
        match form {
            FloatForm::Operand(index) => index * buffer.columns..(index + 1) * buffer.columns,
            FloatForm::Neg(inner) => {
                let row = self.evaluate(buffer, inner, format);
                buffer.mapped(row, |value| -value)
            }
            FloatForm::Abs(inner) => {
                let row = self.evaluate(buffer, inner, format);
                buffer.mapped(row, f64::abs)
            }
            FloatForm::In(format, inner) => self.evaluate(buffer, inner, *format),
            FloatForm::Apply(function, forms) => {
                let arguments = std::array::from_fn(|index| {
                    forms
                        .get(index)
                        .map_or(0..buffer.columns, |it| self.evaluate(buffer, it, format))
                });
                let results = compute(buffer, *function, format, arguments);
                self.screen(buffer, results.clone(), format);
                results
            }
        }
    }
}

/// The function ignores the rows of arguments that it does not have.
fn compute(
    buffer: &mut FastPathBuffer,
    function: MathFunction,
    format: Format,
    [a, b, c]: [RowRange; 3],
) -> RowRange {
    let (factor, results) = match function {
        MathFunction::Fma => (b, buffer.copy(c)),
        MathFunction::Add => (buffer.filled(1.0), buffer.copy(b)),
        // Adding -0 changes nothing, not even the sign of a zero.
        MathFunction::Mul => (b, buffer.filled(-0.0)),
        MathFunction::Convert => {
            let results = buffer.copy(a);
            lanes::round(format, &mut buffer.numbers[results.clone()]);
            return results;
        }
        _ => return compute_each(buffer, function, format, [a, b, c]),
    };
    let (earlier, sums) = buffer.numbers.split_at_mut(results.start);
    lanes::fma(format, &earlier[a], &earlier[factor], sums);
    results
}

fn compute_each(
    buffer: &mut FastPathBuffer,
    function: MathFunction,
    format: Format,
    rows: [RowRange; 3],
) -> RowRange {
    let results = buffer.new_row();
    for column in 0..buffer.columns {
        let argument = |index: usize| buffer.numbers[rows[index].start + column];
        let result = function.compute(format, [argument(0), argument(1), argument(2)]);
        let picks_a_zero =
            matches!(function, MathFunction::Min(_) | MathFunction::Max(_)) && result == 0.0;
        buffer.unusual |= u64::from(picks_a_zero) << column;
        buffer.numbers[results.start + column] = result;
    }
    results
}
