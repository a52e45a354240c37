//! The table's chips against LLVM's assembler.

use super::*;
use crate::semantics::emulator::table::{self, ROWS};

/// One for each instruction set.
const CHIPS: [&str; 16] = [
    "tahiti", "bonaire", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942",
    "gfx950", "gfx1010", "gfx1011", "gfx1030", "gfx1100", "gfx1150", "gfx1201",
];

/// Given a bare mnemonic, the assembler objects to the instruction or else to its operands.
fn known_to_assembler(mcpu: &str, mnemonics: &[&str]) -> Vec<bool> {
    let has_halves = Chip::named(mcpu).unwrap().generation >= 11;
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
    let mnemonics: Vec<&str> = ROWS.keys().map(String::as_str).collect();
    let mut wrong = Vec::new();
    for mcpu in CHIPS {
        let chip = Chip::named(mcpu).unwrap();
        for (&mnemonic, is_known) in mnemonics.iter().zip(known_to_assembler(mcpu, &mnemonics)) {
            // The assembler takes former names that llc never prints, and some that gfx6 lacks.
            let is_lenient = chip.generation >= 11
                || (chip.generation < 8 && mnemonic.ends_with("_co_u32"))
                || (chip.generation == 6 && mnemonic.ends_with("dwordx3"));
            let has_row = table::find(mnemonic, chip).is_ok();
            if has_row != is_known && (has_row || !is_lenient) {
                wrong.push((mcpu, mnemonic, has_row));
            }
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn no_chip_has_two_rows_for_one_mnemonic() {
    for (mnemonic, rows) in ROWS.iter() {
        for chip in CHIPS.map(|mcpu| Chip::named(mcpu).unwrap()) {
            assert!(rows.iter().filter(|row| chip.is_among(row.chips)).count() <= 1, "{mnemonic}");
        }
        assert!(rows.iter().all(|row| !row.section.is_empty()), "{mnemonic}");
    }
}
