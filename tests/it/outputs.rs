//! No command writes over an input, leaves a stale verdict, or shares a folder with another.

use crate::support::{INCREMENT, ONE_CELL, Project};

const TWO_CHIPS: &str = "--target gfx803,gfx1030";

#[test]
fn no_report_replaces_an_input() {
    let project = Project::new();
    let inputs = ["a.ll", "k/A.LL", "k/t.llir", "k/t.json", "k/common.h", "k/code.hsaco", "in.bin"];
    for input in inputs {
        project.write(input, INCREMENT);
    }
    project.write("b.ll", INCREMENT);
    for command in ["verify", "explain", "explain --mistyped", "verify --mistyped"] {
        for input in inputs {
            project
                .run(&format!("{command} b.ll {TWO_CHIPS} --arg a=@in.bin --json {input}"))
                .exits(2);
            assert_eq!(project.read(input), INCREMENT, "{command} {input}");
        }
    }
}

#[test]
fn explain_leaves_no_earlier_verdict_behind() {
    let project = Project::new();
    project.write("a.ll", INCREMENT);
    for slip in ["missing.ll", "a.ll --mistyped"] {
        project.run(&format!("explain a.ll {TWO_CHIPS} --json e.json")).exits(0);
        project.run(&format!("explain {slip} {TWO_CHIPS} --json e.json")).exits(2);
        assert_eq!(project.json("e.json")["conclusion"], "error");
        assert!(project.json("e.json")["comparisons"].is_null());
    }
}

#[test]
fn a_folder_that_is_being_written_is_refused() {
    let project = Project::new();
    std::fs::create_dir(project.write("a.ll", INCREMENT).path("out")).unwrap();
    let other_run = std::fs::File::open(project.path("out")).unwrap();
    other_run.lock().unwrap();
    for command in ["hunt --programs 1", "triage a.ll"] {
        project.run(&format!("{command} {ONE_CELL} --out out")).exits(2).says("another gfxcheck");
    }
}
