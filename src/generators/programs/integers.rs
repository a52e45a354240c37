//! The integer idioms that the back end has instructions for.

use super::builder::{Builder, I1, I32, Idiom, idiom};
use super::constants::{bits_of, integer, mask};
use crate::isa::LaneFunction;
use crate::languages::ir::BinaryOp::*;
use crate::languages::ir::{CastOp, IntPredicate, Operand, Type};

pub(super) const IDIOMS: &[Idiom] = &[
    idiom(12, chain),
    idiom(6, multiply_add),
    idiom(3, high_product),
    idiom(4, division),
    idiom(6, extremes),
    idiom(6, field),
    idiom(3, insertion),
    idiom(6, bytes),
    idiom(5, logic),
    idiom(3, dot_product),
    idiom(5, carry),
    idiom(5, saturation),
    idiom(4, rotation),
    idiom(4, count),
    idiom(3, distance),
    idiom(4, with_flag),
    idiom(4, at_another_width),
    idiom(4, from_float),
    idiom(3, of_the_target),
];

fn shift_amount(b: &mut Builder, ty: &Type) -> Operand {
    let (bits, width) = (bits_of(ty), b.width(ty));
    if b.chance(60) {
        return integer(ty, (width % bits).into());
    }
    let any = b.variable(ty);
    let amount = b.exactly(And, any, mask(bits.ilog2()));
    // A shift by at least half the width moves one register into the other.
    if b.chance(15) { b.exactly(Or, amount, (bits / 2).into()) } else { amount }
}

/// Up to three operations, as in `v_add3`, `v_lshl_add`, `v_and_or` and `v_xad`.
fn chain(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let mut result = b.variable(ty);
    for _ in 0..b.rng.u8(1..4) {
        let op = b.pick(&[Add, Add, Sub, Mul, And, Or, Xor, Shl, Shl, LShr, AShr]);
        let other = match op {
            Shl | LShr | AShr => shift_amount(b, ty),
            _ if b.chance(25) => b.constant(ty),
            _ => b.value(ty),
        };
        result = match op == Sub && b.chance(50) {
            true => b.binary(op, other, result),
            false => b.binary(op, result, other),
        };
    }
    Some(result)
}

fn narrow_pair(b: &mut Builder, ty: &Type, bits: u32, is_signed: bool) -> [Operand; 2] {
    let first = b.narrow(ty, bits, is_signed);
    let second = match b.rng.u8(..10) {
        0 => first.clone(),
        1 | 2 => b.constant(ty),
        kind => b.narrow(ty, bits, is_signed != (kind == 3)),
    };
    [first, second]
}

fn multiply_add(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (bits, is_signed) = (b.pick(&[8, 16, 24, 24, 24, 32]), b.chance(50));
    let [x, y] = narrow_pair(b, ty, bits, is_signed);
    let product = b.binary(Mul, x, y);
    let addend = if b.chance(25) { b.narrow(ty, bits, is_signed) } else { b.value(ty) };
    Some(if b.chance(80) { b.binary(Add, product, addend) } else { product })
}

fn high_product(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (own, is_signed) = (Some(bits_of(ty)).filter(|&it| it <= 64)?, b.chance(50));
    let (wide, bits) = (ty.with_element(Type::Int(2 * own)), b.pick(&[own, own, own.min(24)]));
    let [x, y] = narrow_pair(b, &wide, bits, is_signed);
    let (product, shift) = (b.binary(Mul, x, y), if b.chance(85) { own } else { b.width(&wide) });
    let high = b.with(LShr, product, shift.into());
    Some(b.resized(high, ty, false))
}

fn division(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (own, is_signed) = (Some(bits_of(ty)).filter(|&it| it <= 64)?, b.chance(50));
    let bits = b.pick(&[8, 16, 23, 24, 24, 25, 31, 32, own]);
    let [x, y] = narrow_pair(b, ty, bits, is_signed);
    let op = b.pick(if is_signed { &[SDiv, SRem] } else { &[UDiv, URem] });
    Some(b.binary(op, x, y))
}

/// The least or the greatest of two, as an intrinsic or as a comparison.
fn extreme(b: &mut Builder, is_signed: bool, is_least: bool, x: Operand, y: Operand) -> Operand {
    use IntPredicate::{Sgt, Slt, Ugt, Ult};
    let index = 2 * usize::from(is_signed != b.chance(6)) + usize::from(is_least != b.chance(6));
    let (name, predicate) = [("umax", Ugt), ("umin", Ult), ("smax", Sgt), ("smin", Slt)][index];
    if b.chance(70) {
        return b.intrinsic(name, vec![x, y]);
    }
    let condition = b.compare_by(predicate, x.clone(), y.clone());
    b.select(condition, x, y)
}

