//! The commonest integer functions, which the host computes for a whole wave at once.
//!
//! It does so in 64 bits. That gives all of a result, and the carry out of a narrower one.

use std::ops::Range;

use multiversion::multiversion;

use super::buffer::LaneBuffer;
use super::integer::count;
use super::{IntegerFunction, ValueType};
use crate::support::bits::narrow::mask;

/// The types of the sources and of the result, and the width of the widest.
type OperandTypes<'t> = (&'t [ValueType; 4], ValueType, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum BasicInteger {
    Move,
    /// The second source where the fourth is set, and else the first.
    Select,
    /// For these three, the fourth source is a carry, or zero.
    Add,
    Sub,
    SubReversed,
    Mul,
    Mad,
    And,
    Or,
    Xor,
    /// These two shift the second source by the first.
    LeftReversed,
    RightReversed,
    /// These two shift the first source by the second, and add the third.
    LeftAdd,
    /// Its count has three bits, and one above 4 is taken as zero.
    ShortLeftAdd,
}

impl BasicInteger {
    /// For one lane, with any flag or clamp.
    pub const fn exact(self) -> IntegerFunction {
        match self {
            Self::Move => |[a, ..], _| a,
            Self::Select => |[a, b, _, is_set], _| if is_set == 1 { b } else { a },
            Self::Add => |[a, b, _, carry], _| a + b + carry,
            Self::Sub => |[a, b, _, borrow], _| a - b - borrow,
            Self::SubReversed => |[a, b, _, borrow], _| b - a - borrow,
            Self::Mul => |[a, b, ..], _| a * b,
            Self::Mad => |[a, b, c, _], _| a * b + c,
            Self::And => |[a, b, ..], _| a & b,
            Self::Or => |[a, b, ..], _| a | b,
            Self::Xor => |[a, b, ..], _| a ^ b,
            Self::LeftReversed => |[a, b, ..], n| b << count(a, n),
            Self::RightReversed => |[a, b, ..], n| b >> count(a, n),
            Self::LeftAdd => |[a, b, c, _], n| (a << count(b, n)) + c,
            Self::ShortLeftAdd => |[a, b, c, _], _| (a << short_count(b as u64)) + c,
        }
    }

