//! How floats are read and rounded in a denormal mode.

use super::set::FloatSet;
use crate::isa::FloatMode;
use crate::isa::float::Format;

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
}

impl FloatRules {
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