/// `min3`, a clamp between two constants, or the median of three.
fn extremes(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (is_signed, is_least, kind) = (b.chance(50), b.chance(50), b.rng.u8(..4));
    let x = b.variable(ty);
    let [y, z] = [0; 2].map(|_| if kind == 1 { b.constant(ty) } else { b.value(ty) });
    let inner = extreme(b, is_signed, is_least, x.clone(), y.clone());
    Some(match kind {
        0 => extreme(b, is_signed, is_least, inner, z),
        1 => extreme(b, is_signed, !is_least, inner, z),
        2 => inner,
        _ => {
            let other = extreme(b, is_signed, !is_least, x, y);
            let bounded = extreme(b, is_signed, is_least, other, z);
            extreme(b, is_signed, !is_least, inner, bounded)
        }
    })
}

fn variable_mask(b: &mut Builder, ty: &Type) -> Operand {
    let width = shift_amount(b, ty);
    let power = b.binary(Shl, integer(ty, 1), width);
    b.with(Add, power, -1)
}

fn field(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, amount, width) = (b.variable(ty), shift_amount(b, ty), b.width(ty));
    let right = b.pick(&[LShr, AShr]);
    Some(match b.rng.u8(..5) {
        0 => {
            let (shifted, bits) = (b.binary(right, x, amount), variable_mask(b, ty));
            b.binary(And, shifted, bits)
        }
        1 => {
            let shifted = b.binary(right, x, amount);
            b.with(And, shifted, mask(width))
        }
        2 => {
            let offset = b.width(ty);
            let masked = b.with(And, x, mask(width).unbounded_shl(offset));
            b.with(right, masked, offset.into())
        }
        _ => {
            let raised = b.binary(Shl, x, amount.clone());
            let back = if b.chance(50) { amount } else { shift_amount(b, ty) };
            b.binary(right, raised, back)
        }
    })
}

/// `v_bfi` and `v_bfm`.
fn insertion(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let bits = match b.rng.u8(..4) {
        0 => {
            let (low, offset) = (variable_mask(b, ty), shift_amount(b, ty));
            b.binary(Shl, low, offset)
        }
        1 => b.constant(ty),
        _ => b.variable(ty),
    };
    let (x, y) = (b.variable(ty), b.value(ty));
    if b.chance(40) {
        let difference = b.binary(Xor, x, y.clone());
        let chosen = b.binary(And, difference, bits);
        return Some(b.binary(Xor, chosen, y));
    }
    let others = b.with(Xor, bits.clone(), -1);
    let (from_x, from_y) = (b.binary(And, x, bits), b.binary(And, y, others));
    Some(b.binary(Or, from_x, from_y))
}

/// A byte or two of `x`, in the lowest bits.
fn piece(b: &mut Builder, x: Operand, offset: u32, bits: u32, is_signed: bool) -> Operand {
    let ty = x.ty.clone();
    let lowered = match offset {
        0 => x,
        _ => {
            let op = b.pick(&[LShr, LShr, AShr]);
            b.with(op, x, offset.into())
        }
    };
    if !is_signed && b.chance(60) {
        return if b.chance(90) { b.with(And, lowered, mask(bits)) } else { lowered };
    }
    let small = b.resized(lowered, &ty.with_element(Type::Int(bits)), false);
    b.resized(small, &ty, is_signed)
}

/// `v_perm`, `v_alignbyte` and the selectors of SDWA.
fn bytes(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let count = Some(bits_of(ty)).filter(|it| [16, 32, 64].contains(it))? / 8;
    let mut sources = [b.variable(ty), b.variable(ty)];
    if b.chance(15) {
        sources[0] = b.intrinsic("bswap", vec![sources[0].clone()]);
    }
    let (join, mut result, mut place) = (b.pick(&[Or, Or, Or, Or, Add, Mul, Sub]), None, 0);
    while place < count.min(5) {
        let (size, source, is_signed) =
            (b.pick(&[1, 1, 2]).min(count / 2), b.pick(&sources), b.chance(12));
        let offset = 8 * b.rng.u32(..=count - size);
        let mut part = piece(b, source, offset, 8 * size, is_signed);
        if place > 0 && (join == Or || b.chance(30)) {
            part = b.with(Shl, part, (8 * place).into());
        }
        result = Some(result.map_or(part.clone(), |so_far| b.binary(join, so_far, part)));
        place += size + u32::from(b.chance(15));
    }
    result
}

/// Any function of three inputs, for `v_bitop3`, `v_xnor` and `s_andn2`.
fn logic(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let mut terms = vec![b.variable(ty), b.variable(ty), b.value(ty)];
    for _ in 0..b.rng.u8(1..6) {
        let (last, other, op) =
            (terms[terms.len() - 1].clone(), b.pick(&terms), b.pick(&[And, Or, Xor]));
        let (last, other) = (b.sometimes_inverted(last), b.sometimes_inverted(other));
        terms.push(b.binary(op, last, other));
    }
    terms.pop().map(|result| b.sometimes_inverted(result))
}

