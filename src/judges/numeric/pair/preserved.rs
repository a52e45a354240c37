//! The registers that a function has to leave as it found them.

use crate::judges::numeric::subject::TestedFunction;
use crate::semantics::emulator::Preserved;
use crate::semantics::interpreter::layout;

/// LLVM's `AMDGPUCallingConv.td`, with the stack and frame pointers, and less the return address.
pub(in crate::judges::numeric) fn preserved(subject: &TestedFunction) -> Preserved {
    let function = subject.function;
    // llc saves nothing in a function whose callers it all knows, and tells them so.
    let is_local = ["internal", "private"].iter().any(|linkage| function.qualifiers.has(linkage));
    let is_gfx = function.convention.is_gfx();
    let is_saved = |&index: &u32| match index {
        32 | 33 => true,
        _ if is_local => false,
        _ if is_gfx && subject.llvm_major >= 14 => matches!(index, 4..30 | 64..),
        ..32 => false,
        40..96 if subject.llvm_major >= 21 => index & 8 == 0,
        _ => true,
    };
    // A result takes at most one register for each of its bytes.
    let results = if is_gfx { layout::size(&function.result).min(136) as u16 } else { 0 };
    Preserved {
        sgprs: (0..106).filter(is_saved).map(|index| 1 << index).sum(),
        vectors_from: if is_local { u16::MAX } else { results },
        mode: true,
        inactive_lanes: true,
        exec: function.attributes.text("amdgpu-ps-wqm-outputs").is_none(),
    }
}
