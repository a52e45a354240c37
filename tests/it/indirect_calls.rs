//! Calls through pointers and aliases, chain calls, and functions that run in whole waves.

use crate::graphics::{assert_caught, assert_passes_on};

const POINTERS: &str = r#"
target triple = "amdgcn-amd-amdhsa"
@twice = alias i32 (i32), ptr @double
declare float @misdeclared()

define i32 @double(i32 %x) noinline {
  %y = shl i32 %x, 1
  ret i32 %y
}

define i32 @by_alias(i32 %x) {
  %y = call i32 @twice(i32 %x)
  %z = xor i32 %y, 77
  ret i32 %z
}

define i32 @by_lane(ptr %callee, i32 %x) {
  %y = xor i32 %x, 77
  %z = call i32 %callee(i32 %y)
  ret i32 %z
}

define amdgpu_kernel void @one_of_two(ptr %first, ptr %second, i32 %x) {
  %is_first = icmp eq i32 %x, 0
  %callee = select i1 %is_first, ptr %first, ptr %second
  call void %callee()
  ret void
}

define double @by_its_own_type() {
  %x = call double @misdeclared()
  %y = fadd double %x, 1.0
  ret double %y
}"#;

const CHAIN: &str = r#"
target triple = "amdgcn-amd-amdpal"
define amdgpu_cs_chain void @f(ptr inreg %next, i32 inreg %lanes, i32 inreg %s, i32 %v) {
  %t = xor i32 %s, 77
  %w = mul i32 %v, %v
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 %lanes, i32 inreg %t, i32 %w, i32 0)
  unreachable
}"#;

const DYNAMIC_CHAIN: &str = r#"
target triple = "amdgcn-amd-amdpal"
declare amdgpu_cs_chain void @next(i32 inreg, i32)
declare amdgpu_cs_chain_preserve void @again(i32 inreg, i32)
define amdgpu_cs_chain void @f(i32 inreg %lanes, i32 inreg %s, i32 %v) {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @next, i32 %lanes, i32 inreg %s, i32 %v, i32 1, i32 inreg 48, i32 inreg -1, ptr @again)
  unreachable
}"#;

const WHOLE_WAVE: &str = "
define amdgpu_gfx_whole_wave i32 @f(i1 %active, i32 %x) {
  %filled = select i1 %active, i32 %x, i32 41
  %beside = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %filled, i32 177, i32 15, i32 15, i1 false)
  ret i32 %beside
}";

#[test]
fn llcs_code_passes() {
    assert_passes_on(POINTERS, "gfx900,gfx1201");
    assert_passes_on(CHAIN, "gfx1030,gfx1100");
    assert_passes_on(DYNAMIC_CHAIN, "gfx1201");
    assert_passes_on(WHOLE_WAVE, "gfx1201");
}

#[test]
#[rustfmt::skip]
fn a_wrong_callee_or_argument_fails() {
    assert_caught(POINTERS, &[
        ("by_alias",        "gfx900", "0x4d", "0x4c", "wrong-value"),
        ("by_lane",         "gfx900", "0x4d", "0x4c", "wrong-value"),
        ("by_lane",         "gfx900", r"s_cbranch_execnz.*", "", "missing-effect"),
        ("one_of_two",      "gfx900", "s_cmp_eq_u32", "s_cmp_lg_u32", "wrong-value"),
        ("by_its_own_type", "gfx900", r"1\.0", "2.0", "wrong-value"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_chain_call_has_to_hand_on_its_arguments_and_exec() {
    assert_caught(CHAIN, &[
        ("f", "gfx1100", "0x4d", "0x4c", "wrong-value"),
        ("f", "gfx1100", "v_mul_lo_u32", "v_mul_hi_u32", "wrong-value"),
        ("f", "gfx1100", r"s_mov_b32 exec_lo.*", "", "wrong-value"),
        ("f", "gfx1100", r"s_setpc_b64.*", "s_endpgm", "missing-effect"),
    ]);
    assert_caught(DYNAMIC_CHAIN, &[
        ("f", "gfx1201", "s_alloc_vgpr 48", "s_alloc_vgpr 32", "wrong-value"),
        ("f", "gfx1201", r"(s_cselect_b32 exec_lo.*)-1", "${1}1", "wrong-value"),
    ]);
}

#[test]
fn a_whole_wave_function_has_to_compute_in_the_inactive_lanes() {
    assert_caught(WHOLE_WAVE, &[("f", "gfx1201", r"\b41\b", "40", "wrong-value")]);
}
