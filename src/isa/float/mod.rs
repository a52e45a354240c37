//! Floating-point formats, and arithmetic that rounds once to any of them.
//!
//! Values are held as `f64`, which is exact for every format. A narrow result is first computed
//! in `f64` with rounding to odd; rounding that again equals rounding the exact result once.

mod directed;
pub(crate) mod lanes;
pub(crate) mod small;

pub(crate) use directed::RoundingMode;

/// How many more bits an `f64`'s fraction has than a half's.
const HALF_DROPPED_BITS: u32 = 52 - 10;
/// The difference between their exponents' biases, placed above a half's fraction.
const HALF_REBIAS: u64 = (1023 - 15) << 10;
/// The lowest bit of a half's exponent.
const HALF_BINADE: u64 = 0x400;
const HALF_INFINITY: u64 = 0x7c00;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) enum Format {
    Bf16,
    F16,
    F32,
    F64,
}

impl Format {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Bf16 | Self::F16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// Significant bits, the implicit one included.
    #[inline]
    pub fn precision(self) -> u32 {
        match self {
            Self::Bf16 => 8,
            Self::F16 => 11,
            Self::F32 => 24,
            Self::F64 => 53,
        }
    }

    /// The bit that is set in a quiet NaN and clear in a signalling one.
    pub fn quiet_bit(self) -> u128 {
        1 << (self.precision() - 2)
    }

    #[inline]
    pub fn max_exponent(self) -> i32 {
        (1 << (self.bits() - self.precision() - 1)) - 1
    }

    /// Of the smallest normal number.
    #[inline]
    pub fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    #[inline]
    pub fn largest(self) -> f64 {
        (2.0 - power_of_two(1 - self.precision() as i32)) * power_of_two(self.max_exponent())
    }

    /// The gap between the format's values around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        power_of_two(exponent(value).max(self.min_exponent()) + 1 - self.precision() as i32)
    }

    /// To nearest, ties to even.
    #[inline(always)]
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F64 => value,
            Self::F32 => f64::from(value as f32),
            _ if value.is_nan() => value,
            Self::F16 => Self::F16.round_to_half(value),
            Self::Bf16 => Self::Bf16.round_to_half(value),
        }
    }

    /// The host rounds a sum with a number whose own last place is the format's.
    #[inline(always)]
    fn round_to_half(self, value: f64) -> f64 {
        let binade = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
            .clamp(power_of_two(self.min_exponent()), power_of_two(self.max_exponent() + 1));
        let shifter = binade * power_of_two(53 - self.precision() as i32);
        let rounded = value.abs() + shifter - shifter;
        if rounded > self.largest() { f64::INFINITY } else { rounded }.copysign(value)
    }

    pub fn round_toward_zero(self, value: f64) -> f64 {
        if !value.is_finite() {
            return value;
        }
        ((value / self.ulp(value)).trunc() * self.ulp(value)).clamp(-self.largest(), self.largest())
    }

    /// How many floats apart two are, by their bits. A NaN has no such distance.
    pub fn ulps_between(self, values: [u64; 2]) -> Option<u64> {
        let sign = 1 << (self.bits() - 1);
        // Floats of one sign are in the order of their bits.
        let [a, b] =
            values.map(|bits| (bits & !sign).cast_signed() * if bits & sign == 0 { 1 } else { -1 });
        values.iter().all(|&bits| !self.decode(bits).is_nan()).then(|| a.abs_diff(b))
    }

    #[inline]
    pub fn is_denormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() < power_of_two(self.min_exponent())
    }

    /// A denormal becomes a zero of its sign.
    pub fn flush(self, value: f64) -> f64 {
        if value.abs() < power_of_two(self.min_exponent()) {
            0.0_f64.copysign(value)
        } else {
            value
        }
    }

    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F16 => decode_half(bits),
        }
    }

    /// Rounds first. Every NaN becomes the same quiet one.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        let value = if value.is_nan() { f64::NAN } else { self.round(value) };
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::Bf16 => ((value as f32).to_bits() >> 16).into(),
            Self::F16 => encode_half(value),
        }
    }

    /// The shortest decimal that identifies the value.
    pub fn decimal(self, bits: u64) -> String {
        if self == Self::F64 {
            format!("{:?}", self.decode(bits))
        } else {
            format!("{:?}", self.decode(bits) as f32)
        }
    }

    #[inline(always)]
    pub fn add(self, a: f64, b: f64) -> f64 {
        if self == Self::F64 { a + b } else { self.round(sum_to_odd(a, b)) }
    }

    /// The product of two narrow values is exact in `f64`.
    pub fn mul(self, a: f64, b: f64) -> f64 {
        self.round(a * b)
    }

    #[inline(always)]
    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        if self == Self::F64 { a.mul_add(b, c) } else { self.add(a * b, c) }
    }

    pub fn round_integer(self, integer: i128) -> f64 {
        let nearest = integer as f64;
        if self == Self::F64 {
            nearest
        } else {
            self.add(nearest, (integer - nearest as i128) as f64)
        }
    }
}

