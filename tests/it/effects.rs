//! Calls that leave the module, and inline assembly: llc's code passes, and its mutants fail.

use regex::Regex;

use crate::support::{ONE_CELL, Outcome, Project, shared};

/// The stores keep their values in registers across the calls.
const CALLER: &str = "\
declare signext i8 @get(i32, <3 x half>, i16 zeroext, ptr addrspace(5) byval([3 x i32]))
declare void @put(i64)
declare float @__ocml_exp_f32(float) memory(none)
define amdgpu_kernel void @f(ptr addrspace(1) %out, <3 x half> %v, i16 %h, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = alloca [3 x i32], addrspace(5)
  store [3 x i32] [i32 11, i32 12, i32 13], ptr addrspace(5) %slot
  %at = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  %got = call signext i8 @get(i32 %n, <3 x half> %v, i16 zeroext %h,
                              ptr addrspace(5) byval([3 x i32]) %slot)
  %wide = sext i8 %got to i32
  %is_rare = icmp eq i32 %wide, 77
  br i1 %is_rare, label %rare, label %end
rare:
  call void @put(i64 4660)
  br label %end
end:
  %x = sitofp i32 %wide to float
  %y = call float @__ocml_exp_f32(float %x)
  store i32 %wide, ptr addrspace(1) %at
  %next = getelementptr i32, ptr addrspace(1) %at, i32 1
  store float %y, ptr addrspace(1) %next
  ret void
}
";

const COMMENTS: &str = r#"
define i32 @f(i32 %a, i32 %b) {
  %first = call i32 asm sideeffect "; def $0", "=v"()
  %second = call i32 asm sideeffect "; def $0", "=v"()
  %shared = call i64 asm "; def $0", "={s[8:9]}"()
  %kept = call i32 asm sideeffect "", "=v,0"(i32 %b)
  call void asm sideeffect "", "~{v0},~{v40}"()
  call void asm sideeffect "", "~{v1}"()
  %sum = sub i32 %first, %second
  call void asm sideeffect "; use $0 $1 $2", "v,s,i"(i32 %sum, i64 %shared, i32 -100)
  %r = xor i32 %a, %kept
  ret i32 %r
}
"#;

fn judged(project: &Project, chip: &str) -> Outcome {
    project.results(&format!("verify f.ll --asm f.s --function f --target {chip} --samples 128"))
}

/// Of llc's code for gfx900, after each edit in turn.
fn mutant(ir: &str, edits: &[(&str, &str)]) -> Outcome {
    let project = Project::new();
    let mut code = project.compiled(ir, "gfx900").read("f.s");
    for (pattern, replacement) in edits {
        let pattern = Regex::new(pattern).unwrap();
        assert!(pattern.is_match(&code), "no `{pattern}` in:\n{code}");
        code = pattern.replace(&code, *replacement).into_owned();
    }
    judged(project.write("f.s", code), "gfx900")
}

#[track_caller]
fn assert_decided(outcome: &Outcome) {
    let is_decided = |it: &serde_json::Value| it["status"] == "pass" && it["gaps"].is_null();
    assert!(
        !outcome.results.is_empty() && outcome.results.iter().all(is_decided),
        "{}",
        outcome.text
    );
}

#[track_caller]
fn assert_passes_on(ir: &str, chips: &str) {
    let project = Project::new();
    let ir = format!("target triple = \"amdgcn-amd-amdhsa\"\n{ir}");
    let arguments = format!("verify f.ll --function f --target {chips} --denormal ieee");
    assert_decided(&project.write("f.ll", ir).results(&arguments));
}

fn snippet(result: &str, call: &str) -> String {
    format!(
        "define {result} @f(i32 %a, i32 %b, half %h) {{\n%r = call {result} asm {call}\n\
         ret {result} %r\n}}\n"
    )
}

#[test]
fn calls_and_comments_pass_with_both_selectors() {
    assert_passes_on(CALLER, "gfx900,gfx942,gfx1100,gfx1201");
    assert_passes_on(COMMENTS, "gfx900,gfx1100");
}

#[test]
fn a_wrong_operand_of_a_call_is_named() {
    for (edit, place) in [
        (("0x1234", "0x1235"), "argument 1 of the call of `put` on line 15"),
        ((r"(v_mov_b32_e32 v\d+), 12\n", "$1, 14\n"), "element 1 of argument 4 of the call"),
        ((r"s_and_b32 (s\d+), (s\d+), 0xffff", "s_or_b32 $1, $2, 0x10000"), "argument"),
        ((r"v_or3_b32 (v\d+), v\d+", "v_or3_b32 $1, 0"), "the work-item ID of the call"),
        (("v_cvt_f32_i32_e32", "v_cvt_f32_u32_e32"), "%out["),
    ] {
        mutant(CALLER, &[edit]).exits(1).says(place);
    }
}

