//! `gfxcheck lint`.

use crate::support::{MULTIPLY_ADD, Project};

#[test]
fn each_kind_of_finding_names_its_line() {
    let file = "\
; RUN: llc -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK,GFX9 %s
; RUN: llc -mcpu=gfx803 < %s | FileCheck -check-prefix=GFX8 %s
; RUN: llc  -mcpu=gfx803 <%s | FileCheck -check-prefix=GFX8 %s

; CHECK-LABEL: {{^}}f:
; GFX8-LABEL: {{^}}f:
; CHECK-NXT: v_mul_f32
; CHECK-NEXT v_add_f32
; GFX9 v_add_f32 v0
; check-next: v_add_f32
; CHECK_SAME: v0
; CHECK-DAG-NEXT: v0
; GFX10: v_fma_f32 v0
; GFX10-NEXT: s_setpc_b64
define void @f() {
  ret void
}

; RUN llc -mcpu=gfx1030 < %s | FileCheck %s
; CHECK-LABEL: {{^}}g:
define void @g() {
  ret void
}
";
    insta::assert_snapshot!(Project::new().write("t.ll", file).run("lint t.ll").exits(1).text);
}

#[test]
fn prose_and_checks_switched_off_on_purpose_are_no_findings() {
    let header = "\
; RUN: llc < %s | FileCheck -check-prefixes=GFX9,GFX9-GISEL %if asserts %{ -check-prefix=DEBUG %} %s
; XUN: llc < %s | FileCheck -check-prefix=LATER %s
; Check that GFX9 fuses.
; GFX9 has a full-rate fma.
; FIXME: v_fma_f32 would be better.
; Note: v_mad_f32 flushes.
; XGFX9-NEXT: v_fma_f32
; LATER-NEXT: v_fma_f32
; DEBUG-NOT: crash
; GFX9-LABEL: f:
; GFX9-GISEL: v_fma_f32
";
    Project::new()
        .write("t.ll", format!("{header}{MULTIPLY_ADD}"))
        .run("lint t.ll")
        .exits(0)
        .says("0 findings in 1 file");
}
