//! What an atomic leaves in memory. RDNA3 13, 16.15 and 16.16; CDNA3 9.2; RDNA4 13.2.

use super::{Alu, nan};
use crate::isa::assumption::Assumption;
use crate::isa::feature::Feature;
use crate::isa::float::{Format, max_number, min_number};
use crate::isa::float_mode::Flushing;
use crate::support::bits::narrow::{mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicUpdate {
    Swap,
    /// Before gfx11, LDS takes the expected value first.
    CompareSwap {
        is_float: bool,
        expects_first: bool,
    },
    Add,
    Sub,
    ReverseSub,
    /// Stops at zero.
    ClampedSub,
    /// Leaves what is too small.
    ConditionalSub,
    /// Subtracts the first operand if it can, and adds the second if not.
    Wrap,
    Increment,
    Decrement,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
    MaskedOr,
    FloatAdd,
    PackedAdd(Format),
    FloatMin,
    FloatMax,
}

/// Where an atomic is performed. Each has its own treatment of denormals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicUnit {
    Lds,
    LdsByFlat,
    Cache,
}

impl AtomicUpdate {
    pub fn has_two_operands(self) -> bool {
        matches!(self, Self::CompareSwap { .. } | Self::Wrap | Self::MaskedOr)
    }

    pub fn is_float(self) -> bool {
        use AtomicUpdate::*;
        matches!(
            self,
            FloatAdd | PackedAdd(_) | FloatMin | FloatMax | CompareSwap { is_float: true, .. }
        )
    }

    /// Only the low `bits` bits of the result count.
    pub fn apply(
        self,
        alu: &mut Alu,
        unit: AtomicUnit,
        bits: u32,
        old: u64,
        [a, b]: [u64; 2],
    ) -> u64 {
        let signed = |value: &u64| sign_extend(*value, bits);
        let format = if bits == 64 { Format::F64 } else { Format::F32 };
        match self {
            Self::Swap => a,
            Self::CompareSwap { is_float, expects_first } => {
                let (expected, new) = if expects_first { (a, b) } else { (b, a) };
                let read = |bits| match is_float {
                    true => flushed(format, bits, unit.flushes_compared(alu, format)),
                    false => bits,
                };
                let is_equal = match is_float {
                    true => nan::widen(format, read(old)) == nan::widen(format, read(expected)),
                    false => old == expected,
                };
                read(if is_equal { new } else { old })
            }
            Self::Add => old.wrapping_add(a),
            Self::Sub => old.wrapping_sub(a),
            Self::ReverseSub => a.wrapping_sub(old),
            Self::ClampedSub => old.saturating_sub(a),
            Self::ConditionalSub => old.checked_sub(a).unwrap_or(old),
            Self::Wrap => old.checked_sub(a).unwrap_or(old.wrapping_add(b)),
            Self::Increment if old >= a => 0,
            Self::Increment => old + 1,
            Self::Decrement if old == 0 || old > a => a,
            Self::Decrement => old - 1,
            Self::SignedMin => std::cmp::min_by_key(old, a, signed),
            Self::SignedMax => std::cmp::max_by_key(old, a, signed),
            Self::UnsignedMin => old.min(a),
            Self::UnsignedMax => old.max(a),
            Self::And => old & a,
            Self::Or => old | a,
            Self::Xor => old ^ a,
            Self::MaskedOr => old & !a | b,
            Self::FloatAdd => add(alu, unit, format, [old, a]),
            Self::PackedAdd(half) => {
                let halves = |lowest: u32| [old, a].map(|word| word >> lowest & mask(16));
                add(alu, unit, half, halves(16)) << 16 | add(alu, unit, half, halves(0))
            }
            Self::FloatMin => select(alu, unit, format, [old, a], min_number),
            Self::FloatMax => select(alu, unit, format, [old, a], max_number),
        }
    }
}

impl AtomicUnit {
    fn follows_mode(self, alu: &Alu) -> bool {
        self == Self::Lds
            || (self == Self::LdsByFlat && alu.chip.has(Feature::FlatLdsAtomicsFollowMode))
    }

    /// For a minimum, a maximum or a compare-and-swap.
    fn flushes_compared(self, alu: &Alu, format: Format) -> bool {
        let cache_sees_mode = alu.chip.has(Feature::AtomicComparesFollowMode);
        (self.follows_mode(alu) || cache_sees_mode) && alu.mode.flushing(format).inputs
    }
}

fn flushed(format: Format, bits: u64, flushes: bool) -> u64 {
    let value = nan::widen(format, bits);
    if flushes && format.is_denormal(value) { format.encode(format.flush(value)) } else { bits }
}

/// Before gfx12, only what is compared is flushed, and not what is stored.
fn select(
    alu: &Alu,
    unit: AtomicUnit,
    format: Format,
    pair: [u64; 2],
    pick: fn(f64, f64) -> f64,
) -> u64 {
    let compared = pair.map(|bits| flushed(format, bits, unit.flushes_compared(alu, format)));
    let [a, b] = compared.map(|bits| nan::widen(format, bits));
    let prefers_numbers = alu.chip.has(Feature::MinimumNumber);
    let [old, new] = if prefers_numbers { compared } else { pair };
    match [a, b].into_iter().find(|&value| nan::is_signalling(value)) {
        Some(signalling) if !prefers_numbers || (a.is_nan() && b.is_nan()) => {
            nan::narrow(format, nan::quiet(signalling))
        }
        _ if pick(a, b).to_bits() == a.to_bits() => old,
        _ => new,
    }
}

/// It rounds to nearest, whatever the mode. An f64 is never flushed.
fn add(alu: &mut Alu, unit: AtomicUnit, format: Format, terms: [u64; 2]) -> u64 {
    let sum = |Flushing { inputs, outputs }| {
        let [a, b] = terms.map(|bits| nan::widen(format, flushed(format, bits, inputs)));
        let sum = format.add(a, b);
        let sum = if sum.is_nan() { nan::propagated(&[a, b]) } else { sum };
        flushed(format, nan::narrow(format, sum), outputs)
    };
    let (kept, of_inputs) = (sum(Flushing::NONE), Flushing { inputs: true, outputs: false });
    match format {
        Format::F64 => kept,
        _ if unit.follows_mode(alu) => sum(alu.mode.flushing(format)),
        Format::F32 if sum(of_inputs) != kept => {
            let flushes = alu.chip.has(Feature::AtomicAddFlushesInputs)
                || (alu.chip.has(Feature::AtomicAddMayFlushInputs)
                    && alu.assumes(Assumption::AtomicAddFlushesInputs));
            if flushes { sum(of_inputs) } else { kept }
        }
        _ => kept,
    }
}
