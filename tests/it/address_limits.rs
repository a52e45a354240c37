//! Each limit on addresses: an access within it passes, and one beyond it fails.

use crate::hazards::Snippets;
use crate::machine_rules::Compiled;
use crate::support::Project;

/// `?` in the code stands for the value.
#[track_caller]
fn assert_limit(snippets: &Snippets, code: &str, [within, beyond]: [&str; 2], cause: &str) {
    snippets.pass(&code.replace('?', within));
    snippets.fail(&code.replace('?', beyond), cause);
}

#[test]
fn a_scalar_load_aligns_each_part_of_its_address() {
    let code = |offset| format!("s_mov_b32 s6, 2 / s_load_dword s7, s[8:9], s6 offset:{offset}");
    for (chip, certainty) in [("gfx1100", "certain"), ("gfx900", "assumed")] {
        let snippets = Snippets::new(chip);
        let spelled = |offset| match chip {
            "gfx1100" => code(offset).replace("dword", "b32"),
            _ => code(offset),
        };
        snippets.pass(&spelled(4));
        assert_eq!(snippets.fail(&spelled(2), "illegal-offset").column("certainty"), [certainty]);
    }
    let narrow = "s_mov_b32 s6, ? / s_load_u16 s7, s[8:9], s6 offset:?";
    assert_limit(&Snippets::new("gfx1201"), narrow, ["2", "1"], "illegal-offset");
}

#[test]
fn the_offsets_of_a_scalar_load_have_no_negative_sum() {
    let code = "s_add_u32 s8, s8, 16 / s_mov_b32 s6, ? / s_load_dword s7, s[8:9], s6 offset:-8";
    assert_limit(&Snippets::new("gfx1030"), code, ["8", "4"], "illegal-offset");
}

#[test]
fn llc_16_gives_a_scalar_load_a_negative_offset() {
    let project = Project::new();
    project.write(
        "t.ll",
        "define amdgpu_kernel void @f(ptr addrspace(4) %p, ptr addrspace(1) %out) {
           %before = getelementptr i32, ptr addrspace(4) %p, i64 -1
           %word = load i32, ptr addrspace(4) %before
           store i32 %word, ptr addrspace(1) %out
           ret void
         }",
    );
    let with = |llc| {
        project.results(&format!(
            "verify t.ll --llc {llc} --target gfx900 --denormal ieee --isel sdag"
        ))
    };
    assert_eq!(with("llc-16").column("cause"), ["illegal-offset"]);
    assert_eq!(with("llc-22").statuses(), ["pass"]);
}

#[test]
fn with_xnack_only_an_aligned_scalar_load_overwrites_its_address() {
    let code = "s_load_dwordx2 s[8:9], s[8:9], ?";
    assert_limit(&Snippets::with_features("gfx90a", "+xnack"), code, ["8", "4"], "unsafe-replay");
    Snippets::new("gfx90a").pass(&code.replace('?', "4"));
}

#[test]
fn scratch_offsets_keep_clear_of_the_errata() {
    let by_both = "s_add_u32 s6, s32, 1 / v_mov_b32 v2, ? / scratch_load_u8 v3, v2, s6";
    assert_limit(&Snippets::new("gfx1100"), by_both, ["2", "3"], "illegal-offset");
    let by_sgpr = "s_add_u32 s6, s32, 8 / scratch_load_dword v3, off, s6 offset:?";
    assert_limit(&Snippets::new("gfx942"), by_sgpr, ["4", "-4"], "illegal-offset");
    let by_vgpr = "scratch_load_ubyte v3, v20, off offset:?";
    assert_limit(&Snippets::new("gfx1010"), by_vgpr, ["-4", "-3"], "illegal-offset");
}

#[test]
fn a_flat_access_of_gfx1010_to_global_memory_has_no_offset() {
    let code = "flat_load_dword v2, v[0:1] offset:?";
    assert_limit(&Snippets::new("gfx1010"), code, ["0", "4"], "illegal-offset");
    Snippets::new("gfx1030").pass(&code.replace('?', "4"));
}

#[test]
fn older_chips_need_aligned_accesses() {
    let lds = "s_mov_b32 m0, -1 / v_mov_b32 v2, ? / ds_read_b64 v[4:5], v2";
    let stack = "buffer_load_dword v2, v20, s[0:3], 0 offen offset:?";
    let global = "s_mov_b64 s[4:5], 0 / s_mov_b32 s6, 0 / s_mov_b32 s7, 0xf000 / \
                  buffer_load_dword v2, v[0:1], s[4:7], 0 addr64 offset:?";
    for (chip, code, values) in [
        ("gfx803", lds, ["8", "4"]),
        ("gfx1010", lds, ["8", "4"]),
        ("gfx803", stack, ["4", "2"]),
        ("tahiti", global, ["4", "2"]),
    ] {
        assert_limit(&Snippets::new(chip), code, values, "misaligned-access");
    }
    Snippets::new("gfx900").pass(&lds.replace('?', "4"));
    Snippets::with_features("gfx1010", "+cumode").pass(&lds.replace('?', "4"));
}

#[test]
fn a_copy_may_rely_on_the_alignment_that_its_call_claims() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(3) noalias %a, ptr addrspace(3) %b) {
                call void @llvm.memcpy.p3.p3.i32(
                  ptr addrspace(3) align 8 %a, ptr addrspace(3) align 8 %b, i32 16, i1 false)
                ret void
              }";
    Compiled::new(ir, "gfx803").passes("ds_read2?_b64", "$0");
}
