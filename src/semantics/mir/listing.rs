//! Puts what llc would declare of a function around its code, so that the emulator can start it.

use std::fmt::Write;

use super::{Subtarget, Translated, is_call, mode_of};
use crate::isa::ModeRegister;
use crate::languages::assembly::quoted;
use crate::languages::ir::Convention;
use crate::languages::mir::{MachineFunction, RegisterSpan};
use crate::semantics::Unmodelled;

/// Says which inputs of a pixel shader have registers.
pub(crate) const SPI_PS_INPUT_ADDR: u64 = 0x286d0;

/// The keys of `argumentInfo`, with the fields of a kernel's descriptor that ask for them.
const KERNEL_INPUTS: [(&str, &str); 11] = [
    ("privateSegmentBuffer", "private_segment_buffer"),
    ("dispatchPtr", "dispatch_ptr"),
    ("queuePtr", "queue_ptr"),
    ("kernargSegmentPtr", "kernarg_segment_ptr"),
    ("dispatchID", "dispatch_id"),
    ("flatScratchInit", "flat_scratch_init"),
    ("privateSegmentSize", "private_segment_size"),
    ("workGroupIDX", "workgroup_id_x"),
    ("workGroupIDY", "workgroup_id_y"),
    ("workGroupIDZ", "workgroup_id_z"),
    ("workGroupInfo", "workgroup_info"),
];

/// A listing of the one function, whose instructions are `code`.
pub(crate) fn listing(
    function: &MachineFunction,
    (convention, triple): (&Convention, &str),
    subtarget: Subtarget,
    code: &str,
) -> Translated<String> {
    let mut text = format!(".amdgcn_target \"{triple}\"\n");
    if *convention == Convention::PixelShader {
        // It is the selector that switches off those which are not used.
        let declared = function.setting("psInputAddr").unwrap_or("0");
        let inputs = if function.blocks.is_empty() { "65535" } else { declared };
        let _ =
            writeln!(text, ".section .AMDGPU.config\n.long {SPI_PS_INPUT_ADDR}\n.long {inputs}");
    }
    let name = quoted(&function.name);
    let _ = writeln!(text, ".text\n.type {name},@function\n{name}:");
    if *convention == Convention::Kernel {
        text += &descriptor(function, subtarget)?;
    }
    Ok(text + code + ".Lfunc_end0:\n")
}

/// It asks for no scratch memory, so that any resource for that will do.
fn descriptor(function: &MachineFunction, subtarget: Subtarget) -> Translated<String> {
    if function.setting("numKernargPreloadSGPRs").is_some_and(|count| count != "0") {
        return Err(Unmodelled::new("MIR with preloaded arguments"));
    }
    let has = |key| function.argument(key).is_some();
    let mode = mode_of(function);
    let first_id = function.argument("workGroupIDX").and_then(|it| RegisterSpan::of_physical(it.0));
    let settings = [
        ("float_mode", Some(ModeRegister::new(mode, subtarget.chip).0 & 0xff)),
        ("is_dynamic_callstack", function.instructions().any(is_call).then_some(1)),
        ("enable_ieee_mode", Some(mode.ieee_bit.into())),
        ("enable_dx10_clamp", Some(mode.clamps_nan.into())),
        (
            "enable_vgpr_workitem_id",
            Some(if has("workItemIDZ") { 2 } else { has("workItemIDY").into() }),
        ),
        (
            "workgroup_group_segment_byte_size",
            function.setting("ldsSize").and_then(|it| it.parse().ok()),
        ),
        (
            "user_sgpr_count",
            first_id.filter(|it| super::words_of(*it).is_some()).map(|it| it.range.first_bit / 32),
        ),
    ];
    let mut text = ".amd_kernel_code_t\n".to_owned();
    for (name, value) in settings.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        let _ = writeln!(text, "{name} = {value}");
    }
    for (key, field) in KERNEL_INPUTS {
        let _ = writeln!(text, "enable_sgpr_{field} = {}", u8::from(has(key)));
    }
    Ok(text + ".end_amd_kernel_code_t\n")
}
