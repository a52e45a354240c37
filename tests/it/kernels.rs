//! Whole kernels: memory, launches, what a failing one shows, and the limits of a run.

use std::process::Command;

use serde_json::Value;

use crate::inputs::measurement_input;
use crate::numeric::{function, verify_assembly};
use crate::support::{Outcome, Project, shared, tool_output};

const CELL: &str = "--target gfx900 --denormal ieee --isel sdag";

/// Reverses each block of 64 words through local memory, and adds them to a total.
const REVERSE: &str = r#"
@tile = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @reverse(ptr addrspace(1) %out, ptr addrspace(1) %in,
                                   ptr addrspace(1) %total, i32 %n) #0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 6
  %i = add i32 %first, %x
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %word = load i32, ptr addrspace(1) %from
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %x
  store i32 %word, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %is_inside = icmp ult i32 %i, %n
  br i1 %is_inside, label %write, label %end
write:
  %mirror = sub i32 63, %x
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %mirror
  %mirrored = load i32, ptr addrspace(3) %other
  %scaled = call i32 @scale(i32 %mirrored)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %scaled, ptr addrspace(1) %to
  atomicrmw add ptr addrspace(1) %total, i32 %scaled monotonic
  br label %end
end:
  ret void
}

define internal i32 @scale(i32 %a) noinline {
  %r = mul i32 %a, 1234567
  ret i32 %r
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
"#;

const COPY: &str = "
define amdgpu_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %x
  %value = load float, ptr addrspace(1) %from
  %doubled = fadd float %value, %value
  %to = getelementptr float, ptr addrspace(1) %out, i32 %x
  store float %doubled, ptr addrspace(1) %to
  ret void
}
";

fn miscompiled(ir: &str, edit: &str) -> (Project, Outcome) {
    let project = Project::new();
    project.write("t.ll", ir).miscompiling_llc(edit);
    let outcome = project.results(&format!("verify t.ll --llc ./llc {CELL}")).exits(1);
    (project, outcome)
}

#[test]
fn a_kernel_with_local_memory_a_call_and_an_atomic_passes_everywhere() {
    let project = Project::new();
    project.write("t.ll", REVERSE);
    project.run("verify t.ll --target all,hawaii,gfx950 --denormal ieee --strict").exits(0);
    project.fake_llc("exec llc-22 -O0 \"$@\"");
    project.run("verify t.ll --llc ./llc --target gfx900,gfx1100 --isel sdag --strict").exits(0);
}

#[test]
fn a_failing_kernel_names_the_element_and_replays() {
    let (project, outcome) = miscompiled(COPY, "s/v_add_f32/v_mul_f32/");
    let outcome = outcome.says("at: %out[").says("by work-item (").says("memory: %in[");
    let result = &outcome.results[0];
    assert_eq!(result["cause"], "wrong-value-from-v_mul");
    assert_eq!(result["witness"]["replay"]["memory"].as_array().unwrap().len(), 1, "it is shrunk");
    let replay = |command: &str| {
        Outcome::of(Command::new("sh").args(["-c", command]).current_dir(project.path("")))
    };
    let command = outcome.column("command")[0];
    replay(command).exits(1).says(result["witness"]["got"].as_str().unwrap());
    project.fake_llc("exec llc-22 \"$@\"");
    replay(command).exits(0);
}

#[test]
fn the_trace_holds_only_what_the_value_depends_on() {
    let (_, outcome) = miscompiled(REVERSE, "s/0x12d687/0x12d688/");
    let trace = outcome.results[0]["trace"].to_string();
    assert!(trace.contains("0x12d688") && trace.contains("ds_read"), "{trace}");
    assert!(!trace.contains("s_waitcnt") && !trace.contains("s_cbranch"), "{trace}");
}

#[test]
fn every_byte_that_either_side_writes_is_compared() {
    let causes = [
        ("/global_store/d", "missing-store"),
        ("s/(.*global_store.*)/\\1\\n\\1 offset:4000/", "stray-store"),
        ("s/global_store_dword/global_store_short/", "wrong-value-from-v_add"),
    ];
    for (edit, cause) in causes {
        assert_eq!(miscompiled(COPY, edit).1.column("cause"), [cause]);
    }
}

#[test]
fn failures_with_one_cause_read_as_one() {
    let three = ["a", "b", "c"].map(|name| COPY.replace("@copy", &format!("@{name}"))).concat();
    let (_, outcome) = miscompiled(&three, "s/v_add_f32/v_mul_f32/");
    assert_eq!(outcome.text.matches("permitted:").count(), 1, "{}", outcome.text);
    outcome.says("3  wrong-value-from-v_mul");
}

