//! The idioms for a value of any type: vectors, control flow and memory.

use super::builder::{Builder, I1, I32, I64, Idiom, idiom};
use super::constants::{bits_of, integer};
use crate::isa::Feature;
use crate::languages::ir::BinaryOp::*;
use crate::languages::ir::{
    Block, CastOp, Flags, Instruction, IntPredicate, MemoryAccess, Operand, Operation, Type, Value,
};

pub(super) const IDIOMS: &[Idiom] = &[
    idiom(7, selection),
    idiom(8, of_lanes),
    idiom(4, reinterpretation),
    idiom(5, branch),
    idiom(2, switch),
    idiom(4, repetition),
    idiom(7, load),
    idiom(5, store_and_load),
    idiom(2, array),
    idiom(1, call),
];

pub(super) fn total_bits(ty: &Type) -> u32 {
    bits_of(ty) * if let Type::Vector(count, _) = ty { *count as u32 } else { 1 }
}

fn operand(b: &mut Builder, ty: &Type) -> Operand {
    if ty.is_float() { b.modified(ty) } else { b.value(ty) }
}

pub(super) fn combined(b: &mut Builder, x: Operand, y: Operand) -> Operand {
    let op =
        b.pick(if x.ty.is_float() { &[FAdd, FSub, FMul] } else { &[Add, Sub, Xor, Mul, And, Or] });
    b.binary(op, x, y)
}

fn selection(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let like = if b.chance(50) { ty } else { ty.element() };
    let (condition, x, y) = (b.condition(like), operand(b, ty), operand(b, ty));
    let (mut result, other) = (b.select(condition, x, y), operand(b, ty));
    if ty.is_float() {
        result = b.sometimes_modified(result);
    }
    Some(if b.chance(35) { combined(b, result, other) } else { result })
}

/// Extracts, inserts, shuffles and reductions.
fn of_lanes(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let element = Some(ty.element())
        .filter(|it| **it != Type::BFloat && [8, 16, 32, 64].contains(&bits_of(it)))?;
    let index = |b: &mut Builder, count: u64| match b.chance(25) {
        true => b.index_below(count),
        false => integer(&I32, b.rng.u64(..count).into()),
    };
    let count = b.pick(&[2, 2, 3, 4, 4, 8]);
    let source = Type::vector(count, element.clone());
    let result = match *ty {
        Type::Vector(own, _) if b.chance(45) => {
            let mut vector = b.value(ty);
            for _ in 0..b.rng.u64(1..=own) {
                let (lane, at) = (operand(b, element), index(b, own));
                vector = b.emit(Operation::InsertElement([vector, lane, at]), Flags::empty());
            }
            vector
        }
        Type::Vector(own, _) => {
            let (x, y) = (operand(b, &source), operand(b, &source));
            let lanes = (0..own).map(|_| integer(&I32, b.rng.u64(..2 * count).into())).collect();
            let lanes = Operand { ty: Type::vector(own, I32), value: Value::Members(lanes) };
            b.emit(Operation::ShuffleVector([x, y, lanes]), Flags::empty())
        }
        _ if ty.is_integer() && b.chance(30) => {
            let name = b.pick(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
            let vector = b.variable(&source);
            b.call(ty.clone(), &format!("vector.reduce.{name}.{}", source.mangled()), vec![vector])
        }
        _ => {
            let (vector, at) = (b.variable(&source), index(b, count));
            let vector = if ty.is_float() { b.sometimes_modified(vector) } else { vector };
            b.element(vector, at)
        }
    };
    let other = operand(b, ty);
    Some(if b.chance(50) { combined(b, result, other) } else { result })
}

/// The same bits, which come from an operation on another type.
fn reinterpretation(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let element = b.pick(&[
        Type::Int(8),
        Type::Int(16),
        I32,
        I64,
        Type::Half,
        Type::Half,
        Type::Float,
        Type::Double,
    ]);
    let (total, bits) = (total_bits(ty), bits_of(&element));
    let count = Some(total / bits).filter(|&count| count * bits == total && count <= 8)?;
    let source = if count == 1 { element } else { Type::vector(count.into(), element) };
    let (x, y) = (operand(b, &source), operand(b, &source));
    let inner = match (b.chance(50), source.is_float()) {
        (true, _) => combined(b, x, y),
        (false, true) => b.negated(x),
        (false, false) => x,
    };
    let (result, other) = (b.cast(CastOp::BitCast, inner, ty), operand(b, ty));
    Some(if b.chance(65) { combined(b, result, other) } else { result })
}

impl Builder<'_> {
    fn label(&self) -> String {
        self.blocks.last().map(|block| block.label.clone()).unwrap_or_default()
    }

    fn start(&mut self, label: &str) {
        self.blocks.push(Block { label: label.to_owned(), instructions: Vec::new() });
    }

    /// Fills the blocks with these labels, and joins their values with those that arrive already.
    fn join(
        &mut self,
        ty: &Type,
        arms: &[String],
        mut incoming: Vec<(Value, String)>,
        end: &str,
    ) -> Operand {
        let dominating = self.available.len();
        for arm in arms {
            self.start(arm);
            let (x, y) = (self.variable(ty), operand(self, ty));
            incoming.push((combined(self, x, y).value, self.label()));
            self.perform(Operation::Br(end.to_owned()));
            self.available.truncate(dominating);
        }
        self.start(end);
        self.emit(Operation::Phi(ty.clone(), incoming), Flags::empty())
    }

    pub fn offset(&mut self, base: Operand, ty: &Type, index: Operand) -> Operand {
        let flags = if self.chance(50) { Flags::INBOUNDS } else { Flags::empty() };
        self.emit(Operation::GetElementPtr { ty: ty.clone(), base, indices: vec![index] }, flags)
    }

    /// The element of a buffer that no other work-item of the workgroup has.
    pub fn own_element(&mut self, buffer: Operand, ty: &Type) -> Operand {
        let id = self.call(I32, "amdgcn.workitem.id.x", Vec::new());
        self.offset(buffer, ty, id)
    }

    fn load_from(&mut self, ty: &Type, pointer: Operand, align: u64) -> Operand {
        self.emit(
            Operation::Load(ty.clone(), MemoryAccess::plain(pointer, Some(align))),
            Flags::empty(),
        )
    }

    /// Memory of this lane's own, aligned to 16 bytes.
    pub fn buffer(&mut self, spaces: &[u32]) -> Option<Operand> {
        let is_possible = |&space: &u32| match space {
            0 => self.dialect.chip.has(Feature::FlatAddressSpace),
            3 | 5 => !self.is_kernel,
            _ => true,
        };
        let space = self.rng.choice(Vec::from_iter(spaces.iter().copied().filter(is_possible)));
        let buffer = self.parameter(&Type::Pointer(space.filter(|_| self.dialect.has_pointers())?));
        Some(if self.is_kernel { self.own_element(buffer, &Type::vector(16, I32)) } else { buffer })
    }
}

