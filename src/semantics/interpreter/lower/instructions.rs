//! One arm for each instruction, and the instructions on integers, vectors and structs.

use std::ops::Range;

use super::{Body, Lowered, ScalarRef, malformed};
use crate::languages::ir::{
    self, BinaryOp, Flags, FloatPredicate, Instruction, IntPredicate, Metadata, Operand, Operation,
    Type,
};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::floats::SignChange;
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign, compare};
use crate::semantics::interpreter::layout::{self, AddressSpace, FAT_POINTER, Kind, parts};
use crate::semantics::interpreter::program::{BitField, Primitive, Restriction, ValueProbe};
use crate::semantics::interpreter::value::StateValue;

/// What an instruction has besides its operation.
#[derive(Clone, Copy)]
pub(super) struct Qualifiers<'i> {
    pub flags: Flags,
    pub metadata: &'i Metadata,
}

impl<'i> From<&'i Instruction> for Qualifiers<'i> {
    fn from(instruction: &'i Instruction) -> Self {
        Self { flags: instruction.flags, metadata: &instruction.metadata }
    }
}

impl Qualifiers<'_> {
    pub fn flags(flags: Flags) -> Qualifiers<'static> {
        static NONE: Metadata = Metadata::NONE;
        Qualifiers { flags, metadata: &NONE }
    }
}

/// The elements at each position of several vectors. A shorter one, such as a scalar, is repeated.
pub(super) fn elementwise(operands: &[Vec<ScalarRef>]) -> impl Iterator<Item = Vec<ScalarRef>> {
    let lengths = || operands.iter().map(Vec::len);
    let count = if lengths().any(|length| length == 0) { 0 } else { lengths().max().unwrap_or(0) };
    (0..count).map(|index| operands.iter().map(|all| all[index % all.len()]).collect())
}

impl Body<'_, '_> {
    pub fn operation(
        &mut self,
        operation: &Operation,
        with: Qualifiers,
    ) -> Lowered<Vec<ScalarRef>> {
        if let Some(limbs) = self.wide_operation(operation, with)? {
            return Ok(limbs);
        }
        let flags = with.flags;
        match operation {
            Operation::FNeg(operand) => {
                self.map([operand], |body, [a]| body.change_sign(SignChange::Negate, &[a], flags))
            }
            Operation::Freeze(operand) => {
                self.map([operand], |body, [a]| Ok(body.emit(Primitive::Freeze, &[a], a.kind)))
            }
            Operation::Binary(op, [a, b]) => self.map([a, b], |body, pair| match integer_op(*op) {
                Some(op) => Ok(body.binary(op, flags, pair)),
                None => body.float_binary(*op, pair, with),
            }),
            Operation::ICmp(_, [a, _]) if *a.ty.element() == FAT_POINTER => {
                Err(Unmodelled::new("comparing fat pointers"))
            }
            Operation::ICmp(predicate, [a, b]) => {
                self.map([a, b], |body, pair| Ok(body.compare(*predicate, flags, pair)))
            }
            Operation::FCmp(predicate, [a, b]) => {
                self.map([a, b], |body, pair| body.compare_floats(*predicate, flags, pair))
            }
            Operation::Cast(op, operand, to) => self.cast(*op, operand, to, with),
            Operation::Select(operands) => self.select_values(operands, flags),
            Operation::ExtractElement([vector, index]) => self.extract_element(vector, index),
            Operation::InsertElement(operands) => self.insert_element(operands),
            Operation::ShuffleVector(operands) => self.shuffle(operands),
            Operation::ExtractValue(whole, path) => {
                Ok(self.operand(whole)?[scalars_of_member(&whole.ty, path)?].to_vec())
            }
            Operation::InsertValue([whole, member], path) => {
                let mut scalars = self.operand(whole)?;
                scalars.splice(scalars_of_member(&whole.ty, path)?, self.operand(member)?);
                Ok(scalars)
            }
            Operation::Alloca { ty, count, align, space } => {
                let space = AddressSpace::numbered(*space)?;
                Ok(vec![self.allocate(ty, count.as_ref(), *align, space)?])
            }
            Operation::GetElementPtr { ty, base, indices } => {
                self.element_pointer(ty, base, indices, flags)
            }
            Operation::Load(ty, access) => {
                let loaded = self.load(ty, access)?;
                if !access.is_volatile && access.atomic.is_none() && !self.unrounded.is_empty() {
                    loaded.iter().for_each(|&it| self.keep_unrounded_through_memory(it));
                }
                Ok(self.restrict_by_metadata(loaded, with.metadata))
            }
            Operation::Store(value, access) => self.store(value, access).map(|()| Vec::new()),
            Operation::AtomicRmw(op, value, access) => self.atomic_rmw(*op, value, access, with),
            Operation::CmpXchg { expected, new, access, .. } => {
                self.compare_exchange(expected, new, access)
            }
            Operation::Fence(atomic) => self.fence(atomic).map(|()| Vec::new()),
            Operation::Call(call) => self.call(call, with),
            _ => Err(malformed()),
        }
    }

