//! LLVM's own tests, with lit, FileCheck and the update scripts' output as the peers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{GFXCHECK, Outcome, Project, files_below, shared};

fn bin_folder(llc: &str) -> String {
    let path = crate::support::tool_output("sh", &["-c", &format!("command -v {llc}")], "");
    Path::new(path.trim()).canonicalize().unwrap().parent().unwrap().display().to_string()
}

/// Each file's verdict, by its path below the folder that holds lit's configuration.
fn lit_verdicts(project: &Project, tests: &str, llc: &str) -> BTreeMap<String, String> {
    let mut lit = Command::new("lit-22");
    lit.args([tests, "-q", "-o", "lit.json"]).current_dir(project.path(""));
    lit.env("LLVM_BIN", bin_folder(llc)).env("TMPDIR", project.path("")).output().unwrap();
    let report = project.json("lit.json");
    let tests = report["tests"].as_array().unwrap().iter();
    tests
        .map(|test| {
            (
                test["name"].as_str().unwrap().split(" :: ").nth(1).unwrap().to_owned(),
                test["code"].as_str().unwrap().to_owned(),
            )
        })
        .collect()
}

fn assert_verdicts_equal_lits(llc: &str) -> usize {
    let project = Project::new();
    let mut ours = BTreeMap::new();
    for result in project
        .results(&format!("run {} --llc {llc} --timeout 30", shared("upstream/AMDGPU")))
        .results
    {
        let file = result["file"].as_str().unwrap().split_once("upstream/").unwrap().1.to_owned();
        let verdict = ours.entry(file).or_insert("UNSUPPORTED".to_owned());
        match (result["status"].as_str().unwrap(), verdict.as_str()) {
            ("skipped", _) | (_, "FAIL") => {}
            ("pass", _) => *verdict = "PASS".to_owned(),
            _ => *verdict = "FAIL".to_owned(),
        }
    }
    assert_eq!(ours, lit_verdicts(&project, &shared("upstream/AMDGPU"), llc));
    ours.values().filter(|verdict| *verdict == "FAIL").count()
}

#[test]
#[ignore = "needs ../shared"]
fn verdicts_equal_lits_with_llc_22() {
    assert_eq!(assert_verdicts_equal_lits("llc-22"), 0);
}

#[test]
#[ignore = "needs ../shared"]
fn verdicts_equal_lits_with_llc_19() {
    assert!(assert_verdicts_equal_lits("llc-19") > 150);
}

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
fn every_call_in_filechecks_own_tests_gets_llvms_exit_code() {
    let project = Project::new();
    let here = project.path("").display().to_string();
    // The shim runs both on the same input, logs their exit codes, and answers as LLVM's does.
    let shim = format!(
        "input=$(mktemp -p {here}); cat > $input
        {GFXCHECK} filecheck \"$@\" < $input > /dev/null 2>&1; ours=$?
        FileCheck-22 \"$@\" < $input; theirs=$?
        echo \"$ours $theirs $*\" | tr '\\n' ' ' >> {here}/calls; echo >> {here}/calls
        exit $theirs"
    );
    project.script("shim", &shim);
    let configuration = fs::read_to_string(shared("upstream/lit.cfg.py")).unwrap();
    project.write("lit.cfg.py", configuration).edit(
        "lit.cfg.py",
        "os.path.join(llvm22, \"FileCheck\")",
        &format!("\"{here}/shim\""),
    );
    assert!(
        Command::new("cp")
            .args(["-r", &shared("upstream/FileCheck"), &here])
            .status()
            .unwrap()
            .success()
    );
    let mut lit = Command::new("lit-22");
    lit.args(["FileCheck", "-q", "-j1"]).current_dir(&here).env("TMPDIR", &here).output().unwrap();
    let calls = project.read("calls");
    let disagreements: Vec<_> = calls.lines().filter(|call| call[..1] != call[2..3]).collect();
    println!("{} calls", calls.lines().count());
    assert!(calls.lines().count() > 500 && disagreements.is_empty(), "{disagreements:#?}");
}

#[test]
#[ignore = "needs ../shared"]
fn generated_check_lines_come_back_byte_for_byte() {
    let project = Project::new();
    let list = fs::read_to_string(shared("upstream/regenerates.list")).unwrap();
    let original = |name: &str| fs::read_to_string(shared(&format!("upstream/{name}"))).unwrap();
    // One file also has hand-written `ERR-NEXT:` lines about llc's remarks, which no script generates.
    let is_generated = |line: &&str| line.contains("-NEXT:") && !line.starts_with("# ERR-NEXT:");
    for name in list.lines() {
        project.write(
            name,
            original(name)
                .split_inclusive('\n')
                .filter(|line| !is_generated(line))
                .collect::<String>(),
        );
    }
    project.run("bless AMDGPU").exits(0).says("155 files: 155 written");
    assert_eq!(files_below(project.path("AMDGPU")).len(), 155);
    let differing: Vec<_> =
        list.lines().filter(|name| project.read(name) != original(name)).collect();
    assert_eq!(differing, [""; 0]);
}

#[test]
#[ignore = "needs ../shared"]
fn an_outdated_test_passes_under_lit_once_blessed() {
    let project = Project::new();
    project
        .write("t.ll", fs::read(shared("reference/fpext-free.ll")).unwrap())
        .write("lit.cfg.py", fs::read(shared("upstream/lit.cfg.py")).unwrap());
    assert_eq!(lit_verdicts(&project, "t.ll", "llc-22")["t.ll"], "FAIL");
    let Outcome { text, .. } = project.run("bless t.ll").exits(0).says("cosmetic");
    assert!(!text.contains("forms changed"), "{text}");
    assert_eq!(lit_verdicts(&project, "t.ll", "llc-22")["t.ll"], "PASS");
}
