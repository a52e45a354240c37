//! Single operations. Now and then one is a near miss of what was asked for.

use super::builder::{Builder, I1, I32};
use super::constants::{self, bits_of, integer, mask};
use crate::languages::ir::BinaryOp::{self, *};
use crate::languages::ir::{
    CastOp, Flags, FloatPredicate, IntPredicate, Operand, Operation, Type, Value,
};

/// In percent.
const NEAR_MISSES: u8 = 4;

/// Those that a pattern could take for it.
pub(super) fn siblings(op: BinaryOp) -> &'static [BinaryOp] {
    match op {
        Add | Sub => &[Add, Sub, Or, Xor],
        And | Or | Xor => &[And, Or, Xor, Add],
        Mul => &[Mul, Add, And],
        Shl | LShr | AShr => &[Shl, LShr, AShr],
        UDiv | SDiv | URem | SRem => &[UDiv, SDiv, URem, SRem],
        FAdd | FSub | FMul => &[FAdd, FSub, FMul],
        FDiv | FRem => &[FDiv, FMul],
    }
}

/// The flags that every version takes on it.
pub(super) fn possible_flags(op: BinaryOp) -> Flags {
    match op {
        Add | Sub | Mul | Shl => Flags::NUW | Flags::NSW,
        UDiv | SDiv | LShr | AShr => Flags::EXACT,
        URem | SRem | And | Or | Xor => Flags::empty(),
        FAdd | FSub | FMul | FDiv | FRem => {
            Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::CONTRACT
        }
    }
}

pub(super) fn int_predicate(rng: &mut fastrand::Rng) -> IntPredicate {
    IntPredicate::from_repr(rng.usize(32..42)).unwrap_or(IntPredicate::Eq)
}

pub(super) fn float_predicate(rng: &mut fastrand::Rng) -> FloatPredicate {
    FloatPredicate::from_repr(rng.usize(1..15)).unwrap_or(FloatPredicate::Olt)
}

