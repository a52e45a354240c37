//! What attributes and metadata promise about a value, and what an input is used as.

use std::sync::Arc;

use super::{Body, ScalarRef};
use crate::languages::ir::{Attribute, Attributes, Flags, FloatClasses, Metadata};
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp};
use crate::semantics::interpreter::layout::{AddressSpace, is_wide};
use crate::semantics::interpreter::program::{LaneOp, Primitive, Restriction, ValueSlot};
use crate::semantics::interpreter::survey::InputRole;
use crate::support::bits::mask;

/// How many operations may lie between an input and the use that gives it a role.
const MAX_DISTANCE: u32 = 8;

impl Body<'_, '_> {
    fn restrict(&mut self, scalar: ScalarRef, restriction: Restriction) -> ScalarRef {
        self.emit(Primitive::Restrict(restriction), &[scalar], scalar.kind)
    }

    pub fn restrict_to_ranges(&mut self, scalar: ScalarRef, bounds: &[i128]) -> ScalarRef {
        let bits = |bound: i128| bound.cast_unsigned() & mask(scalar.kind.bits());
        let ranges: Arc<[_]> = bounds.as_chunks::<2>().0.iter().map(|r| r.map(bits)).collect();
        let Some(&[start, end]) = ranges.first() else { return scalar };
        self.mark(scalar, InputRole::Within { start: start as u64, end: end as u64 });
        self.restrict(scalar, Restriction::Ranges(ranges))
    }

    fn restrict_to_nonnull(&mut self, pointer: ScalarRef) -> ScalarRef {
        self.restrict(pointer, Restriction::Ranges([[1, 0]].into()))
    }

    pub fn restrict_by_attributes(
        &mut self,
        mut scalars: Vec<ScalarRef>,
        attributes: &Attributes,
    ) -> Vec<ScalarRef> {
        for scalar in &mut scalars {
            for attribute in &attributes.0 {
                *scalar = match attribute {
                    Attribute::Range(ty, bounds) if !is_wide(ty) => {
                        self.restrict_to_ranges(*scalar, bounds)
                    }
                    &Attribute::NoFpClass(classes) => {
                        self.restrict(*scalar, Restriction::NotIn(classes))
                    }
                    &Attribute::Align(bytes) => self.aligned(*scalar, bytes),
                    Attribute::Word(word) if word == "nonnull" => self.restrict_to_nonnull(*scalar),
                    Attribute::Applied { name, .. }
                        if name == "dereferenceable" && scalar.kind.bits() == 64 =>
                    {
                        let nonnull = self.restrict_to_nonnull(*scalar);
                        self.restrict(nonnull, Restriction::Defined)
                    }
                    _ => *scalar,
                };
            }
            if attributes.has("noundef") {
                self.restrict(*scalar, Restriction::Defined);
            }
        }
        scalars
    }

    pub fn restrict_by_metadata(
        &mut self,
        mut all: Vec<ScalarRef>,
        of: &Metadata,
    ) -> Vec<ScalarRef> {
        for scalar in &mut all {
            *scalar = self.restrict_to_ranges(*scalar, &of.integers("range"));
            if of.get("nonnull").is_some() {
                *scalar = self.restrict_to_nonnull(*scalar);
            }
            if of.get("noundef").is_some() {
                self.restrict(*scalar, Restriction::Defined);
            }
        }
        all
    }

    /// The fast-math flags of an instruction that only passes a float on, such as `select`.
    pub fn restrict_by_flags(&mut self, mut scalar: ScalarRef, flags: Flags) -> ScalarRef {
        if scalar.kind.format().is_none() {
            return scalar;
        }
        let flags = flags | self.implied_flags;
        let mut excluded = FloatClasses::empty();
        excluded.set(FloatClasses::NAN, flags.contains(Flags::NNAN));
        excluded.set(FloatClasses::INF, flags.contains(Flags::NINF));
        if !excluded.is_empty() {
            scalar = self.restrict(scalar, Restriction::NotIn(excluded));
        }
        if flags.contains(Flags::NSZ) {
            scalar = self.restrict(scalar, Restriction::NoSignedZero);
        }
        scalar
    }

    /// The pointer, or poison if it is not aligned.
    pub fn aligned(&mut self, pointer: ScalarRef, bytes: u64) -> ScalarRef {
        self.claim_alignment(bytes);
        self.restrict(pointer, Restriction::Aligned(bytes))
    }

