//! The cache of compiles and verdicts.

use std::process::Command;

use crate::support::{
    GFXCHECK, MULTIPLY_ADD, ONE_CELL, Outcome, Project, files_below, tool_output,
};

/// With `%S`, its pass is not remembered, and so each run asks for its compile.
const RUN_LINE: &str =
    "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %S/t.ll\n; CHECK: v_fma_f32\n";

fn project() -> Project {
    let project = Project::new();
    project.write("t.ll", format!("{RUN_LINE}{MULTIPLY_ADD}"));
    project
}

fn entries(project: &Project) -> Vec<(std::path::PathBuf, u64)> {
    entries_with(project, "s_setpc")
}

/// Each with the inode that tells whether it was written again.
fn entries_with(project: &Project, text: &str) -> Vec<(std::path::PathBuf, u64)> {
    let files = if project.path(".cache").exists() {
        files_below(project.path(".cache"))
    } else {
        Vec::new()
    };
    let compiles = files
        .into_iter()
        .filter(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text));
    compiles
        .map(|file| (file.clone(), std::os::unix::fs::MetadataExt::ino(&file.metadata().unwrap())))
        .collect()
}

#[test]
fn a_repeat_is_served_and_an_edit_is_not() {
    let project = project();
    project.run("run t.ll").exits(0);
    let first = entries(&project);
    project.run("run t.ll").exits(0);
    assert_eq!((first.len(), entries(&project)), (1, first.clone()));
    project.edit("t.ll", "fadd contract", "fadd").run("run t.ll").exits(1);
    project.run("cache clear").exits(0).says("0 files");
}

#[test]
fn an_input_that_is_named_counts_by_its_contents() {
    let project = project();
    project.edit("t.ll", "< %s", "%s -o -").run("run t.ll").exits(0);
    assert_eq!(entries(&project).len(), 1);
    project.edit("t.ll", "fadd contract", "fadd").run("run t.ll").exits(1);
}

#[test]
fn a_replaced_llc_is_not_served_stale_output() {
    let project = Project::new();
    project.write(
        "t.ll",
        "; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 < %s | FileCheck %s\n\
        ; CHECK: v0.l\ndefine half @f(half %a) {\n  %r = fadd half %a, %a\n  ret half %r\n}\n",
    );
    for (llc, code) in [("llc-22", 0), ("llc-19", 1), ("llc-22", 0)] {
        let real = tool_output("sh", &["-c", &format!("command -v {llc}")], "");
        let link = ["-sf", real.trim(), "llc"];
        assert!(
            Command::new("ln").args(link).current_dir(project.path("")).status().unwrap().success()
        );
        project.run("run t.ll --llc ./llc").exits(code);
    }
    assert_eq!(entries(&project).len(), 2);
}

#[test]
fn a_compiler_counts_by_its_contents() {
    let project = project();
    let install = r#"rm -f "$0"; cp "$(command -v llc-22)" "$0"; printf %s "$1" >> "$0""#;
    for (appended, compiles) in [("", 1), ("", 1), ("rebuilt", 2)] {
        tool_output("sh", &["-c", install, project.path("llc").to_str().unwrap(), appended], "");
        project.run("run t.ll --llc ./llc").exits(0);
        assert_eq!(entries(&project).len(), compiles);
    }
}

#[test]
fn what_cannot_be_keyed_is_not_cached() {
    let project = project();
    project.fake_llc("exec llc-22 \"$@\"").run("run t.ll --llc ./llc").exits(0);
    project.run("run t.ll --no-cache").exits(0);
    project.edit("t.ll", "< %s |", "-pass-remarks-output=%t.yaml < %s |").run("run t.ll").exits(0);
    assert_eq!(entries(&project), []);
}

#[test]
fn a_file_that_inline_assembly_includes_is_read_each_time() {
    for (directive, front) in [(".include", "cat"), (".INCLUDE", "cat"), (".include", "opt")] {
        let project = Project::new();
        let line = format!("{front} %s | llc -mtriple=amdgcn -mcpu=gfx900 -filetype=obj");
        let assembly = format!("{directive} \\22{}\\22", project.path("a.s").display());
        project.write("t.ll", format!("; RUN: {line}\nmodule asm \"{assembly}\"\n"));
        project.write("a.s", "v_nop\n").run("run t.ll").exits(0);
        project.write("a.s", "v_nonesuch\n").run("run t.ll").exits(1);
    }
}

#[test]
fn opt_a_fatal_error_and_a_redirection_are_served_too() {
    let project = Project::new();
    let lines = [
        "opt -S %s 2> %t | FileCheck %S/t.ll",
        "not --crash llc -mtriple=amdgcn -mcpu=gfx600 < %s 2>&1 | FileCheck %S/t.ll \
         --check-prefix=FATAL",
    ];
    let unselectable = "define float @f(float %a) {\n  %r = call float \
        @llvm.amdgcn.cvt.f32.fp8(i32 0, i32 0)\n  ret float %r\n}\n";
    project.write(
        "t.ll",
        format!(
            "; RUN: {}\n; CHECK: define\n; FATAL: LLVM ERROR\n{unselectable}",
            lines.join("\n; RUN: ")
        ),
    );
    let served = || ["define float", "LLVM ERROR"].map(|text| entries_with(&project, text));
    project.run("run t.ll").exits(0);
    let first = served();
    project.run("run t.ll").exits(0);
    assert_eq!((first.each_ref().map(Vec::len), served()), ([1, 1], first));
}

