//! `launch`: a kernel on a user's data, its own faults, and what `verify` and `explain` say of them.

use regex::Regex;
use serde_json::Value;

use crate::html::text_after;
use crate::support::{Outcome, Project, repository, shared};

const SCALE: &str = "\
kernel void scale(global float *y, global const float *x, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i];
}
";
const SCALE_LAUNCH: &str =
    "launch k.cl --target gfx1100 --grid 2 --workgroup 4 --arg a=2 --arg n=6";

const WARP_SUM: &str = "\
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void sum(global int *out, global const int *x) {
  local volatile int part[64];
  int i = get_local_id(0);
  part[i] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  part[i] += part[(i + 1) % 64];
  part[i] += part[(i + 2) % 64];
  out[get_global_id(0)] = part[i];
}
";

const WITHOUT_LIBRARIES: &str = "\
#define get_local_id(axis) __builtin_amdgcn_workitem_id_x()
#define get_global_id(axis) (4 * __builtin_amdgcn_workgroup_id_x() + get_local_id(axis))
#define barrier(flags) \\
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, \"workgroup\"), __builtin_amdgcn_s_barrier())
";

/// As NumPy writes it.
pub fn npy(dtype: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    let start = b"\x93NUMPY\x01\x00\x76\x00".iter().copied();
    start.chain(format!("{header:117}\n").into_bytes()).chain(data).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    npy("<f4", &format!("{},", values.len()), values.iter().flat_map(|it| it.to_le_bytes()))
}

