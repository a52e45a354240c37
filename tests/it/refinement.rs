//! Wrong code that a lax reading of the IR, or a model of one lane, would pass. Each has a control.

use crate::numeric::{function, verdict, verify_assembly};

const GFX900: &str = "--target gfx900";

#[track_caller]
fn assert_tells(signature: &str, body: &str, flags: &str, [right, wrong]: [&str; 2]) {
    let ir = function(signature, body);
    assert_eq!([right, wrong].map(|assembly| verdict(&ir, assembly, flags)), ["pass", "fail"]);
}

#[test]
fn a_flag_makes_only_the_inputs_that_break_it_poison() {
    let both = ["v_add_u32 v0, v0, v1", "v_sub_u32 v0, v0, v1"];
    assert_tells("i32 @f(i32 %a, i32 %b)", "%r = add nsw i32 %a, %b / ret i32 %r", GFX900, both);
}

#[test]
fn a_frozen_value_is_one_value_and_undef_is_some_value() {
    let frozen = "%x = freeze i32 poison / %r = sub i32 %x, %x / ret i32 %r";
    assert_tells("i32 @f()", frozen, GFX900, ["v_mov_b32 v0, 0", "v_mov_b32 v0, 1"]);
    let masked = "%r = and i32 undef, 1 / ret i32 %r";
    assert_tells("i32 @f()", masked, GFX900, ["v_mov_b32 v0, 1", "v_mov_b32 v0, 2"]);
}

#[test]
fn all_uses_of_one_fmuladd_see_one_rounding() {
    let body = "%m = call float @llvm.fmuladd.f32(float %a, float %b, float %c) / \
                %one = insertelement <2 x float> poison, float %m, i32 0 / \
                %r = insertelement <2 x float> %one, float %m, i32 1 / ret <2 x float> %r";
    let split = "v_mul_f32 v3, v0, v1 / v_add_f32 v3, v3, v2";
    let [right, wrong] = ["v_mov_b32 v0, v3", "v_fma_f32 v0, v0, v1, v2"]
        .map(|first| format!("{split} / {first} / v_mov_b32 v1, v3"));
    assert_tells("<2 x float> @f(float %a, float %b, float %c)", body, GFX900, [&right, &wrong]);
}

#[test]
fn a_product_may_be_fused_through_a_plain_load_of_it() {
    let body = "%m = fmul contract float %a, %b / \
                %to = getelementptr float, ptr addrspace(1) %p, i32 2 / \
                store float %m, ptr addrspace(1) %to / \
                %from = getelementptr float, ptr addrspace(1) %p, i32 2 / \
                %l = load float, ptr addrspace(1) %from / \
                %r = fadd contract float %l, %c / ret float %r";
    let fused = "v_mul_f32 v5, v0, v1 / global_store_dword v[2:3], v5, off offset:8 / \
                 v_fma_f32 v0, v0, v1, v4 / s_waitcnt vmcnt(0)";
    let signature = "float @f(float %a, float %b, ptr addrspace(1) %p, float %c)";
    assert_eq!(verdict(&function(signature, body), fused, GFX900), "pass");
    let without_flag = body.replace("fmul contract", "fmul");
    assert_eq!(verdict(&function(signature, &without_flag), fused, GFX900), "fail");
}

#[test]
fn regrouping_needs_reassoc_on_every_operation() {
    let body = "%s = fadd float %a, %b / %r = fadd reassoc float %s, %c / ret float %r";
    let sums = [
        "v_add_f32 v0, v0, v1 / v_add_f32 v0, v0, v2",
        "v_add_f32 v1, v1, v2 / v_add_f32 v0, v0, v1",
    ];
    assert_tells("float @f(float %a, float %b, float %c)", body, GFX900, sums);
}

#[test]
fn a_long_fast_expression_is_bounded_and_no_constant() {
    let ir = function(
        "float @f(float %a, float %b, float %c)",
        "%p = fmul fast float %a, %b / %q = fmul fast float %a, %c / %s = fadd fast float %p, %q / \
         %t = fadd fast float %s, %b / %u = fsub fast float %t, %c / \
         %r = fadd fast float %u, %a / ret float %r",
    );
    let factored = "v_add_f32 v3, v1, v2 / v_sub_f32 v1, v1, v2 / v_fma_f32 v0, v0, v3, v0 / \
                    v_add_f32 v0, v0, v1";
    assert_eq!(verify_assembly(&ir, factored, GFX900).exits(0).column("basis"), ["bounded"]);
    assert_eq!(verdict(&ir, "v_mov_b32 v0, 1.0", GFX900), "fail");
}

