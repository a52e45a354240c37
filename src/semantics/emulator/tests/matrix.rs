//! Matrix instructions, on whole waves of registers.

use super::*;

/// What the probe of the captures has put into `v0` to `v15`.
#[derive(Clone, Copy)]
enum ProbeFactors {
    Integers,
    /// Of this width, with magnitudes below this one.
    Floats(u32, u32),
}

/// The registers with which the authors of rocjitsu ran their probe: A from `v0`, B from `v8`, some
/// addends from `v16`, and sparse indices in `v32`. All come from one stream of xorshift32.
fn probe(mut call: TestCall, factors: ProbeFactors) -> TestCall {
    let (mut state, addends): (u32, [i32; 8]) = match factors {
        ProbeFactors::Integers => {
            (0x1205_6101, [0, 1, -1, i32::MAX, i32::MIN, 0x7fff_f000, -0x7fff_f000, 0x1234_5678])
        }
        ProbeFactors::Floats(..) => {
            let (one, large, sign) = (0x3f80_0001, 0x4380_0001, i32::MIN);
            (0x1205_6f10, [0, 1, sign, one, sign | one, large, sign | large, sign | 1])
        }
    };
    let has_copies = call.chip == Chip::named("gfx1100").unwrap();
    for register in 0..=32 {
        let mut words = [0; 64];
        for word in &mut words[..call.wave_size as usize] {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            let by_fields = |width: usize, change: &dyn Fn(u32) -> u32| {
                let field = |shift: u32| change(state >> shift & ((1_u32 << width) - 1)) << shift;
                (0..32).step_by(width).map(field).sum()
            };
            *word = match (register, factors) {
                (32, _) => by_fields(4, &|it| [4, 8, 12, 9, 13, 14][it as usize % 6]),
                (16.., _) => addends[state as usize >> 24 & 7].cast_unsigned(),
                (_, ProbeFactors::Integers) => state,
                (_, ProbeFactors::Floats(width, limit)) => {
                    let sign = 1 << (width - 1);
                    by_fields(width as usize, &|it| it & sign | ((it & !sign) % limit))
                }
            };
        }
        let period = if has_copies && register < 16 { 16 } else { 64 };
        call = call.vgpr(register, |lane| words[lane % period]);
    }
    call
}

/// The results were captured on a Radeon Pro W7900 and a Radeon AI Pro R9700 by the authors of
/// rocjitsu (MIT licence), and are among its `rdna_*_test.cpp`. A word's number counts through the
/// lanes of each register of D.
#[test]
fn wmma_gives_what_two_radeons_gave() {
    use ProbeFactors::{Floats, Integers};
    const HALVES: ProbeFactors = Floats(16, 0x7c00);
    #[rustfmt::skip]
    let captures: [(_, _, _, _, &[(usize, u32)]); 11] = [
        ("gfx1100", 64, HALVES,
         "v_wmma_f16_16x16x16_f16 v[24:27], v[0:7], v[8:15], v[16:19] op_sel:[0,0,1]",
         &[(1, 0xfc00_0001), (9, 0x68bd_0001), (26, 0x76ae_0001), (115, 0xe1f3_0001),
           (163, 0xdcf5_0001), (221, 0xd423_0000), (253, 0xfa36_0001)]),
        ("gfx1100", 32, Integers,
         "v_wmma_i32_16x16x16_iu8 v[24:31], v[0:3], v[8:11], v[16:23] neg_lo:[1,1,0] clamp",
         &[(0, 0x8000_3f12), (4, 0x8000_25b4), (7, 0x7fff_e382), (15, 0x7fff_9638),
           (95, 0x8000_4a76), (160, 0x7fff_f74e), (255, 0x7fff_b2ae)]),
        ("gfx1201", 64, Floats(8, 0x7f),
         "v_wmma_f32_16x16x16_fp8_fp8 v[0:3], v0, v8, v[16:19]",
         &[(0, 0xc690_85f6), (5, 0xc6a4_dd9f), (31, 0x4601_15a6), (63, 0xc3f0_c9bc),
           (96, 0xc585_d157), (191, 0x4603_83b6), (254, 0x466b_b365)]),
        ("gfx1201", 32, Floats(8, 0x7c),
         "v_wmma_f32_16x16x16_bf8_bf8 v[8:15], v[0:1], v[8:9], v[16:23]",
         &[(0, 0x49d2_ff7e), (3, 0xcb0d_3ac1), (12, 0xcbef_fcd5), (63, 0x4c23_b99b),
           (95, 0x48dd_c9cb), (159, 0xcc6c_8e41), (254, 0x4b19_61ff)]),
        ("gfx1201", 64, HALVES,
         "v_swmmac_f32_16x16x32_f16 v[29:32], v[0:1], v[8:11], v32",
         &[(0, 0x4bab_aedf), (5, 0x4622_cf1e), (14, 0x3fcd_1b4e), (63, 0x464e_efd2),
           (95, 0xce5a_b34a), (191, 0xc6c8_e9ca), (224, 0x48a5_d075), (255, 0xd894_8ed9)]),
        ("gfx1201", 64, HALVES,
         "v_swmmac_f32_16x16x32_f16 v[24:27], v[0:1], v[8:11], v32 index_key:2",
         &[(0, 0xcc87_9066), (255, 0x4783_2038)]),
        ("gfx1201", 64, Integers,
         "v_wmma_i32_16x16x16_iu8 v[24:27], v0, v8, v[16:19] neg_lo:[1,1,0] clamp",
         &[(0, 0x1233_5e33), (32, 0x7fff_b643), (63, 0xffff_e324), (255, 0x8000_0000)]),
        ("gfx1201", 32, Integers,
         "v_wmma_i32_16x16x32_iu4 v[24:31], v[0:1], v[8:9], v[16:23] neg_lo:[1,1,0] clamp",
         &[(0, 0x8000_009f), (32, 0x8000_003d), (63, 0x7fff_efcd), (255, 0x7fff_ffff)]),
        ("gfx1201", 64, Integers,
         "v_swmmac_i32_16x16x32_iu8 v[29:32], v0, v[8:9], v32 index_key:3 neg_lo:[1,1,0] clamp",
         &[(0, 0xffff_1a17), (31, 0x5c69), (63, 0x1234_6527), (255, 0xecce_839d)]),
        ("gfx1201", 32, Integers,
         "v_swmmac_i32_16x16x64_iu4 v[24:31], v[0:1], v[8:11], v32 neg_lo:[1,1,0] clamp",
         &[(0, 0x1b), (1, 0x7fff_ffff), (4, 0x8000_107e), (14, 0x8000_0000), (63, 0x8000_0000),
           (128, 0x7fff_f007), (191, 0x7fff_ffff), (254, 0x7fff_ef74)]),
        ("gfx1201", 32, Integers,
         "v_swmmac_i32_16x16x32_iu4 v[24:31], v0, v[8:9], v32 index_key:1 neg_lo:[1,1,0] clamp",
         &[(0, 0xffff_ffcb), (31, 0xc), (63, 0x8000_0000), (128, 0x7fff_efe9)]),
    ];
    for (mcpu, wave_size, factors, code, expected) in captures {
        let first: usize = code.split(['[', ':']).nth(1).unwrap().parse().unwrap();
        let call = TestCall { wave_size, ..TestCall::new(mcpu, code) };
        let (finish, size) = (probe(call, factors).run().unwrap(), wave_size as usize);
        let word = |number| finish.read(Gpr::Vgpr((first + number / size) as u16), number % size);
        let found: Vec<_> = expected.iter().map(|&(number, _)| (number, word(number))).collect();
        assert_eq!(found, expected, "{code}");
    }
}

