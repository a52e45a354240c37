//! The float idioms that the back end has instructions or modifiers for.

use super::builder::{Builder, I32, Idiom, idiom};
use super::constants::{bits_of, float, integer, mask};
use crate::isa::Feature;
use crate::languages::ir::BinaryOp::*;
use crate::languages::ir::{CastOp, Operand, Type};

pub(super) const IDIOMS: &[Idiom] = &[
    idiom(10, arithmetic),
    idiom(10, multiply_add),
    idiom(10, mixed_precision),
    idiom(12, extremes),
    idiom(8, compare_and_select),
    idiom(7, rounding),
    idiom(4, function),
    idiom(5, division),
    idiom(8, sign),
    idiom(7, from_integer),
    idiom(6, scaling),
    idiom(4, conversion),
    idiom(3, of_the_target),
];

fn arithmetic(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, y, op) = (b.modified(ty), b.modified(ty), b.pick(&[FAdd, FSub, FMul]));
    let result = b.binary(op, x, y);
    Some(b.sometimes_modified(result))
}

fn fused(b: &mut Builder, [x, y, z]: [Operand; 3]) -> Operand {
    let result = match b.rng.u8(..8) {
        0 | 1 => b.intrinsic("fma", vec![x, y, z]),
        2 | 3 => b.intrinsic("fmuladd", vec![x, y, z]),
        // `(x + 1) * y` distributes into one fma.
        4 => {
            let (one, op) = (float(&x.ty, b.pick(&[1.0, -1.0])), b.pick(&[FAdd, FSub]));
            let [first, second] = b.pick(&[[x.clone(), one.clone()], [one, x]]);
            let sum = b.binary(op, first, second);
            b.binary(FMul, sum, y)
        }
        _ => {
            let (product, op) = (b.binary(FMul, x, y), b.pick(&[FAdd, FSub]));
            let product = b.sometimes_modified(product);
            if b.chance(50) { b.binary(op, product, z) } else { b.binary(op, z, product) }
        }
    };
    b.sometimes_modified(result)
}

fn multiply_add(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let operands = [0; 3].map(|_| b.modified(ty));
    let result = fused(b, operands);
    if !b.chance(25) {
        return Some(result);
    }
    let operands = [b.modified(ty), b.modified(ty), result];
    Some(fused(b, operands))
}

/// A half for an f32, or an f32 for an f64. It may be one lane of a pair.
fn widened(b: &mut Builder, ty: &Type) -> Operand {
    let narrow = if *ty.element() == Type::Double { Type::Float } else { Type::Half };
    let small = if ty.element() == ty && b.chance(30) {
        let (pair, lane) = (b.modified(&Type::vector(2, narrow)), b.rng.i128(0..2));
        let half = b.element(pair, integer(&I32, lane));
        b.sometimes_modified(half)
    } else if b.chance(20) {
        arithmetic(b, &ty.with_element(narrow.clone())).unwrap_or_else(|| float(&narrow, 1.0))
    } else {
        b.modified(&ty.with_element(narrow))
    };
    let wide = b.resized(small, ty, false);
    b.sometimes_modified(wide)
}

fn mixed_precision(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let wide = if bits_of(ty) == 16 { ty.with_element(Type::Float) } else { ty.clone() };
    let [x, y, z] =
        [0; 3].map(|_| if b.chance(60) { widened(b, &wide) } else { b.modified(&wide) });
    let op = b.pick(&[FAdd, FSub, FMul, FMul]);
    let mut result = if b.chance(65) { fused(b, [x, y, z]) } else { b.binary(op, x, y) };
    if b.chance(15) {
        result = clamped(b, result, [0.0, 1.0].map(|it| float(&wide, it)));
    }
    let result = b.resized(result, ty, false);
    Some(if b.chance(15) { clamped(b, result, [0.0, 1.0].map(|it| float(ty, it))) } else { result })
}

/// The names of one kind of minimum and its maximum.
fn family(b: &mut Builder) -> [&'static str; 2] {
    let all = [
        ["minnum", "maxnum"],
        ["minnum", "maxnum"],
        ["minimum", "maximum"],
        ["minimumnum", "maximumnum"],
    ];
    let known = match b.dialect.llvm_major {
        21.. => 4,
        19.. => 3,
        _ => 2,
    };
    b.pick(&all[..known])
}

