//! A scalar at run time: its bits, and what the IR leaves nondeterministic about them.
//!
//! As Alive2's `StateValue` does, it pairs a value with whether that is poison. Here the bits are
//! concrete, and a set of values is covered by known bits or by an interval. The code refines the
//! IR if each of its results is [permitted](Permitted).

use super::choices::Taint;
use super::layout::Kind;
use super::windows::Window;
use crate::isa::float::Format;
use crate::support::bits::mask;

/// The length of a narrow interval, as a share of its values or of a number near zero.
const NARROW_SHARE: f64 = 0.25;
const NEAR_ZERO: f64 = 1.0 / 256.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct StateValue {
    /// Zero above the width of its type.
    pub bits: u128,
    pub nondet: Nondet,
    /// The choices that it depends on.
    pub taint: Taint,
    pub provenance: Provenance,
}

/// What is nondeterministic about a value. An index points into [`NondetTables`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Nondet {
    #[default]
    None,
    Poison,
    /// Any value of its type.
    Undef,
    /// The address of something that the compiler places. The interpreter's own is made up.
    OpaqueAddress,
    /// This float, or its negation.
    Sign(Format),
    Nan {
        format: Format,
        may_signal: bool,
    },
    Bits(u32),
    Interval(u32),
    /// No value of the program, but a part of an expression that may be regrouped.
    Expression(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Provenance {
    #[default]
    None,
    /// A number that was computed from this input, among others.
    Input(u32),
    /// A pointer into memory of the caller's.
    Window(Window),
    /// A pointer into a variable or an `alloca`.
    Object(u32),
    Function,
}

impl StateValue {
    pub const POISON: Self = Self::with_nondet(0, Nondet::Poison);
    pub const UNDEF: Self = Self::with_nondet(0, Nondet::Undef);

    pub const fn exact(bits: u128) -> Self {
        Self::with_nondet(bits, Nondet::None)
    }

    pub const fn with_nondet(bits: u128, nondet: Nondet) -> Self {
        Self { bits, nondet, taint: Taint::NONE, provenance: Provenance::None }
    }

    pub fn nan(format: Format, may_signal: bool) -> Self {
        Self::with_nondet(format.encode(f64::NAN).into(), Nondet::Nan { format, may_signal })
    }

    #[inline(always)]
    pub fn is_exact(self) -> bool {
        matches!(self.nondet, Nondet::None)
    }

    #[inline(always)]
    pub fn is_poison(self) -> bool {
        matches!(self.nondet, Nondet::Poison)
    }

    pub fn given(self) -> TaggedBits {
        let input = if let Provenance::Input(input) = self.provenance { Some(input) } else { None };
        TaggedBits { bits: self.bits, input }
    }
}

/// Bits that pass between the interpreter and its caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TaggedBits {
    pub bits: u128,
    /// The caller's number for the input that they are, or that they were computed from.
    pub input: Option<u32>,
}

/// Bits of which some may be anything. Those are zero in `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct KnownBits {
    pub bits: u128,
    pub unknown: u128,
}

impl KnownBits {
    pub fn new(bits: u128, unknown: u128) -> Self {
        Self { bits: bits & !unknown, unknown }
    }

    /// Moves both through something that only rearranges bits.
    pub fn map(self, rearrange: impl Fn(u128) -> u128) -> Self {
        Self::new(rearrange(self.bits), rearrange(self.unknown))
    }

    /// Its lowest and highest value as an unsigned number, and then as a signed one.
    pub fn extremes(self, width: u32) -> [u128; 4] {
        let (low, high, sign) =
            (self.bits, self.bits | self.unknown, self.unknown & 1 << (width - 1));
        [low, high, low | sign, high & !sign]
    }

    /// The carry into a bit is known where the lowest and the highest sum agree on it.
    pub fn plus(self, other: Self, carry: bool) -> Self {
        let sum = |a: u128, b: u128| a.wrapping_add(b).wrapping_add(carry.into());
        let lowest = sum(self.bits, other.bits);
        let highest = sum(self.bits | self.unknown, other.bits | other.unknown);
        Self::new(lowest, self.unknown | other.unknown | (lowest ^ highest))
    }