#[test]
fn modifiers_and_constants_reach_every_element() {
    const ONES: u32 = 0x3c00_3c00;
    const FP8_ONES: u32 = 0x3838_3838;
    const TWO: u32 = 0x4000_0000;
    #[rustfmt::skip]
    let cases: &[TestCase] = &[
        ("gfx908", "v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[0:1], 0.5 / v_accvgpr_read_b32 v0, a3",
         &[ONES; 2], 4.5_f32.to_bits()),
        ("gfx942", "v_mfma_i32_16x16x32_i8 v[0:3], v[0:1], v[0:1], -2", &[u32::MAX; 2], 30),
        ("gfx942", "v_mfma_f64_4x4x4_4b_f64 v[2:3], v[0:1], v[0:1], 1.0 neg:[1,0,0] / \
                    v_mov_b32 v0, v3",
         &[0, TWO], 0xc02e_0000),
        // Four blocks of 32 products, each 1 times 1, scaled by 2 and by 4.
        ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[0:3], v[0:3], 0, v4, 4.0 \
                    op_sel:[1,0,0] op_sel_hi:[1,0,0] cbsz:4 blgp:4",
         &[0x2222_2222, 0x2222_2222, 0x2222_2222, 0x2222_2222, 0x8000_0000], 1024.0_f32.to_bits()),
        // Four times 0x08, which is 1 in fp6, fill three bytes.
        ("gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[0:5], v[0:5], 0 cbsz:2 blgp:2",
         &[0x0820_8208, 0x8208_2082, 0x2082_0820, 0x0820_8208, 0x8208_2082, 0x2082_0820],
         128.0_f32.to_bits()),
        ("gfx1201", "v_wmma_f16_16x16x16_f16 v[0:3], v[0:3], v[0:3], 1.0 neg_lo:[0,1,1]",
         &[ONES; 4], 0xbc00_bc00),
        // As captured on an R9700.
        ("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8 v[0:7], v[0:1], v[0:1], 1.0 neg_lo:[0,0,1]",
         &[FP8_ONES; 2], 17.0_f32.to_bits()),
    ];
    assert_cases(IEEE, cases);
}

#[test]
fn inactive_lanes_are_read_and_written_too() {
    let code = "s_mov_b64 exec, 1 / v_mfma_f32_16x16x4_f32 v[0:3], v0, v0, 0";
    let lanes = TestCall::new("gfx942", code).vgprs(&[0x4000_0000]).lanes();
    assert_eq!(lanes, [16.0_f32.to_bits(); 64]);
}