fn branch(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (condition, [then, otherwise, end]) =
        (b.condition(&I1), ["then", "else", "end"].map(|it| b.fresh_name(it)));
    if b.chance(50) {
        b.perform(Operation::CondBr(condition, [then.clone(), otherwise.clone()]));
        return Some(b.join(ty, &[then, otherwise], Vec::new(), &end));
    }
    let skipping = vec![(b.value(ty).value, b.label())];
    b.perform(Operation::CondBr(condition, [then.clone(), end.clone()]));
    Some(b.join(ty, &[then], skipping, &end))
}

fn switch(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (value, end) = (b.index_below(8), b.fresh_name("end"));
    let arms = Vec::from_iter((0..b.rng.u8(2..4)).map(|_| b.fresh_name("case")));
    let cases = arms
        .iter()
        .zip(0..)
        .map(|(arm, n)| (integer(&I32, 2 * n + b.rng.i128(0..2)), arm.clone()))
        .collect();
    let by_default = vec![(b.value(ty).value, b.label())];
    b.perform(Operation::Switch { value, default: end.clone(), cases });
    Some(b.join(ty, &arms, by_default, &end))
}

/// A loop of up to eight rounds, which lanes may leave at different times.
fn repetition(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (first, last_round) = (b.value(ty), b.index_below(8));
    let [header, exit, counter, carried] = ["loop", "exit", "i", "v"].map(|it| b.fresh_name(it));
    let (before, position) = (b.label(), b.blocks.len());
    b.perform(Operation::Br(header.clone()));
    b.start(&header);
    let (round, so_far) = (Operand::local(I32, &counter), Operand::local(ty.clone(), &carried));
    b.available.extend([round.clone(), so_far.clone()]);
    let other = b.variable(ty);
    let (next, following) = (combined(b, so_far.clone(), other), b.exactly(Add, round.clone(), 1));
    let mut goes_on = b.compare_by(IntPredicate::Ult, round, last_round);
    let condition = b.condition(&I1);
    if b.chance(40) {
        goes_on = b.emit(Operation::Binary(And, [goes_on, condition.clone()]), Flags::empty());
    }
    b.perform(Operation::CondBr(goes_on, [header, exit.clone()]));
    for (name, start, again) in
        [(counter, integer(&I32, 0), following), (carried, first, next.clone())]
    {
        let phi =
            Operation::Phi(start.ty, vec![(start.value, before.clone()), (again.value, b.label())]);
        b.blocks[position].instructions.insert(0, Instruction::new(Some(name), phi));
    }
    b.start(&exit);
    // A condition from within the loop has to be kept for each lane as that lane left it.
    Some(if b.chance(35) { b.select(condition, so_far, next) } else { next })
}

