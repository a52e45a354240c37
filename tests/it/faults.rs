//! Compilers and surroundings that misbehave.

use std::process::{Command, Stdio};

use crate::support::{MULTIPLY_ADD, Outcome, Project, files_below, wait_until};

const ONE_CELL: &str =
    "run fma-combine --function fma_f32 --target gfx900 --denormal ieee --isel sdag --llc ./llc";

/// A zombie counts as gone: nothing may be there to collect it.
fn assert_gone(project: &Project) {
    for pid in project.read("pids").split_whitespace() {
        let is_gone = || {
            std::fs::read_to_string(format!("/proc/{pid}/stat"))
                .map_or(true, |stat| stat.contains(") Z "))
        };
        wait_until("the compiler's child has ended", is_gone);
    }
}

fn hang(project: &Project) -> String {
    format!("sleep 600 &\necho $! $$ >> {}\nwait", project.path("pids").display())
}

#[test]
fn a_broken_compiler_fails_suites_and_run_lines() {
    let faults = [
        ("kill -KILL $$", "crash", "crash", "killed by signal 9"),
        ("exit 0", "crash", "fail", "printed nothing"),
        ("llc-22 \"$@\" | sed '/v_fma/,$d'", "crash", "fail", "stops in the middle"),
        ("yes", "crash", "crash", "more than the limit"),
    ];
    for (body, in_suite, in_run_line, reason) in faults {
        let project = Project::new();
        let outcome = project.fake_llc(body).results(ONE_CELL).exits(1).says(reason);
        assert_eq!(outcome.count(in_suite), outcome.results.len(), "{body}");
        project.write(
            "t.ll",
            format!(
                "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n\
                 ; CHECK: v_fma\n{MULTIPLY_ADD}"
            ),
        );
        assert_eq!(
            project.results("run t.ll --llc ./llc").exits(1).statuses(),
            [in_run_line],
            "{body}"
        );
    }
}

#[test]
fn a_hang_times_out_and_leaves_no_process() {
    let project = Project::new();
    let outcome =
        project.fake_llc(&hang(&project)).results(&format!("{ONE_CELL} --timeout 1")).exits(1);
    assert_eq!(outcome.count("timeout"), outcome.results.len());
    project.write("t.ll", "; XFAIL: *\n; RUN: not llc || true\n");
    assert_eq!(
        project.results("run t.ll --llc ./llc --timeout 1").exits(1).statuses(),
        ["timeout"]
    );
    assert_gone(&project);
}

#[test]
fn a_signal_ends_every_child_and_keeps_the_results_so_far() {
    for signal in ["-INT", "-TERM"] {
        let project = Project::new();
        project
            .fake_llc(&hang(&project))
            .write("t.ll", "; RUN: true\n; RUN: llc > %t\n")
            .write("tmp/.keep", "");
        let mut command = project.command("run t.ll -j1 --llc ./llc --json out.json");
        let mut child =
            command.env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the compiler has started", || project.path("pids").exists());
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(child.wait().unwrap().code(), Some(130));
        let report = project.json("out.json");
        assert_eq!(
            (&report["incomplete"], report["results"].as_array().unwrap().len()),
            (&true.into(), 1)
        );
        assert_gone(&project);
        assert_eq!(project.path("tmp").read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome =
        Outcome::of(Project::new().command("run g-fmad --target gfx6 --table").stdout(writer))
            .exits(0);
    assert_eq!(outcome.text, "");
}

#[test]
fn output_that_is_lost_to_a_full_disk_is_an_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    Outcome::of(Project::new().command("generate --seed 1").stdout(full))
        .exits(2)
        .says("No space left");
}

#[test]
fn an_unwritable_report_is_refused_before_any_compile() {
    let project = Project::new();
    project.fake_llc("touch started").write("file", "");
    project
        .run(&format!("{ONE_CELL} --json file/out.json"))
        .exits(2)
        .says("file/out.json: error: cannot write");
    assert_eq!(files_below(project.path("")), [project.path("file"), project.path("llc")]);
}

#[test]
fn an_oversized_file_is_refused() {
    let project = Project::new();
    std::fs::File::create(project.path("huge.ll")).unwrap().set_len(1 << 32).unwrap();
    project.run("run huge.ll").exits(1).says("larger than the limit of 128 MiB");
}
