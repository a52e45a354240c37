//! The record that each kind of instruction leaves, in a form that both sides can fill in.
//!
//! `T` is what holds one word: a value of the IR, or some bits of a register. Forms that a compiler
//! may turn into each other get the same record. So an image's channels are asked for by their
//! numbers, a level that is left out is zero, and a typed buffer is accessed a component at a time.

use super::{Audience, Effect, EffectId, EffectOrder, EffectSequence};
use crate::isa::effect::{
    AddressPart, BarrierStep, BufferFormat, CacheBits, ConvertingAccess, Dimension, ExportTarget,
    FormatSource, HardwareClock, HardwareField, ImageAction, ImageOperation, ImageSuffixes,
    Interpolation, InterpolationStep, Message, ParameterSource,
};
use crate::isa::operation::RegisterPart;
use crate::isa::{Chip, Feature};

/// Where a load's answers have its status, after those of its channels.
pub(crate) const STATUS_BYTE: u32 = 32;

const IMAGE_WRITES: EffectSequence = EffectSequence::numbered(1);
/// llc exports positions before anything else, and otherwise keeps the order.
const POSITIONS: EffectSequence = EffectSequence::numbered(2);
const OTHER_EXPORTS: EffectSequence = EffectSequence::numbered(3);
/// Messages, clocks and hardware registers.
const SCALAR: EffectSequence = EffectSequence::numbered(4);
const WAVE_SYNC: EffectSequence = EffectSequence::numbered(5);
/// One for each resource, index and pair of offsets, since llc reorders accesses that lie apart.
const BUFFER_WRITES: EffectSequence = EffectSequence::numbered(6).by_first_words(7);
const DERIVATIVES: EffectSequence = EffectSequence::numbered(7);
const TENSORS: EffectSequence = EffectSequence::numbered(8);

#[derive(Clone, Debug)]
pub(crate) struct EffectRequest<T> {
    pub effect: Effect,
    pub operands: Vec<T>,
}

/// All that an image instruction says besides its registers.
#[derive(Clone, Copy)]
pub(crate) struct ImageForm {
    pub operation: ImageOperation,
    pub dimension: Dimension,
    pub channels: u32,
    pub a16: bool,
    pub g16: bool,
    pub d16: bool,
    pub is_unnormalized: bool,
    /// `tfe` and `lwe`.
    pub reports: [bool; 2],
    pub policy: CacheBits,
    /// A sample that only brings its texels into the cache.
    pub is_prefetch: bool,
}

/// The words of a buffer access that say where it goes.
#[derive(Clone)]
pub(crate) struct BufferPlace<T> {
    pub resource: Vec<T>,
    /// Zero unless it `is_indexed`.
    pub index: T,
    pub scalar_offset: T,
    pub is_indexed: bool,
}

/// The same for a buffer access.
#[derive(Clone, Copy)]
pub(crate) struct BufferForm {
    pub access: ConvertingAccess,
    pub format: Option<BufferFormat>,
    pub policy: CacheBits,
    pub reports_fault: bool,
}

/// One component of a buffer access.
pub(crate) struct BufferComponent {
    name: String,
    /// What it adds to the access's offset.
    pub offset: u32,
    /// Where it lies among the answers.
    pub byte: u32,
}

fn flags<const N: usize>(named: [(&str, bool); N]) -> String {
    named.iter().filter(|it| it.1).flat_map(|it| [" ", it.0]).collect()
}

impl ImageForm {
    /// For each result, what it adds to the number of the sample, and its byte among the answers.
    pub fn results(&self) -> Vec<(u32, u32)> {
        let channels = (0..4).filter(|channel| self.channels >> channel & 1 == 1);
        match self.operation.action {
            ImageAction::Gather => (0..4).map(|texel| (0, 4 * texel)).collect(),
            ImageAction::LoadSamples => {
                (0..4).map(|sample| (sample, 4 * self.channels.trailing_zeros().min(4))).collect()
            }
            _ => channels.map(|channel| (0, 4 * channel)).collect(),
        }
    }

    pub fn has_status(&self) -> bool {
        self.reports.contains(&true)
    }

    /// The form that stands for it in a record.
    fn general(&self) -> ImageOperation {
        match self.operation {
            own @ ImageOperation { action: ImageAction::LoadSamples, .. } => {
                ImageOperation { action: ImageAction::Load, ..own }.general()
            }
            own => own.general(),
        }
    }

    fn name(&self, chip: Chip, resource_words: usize) -> String {
        use ImageAction::{Atomic, Gather, Store};
        let (operation, action) = (self.general(), self.operation.action);
        let shape = match chip.has(Feature::ImageDimensionField) {
            true => self.dimension.to_string(),
            false => {
                let parts = operation.address(self.dimension).len();
                format!("{parts}{}", flags([("da", self.dimension.is_array())]))
            }
        };
        let is_write = matches!(action, Store | Atomic(_));
        let heeds_unorm =
            operation.has_sampler() || (is_write && chip.has(Feature::ImageWritesAreUnnormalized));
        let modifiers = flags([
            ("a16", self.a16),
            ("g16", self.g16 && operation.suffixes.contains(ImageSuffixes::GRADIENTS)),
            ("d16", self.d16),
            ("unorm", self.is_unnormalized && heeds_unorm),
            ("tfe", self.reports[0]),
            ("lwe", self.reports[1]),
        ]);
        let channels = if is_write || action == Gather { self.channels } else { 0 };
        let policy =
            if matches!(action, Atomic(_)) { self.policy.of_atomic() } else { self.policy };
        let (action, suffixes) = (operation.action, operation.suffixes.bits());
        format!(
            "image {action} {suffixes} {shape} {channels} {resource_words} {}{modifiers}",
            policy.0
        )
    }
}

