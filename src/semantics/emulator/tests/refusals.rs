//! What is not modelled stops a run by name, and nothing makes it panic.

use fastrand::Rng;

use super::*;

#[test]
#[rustfmt::skip]
fn nothing_is_ignored() {
    for (mcpu, code, reason) in [
        ("gfx1201", "s_fma_f32 s0, s0, s0, s0", "the instruction `s_fma_f32`"),
        ("gfx1030", "v_mad_f32 v0, v0, v0, v0", "the instruction `v_mad_f32` on this chip"),
        ("gfx900", "v_and_b32_e64 v0, v0, v0 clamp", "the modifier `clamp` on `v_and_b32`"),
        ("gfx900", "v_fma_f32 v0, v0, v0, v0 op_sel:[1,0,0]",
            "the modifier `op_sel` on `v_fma_f32`"),
        ("gfx900", "ds_read_b32 v0, v0 gds", "the modifier `gds` on `ds_read_b32`"),
        ("gfx900", "v_add_f32 v0, v0, v0, v0", "this form of `v_add_f32`"),
        ("gfx900", "v_add_f64 v[0:1], v0, v0", "this form of `v_add_f64`"),
        ("gfx900", "v_cmp_eq_u32 vcc_lo, v0, v0", "this form of `v_cmp_eq_u32`"),
        ("gfx900", "s_mov_b32 s0, v0", "this form of `s_mov_b32`"),
        ("gfx900", "v_mov_b32 v0, a0", "this form of `v_mov_b32`"),
        ("gfx1100", "v_mov_b32_sdwa v0, v0", "this form of `v_mov_b32`"),
        ("gfx1030", "v_mov_b32_dpp v0, v0 row_bcast:15", "this form of `v_mov_b32`"),
        ("gfx900", "v_mov_b32 v0, missing", "the operand `missing` of `v_mov_b32`"),
        ("gfx1201", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2",
            "the hardware register `HW_REG_WAVE_SCHED_MODE`"),
        ("gfx1100", "v_dual_or_b32 v0, v0, v0 :: v_dual_mov_b32 v1, 0",
            "the dual issue of `v_dual_or_b32` and `v_dual_mov_b32`"),
    ] {
        let stop = TestCall::new(mcpu, code).run().err();
        let Some(Stop::Unmodelled(Unmodelled::Thing(found))) = stop else {
            panic!("{code}: {stop:?}")
        };
        assert_eq!(found.split(" (").next(), Some(reason));
    }
}

#[test]
fn what_is_not_reached_does_not_count() {
    let mut call =
        TestCall::new("gfx900", "s_branch .L0 / s_rfe_b64 s[0:1] / .L0: / v_mov_b32 v0, 3");
    assert_eq!(call.result(), 3);
    assert_eq!((call.observer.executed_count(), call.program().instruction_count()), (3, 4));
}

#[test]
fn any_instruction_with_any_operands_ends_without_a_panic() {
    const OPERANDS: &str = "v0 v1 v2 v255 v[0:1] v[2:3] v[254:255] v[0:3] s0 s[0:1] s[0:3] vcc \
        vcc_lo exec m0 null off scc -1 0x7fffffff 0.5 -|v1| sext(v1) v1.h a255 ttmp15";
    const MODIFIERS: &str = "clamp mul:2 op_sel:[1,1,1,1] op_sel_hi:[0,1,0] offset:-8 glc offen \
        lds src0_sel:BYTE_3 row_mask:0x3 dpp8:[7,7,7,7,7,7,7,7] offset1:0x7fffffff";
    let words = |text: &'static str| text.split_whitespace().collect::<Vec<_>>();
    let (operands, modifiers, mut rng) = (words(OPERANDS), words(MODIFIERS), Rng::with_seed(1));
    let mut finished = 0;
    for mnemonic in crate::isa::mnemonics() {
        for mcpu in ["tahiti", "gfx950", "gfx1030", "gfx1201"].repeat(10) {
            let count = rng.usize(2..5);
            let chosen = (0..count).map(|at| operands[rng.usize(..[8, operands.len()][at.min(1)])]);
            let chosen = chosen.collect::<Vec<_>>().join(", ");
            let modifier = modifiers.get(rng.usize(..3 * modifiers.len())).unwrap_or(&"");
            let code = format!("{mnemonic} {chosen} {modifier}");
            finished += usize::from(TestCall::new(mcpu, &code).run().is_ok());
        }
    }
    assert!(finished > 1000, "only {finished} were well-formed");
}