/// A type with whole bytes that can be made into `ty`, and its alignment.
fn in_memory(b: &mut Builder, ty: &Type) -> Option<(Type, u64)> {
    let stored = match ty.is_integer() && b.chance(50) {
        true => ty.with_element(Type::Int(b.pick(&[8, 16, 32]))),
        false => ty.clone(),
    };
    let bytes = u64::from(total_bits(&stored) / 8).next_power_of_two();
    let align = if b.chance(80) { bytes.min(16) } else { b.pick(&[1, 2, 4]) };
    bits_of(&stored).is_multiple_of(8).then_some((stored, align))
}

/// One or two loads, at offsets near the limits of the instructions' fields.
fn load(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let ((stored, align), mut base) = (in_memory(b, ty)?, b.buffer(&[1, 1, 1, 0, 3, 3, 4, 5])?);
    let is_far = matches!(base.ty, Type::Pointer(0 | 1 | 4));
    if b.chance(40) {
        let (index, is_signed) = (b.index_below(16), b.chance(50));
        let index =
            if b.chance(50) { b.exactly(Add, index, if is_far { -3 } else { 3 }) } else { index };
        let index = if is_far && is_signed { b.cast(CastOp::SExt, index, &I64) } else { index };
        base = b.offset(base, &Type::vector(4, I32), index);
    }
    let limit = if is_far {
        b.pick(&[0, 0, 256, 2048, 4096, -4096, 1 << 20, 1 << 23, -(1 << 23)])
    } else {
        32
    };
    let [x, y] = [0; 2].map(|_| {
        let bytes = limit + i128::from(align) * b.rng.i128(-2..4);
        let place = b.offset(base.clone(), &Type::Int(8), integer(&I32, bytes));
        let (loaded, is_signed) = (b.load_from(&stored, place, align), b.chance(50));
        b.resized(loaded, ty, is_signed)
    });
    Some(if b.chance(60) { combined(b, x, y) } else { x })
}

/// Stores that may be merged, and a load that may overlap them.
fn store_and_load(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let ((loaded, align), base) = (in_memory(b, ty)?, b.buffer(&[1, 1, 0, 3, 3, 5])?);
    let any = b.any_type();
    let (stored, store_align) = in_memory(b, &any)?;
    for _ in 0..b.rng.u8(1..4) {
        let (value, bytes) = (b.value(&stored), i128::from(store_align) * b.rng.i128(0..3));
        let place = b.offset(base.clone(), &Type::Int(8), integer(&I32, bytes));
        b.perform(Operation::Store(value, MemoryAccess::plain(place, Some(store_align))));
    }
    let bytes = i128::from(align) * b.rng.i128(0..2);
    let place = b.offset(base, &Type::Int(8), integer(&I32, bytes));
    let (result, is_signed) = (b.load_from(&loaded, place, align), b.chance(50));
    Some(b.resized(result, ty, is_signed))
}

/// A private array with a variable index, which the back end tries to keep in registers.
fn array(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let count = Some(b.pick(&[2, 4, 4, 8]))
        .filter(|_| b.dialect.has_pointers() && bits_of(ty).is_multiple_of(8))?;
    let name = b.fresh_name("array");
    let alloca = Operation::Alloca {
        ty: Type::Array(count, ty.clone().into()),
        count: None,
        align: None,
        space: 5,
    };
    b.blocks[0].instructions.insert(0, Instruction::new(Some(name.clone()), alloca));
    let base = Operand::local(Type::Pointer(5), name);
    for position in 0..=count {
        let index =
            if position < count { integer(&I32, position.into()) } else { b.index_below(count) };
        let value = if position % 2 == 0 { b.value(ty) } else { b.constant(ty) };
        let place = b.offset(base.clone(), ty, index);
        b.perform(Operation::Store(value, MemoryAccess::plain(place, None)));
    }
    let index = b.index_below(count);
    let place = b.offset(base, ty, index);
    Some(b.emit(Operation::Load(ty.clone(), MemoryAccess::plain(place, None)), Flags::empty()))
}

/// A value that lives across a call, or comes from a table of constants.
fn call(b: &mut Builder, ty: &Type) -> Option<Operand> {
    let (x, y) = (*ty == I32 && b.dialect.has_pointers()).then(|| (b.variable(ty), b.value(ty)))?;
    let result = if b.chance(50) {
        b.emit(Operation::call(I32, "callee", vec![x.clone(), y]), Flags::empty())
    } else {
        let (table, index) = (Value::Global("table".to_owned()), b.index_below(8));
        let place = b.offset(Operand { ty: Type::Pointer(4), value: table }, ty, index);
        b.load_from(ty, place, 4)
    };
    Some(combined(b, result, x))
}
