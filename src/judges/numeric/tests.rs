//! The IR evaluator against arithmetic that shares no code with it.

use fastrand::Rng;

use super::inputs::Inputs;
use super::ir::{Evaluator, Signature, lower};
use crate::languages::ir::{FunctionText, Outline};
use crate::model::{Cell, Denormal, Selector, Target};
use crate::semantics::float::Format;
use crate::semantics::scalar::Scalar;

/// Calls `check` with the arguments and the permitted results of `body`, for each of `count` draws.
fn for_draws(
    ty: &str,
    body: &str,
    denormal: Denormal,
    count: usize,
    mut check: impl FnMut([u64; 3], Vec<u64>),
) {
    let text = format!("define T @f(T %a, T %b, T %c) {{\n{body}\nret T %r }}").replace('T', ty);
    let outline = Outline::new(&text);
    let function = FunctionText::new(&outline, &outline.definitions[0]);
    let signature = Signature::parse(&function).unwrap();
    let graph = lower(&function, &signature, &[]).unwrap();
    let cell =
        Cell { target: Target::without_facts("gfx900").into(), denormal, selector: Selector::Sdag };
    let mut evaluator = Evaluator::new(&graph, signature.mode(&cell).unwrap(), &[]);
    let lane = graph.nodes[0].ty;
    let mut inputs = Inputs::new(&graph, vec![lane; 3], 1);
    for _ in 0..count {
        inputs.draw(&mut evaluator);
        evaluator.run(&inputs.arguments);
        let mut permitted: Vec<_> = evaluator
            .permitted(graph.results[0])
            .values
            .iter()
            .map(|&datum| lane.encode(datum))
            .collect();
        permitted.sort_unstable();
        check(inputs.arguments[..].try_into().unwrap(), permitted);
    }
}

const FUSED: &str = "%r = call T @llvm.fma(T %a, T %b, T %c)";
const SPLIT: &str = "%p = fmul T %a, %b\n%r = fadd T %p, %c";
const CONTRACTED: &str = "%p = fmul contract T %a, %b\n%r = fadd contract T %p, %c";

/// `fused` and `split` give the bits of the two ways to compute a*b + c.
fn assert_agrees(
    ty: &str,
    count: usize,
    fused: impl Fn([u64; 3]) -> u64,
    split: impl Fn([u64; 3]) -> u64,
) {
    let mut differing = 0;
    for (body, fuses, splits) in
        [(FUSED, true, false), (SPLIT, false, true), (CONTRACTED, true, true)]
    {
        for_draws(ty, body, Denormal::Ieee, count, |arguments, permitted| {
            let mut expected: Vec<_> =
                [fuses.then(|| fused(arguments)), splits.then(|| split(arguments))]
                    .into_iter()
                    .flatten()
                    .collect();
            expected.sort_unstable();
            expected.dedup();
            differing += expected.len() - 1;
            assert_eq!(permitted, expected, "{body} on {arguments:x?}");
        });
    }
    assert!(differing > count / 20, "the inputs have to tell one rounding from two");
}

#[test]
fn a_million_f32_cases_agree_with_the_host() {
    let with = |compute: fn([f32; 3]) -> f32| {
        move |bits: [u64; 3]| {
            u64::from(
                Some(compute(bits.map(|bits| f32::from_bits(bits as u32))))
                    .filter(|r| !r.is_nan())
                    .unwrap_or(f32::NAN)
                    .to_bits(),
            )
        }
    };
    assert_agrees("float", 340_000, with(|[a, b, c]| a.mul_add(b, c)), with(|[a, b, c]| a * b + c));
}

#[test]
fn a_million_f64_cases_agree_with_the_host() {
    let with = |compute: fn([f64; 3]) -> f64| {
        move |bits: [u64; 3]| {
            Some(compute(bits.map(f64::from_bits)))
                .filter(|r| !r.is_nan())
                .unwrap_or(f64::NAN)
                .to_bits()
        }
    };
    assert_agrees(
        "double",
        340_000,
        with(|[a, b, c]| a.mul_add(b, c)),
        with(|[a, b, c]| a * b + c),
    );
}

/// Every half, and every product of two, is a whole number of 2^-48.
fn exact(half: u64) -> i128 {
    let (exponent, fraction) = (half >> 10 & 31, i128::from(half & 1023));
    let magnitude =
        if exponent == 0 { fraction << 24 } else { (1024 + fraction) << (23 + exponent) };
    if half >> 15 == 0 { magnitude } else { -magnitude }
}

/// Searches the halves for the nearest. Infinity's bits stand for 2^16, which is how IEEE 754 overflows.
fn nearest_half(value: i128, sign_of_zero: u64) -> u64 {
    let above = (0..15).rev().fold(0, |below, bit| {
        if below | 1 << bit < 0x7c00 && exact(below | 1 << bit) < value.abs() {
            below | 1 << bit
        } else {
            below
        }
    }) + 1;
    let nearest = [above - 1, above]
        .into_iter()
        .min_by_key(|&half| ((exact(half) - value.abs()).abs(), half % 2))
        .unwrap();
    nearest | if value == 0 { sign_of_zero } else { u64::from(value < 0) << 15 }
}

#[test]
fn f16_agrees_with_exact_rational_arithmetic() {
    let is_finite = |half: u64| half & 0x7c00 != 0x7c00;
    // Infinities and NaNs have no rational value, and do not depend on rounding.
    let special = |[a, b, c]: [u64; 3]| {
        Format::F16.encode(Format::F16.decode(a) * Format::F16.decode(b) + Format::F16.decode(c))
    };
    let product = |a, b| (exact(a) >> 24) * (exact(b) >> 24);
    let fused = |[a, b, c]: [u64; 3]| match [a, b, c].into_iter().all(is_finite) {
        true => nearest_half(product(a, b) + exact(c), (a ^ b) & c & 0x8000),
        false => special([a, b, c]),
    };
    let split = |[a, b, c]: [u64; 3]| match is_finite(a) && is_finite(b) {
        true => fused([nearest_half(product(a, b), (a ^ b) & 0x8000), 0x3c00, c]),
        false => special([a, b, c]),
    };
    assert_agrees("half", 340_000, fused, split);
}

#[test]
fn every_16_bit_float_survives_decoding() {
    for (format, bits) in [Format::F16, Format::Bf16]
        .into_iter()
        .flat_map(|format| (0..=0xffff).map(move |bits| (format, bits)))
    {
        let value = format.decode(bits);
        assert!(
            value.is_nan()
                || Scalar::Float(format).encode(crate::semantics::scalar::Datum::of(value)) == bits,
            "{format:?} {bits:x}"
        );
    }
}

#[test]
fn integers_round_once() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..100_000 {
        // Ties of f32 with a last bit that f64 would lose.
        let integer = rng.i64(..) & !((1 << 38) - 1) | rng.i64(0..2);
        assert_eq!(Format::F32.round_integer(integer.into()), f64::from(integer as f32));
    }
}

#[test]
fn preserve_sign_flushes_inputs_and_may_flush_results() {
    let flushed = |value: f32| if value.is_subnormal() { 0.0_f32.copysign(value) } else { value };
    for_draws(
        "float",
        "%r = fmul T %a, %b",
        Denormal::PreserveSign,
        20_000,
        |[a, b, _], permitted| {
            let product = flushed(f32::from_bits(a as u32)) * flushed(f32::from_bits(b as u32));
            let mut expected =
                [flushed(product), product].map(|value| u64::from(value.to_bits())).to_vec();
            expected.dedup();
            assert!(product.is_nan() || permitted == expected, "{a:x} {b:x}");
        },
    );
}