#[test]
fn a_call_that_is_dropped_repeated_or_sent_elsewhere_fails() {
    let twice = "declare void @g()\ndeclare void @h()\n\
                 define amdgpu_kernel void @f() {\ncall void @g()\ncall void @h()\nret void\n}";
    assert_decided(&mutant(twice, &[]));
    let last_call = r"(?s)(.*)\n(\s*s_swappc[^\n]*)";
    let target = r"(?s)(.*)\n\s*s_swappc_b64 s\[30:31\], (s\[\d+:\d+\])";
    let again = "$1\ns_mov_b64 s[64:65], $2\ns_swappc_b64 s[30:31], $2\n\
                 s_swappc_b64 s[30:31], s[64:65]";
    mutant(twice, &[(last_call, "$1")]).exits(1).says("leaves it out");
    mutant(twice, &[(target, again)]).exits(1).says("has an effect that the IR does not have");
    let swapped = [("h@gotpcrel32@lo", "g@gotpcrel32@lo")];
    mutant(twice, &swapped).exits(1).says("has `call g` in its place");
}

#[test]
fn a_callee_changes_the_registers_that_its_caller_has_to_save() {
    let ir = "declare void @g()\ndefine i32 @f(i32 %a) {\ncall void @g()\nret i32 %a\n}";
    assert_decided(&mutant(ir, &[]));
    let edits =
        [(r"v_mov_b32_e32 v4\d, v0", "v_mov_b32_e32 v39, v0"), (r"v0, v4\d\n", "v0, v39\n")];
    mutant(ir, &edits).exits(1).says("call g");
}

#[test]
fn memory_that_a_callee_may_reach_is_a_gap() {
    let ir = |attributes: &str, body: &str| {
        format!(
            "@shared = addrspace(1) global i32 0\ndeclare void @g(ptr addrspace(1)) {attributes}\n\
             define void @f(ptr addrspace(1) %p) {{\n{body}\nret void\n}}"
        )
    };
    let passes = "call void @g(ptr addrspace(1) %p)";
    let shares = "store i32 1, ptr addrspace(1) @shared\ncall void @g(ptr addrspace(1) null)";
    for (body, message) in [(passes, "behind its argument 1"), (shares, "module's variables")] {
        let outcome = mutant(&ir("", body), &[]).exits(0).says(message);
        assert_eq!(outcome.results[0]["gaps"][0]["kind"], "effect-not-checked");
        assert_decided(&mutant(&ir("memory(inaccessiblemem: readwrite)", body), &[]));
    }
}

#[test]
fn a_failed_assertion_costs_no_verdict_and_has_its_arguments_compared() {
    let ir = "declare void @__assert_fail(i32)
              define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %n) {
                %fails = icmp eq i32 %n, 5
                br i1 %fails, label %fail, label %end
              fail:
                call void @__assert_fail(i32 4660)
                br label %end
              end:
                store i32 %n, ptr addrspace(1) %out
                ret void
              }";
    assert_decided(&mutant(ir, &[]));
    mutant(ir, &[("0x1234", "0x1235")]).exits(1).says("argument 1 of the call of `__assert_fail`");
}

fn printing(text: &str) -> String {
    format!(
        r#"@format = private addrspace(4) constant [16 x i8] c"%d: %s %f %hu\0A\00\00"
           @text = private addrspace(4) constant [{} x i8] c"{text}\00"
           declare i32 @printf(ptr addrspace(4), ...)
           define i32 @f(i32 %a, float %x, i16 %h) {{
             %d = fpext float %x to double
             %r = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %a,
                                                ptr addrspace(4) @text, double %d, i16 %h)
             ret i32 %r
           }}"#,
        text.len() + 1
    )
}

#[test]
fn printf_has_to_fill_its_buffer_as_the_metadata_says() {
    assert_passes_on(&printing("abc"), "gfx900,gfx1100");
    mutant(&printing("abc"), &[("0x636261", "0x636262")]).exits(1);
    mutant(&printing("abc"), &[("'1:4:", "'2:4:")]).exits(1);
    // llc 22 declares 8 bytes for this string, but stores 4 and then the next argument.
    mutant(&printing("abcd"), &[]).exits(1);
}

