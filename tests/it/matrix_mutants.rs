//! Changes one matrix instruction of a deployed kernel, or a wait beside it, and expects a failure.
//!
//! `GFXCHECK_MUTANTS` says how many mutants there are, and `GFXCHECK_MUTANT_SEED` which. No launch
//! is described, and a mutant that happens to be right counts as missed.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use regex::{Captures, Regex};

use crate::matrix::DeployedKernel;

/// No wait for a matrix instruction's result lies farther behind it.
const LONGEST_HAZARD: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum MatrixMutation {
    Swapped,
    Shifted,
    Modified,
    WithoutAccumulator,
    WithoutWaitState,
}

const MUTATIONS: [MatrixMutation; 5] = {
    use MatrixMutation::*;
    [Swapped, Shifted, Modified, WithoutAccumulator, WithoutWaitState]
};

fn is_matrix(line: &str) -> bool {
    ["v_mfma", "v_wmma"].iter().any(|stem| line.trim().starts_with(stem))
}

impl MatrixMutation {
    /// What becomes of a line, if this applies to it.
    fn of(self, lines: &[&str], index: usize, rng: &mut Rng) -> Option<String> {
        let line = lines[index].trim();
        if self == Self::WithoutWaitState {
            let is_code = |line: &&&str| line.starts_with('\t') && !line.contains(['.', ';']);
            let before = lines[..index].iter().rev().filter(is_code).take(LONGEST_HAZARD);
            let mut around = before.chain(lines[index + 1..].iter().find(is_code));
            let count: u8 = line.strip_prefix("s_nop ")?.parse().ok()?;
            let shorter = count.checked_sub(1).map_or(String::new(), |it| format!("s_nop {it}"));
            return around.any(|it| is_matrix(it)).then_some(shorter);
        }
        let (mnemonic, rest) = line.split_once(' ').filter(|_| is_matrix(line))?;
        let mut words = rest.split(' ').map(|word| word.trim_end_matches(',').to_owned());
        let (mut operands, mut modifiers) = (words.by_ref().take(4).collect_vec(), words.join(" "));
        let is_mfma = mnemonic.contains("mfma");
        match self {
            Self::Swapped => operands.swap(1, 2),
            Self::Shifted => {
                let chosen = rng.usize(..if operands[3].contains('[') { 4 } else { 3 });
                // CDNA's assembler would refuse an odd register.
                operands[chosen] = shifted(&operands[chosen], if is_mfma { 2 } else { 1 });
            }
            Self::Modified => {
                let choices = match () {
                    () if mnemonic.ends_with("f8f6f4") => ["cbsz:1", "blgp:1", "cbsz:1 blgp:1"],
                    () if is_mfma => ["blgp:1", "blgp:2", "blgp:3"],
                    () if mnemonic.ends_with("iu8") => ["", "neg_lo:[1,0,0]", "neg_lo:[0,1,0]"],
                    () if mnemonic.ends_with("fp8") => return None,
                    () => ["neg_lo:[1,0,0]", "neg_hi:[0,1,0]", "neg_lo:[1,0,0] neg_hi:[1,0,0]"],
                };
                modifiers = rng.choice(choices)?.to_owned();
            }
            _ => operands[3] = "0".to_owned(),
        }
        let changed = format!("{mnemonic} {} {modifiers}", operands.join(", "));
        (changed.trim() != line).then_some(changed)
    }
}

fn shifted(registers: &str, by: u32) -> String {
    let shift = |number: &Captures| (number[0].parse::<u32>().unwrap() + by).to_string();
    Regex::new(r"\d+").unwrap().replace_all(registers, shift).into_owned()
}

#[test]
#[ignore = "needs ../shared"]
fn nearly_all_mutants_of_the_matrix_kernels_are_caught() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let wanted = setting("GFXCHECK_MUTANTS", 10);
    let mut rng = Rng::with_seed(setting("GFXCHECK_MUTANT_SEED", 0) as u64);
    let kernels = DeployedKernel::all();
    let listings: Vec<_> = kernels.iter().map(DeployedKernel::listing).collect();
    let (mut is_right, mut seen, mut caught) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
    while seen.len() < wanted {
        let (mutation, chosen) = (rng.choice(MUTATIONS).unwrap(), rng.usize(..kernels.len()));
        let (kernel, lines) = (&kernels[chosen], listings[chosen].lines().collect_vec());
        let all = (0..lines.len()).filter_map(|it| Some((it, mutation.of(&lines, it, &mut rng)?)));
        let all = all.collect_vec();
        let Some((index, changed)) = rng.choice(all) else { continue };
        let passes = || kernel.judged(&listings[chosen]).statuses() == ["pass"];
        let mutant = (chosen, index, changed.clone());
        if seen.contains(&mutant) || !*is_right.entry(chosen).or_insert_with(passes) {
            continue;
        }
        seen.push(mutant);
        let edited = [&lines[..index], &[&changed], &lines[index + 1..]].concat().join("\n");
        let outcome = kernel.judged(&edited);
        let [hits, all]: &mut [usize; 2] = caught.entry(mutation).or_default();
        (*hits, *all) = (*hits + outcome.count("fail"), *all + 1);
        if outcome.count("fail") == 0 {
            let (status, line) = (outcome.statuses().concat(), lines[index].trim());
            println!("{} line {}: {line} => {changed}: {status}", kernel.name, index + 1);
        }
    }
    let hits: usize = caught.values().map(|[hits, _]| hits).sum();
    println!("{hits} of {wanted} caught: {caught:?}");
    // A small sample may fall some way short of the whole's share.
    assert!(100 * hits >= if wanted >= 300 { 95 } else { 70 } * wanted);
}
