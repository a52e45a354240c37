//! The long sequences that llc emits for a division or a root, against the host's arithmetic.

use fastrand::Rng;

use super::*;
use crate::isa::float::{Format, hard_float};
use crate::support::bits::narrow::mask;

const NEAREST: &[Option<Assumption>] = &[None];
const EITHER_NEIGHBOUR: &[Option<Assumption>] =
    &[None, Some(Assumption::ApproximationsAreNearest), Some(Assumption::CloseCallsFollowTheCubic)];

fn assert_computes(
    ty: &str,
    body: &str,
    negations: &[Option<Assumption>],
    bits: u32,
    draw: impl Fn(&mut Rng) -> u64,
    is_right: impl Fn(u64, u64, u64) -> bool,
) {
    let ir = format!("define {ty} @f({ty} %a, {ty} %b) {{\n%r = {body}\nret {ty} %r\n}}");
    let (words, mut rng) = (bits.div_ceil(32) as u16, Rng::with_seed(1));
    for mcpu in ["tahiti", "gfx900", "gfx1100"] {
        let listing = compiled("amdgcn", mcpu, &ir);
        for &negated in negations.iter().cycle().take(100) {
            let inputs: [[u64; 64]; 2] = [(); 2].map(|()| [(); 64].map(|()| draw(&mut rng)));
            let mut call = TestCall { negated, ..TestCall::of_listing(mcpu, listing.clone()) };
            for index in 0..2 * words {
                let (input, shift) = (inputs[usize::from(index / words)], 32 * (index % words));
                call = call.vgpr(index, |lane| (input[lane] >> shift) as u32);
            }
            let finish = call.run().unwrap();
            for (lane, (a, b)) in
                (0..call.wave_size as usize).zip(inputs[0].into_iter().zip(inputs[1]))
            {
                let [low, high] = [0, 1].map(|it| u64::from(finish.read(Gpr::Vgpr(it), lane)));
                let found = (high << 32 | low) & mask(bits);
                assert!(
                    is_right(a, b, found),
                    "{mcpu} {negated:?} {body}: {a:#x} {b:#x} {found:#x}"
                );
            }
        }
    }
}

fn assert_rounds_correctly(
    ty: &str,
    format: Format,
    body: &str,
    negations: &[Option<Assumption>],
    exact: fn(f64, f64) -> f64,
) {
    let is_right = |a, b, found| {
        let expected = exact(format.decode(a), format.decode(b));
        format.encode(expected) == format.encode(format.decode(found))
    };
    assert_computes(ty, body, negations, format.bits(), |rng| hard_float(rng, format), is_right);
}

/// Where the divisor's fraction is all ones, only the nearest reciprocal converges.
#[test]
fn float_division_is_correctly_rounded() {
    assert_rounds_correctly("float", Format::F32, "fdiv float %a, %b", NEAREST, |a, b| a / b);
    assert_rounds_correctly("double", Format::F64, "fdiv double %a, %b", NEAREST, |a, b| a / b);
}

#[test]
fn square_roots_are_correctly_rounded() {
    assert_rounds_correctly(
        "float",
        Format::F32,
        "call float @llvm.sqrt(float %a)",
        EITHER_NEIGHBOUR,
        |a, _| a.sqrt(),
    );
}

#[test]
fn integer_division_is_exact() {
    for (ty, bits) in [("i32", 32), ("i64", 64)] {
        let draw = |rng: &mut Rng| ((rng.u64(..) & mask(bits)) >> rng.u32(..bits)).max(1);
        assert_computes(
            ty,
            &format!("udiv {ty} %a, %b"),
            EITHER_NEIGHBOUR,
            bits,
            draw,
            |a, b, found| found == a / b,
        );
    }
}
