//! A kernel descriptor's bits as directives. AMDGPUUsage, "Code Object V3 Kernel Descriptor".

use crate::isa::{Chip, Feature};

/// The bit at which each of these starts.
const RSRC3: usize = 352;
const RSRC1: usize = 384;
const RSRC2: usize = 416;
const PROPERTIES: usize = 448;
const PRELOAD: usize = 464;

/// The name, the first bit, the width, and the feature that it needs.
const FIELDS: [(&str, usize, usize, Option<Feature>); 28] = [
    ("group_segment_fixed_size", 0, 32, None),
    ("private_segment_fixed_size", 32, 32, None),
    ("kernarg_size", 64, 32, None),
    ("float_round_mode_32", RSRC1 + 12, 2, None),
    ("float_round_mode_16_64", RSRC1 + 14, 2, None),
    ("float_denorm_mode_32", RSRC1 + 16, 2, None),
    ("float_denorm_mode_16_64", RSRC1 + 18, 2, None),
    ("dx10_clamp", RSRC1 + 21, 1, Some(Feature::IeeeModeBits)),
    ("ieee_mode", RSRC1 + 23, 1, Some(Feature::IeeeModeBits)),
    ("fp16_overflow", RSRC1 + 26, 1, None),
    ("workgroup_processor_mode", RSRC1 + 29, 1, Some(Feature::WorkgroupProcessors)),
    ("enable_private_segment", RSRC2, 1, None),
    ("user_sgpr_count", RSRC2 + 1, 5, None),
    ("system_sgpr_workgroup_id_x", RSRC2 + 7, 1, None),
    ("system_sgpr_workgroup_id_y", RSRC2 + 8, 1, None),
    ("system_sgpr_workgroup_id_z", RSRC2 + 9, 1, None),
    ("system_sgpr_workgroup_info", RSRC2 + 10, 1, None),
    ("system_vgpr_workitem_id", RSRC2 + 11, 2, None),
    ("user_sgpr_private_segment_buffer", PROPERTIES, 1, None),
    ("user_sgpr_dispatch_ptr", PROPERTIES + 1, 1, None),
    ("user_sgpr_queue_ptr", PROPERTIES + 2, 1, None),
    ("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1, None),
    ("user_sgpr_dispatch_id", PROPERTIES + 4, 1, None),
    ("user_sgpr_flat_scratch_init", PROPERTIES + 5, 1, None),
    ("user_sgpr_private_segment_size", PROPERTIES + 6, 1, None),
    ("wavefront_size32", PROPERTIES + 10, 1, Some(Feature::Wave32)),
    ("user_sgpr_kernarg_preload_length", PRELOAD, 7, None),
    ("user_sgpr_kernarg_preload_offset", PRELOAD + 7, 9, None),
];

#[derive(Clone, Copy)]
pub(super) struct DescriptorBytes<'f>(pub &'f [u8; 64]);

impl DescriptorBytes<'_> {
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
    pub fn settings(self, chip: Chip, version: u32) -> impl Iterator<Item = (&'static str, u32)> {
        let shares_registers = chip.has(Feature::UnifiedVgprFile);
        let vgpr_block = chip.vgpr_granule(if self.has_narrow_waves() { 32 } else { 64 });
        let derived = [
            Some(("next_free_vgpr", (self.field(RSRC1, 6) + 1) * vgpr_block)),
            Some(("next_free_sgpr", (self.field(RSRC1 + 6, 4) + 1) * 8)),
            shares_registers.then(|| ("accum_offset", (self.field(RSRC3, 6) + 1) * 4)),
            (version >= 5).then(|| ("uses_dynamic_stack", self.field(PROPERTIES + 11, 1))),
        ];
        let own = FIELDS.into_iter().filter(move |(.., needs)| needs.is_none_or(|it| chip.has(it)));
        let plain = own.map(move |(name, first, width, _)| (name, self.field(first, width)));
        plain.chain(derived.into_iter().flatten())
    }
}
