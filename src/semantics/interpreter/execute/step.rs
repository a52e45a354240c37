//! One operation, for each of a wave's work-items.

use super::wave::Wave;
use super::{Discarded, Run};
use crate::semantics::bits::{mask, ones};
use crate::semantics::emulator::LaneFunction;
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::{Moment, Why};
use crate::semantics::interpreter::floats::{Answer, Floats, Shortcut};
use crate::semantics::interpreter::integer::{IntOp, Integer};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{Action, DispatchValue, Field, Op, Restriction};
use crate::semantics::interpreter::value::{Doubt, Known, Origin, Value};
use crate::semantics::launch::WaveId;

/// A work-item, at some point of its run.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub wave: WaveId,
    pub lane: usize,
    pub work_item: u32,
    pub tick: u32,
}

impl Run<'_> {
    pub(super) fn for_lanes(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        self.state.operations += u64::from(lanes.count_ones());
        let rest = match op.action {
            Action::Across(across) => return self.across(wave, op, across, lanes),
            Action::Integer(Integer { op: IntOp::Div(_) | IntOp::Rem(_), .. }) => lanes,
            Action::Integer(integer) => self.on_exact_integers(wave, op, integer, lanes),
            Action::Float(ref float) => Shortcut::of(float, &self.program.rules)
                .map_or(lanes, |shortcut| self.on_exact_floats(wave, op, shortcut, lanes)),
            _ => lanes,
        };
        // The commonest actions get loops of their own, into which they are inlined.
        match op.action {
            Action::Load(access) => self
                .each(wave, op, rest, |run, operands, item| run.load(access, operands, op, item)),
            Action::Store(access, stored) => self.each(wave, op, rest, |run, operands, item| {
                run.store(access, operands, stored, item)
            }),
            _ => self.each(wave, op, rest, |run, operands, item| run.compute(op, operands, item)),
        }
    }

    #[inline(never)]
    fn each(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        lanes: u64,
        compute: impl Fn(&mut Self, &[Value], Item) -> Result<Value, Discard>,
    ) -> Result<(), Discarded> {
        let mut operands = std::mem::take(&mut self.state.operands);
        operands.resize(op.operands.len(), Value::UNDEF);
        for lane in ones(lanes) {
            wave.tick(lane);
            let (mut why, mut origin) = (Why::NONE, Origin::None);
            for (operand, &slot) in operands.iter_mut().zip(&op.operands) {
                let value = self.get(wave, slot, lane);
                why = self.state.choices.union(why, value.why);
                (*operand, origin) = (value, named_input(origin, value.origin, op, lane));
            }
            match compute(self, &operands, self.item(wave, lane)) {
                Ok(result) => {
                    let why = self.state.choices.union(result.why, why);
                    let origin = if result.origin == Origin::None { origin } else { result.origin };
                    wave.set(op.result, lane, Value { why, origin, ..result });
                }
                Err(reason) => self.discard(wave, 1 << lane, reason)?,
            }
        }
        operands.clear();
        self.state.operands = operands;
        Ok(())
    }

    /// The commonest step of all: no operand has a doubt or rests on a choice. Gives the lanes for
    /// which that is not so.
    fn on_exact_integers(&self, wave: &mut Wave, op: &Op, integer: Integer, lanes: u64) -> u64 {
        let mut rest = 0;
        for lane in ones(lanes) {
            let (mut bits, mut origin, mut is_settled) = ([0; 3], Origin::None, true);
            for (bits, &slot) in bits.iter_mut().zip(&op.operands) {
                let operand = self.get(wave, slot, lane);
                is_settled &= operand.is_exact() && operand.why == Why::NONE;
                (*bits, origin) = (operand.bits, named_input(origin, operand.origin, op, lane));
            }
            if is_settled {
                wave.tick(lane);
                wave.set(op.result, lane, Value { origin, ..integer.of_exact(bits) });
            } else {
                rest |= 1 << lane;
            }
        }
        rest
    }

    /// Gives the lanes for which the shortcut does not hold.
    fn on_exact_floats(&mut self, wave: &mut Wave, op: &Op, shortcut: Shortcut, lanes: u64) -> u64 {
        let (mut sheet, columns) =
            (std::mem::take(&mut self.state.sheet), lanes.count_ones() as usize);
        let (rows, mut rest) = (sheet.start(op.operands.len(), columns), 0);
        for (column, lane) in ones(lanes).enumerate() {
            let mut result = Value::exact(0);
            for (row, &slot) in op.operands.iter().enumerate() {
                let operand = self.get(wave, slot, lane);
                rows[row * columns + column] = operand.bits as u64;
                rest |= u64::from(!operand.is_exact()) << lane;
                result.why = self.state.choices.union(result.why, operand.why);
                result.origin = named_input(result.origin, operand.origin, op, lane);
            }
            wave.set(op.result, lane, result);
        }
        shortcut.apply(&mut sheet);
        for (column, lane) in ones(lanes).enumerate() {
            match sheet.answer(column) {
                _ if rest >> lane & 1 == 1 => {}
                Answer::Unusual => rest |= 1 << lane,
                Answer::Agreed(bits) => {
                    wave.tick(lane);
                    wave.register(op.result, lane).bits = bits.into();
                }
                Answer::Disputed => {
                    wave.tick(lane);
                    let mut floats = self.floats(op, self.item(wave, lane));
                    let chosen = floats.choose_form(&shortcut, sheet.results(column));
                    let result = wave.register(op.result, lane);
                    let why = self.state.choices.union(chosen.why, result.why);
                    *result = Value { why, origin: result.origin, ..chosen };
                }
            }
        }
        self.state.sheet = sheet;
        rest
    }

    fn compute(&mut self, op: &Op, operands: &[Value], item: Item) -> Result<Value, Discard> {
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
            (Action::Select, _) => self.select(op, operands, item),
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
            (&Action::Offset { index_width, scale, flags }, _) => {
                self.offset([*first, operands[1]], kind, index_width, scale, flags)
            }
            (&Action::ComparePointers(predicate, space), _) => {
                Self::compare_pointers(predicate, space, [*first, operands[1]])
            }
            (&Action::CastPointer { from }, _) => self.cast_pointer(*first, from, kind),
            (&Action::Allocate { element_size, align }, _) => {
                self.allocate(*first, element_size, align, kind)?
            }
            (Action::StartLifetime, _) => self.start_lifetime(*first, item),
            (&Action::CopyBytes(spaces), _) => self.copy_bytes(spaces, operands, item)?,
            (&Action::SetBytes(space), _) => self.set_bytes(space, operands, item)?,
            (Action::NoteUpdate, _) => {
                self.state.updates.note(op.site, operands);
                Value::UNDEF
            }
            (Action::DependOnOrder, _) => Value { why: Why::ORDER, ..*first },
            (&Action::Dispatch(which), _) => Value::exact(self.dispatch_value(which, item).into()),
            (Action::Instruction(function), _) => instruction(function, operands, kind),
            (Action::FromInt(..) | Action::Sign(_), None) => Value::UNDEF,
            (Action::Across(_) | Action::Load(_) | Action::Store(..), _) => {
                unreachable!("these have loops of their own")
            }
        })
    }

    fn floats(&mut self, op: &Op, item: Item) -> Floats<'_> {
        let Item { work_item, tick, .. } = item;
        Floats {
            rules: &self.program.rules,
            doubts: &mut self.state.doubts,
            choices: &mut self.state.choices,
            at: Moment { work_item, tick, site: op.site, strategy: self.request.strategy },
        }
    }

    /// A value that decides a branch or an address has to be known, and all that follows rests on
    /// it.
    pub(super) fn steer(&mut self, item: Item, value: Value) -> Result<(), Discard> {
        self.state.choices.steer(item.work_item, value.why);
        if value.is_exact() { Ok(()) } else { Err(Discard::UndefinedUse) }
    }

    fn select(&mut self, op: &Op, operands: &[Value], item: Item) -> Value {
        let (condition, arms) = (operands[0], [operands[1], operands[2]]);
        match condition.doubt {
            Doubt::None => arms[usize::from(condition.bits == 0)],
            _ if operands.iter().any(|operand| operand.is_poison()) => Value::POISON,
            _ if arms[0] == arms[1] => arms[0],
            _ => self.floats(op, item).either(arms, op.kind),
        }
    }

    fn gather(&mut self, fields: &[Field], operands: &[Value], kind: Kind) -> Value {
        if operands.iter().any(|operand| operand.is_poison()) {
            return Value::POISON;
        }
        let mut all = Known::new(0, 0);
        for (field, &operand) in fields.iter().zip(operands) {
            let known = self.state.doubts.known(operand, field.operand_width);
            let placed = known.map(|bits| (bits >> field.from & mask(field.width)) << field.to);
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

/// Which of its operands' inputs a number names. Lanes take turns between the first and the last,
/// so that the search aims through each.
#[inline]
fn named_input(so_far: Origin, next: Origin, op: &Op, lane: usize) -> Origin {
    let is_candidate = matches!(next, Origin::Input(_)) && op.kind.space().is_none();
    if is_candidate && (so_far == Origin::None || lane % 4 == 3) { next } else { so_far }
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
