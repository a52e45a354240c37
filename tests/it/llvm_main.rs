//! The spellings of LLVM's main branch. No such llc is packaged, so the IR and the assembly in
//! `tests/fixtures/llvm-main` are what the code generator in Triton 3.9.0 made of our own kernel.

use crate::support::{Project, files_below, repository};

const FLUSHING: &str = "\
target triple = \"amdgpu9.00-amd-amdhsa\"
define float @f(float %a, i1 %c) #0 {
  %p = fmul float %a, f0x3DCCCCCD
  %r = select i1 %c, float %p, float +qnan
  ret float %r
}
attributes #0 = { denormal_fpenv(float: preservesign) }
";

#[test]
fn newer_ir_is_checked_with_an_older_llc_in_its_own_chip_and_mode() {
    let project = Project::new();
    let outcome = project.write("t.ll", FLUSHING).results("verify t.ll --isel sdag --strict");
    let outcome = outcome.exits(0);
    assert_eq!(
        [outcome.column("target"), outcome.column("denormal")],
        [["gfx900"], ["preserve-sign"]]
    );
    let verify = "verify t.ll --target gfx1100 --denormal ieee --isel sdag --inputs 00400000,1";
    project.run(verify).exits(0).says("0x00066666").says("Rewrote");
}

#[test]
fn a_newer_llc_gets_the_chip_in_the_triple_and_the_newer_attribute() {
    let project = Project::new();
    project.write("t.ll", FLUSHING).script(
        "llc",
        "case \"$*\" in
           *--version*) llc-22 --version; echo '    amdgpu - AMD GPUs' ;;
           *=help*) exec llc-22 \"$@\" ;;
           *) echo \"$@\" > seen; cat >> seen; exit 1 ;;
         esac",
    );
    project.run("verify t.ll --llc ./llc --target gfx90a --denormal preserve-sign-all --isel sdag");
    let seen = project.read("seen");
    assert!(seen.starts_with("-mtriple=amdgpu9.0a-amd-amdhsa "), "{seen}");
    assert!(
        seen.contains("denormal_fpenv(preservesign|preservesign, float: preservesign|"),
        "{seen}"
    );
}

#[test]
fn a_run_line_is_selected_by_the_chip_in_its_triple() {
    let project = Project::new();
    let lines =
        "; RUN: llc -mtriple=amdgpu6.00 --version\n; RUN: llc -mtriple=amdgpu11.00 --version\n";
    let outcome = project.write("t.ll", lines).results("run t.ll --target gfx6").exits(0);
    assert_eq!(outcome.column("target"), ["gfx6"]);
}

#[test]
fn what_triton_leaves_in_its_cache_gets_a_verdict() {
    let project = Project::new();
    for path in files_below(repository("tests/fixtures/llvm-main")) {
        project.write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    let verify = "verify scale.llir --asm scale.amdgcn --strict";
    assert_eq!(project.results(verify).exits(0).column("target"), ["gfx942"]);
    project.edit("scale.amdgcn", "0x3dcccccd", "0x3dccccce").run(verify).exits(1);
}
