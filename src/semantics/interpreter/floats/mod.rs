//! Floating-point operations, and the freedoms that the IR gives them.
//!
//! An operation has one or more [forms](Form), such as fused and split. Each is evaluated for every
//! way in which its operands may be read. If that gives several results, one is chosen. If an
//! operand was only known to lie in an interval, its ends are evaluated, and give an interval.

mod accuracy;
mod form;
mod function;
mod numbers;
mod predicates;
mod regroup;
mod rules;
mod shortcut;
#[cfg(test)]
mod tests;

pub(super) use accuracy::{Accuracy, Underflow};
pub(super) use form::Form;
pub(super) use function::{Elementary, Extremum, Function};
use numbers::Numbers;
pub(super) use predicates::{SignChange, class_of_bits};
pub(super) use regroup::Regrouping;
pub(crate) use rules::Leniency;
pub(super) use rules::Rules;
pub(super) use shortcut::{Answer, Sheet, Shortcut};
use smallvec::SmallVec;

use super::choices::{Candidate, Choices, Moment};
use super::integer::Sign;
use super::layout::Kind;
use super::value::{Doubt, Doubts, Interval, Known, Value, sign_bit};
use crate::isa::float::{Format, power_of_two};
use crate::languages::ir::Flags;
use crate::support::bits::{mask, sign_extend};

#[derive(Debug)]
pub(super) struct FloatOp {
    operands: Vec<Kind>,
    /// The likeliest first.
    forms: Vec<Form<usize>>,
    flags: Flags,
    outcome: Outcome,
    /// A bit for each operand that makes every form a NaN if it is one.
    nan_sources: u32,
}

impl FloatOp {
    pub fn new(
        operands: Vec<Kind>,
        forms: Vec<Form<usize>>,
        flags: Flags,
        outcome: Outcome,
    ) -> Self {
        let of_forms = forms.iter().map(|form| form.nan_sources().unwrap_or(0));
        let nan_sources = match flags.intersects(Flags::NNAN | Flags::NINF) {
            true => 0,
            false => of_forms.fold(u32::MAX, |all, sources| all & sources),
        };
        Self { operands, forms, flags, outcome, nan_sources }
    }

    /// A shortcut for operands that are exact or NaNs, if those make the result a NaN.
    fn spread_nan(&self, operands: &[Value]) -> Option<Value> {
        let Outcome::Rounded(format) = self.outcome else { return None };
        let mut may_signal = None;
        for (index, (operand, kind)) in (0..).zip(operands.iter().zip(&self.operands)) {
            let own = kind.format()?;
            let signals = match operand.doubt {
                Doubt::None if !own.decode(operand.bits as u64).is_nan() => continue,
                _ if self.nan_sources.unbounded_shr(index) & 1 == 0 => return None,
                Doubt::None => operand.bits & own.quiet_bit() == 0,
                Doubt::Nan { format, may_signal } if format == own => may_signal,
                _ => return None,
            };
            *may_signal.get_or_insert(false) |= signals;
        }
        may_signal.map(|may_signal| Value::nan(format, may_signal))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Outcome {
    Rounded(Format),
    Approximate(Format, Accuracy),
    /// Out of range, it saturates or is poison.
    Integer {
        sign: Sign,
        width: u32,
        saturates: bool,
    },
}

/// What an operation needs of the run that it is part of.
pub(super) struct Floats<'f> {
    pub rules: &'f Rules,
    pub doubts: &'f mut Doubts,
    pub choices: &'f mut Choices,
    pub at: Moment<'f>,
}

/// A result, with a bit for each form that gives it.
type Results = SmallVec<[(f64, u32); 4]>;

impl Floats<'_> {
    pub fn apply(&mut self, op: &FloatOp, operands: &[Value]) -> Value {
        op.spread_nan(operands).unwrap_or_else(|| self.with_freedoms(op, operands))
    }

    /// Where the shortcut has found one result for each form.
    pub fn choose_form(&mut self, shortcut: &Shortcut, values: impl Iterator<Item = f64>) -> Value {
        let mut results = Results::new();
        values.enumerate().for_each(|(form, value)| add_result(&mut results, value, form));
        let (format, flags) = (shortcut.format, shortcut.op.flags);
        let frees_sign = flags.contains(Flags::NSZ);
        self.settle(
            results,
            Traits { format, flags, is_interval: false, may_signal: false, frees_sign },
        )
    }

