//! Faults that show only in a launch as a host makes it, or only for one combination of values.

use std::process::Command;

use crate::numeric::function;
use crate::support::{Outcome, Project, shared};

const CELL: &str = "--target gfx1030 --denormal ieee --isel sdag";
const SEEDS: u64 = 3;

/// It has `%x`, `%group` and their sum `%id`, for workgroups of 256.
pub fn kernel(parameters: &str, body: &str) -> String {
    let ids = "start: / %x = call i32 @llvm.amdgcn.workitem.id.x() / \
        %group = call i32 @llvm.amdgcn.workgroup.id.x() / %first = shl i32 %group, 8 / \
        %id = add i32 %first, %x";
    let signature = format!(
        "amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in{parameters}) \
         \"amdgpu-flat-work-group-size\"=\"1,256\""
    );
    function(&signature, &format!("{ids} / {body} / ret void"))
}

/// The code that llc makes of one text passes against it without a gap. Against the other text it
/// fails, whatever the seed.
fn tells_apart(ir: &str, [right, wrong]: [&str; 2]) -> (Project, Outcome) {
    assert!(ir.contains(right), "{right}");
    let (project, verify) = (Project::new(), format!("verify f.ll --asm f.s {CELL} --strict"));
    project.compiled(ir, "gfx1030").run(&verify).exits(0);
    project.compiled(&ir.replace(right, wrong), "gfx1030").write("f.ll", ir);
    let with_seed = |seed| project.results(&format!("{verify} --seed {seed}"));
    let mut outcomes: Vec<_> = (0..SEEDS).map(with_seed).collect();
    for outcome in &outcomes {
        assert_eq!(outcome.statuses(), ["fail"], "{}", outcome.text);
    }
    (project, outcomes.pop().unwrap())
}

pub const STORE: &str =
    "%to = getelementptr i32, ptr addrspace(1) %out, i32 %id / store i32 %r, ptr addrspace(1) %to";

#[test]
fn high_ids_are_tried() {
    let ir = kernel("", &format!("%a = and i32 %x, 255 / %r = xor i32 %a, %group / {STORE}"));
    tells_apart(&ir, ["%x, 255", "%x, 127"]);
    let ir = kernel("", &format!("%r = and i32 %group, -1 / {STORE}"));
    tells_apart(&ir, ["%group, -1", "%group, 65535"]);
}

#[test]
fn a_failure_at_the_end_of_a_huge_grid_replays_without_the_workgroups_before_it() {
    let body = "%wide = zext i32 %id to i64 / %bytes = shl i64 %wide, 2 / \
        %offset = and i64 %bytes, -1 / \
        %to = getelementptr i8, ptr addrspace(1) %out, i64 %offset / \
        store i32 %id, ptr addrspace(1) %to";
    let (project, outcome) = tells_apart(&kernel("", body), ["%bytes, -1", "%bytes, 4294967295"]);
    let replay = &outcome.results[0]["witness"]["replay"];
    assert_eq!(replay["version"], 2);
    assert!(replay["skipped"][0].as_u64() > Some(1 << 20), "{replay}");
    let mut rerun = Command::new("sh");
    rerun.args(["-c", outcome.column("command")[0]]).current_dir(project.path(""));
    Outcome::of(&mut rerun).exits(1).says("of which the last");
}

#[test]
fn a_loop_that_strides_by_a_workgroup_goes_round() {
    let body = format!(
        "br label %again / again: / %base = phi i32 [0, %start], [%next, %again] / \
         %sum = phi i32 [0, %start], [%r, %again] / %i = add i32 %base, %x / \
         %from = getelementptr i32, ptr addrspace(1) %in, i32 %i / \
         %word = load i32, ptr addrspace(1) %from / %r = add i32 %sum, %word / \
         %next = add i32 %base, 256 / %more = icmp slt i32 %next, %n / \
         br i1 %more, label %again, label %end / end: / {STORE}"
    );
    tells_apart(&kernel(", i32 %n", &body), ["%base, 256", "%base, 512"]);
}

