//! `explain`: why two cells or compilers give different numbers.

use serde_json::Value;

use crate::intake::AXPY;
use crate::support::{MULTIPLY_ADD, Outcome, Project, shared};

fn explained(project: &Project, arguments: &str) -> (Outcome, Value) {
    let outcome = project.run(&format!("explain {arguments} --json out.json"));
    (outcome, project.json("out.json")["comparisons"].take())
}

#[test]
fn contraction_is_permitted_and_the_remedy_was_tried() {
    let project = Project::new();
    project.write("k.cl", AXPY);
    let (outcome, comparisons) = explained(&project, "k.cl -DSCALE=1 --target gfx803,gfx1030");
    insta::assert_snapshot!(outcome.exits(0).text);
    assert_eq!([&comparisons[0]["verdict"], &comparisons[0]["line"]], ["permitted", "k.cl:4"]);
    let agreeing =
        "k.cl -DSCALE=1 --target gfx803,gfx1030 --denormal ieee --clang-arg -ffp-contract=off";
    project.run(&format!("explain {agreeing}")).exits(0).says("1 same");
}

#[test]
fn two_modes_differ_by_flushing() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD);
    let (outcome, comparisons) =
        explained(&project, "t.ll --target gfx1100 --denormal ieee,preserve-sign");
    outcome.exits(0).says("flush");
    assert_eq!(comparisons[0]["verdict"], "permitted");
}

#[test]
fn the_side_that_is_wrong_is_named() {
    let project = Project::new();
    project.write("t.ll", MULTIPLY_ADD).miscompiling_llc("s/v_fma_f32 v0, v0/v_fma_f32 v0, -v0/");
    let (outcome, comparisons) =
        explained(&project, "t.ll --target gfx900 --llc llc-22 --llc ./llc");
    outcome.exits(1).says("is wrong");
    assert_eq!([0, 1].map(|side| &comparisons[0]["sides"][side]["wrong"]), [false, true]);
}

#[test]
fn what_is_not_modelled_is_unverified() {
    let project = Project::new();
    let assembly = "define void @f() {\n  call void asm \"s_endpgm\", \"\"()\n  ret void\n}\n";
    let (outcome, comparisons) =
        explained(project.write("t.ll", assembly), "t.ll --target gfx803,gfx900");
    outcome.says("inline assembly");
    assert_eq!(comparisons[0]["verdict"], "unverified");
}

#[test]
#[ignore = "needs ../shared"]
fn reported_differences_are_explained() {
    let project = Project::new();
    let differs = format!("{} --target gfx803,gfx1030", shared("kernels/differs.cl"));
    let (outcome, comparisons) = explained(&project, &differs);
    outcome.exits(0).says("differs.cl:7");
    assert_eq!(
        [&comparisons[0]["function"], &comparisons[0]["verdict"]],
        ["contracted", "permitted"]
    );
    let division = shared("wrong-code/udiv24-overshoots.ll") + " --llc llc-16 --llc llc-22";
    let (outcome, comparisons) = explained(&project, &division);
    outcome.exits(1);
    assert_eq!(comparisons[0]["sides"][1]["wrong"], true);
}
