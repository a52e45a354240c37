//! Loads, stores and atomics.

use super::*;
use crate::semantics::buffer::Resource;
use crate::semantics::memory::{Address, Space};

const BASE: u32 = 0x1000;

/// `v[2:3]` and `s[0:3]` point at eight bytes that count up from 0x80.
fn call(mcpu: &str, code: &str) -> TestCall {
    let mut call = TestCall::new(mcpu, code).vgprs(&[0x1111_2222, 0, BASE, 0]);
    call.memory.preset(Address::global(BASE.into()), &[128, 129, 130, 131, 132, 133, 134, 135]);
    let resource = Resource::new(call.chip, BASE.into(), 0, 8, false);
    call.arguments.extend((0..4).map(|index| RegisterArgument {
        register: Gpr::Sgpr(index),
        bits: u32::MAX,
        lanes: [(resource.0 >> (32 * index)) as u32; 64],
    }));
    call
}

#[test]
#[rustfmt::skip]
fn each_family_finds_its_address_and_fills_its_part() {
    for (mcpu, code, expected) in [
        ("gfx900", "global_load_sbyte v0, v[2:3], off offset:1", 0xffff_ff81),
        ("gfx900", "global_load_sbyte_d16_hi v0, v1, s[0:1]", 0xff80_2222),
        ("gfx1100", "global_load_d16_u8 v0, v[2:3], off", 0x1111_0080),
        ("gfx803", "flat_load_ushort v0, v[2:3]", 0x8180),
        ("tahiti", "buffer_load_ubyte v0, v[0:1], s[0:3], 0 addr64 / v_mov_b32 v0, 0 \
            / buffer_load_ubyte v0, v[0:1], s[0:3], 2 addr64 offset:1", 0x83),
        ("tahiti", "s_load_dword s4, s[0:1], 0x1 / v_mov_b32 v0, s4", 0x8786_8584),
        ("gfx803", "s_load_dword s4, s[0:1], 0x1 / v_mov_b32 v0, s4", 0x8382_8180),
        ("gfx1201", "s_load_i8 s4, s[0:1], 0x5 / v_mov_b32 v0, s4", 0xffff_ff85),
        ("gfx1030", "buffer_load_dwordx2 v[4:5], off, s[0:3], 0 offset:4 / v_or_b32 v0, v4, v5",
            0x8786_8584),
        ("gfx1030", "s_buffer_load_dword s4, s[0:3], 0x8 / v_mov_b32 v0, s4", 0),
        ("gfx1030", "buffer_load_format_x v0, off, s[0:3], 0",
            0x8382_8180),
        ("gfx900", "ds_write2st64_b32 v1, v2, v0 offset1:1 / ds_read_u16 v0, v1 offset:258",
            0x1111),
        ("gfx803", "s_mov_b32 m0, -1 / ds_write_b32 v2, v0 / s_mov_b32 m0, 8 / ds_read_b32 v0, v2",
            0),
        ("gfx900", "ds_write_b32 v2, v2 / s_mov_b64 s[4:5], src_shared_base / v_mov_b32 v3, s5 \
            / flat_load_dword v0, v[2:3]", BASE),
        ("gfx942", "s_mov_b32 m0, 16 / global_load_lds_ubyte v[2:3], off offset:4 \
            / ds_read_b32 v0, v1 offset:24", 0x84),
    ] {
        assert_eq!(call(mcpu, code).result(), expected, "{mcpu} {code}");
    }
}

#[test]
fn atomics_go_up_the_lanes_and_return_only_when_asked() {
    let counted = "global_store_dword v[2:3], v1, off / v_mov_b32 v4, 2 \
        / global_atomic_inc v0, v[2:3], v4, off glc";
    assert_eq!(call("gfx900", counted).lanes()[..4], [0, 1, 2, 0]);
    assert_eq!(call("gfx900", "buffer_atomic_swap v0, off, s[0:3], 0").result(), 0x1111_2222);
    let returning = "buffer_atomic_swap_b32 v0, off, s[0:3], null th:TH_ATOMIC_RETURN";
    assert_eq!(call("gfx1201", returning).lanes()[..2], [0x8382_8180, 0x1111_2222]);
    let appended = "s_mov_b32 m0, 0 / ds_write_b32 v1, v1 / ds_append v0 / ds_consume v0";
    assert_eq!(call("gfx900", appended).lanes(), [64; 64]);
    let misaligned = call("gfx900", "ds_add_u32 v1, v1 offset:2").run().err();
    assert!(matches!(misaligned, Some(Stop::Fault { what: MachineFault::MisalignedAtomic, .. })));
}

