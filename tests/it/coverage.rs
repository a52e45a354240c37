//! What was asked for was checked, and the summary says how much got a verdict.

use crate::support::{MULTIPLY_ADD, Project, tool_output};

fn project() -> Project {
    let project = Project::new();
    let test = format!("; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s\n{MULTIPLY_ADD}");
    project.write("other.ll", test.replace("gfx900", "gfx803")).write("t.ll", test);
    project.write("f.ll", MULTIPLY_ADD).write("empty/notes.md", "");
    project
}

#[test]
fn a_part_of_a_selection_that_matches_nothing_is_named() {
    let project = project();
    for (command, part) in [
        ("run t.ll --run-line 1,7", "nothing for --run-line 7"),
        ("run t.ll empty", "no test file in `empty`"),
        ("run t.ll --target gfx900,gfx1030", "nothing for --target gfx1030"),
        ("run t.ll --checks run,numeric", "nothing for --checks numeric"),
        ("run t.ll --isel sdag,gisel", "nothing for --isel gisel"),
        ("run t.ll --denormal ieee,preserve-sign", "nothing for --denormal preserve-sign"),
        ("run t.ll --shape fused", "nothing for --shape fused"),
        ("run g-fmad --target gfx6 --run-line 1", "nothing for --run-line 1"),
        ("diff t.ll --llc llc-19 --llc llc-22 --checks run,shape", "nothing for --checks shape"),
        ("bless g-fmad --target gfx6 --isel sdag,gisel --check", "nothing for --isel sdag"),
        ("bless t.ll empty", "no test file in `empty`"),
        ("lint t.ll empty", "no test file in `empty`"),
    ] {
        project.run(command).exits(2).says(part);
    }
}

#[test]
fn a_name_of_which_the_selection_leaves_nothing_is_reported() {
    let project = project();
    project.run("run t.ll other.ll --target gfx900").exits(0).says("No verdict in other.ll");
    project.run("run t.ll g-fmad --checks run --json r.json").exits(0);
    assert!(!project.run("report r.json").says("No verdict in g-fmad").text.contains("in t.ll"));
}

#[test]
fn the_summary_gives_the_share_with_a_verdict_and_the_files_without_any() {
    let project = project();
    project.write("skipped.ll", "; REQUIRES: nonesuch\n; RUN: true\n");
    let run = "run t.ll other.ll skipped.ll --markdown r.md";
    project.run(run).exits(0).says("2 of 3 (66.6%)").says("No verdict in skipped.ll\n");
    assert!(project.read("r.md").contains("2 of 3 (66.6%).\n\nNo verdict in skipped.ll."));
    project.run(&format!("{run} --min-decided 66.6")).exits(0);
    project.run(&format!("{run} --min-decided 67")).exits(1).says("asks for 67%");
    project.run(&format!("{run} --min-decided 101")).exits(2);
}

#[test]
fn the_share_of_shards_is_judged_when_they_are_merged() {
    let project = project();
    project.write("skipped.ll", "; REQUIRES: nonesuch\n; RUN: true\n");
    for shard in [1, 2] {
        let flags = format!("--min-decided 60 --shard {shard}/2 --json {shard}.json");
        project.run(&format!("run t.ll skipped.ll {flags}")).exits(0);
    }
    project.run("report 1.json 2.json").exits(1).says("only 1 of 2");
}

fn with_listing(chip: &str) -> Project {
    let project = project();
    let flags = ["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}")];
    project.write("f.s", tool_output("llc-22", &flags, MULTIPLY_ADD));
    project
}

#[test]
fn a_listing_for_another_chip_is_refused() {
    for (chip, other, own) in [("gfx1030", "gfx900,gfx1030", "gfx1030"), ("fiji", "tonga", "fiji")]
    {
        let project = with_listing(chip);
        project
            .run(&format!("verify f.ll --asm f.s --target {other}"))
            .exits(2)
            .says("code is for");
        project.run(&format!("verify f.ll --asm f.s --target {own}")).exits(0);
    }
}

#[test]
fn a_listing_that_names_its_chip_needs_no_target() {
    let project = with_listing("gfx1030");
    let chips = || project.results("verify f.ll --asm f.s").exits(0).column("target").concat();
    assert_eq!(chips(), "gfx1030");
    project.edit("f.s", ".amdgcn_target \"", ".amdgcn_target\t\"");
    assert_eq!(chips(), "gfx1030");
}

#[test]
fn a_function_without_a_name_is_checked_like_any_other() {
    let project = Project::new();
    let negate = "define float @2(float %a) {\n  %n = fneg float %a\n  ret float %n\n}\n";
    let ir =
        format!("@0 = addrspace(1) global i32 0\n{}{negate}", MULTIPLY_ADD.replace("@f", "@1"));
    project.write("t.s", tool_output("llc-22", &["-mtriple=amdgcn", "-mcpu=gfx900"], &ir));
    for flags in ["", "--asm t.s"] {
        let verify = format!("verify t.ll --target gfx900 --denormal ieee --isel sdag {flags}");
        let outcome = project.write("t.ll", &ir).results(&verify).exits(0);
        assert_eq!((outcome.column("function"), outcome.count("pass")), (vec!["1", "2"], 2));
    }
}
