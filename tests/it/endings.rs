//! However a command ends, its exit code and all its reports say the same.

use crate::support::{MULTIPLY_ADD, ONE_CELL, Outcome, Project, tool_output};

const FILES: &str = "--json r.json --junit r.xml --markdown r.md --html r.html";
const REPORTS: &str = "--json r.json --junit r.xml --markdown r.md --html r.html --github";
const WRONG_VALUE: &str = "llc-22 \"$@\" | sed 's/v_fma_f32 v0, v0/v_fma_f32 v0, -v0/'";
const SPLIT: &str = "llc-22 \"$@\" | \
    sed 's/v_fma_f32 v0, v0, v1, v2/v_mul_f32_e32 v0, v0, v1\\n\\tv_add_f32_e32 v0, v0, v2/'";
const CRASH: &str = "kill -SEGV $$";

/// With a green report of each kind from an earlier run.
fn project() -> Project {
    let project = Project::new();
    let checks = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n\
                  ; CHECK: v_fma_f32 v0, v0\n";
    project.write("f.ll", MULTIPLY_ADD).write("t.ll", format!("{checks}{MULTIPLY_ADD}"));
    project.run(&format!("verify f.ll {ONE_CELL} {REPORTS}")).exits(0);
    project
}

/// `conclusion` is as the JSON has it.
#[track_caller]
fn assert_agreement(project: &Project, outcome: &Outcome, conclusion: &str) {
    assert_agreement_of_files(project, outcome, conclusion);
    let is_annotated = outcome.text.lines().any(|line| line.starts_with("::error"));
    assert_eq!(is_annotated, conclusion != "ok", "{}", outcome.text);
}

#[track_caller]
fn assert_agreement_of_files(project: &Project, outcome: &Outcome, conclusion: &str) {
    let (code, word) = match conclusion {
        "ok" => (0, "OK"),
        "failed" => (1, "FAILED"),
        "nothing_checked" => (2, "NOTHING WAS CHECKED"),
        "incomplete" => (2, "INCOMPLETE"),
        "error" => (2, "ERROR"),
        "not_applicable" => (125, "NOT APPLICABLE"),
        "interrupted" => (130, "INTERRUPTED, INCOMPLETE"),
        other => panic!("{other}"),
    };
    let (text, junit) = (&outcome.text, project.read("r.xml"));
    assert_eq!(outcome.code, code, "{text}");
    let is_red_in_junit = junit.contains("<failure") || junit.contains("<error");
    assert_eq!(is_red_in_junit, code != 0, "{text}\n{junit}");
    assert!(project.read("r.md").lines().next().unwrap().ends_with(&format!(": {word}")), "{text}");
    assert!(project.read("r.html").contains(&format!("<title>gfxcheck: {word}</title>")), "{text}");
    assert_eq!(project.json("r.json")["conclusion"], conclusion, "{text}");
    let on_terminal = |line: &str| match conclusion {
        "error" => line.contains("error: ") && !line.starts_with("::"),
        "interrupted" => line.to_uppercase().starts_with("INTERRUPTED"),
        _ => line.starts_with(&format!("{word}: ")),
    };
    assert!(text.lines().any(on_terminal), "{text}");
}

#[test]
fn every_command_shows_one_verdict_in_every_ending() {
    // What llc does, further flags, and the conclusion. llc 14 lacks gfx1100.
    let endings = [
        ("exec llc-22 \"$@\"", "--target gfx900", "ok"),
        (WRONG_VALUE, "--target gfx900", "failed"),
        (CRASH, "--target gfx900", "failed"),
        ("", "--target gfx1100", "nothing_checked"),
        (CRASH, "--target gfx900 absent.ll", "error"),
        (CRASH, "--target gfx900 --no-such-flag", "error"),
        ("touch \"$(dirname \"$0\")/started\"; sleep 600", "--target gfx900", "interrupted"),
    ];
    let commands = [
        "run t.ll",
        "run fma-combine --function add_f32",
        "verify f.ll",
        "diff f.ll --llc llc-22",
        "diff t.ll --llc llc-22",
    ];
    for (command, (llc, flags, conclusion)) in commands.iter().flat_map(|c| endings.map(|e| (c, e)))
    {
        println!("{command} {flags} with `{llc}`");
        let (project, mut command) = (project(), (*command).to_owned());
        if conclusion == "nothing_checked" {
            project.script("llc", "exec llc-14 \"$@\"").edit("t.ll", "gfx900", "gfx1100");
            command = command.replace("llc-22", "llc-14");
        } else {
            project.fake_llc(llc);
        }
        let command =
            format!("{command} --llc ./llc --denormal ieee --isel sdag {flags} {REPORTS}");
        let outcome = match conclusion {
            "interrupted" => project.interrupted(&command),
            _ => project.run(&command),
        };
        assert_agreement(&project, &outcome, conclusion);

        std::fs::rename(project.path("r.json"), project.path("stored.json")).unwrap();
        let again = project.run(&format!("report stored.json {REPORTS}"));
        assert_agreement(&project, &again, &conclusion.replace("interrupted", "incomplete"));
    }
}

#[test]
fn gates_shards_and_bisect_show_one_verdict_too() {
    let with_skips = "verify f.ll --llc llc-14 --target gfx900,gfx1100";
    for (command, conclusion) in [
        (format!("{with_skips} --strict"), "failed"),
        (format!("{with_skips} --min-decided 51"), "failed"),
        (format!("{with_skips} --min-decided 50"), "ok"),
        (format!("{with_skips} --bisect"), "not_applicable"),
        ("verify f.ll --llc ./unbuilt --bisect".to_owned(), "not_applicable"),
        ("verify f.ll --llc ./unbuilt".to_owned(), "error"),
        ("run t.ll --shard 2/2".to_owned(), "ok"),
        ("diff f.ll --llc llc-22".to_owned(), "error"),
        ("report absent.json".to_owned(), "error"),
    ] {
        println!("{command}");
        let project = project();
        assert_agreement(&project, &project.run(&format!("{command} {REPORTS}")), conclusion);
    }
}

