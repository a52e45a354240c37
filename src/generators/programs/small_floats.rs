//! The idioms of float dot products, and of the conversions of floats of eight bits and fewer.

use super::builder::{Builder, I1, I32, Idiom, idiom};
use super::constants::{bits_of, float, integer};
use crate::isa::LaneFunction;
use crate::languages::ir::BinaryOp::{FAdd, FMul};
use crate::languages::ir::{CastOp, Flags, Operand, Operation, Type};

pub(super) const IDIOMS: &[Idiom] = &[
    idiom(2, dot_intrinsic),
    idiom(1, spelled_out_dot),
    idiom(2, from_small),
    idiom(2, to_small),
    idiom(2, scaled_from_small),
    idiom(2, scaled_to_small),
];

/// `None` unless the chip has it, and llc has had it since this version.
fn intrinsic(b: &Builder, name: impl Into<String>, since: u32) -> Option<String> {
    let name = name.into();
    let exists = b.dialect.llvm_major >= since && LaneFunction::exists(&name, b.dialect.chip);
    exists.then(|| format!("amdgcn.{name}"))
}

fn pair(element: Type) -> Type {
    Type::vector(2, element)
}

/// GlobalISel does not tell bf16 from f16.
fn has_bf16(b: &Builder) -> bool {
    b.dialect.llvm_major >= 19 && !b.dialect.is_global_isel
}

fn below(b: &mut Builder, ty: &Type, limit: i128) -> Operand {
    integer(ty, b.rng.i128(0..limit))
}

/// Two factors, with what could become `op_sel`, `neg_lo` or `neg_hi`.
fn factors(b: &mut Builder, element: &Type) -> Operand {
    let whole = b.modified(&pair(element.clone()));
    if !b.chance(30) {
        return whole;
    }
    (0..2).fold(whole.clone(), |built, lane| {
        let index = below(b, &I32, 2);
        let half = b.element(whole.clone(), index);
        let half = b.sometimes_modified(half);
        b.emit(Operation::InsertElement([built, half, integer(&I32, lane)]), Flags::empty())
    })
}

fn dot_intrinsic(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let [first, second] = [(); 2].map(|()| b.pick(&["fp8", "bf8"]));
    let of_bytes = intrinsic(b, format!("dot4.f32.{first}.{second}"), 18);
    if let Some(name) = of_bytes.filter(|_| *ty == Type::Float && b.chance(30)) {
        let arguments = vec![b.value(&I32), b.value(&I32), b.modified(ty)];
        return Some(b.call(Type::Float, &name, arguments));
    }
    let (name, element, since) = match ty {
        Type::Float if has_bf16(b) && b.chance(30) => ("fdot2.f32.bf16", Type::BFloat, 19),
        Type::Float => ("fdot2", Type::Half, 0),
        Type::Half => ("fdot2.f16.f16", Type::Half, 15),
        Type::BFloat => ("fdot2.bf16.bf16", Type::BFloat, 19),
        _ => return None,
    };
    let name = intrinsic(b, name, since)?;
    let mut arguments = vec![factors(b, &element), factors(b, &element), b.modified(ty)];
    arguments.extend((*ty == Type::Float).then(|| integer(&I1, b.chance(20).into())));
    Some(b.call(ty.clone(), &name, arguments))
}

/// Under `contract`, it becomes one `v_dot2_f32_f16`.
fn spelled_out_dot(b: &mut Builder, ty: &Type) -> Option<Operand> {
    intrinsic(b, "fdot2", 0).filter(|_| *ty == Type::Float)?;
    let (pairs, mut sum) = ([(); 2].map(|()| b.variable(&pair(Type::Half))), b.value(ty));
    for lane in b.pick(&[[0, 1], [1, 0], [0, 0]]) {
        let [x, y] = pairs.clone().map(|whole| {
            let lane = lane ^ i128::from(b.chance(8));
            let half = b.element(whole, integer(&I32, lane));
            b.resized(half, ty, false)
        });
        let product = b.binary(FMul, x, y);
        sum = b.binary(FAdd, product, sum);
    }
    Some(sum)
}

