//! The table against LLVM's assembler, and against itself.

use super::*;
use crate::isa::chip::Chip;
use crate::isa::mnemonic::Mnemonic;
use crate::isa::names::generation;
use crate::support::testing::llvm;

/// One for each instruction set.
const CHIPS: [&str; 17] = [
    "tahiti", "bonaire", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942",
    "gfx950", "gfx1010", "gfx1011", "gfx1030", "gfx1100", "gfx1150", "gfx1201", "gfx1250",
];

/// Given a bare mnemonic, the assembler objects to the instruction or else to its operands.
fn known_to_assembler(mcpu: &str, mnemonics: &[&str]) -> Vec<bool> {
    let has_halves = Chip::nearest(mcpu).unwrap().has(Feature::True16);
    let features = if has_halves { "-mattr=+real-true16" } else { "-mattr=" };
    let flags = ["-triple=amdgcn", &format!("-mcpu={mcpu}"), features];
    let errors = llvm("llvm-mc-22", &flags, &(mnemonics.join("\n") + "\n")).stderr;
    let mut known = vec![true; mnemonics.len()];
    for error in String::from_utf8(errors).unwrap().lines() {
        if error.contains("not supported on this GPU") || error.contains("invalid instruction") {
            known[error.split(':').nth(1).unwrap().parse::<usize>().unwrap() - 1] = false;
        }
    }
    known
}

#[test]
fn a_chip_has_a_row_where_the_assembler_knows_the_mnemonic() {
    let mnemonics: Vec<&str> = mnemonics().collect();
    let mut wrong = Vec::new();
    for mcpu in CHIPS {
        let (chip, generation) = (Chip::named(mcpu).unwrap(), generation(mcpu).unwrap());
        for (&mnemonic, is_known) in mnemonics.iter().zip(known_to_assembler(mcpu, &mnemonics)) {
            // The assembler takes former names that llc never prints, and some that gfx6 lacks.
            let is_lenient = generation >= 11
                || (generation < 8 && mnemonic.ends_with("_co_u32"))
                || (generation == 6 && mnemonic.ends_with("dwordx3"));
            let has_row = Mnemonic::of_line(mnemonic).row_on(chip).is_ok();
            let is_only_dual =
                has_row && (mnemonic.starts_with("v_dot2acc") || mnemonic == "v_bitop2_b32");
            if has_row != (is_known || is_only_dual) && (has_row || !is_lenient) {
                wrong.push((mcpu, mnemonic, has_row));
            }
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn no_chip_has_two_rows_for_one_mnemonic() {
    for (mnemonic, rows) in &TABLE.rows {
        for chip in CHIPS.map(|mcpu| Chip::named(mcpu).unwrap()) {
            assert!(rows.iter().filter(|row| chip.is_among(row.chips)).count() <= 1, "{mnemonic}");
        }
        assert!(rows.iter().all(|row| !row.section.is_empty()), "{mnemonic}");
    }
}

/// That lets a judge ask for a class without knowing the chip.
#[test]
fn the_rows_of_one_mnemonic_have_one_class() {
    for (mnemonic, rows) in &TABLE.rows {
        assert!(rows.iter().all(|row| row.class() == rows[0].class()), "{mnemonic}");
    }
}

#[test]
fn a_variant_names_an_instruction_of_its_own_class() {
    let variants: Vec<_> = mnemonics()
        .map(Mnemonic::of_line)
        .filter_map(|own| Some((own.variant_of()?.0, own)))
        .collect();
    assert!(variants.len() >= 4);
    for (other, own) in variants {
        assert_eq!(other.class(), own.class(), "{own}");
    }
}