    fn with_freedoms(&mut self, op: &FloatOp, operands: &[Value]) -> Value {
        let mut read = SmallVec::<[Numbers; 3]>::new();
        for (&operand, &kind) in operands.iter().zip(&op.operands) {
            match self.read(operand, kind, op.flags) {
                Ok(numbers) => read.push(numbers),
                Err(result) => return result,
            }
        }
        if let Outcome::Approximate(_, Accuracy { underflow: Underflow::MayFlush, .. }) = op.outcome
        {
            read.iter_mut().for_each(Numbers::add_flushed);
        }
        let format = match op.outcome {
            Outcome::Rounded(format) => format,
            Outcome::Approximate(..) | Outcome::Integer { .. } => Format::F64,
        };
        let (mut results, mut is_interval, mut may_signal) = (Results::new(), false, false);
        for (index, form) in op.forms.iter().enumerate() {
            let numbers = form.evaluate(&read, self.rules, format);
            let numbers = match (numbers, op.outcome) {
                (Some(exact), Outcome::Approximate(format, accuracy)) => {
                    accuracy.loosen(&exact, &read, self.rules, format)
                }
                (numbers, _) => numbers,
            };
            let Some(numbers) = numbers else { return anything(op.flags) };
            is_interval |= numbers.is_interval;
            may_signal |= numbers.may_signal;
            numbers.values.iter().for_each(|&value| add_result(&mut results, value, index));
        }
        match op.outcome {
            _ if results.iter().any(|&(value, _)| is_ruled_out(value, op.flags)) => Value::POISON,
            Outcome::Integer { sign, width, saturates } => {
                let convert = |value| to_integer(value, sign, width, saturates);
                let integers = results.iter().map(|&(value, _)| convert(value));
                let Some(integers) = integers.collect::<Option<SmallVec<[_; 4]>>>() else {
                    return Value::POISON;
                };
                self.settle_integer(&integers, width, is_interval)
            }
            Outcome::Rounded(format) | Outcome::Approximate(format, _) => {
                let frees_sign = op.flags.contains(Flags::NSZ)
                    || operands.iter().any(|operand| matches!(operand.doubt, Doubt::Sign(_)));
                let traits =
                    Traits { format, flags: op.flags, is_interval, may_signal, frees_sign };
                self.settle(results, traits)
            }
        }
    }

    /// The error is what the operation gives for such an operand, whatever it does.
    fn read(&self, operand: Value, kind: Kind, flags: Flags) -> Result<Numbers, Value> {
        if operand.is_poison() {
            return Err(Value::POISON);
        }
        let mut numbers = Numbers::of(operand, kind, self.doubts).ok_or(anything(flags))?;
        if kind.format().is_some() {
            if numbers.values.iter().any(|&value| is_ruled_out(value, flags)) {
                return Err(Value::POISON);
            }
            // LangRef, "Fast-Math Flags": nsz covers a zero argument as well as a zero result.
            if flags.contains(Flags::NSZ) {
                numbers.free_zero_sign();
            }
        }
        Ok(numbers)
    }

    fn settle(&mut self, mut results: Results, traits: Traits) -> Value {
        let Traits { format, may_signal, .. } = traits;
        if let [(a, _), (b, _)] = results[..]
            && a == -b
            && traits.frees_sign
            && (a == 0.0 || !traits.is_interval)
        {
            return Value::doubted(format.encode(a).into(), Doubt::Sign(format));
        }
        let mut why = Default::default();
        if results.len() > 1 && !traits.is_interval && !self.at.strategy.encloses {
            let candidates: SmallVec<[_; 4]> = (results.iter())
                .map(|&(value, forms)| Candidate { bits: format.encode(value), forms })
                .collect();
            let (index, choice) = self.choices.choose(self.at, &candidates, format.bits());
            (results, why) = (Results::from_slice(&results[index..=index]), choice);
        }
        let mut numbers = Numbers::listing(format, results.iter().map(|&(value, _)| value));
        if traits.flags.contains(Flags::NSZ) {
            numbers.free_zero_sign();
        }
        let value = match (numbers.ends(), &numbers.values[..]) {
            (Some(ends), _) => self.doubts.of_interval(Interval { format, ends }),
            (None, [_]) => Value::nan(format, may_signal),
            (None, _) => Value::UNDEF,
        };
        Value { why, ..value }
    }

