//! What a kernel declares about itself. AMDGPUUsage, "Kernel Descriptor".
//!
//! | Triple   | Declares it in                                                       |
//! |----------|----------------------------------------------------------------------|
//! | `amdhsa` | `.amdhsa_kernel`                                                     |
//! | `mesa3d` | `.amd_kernel_code_t`                                                 |
//! | bare     | the hardware's registers, in `.AMDGPU.config`                        |
//! | `amdpal` | llc's remarks, since the metadata merges all kernels of a module     |

use super::declarations::{Abi, Declarations, DeclaredSettings};
use super::image::{Image, LoadedSymbol};
use super::link::Linker;
use crate::isa::{Chip, Feature, ModeRegister};
use crate::semantics::Unmodelled;

const COMPUTE_PGM_RSRC1: u64 = 0xb848;
const COMPUTE_PGM_RSRC2: u64 = 0xb84c;
const COMPUTE_TMPRING_SIZE: u64 = 0xb860;

/// Which of these a kernel is given in user SGPRs, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KernelInputs {
    pub dispatch: bool,
    pub queue: bool,
    pub kernarg: bool,
    pub dispatch_id: bool,
}

/// The user SGPRs, where the listing names them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UserSgprs {
    pub scratch_resource: bool,
    pub inputs: KernelInputs,
    pub flat_scratch: bool,
    pub scratch_size: bool,
    /// Both count words of the kernel's arguments.
    pub preload_offset: u32,
    pub preload_length: u32,
}

/// What the hardware puts after the user SGPRs, and into VGPRs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SystemValues {
    pub workgroup_ids: [bool; 3],
    pub workgroup_info: bool,
    pub scratch_offset: bool,
    /// How many work-item IDs follow the first.
    pub further_item_ids: u32,
}

/// How many registers of each kind the code may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterCounts {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub has_vcc: bool,
}

impl RegisterCounts {
    const ANY: Self = Self { vgprs: u32::MAX, agprs: u32::MAX, sgprs: u32::MAX, has_vcc: true };

    fn new(vectors: Option<u32>, sgprs: Option<u32>, chip: Chip) -> Self {
        let vgprs = vectors.unwrap_or(u32::MAX);
        let sgprs = sgprs.filter(|_| !chip.has(Feature::FixedSgprAllocation)).unwrap_or(u32::MAX);
        Self { vgprs, agprs: vgprs, sgprs, has_vcc: true }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelDescriptor {
    pub abi: Abi,
    /// Without what the dispatch adds.
    pub lds_bytes: u32,
    /// For each work-item.
    pub scratch_bytes: u32,
    /// Of the kernel's arguments, unless it leaves that to the metadata.
    pub kernarg_bytes: Option<u32>,
    /// How far from the kernel's first instruction a code object has it start.
    pub entry_displacement: i32,
    pub wave_size: Option<u32>,
    /// Whether a workgroup may run on several compute units.
    pub spans_compute_units: Option<bool>,
    pub has_dynamic_stack: Option<bool>,
    pub registers: RegisterCounts,
    pub mode_register: ModeRegister,
    pub user_sgprs: Option<UserSgprs>,
    pub user_sgpr_count: Option<u32>,
    pub system: SystemValues,
}

impl KernelDescriptor {
    pub fn read(
        image: &Image,
        declarations: &Declarations,
        chip: Chip,
        wave_size: u32,
    ) -> Result<Option<Self>, Unmodelled> {
        let Declarations { hsa, kernel_code, config, remarks } = declarations;
        let settings = [hsa, kernel_code].into_iter().find(|settings| !settings.is_empty());
        let settings = settings.unwrap_or(remarks);
        let mut reader =
            DescriptorReader { image, chip, linker: Linker::new(image), settings, unknown: None };
        let descriptor = if !hsa.is_empty() {
            Some(reader.hsa())
        } else if !kernel_code.is_empty() {
            Some(reader.kernel_code())
        } else if !config.is_empty() {
            reader.config(config, wave_size)
        } else {
            reader.remarks()
        };
        match reader.unknown {
            Some(setting) => Err(Unmodelled::new(format!("the kernel's setting `{setting}`"))),
            None => Ok(descriptor),
        }
    }
}

struct DescriptorReader<'i> {
    image: &'i Image,
    chip: Chip,
    linker: Linker<'i>,
    settings: &'i DeclaredSettings,
    /// A setting that has no value.
    unknown: Option<&'i str>,
}

impl<'i> DescriptorReader<'i> {
    fn evaluate(&mut self, name: &'i str, text: &str) -> u32 {
        let value = self.linker.evaluate(text, 0);
        self.unknown = self.unknown.or(value.is_none().then_some(name));
        value.unwrap_or(0) as u32
    }

    fn get(&mut self, name: &str) -> Option<u32> {
        let (name, text) = self.settings.iter().find(|(written, _)| **written == *name)?;
        // A remark may go on with a unit.
        Some(self.evaluate(name, text.split(" bytes").next()?))
    }

    fn number(&mut self, name: &str) -> u32 {
        self.get(name).unwrap_or(0)
    }

