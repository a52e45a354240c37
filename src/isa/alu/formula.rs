//! A function with its operand types, and the steps around it that all instructions share.

use std::cmp::Ordering;

use itertools::izip;

use super::basic_float::BasicFloat;
use super::basic_integer::BasicInteger;
use super::buffer::LaneBuffer;
use super::conversion::{SmallConversion, nth_random};
use super::{Alu, FloatFunction, IntegerFunction, ValueType, nan};
use crate::isa::assumption::Assumption;
use crate::isa::feature::Feature;
use crate::isa::float::lanes::{self, Usual};
use crate::isa::float::{Format, RoundingMode};
use crate::isa::float_mode::Flushing;
use crate::support::bits::narrow::mask;
use crate::support::bits::{ones, span};

#[derive(Clone, Copy, Debug)]
pub enum AluFunction {
    /// A float operand comes as its bits.
    Integer(IntegerFunction),
    /// The same, with a quicker way.
    Simple(BasicInteger),
    /// A NaN that it gives stands for that of the first source which is one, quieted.
    Float(FloatFunction),
    /// The same, with a quicker way.
    Basic(BasicFloat),
    /// It picks among its sources, and says itself which NaN comes out.
    Selection(FloatFunction),
    /// One bit for each outcome that makes it true: less, equal, greater and unordered.
    Comparison(u8),
    /// Of one element. The sources are its value, a seed, a scale and its index.
    Conversion(SmallConversion),
}