impl Builder<'_> {
    /// Mostly the function's own. A combine has to look at those of each operation.
    fn float_flags(&mut self) -> Flags {
        let other = Flags::from_bits_retain(self.rng.u16(..)) & possible_flags(FAdd);
        if self.chance(15) { other } else { self.fast_math }
    }

    pub fn binary(&mut self, mut op: BinaryOp, a: Operand, b: Operand) -> Operand {
        if self.chance(NEAR_MISSES) {
            op = self.pick(siblings(op));
        }
        let swaps = matches!(op, Add | Mul | And | Or | Xor | FAdd | FMul) && self.chance(30);
        let flags = match a.ty.is_float() {
            true => self.float_flags(),
            false if self.chance(6) => {
                Flags::from_bits_retain(self.rng.u16(..)) & possible_flags(op)
            }
            false => Flags::empty(),
        };
        self.emit(Operation::Binary(op, if swaps { [b, a] } else { [a, b] }), flags)
    }

    /// Exactly this, for an address or a counter that has to stay in bounds.
    pub fn exactly(&mut self, op: BinaryOp, a: Operand, number: i128) -> Operand {
        let b = integer(&a.ty, number);
        self.emit(Operation::Binary(op, [a, b]), Flags::empty())
    }

    /// With a constant, which may be one off.
    pub fn with(&mut self, op: BinaryOp, a: Operand, mut number: i128) -> Operand {
        if self.chance(NEAR_MISSES) {
            number = number.wrapping_add(self.pick(&[-1, 1]));
        }
        if matches!(op, Shl | LShr | AShr) {
            number = number.rem_euclid(bits_of(&a.ty).into());
        }
        let b = integer(&a.ty, number);
        self.binary(op, a, b)
    }

    pub fn sometimes_inverted(&mut self, a: Operand) -> Operand {
        if self.chance(25) { self.with(Xor, a, -1) } else { a }
    }

    /// Of a field within the type.
    pub fn width(&mut self, ty: &Type) -> u32 {
        constants::width(&mut self.rng, bits_of(ty))
    }

    /// One that is overloaded on its result.
    pub fn intrinsic(&mut self, name: &str, arguments: Vec<Operand>) -> Operand {
        let ty = arguments[0].ty.clone();
        self.call(ty.clone(), &format!("{name}.{}", ty.mangled()), arguments)
    }

    pub fn call(&mut self, result: Type, name: &str, arguments: Vec<Operand>) -> Operand {
        let flags = if result.is_float() { self.float_flags() } else { Flags::empty() };
        self.emit(Operation::call(result, format!("llvm.{name}"), arguments), flags)
    }

    pub fn cast(&mut self, op: CastOp, a: Operand, to: &Type) -> Operand {
        if a.ty == *to { a } else { self.emit(Operation::Cast(op, a, to.clone()), Flags::empty()) }
    }

    /// Between integers or between floats, whichever way the widths go.
    pub fn resized(&mut self, a: Operand, to: &Type, is_signed: bool) -> Operand {
        let is_signed = is_signed != self.chance(NEAR_MISSES);
        let op = match (to.is_float(), bits_of(to).cmp(&bits_of(&a.ty))) {
            (_, std::cmp::Ordering::Equal) => CastOp::BitCast,
            (true, std::cmp::Ordering::Less) => CastOp::FpTrunc,
            (true, _) => CastOp::FpExt,
            (false, std::cmp::Ordering::Less) => CastOp::Trunc,
            (false, _) if is_signed => CastOp::SExt,
            (false, _) => CastOp::ZExt,
        };
        self.cast(op, a, to)
    }

    /// A variable that is known to fit into so many bits, by one of the ways to know that.
    pub fn narrow(&mut self, ty: &Type, mut bits: u32, is_signed: bool) -> Operand {
        if self.chance(10) {
            bits = self.width(ty);
        }
        let unused = i128::from(bits_of(ty).saturating_sub(bits));
        if unused > 0 && self.chance(if bits.is_power_of_two() && bits >= 8 { 60 } else { 8 }) {
            let small = self.variable(&ty.with_element(Type::Int(bits)));
            return self.resized(small, ty, is_signed);
        }
        match (self.variable(ty), is_signed, self.chance(30)) {
            (whole, ..) if unused == 0 => whole,
            (whole, _, true) => self.with(if is_signed { AShr } else { LShr }, whole, unused),
            (whole, false, _) => self.with(And, whole, mask(bits)),
            (whole, true, _) => {
                let raised = self.with(Shl, whole, unused);
                self.with(AShr, raised, unused)
            }
        }
    }

    /// A float operand, with what could become a source modifier.
    pub fn modified(&mut self, ty: &Type) -> Operand {
        let value = self.value(ty);
        self.sometimes_modified(value)
    }

    pub fn sometimes_modified(&mut self, mut value: Operand) -> Operand {
        if !matches!(value.value, Value::Local(_)) {
            return value;
        }
        if self.chance(10) {
            value = self.intrinsic("fabs", vec![value]);
        }
        if self.chance(18) { self.negated(value) } else { value }
    }

    pub fn negated(&mut self, a: Operand) -> Operand {
        let flags = self.float_flags();
        self.emit(Operation::FNeg(a), flags)
    }

    pub fn compare(&mut self, a: Operand, b: Operand) -> Operand {
        let (operation, flags) = match a.ty.is_float() {
            true => (Operation::FCmp(float_predicate(&mut self.rng), [a, b]), self.float_flags()),
            false => (Operation::ICmp(int_predicate(&mut self.rng), [a, b]), Flags::empty()),
        };
        self.emit(operation, flags)
    }

    pub fn compare_by(&mut self, predicate: IntPredicate, a: Operand, b: Operand) -> Operand {
        self.emit(Operation::ICmp(predicate, [a, b]), Flags::empty())
    }

    pub fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        let flags = if a.ty.is_float() { self.float_flags() } else { Flags::empty() };
        self.emit(Operation::Select([condition, a, b]), flags)
    }

    /// With one lane for each of `like`'s: a comparison, a class test, or two of them combined.
    pub fn condition(&mut self, like: &Type) -> Operand {
        let element = self.any_type().element().clone();
        let ty = if *like.element() == I1 || self.chance(35) {
            like.with_element(element)
        } else {
            like.clone()
        };
        let tested = self.variable(&ty);
        let first = self.test(tested.clone());
        if !self.chance(25) {
            return first;
        }
        let other = if self.chance(60) { tested } else { self.variable(&ty) };
        let (second, op) = (self.test(other), self.pick(&[And, Or, Xor]));
        let second = self.sometimes_inverted(second);
        self.emit(Operation::Binary(op, [first, second]), Flags::empty())
    }

    fn test(&mut self, a: Operand) -> Operand {
        let ty = a.ty.clone();
        if ty.is_float() && self.dialect.llvm_major >= 17 && self.chance(15) {
            let classes = integer(&I32, self.rng.i128(1..1023));
            return self.call(
                ty.with_element(I1),
                &format!("is.fpclass.{}", ty.mangled()),
                vec![a, classes],
            );
        }
        let b = if self.chance(45) { self.constant(&ty) } else { self.variable(&ty) };
        let a = match (ty.is_float(), self.chance(15)) {
            (true, _) => self.sometimes_modified(a),
            (false, true) => {
                let bits = self.constant(&ty);
                self.binary(And, a, bits)
            }
            (false, false) => a,
        };
        self.compare(a, b)
    }

    pub fn element(&mut self, vector: Operand, index: Operand) -> Operand {
        self.emit(Operation::ExtractElement([vector, index]), Flags::empty())
    }

    pub fn member(&mut self, whole: Operand, index: u64) -> Operand {
        self.emit(Operation::ExtractValue(whole, vec![index]), Flags::empty())
    }

    /// A variable from 0 up to, but without, the largest power of two that `count` reaches.
    pub fn index_below(&mut self, count: u64) -> Operand {
        let any = self.variable(&I32);
        self.exactly(And, any, mask(count.ilog2()))
    }
}
