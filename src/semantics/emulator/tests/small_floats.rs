//! Dot products of floats, and the conversions of small floats.

use super::*;

/// The mnemonic's end, and then A, B, C and the results on gfx1100 and gfx1201. AMD captured them
/// on hardware, and published them with its emulator rocjitsu under the MIT licence.
const CAPTURED_DOTS: &str = "
    f16 48004200 44004800 bf800000 425c0001 425c0000
    f16 3c00bc00 3c003c00 3f800000 3f7fffff 3f800000
    f16 3c003c00 3c003c00 c0000000 34000000 00000000
    f16 4800c800 48004800 3f800000 3f7fffc0 3f800000
    f16 3c003c00 3c000000 80000000 3f800001 3f800000
    f16 3c003c00 3c003c00 ff812345 ffc12345 ffc12345
    f16 3c007c01 3c003c00 00000000 ffc00a3d ffc00a3d
    f16 fc007c00 3c003c00 7fc12345 ffc00000 ffc00000
    f16 7c007e01 00003c00 7fc12345 ffc00a3d ffc00a3d
    f16 80008000 3c003c00 00800000 00800000 00800000
    f16 00000001 3c008001 00000000 a7880000 a7800000
    f16 058ef3f3 2b241c4a b8eed486 c2886106 c2886106
    f16 f82e782e 6a286a28 00000000 c0800000 00000000
    f16 84950495 3d283d28 80000000 2c800000 00000000
    f16 8000fc00 04013c00 00800000 ff800000 ff800000
    bf16 3f804000 3f803f80 c0000000 3f800002 3f800000
    bf16 00800000 3f808000 00000001 00000000 00800001
    bf16 00000001 3f804980 00000000 00000000 07000000
    bf16 00800080 3f003f00 00000000 00800000 00800000
    bf16 ff7f7f7f 7f7f7f7f 00000000 ff800000 00000000
    bf16 f9e2d6b1 e2adf60c eddb846f 7f800000 7f800000
    bf16 49b3fce2 573a122b 246a3c33 61820e00 61820e00
    bf16 c395629b d9633359 dc60025c 5d504185 5d504184
    bf16 35b3b5b3 c398c398 80000000 2d800000 00000000
    bf16 7f800081 80000081 ff9a5ce2 ffc00000 ffc00000
    bf16 2061bc39 96b40093 0056dd77 - 00553463
    bf16 08e7393d b7d307aa 80800005 - 8006c205
    bf16 8129061c bfaab964 007ffffd - 017db7fe
    bf16 98ea1190 2720af4c 80800004 - 81b75001
    fp8_fp8 00000000 38383838 80000000 - 00000000
    fp8_fp8 7f7f7f7f 00000000 7fa12345 - ffc00a3d
    fp8_fp8 7c7c7c7c 00000000 7fa12345 - 7fe12345
    fp8_fp8 8ce4e56e 196c840a b45d9f7c - c58feb44
    fp8_fp8 95cff4cc 019e6d87 49f39990 - 49f12997
    fp8_bf8 01010101 01010101 00000000 - 34000000
    fp8_bf8 faa13c0c 793a811c 0a3ba790 - cb480001
    fp8_bf8 152852f6 f1a534ed b02f5151 - 498befd4
    bf8_fp8 7c7c7c7c 00000000 7fa12345 - ffc00a3d
    bf8_fp8 c532e112 bb0d5eda 0a14c091 - c68bf245
    bf8_fp8 7b4acc9f 79fe8393 981a5df5 - 4b7beb00
    bf8_bf8 152852f6 f1a534ed b02f5151 - 4cefffff
    bf8_bf8 8ce4e56e 196c840a b45d9f7c - ca7ffffd
    bf8_bf8 1ee3f168 7916e0ef 04611f2a - cb0fff12";

#[test]
fn dot_products_give_what_hardware_gave() {
    for line in CAPTURED_DOTS.lines().skip(1) {
        let (types, numbers) = line.trim().split_once(' ').unwrap();
        let words = Vec::from_iter(numbers.split(' ').map(|it| u32::from_str_radix(it, 16).ok()));
        let count = if types.contains('_') { 4 } else { 2 };
        let code = format!("v_dot{count}_f32_{types} v0, v0, v1, v2");
        for (mcpu, captured) in [("gfx1100", words[3]), ("gfx1201", words[4])] {
            let Some(captured) = captured else { continue };
            let sources = [0, 1, 2].map(|index| words[index].unwrap());
            let mut call = TestCall::new(mcpu, &code).vgprs(&sources);
            assert_eq!(call.result(), captured, "{mcpu} {line}");
            assert_eq!(call.observer.assumptions.iter().count(), 0);
        }
    }
}