#[test]
fn a_pass_is_served_only_for_the_same_file_programs_and_options() {
    let project = project();
    let with =
        |variable: &str, value: &str| Outcome::of(project.command("run t.ll").env(variable, value));
    project.edit("t.ll", "FileCheck %S/t.ll", "cat | FileCheck %s").run("run t.ll").exits(0);
    // Without a temporary folder, no line can run.
    with("TMPDIR", "/nonexistent").exits(0);
    with("FILECHECK_OPTS", "--implicit-check-not=s_setpc").exits(1);
    project.write("bin/other", "");
    std::fs::copy("/bin/true", project.path("bin/cat")).unwrap();
    with("PATH", &format!("{}:{}", project.path("bin").display(), env!("PATH"))).exits(1);
    project.edit("t.ll", "CHECK: v_fma_f32", "CHECK: v_mad_f32").run("run t.ll").exits(1);
}

#[test]
fn a_line_that_reads_another_file_is_run_each_time() {
    let project = project();
    project.write("checks", "CHECK: v_fma_f32\n").edit(
        "t.ll",
        "FileCheck %S/t.ll",
        "FileCheck %S/checks",
    );
    project.run("run t.ll").exits(0);
    project.edit("checks", "fma", "mad").run("run t.ll").exits(1);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let project = project();
    project.run("run t.ll").exits(0);
    let (path, _) = entries(&project).remove(0);
    let whole = std::fs::read(&path).unwrap();
    let flipped = whole.iter().map(|&byte| if byte == b'v' { b'x' } else { byte }).collect();
    for damaged in [flipped, whole[..whole.len() / 8].to_vec(), Vec::new()] {
        std::fs::write(&path, damaged).unwrap();
        project.run("run t.ll").exits(0);
        assert_eq!(std::fs::read(&path).unwrap(), whole);
    }
}

#[test]
fn an_unwritable_cache_is_a_warning_and_a_full_one_is_trimmed() {
    let project = project();
    Outcome::of(project.command("run t.ll").env("GFXCHECK_CACHE_DIR", project.path("t.ll/cache")))
        .exits(0)
        .says("warning: cannot write the cache");
    Outcome::of(project.command("run t.ll").env("GFXCHECK_CACHE_MIB", "0")).exits(0);
    assert_eq!(entries(&project), []);
}

#[test]
fn runs_can_share_it() {
    let project = Project::new();
    std::thread::scope(|scope| {
        (0..3).for_each(|_| {
            drop(scope.spawn(|| project.run("run g-fmad --target gfx900 --strict").exits(0)))
        })
    });
}

#[test]
fn equal_code_for_chips_with_one_instruction_set_is_judged_once() {
    let project = project();
    let verdicts_after = |chip: &str| {
        project.run(&format!("verify t.ll --target {chip} --denormal ieee --isel sdag")).exits(0);
        entries_with(&project, "inputs_useful").len()
    };
    assert_eq!(["gfx1030", "gfx1031", "gfx1010"].map(verdicts_after), [1, 1, 2]);
}

#[test]
fn a_verdict_is_served_only_for_the_same_ir_code_search_and_build() {
    let project = project();
    let verify = format!("verify t.ll {ONE_CELL} --llc ./llc");
    let passes = || entries_with(&project, "inputs_useful");
    let first = project.miscompiling_llc("").results(&verify).exits(0).results;
    let kept = passes();
    assert_eq!(project.results(&verify).exits(0).results, first);
    assert_eq!((kept.len(), passes()), (1, kept));
    let wider = project.results(&format!("{verify} --samples 600")).exits(0);
    assert_eq!(wider.results[0]["samples"], 600);

    let rebuild = r#"cp "$0" "$1"; echo >> "$1""#;
    tool_output("sh", &["-c", rebuild, GFXCHECK, project.path("rebuilt").to_str().unwrap()], "");
    let mut rebuilt = Command::new(project.path("rebuilt"));
    rebuilt.args(verify.split(' ')).current_dir(project.path(""));
    Outcome::of(rebuilt.env("GFXCHECK_CACHE_DIR", project.path(".cache"))).exits(0);
    assert_eq!(passes().len(), 3);

    project.miscompiling_llc("s/v_fma_f32 v0, v0/v_fma_f32 v0, -v0/");
    let wrong = project.results(&verify).exits(1).results;
    assert_eq!(project.results(&verify).exits(1).results, wrong);
    // The code that passed, for IR that does not permit it.
    project.miscompiling_llc("s/v1, -v2/v1, v2/").edit("t.ll", "fadd", "fsub");
    project.run(&verify).exits(1);
}
