//! Buffer resources (V#), and their range checks. RDNA3 9.4 and 9.6; Vega 8.1.5 and 8.1.8.
//!
//! | Bits    | Field                                           |
//! |---------|-------------------------------------------------|
//! | 47:0    | base address                                    |
//! | 61:48   | stride                                          |
//! | 63      | swizzle; from gfx11 on also bit 62              |
//! | 95:64   | number of records                               |
//! | 107:96  | which channel each component reads              |
//! | 114:108 | format                                          |
//! | 118:117 | index stride of the swizzle                     |
//! | 119     | add the lane's number to the index              |
//! | 125:124 | from gfx10 on, the kind of range check          |
//!
//! gfx1250 has another layout. CDNA5 9.4.1 and 9.6.
//!
//! | Bits    | Field                                           |
//! |---------|-------------------------------------------------|
//! | 56:0    | base address                                    |
//! | 101:57  | size in bytes                                   |
//! | 121:108 | stride                                          |
//! | 123:122 | factor of the stride                            |
//! | 124     | swizzle                                         |
//! | 125     | an access also has to end within its record     |
//! | 127:126 | type, which is zero for a buffer                |

use std::ops::Range;

use super::Unmodelled;
use crate::isa::{Chip, Feature};
use crate::support::bits::mask;

const SWIZZLE: u128 = 1 << 63;
const ADD_LANE: u128 = 1 << 119;
/// X, Y, Z and W, in that order.
const IDENTITY_SELECTION: u128 = 0xfac;

/// No pointer that an input holds leads here.
pub(crate) const NULL_STORES: Range<u64> = 0xd << 60..0xe << 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Resource(pub u128);

impl Resource {
    /// An unswizzled buffer of four 32-bit floats to an element. `records` counts strides if it is
    /// `structured`, and bytes if not.
    pub fn new(chip: Chip, base: u64, stride: u32, records: u32, structured: bool) -> Self {
        if chip.has(Feature::WideResources) {
            let bytes =
                u128::from(records) * u128::from(if structured { stride.max(1) } else { 1 });
            let stride = u128::from(stride) & mask(14);
            return Self(
                u128::from(structured) << 125
                    | stride << 108
                    | bytes << 57
                    | u128::from(base) & mask(57),
            );
        }
        let counts_bytes = structured && chip.has(Feature::RecordsCountBytes);
        let records = if counts_bytes { records.saturating_mul(stride.max(1)) } else { records };
        let range_check =
            if chip.has(Feature::RangeCheckModes) && !structured { 3 << 124 } else { 0 };
        let resource_level = u128::from(chip.has(Feature::ResourceLevel)) << 120;
        let extent = u128::from(records) << 64 | (u128::from(stride) & mask(14)) << 48;
        let format = plain_format(chip) << 96;
        Self(range_check | resource_level | format | extent | u128::from(base) & mask(48))
    }

    /// Of a structured buffer. Only from gfx10 on is there a choice.
    pub fn checking_only_index(self, chip: Chip) -> Self {
        if chip.has(Feature::WideResources) {
            return Self(self.0 & !(1 << 125));
        }
        Self(self.0 | u128::from(chip.has(Feature::RangeCheckModes)) << 124)
    }

    /// The one through which chips without flat scratch reach the stack.
    pub fn scratch(base: u64, wave_size: u32) -> Self {
        let index_stride = u128::from(wave_size.ilog2() - 3) << 117;
        Self(ADD_LANE | index_stride | mask(32) << 64 | SWIZZLE | u128::from(base))
    }

    fn field(self, lowest: u32, bits: u32) -> u64 {
        (self.0 >> lowest & mask(bits)) as u64
    }

    pub fn base(self) -> u64 {
        self.field(0, 48)
    }

    fn stride(self) -> u64 {
        self.field(48, 14)
    }

    fn records(self) -> u64 {
        self.field(64, 32)
    }

    /// For a scratch buffer, the number of lanes whose words alternate in it.
    pub fn interleaved_lanes(self) -> Option<u32> {
        (self.0 & ADD_LANE != 0 && self.0 & SWIZZLE != 0).then(|| 8 << self.field(117, 2))
    }

    /// Its upper half is that of [`Self::scratch`], whatever has become of the lower.
    pub fn is_meant_for_scratch(self) -> bool {
        self.0 & ADD_LANE != 0 && self.records() == u64::from(u32::MAX)
    }

