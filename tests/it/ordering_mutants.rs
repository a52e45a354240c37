//! Removes a cache bit, an invalidation, a write-back or a wait from the code of the corpus's
//! atomics and fences, and expects a failure. `make ordering-mutants` runs 500.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::{Match, Regex};

use crate::corpus::corpus_files;
use crate::line_mutants::LineMutation;
use crate::wait_mutants::is_wait;

static BITS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" (glc|dlc|sc0|sc1|scope:SCOPE_\w+)\b").unwrap());

fn controls_a_cache(line: &str) -> bool {
    (line.starts_with("buffer_") || line.starts_with("global_"))
        && (line.contains("inv") || line.contains("_wb"))
}

/// On an atomic, `glc` and `sc0` only ask for the old value.
fn cache_bits(line: &str) -> Vec<Match<'_>> {
    let returns =
        |bit: &Match| line.contains("_atomic_") && [" glc", " sc0"].contains(&bit.as_str());
    BITS.find_iter(line).filter(|bit| !returns(bit)).collect()
}

/// A wait counts if only other waits lie between it and what orders memory. One that ends a kernel
/// does not, since `s_endpgm` waits for everything.
fn orders_memory(lines: &[&str], index: usize) -> bool {
    let orders = |line: &str| controls_a_cache(line) || !cache_bits(line).is_empty();
    if !is_wait(lines[index]) {
        return orders(lines[index]);
    }
    let before = lines[..index].iter().rfind(|line| !is_wait(line)).unwrap();
    let after = lines[index..].iter().find(|line| !is_wait(line) && !line.ends_with(':')).unwrap();
    let is_anchor =
        |line: &&str| orders(line) || line.contains("_atomic_") || line.starts_with("s_barrier");
    *after != "s_endpgm" && (is_anchor(before) || is_anchor(after))
}

fn weakened(line: &str, rng: &mut Rng) -> String {
    match rng.choice(cache_bits(line)).filter(|_| !controls_a_cache(line) || rng.bool()) {
        Some(bit) => format!("{}{}", &line[..bit.start()], &line[bit.end()..]),
        None => String::new(),
    }
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_weakened_atomics_and_fences_are_caught() {
    let mutation = LineMutation {
        files: corpus_files,
        chips: &["gfx6", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"],
        functions: Regex::new(r"\b(fence|atomicrmw|cmpxchg|atomic) ").unwrap(),
        is_chosen: orders_memory,
        mutated: weakened,
    };
    let mutants = mutation.judge_sample();
    let caught = mutants.iter().filter(|mutant| mutant.is_caught()).count();
    // A small sample may fall some way short of the whole's share.
    let share = if mutants.len() >= 500 { 95 } else { 80 };
    assert!(100 * caught >= share * mutants.len());
}
