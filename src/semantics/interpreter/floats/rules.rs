//! How floats are read and rounded in a mode.

use super::set::FloatSet;
use crate::isa::float::{Format, RoundingMode};
use crate::isa::{Chip, FloatMode, ModeRegister};

bitflags::bitflags! {
    /// Freedoms that the IR does not give. They are for naming a failure that is already certain.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Leniency: u16 {
        /// A half operation's result may keep f32's precision.
        const HALF_ROUNDING_SKIPPED = 1;
        /// A half operation may be rounded to f32, and then to half.
        const HALF_ROUNDED_TWICE = 1 << 1;
        const HALF_FLUSHED = 1 << 2;
        const HALF_NOT_FLUSHED = 1 << 3;
        /// As if every operation had `nsz`.
        const ZERO_SIGN_LOST = 1 << 4;
        /// As if every operation had `reassoc` and `contract`.
        const SUM_REGROUPED = 1 << 5;
        /// An f32 operation and its `fptrunc` may round only once.
        const FLOAT_ROUNDING_SKIPPED = 1 << 6;
        /// As if every operation had `contract`.
        const FUSED = 1 << 7;
        /// An operation may read a denormal as it is, although the mode flushes inputs.
        const INPUTS_NOT_FLUSHED = 1 << 8;
    }
}

/// Whether the mode obliges an operation to read a denormal as zero, or only permits that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    ByMode,
    /// An identity such as `x * 1.0`, which LangRef lets llc drop ("llvm.canonicalize").
    Loose,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::semantics::interpreter) struct FloatRules {
    pub mode: FloatMode,
    pub leniency: Leniency,
    /// The mode that the function has set, unless that rounds to nearest.
    directed: Option<ModeRegister>,
    /// The function may set FP16_OVFL. llc folds constants and moves operations without regard to
    /// that bit, so a half that overflows may or may not saturate.
    pub may_saturate_halves: bool,
}

impl FloatRules {
    pub fn new(mode: FloatMode, leniency: Leniency) -> Self {
        Self { mode, leniency, directed: None, may_saturate_halves: false }
    }

    pub fn in_mode(self, register: ModeRegister, chip: Chip) -> Self {
        let directed = (register.0 & ModeRegister::ROUNDING != 0).then_some(register);
        Self { mode: register.float_mode(chip), directed, ..self }
    }

    pub(super) fn is_directed(&self) -> bool {
        self.directed.is_some()
    }

    pub(super) fn rounding(&self, format: Format) -> RoundingMode {
        self.directed.map_or(RoundingMode::NearestEven, |register| register.rounding(format))
    }

    /// Adds the largest half for each infinity, if a finite number may have overflowed to that.
    pub(super) fn add_saturated(&self, to: &mut FloatSet, is_finite: impl FnOnce() -> bool) {
        if self.may_saturate_halves && to.format == Format::F16 && is_finite() {
            for value in to.values.clone().into_iter().filter(|value| value.is_infinite()) {
                to.push(Format::F16.largest().copysign(value));
            }
        }
    }

    /// LangRef, "denormal-fp-math": if the mode flushes inputs, operations must read them as zero.
    pub(super) fn read(&self, mut numbers: FloatSet, reading: Reading) -> FloatSet {
        let format = numbers.format;
        if numbers.values.iter().all(|&value| format.flush(value) == value) {
            return numbers;
        }
        let flushes = self.mode.flushing(format).inputs;
        let is_either = match format {
            _ if flushes && reading == Reading::Loose => true,
            _ if flushes && self.leniency.contains(Leniency::INPUTS_NOT_FLUSHED) => true,
            Format::F16 if flushes => self.leniency.contains(Leniency::HALF_NOT_FLUSHED),
            Format::F16 => self.leniency.contains(Leniency::HALF_FLUSHED),
            // bf16 is computed as f32, and no rule says which of the two modes it follows.
            Format::Bf16 => self.mode.f32.inputs != flushes,
            Format::F32 | Format::F64 => false,
        };
        for value in std::mem::take(&mut numbers.values) {
            numbers.push(if flushes { format.flush(value) } else { value });
            if is_either {
                numbers.push(if flushes { value } else { format.flush(value) });
            }
        }
        numbers
    }

    /// LangRef, "denormal-fp-math": flushing a result is allowed, and never required.
    pub(super) fn may_flush(&self, format: Format) -> bool {
        self.mode.flushing(format).outputs
            || (format == Format::F16 && self.leniency.contains(Leniency::HALF_FLUSHED))
            || (format == Format::Bf16 && self.mode.f32.outputs)
    }

    /// Adds the results of an operation, which `compute` rounds to the format that it is given.
    pub(super) fn write(&self, into: &mut FloatSet, compute: impl Fn(Format) -> f64) {
        let format = into.format;
        let mut add = |format: Format, result: f64| {
            // Hardware does flush where it may, so that comes first.
            if self.may_flush(format) {
                into.push(format.flush(result));
            }
            into.push(result);
        };
        add(format, compute(format));
        if format.bits() == 16 && self.leniency.contains(Leniency::HALF_ROUNDED_TWICE) {
            add(format, format.round(compute(Format::F32)));
        }
        if format.bits() == 16 && self.leniency.contains(Leniency::HALF_ROUNDING_SKIPPED) {
            add(Format::F32, compute(Format::F32));
        }
        self.add_saturated(into, || compute(Format::F64).is_finite());
        // IEEE 754, 7.5: a result may count as tiny although it rounds to the least normal number.
        // That shows where a 16-bit one is computed as an f32, and flushed as one.
        if format.bits() == 16 && self.may_flush(format) {
            let wide = compute(Format::F32);
            if format.is_denormal(wide) {
                into.push(format.flush(wide));
            }
        }
    }
}
