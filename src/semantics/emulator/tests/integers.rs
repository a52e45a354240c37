//! Integer instructions, and the ways to name part of a register.

use super::*;

const MAX: u32 = u32::MAX;

#[test]
#[rustfmt::skip]
fn one_name_means_what_the_chip_makes_of_it() {
    assert_cases(IEEE, &[
        ("tahiti", "v_add_i32 v0, vcc, v0, v1 / v_addc_u32 v0, vcc, 7, v0, vcc", &[MAX, 2], 9),
        ("gfx803", "v_sub_u32 v0, vcc, v0, v1 / v_cndmask_b32 v0, 3, 4, vcc", &[1, 2], 4),
        ("gfx900", "v_add_i32 v0, v0, v1 clamp", &[0x7fff_fffe, 5], 0x7fff_ffff),
        ("gfx900", "v_sub_u32_e64 v0, v0, v1 clamp", &[1, 2], 0),
        ("gfx1030", "v_subrev_nc_u32 v0, v0, v1", &[1, 5], 4),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_16_bit_result_zeroes_or_keeps_the_other_half() {
    assert_cases(IEEE, &[
        ("gfx803", "v_mad_u16 v0, v1, v1, v1", &[MAX, 3], 12),
        ("gfx900", "v_mad_legacy_u16 v0, v1, v1, v1", &[MAX, 3], 12),
        ("gfx900", "v_add_u16 v0, v1, v1", &[MAX, 3], 6),
        ("gfx900", "v_mad_u16 v0, v1, v1, v1", &[MAX, 3], 0xffff_000c),
        ("gfx900", "v_mad_u16 v0, v1, v1, v1 op_sel:[1,0,0,1]", &[MAX, 0x2_0003], 0x9_ffff),
        ("gfx1030", "v_add_nc_u16 v0, v1, v1", &[MAX, 3], 0xffff_0006),
        ("gfx1100", "v_add_nc_u16 v0.h, v1.h, v1.l op_sel:[1,0,1]", &[7, 0x2_0003], 0x5_0007),
        ("gfx1100", "v_swap_b16 v0.l, v0.h", &[0x1_0002], 0x2_0001),
    ]);
}

#[test]
#[rustfmt::skip]
fn sdwa_picks_and_extends() {
    assert_cases(IEEE, &[
        ("gfx803", "v_mov_b32_sdwa v0, sext(v1) src0_sel:BYTE_1", &[0, 0x8000], 0xffff_ff80),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PAD", &[MAX, 0x181],
            0x0081_0000),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_SEXT", &[MAX, 0x181],
            0xff81_0000),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", &[7, 0x181],
            0x0081_0007),
        ("gfx803", "v_cmp_eq_u32 vcc, v0, v1 src0_sel:WORD_1 / v_cndmask_b32 v0, 0, 1, vcc",
            &[0x5_0000, 5], 1),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_constant_depends_on_the_type_that_reads_it() {
    assert_cases(IEEE, &[
        ("gfx900", "s_mov_b64 s[0:1], 0xffffff00 / v_mov_b32 v0, s1", &[], 0),
        ("gfx900", "s_mov_b64 s[0:1], -16 / v_mov_b32 v0, s1", &[], MAX),
        ("gfx900", "s_mov_b64 s[0:1], lit(0xffffffff) / v_mov_b32 v0, s1", &[], 0),
        ("gfx900", "s_ashr_i64 s[0:1], 0xffffff00, 0 / v_mov_b32 v0, s1", &[], MAX),
        ("gfx900", "s_mov_b64 s[0:1], 1.0 / v_mov_b32 v0, s1", &[], 0x3ff0_0000),
        ("gfx900", "s_movk_i32 s0, 0xff00 / v_mov_b32 v0, s0", &[], 0xffff_ff00),
        ("gfx1030", "v_add_f64 v[2:3], 0x40590000, 0 / v_mov_b32 v0, v3", &[], 0x4059_0000),
        ("gfx900", "v_pk_add_f16 v0, v0, 1.0", &[0], 0x3c00),
        ("gfx900", "v_pk_add_f16 v0, v0, 1.0 op_sel_hi:[1,0]", &[0], 0x3c00_3c00),
        ("gfx900", "v_pk_add_u16 v0, v0, -1", &[0], MAX),
        ("gfx900", "v_pk_add_u16 v0, v0, 1.0", &[0], 0x3f80_0000),
        ("gfx1100", "v_pk_fmac_f16 v0, 2.0, v1", &[0, 0x3c00_3c00], 0x4000_4000),
    ]);
}

#[test]
#[rustfmt::skip]
fn scalar_instructions_set_scc_by_their_own_rules() {
    let cases = [
        ("s_add_u32 s0, -1, 1", 1), ("s_add_i32 s0, -1, 1", 0), ("s_add_i32 s0, 0x7fffffff, 1", 1),
        ("s_sub_u32 s0, 1, 2", 1), ("s_lshl2_add_u32 s0, 0x80000000, 0", 1),
        ("s_lshl_b32 s0, 0x80000000, 1", 0), ("s_min_i32 s0, -1, 0", 1), ("s_min_u32 s0, -1, 0", 0),
        ("s_mov_b32 s0, 0 / s_cmpk_lt_i32 s0, 0xffff", 0), ("s_bitcmp0_b64 -2, 64", 1),
        ("s_mov_b32 s0, 0 / s_cmpk_lt_u32 s0, 0xffff", 1),
        ("s_cmp_eq_u32 0, 0 / s_mul_i32 s0, 0, 0", 1),
    ];
    for (code, scc) in cases {
        let code = format!("{code} / s_cselect_b32 s0, 1, 0 / v_mov_b32 v0, s0");
        assert_eq!(TestCall::new("gfx900", &code).result(), scc, "{code}");
    }
}

#[test]
#[rustfmt::skip]
fn bits_and_bytes() {
    assert_cases(IEEE, &[
        ("gfx900", "v_bfe_i32 v0, v0, 28, 8", &[0x8000_0000], 0xffff_fff8),
        ("gfx900", "v_bfe_u32 v0, v0, 4, 32", &[MAX], 0),
        ("gfx900", "v_perm_b32 v0, v0, v1, v2", &[0x1122_3344, 0x8000, 0x0c08_0d06], 0x00ff_ff22),
        ("gfx900", "v_alignbit_b32 v0, v0, v1, 36", &[1, 0x20], 0x1000_0002),
        ("gfx900", "v_ffbh_i32 v0, v0", &[0xffff_0000], 16),
        ("gfx900", "v_ffbl_b32 v0, v0", &[0], MAX),
        ("gfx900", "v_mul_hi_i32_i24 v0, v0, v1", &[0x80_0000, 0xff40_0000], 0xffff_e000),
        ("gfx900", "v_msad_u8 v0, v0, v1, 1", &[0x0909_0909, 0x000c_0002], 11),
        ("gfx900", "v_sat_pk_u8_i16 v0, v1", &[MAX, 0x0100_ffff], 0xff00),
        ("gfx950", "v_bitop3_b32 v0, v0, v1, v2 bitop3:0x6c", &[0xf0, 0xcc, 0xaa], 0x6c),
        ("gfx942", "v_lshl_add_u64 v[0:1], v[0:1], 4, v[2:3]", &[1, 0, 2, 0], 18),
        ("gfx942", "v_dot4c_i32_i8 v0, v1, v2", &[10, 0xff02, 0x0304], 15),
        ("gfx1100", "v_dot4_i32_iu8 v0, v0, v0, 0 neg_lo:[1,0,0]", &[0xff], -255_i32 as u32),
        ("gfx900", "v_mad_u64_u32 v[0:1], vcc, 1, 1, -1 / v_cndmask_b32 v0, 0, 1, vcc", &[], 1),
    ]);
}

#[test]
#[rustfmt::skip]
fn two_results_read_before_either_writes() {
    assert_cases(IEEE, &[
        ("gfx1100", "v_dual_mov_b32 v1, 9 :: v_dual_add_nc_u32 v0, v1, v0", &[1, 2], 3),
        ("gfx900", "v_pk_add_u16 v0, v0, 0 op_sel:[1,0] op_sel_hi:[0,0]", &[0x1_0002], 0x2_0001),
        ("gfx90a", "v_pk_mov_b32 v[0:1], v[0:1], v[0:1] op_sel:[1,0] / v_sub_u32 v0, v0, v1",
            &[1, 5], 4),
    ]);
}

#[test]
#[rustfmt::skip]
fn registers_are_indexed_by_m0() {
    assert_cases(IEEE, &[
        ("gfx1030", "s_mov_b32 m0, 2 / v_movrels_b32 v0, v1", &[0, 1, 2, 3], 3),
        ("tahiti", "s_mov_b32 m0, 99 / v_movreld_b32 v1, 7 / v_movrels_b32 v0, v1", &[], 7),
        ("gfx1030", "s_mov_b32 m0, -1 / v_movreld_b32 v1, 7", &[5], 5),
        ("gfx900", "s_set_gpr_idx_on 2, gpr_idx(SRC0) / v_add_u32 v0, v1, v1", &[0, 1, 2, 30], 31),
        ("gfx900", "s_set_gpr_idx_on 2, gpr_idx(DST) / s_set_gpr_idx_off / v_mov_b32 v0, 8",
            &[], 8),
        ("gfx908", "v_accvgpr_write_b32 a0, v1 / v_accvgpr_read_b32 v0, a0", &[0, 6], 6),
    ]);
}
