//! Floating-point operations, and the freedoms that the IR gives them.
//!
//! An operation has one or more [forms](FloatForm), such as fused and split. Each is evaluated for
//! every way in which its operands may be read. If that gives several results, one is chosen.
//!
//! For an operand that is only known to lie in an interval, this is interval arithmetic: its ends
//! are evaluated, which encloses the results of a monotonic function. Any other may give anything.

mod accuracy;
mod fast_path;
mod form;
mod function;
mod predicates;
mod regroup;
mod rules;
mod set;
#[cfg(test)]
mod tests;

pub(super) use accuracy::{Accuracy, Underflow};
pub(super) use fast_path::{FastPath, FastPathBuffer};
pub(super) use form::FloatForm;
pub(super) use function::{Elementary, Extremum, MathFunction};
pub(super) use predicates::{SignChange, class_of_bits};
pub(super) use regroup::Regrouping;
pub(super) use rules::FloatRules;
pub(crate) use rules::Leniency;
use set::FloatSet;
use smallvec::SmallVec;

use super::choices::{Candidate, ChoicePoint, Choices};
use super::integer::Sign;
use super::layout::Kind;
use super::value::{Interval, KnownBits, Nondet, NondetTables, StateValue};
use crate::isa::float::{Format, power_of_two};
use crate::languages::ir::Flags;
use crate::support::bits::{mask, sign_extend};

#[derive(Debug)]
pub(super) struct FloatOp {
    operands: Vec<Kind>,
    /// The last is the operation as it is written.
    forms: Vec<FloatForm<usize>>,
    flags: Flags,
    outcome: ResultKind,
    /// A bit for each operand that makes every form a NaN if it is one.
    nan_sources: u32,
}

impl FloatOp {
    pub fn new(
        operands: Vec<Kind>,
        forms: Vec<FloatForm<usize>>,
        flags: Flags,
        outcome: ResultKind,
    ) -> Self {
        debug_assert!(!forms.is_empty(), "the last form is the operation as it is written");
        let of_forms = forms.iter().map(|form| form.nan_sources().unwrap_or(0));
        let nan_sources = match flags.intersects(Flags::NNAN | Flags::NINF) {
            true => 0,
            false => of_forms.fold(u32::MAX, |all, sources| all & sources),
        };
        Self { operands, forms, flags, outcome, nan_sources }
    }

    pub fn operand(&self, position: usize) -> Kind {
        self.operands[position]
    }

