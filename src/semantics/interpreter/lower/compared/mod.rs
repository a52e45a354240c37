//! The intrinsics that are compared and not computed. Each becomes one effect, or a few.

mod buffers;
mod graphics;
mod images;
mod scalar;

use std::sync::Arc;

use super::calls::Intrinsic;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::effect::{CacheBits, EffectOperation};
use crate::languages::ir::{Call, Type};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{Audience, EffectOrder, EffectRequest, STATUS_BYTE};
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::{Kind, parts};
use crate::semantics::interpreter::program::{LoweredProgram, Primitive, ValueSlot};
use crate::semantics::interpreter::sites::{EffectOperand, EffectSite, OperandSource};
use crate::semantics::interpreter::value::StateValue;

const WORD: Kind = Kind::Int(32);
/// Of an intrinsic's cache policy.
const VOLATILE_BIT: u32 = 31;

/// One word of a record, and what a report calls it.
#[derive(Clone, Copy)]
struct RecordedScalar {
    scalar: ScalarRef,
    source: OperandSource,
}

/// The result of an effect, from which its answers are read.
#[derive(Clone, Copy)]
struct EffectAnswers {
    addresses: ScalarRef,
    is_shared: bool,
}

impl Body<'_, '_> {
    /// `name` is without `llvm.amdgcn.`. `None` if it is not one of them.
    pub fn compared_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let families = [
            Self::image_intrinsic,
            Self::converting_intrinsic,
            Self::graphics_intrinsic,
            Self::scalar_intrinsic,
        ];
        families.into_iter().find_map(|it| it(self, name, call).transpose()).transpose()
    }

    /// llc may move a load past a store if the call says that it reads nothing, or nothing new.
    pub fn note_invariance(&mut self, name: &str, call: &Call) {
        if name.contains(".image.") || name.contains("buffer.load") {
            let reads = !call.attributes.memory_effects().is_empty();
            self.builder.survey().effect_usage.has_invariant_loads |=
                !reads || self.hints.is_some_and(|hints| hints.is_invariant);
        }
    }

    fn operation_of(&self, name: &str) -> Option<EffectOperation> {
        EffectOperation::of_intrinsic(name, self.builder.setting.chip)
    }

    /// The scalars of the argument with this index.
    fn recorded_scalars(&mut self, call: &Intrinsic, index: usize) -> Lowered<Vec<RecordedScalar>> {
        let scalars = self.operand(call.arguments.get(index).ok_or_else(malformed)?)?;
        let source = OperandSource::Argument(index + 1);
        Ok(scalars.into_iter().map(|scalar| RecordedScalar { scalar, source }).collect())
    }

    fn element(&mut self, call: &Intrinsic, index: usize) -> Lowered<RecordedScalar> {
        let elements = self.recorded_scalars(call, index)?;
        elements.first().copied().filter(|it| it.scalar.kind.bits() <= 32).ok_or_else(malformed)
    }

    /// One that travels in a scalar register.
    fn uniform_element(&mut self, call: &Intrinsic, index: usize) -> Lowered<RecordedScalar> {
        let own = self.element(call, index)?;
        Ok(RecordedScalar { scalar: self.uniform(own.scalar), ..own })
    }

    /// An argument, cut into words.
    fn words(&mut self, call: &Intrinsic, index: usize) -> Lowered<Vec<RecordedScalar>> {
        let scalars: Vec<_> =
            self.recorded_scalars(call, index)?.iter().map(|it| it.scalar).collect();
        let count = scalars.iter().map(|it| it.kind.bits()).sum::<u32>() / 32;
        let (words, source) = (
            self.reinterpret(&scalars, vec![WORD; count as usize])?,
            OperandSource::Argument(index + 1),
        );
        Ok(words.into_iter().map(|scalar| RecordedScalar { scalar, source }).collect())
    }

    fn implied_zero(&mut self) -> RecordedScalar {
        RecordedScalar { scalar: self.number(0, WORD), source: OperandSource::Implied }
    }

    /// The last argument's.
    fn cache_bits(&self, call: &Intrinsic) -> Lowered<CacheBits> {
        let bits = call.immediate(call.arguments.len().wrapping_sub(1))?;
        if bits >> VOLATILE_BIT & 1 == 1 {
            return Err(Unmodelled::new("a volatile access to an image or a converting buffer"));
        }
        Ok(CacheBits::new(bits, self.builder.setting.chip))
    }

    fn request(&mut self, what: &str, request: EffectRequest<RecordedScalar>) -> EffectAnswers {
        self.request_at(
            EffectSite { description: what.to_owned(), ..EffectSite::default() },
            request,
        )
    }

    fn request_at(
        &mut self,
        site: EffectSite,
        request: EffectRequest<RecordedScalar>,
    ) -> EffectAnswers {
        let EffectRequest { effect, operands: words } = request;
        let is_hashed = |index| effect.order == EffectOrder::Pure || index < effect.key_words();
        let operand = |(index, word): (usize, &RecordedScalar)| EffectOperand {
            source: word.source,
            kind: word.scalar.kind,
            recorded_at: (is_hashed(index) || !self.is_undefined(word.scalar))
                .then_some(32 * index as u32),
            given_at: None,
            is_uniform: false,
        };
        let operands = words.iter().enumerate().map(operand).collect();
        let (is_shared, program) = (effect.audience == Audience::Wave, &mut self.builder.program);
        program.survey.effect_usage.ids.insert(effect.id);
        program.survey.is_cooperative |= is_shared;
        let number = program.effects.len() as u32;
        program.outline.effects.push((self.line as u32, number));
        program.effects.push(Arc::new(EffectSite { effect: Some(effect), operands, ..site }));
        let scalars: Vec<_> = words.iter().map(|word| word.scalar).collect();
        EffectAnswers {
            addresses: self.emit(Primitive::Effect(number), &scalars, Kind::Int(128)),
            is_shared,
        }
    }

    fn is_undefined(&self, scalar: ScalarRef) -> bool {
        let ValueSlot::Constant(index) = scalar.slot else { return false };
        [StateValue::UNDEF, StateValue::POISON]
            .contains(&self.builder.program.constants[index as usize])
    }

    fn answer(
        &mut self,
        EffectAnswers { addresses, is_shared }: EffectAnswers,
        byte: u32,
        kind: Kind,
    ) -> ScalarRef {
        self.builder.survey().touches_memory = true;
        self.emit(Primitive::Answer { byte, is_shared }, &[addresses], kind)
    }

    /// A value that lies at their start as it would in memory.
    fn answered(&mut self, answers: EffectAnswers, ty: &Type) -> Lowered<Vec<ScalarRef>> {
        let parts = parts(ty)?.into_iter();
        Ok(parts.map(|part| self.answer(answers, part.offset as u32 / 8, part.kind)).collect())
    }

    /// The hardware writes it only after a fault, so the code has to clear it first.
    fn status(&mut self, answers: EffectAnswers) -> ScalarRef {
        let (status, zero) = (self.answer(answers, STATUS_BYTE, WORD), self.number(0, WORD));
        let has_failed = self.resize(status, Sign::Unsigned, Kind::BOOL);
        self.select(has_failed, status, zero)
    }
}

/// Once all routines are lowered.
pub(super) fn settle(program: &mut LoweredProgram) {
    let sites = program.effects.iter_mut().filter_map(Arc::get_mut);
    sites.flat_map(|site| &mut site.effect).for_each(|it| program.survey.effect_usage.relax(it));
}

/// The type of what a load gives, and whether a status comes after it.
fn loaded_type(result: &Type) -> (&Type, bool) {
    match result {
        Type::Struct { members, .. } if members.len() == 2 => (&members[0], true),
        data => (data, false),
    }
}