    fn is_set(&mut self, name: &str) -> bool {
        self.number(name) != 0
    }

    fn descriptor(&self, abi: Abi, mode: ModeRegister, system: SystemValues) -> KernelDescriptor {
        KernelDescriptor {
            abi,
            lds_bytes: 0,
            scratch_bytes: 0,
            kernarg_bytes: None,
            entry_displacement: 0,
            wave_size: None,
            spans_compute_units: None,
            has_dynamic_stack: None,
            registers: RegisterCounts::ANY,
            mode_register: mode,
            user_sgprs: None,
            user_sgpr_count: None,
            system,
        }
    }

    fn user_sgprs(&mut self, prefix: &str) -> UserSgprs {
        let mut get = |name| self.number(&format!("{prefix}{name}"));
        UserSgprs {
            scratch_resource: get("private_segment_buffer") != 0,
            inputs: KernelInputs {
                dispatch: get("dispatch_ptr") != 0,
                queue: get("queue_ptr") != 0,
                kernarg: get("kernarg_segment_ptr") != 0,
                dispatch_id: get("dispatch_id") != 0,
            },
            flat_scratch: get("flat_scratch_init") != 0,
            scratch_size: get("private_segment_size") != 0,
            preload_offset: get("kernarg_preload_offset"),
            preload_length: get("kernarg_preload_length"),
        }
    }

    /// Where both kinds share a register file, the AGPRs start at `accum_offset`.
    fn hsa_registers(&mut self) -> RegisterCounts {
        let (vectors, sgprs) = (self.get("next_free_vgpr"), self.get("next_free_sgpr"));
        let mut counts = RegisterCounts::new(vectors, sgprs, self.chip);
        if let Some(offset) = self.get("accum_offset") {
            (counts.vgprs, counts.agprs) =
                (counts.vgprs.min(offset), counts.agprs.saturating_sub(offset));
        }
        counts.has_vcc =
            self.chip.has(Feature::FixedSgprAllocation) || self.get("reserve_vcc") != Some(0);
        counts
    }

    /// With the defaults of AMDGPUUsage, "AMDHSA Kernel Assembler Directives".
    fn hsa(&mut self) -> KernelDescriptor {
        let float_mode = self.number("float_round_mode_32")
            | self.number("float_round_mode_16_64") << 2
            | self.number("float_denorm_mode_32") << 4
            | self.get("float_denorm_mode_16_64").unwrap_or(3) << 6;
        let [clamps_nan, ieee] = ["dx10_clamp", "ieee_mode"].map(|name| self.get(name) != Some(0));
        let system = SystemValues {
            workgroup_ids: [
                self.get("system_sgpr_workgroup_id_x") != Some(0),
                self.is_set("system_sgpr_workgroup_id_y"),
                self.is_set("system_sgpr_workgroup_id_z"),
            ],
            workgroup_info: self.is_set("system_sgpr_workgroup_info"),
            scratch_offset: self.is_set("system_sgpr_private_segment_wavefront_offset")
                || self.is_set("enable_private_segment"),
            further_item_ids: self.number("system_vgpr_workitem_id"),
        };
        let mode = ModeRegister::from_fields(float_mode, clamps_nan, ieee, self.chip)
            .with_saturation(self.is_set("fp16_overflow"));
        let is_split = self.get("workgroup_processor_mode").or_else(|| self.get("tg_split"));
        KernelDescriptor {
            lds_bytes: self.number("group_segment_fixed_size"),
            scratch_bytes: self.number("private_segment_fixed_size"),
            kernarg_bytes: self.get("kernarg_size").filter(|&bytes| bytes != 0),
            entry_displacement: self.number("entry_displacement").cast_signed(),
            wave_size: self.get("wavefront_size32").map(|is_32| if is_32 == 0 { 64 } else { 32 }),
            spans_compute_units: is_split.map(|it| it != 0),
            has_dynamic_stack: self.get("uses_dynamic_stack").map(|it| it != 0),
            registers: self.hsa_registers(),
            user_sgprs: Some(self.user_sgprs("user_sgpr_")),
            user_sgpr_count: self.get("user_sgpr_count"),
            ..self.descriptor(Abi::Hsa, mode, system)
        }
    }

    fn kernel_code(&mut self) -> KernelDescriptor {
        let [clamps_nan, ieee] = ["enable_dx10_clamp", "enable_ieee_mode"].map(|n| self.is_set(n));
        let mode =
            ModeRegister::from_fields(self.number("float_mode"), clamps_nan, ieee, self.chip);
        let system = SystemValues {
            workgroup_ids: ['x', 'y', 'z']
                .map(|axis| self.is_set(&format!("enable_sgpr_workgroup_id_{axis}"))),
            workgroup_info: self.is_set("enable_sgpr_workgroup_info"),
            scratch_offset: self.is_set("enable_sgpr_private_segment_wave_byte_offset"),
            further_item_ids: self.number("enable_vgpr_workitem_id"),
        };
        KernelDescriptor {
            lds_bytes: self.number("workgroup_group_segment_byte_size"),
            scratch_bytes: self.number("workitem_private_segment_byte_size"),
            has_dynamic_stack: self.is_set("is_dynamic_callstack").then_some(true),
            wave_size: self.get("wavefront_size").and_then(|power| 1_u32.checked_shl(power)),
            registers: RegisterCounts::new(
                self.get("workitem_vgpr_count"),
                self.get("wavefront_sgpr_count"),
                self.chip,
            ),
            user_sgprs: Some(self.user_sgprs("enable_sgpr_")),
            user_sgpr_count: self.get("user_sgpr_count"),
            ..self.descriptor(self.image.abi, mode, system)
        }
    }

