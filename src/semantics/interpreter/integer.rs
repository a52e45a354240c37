//! Integer operations of up to 128 bits, with their poison and their undefined behaviour.

use itertools::{Itertools, iproduct};

use super::Discard;
use super::value::{Interval, KnownBits, NondetTables, StateValue};
use crate::languages::ir::{Flags, IntPredicate};
use crate::support::bits::{mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

/// The operations that can overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OverflowingOp {
    Add,
    Sub,
    Mul,
    Shl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IntOp {
    Wrapping(OverflowingOp),
    Saturating(OverflowingOp, Sign),
    Overflows(OverflowingOp, Sign),
    Div(Sign),
    Rem(Sign),
    Shr(Sign),
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    Compare(IntPredicate),
    /// `llvm.scmp` and `llvm.ucmp`.
    ThreeWay(Sign),
    /// These three take a second operand that makes their edge case poison.
    Abs,
    LeadingZeros,
    TrailingZeros,
    Ones,
    ReverseBits,
    ReverseBytes,
    FunnelLeft,
    FunnelRight,
    /// `zext`, `sext` and `trunc`.
    Resize(Sign),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub op: IntOp,
    pub flags: Flags,
    /// Of the operands.
    pub width: u32,
    pub result_width: u32,
}

impl OverflowingOp {
    fn wrapping(self, a: u128, b: u128) -> u128 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Shl => a.wrapping_shl(b as u32),
        }
    }

    fn overflows(self, sign: Sign, a: u128, b: u128, width: u32) -> bool {
        let (x, y) = (sign_extend(a, width), sign_extend(b, width));
        let wrapped = self.wrapping(a, b) & mask(width);
        let signed = Some(sign_extend(wrapped, width));
        match (self, sign) {
            (Self::Add, Sign::Unsigned) => wrapped < a,
            (Self::Sub, Sign::Unsigned) => a < b,
            (Self::Mul, Sign::Unsigned) => a.checked_mul(b) != Some(wrapped),
            (Self::Shl, Sign::Unsigned) => wrapped.wrapping_shr(b as u32) != a,
            (Self::Add, Sign::Signed) => x.checked_add(y) != signed,
            (Self::Sub, Sign::Signed) => x.checked_sub(y) != signed,
            (Self::Mul, Sign::Signed) => x.checked_mul(y) != signed,
            (Self::Shl, Sign::Signed) => sign_extend(wrapped, width).wrapping_shr(b as u32) != x,
        }
    }
}

#[inline(always)]
pub(super) fn compare(predicate: IntPredicate, a: u128, b: u128, width: u32) -> bool {
    // With their signs flipped, signed numbers are ordered as unsigned ones.
    let (x, y) = (a ^ 1 << (width - 1), b ^ 1 << (width - 1));
    match predicate {
        IntPredicate::Eq => a == b,
        IntPredicate::Ne => a != b,
        IntPredicate::Ugt => a > b,
        IntPredicate::Uge => a >= b,
        IntPredicate::Ult => a < b,
        IntPredicate::Ule => a <= b,
        IntPredicate::Sgt => x > y,
        IntPredicate::Sge => x >= y,
        IntPredicate::Slt => x < y,
        IntPredicate::Sle => x <= y,
    }
}

impl Integer {
    /// It takes up to three operands.
    pub fn apply(
        self,
        operands: &[StateValue],
        nondets: &mut NondetTables,
    ) -> Result<StateValue, Discard> {
        let all = std::array::from_fn(|n| operands.get(n).copied().unwrap_or(StateValue::exact(0)));
        if !self.is_defined(all[0], all[1]) {
            return Err(Discard::Division);
        }
        if all.iter().all(|operand| operand.is_exact()) {
            return Ok(self
                .of_exact(all.map(|it| it.bits))
                .map_or(StateValue::POISON, StateValue::exact));
        }
        let [a, b, _] = all.map(|operand| nondets.known(operand, self.width));
        if all.iter().any(|operand| operand.is_poison()) || self.may_be_poison(a, b) {
            return Ok(StateValue::POISON);
        }
        if let Some(interval) = self.shifted_interval([all[0], all[1]], nondets) {
            return Ok(nondets.of_interval(interval));
        }
        Ok(nondets.of_known(self.compute_known(a, b), self.result_width))
    }

