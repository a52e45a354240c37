//! Integers of more than 128 bits, in which optimised code keeps vectors and structs.
//!
//! Each is a list of limbs. What only moves a value needs to know no more than that. The operations
//! that split, join and compare them are here, and arithmetic is not modelled.

use super::instructions::{Qualifiers, integer_op};
use super::{Body, Lowered, ScalarRef, malformed};
use crate::languages::ir::{self, BinaryOp, CastOp, Flags, IntPredicate, Operand, Operation, Type};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::integer::{IntOp, Sign};
use crate::semantics::interpreter::layout::{Kind, LIMB_BITS, is_wide, parts};

/// With as many bits as its type.
type Limbs = Vec<ScalarRef>;

fn width(limbs: &[ScalarRef]) -> u32 {
    limbs.iter().map(|limb| limb.kind.bits()).sum()
}

fn unmodelled(what: impl std::fmt::Display) -> Unmodelled {
    Unmodelled::new(format!("`{what}` on an integer of more than 128 bits"))
}

impl Body<'_, '_> {
    /// `None` unless it is an operation that would take the limbs for separate numbers.
    pub fn wide_operation(
        &mut self,
        operation: &Operation,
        with: Qualifiers,
    ) -> Lowered<Option<Limbs>> {
        match operation {
            Operation::Cast(CastOp::BitCast, ..) => Ok(None),
            Operation::Cast(op, from, to) if is_wide(&from.ty) || is_wide(to) => {
                self.wide_cast(*op, from, to, with.flags).map(Some)
            }
            Operation::Binary(op, pair) if is_wide(&pair[0].ty) => {
                self.wide_binary(*op, pair, with.flags).map(Some)
            }
            Operation::ICmp(predicate, [a, b]) if is_wide(&a.ty) => {
                if !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) {
                    return Err(unmodelled(format!("icmp {predicate}")));
                }
                let (a, b) = (self.limbs(a)?, self.limbs(b)?);
                let equal = self.equal(&a, &b);
                let is_negated = *predicate == IntPredicate::Ne;
                Ok(Some(vec![self.with_number(IntOp::Xor, equal, is_negated.into())]))
            }
            Operation::GetElementPtr { indices, .. }
                if indices.iter().any(|it| is_wide(&it.ty)) =>
            {
                Err(unmodelled("getelementptr"))
            }
            Operation::AtomicRmw(_, value, _) | Operation::CmpXchg { new: value, .. }
                if is_wide(&value.ty) =>
            {
                Err(unmodelled("atomicrmw` or `cmpxchg"))
            }
            Operation::Load(ty, _) if is_wide(ty) && with.metadata.get("range").is_some() => {
                Err(unmodelled("!range"))
            }
            Operation::Call(call)
                if let Some(name) = operation.callee().filter(|it| it.starts_with("llvm."))
                    && call
                        .arguments
                        .iter()
                        .map(|it| &it.0.ty)
                        .chain([&call.result])
                        .any(is_wide) =>
            {
                Err(unmodelled(name))
            }
            _ => Ok(None),
        }
    }

    fn limbs(&mut self, operand: &Operand) -> Lowered<Limbs> {
        match operand.ty {
            Type::Int(_) => self.operand(operand),
            _ => Err(Unmodelled::new(format!("arithmetic on `{}`", operand.ty))),
        }
    }

    fn equal(&mut self, a: &[ScalarRef], b: &[ScalarRef]) -> ScalarRef {
        let mut all = self.number(1, Kind::BOOL);
        for (&a, &b) in a.iter().zip(b) {
            let equal = self.compare(IntPredicate::Eq, Flags::empty(), [a, b]);
            all = self.integer(IntOp::And, &[all, equal]);
        }
        all
    }

    /// The bits from `lowest` on, as scalars like those of `shape`. Below the value there are
    /// zeros, and above it is extended.
    fn window(
        &mut self,
        (limbs, sign): (&[ScalarRef], Sign),
        lowest: i64,
        shape: &[Kind],
    ) -> Lowered<Limbs> {
        let (limb, top) = (Kind::Int(LIMB_BITS), *limbs.last().ok_or_else(malformed)?);
        let zero = self.number(0, limb);
        let extension = match sign {
            Sign::Unsigned => zero,
            Sign::Signed => {
                let signs = self.with_number(IntOp::Shr(sign), top, (top.kind.bits() - 1).into());
                self.resize(signs, sign, limb)
            }
        };
        let below = ((-lowest).max(0) as u32).div_ceil(LIMB_BITS);
        let above = (lowest.max(0) as u32).div_ceil(LIMB_BITS) as usize + 2 * shape.len();
        let all = [&vec![zero; below as usize], limbs, &vec![extension; above]].concat();
        self.slice(&all, (lowest + i64::from(below * LIMB_BITS)) as u32, shape.iter().copied())
    }

    /// Each flag promises that an operation can be undone, if it is extended in some way.
    fn poison_unless_undone(
        &mut self,
        mut result: Limbs,
        (operand, lowest): (&[ScalarRef], i64),
        promises: [(bool, Sign); 2],
    ) -> Lowered<Limbs> {
        let shape: Vec<_> = operand.iter().map(|limb| limb.kind).collect();
        for (_, sign) in promises.into_iter().filter(|promise| promise.0) {
            let undone = self.window((&result, sign), -lowest, &shape)?;
            let holds = self.equal(&undone, operand);
            result = self.poison_unless(holds, result);
        }
        Ok(result)
    }

    fn poison_unless(&mut self, holds: ScalarRef, limbs: Limbs) -> Limbs {
        let guarded = limbs.into_iter().map(|limb| {
            let poison = self.poison(limb.kind);
            self.select(holds, limb, poison)
        });
        guarded.collect()
    }

    fn wide_cast(&mut self, op: CastOp, from: &Operand, to: &Type, flags: Flags) -> Lowered<Limbs> {
        let sign = match op {
            CastOp::Trunc | CastOp::ZExt => Sign::Unsigned,
            CastOp::SExt => Sign::Signed,
            _ => return Err(unmodelled(op)),
        };
        let (limbs, shape) =
            (self.limbs(from)?, Vec::from_iter(parts(to)?.iter().map(|it| it.kind)));
        let result = self.window((&limbs, sign), 0, &shape)?;
        if flags.contains(Flags::NNEG) {
            let extended = self.window((&limbs, Sign::Signed), 0, &shape)?;
            let holds = self.equal(&extended, &result);
            return Ok(self.poison_unless(holds, result));
        }
        self.poison_unless_undone(result, (&limbs, 0), wrap_promises(flags))
    }

    fn wide_binary(&mut self, op: BinaryOp, [a, b]: &[Operand; 2], flags: Flags) -> Lowered<Limbs> {
        let (limbs, others) = (self.limbs(a)?, self.limbs(b)?);
        let shape: Vec<_> = limbs.iter().map(|limb| limb.kind).collect();
        let each = |body: &mut Self, op| {
            limbs.iter().zip(&others).map(|(&a, &b)| body.integer(op, &[a, b])).collect::<Limbs>()
        };
        let (sign, direction, promises) = match integer_op(op) {
            Some(IntOp::Or) if flags.contains(Flags::DISJOINT) => {
                let (either, only_one) = (each(self, IntOp::Or), each(self, IntOp::Xor));
                let holds = self.equal(&either, &only_one);
                return Ok(self.poison_unless(holds, either));
            }
            Some(op @ (IntOp::And | IntOp::Or | IntOp::Xor)) => return Ok(each(self, op)),
            Some(IntOp::Shr(sign)) => {
                (sign, 1, [(flags.contains(Flags::EXACT), sign), (false, sign)])
            }
            _ if op == BinaryOp::Shl => (Sign::Unsigned, -1, wrap_promises(flags)),
            _ => return Err(unmodelled(op)),
        };
        let amount = match b.value {
            ir::Value::Int(amount) if (0..width(&limbs).into()).contains(&amount) => amount as i64,
            _ => return Err(Unmodelled::new(format!("a shift of `{}` by this amount", a.ty))),
        };
        let result = self.window((&limbs, sign), direction * amount, &shape)?;
        self.poison_unless_undone(result, (&limbs, direction * amount), promises)
    }
}

fn wrap_promises(flags: Flags) -> [(bool, Sign); 2] {
    [(flags.contains(Flags::NUW), Sign::Unsigned), (flags.contains(Flags::NSW), Sign::Signed)]
}