#[test]
fn hip_s_printf_and_assert_leave_no_gap() {
    let source = r#"#include <hip/hip_runtime.h>
        __global__ void gather(float *out, const int *indices, const float *in) {
          int index = indices[threadIdx.x];
          assert(index >= 0);
          if (index == 7) printf("seven at %u\n", threadIdx.x);
          out[threadIdx.x] = in[index];
        }"#;
    assert_decided(
        &Project::new().write("k.hip", source).results(&format!("verify k.hip {ONE_CELL}")),
    );
}

#[test]
fn an_inlined_hostcall_on_a_rare_path_is_a_gap() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %n) {
                %prints = icmp eq i32 %n, 5
                br i1 %prints, label %print, label %end
              print:
                %ticket = atomicrmw add ptr addrspace(1) %out, i32 1 monotonic
                call void @llvm.amdgcn.s.sendmsg(i32 1, i32 0)
                br label %end
              end:
                store i32 %n, ptr addrspace(1) %out
                ret void
              }";
    assert_eq!(mutant(ir, &[]).says("the block %print never ran").statuses(), ["pass"]);
}

#[test]
fn a_comment_s_operands_and_clobbers_count() {
    let block = r";;#ASMSTART\s*; use[^\n]*\s*;;#ASMEND";
    for (edit, words) in [
        ((r"v_sub_u32_e32 (v\d+), (v\d+), (v\d+)", "v_sub_u32_e32 $1, $3, $2"), "the operand $0"),
        ((r"(; use v\d+) s\[8:9\]", "$1 s[10:11]"), "the operand $1"),
        ((block, ""), "leaves it out"),
        ((r"buffer_load_dword v40[^\n]*", ""), "returns with v40 changed"),
        ((r"(v_xor_b32_e32 v0), v\d+", "$1, v0"), "computes a value"),
    ] {
        mutant(COMMENTS, &[edit]).exits(1).says(words);
    }
}

