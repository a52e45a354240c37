//! Changes one instruction in the code of real kernels and functions, and expects a failure.
//!
//! Every mutant counts, also one that happens to do the same. `make mutants` runs 2,000.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use regex::{Captures, Regex};

use crate::corpus::corpus_files;
use crate::kernels::vendors_kernels;
use crate::support::Project;

const CHIPS: [&str; 3] = ["gfx900", "gfx1030", "gfx1100"];
/// Of one file, so that the large ones do not make up most of the sample.
const MUTANTS_OF_A_FILE: usize = 8;

/// A kind, a pattern for one line, and what replaces the match. `+N` adds N to the second group.
const MUTATIONS: [(&str, &str, &str); 40] = [
    ("opcode", r"^([sv]_(?:pk_)?)add(_co|_nc)?(_[fiu]\d+)", "${1}sub$2$3"),
    ("opcode", r"^([sv]_(?:pk_)?)sub(_co|_nc)?(_[fiu]\d+)", "${1}add$2$3"),
    ("opcode", r"^(v_(?:pk_)?)mul(_f\d+)", "${1}add$2"),
    ("opcode", r"^v_mul_lo_u32", "v_mul_hi_u32"),
    ("opcode", r"^v_mul_hi_u32 ", "v_mul_lo_u32 "),
    ("opcode", r"^([sv])_and(_b\d+)", "${1}_or$2"),
    ("opcode", r"^([sv])_x?or(_b\d+)", "${1}_and$2"),
    ("opcode", r"^([sv])_lshl(rev)?_b", "${1}_lshr${2}_b"),
    ("opcode", r"^([sv])_lshr(rev)?_b", "${1}_lshl${2}_b"),
    ("opcode", r"^([sv])_ashr(rev)?_i", "${1}_lshr${2}_b"),
    ("opcode", r"^([sv]_(?:pk_)?)min", "${1}max"),
    ("opcode", r"^([sv])_bfe_i", "${1}_bfe_u"),
    ("opcode", r"^([sv]_cmpx?)_lt_", "${1}_le_"),
    ("opcode", r"^([sv]_cmpx?)_gt_", "${1}_lt_"),
    ("opcode", r"^([sv]_cmpx?)_eq_([iu]32|f)", "${1}_ge_$2"),
    ("opcode", r"^v_cvt_f32_u32", "v_cvt_f32_i32"),
    ("opcode", r"^v_fmac_f32", "v_add_f32"),
    ("opcode", r"^v_mov_b32_e32", "v_not_b32_e32"),
    ("opcode", r"^(\w+_atomic)_(add|and|or|xor)(_b32|_u32)? ", "${1}_swap "),
    ("opcode", r"^(\w+_store)_dword ", "${1}_short "),
    ("operand", r"^(v_\w+ [^,]+, (?:[^,]+, )?v)(\d+)(,|$| )", "+1"),
    ("operand", r"^(v_\w+ [^,]+, s)(\d+)(,|$| )", "+1"),
    ("operand", r"^(s_(?:mov|add|sub|and|or|xor|mul|lsh|bf|cs|cmp)\w+ [^,]+, s)(\d+)(,|$)", "+1"),
    ("operand", r"^((?:global|flat)_store\w+ [^,]+, v)(\d+)(,|$| )", "+1"),
    ("operand", r"^(v_(?:mov|add|sub|and|or|xor|lsh|ash|bf|cmp)\w+ [^,]+, )(\d+)(,|$)", "+1"),
    ("modifier", r"^(v_.*, )-([vs|])", "$1$2"),
    ("modifier", r"^(v_.*)\|([^|]+)\|", "$1$2"),
    (
        "modifier",
        r"^(v_(?:fma|mad|add|mul|min|max|med3)\w*_f(?:32|64)(?:_e64)? [^,]+, )([vs])",
        "$1-$2",
    ),
    ("modifier", r"^(v_(?:fma|mad|add|mul)_f(?:32|64)(?:_e64)? .*[\d\]])$", "$1 clamp"),
    ("modifier", r"^(v_.*) clamp", "$1"),
    ("modifier", r"(src[01]_sel:(?:WORD|BYTE)_)[123]", "${1}0"),
    ("modifier", r"(op_sel(?:_hi)?:\[)1", "${1}0"),
    ("modifier", r"^(v_\w+ [^,]+, .*v\d+)\.h", "$1.l"),
    ("offset", r"( offset[01]?:)(\d+)()", "+4"),
    ("offset", r"^(s_load\w+ .*, 0x)([0-9a-f]+)()$", "+4"),
    ("offset", r"^((?:global|flat)_(?:load|store)\w+ [^:]*[\]f\d])$", "$1 offset:4"),
    ("branch", r"^s_cbranch_(scc|vccn?|execn?)[0z]", "s_cbranch_${1}!"),
    ("branch", r"^s_cbranch_scc1", "s_cbranch_scc0"),
    ("branch", r"^s_cbranch_(?:scc[01]|vccn?z|execnz) .*", "s_nop 0"),
    ("branch", r"^s_cbranch_\w+", "s_branch"),
];

