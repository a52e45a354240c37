//! What the search could not cover is named with its line, and is not taken for a verdict.

use serde_json::json;

use crate::html::text_after;
use crate::numeric::function;
use crate::search::{STORE, kernel};
use crate::support::{Outcome, Project};

const CELL: &str = "--target gfx1030 --denormal ieee --isel sdag";

/// No search finds the one number whose hash this is. The block `rare` starts on line 11.
const BEHIND_A_HASH: &str = "start: / %m = mul i64 %a, 6364136223846793005 / \
    %s = lshr i64 %m, 29 / %x = xor i64 %m, %s / %h = mul i64 %x, %x / %k = add i64 %h, %a / \
    %hit = icmp eq i64 %k, 1234567890123 / br i1 %hit, label %rare, label %end / \
    rare: / %b = sub i64 %a, %s / br label %end / \
    end: / %r = phi i64 [%a, %start], [%b, %rare] / ret i64 %r";

fn verified(ir: &str, flags: &str) -> (Project, Outcome) {
    let project = Project::new();
    let outcome = project.write("t.ll", ir).results(&format!("verify t.ll {CELL} {flags}"));
    (project, outcome)
}

fn kinds(ir: &str, flags: &str) -> Vec<String> {
    let (_, outcome) = verified(ir, flags);
    assert_eq!(outcome.statuses(), ["pass"], "{}", outcome.text);
    let gaps = outcome.results[0]["gaps"].as_array().into_iter().flatten();
    gaps.map(|gap| gap["kind"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_report_shows_a_gap_and_no_gate_takes_it_for_a_verdict() {
    let ir = function("i64 @f(i64 %a)", BEHIND_A_HASH);
    let (project, outcome) = verified(&ir, "--html page.html --markdown summary.md --junit t.xml");
    let (message, words) = ("the block %rare never ran", "line 11: the block %rare never ran");
    let outcome = outcome.exits(0).says(words).says("with a verdict: 0 of 1").says("1 with gaps");
    let gaps = json!([{"kind": "block-not-reached", "line": 11, "message": message}]);
    assert_eq!(outcome.results[0]["gaps"], gaps);
    for text in [project.read("summary.md"), project.read("t.xml"), text_after(&project, "")] {
        assert!(text.contains(words), "{text}");
    }
    assert!(project.read("t.xml").contains("<skipped"));
    for gate in ["--strict", "--min-decided 1"] {
        project.run(&format!("verify t.ll {CELL} {gate} --json stored.json")).exits(1);
        project.run("report stored.json").exits(1).says(words);
    }
}

#[test]
fn what_cannot_run_is_no_gap() {
    for condition in ["false", "%hit"] {
        let body = BEHIND_A_HASH.replace("br i1 %hit", &format!("br i1 {condition}"));
        let body = match condition {
            "false" => body,
            _ => {
                body.replace("%s / br label %end", "%s / unreachable").replace(", [%b, %rare]", "")
            }
        };
        assert_eq!(kinds(&function("i64 @f(i64 %a)", &body), ""), [""; 0]);
    }
    assert_eq!(kinds(&function("i64 @f(i64 %a)", BEHIND_A_HASH), "--inputs 5"), [""; 0]);
}

#[test]
fn a_loop_counts_once_its_body_has_run_twice() {
    let body = "start: / br label %test / test: / %i = phi i32 [0, %start], [%next, %body] / \
        %sum = phi i32 [%a, %start], [%more, %body] / %go = icmp slt i32 %i, %n / \
        br i1 %go, label %body, label %end / body: / %more = mul i32 %sum, %a / \
        %next = add i32 %i, 1 / br label %test / end: / ret i32 %sum";
    let ir = function("i32 @f(i32 %a, i32 %n)", body);
    assert_eq!(kinds(&ir, "--arg n=1"), ["loop-not-repeated"]);
    assert_eq!(kinds(&ir, "--arg n=2"), [""; 0]);
}

#[test]
fn a_store_of_what_may_be_anything_was_not_compared() {
    let body = "%r = frem afn float %a, %b / store float %r, ptr addrspace(1) %out / ret float %a";
    let ir = function("float @f(ptr addrspace(1) %out, float %a, float %b)", body);
    assert_eq!(kinds(&ir, ""), ["output-not-compared"]);
    let coverage = &verified(&ir, "").1.results[0]["coverage"];
    assert!(coverage["outputs_compared"].as_u64() > Some(0), "{coverage}");
    assert_eq!(coverage["outputs_compared"], coverage["outputs_unconstrained"]);
}

#[test]
fn a_sum_that_is_always_a_nan_shows_nothing() {
    let body = "start: / br label %again / again: / %i = phi i32 [0, %start], [%next, %again] / \
        %sum = phi float [%a, %start], [%more, %again] / %more = fadd float %sum, %b / \
        %next = add i32 %i, 1 / %go = icmp slt i32 %next, 3 / \
        br i1 %go, label %again, label %end / end: / ret float %more";
    let (_, outcome) =
        verified(&function("float @f(float %a, float %b)", body), "--arg a=0x7fc00000");
    assert_eq!(outcome.says("a wrong one would miss").statuses(), ["unverified"]);
}

#[test]
fn a_quick_look_says_that_it_left_the_full_workgroups_out() {
    let ir = kernel("", &format!("%r = mul i32 %x, 3 / {STORE}"));
    assert_eq!(kinds(&ir, "--samples 8"), ["no-full-workgroup"]);
    assert_eq!(kinds(&ir, ""), [""; 0]);
}

#[test]
fn a_gap_in_source_has_the_line_of_that_source() {
    let source = "#include \"store.h\"
        kernel void k(global int *o, ulong a) {
          ulong m = a * 6364136223846793005, x = m ^ m >> 29;
          if (x * x + a == 1234567890123)
            put(o + 1);
          o[0] = 1;
        }";
    let project = Project::new();
    project.write("store.h", "static void put(global int *to) { *to = 3; }").write("k.cl", source);
    let outcome = project.results(&format!("verify k.cl {CELL}"));
    assert_eq!(outcome.results[0]["gaps"][0]["line"], 5, "{}", outcome.text);
}
