//! Reviewing a compiler change: `bless` and `diff` judge each function whose code has changed.

use serde_json::json;

use crate::support::{MASKED_PRODUCT, MULTIPLY_ADD, ONE_CELL, Project};

const RUN_LINE: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n";
const FUNCTIONS: &str = "\
define i32 @shift(i32 %a, i32 %b) {
  %s = ashr i32 %a, 3
  %r = mul i32 %s, %b
  ret i32 %r
}
define i32 @mask(i32 %a, i32 %b) {
  %r = and i32 %a, %b
  ret i32 %r
}
define i32 @snippet(i32 %a, i32 %b) {
  %t = call i32 asm \"ds_read_b32 $0, $1\", \"=v,v\"(i32 %a)
  %r = and i32 %t, %b
  ret i32 %r
}
define i32 @untouched(i32 %a) {
  ret i32 %a
}
";
const LOSES_SIGN: &str = "s/v_ashrrev_i32/v_lshrrev_b32/";
const ADDS_A_NOP: &str = r"s/^\tv_and_b32.*/&\n\ts_nop 0/";

fn blessed(functions: &str) -> Project {
    let project = Project::new();
    project.write("t.ll", format!("{RUN_LINE}{functions}")).run("bless t.ll").exits(0);
    project
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<_> = parts.iter().map(|part| text.find(part)).collect();
    assert!(places.is_sorted() && places[0].is_some(), "{parts:?} in:\n{text}");
}

#[test]
fn bless_writes_wrong_code_only_by_force_and_names_it_first() {
    let project = blessed(FUNCTIONS);
    let before = project.read("t.ll");
    project.miscompiling_llc(&format!("{LOSES_SIGN}; {ADDS_A_NOP}"));
    let review = project.run("bless t.ll --llc ./llc").exits(1).text;
    assert_eq!(project.read("t.ll"), before);
    assert!(review.starts_with("Wrong code: 1 function\n  t.ll: shift\n"), "{review}");
    let counts = "1 wrong, 1 not verified, 1 verified";
    assert_in_order(&review, &["permitted:", "Changed, and not verified", "+s_nop 0", counts]);
    assert!(!review.contains("mask") && !review.contains("untouched"), "{review}");
    project.run("bless t.ll --llc ./llc --force").exits(0).says("t.ll: shift");
    assert!(project.read("t.ll").contains("v_lshrrev_b32"));
    project.run("bless t.ll --llc ./llc").exits(0).says("1 file: 1 up to date");
}

#[test]
fn bless_writes_a_known_deviation_and_names_it() {
    let project = Project::new();
    project.write("t.ll", format!("{RUN_LINE}{MASKED_PRODUCT}"));
    project.run("bless t.ll").exits(0).says("mad24-loses-masks: f").says("t.ll: written");
}

#[test]
fn bless_judges_a_function_that_loses_its_checks_to_a_conflict() {
    let second = "; RUN: llc -mtriple=amdgcn -mcpu=gfx906 < %s | FileCheck %s\n";
    let project = blessed(&format!("{second}{FUNCTIONS}"));
    let only_there = format!("case \"$*\" in *gfx906*) s='{LOSES_SIGN}' ;; *) s= ;; esac");
    project.fake_llc(&format!("{only_there}\nllc-22 \"$@\" | sed \"$s\""));
    project.run("bless t.ll --llc ./llc").exits(1).says("shift, numeric in gfx906");
}

#[test]
fn diff_gives_each_changed_function_of_a_lit_test_a_trend() {
    let project = blessed(FUNCTIONS);
    project.miscompiling_llc(&format!("{LOSES_SIGN}; {ADDS_A_NOP}"));
    let outcome = project.results("diff t.ll --llc llc-22 --llc ./llc --markdown r.md").exits(1);
    assert_eq!(outcome.column("function"), ["", "shift", "mask", "snippet"]);
    assert_eq!(outcome.statuses(), ["fail", "fail", "pass", "unverified"]);
    assert_eq!(outcome.column("trend"), ["worse", "worse", "same", "same"]);
    assert_eq!(outcome.results[1]["cause"], "wrong-value-from-v_lshrrev");
    let parts = ["Newly wrong", "t.ll: shift", "permitted:", "not verified", "RUN line"];
    assert_in_order(&outcome.text, &parts);
    assert_in_order(&project.read("r.md"), &parts);
    project.run("report results.json --markdown again.md").exits(1);
    assert_in_order(&project.read("again.md"), &parts);

    let back = project.results("diff t.ll --llc ./llc --llc llc-22").exits(0).says("Fixed: 1");
    assert_eq!(back.results[1]["previous"], "fail");
}

#[test]
fn diff_of_values_alone_overlooks_stale_check_lines() {
    let project = blessed(FUNCTIONS);
    let diff = "diff t.ll --llc llc-22 --llc ./llc --checks numeric";
    let outcome = project.miscompiling_llc(ADDS_A_NOP).results(diff).exits(0);
    assert_eq!(outcome.column("check"), ["numeric"; 4]);
    project.miscompiling_llc(LOSES_SIGN).run(diff).exits(1);
}