#[test]
fn endless_loops_wild_addresses_and_huge_objects_end_in_a_verdict() {
    let copy = function("i32 @f(i32 %a)", "ret i32 %a");
    let spinning = verify_assembly(&copy, ".Lagain: / s_branch .Lagain", "--target gfx900");
    assert_eq!(spinning.exits(1).column("cause"), ["endless-loop"]);
    let limits = [
        ("br label %again / again: / br label %again", "the step limit"),
        ("%p = alloca [1000000000 x i32], addrspace(5) / ret i32 %a", "the memory limit"),
        (
            "%p = alloca i32, addrspace(5) / store i32 %a, ptr addrspace(5) %p / \
             %i = or i32 %a, 8 / %q = getelementptr i32, ptr addrspace(5) %p, i32 %i / \
             %r = load i32, ptr addrspace(5) %q / ret i32 %r",
            "outside every allocation",
        ),
    ];
    for (body, reason) in limits {
        verify_assembly(&function("i32 @f(i32 %a)", body), "", "--target gfx900")
            .exits(2)
            .says(reason);
    }
}

#[test]
fn a_slow_kernel_gets_the_same_launches_on_any_number_of_cores() {
    let body = "start: / %x = call i32 @llvm.amdgcn.workitem.id.x() / br label %again / again: / \
        %i = phi i32 [0, %start], [%next, %again] / %h = phi i32 [%x, %start], [%mixed, %again] / \
        %product = mul i32 %h, %a / %mixed = xor i32 %product, %i / %next = add i32 %i, 1 / \
        %is_done = icmp eq i32 %next, 2000 / br i1 %is_done, label %end, label %again / end: / \
        %to = getelementptr i32, ptr addrspace(1) %out, i32 %x / \
        store i32 %mixed, ptr addrspace(1) %to / ret void";
    let project = Project::new();
    project.write("t.ll", function("amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %a)", body));
    let [alone, shared] = [1, 3].map(|jobs| {
        let verify = format!("verify t.ll {CELL} --no-cache --grid 1 --workgroup 256 -j{jobs}");
        project.results(&verify).exits(0).results[0]["coverage"].clone()
    });
    assert!(alone["inputs_useful"].as_u64() >= Some(8), "{alone}");
    assert_eq!(alone, shared);
}

/// Compiles the OpenCL and HIP sources to IR in the project, and gives the paths.
pub fn vendors_kernels(project: &Project, chip: &str) -> [String; 3] {
    let opencl = format!("-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu={chip}");
    let hip =
        format!("-x hip --cuda-device-only --offload-arch={chip} --no-gpu-bundle-output -nogpuinc");
    [("blas.cl", &opencl), ("differs.cl", &opencl), ("layers.hip", &hip)].map(|(file, flags)| {
        let (source, name) = (measurement_input("kernels").join(file), format!("{chip}/{file}.ll"));
        let common = ["-nogpulib", "-O2", "-S", "-emit-llvm", "-o-", source.to_str().unwrap()];
        let arguments: Vec<_> = flags.split(' ').chain(common).collect();
        project.write(&name, tool_output("clang-22", &arguments, ""));
        project.path(&name).to_str().unwrap().to_owned()
    })
}

#[test]
#[ignore = "needs ../shared"]
fn vendors_kernels_pass_with_no_hint_about_their_arguments() {
    let project = Project::new();
    for chip in ["gfx900", "gfx1030", "gfx1100", "gfx942"] {
        let files =
            vendors_kernels(&project, chip).join(" ") + " " + &shared("kernels/may-contract.ll");
        let outcome =
            project.results(&format!("verify {files} --target {chip} --denormal ieee --isel sdag"));
        // clang also emits a copy of each OpenCL kernel that nothing calls.
        let is_kernel =
            |result: &&Value| !result["function"].as_str().unwrap().starts_with("__clang");
        for result in outcome.results.iter().filter(is_kernel) {
            // llc really gets `(half)(a * b)` wrong wherever it has v_fma_mixlo_f16.
            if result["function"] == "scale_narrow" && chip != "gfx900" {
                assert!(result["trace"].to_string().contains("v_fma_mixlo_f16"), "{result}");
            } else {
                assert_eq!(result["status"], "pass", "{result}");
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn reported_wrong_code_fails_where_it_is_wrong_and_passes_where_it_is_right() {
    let cases: Vec<Value> =
        serde_json::from_str(&std::fs::read_to_string(shared("wrong-code/cases.json")).unwrap())
            .unwrap();
    let project = Project::new();
    for case in &cases {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let verify = |cell: &Value, flags: &str| {
            let [target, denormal, isel] =
                ["target", "denormal", "isel"].map(|key| text(&cell[key]));
            let file = shared(&format!("wrong-code/{}.ll", text(&case["name"])));
            project.results(&format!(
                "verify {file} --llc llc-{} --target {target} \
                 --denormal {denormal} --isel {isel} {flags}",
                cell["llc"]
            ))
        };
        if case["got"].is_null() {
            continue;
        }
        for seed in 0..3 {
            assert_eq!(
                verify(&case["wrong"], &format!("--seed {seed}")).statuses(),
                ["fail"],
                "{case}"
            );
        }
        let inputs: Vec<_> = case["inputs"].as_array().unwrap().iter().map(text).collect();
        let replayed = verify(&case["wrong"], &format!("--inputs {}", inputs.join(",")));
        assert_eq!(replayed.results[0]["witness"]["got"], format!("0x{}", text(&case["got"])));
        if !case["right"].is_null() {
            assert_eq!(verify(&case["right"], "").statuses(), ["pass"], "{case}");
        }
    }
}
