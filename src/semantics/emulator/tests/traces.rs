//! What a run tells its observer, and what a decoded instruction tells about itself.

use super::*;
use crate::isa::Counter;
use crate::semantics::emulator::state::uses::UseKind;

fn traced(code: &str) -> Trace {
    let mut call = TestCall::new("gfx900", code).vgpr(0, |lane| lane as u32);
    call.observer.trace = Some(Trace::sliceable());
    call.run().unwrap();
    call.observer.trace.unwrap()
}

#[test]
fn values_and_comparisons_belong_to_their_work_item() {
    let trace = traced("v_add_u32 v1, 0x70100, v0 / s_mov_b32 s0, 0x999 / v_cmp_lt_u32 vcc, 9, v0");
    assert!(
        trace.computed(2, 0x7_0102, 32) && trace.computed(2, 7, 16) && trace.computed(2, 0x999, 32)
    );
    assert!(!trace.computed(3, 0x7_0102, 32));
    assert_eq!(trace.comparisons().nth(4), Some(Comparison { work_item: 4, operands: [9, 4] }));
}

#[test]
fn a_slice_follows_a_value_through_memory_and_across_lanes() {
    let trace = traced(
        "v_lshlrev_b32 v1, 2, v0 / v_mov_b32 v5, 0 / v_cvt_f32_u32 v2, v0 / ds_write_b32 v1, v2 \
        / v_mov_b32 v3, 12 / ds_read_b32 v0, v3",
    );
    let slice = trace.slice(&[Observed::Register { work_item: 1, register: Gpr::Vgpr(0) }]);
    let steps =
        slice.steps.iter().map(|step| step.to_string().split("; ").skip(1).collect::<String>());
    // The first three are work-item 3's.
    let expected = [
        "v1 = 0x0000000c",
        "v2 = 0x40400000 (3.0)",
        "[local 0xc] = 0x40400000",
        "v3 = 0x0000000c",
        "v0 = 0x40400000",
    ];
    assert_eq!(steps.collect::<Vec<_>>(), expected);
}

#[test]
fn an_instruction_knows_its_registers_and_its_counter() {
    let code = "global_load_dwordx2 v[0:1], v2, s[4:5] / s_addc_u32 s0, s1, 0";
    let program = TestCall::new("gfx900", code).program();
    let described = |index: usize| {
        let footprint = &program.footprints[index];
        let names = |role| {
            let uses = footprint.uses.iter().filter(|it| it.role == role);
            uses.map(|it| it.place.low(32 * u32::from(it.words)).to_string()).collect::<Vec<_>>()
        };
        (names(UseKind::Written).join(" "), names(UseKind::Read).join(" "), footprint.counter)
    };
    assert_eq!(described(0), ("v[0:1]".into(), "v2 s[4:5]".into(), Some(Counter::Vector)));
    assert_eq!(described(1), ("s0 scc".into(), "s1 scc".into(), None));
}
