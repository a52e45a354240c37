//! The float formats of eight bits and fewer. CDNA3 7.2 and CDNA4 7.3.
//!
//! Nothing computes in them: they are only decoded to `f64`, which is exact, and encoded from it.

use super::{exponent, power_of_two};

/// The one NaN of the FNUZ encodings has the bits that -0 would have.
const FNUZ_NAN: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub(crate) enum SmallFormat {
    /// OCP's E4M3. It has no infinity, and only its last magnitude is a NaN.
    Fp8,
    /// OCP's E5M2, which is the upper byte of a half.
    Bf8,
    /// gfx942's E4M3: finite, with one NaN and an unsigned zero.
    Fp8Fnuz,
    /// gfx942's E5M2, likewise.
    Bf8Fnuz,
    /// E2M3. This and the following have neither an infinity nor a NaN.
    Fp6,
    /// E3M2.
    Bf6,
    /// E2M1.
    Fp4,
    /// gfx1250's format for scales. It has no sign, and only its last number is a NaN.
    E5m3,
}

/// How a value between two of a format's gets to one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SmallRounding {
    NearestEven,
    /// These bits are added as a fraction of the last place, and the sum is truncated.
    Stochastic(u32),
}

/// Which values beyond a format's range become its largest number. The others become an infinity
/// if the format has one, and else a NaN. A format that has neither always saturates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saturation {
    None,
    Finite,
    All,
}

impl SmallFormat {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Fp8 | Self::Bf8 | Self::Fp8Fnuz | Self::Bf8Fnuz | Self::E5m3 => 8,
            Self::Fp6 | Self::Bf6 => 6,
            Self::Fp4 => 4,
        }
    }

    /// Significant bits, the implicit one included.
    #[inline]
    pub fn precision(self) -> u32 {
        match self {
            Self::Fp8 | Self::Fp8Fnuz | Self::Fp6 | Self::E5m3 => 4,
            Self::Bf8 | Self::Bf8Fnuz | Self::Bf6 => 3,
            Self::Fp4 => 2,
        }
    }

    /// Of the smallest normal number.
    #[inline]
    pub fn min_exponent(self) -> i32 {
        let bias = (1 << (self.magnitude_mask().count_ones() - self.precision())) - 1;
        1 - bias - i32::from(self.is_fnuz())
    }

    /// The format that gfx942 means by this one's name.
    pub fn fnuz(self) -> Self {
        match self {
            Self::Fp8 => Self::Fp8Fnuz,
            Self::Bf8 => Self::Bf8Fnuz,
            other => other,
        }
    }

    #[inline]
    pub fn is_fnuz(self) -> bool {
        matches!(self, Self::Fp8Fnuz | Self::Bf8Fnuz)
    }

    #[inline]
    fn sign_bit(self) -> u8 {
        if self == Self::E5m3 { 0 } else { 1 << (self.bits() - 1) }
    }

    #[inline]
    fn magnitude_mask(self) -> u8 {
        self.sign_bit().wrapping_sub(1)
    }

    /// The bits of the largest number.
    #[inline]
    fn last_finite(self) -> u8 {
        match self {
            Self::Fp8 => 0x7e,
            Self::Bf8 => 0x7b,
            Self::E5m3 => 0xfe,
            _ => self.magnitude_mask(),
        }
    }

    /// Bits above the format's are ignored.
    #[inline]
    pub fn decode(self, bits: u8) -> f64 {
        let (field, fraction_bits) = (bits & self.magnitude_mask(), self.precision() - 1);
        let magnitude = match field {
            _ if self.is_fnuz() && bits == FNUZ_NAN => f64::NAN,
            0x7c if self == Self::Bf8 => f64::INFINITY,
            _ if field > self.last_finite() => f64::NAN,
            _ => {
                // The denormals have the spacing of the first binade.
                let binade = (field >> fraction_bits).max(1) - 1;
                let places = f64::from(field - (binade << fraction_bits));
                let lowest = self.min_exponent() - fraction_bits as i32;
                places * power_of_two(lowest + i32::from(binade))
            }
        };
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    /// Every NaN becomes the one that gfx1201 gives. Where there is none, it counts as an infinity.
    pub fn encode(self, value: f64, rounding: SmallRounding, saturation: Saturation) -> u8 {
        match self {
            Self::Fp8 | Self::E5m3 if value.is_nan() => return 0xff,
            Self::Bf8 if value.is_nan() => return 0xfe,
            _ if value.is_nan() && self.is_fnuz() => return FNUZ_NAN,
            _ => {}
        }
        let last = u32::from(self.last_finite());
        let field = if value.is_finite() { self.rounded(value.abs(), rounding) } else { u32::MAX };
        let saturates = match saturation {
            _ if self.bits() < 8 => true,
            Saturation::None => false,
            Saturation::Finite => value.is_finite(),
            Saturation::All => true,
        };
        // What follows the largest number is the infinity or a NaN.
        let field = field.min(last + u32::from(!saturates)) as u8;
        let has_sign = value.is_sign_negative() && !(self.is_fnuz() && field == 0);
        field | if has_sign { self.sign_bit() } else { 0 }
    }

    /// The bits of a finite magnitude, if the exponent had no upper limit.
    fn rounded(self, magnitude: f64, rounding: SmallRounding) -> u32 {
        let fraction_bits = self.precision() - 1;
        let own = exponent(magnitude).max(self.min_exponent());
        let places = magnitude * power_of_two(fraction_bits as i32 - own);
        let whole = match rounding {
            SmallRounding::NearestEven => places.round_ties_even() as u32,
            SmallRounding::Stochastic(random) => stochastic(places, random, fraction_bits),
        };
        (((own - self.min_exponent()) as u32) << fraction_bits) + whole
    }
}

