//! LLVM's own tests, with lit, FileCheck and the update scripts' output as the peers.
//!
//! `GFXCHECK_LLVM_PROJECT` names where they are: see "Tests" in docs/architecture.md.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::inputs::llvm_project;
use crate::support::{GFXCHECK, Project, files_below, tool_output};

/// `TOOLS` and `FILECHECK` are filled in.
const LIT_CONFIGURATION: &str = r#"
import os, lit.formats
config.name = "peer"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".mir", ".txt"]
config.excludes = ["Inputs"]
config.test_exec_root = os.path.join(os.path.dirname(__file__), "scratch")
config.target_triple = "x86_64-pc-linux-gnu"
config.available_features.update(["amdgpu-registered-target", "object-emission"])
config.substitutions += [
    ("%ProtectFileCheckOutput", "env -u FILECHECK_OPTS"),
    (r"(?<![\w/.-])FileCheck(?= )", "FILECHECK"),
]
config.environment["PATH"] = "TOOLS:" + os.environ["PATH"]
"#;

/// A project with a copy of one folder of `llvm/test`, under its last name.
/// A sample of a checkout may have that folder at its top.
fn project_with(folder: &str) -> Project {
    let (project, name) = (Project::new(), folder.rsplit('/').next().unwrap());
    let places = [llvm_project().join("llvm/test").join(folder), llvm_project().join(name)];
    let source = places.iter().find(|place| place.is_dir()).expect("it is a checkout of LLVM");
    // LLVM's local configurations rely on its build tree.
    for path in files_below(source).into_iter().filter(|path| !path.ends_with("lit.local.cfg")) {
        let below = path.strip_prefix(source).unwrap().display();
        project.write(&format!("{name}/{below}"), fs::read(&path).unwrap());
    }
    project
}

fn bin_folder(llc: &str) -> String {
    let path = tool_output("sh", &["-c", &format!("command -v {llc}")], "");
    Path::new(path.trim()).canonicalize().unwrap().parent().unwrap().display().to_string()
}

/// Each file's verdict, by its path in the project.
pub fn lit_verdicts(
    project: &Project,
    tests: &str,
    llc: &str,
    filecheck: &str,
) -> BTreeMap<String, String> {
    let tools = format!("{}:{}", bin_folder(llc), bin_folder("llc-22"));
    let configuration = LIT_CONFIGURATION.replace("TOOLS", &tools);
    project.write("lit.cfg.py", configuration.replace("\"FILECHECK\"", &format!("{filecheck:?}")));
    let mut lit = Command::new("lit-22");
    lit.args([tests, "-q", "-o", "lit.json"]).current_dir(project.path(""));
    lit.env("TMPDIR", project.path("")).output().unwrap();
    let report = project.json("lit.json");
    let verdicts = report["tests"].as_array().unwrap().iter().map(|test| {
        let [name, code] = ["name", "code"].map(|field| test[field].as_str().unwrap());
        (name.trim_start_matches("peer :: ").to_owned(), code.to_owned())
    });
    verdicts.collect()
}

/// Returns how many files fail.
fn assert_verdicts_equal_lits(llc: &str) -> usize {
    let project = project_with("CodeGen/AMDGPU");
    let mut ours = BTreeMap::new();
    for result in project.results(&format!("run AMDGPU --llc {llc}")).results {
        let file = result["file"].as_str().unwrap().to_owned();
        let verdict = ours.entry(file).or_insert("UNSUPPORTED".to_owned());
        let so_far = match (result["status"].as_str().unwrap(), verdict.as_str()) {
            ("skipped", _) | (_, "FAIL" | "XFAIL") => continue,
            ("pass", _) => "PASS",
            ("known", _) => "XFAIL",
            ("fixed", _) => "XPASS",
            _ => "FAIL",
        };
        *verdict = so_far.to_owned();
    }
    assert_eq!(ours, lit_verdicts(&project, "AMDGPU", llc, "FileCheck-22"));
    ours.values().filter(|verdict| *verdict == "FAIL").count()
}

#[test]
#[ignore = "needs GFXCHECK_LLVM_PROJECT"]
fn verdicts_equal_lits_with_llc_22() {
    assert_eq!(assert_verdicts_equal_lits("llc-22"), 0);
}

#[test]
#[ignore = "needs GFXCHECK_LLVM_PROJECT"]
fn verdicts_equal_lits_with_llc_19() {
    assert!(assert_verdicts_equal_lits("llc-19") > 150);
}

#[test]
#[ignore = "needs GFXCHECK_LLVM_PROJECT"]
fn every_call_in_filechecks_own_tests_gets_llvms_exit_code() {
    let project = project_with("FileCheck");
    let here = project.path("").display().to_string();
    // The shim runs both on the same input, logs their exit codes, and answers as LLVM's does.
    let shim = format!(
        "input=$(mktemp -p {here}); cat > $input
        {GFXCHECK} filecheck \"$@\" < $input > /dev/null 2>&1; ours=$?
        FileCheck-22 \"$@\" < $input; theirs=$?
        echo \"$(echo \"$ours $theirs $*\" | tr '\\n' ' ')\" >> {here}/calls
        exit $theirs"
    );
    lit_verdicts(project.script("shim", &shim), "FileCheck", "llc-22", &format!("{here}/shim"));
    let calls = project.read("calls");
    let disagreements: Vec<_> = calls.lines().filter(|call| call[..1] != call[2..3]).collect();
    println!("{} calls", calls.lines().count());
    assert!(calls.lines().count() > 500 && disagreements.is_empty(), "{disagreements:#?}");
}

/// Those that a sample lists as restored by LLVM's scripts, or else those that are up to date.
fn generated_files(project: &Project) -> Vec<String> {
    if let Ok(list) = fs::read_to_string(llvm_project().join("regenerates.list")) {
        return list.lines().map(Into::into).collect();
    }
    let review = project.run("bless AMDGPU --check").text;
    let name = |path: PathBuf| path.strip_prefix(project.path("")).unwrap().display().to_string();
    let is_current = |name: &String| {
        !review.contains(&format!("{name}:"))
            && !name.contains("/Inputs/")
            && fs::read(project.path(name)).unwrap()[1..].starts_with(b" NOTE: Assertions")
    };
    files_below(project.path("AMDGPU")).into_iter().map(name).filter(is_current).collect()
}

#[test]
#[ignore = "needs GFXCHECK_LLVM_PROJECT"]
fn generated_check_lines_come_back_byte_for_byte() {
    let (original, project) = (project_with("CodeGen/AMDGPU"), project_with("CodeGen/AMDGPU"));
    let names = generated_files(&project);
    assert!(names.len() >= 155, "{}", names.len());
    // Some files also have hand-written `ERR-NEXT:` lines about llc's remarks.
    let is_kept = |line: &&str| !line.contains("-NEXT:") || line.starts_with("# ERR-NEXT:");
    for name in &names {
        let text: String = original.read(name).split_inclusive('\n').filter(is_kept).collect();
        project.write(name, text);
    }
    // llc 22 miscompiles a function of llvm.amdgcn.icmp.w64.ll.
    project.run(&format!("bless --force {}", names.join(" "))).exits(0);
    let differing = names.iter().filter(|name| project.read(name) != original.read(name));
    assert_eq!(Vec::from_iter(differing), [""; 0]);
}
