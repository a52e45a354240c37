//! A customer's files as they arrive: source, bitcode and code objects, with their own launch.

use crate::support::{MULTIPLY_ADD, ONE_CELL, Project, tool_output};

/// It needs `-DSCALE`.
pub const AXPY: &str = "\
kernel void axpy(global float *restrict y, global const float *restrict x, float a, uint n) {
  uint i = __builtin_amdgcn_workitem_id_x();
  if (i < n)
    y[i] = a * x[i] + y[i] * SCALE;
}
";

const HIP: &str = "\
extern \"C\" __attribute__((global)) void twice(int *data) {
  data[__builtin_amdgcn_workitem_id_x()] *= 2;
}
";

fn compiled(project: &Project, flags: &str, output: &str) {
    let [source, output] = ["k.cl", output].map(|it| project.path(it).display().to_string());
    let flags = format!("-target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -DSCALE=1 {flags}");
    let arguments: Vec<_> = flags.split(' ').chain([&source, "-o", &output]).collect();
    tool_output("clang-22", &arguments, "");
}

#[test]
fn source_is_compiled_for_each_chip() {
    let project = Project::new();
    project.write("src/k.cl", AXPY).write("src/k.hip", HIP);
    let cells = "--target gfx1100 --denormal ieee --isel sdag --opt-level 0,2 --wave 64";
    let outcome = project.results(&format!("verify src -DSCALE=2 {cells} --strict")).exits(0);
    assert_eq!(outcome.says("ieee O0").column("function"), ["axpy", "axpy", "twice", "twice"]);
    project.run(&format!("verify src/k.cl {ONE_CELL}")).exits(2).says("SCALE");
}

#[test]
fn bitcode_and_a_code_object_are_verified_and_a_changed_object_fails() {
    let project = Project::new();
    project.write("k.cl", AXPY);
    compiled(&project, "-O2 -c -emit-llvm", "k.bc");
    compiled(&project, "-O2", "k.hsaco");
    for inputs in ["k.bc --isel sdag", "k.bc --asm k.hsaco", "k.cl -DSCALE=1 --asm k.hsaco"] {
        let outcome = project.results(&format!("verify {inputs} --strict")).exits(0);
        assert_eq!(outcome.column("target")[0], "gfx1100");
    }
    project.run("verify k.cl -DSCALE=2 --asm k.hsaco").exits(1).says("at: %");
}

#[test]
fn a_launch_is_replayed_with_its_values_shown() {
    let project = Project::new();
    let x: Vec<u8> = [1.5_f32, 2.5].iter().flat_map(|it| it.to_le_bytes()).collect();
    project.write("k.cl", AXPY).write("x.bin", x).write("t.ll", MULTIPLY_ADD);
    let launch = "--arg a=2 --arg n=2 --arg x=@x.bin --arg y=10,20 --grid 1 --workgroup 64";
    let replay = format!("verify k.cl -DSCALE=1 {ONE_CELL} {launch}");
    project.run(&replay).exits(0).says("(13.0)").says("(25.0)");
    project.run(&replay.replace("a=2", "b=2")).exits(2).says("no parameter `b`");
    for inputs in ["1.5,-2.0,inf", "3fc00000,c0000000,7f800000"] {
        project.run(&format!("verify t.ll {ONE_CELL} --inputs {inputs}")).exits(0).says("(inf)");
    }
}

#[test]
fn an_exhaustive_search_finds_the_one_wrong_input() {
    let project = Project::new();
    let hash = "define i32 @f(i18 %a) {\n  %w = zext i18 %a to i32\n  \
                %r = mul i32 %w, 40503\n  ret i32 %r\n}\n";
    let verify = format!("verify t.ll {ONE_CELL} --exhaustive");
    let outcome = project.write("t.ll", hash).results(&verify).exits(0);
    assert_eq!(outcome.results[0]["samples"], 1 << 18);
    let product = 200_003_u32.wrapping_mul(40503);
    let spoil =
        format!("v_xor_b32 v1, {product:#x}, v0\\nv_min_u32 v1, 1, v1\\nv_mul_lo_u32 v0, v0, v1");
    project.miscompiling_llc(&format!("s/s_setpc.*/{spoil}\\n&/"));
    project.run(&format!("{verify} --llc ./llc")).exits(1).says("(200003)");
}

#[test]
fn a_known_bug_is_named_and_a_baseline_excuses_only_what_it_lists() {
    let project = Project::new();
    let narrowed = "define half @g(float %a, float %b) {\n  %p = fmul float %a, %b\n  \
                    %h = fptrunc float %p to half\n  ret half %h\n}\n";
    let verify = "verify t.ll --target gfx1030 --denormal ieee --isel sdag";
    project.write("t.ll", [narrowed, MULTIPLY_ADD].concat());
    project.run(&format!("{verify} --json base.json")).exits(1).says("looks like the known dev");
    let gated = format!("{verify} --baseline base.json");
    assert_eq!(project.results(&gated).exits(0).statuses(), ["known", "pass"]);
    project.miscompiling_llc("s/v_fma_f32 v0, v0/v_fma_f32 v0, -v0/");
    let outcome = project.results(&format!("{gated} --llc ./llc")).exits(1);
    assert_eq!(outcome.statuses(), ["known", "fail"]);
    assert!(outcome.results[1]["deviation"].is_null());
}

#[test]
fn hip_may_be_in_a_cu_file() {
    let project = Project::new();
    project.write("k/a.cu", HIP);
    let outcome = project.results("verify k --target gfx900 --denormal ieee --isel sdag");
    assert_eq!(outcome.statuses(), ["pass"]);
}

#[test]
fn a_buffer_is_filled_by_its_own_type_however_it_is_loaded() {
    let source = "kernel void bits(global int *o, global float *a) { o[0] = as_int(a[0]); }
                  kernel void pair(global float2 *o, global float2 *a) { o[0] = a[0]; }
                  kernel void word(global int *o, global uchar4 *a) { o[0] = as_int(a[0]); }
                  typedef struct { float x, y; } P;
                  kernel void copy(global P *o, global P *a) { o[0] = a[0]; }\n";
    let project = Project::new();
    let run = |function: &str, values: &str| {
        project.write("k.cl", source).run(&format!(
            "verify k.cl --target gfx900 --denormal ieee --isel sdag --grid 1 --workgroup 1 \
             --function {function} --arg a={values}"
        ))
    };
    run("bits", "3").exits(0).says("%o[0] = 0x40400000");
    run("pair", "1.0,2.0").exits(0).says("0x40000000");
    run("word", "1,2,3,4").exits(0).says("%o[0] = 0x04030201");
    run("copy", "1.0,2.0").exits(2).says("does not tell their type");
}
