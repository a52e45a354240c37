//! The `llvm.amdgcn.image` intrinsics, whose arguments LLVM's `IntrinsicsAMDGPU.td` lists.

use super::{RecordedScalar, loaded_type};
use crate::isa::Feature;
use crate::isa::effect::{AddressPart, Dimension, EffectOperation, ImageAction, ImageOperation};
use crate::languages::ir::{Convention, Type};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{EffectRequest, ImageForm};
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp};
use crate::semantics::interpreter::layout::{self, parts};
use crate::semantics::interpreter::lower::calls::Intrinsic;
use crate::semantics::interpreter::lower::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::semantics::interpreter::sites::{EffectSite, OperandSource};

/// One call, taken apart.
struct ImageCall {
    form: ImageForm,
    description: String,
    descriptors: Vec<RecordedScalar>,
    address: Vec<RecordedScalar>,
    data: Vec<RecordedScalar>,
}

impl Body<'_, '_> {
    pub(super) fn image_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        if name == "image.bvh.intersect.ray" {
            return self.intersect_ray(call).map(Some);
        }
        // The dimension stands between the operation and the types.
        let found = name.match_indices('.').find_map(|(at, _)| {
            let dimension = name[at + 1..].split('.').next()?.parse::<Dimension>().ok()?;
            Some((&name[..at], dimension))
        });
        let Some((name, dimension)) = found else { return Ok(None) };
        let Some(EffectOperation::Image(operation)) = self.operation_of(name) else {
            return Ok(None);
        };
        let image = self.image_call(name, operation, dimension, call)?;
        if image.form.is_prefetch
            || matches!(operation.action, ImageAction::Store | ImageAction::Atomic(_))
        {
            let request = self.image_request(&image, &image.address);
            let answers = self.request(&image.description, request);
            return self.answered(answers, call.result).map(Some);
        }
        self.load_from_image(&image, call.result).map(Some)
    }

    fn image_call(
        &mut self,
        name: &str,
        operation: ImageOperation,
        dimension: Dimension,
        call: &Intrinsic,
    ) -> Lowered<ImageCall> {
        let (data, channels, start) = match operation.action {
            ImageAction::Atomic(update) => {
                let count = 1 + usize::from(update == "cmpswap");
                let values = (0..count).map(|index| self.words(call, index));
                let data = values.collect::<Lowered<Vec<_>>>()?.concat();
                let channels = (1 << data.len().min(4)) - 1;
                (data, channels, count)
            }
            ImageAction::Store => {
                let (mut data, channels) =
                    (self.recorded_scalars(call, 0)?, call.immediate(1)? as u32 & 15);
                data.truncate(channels.count_ones() as usize);
                (data, channels, 2)
            }
            _ => (Vec::new(), call.immediate(0)? as u32 & 15, 1),
        };
        let parts = operation.address(dimension);
        let address = (start..start + parts.len()).map(|index| self.element(call, index));
        let address = address.collect::<Lowered<Vec<_>>>()?;
        let is_half = |it: &RecordedScalar| it.scalar.kind.bits() == 16;
        let is_gradient = |part| matches!(part, &AddressPart::Gradient { .. });
        let resource = start + parts.len();
        let mut descriptors = self.words(call, resource)?;
        if operation.has_sampler() {
            descriptors.extend(self.words(call, resource + 1)?);
        }
        let reports = call.immediate(call.arguments.len().wrapping_sub(2))?;
        let lacks_lwe = self.builder.setting.chip.has(Feature::LweNeedsSampler);
        if reports & 2 != 0 && lacks_lwe && !operation.has_sampler() {
            return Err(Unmodelled::new("`lwe` without a sampler on this chip"));
        }
        let d16 = match operation.action {
            ImageAction::Atomic(_) => false,
            ImageAction::Store => layout::bits(call.arguments[0].ty.element()) == 16,
            _ => layout::bits(loaded_type(call.result).0.element()) == 16,
        };
        let form = ImageForm {
            operation,
            dimension,
            channels,
            a16: address.last().is_some_and(is_half),
            g16: parts.iter().zip(&address).any(|(part, it)| is_gradient(part) && is_half(it)),
            d16,
            is_unnormalized: !operation.has_sampler() || call.immediate(resource + 2)? != 0,
            reports: [reports & 1 != 0, reports & 2 != 0],
            policy: self.cache_bits(call)?,
            is_prefetch: operation.has_sampler() && *call.result == Type::Void,
        };
        Ok(ImageCall { form, description: format!("the `{name}`"), descriptors, address, data })
    }

    fn image_request(
        &mut self,
        image: &ImageCall,
        address: &[RecordedScalar],
    ) -> EffectRequest<RecordedScalar> {
        let (form, zero) = ((&image.form, self.builder.setting.chip), self.implied_zero());
        EffectRequest::image(form, &image.descriptors, (address, zero), image.data.clone())
    }

    /// Elements beyond those of the channel mask are undefined.
    fn load_from_image(&mut self, image: &ImageCall, result: &Type) -> Lowered<Vec<ScalarRef>> {
        let (form, request) = (&image.form, self.image_request(image, &image.address));
        if form.operation.has_implicit_derivatives()
            && self.function.convention == Convention::PixelShader
        {
            self.take_derivatives(image, &request);
        }
        let (first, (data, has_status)) =
            (self.request(&image.description, request), loaded_type(result));
        let (mut scalars, mut places) = (Vec::new(), form.results().into_iter());
        for part in parts(data)? {
            scalars.push(match places.next().filter(|_| form.channels != 0) {
                None => self.undef(part.kind),
                Some((0, byte)) => self.answer(first, byte, part.kind),
                Some((sample, byte)) => {
                    let mut address = image.address.clone();
                    let number = &mut address.last_mut().ok_or_else(malformed)?.scalar;
                    *number = self.with_number(
                        IntOp::Wrapping(OverflowingOp::Add),
                        *number,
                        sample.into(),
                    );
                    let request = self.image_request(image, &address);
                    let answers = self.request(&image.description, request);
                    self.answer(answers, byte, part.kind)
                }
            });
        }
        if has_status {
            scalars.push(if form.has_status() {
                self.status(first)
            } else {
                self.undef(super::WORD)
            });
        }
        Ok(scalars)
    }

    fn take_derivatives(&mut self, image: &ImageCall, sample: &EffectRequest<RecordedScalar>) {
        let operands: Vec<_> = sample.operands.iter().map(|it| it.scalar).collect();
        self.demand_whole_quads(&operands);
        let in_lane = |word: &RecordedScalar, flipped| match word.source {
            OperandSource::Argument(argument) => {
                RecordedScalar { source: OperandSource::InQuad { argument, flipped }, ..*word }
            }
            _ => *word,
        };
        let site = EffectSite {
            description: image.description.clone(),
            descriptor_words: image.descriptors.len(),
            ..EffectSite::default()
        };
        self.request_at(site, sample.derivatives(&image.form, &image.address, in_lane));
    }

    fn intersect_ray(&mut self, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let mut words = [self.words(call, 5)?, self.words(call, 0)?].concat();
        for index in 1..5 {
            words.extend(self.recorded_scalars(call, index)?);
        }
        let has_halves = words.last().is_some_and(|it| it.scalar.kind.bits() == 16);
        let answers = self.request("the intersection", EffectRequest::ray(has_halves, words));
        self.answered(answers, call.result)
    }
}
