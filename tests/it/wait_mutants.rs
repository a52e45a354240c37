//! Deletes or weakens one executed wait in the corpus's code, and expects a failure.
//!
//! Every mutant counts, also one whose wait was redundant. `make wait-mutants` runs 1,000, and
//! prints each survivor among its neighbours.

use std::collections::BTreeMap;

use fastrand::Rng;
use regex::Regex;

use crate::corpus::corpus_files;
use crate::support::Project;

const CHIPS: [&str; 6] = ["gfx6", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"];
/// Of one file, so that the large ones do not make up most of the sample.
const MUTANTS_OF_A_FILE: usize = 5;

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

/// The cause of each mutant's failure, which is empty for a survivor.
fn mutate_file(file: &str, chip: &str, rng: &mut Rng) -> Vec<String> {
    let project = Project::new();
    project.fake_llc("llc-22 \"$@\" | tee t.s");
    let cell = format!("--target {chip} --denormal ieee --isel sdag --samples 64 --no-cache");
    let original = project.results(&format!("verify {file} --llc ./llc {cell}"));
    if original.count("pass") == 0 || original.count("crash") > 0 {
        return Vec::new();
    }
    let listing = project.read("t.s");
    let lines: Vec<_> = listing.lines().map(str::trim).collect();
    let (is_wait, mut waits) = (Regex::new(r"^s_wait(cnt|\w+cnt) ").unwrap(), Vec::new());
    for result in original.results.iter().filter(|result| result["status"] == "pass") {
        let name = result["function"].as_str().unwrap();
        let start = lines.iter().position(|line| line.strip_suffix(':') == Some(name));
        let body = start.unwrap_or(lines.len())..lines.len();
        let body = body.take_while(|&index| !lines[index].starts_with(".Lfunc_end"));
        waits.extend(body.filter(|&index| is_wait.is_match(lines[index])).map(|it| (name, it)));
    }
    // The metadata is YAML, which needs its indentation.
    let whole: Vec<_> = listing.lines().collect();
    let mut causes = Vec::new();
    for (name, index) in rng.choose_multiple(waits, MUTANTS_OF_A_FILE) {
        let with = |line: &str| {
            project
                .write("m.s", [&whole[..index], &[line], &whole[index + 1..]].concat().join("\n"));
            project.results(&format!("verify {file} --function {name} --asm m.s {cell}"))
        };
        let changed = mutated(lines[index], rng);
        let cause = with(&changed).column("cause").concat();
        // A trap in its place shows whether a wait is executed.
        if cause.is_empty() && with("s_trap 2").count("pass") == 1 {
            continue;
        } else if cause.is_empty() {
            let [before, after] = [&lines[index - 3..index], &lines[index + 1..index + 4]];
            let (before, wait, after) = (before.join(" / "), lines[index], after.join(" / "));
            println!("{file} {name} {chip}\n  {before}\n  {wait} => {changed}\n  {after}");
        }
        causes.push(cause);
    }
    causes
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_weakened_waits_are_caught() {
    let wanted = std::env::var("GFXCHECK_MUTANTS").map_or(30, |count| count.parse().unwrap());
    let (mut files, mut rng, mut causes) = (corpus_files(), Rng::with_seed(0), Vec::new());
    rng.shuffle(&mut files);
    for (file, chip) in files.iter().zip(CHIPS.into_iter().cycle()) {
        if causes.len() < wanted {
            causes.extend(mutate_file(file.to_str().unwrap(), chip, &mut rng));
        }
    }
    causes.truncate(wanted);
    let mut tally = BTreeMap::<_, usize>::new();
    causes.iter().filter(|it| !it.is_empty()).for_each(|it| *tally.entry(it).or_default() += 1);
    let caught: usize = tally.values().sum();
    println!("{caught} of {} caught: {tally:?}", causes.len());
    // A small sample may fall some way short of the whole's share.
    let share = if wanted >= 1000 { 90 } else { 80 };
    assert!(causes.len() == wanted && 100 * caught >= share * wanted);
}
