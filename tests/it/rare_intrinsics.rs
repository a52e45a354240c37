//! Intrinsics that few programs have: llc's code for each passes, and a mutant of it fails.

use crate::graphics::{assert_caught, assert_passes_on};

const ANY_CHIP: &str = r#"
define float @clamped_root(float %x) {
  %r = call float @llvm.amdgcn.rsq.clamp.f32(float %x)
  ret float %r
}

define float @quotient(float %a, float %b) {
  %r = call float @llvm.amdgcn.fdiv.fast(float %a, float %b)
  ret float %r
}

define <2 x i32> @masked_load(ptr addrspace(1) %p, <2 x i1> %mask, <2 x i32> %old) {
  %r = call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) align 4 %p, <2 x i1> %mask, <2 x i32> %old)
  ret <2 x i32> %r
}

define void @scatter(<2 x ptr addrspace(1)> %p, <2 x i1> %mask, <2 x i32> %x) {
  call void @llvm.masked.scatter.v2i32.v2p1(<2 x i32> %x, <2 x ptr addrspace(1)> align 4 %p, <2 x i1> %mask)
  ret void
}

define void @between_buffers(ptr addrspace(7) inreg %to, ptr addrspace(7) inreg %from) {
  call void @llvm.memcpy.p7.p7.i32(ptr addrspace(7) align 16 %to, ptr addrspace(7) align 16 %from, i32 32, i1 false)
  ret void
}

define i32 @lower_lanes() {
  %r = call i32 @llvm.read_register.i32(metadata !0) convergent
  ret i32 %r
}
!0 = !{!"exec_lo"}"#;

const GFX1250: &str = "
define amdgpu_cs void @cluster() {
  call void @llvm.amdgcn.s.barrier.signal(i32 -3)
  call void @llvm.amdgcn.s.barrier.wait(i16 -3)
  ret void
}

define i32 @first(i32 %a, i32 %b) {
  %is_first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  %r = select i1 %is_first, i32 %a, i32 %b
  ret i32 %r
}

define i32 @state() {
  %r = call i32 @llvm.amdgcn.s.get.barrier.state(i32 -1)
  ret i32 %r
}

define amdgpu_ps void @tensor(<4 x i32> inreg %first, <8 x i32> inreg %second) {
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %first, <8 x i32> %second, i32 0)
  ret void
}

define i32 @shuffled(i32 %x, i32 %lane) {
  %r = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %x, i32 %lane)
  ret i32 %r
}";

const ORDERED_PIXELS: &str = "
define amdgpu_ps i32 @f() {
  %id = call i32 @llvm.amdgcn.pops.exiting.wave.id()
  ret i32 %id
}";

#[test]
fn llcs_code_passes() {
    assert_passes_on(ANY_CHIP, "gfx6,gfx900");
    assert_passes_on(GFX1250, "gfx1250");
    assert_passes_on(ORDERED_PIXELS, "gfx900");
}

#[test]
#[rustfmt::skip]
fn a_mutant_of_each_fails() {
    assert_caught(ANY_CHIP, &[
        ("clamped_root",    "gfx900", r"v_min_f32.*", "", "wrong-value"),
        ("clamped_root",    "gfx700", "v_rsq_clamp", "v_rsq", "wrong-value"),
        ("quotient",        "gfx900", "v_rcp_f32", "v_rsq_f32", "wrong-value"),
        ("masked_load",     "gfx900", " offset:4", "", "wrong-value"),
        ("scatter",         "gfx900", r"global_store_dword.*", "", "missing-store"),
        ("between_buffers", "gfx900", " offset:16", "", "wrong-value"),
        ("lower_lanes",     "gfx900", "exec_lo", "exec_hi", "wrong-value"),
    ]);
    assert_caught(GFX1250, &[
        ("cluster",  "gfx1250", r"s_barrier_wait.*", "", "missing-effect"),
        ("cluster",  "gfx1250", "signal -3", "signal -2", "wrong-value"),
        ("first",    "gfx1250", "signal_isfirst", "signal", "wrong-value"),
        ("state",    "gfx1250", r"(s_get_barrier_state.*)-1", "${1}-2", "wrong-value"),
        ("tensor",   "gfx1250", "tensor_load_to_lds", "tensor_store_from_lds", "missing-effect"),
        ("shuffled", "gfx1250", r"(v_lshlrev_b32\w* v\d+), 2", "$1, 3", "wrong-value"),
    ]);
    assert_caught(ORDERED_PIXELS, &[("f", "gfx900", "src_pops_exiting_wave_id", "0", "missing-effect")]);
}
