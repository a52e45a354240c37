//! Each hazard fails as a short listing, and passes once the listing has what the hazard needs.

use crate::machine_rules::{Compiled, kernel};
use crate::numeric::function;
use crate::support::Outcome;

const DPP: &str = "v_mov_b32_dpp v3, v2 row_shr:1 row_mask:0xf bank_mask:0xf";
const SET_MODE: &str = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0";

/// A function that does nothing, into which code is put. That code may load from `v[0:1]` and from
/// `s[8:9]`, and `v20` is an offset in its stack.
pub struct Snippets(Compiled);

impl Snippets {
    pub fn new(chip: &'static str) -> Self {
        Self::with_features(chip, "")
    }

    pub fn with_features(chip: &'static str, features: &str) -> Self {
        Self::of(chip, features, "")
    }

    /// Its IR has a call whose result is not used.
    pub fn with_call(chip: &'static str, call: &str) -> Self {
        Self::of(chip, "", &format!("%unused = call {call}\n"))
    }

    fn of(chip: &'static str, features: &str, body: &str) -> Self {
        let ir = format!(
            "define void @f(ptr addrspace(1) align 64 dereferenceable(256) %p) \
             \"target-features\"=\"{features}\" {{\n{body} ret void\n}}\n"
        );
        Self(Compiled::new(&ir, chip))
    }

    /// The code has ` / ` between its lines.
    fn framed(code: &str) -> String {
        let start = "v_readfirstlane_b32 s8, v0 / v_readfirstlane_b32 s9, v1 / \
                     s_mov_b64 s[8:9], s[8:9] / v_mov_b32 v20, 0x20000 / s_nop 7";
        format!("{start} / {code} / s_waitcnt 0 / s_setpc").replace(" / ", "\n")
    }

    #[track_caller]
    pub fn pass(&self, code: &str) {
        self.0.passes("s_setpc", &Self::framed(code));
    }

    #[track_caller]
    pub fn fail(&self, code: &str, cause: &str) -> Outcome {
        self.0.fails("s_setpc", &Self::framed(code), cause)
    }

    /// The guard goes where the code has `?`.
    #[track_caller]
    pub fn need(&self, code: &str, guard: &str, cause: &str) -> Outcome {
        self.pass(&code.replace('?', guard));
        self.fail(&code.replace('?', ""), cause)
    }
}

#[test]
fn pairs_of_instructions_need_their_wait_states() {
    let spill = "scratch_store_dwordx4 off, v[4:7], s32";
    let own_base = "v_mov_b32 v2, s32 / s_nop 0 / v_readfirstlane_b32 s6, v2";
    let store = "buffer_store_dwordx4 v[4:7], v20, s[0:3], 0 offen";
    let shifted = "v_mov_b32_sdwa v2, v0 dst_sel:WORD_1 src0_sel:WORD_0";
    let merging = "v_mov_b32_sdwa v2, v0 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE";
    let dot = "v_dot4_u32_u8 v2, v0, v0, v2";
    for (chip, first, second, states) in [
        ("tahiti", SET_MODE, SET_MODE, 1),
        ("tahiti", "v_readfirstlane_b32 s8, v0", "s_load_dword s6, s[8:9], 0", 4),
        ("tahiti", "v_cmp_eq_u32 vcc, v0, v0", "v_div_fmas_f32 v2, v0, v0, v0", 4),
        ("gfx803", SET_MODE, SET_MODE, 2),
        ("gfx803", "v_mov_b32 v2, 0", DPP, 2),
        ("gfx803", store, "v_mov_b32 v5, 0", 1),
        ("gfx900", "v_cmpx_eq_u32 vcc, v0, v0", DPP, 5),
        ("gfx900", "v_readfirstlane_b32 s6, v0", "v_readlane_b32 s7, v0, s6", 4),
        ("gfx900", SET_MODE, "s_getreg_b32 s6, hwreg(HW_REG_MODE, 0, 2)", 2),
        ("gfx900", "s_mov_b32 m0, 0", "s_movrels_b32 s6, s8", 1),
        ("gfx908", "v_mov_b32 v2, 0", "v_accvgpr_write_b32 a0, v2", 2),
        ("gfx908", "v_accvgpr_write_b32 a0, v0", "v_accvgpr_read_b32 v2, a0", 3),
        ("gfx90a", dot, "v_mov_b32 v3, v2", 3),
        ("gfx90a", dot, "v_dot4_u32_u8 v3, v0, v2, v0", 3),
        ("gfx942", spill, "v_mov_b32 v5, 0", 2),
        ("gfx942", own_base, "scratch_store_dword off, v0, s6", 5),
        ("gfx942", "v_readfirstlane_b32 s6, v0", "v_mov_b32 v2, s6", 2),
        ("gfx942", "v_mov_b32 v2, 0", "v_readfirstlane_b32 s6, v2", 1),
        ("gfx942", "v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", 1),
        ("gfx942", shifted, "v_mov_b32 v3, v2", 1),
        ("gfx942", shifted, merging, 1),
    ] {
        let snippets = Snippets::new(chip);
        let apart = |states: usize| {
            let between = states.checked_sub(1).map_or(String::new(), |n| format!("s_nop {n}"));
            format!("{first} / {between} / {second}")
        };
        snippets.pass(&apart(states));
        snippets.fail(&apart(states - 1), "missing-wait-states").says(second);
    }
}