/// Rounds a number of last places to a whole one. The adder is as wide as an f32's fraction, so it
/// sees only the top of `random`, as AMD's emulator rocjitsu measured on gfx1201.
pub(crate) fn stochastic(places: f64, random: u32, fraction_bits: u32) -> u32 {
    let spare = 23 - fraction_bits;
    ((places * power_of_two(spare as i32)) as u32 + (random >> (32 - spare))) >> spare
}

/// E8M0, the format of scales. It is a power of two without a sign, or a NaN.
pub(crate) fn decode_scale(bits: u8) -> f64 {
    if bits == u8::MAX { f64::NAN } else { power_of_two(i32::from(bits) - 127) }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::SmallFormat::*;
    use super::*;

    fn nearest(format: SmallFormat, value: f64) -> u8 {
        format.encode(value, SmallRounding::NearestEven, Saturation::None)
    }

    #[test]
    fn the_ranges_are_those_of_the_manuals() {
        let range = |format: SmallFormat| [1, format.last_finite()].map(|it| format.decode(it));
        assert_eq!(range(Fp8), [power_of_two(-9), 448.0]);
        assert_eq!(range(Bf8), [power_of_two(-16), 57344.0]);
        assert_eq!(range(Fp8.fnuz()), [power_of_two(-10), 240.0]);
        assert_eq!(range(Bf8.fnuz()), [power_of_two(-17), 57344.0]);
        assert_eq!([Fp6, Bf6, Fp4].map(range), [[0.125, 7.5], [0.0625, 28.0], [0.5, 6.0]]);
        assert_eq!(range(E5m3), [power_of_two(-17), 114_688.0]);
        assert_eq!([0, 127, 254].map(decode_scale), [-127, 0, 127].map(power_of_two));
    }

    #[test]
    fn a_value_goes_to_the_nearer_neighbour_and_a_tie_to_the_even_one() {
        for &format in SmallFormat::VARIANTS {
            for bits in 0..format.last_finite() {
                let (low, high) = (format.decode(bits), format.decode(bits + 1));
                let tie = low.midpoint(high);
                let got = [low, tie.next_down(), tie, tie.next_up()].map(|it| nearest(format, it));
                assert_eq!(got, [bits, bits, bits + bits % 2, bits + 1], "{format:?}");
                assert!(format == E5m3 || format.decode(nearest(format, -high)) == -high);
            }
        }
    }

    #[test]
    fn each_encoding_has_its_own_overflow_and_zero() {
        let formats = [Fp8, Bf8, Fp8Fnuz, Fp4];
        assert_eq!(formats.map(|it| nearest(it, -1e6)), [0xff, 0xfc, 0x80, 0xf]);
        assert_eq!(formats.map(|it| nearest(it, -1e-9)), [0x80, 0x80, 0, 0x8]);
        let of = |value, saturation| Bf8.encode(value, SmallRounding::NearestEven, saturation);
        assert_eq!([1e6, f64::INFINITY].map(|it| of(it, Saturation::Finite)), [0x7b, 0x7c]);
        assert_eq!(of(f64::INFINITY, Saturation::All), 0x7b);
    }

    #[test]
    fn a_quarter_of_a_place_rounds_up_for_a_quarter_of_the_random_numbers() {
        let of = |random| Fp4.encode(2.25, SmallRounding::Stochastic(random), Saturation::None);
        assert_eq!([0, 0xbfff_ffff, 0xc000_0000].map(|it| Fp4.decode(of(it))), [2.0, 2.0, 3.0]);
    }
}