struct Mutation {
    kind: &'static str,
    pattern: Regex,
    replacement: &'static str,
}

impl Mutation {
    fn apply(&self, line: &str) -> String {
        let Some(Ok(step)) = self.replacement.strip_prefix('+').map(str::parse::<u64>) else {
            let changed = self.pattern.replace(line, self.replacement);
            // `!` stands for the opposite condition.
            return changed.replace("scc!", "scc1").replace("n!", "z").replace('!', "nz");
        };
        let add = |found: &Captures| match &found[1] {
            hex if hex.ends_with("0x") => {
                format!("{hex}{:x}", u64::from_str_radix(&found[2], 16).unwrap() + step)
            }
            before => format!("{before}{}{}", found[2].parse::<u64>().unwrap() + step, &found[3]),
        };
        self.pattern.replace(line, add).into_owned()
    }
}

/// How many were caught, and how many there were, by kind.
type Tally = BTreeMap<&'static str, [usize; 2]>;

/// Only functions that pass, and that return or store something, are changed.
fn mutate_file(file: &str, chip: &str, mutations: &[Mutation], rng: &mut Rng, tally: &mut Tally) {
    let project = Project::new();
    project.fake_llc("llc-22 \"$@\" | tee t.s");
    let cell = format!("--target {chip} --denormal ieee --isel sdag");
    let original = project.results(&format!("verify {file} --llc ./llc --no-cache {cell}"));
    let has_results = |result: &&serde_json::Value| {
        result["status"] == "pass"
            && !result["message"].as_str().unwrap().contains("stores anything")
    };
    let functions: Vec<_> = original.results.iter().filter(has_results).collect();
    if functions.is_empty() || original.count("crash") > 0 {
        return;
    }
    let listing = project.read("t.s");
    let lines: Vec<_> = listing.lines().map(str::trim).collect();
    // The metadata is YAML, which needs its indentation.
    let whole: Vec<_> = listing.lines().collect();
    let mut tried = BTreeSet::new();
    for _ in 0..MUTANTS_OF_A_FILE {
        let name = functions[rng.usize(..functions.len())]["function"].as_str().unwrap();
        let Some(start) = lines.iter().position(|line| line.strip_suffix(':') == Some(name)) else {
            continue;
        };
        let body =
            (start + 1..lines.len()).take_while(|&index| !lines[index].starts_with(".Lfunc_end"));
        let mut sites = BTreeMap::<_, Vec<_>>::new();
        for (index, mutation) in itertools::iproduct!(body, mutations) {
            if mutation.pattern.is_match(lines[index]) {
                sites.entry(mutation.kind).or_default().push((index, mutation));
            }
        }
        let Some(&(index, mutation)) = rng.choice(sites.values()).and_then(|own| rng.choice(own))
        else {
            continue;
        };
        let changed = mutation.apply(lines[index]);
        if !tried.insert((index, changed.clone())) {
            continue;
        }
        project
            .write("m.s", [&whole[..index], &[&changed], &whole[index + 1..]].concat().join("\n"));
        let outcome = project.results(&format!("verify {file} --function {name} --asm m.s {cell}"));
        let [caught, count] = tally.entry(mutation.kind).or_default();
        (*caught, *count) = (*caught + outcome.count("fail"), *count + 1);
        if outcome.count("fail") == 0 {
            println!(
                "{}: {file} {name} {chip} +{}: {} => {changed}",
                outcome.statuses()[0],
                index - start,
                lines[index]
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_mutants_of_real_code_are_caught() {
    let wanted = std::env::var("GFXCHECK_MUTANTS").map_or(60, |count| count.parse().unwrap());
    let mutations = MUTATIONS.map(|(kind, pattern, replacement)| Mutation {
        kind,
        pattern: Regex::new(pattern).unwrap(),
        replacement,
    });
    let seed = std::env::var("GFXCHECK_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (mut files, mut rng, mut tally) = (corpus_files(), Rng::with_seed(seed), Tally::new());
    let total = |tally: &Tally| tally.values().fold([0, 0], |[a, b], [c, d]| [a + c, b + d]);
    let kernels = Project::new();
    for chip in CHIPS.into_iter().take(wanted / 60) {
        for file in vendors_kernels(&kernels, chip) {
            mutate_file(&file, chip, &mutations, &mut rng, &mut tally);
        }
    }
    rng.shuffle(&mut files);
    for (file, chip) in files.iter().zip(CHIPS.into_iter().cycle()) {
        if total(&tally)[1] < wanted {
            mutate_file(file.to_str().unwrap(), chip, &mutations, &mut rng, &mut tally);
        }
    }
    let [caught, count] = total(&tally);
    println!("{caught} of {count} caught: {tally:?}");
    // A small sample may fall some way short of the whole's share.
    let share = if wanted >= 2000 { 95 } else { 80 };
    assert!(count >= wanted && 100 * caught >= share * count);
}
