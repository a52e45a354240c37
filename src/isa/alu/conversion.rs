//! One element of a conversion that has a small float, a scale or stochastic rounding.
//!
//! RDNA4 7.6, CDNA4 7.3 and CDNA5 7.6. Where they are silent or wrong, this follows what the
//! authors of AMD's emulator rocjitsu measured on gfx1201.

use super::Alu;
use crate::isa::assumption::Assumption;
use crate::isa::feature::Feature;
use crate::isa::float::Format;
use crate::isa::float::small::{Saturation, SmallFormat, SmallRounding, decode_scale, stochastic};

#[derive(Clone, Copy, Debug)]
pub(crate) enum SmallConversion {
    /// To the formula's float. The element starts at this bit of the source.
    From(SmallFormat, u8),
    /// From the formula's float. The result starts at this bit of the element.
    To(SmallFormat, u8),
    /// From f32 to a format of 16 bits.
    Stochastic(Format),
}

/// `v_prng_b32`, a linear-feedback shift register.
pub fn next_random(state: u32) -> u32 {
    state << 1 ^ ((state >> 31) * 197)
}

/// `place` counts four for each step of the generator. The rest picks all of the number, or a half.
pub(super) fn nth_random(seed: u32, place: u64) -> u32 {
    let number = (0..place / 4).fold(seed, |state, _| next_random(state));
    [number, number << 16, number & !0xffff][place as usize % 4]
}

/// Where the lanes of a `v_cvt_scale` find their scales. CDNA5, tables 36 and 37.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScaleSelection {
    /// Both halves of the wave read this half.
    pub row: u8,
    /// For each half.
    pub bytes: [u8; 2],
}

impl ScaleSelection {
    /// `None` for 8-bit elements in blocks of 16.
    pub fn new(element_bits: u32, selector: u64) -> Option<Self> {
        let bytes = match (element_bits, selector as usize >> 1) {
            (8, choice) => [*[0, 2, 1, 3].get(choice)?; 2],
            (_, choice) => [[0, 1], [2, 3], [0, 2], [1, 3]][choice % 4],
        };
        Some(Self { row: selector as u8 & 1, bytes })
    }
}

impl SmallConversion {
    /// For an element of six bits that lies in two registers.
    pub fn shifted(self, bits: u32) -> Self {
        match self {
            Self::From(format, _) => Self::From(format, bits as u8),
            Self::To(format, _) => Self::To(format, bits as u8),
            Self::Stochastic(_) => self,
        }
    }

    /// `None` unless the source is a small float.
    pub(super) fn decode(self, bits: u64) -> Option<f64> {
        let Self::From(format, lowest) = self else { return None };
        Some(format.decode((bits >> lowest) as u8))
    }

    /// The small float times the scale is the wide one.
    pub(super) fn scaled(self, value: f64, scale: Option<u8>) -> f64 {
        let factor = scale.map_or(1.0, decode_scale);
        match self {
            _ if factor.is_nan() => f64::NAN.copysign(value),
            Self::From(..) => value * factor,
            _ => value / factor,
        }
    }

    /// A value that the 16-bit format holds, unless it overflows.
    pub(super) fn truncated(self, alu: &mut Alu, value: f64, random: u32) -> f64 {
        let (Self::Stochastic(format), true) = (self, value.is_finite()) else { return value };
        let ulp = format.ulp(value);
        let places = stochastic(value.abs() / ulp, random, format.precision() - 1);
        let truncated = (f64::from(places) * ulp).copysign(value);
        alu.either(Assumption::StochasticRoundingTruncates, truncated, format.round(value))
    }

    /// The mode's rounding and flushing do not apply.
    pub(super) fn encode(self, alu: &mut Alu, value: f64, random: Option<u32>) -> u64 {
        let Self::To(format, lowest) = self else { return 0 };
        let is_measured = alu.chip.has(Feature::MeasuredFp8Conversions);
        let saturation = match alu.mode.saturates(alu.chip) && format.bits() == 8 {
            false => Saturation::None,
            true if is_measured || !value.is_infinite() => Saturation::Finite,
            true if alu.assumes(Assumption::InfinitiesSaturate) => Saturation::All,
            true => Saturation::Finite,
        };
        let nearest = format.encode(value, SmallRounding::NearestEven, saturation);
        let bits = random
            .map_or(nearest, |it| format.encode(value, SmallRounding::Stochastic(it), saturation));
        // The FNUZ formats have only one NaN.
        let has_open_nan = value.is_nan() && !format.is_fnuz();
        let bits = match () {
            _ if is_measured => bits,
            _ if has_open_nan && !alu.assumes(Assumption::SmallFloatNans) => {
                bits ^ 1 << (format.bits() - 1)
            }
            _ if bits != nearest && !alu.assumes(Assumption::StochasticRoundingTruncates) => {
                nearest
            }
            _ => bits,
        };
        u64::from(bits) >> lowest
    }
}