impl BufferForm {
    pub fn component(&self, number: u32, chip: Chip) -> BufferComponent {
        let ConvertingAccess { is_store, source, components, part } = self.access;
        let even = self.format.and_then(|format| format.even_components(chip));
        // A store also writes those components of its format that it is not given.
        let fits = |count| if is_store { count == components } else { number < count };
        let (what, offset, byte) = match (source, even) {
            (_, Some((count, bytes, kind))) if fits(count) => {
                (format!("{bytes} {kind}"), number * bytes, 0)
            }
            (FormatSource::Raw(bytes), _) => (format!("raw {bytes}"), 0, 4 * number),
            _ => {
                let format = self.format.map_or(-1, |it| i32::from(it.0));
                let share =
                    if is_store { format!("{number} of {components}") } else { "any".into() };
                (format!("format {format} {share}"), 0, 4 * number)
            }
        };
        let modifiers = flags([("d16", part != RegisterPart::Whole), ("tfe", self.reports_fault)]);
        BufferComponent {
            name: format!("buffer {what} {}{modifiers}", self.policy.0),
            offset,
            byte,
        }
    }
}

impl<T: Clone> EffectRequest<T> {
    fn pure(name: &str, audience: Audience, operands: Vec<T>) -> Self {
        let masks = vec![u32::MAX; operands.len()];
        let effect = Effect::new(EffectId::named(name), EffectOrder::Pure);
        Self { effect: Effect { masks, audience, ..effect }, operands }
    }

    fn in_turn(name: &str, sequence: EffectSequence, operands: Vec<T>) -> Self {
        let effect = Effect::new(EffectId::named(name), EffectOrder::InTurn);
        Self { effect, operands }.within(sequence)
    }

    fn within(mut self, sequence: EffectSequence) -> Self {
        self.effect.sequence = Some(sequence);
        self
    }

    fn of_wave(name: &str, sequence: EffectSequence, operands: Vec<T>) -> Self {
        let mut request = Self::in_turn(name, sequence, operands);
        request.effect.audience = Audience::Wave;
        request
    }

    /// `descriptors` are the resource and then the sampler. `address` has the form's own parts.
    pub fn image(
        (form, chip): (&ImageForm, Chip),
        descriptors: &[T],
        (address, zero): (&[T], T),
        data: Vec<T>,
    ) -> Self {
        let own = form.operation.address(form.dimension);
        let value =
            |part| own.iter().zip(address).find(|it| *it.0 == part).map_or(&zero, |it| it.1);
        let address = form.general().address(form.dimension).into_iter().map(value);
        let operands = descriptors.iter().chain(address).cloned().chain(data).collect();
        let name = form.name(chip, descriptors.len());
        match form.operation.action {
            _ if form.is_prefetch => {
                Self { effect: Effect::new(EffectId::named(&name), EffectOrder::AnyTime), operands }
            }
            ImageAction::Store | ImageAction::Atomic(_) => {
                Self::in_turn(&name, IMAGE_WRITES, operands)
            }
            ImageAction::LevelOfDetail | ImageAction::ResourceInfo => {
                Self::pure(&name, Audience::All, operands)
            }
            _ => Self::pure(&name, Audience::All, operands).within(IMAGE_WRITES),
        }
    }

    /// For a sample, the coordinates in the other lanes of its quad. `in_lane` gives a word in the
    /// lane whose number differs by these bits.
    pub fn derivatives(&self, form: &ImageForm, address: &[T], in_lane: fn(&T, u8) -> T) -> Self {
        let is_axis =
            |part| matches!(part, AddressPart::Coordinate(it) if it < form.dimension.axes());
        let parts = form.operation.address(form.dimension).into_iter().zip(address);
        let others = parts
            .filter(|it| is_axis(it.0))
            .flat_map(|(_, word)| (1..4).map(move |flipped| in_lane(word, flipped)));
        let operands = self.operands.iter().cloned().chain(others).collect();
        let id = EffectId::named(&format!("derivatives of {}", self.effect.id.0));
        Self { effect: Effect::new(id, EffectOrder::WhereKept), operands }
            .within(DERIVATIVES.by_first_words(self.operands.len()))
    }

    /// The resource, and then the node, the extent, the origin, the direction and its inverse.
    pub fn ray(has_halves: bool, operands: Vec<T>) -> Self {
        let name = format!("ray {}{}", operands.len(), flags([("a16", has_halves)]));
        Self::pure(&name, Audience::All, operands)
    }

