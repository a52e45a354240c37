//! EXEC, and the instructions that cross lanes.

use super::*;

const OLD: u32 = 999;

/// `v0` starts as [`OLD`] and `v1` as the lane's number.
fn lanes(mcpu: &str, wave_size: u32, code: &str) -> Vec<u32> {
    let call = TestCall { wave_size, ..TestCall::new(mcpu, code) };
    call.vgprs(&[OLD]).vgpr(1, |lane| lane as u32).lanes()
}

#[test]
fn an_inactive_lane_neither_writes_nor_votes() {
    let code = "v_cmp_gt_u32 vcc, 2, v1 / s_and_saveexec_b64 s[0:1], vcc \
        / v_cmp_eq_u32_e64 s[2:3], 0, 0 / v_mov_b32 v0, s2";
    assert_eq!(lanes("gfx900", 64, code)[..3], [3, 3, OLD]);
    assert_eq!(lanes("gfx1030", 32, "v_cmpx_eq_u32 1, v1 / v_mov_b32 v0, 7")[..3], [OLD, 7, OLD]);
    let first = "s_mov_b64 exec, 12 / v_readfirstlane_b32 s0, v1 / v_writelane_b32 v0, s0, 65";
    assert_eq!(lanes("gfx900", 64, first)[..3], [OLD, 2, OLD]);
}

#[test]
fn mbcnt_numbers_the_lanes() {
    let code = "v_mbcnt_lo_u32_b32 v0, -1, 0 / v_mbcnt_hi_u32_b32 v0, -1, v0";
    assert_eq!(lanes("gfx900", 64, code), Vec::from_iter(0..64));
}

#[test]
fn a_dpp_lane_without_a_source_stays_or_reads_zero() {
    let shifted = |rest| lanes("gfx1030", 32, &format!("v_add_nc_u32_dpp v0, v1, v0 {rest}"));
    assert_eq!(shifted("row_shr:1 row_mask:0xf bank_mask:0xf")[15..18], [OLD + 14, OLD, OLD + 16]);
    assert_eq!(shifted("row_share:1 row_mask:0x2 bank_mask:0x1")[19..21], [OLD + 17, OLD]);
    let from_inactive = |rest| {
        lanes("gfx1030", 32, &format!("s_mov_b32 exec_lo, 1 / v_mov_b32_dpp v0, v1 {rest}"))[0]
    };
    assert_eq!(from_inactive("row_shl:3"), OLD);
    assert_eq!(from_inactive("row_shl:3 bound_ctrl:1"), 0);
    assert_eq!(from_inactive("row_shl:3 fi:1"), 3);
    assert_eq!(from_inactive("dpp8:[5,0,0,0,0,0,0,0]"), 0);
    assert_eq!(from_inactive("dpp8:[5,0,0,0,0,0,0,0] fi:1"), 5);
}

#[test]
fn permutes_reach_as_far_as_the_chip_lets_them() {
    let pull = "v_mov_b32 v2, 0xa0 / ds_bpermute_b32 v0, v2, v1 offset:4";
    assert_eq!(["gfx900", "gfx1100", "gfx1201"].map(|it| lanes(it, 64, pull)[0]), [41, 9, 41]);
    let push = "v_mov_b32 v2, 4 / ds_permute_b32 v0, v2, v1";
    assert_eq!(lanes("gfx900", 64, push)[..2], [0, 63]);
    let crossed = lanes("gfx1030", 32, "v_permlanex16_b32 v0, v1, 0x21, 5");
    assert_eq!([0, 1, 8, 16].map(|lane| crossed[lane]), [17, 18, 21, 1]);
    assert_eq!(lanes("gfx1100", 64, "v_permlane64_b32 v0, v1")[1], 33);
    assert_eq!(lanes("gfx950", 64, "v_permlane32_swap_b32 v0, v1")[31..34], [OLD, 0, 1]);
}

#[test]
fn each_swizzle_macro_is_its_pattern() {
    for (pattern, first_four) in [
        ("QUAD_PERM,3,2,0,0", [3, 2, 0, 0]),
        ("SWAP,2", [2, 3, 0, 1]),
        ("REVERSE,8", [7, 6, 5, 4]),
        ("BROADCAST,2,1", [1, 1, 3, 3]),
        ("BITMASK_PERM,\"010ip\"", [10, 11, 8, 9]),
    ] {
        let code = format!("ds_swizzle_b32 v0, v1 offset:swizzle({pattern})");
        assert_eq!(lanes("gfx900", 64, &code)[..4], first_four, "{pattern}");
    }
}
