//! What an operation computes for one work-item.

use super::Executor;
use crate::isa::LaneFunction;
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{ChoicePoint, Strategy, Taint};
use crate::semantics::interpreter::floats::Floats;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{BitField, DispatchValue, Op, Primitive, Restriction};
use crate::semantics::interpreter::value::{Interval, KnownBits, Nondet, StateValue, sign_bit};
use crate::semantics::launch::WaveId;
use crate::support::bits::mask;

/// A work-item, at some point of its run.
#[derive(Clone, Copy)]
pub(super) struct WorkItem {
    pub wave: WaveId,
    pub lane: usize,
    pub work_item: u32,
    /// How many operations it had run when it entered its block.
    pub tick: u32,
    /// Of the call by which it has entered the function.
    pub call_line: u32,
}

impl WorkItem {
    /// A library's code has no lines, and counts as its call.
    #[inline(always)]
    pub fn line_of(self, own: u32) -> u32 {
        if own == 0 { self.call_line } else { own }
    }

    pub fn choice_point<'s>(self, op: &Op, strategy: Strategy<'s>) -> ChoicePoint<'s> {
        ChoicePoint { work_item: self.work_item, tick: self.tick, site: op.site, strategy }
    }
}

impl Executor<'_> {
    fn freeze(&self, value: StateValue, op: &Op) -> StateValue {
        match (value.nondet, self.request.garbage) {
            (Nondet::Poison | Nondet::Undef, Some(seed)) => {
                let mut rng = fastrand::Rng::with_seed(seed ^ u64::from(op.site));
                StateValue::exact(rng.u128(..) & mask(op.kind.bits()))
            }
            // Whichever value it picks, nobody can tell that from `undef` by one use.
            (Nondet::Poison, None) => StateValue::UNDEF,
            _ => value,
        }
    }

    /// One execution goes on with one NaN and one zero, since expansions compute on their bits.
    #[inline(always)]
    fn as_executed(&self, float: StateValue) -> StateValue {
        match (float.nondet, self.request.garbage) {
            (Nondet::Nan { .. } | Nondet::Sign(_), Some(_)) => {
                StateValue { nondet: Nondet::None, ..float }
            }
            _ => float,
        }
    }

    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        op: &Op,
        operands: &[StateValue],
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        let (first, kind) = (operands.first().unwrap_or(&StateValue::UNDEF), op.kind);
        let value = match (&op.primitive, kind.format()) {
            (Primitive::Integer(integer), _) => integer.apply(operands, &mut self.state.nondets)?,
            (Primitive::Float(float), _) => self.floats(op, item).apply(float, operands),
            (&Primitive::Regroup(step), _) => self.floats(op, item).regroup(step, operands, kind),
            (&Primitive::FromInt(sign, width), Some(to)) => {
                self.floats(op, item).of_integer(*first, sign, width, to)
            }
            (&Primitive::FloatCompare(predicate, format, flags), _) => {
                self.floats(op, item).compare(predicate, format, flags, operands)
            }
            (&Primitive::IsClass(format, classes), _) => {
                self.floats(op, item).is_class(*first, format, classes)
            }
            (&Primitive::Sign(change), Some(format)) => {
                self.floats(op, item).change_sign(change, format, operands)
            }
            (Primitive::Pick, _) if !first.is_exact() => StateValue::POISON,
            (Primitive::Pick, _) => {
                let picked = usize::try_from(first.bits).ok().and_then(|n| operands[1..].get(n));
                picked.copied().unwrap_or(StateValue::POISON)
            }
            (Primitive::Gather(fields), _) => self.gather(fields, operands, kind),
            (Primitive::Freeze, _) => self.freeze(*first, op),
            (Primitive::Restrict(restriction), _) => {
                self.restrict(restriction, op, *first, item)?
            }
            (&Primitive::Load(access), _) => self.load(access, operands, op, item)?,
            (&Primitive::Store(access, stored), _) => {
                self.store(access, operands, &operands[operands.len() - 1], stored, op, item)?
            }
            (&Primitive::ComparePointers(predicate, space), _) => {
                Self::compare_pointers(predicate, space, [*first, operands[1]])
            }
            (&Primitive::CastPointer { from }, _) => {
                self.cast_pointer(*first, from, kind, item.work_item)
            }
            (&Primitive::Allocate { element_size, align }, _) => {
                self.allocate(*first, element_size, align, kind)?
            }
            (Primitive::StartLifetime, _) => self.start_lifetime(*first, item),
            (&Primitive::CopyBytes { spaces, may_overlap }, _) => {
                self.copy_bytes((spaces, may_overlap), operands, op, item)?
            }
            (&Primitive::SetBytes(space), _) => self.set_bytes(space, operands, op, item)?,
            (Primitive::NoteUpdate, _) => {
                self.state.updates.note(op.site, operands);
                StateValue::UNDEF
            }
            (Primitive::DependOnOrder, _) => StateValue { taint: Taint::ORDER, ..*first },
            (&Primitive::Dispatch(which), _) => {
                StateValue::exact(self.dispatch_value(which, item).into())
            }
            (Primitive::Instruction(function), _) => {
                self.instruction(&function.in_mode(self.mode), operands, kind)
            }
            (Primitive::GetMode, _) => StateValue::exact(self.mode.0.into()),
            (Primitive::Answer { .. } | Primitive::SnippetResult(_), _) if !first.is_exact() => {
                StateValue::UNDEF
            }
            (&Primitive::Answer { byte, is_shared }, _) => {
                let answers = (first.bits >> (64 * u32::from(is_shared))) as u64;
                self.answer(answers + u64::from(byte), op, item)?
            }
            (Primitive::InterruptHost, _) => return Err(Discard::Host),
            (&Primitive::SnippetResult(lowest), _) => self.snippet_result(lowest, kind, item.lane),
            (Primitive::FromInt(..) | Primitive::Sign(_), None) => StateValue::UNDEF,
            (&Primitive::Offset { index_width, scale, flags }, _) => {
                self.offset([first, &operands[1]], kind, index_width, scale, flags)
            }
            (Primitive::Select, _) => self.select(op, [first, &operands[1], &operands[2]], item),
            (
                Primitive::Across(_)
                | Primitive::Matrix(_)
                | Primitive::MatrixResult(_)
                | Primitive::Exec(_)
                | Primitive::Effect(_)
                | Primitive::Snippet(_)
                | Primitive::Fence(_)
                | Primitive::SignalBarrier
                | Primitive::Async(_)
                | Primitive::Sanitize(_)
                | Primitive::SetMode { .. }
                | Primitive::WaveBarrier,
                _,
            ) => {
                unreachable!("it takes all lanes together")
            }
        };
        Ok(self.as_executed(value))
    }

    fn floats(&mut self, op: &Op, item: WorkItem) -> Floats<'_> {
        Floats {
            rules: &self.rules,
            nondets: &mut self.state.nondets,
            choices: &mut self.state.choices,
            at: item.choice_point(op, self.request.strategy),
        }
    }

    /// A value that decides a branch or an address has to be known, and all that follows rests on
    /// it.
    #[inline(always)]
    pub(super) fn taint_control(
        &mut self,
        item: WorkItem,
        value: StateValue,
    ) -> Result<(), Discard> {
        self.state.choices.taint_control(item.work_item, value.taint);
        if value.is_exact() { Ok(()) } else { Err(Discard::UndefinedUse) }
    }

    #[inline(always)]
    fn select(&mut self, op: &Op, operands: [&StateValue; 3], item: WorkItem) -> StateValue {
        let [condition, then, otherwise] = operands;
        match condition.nondet {
            Nondet::None => *if condition.bits == 0 { otherwise } else { then },
            _ if operands.iter().any(|operand| operand.is_poison()) => StateValue::POISON,
            _ if then == otherwise => *then,
            _ => self.floats(op, item).either([*then, *otherwise], op.kind),
        }
    }

    fn gather(&mut self, fields: &[BitField], operands: &[StateValue], kind: Kind) -> StateValue {
        let mut all = KnownBits::new(0, 0);
        for (field, &operand) in fields.iter().zip(operands) {
            if operand.is_poison() {
                return StateValue::POISON;
            }
            let known = self.state.nondets.known(operand, field.operand_width);
            let placed = known.map(|bits| field.place(bits));
            all = KnownBits::new(all.bits | placed.bits, all.unknown | placed.unknown);
        }
        self.state.nondets.of_known(all, kind.bits())
    }

    fn restrict(
        &mut self,
        restriction: &Restriction,
        op: &Op,
        value: StateValue,
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        let is_kept = match (restriction, op.kind.format()) {
            (Restriction::Defined, _) if matches!(value.nondet, Nondet::Poison | Nondet::Undef) => {
                return Err(Discard::UndefinedUse);
            }
            (Restriction::True, _) => {
                self.taint_control(item, value)?;
                return if value.bits == 0 { Err(Discard::Unreachable) } else { Ok(value) };
            }
            (Restriction::Callee(known), _)
                if !(value.is_exact() && known.contains(&(value.bits as u64))) =>
            {
                return Err(Discard::UnknownCallee);
            }
            (Restriction::NoSignedZero, Some(format)) => {
                return Ok(self.floats(op, item).free_zero_sign(value, format));
            }
            (Restriction::NotIn(excluded), Some(format)) => {
                !self.floats(op, item).classes(value, format).intersects(*excluded)
            }
            (Restriction::Ranges(ranges), _) => {
                let from = |start: u128, to: u128| to.wrapping_sub(start) & mask(op.kind.bits());
                let is_within =
                    |&[start, end]: &[u128; 2]| from(start, value.bits) < from(start, end);
                matches!(value.nondet, Nondet::None | Nondet::OpaqueAddress)
                    && ranges.iter().any(is_within)
            }
            (Restriction::Aligned(align), _) => value.bits.is_multiple_of((*align).into()),
            _ => true,
        };
        Ok(if is_kept { value } else { StateValue::POISON })
    }

    fn dispatch_value(&self, which: DispatchValue, item: WorkItem) -> u32 {
        let launch = self.request.launch;
        match which {
            DispatchValue::ItemId(axis) => launch.local_id(item.wave, item.lane)[axis],
            DispatchValue::GroupId(axis) => launch.group_id(item.wave)[axis],
            DispatchValue::Wave => item.wave.index,
            DispatchValue::Lane => item.lane as u32,
        }
    }

    /// A fourth operand is the carry.
    fn instruction(
        &mut self,
        function: &LaneFunction,
        operands: &[StateValue],
        kind: Kind,
    ) -> StateValue {
        if operands.iter().any(|operand| operand.is_poison()) {
            return StateValue::POISON;
        }
        let bits = |n: usize| operands.get(n).map_or(0, |operand| operand.bits as u64);
        let call = |first: u128| {
            let result = function.call([first as u64, bits(1), bits(2)], bits(3) != 0);
            u128::from(result) & mask(kind.bits())
        };
        let (first, nondets) = (operands[0], &mut self.state.nondets);
        let known = match first.nondet {
            _ if !operands[1..].iter().all(|operand| operand.is_exact()) => {
                return StateValue::UNDEF;
            }
            Nondet::None => KnownBits::new(call(first.bits), 0),
            _ if !function.is_monotonic() => return StateValue::UNDEF,
            Nondet::Sign(format) | Nondet::Nan { format, .. } => {
                let [a, b] = [0, sign_bit(format)].map(|sign| call(first.bits ^ sign));
                KnownBits::new(a, a ^ b)
            }
            _ => match nondets.interval(first) {
                Some(Interval { format, ends }) if ends[0].signum() == ends[1].signum() => {
                    let [a, b] = ends.map(|end| call(format.encode(end).into()));
                    KnownBits::new(a, mask(128 - (a ^ b).leading_zeros()))
                }
                _ => return StateValue::UNDEF,
            },
        };
        // A NaN that comes out may be any, since llc folds these too.
        match kind.format().filter(|format| format.decode(known.bits as u64).is_nan()) {
            Some(format) => StateValue::nan(format, true),
            None => nondets.of_known(known, kind.bits()),
        }
    }
}