/// The halves 2 and 1, and 4 and 3, and the float -8.
const DOT: &[u32] = &[0x4000_3c00, 0x4400_4200, 0xc100_0000];

#[test]
#[rustfmt::skip]
fn a_dot_product_takes_its_modifiers() {
    assert_cases(IEEE, &[
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, v2", DOT, 3_f32.to_bits()),
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, v2 clamp", DOT, 1_f32.to_bits()),
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, v2 op_sel:[1,0,0]", DOT, 6_f32.to_bits()),
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, v2 op_sel_hi:[1,0,1]", DOT, 1_f32.to_bits()),
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, v2 neg_lo:[0,1,1]", DOT, 13_f32.to_bits()),
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, v2 neg_hi:[1,0,0]", DOT, (-13_f32).to_bits()),
        ("gfx942", "v_dot2c_f32_f16 v2, 2.0, v1 / v_mov_b32 v0, v2", DOT, (-2_f32).to_bits()),
        ("gfx1201", "v_dot2_f32_f16 v0, v0, v1, v2 neg_hi:[0,0,1]", DOT, 19_f32.to_bits()),
        ("gfx1201", "v_dual_dot2acc_f32_f16 v2, 2.0, v1 :: v_dual_mov_b32 v3, 0 / v_mov_b32 v0, v2",
            DOT, 6_f32.to_bits()),
        // The upper half of -8 is the half -2.5.
        ("gfx1201", "v_dot2_f16_f16 v0.h, v0, v1, -v2.h", DOT, 0x4ac0_3c00),
        ("gfx90a", "v_dot2_f32_f16 v0, v0, v1, 0", &[1, 0x3c00], 0),
        ("gfx942", "v_dot2_f32_f16 v0, v0, v1, 0", &[1, 0x3c00], 0x3380_0000),
    ]);
}

const SATURATING: &str = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1";

#[test]
#[rustfmt::skip]
fn a_conversion_has_the_chip_s_encoding_and_fills_its_part() {
    const VALUES: &[u32] = &[0xaaaa_aaaa, 1_f32.to_bits(), (-3_f32).to_bits()];
    assert_cases(IEEE, &[
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v1, v2", VALUES, 0xaaaa_cc40),
        ("gfx950", "v_cvt_pk_fp8_f32 v0, v1, v2", VALUES, 0xaaaa_c438),
        ("gfx950", "v_cvt_pk_bf8_f32 v0, v1, -v2 op_sel:[0,0,1]", VALUES, 0x423c_aaaa),
        ("gfx1201", "v_cvt_sr_fp8_f32 v0, v1, 0 byte_sel:2", VALUES, 0xaa38_aaaa),
        ("gfx942", "v_cvt_f32_fp8_sdwa v0, v0 src0_sel:BYTE_1", &[0xcc40], (-3_f32).to_bits()),
        ("gfx1201", "v_cvt_f32_bf8_e64 v0, v0 byte_sel:1", &[0x423c], 3_f32.to_bits()),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, 2.0", VALUES, 0xaaaa_aab1),
        ("gfx950", "v_cvt_scalef32_pk_f16_fp4 v0, v0, 2.0", &[0xb1], 0xc200_3c00),
        // 1.0625 lies halfway between two values of fp8.
        ("gfx1201", "v_cvt_sr_fp8_f32 v0, v1, v2", &[0, 0x3f88_0000, 0x7fff_ffff], 0x38),
        ("gfx1201", "v_cvt_sr_fp8_f32 v0, v1, v2", &[0, 0x3f88_0000, 0x8000_0000], 0x39),
    ]);
}

#[test]
fn an_overflow_saturates_only_under_fp16_ovfl() {
    for (code, usual, saturated) in
        [("v_cvt_f16_f32 v0, v1", 0x7c00, 0x7bff), ("v_cvt_pk_bf8_f32 v0, v1, 0", 0x7c, 0x7b)]
    {
        let result =
            |code: &str| TestCall::new("gfx950", code).vgprs(&[0, 1e6_f32.to_bits()]).result();
        assert_eq!([result(code), result(&format!("{SATURATING} / {code}"))], [usual, saturated]);
    }
}