    /// Lowers an operation on scalars for each element.
    pub fn map<const N: usize>(
        &mut self,
        operands: [&Operand; N],
        mut lower: impl FnMut(&mut Self, [ScalarRef; N]) -> Lowered<ScalarRef>,
    ) -> Lowered<Vec<ScalarRef>> {
        let operands = operands.iter().map(|operand| self.operand(operand));
        let operands = operands.collect::<Lowered<Vec<_>>>()?;
        elementwise(&operands).map(|row| lower(self, std::array::from_fn(|n| row[n]))).collect()
    }

    /// LangRef, "freeze": all uses see the same value, even if it is not known which.
    fn is_one_frozen_value(&self, [a, b]: [ScalarRef; 2]) -> bool {
        a == b && self.producer(a.slot).is_some_and(|op| matches!(op.primitive, Primitive::Freeze))
    }

    pub fn binary(&mut self, op: IntOp, flags: Flags, [a, b]: [ScalarRef; 2]) -> ScalarRef {
        match op {
            IntOp::Xor | IntOp::Wrapping(OverflowingOp::Sub)
                if self.is_one_frozen_value([a, b]) =>
            {
                return self.number(0, a.kind);
            }
            IntOp::Div(_) | IntOp::Rem(_) => {
                self.probe(ValueProbe::Division { width: a.kind.bits() }, &[a, b]);
            }
            IntOp::Min(_) | IntOp::Max(_) => self.probe(ValueProbe::Compare(a.kind), &[a, b]),
            IntOp::Shr(_) | IntOp::Wrapping(OverflowingOp::Shl) => {
                self.prefer_below(b, a.kind.bits().into());
            }
            _ => {}
        }
        self.flagged(op, flags, &[a, b], a.kind)
    }

    pub fn compare(
        &mut self,
        predicate: IntPredicate,
        flags: Flags,
        pair: [ScalarRef; 2],
    ) -> ScalarRef {
        if self.is_one_frozen_value(pair) {
            return self.number(compare(predicate, 0, 0, 1).into(), Kind::BOOL);
        }
        if let Some(space) = pair[0].kind.space() {
            self.builder.survey().inspects_pointers = true;
            return self.emit(Primitive::ComparePointers(predicate, space), &pair, Kind::BOOL);
        }
        self.probe(ValueProbe::Compare(pair[0].kind), &pair);
        self.flagged(IntOp::Compare(predicate), flags, &pair, Kind::BOOL)
    }

