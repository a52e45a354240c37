//! `lit.local.cfg`, and `verify --run-lines`.

use crate::support::{MULTIPLY_ADD, Project};

#[test]
fn local_configurations_choose_the_tests_of_a_folder_and_those_below_it() {
    let project = Project::new();
    let top = "config.suffixes = ['.ll', '.ir']\nconfig.excludes = ['slow.ll', 'old']\nimport os\n";
    let needs = |target| {
        format!("if not '{target}' in config.root.targets:\n  config.unsupported = True\n")
    };
    project.write("t/lit.local.cfg", top).write("t/gpu/lit.local.cfg", needs("AMDGPU"));
    project.write("t/other/lit.local.cfg", needs("Nonesuch"));
    for name in ["t/a.ir", "t/gpu/b.ll"] {
        project.write(name, "; RUN: true\n");
    }
    for name in ["t/c.mir", "t/gpu/slow.ll", "t/old/d.ll", "t/other/deep/e.ll"] {
        project.write(name, "; RUN: false\n");
    }
    let outcome = project.results("run t").exits(0).says("was not read at `import os`");
    assert_eq!(outcome.column("file")[..3], ["t/a.ir", "t/gpu/b.ll", "t/other/deep/e.ll"]);
    assert_eq!(outcome.statuses(), ["pass", "pass", "skipped", "skipped"]);
    assert_eq!(outcome.results[3]["line"], 3);
    project.run("run t/other/deep/e.ll").exits(2).says("requires nonesuch-registered-target");
}

#[test]
fn each_configuration_of_the_run_lines_is_verified_once() {
    let lines = [
        "llc -mtriple=amdgcn -mcpu=gfx900 -verify-machineinstrs < %s | FileCheck %s",
        "llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s",
        "llc -global-isel -mtriple amdgcn-amd-amdhsa -mcpu gfx1100 -mattr=+wavefrontsize64 \
         -O0 %s -o -",
        "llc -mtriple=amdgpu6.00 -denormal-fp-math-f32=preserve-sign -enable-misched=0 < %s",
        "llc -mtriple=amdgcn -mcpu=gfx900 -fp-contract=fast < %s",
        "llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=finalize-isel < %s",
        "llc -mtriple=r600 < %s",
        "opt %s | llc -mtriple=amdgcn",
    ];
    let project = Project::new();
    project.write("t.ll", lines.map(|line| format!("; RUN: {line}\n")).concat() + MULTIPLY_ADD);
    let outcome = project.results("verify --run-lines .").exits(0);
    assert_eq!(outcome.column("target")[..3], ["gfx900", "gfx1100", "gfx6"]);
    assert_eq!((outcome.count("pass"), outcome.count("skipped")), (5, 2));
    assert!(
        outcome.column("ran")[1].contains("amdhsa -mcpu=gfx1100 -global-isel -O0 -mattr=+wave")
    );
    assert!(outcome.column("ran")[2].contains("preserve-sign -asm-verbose=0 -enable-misched=0"));

    project.miscompiling_llc("s/v_mad_f32 v0, v0/v_mad_f32 v0, -v0/");
    let outcome = project.results("verify --run-lines t.ll --llc ./llc").exits(1);
    assert_eq!(outcome.statuses()[..3], ["pass", "pass", "fail"]);
    let (_program, arguments) = outcome.column("command")[2].split_once(' ').unwrap();
    assert_eq!(project.results(arguments).exits(1).count("fail"), 1);
}
