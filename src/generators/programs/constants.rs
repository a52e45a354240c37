//! The constants at which a combine's conditions turn: masks, powers of two, limits, and one off.

use fastrand::Rng;

use crate::languages::ir::{Operand, Type, Value};

const WIDTHS: [u32; 14] = [1, 4, 7, 8, 8, 15, 16, 16, 23, 24, 24, 25, 31, 32];
const DOUBLES: [f64; 14] =
    [0.0, 0.0, 1.0, 1.0, 1.0, 2.0, 4.0, 0.5, 0.25, 3.0, 1.5, 255.0, 1024.0, f64::INFINITY];

pub(super) fn bits_of(ty: &Type) -> u32 {
    match ty.element() {
        Type::Int(bits) => *bits,
        Type::Half | Type::BFloat => 16,
        Type::Float => 32,
        _ => 64,
    }
}

/// Of a field within a value of this many bits.
pub(super) fn width(rng: &mut Rng, bits: u32) -> u32 {
    let fitting =
        WIDTHS.iter().copied().chain([bits / 2, bits - 1]).filter(|&it| 0 < it && it < bits);
    let usual = rng.choice(Vec::from_iter(fitting)).filter(|_| rng.u8(..6) != 0);
    usual.unwrap_or_else(|| rng.u32(1..bits.max(2)))
}

pub(super) fn mask(bits: u32) -> i128 {
    1_i128.unbounded_shl(bits).wrapping_sub(1)
}

/// As the IR has to write it: signed, and within the type.
pub(super) fn integer(ty: &Type, number: i128) -> Operand {
    Operand::splat(ty, fitted(ty, number))
}

fn fitted(ty: &Type, number: i128) -> Value {
    let unused = 128 - bits_of(ty).min(128);
    Value::Int(number << unused >> unused)
}

pub(super) fn float(ty: &Type, number: f64) -> Operand {
    Operand::splat(ty, Value::Double(number))
}

/// The lanes of a vector are mostly equal.
pub(super) fn any(rng: &mut Rng, ty: &Type) -> Operand {
    match ty {
        Type::Vector(count, element) if rng.u8(..3) == 0 => {
            let lanes = (0..*count).map(|_| any(rng, element)).collect();
            Operand { ty: ty.clone(), value: Value::Members(lanes) }
        }
        _ if ty.is_float() => Operand::splat(ty, any_float(rng, ty.element())),
        _ => integer(ty, any_integer(rng, bits_of(ty))),
    }
}

fn any_integer(rng: &mut Rng, bits: u32) -> i128 {
    let low = mask(width(rng, bits));
    match rng.u8(..10) {
        0 | 1 => rng.i128(-17..66),
        2 => rng.i128(-1..3),
        3 => low,
        4 => !low,
        5 => low.wrapping_add(rng.i128(-1..3)),
        6 => low.unbounded_shl(width(rng, bits)),
        7 => (0..16).fold(0, |bytes, _| bytes << 8 | [0, 0xff][rng.usize(..2)]),
        8 => mask(bits - 1).wrapping_add(rng.i128(0..2)),
        _ => rng.i128(..),
    }
}

fn any_float(rng: &mut Rng, ty: &Type) -> Value {
    let (precision, max_exponent) = match ty {
        Type::Half => (11, 15),
        Type::BFloat => (8, 127),
        Type::Float => (24, 127),
        _ => (53, 1023),
    };
    let (below_one, least_normal) = (1.0 - 0.5_f64.powi(precision), 0.5_f64.powi(max_exponent - 1));
    let magnitude = match rng.u8(..24) {
        0 => f64::NAN,
        1 => below_one,
        2 => least_normal,
        3 => least_normal / 2.0,
        4 => below_one * 2.0 * 2.0_f64.powi(max_exponent),
        5 | 6 => 2.0_f64.powi(rng.i32(1 - max_exponent..=max_exponent)),
        7 => f64::from(rng.u8(..)) / 16.0,
        _ => DOUBLES[rng.usize(..DOUBLES.len())],
    };
    Value::Double(if rng.u8(..4) == 0 { -magnitude } else { magnitude })
}