    /// Floats of one sign are ordered as their bits are, so a sum with the bits of an interval is
    /// one too. Code rounds to bf16 by such a sum, and around 1.0 hardly a bit is known before it.
    fn shifted_interval(self, terms: [StateValue; 2], nondets: &NondetTables) -> Option<Interval> {
        let format = terms.iter().find_map(|&term| nondets.interval(term))?.format;
        if !matches!(self.op, IntOp::Wrapping(OverflowingOp::Add)) || self.width != format.bits() {
            return None;
        }
        let [a, b] = terms.map(|term| nondets.unsigned_range(term, self.width));
        let [least, most] = [a[0] + b[0], a[1] + b[1]];
        let ends = [least, most].map(|bits| format.decode(bits as u64));
        let has_one_sign = least >> (self.width - 1) == most >> (self.width - 1);
        let ends = if ends[0] <= ends[1] { ends } else { [ends[1], ends[0]] };
        (has_one_sign && ends.iter().all(|end| end.is_finite()))
            .then_some(Interval { format, ends })
    }

    /// `None` if the result is poison, or the operation undefined.
    #[inline(always)]
    pub fn of_exact(self, operands @ [a, b, _]: [u128; 3]) -> Option<u128> {
        if !self.is_defined(StateValue::exact(a), StateValue::exact(b)) || self.is_poison(operands)
        {
            return None;
        }
        Some(self.compute(operands) & mask(self.result_width))
    }

    /// Only a division can fail to be.
    #[inline(always)]
    fn is_defined(self, dividend: StateValue, divisor: StateValue) -> bool {
        let (IntOp::Div(sign) | IntOp::Rem(sign)) = self.op else { return true };
        let may_be_lowest = !dividend.is_exact() || dividend.bits == 1 << (self.width - 1);
        let overflows = sign == Sign::Signed && may_be_lowest && divisor.bits == mask(self.width);
        divisor.is_exact() && divisor.bits != 0 && !overflows
    }

    fn shifts(self) -> bool {
        use {IntOp::*, OverflowingOp::Shl};
        matches!(self.op, Wrapping(Shl) | Saturating(Shl, _) | Shr(_))
    }

    /// A flag makes only those inputs poison that break it.
    #[inline(always)]
    fn is_poison(self, [a, b, _]: [u128; 3]) -> bool {
        let Self { flags, width, result_width, .. } = self;
        let (x, y) = (|| sign_extend(a, width), || sign_extend(b, width));
        let has = |flag| flags.contains(flag);
        match self.op {
            _ if self.shifts() && b >= width.into() => true,
            IntOp::Abs => b != 0 && a == 1 << (width - 1),
            IntOp::LeadingZeros | IntOp::TrailingZeros => b != 0 && a == 0,
            _ if flags.is_empty() => false,
            IntOp::Wrapping(op) => {
                (has(Flags::NUW) && op.overflows(Sign::Unsigned, a, b, width))
                    || (has(Flags::NSW) && op.overflows(Sign::Signed, a, b, width))
            }
            IntOp::Div(Sign::Unsigned) => has(Flags::EXACT) && a % b != 0,
            IntOp::Div(Sign::Signed) => has(Flags::EXACT) && x() % y() != 0,
            IntOp::Shr(_) => has(Flags::EXACT) && a & mask(b as u32) != 0,
            IntOp::Or => has(Flags::DISJOINT) && a & b != 0,
            IntOp::Compare(_) => has(Flags::SAMESIGN) && (x() < 0) != (y() < 0),
            IntOp::Resize(_) => {
                (has(Flags::NNEG) && x() < 0)
                    || (has(Flags::NUW) && a > mask(result_width))
                    || (has(Flags::NSW) && sign_extend(a, result_width) != x())
            }
            _ => false,
        }
    }

    /// Each pair of the operands' lowest and highest values, both as signed and as unsigned.
    fn corners(self, a: KnownBits, b: KnownBits) -> impl Iterator<Item = [u128; 3]> {
        iproduct!(a.extremes(self.width), b.extremes(self.width)).map(|(a, b)| [a, b, 0])
    }