    pub fn claim_alignment(&mut self, bytes: u64) {
        let largest = &mut self.builder.survey().alignment;
        *largest = bytes.max(*largest);
    }

    /// For values that are stored or returned. The upper bits of a pointer into local or private
    /// memory are set only in null, so the search has to try that.
    pub fn note_outputs(&mut self, scalars: &[ScalarRef]) {
        let is_narrow = |it: &ScalarRef| {
            matches!(it.kind.space(), Some(AddressSpace::Local | AddressSpace::Private))
        };
        self.builder.survey().inspects_pointers |= scalars.iter().any(is_narrow);
    }

    /// For an index or a shift amount.
    pub fn prefer_below(&mut self, scalar: ScalarRef, end: u64) {
        self.mark(scalar, InputRole::Within { start: 0, end });
    }

    /// Gives a role to the parameters and loads that a scalar comes from, if they have none yet.
    pub fn mark(&mut self, scalar: ScalarRef, role: InputRole) {
        self.mark_slot(scalar.slot, role, MAX_DISTANCE);
    }

    fn mark_slot(&mut self, slot: ValueSlot, role: InputRole, reach: u32) {
        let (ValueSlot::Register(register), Some(reach)) = (slot, reach.checked_sub(1)) else {
            return;
        };
        let Some(op) = self.producer(slot).cloned() else {
            let (is_entry, roles) = (self.is_entry(), &mut self.builder.program.parameter_roles);
            let own = roles.get_mut(register as usize).filter(|_| is_entry);
            own.filter(|own| **own == InputRole::Number).into_iter().for_each(|own| *own = role);
            return;
        };
        // Beside the upper half of the program counter, an input gives the lower half.
        let joins_halves = match &op.primitive {
            Primitive::Integer(integer) => matches!(integer.op, IntOp::Or),
            other => matches!(other, Primitive::Gather(_)),
        };
        if joins_halves && matches!(role, InputRole::Address(_)) && self.builder.survey().reads_pc {
            let role = InputRole::Address(AddressSpace::Low);
            return op.operands.iter().for_each(|&half| self.mark_slot(half, role, reach));
        }
        match (&op.primitive, role) {
            (Primitive::Load(_) | Primitive::Answer { .. }, _) => {
                self.builder.program.load_roles.entry(op.site).or_insert(role);
            }
            (Primitive::Gather(fields), InputRole::Descriptor { offset }) => {
                for (field, &operand) in fields.iter().zip(&op.operands) {
                    if let Some(offset) = (offset + field.to).checked_sub(field.from) {
                        self.mark_slot(operand, InputRole::Descriptor { offset }, reach);
                    }
                }
            }
            (Primitive::Select, _) => {
                op.operands[1..].iter().for_each(|&arm| self.mark_slot(arm, role, reach));
            }
            (Primitive::Integer(integer), _) => match (integer.op, role) {
                (IntOp::Resize(_), _) => self.mark_slot(op.operands[0], role, reach),
                (IntOp::Wrapping(OverflowingOp::Add), InputRole::Within { start, end })
                    if let Some(by) =
                        self.bits_of(ScalarRef { slot: op.operands[1], kind: op.kind }) =>
                {
                    let [start, end] = [start, end].map(|it| it.wrapping_sub(by as u64));
                    self.mark_slot(op.operands[0], InputRole::Within { start, end }, reach);
                }
                (IntOp::Wrapping(OverflowingOp::Add), InputRole::BufferOffset) => {
                    op.operands.iter().for_each(|&term| self.mark_slot(term, role, reach));
                }
                (
                    IntOp::Wrapping(OverflowingOp::Add) | IntOp::Or | IntOp::And,
                    InputRole::Address(_) | InputRole::BufferOffset,
                ) => {
                    self.mark_slot(op.operands[0], role, reach);
                }
                _ => {}
            },
            (Primitive::Offset { .. }, InputRole::Address(space))
                if space != AddressSpace::Flat =>
            {
                self.mark_slot(op.operands[0], role, reach);
            }
            (Primitive::Freeze | Primitive::Restrict(_), _)
            | (Primitive::CastPointer { .. }, InputRole::Callee { .. })
            | (Primitive::Across(LaneOp::Uniform | LaneOp::First), _) => {
                self.mark_slot(op.operands[0], role, reach)
            }
            _ => {}
        }
    }
}