#[test]
fn an_approximation_is_still_compared_after_integers_have_rounded_it() {
    let body = format!(
        "%from = getelementptr float, ptr addrspace(1) %in, i32 %id / \
         %a = load float, ptr addrspace(1) %from / %e = call float @llvm.exp2.f32(float %a) / \
         %bits = bitcast float %e to i32 / %up = add nuw i32 %bits, 32767 / \
         %r = lshr i32 %up, 16 / {STORE}"
    );
    tells_apart(&kernel("", &body), ["llvm.exp2", "llvm.exp"]);
}

#[test]
fn a_lane_that_is_masked_by_its_buffer_offset_is_judged() {
    let body = "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(\
        ptr addrspace(1) %out, i16 0, i64 2147483646, i32 822243328) / \
        %is_inside = icmp slt i32 %id, %n / %bytes = shl i32 %id, 2 / \
        %offset = select i1 %is_inside, i32 %bytes, i32 -2147483648 / \
        call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %id, ptr addrspace(8) %buffer, \
        i32 %offset, i32 0, i32 0)";
    tells_apart(&kernel(", i32 %n", body), ["icmp slt", "icmp sle"]);
}

#[test]
fn a_small_kernel_gets_the_boundaries_of_what_it_loads_in_pairs() {
    let body = "%second = getelementptr i8, ptr addrspace(1) %in, i32 1 / \
        %a = load i8, ptr addrspace(1) %in / %b = load i8, ptr addrspace(1) %second / \
        %n = sext i8 %a to i32 / %d = sext i8 %b to i32 / %r = sdiv i32 %n, %d / \
        store i32 %r, ptr addrspace(1) %out / ret void";
    let signature = "amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in)";
    let project = Project::new();
    project.write("t.ll", function(signature, body));
    for seed in 0..SEEDS {
        project.run(&format!("verify t.ll {CELL} --seed {seed}")).exits(1).says("got: 0xffffff80");
    }
}

#[test]
fn a_quotient_is_aimed_at_a_tie() {
    let project = Project::new();
    let body = "%r = fdiv half %a, %b / ret half %r";
    project.write("t.ll", function("half @f(half %a, half %b)", body));
    for seed in 0..SEEDS {
        // Up to LLVM 19, it is one product with the reciprocal.
        project.run(&format!("verify t.ll {CELL} --seed {seed} --llc llc-19")).exits(1);
        project.run(&format!("verify t.ll {CELL} --seed {seed}")).exits(0);
    }
}

#[test]
fn a_product_with_a_reciprocal_may_miss_a_zero_by_one_denormal() {
    let body = "%p = fdiv arcp double %a, %d / %q = fdiv arcp double %b, %d / \
        store double %p, ptr addrspace(1) %out / ret double %q";
    let project = Project::new();
    project.write(
        "t.ll",
        function("double @f(ptr addrspace(1) %out, double %a, double %b, double %d)", body),
    );
    project.run(&format!("verify t.ll {CELL} --arg b=0x3d --arg d=122.0 --arg a=1.0")).exits(0);
}

#[test]
fn a_workgroup_may_hold_the_values_of_a_large_tile() {
    let body = "%from = getelementptr <4096 x i32>, ptr addrspace(1) %in, i32 %id / \
        %tile = load <4096 x i32>, ptr addrspace(1) %from, align 4 / \
        call void @llvm.amdgcn.s.barrier() / %r = extractelement <4096 x i32> %tile, i32 4000";
    let project = Project::new();
    project.write("t.ll", kernel("", &format!("{body} / {STORE}")));
    let launch = "--grid 1 --workgroup 64 --wave 64 --samples 4";
    project.run(&format!("verify t.ll {CELL} {launch}")).exits(0);
}

#[test]
#[ignore = "needs ../shared"]
fn the_known_faults_of_the_search_are_mended() {
    for script in crate::support::files_below(shared("faults/search")) {
        let mut bash = Command::new("bash");
        Outcome::of(bash.arg(script).env("GFXCHECK", env!("CARGO_BIN_EXE_gfxcheck"))).exits(0);
    }
}
