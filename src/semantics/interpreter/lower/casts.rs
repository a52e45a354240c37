//! Conversions between types.

use super::calls::Intrinsic;
use super::instructions::Qualifiers;
use super::{Body, Lowered, ScalarRef, malformed};
use crate::languages::ir::{CastOp, Flags, IntPredicate, Operand, Type};
use crate::semantics::Unmodelled;
use crate::semantics::address::SCRATCH_BASE;
use crate::semantics::interpreter::floats::MathFunction;
use crate::semantics::interpreter::integer::{IntOp, Sign};
use crate::semantics::interpreter::layout::{AddressSpace, FAT_POINTER, Kind, parts};
use crate::semantics::interpreter::program::{BitField, Primitive, ValueProbe};
use crate::semantics::interpreter::survey::InputRole;

impl Body<'_, '_> {
    pub fn cast(
        &mut self,
        op: CastOp,
        operand: &Operand,
        to: &Type,
        with: Qualifiers,
    ) -> Lowered<Vec<ScalarRef>> {
        if op == CastOp::BitCast {
            let (scalars, parts) = (self.operand(operand)?, parts(to)?);
            return self.reinterpret(&scalars, parts.iter().map(|part| part.kind));
        }
        if [to, &operand.ty].map(Type::element).contains(&&FAT_POINTER) {
            return self.cast_fat_pointer(op, operand, to);
        }
        let to = Kind::of(to.element())?;
        self.map([operand], |body, [from]| body.convert(op, from, to, with))
    }

    fn convert(
        &mut self,
        op: CastOp,
        from: ScalarRef,
        to: Kind,
        with: Qualifiers,
    ) -> Lowered<ScalarRef> {
        let is_signed = matches!(op, CastOp::SExt | CastOp::FpToSi | CastOp::SiToFp);
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::BitCast => {
                Ok(self.flagged(IntOp::Resize(sign), with.flags, &[from], to))
            }
            CastOp::FpTrunc | CastOp::FpExt => self.convert_float(from, to, with),
            CastOp::FpToUi | CastOp::FpToSi => {
                self.float_to_integer(MathFunction::Whole(f64::trunc), from, sign, to, false)
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                let format = to.format().ok_or_else(malformed)?;
                self.probe(ValueProbe::Rounding { from: from.kind, to: format }, &[from]);
                let checked = match with.flags.is_empty() {
                    true => from,
                    false => self.flagged(IntOp::Resize(sign), with.flags, &[from], from.kind),
                };
                let float = self.emit(Primitive::FromInt(sign, from.kind.bits()), &[checked], to);
                Ok(self.restrict_by_flags(float, self.implied_flags & Flags::NSZ))
            }
            CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr | CastOp::AddrSpaceCast => {
                Ok(self.cast_pointer(from, to))
            }
        }
    }

    pub fn cast_pointer(&mut self, from: ScalarRef, to: Kind) -> ScalarRef {
        match (from.kind.space(), to.space()) {
            (None, Some(AddressSpace::Resource)) => {
                self.mark(from, InputRole::Descriptor { offset: 0 })
            }
            (None, Some(space)) => self.mark(from, InputRole::Address(space)),
            (Some(AddressSpace::Flat), Some(space)) => self.mark(from, InputRole::Address(space)),
            _ => {}
        }
        self.builder.survey().computes_addresses |= from.kind.space().is_none();
        self.builder.survey().inspects_pointers |= from.kind.space().is_some();
        self.emit(Primitive::CastPointer { from: from.kind }, &[from], to)
    }

    /// Where scratch is globally addressable, only the top bits tell its aperture. CDNA5 10.2.1.
    pub fn is_in_scratch(&mut self, call: &Intrinsic) -> Lowered<ScalarRef> {
        let (pointer, bits) = (self.single(call.first::<1>()?[0])?, Kind::Int(64));
        let both = [self.cast_pointer(pointer, bits), self.number(SCRATCH_BASE.into(), bits)];
        let pair = both.map(|it| self.with_number(IntOp::Shr(Sign::Unsigned), it, 58));
        Ok(self.compare(IntPredicate::Eq, Flags::empty(), pair))
    }

    /// AMDGPUUsage, "Buffer Fat Pointer": a resource becomes one with an offset of zero.
    fn cast_fat_pointer(
        &mut self,
        op: CastOp,
        from: &Operand,
        to: &Type,
    ) -> Lowered<Vec<ScalarRef>> {
        if (op, from.ty.element()) != (CastOp::AddrSpaceCast, &Type::Pointer(8)) {
            return Err(Unmodelled::new(format!("`{op}` from `{}` to `{to}`", from.ty)));
        }
        let zero = self.number(0, Kind::Int(32));
        Ok(self.operand(from)?.into_iter().flat_map(|resource| [resource, zero]).collect())
    }

    /// The same bits, lowest first, cut into scalars of other widths.
    pub fn reinterpret(
        &mut self,
        scalars: &[ScalarRef],
        kinds: impl IntoIterator<Item = Kind>,
    ) -> Lowered<Vec<ScalarRef>> {
        self.slice(scalars, 0, kinds)
    }

    /// Likewise, from this bit on.
    pub fn slice(
        &mut self,
        scalars: &[ScalarRef],
        mut from: u32,
        kinds: impl IntoIterator<Item = Kind>,
    ) -> Lowered<Vec<ScalarRef>> {
        let (mut next, mut results) = (0, Vec::new());
        while let Some(skipped) = scalars.get(next).filter(|it| it.kind.bits() <= from) {
            (next, from) = (next + 1, from - skipped.kind.bits());
        }
        for kind in kinds {
            let (mut operands, mut fields, mut to) = (Vec::new(), Vec::new(), 0);
            while to < kind.bits() {
                let operand = *scalars.get(next).ok_or_else(malformed)?;
                let operand_width = operand.kind.bits();
                let width = (operand_width - from).min(kind.bits() - to);
                operands.push(operand);
                fields.push(BitField { operand_width, from, width, to });
                (to, from) = (to + width, (from + width) % operand_width);
                next += usize::from(from == 0);
            }
            results.push(match operands[..] {
                [whole] if whole.kind.bits() == kind.bits() => whole.retyped(kind),
                _ => self.emit(Primitive::Gather(fields.into()), &operands, kind),
            });
        }
        Ok(results)
    }

    /// All the bits as one scalar.
    pub fn joined(&mut self, scalars: &[ScalarRef], kind: Kind) -> Lowered<ScalarRef> {
        Ok(self.reinterpret(scalars, [kind])?[0])
    }
}
