//! One failure hides no other, each says how sure it is, and an excuse covers only its own.

use serde_json::Value;

use crate::support::{MASKED_PRODUCT, ONE_CELL, Project};

/// llc loses the sign of a zero here, and skips a rounding.
const NARROWING: &str = "\
define amdgpu_kernel void @f(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %sums) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <2 x float>, ptr addrspace(1) %in, i32 %id
  %pair = load <2 x float>, ptr addrspace(1) %from
  %a = extractelement <2 x float> %pair, i32 0
  %b = extractelement <2 x float> %pair, i32 1
  %product = fmul float %a, %b
  %half = fptrunc float %product to half
  %to = getelementptr half, ptr addrspace(1) %out, i32 %id
  store half %half, ptr addrspace(1) %to
  %sum = fadd float %a, %b
  %at = getelementptr float, ptr addrspace(1) %sums, i32 %id
  store float %sum, ptr addrspace(1) %at
  ret void
}
";
const GIVEN: &str = "verify f.ll --asm f.s";

fn causes(result: &Value) -> Vec<&str> {
    let others = result["other_causes"].as_array().into_iter().flatten();
    let mut all: Vec<_> = others.chain([result]).map(|it| it["cause"].as_str().unwrap()).collect();
    all.sort_unstable();
    all
}

#[test]
fn each_cause_is_reported_with_its_witness_and_survives_report() {
    let project = Project::new();
    project.compiled(NARROWING, "gfx1030").edit("f.s", "s_waitcnt vmcnt(0)", "");
    let outcome = project.edit("f.s", "v_add_f32", "v_sub_f32").results(GIVEN).exits(1);
    let result = &outcome.results[0];
    let of_llc = ["float-rounding-skipped", "zero-sign-lost"];
    assert_eq!(causes(result), [of_llc[0], "missing-wait", "wrong-value-from-v_sub", of_llc[1]]);
    for other in result["other_causes"].as_array().unwrap() {
        assert!(other["witness"]["replay"].is_object() && other["certainty"] == "certain");
    }
    project.run("report results.json --json again.json").exits(1);
    assert_eq!(project.json("again.json")["results"][0], *result);
}

#[test]
fn a_baseline_excuses_only_the_causes_that_it_has() {
    let project = Project::new();
    project.compiled(NARROWING, "gfx1030").run(&format!("{GIVEN} --json old.json")).exits(1);
    let again = format!("{GIVEN} --baseline old.json");
    project.edit("f.s", "\ts_endpgm", "\ts_nop 0\n\ts_endpgm").run(&again).exits(0);
    let outcome = project.edit("f.s", "s_waitcnt vmcnt(0)", "").run(&again).exits(1);
    outcome.says("since the baseline: missing-wait.");
}

#[test]
fn a_baseline_tells_a_second_bug_in_the_same_instruction() {
    let project = Project::new();
    project.compiled(MASKED_PRODUCT, "gfx1030").run(&format!("{GIVEN} --json old.json")).exits(1);
    let again = format!("{GIVEN} --baseline old.json");
    project.run(&format!("{again} --seed 5")).exits(0);
    project.edit("f.s", "\ts_setpc", "\ts_nop 0\n\ts_setpc").run(&again).exits(0);
    project.edit("f.s", ", v[4:5]", ", v[2:3]").run(&again).exits(1);
}

#[test]
fn a_known_deviation_excuses_no_second_failure_of_its_case() {
    let project = Project::new();
    let case = "run miscompiles --function narrowed_product_loses_zero_sign --llc ./llc";
    project.miscompiling_llc("").run(case).exits(0);
    let outcome = project.miscompiling_llc("/s_waitcnt/d").results(case).exits(1);
    assert_eq!(outcome.column("cause"), ["missing-wait-on-entry"]);
}

#[test]
fn diff_calls_a_new_cause_worse() {
    let project = Project::new();
    project.write("f.ll", MASKED_PRODUCT).miscompiling_llc("/s_waitcnt/d");
    let outcome = project.run(&format!("diff f.ll --llc llc-22 --llc ./llc {ONE_CELL}")).exits(1);
    outcome.says("with a new cause: missing-wait-on-entry").says("1 with a worse verdict");
}

#[test]
fn certain_failures_come_before_assumed_and_disputed_ones() {
    let ir = "define float @disputed(float %a, float %b) {
                %r = frem float %a, %b
                ret float %r
              }
              define float @assumed(half %a, half %b, float %c) {
                %x = fpext half %a to float
                %y = fpext half %b to float
                %r = call float @llvm.fmuladd.f32(float %x, float %y, float %c)
                ret float %r
              }\n";
    let project = Project::new();
    project.write("f.ll", [ir, MASKED_PRODUCT].concat());
    let outcome =
        project.results("verify f.ll --target gfx900 --denormal preserve-sign --isel sdag");
    assert_eq!(outcome.column("certainty"), ["disputed", "assumed", "certain"]);
    let places = [" f, numeric", " assumed, numeric", " disputed, numeric"];
    assert!(places.map(|it| outcome.text.find(it).unwrap()).is_sorted(), "{}", outcome.text);
}

#[test]
fn each_built_in_deviation_has_a_certainty() {
    for path in crate::support::files_below(crate::support::repository("suites")) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(text.matches("- id: ").count(), text.matches(" certainty: ").count());
    }
}

#[test]
fn hunt_does_not_take_a_new_bug_for_a_known_one_with_its_signs() {
    let product = "define i64 @f(i64 %a, i32 %b) {
                     %x = zext i32 %b to i64
                     %r = mul i64 %a, %x
                     ret i64 %r
                   }\n";
    let project = Project::new();
    project.write("f.ll", product).miscompiling_llc("s/v_mad_u64_u32/v_mad_i64_i32/");
    project.run(&format!("hunt f.ll {ONE_CELL} --llc ./llc --out out --programs 16")).exits(1);
    let index = project.json("out/findings.json");
    assert_eq!(index["findings"][0]["cell"], "gfx900/ieee/sdag");
    assert_eq!(index["known"], Value::Array(Vec::new()));
}
