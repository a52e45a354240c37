//! The operands of image instructions: data, address, resource and sampler. RDNA3 10.

use itertools::Itertools;
use strum::VariantArray;

use super::word::{ComponentLayout, OperandWord, QuadLane, ResultField};
use super::{ComparedInstruction, EffectPart, cache_bits, descriptor, vector_range};
use crate::isa::effect::{AddressPart, Dimension, ImageAction, ImageOperation, ImageSuffixes};
use crate::isa::{Chip, Feature};
use crate::languages::assembly::operand::{AsmOperand, AsmValue};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{EffectRequest, ImageForm};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::operands::Operands;

/// The registers of one instruction.
struct ImageRegisters {
    /// Those that it stores or loads. A prefetch has none.
    data: Option<(PhysReg, u32)>,
    address: Vec<PhysReg>,
    descriptors: Vec<OperandWord>,
}

impl ComparedInstruction {
    pub(super) fn image(
        &mut self,
        operation: ImageOperation,
        operands: &mut Operands,
    ) -> Result<(), Unmodelled> {
        let (chip, a16) = (operands.chip, operands.has("a16"));
        let has_dimension = chip.has(Feature::ImageDimensionField);
        let form = ImageForm {
            operation,
            dimension: Dimension::Line,
            channels: operands.number("dmask")?.unwrap_or(0) as u32 & 15,
            a16,
            g16: operation.suffixes.contains(ImageSuffixes::HALF_GRADIENTS)
                || (a16 && !has_dimension),
            d16: operands.has("d16"),
            is_unnormalized: operands.has("unorm"),
            reports: ["tfe", "lwe"].map(|name| operands.has(name)),
            policy: cache_bits(operands)?,
            is_prefetch: operation.has_sampler() && operands.is_off(),
        };
        let data = if form.is_prefetch { None } else { Some(self.image_data(&form, operands)?) };
        let (address, mut descriptors) = (address_registers(operands)?, descriptor(operands)?);
        let is_short = operands.has("r128");
        operands.require(descriptors.len() == if is_short { 4 } else { 8 })?;
        if operation.has_sampler() {
            descriptors.extend(descriptor(operands)?);
        }
        let mut dimensions = Dimension::VARIANTS.to_vec();
        if has_dimension {
            let named = operands.modifier("dim").and_then(|name| name.parse().ok());
            dimensions.retain(|&it| Some(it) == named);
        } else {
            let is_array = operands.has("da");
            dimensions.retain(|it| it.is_array() == is_array);
        }
        dimensions.sort_by_key(|&it| std::cmp::Reverse(operation.address(it).len()));
        let registers = ImageRegisters { data, address, descriptors };
        let read = |dimension| registers.parts(&ImageForm { dimension, ..form }, chip);
        self.readings = dimensions.into_iter().filter_map(read).collect();
        operands.require(!self.readings.is_empty())
    }

    fn image_data(
        &mut self,
        form: &ImageForm,
        operands: &mut Operands,
    ) -> Result<(PhysReg, u32), Unmodelled> {
        let words =
            ComponentLayout::new(form.d16, operands.chip).words(form.results().len() as u32);
        let action = form.operation.action;
        if !matches!(action, ImageAction::Store | ImageAction::Atomic(_)) {
            let least = words.max(1) + u32::from(form.has_status());
            return vector_range(operands, least, UseKind::Written);
        }
        let (first, count) = vector_range(operands, words.max(1), UseKind::Read)?;
        self.data.push(Use::new(first, count as u16, UseKind::Read));
        if action != ImageAction::Store && form.policy.returns() {
            operands.implicit(first, 32 * returned_words(form), UseKind::Written);
        }
        Ok((first, count))
    }
}

/// Of an atomic.
fn returned_words(form: &ImageForm) -> u32 {
    let compares = form.operation.action == ImageAction::Atomic("cmpswap");
    (form.channels.count_ones() >> u32::from(compares)).max(1)
}

