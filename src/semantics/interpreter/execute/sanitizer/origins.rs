//! Follows undefined values from where they arise to where they are used.
//!
//! This is MemorySanitizer's origin tracking (Stepanov and Serebryany, 2015). The interpreter knows
//! which bits are undefined, and a value's taint names one origin of those. A value that is open
//! for no fault of the kernel's, such as an approximation, is replaced by one that is legal.

use rustc_hash::FxHashMap;

use crate::languages::ir::{Flags, Type};
use crate::semantics::interpreter::IrForm;
use crate::semantics::interpreter::choices::Taint;
use crate::semantics::interpreter::execute::Executor;
use crate::semantics::interpreter::execute::access::ResolvedAccess;
use crate::semantics::interpreter::execute::wave::IrWave;
use crate::semantics::interpreter::faults::{
    BadOperands, ExecutionPoint, Pointee, SanitizerFault, ValueUse,
};
use crate::semantics::interpreter::integer::{IntOp, Integer, OverflowingOp};
use crate::semantics::interpreter::layout::{self, AddressSpace};
use crate::semantics::interpreter::program::{AccessMode, AddressForm, Op, Primitive, ValueSlot};
use crate::semantics::interpreter::value::{Interval, Nondet, Provenance, StateValue};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::{ones, sign_extend};

/// Beyond this many, a line reuses its last one.
const MAX_ORIGINS: usize = 1 << 20;
/// A loop that rests on an undefined value may never end, so its lanes are stopped after these.
const MAX_UNDEFINED_BRANCHES: u32 = 1 << 14;

#[derive(Clone, Copy)]
enum OriginKind {
    Unset(Address, Provenance),
    Operation(BadOperands),
}

#[derive(Default)]
pub(super) struct Origins {
    /// A taint's number is twice that of its origin, counted from one, and odd once the value has
    /// been computed with.
    all: Vec<(OriginKind, ExecutionPoint)>,
    last_by_line: FxHashMap<u32, Taint>,
    undefined_branches: u32,
}

impl Origins {
    /// It follows from a fault that has been reported.
    pub fn meaningless() -> StateValue {
        StateValue { taint: Taint::numbered(0), ..StateValue::UNDEF }
    }

    fn add(&mut self, kind: OriginKind, at: ExecutionPoint) -> Taint {
        let last = self.last_by_line.entry(at.line).or_default();
        if self.all.len() < MAX_ORIGINS || *last == Taint::NONE {
            self.all.push((kind, at));
            *last = Taint::numbered(2 * self.all.len());
        }
        *last
    }

    fn of(&self, value: StateValue) -> Option<(OriginKind, ExecutionPoint)> {
        self.all.get((value.taint.number()? / 2).checked_sub(1)?).copied()
    }
}

fn is_only_copied(value: StateValue) -> bool {
    value.taint.number().is_none_or(|number| number % 2 == 0)
}

/// Whether a scalar that a copy of a whole object needs starts at this offset. An array may be
/// only partly in use, and clang spells some padding as bytes.
fn starts_field(ty: &Type, offset: u64) -> bool {
    match ty {
        Type::Array(_, element) => **element != Type::Int(8) && starts_field(element, offset),
        Type::Struct { .. } | Type::Vector(..) => layout::members(ty).any(|(member, bits)| {
            offset.checked_sub(bits / 8).is_some_and(|within| starts_field(member, within))
        }),
        _ => offset == 0,
    }
}

