//! `v_rcp_f32`, `v_rsq_f32`, `v_sqrt_f32`, `v_exp_f32` and `v_log_f32` as they were measured.
//!
//! Each reduces its argument and evaluates a cubic. The largest of the errors that the hardware
//! makes on the way are followed here. The others only matter close to where the result rounds,
//! and there both neighbours remain possible.

use super::{Alu, coefficients};
use crate::isa::assumption::Assumption;
use crate::isa::feature::Feature;
use crate::isa::float::{Format, RoundingMode, exponent, power_of_two};

/// Where `v_log` takes another path, for the sake of its relative error.
const LOG_NEAR_ONE: std::ops::Range<f64> = 1.0 - 1.0 / 64.0..1.0 + 1.0 / 32.0;
/// Of the argument of `v_exp`, so many bits after the point count.
const EXP_FRACTION_BITS: i32 = 29;

#[derive(Clone, Copy, Debug)]
pub(super) enum MeasuredFunction {
    Reciprocal,
    ReciprocalRoot,
    Root,
    Exp2,
    Log2,
}

/// How the linear term gets onto its grid.
#[derive(Clone, Copy)]
enum LinearCut {
    Nearest,
    /// It is rounded with one more bit, which is then dropped.
    Guarded,
    Truncated,
}

/// A table and its arithmetic. Every `i32` is the exponent of a power of two.
struct PiecewiseCubic {
    rows: &'static [[u32; 4]],
    units: [i32; 4],
    signs: [f64; 4],
    linear: (LinearCut, i32),
    /// What the position in the segment is truncated to before it is squared.
    squared_grid: i32,
    /// How far the hardware may be from this cubic before it rounds.
    doubt: i32,
}

const RECIPROCAL: PiecewiseCubic = PiecewiseCubic {
    rows: coefficients::RECIPROCAL,
    units: [-26; 4],
    signs: [1.0, -1.0, 1.0, -1.0],
    linear: (LinearCut::Nearest, -30),
    squared_grid: -17,
    doubt: -29,
};
const RECIPROCAL_ROOT: PiecewiseCubic = PiecewiseCubic {
    rows: coefficients::RECIPROCAL_ROOT,
    linear: (LinearCut::Nearest, -31),
    ..RECIPROCAL
};
/// It gives the root less one.
const ROOT: PiecewiseCubic = PiecewiseCubic {
    rows: coefficients::ROOT,
    units: [-25, -26, -26, -25],
    signs: [1.0, 1.0, -1.0, 1.0],
    linear: (LinearCut::Guarded, -28),
    squared_grid: -17,
    doubt: -32,
};
const EXP2: PiecewiseCubic = PiecewiseCubic {
    rows: coefficients::EXP2,
    units: [-28, -28, -35, -24],
    signs: [1.0; 4],
    linear: (LinearCut::Guarded, -28),
    squared_grid: -18,
    doubt: -33,
};
const LOG2: PiecewiseCubic = PiecewiseCubic {
    rows: coefficients::LOG2,
    units: [-30, -28, -34, -37],
    signs: [1.0, 1.0, -1.0, 1.0],
    linear: (LinearCut::Truncated, -30),
    squared_grid: -18,
    doubt: -32,
};

fn floored(value: f64, grid: i32) -> f64 {
    (value * power_of_two(-grid)).floor() * power_of_two(grid)
}

/// A multiplier keeps no more than 24 bits.
fn rounded_product(product: f64, grid: i32) -> f64 {
    let grid = grid.max(exponent(product) - 23);
    (product * power_of_two(-grid)).round_ties_even() * power_of_two(grid)
}

impl PiecewiseCubic {
    /// The whole part of `position` names the row.
    fn at(&self, position: f64) -> f64 {
        let (row, within) = (self.rows[position as usize], position.fract());
        let term = |power: usize| f64::from(row[power]) * power_of_two(self.units[power]);
        let linear = match (term(1) * within, self.linear) {
            (exact, (LinearCut::Nearest, grid)) => rounded_product(exact, grid),
            (exact, (LinearCut::Guarded, grid)) => floored(rounded_product(exact, grid - 1), grid),
            (exact, (LinearCut::Truncated, grid)) => floored(exact, grid),
        };
        let square = floored(within, self.squared_grid).powi(2);
        let [_, first, second, third] = self.signs;
        term(0) + first * linear + square * (second * term(2) + third * term(3) * within)
    }
}

