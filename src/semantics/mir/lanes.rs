//! Whether it matters to a function that `si-wqm` has not yet switched further lanes on.

use crate::isa::Meaning;
use crate::isa::effect::{EffectOperation, Interpolation, ParameterSource};
use crate::isa::opcode::{Opcode, has_dpp, widens_to_quads};
use crate::isa::operation::CrossLaneOperation;
use crate::languages::mir::{MachineFunction, MirOperand};
use crate::support::text::static_regex;

/// That pass comes before the registers are allocated, and leaves a trace if it is needed.
pub(crate) fn awaits_whole_quads(function: &MachineFunction) -> bool {
    function.registers().any(|it| it.is_virtual())
        && !function.instructions().any(|it| widens_to_quads(it.opcode))
}

/// Whether some lane may take a value from another that is not active.
pub(crate) fn reads_other_lanes(function: &MachineFunction) -> bool {
    let crosses = static_regex!(r"dpp|swizzle|permute|permlane|readlane|interp\.(inreg|p\d+\.rtz)");
    function.instructions().any(|it| match (Opcode::named(it.opcode), it.operands.first()) {
        (Opcode::Target(row), _) => match row.meaning {
            Meaning::CrossLane(operation) => {
                !matches!(operation, CrossLaneOperation::ReadFirstLane)
            }
            Meaning::Effect(EffectOperation::Interpolate(Interpolation { parameters, .. })) => {
                parameters == ParameterSource::Quad
            }
            Meaning::Matrix(_) => true,
            _ => has_dpp(it.opcode),
        },
        (_, Some(MirOperand::Applied("intrinsic", name))) => crosses.is_match(name),
        _ => false,
    })
}