    /// The global address of `size` bytes, or `None` if the range check drops them. `offset` is
    /// the sum of the VGPR's and the instruction's.
    pub fn address(
        self,
        chip: Chip,
        index: Option<u32>,
        offset: u32,
        soffset: u32,
        size: u32,
    ) -> Result<Option<u64>, Unmodelled> {
        if chip.has(Feature::WideResources) {
            let offset = u64::from(offset) + u64::from(soffset);
            return self.wide_address(index.unwrap_or(0), offset, size);
        }
        let swizzle =
            if chip.has(Feature::SwizzleSizes) { SWIZZLE | SWIZZLE >> 1 } else { SWIZZLE };
        if self.0 & (swizzle | ADD_LANE) != 0 {
            return Err(Unmodelled::new("a swizzled buffer"));
        }
        let (stride, records) = (self.stride(), self.records());
        let is_structured = index.is_some() && stride != 0;
        let [index, offset, soffset, size] =
            [index.unwrap_or(0), offset, soffset, size].map(u64::from);
        let is_in_range = match chip.has(Feature::RangeCheckModes).then(|| self.field(124, 2)) {
            None if chip.has(Feature::RecordsCountBytes) => index * stride + offset < records,
            None if is_structured => index < records,
            // Measured on gfx950 (ROCm/rocm-systems, pull request 10928), against the manuals.
            None if chip.has(Feature::ChecksWholeAccess) => soffset + offset + size <= records,
            None => offset < records,
            Some(0) if chip.has(Feature::ChecksFirstByteOfRecord) => {
                index < records && offset < stride
            }
            Some(0) => index < records && offset + size <= stride,
            Some(1) => index < records,
            Some(2) => records != 0,
            _ => soffset + offset + size <= records,
        };
        Ok(is_in_range.then(|| self.base() + soffset + index * stride + offset))
    }

    /// Reduced tests store through a descriptor of zeros, which drops everything. So that the
    /// operands can still be compared, both sides keep such a store at this made-up address.
    pub fn null_store(self, work_item: u32, index: u32, offset: u32) -> Option<u64> {
        let record = index.wrapping_mul(0x9e37_79b1) >> 18;
        let owner = u64::from(work_item & 0x3fff) << 14 | u64::from(record);
        (self.0 == 0).then_some(NULL_STORES.start | owner << 32 | u64::from(offset))
    }

    fn wide_address(self, index: u32, offset: u64, size: u32) -> Result<Option<u64>, Unmodelled> {
        if self.field(124, 1) != 0 {
            return Err(Unmodelled::new("a swizzled buffer"));
        }
        let stride = self.field(108, 14) * [1, 4, 8, 32][self.field(122, 2) as usize];
        let total = u64::from(index) * stride + offset;
        let is_in_range = self.field(126, 2) == 0
            && total + u64::from(size) <= self.field(57, 45)
            && (self.field(125, 1) == 0 || offset + u64::from(size) <= stride);
        Ok(is_in_range.then(|| self.field(0, 57) + total))
    }

    /// As [`Self::address`], for `s_buffer_load`, which aligns its address. RDNA3 9.4.1.4.
    pub fn scalar_address(self, chip: Chip, offset: u32, size: u32) -> Option<u64> {
        let unit = if chip.has(Feature::RecordsCountBytes) { 1 } else { self.stride().max(1) };
        let (base, bytes) = match chip.has(Feature::WideResources) {
            true => (self.field(0, 57), self.field(108, 14).max(1) * self.field(57, 45)),
            false => (self.base(), unit * self.records()),
        };
        let address = (base + u64::from(offset)) & !u64::from(size.clamp(1, 4) - 1);
        (u64::from(offset) < bytes).then_some(address)
    }

    /// Whether loads and stores with a format copy words unchanged, as after [`Self::new`].
    pub fn has_plain_format(self, chip: Chip) -> bool {
        u128::from(self.field(96, 19)) == plain_format(chip)
    }
}

/// `32_32_32_32_FLOAT`, with each component in its own channel.
fn plain_format(chip: Chip) -> u128 {
    u128::from(chip.four_floats_format()) << 12 | IDENTITY_SELECTION
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generation_drops_what_lies_past_the_last_record() {
        for name in ["tahiti", "gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
            let chip = Chip::named(name).unwrap();
            let raw = Resource::new(chip, 0x1000, 0, 16, false);
            assert_eq!(raw.address(chip, None, 12, 0, 4), Ok(Some(0x100c)), "{name}");
            assert_eq!(raw.address(chip, None, 16, 0, 4), Ok(None), "{name}");
            assert_eq!(raw.scalar_address(chip, 16, 4), None, "{name}");
            let structured = Resource::new(chip, 0x1000, 8, 3, true);
            assert_eq!(structured.address(chip, Some(2), 4, 0, 4), Ok(Some(0x1014)), "{name}");
            assert_eq!(structured.address(chip, Some(3), 0, 0, 4), Ok(None), "{name}");
            assert_eq!(raw.has_plain_format(chip), name != "gfx1250");
        }
    }

    #[test]
    fn from_cdna_on_the_scalar_offset_and_the_last_byte_count() {
        for (name, is_checked) in [("gfx900", false), ("gfx908", true), ("gfx950", true)] {
            let chip = Chip::named(name).unwrap();
            let raw = Resource::new(chip, 0x1000, 0, 18, false);
            for (offset, soffset) in [(0, 20), (16, 0)] {
                let is_dropped = raw.address(chip, None, offset, soffset, 4) == Ok(None);
                assert_eq!(is_dropped, is_checked, "{name}");
            }
        }
    }
}
