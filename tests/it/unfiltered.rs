//! LLVM's IR tests of every kind, as their RUN lines compile them: most of a file's results are
//! decided, and every failure is a known bug of llc's.
//!
//! A seeded sample of the files is checked. `make unfiltered` takes all, and ranks the reasons for
//! which results are not decided.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::corpus::{explanations, failures_of};
use crate::inputs::unfiltered;
use crate::support::{Project, files_below};

const SAMPLED_FILES: usize = 12;
const SHOWN_REASONS: usize = 25;

/// The reasons for which a RUN line leaves no code for an AMD GPU to judge.
const COMPILES_NOTHING: &str = "^(no RUN line starts llc|llc runs only some passes\
    |llc is expected to fail|the triple is not amdgcn|REQUIRES|UNSUPPORTED\
    |this file defines no function)";
const ON_PURPOSE: &str = "undefined on purpose";

pub fn unfiltered_files() -> Vec<PathBuf> {
    let mut files = files_below(unfiltered());
    files.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    files
}

fn message(result: &Value) -> &str {
    result["message"].as_str().unwrap_or_default()
}

/// `None` if it is decided.
fn reason(result: &Value) -> Option<&str> {
    let is_open = result["status"] == "skipped" || result["status"] == "unverified";
    result["gaps"][0]["kind"].as_str().or(is_open.then(|| message(result)))
}

/// Each file has the same weight. Gives their number, and the percentage that each reason costs.
fn shares<'r>(results: &[&'r Value]) -> (usize, BTreeMap<&'r str, f64>) {
    let by_file = results.iter().into_group_map_by(|result| result["file"].as_str());
    let mut shares = BTreeMap::new();
    for of_file in by_file.values() {
        for reason in of_file.iter().filter_map(|result| reason(result)) {
            *shares.entry(reason).or_default() += 100.0 / (of_file.len() * by_file.len()) as f64;
        }
    }
    (by_file.len(), shares)
}

fn decided(what: &str, results: &[&Value]) -> f64 {
    let (files, shares) = shares(results);
    let decided = 100.0 - shares.values().sum::<f64>();
    println!("{decided:.1}% of a file's results are decided, in {files} files, {what}");
    decided
}

#[test]
#[ignore = "needs the unfiltered tests"]
fn most_of_a_files_results_are_decided_and_every_failure_is_explained() {
    let (is_whole, mut files) =
        (std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some(), unfiltered_files());
    fastrand::Rng::with_seed(0).shuffle(&mut files);
    let chosen = files.iter().take(if is_whole { usize::MAX } else { SAMPLED_FILES });
    let paths = shlex::try_join(chosen.map(|path| path.to_str().unwrap())).unwrap();
    let outcome = Project::new().results(&format!("verify --run-lines --no-cache {paths}"));
    let (mut results, compiles_nothing) =
        (Vec::from_iter(&outcome.results), Regex::new(COMPILES_NOTHING).unwrap());
    decided("counting all results", &results);
    results.retain(|it| it["status"] != "skipped" || !compiles_nothing.is_match(message(it)));
    decided("without the RUN lines that compile nothing", &results);
    results.retain(|result| !message(result).contains(ON_PURPOSE));
    let share = decided("also without the tests that are undefined on purpose", &results);
    let ranked = shares(&results).1.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1));
    ranked.take(SHOWN_REASONS).for_each(|(reason, cost)| println!("{cost:>6.2}  {reason}"));

    let (explained, folder) = (explanations("unfiltered"), format!("{}/", unfiltered().display()));
    let failures = outcome.results.iter().flat_map(|result| failures_of(result, &folder));
    let unexplained: BTreeSet<_> = failures
        .filter(|(key, failure)| failure["deviation"].is_null() && !explained.contains_key(key))
        .map(|(key, _)| key)
        .collect();
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    // These only guard against a fall. A small sample may be some way short of the whole's share.
    assert!(share >= if is_whole { 88.0 } else { 60.0 });
}