    /// A fast path for operands that are exact or NaNs, if those make the result a NaN.
    fn spread_nan(&self, operands: &[StateValue]) -> Option<StateValue> {
        let ResultKind::Rounded(format) = self.outcome else { return None };
        let mut may_signal = None;
        for (index, (operand, kind)) in (0..).zip(operands.iter().zip(&self.operands)) {
            let own = kind.format()?;
            let signals = match operand.nondet {
                Nondet::None if !own.decode(operand.bits as u64).is_nan() => continue,
                _ if self.nan_sources.unbounded_shr(index) & 1 == 0 => return None,
                Nondet::None => operand.bits & own.quiet_bit() == 0,
                Nondet::Nan { format, may_signal } if format == own => may_signal,
                _ => return None,
            };
            *may_signal.get_or_insert(false) |= signals;
        }
        may_signal.map(|may_signal| StateValue::nan(format, may_signal))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ResultKind {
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
    pub rules: &'f FloatRules,
    pub nondets: &'f mut NondetTables,
    pub choices: &'f mut Choices,
    pub at: ChoicePoint<'f>,
}

/// A result, with a bit for each form that gives it.
type FormResults = SmallVec<[(f64, u32); 4]>;

impl Floats<'_> {
    pub fn apply(&mut self, op: &FloatOp, operands: &[StateValue]) -> StateValue {
        op.spread_nan(operands).unwrap_or_else(|| self.with_freedoms(op, operands))
    }

    /// Where the fast path has found one result for each form.
    pub fn choose_form(
        &mut self,
        fast_path: &FastPath,
        values: impl Iterator<Item = f64>,
    ) -> StateValue {
        let mut results = FormResults::new();
        values.enumerate().for_each(|(form, value)| add_result(&mut results, value, form));
        let (format, flags) = (fast_path.format, fast_path.op.flags);
        let frees_sign = flags.contains(Flags::NSZ);
        self.settle(
            results,
            Traits { format, flags, is_interval: false, may_signal: false, frees_sign },
        )
    }

    fn with_freedoms(&mut self, op: &FloatOp, operands: &[StateValue]) -> StateValue {
        let mut read = SmallVec::<[FloatSet; 3]>::new();
        for (&operand, &kind) in operands.iter().zip(&op.operands) {
            match self.read(operand, kind, op.flags) {
                Ok(numbers) => read.push(numbers),
                Err(result) => return result,
            }
        }
        if let ResultKind::Approximate(_, Accuracy { underflow: Underflow::MayFlush, .. }) =
            op.outcome
        {
            read.iter_mut().for_each(FloatSet::add_flushed);
        }
        let format = match op.outcome {
            ResultKind::Rounded(format) => format,
            ResultKind::Approximate(..) | ResultKind::Integer { .. } => Format::F64,
        };
        let (mut results, mut is_interval, mut may_signal) = (FormResults::new(), false, false);
        for (index, form) in op.forms.iter().enumerate() {
            let numbers = form.evaluate(&read, self.rules, format);
            let numbers = match (numbers, op.outcome) {
                // Its accuracy holds only for rounding to nearest.
                (_, ResultKind::Approximate(..)) if self.rules.is_directed() => None,
                (Some(exact), ResultKind::Approximate(format, accuracy)) => {
                    accuracy.loosen(&exact, &read, self.rules, format).map(|mut near| {
                        // Even an f64 may have overflowed, so only the operands tell.
                        let mut all = read.iter().flat_map(|operand| &operand.values);
                        self.rules.add_saturated(&mut near, || all.all(|it| it.is_finite()));
                        near
                    })
                }
                (numbers, _) => numbers,
            };
            let Some(numbers) = numbers else { return anything(op.flags) };
            is_interval |= numbers.is_interval;
            may_signal |= numbers.may_signal;
            numbers.values.iter().for_each(|&value| add_result(&mut results, value, index));
        }
        match op.outcome {
            _ if results.iter().any(|&(value, _)| is_ruled_out(value, op.flags)) => {
                StateValue::POISON
            }
            ResultKind::Integer { sign, width, saturates } => {
                let convert = |value| to_integer(value, sign, width, saturates);
                let integers = results.iter().map(|&(value, _)| convert(value));
                let Some(integers) = integers.collect::<Option<SmallVec<[_; 4]>>>() else {
                    return StateValue::POISON;
                };
                self.settle_integer(&integers, width, is_interval)
            }
            ResultKind::Rounded(format) | ResultKind::Approximate(format, _) => {
                let frees_sign = op.flags.contains(Flags::NSZ)
                    || operands.iter().any(|operand| matches!(operand.nondet, Nondet::Sign(_)));
                let traits =
                    Traits { format, flags: op.flags, is_interval, may_signal, frees_sign };
                self.settle(results, traits)
            }
        }
    }

    /// The error is what the operation gives for such an operand, whatever it does.
    fn read(&self, operand: StateValue, kind: Kind, flags: Flags) -> Result<FloatSet, StateValue> {
        if operand.is_poison() {
            return Err(StateValue::POISON);
        }
        let mut numbers = FloatSet::of(operand, kind, self.nondets).ok_or(anything(flags))?;
        if kind.format().is_some() {
            if numbers.values.iter().any(|&value| is_ruled_out(value, flags)) {
                return Err(StateValue::POISON);
            }
            // LangRef, "Fast-Math Flags": nsz covers a zero argument as well as a zero result.
            if flags.contains(Flags::NSZ) {
                numbers.free_zero_sign();
            }
        }
        Ok(numbers)
    }

    fn settle(&mut self, mut results: FormResults, traits: Traits) -> StateValue {
        let Traits { format, may_signal, .. } = traits;
        if let [(a, _), (b, _)] = results[..]
            && a == -b
            && traits.frees_sign
            && (a == 0.0 || !traits.is_interval)
        {
            return StateValue::with_nondet(format.encode(a).into(), Nondet::Sign(format));
        }
        let mut taint = Default::default();
        if results.len() > 1 && !traits.is_interval && !self.at.strategy.encloses {
            let candidates: SmallVec<[_; 4]> = (results.iter())
                .map(|&(value, forms)| Candidate { bits: format.encode(value), forms })
                .collect();
            let (index, choice) = self.choices.choose(self.at, &candidates, format.bits());
            (results, taint) = (FormResults::from_slice(&results[index..=index]), choice);
        }
        let mut numbers = FloatSet::listing(format, results.iter().map(|&(value, _)| value));
        if traits.flags.contains(Flags::NSZ) {
            numbers.free_zero_sign();
        }
        let value = match (numbers.ends(), &numbers.values[..]) {
            (Some(ends), _) => self.nondets.of_interval(Interval { format, ends }),
            (None, [_]) => StateValue::nan(format, may_signal),
            (None, _) => StateValue::UNDEF,
        };
        StateValue { taint, ..value }
    }

    fn settle_integer(&mut self, results: &[u128], width: u32, is_interval: bool) -> StateValue {
        let mut distinct = SmallVec::<[u128; 4]>::from_slice(results);
        distinct.dedup();
        if let [only] = distinct[..] {
            return StateValue::exact(only);
        }
        if is_interval || self.at.strategy.encloses {
            let varying = distinct.iter().fold(0, |varying, other| varying | other ^ distinct[0]);
            let unknown = mask(128 - varying.leading_zeros());
            self.nondets.has_bounds = true;
            return self.nondets.of_known(KnownBits::new(distinct[0], unknown), width);
        }
        let candidates: SmallVec<[_; 4]> = (distinct.iter().enumerate())
            .map(|(index, &bits)| Candidate { bits: bits as u64, forms: 1 << index })
            .collect();
        let (index, taint) = self.choices.choose(self.at, &candidates, width.min(64));
        StateValue { taint, ..StateValue::exact(distinct[index]) }
    }

    pub fn of_integer(
        &mut self,
        operand: StateValue,
        sign: Sign,
        width: u32,
        to: Format,
    ) -> StateValue {
        if !operand.is_exact() {
            return if operand.is_poison() { StateValue::POISON } else { StateValue::UNDEF };
        }
        let signed = sign_extend(operand.bits, width);
        let is_negative = sign == Sign::Signed && signed < 0;
        let magnitude = if is_negative { signed.unsigned_abs() } else { operand.bits };
        let rounded = match i128::try_from(magnitude) {
            Ok(small @ ..0x1_0000_0000_0000_0000) if !self.rules.is_directed() => {
                to.round_integer(if is_negative { -small } else { small })
            }
            _ => self.rules.rounding(to).round_integer(to, is_negative, magnitude),
        };
        if rounded.is_infinite() && self.rules.may_saturate_halves && to == Format::F16 {
            let mut ends = [rounded, to.largest().copysign(rounded)];
            ends.sort_by(f64::total_cmp);
            return self.nondets.of_interval(Interval { format: to, ends });
        }
        StateValue::exact(to.encode(rounded).into())
    }
}

/// The lowest and the highest float that a value may be, unless it may be a NaN.
pub(super) fn ends_of(
    value: StateValue,
    format: Format,
    nondets: &NondetTables,
) -> Option<[f64; 2]> {
    FloatSet::of(value, Kind::Float(format), nondets)?.ends()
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

fn add_result(results: &mut FormResults, value: f64, form: usize) {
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
fn anything(flags: Flags) -> StateValue {
    if flags.intersects(Flags::NNAN | Flags::NINF) { StateValue::POISON } else { StateValue::UNDEF }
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
