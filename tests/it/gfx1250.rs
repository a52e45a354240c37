//! What only gfx1250 has: llc's code for each kind passes, and fails once it is edited.

use crate::machine_rules::{Compiled, kernel};
use crate::matrix::{assert_shows, product};
use crate::numeric::function;

fn compiled(ir: &str) -> Compiled {
    Compiled::new(ir, "gfx1250")
}

#[test]
fn a_register_above_v255_needs_its_bank() {
    let body = "%v = load <288 x i32>, ptr addrspace(1) %p, align 16 / fence seq_cst / \
                %w = add <288 x i32> %v, splat (i32 1) / \
                store <288 x i32> %w, ptr addrspace(1) %p, align 16 / ret void";
    let signature = r#"void @f(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,32""#;
    let code = compiled(&function(signature, body));
    code.differs(r"s_set_vgpr_msb.*\n", "");
    code.fails("s_set_pc", "s_set_vgpr_msb 1\ns_set_pc", "callee-saved-register-changed");
    let skipped = "s_branch .Lover\ns_set_vgpr_msb 1\n.Lover:\nv_mov_b32 v2, v3\n\
                   s_set_vgpr_msb 0\ns_set_pc";
    code.fails("s_set_pc", &format!("s_wait_xcnt 0\n{skipped}"), "wrong-vgpr-bank");
}

#[test]
fn an_offset_is_scaled_and_has_a_sign() {
    let body = "%q = getelementptr i64, ptr addrspace(1) %p, i32 %i / \
                %r = load i64, ptr addrspace(1) %q / ret i64 %r";
    let code = compiled(&function("i64 @f(ptr addrspace(1) inreg %p, i32 %i)", body));
    code.differs(" scale_offset", "");
}

#[test]
fn a_flat_pointer_to_scratch_has_its_base_and_its_lane() {
    let body = "%flat = addrspacecast ptr addrspace(5) %p to ptr / \
                store volatile i32 %a, ptr %flat / ret ptr %flat";
    let code = compiled(&function("ptr @f(ptr addrspace(5) %p, i32 %a)", body));
    code.differs(r"(v_mbcnt_lo_u32_b32 \w+), -1", "$1, 0");
    code.differs("src_flat_scratch_base_lo", "src_private_base");
    let body = "%r = call i1 @llvm.amdgcn.is.private(ptr %p) / ret i1 %r";
    compiled(&function("i1 @f(ptr %p)", body)).differs("src_flat_scratch_base_hi", "0");
}

#[test]
fn an_access_keeps_its_sources_until_it_is_translated() {
    let body = "store i32 %a, ptr addrspace(1) %p / ret i32 5";
    let code = compiled(&function("i32 @f(i32 %a, ptr addrspace(1) %p)", body));
    let store = "(global_store.*)\n(?s:.*?)s_set_pc";
    code.passes(store, "$1\ns_wait_xcnt 0\nv_mov_b32 v0, 5\ns_set_pc");
    code.fails(store, "$1\nv_mov_b32 v0, 5\ns_set_pc", "unsafe-replay");
}

#[test]
fn a_copy_to_lds_arrives_with_the_wait_for_asynccnt() {
    let body = "%slot = getelementptr i32, ptr addrspace(3) @tile, i32 %i
        %from = getelementptr i32, ptr addrspace(1) %in, i32 %i
        call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, \
            ptr addrspace(3) %slot, i32 0, i32 0)
        call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
        %word = load i32, ptr addrspace(3) %slot
        store i32 %word, ptr addrspace(1) %own";
    let tile = "@tile = addrspace(3) global [1024 x i32] poison\n".to_owned();
    let code = compiled(&(tile + &kernel(", ptr addrspace(1) noalias %in", body)));
    code.fails("s_wait_asynccnt 0x0", "s_wait_asynccnt 0x1", "missing-wait-for-lds-load");
    code.differs("to_lds_b32", "to_lds_b8");
}

#[test]
fn a_cooperative_atomic_has_the_scope_that_its_metadata_names() {
    let load = "%r = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B.p1(ptr addrspace(1) %p, \
                i32 0, metadata !0) / ret i32 %r";
    let code = compiled(&(function("i32 @f(ptr addrspace(1) %p)", load) + "!0 = !{!\"\"}\n"));
    code.fails("SCOPE_SYS", "SCOPE_DEV", "missing-cache-bits");
}

#[test]
fn a_wmma_has_to_get_its_formats_scales_and_signs() {
    let scaled = "i32 2, <12 x i32> %a, i32 4, <8 x i32> %b, i16 1, <8 x float> %c, \
                  i32 1, i32 0, i32 %s, i32 0, i32 2, i32 %t, i1 0, i1 0";
    let code = compiled(&product("<8 x float>", "wmma.scale.f32.16x16x128.f8f6f4", scaled));
    let edits = [("FMT_FP6", "FMT_BF6"), ("ROW1", "ROW0"), ("E4M3", "E5M3"), ("neg_lo", "neg_hi")];
    assert_shows(&code, &edits);
    let sparse = "i1 0, <16 x half> %a, i1 1, <32 x half> %b, <8 x float> %c, i32 %i, i1 0, i1 0";
    let code = compiled(&product("<8 x float>", "swmmac.f32.16x16x64.f16", sparse));
    assert_shows(&code, &[(r" neg_lo:\S+", "")]);
}

#[test]
fn the_vector_alu_keeps_its_distance_from_a_wmma() {
    let arguments = "i1 0, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> %c, i1 0, i1 0";
    let code = compiled(&product("<8 x float>", "wmma.f32.16x16x32.f16", arguments));
    let outcome = code.fails("v_nop", "s_nop 7", "missing-wait-states");
    outcome.says("after 3 wait states instead of 4");
}

#[test]
fn conversions_and_moves_have_to_get_their_selectors() {
    for (result, intrinsic, arguments, edit) in [
        ("half", "cvt.f16.fp8", "i32 %a, i32 2", ("byte_sel:2", "byte_sel:1")),
        ("float", "cvt.f32.fp8.e5m3", "i32 %a, i32 0", (" clamp", "")),
        ("<8 x half>", "cvt.scale.pk8.f16.bf8", "<2 x i32> %a, i32 %s, i32 3", ("sel:3", "sel:2")),
        (
            "<16 x half>",
            "cvt.scale.pk16.f16.fp6",
            "<3 x i32> %a, i32 %s, i32 4",
            ("sel:4", "sel:0"),
        ),
        ("i32", "permlane.up", "i32 %a, i32 3, i32 8", ("_up_", "_down_")),
        ("<2 x i32>", "ds.load.tr8.b64", "ptr addrspace(3) %p", ("tr8", "tr4")),
    ] {
        assert_shows(&compiled(&product(result, intrinsic, arguments)), &[edit]);
    }
}