#[test]
fn what_the_hardware_resolves_needs_no_guard() {
    let dot = "v_dot4_u32_u8 v2, v0, v0, v2";
    for (chip, code) in [
        ("gfx90a", &*format!("{dot} / {dot}")),
        ("gfx942", "v_cmp_eq_u32 vcc, v0, v1 / v_cndmask_b32 v2, v0, v1, vcc"),
        ("gfx942", "v_rcp_f32 v2, v0 / v_rcp_f32 v3, v2"),
        ("gfx1030", &format!("v_mov_b32 v2, 0 / {DPP}")),
        ("gfx1030", "global_load_dword v2, v[0:1], off / s_mov_b32 exec_lo, exec_lo"),
        ("gfx1151", "v_rcp_f32 v2, v0 / v_mov_b32 v3, v2"),
    ] {
        Snippets::new(chip).pass(code);
    }
}

#[test]
fn a_hazard_counts_across_branches_but_only_on_the_path_taken() {
    let snippets = Snippets::new("gfx900");
    let skipping = |condition| {
        format!(
            "s_cmp_eq_u32 0, 0 / v_mov_b32 v2, 0 / s_cbranch_{condition} .Lon / s_nop 7 / \
                 .Lon: / {DPP}"
        )
    };
    snippets.pass(&skipping("scc0"));
    snippets.fail(&skipping("scc1"), "missing-wait-states");
    let round_a_loop = format!(
        "s_mov_b32 s6, 1 / .Lagain: / {DPP} / s_sub_u32 s6, s6, 1 / v_mov_b32 v2, 0 / ? / \
         s_cbranch_scc0 .Lagain"
    );
    snippets.need(&round_a_loop, "s_nop 0", "missing-wait-states");
    let through_a_call = format!(
        "v_mov_b32 v2, 0 / s_call_b64 s[6:7], .Lcallee / {DPP} / s_branch .Lend / \
         .Lcallee: / v_mov_b32 v2, 0 / ? / s_setpc_b64 s[6:7] / .Lend:"
    );
    snippets.need(&through_a_call, "s_nop 0", "missing-wait-states");
}