    /// A function that is no kernel has zeros in these registers, or has other registers.
    fn config(&mut self, config: &[Box<str>], wave_size: u32) -> Option<KernelDescriptor> {
        let mut register = |name, number| {
            let mut pairs = config.as_chunks().0.iter();
            let [_, value] = pairs.find(|[key, _]| self.linker.evaluate(key, 0) == Some(number))?;
            Some(self.evaluate(name, value))
        };
        let first = register("COMPUTE_PGM_RSRC1", COMPUTE_PGM_RSRC1)?;
        let second = register("COMPUTE_PGM_RSRC2", COMPUTE_PGM_RSRC2)?;
        let ring = register("COMPUTE_TMPRING_SIZE", COMPUTE_TMPRING_SIZE).unwrap_or(0);
        let bit = |register: u32, position: u32| register >> position & 1 == 1;
        let mode =
            ModeRegister::from_fields(first >> 12, bit(first, 21), bit(first, 23), self.chip)
                .with_saturation(bit(first, 26));
        let system = SystemValues {
            workgroup_ids: [7, 8, 9].map(|position| bit(second, position)),
            workgroup_info: bit(second, 10),
            scratch_offset: bit(second, 0),
            further_item_ids: second >> 11 & 3,
        };
        // The registers hold the sizes rounded up to these units. Scratch is counted for a wave.
        let (lds_unit, scratch_unit) = (self.chip.lds_granule(), self.chip.scratch_granule());
        let vgpr_unit = self.chip.vgpr_granule(wave_size);
        let (vectors, sgprs) = (((first & 63) + 1) * vgpr_unit, ((first >> 6 & 15) + 1) * 8);
        (first | second != 0).then(|| KernelDescriptor {
            spans_compute_units: Some(bit(first, 29)),
            registers: RegisterCounts::new(Some(vectors), Some(sgprs), self.chip),
            lds_bytes: (second >> 15 & 0x1ff) * lds_unit,
            scratch_bytes: (ring >> 12) * (scratch_unit / wave_size),
            user_sgpr_count: Some(second >> 1 & ((1 << self.chip.user_sgpr_count_bits()) - 1)),
            ..self.descriptor(self.image.abi, mode, system)
        })
    }

    fn remarks(&mut self) -> Option<KernelDescriptor> {
        let mut field = |name: &str| self.get(&format!("COMPUTE_PGM_RSRC2:{name}"));
        let user_sgpr_count = field("USER_SGPR")?;
        let system = SystemValues {
            workgroup_ids: ["TGID_X_EN", "TGID_Y_EN", "TGID_Z_EN"].map(|id| field(id) == Some(1)),
            workgroup_info: false,
            scratch_offset: field("SCRATCH_EN") != Some(0),
            further_item_ids: field("TIDIG_COMP_CNT")?,
        };
        let (float_mode, ieee) = (self.get("FloatMode")?, self.is_set("IeeeMode"));
        let mode = ModeRegister::from_fields(float_mode, true, ieee, self.chip);
        Some(KernelDescriptor {
            lds_bytes: self.number("LDSByteSize"),
            scratch_bytes: self.number("ScratchSize"),
            user_sgpr_count: Some(user_sgpr_count),
            ..self.descriptor(self.image.abi, mode, system)
        })
    }
}

impl Image {
    /// What llc's comments after a function give for one of its resources.
    pub fn remark(&self, symbol: &str, name: &str, chip: Option<Chip>) -> Option<u64> {
        let &LoadedSymbol::Code { function, .. } = self.symbols.get(symbol)? else { return None };
        let remarks = &self.functions[function].declarations.remarks;
        let (_, text) = remarks.iter().find(|(written, _)| **written == *name)?;
        let mut linker = Linker::new(self);
        linker.chip = chip;
        linker.evaluate(text.split(" bytes").next()?, 0)
    }

    /// What `.AMDGPU.config` says that a function needs in one of the hardware's registers.
    pub fn config_register(&self, symbol: &str, register: u64) -> Option<u64> {
        let &LoadedSymbol::Code { function, .. } = self.symbols.get(symbol)? else { return None };
        let mut linker = Linker::new(self);
        let mut pairs = self.functions[function].declarations.config.as_chunks().0.iter();
        let [_, value] = pairs.find(|[key, _]| linker.evaluate(key, 0) == Some(register))?;
        linker.evaluate(value, 0)
    }
}
