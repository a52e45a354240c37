//! What looks at a float without computing with it: compares, classes, and changes of sign.

use smallvec::SmallVec;

use super::Floats;
use super::rules::Reading;
use super::set::FloatSet;
use crate::isa::float::Format;
use crate::languages::ir::{Flags, FloatClasses, FloatPredicate};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::value::{Interval, KnownBits, Nondet, StateValue, sign_bit};

/// The outcomes of a comparison, as the bits of a predicate's number.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

#[derive(Clone, Copy, Debug)]
pub(in crate::semantics::interpreter) enum SignChange {
    Negate,
    Clear,
    /// From the second operand.
    Copy,
}

/// The outcomes that two intervals can give.
fn outcomes([a_low, a_high]: [f64; 2], [b_low, b_high]: [f64; 2]) -> u8 {
    let when = |is_possible: bool, outcome| if is_possible { outcome } else { 0 };
    when(a_low < b_high, LESS)
        | when(a_high > b_low, GREATER)
        | when(a_low <= b_high && b_low <= a_high, EQUAL)
        | when(a_low.is_nan() || b_low.is_nan(), UNORDERED)
}

fn class_of(value: f64, format: Format) -> FloatClasses {
    let [negative, positive] = match value.abs() {
        _ if value.is_nan() => return FloatClasses::QNAN,
        f64::INFINITY => [FloatClasses::NINF, FloatClasses::PINF],
        0.0 => [FloatClasses::NZERO, FloatClasses::PZERO],
        _ if format.flush(value) == 0.0 => [FloatClasses::NSUB, FloatClasses::PSUB],
        _ => [FloatClasses::NNORM, FloatClasses::PNORM],
    };
    if value.is_sign_negative() { negative } else { positive }
}

/// Unlike a number, bits tell a signalling NaN from a quiet one.
#[inline(always)]
pub(in crate::semantics::interpreter) fn class_of_bits(bits: u128, format: Format) -> FloatClasses {
    match class_of(format.decode(bits as u64), format) {
        FloatClasses::QNAN if bits & format.quiet_bit() == 0 => FloatClasses::SNAN,
        class => class,
    }
}

impl FloatSet {
    /// Its values as intervals: one for each, or one for all.
    fn intervals(&self) -> SmallVec<[[f64; 2]; 2]> {
        match self.ends().filter(|_| self.is_interval) {
            Some(ends) => SmallVec::from_slice(&[ends]),
            None => self.values.iter().map(|&value| [value; 2]).collect(),
        }
    }
}