/// The one-bit result, which goes to SCC or a lane mask.
#[derive(Clone, Copy, Debug)]
pub enum FlagOutput {
    None,
    NonZero,
    /// The bit above the result.
    Carry,
    /// The result does not fit its type.
    Overflow,
    OfIntegers(fn([i128; 4]) -> bool),
    OfFloats(fn(Format, [f64; 4]) -> bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DenormalRule {
    ByMode,
    Flushed,
    Kept,
    /// Only the result follows the mode.
    KeptInSources,
    /// From gfx9 on, the sources follow the mode. Nothing else is flushed.
    OfSelection,
    OfMadMix,
    OfFmaMix,
}

#[derive(Clone, Copy, Debug)]
pub struct Formula {
    pub function: AluFunction,
    pub inputs: [ValueType; 4],
    pub output: ValueType,
    /// Of the widest operand.
    pub width: u32,
    pub flag: FlagOutput,
    pub denormals: DenormalRule,
    /// A float to [0, 1], and an integer to its type's range.
    pub clamps: bool,
    /// An integer is clamped to zero from below, even if it is signed.
    pub rectifies: bool,
    /// The factor of the output modifier.
    pub scale: Option<f32>,
}

impl Formula {
    /// Gives the flags of the active lanes. Each source has no more bits than its type.
    #[inline(always)]
    pub fn apply<const LANES: usize>(
        &self,
        alu: &mut Alu,
        active: u64,
        buffer: &mut LaneBuffer<LANES>,
    ) -> u64 {
        match self.function {
            AluFunction::Simple(simple) if span(active).len() > 1 && !self.clamps => {
                let types = (&self.inputs, self.output, self.width);
                match (self.flag, self.output.bits()) {
                    (FlagOutput::None, _) => {
                        simple.at_once(types, span(active), buffer);
                        0
                    }
                    (FlagOutput::Carry, ..64) => {
                        active & simple.at_once(types, span(active), buffer)
                    }
                    _ => self.on_integers(simple.exact(), active, buffer),
                }
            }
            AluFunction::Simple(simple) => self.on_integers(simple.exact(), active, buffer),
            AluFunction::Integer(function) => self.on_integers(function, active, buffer),
            AluFunction::Float(function) | AluFunction::Selection(function) => {
                self.on_floats(function, alu, active, buffer)
            }
            AluFunction::Basic(basic) => self.on_floats(basic.exact(), alu, active, buffer),
            AluFunction::Conversion(conversion) => {
                self.convert(conversion, alu, active, buffer);
                0
            }
            AluFunction::Comparison(outcomes) => {
                let ([a, b, ..], mut flags) = (&buffer.sources, 0);
                for lane in ones(active) {
                    let outcome = match self.order(alu, a[lane], b[lane]) {
                        Some(Ordering::Less) => 0,
                        Some(Ordering::Equal) => 1,
                        Some(Ordering::Greater) => 2,
                        None => 3,
                    };
                    flags |= u64::from(outcomes >> outcome & 1) << lane;
                }
                flags
            }
        }
    }

    #[inline(always)]
    fn on_integers<const LANES: usize>(
        &self,
        function: IntegerFunction,
        active: u64,
        LaneBuffer { sources: [a, b, c, d], results, .. }: &mut LaneBuffer<LANES>,
    ) -> u64 {
        let [first, second, third, _] = self.inputs.map(ValueType::extension);
        let (kept, mut flags) = (mask(self.output.bits()), 0);
        for lane in ones(active) {
            let sources = || [first(a[lane]), second(b[lane]), third(c[lane]), d[lane].into()];
            let exact = function(sources(), self.width);
            results[lane] = match self.clamps {
                true if self.rectifies => exact.max(0),
                true => self.output.saturate(exact),
                false => exact,
            } as u64
                & kept;
            let flag = match self.flag {
                FlagOutput::None | FlagOutput::OfFloats(_) => continue,
                FlagOutput::NonZero => results[lane] != 0,
                FlagOutput::Carry => exact >> self.output.bits() & 1 == 1,
                FlagOutput::Overflow => exact != self.output.saturate(exact),
                FlagOutput::OfIntegers(test) => test(sources()),
            };
            flags |= u64::from(flag) << lane;
        }
        flags
    }

    fn on_floats<const LANES: usize>(
        &self,
        function: FloatFunction,
        alu: &mut Alu,
        active: u64,
        buffer: &mut LaneBuffer<LANES>,
    ) -> u64 {
        let format = self.output.format().or(self.inputs[0].format()).unwrap_or(Format::F32);
        let is_plain = || {
            !self.clamps
                && self.scale.is_none()
                && !matches!(self.flag, FlagOutput::OfFloats(_))
                && self.output.format().is_some()
                && self
                    .inputs
                    .iter()
                    .all(|kind| matches!(kind, ValueType::Float(_) | ValueType::Flag))
                && alu.rounds_by_default(format)
                && self.other_direction(alu).is_none()
        };
        let rest = match span(active).len() > 1 && is_plain() {
            true => self.at_once(function, alu, format, active, buffer),
            false => active,
        };
        let mut flags = 0;
        for lane in ones(rest) {
            let mut numbers = [0.0, 0.0, 0.0, f64::from(buffer.sources[3][lane] as u32)];
            for (number, &kind, bits) in izip!(&mut numbers[..3], &self.inputs, &buffer.sources) {
                if kind != ValueType::Flag {
                    *number = self.number(alu, kind, bits[lane]);
                }
            }
            let value = function(alu, format, numbers);
            buffer.results[lane] = self.encode(alu, format, value, &numbers);
            if let FlagOutput::OfFloats(test) = self.flag {
                flags |= u64::from(test(format, numbers)) << lane;
            }
        }
        flags
    }

    #[inline(never)]
    fn convert<const LANES: usize>(
        &self,
        conversion: SmallConversion,
        alu: &mut Alu,
        active: u64,
        LaneBuffer { sources, results, .. }: &mut LaneBuffer<LANES>,
    ) {
        let [from, seed, scale, _] = self.inputs;
        for lane in ones(active) {
            let [bits, seed_bits, scale_bits, index] = sources.each_ref().map(|it| it[lane]);
            let value = conversion.decode(bits).unwrap_or_else(|| self.number(alu, from, bits));
            // Of an f32, only the exponent counts.
            let exponent = (scale_bits >> if scale.format().is_some() { 23 } else { 0 }) as u8;
            let value = conversion.scaled(value, (scale != ValueType::Flag).then_some(exponent));
            let random = (seed != ValueType::Flag).then(|| nth_random(seed_bits as u32, index));
            results[lane] = match self.output.format() {
                Some(format) => {
                    let value = random.map_or(value, |it| conversion.truncated(alu, value, it));
                    self.encode(alu, format, value, &[0.0; 4])
                }
                None => conversion.encode(alu, value, random),
            };
        }
    }

    /// Gives the lanes that need more: those with NaNs, or with denormals that may be flushed.
    fn at_once<const LANES: usize>(
        &self,
        function: FloatFunction,
        alu: &mut Alu,
        format: Format,
        active: u64,
        LaneBuffer { sources, numbers, results, .. }: &mut LaneBuffer<LANES>,
    ) -> u64 {
        let (lanes, mut unusual) = (span(active), 0);
        let mut numbers = numbers.each_mut().map(|numbers| &mut numbers[lanes.clone()]);
        for (kind, bits, numbers) in izip!(&self.inputs, &*sources, &mut numbers) {
            if let &ValueType::Float(format) = kind {
                lanes::decode(format, &bits[lanes.clone()], numbers);
                let usual = self.usual(alu, format);
                // A NaN shows in a basic function's result anyway.
                if !(usual.denormals && matches!(self.function, AluFunction::Basic(_))) {
                    unusual |= lanes::unusual(format, usual, numbers);
                }
            }
        }
        let values = match (self.function, numbers) {
            (AluFunction::Basic(basic), numbers) => basic.at_once(format, numbers),
            (_, [a, b, c]) => {
                let [_, has_b, has_c, _] = self.inputs.map(|kind| kind != ValueType::Flag);
                for index in ones(active >> lanes.start & !unusual) {
                    let or_zero = |has, numbers: &[f64]| if has { numbers[index] } else { 0.0 };
                    let extra = f64::from(sources[3][lanes.start + index] as u32);
                    let numbers = [a[index], or_zero(has_b, b), or_zero(has_c, c), extra];
                    a[index] = function(alu, format, numbers);
                }
                a
            }
        };
        lanes::encode(format, values, &mut results[lanes.clone()]);
        unusual |= lanes::unusual(format, self.usual(alu, format), values);
        active & unusual << lanes.start
    }

    /// The numbers that need no more than converting.
    fn usual(&self, alu: &Alu, format: Format) -> Usual {
        let denormals =
            self.denormals == DenormalRule::ByMode && alu.mode.flushing(format) == Flushing::NONE;
        Usual { denormals, zeros_and_infinities: true }
    }

    #[inline]
    fn order(&self, alu: &mut Alu, a: u64, b: u64) -> Option<Ordering> {
        let [first, second, ..] = self.inputs;
        match first {
            ValueType::Float(_) => {
                self.number(alu, first, a).partial_cmp(&self.number(alu, second, b))
            }
            _ => Some(first.extension()(a).cmp(&second.extension()(b))),
        }
    }

    /// That of f64, if it may be what rounds this conversion to f32, and makes a difference.
    #[inline]
    fn other_direction(&self, alu: &Alu) -> Option<RoundingMode> {
        let types = [self.inputs[0], self.output];
        let [wide, narrow] = [Format::F64, Format::F32].map(|format| alu.mode.rounding(format));
        let is_open = wide != narrow && !alu.chip.has(Feature::MeasuredNarrowing);
        (is_open && types == [Format::F64, Format::F32].map(ValueType::Float)).then_some(wide)
    }

    fn encode(&self, alu: &mut Alu, format: Format, mut value: f64, sources: &[f64; 4]) -> u64 {
        if value.is_nan() && !matches!(self.function, AluFunction::Selection(_)) {
            value = nan::propagated(sources);
        }
        if let Some(direction) = self.other_direction(alu) {
            let [own, other] = [alu.round(format, value), direction.round(format, value)];
            value = alu.either(Assumption::NarrowingFollowsResult, own, other);
        }
        match self.output {
            ValueType::Float(_) => nan::narrow(format, self.finish(alu, format, value)),
            // Conversions truncate and saturate, and turn a NaN into zero.
            integer => integer.saturate((value as i64).into()) as u64 & mask(integer.bits()),
        }
    }

    fn number(&self, alu: &mut Alu, kind: ValueType, bits: u64) -> f64 {
        let ValueType::Float(format) = kind else { return kind.extension()(bits) as i64 as f64 };
        let value = nan::widen(format, bits);
        let is_flushed = format.is_denormal(value) && self.flushes_source(alu, format);
        if is_flushed { format.flush(value) } else { value }
    }

    fn flushes_source(&self, alu: &mut Alu, format: Format) -> bool {
        let by_mode = alu.mode.flushing(format).inputs;
        let by_f32_mode = alu.mode.flushing(Format::F32).inputs;
        match (self.denormals, format) {
            (DenormalRule::OfMadMix, Format::F16) => {
                by_mode || alu.assumes(Assumption::MadMixFlushesHalves)
            }
            (DenormalRule::OfFmaMix, Format::F16) if by_mode != by_f32_mode => {
                if alu.assumes(Assumption::FmaMixFollowsHalfMode) { by_mode } else { by_f32_mode }
            }
            (DenormalRule::Flushed | DenormalRule::OfMadMix, _) => true,
            (DenormalRule::Kept | DenormalRule::KeptInSources, _) => false,
            (DenormalRule::OfSelection, _) => by_mode && alu.chip.has(Feature::MinMaxDenormalModes),
            (DenormalRule::ByMode | DenormalRule::OfFmaMix, _) => by_mode,
        }
    }

    fn flushes_result(&self, alu: &mut Alu, format: Format) -> bool {
        let by_mode = alu.mode.flushing(format).outputs;
        match (self.denormals, format) {
            (DenormalRule::OfMadMix, Format::F16) => {
                by_mode || alu.assumes(Assumption::MadMixFlushesHalves)
            }
            (DenormalRule::Flushed | DenormalRule::OfMadMix, _) => true,
            (DenormalRule::Kept | DenormalRule::OfSelection, _) => false,
            (DenormalRule::ByMode | DenormalRule::KeptInSources | DenormalRule::OfFmaMix, _) => {
                by_mode
            }
        }
    }

    /// Rounds, flushes, scales and clamps. RDNA3 and RDNA4, 7.2.3.1.
    #[inline]
    fn finish(&self, alu: &mut Alu, format: Format, value: f64) -> f64 {
        if value.is_nan() {
            return if self.clamps && alu.mode.clamps_nan(alu.chip) { 0.0 } else { value };
        }
        let mut value = alu.round(format, value);
        if format.is_denormal(value) && self.flushes_result(alu, format) {
            value = format.flush(value);
        }
        if let Some(factor) = self.scale {
            value = scaled(alu, format, value, factor.into());
        }
        // Adding zero turns -0 into +0.
        if self.clamps { value.clamp(0.0, 1.0) + 0.0 } else { value }
    }
}

fn scaled(alu: &mut Alu, format: Format, value: f64, factor: f64) -> f64 {
    let applies = !alu.chip.has(Feature::IeeeModeBits)
        || (alu.mode.flushing(format).outputs && !alu.mode.is_ieee(alu.chip));
    if !applies {
        return value;
    }
    let result = format.flush(alu.round(format, alu.mul(format, value, factor) + 0.0));
    alu.either(Assumption::OmodUnderflowIsPositive, result + 0.0, result)
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use itertools::iproduct;

    use super::*;
    use crate::isa::float::hard_float;
    use crate::isa::{Chip, ModeRegister};

    #[test]
    fn a_wave_at_once_gives_what_each_lane_gives_by_the_exact_path() {
        use DenormalRule::*;
        let (chip, mut rng) = (Chip::named("gfx900").unwrap(), fastrand::Rng::with_seed(1));
        let mut buffer = LaneBuffer::default();
        let formats = [Format::Bf16, Format::F16, Format::F32, Format::F64];
        let rules = [ByMode, Flushed, KeptInSources, OfSelection, OfMadMix, OfFmaMix];
        let functions = [
            BasicFloat::Convert,
            BasicFloat::Add,
            BasicFloat::Sub,
            BasicFloat::Mul,
            BasicFloat::Fma,
        ];
        for (from, to, denormals, basic, round) in
            iproduct!(formats, formats, rules, functions, 0..64)
        {
            let function = basic.exact();
            // Of the basic rows, only a conversion changes the format.
            let is_basic = round % 2 == 0 && (from == to || basic == BasicFloat::Convert);
            let formula = Formula {
                function: if is_basic {
                    AluFunction::Basic(basic)
                } else {
                    AluFunction::Float(function)
                },
                inputs: [
                    ValueType::Float(from),
                    ValueType::Float(from),
                    ValueType::Float(from),
                    ValueType::Flag,
                ],
                output: ValueType::Float(to),
                width: 64,
                flag: FlagOutput::None,
                denormals,
                clamps: false,
                rectifies: false,
                scale: None,
            };
            // Only rounding to nearest is done for all lanes at once.
            let mut alu = Alu::new(chip, ModeRegister(rng.u32(..16) << 4), None);
            let [a, b, c]: [[u64; 64]; 3] = from_fn(|_| from_fn(|_| hard_float(&mut rng, from)));
            let active = rng.u64(..) >> rng.u32(..40) << rng.u32(..24);
            buffer.sources[..3].copy_from_slice(&[a, b, c]);
            formula.apply(&mut alu, active, &mut buffer);
            for lane in ones(active) {
                let bits = [a[lane], b[lane], c[lane]];
                let [x, y, z] =
                    bits.map(|bits| formula.number(&mut alu, ValueType::Float(from), bits));
                let value = function(&mut alu, to, [x, y, z, 0.0]);
                let exact = formula.encode(&mut alu, to, value, &[x, y, z, 0.0]);
                let got = buffer.results[lane];
                assert_eq!(got, exact, "{formula:?} in {:?} of {bits:x?}", alu.mode);
            }
        }
    }
}
