//! LLVM's compute tests: nearly all get a verdict, and every failure is a known bug of llc's.
//!
//! A seeded sample of the files is checked. `make corpus` takes all, and prints the table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;

use crate::inputs::corpus;
use crate::support::{Outcome, Project, files_below, repository};

const SAMPLED_FILES: usize = 5;

/// A chip, a selector, a level, and the percentage that has to be decided.
const CELLS: [(&str, &str, u8, usize); 13] = [
    ("gfx900", "sdag", 2, 90),
    ("gfx1030", "sdag", 2, 90),
    ("gfx1100", "sdag", 2, 90),
    ("gfx6", "sdag", 2, 85),
    ("gfx803", "sdag", 2, 85),
    ("gfx942", "sdag", 2, 85),
    ("gfx950", "sdag", 2, 85),
    ("gfx1201", "sdag", 2, 85),
    ("gfx1250", "sdag", 2, 90),
    ("gfx900", "gisel", 2, 85),
    ("gfx1100", "gisel", 2, 85),
    ("gfx900", "sdag", 0, 85),
    ("gfx1100", "sdag", 0, 85),
];

pub fn corpus_files() -> Vec<PathBuf> {
    let mut files = files_below(corpus());
    files.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    files
}

/// For each file and cause, the deviation that it is. `docs/known-deviations.md` explains them.
pub fn explanations(inputs: &str) -> BTreeMap<(String, String), String> {
    let read = |path: &str| std::fs::read_to_string(repository(path)).unwrap();
    let (list, docs) =
        (read(&format!("tests/fixtures/{inputs}-failures.txt")), read("docs/known-deviations.md"));
    let docs = docs + &read("docs/shaders.md");
    let (mut explained, mut deviation) = (BTreeMap::new(), "");
    for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((file, causes)) = line.trim().split_once(' ') else {
            deviation = line;
            assert!(docs.contains(&format!("`{deviation}`")), "{deviation} is not documented");
            continue;
        };
        for cause in causes.split(' ') {
            explained.insert((file.to_owned(), cause.to_owned()), deviation.to_owned());
        }
    }
    explained
}

/// Each cause of a result that fails, by its file within `folder` and its name.
pub fn failures_of<'r>(result: &'r Value, folder: &str) -> Vec<((String, String), &'r Value)> {
    let text = |field: &Value| field.as_str().unwrap().trim_start_matches(folder).to_owned();
    let all = result["other_causes"].as_array().into_iter().flatten().chain([result]);
    let failures = all.filter(|_| result["status"] == "fail");
    failures.map(|it| ((text(&result["file"]), text(&it["cause"])), it)).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn most_results_are_decided_and_every_failure_is_explained() {
    let (is_whole, explained) =
        (std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some(), explanations("corpus"));
    let (mut files, mut rng, folder) =
        (corpus_files(), fastrand::Rng::with_seed(0), format!("{}/", corpus().display()));
    let (mut unexplained, mut all) = (BTreeSet::new(), [0; 2]);
    println!(
        "{:<22}{:>8}{:>8}{:>8}{:>12}{:>9}{:>9}",
        "cell", "pass", "fail", "gaps", "unverified", "refused", "decided"
    );
    for (chip, selector, level, wanted) in CELLS {
        rng.shuffle(&mut files);
        let chosen = files.iter().take(if is_whole { usize::MAX } else { SAMPLED_FILES });
        let paths = shlex::try_join(chosen.map(|path| path.to_str().unwrap())).unwrap();
        let outcome = Project::new().results(&format!(
            "verify {paths} --no-cache --target {chip} --denormal ieee --isel {selector} \
             --opt-level {level}"
        ));
        let [pass, fail, unverified] = ["pass", "fail", "unverified"].map(|it| outcome.count(it));
        let gaps = outcome.results.iter().filter(|result| result["gaps"].is_array()).count();
        let (pass, compiled) = (pass - gaps, pass + fail + unverified);
        let decided = pass + fail;
        let (refused, share) =
            (outcome.results.len() - compiled, 100.0 * decided as f64 / compiled as f64);
        let cell = format!("{chip} {selector} O{level}");
        println!("{cell:<22}{pass:>8}{fail:>8}{gaps:>8}{unverified:>12}{refused:>9}{share:>8.1}%");
        assert!(!is_whole || 100 * decided >= wanted * compiled, "{cell}");
        all = [all[0] + decided, all[1] + compiled];
        for (key, _) in outcome.results.iter().flat_map(|result| failures_of(result, &folder)) {
            if !explained.contains_key(&key) {
                unexplained.insert(format!("{} {} ({cell})", key.0, key.1));
            }
        }
    }
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    assert!(100 * all[0] >= 85 * all[1], "{all:?}");
}

#[test]
fn each_bug_outside_the_suites_shows_in_its_own_file() {
    let (folder, project) = (repository("tests/fixtures/wrong-code"), Project::new());
    let outcome = project.results(&format!("verify --run-lines {}", folder.display())).exits(1);
    assert_eq!(outcome.count("fail"), outcome.results.len(), "{}", outcome.text);
    assert_eq!(BTreeSet::from_iter(outcome.column("file")).len(), files_below(folder).len());
}

#[test]
fn a_bug_of_gfx6_is_not_named_on_another_chip() {
    let file = repository("tests/fixtures/wrong-code/gisel-unpacks-bf16-vectors.ll");
    let project = Project::new();
    let outcome = Outcome::of(project.command("verify --run-lines").arg(file)).exits(1);
    assert!(!outcome.text.contains("gfx6-"), "{}", outcome.text);
}