    pub fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        flags: Flags,
        pair: [ScalarRef; 2],
    ) -> Lowered<ScalarRef> {
        let format = pair[0].kind.format().ok_or_else(malformed)?;
        self.probe(ValueProbe::Compare(pair[0].kind), &pair);
        let primitive = Primitive::FloatCompare(predicate, format, flags | self.implied_flags);
        Ok(self.emit(primitive, &pair, Kind::BOOL))
    }

    fn select_values(&mut self, operands: &[Operand; 3], flags: Flags) -> Lowered<Vec<ScalarRef>> {
        let [conditions, then, otherwise] = operands.each_ref().map(|each| self.operand(each));
        let (conditions, then, otherwise) = (conditions?, then?, otherwise?);
        let per_condition = then.len().checked_div(conditions.len()).ok_or_else(malformed)?;
        let conditions = conditions.iter().flat_map(|&each| vec![each; per_condition]);
        let rows = itertools::izip!(conditions, then, otherwise);
        let selected = rows.map(|(condition, then, otherwise)| {
            let condition = self.poisoned_by_arms(condition, [then, otherwise], flags);
            let selected = self.merge_two(condition, [then, otherwise]);
            let restricted = self.restrict_by_flags(selected, flags);
            self.definitions
                .extend(self.definitions.get(&selected).map(|it| (restricted, it.clone())));
            self.unrounded.extend(self.unrounded.get(&selected).map(|it| (restricted, it.clone())));
            restricted
        });
        Ok(selected.collect())
    }

    /// LangRef, "Fast-Math Flags": `nnan` and `ninf` speak of every argument, selected or not.
    fn poisoned_by_arms(
        &mut self,
        condition: ScalarRef,
        arms: [ScalarRef; 2],
        flags: Flags,
    ) -> ScalarRef {
        let flags = flags & (Flags::NNAN | Flags::NINF);
        if flags.is_empty() {
            return condition;
        }
        let [then, otherwise] = arms.map(|arm| self.restrict_by_flags(arm, flags));
        let field = |width| BitField { operand_width: 1, from: 0, width, to: 0 };
        let only_the_condition = Primitive::Gather([1, 0, 0].map(field).into());
        self.emit(only_the_condition, &[condition, then, otherwise], Kind::BOOL)
    }

    /// The elements of a vector, each of which may be several scalars.
    fn elements(&mut self, vector: &Operand) -> Lowered<Vec<Vec<ScalarRef>>> {
        let width = parts(vector.ty.element())?.len().max(1);
        Ok(self.operand(vector)?.chunks(width).map(<[ScalarRef]>::to_vec).collect())
    }

    fn extract_element(&mut self, vector: &Operand, index: &Operand) -> Lowered<Vec<ScalarRef>> {
        let (elements, index) = (self.elements(vector)?, self.single(index)?);
        if let Some(number) = self.bits_of(index).filter(|&n| n < elements.len() as u128) {
            return Ok(elements[number as usize].clone());
        }
        self.prefer_below(index, elements.len() as u64);
        let picks = (0..elements.first().map_or(0, Vec::len)).map(|part| {
            let candidates: Vec<_> = elements.iter().map(|element| element[part]).collect();
            self.merge(&candidates, |body, arms| {
                body.emit(Primitive::Pick, &[&[index], arms].concat(), arms[0].kind)
            })
        });
        Ok(picks.collect())
    }

    fn insert_element(&mut self, [vector, new, index]: &[Operand; 3]) -> Lowered<Vec<ScalarRef>> {
        let (mut elements, new) = (self.elements(vector)?, self.operand(new)?);
        let (index, count) = (self.single(index)?, elements.len() as u128);
        if let Some(number) = self.bits_of(index).filter(|&number| number < count) {
            elements[number as usize] = new;
            return Ok(elements.concat());
        }
        self.prefer_below(index, count as u64);
        let wide = self.resize(index, Sign::Unsigned, Kind::Int(128));
        let within = Restriction::Ranges([[0, count]].into());
        let wide = self.emit(Primitive::Restrict(within), &[wide], wide.kind);
        let mut scalars = Vec::new();
        for (position, element) in (0..).zip(elements) {
            let pair = [wide, self.number(position, wide.kind)];
            let equal = IntOp::Compare(IntPredicate::Eq);
            let is_here = self.flagged(equal, Flags::empty(), &pair, Kind::BOOL);
            scalars.extend(new.iter().zip(element).map(|(&a, b)| self.merge_two(is_here, [a, b])));
        }
        Ok(scalars)
    }

    fn shuffle(&mut self, [first, second, mask]: &[Operand; 3]) -> Lowered<Vec<ScalarRef>> {
        let elements = [self.elements(first)?, self.elements(second)?].concat();
        let poison = self.value(first.ty.element(), &ir::Value::Poison)?;
        let mask = self.operand(mask)?;
        let picked = mask.iter().map(|&index| {
            let index = self.bits_of(index).and_then(|index| usize::try_from(index).ok());
            index.and_then(|index| elements.get(index)).unwrap_or(&poison)
        });
        Ok(picked.flatten().copied().collect())
    }

    pub fn poison(&mut self, kind: Kind) -> ScalarRef {
        self.builder.constant(StateValue::POISON, kind)
    }
}

pub(super) fn integer_op(op: BinaryOp) -> Option<IntOp> {
    Some(match op {
        BinaryOp::Add => IntOp::Wrapping(OverflowingOp::Add),
        BinaryOp::Sub => IntOp::Wrapping(OverflowingOp::Sub),
        BinaryOp::Mul => IntOp::Wrapping(OverflowingOp::Mul),
        BinaryOp::Shl => IntOp::Wrapping(OverflowingOp::Shl),
        BinaryOp::UDiv => IntOp::Div(Sign::Unsigned),
        BinaryOp::SDiv => IntOp::Div(Sign::Signed),
        BinaryOp::URem => IntOp::Rem(Sign::Unsigned),
        BinaryOp::SRem => IntOp::Rem(Sign::Signed),
        BinaryOp::LShr => IntOp::Shr(Sign::Unsigned),
        BinaryOp::AShr => IntOp::Shr(Sign::Signed),
        BinaryOp::And => IntOp::And,
        BinaryOp::Or => IntOp::Or,
        BinaryOp::Xor => IntOp::Xor,
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv | BinaryOp::FRem => {
            return None;
        }
    })
}

/// Which of an aggregate's scalars belong to the member that the indices lead to.
fn scalars_of_member(mut ty: &Type, path: &[u64]) -> Lowered<Range<usize>> {
    let mut start = 0;
    for &index in path {
        let mut members = layout::members(ty);
        for (earlier, _) in members.by_ref().take(index as usize) {
            start += parts(earlier)?.len();
        }
        ty = members.next().ok_or_else(malformed)?.0;
    }
    Ok(start..start + parts(ty)?.len())
}
