//! Files of each released format still open whole.
//!
//! `tests/fixtures/VERSION` is a project as that release read and wrote it. Never regenerate one.

use serde_json::Value;

use crate::support::{Project, files_below, repository};

fn project_of(release: &str) -> Project {
    let (project, folder) = (Project::new(), repository("tests/fixtures").join(release));
    for path in files_below(&folder) {
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
        project.write(name, std::fs::read(&path).unwrap());
    }
    project
}

/// Later releases add fields.
fn holds_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, value)| holds_all_of(&now[name], value))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(a, b)| holds_all_of(a, b))
        }
        _ => now == then,
    }
}

#[test]
fn results_come_back_whole() {
    let project = project_of("0.1.0");
    for (stored, expected) in [("run.json", "run.json"), ("shard-2.json shard-1.json", "run.json")]
    {
        project.run(&format!("report {stored} --json again.json")).exits(1).says("RUN line 2");
        assert!(holds_all_of(&project.json("again.json"), &project.json(expected)), "{stored}");
    }
}

#[test]
fn results_may_be_larger_than_any_input() {
    let project = project_of("0.1.0");
    project.write("large.json", project.read("run.json") + &" ".repeat(129 << 20));
    project.run("report large.json").exits(1).says("RUN line 2");
    std::fs::File::create(project.path("huge.json")).unwrap().set_len(1 << 32).unwrap();
    project.run("report huge.json").exits(2).says("larger than the limit of 2048 MiB");
}

#[test]
fn the_results_of_diff_keep_what_changed() {
    let project = project_of("0.1.0");
    project.run("report diff.json --json again.json").exits(1);
    assert!(holds_all_of(&project.json("again.json"), &project.json("diff.json")));
}

#[test]
fn a_suite_with_its_target_deviations_and_golden_gets_the_stored_verdicts() {
    let project = project_of("0.1.0");
    let now = project.results("run sample lit.ll --target old,gfx1030 --isel sdag").exits(1);
    let then = project.results("report run.json");
    for field in ["function", "target", "denormal", "check", "rule"] {
        assert_eq!(now.column(field), then.column(field), "{field}");
    }
    for (now, then) in now.results.iter().zip(&then.results) {
        // That release did not know that v_fma_mixlo_f16 rounds only once.
        let is_corrected = now["cause"] == "float-rounding-skipped" && then["status"] == "known";
        assert!(is_corrected || ["status", "deviation"].iter().all(|&it| now[it] == then[it]));
    }
    project.run("bless sample --target old --isel sdag --check").exits(0);
}

#[test]
fn results_with_replays_come_back_whole_and_serve_as_a_baseline() {
    let project = project_of("586d0cf");
    project.run("report verify.json --json again.json").exits(1);
    assert!(holds_all_of(&project.json("again.json"), &project.json("verify.json")));
    project.run("report triage.json").exits(1).says("mad24-loses-masks");
    // The project file chooses the cells.
    let now = project.results("verify kernels.ll --baseline verify.json");
    assert_eq!(now.column("target"), project.results("report verify.json").column("target"));
    let is_listed =
        |result: &&Value| result["status"] != "pass" && result["other_causes"].is_null();
    let listed: Vec<_> = now.results.iter().filter(is_listed).map(|it| &it["status"]).collect();
    assert!(!listed.is_empty() && listed.iter().all(|status| *status == "known"));
}

#[test]
fn a_stored_replay_gives_the_stored_value() {
    let project = project_of("586d0cf");
    let stored = project.results("report verify.json").results;
    let witness = &stored.iter().find(|it| it["witness"]["replay"].is_object()).unwrap()["witness"];
    let flags = format!("--function narrow --target gfx1030 --replay '{}'", witness["replay"]);
    let replayed = project.results(&format!("verify kernels.ll {flags}")).exits(1);
    assert_eq!(replayed.results[0]["witness"]["got"], witness["got"]);
}

/// Only scripts read these two, so what is written today has to have all of their fields.
#[test]
fn explanations_and_findings_keep_their_fields() {
    fn has_fields_of(now: &Value, then: &Value) -> bool {
        match (now, then) {
            (Value::Object(_), Value::Object(fields)) => {
                fields.iter().all(|(name, value)| has_fields_of(&now[name], value))
            }
            (Value::Array(_), Value::Array(items)) => {
                items.first().is_none_or(|first| has_fields_of(&now[0], first))
            }
            _ => std::mem::discriminant(now) == std::mem::discriminant(then),
        }
    }
    let project = project_of("586d0cf");
    project.run("explain kernels.ll --function contracted --target gfx803,gfx1030 --json now.json");
    assert!(has_fields_of(&project.json("now.json"), &project.json("explain.json")));
    let replay = &project.json("explain.json")["comparisons"][0]["replay"];
    project
        .run(&format!(
            "verify kernels.ll --function contracted --replay '{replay}' --target gfx803"
        ))
        .exits(0);
    project.run("hunt kernels.ll --function masked --target gfx900 --programs 32 --out out");
    assert!(has_fields_of(&project.json("out/findings.json"), &project.json("findings.json")));
}
