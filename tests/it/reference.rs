//! LLVM's files in the versions that `../shared` keeps, such as those from which the suites came.

use std::path::PathBuf;

use crate::support::{Outcome, Project, files_below, shared};
use crate::upstream::lit_verdicts;

#[test]
#[ignore = "needs ../shared"]
fn the_reference_files_get_their_known_verdicts() {
    let run = |file: &str, llc: &str| {
        Project::new().results(&format!("run {} --llc {llc}", shared(&format!("reference/{file}"))))
    };
    assert_eq!(
        run("fma-combine.ll", "llc-22").says("Cannot select: intrinsic %llvm.r600").statuses(),
        ["crash"; 2]
    );
    assert_eq!(run("fpext-free.ll", "llc-19").statuses(), ["pass"; 6]);
    let outcome = run("fpext-free.ll", "llc-22");
    assert_eq!(outcome.statuses(), ["fail", "fail", "pass", "pass", "pass", "pass"]);
    assert_eq!(outcome.column("change")[..2], ["cosmetic"; 2]);
    for llc in ["llc-14", "llc-19", "llc-22"] {
        assert_eq!(run("legalize-fmad.s32.mir", llc).statuses(), ["pass"; 5]);
    }
    assert_eq!(run("pasted-from-web.ll", "llc-22").says("no-break spaces").statuses(), ["error"]);
    Project::new()
        .run(&format!("lint {}", shared("reference/fpext-free.ll")))
        .exits(1)
        .says(":6: warning: no directive of GFX89 checks 16 of the 20");
}

#[test]
#[ignore = "needs ../shared"]
fn an_outdated_test_passes_under_lit_once_blessed() {
    let project = Project::new();
    project.write("t.ll", std::fs::read(shared("reference/fpext-free.ll")).unwrap());
    let under_lit = || lit_verdicts(&project, "t.ll", "llc-22", "FileCheck-22")["t.ll"].clone();
    assert_eq!(under_lit(), "FAIL");
    let Outcome { text, .. } = project.run("bless t.ll").exits(0).says("cosmetic");
    assert!(!text.contains("forms changed"), "{text}");
    assert_eq!(under_lit(), "PASS");
}

#[test]
#[ignore = "needs ../shared"]
fn check_lines_of_ir_are_found_current() {
    let heads_ir_checks = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        text.lines().next().is_some_and(|line| line.contains("update_test_checks.py"))
    };
    let mut files = files_below(shared("upstream/AMDGPU"));
    files.retain(heads_ir_checks);
    let paths = shlex::try_join(files.iter().map(|path| path.to_str().unwrap())).unwrap();
    // One file names a value that opt 22 numbers otherwise, so the script would change it too.
    let review = Project::new().run(&format!("bless --check {paths}")).exits(1);
    review.says("promote-alloca-loadstores.ll: stale").says("6 up to date, 1 stale");
}
