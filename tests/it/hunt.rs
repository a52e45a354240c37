//! `hunt`: planted faults are found, each bug once, and a seed always gives the same findings.

use std::process::Command;

use serde_json::Value;

use crate::support::{MULTIPLY_ADD, ONE_CELL, Outcome, Project};

/// What is swapped, as sed takes it. `make planted` tries all, and the tests try the first.
const FAULTS: &str = include_str!("../fixtures/planted-faults.txt");

fn findings(project: &Project, folder: &str) -> Vec<Value> {
    project.json(&format!("{folder}/findings.json"))["findings"].as_array().unwrap().clone()
}

fn reproduced(project: &Project, finding: &Value, llc: &str) -> String {
    let script = project.path(&format!("out/{}/repro.sh", finding["folder"].as_str().unwrap()));
    Outcome::of(Command::new("sh").arg(script).env("LLC", llc)).text
}

/// Some finding has to be right without the fault, and its `repro.sh` has to show the change.
fn is_found(chip: &str, fault: &str, limit: &str) -> bool {
    let project = Project::new();
    let cell = format!("--target {chip} --denormal ieee --isel sdag");
    project.miscompiling_llc(fault).run(&format!("hunt --out out --llc ./llc {cell} {limit}"));
    findings(&project, "out").iter().any(|finding| {
        let reduced = format!("out/{}/reduced.ll", finding["folder"].as_str().unwrap());
        let faulty = project.path("llc").display().to_string();
        project.run(&format!("verify {reduced} {cell}")).code == 0
            && reproduced(&project, finding, &faulty) != reproduced(&project, finding, "llc-22")
    })
}

#[test]
fn planted_faults_are_found() {
    let is_whole = std::env::var_os("GFXCHECK_ALL_FAULTS").is_some();
    let (count, limit) = if is_whole { (20, "--time 50") } else { (2, "--programs 128") };
    let faults = FAULTS.lines().filter(|line| !line.starts_with('#')).take(count);
    let found = faults.map(|line| line.split_once(' ').unwrap()).filter(|(chip, fault)| {
        let is_found = is_found(chip, fault, limit);
        println!("{} {chip} {fault}", if is_found { "found " } else { "missed" });
        is_found
    });
    assert!(found.count() >= if is_whole { 18 } else { count });
}

#[test]
fn mutants_of_a_file_give_the_same_findings_at_any_number_of_jobs() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD).miscompiling_llc("s/v_fma_f32 v0, v/v_fma_f32 v0, -v/");
    let hunt = format!("hunt t.ll --programs 12 --llc ./llc {ONE_CELL}");
    let [one, two] = [1, 2].map(|jobs| {
        project.run(&format!("{hunt} -j{jobs} --out {jobs}")).exits(1).says("12 programs");
        findings(&project, &jobs.to_string())
    });
    assert!(one == two && one[0]["programs"].as_u64() > Some(1), "{one:#?}");
    project.run(&format!("{hunt} --out 1")).exits(2).says("holds other files");
    project.run(&format!("{hunt} --shard 2/2 --out half")).says("6 programs");
    project.run(&format!("hunt t.ll --programs 12 {ONE_CELL} --out sound")).exits(0);
}

#[test]
fn a_fault_of_opt_is_told_from_one_of_llc() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD).fake_llc("exec llc-22 \"$@\"");
    project.script("opt", "opt-22 \"$@\" | sed s/fadd/fsub/");
    project.run(&format!("hunt t.ll --opt --programs 4 --llc ./llc {ONE_CELL} --out out")).exits(1);
    assert!(findings(&project, "out").iter().all(|finding| finding["stage"] == "opt"));
}

#[test]
fn a_crash_is_a_finding_and_an_interrupt_keeps_it() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD).fake_llc(
        "[ -e out/crash*/repro.sh ] && touch started && sleep 60
         ir=$(cat); case $ir in *fsub*) echo 'LLVM ERROR: no fsub' >&2; kill -ABRT $$ ;; esac
         echo \"$ir\" | llc-22 \"$@\"",
    );
    let hunt = format!("hunt t.ll --programs 100000 --llc ./llc {ONE_CELL} --out out");
    project.interrupted(&hunt).exits(130).says("FOUND crash");
    assert_eq!(findings(&project, "out").iter().filter(|it| it["status"] == "crash").count(), 1);
}

#[test]
fn a_compiler_that_never_ends_is_stopped_and_is_a_finding() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD).fake_llc("while :; do :; done");
    let hunt = format!("hunt t.ll --programs 1 --timeout 40 --llc ./llc {ONE_CELL} --out out");
    project.run(&hunt).exits(1).says("FOUND crash: llc does not finish");
    let script =
        format!("out/{}/repro.sh", findings(&project, "out")[0]["folder"].as_str().unwrap());
    assert!(project.read(&script).contains("ulimit"));
}

#[test]
fn bugs_that_leave_no_instruction_are_told_apart_by_their_operation() {
    let project = Project::new();
    let function = |name| {
        format!("define i32 @{name}(i32 %a, i32 %b) {{\n%r = {name} i32 %a, %b\nret i32 %r\n}}\n")
    };
    project.write("t.ll", ["xor", "mul"].map(function).concat());
    project.miscompiling_llc("/v_xor_b32|v_mul_lo_u32/d");
    project.run(&format!("hunt t.ll --programs 32 --llc ./llc {ONE_CELL} --out out")).exits(1);
    let findings = findings(&project, "out");
    for cause in ["wrong-value-from-xor", "wrong-value-from-mul"] {
        assert!(findings.iter().any(|it| it["cause"] == cause), "{findings:#?}");
    }
}
