//! `gfxcheck triage`, `gfxcheck diff` and `--bisect`.

use std::process::Command;

use crate::support::{MULTIPLY_ADD, ONE_CELL, Outcome, Project, repository, shared};

const VERSIONS: &str = "--llc llc-14 --llc llc-16 --llc llc-19 --llc llc-22";

/// With llc 19 and 22, the narrowed product loses the sign of a zero. With a zero for `%v`, `%rest`
/// has a second bug, which a reduction must not slide to.
const NARROWING: &str = "\
define { half, float } @culprit(float %x, float %y, float %u, float %v) {
  %sum = fadd float %u, %v
  %square = fmul float %sum, %sum
  %p = fmul float %x, %y
  %h = fptrunc float %p to half
  %rest = fsub float %v, %u
  %other = fmul float %square, %rest
  %one = insertvalue { half, float } poison, half %h, 0
  %both = insertvalue { half, float } %one, float %other, 1
  ret { half, float } %both
}
";

fn padded(function: &str) -> String {
    (0..30)
        .map(|index| {
            MULTIPLY_ADD.replace("@f", &format!("@f{index}"))
                + if index == 17 { function } else { "" }
        })
        .collect()
}

fn repro(project: &Project, folder: &str) -> Outcome {
    Outcome::of(Command::new("sh").arg(project.path(folder).join("repro.sh")).current_dir("/"))
}

#[test]
fn a_wrong_value_becomes_a_small_report() {
    let project = Project::new();
    project.write("t.ll", padded(NARROWING));
    let outcome = project
        .run(&format!(
            "triage t.ll --out \"a b's\" --target gfx803,gfx1030 --reduce-timeout 300 {VERSIONS}"
        ))
        .exits(0);
    outcome.says("Last good: 16.").says("First bad: 19.").says("Instruction Selection");
    let reduced = project.read("a b's/reduced.ll");
    assert_eq!(reduced.matches("define ").count(), 1);
    assert!(reduced.lines().filter(|line| line.starts_with("  ")).count() <= 4, "{reduced}");
    let report = project.read("a b's/report.md");
    for expected in ["| gfx803 |  | ieee/sdag", "With `-O0`", "## Witness", "V_FMA_MIXLO_F16"] {
        assert!(report.contains(expected), "{expected}: {report}");
    }
    repro(&project, "a b's").exits(0).says("v_fma_mixlo_f16");
    project.run("run \"a b's/reduced.ll\"").exits(1);
    project.run("run \"a b's/reduced.ll\" --llc llc-16").exits(0);
    project.run("report \"a b's/results.json\"").exits(1);
}

/// What triage makes of a reproducer of the suite `miscompiles`.
fn triaged(project: &Project, function: &str, target: &str) -> Outcome {
    let suite = repository("suites/miscompiles").display().to_string();
    let flags =
        "--denormal ieee --isel sdag --llc llc-22 --llc llc-22 --reduce-timeout 1 --out out";
    project.run(&format!("triage {suite} --function {function} --target {target} {flags}")).exits(0)
}

#[test]
fn the_pass_at_fault_gets_a_test_of_its_own() {
    let project = Project::new();
    triaged(&project, "dpp_permutes_other_operand", "gfx900")
        .says("(gcn-dpp-combine): its output is wrong, and its input is right.")
        .says("None before it is known to be good.");
    let report = project.read("out/report.md");
    assert!(report.starts_with(r"# \[AMDGPU\] gcn-dpp-combine computes a wrong value when it"));
    assert!(report.contains("```diff") && !report.contains("First bad"), "{report}");
    assert!(project.read("out/pass.mir").contains("-run-pass=gcn-dpp-combine"));
    project.run("run out/pass.mir").exits(1);
    project.run("verify --run-lines out/pass.mir").exits(1).says("does not permit");
}

#[test]
fn a_pass_that_only_brings_a_fault_out_is_not_blamed() {
    let project = Project::new();
    triaged(&project, "frame_address_clobbers_scc", "gfx90a")
        .says("(prologepilog): its output is wrong")
        .says("It shows only if the optional passes up to");
}

#[test]
fn a_crash_names_its_pass_and_still_crashes_when_reduced() {
    let project = Project::new();
    project.write("t.ll", std::fs::read(repository("suites/fpext-mix/narrow.ll")).unwrap());
    project
        .run(&format!("triage t.ll --out out --target gfx1100 --function low_fma {VERSIONS}"))
        .exits(0)
        .says("dies in the pass InstructionSelect");
    assert!(
        project.read("out/report.md").contains("not applicable: llc 14.0.6 does not know gfx1100")
    );
    repro(&project, "out").exits(1).says("cannot select").says("G_TRUNC");
    assert_eq!(project.results("run out/reduced.ll").statuses(), ["crash"]);
}