#[test]
fn a_clause_keeps_its_sources_unless_xnack_is_off() {
    for code in [
        "s_load_dword s6, s[8:9], 0 / ? / s_load_dword s8, s[8:9], 4",
        "s_mov_b64 s[10:11], s[8:9] / s_load_dword s8, s[8:9], 0 / ? / \
         s_load_dword s6, s[10:11], 4",
        "s_mov_b64 s[10:11], s[8:9] / s_load_dword s6, s[10:11], 0 / ? / \
         s_load_dword s8, s[8:9], 4",
        "v_mov_b32 v2, 0 / global_load_dword v3, v[0:1], off / ? / \
         global_load_dword v0, v2, s[8:9]",
    ] {
        Snippets::new("gfx900").need(code, "s_nop 0", "unsafe-replay");
        Snippets::with_features("gfx900", "-xnack").pass(&code.replace('?', ""));
    }
    Snippets::new("gfx900").pass("global_load_dword v0, v[0:1], off");
}

#[test]
fn a_branch_on_vcc_needs_a_valid_vccz() {
    let branch = "? / s_cbranch_vccz .Lon / .Lon:";
    let during_load = "s_load_dword s6, s[8:9], 0 / s_mov_b64 vcc, 0 / s_waitcnt lgkmcnt(0)";
    for (chip, write) in [("tahiti", during_load), ("gfx900", "s_mov_b32 vcc_lo, 0")] {
        let code = format!("{write} / {branch}");
        Snippets::new(chip).need(&code, "s_mov_b64 vcc, vcc", "hardware-erratum").says("vccz");
    }
}

#[test]
fn gfx1010_needs_its_workarounds() {
    let snippets = Snippets::new("gfx1010");
    let (load, read) = ("global_load_dword v2, v[0:1], off", "ds_read_b32 v3, v20");
    let branch = "s_branch .Lon / .Lon: / ?";
    for (code, guard) in [
        (&*format!("{load} / ? / s_mov_b32 exec_lo, exec_lo"), "s_waitcnt_depctr 0xffe3"),
        (&format!("{read} / ? / s_or_saveexec_b32 s6, 0"), "v_nop"),
        ("s_load_dword s6, s[8:9], 0 / ? / v_cmp_eq_u32 s8, v0, v0", "s_mov_b32 null, 0"),
        ("s_mov_b32 s6, exec_lo / ? / v_cmpx_eq_u32 v0, v0", "s_waitcnt_depctr 0xfffe"),
        (&format!("{load} / {branch} / {read}"), "s_waitcnt_vscnt null, 0"),
        (&format!("{read} / {branch} / {load}"), "s_waitcnt_vscnt null, 0"),
    ] {
        snippets.need(code, guard, "missing-wait-for-hazard");
    }
    snippets.fail("s_inst_prefetch 1", "hardware-erratum");
}

#[test]
fn the_denormal_mode_changes_only_well_after_a_float_atomic() {
    let code = "s_mov_b32 s6, exec_lo / s_mov_b32 exec_lo, 0 / \
                global_atomic_fmin v[0:1], v2, off / ? / s_denorm_mode 15 / s_mov_b32 exec_lo, s6";
    Snippets::new("gfx1030").need(code, "s_nop 2", "missing-wait-states");
}

#[test]
fn a_permutation_does_not_follow_a_compare_into_exec() {
    let code =
        |between| format!("v_cmpx_eq_u32 v0, v0 / {between} / v_permlane16_b32 v2, v0, 0, 0");
    for chip in ["gfx1010", "gfx1100", "gfx1201"] {
        let snippets = Snippets::new(chip);
        snippets.pass(&code("v_mov_b32 v0, v0"));
        snippets.fail(&code("v_nop"), "hardware-erratum");
    }
}

#[test]
fn gfx1100_forwards_no_transcendental_result() {
    let snippets = Snippets::new("gfx1100");
    let code = |between: &str| format!("v_rcp_f32 v2, v0 / {between} v_mov_b32 v3, v2");
    let (moves, root) = (|count| "v_mov_b32 v4, 0 / ".repeat(count), "v_sqrt_f32 v4, v0 / ");
    for guard in ["s_waitcnt_depctr 0xfff / ", &moves(6), &root.repeat(2)] {
        snippets.pass(&code(guard));
    }
    for between in ["s_waitcnt_depctr depctr_va_vdst(1) / ", &moves(5), root] {
        snippets.fail(&code(between), "missing-wait-for-hazard").says("va_vdst");
    }
}