impl MeasuredFunction {
    /// The cubic, its value before rounding, and the power of two that then scales the result.
    fn unrounded(self, a: f64) -> Option<(&'static PiecewiseCubic, f64, i32)> {
        if !a.is_normal() {
            return None;
        }
        let power = exponent(a);
        let fraction = a.abs() * power_of_two(-power) - 1.0;
        let of_two_binades = f64::from(power & 1) + fraction;
        Some(match self {
            Self::Reciprocal => (&RECIPROCAL, RECIPROCAL.at(32.0 * fraction).copysign(a), -power),
            Self::Exp2 if (-24..7).contains(&power) => {
                // A negative argument becomes the ones' complement of its magnitude.
                let magnitude = floored(a.abs(), -EXP_FRACTION_BITS);
                let fixed =
                    if a < 0.0 { -magnitude - power_of_two(-EXP_FRACTION_BITS) } else { magnitude };
                (&EXP2, EXP2.at(32.0 * (fixed - fixed.floor())), fixed.floor() as i32)
            }
            Self::Exp2 if power < 0 => (&EXP2, 1.0, 0),
            Self::ReciprocalRoot if a > 0.0 => {
                (&RECIPROCAL_ROOT, RECIPROCAL_ROOT.at(32.0 * of_two_binades), -(power >> 1))
            }
            Self::Root if a > 0.0 => (&ROOT, 1.0 + ROOT.at(16.0 * of_two_binades), power >> 1),
            Self::Log2 if a > 0.0 && !LOG_NEAR_ONE.contains(&a) => {
                let position = 32.0 * fraction;
                let refined = if (1.5..2.0).contains(&position) { 31.0 } else { 0.0 };
                (&LOG2, f64::from(power) + LOG2.at(position + refined), 0)
            }
            _ => return None,
        })
    }
}

impl Alu {
    /// `None` for a chip, a format or an argument that the cubics do not cover.
    pub(super) fn measured(&mut self, it: MeasuredFunction, format: Format, a: f64) -> Option<f64> {
        if format != Format::F32 || !self.chip.has(Feature::MeasuredApproximations) {
            return None;
        }
        let (cubic, value, power) = it.unrounded(a)?;
        let direction = match it {
            MeasuredFunction::Log2 => RoundingMode::Down,
            _ => RoundingMode::NearestEven,
        };
        let doubt = power_of_two(cubic.doubt);
        let [low, likely, high] = [value - doubt, value, value + doubt]
            .map(|value| direction.round(format, value) * power_of_two(power));
        let other = if low == likely { high } else { low };
        // `v_log` errs by up to 1.1 ulps. That the manual promises one is no fault of a compiler's.
        let is_off = |result: f64| (result - a.log2()).abs() > format.ulp(a.log2());
        if matches!(it, MeasuredFunction::Log2) && (is_off(likely) || is_off(other)) {
            return None;
        }
        Some(self.either(Assumption::CloseCallsFollowTheCubic, likely, other))
    }
}

#[cfg(test)]
mod tests {
    use super::MeasuredFunction::*;
    use super::*;
    use crate::isa::{Chip, ModeRegister};

    fn results(function: MeasuredFunction, bits: u32) -> Option<[f64; 2]> {
        let [likely, other] = [None, Some(Assumption::CloseCallsFollowTheCubic)].map(|negated| {
            let mut alu = Alu::new(Chip::named("gfx1201").unwrap(), ModeRegister(0), negated);
            alu.measured(function, Format::F32, f32::from_bits(bits).into())
        });
        Some([likely?, other?])
    }

