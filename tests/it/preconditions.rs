//! No false alarm on IR that is unusual, or that asks for what cannot be had.

use crate::support::{ONE_CELL, Outcome, Project};

fn judged(flags: &str, ir: &str) -> Outcome {
    let project = Project::new();
    project.write("f.ll", format!("; RUN: llc {flags} < %s\n{ir}\n"));
    project.results("verify --run-lines f.ll")
}

#[test]
fn what_the_chip_or_the_convention_lacks_is_unverified() {
    let id = "%i = call i32 @llvm.amdgcn.workitem.id.y()\n ret i32 %i";
    let export = "call void @llvm.amdgcn.exp.f32(i32 12, i32 1, float 1.0, float 1.0, float 1.0, \
                  float 1.0, i1 true, i1 false)\n ret i32 0";
    let agpr = r#"%a = call i32 asm "; def $0", "={a0}"() ret i32 %a"#;
    let wait = "call void @llvm.amdgcn.s.barrier.wait(i16 -1)\n ret i32 0";
    for (chip, head, body, reason) in [
        ("gfx900", "amdgpu_cs i32 @f()", id, "`amdgpu_cs` is not given"),
        ("gfx900", r#"i32 @f() "amdgpu-no-workitem-id-y""#, id, "breaks its own promise"),
        ("gfx942", "amdgpu_ps i32 @f()", export, "the IR asks for `exp"),
        ("gfx900", "i32 @f()", agpr, "the IR asks for `v_accvgpr"),
        ("gfx1200", "i32 @f()", wait, "never signals"),
        ("gfx700", r#"i32 @f() "target-features"="+dpp""#, "ret i32 0", "llc removed it"),
    ] {
        let flags = format!("-mtriple=amdgcn -mcpu={chip}");
        let outcome = judged(&flags, &format!("define {head} {{\n{body}\n}}"));
        assert_eq!(outcome.statuses(), ["unverified"], "{}", outcome.text);
        outcome.says(reason);
    }
}

#[test]
fn unusual_triples_and_features_pass() {
    let shader = "define amdgpu_ps float @f(float inreg %x) {\n ret float %x\n}";
    let group = "define amdgpu_kernel void @f(ptr addrspace(1) %p) {
                   %g = call i32 @llvm.amdgcn.workgroup.id.x()
                   %q = getelementptr i32, ptr addrspace(1) %p, i32 %g
                   store i32 %g, ptr addrspace(1) %q
                   ret void
                 }";
    let sine = "define float @f(float %x) {
                  %y = fmul reassoc float %x, 3.0
                  %r = call reassoc float @llvm.sin.f32(float %y)
                  ret float %r
                }";
    for (flags, ir) in [
        ("-mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900", shader),
        ("-mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 -mattr=+enable-flat-scratch", shader),
        ("-mtriple=amdgcn-amd-amdpal -mcpu=gfx900", &shader.replace("amdgpu_ps", "amdgpu_gfx")),
        ("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -mattr=+architected-sgprs", group),
        ("-mtriple=amdgcn-amd-amdhsa", group),
        ("-mtriple=amdgcn -mcpu=gfx900", sine),
        ("-march=amdgcn -mcpu=gfx900", "define i32 @f() {\n ret i32 s0x5\n}"),
    ] {
        let outcome = judged(flags, ir);
        assert_eq!(outcome.statuses(), ["pass"], "{flags}: {}", outcome.text);
    }
}

#[test]
fn what_the_verifier_rejects_is_an_error_in_its_words() {
    let ir = "define i32 @f(i32 %a) {\n %x = add i32 %y, 1\n %y = add i32 %a, 1\n ret i32 %x\n}\n";
    let debug_info = "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    for (llc, more) in [("22", ""), ("22", debug_info), ("13", ""), ("16", debug_info)] {
        let project = Project::new();
        project.write("f.ll", [ir, more].concat());
        let outcome = project.results(&format!("verify f.ll {ONE_CELL} --llc llc-{llc}"));
        assert_eq!(outcome.says("does not dominate all uses").statuses(), ["error"]);
    }
}