#[test]
fn a_wave_of_64_on_gfx11_waits_for_masks_and_for_results_across_exec() {
    let snippets = Snippets::with_features("gfx1100", "+wavefrontsize64");
    let across = |between: usize| {
        let moves = "v_mov_b32 v4, 0 / ".repeat(between);
        format!(
            "v_mov_b32 v2, 0 / s_mov_b64 exec, exec / {moves} v_mov_b32 v3, 0 / ? / \
                 v_or_b32 v5, v2, v3"
        )
    };
    snippets.pass(&across(3).replace('?', ""));
    let select = |mask| format!("v_cndmask_b32 v2, v0, v1, {mask}");
    let rewritten = |mask, write| format!("{0} / {write} / ? / {0}", select(mask));
    for (code, counter) in [
        (across(2), "va_vdst"),
        (rewritten("vcc", "v_cmp_eq_u32 vcc, v0, v1"), "va_vcc"),
        (rewritten("s[6:7]", "v_cmp_eq_u32 s[6:7], v0, v1"), "va_sdst"),
        (rewritten("s[6:7]", "s_mov_b32 s7, 0"), "sa_sdst"),
    ] {
        let guard = format!("s_waitcnt_depctr depctr_{counter}(0)");
        snippets.need(&code, &guard, "missing-wait-for-hazard").says(counter);
    }
    Snippets::new("gfx1100").pass(&rewritten("s6", "s_mov_b32 s6, 0").replace('?', ""));
}

#[test]
fn gfx12_waits_for_an_sgpr_that_its_caller_may_have_read() {
    let snippets = Snippets::new("gfx1201");
    for (code, counter) in [
        ("s_mov_b32 s6, 0 / ? / s_mov_b32 s7, s6", "sa_sdst"),
        ("v_readfirstlane_b32 s6, v0 / ? / v_mov_b32 v2, s6", "va_sdst"),
        ("v_cmp_eq_u32 vcc_lo, v0, v1 / ? / v_cndmask_b32 v2, v0, v1, vcc_lo", "va_vcc"),
        // The caller may read its stack pointer at once.
        ("s_mov_b32 s32, s32 / ?", "sa_sdst"),
    ] {
        let guard = format!("s_wait_alu depctr_{counter}(0)");
        snippets.need(code, &guard, "missing-wait-for-hazard").says(counter);
    }
    snippets
        .fail("s_mov_b32 s6, 0 / s_wait_alu 0xfffd / v_mov_b32 v2, s6", "missing-wait-for-hazard");
}

#[test]
fn a_kernel_of_gfx12_waits_only_for_the_pairs_that_it_has_read() {
    let ir = "define amdgpu_kernel void @f() {\n ret void\n}\n";
    let code = Compiled::new(ir, "gfx1201");
    let after_reading =
        |register| format!("v_mov_b32 v0, {register}\ns_mov_b32 s0, 0\ns_mov_b32 s2, s0\ns_endpgm");
    code.passes("s_endpgm", &after_reading("s3"));
    code.fails("s_endpgm", &after_reading("s1"), "missing-wait-for-hazard").says("RDNA4 5.7");
}

#[test]
fn a_shader_of_gfx12_waits_for_the_sgprs_that_it_hands_on() {
    let ir = "define amdgpu_ps i32 @f(float inreg %a) {
                %part = call float @llvm.amdgcn.fract.f32(float %a)
                %r = bitcast float %part to i32
                ret i32 %r
              }";
    let code = Compiled::under("amdgcn", ir, "gfx1201");
    code.fails(r"s_wait_alu .*\n(\.Lfunc_end)", "$1", "missing-wait-for-hazard")
        .says("hands back s0");
}