fn scaling() -> Project {
    let project = Project::new().sharing_cache();
    project.write("k.cl", SCALE).write("x.npy", floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    project
}

/// With what it wrote as JSON.
pub fn launched(project: &Project, command: &str) -> (Outcome, Value) {
    (project.run(&format!("{command} --json launch.json")), project.json("launch.json"))
}

pub fn kinds_and_lines(faults: &Value) -> Vec<(String, u64)> {
    let faults = faults.as_array().into_iter().flatten();
    faults.map(|it| (it["kind"].as_str().unwrap().into(), it["line"].as_u64().unwrap())).collect()
}

/// A kernel of the fixtures, with the flags above it and the faults that its lines admit.
pub struct MarkedKernel {
    pub name: String,
    pub flags: String,
    pub faults: Vec<(String, u64)>,
}

pub fn marked_kernels(source: &str) -> Vec<MarkedKernel> {
    let (name, mark) =
        (Regex::new(r"void (\w+)").unwrap(), Regex::new(r"; // ([a-z-]+)$").unwrap());
    let (lines, mut kernels) = (Vec::from_iter(source.lines()), Vec::new());
    for (number, pair) in (1..).zip(lines.windows(2)) {
        if let Some(flags) = pair[0].strip_prefix("// --") {
            let (name, flags) =
                (name.captures(pair[1]).unwrap()[1].to_owned(), format!("--{flags}"));
            kernels.push(MarkedKernel { name, flags, faults: Vec::new() });
        } else if let Some(found) = mark.captures(pair[0]) {
            kernels.last_mut().unwrap().faults.push((found[1].to_owned(), number));
        }
    }
    kernels
}

fn each_kernel_has_just_its_marked_faults(file: &str, target: &str) {
    let (project, path) = (Project::new(), repository("tests/fixtures/launch").join(file));
    let source = std::fs::read_to_string(path).unwrap();
    let kernels = marked_kernels(&source);
    assert!(kernels.len() > 10);
    project.write(file, &source);
    for MarkedKernel { name, flags, faults } in kernels {
        let (outcome, json) = launched(
            &project,
            &format!("launch {file} --function {name} --target {target} {flags}"),
        );
        assert_eq!(kinds_and_lines(&json["faults"]), faults, "{}", outcome.text);
        let answer = if faults.is_empty() { "permitted" } else { "kernel-fault" };
        assert!(
            json["answer"] == answer && json["not_checked"] == Value::Array(Vec::new()),
            "{}",
            outcome.text
        );
        outcome.exits(i32::from(!faults.is_empty()));
    }
}

#[test]
fn opencl_kernels_have_just_their_marked_faults() {
    each_kernel_has_just_its_marked_faults("faults.cl", "gfx1100");
}

#[test]
fn hip_kernels_have_just_their_marked_faults() {
    each_kernel_has_just_its_marked_faults("faults.hip", "gfx942");
}

#[test]
fn a_swap_loop_that_starts_plainly_is_no_fault_but_leaves_the_rules_unchecked() {
    let project = Project::new();
    project.write("faults.hip", include_str!("../fixtures/launch/faults.hip"));
    let launch = "launch faults.hip --function starts_a_swap_loop_plainly --target gfx942 \
                  --grid 2 --workgroup 128 --arg largest=f32[1]=0 --arg x=f32[256]=1,3,2";
    project.run(launch).exits(0).says("legal").says("The machine's rules were not checked");
}

#[test]
fn a_buffer_is_saved_as_numpy_would_and_compared_with_its_reference() {
    let (project, doubled) = (scaling(), [2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
    let launch = format!("{SCALE_LAUNCH} --arg x=@x.npy --arg y=f32[6]");
    project.run(&format!("{launch} --save y=y.npy --save x=x.bin")).exits(0).says("legal");
    assert_eq!(std::fs::read(project.path("y.npy")).unwrap(), floats(&doubled));
    assert_eq!(std::fs::read(project.path("x.bin")).unwrap().len(), 24);
    project.run(&format!("{launch} --expect y=y.npy")).exits(0).says("all 6 elements are within");
    project.write("near.npy", floats(&[2.0, 4.0, 6.0, 8.000_003, 10.5, 12.0]));
    let (outcome, json) = launched(&project, &format!("{launch} --expect y=near.npy"));
    outcome.exits(1).says("y[4] is 10.0, against 10.5").says("y[3] is 8.0").says("3 ulps apart");
    assert_eq!(
        (&json["answer"], &json["expected"][0]["mismatches"]),
        (&"permitted".into(), &1.into())
    );
    project.run(&format!("{launch} --expect y=near.npy --rtol 0.05")).exits(0);
    let partly = launch.replace("n=6", "n=5");
    project
        .run(&format!("{partly} --expect y=y.npy --save y=z.npy"))
        .exits(1)
        .says("y[5] is unset")
        .says("set 1 of its 6");
}

#[test]
fn bad_input_gets_a_message_that_names_its_cause() {
    let (project, whole) = (scaling(), floats(&[1.0; 6]));
    project.write("cut.npy", &whole[..whole.len() - 2]).write("text.npy", "1, 2, 3");
    project.write("doubles.npy", npy("<f8", "6,", [0; 48])).write("short.npy", floats(&[1.0]));
    for (flags, words) in [
        ("--arg x=@cut.npy", "cut.npy: error: the header says f32[6], which takes 24 bytes"),
        ("--arg x=@text.npy", "no .npy file"),
        ("--arg x=@doubles.npy", "`x` is given f64 elements, but the kernel takes f32"),
        ("--arg x=@absent.npy", "cannot read"),
        ("", "--arg is missing for `x` (a buffer"),
        ("--arg z=1", "no parameter `z`"),
        ("--arg x=f32[6] --arg 1=1", "given twice"),
        ("--arg x=f33[6]", "no type `f33`"),
        ("--arg x=f32[2000000000]", "4 GiB"),
        ("--arg x=@x.npy --dynamic-lds 70000", "65536"),
        ("--arg x=@x.npy --expect y=short.npy", "has 1 f32 element, but `y` is f32[6]"),
        ("--arg x=@x.npy --save y=x.npy", "would overwrite this input"),
        ("--arg x=@x.npy --save y=k.cl", "would overwrite this input"),
        ("--arg x=@x.npy --save n=n.npy", "no buffer `n`"),
        ("--arg x=@x.npy --target gfx900", "one cell"),
    ] {
        project.run(&format!("{SCALE_LAUNCH} --arg y=f32[6] {flags}")).exits(2).says(words);
    }
    for (sizes, words) in [
        ("--grid 1 --workgroup 2048", "limit is 1024"),
        ("--grid 20000000 --workgroup 1", "limit is 16777216"),
        ("--grid 16000000 --workgroup 256", "limit is 1073741824"),
        ("--grid 0 --workgroup 1", "at least 1"),
        ("--grid 1 --workgroup 512", "1 to 256 work-items"),
        ("--grid 1", "--workgroup"),
    ] {
        project.run(&format!("launch k.cl --target gfx900 {sizes}")).exits(2).says(words);
    }
}

#[test]
fn wrong_code_is_blamed_on_the_compiler_in_whichever_workgroup_it_shows() {
    let project = scaling();
    // The two differ only where x is negative, which it is in the third of four workgroups.
    project.miscompiling_llc(
        r"s/v_mul_f32_e32 (v[0-9]+), (s[0-9]+), (v[0-9]+)/v_mul_f32_e64 \1, \2, |\3|/",
    );
    let launch = "launch k.cl --llc ./llc --target gfx900 --grid 4 --workgroup 2 --arg a=2 --arg n=8 --arg y=f32[8]";
    project.run(&format!("{launch} --arg x=1,2,3,4,5,6,7,8")).exits(0).says("legal");
    let (outcome, json) = launched(&project, &format!("{launch} --arg x=1,2,3,4,5,-6,7,8"));
    outcome
        .exits(1)
        .says("The compiler is wrong")
        .says("%y[5], by work-item (1, 0, 0) of workgroup (2, 0, 0)");
    assert_eq!(json["answer"], "wrong-code");
}

#[test]
fn a_code_object_alone_gives_its_values_and_the_faults_that_need_no_ir() {
    let project = scaling();
    project.write("k.cl", format!("{WITHOUT_LIBRARIES}{SCALE}{WARP_SUM}"));
    let clang = "clang-22 -x cl -target amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 -nogpulib";
    project.tool(&format!("{clang} k.cl -o k.hsaco")).tool(&format!("{clang} k.cl -S -o k.s"));
    let launch =
        "launch k.hsaco --function scale --grid 2 --workgroup 4 --arg 1=@x.npy --arg 2=2 --arg 3=6";
    project
        .run(&format!("{launch} --arg 0=f32[6] --save 0=y.npy"))
        .exits(0)
        .says("Without IR")
        .says("Unverified");
    assert_eq!(
        std::fs::read(project.path("y.npy")).unwrap(),
        floats(&[2.0, 4.0, 6.0, 8.0, 10.0, 12.0])
    );
    project
        .run(&format!("{launch} --arg 0=f32[5]"))
        .exits(1)
        .says("`0[5]` is out of bounds")
        .says("global_store_b32");
    let racing =
        "launch k.hsaco --function sum --grid 1 --workgroup 64 --arg 0=i32[64] --arg 1=i32[64]=1";
    project.run(racing).exits(1).says("FAULT race").says("ds_");
    project.write("k.s", project.read("k.s").replace("s_waitcnt vmcnt(0)", ""));
    project
        .run(&format!("{} --arg 0=f32[6]", launch.replace("hsaco", "s")))
        .exits(1)
        .says("WRONG CODE");
}

#[test]
fn the_results_do_not_depend_on_the_number_of_threads() {
    let project = Project::new();
    project.write(
        "k.cl",
        "kernel void k(global uint *order, global uint *next) {\n  \
        if (get_global_id(0) % 97 == 0) order[atomic_inc(next)] = get_global_id(0);\n}\n",
    );
    let launch =
        "launch k.cl --target gfx942 --grid 485 --workgroup 8 --arg order=u32[40] --arg next=0";
    let expected = npy("<u4", "40,", (0..40_u32).flat_map(|it| (97 * it).to_le_bytes()));
    for threads in [1, 3] {
        project.run(&format!("{launch} -j {threads} --save order=order.npy")).exits(0);
        assert_eq!(std::fs::read(project.path("order.npy")).unwrap(), expected);
    }
}

#[test]
fn a_function_that_nothing_defines_stops_the_launch() {
    let project = Project::new();
    project.write("k.cl", "float f(float);\nkernel void k(global float *y) { *y = f(1); }\n");
    let launch = "launch k.cl --target gfx900 --grid 1 --workgroup 1 --arg y=f32[1] --save y=y.npy";
    project.run(launch).exits(2).says("nothing defines (`f`)");
    assert!(!project.path("y.npy").exists());
}

#[test]
fn verify_names_a_race_with_the_launch_that_shows_it_and_fails_only_if_that_is_pinned() {
    let project = Project::new();
    project.write("k.cl", WARP_SUM);
    let verify = "verify k.cl --target gfx1100 --denormal ieee --isel sdag";
    let outcome = project.run(&format!("{verify} --json out.json --html page.html"));
    assert_ne!(outcome.code, 1, "{}", outcome.text);
    outcome.says("race at k.cl:8");
    let page =
        text_after(&project, "[...document.querySelectorAll('.cause button')].pop().click()");
    assert!(page.contains("race at k.cl:8") && page.contains(" launch k.cl"), "{page}");
    let fault = project.json("out.json")["results"][0]["faults"][0].clone();
    let mut shell = std::process::Command::new("sh");
    shell.arg("-c").arg(fault["command"].as_str().unwrap()).current_dir(project.path("."));
    Outcome::of(shell.env("GFXCHECK_CACHE_DIR", project.path(".cache")))
        .exits(1)
        .says("FAULT race at k.cl:8");
    project.run(&format!("{verify} --grid 1")).exits(1).says("the kernel itself is at fault");
}

#[test]
fn a_race_that_only_some_data_causes_fails_no_pinned_launch() {
    let project = Project::new();
    project.write("k.cl", "kernel void k(global int *y, global const int *to) {\n  y[to[get_global_id(0)]] += 1;\n}\n");
    let outcome = project
        .run("verify k.cl --target gfx900 --denormal ieee --isel sdag --grid 1 --workgroup 256");
    assert_ne!(outcome.code, 1, "{}", outcome.text);
}

#[test]
fn the_manuals_ticket_has_this_answer() {
    let (project, read) =
        (Project::new(), |path| std::fs::read_to_string(repository(path)).unwrap());
    let (manual, kernel) = (read("docs/launch.md"), read("examples/row_max.cl"));
    let shown = manual.split("\n\n").find(|it| it.starts_with("FAULT")).unwrap();
    assert!(manual.contains(&kernel));
    let launch = "launch row_max.cl --grid 64 --workgroup 128 --arg rows=f32[64000]=1,3,2 \
        --arg width=1000 --arg largest=f32[64]";
    project
        .write("row_max.cl", &kernel)
        .run(&format!("{launch} --target gfx1100"))
        .exits(1)
        .says(shown);
    project
        .run("explain row_max.cl --target gfx942,gfx1100")
        .says("because the kernel itself races");
    let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
    project.edit("row_max.cl", "step /= 2)", &format!("step /= 2) {{ {barrier}"));
    project.edit("row_max.cl", "+ step]);", "+ step]); }");
    project.run(&format!("{launch} --target gfx1100")).exits(0);
}

#[test]
fn explain_says_that_two_chips_differ_because_the_kernel_races() {
    let project = Project::new();
    project.write("k.cl", WARP_SUM);
    let outcome = project.run("explain k.cl --target gfx942,gfx1100").exits(0);
    outcome
        .says(": faulty")
        .says("they differ because the kernel itself races")
        .says("assumes waves of 64 lanes");
}

/// Each with its file and its chip.
pub fn faulty_cases() -> Vec<(String, String, MarkedKernel)> {
    let folder = shared("deployed/faulty");
    let cases = std::fs::read_to_string(format!("{folder}/cases.json")).unwrap();
    let cases = serde_json::from_str::<Vec<Value>>(&cases).unwrap().into_iter().map(|case| {
        let text = |field: &str| case[field].as_str().unwrap().to_owned();
        let mut flags = format!("--grid {} --workgroup {}", text("grid"), text("workgroup"));
        for (name, value) in case["args"].as_object().unwrap() {
            let buffer = || {
                format!("{}[{}]=1,2,3,4,5,6,7", value["dtype"].as_str().unwrap(), value["length"])
            };
            flags += &format!(" --arg {name}={}", value.as_str().map_or_else(buffer, Into::into));
        }
        let faults = vec![(text("kind"), case["line"].as_u64().unwrap())];
        (
            format!("{folder}/{}", text("file")),
            text("target"),
            MarkedKernel { name: text("kernel"), flags, faults },
        )
    });
    cases.collect()
}

#[test]
#[ignore = "needs ../shared"]
fn each_faulty_kernel_gives_its_kind_and_line_and_its_twin_is_clean() {
    let project = Project::new();
    for (file, target, MarkedKernel { name, flags, faults }) in faulty_cases() {
        let launch = format!("launch {file} --target {target} {flags} --function {name}");
        assert_eq!(kinds_and_lines(&launched(&project, &launch).1["faults"]), faults);
        project.run(&format!("{launch}_mended")).exits(0).says("legal");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_deployed_kernel_is_clean_in_its_own_launch() {
    let (project, folder) = (Project::new().sharing_cache(), shared("deployed"));
    let rows = std::fs::read_to_string(format!("{folder}/index.json")).unwrap();
    let missing = Regex::new(r"`([\w.]+)` \(a buffer, such as @FILE or (\w+)").unwrap();
    for row in serde_json::from_str::<Vec<Value>>(&rows).unwrap() {
        let text = |field: &str| row[field].as_str().unwrap();
        let code = match row["source"].as_str() {
            Some(source) => format!("{folder}/{source}"),
            None => format!("{folder}/{} --asm {folder}/{}", text("ir"), text("asm")),
        };
        let flags = row["launch"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let (kernel, target, flags) =
            (text("kernel"), text("target"), Vec::from_iter(flags).join(" "));
        let mut launch = format!("launch {code} --function {kernel} --target {target} {flags}");
        // The rows leave out the buffers that hold only data, and the message lists those.
        for buffer in missing.captures_iter(&project.run(&launch).text) {
            launch += &format!(" --arg {}={}[65536]=1,2,3,4,5,6,7", &buffer[1], &buffer[2]);
        }
        project.run(&launch).exits(0).says("These results are legal");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn tritons_softmax_and_gemm_match_their_references() {
    let (project, mut rng) = (Project::new(), fastrand::Rng::with_seed(0));
    let launch = |kernel: &str, flags: &str| {
        let files = shared(&format!("deployed/triton/{kernel}.gfx942")) + "/" + kernel;
        project
            .run(&format!("launch {files}.llir --asm {files}.amdgcn {flags}"))
            .exits(0)
            .says("CLOSE");
    };
    let logits = Vec::from_iter((0..5 * 208).map(|_| 8.0 * rng.f32()));
    let softmax = logits.chunks(208).flat_map(|row| {
        let sum: f64 = row.iter().map(|&it| f64::from(it).exp()).sum();
        row.iter().map(move |&it| (f64::from(it).exp() / sum) as f32)
    });
    project.write("x.npy", floats(&logits)).write("softmax.npy", floats(&Vec::from_iter(softmax)));
    let pitches = "--arg dst_pitch=208 --arg src_pitch=208 --arg width=208";
    launch(
        "softmax_rows",
        &format!(
            "--grid 5 --arg dst=f32[5,208] --arg src=@x.npy {pitches} --expect dst=softmax.npy"
        ),
    );
    let (a, b) = (
        |index: usize| [1.0, -2.0, 0.5][index % 3],
        |index: usize| [3.0, 1.0, -1.0, 0.25, 2.0][index % 5],
    );
    let product =
        (0..64 * 64).map(|at| (0..64).map(|k| a(at / 64 * 64 + k) * b(k * 64 + at % 64)).sum());
    project.write("product.npy", floats(&Vec::from_iter(product)));
    let sizes =
        ["m", "n", "k", "lda", "ldb", "ldc"].map(|name| format!("--arg {name}=64")).join(" ");
    let buffers = "--arg c=f16[64,64] --arg a=f16[4096]=1,-2,0.5 --arg b=f16[4096]=3,1,-1,0.25,2";
    launch("gemm_f16", &format!("--grid 2 {sizes} {buffers} --expect c=product.npy"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_users_of_two_reports_are_told_what_is_wrong() {
    let project = Project::new();
    for (name, target, words) in [
        ("user-reads-unset-lds", "gfx942", "nothing has set `base["),
        ("user-reuses-slot-without-barrier", "gfx1100", "two work-items access `factor`"),
    ] {
        let file = shared(&format!("reports/{name}.ll"));
        project
            .run(&format!("verify {file} --target {target} --denormal ieee --isel sdag"))
            .says(words)
            .says(" launch ");
    }
}
