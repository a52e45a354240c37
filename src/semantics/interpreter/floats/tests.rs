//! The fast paths against the general one, on random operations.

use fastrand::Rng;

use super::*;
use crate::isa::FloatMode;
use crate::isa::Flushing;
use crate::semantics::interpreter::choices::Strategy;

const FORMATS: [Format; 4] = [Format::Bf16, Format::F16, Format::F32, Format::F64];

fn any_form(rng: &mut Rng, depth: u32) -> FloatForm<usize> {
    use MathFunction::*;
    let number = Extremum::Num { orders_zeros: false };
    let functions = [(Add, 2), (Mul, 2), (Fma, 3), (Div, 2), (Sqrt, 1), (Convert, 1)];
    let functions = [&functions[..], &[(Min(number), 2), (Whole(f64::floor), 1)]].concat();
    let (function, count) = functions[rng.usize(..functions.len())];
    match rng.u32(..3 * depth + 1) {
        0 => FloatForm::Operand(rng.usize(..3)).negated_if(rng.bool()),
        _ => FloatForm::Apply(function, (0..count).map(|_| any_form(rng, depth - 1)).collect()),
    }
}

fn any_number(rng: &mut Rng, format: Format) -> u64 {
    let small = format.ulp(0.0) * f64::from(rng.u8(1..));
    let value = [0.0, small, 1.0, format.largest(), f64::INFINITY, f64::NAN][rng.usize(..6)];
    let special = format.encode(if rng.bool() { value } else { -value });
    if rng.bool() { special } else { rng.u64(..) >> (64 - format.bits()) }
}

fn any_operation(rng: &mut Rng, format: Format) -> (FloatOp, FloatRules) {
    let mut flushing = || Flushing { inputs: rng.u8(..4) == 0, outputs: rng.u8(..4) == 0 };
    let mode = FloatMode { f32: flushing(), others: flushing(), ieee_bit: true, clamps_nan: true };
    let forms = (0..rng.u8(1..3)).map(|_| any_form(rng, 2)).collect();
    let flags = [Flags::empty(), Flags::NSZ, Flags::NINF, Flags::NNAN][rng.usize(..4)];
    let op = FloatOp::new(vec![Kind::Float(format); 3], forms, flags, ResultKind::Rounded(format));
    (op, FloatRules::new(mode, Leniency::empty()))
}

/// As the first step of a run.
fn with_floats(rules: &FloatRules, step: impl FnOnce(&mut Floats) -> StateValue) -> StateValue {
    let at = ChoicePoint { work_item: 0, tick: 0, site: 0, strategy: Strategy::default() };
    let (nondets, choices) = (&mut Default::default(), &mut Default::default());
    step(&mut Floats { rules, nondets, choices, at })
}

#[test]
fn the_fast_paths_give_what_the_general_one_does() {
    let (mut rng, mut buffer, mut taken) = (Rng::with_seed(0), FastPathBuffer::default(), [0; 3]);
    for _ in 0..4000 {
        let (format, columns) = (FORMATS[rng.usize(..4)], rng.usize(1..=64));
        let (op, rules) = any_operation(&mut rng, format);
        let bits: Vec<_> = (0..3 * columns).map(|_| any_number(&mut rng, format)).collect();
        let fast_path = FastPath::of(&op, &rules).unwrap();
        fast_path.apply(&mut buffer, bits.chunks(columns), None);
        for column in 0..columns {
            let operands =
                [0, 1, 2].map(|row| StateValue::exact(bits[row * columns + column].into()));
            let marks = [buffer.unusual, buffer.ambiguous].map(|it| it >> column & 1 == 1);
            let (kind, quick) = match (marks, op.spread_nan(&operands)) {
                ([false, false], _) => {
                    (0, StateValue::exact(buffer.first_results()[column].into()))
                }
                ([false, true], _) => (
                    1,
                    with_floats(&rules, |it| it.choose_form(&fast_path, buffer.results(column))),
                ),
                ([true, _], Some(nan)) => (2, nan),
                ([true, _], None) => continue,
            };
            let slow = with_floats(&rules, |floats| floats.with_freedoms(&op, &operands));
            assert_eq!(slow, quick, "{op:?} {rules:?} {operands:x?}");
            taken[kind] += 1;
        }
    }
    assert!(taken.iter().all(|&count| count > 100), "{taken:?}");
}