    /// `offset` includes the component's own. A store has a `value`.
    pub fn buffer(
        of: &BufferComponent,
        place: BufferPlace<T>,
        offset: T,
        value: Option<T>,
    ) -> Self {
        let name = format!("{}{}", of.name, flags([("idxen", place.is_indexed)]));
        let mut operands = place.resource;
        operands.extend([place.index, offset, place.scalar_offset]);
        match value {
            None => Self::pure(&name, Audience::All, operands).within(BUFFER_WRITES),
            Some(value) => {
                operands.push(value);
                Self::in_turn(&format!("store to {name}"), BUFFER_WRITES, operands)
            }
        }
    }

    /// Each enabled channel has one word, or two halves if it is compressed.
    pub fn export(
        (target, chip): (ExportTarget, Chip),
        [is_done, has_valid_mask]: [bool; 2],
        channels: [Vec<T>; 4],
        row: Option<T>,
    ) -> Self {
        let sizes: String = channels.iter().map(|it| it.len().to_string()).collect();
        let has_valid_mask = has_valid_mask && chip.has(Feature::ExportValidMask);
        let modifiers = flags([("done", is_done), ("vm", has_valid_mask), ("row", row.is_some())]);
        let sequence = if target.is_position() { POSITIONS } else { OTHER_EXPORTS };
        let operands = channels.into_iter().flatten().chain(row).collect();
        Self::in_turn(&format!("export {} {sizes}{modifiers}", target.0), sequence, operands)
    }

    /// `selectors` are the instruction's constant fields. The lanes of a quad share a primitive.
    pub fn interpolation(of: Interpolation, selectors: &[u32], operands: Vec<T>) -> Self {
        let is_in_registers = of.parameters == ParameterSource::Quad;
        let modifiers = flags([
            ("f16", of.is_half),
            ("rtz", of.rounds_toward_zero),
            ("in registers", is_in_registers),
        ]);
        let audience = if is_in_registers { Audience::All } else { Audience::Quad };
        Self::pure(&format!("interpolate {} {selectors:?}{modifiers}", of.step), audience, operands)
    }

    /// The first step on halves takes it as an operand, since some chips have it in a register.
    pub fn parameter_zero(attribute: u32, channel: u32, m0: T) -> Self {
        const P0: u32 = 2;
        let (step, parameters) = (InterpolationStep::Move, ParameterSource::Lds);
        let moving = Interpolation { step, parameters, is_half: false, rounds_toward_zero: false };
        Self::interpolation(moving, &[attribute, channel, P0], vec![m0])
    }

    /// Its answers have a word for each lane of the quad.
    pub fn parameters(attribute: u32, channel: u32, m0: T) -> Self {
        Self::pure(&format!("parameters {attribute} {channel}"), Audience::Quad, vec![m0])
    }

    pub fn direct_load(m0: T) -> Self {
        Self::pure("direct load", Audience::All, vec![m0])
    }

    pub fn message(message: Message, halts: bool, m0: T) -> Self {
        let name = format!("message {}{}", message.0, flags([("halt", halts)]));
        Self::of_wave(&name, SCALAR, vec![m0])
    }

    pub fn question(message: Message, words: u32) -> Self {
        Self::of_wave(&format!("question {} {words}", message.0), SCALAR, Vec::new())
    }

    pub fn clock(clock: HardwareClock) -> Self {
        Self::of_wave(&format!("clock {clock}"), SCALAR, Vec::new())
    }

    /// With a `value`, it is written.
    pub fn hardware_register(field: HardwareField, value: Option<T>) -> Self {
        let HardwareField { register, lowest, bits } = field;
        let name =
            format!("register {register} {lowest} {bits}{}", flags([("set", value.is_some())]));
        Self::of_wave(&name, SCALAR, Vec::from_iter(value))
    }

    /// Its answer says whether the wave gets them. llc also gives VGPRs back of its own accord.
    pub fn vgprs(count: T) -> Self {
        Self::pure("allocate vgprs", Audience::All, vec![count])
    }

    pub fn exiting_wave() -> Self {
        Self::of_wave("exiting wave", SCALAR, Vec::new())
    }

    /// `number` has 16 bits.
    pub fn barrier(step: BarrierStep, number: Option<T>) -> Self {
        Self::of_wave(&format!("barrier {step}"), SCALAR, Vec::from_iter(number))
    }

    /// The words of its two or four descriptors.
    pub fn tensor(is_load: bool, policy: CacheBits, words: Vec<T>) -> Self {
        let name = format!("tensor {} {}{}", words.len(), policy.0, flags([("load", is_load)]));
        Self::of_wave(&name, TENSORS, words)
    }

    pub fn wave_sync(name: &str, resource: T, value: Option<T>) -> Self {
        Self::of_wave(name, WAVE_SYNC, [resource].into_iter().chain(value).collect())
    }

    /// `offset` is the instruction's, which says what it does.
    pub fn ordered_count(offset: u32, m0: T, value: T) -> Self {
        Self::in_turn(&format!("ordered count {offset}"), WAVE_SYNC, vec![m0, value])
    }
}
