//! `triage` blames the recorded pass for each reproducer of the suite `miscompiles`.
//!
//! `make blame` tries them all. Other runs take some that are hard to blame.

use crate::known_deviations::{Entry, entries_in};
use crate::support::{Project, repository};

const HARD_TO_BLAME: [&str; 8] = [
    // No IR or MIR by itself shows that an ordering is lost.
    "idempotent-update-becomes-load",
    "load-is-merged-across-acquire",
    "cu-mode-barrier-leaves-store",
    // These read undefined bits, which may be right by luck.
    "lane-mask-merged-before-its-compare",
    "true16-copies-half-a-word",
    // A smaller program breaks a rule instead.
    "spill-precedes-exec-restore",
    // The callee-saved registers are checked beside those that running MIR takes.
    "half-interpolation-keeps-rounding-mode",
    // The IR after the pass may give either zero.
    "magnitude-of-root-keeps-negative-zero",
];

fn wrong_code() -> Vec<Entry> {
    let mut entries = entries_in(&repository("suites/miscompiles/known-deviations.yaml"));
    entries.retain(|entry| entry.signs.is_some());
    entries
}

/// The flags for the cell of an entry, with the newest llc that has its bug.
fn cell_of(entry: &Entry) -> String {
    let (version, condition) = [22, 19, 16, 14, 13]
        .into_iter()
        .find_map(|version| {
            let sighting = entry.seen.iter().find(|it| it.versions().contains(&version))?;
            Some((version, sighting.condition.as_ref()?))
        })
        .unwrap_or_else(|| panic!("no installed llc has {}", entry.id));
    let terms: Vec<_> = condition.split(" and ").collect();
    let denormal = match (terms.contains(&"f16_flushed"), terms.contains(&"f32_flushed")) {
        (true, _) => "preserve-sign-all",
        (_, true) => "preserve-sign",
        _ => "ieee",
    };
    let (target, isel) = (terms[0], terms[1]);
    let level = if terms.contains(&"unoptimised") { "--opt-level 0" } else { "" };
    // With one llc named twice, no others are tried.
    let llc = format!("--llc llc-{version}");
    format!("--target {target} --isel {isel} --denormal {denormal} {level} {llc} {llc}")
}

fn blamed_pass(entry: &Entry) -> Option<String> {
    let (project, function) = (Project::new(), entry.id.replace('-', "_"));
    let flags = format!("--function {function} {} --reduce-timeout 1 --out out", cell_of(entry));
    project.run(&format!("triage {} {flags}", repository("suites/miscompiles").display())).exits(0);
    let stage = &project.json("out/results.json")["triage"]["stage"]["Ok"];
    let title = stage["pass"].as_str().filter(|_| stage["found_by"] == "witness")?;
    Some(title.rsplit_once('(')?.1.trim_end_matches(')').to_owned())
}

#[test]
fn nine_of_ten_deviations_record_their_pass() {
    let entries = wrong_code();
    let recorded = entries.iter().filter(|entry| entry.pass.is_some()).count();
    println!("{recorded} of {} reproducers have a pass", entries.len());
    assert!(10 * recorded >= 9 * entries.len(), "{recorded} of {}", entries.len());
}

#[test]
fn triage_blames_the_recorded_pass() {
    let is_whole = std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some();
    let mut differences = Vec::new();
    for entry in wrong_code() {
        if is_whole || HARD_TO_BLAME.contains(&entry.id.as_str()) {
            let (blamed, Entry { id, pass, .. }) = (blamed_pass(&entry), entry);
            match pass {
                None => println!("{id} records no pass, and triage names {blamed:?}"),
                _ if blamed != pass => differences.push((id, pass, blamed)),
                Some(_) => {}
            }
        }
    }
    assert_eq!(differences, []);
}
