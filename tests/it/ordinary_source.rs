//! OpenCL with its built-ins and HIP with its headers, after `make device-libs`.

use crate::support::{ONE_CELL, Outcome, Project, shared};

const OPENCL: &str = "\
kernel void norm(global float *out, global const float2 *in, uint n) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
    out[i] = sqrt(dot(in[i], in[i]));
}
";

const HIP: &str = "\
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

namespace blas {
template <typename T, int STEP> __global__ void scale(T *y, T a, int n) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * STEP;
  if (i < n) y[i] = a * y[i];
}
template __global__ void scale<float, 1>(float *, float, int);
template __global__ void scale<int, 2>(int *, int, int);
}

__global__ void largest(float *out, const __half *in) {
  float value = __half2float(in[threadIdx.x]);
  for (int step = warpSize / 2; step > 0; step /= 2) value = fmaxf(value, __shfl_xor(value, step));
  if (threadIdx.x % warpSize == 0) out[threadIdx.x / warpSize] = value;
}
";

fn without_rocm(project: &Project, arguments: &str) -> Outcome {
    let mut command = project.command(arguments);
    command.env("XDG_DATA_HOME", project.path("none"));
    Outcome::of(command.env_remove("ROCM_PATH").env_remove("CONDA_PREFIX"))
}

#[test]
fn both_languages_get_a_verdict_on_old_and_new_chips() {
    let project = Project::new();
    project.write("src/k.cl", OPENCL).write("src/k.hip", HIP);
    let outcome = project.results("verify src --target gfx900,gfx1201 --denormal ieee --isel sdag");
    assert_eq!(outcome.exits(0).statuses(), ["pass"; 8]);
    let doctor = project.run("doctor").exits(0).says("amdgcn/bitcode").text;
    assert!(!doctor.contains("not found"), "{doctor}");
}

#[test]
fn what_is_missing_is_named_beside_clangs_own_error() {
    let project = Project::new();
    project.write("k.hip", HIP).write("k.cl", OPENCL);
    let outcome = without_rocm(&project, &format!("verify k.hip {ONE_CELL}")).exits(2);
    outcome.says("'hip/hip_runtime.h' file not found").says("make device-libs");
    without_rocm(&project, &format!("verify k.cl {ONE_CELL} --strict")).says("make device-libs");
    without_rocm(&project, "doctor").says("not found").says("make device-libs");
    let warnings = "#warning noise\n".repeat(20);
    project.write("k.hip", format!("{warnings}{}", HIP.replace("a * y", "typo * y")));
    project.run(&format!("verify k.hip {ONE_CELL}")).exits(2).says("identifier 'typo'");
}

#[test]
fn kernels_go_by_their_names_in_the_source() {
    let project = Project::new();
    let verify = format!("verify k.hip {ONE_CELL} --table --function");
    let all = project.write("k.hip", HIP).results(&format!("{verify} scale")).exits(0);
    assert_eq!(all.column("demangled"), ["blas::scale<float, 1>", "blas::scale<int, 2>"]);
    let one = project.results(&format!("{verify} 'scale<int,2>'")).says("blas::scale<int, 2>");
    assert_eq!(one.column("function"), ["_ZN4blas5scaleIiLi2EEEvPT_S1_i"]);
    project.run(&format!("{verify} largets")).exits(2).says("largest");
}

#[test]
fn the_code_in_a_host_library_is_found_among_that_of_other_files() {
    let project = Project::new();
    let kernel = |name: &str, factor: u32| {
        format!(
            "extern \"C\" int hipLaunchKernel(const void *, long, long, void **, long, void *);\n\
             extern \"C\" __attribute__((global)) void {name}(int *p) {{ *p *= {factor}; }}\n"
        )
    };
    project.write("a.hip", kernel("first", 3)).write("b.hip", kernel("second", 5));
    for (output, flags) in [("plain.so", ""), ("packed.so", "--offload-compress")] {
        project.tool(&format!(
            "clang-22 -O2 -fPIC -shared -nogpuinc -nogpulib -no-hip-rt {flags} \
             --offload-arch=gfx900 --offload-arch=gfx1100 a.hip b.hip -o {output}"
        ));
        let verify = format!("verify a.hip b.hip --asm {output} --strict");
        project.run(&verify).exits(2).says("choose one with --target");
        let outcome = project.results(&format!("{verify} --target gfx1100")).exits(0);
        assert_eq!(outcome.column("function"), ["first", "second"]);
    }
    project.write("b.hip", kernel("second", 7));
    project.run("verify b.hip --asm plain.so --target gfx900").exits(1);
}

#[test]
#[ignore = "needs ../shared"]
fn tritons_parameters_go_by_their_names_in_the_source() {
    let kernel = shared("deployed/triton/softmax_rows.gfx942");
    let verify = format!(
        "verify {kernel}/softmax_rows.llir --asm {kernel}/softmax_rows.amdgcn --workgroup 128 \
         --grid 1 --arg dst_pitch=8 --arg 3=8 --arg width=2 --arg src=0.0,0.0"
    );
    Project::new().run(&verify).exits(0).says("%dst[1]").says("(0.5)");
}
