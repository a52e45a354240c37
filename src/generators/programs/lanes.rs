//! The idioms in which lanes see each other.

use super::builder::{Builder, I1, I32, Idiom, idiom};
use super::constants::integer;
use crate::isa::Feature;
use crate::languages::ir::BinaryOp::*;
use crate::languages::ir::{CastOp, Operand, Type};

pub(super) const IDIOMS: &[Idiom] = &[idiom(3, ballot), idiom(5, movement)];

fn ballot(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let condition = matches!(ty, Type::Int(32 | 64)).then(|| b.condition(&I1))?;
    let lanes = Type::Int(b.dialect.wave_size);
    let mut votes = b.call(lanes.clone(), &format!("amdgcn.ballot.{lanes}"), vec![condition]);
    votes = match b.rng.u8(..4) {
        0 => b.intrinsic("ctpop", vec![votes]),
        1 => b.compare(votes, integer(&lanes, 0)),
        2 => {
            let (low, start) = (b.resized(votes, &I32, false), b.value(&I32));
            let name = b.pick(&["amdgcn.mbcnt.lo", "amdgcn.mbcnt.lo", "amdgcn.mbcnt.hi"]);
            b.call(I32, name, vec![low, start])
        }
        _ => votes,
    };
    Some(b.resized(votes, ty, false))
}

/// Another lane's value, and an operation that the move may be folded into.
fn movement(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let own = matches!(ty, Type::Int(32) | Type::Float).then(|| b.variable(ty))?;
    let bits = b.cast(CastOp::BitCast, own, &I32);
    let (dialect, number) = (b.dialect, |it| integer(&I32, it));
    let suffix = if dialect.llvm_major >= 19 { ".i32" } else { "" };
    let (name, arguments) = match b.rng.u8(..9) {
        0 => (format!("readfirstlane{suffix}"), vec![bits]),
        1 => (format!("readlane{suffix}"), vec![bits, number(b.rng.i128(0..32))]),
        2 => (
            "ds.swizzle".to_owned(),
            vec![bits, number(b.pick(&[0x041f, 0x401f, 0x80b1, 0x8000, 0x1c1f]))],
        ),
        3 if dialect.chip.has(Feature::DsPermute) => {
            let lane = b.index_below(32);
            ("ds.bpermute".to_owned(), vec![b.exactly(Shl, lane, 2), bits])
        }
        4 if dialect.llvm_major >= 22 => {
            let name = b.pick(&["umin", "umax", "min", "max", "add", "sub", "and", "or", "xor"]);
            (format!("wave.reduce.{name}.i32"), vec![bits, number(1)])
        }
        _ if dialect.chip.has(Feature::Dpp) => {
            let shift = b.pick(&[0x100, 0x110, 0x120]) + b.rng.i128(1..16);
            let control = [b.rng.i128(0..0x100), shift, shift, 0x140, 0x141];
            let identity = number(b.pick(&[0, 0, 1, -1, i32::MAX.into(), i32::MIN.into()]));
            let old = if b.chance(70) { identity } else { b.value(&I32) };
            let [rows, banks] =
                [0; 2].map(|_| number(if b.chance(65) { 15 } else { b.rng.i128(0..16) }));
            let (control, zeroes) = (number(b.pick(&control)), integer(&I1, b.rng.i128(0..2)));
            ("update.dpp.i32".to_owned(), vec![old, bits, control, rows, banks, zeroes])
        }
        _ => return None,
    };
    let moved = b.call(I32, &format!("amdgcn.{name}"), arguments);
    let (moved, other) = (b.cast(CastOp::BitCast, moved, ty), b.value(ty));
    let op =
        b.pick(if ty.is_float() { &[FAdd, FSub, FMul] } else { &[Add, Sub, And, Or, Xor, Mul] });
    Some(match b.rng.u8(..5) {
        0 => moved,
        1 if ty.is_integer() => {
            let name = b.pick(&["umin", "umax", "smin", "smax"]);
            b.intrinsic(name, vec![moved, other])
        }
        2 => b.binary(op, other, moved),
        _ => b.binary(op, moved, other),
    })
}