    /// Gives the bit above each lane's result, unless the result has all 64.
    pub fn at_once<const LANES: usize>(
        self,
        types: OperandTypes,
        lanes: Range<usize>,
        LaneBuffer { sources, results, .. }: &mut LaneBuffer<LANES>,
    ) -> u64 {
        let sources = sources.each_ref().map(|source| &source[lanes.clone()]);
        compute(self, types, sources, &mut results[lanes.clone()]) << lanes.start
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn compute(
    function: BasicInteger,
    types: OperandTypes,
    sources: [&[u64]; 4],
    results: &mut [u64],
) -> u64 {
    let [a, b, c, d] = sources.map(|source| &source[..results.len()]);
    let (inputs, output, width) = types;
    let [first, second, third, _] = inputs.map(ValueType::sign_bit);
    let (bits, counts) = (output.bits(), u64::from(width - 1));
    let mut carries = 0;
    // A macro, since a closure would be a call for each lane.
    macro_rules! each {
        (|$operands:pat_param| $result:expr) => {
            for (lane, result) in results.iter_mut().enumerate() {
                let (a, b) = (extend(a[lane], first), extend(b[lane], second));
                let $operands = [a, b, extend(c[lane], third), d[lane]];
                let whole: u64 = $result;
                *result = whole & mask(bits);
                carries |= (whole.wrapping_shr(bits) & 1) << lane;
            }
        };
    }
    match function {
        BasicInteger::Move => each!(|[a, ..]| a),
        BasicInteger::Select => each!(|[a, b, _, is_set]| if is_set == 1 { b } else { a }),
        BasicInteger::Add => each!(|[a, b, _, carry]| a.wrapping_add(b).wrapping_add(carry)),
        BasicInteger::Sub => each!(|[a, b, _, borrow]| a.wrapping_sub(b).wrapping_sub(borrow)),
        BasicInteger::SubReversed => {
            each!(|[a, b, _, borrow]| b.wrapping_sub(a).wrapping_sub(borrow))
        }
        BasicInteger::Mul => each!(|[a, b, ..]| a.wrapping_mul(b)),
        BasicInteger::Mad => each!(|[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
        BasicInteger::And => each!(|[a, b, ..]| a & b),
        BasicInteger::Or => each!(|[a, b, ..]| a | b),
        BasicInteger::Xor => each!(|[a, b, ..]| a ^ b),
        BasicInteger::LeftReversed => each!(|[a, b, ..]| b << (a & counts)),
        BasicInteger::RightReversed if second == 0 => each!(|[a, b, ..]| b >> (a & counts)),
        BasicInteger::RightReversed => each!(|[a, b, ..]| (b.cast_signed() >> (a & counts)) as u64),
        BasicInteger::LeftAdd => each!(|[a, b, c, _]| (a << (b & counts)).wrapping_add(c)),
        BasicInteger::ShortLeftAdd => each!(|[a, b, c, _]| (a << short_count(b)).wrapping_add(c)),
    }
    carries
}

#[inline(always)]
fn short_count(source: u64) -> u64 {
    if source & 7 > 4 { 0 } else { source & 7 }
}

#[inline(always)]
fn extend(bits: u64, sign_bit: u64) -> u64 {
    (bits ^ sign_bit).wrapping_sub(sign_bit)
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use itertools::iproduct;
    use strum::VariantArray;

    use super::*;
    use crate::isa::alu::{Alu, AluFunction, DenormalRule, FlagOutput, Formula};
    use crate::isa::{Chip, ModeRegister};
    use crate::support::bits::ones;

    #[test]
    fn a_wave_at_once_gives_what_each_lane_gives_by_the_exact_path() {
        use ValueType::{Bits, Signed};
        let mut alu = Alu::new(Chip::named("gfx900").unwrap(), ModeRegister(0), None);
        let (mut rng, mut buffer) = (fastrand::Rng::with_seed(1), LaneBuffer::<64>::default());
        let kinds = [Bits(16), Signed(16), Bits(24), Signed(24), Bits(32), Signed(32), Signed(64)];
        let outputs = [Bits(16), Signed(16), Bits(32), Signed(32), Bits(64), Signed(64)];
        let flags = [FlagOutput::None, FlagOutput::Carry, FlagOutput::NonZero];
        for (&simple, first, output, flag, clamps) in
            iproduct!(BasicInteger::VARIANTS, kinds, outputs, flags, [false, true])
        {
            let inputs = [first, output, output, ValueType::Flag];
            let width = first.bits().max(output.bits()).next_power_of_two();
            let (function, denormals) = (AluFunction::Simple(simple), DenormalRule::ByMode);
            let quick = Formula {
                function,
                inputs,
                output,
                width,
                flag,
                denormals,
                clamps,
                rectifies: false,
                scale: None,
            };
            for (source, kind) in buffer.sources.iter_mut().zip(inputs) {
                let near_an_end = |rng: &mut fastrand::Rng| rng.i64(-2..3).cast_unsigned();
                *source = from_fn(|_| if rng.bool() { rng.u64(..) } else { near_an_end(&mut rng) })
                    .map(|bits| bits & mask(kind.bits()));
            }
            let active = rng.u64(..) >> rng.u32(..24) << rng.u32(..24);
            let exact = Formula { function: AluFunction::Integer(simple.exact()), ..quick };
            let [got, expected] = [quick, exact].map(|formula| {
                let flags = formula.apply(&mut alu, active, &mut buffer);
                (flags, ones(active).map(|lane| buffer.results[lane]).collect::<Vec<_>>())
            });
            assert_eq!(got, expected, "{quick:?}");
        }
    }
}