#[test]
fn some_instructions_cannot_take_some_registers() {
    let shift = |amount| format!("v_lshlrev_b64 v[2:3], {amount}, v[0:1]");
    for (chip, certainty) in [("gfx90a", "certain"), ("gfx942", "assumed")] {
        let snippets = Snippets::new(chip);
        snippets.pass(&shift("v22"));
        snippets.pass(&format!("{} / v_mov_b32 v24, 0", shift("v23")));
        let outcome = snippets.fail(&shift("v23"), "hardware-erratum");
        assert_eq!(outcome.column("certainty"), [certainty]);
    }
    let overlapping = "v_mad_u64_u32 v[2:3], null, v0, v3, 0";
    Snippets::new("gfx1100").fail(overlapping, "hardware-erratum");
    Snippets::new("gfx1151").pass(overlapping);
}

#[test]
fn a_store_with_an_sgpr_offset_was_measured_only_on_gfx950() {
    let code = "s_mov_b64 s[4:5], 0 / s_mov_b64 s[6:7], 0 / \
                buffer_store_dwordx4 v[4:7], v20, s[4:7], s4 offen / ? / v_mov_b32 v5, 0";
    for (chip, certainty) in [("gfx950", "certain"), ("gfx942", "assumed")] {
        let outcome = Snippets::new(chip).need(code, "s_nop 0", "missing-wait-states");
        assert_eq!(outcome.column("certainty"), [certainty]);
    }
    Snippets::new("gfx90a").pass(&code.replace('?', ""));
}

#[test]
fn a_clause_of_gfx11_holds_one_type_of_instruction() {
    let ir =
        function("i32 @f(ptr addrspace(1) %p)", "%r = load i32, ptr addrspace(1) %p / ret i32 %r");
    let with_move = "s_clause 0x1\n${0}v_mov_b32 v2, 0\n";
    Compiled::new(&ir, "gfx1100").fails(r"global_load.*\n", with_move, "illegal-clause");
    Compiled::new(&ir, "gfx1030").passes(r"global_load.*\n", with_move);
}

#[test]
fn a_wave_pauses_before_it_frees_its_vgprs() {
    let code = Compiled::new(&kernel("", "store i32 %i, ptr addrspace(1) %own"), "gfx1100");
    let message = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)\ns_endpgm";
    code.passes("s_endpgm", &format!("s_nop 0\n{message}"));
    code.fails("s_endpgm", message, "missing-wait-states");
}

#[test]
fn a_store_must_not_spoil_a_load_that_is_issued_again_with_it() {
    let ir = function(
        "i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %v)",
        "%r = load i32, ptr addrspace(1) %p / store i32 %v, ptr addrspace(1) %q / ret i32 %r",
    );
    let clause = "global_load_dword v5, v[0:1], off\nglobal_store_dword v[2:3], v4, off\n\
                  s_waitcnt vmcnt(0)\nv_mov_b32 v0, v5\ns_setpc";
    let code = Compiled::new(&ir, "gfx900");
    code.fails("(?s)global_load.*?s_setpc", clause, "unsafe-replay");
    code.passes("(?s)global_load.*?s_setpc", &clause.replace("\nglobal", "\ns_nop 0\nglobal"));
}

#[test]
fn a_register_that_m0_picks_has_the_hazards_of_that_register() {
    let code = Compiled::new(&function("i32 @f(i32 %a)", "ret i32 %a"), "gfx803");
    let writing = |index| {
        format!("s_mov_b32 m0, {index}\nv_movreld_b32 v1, v0\nv_mov_b32_dpp v4, v3 row_shr:1\n$0")
    };
    code.passes("s_setpc", &writing(1));
    code.fails("s_setpc", &writing(2), "missing-wait-states");
}
