//! `gfxcheck filecheck` as a program. `differential` compares its matching with LLVM's.

use std::process::Command;

use crate::support::{GFXCHECK, Outcome, Project};

fn check(checks: &str, input: impl AsRef<[u8]>, flags: &str) -> Outcome {
    Project::new()
        .write("checks", checks)
        .write("input", input)
        .run(&format!("filecheck checks -input-file input {flags}"))
}

#[test]
fn exit_codes_are_llvms() {
    check("CHECK: a\n", "a", "").exits(0);
    check("CHECK: a\n", "b", "").exits(1);
    check("CHECK: a\n", "a", "--no-such-flag").exits(1);
    check("CHECK: a\n", "", "").exits(2);
    check("CHECK-NOT: a\n", "", "--allow-empty").exits(0);
    check("CHECK: a\n", "a", "--check-prefixes=CHECK,B").exits(2).says("prefix 'B:'");
    check("CHECK: {{(}}\n", "a", "").exits(2).says("checks:1:8: error: invalid regex");
}

#[test]
fn input_is_bytes() {
    check("CHECK: a{{.}}b{{$}}\r\nCHECK-NEXT: c\r\n", b"a\xffb\r\nc", "").exits(0);
    check("CHECK: a{{.}}b\n", "aéb", "").exits(1);
}

#[test]
fn a_link_named_filecheck_is_filecheck_and_reads_its_variable() {
    let project = Project::new();
    std::os::unix::fs::symlink(GFXCHECK, project.path("FileCheck")).unwrap();
    project.write("checks", "CHECK: [[WORD]]\n").write("input", "a");
    let mut command = Command::new(project.path("FileCheck"));
    command.arg(project.path("checks")).stdin(std::fs::File::open(project.path("input")).unwrap());
    Outcome::of(command.env("FILECHECK_OPTS", "--ignore-case -DWORD=A")).exits(0);
}

#[test]
fn a_mismatch_shows_the_expected_line_beside_the_actual_one() {
    let checks = "\
; CHECK-LABEL:  f:
; CHECK:   v_mul_f32 [[P:v[0-9]+]]
; CHECK-NEXT:  v_add_f32 v0, [[P]]
; CHECK-LABEL: g:
; CHECK-NOT: v_mad
; CHECK-LABEL: h:
; CHECK: v_fma_f32 v0, v1
";
    let input = "f:\n\tv_mul_f32 v3, v0\n\tv_add_f32 v0, v4\ng:\n\tv_mad_f32 v0\nh:\n\
        \ts_nop 0\n\tv_fmac_f32 v0, v1\n";
    insta::assert_snapshot!(check(checks, input, "--dump-input=fail -v").exits(1).text);
}
