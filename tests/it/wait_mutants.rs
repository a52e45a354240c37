//! Deletes or weakens one executed wait in the corpus's code, and expects a failure.
//!
//! Every mutant counts, also one whose wait was redundant. `make wait-mutants` runs 1,000, and
//! prints each survivor among its neighbours.

use fastrand::Rng;
use regex::Regex;

use crate::corpus::corpus_files;
use crate::line_mutants::LineMutation;

pub fn is_wait(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(it, _)| it.starts_with("s_wait") && it.ends_with("cnt"))
}

/// Nothing, or the wait with one of its counts raised by one.
fn mutated(wait: &str, rng: &mut Rng) -> String {
    let counts: Vec<_> = Regex::new(r"0x[0-9a-f]+|\b\d+").unwrap().find_iter(wait).collect();
    let Some(count) = rng.choice(counts).filter(|_| rng.bool()) else { return String::new() };
    let raised = match count.as_str().strip_prefix("0x") {
        Some(hex) => {
            let step = if wait.contains("cnt_dscnt") && rng.bool() { 0x100 } else { 1 };
            u32::from_str_radix(hex, 16).unwrap() + step
        }
        None => count.as_str().parse::<u32>().unwrap() + 1,
    };
    format!("{}{raised}{}", &wait[..count.start()], &wait[count.end()..])
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_weakened_waits_are_caught() {
    let mutation = LineMutation {
        files: corpus_files,
        chips: &["gfx6", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"],
        functions: Regex::new("").unwrap(),
        is_chosen: |lines, index| is_wait(lines[index]),
        mutated,
    };
    let mutants = mutation.judge_sample();
    let caught = mutants.iter().filter(|mutant| mutant.is_caught()).count();
    // A small sample may fall some way short of the whole's share.
    let share = if mutants.len() >= 1000 { 90 } else { 80 };
    assert!(100 * caught >= share * mutants.len());
}
