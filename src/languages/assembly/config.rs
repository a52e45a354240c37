//! Spells the hardware registers of `.AMDGPU.config` field by field, so that a change can be read.
//!
//! The fields are those of AMDGPUUsage, "Code Object V3 Kernel Descriptor".

use itertools::Itertools;

use super::{expression, without_comment};

/// The name, the first bit and the width.
type RegisterField = (&'static str, u32, u32);

const RSRC1: [RegisterField; 14] = [
    ("GRANULATED_WORKITEM_VGPR_COUNT", 0, 6),
    ("GRANULATED_WAVEFRONT_SGPR_COUNT", 6, 4),
    ("PRIORITY", 10, 2),
    ("FLOAT_ROUND_MODE_32", 12, 2),
    ("FLOAT_ROUND_MODE_16_64", 14, 2),
    ("FLOAT_DENORM_MODE_32", 16, 2),
    ("FLOAT_DENORM_MODE_16_64", 18, 2),
    ("ENABLE_DX10_CLAMP", 21, 1),
    ("DEBUG_MODE", 22, 1),
    ("ENABLE_IEEE_MODE", 23, 1),
    ("FP16_OVFL", 26, 1),
    ("WGP_MODE", 29, 1),
    ("MEM_ORDERED", 30, 1),
    ("FWD_PROGRESS", 31, 1),
];

const RSRC2: [RegisterField; 9] = [
    ("ENABLE_PRIVATE_SEGMENT", 0, 1),
    ("USER_SGPR_COUNT", 1, 5),
    ("ENABLE_TRAP_HANDLER", 6, 1),
    ("ENABLE_SGPR_WORKGROUP_ID_X", 7, 1),
    ("ENABLE_SGPR_WORKGROUP_ID_Y", 8, 1),
    ("ENABLE_SGPR_WORKGROUP_ID_Z", 9, 1),
    ("ENABLE_SGPR_WORKGROUP_INFO", 10, 1),
    ("ENABLE_VGPR_WORKITEM_ID", 11, 2),
    ("GRANULATED_LDS_SIZE", 15, 9),
];

/// The last two are no registers, but llc lists them alike.
const NAMES: [(i64, &str); 15] = [
    (0xb028, "SPI_SHADER_PGM_RSRC1_PS"),
    (0xb02c, "SPI_SHADER_PGM_RSRC2_PS"),
    (0xb128, "SPI_SHADER_PGM_RSRC1_VS"),
    (0xb228, "SPI_SHADER_PGM_RSRC1_GS"),
    (0xb328, "SPI_SHADER_PGM_RSRC1_ES"),
    (0xb428, "SPI_SHADER_PGM_RSRC1_HS"),
    (0xb528, "SPI_SHADER_PGM_RSRC1_LS"),
    (0xb848, "COMPUTE_PGM_RSRC1"),
    (0xb84c, "COMPUTE_PGM_RSRC2"),
    (0xb860, "COMPUTE_TMPRING_SIZE"),
    (0x286cc, "SPI_PS_INPUT_ENA"),
    (0x286d0, "SPI_PS_INPUT_ADDR"),
    (0x286e8, "SPI_TMPRING_SIZE"),
    (4, "SPILLED_SGPRS"),
    (8, "SPILLED_VGPRS"),
];

/// `section` has pairs of `.long`: a register's number, and its value.
pub(super) fn by_field(section: &str) -> String {
    let words = section.lines().filter_map(|it| without_comment(it).trim().strip_prefix(".long"));
    let registers = words.map(str::trim).tuples().map(|(number, value)| {
        let named = NAMES.iter().find(|(own, _)| Some(*own) == expression::constant(number));
        fields_of(named.map_or(number, |(_, name)| name), value)
    });
    registers.collect()
}

/// One directive for each field. A value that depends on a callee stays an expression.
pub(super) fn fields_of(register: &str, value: &str) -> String {
    let fields: &[_] = match register {
        "COMPUTE_PGM_RSRC1" => &RSRC1,
        "COMPUTE_PGM_RSRC2" => &RSRC2,
        // A shader's register has other things in its highest bits.
        _ if register.contains("PGM_RSRC1") => &RSRC1[..10],
        _ => &[],
    };
    let Some(mut rest) = expression::constant(value).filter(|_| !fields.is_empty()) else {
        return format!("\t.{register} {value}\n");
    };
    let mut text = String::new();
    for &(name, first, width) in fields {
        let bits = ((1 << width) - 1) << first;
        text.push_str(&format!("\t.{register}.{name} {}\n", (rest & bits) >> first));
        rest &= !bits;
    }
    text.extend((rest != 0).then(|| format!("\t.{register}.OTHER_BITS {rest:#x}\n")));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_any_bit_changes_one_field() {
        let lines = |value: i64| by_field(&format!(".long 47176\n.long {value} ; why\n"));
        let before = lines(1_611_595_776);
        assert!(before.contains("\t.COMPUTE_PGM_RSRC1.FLOAT_DENORM_MODE_32 3\n"), "{before}");
        for bit in 0..32 {
            let after = lines(1_611_595_776 ^ 1 << bit);
            assert_eq!(after.lines().filter(|it| !before.lines().contains(it)).count(), 1, "{bit}");
        }
    }
}
