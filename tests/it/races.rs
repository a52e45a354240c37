//! Races that only the code has, accesses that overtake each other, and pointers that alias.

use crate::machine_rules::{CHIPS, Compiled, kernel};
use crate::numeric::function;
use crate::support::{Project, shared};

const BARRIER: &str = r#"fence syncscope("workgroup") release / call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire"#;
const ANY_BARRIER: &str = r"s_barrier(?:_signal -1\n(?:.*\n)*?s_barrier_wait -1)?\n";

/// Each work-item takes the word of one in the first wave, which is also the first to run.
fn broadcast(memory: &str, pointer: &str) -> String {
    let body = format!(
        "%to = getelementptr i32, {memory} {pointer}, i32 %i / store i32 %i, {memory} %to / \
         {BARRIER} / %j = and i32 %i, 7 / %from = getelementptr i32, {memory} {pointer}, i32 %j / \
         %word = load i32, {memory} %from / store i32 %word, ptr addrspace(1) %own"
    );
    "@tile = addrspace(3) global [1024 x i32] poison\n".to_owned()
        + &kernel(", ptr addrspace(1) noalias %buffer", &body)
}

#[test]
fn a_lost_barrier_is_a_race_although_every_value_is_right() {
    for chip in CHIPS {
        let code = Compiled::new(&broadcast("ptr addrspace(3)", "@tile"), chip);
        code.fails(ANY_BARRIER, "", "data-race").says("races at local").says("`, then `ds_");
        let code = Compiled::new(&broadcast("ptr addrspace(1)", "%buffer"), chip);
        code.fails(ANY_BARRIER, "", "data-race").says("races at global");
    }
}

#[test]
fn a_store_after_the_signal_is_not_ordered_by_that_barrier() {
    let code = Compiled::new(&broadcast("ptr addrspace(3)", "@tile"), "gfx1201");
    code.fails(r"(?s)(ds_store[^\n]*\n.*?)(s_barrier_signal -1\n)", "$2$1", "data-race");
}

#[test]
fn waves_may_store_the_same_value_and_share_a_word_by_bytes() {
    let body = format!(
        "store i32 7, ptr addrspace(1) %same / %k = mul i32 %i, 33 / %j = and i32 %k, 1023 / \
         %to = getelementptr i8, ptr addrspace(1) %out, i32 %j / %b = trunc i32 %i to i8 / \
         store i8 %b, ptr addrspace(1) %to / {BARRIER}"
    );
    Compiled::new(&kernel(", ptr addrspace(1) noalias %same", &body), "gfx1100");
}

#[test]
fn a_wave_barrier_orders_the_lanes_of_its_wave_and_no_others() {
    let barrier = "call void @llvm.amdgcn.wave.barrier()";
    let ir = broadcast("ptr addrspace(3)", "@tile")
        .replace("call void @llvm.amdgcn.s.barrier()", barrier);
    let again = format!("{barrier}\nstore i32 0, ptr addrspace(3) %to\nret void");
    for (size, status) in [(32, "pass"), (64, "unverified")] {
        let flags = format!("--target gfx1100 --denormal ieee --isel sdag --workgroup {size}");
        let project = Project::new();
        project.write("t.ll", ir.replace("ret void", &again));
        assert_eq!(project.results(&format!("verify t.ll {flags}")).statuses(), [status]);
    }
}

/// Each workgroup leaves a word, and the last to arrive reads the first one's.
fn last_workgroup(release: &str, acquire: &str) -> String {
    let body = format!(
        "start: / %g = call i32 @llvm.amdgcn.workgroup.id.x() / \
         %part = getelementptr i32, ptr addrspace(1) %parts, i32 %g / \
         store i32 %v, ptr addrspace(1) %part / {release} / \
         %n = atomicrmw add ptr addrspace(1) %count, i32 1 monotonic / {acquire} / \
         %is_last = icmp eq i32 %n, 2 / br i1 %is_last, label %last, label %end / \
         last: / %first = load i32, ptr addrspace(1) %parts / \
         store i32 %first, ptr addrspace(1) %out / store i32 0, ptr addrspace(1) %count / \
         br label %end / end: / ret void"
    );
    let pointers = ["parts", "count", "out"].map(|it| format!("ptr addrspace(1) %{it}")).join(", ");
    function(&format!("amdgpu_kernel void @f({pointers}, i32 %v)"), &body)
}

#[test]
fn a_release_and_an_acquire_order_two_workgroups_if_their_scopes_hold_both() {
    let narrow = r#"fence syncscope("workgroup") release"#;
    for (release, status) in [("fence release", "pass"), (narrow, "unverified")] {
        let project = Project::new();
        let outcome = project.write("t.ll", last_workgroup(release, "fence acquire")).results(
            "verify t.ll --target gfx1100 --denormal ieee --isel sdag --grid 3 --workgroup 1 \
             --arg count=0",
        );
        assert_eq!(outcome.statuses(), [status], "{}", outcome.text);
        assert_eq!(outcome.text.contains("a data race"), status != "pass");
    }
}

