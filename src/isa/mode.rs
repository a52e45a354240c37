//! The MODE register. RDNA3 3.4.2, and Vega 3.5 for indexing.
//!
//! | Bits | Field                                                  |
//! |------|--------------------------------------------------------|
//! | 1:0  | rounding of f32                                        |
//! | 3:2  | rounding of f16 and f64                                |
//! | 5:4  | f32 denormals are kept: in inputs (4), in outputs (5)  |
//! | 7:6  | the same for f16 and f64                               |
//! | 8    | `clamp` turns a NaN into zero; before gfx12            |
//! | 9    | IEEE; before gfx12                                     |
//! | 19:12| VGPR banks of a result and of three sources; gfx1250   |
//! | 23   | FP16_OVFL: what overflows f16 or 8 bits saturates      |
//! | 27   | VGPRs are indexed; gfx8 and gfx9                       |

use super::chip::Chip;
use super::feature::Feature;
use super::float::{Format, RoundingMode};
use super::float_mode::{FloatMode, Flushing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ModeRegister(pub u32);

impl ModeRegister {
    pub const DENORMAL_BIT: u32 = 4;
    /// The bits of the rounding fields, and then all those that [`FloatMode`] stands for.
    pub const ROUNDING: u32 = 0xf;
    pub const FLOAT_MODE: u32 = 0x3ff;
    pub const SATURATION: u32 = 1 << 23;
    /// The lowest of eight.
    pub const BANKS_BIT: u32 = 12;
    pub const INDEXING_BIT: u32 = 27;

    pub fn new(mode: FloatMode, chip: Chip) -> Self {
        let kept =
            |flushing: Flushing| u32::from(!flushing.inputs) | u32::from(!flushing.outputs) << 1;
        let float_mode = kept(mode.f32) << 4 | kept(mode.others) << 6;
        Self::from_fields(float_mode, mode.clamps_nan, mode.ieee_bit, chip)
    }

    pub fn from_fields(float_mode: u32, clamps_nan: bool, ieee: bool, chip: Chip) -> Self {
        let older_bits = u32::from(clamps_nan) << 8 | u32::from(ieee) << 9;
        Self(float_mode & 0xff | if chip.has(Feature::IeeeModeBits) { older_bits } else { 0 })
    }

    /// The lower one of the format's field.
    pub fn rounding_bit(format: Format) -> u32 {
        field_offset(format)
    }

    pub fn with_saturation(self, is_on: bool) -> Self {
        Self(self.0 | if is_on { Self::SATURATION } else { 0 })
    }

    /// Undoes [`Self::new`].
    pub fn float_mode(self, chip: Chip) -> FloatMode {
        let [f32, others] = [Format::F32, Format::F64].map(|format| self.flushing(format));
        FloatMode { f32, others, ieee_bit: self.is_ieee(chip), clamps_nan: self.clamps_nan(chip) }
    }

    fn bit(self, position: u32) -> bool {
        self.0 >> position & 1 == 1
    }

    #[inline]
    pub fn rounding(self, format: Format) -> RoundingMode {
        use RoundingMode::*;
        [NearestEven, Up, Down, TowardZero][(self.0 >> field_offset(format) & 3) as usize]
    }

    pub fn flushing(self, format: Format) -> Flushing {
        let lowest = 4 + field_offset(format);
        Flushing { inputs: !self.bit(lowest), outputs: !self.bit(lowest + 1) }
    }

    pub fn clamps_nan(self, chip: Chip) -> bool {
        !chip.has(Feature::IeeeModeBits) || self.bit(8)
    }

    pub fn is_ieee(self, chip: Chip) -> bool {
        chip.has(Feature::IeeeModeBits) && self.bit(9)
    }

    #[inline]
    pub fn saturates(self, chip: Chip) -> bool {
        self.0 & Self::SATURATION != 0 && chip.has(Feature::Fp16Overflow)
    }

    /// Whether a result of this format saturates.
    #[inline]
    pub fn saturates_format(self, format: Format, chip: Chip) -> bool {
        self.saturates(chip)
            && (format == Format::F16
                || (format == Format::Bf16 && chip.has(Feature::Bf16Overflow)))
    }

    pub fn indexes_vgprs(self, chip: Chip) -> bool {
        self.bit(Self::INDEXING_BIT) && chip.has(Feature::VgprIndexMode)
    }
}

fn field_offset(format: Format) -> u32 {
    match format {
        Format::F32 | Format::Bf16 => 0,
        Format::F16 | Format::F64 => 2,
    }
}
