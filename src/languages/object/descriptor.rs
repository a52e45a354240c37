//! A kernel descriptor's bits as directives. AMDGPUUsage, "Code Object V3 Kernel Descriptor".

use std::ops::RangeInclusive;

use crate::isa::generation;

/// The bit at which each of these starts.
const RSRC3: usize = 352;
const RSRC1: usize = 384;
const RSRC2: usize = 416;
const PROPERTIES: usize = 448;
const PRELOAD: usize = 464;

const ALL: RangeInclusive<u32> = 0..=u32::MAX;
const SINCE_GFX10: RangeInclusive<u32> = 10..=u32::MAX;

/// The name, the first bit, the width, and the generations that have it.
const FIELDS: [(&str, usize, usize, RangeInclusive<u32>); 28] = [
    ("group_segment_fixed_size", 0, 32, ALL),
    ("private_segment_fixed_size", 32, 32, ALL),
    ("kernarg_size", 64, 32, ALL),
    ("float_round_mode_32", RSRC1 + 12, 2, ALL),
    ("float_round_mode_16_64", RSRC1 + 14, 2, ALL),
    ("float_denorm_mode_32", RSRC1 + 16, 2, ALL),
    ("float_denorm_mode_16_64", RSRC1 + 18, 2, ALL),
    ("dx10_clamp", RSRC1 + 21, 1, 0..=11),
    ("ieee_mode", RSRC1 + 23, 1, 0..=11),
    ("fp16_overflow", RSRC1 + 26, 1, ALL),
    ("workgroup_processor_mode", RSRC1 + 29, 1, SINCE_GFX10),
    ("enable_private_segment", RSRC2, 1, ALL),
    ("user_sgpr_count", RSRC2 + 1, 5, ALL),
    ("system_sgpr_workgroup_id_x", RSRC2 + 7, 1, ALL),
    ("system_sgpr_workgroup_id_y", RSRC2 + 8, 1, ALL),
    ("system_sgpr_workgroup_id_z", RSRC2 + 9, 1, ALL),
    ("system_sgpr_workgroup_info", RSRC2 + 10, 1, ALL),
    ("system_vgpr_workitem_id", RSRC2 + 11, 2, ALL),
    ("user_sgpr_private_segment_buffer", PROPERTIES, 1, ALL),
    ("user_sgpr_dispatch_ptr", PROPERTIES + 1, 1, ALL),
    ("user_sgpr_queue_ptr", PROPERTIES + 2, 1, ALL),
    ("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1, ALL),
    ("user_sgpr_dispatch_id", PROPERTIES + 4, 1, ALL),
    ("user_sgpr_flat_scratch_init", PROPERTIES + 5, 1, ALL),
    ("user_sgpr_private_segment_size", PROPERTIES + 6, 1, ALL),
    ("wavefront_size32", PROPERTIES + 10, 1, SINCE_GFX10),
    ("user_sgpr_kernarg_preload_length", PRELOAD, 7, ALL),
    ("user_sgpr_kernarg_preload_offset", PRELOAD + 7, 9, ALL),
];

#[derive(Clone, Copy)]
pub(super) struct Descriptor<'f>(pub &'f [u8; 64]);

impl Descriptor<'_> {
    fn field(self, first: usize, width: usize) -> u32 {
        let bit = |number: usize| u32::from(self.0[number / 8] >> (number % 8) & 1);
        (first..first + width).rev().fold(0, |value, number| value << 1 | bit(number))
    }

    pub fn has_narrow_waves(self) -> bool {
        self.field(PROPERTIES + 10, 1) == 1
    }

    pub fn preloads_arguments(self) -> bool {
        self.field(PRELOAD, 7) > 0
    }

    /// Registers are counted in blocks, so their numbers come back rounded up.
    pub fn settings(self, chip: &str, version: u32) -> impl Iterator<Item = (&'static str, u32)> {
        let shares_registers =
            ["gfx90a", "gfx94", "gfx95", "gfx9-4"].iter().any(|it| chip.starts_with(it));
        let vgpr_block = if shares_registers || self.has_narrow_waves() { 8 } else { 4 };
        let derived = [
            Some(("next_free_vgpr", (self.field(RSRC1, 6) + 1) * vgpr_block)),
            Some(("next_free_sgpr", (self.field(RSRC1 + 6, 4) + 1) * 8)),
            shares_registers.then(|| ("accum_offset", (self.field(RSRC3, 6) + 1) * 4)),
            (version >= 5).then(|| ("uses_dynamic_stack", self.field(PROPERTIES + 11, 1))),
        ];
        let generation = generation(chip).unwrap_or_default();
        let own = FIELDS.into_iter().filter(move |(.., chips)| chips.contains(&generation));
        let plain = own.map(move |(name, first, width, _)| (name, self.field(first, width)));
        plain.chain(derived.into_iter().flatten())
    }
}
