//! The idioms that order memory: atomics, fences, barriers, and pointers that may alias.

use super::builder::{Builder, I32, Idiom, idiom};
use super::constants::{bits_of, integer};
use super::structure::{combined, total_bits};
use crate::languages::ir::AtomicOrdering::{self, AcqRel, Acquire, Monotonic, Release, SeqCst};
use crate::languages::ir::BinaryOp::{And, Xor};
use crate::languages::ir::{
    Atomic, AtomicOp, Flags, IntPredicate, MemoryAccess, Operand, Operation, ScopeLevel, Type,
    Value,
};

pub(super) const IDIOMS: &[Idiom] = &[
    idiom(4, update),
    idiom(3, exchange),
    idiom(3, publication),
    idiom(3, consumption),
    idiom(2, volatiles),
    idiom(4, interleaving),
];

/// Scalars and vectors that one instruction can load.
fn fits(ty: &Type) -> bool {
    bits_of(ty).is_multiple_of(8) && total_bits(ty) <= 128
}

impl Builder<'_> {
    fn any_atomic(&mut self, orderings: &[AtomicOrdering]) -> Atomic {
        use ScopeLevel::*;
        let level = self.pick(&[System, Agent, Agent, Workgroup, Workgroup, Wavefront]);
        let mut atomic = Atomic::new(level, self.pick(orderings));
        atomic.scope.is_one_address_space = self.chance(15);
        atomic
    }

    fn plain_load(&mut self, ty: &Type, pointer: Operand) -> Operand {
        self.emit(Operation::Load(ty.clone(), MemoryAccess::plain(pointer, None)), Flags::empty())
    }

    fn plain_store(&mut self, value: Operand, pointer: Operand) {
        self.perform(Operation::Store(value, MemoryAccess::plain(pointer, None)));
    }

    /// In a kernel it may be the same for all work-items, so that llc loads it as a scalar.
    fn any_buffer(&mut self, spaces: &[u32]) -> Option<Operand> {
        match self.is_kernel && self.chance(50) {
            true => Some(self.parameter(&Type::Pointer(1))),
            false => self.buffer(spaces),
        }
    }

    fn barrier(&mut self) {
        let level = if self.chance(85) { ScopeLevel::Workgroup } else { ScopeLevel::Agent };
        self.perform(Operation::Fence(Atomic::new(level.clone(), Release)));
        self.perform(Operation::call(Type::Void, "llvm.amdgcn.s.barrier", Vec::new()));
        self.perform(Operation::Fence(Atomic::new(level, Acquire)));
    }

    /// A flag with this ordering, or a relaxed one that needs a fence. Gives whether it does.
    fn flag(&mut self, ordering: AtomicOrdering) -> Option<(MemoryAccess, bool)> {
        let (pointer, is_relaxed) = (self.any_buffer(&[1, 1, 1, 3, 0])?, self.chance(50));
        let atomic = self.any_atomic(&if is_relaxed { [Monotonic; 2] } else { [ordering, SeqCst] });
        Some((
            MemoryAccess { atomic: Some(atomic), ..MemoryAccess::plain(pointer, Some(4)) },
            is_relaxed,
        ))
    }

    fn fence(&mut self, ordering: AtomicOrdering) {
        let atomic = self.any_atomic(&[ordering, ordering, AcqRel, SeqCst]);
        self.perform(Operation::Fence(atomic));
    }

    fn flag_update(&mut self, access: MemoryAccess) -> Operand {
        let op = self.pick(&[AtomicOp::Xchg, AtomicOp::Add, AtomicOp::Or, AtomicOp::Nand]);
        let value = self.value(&I32);
        self.emit(Operation::AtomicRmw(op, value, access), Flags::empty())
    }
}

fn update(b: &mut Builder, ty: &Type) -> Option<Operand> {
    use AtomicOp as Op;
    let ops: &[_] = match ty {
        Type::Int(8 | 16 | 32 | 64) => &[
            Op::Xchg,
            Op::Add,
            Op::Sub,
            Op::And,
            Op::Nand,
            Op::Or,
            Op::Xor,
            Op::Max,
            Op::Min,
            Op::Umax,
            Op::Umin,
            Op::UincWrap,
            Op::UdecWrap,
        ],
        Type::Float | Type::Double => &[Op::Fadd, Op::Fsub, Op::Fmax, Op::Fmin],
        _ => return None,
    };
    let op = Some(b.pick(ops)).filter(|_| b.dialect.llvm_major >= 16)?;
    let (pointer, value) = (b.any_buffer(&[1, 1, 3, 3, 0])?, b.value(ty));
    let atomic = b.any_atomic(&[Monotonic, Monotonic, SeqCst, Acquire, Release, AcqRel]);
    let access =
        |atomic| MemoryAccess { atomic: Some(atomic), ..MemoryAccess::plain(pointer, None) };
    if ty.is_integer() && b.chance(15) {
        let failure_ordering = Some(b.pick(&[Monotonic, Monotonic, Acquire, SeqCst]));
        let (expected, access) = (b.value(ty), access(Atomic { failure_ordering, ..atomic }));
        let both = b.emit(
            Operation::CmpXchg { expected, new: value, is_weak: false, access },
            Flags::empty(),
        );
        return Some(b.member(both, 0));
    }
    let old = b.emit(Operation::AtomicRmw(op, value.clone(), access(atomic)), Flags::empty());
    Some(if b.chance(70) { old } else { value })
}

