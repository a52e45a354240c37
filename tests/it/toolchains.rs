//! Finding llc, and what it lacks.

use crate::support::{Outcome, Project, tool_output};

/// The program with only the project's `bin` folder on PATH.
fn isolated(project: &Project, arguments: &str) -> Outcome {
    Outcome::of(
        project
            .command(arguments)
            .env("PATH", project.path("bin"))
            .env_remove("GFXCHECK_LLC")
            .env_remove("ROCM_PATH"),
    )
}

fn link(project: &Project, name: &str, program: &str) {
    std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
    let real = tool_output("sh", &["-c", &format!("command -v {program}")], "");
    std::os::unix::fs::symlink(real.trim(), project.path(name)).unwrap();
}

#[test]
fn a_chip_that_llc_lacks_is_skipped() {
    let project = Project::new();
    let outcome = project
        .results("run fma-combine --llc llc-14 --target gfx900,gfx1100 --checks shape")
        .exits(0)
        .says("does not know gfx1100");
    assert!(
        outcome
            .results
            .iter()
            .all(|result| (result["target"] == "gfx1100") == (result["status"] == "skipped"))
    );
    project.run("run g-fmad --llc llc-14 --target gfx1100").exits(2).says("NOTHING WAS CHECKED");
    project.run("run g-fmad --llc llc-14 --target gfx900,gfx1100 --checks shape --strict").exits(1);
}

#[test]
fn another_llvm_skips_goldens_and_still_runs_the_other_checks() {
    let outcome = Project::new()
        .results("run g-fmad --llc llc-16 --target gfx900")
        .exits(0)
        .says("`gfxcheck bless` records one");
    assert!(
        outcome.results.iter().all(|result| result["status"]
            == if result["check"] == "golden" { "skipped" } else { "pass" })
    );
}

#[test]
fn the_newest_llc_with_amdgcn_is_used() {
    let project = Project::new();
    link(&project, "bin/llc", "llc-14");
    link(&project, "bin/llc-19", "llc-19");
    project.script("bin/llc-99", "echo 'LLVM version 99.0.0'");
    let outcome = isolated(&project, "doctor")
        .exits(0)
        .says("llc-19  (used)")
        .says("lacks gfx942 gfx950 gfx1100 gfx1151 gfx1201 gfx1250");
    outcome.says("llc-99 was built without the amdgcn target");
}

#[test]
fn rocm_is_searched() {
    let project = Project::new();
    link(&project, "rocm/llvm/bin/llc", "llc-19");
    let mut command = project.command("doctor");
    Outcome::of(
        command.env("PATH", "").env("GFXCHECK_LLC", "").env("ROCM_PATH", project.path("rocm")),
    )
    .exits(0)
    .says("rocm/llvm/bin/llc");
}

#[test]
fn without_llc_it_says_how_to_get_one() {
    let project = Project::new();
    project.run("run --llc ./absent").exits(2).says("apt install llvm");
    project.run("run --llc true").exits(2).says("not a working llc");
}
