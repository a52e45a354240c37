//! What an atomic leaves in memory. RDNA3 13, 16.15 and 16.16.

use crate::semantics::bits::narrow::{mask, sign_extend};
use crate::semantics::chip::sets::{GFX11, GFX90A, GFX908};
use crate::semantics::emulator::Assumption;
use crate::semantics::emulator::alu::{Alu, nan};
use crate::semantics::float::{Format, max_number, min_number};
use crate::semantics::memory::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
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

impl Update {
    pub(super) fn has_two_operands(self) -> bool {
        matches!(self, Self::CompareSwap { .. } | Self::Wrap | Self::MaskedOr)
    }

    /// Only the low `bits` bits of the result count.
    pub(super) fn apply(
        self,
        alu: &mut Alu,
        space: Space,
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
                let is_equal = match is_float {
                    true => compared(alu, format, old) == compared(alu, format, expected),
                    false => old == expected,
                };
                if is_equal { new } else { old }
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
            Self::FloatAdd if format == Format::F32 => add_f32(alu, space, old, a),
            Self::FloatAdd => add(format, old, a),
            Self::PackedAdd(half) => {
                let sum = |lowest: u32| add(half, old >> lowest & mask(16), a >> lowest & mask(16));
                sum(16) << 16 | sum(0)
            }
            Self::FloatMin => select(alu, format, old, a, min_number),
            Self::FloatMax => select(alu, format, old, a, max_number),
        }
    }
}

fn compared(alu: &Alu, format: Format, bits: u64) -> f64 {
    let value = nan::widen(format, bits);
    if alu.mode.flushing(format).inputs { format.flush(value) } else { value }
}

/// The mode flushes what is compared, and not what is stored.
fn select(alu: &Alu, format: Format, old: u64, new: u64, pick: fn(f64, f64) -> f64) -> u64 {
    let [a, b] = [old, new].map(|bits| compared(alu, format, bits));
    match [a, b].into_iter().find(|&value| nan::is_signalling(value)) {
        Some(signalling) if alu.chip.generation < 12 || (a.is_nan() && b.is_nan()) => {
            nan::narrow(format, nan::quiet(signalling))
        }
        _ if pick(a, b).to_bits() == a.to_bits() => old,
        _ => new,
    }
}

/// It rounds to nearest, whatever the mode.
fn add(format: Format, old: u64, addend: u64) -> u64 {
    let [a, b] = [old, addend].map(|bits| nan::widen(format, bits));
    let sum = format.add(a, b);
    nan::narrow(format, if sum.is_nan() { nan::propagated(&[a, b]) } else { sum })
}

/// LDS follows the mode. Whether other memory flushes is fixed for each chip.
fn add_f32(alu: &mut Alu, space: Space, old: u64, addend: u64) -> u64 {
    const FORMAT: Format = Format::F32;
    let flush = |bits, flushes| {
        if flushes { nan::narrow(FORMAT, FORMAT.flush(nan::widen(FORMAT, bits))) } else { bits }
    };
    let sum =
        |inputs, outputs| flush(add(FORMAT, flush(old, inputs), flush(addend, inputs)), outputs);
    if matches!(space, Space::Local { .. }) {
        let flushing = alu.mode.flushing(FORMAT);
        return sum(flushing.inputs, flushing.outputs);
    }
    let (kept, flushed) = (sum(false, false), sum(true, true));
    let is_unsettled = alu.chip.is_among(GFX11) && kept != flushed;
    let flushes = alu.chip.is_among(GFX908 | GFX90A)
        || (is_unsettled && !alu.assumes(Assumption::AtomicAddKeepsDenormals));
    if flushes { flushed } else { kept }
}