    pub fn either(self, other: Self) -> Self {
        Self::new(self.bits, self.unknown | other.unknown | (self.bits ^ other.bits))
    }
}

/// The floats from one end to the other, with -0 below +0. It holds no NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub format: Format,
    pub ends: [f64; 2],
}

impl Interval {
    fn known(self) -> KnownBits {
        let [low, high] = self.ends.map(|end| u128::from(self.format.encode(end)));
        let sign = sign_bit(self.format);
        let across_zero = (low ^ high) & sign;
        let varying = if across_zero == 0 { low ^ high } else { (low | high) & !sign };
        KnownBits::new(low, across_zero | mask(128 - varying.leading_zeros()))
    }
}

/// What bounds the error of an expression, however it is regrouped.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expression {
    /// Of its value in real numbers.
    pub ends: [f64; 2],
    pub magnitude: f64,
    pub roundings: u32,
    /// No partial product has an exponent farther from zero.
    pub exponent_reach: u32,
    /// The narrowest that occurs.
    pub format: Format,
}

pub(super) fn sign_bit(format: Format) -> u128 {
    1 << (format.bits() - 1)
}

/// What the machine may give for a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Permitted {
    Anything,
    Bits { bits: u128, unknown: u128 },
    Nan { format: Format, may_signal: bool },
    Between(Interval),
}

impl Permitted {
    #[inline(always)]
    pub fn admits(self, got: u128) -> bool {
        match self {
            Self::Anything => true,
            Self::Bits { bits, unknown } => got & !unknown == bits,
            Self::Nan { format, may_signal } => {
                format.decode(got as u64).is_nan() && (may_signal || got & format.quiet_bit() != 0)
            }
            Self::Between(Interval { format, ends: [low, high] }) => {
                let got = format.decode(got as u64);
                low.total_cmp(&got).is_le() && got.total_cmp(&high).is_le()
            }
        }
    }

    /// Whether a wrong value of this width would most likely lie outside.
    pub fn is_narrow(self, width: u32) -> bool {
        match self {
            Self::Anything => false,
            Self::Bits { unknown, .. } => unknown == 0 || 2 * unknown.count_ones() <= width,
            Self::Nan { .. } => true,
            Self::Between(Interval { ends: [low, high], .. }) => {
                high - low <= NARROW_SHARE * low.abs().min(high.abs()).max(NEAR_ZERO)
            }
        }
    }

    /// A few of the values: all that a reader needs to see.
    pub fn examples(self) -> Vec<u128> {
        match self {
            Self::Anything => Vec::new(),
            Self::Bits { bits, unknown } if unknown.is_power_of_two() => vec![bits, bits | unknown],
            Self::Bits { bits, .. } => vec![bits],
            Self::Nan { format, .. } => vec![format.encode(f64::NAN).into()],
            Self::Between(Interval { format, ends }) => {
                ends.map(|end| format.encode(end).into()).to_vec()
            }
        }
    }
}

/// The masks and bounds of one run's values, which are kept apart so that a value stays small.
#[derive(Default)]
pub(super) struct NondetTables {
    masks: Vec<u128>,
    intervals: Vec<Interval>,
    expressions: Vec<Expression>,
    /// Some value was known only to lie in an interval.
    pub has_bounds: bool,
}

fn push<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

impl NondetTables {
    pub fn len(&self) -> usize {
        self.masks.len() + self.intervals.len() + self.expressions.len()
    }

    pub fn clear(&mut self) {
        self.masks.clear();
        self.intervals.clear();
        self.expressions.clear();
        self.has_bounds = false;
    }

    /// For when no value has one any more.
    pub fn forget_intervals(&mut self) {
        self.intervals.clear();
    }

    #[inline(always)]
    pub fn known(&self, value: StateValue, width: u32) -> KnownBits {
        if value.is_exact() {
            KnownBits::new(value.bits, 0)
        } else {
            self.known_if_inexact(value, width)
        }
    }

    fn known_if_inexact(&self, value: StateValue, width: u32) -> KnownBits {
        let unknown = match value.nondet {
            Nondet::None => 0,
            Nondet::Sign(format) => sign_bit(format),
            Nondet::Nan { format, may_signal } => {
                sign_bit(format) | mask(format.precision() - 2 + u32::from(may_signal))
            }
            Nondet::Bits(index) => self.masks.get(index as usize).copied().unwrap_or(u128::MAX),
            _ => match self.interval(value) {
                Some(interval) => return interval.known(),
                None => u128::MAX,
            },
        };
        KnownBits::new(value.bits, unknown & mask(width))
    }

