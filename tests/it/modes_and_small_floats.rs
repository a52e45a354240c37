//! Dot products, small floats, MODE and what feeds matrices: llc's code passes, and an edit fails.

use crate::machine_rules::{Compiled, kernel};
use crate::numeric::function;
use crate::support::Project;

#[test]
fn a_dot_product_is_held_to_its_operands() {
    let ir = function(
        "float @f(<2 x half> %a, <2 x half> %b, float %c)",
        "%r = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %b, float %c, i1 true) / \
         ret float %r",
    );
    for chip in ["gfx906", "gfx1100", "gfx1201"] {
        let compiled = Compiled::new(&ir, chip);
        compiled.differs(" clamp", "");
        compiled.differs(" clamp", " op_sel:[1,0,0] clamp");
    }
}

#[test]
fn only_contract_lets_two_multiply_adds_become_a_dot_product() {
    let lane = |n, sum| {
        format!(
            "%a{n} = extractelement <2 x half> %a, i32 {n} / %x{n} = fpext half %a{n} to float / \
             %b{n} = extractelement <2 x half> %b, i32 {n} / %y{n} = fpext half %b{n} to float / \
             %s{n} = call FLAG float @llvm.fma(float %x{n}, float %y{n}, float {sum})"
        )
    };
    let (first, second) = (lane(0, "%c"), lane(1, "%s0"));
    let ir = function(
        "float @f(<2 x half> %a, <2 x half> %b, i32 %i)",
        &format!("%c = sitofp i32 %i to float / {first} / {second} / ret float %s1"),
    );
    // llc drops the two negations.
    let negated = "%m = fneg float %x1 / %n = fneg float %y1 / %s1 =".replace(" / ", "\n");
    let negated = ir.replace("%s1 =", &negated).replace("%x1, float %y1", "%m, float %n");
    Compiled::new(&negated.replace("FLAG", "contract"), "gfx1100");
    let fused = Compiled::new(&ir.replace("FLAG", "contract"), "gfx1100");
    fused.differs(r"v_dot2acc_f32_f16 (v\d), v0, v1", "v_dot2acc_f32_f16 $1, v0, v0");
    Compiled::new(&ir.replace("FLAG", ""), "gfx1100").differs(
        r"v_fma_mix_f32.*\n(?:s_delay.*\n)?v_fma_mix_f32.*",
        "v_dot2_f32_f16 v0, v0, v1, v2",
    );
}

#[test]
fn a_conversion_to_fp8_keeps_the_rest_of_its_word() {
    let ir = function(
        "i32 @f(i32 %old, float %a, float %b)",
        "%r = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 %old, i1 true) / \
         ret i32 %r",
    );
    for chip in ["gfx942", "gfx950", "gfx1201"] {
        let compiled = Compiled::new(&ir, chip);
        compiled.differs(r" op_sel:\[0,0,1\]", "");
        compiled.differs("v_cvt_pk_fp8", "v_cvt_pk_bf8");
    }
}

#[test]
fn nnan_on_any_intrinsic_lets_a_test_for_nan_be_folded() {
    for call in ["cvt.f32.fp8(i32 %a, i32 3)", "readfirstlane.f32(float %b)"] {
        let body = format!(
            "%x = call nnan float @llvm.amdgcn.{call} / %r = fcmp uno float %x, 0.0 / ret i1 %r"
        );
        let ir = function("i1 @f(i32 %a, float %b)", &body);
        let compiled = Compiled::new(&ir, "gfx1201");
        compiled.project.write("t.ll", ir.replace("nnan", ""));
        // With the default number of samples, since one lane has to get a NaN.
        assert_eq!(compiled.project.results("verify t.ll --asm t.s").statuses(), ["fail"]);
    }
}

#[test]
fn a_scaled_conversion_is_held_to_its_format_and_its_scale() {
    let ir = function(
        "<32 x half> @f(<6 x i32> %a)",
        "%r = call <32 x half> @llvm.amdgcn.cvt.scalef32.pk32.f16.fp6(<6 x i32> %a, float 4.0) / \
         ret <32 x half> %r",
    );
    let compiled = Compiled::new(&ir, "gfx950");
    compiled.differs("f16_fp6", "f16_bf6");
    compiled.differs(r", 4\.0", ", 2.0");
}

