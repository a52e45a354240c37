//! A scalar at run time: its bits, and how far the IR vouches for them.

use super::choices::Why;
use super::layout::Kind;
use super::windows::Window;
use crate::isa::float::Format;
use crate::support::bits::mask;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Value {
    /// Zero above the width of its type.
    pub bits: u128,
    pub doubt: Doubt,
    /// The choices that it depends on.
    pub why: Why,
    pub origin: Origin,
}

/// What is open about a value. An index points into [`Doubts`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Doubt {
    #[default]
    None,
    Poison,
    /// Any value of its type.
    Undef,
    /// The address of something that the compiler places. The interpreter's own is made up.
    Hidden,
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
pub(super) enum Origin {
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

impl Value {
    pub const POISON: Self = Self::doubted(0, Doubt::Poison);
    pub const UNDEF: Self = Self::doubted(0, Doubt::Undef);

    pub const fn exact(bits: u128) -> Self {
        Self::doubted(bits, Doubt::None)
    }

    pub const fn doubted(bits: u128, doubt: Doubt) -> Self {
        Self { bits, doubt, why: Why::NONE, origin: Origin::None }
    }

    pub fn nan(format: Format, may_signal: bool) -> Self {
        Self::doubted(format.encode(f64::NAN).into(), Doubt::Nan { format, may_signal })
    }

    #[inline(always)]
    pub fn is_exact(self) -> bool {
        matches!(self.doubt, Doubt::None)
    }

    #[inline(always)]
    pub fn is_poison(self) -> bool {
        matches!(self.doubt, Doubt::Poison)
    }

    pub fn given(self) -> Given {
        let input = if let Origin::Input(input) = self.origin { Some(input) } else { None };
        Given { bits: self.bits, input }
    }
}

/// Bits that pass between the interpreter and its caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Given {
    pub bits: u128,
    /// The caller's number for the input that they are, or that they were computed from.
    pub input: Option<u32>,
}

/// Bits of which some may be anything. Those are zero in `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Known {
    pub bits: u128,
    pub unknown: u128,
}

impl Known {
    pub fn new(bits: u128, unknown: u128) -> Self {
        Self { bits: bits & !unknown, unknown }
    }

    /// Moves both through something that only rearranges bits.
    pub fn map(self, rearrange: impl Fn(u128) -> u128) -> Self {
        Self::new(rearrange(self.bits), rearrange(self.unknown))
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
    fn known(self) -> Known {
        let [low, high] = self.ends.map(|end| u128::from(self.format.encode(end)));
        let sign = sign_bit(self.format);
        let across_zero = (low ^ high) & sign;
        let varying = if across_zero == 0 { low ^ high } else { (low | high) & !sign };
        Known::new(low, across_zero | mask(128 - varying.leading_zeros()))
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
    pub swing: u32,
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

/// The details of one run's doubts, which are kept apart so that a value stays small.
#[derive(Default)]
pub(super) struct Doubts {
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

impl Doubts {
    pub fn clear(&mut self) {
        self.masks.clear();
        self.intervals.clear();
        self.expressions.clear();
        self.has_bounds = false;
    }

    #[inline(always)]
    pub fn known(&self, value: Value, width: u32) -> Known {
        if value.is_exact() { Known::new(value.bits, 0) } else { self.known_by_doubt(value, width) }
    }

    fn known_by_doubt(&self, value: Value, width: u32) -> Known {
        let unknown = match value.doubt {
            Doubt::None => 0,
            Doubt::Sign(format) => sign_bit(format),
            Doubt::Nan { format, may_signal } => {
                sign_bit(format) | mask(format.precision() - 2 + u32::from(may_signal))
            }
            Doubt::Bits(index) => self.masks.get(index as usize).copied().unwrap_or(u128::MAX),
            _ => match self.interval(value) {
                Some(interval) => return interval.known(),
                None => u128::MAX,
            },
        };
        Known::new(value.bits, unknown & mask(width))
    }

    #[inline(always)]
    pub fn of_known(&mut self, known: Known, width: u32) -> Value {
        let Known { bits, unknown } = known.map(|bits| bits & mask(width));
        match unknown {
            0 => Value::exact(bits),
            _ if unknown == mask(width) => Value::UNDEF,
            _ => Value::doubted(bits, Doubt::Bits(push(&mut self.masks, unknown))),
        }
    }

    pub fn interval(&self, value: Value) -> Option<Interval> {
        let Doubt::Interval(index) = value.doubt else { return None };
        self.intervals.get(index as usize).copied()
    }

    pub fn of_interval(&mut self, interval: Interval) -> Value {
        let Interval { format, ends: [low, high] } = interval;
        let bits = format.encode(low).into();
        if (low, high) == (f64::NEG_INFINITY, f64::INFINITY) {
            return Value::UNDEF;
        }
        if low == high && format.round(low) == low {
            let is_one_value = low.to_bits() == high.to_bits();
            return Value::doubted(
                bits,
                if is_one_value { Doubt::None } else { Doubt::Sign(format) },
            );
        }
        self.has_bounds |= low != high;
        Value::doubted(bits, Doubt::Interval(push(&mut self.intervals, interval)))
    }

    pub fn expression(&self, value: Value) -> Option<Expression> {
        let Doubt::Expression(index) = value.doubt else { return None };
        self.expressions.get(index as usize).copied()
    }

    pub fn of_expression(&mut self, expression: Expression) -> Value {
        Value::doubted(0, Doubt::Expression(push(&mut self.expressions, expression)))
    }

    pub fn permitted(&self, value: Value, kind: Kind) -> Permitted {
        if let Some(Interval { format, ends }) = self.interval(value) {
            return Permitted::Between(Interval {
                format,
                ends: ends.map(|end| format.round(end)),
            });
        }
        match (value.doubt, self.known(value, kind.bits())) {
            (Doubt::Nan { format, may_signal }, _) => Permitted::Nan { format, may_signal },
            (_, Known { unknown, .. }) if unknown == mask(kind.bits()) => Permitted::Anything,
            (_, Known { bits, unknown }) => Permitted::Bits { bits, unknown },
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
            let Known { bits, unknown } = interval.known();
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
