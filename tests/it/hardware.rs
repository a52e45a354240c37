//! Facts on which the hardware's record or LangRef differs from what is easily assumed.

use crate::support::Project;

/// The status of a function `f` that has just these instructions.
fn status(ir: &str, instructions: &str, flags: &str) -> String {
    let project = Project::new();
    let listing = format!("f:\n{}\ns_setpc_b64 s[30:31]\n", instructions.replace(" / ", "\n"));
    project.write("f.ll", ir).write("f.s", listing);
    project.results(&format!("verify f.ll --asm f.s {flags}")).statuses().concat()
}

#[test]
fn a_16_bit_load_keeps_the_other_half_only_without_ecc() {
    let ir = "define <2 x i16> @f(<2 x i16> %v, ptr addrspace(1) %p) {
                %x = load i16, ptr addrspace(1) %p
                %r = insertelement <2 x i16> %v, i16 %x, i32 0
                ret <2 x i16> %r
              }";
    let code = "global_load_short_d16 v0, v[1:2], off / s_waitcnt vmcnt(0)";
    let cells = ["gfx900", "gfx906", "gfx906 --mattr -sramecc"];
    assert_eq!(
        cells.map(|it| status(ir, code, &format!("--target {it}"))),
        ["pass", "fail", "pass"]
    );
}

#[test]
fn a_compare_reads_a_denormal_by_the_mode() {
    let ir = "define i32 @f(float %a) {
                %c = fcmp oeq float %a, 0.0
                %r = zext i1 %c to i32
                ret i32 %r
              }";
    let code = "v_lshlrev_b32 v0, 1, v0 / v_cmp_eq_u32 vcc, 0, v0 / v_cndmask_b32 v0, 0, 1, vcc";
    let modes = ["ieee", "preserve-sign"].map(|it| format!("--target gfx900 --denormal {it}"));
    assert_eq!(modes.map(|flags| status(ir, code, &flags)), ["pass", "fail"]);
}

#[test]
fn an_attribute_counts_only_in_the_versions_that_have_it() {
    let ir = r#"define float @f(float %a, float %b, float %c) "unsafe-fp-math"="true" {
                  %p = fmul float %a, %b
                  %r = fadd float %p, %c
                  ret float %r
                }"#;
    let versions = [19, 22].map(|major| format!("--target gfx900 --llc llc-{major}"));
    assert_eq!(versions.map(|it| status(ir, "v_fma_f32 v0, v0, v1, v2", &it)), ["pass", "fail"]);
}

#[test]
fn an_approximate_logarithm_of_a_denormal_is_finite() {
    let ir = "define float @f(float %a) {
                %r = call afn float @llvm.log2.f32(float %a)
                ret float %r
              }";
    assert_eq!(status(ir, "v_log_f32 v0, v0", "--target gfx900"), "fail");
}

#[test]
fn a_conversion_to_a_byte_rounds() {
    let ir = "define i32 @f() {\n ret i32 2\n}";
    let code = "v_mov_b32 v0, 0x3fe00000 / v_cvt_pk_u8_f32 v0, v0, 0, 0";
    assert_eq!(status(ir, code, "--target gfx900"), "pass");
}

#[test]
fn gfx6_adds_no_offset_to_a_negative_lds_address() {
    let ir = "define i32 @f(ptr addrspace(3) %p) {
                %r = load i32, ptr addrspace(3) %p
                ret i32 %r
              }";
    let code = "s_mov_b32 m0, -1 / v_add_i32 v0, vcc, 0xffff0004, v0 / \
                ds_read_b32 v0, v0 offset:65532 / s_waitcnt lgkmcnt(0)";
    assert_eq!(
        ["gfx700", "gfx6"].map(|it| status(ir, code, &format!("--target {it}"))),
        ["pass", "fail"]
    );
}