#[test]
fn a_constrained_sum_follows_the_rounding_mode_that_was_set() {
    let ir = function(
        "double @f(double %a, double %b) strictfp",
        "call void @llvm.set.rounding(i32 2) strictfp / \
         %r = call double @llvm.experimental.constrained.fadd.f64(double %a, double %b, \
         metadata !\"round.dynamic\", metadata !\"fpexcept.strict\") strictfp / ret double %r",
    );
    let compiled = Compiled::new(&ir, "gfx1030");
    // The mode is set too late, and then it is not left as it was set.
    compiled.differs(r"(s_round_mode.*\n)(v_add_f64.*\n)", "$2$1");
    compiled.differs(r"v_add_f64.*\n", "${0}s_round_mode 0\n");
}

#[test]
fn an_integer_of_256_bits_is_moved_and_split() {
    let ir = kernel(
        ", ptr addrspace(1) %in",
        "%a = load i256, ptr addrspace(1) %in / %b = lshr i256 %a, 168 / \
         %c = trunc i256 %b to i32 / store i32 %c, ptr addrspace(1) %own",
    );
    Compiled::new(&ir, "gfx942").differs("offset:21", "offset:20");
}

const LDS: &str = "@lds = addrspace(3) global [4096 x i8] poison, align 16\n";

#[test]
fn a_transposing_load_takes_its_elements_from_other_lanes() {
    let ir = kernel(
        "",
        "%slot = getelementptr i64, ptr addrspace(3) @lds, i32 %i / \
         %from = getelementptr i64, ptr addrspace(1) %out, i32 %i / \
         %a = load i64, ptr addrspace(1) %from / store i64 %a, ptr addrspace(3) %slot / \
         %b = call <4 x i16> @llvm.amdgcn.ds.read.tr16.b64.v4i16(ptr addrspace(3) %slot) / \
         store <4 x i16> %b, ptr addrspace(1) %from",
    );
    let compiled = Compiled::new(&format!("{LDS}{ir}"), "gfx950");
    compiled.differs("ds_read_b64_tr_b16", "ds_read_b64");
    compiled.differs("ds_read_b64_tr_b16", "ds_read_b64_tr_b8");
}

/// llc 22 lacks these intrinsics, so the code is that of a copy that is not asynchronous.
#[test]
fn an_asynchronous_copy_has_to_be_waited_for() {
    let ir = |copy: &str, wait: &str| {
        let body = format!(
            "call void @llvm.amdgcn.global.{copy}.lds(ptr addrspace(1) %own, \
             ptr addrspace(3) @lds, i32 4, i32 0, i32 0) / {wait} / \
             %slot = getelementptr i32, ptr addrspace(3) @lds, i32 %i / \
             %a = load i32, ptr addrspace(3) %slot / %b = add i32 %a, 1 / \
             store i32 %b, ptr addrspace(1) %own"
        );
        format!("{LDS}{}", kernel("", &body))
    };
    let project = Project::new();
    project.compiled(&ir("load", ""), "gfx950");
    let judged = |wait: &str| {
        let marked = format!("call void @llvm.amdgcn.asyncmark() / {wait}");
        project.write("f.ll", ir("load.async", &marked));
        project.results("verify f.ll --asm f.s --target gfx950 --workgroup 64 --samples 16")
    };
    let wait = "call void @llvm.amdgcn.wait.asyncmark(i16 0)";
    assert_eq!(judged(wait).statuses(), ["pass"]);
    assert_eq!(judged(&wait.replace("i16 0", "i16 1")).says("race").statuses(), ["unverified"]);
    project.write("f.s", project.read("f.s").replace("s_waitcnt vmcnt(0)", ""));
    assert_eq!(judged(wait).column("cause"), ["missing-wait-for-lds-load"]);
}