fn dot_product(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (bits, is_signed) = (b.pick(&[8, 8, 8, 16, 4]), b.chance(50));
    let packed = Type::vector((32 / bits).into(), Type::Int(bits));
    let source = if b.chance(50) && bits > 4 { &packed } else { &I32 };
    let factors =
        matches!(ty, Type::Int(16 | 32)).then(|| [b.variable(source), b.variable(source)])?;
    let mut sum = b.value(ty);
    for lane in 0..32 / bits - u32::from(b.chance(25)) {
        let [x, y] = factors.clone().map(|factor| {
            let lane = if b.chance(8) { b.rng.u32(..32 / bits) } else { lane };
            let small = match factor.ty == I32 {
                true => piece(b, factor, lane * bits, bits, is_signed),
                false => b.element(factor, integer(&I32, lane.into())),
            };
            b.resized(small, ty, is_signed)
        });
        let product = b.binary(Mul, x, y);
        sum = b.binary(Add, sum, product);
    }
    Some(sum)
}

fn carry(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, y, op) = (b.variable(ty), b.value(ty), b.pick(&[Add, Sub]));
    let (low, flag) = if b.chance(50) && bits_of(ty) <= 64 {
        let name = b.pick(&["uadd", "usub", "sadd", "ssub", "umul", "smul"]);
        let pair = Type::of_members([ty.clone(), ty.with_element(I1)]);
        let both = b.call(pair, &format!("{name}.with.overflow.{}", ty.mangled()), vec![x, y]);
        (b.member(both.clone(), 0), b.member(both, 1))
    } else {
        let (low, other) = (b.binary(op, x.clone(), y.clone()), b.pick(&[x, y]));
        let flag = match b.chance(70) {
            true => b.compare_by(IntPredicate::Ult, low.clone(), other),
            false => b.compare(low.clone(), other),
        };
        (low, flag)
    };
    let other = b.value(ty);
    if b.chance(30) {
        return Some(b.select(flag, other, low));
    }
    let (is_signed, outer) = (b.chance(25), b.pick(&[Add, Sub]));
    let high = if b.chance(50) { b.binary(op, low, other) } else { other };
    let carried = b.resized(flag, ty, is_signed);
    Some(b.binary(outer, high, carried))
}

fn saturation(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let bits = Some(bits_of(ty)).filter(|&it| it <= 64)?;
    if bits > 32 || b.chance(50) {
        let name =
            b.pick(&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "ushl.sat", "sshl.sat"]);
        let (x, y) =
            (b.variable(ty), if name.contains("shl") { shift_amount(b, ty) } else { b.value(ty) });
        return Some(b.intrinsic(name, vec![x, y]));
    }
    let wide = ty.with_element(Type::Int(b.pick(&[2 * bits, 32, 64]).max(bits)));
    let (kept, is_signed) = (if b.chance(80) { bits } else { b.width(ty) }, b.chance(50));
    let mut x = if b.chance(40) { multiply_add(b, &wide)? } else { b.variable(&wide) };
    if b.chance(25) {
        let amount = shift_amount(b, &wide);
        x = b.binary(AShr, x, amount);
    }
    let limits = if is_signed { [!mask(kept - 1), mask(kept - 1)] } else { [0, mask(kept)] };
    for side in b.pick(&[[0, 1], [1, 0]]) {
        let limit = limits[side] + i128::from(b.chance(6));
        x = extreme(b, true, side == 1, x, integer(&wide, limit));
    }
    Some(b.resized(x, ty, false))
}

fn rotation(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let x = b.variable(ty);
    let y = if b.chance(50) { x.clone() } else { b.value(ty) };
    if b.chance(55) {
        let (name, amount) = (b.pick(&["fshl", "fshr"]), b.value(ty));
        return Some(b.intrinsic(name, vec![x, y, amount]));
    }
    let amount = shift_amount(b, ty);
    let rest = b.binary(Sub, integer(ty, bits_of(ty).into()), amount.clone());
    let (high, low) = (b.binary(Shl, x, amount), b.binary(LShr, y, rest));
    Some(b.binary(Or, high, low))
}