fn clamped(b: &mut Builder, x: Operand, [low, high]: [Operand; 2]) -> Operand {
    let [min, max] = family(b);
    let steps = b.pick(&[[(max, &low), (min, &high)], [(min, &high), (max, &low)]]);
    steps.into_iter().fold(x, |x, (name, limit)| b.intrinsic(name, vec![x, limit.clone()]))
}

/// `min3`, a clamp, or the median of three.
fn extremes(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, kind) = (if b.chance(25) { arithmetic(b, ty)? } else { b.modified(ty) }, b.rng.u8(..6));
    let [y, z] = match kind {
        0 => [b.pick(&[0.0, 0.0, -0.0]), 1.0].map(|it| float(ty, it)),
        1 => [b.constant(ty), b.constant(ty)],
        _ => [b.modified(ty), b.modified(ty)],
    };
    let mut names = family(b);
    b.rng.shuffle(&mut names);
    let result = match kind {
        0 | 1 => clamped(b, x, [y, z]),
        2 => b.intrinsic(names[0], vec![x, y]),
        3 | 4 => {
            let inner = b.intrinsic(names[0], vec![x, y]);
            let (inner, outer) =
                (b.sometimes_modified(inner), if b.chance(85) { names } else { family(b) });
            b.intrinsic(outer[usize::from(kind == 4)], vec![inner, z])
        }
        _ => {
            let [inner, other] = names.map(|name| b.intrinsic(name, vec![x.clone(), y.clone()]));
            let bounded = b.intrinsic(names[0], vec![other, z]);
            b.intrinsic(names[1], vec![inner, bounded])
        }
    };
    Some(b.sometimes_modified(result))
}

/// It may become a minimum, or lose the operand that the comparison has tied down.
fn compare_and_select(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, y) = (b.variable(ty), if b.chance(45) { b.constant(ty) } else { b.modified(ty) });
    let condition = b.compare(x.clone(), y.clone());
    let mut arms =
        [x, y].map(|arm| if b.chance(15) { b.modified(ty) } else { b.sometimes_modified(arm) });
    b.rng.shuffle(&mut arms);
    let [first, second] = arms;
    let result = b.select(condition, first, second);
    Some(b.sometimes_modified(result))
}

fn rounding(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let x = b.modified(ty);
    let name = b.pick(&[
        "floor",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "nearbyint",
        "round",
        "roundeven",
        "canonicalize",
    ]);
    let whole = b.intrinsic(name, vec![x.clone()]);
    if !b.chance(20) {
        return Some(b.sometimes_modified(whole));
    }
    let precision = [(Type::Half, 11), (Type::Float, 24), (Type::Double, 53)];
    let &(_, precision) = precision.iter().find(|(own, _)| own == ty.element())?;
    let (fraction, [min, _]) = (b.binary(FSub, x, whole), family(b));
    Some(b.intrinsic(min, vec![fraction, float(ty, 1.0 - 0.5_f64.powi(precision))]))
}

/// The back end has no library to call for doubles, and older ones are only approximate.
fn function(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let all = ["sqrt", "sqrt", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "exp10"];
    let name = match (ty.element(), b.dialect.llvm_major) {
        (_, ..18) => return None,
        (Type::Double | Type::BFloat, _) => "sqrt",
        _ => b.pick(&all),
    };
    let x = b.modified(ty);
    let result = b.intrinsic(name, vec![x]);
    Some(b.sometimes_modified(result))
}

fn division(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let one = float(ty, b.pick(&[1.0, -1.0]));
    let (x, mut y) = (if b.chance(35) { one } else { b.modified(ty) }, b.modified(ty));
    if b.dialect.llvm_major >= 18 && b.chance(15) {
        y = b.intrinsic("sqrt", vec![y]);
    }
    let op = if b.chance(15) { FRem } else { FDiv };
    let result = b.binary(op, x, y);
    Some(b.sometimes_modified(result))
}

/// By `copysign`, or by integer operations on the sign bit.
fn sign(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, other) = (b.modified(ty), ty.with_element(b.float_element()));
    let result = if b.chance(50) {
        let donor = b.modified(&other);
        let donor = b.resized(donor, ty, false);
        let [x, donor] = if b.chance(75) { [x, donor] } else { [donor, x] };
        b.intrinsic("copysign", vec![x, donor])
    } else {
        let lanes = if let Type::Vector(count, _) = ty { *count as u32 } else { 1 };
        let (own, is_whole) = (bits_of(ty), b.chance(50) && lanes * bits_of(ty) <= 64);
        let as_integer =
            if is_whole { Type::Int(lanes * own) } else { ty.with_element(Type::Int(own)) };
        let lane = if is_whole { b.rng.u32(1..=lanes) } else { 1 };
        let (bits, sign) = (b.cast(CastOp::BitCast, x, &as_integer), mask(lane * own - 1) + 1);
        let (op, number) =
            b.pick(&[(Xor, sign), (Or, sign), (And, !sign), (And, sign), (Add, sign)]);
        let changed = b.with(op, bits, number);
        b.cast(CastOp::BitCast, changed, ty)
    };
    let (y, op) = (b.modified(ty), b.pick(&[FAdd, FMul]));
    Some(if b.chance(40) { b.binary(op, result, y) } else { result })
}