#[test]
fn a_negation_keeps_the_bits_of_a_nan() {
    let negations = ["v_xor_b32 v0, 0x80000000, v0", "v_mul_f32 v0, -1.0, v0"];
    assert_tells("float @f(float %a)", "%r = fneg float %a / ret float %r", GFX900, negations);
}

#[test]
fn every_lane_has_to_be_right() {
    let copies = ["v_mov_b32 v0, v1", "v_readfirstlane_b32 s4, v1 / v_mov_b32 v0, s4"];
    assert_tells("i32 @f(i32 %a, i32 %b)", "ret i32 %b", GFX900, copies);
}

#[test]
fn an_instruction_that_no_chip_has_fails() {
    let ir = function("float @f(float inreg %a)", "ret float %a");
    verify_assembly(&ir, "s_fma_f32 s4, s16, 1.0, 0 / v_mov_b32 v0, s4", "--target gfx1201")
        .exits(1)
        .says("unsupported-instruction");
}

#[test]
fn the_search_solves_for_what_either_side_compares() {
    let body = "%s = add i32 %a, 1000 / %is = icmp eq i32 %s, 77777 / \
                %r = zext i1 %is to i32 / ret i32 %r";
    let right =
        "v_add_u32 v0, 0x3e8, v0 / v_cmp_eq_u32 vcc, 0x12fd1, v0 / v_cndmask_b32 v0, 0, 1, vcc";
    assert_tells("i32 @f(i32 %a)", body, GFX900, [right, "v_mov_b32 v0, 0"]);
    for operand in ["v_mov_b32 v1, v0", "v_add_u32 v1, 0x51f3, v0"] {
        let trapdoor =
            format!("{operand} / v_cmp_ne_u32 vcc, 0x1badcafe, v1 / v_cndmask_b32 v0, 0, v0, vcc");
        assert_tells("i32 @f(i32 %a)", "ret i32 %a", GFX900, ["", &trapdoor]);
    }
}

#[test]
fn an_output_modifier_flushes_on_gfx12() {
    let body = "%s = fadd float %a, %b / %r = fmul nsz float %s, 2.0 / ret float %r";
    let doublings =
        ["v_add_f32 v0, v0, v1 / v_add_f32 v0, v0, v0", "v_add_f32_e64 v0, v0, v1 mul:2"];
    assert_tells("float @f(float %a, float %b)", body, "--target gfx1201", doublings);
}

#[test]
fn an_fma_and_its_narrowing_round_twice() {
    let body = "%m = call float @llvm.fma.f32(float %a, float %b, float %c) / \
                %r = fptrunc float %m to half / ret half %r";
    let ir = function("half @f(float %a, float %b, float %c)", body);
    let flags = "--target gfx1030";
    assert_eq!(verdict(&ir, "v_fma_f32 v0, v0, v1, v2 / v_cvt_f16_f32 v0, v0", flags), "pass");
    let mixed = verify_assembly(&ir, "v_fma_mixlo_f16 v0, v0, v1, v2", flags);
    assert_eq!(mixed.exits(1).column("cause"), ["float-rounding-skipped"]);
}

#[test]
fn sixteen_bits_of_input_are_all_tried() {
    let ir = function("i16 @f(i16 %a)", "%r = mul i16 %a, %a / ret i16 %r");
    let outcome = verify_assembly(&ir, "v_mul_lo_u16 v0, v0, v0", GFX900).exits(0);
    assert_eq!(
        (outcome.column("basis")[0], &outcome.results[0]["samples"]),
        ("exhaustive", &65536.into())
    );
}

#[test]
fn a_pass_says_what_it_assumed_and_how_much_ran() {
    let ir = function("float @f(float %a, float %b)", "%r = fdiv afn float %a, %b / ret float %r");
    let dead = "s_nop 0 / ".repeat(9);
    let assembly =
        format!("v_rcp_f32 v1, v1 / v_mul_f32 v0, v0, v1 / s_branch .Lend / {dead}.Lend:");
    let outcome = verify_assembly(&ir, &assembly, GFX900).exits(0).says("fewer than half");
    assert!(outcome.column("message")[0].contains("only 4 of 13 instructions ran"));
    let result = &outcome.results[0];
    assert!(result["assumptions"][0].as_str().unwrap().contains("nearest float"));
    assert_eq!(result["coverage"]["instructions_executed"], 4);
}
