//! LLVM 23, through the stand-in for its llc in `tests/next-llvm`.
//!
//! A seeded sample of the corpus is checked. `make next-llvm` takes all of it, and prints a table.

use std::collections::BTreeMap;

use crate::corpus::corpus_files;
use crate::support::{Outcome, Project, repository};

const SAMPLED_FILES: usize = 8;
const CELLS: [&str; 4] = ["gfx6", "gfx900", "gfx942", "gfx1201"];

fn results(project: &Project, command: &str) -> Outcome {
    project.results(&format!("{command} --llc {}", repository(".tools/next-llvm/llc").display()))
}

#[test]
fn the_suites_hold_in_the_newer_spellings() {
    let run = "run fma-combine fpext-mix --target gfx803,gfx1100 --isel sdag";
    let outcome = results(&Project::new(), run).exits(0).says("no golden for LLVM 23");
    assert!(outcome.count("pass") > 800 && outcome.count("unverified") == 0, "{}", outcome.text);
    assert!(outcome.text.lines().count() < 100, "{}", outcome.text);
}

#[test]
fn halves_are_passed_as_bits_on_every_chip() {
    let ir = "define <3 x half> @f(<3 x half> %a, half %b) {\n\
              %v = insertelement <3 x half> %a, half %b, i32 1\n\
              %r = fadd <3 x half> %v, %a\nret <3 x half> %r\n}\n";
    let verify = "verify f.ll --target gfx6 --isel sdag --denormal ieee --strict";
    results(Project::new().write("f.ll", ir), verify).exits(0);
}

#[test]
fn a_deviation_that_a_later_llvm_lacks_is_named_and_fails_nothing() {
    let project = Project::initialised();
    let suite = "suites/fma-combine/known-deviations.yaml";
    let entry = "deviations:\n  - id: made-up\n    reason: It splits.\n    seen:\n      \
                 - {llvm: 22+, cases: fma_f32, finds: mul_add}\n";
    project.edit(suite, "\ndeviations:\n", &format!("\n{entry}"));
    let run = "run fma-combine --function fma_f32 --target gfx900 --checks shape";
    results(&project, run).exits(0).says("does not show\n  made-up");
    project.run(run).exits(1).says("FIXED");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_is_decided_as_with_llvm_22() {
    let is_whole = std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some();
    let (mut files, mut rng) = (corpus_files(), fastrand::Rng::with_seed(0));
    let mut all = [0; 2];
    for chip in CELLS {
        rng.shuffle(&mut files);
        let chosen = files.iter().take(if is_whole { usize::MAX } else { SAMPLED_FILES });
        let paths = shlex::try_join(chosen.map(|path| path.to_str().unwrap())).unwrap();
        let verify =
            format!("verify {paths} --no-cache --target {chip} --denormal ieee --isel sdag");
        let outcome = results(&Project::new(), &verify);
        let mut counts = BTreeMap::<_, usize>::new();
        for result in &outcome.results {
            let status =
                if result["gaps"].is_array() { "gaps" } else { result["status"].as_str().unwrap() };
            *counts.entry(status).or_default() += 1;
        }
        println!("{chip}: {counts:?}");
        let count = |status| counts.get(status).copied().unwrap_or(0);
        all[0] += count("pass") + count("fail");
        all[1] += count("pass") + count("fail") + count("gaps") + count("unverified");
    }
    assert!(100 * all[0] >= 85 * all[1], "{all:?}");
}
