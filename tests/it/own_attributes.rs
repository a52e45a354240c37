//! Functions that name their own chip or denormal mode, as clang's do.

use crate::support::{MULTIPLY_ADD, Project};

const GFX1030: &str = r#""target-cpu"="gfx1030" "target-features"="+gfx10-insts,+wavefrontsize32""#;
const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

fn project_with(attributes: &str) -> Project {
    let project = Project::new();
    let function = MULTIPLY_ADD.replace(") {", ") #0 {");
    project.write("t.ll", format!("{function}attributes #0 = {{ {attributes} }}\n"));
    project
}

#[test]
fn by_default_a_function_is_checked_once_on_its_own_chip() {
    let project = project_with(GFX1030);
    project.write("t.ll", project.read("t.ll") + &MULTIPLY_ADD.replace("@f", "@any"));
    let outcome = project.results("verify t.ll --denormal ieee --isel sdag").exits(0);
    let credited = outcome.column("function").into_iter().zip(outcome.column("target"));
    let (own, any): (Vec<_>, Vec<_>) = credited.partition(|(function, _)| *function == "f");
    assert_eq!((own, any.len()), (vec![("f", "gfx1030")], 6));
}

#[test]
fn a_chip_that_is_asked_for_is_compiled_for() {
    let verify = "verify t.ll --target gfx803,gfx1030 --denormal ieee --isel sdag";
    let outcome = project_with(GFX1030).results(verify).exits(0);
    let [old, own] = &outcome.results[..] else { panic!("there are two") };
    assert_eq!([&old["forms"][0], &own["forms"][0]], ["mul_add", "fma"]);
    assert!(old["rewritten"][0] == "target-cpu" && own["rewritten"].is_null());
    outcome.says("Rewrote target-cpu, target-features of 1 function");
}

#[test]
fn by_default_a_function_is_checked_once_in_its_own_mode() {
    for (attribute, mode) in [(FLUSHING, "preserve-sign"), (r#""denormal-fp-math"="dynamic""#, "")]
    {
        let outcome = project_with(attribute).results("verify t.ll --target gfx900 --isel sdag");
        assert_eq!(outcome.column("denormal"), [mode]);
    }
}

#[test]
fn a_mode_that_is_asked_for_is_compiled_for() {
    let verify = "verify t.ll --target gfx900 --denormal ieee,preserve-sign --isel sdag";
    let outcome = project_with(FLUSHING).results(verify).exits(0).says("denormal-fp-math-f32");
    let forms = outcome.results.iter().map(|result| result["forms"][0].as_str().unwrap());
    assert_eq!(Vec::from_iter(forms), ["fma", "mad"]);
}

#[test]
fn an_own_chip_that_llc_lacks_is_skipped() {
    let project = project_with(r#""target-cpu"="gfx1100""#);
    let outcome =
        project.results("verify t.ll --llc llc-14").exits(2).says("does not know gfx1100");
    assert_eq!(outcome.statuses(), ["skipped"; 4]);
    project.run("verify t.ll --llc llc-14 --target gfx900 --strict").exits(0);
}

#[test]
fn a_reproducer_is_for_the_chip_that_failed() {
    let project = project_with(GFX1030);
    let flags = "--llc ./llc --llc llc-19 --reduce-timeout 0.01 --denormal ieee --isel sdag";
    project.miscompiling_llc("s/v_add_f32/v_sub_f32/");
    project.run(&format!("triage t.ll --out out --target gfx803 {flags}")).exits(0).says("wrote");
    assert!(!project.read("out/reduced.ll").contains("gfx1030"));
}
