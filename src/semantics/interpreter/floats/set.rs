//! The floats that a value may be.

use smallvec::SmallVec;

use crate::isa::float::Format;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::value::{KnownBits, Nondet, NondetTables, StateValue, sign_bit};
use crate::support::bits::sign_extend;

#[derive(Clone, Debug)]
pub(super) struct FloatSet {
    pub format: Format,
    pub values: SmallVec<[f64; 4]>,
    /// All that lies between the values is possible too.
    pub is_interval: bool,
    /// A NaN among them may be a signalling one.
    pub may_signal: bool,
}

impl FloatSet {
    pub fn listing(format: Format, values: impl IntoIterator<Item = f64>) -> Self {
        Self { format, values: values.into_iter().collect(), is_interval: false, may_signal: false }
    }

    /// A listing of one value. Most are, and collecting one costs more than filling the buffer.
    #[inline(always)]
    fn exactly(format: Format, value: f64) -> Self {
        let values = SmallVec::from_buf_and_len([value; 4], 1);
        Self { format, values, is_interval: false, may_signal: false }
    }

    pub fn between(format: Format, ends: [f64; 2]) -> Self {
        Self { is_interval: ends[0] != ends[1], ..Self::listing(format, ends) }
    }

    /// `None` if it may be any float. An integer, such as an exponent, is read as its value.
    pub fn of(value: StateValue, kind: Kind, nondets: &NondetTables) -> Option<Self> {
        let Some(format) = kind.format() else {
            let integer = sign_extend(value.bits, kind.bits()) as f64;
            return value.is_exact().then(|| Self::exactly(Format::F64, integer));
        };
        let decode = |bits: u128| format.decode(bits as u64);
        let nan = |may_signal| Self { may_signal, ..Self::exactly(format, f64::NAN) };
        match (value.nondet, nondets.interval(value)) {
            (Nondet::None, _) if !decode(value.bits).is_nan() => {
                return Some(Self::exactly(format, decode(value.bits)));
            }
            (Nondet::Nan { format: own, may_signal }, _) if own == format => {
                return Some(nan(may_signal));
            }
            (_, Some(interval)) if interval.format == format => {
                return Some(Self::between(format, interval.ends));
            }
            _ => {}
        }
        let (KnownBits { bits, unknown }, sign) =
            (nondets.known(value, format.bits()), sign_bit(format));
        let [nearest, farthest] = [bits, bits | (unknown & !sign)].map(decode);
        match unknown {
            _ if nearest.is_nan() => Some(nan(bits & format.quiet_bit() == 0)),
            _ if farthest.is_nan() => None,
            _ if unknown == sign => Some(Self::listing(format, [nearest, -nearest])),
            _ if unknown & sign != 0 => Some(Self::between(format, [-farthest, farthest])),
            _ => Some(Self::between(format, [nearest, farthest])),
        }
    }

    pub fn push(&mut self, value: f64) {
        if !self.values.iter().any(|other| other.to_bits() == value.to_bits()) {
            self.values.push(value);
        }
    }

    /// A zero for each denormal.
    pub fn add_flushed(&mut self) {
        for value in self.values.clone() {
            self.push(self.format.flush(value));
        }
    }

    /// The lowest and the highest, unless there is a NaN.
    pub fn ends(&self) -> Option<[f64; 2]> {
        let values = self.values.iter().copied();
        let ends = [values.clone().min_by(f64::total_cmp)?, values.clone().max_by(f64::total_cmp)?];
        (!values.into_iter().any(f64::is_nan)).then_some(ends)
    }

    pub fn may_be_zero(&self) -> bool {
        match self.ends() {
            Some([low, high]) if self.is_interval => low <= 0.0 && 0.0 <= high,
            _ => self.values.contains(&0.0),
        }
    }

    pub fn free_zero_sign(&mut self) {
        if self.values.contains(&0.0) {
            self.push(0.0);
            self.push(-0.0);
        }
    }

    pub fn negated(mut self) -> Self {
        self.values.iter_mut().for_each(|value| *value = -*value);
        self
    }

    pub fn magnitudes(mut self) -> Self {
        if self.is_interval && self.may_be_zero() {
            self.push(0.0);
        }
        self.values.iter_mut().for_each(|value| *value = value.abs());
        self
    }
}