/// Copies a word, with a store between its load and its own store.
fn copy_past_a_store(attribute: &str, [of_store, of_load]: [&str; 2]) -> String {
    let body = format!(
        "store i32 %v, ptr addrspace(1) %p{of_store} / \
         %at = getelementptr i32, ptr addrspace(1) %q, i32 5 / \
         %r = load i32, ptr addrspace(1) %at{of_load} / ret i32 %r"
    );
    let signature = format!("i32 @f(ptr addrspace(1) {attribute} %p, ptr addrspace(1) %q, i32 %v)");
    function(&signature, &body)
        + r#"
        !0 = !{!"root"}
        !1 = !{!"int", !0, i64 0}
        !2 = !{!"long", !0, i64 0}
        !3 = !{!1, !1, i64 0}
        !4 = !{!2, !2, i64 0}
        !5 = distinct !{!5}
        !6 = distinct !{!6, !5}
        !7 = !{!6}"#
}

#[test]
fn a_load_passes_a_store_only_if_the_ir_keeps_their_pointers_apart() {
    let both = r"(?s)(?:global_(?:load|store)[^\n]*\n(?:s_nop 0\n)?){2}.*?s_setpc";
    let swapped = "global_load_dword v5, v[2:3], off offset:20\n\
                   global_store_dword v[0:1], v4, off\n\
                   s_waitcnt vmcnt(0)\nv_mov_b32 v0, v5\ns_setpc";
    let code =
        |attribute, metadata| Compiled::new(&copy_past_a_store(attribute, metadata), "gfx900");
    for metadata in [["", ""], [", !tbaa !3", ", !tbaa !3"]] {
        code("", metadata).fails(both, swapped, "wrong-value-from-load");
    }
    code("noalias", ["", ""]).passes(both, swapped);
    for metadata in [
        [", !tbaa !3", ", !tbaa !4"],
        [", !alias.scope !7", ", !noalias !7"],
        ["", ", !invariant.load !{}"],
    ] {
        code("", metadata).passes(both, swapped);
    }
}

#[test]
fn a_scalar_load_does_not_see_an_earlier_store() {
    let ir = function(
        "amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %out)",
        "store i32 1, ptr addrspace(1) %p / %r = load i32, ptr addrspace(1) %q / \
         store i32 %r, ptr addrspace(1) %out / ret void",
    );
    let scalar =
        "s_waitcnt vmcnt(0)\ns_load_dword s0, $2, 0x0\ns_waitcnt lgkmcnt(0)\nv_mov_b32 $1, s0";
    let load = r"global_load_dword (v\d), v\d, (s\[\d:\d\])";
    Compiled::new(&ir, "gfx900").fails(load, scalar, "stale-scalar-load");
}

#[test]
#[ignore = "needs ../shared"]
fn each_deleted_barrier_of_a_deployed_kernel_is_caught() {
    let read = |name: &str| std::fs::read_to_string(shared(&format!("deployed/{name}"))).unwrap();
    let list = |name| serde_json::from_str::<Vec<serde_json::Value>>(&read(name)).unwrap();
    let (rows, mut mutants) = (list("index.json"), list("mutants.json"));
    // One chip is enough here.
    mutants.retain(|it| it["kind"] == "barrier" && it["target"] == "gfx1100");
    assert!(!mutants.is_empty());
    for mutant in mutants {
        let is_its =
            |row: &&serde_json::Value| ["name", "target"].iter().all(|&it| row[it] == mutant[it]);
        let [ir, listing] =
            ["ir", "asm"].map(|it| read(rows.iter().find(is_its).unwrap()[it].as_str().unwrap()));
        let mut lines: Vec<_> = listing.lines().collect();
        lines.remove(mutant["line"].as_u64().unwrap() as usize - 1);
        let project = Project::new();
        project.write("t.ll", ir).write("t.s", lines.join("\n"));
        let kernel = rows.iter().find(is_its).unwrap()["kernel"].as_str().unwrap();
        let outcome = project.results(&format!("verify t.ll --asm t.s --function {kernel}"));
        assert_eq!(outcome.statuses(), ["fail"], "{mutant}");
    }
}

#[test]
fn an_inbounds_offset_into_an_aperture_is_poison() {
    let ir = function(
        "ptr @f(i64 %a)",
        "%p = inttoptr i64 %a to ptr / %r = getelementptr inbounds i8, ptr %p, i32 4 / ret ptr %r",
    );
    let project = Project::new();
    project.compiled(&ir.replace("i32 4", "i32 8"), "gfx900").write("f.ll", &ir);
    let with = |a: &str| project.results(&format!("verify f.ll --asm f.s --arg a={a}"));
    assert_eq!(with("0x0ffffffefffffffc").statuses(), ["fail"]);
    assert_eq!(with("0x0ffffffffffffffc").statuses(), ["unverified"]);
}

#[test]
fn a_race_of_a_store_with_atomics_in_the_ir_is_not_blamed_on_the_code() {
    let body = "store i32 %i, ptr addrspace(1) %own / \
                %old = atomicrmw or ptr addrspace(1) %flag, i32 0 monotonic";
    Compiled::new(&kernel(", ptr addrspace(1) %flag", body), "gfx900");
}
