//! What an operation computes for one work-item.

use super::Run;
use crate::semantics::emulator::LaneFunction;
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{Moment, Strategy, Why};
use crate::semantics::interpreter::floats::Floats;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{Action, DispatchValue, Field, Op, Restriction};
use crate::semantics::interpreter::value::{Doubt, Known, Value};
use crate::semantics::launch::WaveId;
use crate::support::bits::mask;

/// A work-item, at some point of its run.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub wave: WaveId,
    pub lane: usize,
    pub work_item: u32,
    pub tick: u32,
}

impl Item {
    pub fn moment<'s>(self, op: &Op, strategy: Strategy<'s>) -> Moment<'s> {
        Moment { work_item: self.work_item, tick: self.tick, site: op.site, strategy }
    }
}

impl Run<'_> {
    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        op: &Op,
        operands: &[Value],
        item: Item,
    ) -> Result<Value, Discard> {
        let (first, kind) = (operands.first().unwrap_or(&Value::UNDEF), op.kind);
        Ok(match (&op.action, kind.format()) {
            (Action::Integer(integer), _) => integer.apply(operands, &mut self.state.doubts)?,
            (Action::Float(float), _) => self.floats(op, item).apply(float, operands),
            (&Action::Regroup(step), _) => self.floats(op, item).regroup(step, operands, kind),
            (&Action::FromInt(sign, width), Some(to)) => {
                self.floats(op, item).of_integer(*first, sign, width, to)
            }
            (&Action::FloatCompare(predicate, format, flags), _) => {
                self.floats(op, item).compare(predicate, format, flags, operands)
            }
            (&Action::IsClass(format, classes), _) => {
                self.floats(op, item).is_class(*first, format, classes)
            }
            (&Action::Sign(change), Some(format)) => {
                self.floats(op, item).change_sign(change, format, operands)
            }
            (Action::Pick, _) if !first.is_exact() => Value::POISON,
            (Action::Pick, _) => {
                let picked = usize::try_from(first.bits).ok().and_then(|n| operands[1..].get(n));
                picked.copied().unwrap_or(Value::POISON)
            }
            (Action::Gather(fields), _) => self.gather(fields, operands, kind),
            // Whichever value it picks, nobody can tell that from `undef` by one use.
            (Action::Freeze, _) => {
                if first.is_poison() {
                    Value::UNDEF
                } else {
                    *first
                }
            }
            (Action::Restrict(restriction), _) => self.restrict(restriction, op, *first, item)?,
            (&Action::Load(access), _) => self.load(access, operands, op, item)?,
            (&Action::Store(access, stored), _) => {
                self.store(access, operands, &operands[operands.len() - 1], stored, op, item)?
            }
            (&Action::ComparePointers(predicate, space), _) => {
                Self::compare_pointers(predicate, space, [*first, operands[1]])
            }
            (&Action::CastPointer { from }, _) => self.cast_pointer(*first, from, kind),
            (&Action::Allocate { element_size, align }, _) => {
                self.allocate(*first, element_size, align, kind)?
            }
            (Action::StartLifetime, _) => self.start_lifetime(*first, item),
            (&Action::CopyBytes(spaces), _) => self.copy_bytes(spaces, operands, op, item)?,
            (&Action::SetBytes(space), _) => self.set_bytes(space, operands, op, item)?,
            (Action::NoteUpdate, _) => {
                self.state.updates.note(op.site, operands);
                Value::UNDEF
            }
            (Action::DependOnOrder, _) => Value { why: Why::ORDER, ..*first },
            (&Action::Dispatch(which), _) => Value::exact(self.dispatch_value(which, item).into()),
            (Action::Instruction(function), _) => instruction(function, operands, kind),
            (Action::FromInt(..) | Action::Sign(_), None) => Value::UNDEF,
            (Action::Across(_) | Action::Offset { .. } | Action::Select, _) => {
                unreachable!("these have loops of their own")
            }
        })
    }

    fn floats(&mut self, op: &Op, item: Item) -> Floats<'_> {
        Floats {
            rules: &self.program.rules,
            doubts: &mut self.state.doubts,
            choices: &mut self.state.choices,
            at: item.moment(op, self.request.strategy),
        }
    }

    /// A value that decides a branch or an address has to be known, and all that follows rests on
    /// it.
    #[inline(always)]
    pub(super) fn steer(&mut self, item: Item, value: Value) -> Result<(), Discard> {
        self.state.choices.steer(item.work_item, value.why);
        if value.is_exact() { Ok(()) } else { Err(Discard::UndefinedUse) }
    }

    #[inline(always)]
    pub(super) fn select(&mut self, op: &Op, operands: [&Value; 3], item: Item) -> Value {
        let [condition, then, otherwise] = operands;
        match condition.doubt {
            Doubt::None => *if condition.bits == 0 { otherwise } else { then },
            _ if operands.iter().any(|operand| operand.is_poison()) => Value::POISON,
            _ if then == otherwise => *then,
            _ => self.floats(op, item).either([*then, *otherwise], op.kind),
        }
    }

    fn gather(&mut self, fields: &[Field], operands: &[Value], kind: Kind) -> Value {
        let mut all = Known::new(0, 0);
        for (field, &operand) in fields.iter().zip(operands) {
            if operand.is_poison() {
                return Value::POISON;
            }
            let known = self.state.doubts.known(operand, field.operand_width);
            let placed = known.map(|bits| field.place(bits));
            all = Known::new(all.bits | placed.bits, all.unknown | placed.unknown);
        }
        self.state.doubts.of_known(all, kind.bits())
    }

    fn restrict(
        &mut self,
        restriction: &Restriction,
        op: &Op,
        value: Value,
        item: Item,
    ) -> Result<Value, Discard> {
        let is_kept = match (restriction, op.kind.format()) {
            (Restriction::Defined, _) if matches!(value.doubt, Doubt::Poison | Doubt::Undef) => {
                return Err(Discard::UndefinedUse);
            }
            (Restriction::True, _) => {
                self.steer(item, value)?;
                return if value.bits == 0 { Err(Discard::Unreachable) } else { Ok(value) };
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
                matches!(value.doubt, Doubt::None | Doubt::Hidden) && ranges.iter().any(is_within)
            }
            (Restriction::Aligned(align), _) => value.bits.is_multiple_of((*align).into()),
            _ => true,
        };
        Ok(if is_kept { value } else { Value::POISON })
    }

    fn dispatch_value(&self, which: DispatchValue, item: Item) -> u32 {
        let launch = self.request.launch;
        match which {
            DispatchValue::ItemId(axis) => launch.local_id(item.wave, item.lane)[axis],
            DispatchValue::GroupId(axis) => launch.group_id(item.wave)[axis],
            DispatchValue::Lane => item.lane as u32,
        }
    }
}

/// A fourth operand is the carry. A NaN that comes out may be any, since llc folds these too.
fn instruction(function: &LaneFunction, operands: &[Value], kind: Kind) -> Value {
    if !operands.iter().all(|operand| operand.is_exact()) {
        let has_poison = operands.iter().any(|operand| operand.is_poison());
        return if has_poison { Value::POISON } else { Value::UNDEF };
    }
    let bits = |n: usize| operands.get(n).map_or(0, |operand| operand.bits as u64);
    let (result, _) = function.call([bits(0), bits(1), bits(2)], bits(3) != 0);
    let bits = u128::from(result) & mask(kind.bits());
    match kind.format().filter(|format| format.decode(result).is_nan()) {
        Some(format) => Value::nan(format, true),
        None => Value::exact(bits),
    }
}
