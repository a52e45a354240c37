//! AMDGPU's generic opcodes for images, which are the intrinsics with their operands packed.
//!
//! The legalizer leaves each operand in its position, and puts `$noreg` where it has merged one
//! into another. One more immediate says whether the address and the gradients have halves. See
//! `AMDGPULegalizerInfo::legalizeImageIntrinsic`.

use itertools::Itertools;

use super::values::{LiftedType, LiftedValue};
use super::{GenericInstruction, LiftedResults, Lifter, WORD, intrinsic_of};
use crate::isa::Feature;
use crate::isa::effect::{AddressPart, Dimension, EffectOperation, ImageAction};

/// The bits of that last immediate.
const A16: i64 = 1;
const G16: i64 = 2;

/// How the components of an image's or a buffer's data lie in their registers.
#[derive(Clone, Copy)]
pub(super) struct ComponentPacking {
    bits: u32,
    stride: u32,
}

impl ComponentPacking {
    pub fn vector_of(self, count: u32) -> LiftedType {
        LiftedType::filled(count * self.bits, LiftedType::int(self.bits).scalar)
    }

    /// How many fit into so many bits.
    pub fn count_in(self, bits: u32) -> u32 {
        bits.div_ceil(self.stride)
    }
}

impl Lifter<'_, '_> {
    pub(super) fn component_packing(&self, has_halves: bool) -> ComponentPacking {
        let bits = if has_halves { 16 } else { 32 };
        let is_unpacked = self.subtarget.chip.has(Feature::UnpackedD16);
        ComponentPacking { bits, stride: if is_unpacked { 32 } else { bits } }
    }

    /// The first `count` components, as a vector.
    pub(super) fn unpacked(
        &mut self,
        data: &LiftedValue,
        packing: ComponentPacking,
        count: u32,
    ) -> Option<LiftedValue> {
        let component = LiftedType::int(packing.bits);
        let all =
            (0..count).map(|number| self.ir.extract(data, number * packing.stride, component));
        let all = all.collect::<Option<Vec<_>>>()?;
        Some(self.ir.join(&all, packing.vector_of(count)))
    }

    /// Calls an intrinsic that loads `count` components, and gives them as the registers hold them.
    /// A status comes in the word after them.
    pub(super) fn load_components(
        &mut self,
        (name, arguments): (&str, &[LiftedValue]),
        (packing, count): (ComponentPacking, u32),
        has_status: bool,
        to: LiftedType,
    ) -> Option<LiftedValue> {
        let (data, arguments) = (packing.vector_of(count), arguments.iter().collect_vec());
        let loaded = match has_status {
            true => self.call_for_struct(name, &[data, WORD], &arguments),
            false => vec![self.ir.call(name, data, &arguments)],
        };
        let components = self.ir.split(&loaded[0], packing.bits);
        let status = loaded.get(1).map(|it| ((count * packing.stride).next_multiple_of(32), it));
        let mut parts = (0..).step_by(packing.stride as usize).zip(&components).chain(status);
        let garbage = self.ir.undefined(to);
        parts.try_fold(garbage, |all, (first_bit, it)| self.ir.insert(&all, first_bit, it))
    }

    pub(super) fn image(&mut self, opcode: &str, it: &GenericInstruction) -> LiftedResults {
        let Some(name) = intrinsic_of(it.mir).filter(|_| opcode.starts_with("amdgpu_intrin_image"))
        else {
            return Ok(None);
        };
        let packing = self.component_packing(opcode.ends_with("_d16"));
        let unpacked = self.image_arguments(name, packing, it);
        let (arguments, count, has_status) = unpacked.ok_or_else(|| it.malformed())?;
        let value = match (it.results.first(), count) {
            (None, _) => {
                self.ir.call_without_result(name, &arguments);
                return Ok(Some(Vec::new()));
            }
            (Some(&to), None) => Some(self.ir.call(name, to, &arguments.iter().collect_vec())),
            (Some(&to), Some(count)) => {
                self.load_components((name, &arguments), (packing, count), has_status, to)
            }
        };
        Ok(Some(vec![value.ok_or_else(|| it.malformed())?]))
    }

    /// Those of the intrinsic. Also gives how many components it loads, and whether a status too.
    fn image_arguments(
        &mut self,
        name: &str,
        packing: ComponentPacking,
        it: &GenericInstruction,
    ) -> Option<(Vec<LiftedValue>, Option<u32>, bool)> {
        let (stem, dimension) = name.strip_prefix("amdgcn.")?.rsplit_once('.')?;
        // A sample without a result has this in its name.
        let (stem, dimension) =
            if dimension == "nortn" { stem.rsplit_once('.')? } else { (stem, dimension) };
        let dimension = dimension.parse::<Dimension>().ok()?;
        let EffectOperation::Image(operation) =
            EffectOperation::of_intrinsic(stem, self.subtarget.chip)?
        else {
            return None;
        };
        let mut immediates = it.mir.immediates().collect_vec();
        let (halves, reports) = (immediates.pop()?, *immediates.iter().nth_back(1)?);
        let mut immediates = immediates.into_iter();
        let (mut arguments, mut registers, mut count) = (Vec::new(), &it.sources[..], None);
        if let ImageAction::Atomic(update) = operation.action {
            let data = registers.split_off_first()?;
            arguments = self.ir.split(data, data.ty.bits() >> u32::from(update == "cmpswap"));
        } else {
            let channels = immediates.next()?;
            let enabled = (channels & 15).count_ones().max(1);
            match operation.action {
                ImageAction::Store => {
                    let data = registers.split_off_first()?;
                    let given = enabled.min(packing.count_in(data.ty.bits()));
                    arguments.push(self.unpacked(data, packing, given)?);
                }
                ImageAction::Gather | ImageAction::LoadSamples => count = Some(4),
                _ => count = Some(enabled),
            }
            arguments.push(WORD.constant(channels));
        }
        let descriptors = 1 + usize::from(operation.has_sampler());
        let (address, descriptors) =
            registers.split_at_checked(registers.len().checked_sub(descriptors)?)?;
        let mut words = Vec::new();
        for register in address {
            let size = register.ty.bits().next_multiple_of(32);
            let padded = self.ir.cast(register, LiftedType::filled(size, WORD.scalar));
            words.extend(self.ir.split(&padded, 32));
        }
        let parts = operation.address(dimension);
        for (lowest, bits) in AddressPart::layout(&parts, halves & A16 != 0, halves & G16 != 0) {
            let word = words.get(lowest as usize / 32)?;
            arguments.push(self.ir.extract(word, lowest % 32, LiftedType::int(bits))?);
        }
        arguments.extend(descriptors.iter().cloned().chain(immediates.map(|it| WORD.constant(it))));
        Some((arguments, count, reports != 0))
    }
}
