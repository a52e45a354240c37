//! Listings, objects and bundles as users have them, launched as the runtime would.

use crate::support::{INCREMENT, Project};

const GIVEN: &str = "verify f.ll --asm f.s";
const DIFFERENCE: &str = r#"target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %n, i32 %y) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  %d = sub i32 %n, %y
  %r = add i32 %d, %groups
  store i32 %r, ptr addrspace(1) %p
  ret void
}
"#;

#[test]
fn comments_and_blanks_that_the_assembler_takes_are_read() {
    let project = Project::new();
    project.compiled(INCREMENT, "gfx1030").edit(
        "f.s",
        "\tv_add",
        "# one\n/* more,\n to add */\tv_add",
    );
    project.edit("f.s", "\n", " \n").edit("f.s", ",@function", ", @function");
    project.tool("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 f.s -o /dev/null");
    assert_eq!(project.results(GIVEN).statuses(), ["pass"]);
}

#[test]
fn a_kernel_is_held_to_its_metadata_and_descriptor() {
    let swap = [("offset:         8\n", "offset: 12\n"), ("offset:         12\n", "offset: 8\n")];
    for (edits, cause) in [
        (&swap[..], "wrong-value-from-s_sub"),
        (&[("kernarg_size 272", "kernarg_size 12")], "undeclared-arguments"),
        (&[("segment_size: 272", "segment_size: 12")], "wrong-metadata"),
        (&[("offset:         16\n", "offset: 48\n")], "wrong-metadata"),
        (&[("symbol:         f.kd", "symbol: g.kd")], "wrong-metadata"),
    ] {
        let project = Project::new();
        project.compiled(DIFFERENCE, "gfx942").run(GIVEN).exits(0);
        for (from, to) in edits {
            project.edit("f.s", from, to);
        }
        project.tool("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj f.s -o f.o");
        for code in ["f.s", "f.o"] {
            let outcome = project.results(&format!("verify f.ll --asm {code}")).exits(1);
            assert_eq!(outcome.column("cause"), [cause], "{edits:?} {code}");
        }
    }
}

#[test]
fn with_unreadable_metadata_a_kernel_can_fail_but_not_pass() {
    let project = Project::new();
    project.compiled(DIFFERENCE, "gfx942").edit("f.s", ".offset:         8", ".offset: [");
    assert_eq!(project.results(GIVEN).statuses(), ["unverified"]);
    assert_eq!(project.edit("f.s", "s_sub_i32", "s_add_i32").results(GIVEN).statuses(), ["fail"]);
}

#[test]
fn a_descriptor_has_to_lead_to_its_kernel() {
    use object::{Object, ObjectSection};
    let project = Project::new();
    project.write("f.ll", DIFFERENCE).tool("llc-22 -mcpu=gfx942 -filetype=obj f.ll -o f.o");
    project.tool("ld.lld-22 -shared f.o -o f.hsaco").run("verify f.ll --asm f.hsaco").exits(0);
    project.run("verify f.hsaco").exits(2).says("--asm");
    let mut bytes = std::fs::read(project.path("f.hsaco")).unwrap();
    let elf = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*bytes).unwrap();
    let (descriptor, _) = elf.section_by_name(".rodata").unwrap().file_range().unwrap();
    bytes[descriptor as usize + 17] ^= 1;
    let outcome = project.write("f.hsaco", bytes).results("verify f.ll --asm f.hsaco");
    assert_eq!(outcome.column("cause"), ["wrong-entry-point"]);
}

#[test]
fn a_compressed_bundle_is_read_and_its_variants_are_told_apart() {
    let project = Project::new();
    project.write("f.ll", DIFFERENCE).write("other.ll", DIFFERENCE.replace("sub", "xor"));
    project.tool("llc-22 -mcpu=gfx90a -mattr=+xnack -filetype=obj f.ll -o on.o");
    project.tool("llc-22 -mcpu=gfx90a -mattr=-xnack -filetype=obj other.ll -o off.o");
    let [on, off] = ["+", "-"].map(|sign| format!("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack{sign}"));
    for version in [2, 3] {
        project.tool(&format!(
            "env COMPRESSED_BUNDLE_FORMAT_VERSION={version} clang-offload-bundler-22 -type=o \
             -compress -targets=host-x86_64-unknown-linux-gnu,{on},{off} \
             -input=/dev/null -input=on.o -input=off.o -output=f.co"
        ));
        project.run("verify f.ll --asm f.co").exits(2).says("gfx90a:xnack+, gfx90a:xnack-");
        project.run("verify f.ll --asm f.co --mattr +xnack").exits(0);
        project.run("verify f.ll --asm f.co --mattr -xnack").exits(1);
    }
    let bytes = std::fs::read(project.path("f.co")).unwrap();
    assert!(bytes.starts_with(b"CCOB"));
    project.write("f.co", &bytes[..99]).run("verify f.ll --asm f.co").exits(2).says("damaged");
}

#[test]
fn a_projects_matrix_does_not_apply_to_it() {
    let project = Project::new();
    let matrix = "version: 1\ntarget: [gfx942, gfx900]\nisel: [sdag, gisel]\n";
    project.compiled(INCREMENT, "gfx1100").write("gfxcheck.yaml", matrix);
    assert_eq!(project.results(GIVEN).column("target"), ["gfx1100"]);
    project.run(&format!("{GIVEN} --target gfx942")).exits(2);
}

#[test]
fn an_older_assembler_says_only_which_chip_lacks_an_instruction() {
    let with = |ident: u32, instruction: &str| {
        let project = Project::new();
        let end = format!("\ts_setpc_b64 s[30:31]\n\t{instruction}\n");
        project.compiled(INCREMENT, "gfx1201").edit("f.s", "\ts_setpc_b64 s[30:31]\n", &end);
        project.write("f.s", project.read("f.s") + &format!(".ident \"clang version {ident}\"\n"));
        project.results(GIVEN)
    };
    let (one_register, one_bank) = (
        "v_dual_sub_f32 v0, v0, v2 :: v_dual_sub_f32 v1, v1, v2",
        "v_dual_sub_f32 v0, v0, v2 :: v_dual_sub_f32 v1, v1, v6",
    );
    with(22, one_register).exits(0);
    with(22, one_bank).exits(1);
    assert!(with(24, one_bank).exits(0).column("message")[0].contains("is older than"));
    with(24, "v_mac_f32 v0, v1, v2").exits(1);
}
