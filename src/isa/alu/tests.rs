//! The float core against `rustc_apfloat`, a port of LLVM's software floats.

use fastrand::Rng;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Alu, nan};
use crate::isa::float::{Format, hard_float};
use crate::isa::{Chip, ModeRegister};

const DRAWS: usize = 20_000;
/// In the order of MODE's field.
const DIRECTIONS: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];

fn assert_agrees<F: Float>(format: Format)
where
    Double: FloatConvert<F>,
{
    let (chip, mut rng) = (Chip::named("gfx1100").unwrap(), Rng::with_seed(1));
    for (field, direction) in (0..).zip(DIRECTIONS) {
        let alu = Alu::new(chip, ModeRegister(field << 2 | field), None);
        for _ in 0..DRAWS {
            let mut bits = [(); 3].map(|()| hard_float(&mut rng, format));
            if rng.bool() {
                // The sum nearly cancels.
                let product = format.decode(bits[0]) * format.decode(bits[1]);
                bits[2] = format.encode(-product) ^ rng.u64(..4);
            }
            let [a, b, c] = bits.map(|bits| format.decode(bits));
            let [x, y, z] = bits.map(|bits| F::from_bits(bits.into()));
            let check = |name: &str, unrounded: f64, expected: F| {
                let found = nan::narrow(format, alu.round(format, unrounded));
                let agrees = match expected.is_nan() {
                    true => unrounded.is_nan(),
                    false => u128::from(found) == expected.to_bits(),
                };
                assert!(agrees, "{format:?} {direction:?} {name} {bits:x?}: {found:#x}");
            };
            check("add", alu.add(format, a, b), x.add_r(y, direction).value);
            check("mul", alu.mul(format, a, b), x.mul_r(y, direction).value);
            check("fma", alu.fma(format, a, b, c), x.mul_add_r(y, z, direction).value);
            let power = rng.i32(-3 * format.max_exponent()..3 * format.max_exponent());
            check("ldexp", alu.ldexp(format, a, power), x.scalbn_r(power, direction));
            let integer = rng.i32(..) >> rng.u32(..32);
            check("from i32", integer.into(), F::from_i128_r(integer.into(), direction).value);
            let wide = hard_float(&mut rng, Format::F64);
            let narrowed = Double::from_bits(wide.into()).convert_r(direction, &mut false);
            check("from f64", f64::from_bits(wide), narrowed.value);
            let mode = alu.mode.rounding(format);
            check("directed add", mode.add(format, a, b), x.add_r(y, direction).value);
            check("directed mul", mode.mul(format, a, b), x.mul_r(y, direction).value);
            check("directed fma", mode.fma(format, a, b, c), x.mul_add_r(y, z, direction).value);
            check("directed div", mode.div(format, a, b), x.div_r(y, direction).value);
            let long = rng.u128(..) >> rng.u32(..128);
            let rounded = mode.round_integer(format, false, long);
            check("from u128", rounded, F::from_u128_r(long, direction).value);
            if direction == Round::NearestTiesToEven {
                check("Format::add", format.add(a, b), (x + y).value);
                check("Format::fma", format.fma(a, b, c), x.mul_add(y, z).value);
                let long = rng.i64(..) >> rng.u32(..64);
                check(
                    "from i64",
                    format.round_integer(long.into()),
                    F::from_i128(long.into()).value,
                );
            }
        }
    }
}

#[test]
fn each_format_agrees_in_every_direction() {
    assert_agrees::<Half>(Format::F16);
    assert_agrees::<BFloat>(Format::Bf16);
    assert_agrees::<Single>(Format::F32);
    assert_agrees::<Double>(Format::F64);
}