#[test]
fn a_wrong_shape_and_a_failing_run_line_are_triaged() {
    let project = Project::initialised();
    project.edit("suites/fma-combine/suite.yaml", "expect: split_f32", "expect: mul_add");
    let shape = "triage suites/fma-combine/f32.ll --target gfx900 --isel sdag --out shape \
        --llc llc-19 --llc llc-22";
    project.run(shape).exits(0).says("expected mul_add, found mad").says("mul_add → mad");
    project.write(
        "t.ll",
        "; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 < %s | FileCheck %s\n\
        ; CHECK: v_add_f16_e32 v0, v0, v0\ndefine half @f(half %a) {\n  %r = fadd half %a, \
        %a\n  ret half %r\n}\n",
    );
    project
        .run(&format!("triage t.ll --out line {VERSIONS}"))
        .exits(0)
        .says("Last good: 19.")
        .says("cannot be told");
}

#[test]
fn an_older_llc_reads_a_reproducer_that_calls_an_intrinsic() {
    let project = Project::new();
    let fused = "define half @f(half %a, half %b, half %c) {\n  %d = fadd half %a, %b\n  %r \
        = call half @llvm.fma.f16(half %a, half %b, half %c)\n  ret half %r\n}\n";
    project
        .write("t.ll", fused)
        .run("triage t.ll --out out --target gfx6 --isel sdag --denormal ieee --llc llc-22")
        .exits(0);
    assert!(!project.read("out/reduced.ll").contains("fadd"));
    assert_eq!(
        project
            .results("verify out/reduced.ll --target gfx6 --isel sdag --denormal ieee --llc llc-19")
            .statuses(),
        ["fail"]
    );
}

#[test]
fn a_reduction_that_runs_out_of_time_keeps_a_reproducer() {
    let project = Project::new();
    project
        .write("t.ll", NARROWING)
        .run(
            "triage t.ll --out out --target gfx1030 --reduce-timeout 0.01 --llc llc-19 \
            --llc llc-22",
        )
        .exits(0)
        .says("did not finish");
    project.run("verify out/reduced.ll --target gfx1030").exits(1);
}

#[test]
fn triage_keeps_other_files_and_says_when_all_is_well() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD).write("mine/report.md", "mine");
    project.run("triage t.ll --out mine").exits(2).says("holds other files");
    project.run("triage t.ll --out new --target gfx900").exits(0).says("nothing to triage");
    assert!(!project.path("new").exists());
}

#[test]
fn bisect_tells_good_bad_and_not_applicable() {
    let project = Project::new();
    project.write("t.ll", NARROWING).write("new.ll", NARROWING.replace("fadd", "fadd novel"));
    let exits = [
        ("t.ll --llc llc-16", 0),
        ("t.ll --llc llc-19", 1),
        ("t.ll --llc llc-14", 125),
        ("t.ll --llc llc-14 --target gfx900", 125),
        ("t.ll --llc ./unbuilt", 125),
        ("new.ll", 125),
    ];
    for (arguments, code) in exits {
        project
            .run(&format!("verify {arguments} --target gfx1100 --isel sdag --bisect"))
            .exits(code);
    }
}

#[test]
fn diff_groups_by_cause_and_only_counts_what_is_cosmetic() {
    let project = Project::new();
    let diff = "diff --llc llc-22 --llc ./llc fma-combine --target gfx1030 --checks shape";
    project
        .miscompiling_llc("s/_e32//")
        .run(diff)
        .exits(0)
        .says("0 with changed forms, 0 with other instructions changed");
    let outcome = project
        .miscompiling_llc("s/v_fma_f64/v_mad_f32/")
        .run(diff)
        .exits(1)
        .says("pass → fail: expected fma, found mad (");
    outcome.says("Changed forms: 1 cause");
    project
        .write("t.ll", NARROWING)
        .run("diff --llc llc-16 --llc llc-19 t.ll --target gfx1030")
        .exits(1)
        .says("wrong value (zero-sign-lost)");
    project
        .run("diff --llc llc-19 --llc llc-16 t.ll --target gfx1030")
        .exits(0)
        .says("fail → pass");
    project.run("diff --llc llc-14 --llc llc-19 t.ll --target gfx1100 --function nothing").exits(2);
}