    /// AMD captured these on gfx1100 and gfx1201, and published them with rocjitsu (MIT).
    #[rustfmt::skip]
    const CAPTURED: [(MeasuredFunction, &str); 5] = [
        (Reciprocal, "3f800000:3f800000 3f800001:3f7ffffe 3f81ffff:3f7c0fc3 3f820000:3f7c0fc1 \
            3f83ffff:3f783e12 3f840000:3f783e10 3fc00000:3f2aaaaa bfffffff:bf000001 \
            3f802922:3f7fadd6 3f932edd:3f5ea262 3fb0333c:3f39f868 3ffff486:3f0005be \
            00800000:7e800000"),
        (ReciprocalRoot, "3f800000:3f800000 3f800001:3f7fffff 3f83ffff:3f7c1765 3f840000:3f7c1764 \
            3f8040c4:3f7fbf55 3f80cab3:3f7f363d 3fbfffff:3f5105ec 3fc00000:3f5105ec \
            3fffffff:3f3504f3 40000000:3f3504f3 40000001:3f3504f2 4003ffff:3f32416a \
            40040000:3f32416a 403fffff:3f13cd3b 40400000:3f13cd3a 407fffff:3f000000"),
        (Root, "3f7a2707:3f7d0f30 3f800001:3f800000 3f800005:3f800002 3f80005f:3f800030 \
            3f8015ee:3f800af7 4005a8f7:3fb8fa71 3f823902:3f811b48 4006e699:3fb9d5ba \
            3f8339a8:3f819a42 400659f1:3fb974bf 00800001:20000000 00ffffff:203504f3 \
            01000001:203504f4 3fffffff:3fb504f3 407fffff:3fffffff 7e800001:5f000000 \
            7f7fffff:5f7fffff"),
        (Exp2, "337fffff:3f800000 33800000:3f800000 33800001:3f800000 b37fffff:3f800000 \
            b3800000:3f7fffff b3800001:3f7fffff 42ffffff:7f7fffa7 c2fc0000:00800000 \
            3f0567ec:3fb7b03d c114ed44:3acecc1e 35500000:3f800004 3e000090:3f8b95d0 \
            3e80001e:3f9837f6 3ec0001a:3fa5fedc 3f000013:3fb504fc 3f20002a:3fc56740 \
            3f40006f:3fd7453e 3f600022:3feac0dc"),
        (Log2, "3f000000:bf800000 3f7bffff:bcba1fa3 3f840000:3d35d69c 3f85ffff:3d8759af \
            3f860000:3d8759c5 3f860001:3d8759db 3fffffff:3f7fffff"),
    ];

    #[test]
    fn what_hardware_gave_is_the_result_or_its_stated_alternative() {
        let mut alternatives = 0;
        for (function, pairs) in CAPTURED {
            for (input, output) in pairs.split(' ').filter_map(|pair| pair.split_once(':')) {
                let [bits, captured] = [input, output].map(|it| u32::from_str_radix(it, 16));
                let captured = f64::from(f32::from_bits(captured.unwrap()));
                let [likely, other] = results(function, bits.unwrap()).unwrap();
                assert!(captured == likely || captured == other, "{function:?} of {input}");
                alternatives += u32::from(captured != likely);
            }
        }
        // Many of them were chosen for being close to a tie.
        assert_eq!(alternatives, 14);
    }

    /// This also finds a mistyped coefficient.
    #[test]
    fn every_segment_is_within_an_ulp_and_seldom_in_doubt() {
        let exact = [
            (Reciprocal, f64::recip as fn(f64) -> f64),
            (ReciprocalRoot, |a| a.sqrt().recip()),
            (Root, f64::sqrt),
            (Exp2, f64::exp2),
            (Log2, f64::log2),
        ];
        for (function, exact) in exact {
            let (mut tried, mut in_doubt, mut worst) = (0, 0, 0.0_f64);
            for bits in (0.25_f32.to_bits()..4.0_f32.to_bits()).step_by(1009) {
                let Some(found) = results(function, bits) else { continue };
                let exact = exact(f32::from_bits(bits).into());
                let errors = found.map(|it| (it - exact).abs() / Format::F32.ulp(exact));
                worst = worst.max(errors[0]).max(errors[1]);
                tried += 1;
                in_doubt += u32::from(found[0] != found[1]);
            }
            assert!(tried > 30_000 && in_doubt < tried / 14, "{function:?}: {in_doubt}");
            assert!((0.6..=1.0).contains(&worst), "{function:?}: {worst}");
        }
    }
}