impl Executor<'_> {
    /// Leaves each of these lanes with an exact result, or with one that names its origin.
    #[inline(never)]
    pub(super) fn settle(&mut self, wave: &mut IrWave, op: &Op, lanes: u64) {
        for lane in ones(lanes) {
            let value = self.get(wave, ValueSlot::Register(op.result), lane);
            let origin = match (value.nondet, value.taint.number()) {
                (Nondet::Expression(_), _) => continue,
                (Nondet::None, _) => None,
                // LangRef, "freeze": this is how a program says that any value will do.
                _ if matches!(op.primitive, Primitive::Freeze) && !self.is_unset(value) => None,
                (_, Some(number)) => Some(Taint::numbered(number | usize::from(self.computes(op)))),
                (_, None) => self.new_origin(wave, op, lane, value),
            };
            let settled = match (origin, self.state.nondets.interval(value)) {
                (Some(taint), None) => StateValue { taint, ..value },
                (Some(taint), Some(_)) => StateValue { taint, ..StateValue::UNDEF },
                (None, None) => StateValue { taint: Taint::NONE, nondet: Nondet::None, ..value },
                (None, Some(Interval { format, ends: [low, high] })) => {
                    StateValue::exact(format.encode(format.round(low.midpoint(high))).into())
                }
            };
            wave.set(op.result, lane, settled);
        }
    }

    fn is_unset(&self, value: StateValue) -> bool {
        matches!(self.state.sanitizer.origins.of(value), Some((OriginKind::Unset(..), _)))
    }

    /// As opposed to moving bits about. The optimiser moves a struct's fields by shifts and masks.
    fn computes(&self, op: &Op) -> bool {
        use {IntOp::*, Primitive::*};
        match op.primitive {
            Load(_) | Gather(_) | Freeze | Select | Pick | Across(_) => false,
            Integer(integer)
                if matches!(integer.op, And | Or | Shr(_) | Wrapping(OverflowingOp::Shl)) =>
            {
                self.program.sanitized() == Some(IrForm::AsWritten)
            }
            _ => true,
        }
    }

    /// Of a result that is not exact, though none of its operands has an origin.
    fn new_origin(
        &mut self,
        wave: &IrWave,
        op: &Op,
        lane: usize,
        value: StateValue,
    ) -> Option<Taint> {
        let kind = match op.primitive {
            Primitive::Load(mode) if matches!(value.nondet, Nondet::Undef | Nondet::Bits(_)) => {
                let target = self.target_of(wave, op, mode, lane)?;
                OriginKind::Unset(target.address, target.provenance)
            }
            _ if value.is_poison() => OriginKind::Operation(self.bad_operands(wave, op, lane)?),
            _ => return None,
        };
        Some(self.state.sanitizer.origins.add(kind, wave.point(1 << lane, op.line)))
    }

    fn bad_operands(&self, wave: &IrWave, op: &Op, lane: usize) -> Option<BadOperands> {
        let mut operands = op.operands.iter().map(|&slot| self.get(wave, slot, lane));
        if operands.clone().any(|operand| !operand.is_exact()) {
            return None;
        }
        let [a, b] = [(); 2].map(|()| operands.next().map_or(0, |operand| operand.bits));
        Some(match op.primitive {
            Primitive::Integer(integer) => integer.bad_operands([a, b]),
            Primitive::Float(_) if op.kind.format().is_none() => {
                BadOperands::Conversion(op.kind.bits())
            }
            Primitive::Float(_) | Primitive::FloatCompare(..) | Primitive::Restrict(_) => {
                BadOperands::FastMath
            }
            Primitive::Pick => BadOperands::VectorIndex(sign_extend(a, 32)),
            _ => return None,
        })
    }

    fn report_use(&mut self, value: StateValue, used: (ValueUse, ExecutionPoint)) {
        let fault = match self.state.sanitizer.origins.of(value) {
            Some((OriginKind::Unset(address, provenance), read)) => {
                let pointee = Some(self.pointee(provenance, address));
                SanitizerFault::Uninitialised { pointee, read, used }
            }
            Some((OriginKind::Operation(operands), at)) => {
                SanitizerFault::Arithmetic { operands, at, used: Some(used) }
            }
            None if value.taint.number().is_some() => return,
            None => SanitizerFault::Uninitialised { pointee: None, read: used.1, used },
        };
        self.state.sanitizer.report(fault);
    }

    pub(super) fn report_undefined_operand(
        &mut self,
        wave: &IrWave,
        op: &Op,
        lane: usize,
        used: ValueUse,
    ) {
        let mut operands = op.operands.iter().map(|&slot| self.get(wave, slot, lane));
        if let Some(value) = operands.find(|operand| !operand.is_exact()) {
            self.report_use(value, (used, wave.point(1 << lane, op.line)));
        }
    }

    pub(super) fn report_division(&mut self, wave: &IrWave, op: &Op, lane: usize) {
        let Some(operands) = self.bad_operands(wave, op, lane) else {
            return self.report_undefined_operand(wave, op, lane, ValueUse::Division);
        };
        let at = wave.point(1 << lane, op.line);
        self.state.sanitizer.report(SanitizerFault::Arithmetic { operands, at, used: None });
    }

    /// The lanes go on by the bits that the value happens to have.
    #[inline(always)]
    pub(in super::super) fn check_branch(
        &mut self,
        wave: &mut IrWave,
        slot: ValueSlot,
        lanes: u64,
        line: u32,
    ) {
        let unusual = lanes & !wave.register(self.constants, slot).exact();
        for lane in ones(unusual) {
            let value = self.get(wave, slot, lane);
            if !value.is_exact() {
                self.report_use(value, (ValueUse::Branch, wave.point(1 << lane, line)));
                let sanitizer = &mut self.state.sanitizer;
                sanitizer.origins.undefined_branches += 1;
                if sanitizer.origins.undefined_branches > MAX_UNDEFINED_BRANCHES {
                    wave.stop(1 << lane);
                    sanitizer.has_missed_barrier = true;
                }
            }
        }
    }

    /// Before the store. What a work-item keeps to itself, or only stages in LDS, is followed on.
    pub(super) fn check_store(&mut self, wave: &IrWave, op: &Op, mode: AccessMode, lanes: u64) {
        let slot = op.operands[op.operands.len() - 1];
        if mode.addressing == AddressForm::Pointer(AddressSpace::Private) {
            return;
        }
        for lane in ones(lanes & !wave.register(self.constants, slot).plain()) {
            let value = self.get(wave, slot, lane);
            let Some((origin, _)) = self.state.sanitizer.origins.of(value) else { continue };
            let Some(ResolvedAccess { address, .. }) = self.target_of(wave, op, mode, lane) else {
                continue;
            };
            let is_partly_set = matches!(value.nondet, Nondet::Bits(_));
            // No struct starts with padding.
            let may_be_padding = is_partly_set
                || (self.program.sanitized() == Some(IrForm::Optimised)
                    && mode.instruction.is_none());
            let is_used = match (origin, address.space()) {
                (_, Space::Private { .. }) => false,
                (OriginKind::Operation(_), _) => true,
                // This is how a bit-field is set.
                (OriginKind::Unset(read, _), _) if read == address && is_partly_set => false,
                (_, space) if is_only_copied(value) => space == Space::Global && !may_be_padding,
                _ => true,
            };
            if is_used {
                self.report_use(value, (ValueUse::Store, wave.point(1 << lane, op.line)));
            }
        }
    }

    /// For a piece of a `memcpy` that is not exact.
    #[cold]
    pub(in super::super) fn check_copy(
        &mut self,
        [to, from]: [ResolvedAccess; 2],
        is_first: bool,
        value: StateValue,
    ) {
        if to.address.space() != Space::Global || matches!(value.nondet, Nondet::Bits(_)) {
            return;
        }
        let at = ExecutionPoint { work_item: to.accessor.work_item, line: to.accessor.line };
        if !is_only_copied(value) || value.is_poison() {
            if self.state.sanitizer.origins.of(value).is_some() {
                self.report_use(value, (ValueUse::Store, at));
            }
            return;
        }
        let pointee = self.pointee(from.provenance, from.address);
        let is_field = matches!(&pointee, Pointee::Object { object, offset, .. }
            if starts_field(&object.ty, offset.cast_unsigned()));
        if (is_first || is_field) && value != Origins::meaningless() {
            let (pointee, used) = (Some(pointee), (ValueUse::Store, at));
            self.state.sanitizer.report(SanitizerFault::Uninitialised { pointee, read: at, used });
        }
    }
}

impl Integer {
    /// Why it is poison or undefined for these.
    fn bad_operands(self, operands: [u128; 2]) -> BadOperands {
        let is_unsigned = self.flags.contains(Flags::NUW) && !self.flags.contains(Flags::NSW);
        let width = self.width;
        let [a, b] =
            operands.map(|it| if is_unsigned { it.cast_signed() } else { sign_extend(it, width) });
        let operator = match self.op {
            IntOp::Wrapping(OverflowingOp::Shl) | IntOp::Shr(_) if operands[1] >= width.into() => {
                return BadOperands::Shift { amount: b, width };
            }
            IntOp::Div(_) | IntOp::Rem(_) if b == 0 => return BadOperands::ZeroDivisor(a),
            IntOp::Wrapping(OverflowingOp::Add) => "+",
            IntOp::Wrapping(OverflowingOp::Sub) => "-",
            IntOp::Wrapping(OverflowingOp::Mul) => "*",
            IntOp::Wrapping(OverflowingOp::Shl) => "<<",
            IntOp::Div(_) if b == -1 => "/",
            IntOp::Rem(_) => "%",
            _ => return BadOperands::BrokenFlag(a),
        };
        BadOperands::Overflow { a, operator, b, width }
    }
}