fn from_small(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (format, is_pair) = (b.pick(&["fp8", "bf8"]), *ty != Type::Float || b.chance(30));
    let name = format!("cvt.{}f32.{format}", if is_pair { "pk." } else { "" });
    let name = intrinsic(b, name, 15).filter(|_| is_one_or_two(ty, &Type::Float))?;
    let (result, part) = match is_pair {
        true => (pair(Type::Float), below(b, &I1, 2)),
        false => (Type::Float, below(b, &I32, 4)),
    };
    let word = b.value(&I32);
    let converted = b.call(result, &name, vec![word, part]);
    Some(as_asked(b, converted, ty))
}

fn is_one_or_two(ty: &Type, element: &Type) -> bool {
    ty == element || *ty == pair(element.clone())
}

fn as_asked(b: &mut Builder, value: Operand, ty: &Type) -> Operand {
    let lane = below(b, &I32, 2);
    if value.ty == *ty { value } else { b.element(value, lane) }
}

fn is_word(ty: &Type) -> bool {
    *ty == I32 || *ty == pair(Type::Int(16)) || *ty == Type::vector(4, Type::Int(8))
}

/// A word that is built up in one or two steps.
fn to_small(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let format = b.pick(&["fp8", "bf8"]);
    let packed = intrinsic(b, format!("cvt.pk.{format}.f32"), 15).filter(|_| is_word(ty))?;
    let mut word = b.value(&I32);
    for _ in 0..b.rng.u8(1..3) {
        let x = b.modified(&Type::Float);
        word = if b.chance(60) {
            let arguments = vec![x, b.modified(&Type::Float), word, below(b, &I1, 2)];
            b.call(I32, &packed, arguments)
        } else {
            let arguments = vec![x, b.value(&I32), word, below(b, &I32, 4)];
            b.call(I32, &packed.replace("pk", "sr"), arguments)
        };
    }
    Some(b.cast(CastOp::BitCast, word, ty))
}

fn scale(b: &mut Builder) -> Operand {
    match b.chance(50) {
        true => float(&Type::Float, b.pick(&[0.25, 1.0, 2.0, 8.0])),
        false => b.value(&Type::Float),
    }
}

fn suffix(element: &Type) -> String {
    if *element == Type::BFloat { "bf16".to_owned() } else { format!("f{}", bits_of(element)) }
}

fn scaled_from_small(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (format, element) = (b.pick(&["fp8", "bf8", "fp4"]), ty.element());
    let name = format!("cvt.scalef32.pk.{}.{format}", suffix(element));
    let name = intrinsic(b, name, 20).filter(|_| ty.is_float() && is_one_or_two(ty, element))?;
    let part = if format == "fp4" { below(b, &I32, 4) } else { below(b, &I1, 2) };
    let arguments = vec![b.value(&I32), scale(b), part];
    let converted = b.call(pair(element.clone()), &name, arguments);
    Some(as_asked(b, converted, ty))
}

fn scaled_to_small(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (format, is_stochastic) = (b.pick(&["fp8", "bf8", "fp4"]), b.chance(30));
    let element = b.float_element();
    let way = match (is_stochastic, format) {
        (false, _) => "pk",
        (true, "fp4") => "sr.pk",
        (true, _) => "sr",
    };
    let name = format!("cvt.scalef32.{way}.{format}.{}", suffix(&element));
    let name = intrinsic(b, name, 20).filter(|_| is_word(ty))?;
    let (word, part) = match is_stochastic || format == "fp4" {
        true => (I32, below(b, &I32, 4)),
        false => (pair(Type::Int(16)), below(b, &I1, 2)),
    };
    let mut arguments = vec![b.value(&word)];
    match (way, &element) {
        ("sr", _) => arguments.push(b.modified(&element)),
        ("pk", Type::Float) => arguments.extend([b.modified(&element), b.modified(&element)]),
        _ => arguments.push(b.modified(&pair(element))),
    }
    arguments.extend(is_stochastic.then(|| b.value(&I32)));
    arguments.extend([scale(b), part]);
    let converted = b.call(word, &name, arguments);
    Some(b.cast(CastOp::BitCast, converted, ty))
}