#[test]
fn instructions_are_run_with_their_constraints() {
    for (result, call) in [
        ("float", r#""v_add_f32 $0, -|$1|, $2 clamp", "=v,v,v"(i32 %a, i32 %b)"#),
        ("float", r#""v_cvt_f32_f16 $0, $1", "=v,v"(half %h)"#),
        ("i32", r#""v_lshlrev_b32 $0, $2, $1", "=v,v,n"(i32 %a, i32 3)"#),
        ("i32", r#""v_not_b32 $0, $1\0A\09v_xor_b32 $0, $0, $2", "=&v,v,v"(i32 %a, i32 %b)"#),
        (
            "i32",
            r#""s_nop 4\0Av_or_b32 $0, $1, $0 row_shr:1 bound_ctrl:0", "=v,v,0"(i32 %a, i32 %b)"#,
        ),
        ("i32", r#""v_mov_b32 v7, $1\0Av_not_b32 $0, v7", "={v9},v,~{v7}"(i32 %a)"#),
        ("i32", r#"sideeffect "s_setprio 1\0As_waitcnt vmcnt(0)", "=v,0,~{memory}"(i32 %a)"#),
    ] {
        assert_passes_on(&snippet(result, call), "gfx900,gfx1030 --isel sdag");
    }
    let early =
        snippet("i32", r#""v_not_b32 $0, $1\0Av_xor_b32 $0, $0, $2", "=&v,v,v"(i32 %a, i32 %b)"#);
    let shared = (r"v_not_b32 v\d+, v0\s*v_xor_b32 .*", "v_not_b32 v1, v0\nv_xor_b32 v1, v1, v1");
    mutant(&early, &[shared]).exits(1);
    mutant(&early, &[(r"(v_not_b32 v\d+), v0", "$1, v1")]).exits(1);
}

#[test]
fn a_matrix_instruction_in_a_snippet_is_run() {
    let ir = r#"define amdgpu_kernel void @f(ptr addrspace(1) %p)
          !reqd_work_group_size !{i32 64, i32 1, i32 1} {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %at = getelementptr <4 x i32>, ptr addrspace(1) %p, i32 %id
        %x = load <4 x i32>, ptr addrspace(1) %at
        %y = call <4 x i32> asm "s_nop 7\0Av_mfma_i32_4x4x4i8 $0, $1, $1, $0\0As_nop 7",
                                "=a,v,0"(i32 %id, <4 x i32> %x)
        store <4 x i32> %y, ptr addrspace(1) %at
        ret void
      }"#;
    assert_passes_on(ir, "gfx90a --isel sdag");
}

#[test]
fn a_barrier_in_a_snippet_orders_the_waves() {
    let ir = r#"@lds = addrspace(3) global [128 x i32] poison
      define amdgpu_kernel void @f(ptr addrspace(1) %out)
          !reqd_work_group_size !{i32 128, i32 1, i32 1} {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %own = getelementptr i32, ptr addrspace(3) @lds, i32 %id
        store i32 %id, ptr addrspace(3) %own
        call void asm sideeffect "s_waitcnt lgkmcnt(0)\0As_barrier", "~{memory}"()
        %other = xor i32 %id, 64
        %others = getelementptr i32, ptr addrspace(3) @lds, i32 %other
        %x = load i32, ptr addrspace(3) %others
        %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
        store i32 %x, ptr addrspace(1) %at
        ret void
      }"#;
    assert_decided(&mutant(ir, &[]));
    mutant(ir, &[("s_barrier", "")]).exits(1);
}

#[test]
fn a_hazard_in_a_snippet_is_a_gap_and_a_missing_wait_before_it_a_failure() {
    let hasty = r#""v_not_b32 $0, $1\0Av_mov_b32 $0, $0 row_shr:1 bound_ctrl:0", "=v,v"(i32 %a)"#;
    mutant(&snippet("i32", hasty), &[]).exits(0).says("inline assembly lacks a wait");
    let loads = r#"define void @f(ptr addrspace(1) %p) {
                     %x = load i32, ptr addrspace(1) %p
                     call void asm sideeffect "; use $0", "v"(i32 %x)
                     ret void
                   }"#;
    mutant(loads, &[(r"s_waitcnt vmcnt\(0\)\n(\s*;;#ASMSTART)", "$1")]).exits(1).says("reads v0");
}

#[test]
fn without_marks_instructions_are_still_compared_and_comments_are_a_gap() {
    let unmarked = [(";;#ASMSTART", ""), (";;#ASMEND", "")];
    let computes = snippet("i32", r#""v_sub_u32 $0, $1, $2", "=v,v,v"(i32 %a, i32 %b)"#);
    assert_decided(&mutant(&computes, &unmarked));
    mutant(&computes, &[unmarked[0], unmarked[1], ("v0, v0, v1", "v0, v1, v0")]).exits(1);
    let uses = snippet("i32", r#"sideeffect "; use $2", "=v,0,v"(i32 %a, i32 %b)"#);
    mutant(&uses, &unmarked).exits(0).says("does not show where this inline assembly is");
}

#[test]
fn what_cannot_be_run_is_unverified_and_says_why() {
    for (call, reason) in [
        (r#""ds_read_b32 $0, $1", "=v,v"(i32 %a)"#, "the memory access `ds_read_b32`"),
        (r#""v_mov_b32 $0, v9", "=v"()"#, "reads v9, which is no input"),
        (r#""v_add_co_u32 $0, vcc, $1, $1", "=v,v"(i32 %a)"#, "changes vcc_lo, which is no"),
        (r#""v_not_b32 $0, $1\0Av_or_b32 $0, $1, $0", "=v,v"(i32 %a)"#, "has no `&`"),
        (r#""s_cbranch_scc0 1", "=v"()"#, "in inline assembly is not modelled"),
        (r#""; def $0", "={s32}"()"#, "takes s32, which llc has reserved"),
    ] {
        assert_eq!(mutant(&snippet("i32", call), &[]).says(reason).statuses(), ["unverified"]);
    }
}

#[test]
fn what_the_assembler_encodes_counts() {
    let call = r#""v_dot4_i32_i8 $0, $1, $2, 0", "=v,v,v"(i32 %a, i32 %b)"#;
    let project = Project::new();
    assert_decided(&judged(project.compiled(&snippet("i32", call), "gfx1030"), "gfx1030"));
    let outcome = judged(project.compiled(&snippet("i32", call), "gfx1100"), "gfx1100");
    outcome.exits(1).says("from: v_dot4_i32_iu8");
}

#[test]
#[ignore = "needs ../shared"]
fn deployed_kernels_with_printf_or_inline_assembly_pass() {
    for (file, kernel) in [("irregular.cl", "momentum_step"), ("inference.hip", "key_scores")] {
        let source = shared(&format!("deployed/src/{file}"));
        let cells = "--target gfx942,gfx1100 --denormal ieee --isel sdag";
        let arguments = format!("verify {source} --function {kernel} {cells}");
        assert_decided(&Project::new().results(&arguments));
    }
}