    /// Whether some value of the unknown bits makes the result poison. What the flags rule out lies
    /// at the ends of a range, apart from a remainder and a zero.
    fn may_be_poison(self, a: KnownBits, b: KnownBits) -> bool {
        match self.op {
            IntOp::Abs | IntOp::LeadingZeros | IntOp::TrailingZeros => b.bits | b.unknown != 0,
            IntOp::Div(_) | IntOp::Rem(_) => !self.flags.is_empty(),
            _ if self.flags.is_empty() && !self.shifts() => false,
            _ => self.corners(a, b).any(|operands| self.is_poison(operands)),
        }
    }

    /// The bits above the result's width do not count.
    #[inline(always)]
    pub fn compute(self, [a, b, c]: [u128; 3]) -> u128 {
        let width = self.width;
        let (x, y) = (|| sign_extend(a, width), || sign_extend(b, width));
        let order = |sign| if sign == Sign::Signed { x().cmp(&y()) } else { a.cmp(&b) };
        let rotation = || (c % u128::from(width)) as u32;
        match self.op {
            IntOp::Wrapping(op) => op.wrapping(a, b),
            IntOp::Overflows(op, sign) => op.overflows(sign, a, b, width).into(),
            IntOp::Saturating(op, sign) if !op.overflows(sign, a, b, width) => op.wrapping(a, b),
            IntOp::Saturating(OverflowingOp::Sub, Sign::Unsigned) => 0,
            IntOp::Saturating(_, Sign::Unsigned) => u128::MAX,
            IntOp::Saturating(_, Sign::Signed) => mask(width - 1) + u128::from(x() < 0),
            IntOp::Div(Sign::Unsigned) => a / b,
            IntOp::Rem(Sign::Unsigned) => a % b,
            IntOp::Div(Sign::Signed) => (x() / y()).cast_unsigned(),
            IntOp::Rem(Sign::Signed) => (x() % y()).cast_unsigned(),
            IntOp::Shr(Sign::Unsigned) => a >> b,
            IntOp::Shr(Sign::Signed) => (x() >> b).cast_unsigned(),
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::Min(sign) => [b, a][usize::from(order(sign).is_le())],
            IntOp::Max(sign) => [b, a][usize::from(order(sign).is_ge())],
            IntOp::Compare(predicate) => compare(predicate, a, b, width).into(),
            IntOp::ThreeWay(sign) => (order(sign) as i128).cast_unsigned(),
            IntOp::Abs => x().unsigned_abs(),
            IntOp::LeadingZeros => (a.leading_zeros() - (128 - width)).into(),
            IntOp::TrailingZeros => a.trailing_zeros().min(width).into(),
            IntOp::Ones => a.count_ones().into(),
            IntOp::ReverseBits => a.reverse_bits() >> (128 - width),
            IntOp::ReverseBytes => a.swap_bytes() >> (128 - width),
            IntOp::FunnelLeft => a << rotation() | b.unbounded_shr(width - rotation()),
            IntOp::FunnelRight => a.unbounded_shl(width - rotation()) | b >> rotation(),
            IntOp::Resize(Sign::Unsigned) => a,
            IntOp::Resize(Sign::Signed) => x().cast_unsigned(),
        }
    }

