//! The float dot products of one lane, which sum as one step of a matrix instruction does.
//!
//! For gfx11 and gfx12, the sums and the NaNs are those that AMD measured for its emulator
//! rocjitsu. Nothing has been published for the other chips. No dot product looks at the rounding
//! or denormal modes.

use std::iter::zip;

use super::element::MatrixElement;
use super::summation::{AlignedTerm, Summation};
use crate::isa::alu::{Alu, nan};
use crate::isa::assumption::Assumption;
use crate::isa::feature::Feature;
use crate::isa::float::Format;
use crate::support::bits::narrow::mask;

/// What a NaN among the factors gives, as an f32.
const FACTOR_NAN: u64 = 0xffc0_0a3d;

/// Each has one bit for each source. They reach the formula as its fourth source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DotModifiers {
    /// The lower and the upper factor come from the other half of their register.
    pub crossed: [u8; 2],
    /// `neg_lo` and `neg_hi`.
    pub negated: [u8; 2],
    /// It is an inline constant, which the manual says fills both halves.
    pub repeated: u8,
    /// It stands for two fused multiply-adds of the IR, which have to keep their denormals.
    pub is_contraction: bool,
}

impl DotModifiers {
    pub fn bits(self) -> u64 {
        let Self { crossed: [a, b], negated: [c, d], repeated, is_contraction } = self;
        let fields = [a, b, c, d, repeated, is_contraction.into()];
        fields.into_iter().rev().fold(0, |bits, field| bits << 3 | u64::from(field & 7))
    }

    fn from_bits(bits: u64) -> Self {
        let [a, b, c, d, repeated, last] = [0, 3, 6, 9, 12, 15].map(|at| (bits >> at & 7) as u8);
        Self { crossed: [a, b], negated: [c, d], repeated, is_contraction: last != 0 }
    }

    /// The bits of a source's factors, in the order in which they are multiplied.
    fn arranged(self, alu: &mut Alu, source: usize, mut bits: u64) -> u64 {
        let has = |field: u8| field >> source & 1 == 1;
        if has(self.repeated) && alu.assumes(Assumption::DotsRepeatConstants) {
            bits = (bits & mask(16)) * 0x1_0001;
        }
        let [low, high] = [0, 1].map(|half| {
            let from = half ^ usize::from(has(self.crossed[half]));
            bits >> (16 * from) & mask(16) ^ u64::from(has(self.negated[half])) << 15
        });
        high << 16 | low
    }

    /// `neg_hi` takes the addend's absolute value.
    fn addend(self, alu: &mut Alu, c: f64) -> f64 {
        let [negates, clears] = self.negated.map(|field| field & 4 != 0);
        let is_cleared = clears
            && c.is_sign_negative()
            && (alu.chip.has(Feature::MeasuredDots) || alu.assumes(Assumption::DotsClearSigns));
        if negates != is_cleared { -c } else { c }
    }
}

/// The sources are two words of factors of these types, the addend, and the modifiers.
pub(in crate::isa) fn float_dot(
    alu: &mut Alu,
    factors: [MatrixElement; 2],
    format: Format,
    [a, b, c, modifiers]: [f64; 4],
) -> f64 {
    let (modifiers, width) = (DotModifiers::from_bits(modifiers as u64), factors[0].bits());
    let summation = match alu.chip.has(Feature::MeasuredDots) {
        true if alu.chip.has(Feature::DotsFloor) => Summation::Rdna4((32 / width) as u8),
        true => Summation::Rdna3,
        false => Summation::Exact,
    };
    let [a, b] = [(0, a), (1, b)].map(|(source, bits)| {
        let (kind, bits) = (factors[source], modifiers.arranged(alu, source, bits as u64));
        let mut terms = [AlignedTerm::new(0.0, 0); 4];
        for (term, lowest) in zip(&mut terms, (0..32).step_by(width as usize)) {
            let value = kind.decode(bits >> lowest);
            let value = match kind.format() {
                Some(format) if format.is_denormal(value) && !modifiers.is_contraction => {
                    denormal_factor(alu, summation, format, value)
                }
                _ => value,
            };
            *term = AlignedTerm::new(value, kind.min_exponent());
        }
        terms
    });
    let ([a, b], c) = ([&a, &b].map(|it| &it[..32 / width as usize]), modifiers.addend(alu, c));
    let products: f64 = zip(a, b).map(|(a, b)| a.value * b.value).sum();
    if (products + c).is_nan() {
        let has_nan_factor = a.iter().chain(b).any(|factor| factor.value.is_nan());
        return match (c.is_nan() && !products.is_nan(), has_nan_factor || width == 8) {
            (true, _) => nan::quiet(c),
            (false, true) => nan::widen(Format::F32, FACTOR_NAN),
            (false, false) => nan::INVALID,
        };
    }
    let sum = match summation {
        Summation::Exact => {
            let [once, twice] = [summation, Summation::Fused]
                .map(|summation| format.flush(summation.add(a, b, format.flush(c), format)));
            alu.either(Assumption::UnmeasuredDotsRoundOnce, once, twice)
        }
        _ => summation.add(a, b, c, format),
    };
    let is_flushed = modifiers.is_contraction && products == 0.0 && format.is_denormal(c);
    if is_flushed { c } else { alu.saturated(format, sum, products + c) }
}

/// CDNA's manuals say that all are flushed. For f16, LLVM's pull request 205101 found that only
/// gfx90a does so.
fn denormal_factor(alu: &mut Alu, summation: Summation, format: Format, value: f64) -> f64 {
    match summation {
        Summation::Exact if alu.chip.has(Feature::DotsFlushFactors) => format.flush(value),
        Summation::Exact => alu.either(Assumption::DotsKeepDenormals, value, format.flush(value)),
        _ => summation.flushed(value, format),
    }
}
