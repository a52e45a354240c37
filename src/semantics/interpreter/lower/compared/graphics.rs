//! The intrinsics that export a shader's results, and that interpolate a pixel's attributes.

use super::{RecordedScalar, WORD};
use crate::isa::effect::{
    EffectOperation, ExportTarget, Interpolation, InterpolationStep, ParameterSource,
};
use crate::isa::float::Format;
use crate::semantics::effects::EffectRequest;
use crate::semantics::interpreter::integer::IntOp;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::lower::calls::Intrinsic;
use crate::semantics::interpreter::lower::{Body, IntrinsicResults, Lowered, ScalarRef};
use crate::semantics::interpreter::program::{DispatchValue, Primitive};
use crate::semantics::interpreter::sites::OperandSource;

const FLOAT: Kind = Kind::Float(Format::F32);
const HALF: Kind = Kind::Float(Format::F16);

impl Body<'_, '_> {
    pub(super) fn graphics_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        if let "exp" | "exp.compr" | "exp.row" = name {
            return self.export(name, call).map(|()| Some(Vec::new()));
        }
        let request = match self.operation_of(name) {
            Some(EffectOperation::Interpolate(of)) if of.parameters == ParameterSource::Quad => {
                self.interpolation_in_registers(of, call)?
            }
            Some(EffectOperation::Interpolate(of)) => self.interpolation_from_lds(of, call)?,
            Some(EffectOperation::LoadDirect) => {
                EffectRequest::direct_load(self.uniform_element(call, 0)?)
            }
            Some(EffectOperation::LoadParameter) => {
                return Ok(Some(vec![self.load_parameters(call)?]));
            }
            _ => return Ok(None),
        };
        let answers = self.request("the interpolation", request);
        self.answered(answers, call.result).map(Some)
    }

    fn export(&mut self, name: &str, call: &Intrinsic) -> Lowered<()> {
        let (target, enabled) = (ExportTarget(call.immediate(0)? as u8 & 63), call.immediate(1)?);
        let channels_of_a_source = if name == "exp.compr" { 2 } else { 1 };
        let mut channels: [Vec<_>; 4] = Default::default();
        for (number, channel) in channels.iter_mut().enumerate() {
            if enabled >> number & 1 == 1 {
                *channel = self.recorded_scalars(call, 2 + number / channels_of_a_source)?;
            }
        }
        let done = 2 + 4 / channels_of_a_source;
        let row = (name == "exp.row").then(|| self.uniform_element(call, done + 1)).transpose()?;
        let flags = [call.immediate(done)? != 0, row.is_none() && call.immediate(done + 1)? != 0];
        let target = (target, self.builder.setting.chip);
        self.request("the export", EffectRequest::export(target, flags, channels, row));
        Ok(())
    }

    /// The arguments are those that vary, the channel, the attribute, `high` for halves, and M0.
    fn interpolation_from_lds(
        &mut self,
        of: Interpolation,
        call: &Intrinsic,
    ) -> Lowered<EffectRequest<RecordedScalar>> {
        let at = if of.step == InterpolationStep::Second { 2 } else { 1 };
        let (channel, attribute) =
            (call.immediate(at)? as u32 & 3, call.immediate(at + 1)? as u32 & 63);
        let m0 = self.uniform_element(call, at + 2 + usize::from(of.is_half))?;
        let mut selector = u32::from(of.is_half && call.immediate(at + 2)? != 0);
        let mut words = vec![m0];
        match of.step {
            InterpolationStep::Move => selector = call.immediate(0)? as u32 & 3,
            InterpolationStep::First => words.push(self.element(call, 0)?),
            InterpolationStep::Second => {
                words.extend([self.element(call, 1)?, self.element(call, 0)?])
            }
        }
        if of.step == InterpolationStep::First && of.is_half {
            let request = EffectRequest::parameter_zero(attribute, channel, m0);
            let answers = self.request("the interpolation", request);
            let scalar = self.answer(answers, 0, WORD);
            words.push(RecordedScalar { scalar, source: OperandSource::Implied });
        }
        Ok(EffectRequest::interpolation(of, &[attribute, channel, selector], words))
    }

    /// Each lane picks its own of the four words that its quad gets.
    fn load_parameters(&mut self, call: &Intrinsic) -> Lowered<ScalarRef> {
        let (channel, attribute) = (call.immediate(0)? as u32 & 3, call.immediate(1)? as u32 & 63);
        let request = EffectRequest::parameters(attribute, channel, self.uniform_element(call, 2)?);
        let (answers, lane) = (self.request("the load of parameters", request), self.lane(WORD));
        let mut operands = vec![self.with_number(IntOp::And, lane, 3)];
        operands.extend((0..4).map(|number| self.answer(answers, 4 * number, FLOAT)));
        Ok(self.emit(Primitive::Pick, &operands, FLOAT))
    }

    fn interpolation_in_registers(
        &mut self,
        of: Interpolation,
        call: &Intrinsic,
    ) -> Lowered<EffectRequest<RecordedScalar>> {
        let is_first = of.step == InterpolationStep::First;
        let mut parameter = |index, lane| {
            let own = self.element(call, index)?;
            let mut scalar = self.parameter_in_lane(own.scalar, lane);
            if of.is_half {
                scalar = self.slice(&[scalar], 16 * (call.immediate(3)? as u32 & 1), [HALF])?[0];
            }
            Ok(RecordedScalar { scalar, ..own })
        };
        let slope = parameter(0, if is_first { 1 } else { 2 })?;
        let base = if is_first { parameter(2, 0)? } else { self.element(call, 2)? };
        Ok(EffectRequest::interpolation(of, &[], vec![slope, self.element(call, 1)?, base]))
    }

    /// A load of parameters gives them to whole quads, so their lane need not be active.
    fn parameter_in_lane(&mut self, value: ScalarRef, number: usize) -> ScalarRef {
        let is_answer = |&slot| {
            matches!(self.producer(slot).map(|it| &it.primitive), Some(Primitive::Answer { .. }))
        };
        let is_by_lane = |slot| {
            let lane =
                self.producer(slot).and_then(|masked| self.producer(*masked.operands.first()?));
            lane.is_some_and(|it| matches!(it.primitive, Primitive::Dispatch(DispatchValue::Lane)))
        };
        match self.producer(value.slot).map(|op| (&op.primitive, &op.operands[..])) {
            Some((Primitive::Pick, [lane, words @ ..]))
                if words.len() == 4 && words.iter().all(is_answer) && is_by_lane(*lane) =>
            {
                ScalarRef { slot: words[number], ..value }
            }
            _ => self.in_quad(value, number as u128),
        }
    }
}
