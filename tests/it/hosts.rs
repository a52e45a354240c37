//! GitHub's limits and commands, and commands that are pasted into a shell.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use crate::support::{MULTIPLY_ADD, ONE_CELL, Outcome, Project};

const NEGATE_RESULT: &str = "s/v_fma_f32 v0, v0/v_fma_f32 v0, -v0/";

/// The lines that GitHub's runner takes for commands.
fn commands_in(log: &str) -> Vec<&str> {
    let lines = log.split(['\n', '\r']);
    lines.filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[test]
fn ten_annotations_show_the_worst_first_and_count_the_rest() {
    let project = Project::new();
    project.write("t.ll", "; RUN: false\n".repeat(14) + "; RUN: llc -no-such-flag\n");
    let outcome = project.run("run t.ll --github").exits(1);
    let commands = commands_in(&outcome.text);
    let [errors @ .., rest] = &commands[..] else { panic!("there are some") };
    assert_eq!((errors.len(), *rest), (10, "::notice title=gfxcheck::5 more failures not shown"));
    assert!(errors[0].contains("title=error%3A t.ll%3A15"), "{}", errors[0]);
}

#[test]
fn the_summary_stays_within_a_mebibyte() {
    let project = Project::new();
    project.write("t.ll", "; RUN: false\n".repeat(60)).run("run t.ll --json r.json").exits(1);
    project.edit("r.json", "false exited", &"long ".repeat(10_000));
    project.edit("r.json", "--run-line", &"long ".repeat(10_000));
    project.run("report r.json --markdown r.md").exits(1);
    let summary = project.read("r.md");
    let left_out = format!("{} more failures not shown.\n", 60 - summary.matches("### ").count());
    assert!(summary.len() < 1 << 20 && summary.ends_with(&left_out), "{}", summary.len());
}

#[test]
fn no_name_and_no_message_becomes_a_command() {
    let project = Project::new();
    for name in
        ["a\n::error::x.ll", "a\r ::warning::x.ll", "a##[error]x.ll", "\n:\x1b[0m:error::.ll"]
    {
        project.write(name, "; RUN: sh -c 'echo ::add-mask::x; exit 1'\n");
        for (command, annotations) in [("run", 0), ("run --github", 1), ("lint", 0), ("verify", 0)]
        {
            let log = Outcome::of(project.command(command).arg(name)).text;
            let commands = commands_in(&log);
            assert_eq!(commands.len(), annotations, "{command}: {log}");
            assert!(commands.iter().all(|line| line.starts_with("::error file=")), "{log}");
        }
    }
}

#[test]
fn a_rerun_command_works_for_any_name() {
    let names: [(&[u8], &str); 6] = [
        (b"-a.ll", "-f"),
        (b"a b'$x.ll", "a,b"),
        (b"a\n::b%s.ll", r"a\0Ab"),
        (b"a\xff.ll", r"a\5C,"),
        (b"a##[b].ll", r"a\22b $(x)"),
        (b"a\tb.ll\n", "f"),
    ];
    for (file, function) in names {
        let (project, file) = (Project::new(), OsStr::from_bytes(file));
        let ir = MULTIPLY_ADD.replace("@f", &format!("@\"{function}\""));
        let text = format!("; RUN: false\n{ir}{}", MULTIPLY_ADD.replace("@f", "@a"));
        std::fs::write(project.miscompiling_llc(NEGATE_RESULT).path("").join(file), text).unwrap();
        for command in [&format!("verify --llc ./llc {ONE_CELL} --"), "run --"] {
            let log = Outcome::of(project.command(command).arg(file)).exits(1).text;
            let printed = log.split_once("rerun: ").unwrap().1.split_once("\n\n").unwrap().0;
            let mut shell = Command::new("sh");
            shell.args(["-c", printed]).current_dir(project.path(""));
            shell.env("GFXCHECK_CACHE_DIR", project.path(".cache"));
            Outcome::of(&mut shell).exits(1).says("FAILED: 1 result: 1 fail");
        }
    }
}