#[test]
fn diff_compares_a_flag_and_gives_what_it_costs() {
    let project = Project::new();
    let kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %a) {\n\
                  br label %next\nnext:\nstore i32 %a, ptr addrspace(1) %p\nret void\n}\n";
    project.write("k.ll", kernel);
    let flags = "--new-llc-arg=-O0 --new-llc-arg=-denormal-fp-math-f32=preserve-sign";
    let outcome = project.results(&format!("diff k.ll {ONE_CELL} {flags}")).exits(0);
    let result = &outcome.says("What the change costs").results[0];
    let [old, new] = [0, 1].map(|side| result["resources"]["code_size"][side].as_u64().unwrap());
    assert!(old < new && result["resources"]["spills"][0] == 0, "{result}");
    let diff = result["diff"].as_str().unwrap();
    assert!(diff.contains("+.COMPUTE_PGM_RSRC1.FLOAT_DENORM_MODE_32 0"), "{diff}");
    project.run("diff k.ll --llc llc-22").exits(2).says("--new-llc-arg");
}

#[test]
fn a_flag_that_permits_more_is_honoured_and_repeated() {
    let project = Project::new();
    let run_line = "; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 -fp-contract=fast < %s\n";
    project.write("t.ll", format!("{run_line}{}", MULTIPLY_ADD.replace(" contract", "")));
    let verify = "verify t.ll --target gfx1030 --denormal ieee --isel sdag";
    let fused = project.results(&format!("{verify} --llc-arg=-fp-contract=fast --strict")).exits(0);
    assert_eq!(fused.results[0]["forms"], json!(["fma"]));
    assert!(fused.column("command")[0].ends_with("--llc-arg=-fp-contract=fast"));
    project.run("verify t.ll --run-lines --strict").exits(0);
    project.fake_llc("exec llc-22 -fp-contract=fast \"$@\"");
    project.run(&format!("{verify} --llc ./llc")).exits(1).says("fused");
}

#[test]
fn a_flag_reaches_run_lines_and_counts_for_more_than_the_cell() {
    let project = blessed(FUNCTIONS);
    project.run("run t.ll").exits(0);
    project.run("run t.ll --llc-arg=-mcpu=gfx1100").exits(1);
    let flags = "--llc-arg=-mcpu=gfx1100 --llc-arg=-mattr=+wavefrontsize64 --function shift";
    project.run(&format!("verify t.ll {ONE_CELL} {flags} --strict")).exits(0);
}

#[test]
fn a_run_over_many_files_leads_with_each_cause_once() {
    let project = Project::new();
    for name in ["a", "b", "c", "d"] {
        project.write(&format!("good/{name}.ll"), MULTIPLY_ADD);
        project.write(&format!("good/crash-{name}.ll"), MULTIPLY_ADD.replace("@f", "@dies"));
    }
    project.write("good/shift.ll", FUNCTIONS).fake_llc(&format!(
        "ir=$(cat); case \"$ir\" in *@dies*) echo 'LLVM ERROR: no luck' >&2; exit 1 ;; esac
         case \"$*\" in *-global-isel*) s='{LOSES_SIGN}' ;; *) s= ;; esac
         echo \"$ir\" | llc-22 \"$@\" | sed \"$s\""
    ));
    let text = project.run("verify good --target gfx900 --denormal ieee --llc ./llc").exits(1).text;
    assert!(text.lines().nth(2).unwrap().starts_with("FAIL good/shift.ll"), "{text}");
    assert_eq!(text.matches("CRASH").count(), 1, "{text}");
    assert_in_order(&text, &["only GlobalISel fails", "CRASH", "9 files: 4 pass, 1 fail, 4 crash"]);
    assert!(!text.contains("good/a.ll"), "{text}");
}

#[test]
fn a_value_that_is_only_stored_is_blamed_on_the_operation_that_was_folded() {
    let project = Project::new();
    let kernel = "define void @f(ptr addrspace(1) %p, i32 %a) {\n%r = or i32 %a, -1\n\
                  store i32 %r, ptr addrspace(1) %p\nret void\n}\n";
    project.write("f.ll", kernel).miscompiling_llc("s/(v_mov_b32_e32 v2), -1/\\1, -2/");
    let outcome = project.results(&format!("verify f.ll {ONE_CELL} --llc ./llc")).exits(1);
    assert_eq!(outcome.says("%r = or i32 %a, -1").column("cause"), ["wrong-value-from-or"]);
}

#[test]
fn a_suite_names_any_instruction_on_any_chip() {
    let project = Project::new();
    let extract =
        "define i32 @f(i32 %a) {\n%s = lshr i32 %a, 4\n%r = and i32 %s, 31\nret i32 %r\n}\n";
    let suite = "version: 1\ncases:\n  - functions: f\n    expect: v_bfe_u32 + 0 v_and_b32\n";
    project.write("fields/f.ll", extract).write("fields/suite.yaml", suite);
    let run = "run ./fields --target gfx902,gfx1200 --checks shape,numeric --strict";
    project.run(run).exits(0);
    project.edit("fields/suite.yaml", "v_bfe_u32", "v_bfe_i32");
    project.run(run).exits(1).says("found 0 v_and_b32 + 0 v_bfe_i32");
}