#[test]
#[rustfmt::skip]
fn gfx11_turned_the_operands_of_a_compare_and_store_around() {
    assert_cases(IEEE, &[
        ("gfx1030", "ds_write_b32 v0, v1 / ds_cmpst_b32 v0, v1, v2 / ds_read_b32 v0, v0",
            &[0, 1, 2], 2),
        ("gfx1100", "ds_store_b32 v0, v1 / ds_cmpstore_b32 v0, v2, v1 / ds_load_b32 v0, v0",
            &[0, 1, 2], 2),
    ]);
}

#[test]
fn whether_an_atomic_add_keeps_a_denormal_depends_on_the_chip() {
    let sum = |mcpu, negated| {
        let code = "global_atomic_add_f32 v[2:3], v0, off";
        let mut call = TestCall { negated, ..TestCall::new(mcpu, code) }.vgprs(&[1, 0, BASE, 0]);
        call.memory.preset(Address::global(BASE.into()), &[0; 4]);
        call.run().unwrap();
        call.memory.number(Address::global(BASE.into()), 4)
    };
    let chips = ["gfx90a", "gfx942", "gfx1100", "gfx1201"];
    assert_eq!(chips.map(|mcpu| sum(mcpu, None)), [0, 0, 0, 32]);
    let as_llvm_says = Some(Assumption::AtomicAddFlushesInputs);
    assert_eq!(chips.map(|mcpu| sum(mcpu, as_llvm_says)), [0, 64, 32, 32]);
}

#[test]
fn both_kinds_of_stack_give_each_lane_its_own_bytes() {
    for (mcpu, code) in [
        ("gfx900", "buffer_store_dword v0, off, s[0:3], s32 offset:8"),
        (
            "gfx1030",
            "v_lshrrev_b32 v1, 5, s32 / buffer_store_dword v0, v1, s[0:3], 0 offen offset:8",
        ),
        ("gfx1100", "scratch_store_b32 off, v0, s32 offset:8"),
    ] {
        let mut call = TestCall::new(mcpu, code).vgpr(0, |lane| lane as u32);
        call.run().unwrap();
        let slot = Address::new(Space::Private { work_item: 5 }, STACK_POINTER.into());
        assert_eq!(call.memory.number(slot.plus(8), 4), 5, "{mcpu}");
    }
    let unscaled = TestCall::new("gfx900", "buffer_store_dword v0, off, s[0:3], 4").run().err();
    assert!(matches!(unscaled, Some(Stop::Fault { what: MachineFault::ForeignScratch, .. })));
}

#[test]
fn a_load_for_all_lanes_at_once_gives_what_it_gives_lane_by_lane() {
    let mut rng = fastrand::Rng::with_seed(1);
    let loads = [
        "global_load_sshort v0, v[2:3], off offset:-3",
        "global_load_dwordx3 v[1:3], v[2:3], off offset:57",
        "global_load_sbyte_d16_hi v0, v2, s[0:1]",
        "ds_read_u16 v2, v2 offset:65535",
        "ds_read2_b64 v[0:3], v2 offset0:1 offset1:9",
    ];
    for (code, _) in itertools::iproduct!(loads, 0..16) {
        let (exec, start, spread) =
            (rng.u64(..), [0, u32::MAX - 70][rng.usize(..2)], rng.u32(1..200));
        let offsets: [u32; 64] = std::array::from_fn(|_| start.wrapping_add(rng.u32(..spread)));
        let [at_once, lane_by_lane] = [None, Some(Trace::sliceable())].map(|trace| {
            let mut call = TestCall { exec, ..call("gfx900", code).vgpr(2, |lane| offsets[lane]) };
            call.observer.trace = trace;
            let finish = call.run().unwrap();
            let lanes = itertools::iproduct!(0..4, 0..64);
            lanes.map(|(index, lane)| finish.read(Gpr::Vgpr(index), lane)).collect::<Vec<_>>()
        });
        assert_eq!(at_once, lane_by_lane, "{code}");
    }
}
