//! The interpreter's floats against arithmetic that shares no code with them.

use fastrand::Rng;

use super::generate::FloatStrategy;
use super::input::{FixedInput, Input, InputCell};
use super::subject::mode;
use crate::isa::Chip;
use crate::isa::float::Format;
use crate::languages::ir::Module;
use crate::model::Denormal;
use crate::semantics::interpreter::{
    InputRole, Interpreter, Kind, Leniency, LoweredProgram, Request, Setting, Strategy, Windows,
};
use crate::semantics::launch::Launch;
use crate::semantics::memory::Memory;

const WAVES: usize = 1000;
const FUSED: &str = "%r = call T @llvm.fma(T %a, T %b, T %c)";
const SPLIT: &str = "%p = fmul T %a, %b\n%r = fadd T %p, %c";
const CONTRACTED: &str = "%p = fmul contract T %a, %b\n%r = fadd contract T %p, %c";

/// Calls `check` with many arguments, and the lowest and highest result that `body` permits.
fn for_draws(
    (ty, format): (&str, Format),
    body: &str,
    denormal: Denormal,
    mut check: impl FnMut([u64; 3], Vec<u64>),
) {
    let text = format!("define T @f(T %a, T %b, T %c) {{\n{body}\nret T %r }}").replace('T', ty);
    let module = Module::parse(&text);
    let setting = Setting {
        clusters: crate::semantics::cluster::Clusters::Any,
        chip: Chip::named("gfx900").unwrap(),
        wave_size: 64,
        mode: mode(&module.functions[0], denormal.attributes().map(|(_, flag)| flag)).unwrap(),
        llvm_major: 22,
        relaxation: Default::default(),
        leniency: Leniency::empty(),
        addresses: &Default::default(),
        implicit_arguments: 0,
        has_float_dots: false,
        approximates_as_chip: false,
        host: None,
    };
    let program =
        LoweredProgram::lower(&module, &module.functions[0], setting, &Default::default()).unwrap();
    let (mut interpreter, mut rng) = (Interpreter::new(&program), Rng::with_seed(1));
    let launch = Launch::whole([1; 3], [64, 1, 1], 64);
    for _ in 0..WAVES {
        let plan = FloatStrategy::draw(&mut rng, format);
        let mut input = Input::new(launch, launch.waves(0).next(), 0);
        for _ in 0..3 {
            let cells = input
                .push_argument([InputCell::new(Kind::Float(format), InputRole::Number, None); 64]);
            cells.iter_mut().for_each(|cell| cell.set(plan.bits(&mut rng, format, format)));
        }
        let request = Request {
            launch,
            caller: input.caller,
            windows: &Windows::only_global(),
            strategy: Strategy { encloses: true, ..Strategy::default() },
            step_limit: 100,
            work_limit: 1 << 23,
            records_probes: false,
            records_bound_checks: false,
            records_values: false,
            has_aliases: false,
            garbage: None,
        };
        interpreter
            .run(&request, &mut FixedInput { input: &input, memory: &Memory::default() })
            .unwrap();
        for (lane, output) in interpreter.outputs().iter().enumerate() {
            let mut permitted: Vec<_> =
                output.permitted.examples().iter().map(|&it| it as u64).collect();
            permitted.sort_unstable();
            check([0, 1, 2].map(|n| input.argument(n, lane) as u64), permitted);
        }
    }
}

/// `fused` and `split` give the bits of the two ways to compute a*b + c.
fn assert_agrees(
    ty: (&str, Format),
    fused: impl Fn([u64; 3]) -> u64,
    split: impl Fn([u64; 3]) -> u64,
) {
    let mut differing = 0;
    for (body, fuses, splits) in
        [(FUSED, true, false), (SPLIT, false, true), (CONTRACTED, true, true)]
    {
        for_draws(ty, body, Denormal::Ieee, |arguments, permitted| {
            let both = [fuses.then(|| fused(arguments)), splits.then(|| split(arguments))];
            let mut expected: Vec<_> = both.into_iter().flatten().collect();
            expected.sort_unstable();
            expected.dedup();
            differing += expected.len() - 1;
            // No interval holds both a number and a NaN.
            if expected.len() == 1 || !expected.contains(&ty.1.encode(f64::NAN)) {
                assert!(
                    permitted == expected || (permitted.is_empty() && expected.len() == 2),
                    "{body} on {arguments:x?}"
                );
            }
        });
    }
    assert!(differing > WAVES * 2, "the inputs have to tell one rounding from two");
}

#[test]
fn f32_agrees_with_the_host() {
    let with = |compute: fn([f32; 3]) -> f32| {
        move |bits: [u64; 3]| {
            let result = compute(bits.map(|bits| f32::from_bits(bits as u32)));
            u64::from(if result.is_nan() { f32::NAN } else { result }.to_bits())
        }
    };
    assert_agrees(
        ("float", Format::F32),
        with(|[a, b, c]| a.mul_add(b, c)),
        with(|[a, b, c]| a * b + c),
    );
}

#[test]
fn f64_agrees_with_the_host() {
    let with = |compute: fn([f64; 3]) -> f64| {
        move |bits: [u64; 3]| {
            let result = compute(bits.map(f64::from_bits));
            if result.is_nan() { f64::NAN } else { result }.to_bits()
        }
    };
    assert_agrees(
        ("double", Format::F64),
        with(|[a, b, c]| a.mul_add(b, c)),
        with(|[a, b, c]| a * b + c),
    );
}

#[test]
fn f16_agrees_with_apfloat() {
    use rustc_apfloat::Float;
    use rustc_apfloat::ieee::Half;
    let with = |compute: fn([Half; 3]) -> Half| {
        move |bits: [u64; 3]| {
            let result = compute(bits.map(|bits| Half::from_bits(bits.into())));
            if result.is_nan() { 0x7e00 } else { result.to_bits() as u64 }
        }
    };
    let (fused, split) =
        (with(|[a, b, c]| a.mul_add(b, c).value), with(|[a, b, c]| ((a * b).value + c).value));
    assert_agrees(("half", Format::F16), fused, split);
}

#[test]
fn preserve_sign_flushes_inputs_and_may_flush_results() {
    let flushed = |value: f32| if value.is_subnormal() { 0.0_f32.copysign(value) } else { value };
    let ty = ("float", Format::F32);
    for_draws(ty, "%r = fmul T %a, %b", Denormal::PreserveSign, |[a, b, _], permitted| {
        let product = flushed(f32::from_bits(a as u32)) * flushed(f32::from_bits(b as u32));
        let mut expected =
            [flushed(product), product].map(|value| u64::from(value.to_bits())).to_vec();
        expected.dedup();
        assert!(product.is_nan() || permitted == expected, "{a:x} {b:x}");
    });
}
