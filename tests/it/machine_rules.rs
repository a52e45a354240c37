//! Each of the machine's rules: llc's own code keeps it, and fails once it is edited.

use regex::Regex;

use crate::numeric::function;
use crate::support::{Outcome, Project, shared, tool_output};

pub const CHIPS: [&str; 6] = ["tahiti", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"];
/// Any run of waits.
pub const WAITS: &str = r"(?:s_wait\w*cnt.*\n)+";

/// What llc 22 makes of a module whose function `f` is judged.
pub struct Compiled {
    pub project: Project,
    chip: &'static str,
    /// Without indentation.
    listing: String,
}

impl Compiled {
    pub fn new(ir: &str, chip: &'static str) -> Self {
        Self::under("amdgcn-amd-amdhsa", ir, chip)
    }

    /// It passes as it is.
    #[track_caller]
    pub fn under(triple: &str, ir: &str, chip: &'static str) -> Self {
        // gfx6 has no `amdhsa`.
        let triple = if chip == "tahiti" { "amdgcn" } else { triple };
        let flags = [&format!("-mtriple={triple}"), &format!("-mcpu={chip}"), "-asm-verbose=0"];
        let listing = tool_output("llc-22", &flags, ir).replace("\n\t", "\n");
        let compiled = Self { project: Project::new(), chip, listing };
        compiled.project.write("t.ll", ir);
        compiled.passes("^", "");
        compiled
    }

    #[track_caller]
    pub fn edited(&self, pattern: &str, replacement: &str) -> (Outcome, String) {
        let pattern = Regex::new(&format!("(?m){pattern}")).unwrap();
        assert!(pattern.is_match(&self.listing), "no {pattern} in {}", self.listing);
        let edited = pattern.replace(&self.listing, replacement);
        let cell = format!("--target {} --denormal ieee --isel sdag --samples 64", self.chip);
        self.project.write("t.s", &*edited);
        let outcome =
            self.project.results(&format!("verify t.ll --function f --asm t.s --no-cache {cell}"));
        let code = edited.split(".Lfunc_end").next().unwrap();
        let context = format!("{}\n{code}", outcome.text);
        (outcome, context)
    }

    #[track_caller]
    pub fn passes(&self, pattern: &str, replacement: &str) {
        let (outcome, context) = self.edited(pattern, replacement);
        assert_eq!(outcome.statuses(), ["pass"], "{context}");
    }

    #[track_caller]
    pub fn fails(&self, pattern: &str, replacement: &str, cause: &str) -> Outcome {
        let (outcome, context) = self.edited(pattern, replacement);
        assert_eq!(outcome.column("cause"), [cause], "{context}");
        outcome.exits(1)
    }

    /// It fails for whatever cause.
    #[track_caller]
    pub fn differs(&self, pattern: &str, replacement: &str) {
        let (outcome, context) = self.edited(pattern, replacement);
        assert_eq!(outcome.statuses(), ["fail"], "{context}");
    }

    /// Without the waits that stand just before the first match.
    #[track_caller]
    pub fn needs_waits_before(&self, instruction: &str, cause: &str) -> Outcome {
        self.fails(&format!("{WAITS}((?:s_wait_alu.*\n)?(?:{instruction}))"), "$1", cause)
    }
}

/// `%i` is the work-item's number, and `%own` its word of `%out`.
pub fn kernel(parameters: &str, body: &str) -> String {
    let signature = format!("amdgpu_kernel void @f(ptr addrspace(1) %out{parameters})");
    let start = "%i = call i32 @llvm.amdgcn.workitem.id.x() / \
                 %own = getelementptr i32, ptr addrspace(1) %out, i32 %i";
    function(&signature, &format!("{start} / {body} / ret void"))
}

fn squares() -> String {
    kernel(
        "",
        "%a = load i32, ptr addrspace(1) %own / %b = mul i32 %a, %a / \
         store i32 %b, ptr addrspace(1) %own",
    )
}

fn sum() -> String {
    function("i32 @f(i32 %a, i32 %b)", "%r = add i32 %a, %b / ret i32 %r")
}

/// Neighbours swap words through LDS.
pub fn exchange() -> String {
    let body = r#"%to = getelementptr i32, ptr addrspace(3) @tile, i32 %i
        store i32 %i, ptr addrspace(3) %to
        fence syncscope("workgroup") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope("workgroup") acquire
        %j = and i32 %i, -2
        %from = getelementptr i32, ptr addrspace(3) @tile, i32 %j
        %word = load i32, ptr addrspace(3) %from
        store i32 %word, ptr addrspace(1) %own"#;
    "@tile = addrspace(3) global [1024 x i32] poison\n".to_owned() + &kernel("", body)
}

#[test]
fn a_loaded_register_is_read_only_after_its_wait() {
    for chip in CHIPS {
        let code = Compiled::new(&squares(), chip);
        code.needs_waits_before("v_mul_lo", "missing-wait").says("_load_").says("then `v_mul_lo");
        code.fails(r"s_waitcnt lgkmcnt\(0\)|s_wait_kmcnt 0x0", "", "missing-wait").says("`s_load");
    }
    Compiled::new(&squares(), "gfx900")
        .fails(r"vmcnt\(0\)", "vmcnt(1)", "missing-wait")
        .says("reads v1 without a wait for vmcnt")
        .says("(Vega 4.4)");
}

#[test]
fn a_wait_may_be_written_as_a_number() {
    for (chip, right, wrong) in [("gfx900", "0xf70", "0x4f70"), ("gfx1100", "0x3f7", "0x7f7")] {
        let code = Compiled::new(&squares(), chip);
        code.passes(r"vmcnt\(0\)", right);
        code.fails(r"vmcnt\(0\)", wrong, "missing-wait");
    }
}

#[test]
fn vector_loads_return_in_order_but_scalar_loads_do_not() {
    let (load, wait) = (r"(global_load_dword )v1(.*\n)", r"s_waitcnt vmcnt\(0\)");
    let code = Compiled::under("amdgcn", &squares(), "gfx900");
    code.passes(&format!("{load}{wait}"), "${1}v1$2${1}v2${2}s_waitcnt vmcnt(1)");
    let second = "s_load_dword s7, s[4:5], 0x0\ns_waitcnt lgkmcnt";
    code.passes(r"s_waitcnt lgkmcnt\(0\)", &format!("{second}(0)"));
    code.fails(r"s_waitcnt lgkmcnt\(0\)", &format!("{second}(1)"), "missing-wait");
}

#[test]
fn a_register_is_overwritten_only_after_its_load() {
    let twice = r"(global_load\w+ v1.*\n)";
    Compiled::new(&squares(), "gfx1100").passes(twice, "$1$1");
    Compiled::new(&squares(), "gfx1201").fails(twice, "$1$1", "missing-wait").says("overwrites v1");
    Compiled::new(&squares(), "gfx900").fails(twice, "${1}v_mov_b32 v1, 0\n$1", "missing-wait");
}

#[test]
fn a_load_into_one_half_leaves_the_other_free() {
    let code = Compiled::under("amdgcn", &squares(), "gfx900");
    let load = r"global_load_dword v1(.*\n)";
    let then_read = |half| {
        format!("${{0}}global_load_short_d16_hi v2${{1}}v_mov_b32_sdwa v3, v2 src0_sel:{half}\n")
    };
    code.passes(load, &then_read("WORD_0"));
    code.fails(load, &then_read("WORD_1"), "missing-wait");
}

#[test]
fn gfx11_writes_the_other_half_back() {
    let code = Compiled::under("amdgcn", &squares(), "gfx1100");
    let load = r"global_load_b32 v1(.*\n)";
    let then = |next| format!("${{0}}global_load_d16_hi_b16 v2${{1}}{next}\n");
    code.passes(load, &then("v_mov_b16 v3.l, v2.l"));
    code.passes(load, &then("global_load_d16_b16 v2${1}"));
    code.fails(load, &then("v_mov_b16 v2.l, 0"), "missing-wait");
}

#[test]
fn gfx6_reads_the_data_of_a_store_late() {
    let code = Compiled::new(&squares(), "tahiti");
    code.fails("s_endpgm", "v_mov_b32 v2, 0\ns_endpgm", "missing-wait").says("expcnt");
    code.passes("s_endpgm", "s_waitcnt expcnt(0)\nv_mov_b32 v2, 0\ns_endpgm");
    code.passes("s_endpgm", "s_waitcnt vmcnt(0)\nv_mov_b32 v2, 0\ns_endpgm");
}

#[test]
fn a_flat_load_counts_where_its_address_lies() {
    let ir = function("i32 @f(ptr %p)", "%r = load i32, ptr %p / ret i32 %r");
    for chip in ["gfx900", "gfx1100"] {
        for half in ["vmcnt(0)", "lgkmcnt(0)"] {
            let both = r"vmcnt\(0\) lgkmcnt\(0\)";
            Compiled::new(&ir, chip).fails(both, half, "missing-wait-on-return");
        }
    }
}

#[test]
fn a_callee_waits_on_entry_and_before_it_returns() {
    let load =
        function("i32 @f(ptr addrspace(1) %p)", "%r = load i32, ptr addrspace(1) %p / ret i32 %r");
    for chip in CHIPS {
        Compiled::new(&sum(), chip).fails(WAITS, "", "missing-wait-on-entry");
        Compiled::new(&load, chip).needs_waits_before("s_setpc", "missing-wait-on-return");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn llc_16_reads_lds_before_a_load_has_filled_it() {
    let file = shared("wrong-code/lds-dma-read-without-wait.ll");
    let verify = |llc| {
        let cell = "--target gfx1030 --denormal ieee --isel sdag";
        Project::new().results(&format!("verify {file} --llc {llc} --no-cache {cell}"))
    };
    assert_eq!(verify("llc-16").column("cause"), ["missing-wait-for-lds-load"]);
    assert_eq!(verify("llc-19").statuses(), ["pass"]);
}

#[test]
fn a_wrong_value_is_reported_rather_than_a_broken_rule() {
    let code = Compiled::new(&squares(), "gfx900");
    code.fails(r"s_waitcnt vmcnt\(0\)\nv_mul_lo", "v_mul_hi", "wrong-value-from-v_mul_hi");
}

#[test]
fn a_function_leaves_its_callers_registers_alone() {
    let (code, cause) = (Compiled::new(&sum(), "gfx942"), "callee-saved-register-changed");
    let before_return = |lines: &str| format!("{}\ns_setpc", lines.replace(" / ", "\n"));
    for free in ["v_mov_b32 v39, 0", "s_mov_b32 s40, 0", "v_accvgpr_write_b32 a31, 0"] {
        code.passes("s_setpc", &before_return(free));
    }
    for (lines, words) in [
        ("v_mov_b32 v40, 0", "v40 changed in lane"),
        ("v_accvgpr_write_b32 a32, 0", "a32 changed"),
        ("s_mov_b32 s48, 0", "s48 changed: `s_mov_b32 s48, 0`, then `s_setpc_b64"),
        ("s_add_u32 s32, s32, 16", "s32 changed"),
        ("s_mov_b32 s33, 0", "s33 changed"),
        ("s_mov_b64 exec, -1", "with exec changed"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1", "mode changed"),
        (
            "s_or_saveexec_b64 s[4:5], -1 / v_mov_b32 v2, 0 / s_mov_b64 exec, s[4:5]",
            "inactive lane",
        ),
    ] {
        code.fails("s_setpc", &before_return(lines), cause).says(words);
    }
}

#[test]
fn the_callee_saved_sgprs_are_those_of_the_llvm_under_test() {
    let code = Compiled::new(&sum(), "gfx900");
    code.passes("s_setpc", "s_mov_b32 s40, 0\ns_setpc");
    let older =
        "verify t.ll --asm t.s --llc llc-19 --no-cache --target gfx900 --denormal ieee --isel sdag";
    assert_eq!(code.project.results(older).column("cause"), ["callee-saved-register-changed"]);
}

#[test]
fn a_function_stores_only_above_its_callers_frame() {
    let code = Compiled::new(&sum(), "gfx1100");
    let store = |offset| format!("scratch_store_b32 off, v0, s32 offset:{offset}\ns_setpc");
    code.passes("s_setpc", &store(4));
    code.fails("s_setpc", &store(-4), "callers-frame-changed");
}

#[test]
fn a_kernel_uses_only_the_registers_that_it_declares() {
    let cause = "undeclared-register";
    for chip in ["gfx900", "gfx942", "gfx1201"] {
        let code = Compiled::new(&squares(), chip);
        code.fails(r"next_free_vgpr \d+", "next_free_vgpr 1", cause).says("declares 1 VGPR");
    }
    let code = Compiled::new(&squares(), "gfx942");
    code.fails("s_endpgm", "s_mov_b32 s60, 0\ns_endpgm", cause);
    code.fails("s_endpgm", "s_mov_b64 vcc, 0\ns_endpgm", cause);
    code.fails("s_endpgm", "v_accvgpr_write_b32 a0, 0\ns_endpgm", cause);
    let bare = Compiled::under("amdgcn", &squares(), "gfx900");
    bare.passes("s_endpgm", "v_mov_b32 v3, 0\ns_endpgm");
    bare.fails("s_endpgm", "v_mov_b32 v4, 0\ns_endpgm", cause);
}

#[test]
fn a_kernel_uses_only_the_lds_that_it_declares() {
    let code = Compiled::new(&exchange(), "gfx900");
    code.fails(r"group_segment_fixed_size \d+", "group_segment_fixed_size 16", "undeclared-lds");
}

#[test]
fn a_kernel_declares_its_scratch_and_points_flat_scratch_at_it() {
    let ir = kernel(
        "",
        "%slot = alloca i32, addrspace(5) / %flat = addrspacecast ptr addrspace(5) %slot to ptr / \
         store volatile i32 %i, ptr %flat / %back = load volatile i32, ptr %flat / \
         store i32 %back, ptr addrspace(1) %own",
    );
    for chip in ["gfx803", "gfx900", "gfx1030", "gfx1100"] {
        let code = Compiled::new(&ir, chip);
        let size = "private_segment_fixed_size";
        code.fails(&format!(r"{size} \d+"), &format!("{size} 0"), "undeclared-scratch");
        if chip != "gfx1100" {
            code.fails(r"^s_.*(flat_scratch_hi|FLAT_SCR_HI).*", "", "flat-scratch-not-set");
        }
    }
}

#[test]
fn a_kernel_runs_in_the_mode_that_it_declares() {
    let body = "%a = load float, ptr addrspace(1) %own / %b = fadd float %a, %a / \
                store float %b, ptr addrspace(1) %own";
    let code = Compiled::new(&kernel("", body), "gfx900");
    code.edited("denorm_mode_32 3", "denorm_mode_32 0").0.exits(1);
}

#[test]
fn a_load_is_widened_only_as_far_as_the_ir_allows() {
    let load = |attribute: &str, align| {
        let body = format!("%r = load i32, ptr addrspace(1) %p, align {align} / ret i32 %r");
        Compiled::new(
            &function(&format!("i32 @f(ptr addrspace(1) {attribute} %p)"), &body),
            "gfx900",
        )
    };
    let (narrow, wide) = ("global_load_dword v0", "global_load_dwordx2 v[0:1]");
    load("", 4).fails(narrow, wide, "stray-load").says(wide);
    load("", 8).passes(narrow, wide);
    load("dereferenceable(8)", 4).passes(narrow, wide);
    load("dereferenceable(8)", 4).fails(narrow, "global_load_dwordx3 v[0:2]", "stray-load");
}

#[test]
fn a_store_beyond_what_the_ir_stores_fails() {
    let ir = function(
        "void @f(ptr addrspace(1) %p, i32 %a)",
        "store i32 %a, ptr addrspace(1) %p / ret void",
    );
    let code = Compiled::new(&ir, "gfx900");
    code.fails("global_store_dword .*", "$0\n$0 offset:2048", "stray-store");
}

#[test]
fn the_chip_has_every_instruction_even_one_that_is_not_executed() {
    let (code, dead) = (Compiled::new(&squares(), "gfx803"), "s_endpgm\ns_mul_hi_u32 s0, s0, s1");
    code.fails("s_endpgm", dead, "unsupported-instruction").says("llvm-mc refuses for gfx803");
    Compiled::new(&squares(), "gfx900").passes("s_endpgm", dead);
}

#[test]
fn files_that_share_a_start_of_the_assembler_keep_their_own_verdicts() {
    let project = Project::new();
    for number in 0..40 {
        let ir = function("i32 @f(i32 %a)", &format!("%r = xor i32 %a, {number} / ret i32 %r"));
        project.write(&format!("{number}.ll"), ir);
    }
    project.miscompiling_llc(r"s/v0, 7, v0/&\ns_setpc_b64 s[30:31]\ns_fma_f32 s0/");
    let outcome =
        project.results("verify . --llc ./llc -j1 --target gfx900 --denormal ieee --isel sdag");
    let failed = outcome.results.iter().filter(|result| result["status"] != "pass");
    assert_eq!(failed.map(|result| &result["file"]).collect::<Vec<_>>(), ["./7.ll"]);
    assert_eq!(outcome.column("cause").concat(), "unsupported-instruction");
}

#[test]
fn a_pass_says_if_there_was_no_assembler() {
    let code = Compiled::new(&squares(), "gfx900");
    code.project.write("bin/other", "");
    code.project.script("bin/llc", &format!("PATH='{}' exec llc-22 \"$@\"", env!("PATH")));
    let mut command =
        code.project.command("verify t.ll --llc bin/llc --no-cache --target gfx900 --json r.json");
    Outcome::of(command.env("PATH", code.project.path("bin"))).exits(0);
    assert!(code.project.read("r.json").contains("not checked that the chip has the instructions"));
}

#[test]
fn a_kernel_declares_the_wave_size_of_its_code() {
    let body = "%a = load i32, ptr addrspace(1) %own / %small = icmp ult i32 %a, %i / \
                %b = select i1 %small, i32 %a, i32 77 / store i32 %b, ptr addrspace(1) %own";
    let code = Compiled::new(&kernel("", body), "gfx1030");
    code.fails("wavefront_size32 1", "wavefront_size32 0", "undeclared-wave-size");
}

#[test]
fn a_volatile_access_is_complete_before_the_next() {
    let stores = kernel(
        ", ptr addrspace(1) %flag",
        "store volatile i32 %i, ptr addrspace(1) %own / \
         store volatile i32 1, ptr addrspace(1) %flag",
    );
    for chip in CHIPS {
        let code = Compiled::new(&stores, chip);
        let after_the_first = format!(r"(_store_.*\n){WAITS}");
        // gfx6 still has to wait until the store has read its data.
        let left = if chip == "tahiti" { "${1}s_waitcnt expcnt(0)\n" } else { "$1" };
        code.fails(&after_the_first, left, "missing-wait-between-volatiles");
        code.passes(&format!("{WAITS}(s_endpgm)"), "$1");
    }
}

#[test]
fn work_items_that_race_are_each_tried_alone() {
    let gather = kernel(
        ", ptr addrspace(1) %one",
        "%a = load i32, ptr addrspace(1) %own / store i32 %a, ptr addrspace(1) %one",
    );
    let code = Compiled::new(&gather, "gfx900");
    let outcome = code.fails("(v_lshlrev_b32_e32 v0), 2", "$1, 3", "wrong-value-from-load");
    let rerun = outcome.column("command")[0].split_once(' ').unwrap().1.to_owned();
    outcome.says("which race, so only work-item");
    code.project.run(&rerun).exits(1).says("which race");
}

#[test]
fn lanes_that_share_a_pointer_repeat_an_exchange() {
    let update = function(
        "void @f(ptr addrspace(1) %p, float %a)",
        "%r = atomicrmw fsub ptr addrspace(1) %p, float %a monotonic / ret void",
    );
    let code = Compiled::new(&update, "gfx900");
    code.edited("s_cbranch_execnz .*", "");
    // With the default number of samples. Only lanes that share `%a` too leave one value.
    assert_eq!(code.project.results("verify t.ll --asm t.s").statuses(), ["fail"]);
}

#[test]
fn a_volatile_store_counts_though_it_is_overwritten() {
    let twice = function(
        "void @f(ptr addrspace(1) %p, i32 %a)",
        "%b = add i32 %a, 5 / store volatile i32 %b, ptr addrspace(1) %p / \
         store volatile i32 %a, ptr addrspace(1) %p / ret void",
    );
    let code = Compiled::new(&twice, "gfx900");
    code.fails("(v_add_u32_e32 v3), 5", "$1, 6", "wrong-value-from-v_add")
        .says("in a volatile store that is overwritten");
    code.project.write("t.ll", twice.replace("volatile ", ""));
    code.passes("(v_add_u32_e32 v3), 5", "$1, 6");
}

#[test]
fn a_single_wave_shows_what_two_would_race_for() {
    let sum = kernel(
        "",
        "%all = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %i, i32 1) / \
         store i32 %all, ptr addrspace(1) %out",
    );
    Compiled::new(&sum, "gfx900").fails("s_add_i32", "s_sub_i32", "wrong-value-from-s_sub");
}

#[test]
fn a_shader_hands_on_the_lanes_that_it_got() {
    let quads = function(
        "amdgpu_ps float @f(float %a)",
        "%r = call float @llvm.amdgcn.wqm.f32(float %a) / ret float %r",
    );
    let code = Compiled::under("amdgcn", &quads, "gfx900");
    code.fails("s_and_b64 exec.*", "", "callee-saved-register-changed");
}

#[test]
fn each_kind_of_shader_finds_its_stack() {
    let body = "%slots = alloca [8 x i32], addrspace(5) / %j = and i32 %i, 7 / \
                %p = getelementptr i32, ptr addrspace(5) %slots, i32 %j / \
                store volatile float %a, ptr addrspace(5) %p / \
                %r = load volatile float, ptr addrspace(5) %p / ret float %r";
    for triple in ["amdgcn--amdpal", "amdgcn-mesa-mesa3d"] {
        for kind in ["cs", "gs", "vs"] {
            let shader = function(&format!("amdgpu_{kind} float @f(i32 %i, float %a)"), body);
            let code = Compiled::under(triple, &shader, "gfx900");
            code.fails(r"(s_addc_u32 s\d+), s\d+", "$1, 0", "foreign-scratch");
        }
    }
}

#[test]
fn an_index_out_of_range_is_no_undeclared_register() {
    let extract = kernel(
        ", <2 x i64> %both, i32 %index",
        "%a = extractelement <2 x i64> %both, i32 %index / store i64 %a, ptr addrspace(1) %out",
    );
    let project = Project::new();
    let cells = "--target gfx803,gfx900 --denormal ieee --isel sdag --opt-level 0";
    project.write("t.ll", extract).run(&format!("verify t.ll {cells} --strict")).exits(0);
}
