//! Deletes one executed instruction that llc has inserted for a hazard, and expects a failure.
//!
//! `make hazard-mutants` runs 500, and also gives the share without those that gfx942 is known not
//! to need.

use regex::Regex;

use crate::corpus::corpus_files;
use crate::line_mutants::{LineMutant, LineMutation};

const GUARDS: [&str; 5] =
    ["s_nop", "v_nop", "s_waitcnt_depctr", "s_wait_alu", "s_mov_b64 vcc, vcc"];

/// On gfx942, llc waits before a lane mask is read and after a packed instruction.
/// `docs/machine-rules.md` says why the hardware needs neither.
fn is_superfluous(LineMutant { chip, neighbours: [before, after], .. }: &LineMutant) -> bool {
    let reads_mask = Regex::new(r"^v_(cndmask|addc|subb|subbrev)_").unwrap();
    *chip == "gfx942" && (reads_mask.is_match(after) || before.starts_with("v_pk_"))
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_deleted_guards_that_are_needed_are_caught() {
    let mutation = LineMutation {
        files: corpus_files,
        chips: &["gfx6", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"],
        functions: Regex::new("").unwrap(),
        is_chosen: |lines, index| GUARDS.iter().any(|guard| lines[index].starts_with(guard)),
        mutated: |_, _| String::new(),
    };
    let mut mutants = mutation.judge_sample();
    mutants.retain(|mutant| !is_superfluous(mutant));
    let caught = mutants.iter().filter(|mutant| mutant.is_caught()).count();
    println!("{caught} of the {} that are not known to be superfluous", mutants.len());
    // A small sample may fall some way short of the whole's share.
    let share = if mutants.len() >= 300 { 90 } else { 70 };
    assert!(100 * caught >= share * mutants.len());
}