    fn settle_integer(&mut self, results: &[u128], width: u32, is_interval: bool) -> Value {
        let mut distinct = SmallVec::<[u128; 4]>::from_slice(results);
        distinct.dedup();
        if let [only] = distinct[..] {
            return Value::exact(only);
        }
        if is_interval || self.at.strategy.encloses {
            let varying = distinct.iter().fold(0, |varying, other| varying | other ^ distinct[0]);
            let unknown = mask(128 - varying.leading_zeros());
            self.doubts.has_bounds = true;
            return self.doubts.of_known(Known::new(distinct[0], unknown), width);
        }
        let candidates: SmallVec<[_; 4]> = (distinct.iter().enumerate())
            .map(|(index, &bits)| Candidate { bits: bits as u64, forms: 1 << index })
            .collect();
        let (index, why) = self.choices.choose(self.at, &candidates, width.min(64));
        Value { why, ..Value::exact(distinct[index]) }
    }

    pub fn of_integer(&mut self, operand: Value, sign: Sign, width: u32, to: Format) -> Value {
        if !operand.is_exact() {
            return if operand.is_poison() { Value::POISON } else { Value::UNDEF };
        }
        let signed = sign_extend(operand.bits, width);
        let is_negative = sign == Sign::Signed && signed < 0;
        let magnitude = if is_negative { signed.unsigned_abs() } else { operand.bits };
        // Halving with a sticky bit keeps the rounding, and makes the number fit an i128.
        let (fitting, scale) = match magnitude >> 126 {
            0 => (magnitude, 1.0),
            _ => (magnitude >> 2 | u128::from(magnitude & 3 != 0), 4.0),
        };
        let rounded = to.round(to.round_integer(fitting.cast_signed()) * scale);
        let sign = if is_negative { sign_bit(to) } else { 0 };
        Value::exact(u128::from(to.encode(rounded)) | sign)
    }
}

/// What is known of an operation's results besides their values.
#[derive(Clone, Copy)]
struct Traits {
    format: Format,
    flags: Flags,
    is_interval: bool,
    may_signal: bool,
    /// Two results that differ only in sign need no choice.
    frees_sign: bool,
}

fn add_result(results: &mut Results, value: f64, form: usize) {
    let form = 1 << (form % 32);
    let is_same =
        |other: f64| other.to_bits() == value.to_bits() || other.is_nan() && value.is_nan();
    match results.iter_mut().find(|(other, _)| is_same(*other)) {
        Some((_, forms)) => *forms |= form,
        None => results.push((value, form)),
    }
}

/// LangRef, "Fast-Math Flags": with `nnan` or `ninf`, such an argument or result is poison.
fn is_ruled_out(value: f64, flags: Flags) -> bool {
    (flags.contains(Flags::NNAN) && value.is_nan())
        || (flags.contains(Flags::NINF) && value.is_infinite())
}

/// A value that may be any float, so also one that the flags rule out.
fn anything(flags: Flags) -> Value {
    if flags.intersects(Flags::NNAN | Flags::NINF) { Value::POISON } else { Value::UNDEF }
}

/// `value` is whole. `None` is poison.
fn to_integer(value: f64, sign: Sign, width: u32, saturates: bool) -> Option<u128> {
    let magnitude_bits = width - u32::from(sign == Sign::Signed);
    let end = power_of_two(magnitude_bits as i32);
    let start = if sign == Sign::Signed { -end } else { 0.0 };
    let bits = match value {
        _ if !(start..end).contains(&value) && !saturates => return None,
        _ if value >= end => mask(magnitude_bits),
        _ if sign == Sign::Signed => (value.max(start) as i128).cast_unsigned(),
        _ => value as u128,
    };
    Some(if value.is_nan() { 0 } else { bits & mask(width) })
}
