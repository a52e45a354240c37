//! Shaders: their inputs, their kills and their helper lanes.

use crate::support::{Outcome, Project};

/// In the configuration of one RUN line with these flags.
fn by_run_line(flags: &str, ir: &str) -> Outcome {
    let test = format!("; RUN: llc {flags} < %s\n{ir}");
    Project::new().write("f.ll", test).results("verify f.ll --run-lines --samples 128")
}

#[test]
fn under_pal_each_pixel_shader_gets_only_the_inputs_that_it_uses() {
    let shader = |name, result| {
        format!(
            "define amdgpu_ps float @{name}(float %a, float %b, float %c) {{\n\
             %r = fsub float {result}\nret float %r\n}}\n"
        )
    };
    let ir = shader("outer", "%a, %c") + &shader("last", "%c, %b");
    assert_eq!(by_run_line("-mtriple=amdgcn--amdpal -mcpu=gfx900", &ir).statuses(), ["pass"; 2]);
}

#[test]
fn a_pal_kernel_that_is_told_to_skip_invalidations_passes_without_them() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %in, ptr addrspace(1) %out) {\n\
              %x = load atomic i32, ptr addrspace(1) %in acquire, align 4\n\
              store i32 %x, ptr addrspace(1) %out\nret void\n}\n";
    let flags = "-mtriple=amdgcn--amdpal -mcpu=gfx700 -amdgcn-skip-cache-invalidations";
    assert_eq!(by_run_line(flags, ir).statuses(), ["pass"]);
}

#[test]
fn lanes_that_all_store_to_one_place_are_judged_one_at_a_time() {
    let ir = "define amdgpu_ps void @f(ptr addrspace(1) inreg %p, float %x) {\n\
              store float %x, ptr addrspace(1) %p\nret void\n}\n";
    let outcome = by_run_line("-mtriple=amdgcn -mcpu=gfx900", ir);
    assert_eq!(outcome.statuses(), ["pass"]);
    assert!(outcome.results[0]["coverage"]["inputs_useful"].as_u64().unwrap() >= 4);
}