#[test]
#[ignore = "needs ../shared"]
fn diff_explains_renamed_registers_as_cosmetic() {
    let outcome = Project::new()
        .run(&format!("diff --llc llc-19 --llc llc-22 {}", shared("reference/fpext-free.ll")))
        .exits(1);
    outcome
        .says("pass → fail: check lines no longer match (cosmetic) (2 results)")
        .says("0 with changed forms");
}

#[test]
fn a_run_lines_llc_is_repeated_with_the_input_and_flags_that_it_had() {
    let compiles = [
        "opt -S %s | llc -mtriple=amdgcn -mcpu=gfx900",
        "llc -mtriple=amdgcn -mcpu=gfx900 %S/Inputs/other.ll -o -",
        "llc -mtriple=amdgcn @%S/Inputs/flags %s -o %t && cat %t",
    ];
    for compile in compiles {
        let project = Project::new();
        project.write("Inputs/other.ll", MULTIPLY_ADD).write("Inputs/flags", "-mcpu=gfx900");
        project.write(
            "t.ll",
            format!("; RUN: {compile} | FileCheck %s\n; CHECK: v_mad_f32\n{MULTIPLY_ADD}"),
        );
        project.run("triage t.ll --out out --llc llc-19 --llc llc-22").exits(0);
        repro(&project, "out").exits(0).says("v_fma_f32 v0, v0, v1, v2");
    }
    let project = Project::new();
    project
        .write("t.ll", format!("; RUN: opt -S %s | FileCheck %s\n; CHECK: fsub\n{MULTIPLY_ADD}"));
    project
        .run("triage t.ll --out out --llc llc-19 --llc llc-22")
        .exits(0)
        .says("repro.sh cannot repeat this");
    repro(&project, "out").exits(2);
}

#[test]
fn a_reproducer_fails_only_with_the_faulty_compiler() {
    let project = Project::initialised();
    project.miscompiling_llc("/v_add_f32/d");
    let triage =
        "triage suites/fma-combine/f32.ll --function split_f32 --out out --llc llc-22 --llc ./llc";
    project.run(&format!("{triage} {ONE_CELL}")).exits(0).says("llc-22). First bad: 22.");
    project.run("run out/reduced.ll --llc ./llc").exits(1);
    project.run("run out/reduced.ll").exits(0);
}

#[test]
fn code_that_is_wrong_without_the_optional_passes_is_laid_to_the_selector() {
    let half_fma = "define half @f(half %a, half %b, half %c) {\n  %r = call half \
        @llvm.fma.f16(half %a, half %b, half %c)\n  ret half %r\n}\n";
    let flags =
        "--target gfx6 --denormal ieee --isel sdag --reduce-timeout 0.01 --llc llc-19 --llc llc-22";
    Project::new()
        .write("t.ll", half_fma)
        .run(&format!("triage t.ll --out out {flags}"))
        .exits(0)
        .says("(amdgpu-isel): its output is wrong, and its input is right.");
}

#[test]
fn a_file_that_llc_cannot_read_is_neither_a_compiler_bug_nor_unchanged() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD.replace("ret float %s", "ret float %typo"));
    for command in ["triage t.ll --out out", "diff t.ll"] {
        project
            .run(&format!("{command} {ONE_CELL} --llc llc-19 --llc llc-22"))
            .exits(2)
            .says("undefined value");
    }
    assert!(!project.path("out").exists());
}

#[test]
fn a_report_is_not_written_over_its_own_input() {
    let project = Project::new();
    let flags = format!("--out out --llc ./llc --llc llc-19 --reduce-timeout 0.01 {ONE_CELL}");
    project.miscompiling_llc("s/v_fma_f32/v_min3_f32/").write("t.ll", MULTIPLY_ADD);
    project.run(&format!("triage t.ll {flags}")).exits(0).says("wrote");
    project.run(&format!("triage out/reduced.ll {flags}")).exits(2).says("would overwrite");
}

#[test]
fn the_reproducer_of_a_function_with_a_quote_in_its_name_fails() {
    let project = Project::new();
    project.write("f.ll", crate::support::MASKED_PRODUCT.replace("@f", r#"@"a\22b""#));
    project.run("triage f.ll --target gfx900 --denormal ieee --isel sdag --out out").exits(0);
    assert_eq!(project.results("run out/reduced.ll").statuses(), ["fail"]);
    assert_eq!(project.results("run out/reduced.ll --llc llc-16").statuses(), ["pass"]);
}
