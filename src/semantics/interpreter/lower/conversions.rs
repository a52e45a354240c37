//! The intrinsics that convert small floats. Each element is an operation of its own.
//!
//! Their arguments are the values, a seed and a scale, and then the indices of the parts that are
//! read and written. The old value of a result that is written in part comes first, except in the
//! conversions to fp8 and bf8 without a scale, where it comes before the index.

use super::calls::Intrinsic;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::LaneFunction;
use crate::isa::alu::{ScaleSelection, ValueType};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::layout::{self, Kind, parts};
use crate::semantics::interpreter::program::Primitive;

fn kind_of(value: ValueType) -> Kind {
    value.format().map_or(Kind::Int(value.bits()), Kind::Float)
}

/// The lowest bit of the part that an argument picks, if there is a choice.
fn picked(call: &Intrinsic, index: usize, bits: u32) -> Lowered<u32> {
    Ok(if bits < 32 { call.immediate(index)? as u32 % (32 / bits) * bits } else { 0 })
}

impl Body<'_, '_> {
    pub fn conversion_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let setting = self.builder.setting;
        let Some((function, layout)) =
            LaneFunction::of_conversion(name, setting.chip, setting.mode)
        else {
            return Ok(None);
        };
        let ([from, seed, scale, _], to) = function.types();
        let (source_bits, result_bits) = (layout.source_bits(from), layout.result_bits(to));
        let is_partial = u64::from(result_bits) < layout::bits(call.result);
        let starts_with_old = is_partial && (scale != ValueType::Flag || to.format().is_some());
        let mut positions = usize::from(starts_with_old)..;
        let mut next = |body: &mut Self| {
            let argument = positions.next().and_then(|it| call.arguments.get(it));
            body.operand(argument.ok_or_else(malformed)?)
        };
        let values = (0..layout.operands).map(|_| next(self)).collect::<Lowered<Vec<_>>>()?;
        let mut others = [self.number(0, Kind::Int(32)); 2];
        for (other, _) in others.iter_mut().zip([seed, scale]).filter(|it| it.1 != ValueType::Flag)
        {
            *other = *next(self)?.first().ok_or_else(malformed)?;
        }
        let old = match is_partial {
            true if starts_with_old => self.operand(call.first::<1>()?[0])?,
            true => next(self)?,
            false => Vec::new(),
        };
        if let ValueType::Bits(_) = scale {
            let selection = ScaleSelection::new(from.bits(), call.immediate(2)?);
            let unknown = || Unmodelled::new(format!("this form of `llvm.amdgcn.{name}`"));
            others[1] = self.selected_scale(others[1], selection.ok_or_else(unknown)?);
        }
        let has_choice = from.format().is_none() && positions.start < call.arguments.len();
        let start = if has_choice { picked(call, positions.start, source_bits)? } else { 0 };
        let mut elements = Vec::new();
        for element in 0..layout.count.into() {
            let (operand, index) = layout.source_of(element);
            let value =
                self.slice(&values[operand], start + index * from.bits(), [kind_of(from)])?;
            let primitive =
                Primitive::Instruction(function.with_immediate(layout.random_of(element)));
            elements.push(self.emit(primitive, &[value[0], others[0], others[1]], kind_of(to)));
        }
        if is_partial {
            let lowest = picked(call, call.arguments.len() - 1, result_bits)?;
            elements = self.spliced(&old, (lowest, result_bits), elements)?;
        }
        self.reinterpret(&elements, parts(call.result)?.iter().map(|part| part.kind)).map(Some)
    }

    /// A word with some of its bits replaced. Code builds such a word up from `poison`, and counts
    /// on the parts that it has written.
    fn spliced(
        &mut self,
        old: &[ScalarRef],
        (lowest, bits): (u32, u32),
        new: Vec<ScalarRef>,
    ) -> Lowered<Vec<ScalarRef>> {
        let some = |bits: u32| (bits > 0).then_some(Kind::Int(bits));
        let below = self.slice(old, 0, some(lowest))?;
        let above = self.slice(old, lowest + bits, some(32 - lowest - bits))?;
        let all = [below, new, above].concat().into_iter();
        Ok(all.map(|part| self.emit(Primitive::Freeze, &[part], part.kind)).collect())
    }
}