impl ImageRegisters {
    /// `None` if there are too few for the form's address.
    fn parts(&self, form: &ImageForm, chip: Chip) -> Option<Vec<EffectPart>> {
        let parts = form.operation.address(form.dimension);
        let word = |(lowest, bits): (u32, u32)| {
            Some(OperandWord::of(self.address.get(lowest as usize / 32)?.field(lowest % 32, bits)))
        };
        let layout = AddressPart::layout(&parts, form.a16, form.g16);
        let address: Vec<_> = layout.iter().copied().map(word).collect::<Option<_>>()?;
        let request = |address: &[_], data| {
            EffectRequest::image(
                (form, chip),
                &self.descriptors,
                (address, OperandWord::ZERO),
                data,
            )
        };
        let (components, results) = (ComponentLayout::new(form.d16, chip), form.results());
        let Some((first, _)) = self.data else {
            return Some(vec![request(&address, Vec::new()).into()]);
        };
        let fields = (0..results.len() as u32).map(|number| components.field(first, number));
        let loaded =
            fields.clone().zip(&results).map(|(it, &(_, byte))| ResultField::new(it, byte));
        let mut effects = match form.operation.action {
            action @ (ImageAction::Store | ImageAction::Atomic(_)) => {
                let returns = action != ImageAction::Store && form.policy.returns();
                let results = ResultField::words(first, u32::from(returns) * returned_words(form));
                let request = request(&address, fields.map(OperandWord::of).collect());
                return Some(vec![EffectPart { request, results }]);
            }
            ImageAction::LoadSamples => {
                let (last, others) = address.split_last()?;
                let of_sample = |(result, sample)| {
                    let number = last.plus(sample).truncated(layout[others.len()].1);
                    EffectPart::giving(request(&[others, &[number]].concat(), Vec::new()), result)
                };
                loaded.zip(0..).map(of_sample).collect()
            }
            _ => vec![EffectPart {
                request: request(&address, Vec::new()),
                results: loaded.collect(),
            }],
        };
        let status = first.plus(components.words(results.len() as u32).max(1));
        effects[0].results.extend(form.has_status().then(|| ResultField::status(status)));
        if form.operation.has_implicit_derivatives() {
            let in_lane = |word: &OperandWord, flipped| word.in_lane(QuadLane::Relative(flipped));
            effects.push(effects[0].request.derivatives(form, &address, in_lane).into());
        }
        Some(effects)
    }
}

/// How many of them a reading takes.
pub(super) fn vector_registers(parts: &[EffectPart]) -> usize {
    let registers = parts[0].request.operands.iter().filter_map(OperandWord::register);
    registers.filter(|it| it.is_vector()).unique().count()
}

/// One range, or a list such as `[v0, v[4:6]]`.
fn address_registers(operands: &mut Operands) -> Result<Vec<PhysReg>, Unmodelled> {
    let entries = match operands.plain()? {
        AsmValue::Name(list) => {
            let entries = list.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
            let entries = entries.ok_or_else(|| operands.unknown_operand(list))?.split(',');
            entries.map(|entry| AsmOperand::parse(entry.trim()).value).collect()
        }
        range => vec![range],
    };
    let mut registers = Vec::new();
    for entry in entries {
        let count = if let AsmValue::Register(it) = entry { it.count.into() } else { 1 };
        let first = operands.place(entry, count, UseKind::Read)?;
        operands.require(first.is_vector())?;
        registers.extend((0..count).map(|word| first.plus(word)));
    }
    Ok(registers)
}

/// RDNA2 8.2.10, and RDNA3 10.9.
pub(super) fn ray(node_words: u32, operands: &mut Operands) -> Result<Vec<EffectPart>, Unmodelled> {
    let results = ResultField::words(operands.vector(4, UseKind::Written)?, 4);
    let (address, mut words) = (address_registers(operands)?, descriptor(operands)?);
    let (has_halves, whole) = (operands.has("a16"), node_words as usize + 4);
    operands.require(address.len() >= whole + if has_halves { 3 } else { 6 })?;
    let direction = |number: usize| match (has_halves, operands.chip.has(Feature::PairedRayHalves))
    {
        (false, _) => address[whole + number].low(32),
        (true, false) => address[whole + number / 2].field(number as u32 % 2 * 16, 16),
        (true, true) => address[whole + number % 3].field(number as u32 / 3 * 16, 16),
    };
    let fields = address[..whole].iter().map(|it| it.low(32)).chain((0..6).map(direction));
    words.extend(fields.map(OperandWord::of));
    Ok(vec![EffectPart { request: EffectRequest::ray(has_halves, words), results }])
}