fn diff(old: &str, new: &str, files: &str) -> (Project, Outcome) {
    let project = project();
    std::fs::rename(project.fake_llc(old).path("llc"), project.path("old")).unwrap();
    project.write("new.ll", MULTIPLY_ADD.replace("@f", "@novel")).fake_llc(new);
    let outcome = project.run(&format!("diff {files} --llc ./old --llc ./llc {ONE_CELL} {FILES}"));
    (project, outcome)
}

#[test]
fn a_changed_form_fails_every_report_of_diff() {
    let (project, outcome) = diff("exec llc-22 \"$@\"", SPLIT, "f.ll");
    assert_agreement_of_files(&project, &outcome, "failed");
    assert!(["r.xml", "r.md"].iter().all(|file| project.read(file).contains("fma → mul_add")));
}

#[test]
fn a_failure_that_is_not_new_fails_no_report_of_diff() {
    let (project, outcome) = diff(WRONG_VALUE, WRONG_VALUE, "f.ll");
    assert_agreement_of_files(&project, &outcome, "ok");
}

#[test]
fn a_wrong_value_that_becomes_a_crash_is_a_regression_and_so_is_the_reverse() {
    for (old, new) in [(WRONG_VALUE, CRASH), (CRASH, WRONG_VALUE)] {
        let (project, outcome) = diff(old, new, "f.ll");
        assert_agreement_of_files(&project, &outcome.says("1 with a worse verdict"), "failed");
    }
}

#[test]
fn a_file_that_the_older_llc_cannot_read_was_not_compared() {
    let old = "sed 's/@novel/novel syntax/' | llc-22 \"$@\"";
    for (files, conclusion) in [("new.ll", "nothing_checked"), ("f.ll new.ll", "incomplete")] {
        let (project, outcome) = diff(old, "exec llc-22 \"$@\"", files);
        assert_agreement_of_files(&project, &outcome.says("No verdict in new.ll"), conclusion);
    }
}

#[test]
fn an_earlier_report_is_replaced_by_one_that_says_what_went_wrong() {
    let project = project();
    project.run("verify f.ll --target gfx9000 --junit r.xml").exits(2);
    assert!(project.read("r.xml").contains("unknown target `gfx9000`"));
    project.run("verify f.ll --markdown r.md --json f.ll/r.json").exits(2);
    assert!(project.read("r.md").contains("cannot write"));
}

#[test]
fn a_run_that_is_killed_leaves_no_green_report() {
    let project = project();
    project.fake_llc("kill -KILL $PPID").run("verify f.ll -j1 --llc ./llc --junit r.xml");
    assert!(project.read("r.xml").contains("did not finish"));
}

#[test]
fn no_report_overwrites_an_input() {
    let project = project();
    project.write("tests/a.txt", "RUN: true\n").write("code", "f:\n").fake_llc(CRASH);
    std::os::unix::fs::symlink("f.ll", project.path("link")).unwrap();
    for (command, input) in [
        ("verify f.ll --json f.ll", "f.ll"),
        ("verify f.ll --html link", "f.ll"),
        ("verify --json t.ll f.ll", "t.ll"),
        ("verify f.ll --json f.ll --no-such-flag", "f.ll"),
        ("verify f.ll --asm code --junit ./code", "code"),
        ("run t.ll --llc ./llc --json llc", "llc"),
        ("run tests --markdown tests/a.txt", "tests/a.txt"),
        ("diff f.ll --llc llc-19 --llc llc-22 --json f.ll", "f.ll"),
        ("report r.json --html r.json", "r.json"),
    ] {
        let before = project.read(input);
        project.run(command).exits(2);
        assert_eq!(project.read(input), before, "{command}");
    }
    for _again in 0..2 {
        project.run("run t.ll --json r.yaml").exits(0);
    }
}

#[test]
fn ctrl_c_ends_a_long_search() {
    let project = project();
    // The mark is set once llc is done and the search has begun.
    project.fake_llc(
        "llc-22 \"$@\"
        setsid sh -c 'touch detached; sleep 1; touch started' >/dev/null 2>&1 &
        until [ -e detached ]; do sleep 0.1; done",
    );
    let verify = format!("verify f.ll --llc ./llc --samples 2000000000 {ONE_CELL} {REPORTS}");
    assert_agreement(&project, &project.interrupted(&verify), "interrupted");
}

#[test]
fn ctrl_c_ends_a_command_that_waits_for_its_input() {
    for command in [&format!("report pipe {REPORTS}"), "lint pipe", "verify pipe"] {
        let project = project();
        let [pipe, started] = ["pipe", "started"].map(|name| project.path(name));
        tool_output("mkfifo", &[pipe.to_str().unwrap()], "");
        // Opening a pipe waits for its reader. It stays open for as long as the handle lives.
        let _writer = std::thread::spawn(|| [pipe, started].map(std::fs::File::create));
        let outcome = project.interrupted(command).exits(130);
        if command.starts_with("report") {
            assert_agreement(&project, &outcome, "interrupted");
        }
    }
}

#[test]
fn results_are_not_credited_to_an_llc_that_was_replaced() {
    let project = project();
    project.fake_llc("echo >> \"$0\"; exec llc-22 \"$@\"");
    let outcome = project.run(&format!("verify f.ll --llc ./llc {ONE_CELL} {REPORTS}"));
    assert_agreement(&project, &outcome.says("was replaced"), "error");
}