/// `v_ffbh` and `v_ffbl` give -1 for zero, which a `select` may ask for.
fn count(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, name) =
        (b.variable(ty), b.pick(&["ctlz", "cttz", "ctlz", "cttz", "abs", "ctpop", "bitreverse"]));
    let is_total = integer(&I1, b.rng.i128(0..2));
    let arguments = [x.clone(), is_total].into_iter().take(if name.len() <= 4 { 2 } else { 1 });
    let (counted, other) = (b.intrinsic(name, arguments.collect()), b.value(ty));
    Some(match b.rng.u8(..4) {
        0 => counted,
        1 => b.binary(Add, counted, other),
        _ => {
            let (tested, special) =
                b.pick(&[(x.clone(), 0), (x, 0), (counted.clone(), bits_of(ty))]);
            let predicate = b.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
            let condition = b.compare_by(predicate, tested, integer(ty, special.into()));
            let instead = if b.chance(75) { integer(ty, -1) } else { other };
            match (predicate == IntPredicate::Eq) != b.chance(8) {
                true => b.select(condition, instead, counted),
                false => b.select(condition, counted, instead),
            }
        }
    })
}

/// `v_sad`, `s_absdiff`, and the average of two.
fn distance(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (bits, is_signed) = (b.pick(&[8, 16, 32, 64]), b.chance(35));
    let [x, y] = narrow_pair(b, ty, bits, is_signed);
    let result = match b.rng.u8(..4) {
        0 => {
            let sum = b.binary(Add, x, y);
            let rounded = if b.chance(50) { b.with(Add, sum, 1) } else { sum };
            return Some(b.with(if is_signed { AShr } else { LShr }, rounded, 1));
        }
        1 => {
            let difference = b.binary(Sub, x, y);
            b.intrinsic("abs", vec![difference, integer(&I1, 0)])
        }
        2 => {
            let condition = b.compare(x.clone(), y.clone());
            let (up, down) = (b.binary(Sub, x.clone(), y.clone()), b.binary(Sub, y, x));
            b.select(condition, up, down)
        }
        _ => {
            let greatest = extreme(b, is_signed, false, x.clone(), y.clone());
            let least = extreme(b, is_signed, true, x, y);
            b.binary(Sub, greatest, least)
        }
    };
    let addend = b.value(ty);
    Some(if b.chance(60) { b.binary(Add, result, addend) } else { result })
}

/// Arithmetic with a condition, which may become a carry.
fn with_flag(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (condition, is_signed) = (b.condition(ty), b.chance(50));
    let (flag, other) = (b.resized(condition, ty, is_signed), b.value(ty));
    let op = b.pick(&[Add, Add, Sub, Sub, And, Or, Xor, Mul]);
    Some(match b.rng.u8(..4) {
        0 => b.binary(op, flag, other),
        1 => {
            let test = b.compare(flag, other);
            b.resized(test, ty, is_signed)
        }
        _ => b.binary(op, other, flag),
    })
}

fn at_another_width(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (other, is_signed) = (ty.with_element(b.integer_element()), b.chance(50));
    let inner = chain(b, &other)?;
    Some(b.resized(inner, ty, is_signed))
}

fn from_float(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let source = ty.with_element(b.float_element());
    let mut x = Some(b.modified(&source)).filter(|_| bits_of(ty) <= 64)?;
    if b.chance(25) {
        let name = b.pick(&["floor", "ceil", "trunc", "rint", "round"]);
        x = b.intrinsic(name, vec![x]);
    }
    Some(match b.rng.u8(..4) {
        0 => {
            let bits = b.cast(CastOp::BitCast, x, &ty.with_element(Type::Int(bits_of(&source))));
            b.resized(bits, ty, false)
        }
        1 => {
            let name = b.pick(&["fptosi", "fptoui"]);
            b.call(
                ty.clone(),
                &format!("{name}.sat.{}.{}", ty.mangled(), source.mangled()),
                vec![x],
            )
        }
        kind => b.cast(if kind == 2 { CastOp::FpToSi } else { CastOp::FpToUi }, x, ty),
    })
}

/// The target's own intrinsics, whose operands the back end folds and narrows.
fn of_the_target(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let suffix = if b.dialect.llvm_major >= 19 { ".i32" } else { "" };
    let (name, operands) = b.pick(&[
        ("ubfe.i32", 3),
        ("sbfe.i32", 3),
        ("mul.u24", 2),
        ("mul.i24", 2),
        ("alignbyte", 3),
        ("lerp", 3),
        ("sad.u8", 3),
        ("sad.u16", 3),
        ("msad.u8", 3),
        ("sffbh.i32", 1),
        ("perm", 3),
    ]);
    let exists = LaneFunction::exists(name.trim_end_matches(".i32"), b.dialect.chip);
    (*ty == I32 && exists).then(|| {
        let arguments = (0..operands).map(|position| {
            match position > 0 && name.contains("bfe") && b.chance(80) {
                true => integer(ty, b.rng.i128(0..32)),
                false => b.value(ty),
            }
        });
        let arguments = arguments.collect();
        b.call(
            I32,
            &format!("amdgcn.{name}{}", if name.starts_with("mul") { suffix } else { "" }),
            arguments,
        )
    })
}