fn from_integer(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let source = ty.with_element(Type::Int(b.pick(&[8, 16, 32, 32, 32, 64])));
    let (bits, is_signed) = (b.pick(&[8, 8, 16, 24, 32, 64]), b.chance(40));
    let whole = match b.rng.u8(..8) {
        0 => b.condition(ty),
        1 | 2 => {
            let (x, byte) = (b.variable(&source), b.rng.i128(0..4));
            let lowered = b.with(LShr, x, 8 * byte);
            b.with(And, lowered, 0xff)
        }
        3 => {
            let (x, op) = (b.modified(ty), b.pick(&[CastOp::FpToSi, CastOp::FpToUi]));
            b.cast(op, x, &source)
        }
        _ => b.narrow(&source, bits, is_signed),
    };
    let op = b.pick(&[CastOp::SiToFp, CastOp::UiToFp]);
    let result = b.cast(op, whole, ty);
    Some(b.sometimes_modified(result))
}

/// By powers of two: output modifiers, `ldexp` and `frexp`.
fn scaling(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let x = if b.chance(40) { arithmetic(b, ty)? } else { b.modified(ty) };
    let (exponents, has_ldexp) = (ty.with_element(I32), b.dialect.llvm_major >= 18);
    let suffix = format!("{}.{}", ty.mangled(), exponents.mangled());
    let power = |b: &mut Builder| float(ty, b.pick(&[0.5, 2.0, 4.0, 1.0, -2.0, -0.5, 8.0, 1024.0]));
    Some(match b.rng.u8(..5) {
        0 if has_ldexp => {
            let exponent =
                if b.chance(40) { b.narrow(&exponents, 8, true) } else { b.value(&exponents) };
            b.call(ty.clone(), &format!("ldexp.{suffix}"), vec![x, exponent])
        }
        1 if has_ldexp => {
            let both = b.call(
                Type::of_members([ty.clone(), exponents]),
                &format!("frexp.{suffix}"),
                vec![x],
            );
            let (part, is_fraction) = (b.member(both.clone(), 1), b.chance(50));
            if is_fraction { b.member(both, 0) } else { b.cast(CastOp::SiToFp, part, ty) }
        }
        2 => {
            let (condition, first, second) = (b.condition(ty), power(b), power(b));
            let factor = b.select(condition, first, second);
            b.binary(FMul, x, factor)
        }
        3 => b.binary(FAdd, x.clone(), x),
        _ => {
            let factor = power(b);
            b.binary(FMul, x, factor)
        }
    })
}

fn conversion(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let [first, second] = [0; 2].map(|_| ty.with_element(b.float_element()));
    let x = if b.chance(35) { arithmetic(b, &first)? } else { b.modified(&first) };
    let between = if b.chance(40) { b.resized(x, &second, false) } else { x };
    let between = b.sometimes_modified(between);
    let result = b.resized(between, ty, false);
    Some(b.sometimes_modified(result))
}

/// The target's own intrinsics, into which the back end moves negations.
fn of_the_target(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (name, count) = match ty {
        Type::Vector(2, element) if **element == Type::Half => {
            let halves = vec![b.modified(&Type::Float), b.modified(&Type::Float)];
            let packed = b.call(ty.clone(), "amdgcn.cvt.pkrtz", halves);
            return Some(b.sometimes_modified(packed));
        }
        Type::Float => {
            b.pick(&[("fmed3.f32", 3), ("fract.f32", 1), ("frexp.mant.f32", 1), ("fmul.legacy", 2)])
        }
        Type::Half if b.dialect.chip.has(Feature::Med3F16) => ("fmed3.f16", 3),
        _ => return None,
    };
    let arguments = (0..count).map(|_| b.modified(ty)).collect();
    let result = b.call(ty.clone(), &format!("amdgcn.{name}"), arguments);
    Some(b.sometimes_modified(result))
}