    #[inline(always)]
    pub fn of_known(&mut self, known: KnownBits, width: u32) -> StateValue {
        let KnownBits { bits, unknown } = known.map(|bits| bits & mask(width));
        match unknown {
            0 => StateValue::exact(bits),
            _ if unknown == mask(width) => StateValue::UNDEF,
            _ => StateValue::with_nondet(bits, Nondet::Bits(push(&mut self.masks, unknown))),
        }
    }

    pub fn interval(&self, value: StateValue) -> Option<Interval> {
        let Nondet::Interval(index) = value.nondet else { return None };
        self.intervals.get(index as usize).copied()
    }

    /// The least and the greatest number that its bits may be.
    pub fn unsigned_range(&self, value: StateValue, width: u32) -> [u128; 2] {
        match self.interval(value) {
            Some(Interval { format, ends: [low, high] })
                if low.is_sign_negative() == high.is_sign_negative() =>
            {
                let [a, b] = [low, high].map(|end| u128::from(format.encode(end)));
                [a.min(b), a.max(b)]
            }
            _ => {
                let [least, most, ..] = self.known(value, width).extremes(width);
                [least, most]
            }
        }
    }

    pub fn of_interval(&mut self, interval: Interval) -> StateValue {
        let Interval { format, ends: [low, high] } = interval;
        debug_assert!(low <= high, "the ends of {interval:?} are in order, and no NaNs");
        let bits = format.encode(low).into();
        if (low, high) == (f64::NEG_INFINITY, f64::INFINITY) {
            return StateValue::UNDEF;
        }
        if low == high && format.round(low) == low {
            let is_one_value = low.to_bits() == high.to_bits();
            return StateValue::with_nondet(
                bits,
                if is_one_value { Nondet::None } else { Nondet::Sign(format) },
            );
        }
        self.has_bounds |= low != high;
        StateValue::with_nondet(bits, Nondet::Interval(push(&mut self.intervals, interval)))
    }

    pub fn expression(&self, value: StateValue) -> Option<Expression> {
        let Nondet::Expression(index) = value.nondet else { return None };
        self.expressions.get(index as usize).copied()
    }

    pub fn of_expression(&mut self, expression: Expression) -> StateValue {
        StateValue::with_nondet(0, Nondet::Expression(push(&mut self.expressions, expression)))
    }

    pub fn permitted(&self, value: StateValue, kind: Kind) -> Permitted {
        if let Some(Interval { format, ends }) = self.interval(value) {
            return Permitted::Between(Interval {
                format,
                ends: ends.map(|end| format.round(end)),
            });
        }
        match (value.nondet, self.known(value, kind.bits())) {
            (Nondet::Nan { format, may_signal }, _) => Permitted::Nan { format, may_signal },
            (_, KnownBits { unknown, .. }) if unknown == mask(kind.bits()) => Permitted::Anything,
            (_, KnownBits { bits, unknown }) => Permitted::Bits { bits, unknown },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_known_bits_of_an_interval_hold_for_every_float_in_it() {
        let format = Format::F16;
        for ends in [[1.0, 1.5], [-3.0, -0.25], [-0.0, 0.0], [-0.001, 2.0], [0.999, 1.001]] {
            let interval = Interval { format, ends: ends.map(|end| format.round(end)) };
            let KnownBits { bits, unknown } = interval.known();
            let inside = (0..=0xffff).filter(|&half| Permitted::Between(interval).admits(half));
            assert!(inside.clone().count() >= 2);
            assert!(inside.into_iter().all(|half| half & !unknown == bits), "{ends:?}");
        }
    }

    #[test]
    fn a_quiet_nan_is_no_infinity_and_no_signalling_one() {
        let quiet = Permitted::Nan { format: Format::F16, may_signal: false };
        assert_eq!([0xfe01, 0x7c00, 0x7c01].map(|bits| quiet.admits(bits)), [true, false, false]);
    }
}
