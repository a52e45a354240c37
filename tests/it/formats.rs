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