/// Each work-item hands a value to another, through local or global memory and a barrier.
fn exchange(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let value = (b.is_kernel && b.blocks.len() == 1 && fits(ty)).then(|| b.variable(ty))?;
    let shared = match b.chance(65) {
        true => Operand { ty: Type::Pointer(3), value: Value::Global("shared".to_owned()) },
        false => b.parameter(&Type::Pointer(1)),
    };
    let own = b.own_element(shared.clone(), ty);
    b.plain_store(value, own);
    b.barrier();
    let id = b.call(I32, "amdgcn.workitem.id.x", Vec::new());
    let (op, number) = b.pick(&[(And, !1), (And, !2), (And, !64), (Xor, 64), (And, 0)]);
    let index = if number == 0 { integer(&I32, 0) } else { b.exactly(op, id, number) };
    let place = b.offset(shared, ty, index);
    let result = b.plain_load(ty, place);
    b.barrier();
    Some(result)
}

/// A store, and then a release.
fn publication(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (place, value) = (b.buffer(&[1, 1, 3, 0]).filter(|_| fits(ty))?, b.variable(ty));
    let (flag, needs_fence) = b.flag(Release)?;
    b.plain_store(value.clone(), place);
    if needs_fence {
        b.fence(Release);
    }
    if b.chance(50) {
        let number = b.value(&I32);
        b.perform(Operation::Store(number, flag));
    } else {
        b.flag_update(flag);
    }
    Some(value)
}

/// An acquire, and then a load that may depend on what it has read.
fn consumption(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let data = b.any_buffer(&[1, 1, 3, 0]).filter(|_| fits(ty))?;
    let (flag, needs_fence) = b.flag(Acquire)?;
    let early = if b.chance(50) { b.plain_load(ty, data.clone()) } else { b.value(ty) };
    let seen = match b.chance(50) {
        true => b.emit(Operation::Load(I32, flag), Flags::empty()),
        false => b.flag_update(flag),
    };
    if needs_fence {
        b.fence(Acquire);
    }
    let index = integer(&I32, b.rng.i128(0..3));
    let place = b.offset(data, ty, index);
    let late = b.plain_load(ty, place);
    let is_set = b.compare_by(IntPredicate::Ne, seen, integer(&I32, 0));
    Some(if b.chance(50) { b.select(is_set, late, early) } else { combined(b, late, early) })
}

/// Neighbouring accesses, which must be neither merged nor dropped.
fn volatiles(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (base, mut result) = (b.buffer(&[1, 1, 3, 0, 5]).filter(|_| fits(ty))?, b.variable(ty));
    for _ in 0..b.rng.u8(2..4) {
        let index = integer(&I32, b.rng.i128(0..3));
        let place = b.offset(base.clone(), ty, index);
        let access = MemoryAccess { is_volatile: true, ..MemoryAccess::plain(place, None) };
        if b.chance(40) {
            b.perform(Operation::Store(result.clone(), access));
        } else {
            let loaded = b.emit(Operation::Load(ty.clone(), access), Flags::empty());
            result = if b.chance(70) { combined(b, result, loaded) } else { result };
        }
    }
    Some(result)
}

/// Loads and stores through two pointers in turn. Merging those of one would pass the other's.
fn interleaving(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let space = b.pick(&[1, 1, 3, 0, 5]);
    let pointers = [b.buffer(&[space]).filter(|_| fits(ty))?, b.any_buffer(&[space, 0])?];
    let mut result = b.variable(ty);
    for turn in 0..b.rng.usize(3..6) {
        let index = integer(&I32, (turn / 2) as i128 + b.rng.i128(0..2));
        let place = b.offset(pointers[turn % 2].clone(), ty, index);
        if turn % 2 == 0 && b.chance(70) {
            let value = if b.chance(50) { result.clone() } else { b.value(ty) };
            b.plain_store(value, place);
        } else {
            let loaded = b.plain_load(ty, place);
            result = combined(b, result, loaded);
        }
    }
    Some(result)
}
