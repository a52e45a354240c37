//! Float instructions: modes, modifiers, NaNs, and the facts that are only assumed.

use super::*;

const FLUSHED: FloatMode = FloatMode { f32: Flushing::BOTH, ..IEEE };
const GRAPHICS: FloatMode = FloatMode { ieee_bit: false, ..FLUSHED };
const ONE: u32 = 0x3f80_0000;
const SMALLEST_NORMAL: u32 = 0x0080_0000;
const SIGNALLING: u32 = 0x7f80_0001;
const QUIETED: u32 = 0x7fc0_0001;

#[test]
#[rustfmt::skip]
fn arithmetic_quiets_a_nan_and_a_move_does_not() {
    assert_cases(IEEE, &[
        ("gfx900", "v_mul_f32 v0, -1.0, v0", &[SIGNALLING], QUIETED),
        ("gfx900", "v_cndmask_b32_e64 v0, -v0, 0, 0", &[SIGNALLING], 0xff80_0001),
        ("gfx900", "v_pack_b32_f16 v0, v0, v0", &[0x7c01], 0x7e01_7e01),
        ("gfx900", "v_cvt_f16_f32 v0, v0", &[SIGNALLING], 0x7e00),
        ("gfx900", "v_sqrt_f32 v0, -1.0", &[], 0xffc0_0000),
        ("gfx900", "v_cvt_i32_f32 v0, v0", &[QUIETED], 0),
        ("gfx900", "v_add_f32_e64 v0, v0, v0 clamp", &[QUIETED], 0),
        ("gfx900", "v_cmp_class_f32 vcc, v0, 1 / v_cndmask_b32 v0, 0, 1, vcc", &[SIGNALLING], 1),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_signalling_nan_wins_a_minimum_only_under_the_ieee_bit() {
    assert_cases(IEEE, &[
        ("gfx900", "v_min_f32 v0, 1.0, v0", &[SIGNALLING], QUIETED),
        ("gfx900", "v_min_f32 v0, 1.0, v0", &[QUIETED], ONE),
        ("gfx900", "v_min_f32 v0, 0, v0", &[0x8000_0000], 0x8000_0000),
        ("gfx1201", "v_min_num_f32 v0, 1.0, v0", &[SIGNALLING], ONE),
        ("gfx1201", "v_minimum_f32 v0, 1.0, v0", &[SIGNALLING], QUIETED),
    ]);
    assert_cases(GRAPHICS, &[("gfx900", "v_min_f32 v0, 1.0, v0", &[SIGNALLING], ONE)]);
}

#[test]
#[rustfmt::skip]
fn denormals_follow_the_mode_except_where_they_do_not() {
    assert_cases(IEEE, &[
        ("gfx900", "v_mul_f32 v0, 0.5, v0", &[SMALLEST_NORMAL], 0x0040_0000),
        ("gfx900", "v_mad_f32 v0, 1.0, v0, 0", &[1], 0),
        ("gfx900", "v_rcp_f32 v0, v0", &[0x0040_0000], 0x7f80_0000),
        ("gfx900", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0 / v_add_f32 v0, 0, v0", &[1], 0),
    ]);
    assert_cases(FLUSHED, &[
        ("gfx900", "v_mul_f32 v0, -0.5, v0", &[SMALLEST_NORMAL], 0x8000_0000),
        ("gfx900", "v_max_f32 v0, v0, v0", &[1], 0),
        ("gfx803", "v_max_f32 v0, v0, v0", &[1], 1),
        ("gfx900", "v_add_f16 v0, v0, v0", &[1], 2),
        ("gfx1030", "s_denorm_mode 15 / v_add_f32 v0, v0, v0", &[1], 2),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_output_modifier_depends_on_the_mode_until_gfx12() {
    assert_cases(FLUSHED, &[("gfx900", "v_add_f32_e64 v0, v0, 0 mul:2", &[ONE], ONE)]);
    assert_cases(GRAPHICS, &[
        ("gfx900", "v_add_f32_e64 v0, v0, 0 mul:2", &[ONE], 0x4000_0000),
        ("gfx900", "v_mul_f32_e64 v0, v0, 1.0 mul:4", &[0x8000_0000], 0),
    ]);
    assert_cases(IEEE, &[("gfx1201", "v_add_f32_e64 v0, v0, 0 div:2", &[SMALLEST_NORMAL], 0)]);
}

/// As recorded on RDNA3 hardware, which flushed f32 denormals. The manual says otherwise.
#[test]
#[rustfmt::skip]
fn the_steps_of_a_division() {
    const FLAG: &str = "v_div_scale_f32 v2, vcc_lo, v1, v0, v1 / v_cndmask_b32 v0, 0, 1, vcc_lo";
    assert_cases(FLUSHED, &[
        ("gfx1100", FLAG, &[0, ONE], 1),
        ("gfx1100", FLAG, &[ONE, SMALLEST_NORMAL], 1),
        ("gfx1100", FLAG, &[ONE, ONE], 0),
        ("gfx1100", "v_div_scale_f32 v0, null, v0, v0, 1.0", &[1], 0xffc0_0000),
        ("gfx1100", "s_mov_b32 vcc_lo, 1 / v_div_fmas_f32 v0, 0, 0, 2.0", &[], 0x6000_0000),
        ("gfx1100", "s_mov_b32 vcc_lo, 1 / v_div_fmas_f32 v0, 0, 0, 1.0", &[], 0x1f80_0000),
        ("gfx1100", "v_div_fixup_f32 v0, v0, -1.0, 2.0", &[QUIETED], 0xff80_0000),
    ]);
}

#[test]
#[rustfmt::skip]
fn special_functions() {
    assert_cases(IEEE, &[
        ("gfx900", "v_fract_f32 v0, v0", &[0x8000_0001], 0x3f7f_ffff),
        ("gfx900", "v_frexp_exp_i32_f32 v0, v0", &[1], -148_i32 as u32),
        ("gfx900", "v_sin_f32 v0, 0.5", &[], 0),
        ("gfx900", "v_cos_f32 v0, 0.5", &[], 0xbf80_0000),
        ("gfx900", "v_mul_legacy_f32 v0, 0, v0", &[0xff80_0000], 0),
        ("gfx900", "v_cvt_pkrtz_f16_f32 v0, v0, v1", &[0x3f80_3fff, 0x7f00_0000], 0x7bff_3c01),
        ("gfx950", "v_cvt_pk_bf16_f32 v0, v0, v1", &[0x3f81_8000, 0x3f80_8000], 0x3f80_3f82),
        ("gfx900", "v_trig_preop_f64 v[0:1], 1.0, 0", &[], 0x6dc9_c882),
        ("gfx1201", "s_cvt_hi_f32_f16 s0, 0x3c000000 / v_mov_b32 v0, s0", &[], ONE),
    ]);
}

#[test]
fn a_mixed_fma_rounds_once_to_f16_where_that_was_measured() {
    let code = "v_fma_mixlo_f16 v0, v0, v1, v2 op_sel_hi:[1,1,1]";
    let mut call = TestCall::new("gfx1100", code).vgprs(&[0x3e00, 0x3c01, 0x8001]);
    assert_eq!((call.result(), call.observer.assumptions), (0x3e01, Assumptions::default()));
}

#[test]
#[rustfmt::skip]
fn an_assumption_is_reported_where_it_decides_and_can_be_doubted() {
    use Assumption::*;
    let cases: [(Assumption, FloatMode, TestCase, u32); 8] = [
        (MadFlushesProduct, IEEE,
            ("gfx900", "v_mad_f32 v0, v0, 0.5, v0", &[SMALLEST_NORMAL], SMALLEST_NORMAL),
            0xc0_0000),
        (MadF16RoundsTwice, IEEE,
            ("gfx803", "v_mad_f16 v0, v0, v1, -1.0", &[0x3e00, 0x3c01], 0x3804), 0x3803),
        (MadMixFlushesHalves, IEEE,
            ("gfx900", "v_mad_mixlo_f16 v0, v1, 1.0, 0", &[0, 0x3780_0000], 0), 0x100),
        (FmaMixFollowsHalfMode, FLUSHED,
            ("gfx906", "v_fma_mix_f32 v0, v0, 1.0, 0 op_sel_hi:[1,0,0]", &[1], 0x3380_0000), 0),
        (FmaMixRoundsOnce, IEEE, ("gfx906", "v_fma_mixlo_f16 v0, v0, v1, v2 op_sel_hi:[1,1,1]",
            &[0x3e00, 0x3c01, 0x8001], 0x3e01), 0x3e02),
        (OmodUnderflowIsPositive, GRAPHICS,
            ("gfx900", "v_add_f32_e64 v0, -v0, 0 div:2", &[SMALLEST_NORMAL], 0), 0x8000_0000),
        (IntegersIgnoreNegation, IEEE,
            ("gfx900", "v_pk_add_u16 v0, v0, 0 neg_lo:[1,0]", &[1], 1), 0x8001),
        (ApproximationsAreNearest, IEEE,
            ("gfx900", "v_rcp_f32 v0, v0", &[0x4040_0000], 0x3eaa_aaab), 0x3eaa_aaaa),
    ];
    for (assumption, mode, (mcpu, code, words, assumed), otherwise) in cases {
        let call = |negated| TestCall { mode, negated, ..TestCall::new(mcpu, code) };
        let mut trusting = call(None).vgprs(words);
        assert_eq!(trusting.result(), assumed, "{code}");
        assert_eq!(trusting.observer.assumptions.iter().collect::<Vec<_>>(), [assumption]);
        assert_eq!(call(Some(assumption)).vgprs(words).result(), otherwise, "{code}");
    }
    let mut exact = TestCall::new("gfx900", "v_rcp_f32 v0, 4.0 / v_mad_f32 v0, v0, v0, v0");
    assert_eq!((exact.result(), exact.observer.assumptions), (0x3ea0_0000, Assumptions::default()));
}

#[test]
fn a_median_orders_the_zeros_unless_that_is_doubted() {
    let median = |negated| {
        let call = TestCall::new("gfx900", "v_med3_f32 v0, v0, v0, 0");
        TestCall { negated, ..call }.vgprs(&[0x8000_0000]).result()
    };
    assert_eq!([None, Some(Assumption::MedianOrdersZeros)].map(median), [0x8000_0000, 0]);
}