    /// The bits of the result that are the same for all values of the unknown ones.
    fn compute_known(self, a: KnownBits, b: KnownBits) -> KnownBits {
        let (either, may_be_one) =
            (a.unknown | b.unknown, |known: KnownBits| known.bits | known.unknown);
        let unknown = match self.op {
            IntOp::Resize(_) | IntOp::ReverseBits | IntOp::ReverseBytes => {
                return a.map(|bits| self.compute([bits, 0, 0]));
            }
            IntOp::Wrapping(OverflowingOp::Shl) | IntOp::Shr(_) if b.unknown == 0 => {
                return a.map(|bits| self.compute([bits, b.bits, 0]));
            }
            IntOp::And => either & may_be_one(a) & may_be_one(b),
            IntOp::Or => either & !(a.bits | b.bits),
            IntOp::Xor => either,
            IntOp::Wrapping(OverflowingOp::Add) => return a.plus(b, false),
            IntOp::Wrapping(OverflowingOp::Sub) => {
                return a.plus(KnownBits::new(!b.bits, b.unknown), true);
            }
            IntOp::Wrapping(OverflowingOp::Mul) => !mask(either.trailing_zeros()),
            IntOp::Compare(IntPredicate::Eq | IntPredicate::Ne) => {
                u128::from((a.bits ^ b.bits) & !either == 0)
            }
            IntOp::Compare(_) => {
                u128::from(!self.corners(a, b).map(|operands| self.compute(operands)).all_equal())
            }
            IntOp::Min(_) | IntOp::Max(_) => return a.either(b),
            _ => return KnownBits::new(0, u128::MAX),
        };
        KnownBits::new(self.compute([a.bits, b.bits, 0]), unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::interpreter::value::Nondet;

    fn on_bytes(op: IntOp, flags: Flags) -> Integer {
        Integer { op, flags, width: 8, result_width: 8 }
    }

    #[test]
    fn nsw_makes_only_an_overflow_poison() {
        let add = on_bytes(IntOp::Wrapping(OverflowingOp::Add), Flags::NSW);
        let sum = |a, b| {
            add.apply(&[StateValue::exact(a), StateValue::exact(b)], &mut NondetTables::default())
        };
        assert_eq!([sum(127, 1), sum(255, 1)], [Ok(StateValue::POISON), Ok(StateValue::exact(0))]);
    }

    #[test]
    fn the_lowest_number_over_minus_one_is_undefined() {
        let divide = on_bytes(IntOp::Div(Sign::Signed), Flags::empty());
        let operands = [StateValue::exact(128), StateValue::exact(255)];
        assert_eq!(divide.apply(&operands, &mut NondetTables::default()), Err(Discard::Division));
    }

    #[test]
    fn known_bits_hold_for_every_value_of_the_unknown_ones() {
        use {IntOp::*, IntPredicate::*, OverflowingOp::*, Sign::*};
        let (wrapping, none) = (Flags::NUW | Flags::NSW, Flags::empty());
        let ops = [
            ([And, Xor, ReverseBits, Min(Signed), Max(Unsigned)].to_vec(), none),
            ([Add, Sub, Mul, Shl].map(Wrapping).to_vec(), wrapping),
            ([Ne, Eq, Slt, Sge, Ult, Ule].map(Compare).to_vec(), Flags::SAMESIGN),
            (vec![Shr(Signed), Shr(Unsigned)], Flags::EXACT),
            (vec![Or], Flags::DISJOINT),
            (vec![Resize(Unsigned)], wrapping | Flags::NNEG),
        ];
        let ops = ops.iter().flat_map(|(ops, flags)| ops.iter().map(move |op| (*op, *flags)));
        let (mut rng, mut defined) = (fastrand::Rng::with_seed(0), 0);
        for (op, possible) in ops.cycle().take(20_000) {
            let flags = Flags::from_bits_truncate(rng.u32(..) as _) & possible;
            let result_width = if matches!(op, Resize(_)) { 5 } else { 8 };
            let integer = Integer { result_width, ..on_bytes(op, flags) };
            let mut byte = || rng.u128(..256) >> rng.u32(..7);
            let operands = [(); 2].map(|()| KnownBits::new(byte(), byte() & byte()));
            let mut nondets = NondetTables::default();
            let partial = operands.map(|known| nondets.of_known(known, 8));
            let result = integer.apply(&partial, &mut nondets).unwrap();
            if result.nondet == Nondet::Poison {
                continue;
            }
            defined += 1;
            let KnownBits { bits, unknown } = nondets.known(result, result_width);
            let values = |it: KnownBits| (0..256).filter(move |n| n & !it.unknown == it.bits);
            for (a, b) in iproduct!(values(operands[0]), values(operands[1])) {
                let exact = integer.of_exact([a, b, 0]);
                assert_eq!(exact.map(|it| it & !unknown), Some(bits), "{integer:?} {a} {b}");
            }
        }
        assert!(defined > 10_000);
    }

    #[test]
    fn rounding_by_an_integer_add_keeps_the_upper_bits_of_an_approximation() {
        let add = Integer { width: 32, result_width: 32, ..on_bytes(IntOp::And, Flags::NUW) };
        let add = Integer { op: IntOp::Wrapping(OverflowingOp::Add), ..add };
        let mut nondets = NondetTables::default();
        let near = nondets.of_known(KnownBits::new(0x4081_9a40, 0x1f), 32);
        let sum = add.apply(&[near, StateValue::exact(0x7fff)], &mut nondets).unwrap();
        assert_eq!(nondets.known(sum, 32).map(|bits| bits >> 16), KnownBits::new(0x4082, 0));
    }
}