/// A denormal is read as the number one binade up, less the implicit one that it gains there.
#[inline(always)]
fn decode_half(bits: u64) -> f64 {
    let field = bits & 0x7fff;
    let (lift, excess) =
        if field < HALF_BINADE { (HALF_BINADE, power_of_two(-14)) } else { (0, 0.0) };
    let finite = f64::from_bits((field + lift + HALF_REBIAS) << HALF_DROPPED_BITS) - excess;
    let beyond = if field == HALF_INFINITY { f64::INFINITY } else { f64::NAN };
    let magnitude = if field < HALF_INFINITY { finite } else { beyond };
    f64::from_bits(magnitude.to_bits() | (bits & 0x8000) << 48)
}

/// Undoes [`decode_half`].
#[inline(always)]
fn encode_half(value: f64) -> u64 {
    let is_small = value.abs() < power_of_two(-14);
    let (lift, excess) = if is_small { (HALF_BINADE, power_of_two(-14)) } else { (0, 0.0) };
    let field = ((value.abs() + excess).to_bits() >> HALF_DROPPED_BITS) - HALF_REBIAS - lift;
    let beyond = if value.is_nan() { HALF_INFINITY | 0x200 } else { HALF_INFINITY };
    value.to_bits() >> 63 << 15 | field.min(beyond)
}

/// An inexact sum gets an odd last bit, which keeps it off the ties of every narrower format.
#[inline(always)]
pub(crate) fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_kept = sum - a;
    let error = (a - (sum - b_kept)) + (b - b_kept);
    let is_inexact = u64::from(error.abs() > 0.0);
    let was_rounded_outwards = is_inexact & (error.to_bits() ^ sum.to_bits()) >> 63;
    f64::from_bits((sum.to_bits() - was_rounded_outwards) | is_inexact)
}

#[inline]
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    match exponent {
        1024.. => f64::INFINITY,
        -1022.. => f64::from_bits(((exponent + 1023) as u64) << 52),
        -1074.. => f64::from_bits(1 << (exponent + 1074)),
        _ => 0.0,
    }
}

pub(crate) fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

/// The smaller value, with -0 below +0 and NaN as missing.
pub(crate) fn min_number(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_lt()) { b } else { a }
}

pub(crate) fn max_number(a: f64, b: f64) -> f64 {
    -min_number(-a, -b)
}

/// IEEE 754's `minimum`, in which a NaN wins.
pub(crate) fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { min_number(a, b) }
}

pub(crate) fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

/// Any sign and exponent, with a fraction that is random or nearly empty or nearly full.
#[cfg(test)]
pub(crate) fn hard_float(rng: &mut fastrand::Rng, format: Format) -> u64 {
    use crate::support::bits::narrow::mask;
    let fraction_bits = format.precision() - 1;
    let largest = mask(format.bits() - format.precision());
    let near = [0, largest / 2, largest][rng.usize(..3)];
    let exponent = if rng.bool() { rng.u64(..) } else { (near + rng.u64(..8)).wrapping_sub(4) };
    let sparse = rng.u64(..) & rng.u64(..) & rng.u64(..) & rng.u64(..) & rng.u64(..);
    let fraction = [rng.u64(..), sparse, !sparse, rng.u64(..4)][rng.usize(..4)];
    let sign = u64::from(rng.bool()) << (format.bits() - 1);
    sign | (exponent & largest) << fraction_bits | fraction & mask(fraction_bits)
}