impl Floats<'_> {
    pub fn compare(
        &mut self,
        predicate: FloatPredicate,
        format: Format,
        flags: Flags,
        operands: &[StateValue],
    ) -> StateValue {
        let read = |operand| {
            let numbers = self.read(operand, Kind::Float(format), flags)?;
            Ok(self.rules.read(numbers, Reading::ByMode))
        };
        let (a, b): (FloatSet, FloatSet) = match (read(operands[0]), read(operands[1])) {
            (Ok(a), Ok(b)) => (a, b),
            (_, Err(StateValue::POISON)) => return StateValue::POISON,
            (Err(result), _) | (_, Err(result)) => return result,
        };
        let mut truths = SmallVec::<[u128; 4]>::new();
        for first in a.intervals() {
            for possible in b.intervals().into_iter().map(|second| outcomes(first, second)) {
                for (truth, outcomes) in [(1, predicate as u8), (0, !(predicate as u8))] {
                    if possible & outcomes != 0 && !truths.contains(&truth) {
                        truths.push(truth);
                    }
                }
            }
        }
        self.settle_integer(&truths, 1, a.is_interval || b.is_interval)
    }

    /// The classes that a value may be in. The denormal mode plays no part.
    pub fn classes(&self, value: StateValue, format: Format) -> FloatClasses {
        if value.is_exact() {
            return class_of_bits(value.bits, format);
        }
        let Some(numbers) = FloatSet::of(value, Kind::Float(format), self.nondets) else {
            return FloatClasses::ALL;
        };
        let classes = numbers.values.iter().map(|&value| class_of(value, format)).collect();
        match numbers {
            FloatSet { may_signal: true, .. } => FloatClasses::NAN,
            // The classes' bits are in the order of their values.
            FloatSet { is_interval: true, .. } => {
                let bits = FloatClasses::bits(&classes);
                let (lowest, above_highest) = (1 << bits.trailing_zeros(), 2 << bits.ilog2());
                FloatClasses::from_bits_truncate(above_highest - lowest)
            }
            _ => classes,
        }
    }

    pub fn is_class(&self, value: StateValue, format: Format, wanted: FloatClasses) -> StateValue {
        match self.classes(value, format) {
            _ if value.is_poison() => StateValue::POISON,
            possible if wanted.contains(possible) => StateValue::exact(1),
            possible if wanted.intersects(possible) => StateValue::UNDEF,
            _ => StateValue::exact(0),
        }
    }

    pub fn free_zero_sign(&mut self, value: StateValue, format: Format) -> StateValue {
        if value.is_exact() && value.bits & !sign_bit(format) == 0 {
            return StateValue { nondet: Nondet::Sign(format), ..value };
        }
        let Some(Interval { ends: [low, high], .. }) = self.nondets.interval(value) else {
            return value;
        };
        let ends = [if low == 0.0 { -0.0 } else { low }, if high == 0.0 { 0.0 } else { high }];
        self.nondets.of_interval(Interval { format, ends })
    }

    /// LangRef, "Behavior of Floating-Point NaN values": these keep all other bits, also a NaN's.
    pub fn change_sign(
        &mut self,
        change: SignChange,
        format: Format,
        operands: &[StateValue],
    ) -> StateValue {
        let (value, sign) = (operands[0], sign_bit(format));
        if operands.iter().any(|operand| operand.is_poison()) {
            return StateValue::POISON;
        }
        let known = self.nondets.known(value, format.bits());
        let new_sign = match change {
            SignChange::Negate => KnownBits::new(!known.bits, known.unknown),
            SignChange::Clear => KnownBits::new(0, 0),
            SignChange::Copy => self.nondets.known(operands[1], format.bits()),
        }
        .map(|bits| bits & sign);
        if let Some(interval) = self.nondets.interval(value).filter(|own| own.format == format) {
            let numbers = FloatSet::between(format, interval.ends);
            let changed = match (change, new_sign) {
                (SignChange::Negate, _) => numbers.negated(),
                (_, KnownBits { unknown: 1.., .. }) => {
                    let all = interval.ends.into_iter().flat_map(|end| [end, -end]);
                    FloatSet::listing(format, all)
                }
                (_, KnownBits { bits: 0, .. }) => numbers.magnitudes(),
                _ => numbers.magnitudes().negated(),
            };
            let ends = changed.ends().unwrap_or(interval.ends);
            return self.nondets.of_interval(Interval { format, ends });
        }
        let KnownBits { bits, unknown } = known.map(|bits| bits & !sign);
        match (value.nondet, KnownBits::new(bits | new_sign.bits, unknown | new_sign.unknown)) {
            (Nondet::Nan { format: own, .. }, _) if own == format => value,
            (_, KnownBits { bits, unknown }) if unknown == sign => {
                StateValue::with_nondet(bits, Nondet::Sign(format))
            }
            (_, changed) => self.nondets.of_known(changed, format.bits()),
        }
    }

    /// A value that covers both, for a `select` whose condition is not known.
    pub fn either(&mut self, arms: [StateValue; 2], kind: Kind) -> StateValue {
        let ends = arms.map(|arm| FloatSet::of(arm, kind, self.nondets)?.ends());
        if let (Some(format), [Some(a), Some(b)]) = (kind.format(), ends)
            && let Some(ends) = FloatSet::listing(format, a.into_iter().chain(b)).ends()
        {
            return self.nondets.of_interval(Interval { format, ends });
        }
        let [a, b] = arms.map(|arm| self.nondets.known(arm, kind.bits()));
        self.nondets.of_known(a.either(b), kind.bits())
    }
}
