//! LLVM's names for instructions, as MIR has them.

mod pseudo;
mod sub_register;
mod target;

pub(crate) use pseudo::{Pseudo, PseudoStep, WaterfallStep};
pub(crate) use sub_register::sub_register_words;
pub(crate) use target::{DualOpcode, OpcodeSuffixes, TargetOpcode};

use super::class::{Class, Fusion};
use super::row::Row;
use super::table::row_of_opcode;

pub(crate) enum Opcode {
    /// One of GlobalISel's or of the target-independent ones, or one that has no row.
    Generic(Class),
    Target(&'static Row),
}

impl Opcode {
    /// A target's opcode is its mnemonic in capitals, followed by words for its encoding and its
    /// chips, as in `V_FMA_F16_gfx9_e64`.
    pub fn named(opcode: &str) -> Self {
        let name = opcode.to_ascii_lowercase();
        let mut starts = std::iter::successors(Some(&*name), |it| Some(it.rsplit_once('_')?.0));
        let row = starts.find_map(row_of_opcode);
        row.map_or_else(|| Self::Generic(generic_class(opcode)), Self::Target)
    }
}

/// `fadd` for `G_FADD`, and likewise for GlobalISel's other opcodes. No chip has them.
pub(crate) fn generic_operation(opcode: &str) -> Option<String> {
    opcode.strip_prefix("G_").map(str::to_ascii_lowercase)
}

pub(crate) fn is_dual(opcode: &str) -> bool {
    opcode.starts_with("V_DUAL_")
}

pub(crate) fn has_dpp(opcode: &str) -> bool {
    opcode.contains("_dpp") || opcode.contains("_DPP_")
}

/// Whether it sets all bits of each quad of a lane mask that has any.
pub(crate) fn widens_to_quads(opcode: &str) -> bool {
    opcode.starts_with("S_WQM_")
}

fn generic_class(opcode: &str) -> Class {
    match opcode {
        "G_FMA" | "G_STRICT_FMA" => Class::MultiplyAdd(Fusion::Fused),
        "G_FMAD" => Class::MultiplyAdd(Fusion::Unfused),
        "G_FMUL" | "G_STRICT_FMUL" => Class::FloatMultiply,
        "G_FADD" | "G_FSUB" | "G_STRICT_FADD" | "G_STRICT_FSUB" => Class::FloatAdd,
        "G_FPEXT" | "G_FPTRUNC" => Class::FloatResize,
        "G_FNEG" | "G_FABS" => Class::Bitwise,
        "COPY" | "G_BITCAST" | "G_FCANONICALIZE" => Class::Move,
        "REG_SEQUENCE" | "G_TRUNC" | "G_ANYEXT" | "G_ZEXT" => Class::Pack,
        "G_LSHR" | "G_SHL" | "G_OR" | "G_AND" => Class::Pack,
        "G_BUILD_VECTOR" | "G_BUILD_VECTOR_TRUNC" | "G_CONCAT_VECTORS" => Class::Pack,
        "G_MERGE_VALUES" | "G_UNMERGE_VALUES" => Class::Pack,
        _ => Class::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opcode_leads_to_the_row_of_its_mnemonic() {
        let class = |name| match Opcode::named(name) {
            Opcode::Target(row) => Some(row.class()),
            Opcode::Generic(_) => None,
        };
        assert_eq!(class("V_FMA_F16_gfx9_e64"), Some(Class::MultiplyAdd(Fusion::Fused)));
        assert_eq!(class("V_ADD_F64_pseudo_e32"), Some(Class::FloatAdd));
        assert_eq!(class("G_FADD"), None);
    }
}
