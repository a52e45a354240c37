//! Accesses that no ordinary buffer would hold: far away, at constant addresses, at odd offsets,
//! through null descriptors and next to the program counter.

use crate::graphics::{assert_caught, assert_passes_on, mutant};

const ADDRESSES: &str = "
@0 = addrspace(4) constant [2 x i32] [i32 1000, i32 2000]

define i32 @far(ptr addrspace(1) %p) {
  %at = getelementptr i32, ptr addrspace(1) %p, i64 4294967299
  %x = load i32, ptr addrspace(1) %at
  ret i32 %x
}

define void @private_null(i32 %x) {
  store i32 %x, ptr addrspace(5) null
  ret void
}

define amdgpu_ps void @null_descriptor(i32 %x) {
  %y = xor i32 %x, 77
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %y, <4 x i32> zeroinitializer, i32 8, i32 0, i32 0)
  ret void
}

define i32 @unnamed(i1 %which) {
  %index = zext i1 %which to i32
  %at = getelementptr [2 x i32], ptr addrspace(4) @0, i32 0, i32 %index
  %x = load i32, ptr addrspace(4) %at
  ret i32 %x
}";

const ODD_OFFSET: &str = "
define amdgpu_ps float @f(<4 x i32> inreg %buffer, i32 %offset) {
  %sum = add i32 %offset, 1023
  %x = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %sum, i32 0, i32 0)
  ret float %x
}";

const TABLE: &str = r#"
target triple = "amdgcn-amd-amdpal"
define amdgpu_cs void @f(i32 inreg %lower, i32 %x) {
  %pc = call i64 @llvm.amdgcn.s.getpc()
  %upper = and i64 %pc, -4294967296
  %wide = zext i32 %lower to i64
  %address = or i64 %upper, %wide
  %table = inttoptr i64 %address to ptr addrspace(4)
  %at = getelementptr i8, ptr addrspace(4) %table, i64 32
  %buffer = load <4 x i32>, ptr addrspace(4) %at, align 16
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %x, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret void
}"#;

#[test]
fn llcs_code_passes() {
    assert_passes_on(ADDRESSES, "gfx900,gfx1201");
    assert_passes_on(TABLE, "gfx1030");
}

#[test]
#[rustfmt::skip]
fn a_wrong_address_or_value_fails() {
    assert_caught(ADDRESSES, &[
        ("far",             "gfx900", "vcc, 4, v1", "vcc, 0, v1", "wrong-value"),
        ("private_null",    "gfx900", r"buffer_store_dword.*", "$0 offset:4", "missing-store"),
        ("null_descriptor", "gfx900", "0x4d", "0x4c", "wrong-value"),
    ]);
    assert_caught(TABLE, &[("f", "gfx1030", r"buffer_store_dword.*", "$0 offset:4", "missing-store")]);
}

#[test]
fn the_upper_half_of_a_stored_local_pointer_is_compared() {
    let ir = "define void @f(ptr addrspace(1) %p, ptr addrspace(3) %q) {
  store ptr addrspace(3) %q, ptr addrspace(1) %p, align 2
  ret void
}";
    assert_passes_on(ir, "gfx803");
    assert_caught(ir, &[("f", "gfx803", "v_lshrrev_b32", "v_lshlrev_b32", "wrong-value")]);
}

#[test]
fn an_offset_is_drawn_so_that_its_sum_with_a_constant_is_aligned() {
    let same = mutant(ODD_OFFSET, ("f", "gfx900"), "offset:1023", "$0");
    assert_eq!(same.statuses(), ["pass"], "{}", same.text);
    assert_caught(ODD_OFFSET, &[("f", "gfx900", "offset:1023", "offset:1019", "wrong-value")]);
}

#[test]
fn an_index_whose_offset_wraps_back_into_its_array_is_tried() {
    let ir = "
define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %index) {
  %table = alloca [4 x i32], addrspace(5)
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr addrspace(5) %table, align 4
  %at = getelementptr [4 x i32], ptr addrspace(5) %table, i32 0, i32 %index
  %x = load i32, ptr addrspace(5) %at
  store i32 %x, ptr addrspace(1) %out
  ret void
}";
    let outcome = mutant(ir, ("f", "gfx900"), "s_endpgm", "$0");
    assert_eq!(outcome.column("deviation"), ["promoted-index-does-not-wrap"], "{}", outcome.text);
}
