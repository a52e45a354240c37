//! Variables in local memory are compared, wherever llc has put them.

use crate::graphics::{assert_caught, assert_passes_on, mutant};

const MODULE: &str = r#"
target triple = "amdgcn-amd-amdhsa"
@count = internal addrspace(3) global i32 poison, align 4
@table = internal addrspace(3) global [80 x i64] poison, align 8
@own = internal addrspace(3) global [1024 x i32] poison, align 4

define void @note(i64 %x) noinline {
  %n = load i32, ptr addrspace(3) @count
  %at = getelementptr inbounds [80 x i64], ptr addrspace(3) @table, i32 0, i32 5
  %wide = zext i32 %n to i64
  %mixed = xor i64 %x, %wide
  store i64 %mixed, ptr addrspace(3) %at
  ret void
}

define amdgpu_kernel void @caller(i64 %x) {
  store i32 9, ptr addrspace(3) @count
  call void @note(i64 %x)
  ret void
}

define amdgpu_kernel void @fill(i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr inbounds [1024 x i32], ptr addrspace(3) @own, i32 0, i32 %id
  %value = xor i32 %x, %id
  store i32 %value, ptr addrspace(3) %at
  ret void
}"#;

const LINKED: &str = "
@ring = external addrspace(3) global [8 x float], align 4
define amdgpu_gs float @f() {
  %at = getelementptr [8 x float], ptr addrspace(3) @ring, i32 0, i32 3
  %x = load float, ptr addrspace(3) %at
  ret float %x
}";

#[test]
fn llcs_code_passes_in_functions_shaders_and_kernels_that_write_nothing_else() {
    assert_passes_on(MODULE, "gfx803,gfx1100 --isel sdag");
    assert_passes_on(LINKED, "gfx900");
}

#[test]
#[rustfmt::skip]
fn a_wrong_value_a_stray_store_and_a_wrong_offset_fail() {
    assert_caught(MODULE, &[
        ("note", "gfx900", "v_xor_b32", "v_or_b32", "wrong-value"),
        ("note", "gfx900", r"ds_write_b64 (v\d+),.*\n", "$0\tds_write_b8 $1, $1 offset:2000\n", "stray-store"),
        ("fill", "gfx900", "v_xor_b32", "v_and_b32", "wrong-value"),
    ]);
    assert_caught(LINKED, &[("f", "gfx900", "offset:12", "offset:8", "wrong-value")]);
}

#[test]
fn code_that_fits_no_layout_does_not_pass() {
    for function in ["note", "fill"] {
        let outcome = mutant(MODULE, (function, "gfx900"), "ds_write.*", "");
        assert_eq!(outcome.statuses(), ["unverified"], "{}", outcome.text);
    }
}
