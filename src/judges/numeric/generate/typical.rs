//! Draws the data of a deployed kernel: distinct, finite and moderate, so that every term shows in
//! its sum. A single NaN would hide all that a reduction computes.

use fastrand::Rng;

use super::floats::{FloatStrategy, signed};
use crate::isa::float::{Format, power_of_two};
use crate::judges::numeric::input::InputCell;
use crate::semantics::interpreter::InputRole;

/// One of so many elements is special in a small [`DataStyle::Sprinkled`] launch.
const RARITY: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::judges::numeric) enum DataStyle {
    /// Floats near 1, and integers with all their bits.
    Moderate,
    /// Floats beside which an epsilon counts, and integers whose sums do not overflow.
    Small,
    /// Few distinct values, so that maxima tie and keys repeat.
    Repeating,
    /// Only four values, so that even the maxima of neighbours tie.
    Coarse,
    /// As [`Self::Moderate`], with a few zeros, denormals, infinities and NaNs.
    Sprinkled,
}

impl DataStyle {
    pub const ALL: [Self; 5] =
        [Self::Small, Self::Repeating, Self::Coarse, Self::Sprinkled, Self::Moderate];

    /// `earlier` is how many numbers the launch has already.
    pub(super) fn draw(self, rng: &mut Rng, cell: &InputCell, earlier: u32) -> u128 {
        let (is_argument, rarity) = (cell.address.is_none(), RARITY.max(earlier / 2));
        match (cell.kind.format(), cell.role) {
            // Most are a rate, a scale or an epsilon.
            (Some(format), _) if is_argument && self != Self::Sprinkled => {
                format.encode(0.125 + 0.75 * rng.f64()).into()
            }
            (Some(format), _) => self.float(rng, format, rarity),
            (None, InputRole::FloatBits(format)) if format.bits() <= cell.kind.bits() => {
                let shifts = (0..cell.kind.bits()).step_by(format.bits() as usize);
                shifts.fold(0, |packed, shift| packed | self.float(rng, format, rarity) << shift)
            }
            // In each of the four encodings, these magnitudes are between 1/16 and 4.
            (None, InputRole::SmallFloatBits) if self != Self::Sprinkled => {
                u128::from_le_bytes([(); 16].map(|()| rng.u8(0x30..0x44) | rng.u8(..) & 0x80))
            }
            (None, InputRole::Scales) => u128::from_le_bytes([(); 16].map(|()| rng.u8(123..132))),
            (None, InputRole::Count) => rng.u128(1..24),
            (None, InputRole::Bound | InputRole::Index) => match self {
                Self::Moderate => rng.u128(..24),
                Self::Small | Self::Coarse => rng.u128(..4),
                Self::Repeating => rng.i128(-2..4).cast_unsigned(),
                // Few work-items then store to the same place.
                Self::Sprinkled => rng.u128(..1 << 20),
            },
            (None, _) => match self {
                Self::Moderate | Self::Sprinkled => rng.u128(..),
                Self::Small => rng.i128(-100..1000).cast_unsigned(),
                Self::Repeating => rng.u128(..24),
                Self::Coarse => rng.u128(..4),
            },
        }
    }

    fn float(self, rng: &mut Rng, format: Format, rarity: u32) -> u128 {
        let magnitude = match self {
            Self::Sprinkled if rng.u32(..rarity) == 0 => {
                return FloatStrategy::Special.bits(rng, format, format);
            }
            Self::Moderate | Self::Sprinkled => (1.0 + rng.f64()) * power_of_two(rng.i32(-2..2)),
            Self::Small => (1.0 + rng.f64()) * power_of_two(rng.i32(-10..-7)),
            Self::Repeating => f64::from(rng.u8(1..12)) / 4.0,
            Self::Coarse => [0.75, 1.5][rng.usize(..2)],
        };
        format.encode(signed(rng, magnitude)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::interpreter::Kind;
    use crate::semantics::memory::Address;

    #[test]
    fn an_integer_that_holds_floats_gets_moderate_ones() {
        let mut rng = Rng::with_seed(0);
        let mut cell = InputCell::new(Kind::Int(32), InputRole::FloatBits(Format::F16), None);
        cell.address = Some(Address::global(0));
        for _ in 0..100 {
            let word = DataStyle::Moderate.draw(&mut rng, &cell, 0) as u64;
            let halves = [word & 0xffff, word >> 16].map(|it| Format::F16.decode(it).abs());
            assert!(halves.iter().all(|it| (0.25..=4.0).contains(it)), "{word:#x}");
        }
    }
}
