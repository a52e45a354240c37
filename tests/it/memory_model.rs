//! AMDGPUUsage's code sequences: llc's own code has them, and fails without any part.

use crate::machine_rules::{CHIPS, Compiled, WAITS, exchange, kernel};
use crate::numeric::function;
use crate::support::Project;

/// A function of two global pointers.
fn routine(body: &str) -> String {
    function("i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %v)", body)
}

fn acquiring(scope: &str) -> String {
    routine(&format!(
        "%flag = load atomic i32, ptr addrspace(1) %p {scope} acquire, align 4 / \
         %data = load i32, ptr addrspace(1) %q / %r = add i32 %flag, %data / ret i32 %r"
    ))
}

const AGENT: &str = r#"syncscope("agent")"#;
const WORKGROUP: &str = r#"syncscope("workgroup")"#;

#[test]
fn lds_traffic_is_complete_at_a_barrier() {
    for chip in CHIPS {
        Compiled::new(&exchange(), chip).needs_waits_before("s_barrier", "missing-wait-at-barrier");
    }
}

#[test]
fn a_release_waits_for_what_it_publishes() {
    let publishing = |release: &str| {
        let flag = "%flag = getelementptr i32, ptr addrspace(1) %flags, i32 %i";
        let body = format!("{flag} / store i32 %i, ptr addrspace(1) %own / {release}");
        kernel(", ptr addrspace(1) %flags", &body)
    };
    let store = "store atomic i32 1, ptr addrspace(1) %flag";
    for chip in CHIPS {
        for release in [
            format!("{store} release, align 4"),
            format!("fence syncscope(\"agent\") release / {store} monotonic, align 4"),
            "atomicrmw add ptr addrspace(1) %flag, i32 1 release".to_owned(),
        ] {
            let code = Compiled::new(&publishing(&release), chip);
            let last = r"\w+_(?:store|atomic)_.*\ns_(?:nop|sendmsg|endpgm)";
            let cause = if chip == "gfx942" { "for-write-back" } else { "at-release" };
            let cause = if chip == "gfx1201" && !release.contains("agent") {
                "for-write-back"
            } else {
                cause
            };
            code.needs_waits_before(last, &format!("missing-wait-{cause}"));
        }
        Compiled::new(&publishing(&format!("{store} monotonic, align 4")), chip);
    }
}

#[test]
fn an_acquire_is_complete_before_its_invalidation() {
    let ir = kernel("", "atomicrmw add ptr addrspace(1) %own, i32 1 acquire");
    for chip in CHIPS {
        Compiled::new(&ir, chip).needs_waits_before(r"\w+_(?:wb)?inv", "missing-wait-at-acquire");
    }
}

#[test]
fn an_atomic_has_the_bits_of_its_scope() {
    for (chip, scope, bits, narrower) in [
        ("tahiti", AGENT, " glc", ""),
        ("gfx900", "", " glc", ""),
        ("gfx942", "", "sc0 sc1", "sc1"),
        ("gfx942", AGENT, "sc1", "sc0"),
        ("gfx1030", AGENT, "glc dlc", "glc"),
        ("gfx1100", WORKGROUP, " glc", ""),
        ("gfx1201", AGENT, "SCOPE_DEV", "SCOPE_SE"),
    ] {
        Compiled::new(&acquiring(scope), chip).fails(bits, narrower, "missing-cache-bits");
    }
    Compiled::new(&acquiring(AGENT), "gfx1201").passes("SCOPE_DEV", "SCOPE_SYS");
}

#[test]
fn an_acquire_invalidates_each_cache_from_the_outside_in_before_the_next_load() {
    let cause = "missing-invalidation";
    for chip in CHIPS {
        let code = Compiled::new(&acquiring(""), chip);
        code.fails(r"^\w+_(?:wb)?inv.*\n", "", cause).says("system-scope acquire of IR line 2");
    }
    let code = Compiled::new(&acquiring(AGENT), "gfx1030");
    code.fails(r"(buffer_gl1_inv\n)(buffer_gl0_inv\n)", "$2$1", cause).says("the outer cache");
    code.fails(r"(buffer_gl0_inv\n)(global_load.*\n)", "$2$1", "reordered-access");
    Compiled::new(&acquiring(""), "gfx90a").fails("buffer_invl2", "", cause);
    Compiled::new(&acquiring(""), "gfx942").fails("inv sc0 sc1", "inv sc1", cause);
}

#[test]
fn a_workgroup_needs_invalidations_only_if_it_spans_compute_units() {
    let code = Compiled::new(&exchange(), "gfx1100");
    code.fails("buffer_gl0_inv", "", "missing-invalidation");
    code.passes(r"(?s)buffer_gl0_inv(.*workgroup_processor_mode) 1", "$1 0");
    let split = acquiring(WORKGROUP).replace(") {", r#") "target-features"="+tgsplit" {"#);
    Compiled::new(&split, "gfx90a").fails("buffer_wbinvl1_vol", "", "missing-invalidation");
}

#[test]
fn a_release_writes_back_after_its_stores() {
    let ir = routine(
        "store i32 %v, ptr addrspace(1) %q / store atomic i32 1, ptr addrspace(1) %p release, \
         align 4 / ret i32 0",
    );
    for chip in ["gfx90a", "gfx942", "gfx1201"] {
        let (code, write_back) = (Compiled::new(&ir, chip), r"(?:buffer_wbl2|global_wb).*\n");
        code.fails(write_back, "", "missing-write-back");
        let store_and_more = r"(global_store.*\n)((?:[sv]_.*\n)*)";
        code.fails(&format!("{store_and_more}({write_back})"), "$3$1$2", "missing-write-back");
    }
}

#[test]
fn each_operation_is_held_to_its_own_ordering() {
    let ir = routine(
        "store atomic i32 %v, ptr addrspace(1) %q monotonic, align 4 / \
         store atomic i32 1, ptr addrspace(1) %p release, align 4 / ret i32 0",
    );
    let between = format!(r"(global_store.*\n(?:v_.*\n)*){WAITS}");
    Compiled::new(&ir, "gfx1030").fails(&between, "$1", "missing-wait-at-release");
}

#[test]
fn a_seq_cst_load_waits_for_the_seq_cst_store_before_it() {
    let ir = routine(
        "store atomic i32 %v, ptr addrspace(1) %q seq_cst, align 4 / \
         %r = load atomic i32, ptr addrspace(1) %p seq_cst, align 4 / ret i32 %r",
    );
    for chip in ["gfx900", "gfx1100"] {
        let code = Compiled::new(&ir, chip);
        code.needs_waits_before("global_load", "missing-wait-at-release").says("seq_cst");
    }
}

#[test]
fn a_fence_orders_only_the_memory_that_its_mmra_names() {
    let tagged = |space: &str| {
        let ir = exchange().replace("release", "release, !mmra !0");
        let ir = ir.replace("acquire", "acquire, !mmra !0");
        format!("{ir}\n!0 = !{{!\"amdgpu-synchronize-as\", !\"{space}\"}}\n")
    };
    let local = Compiled::new(&tagged("local"), "gfx1100");
    local.needs_waits_before("s_barrier", "missing-wait-at-barrier");
    Compiled::new(&tagged("global"), "gfx1100").fails("buffer_gl0_inv", "", "missing-invalidation");
}

#[test]
fn an_update_stays_one_atomic_instruction() {
    let ir = kernel("", "atomicrmw xchg ptr addrspace(1) %own, i32 %i monotonic");
    let code = Compiled::new(&ir, "gfx1030");
    code.fails("global_atomic_swap", "global_store_dword", "lost-atomicity");
    let wide = routine(
        "%w = load atomic i64, ptr addrspace(1) %p monotonic, align 8 / \
         %r = trunc i64 %w to i32 / ret i32 %r",
    );
    let whole = r"global_load_dwordx2 v\[0:1\]";
    Compiled::new(&wide, "gfx900").fails(whole, "global_load_dword v0", "lost-atomicity");
}

#[test]
fn volatile_accesses_keep_their_number_and_their_bits() {
    let ir = routine(
        "%a = load volatile i32, ptr addrspace(1) %p / store volatile i32 %v, ptr addrspace(1) %q \
         / ret i32 0",
    );
    let (code, load) = (Compiled::new(&ir, "gfx1100"), format!(r"global_load.*\n{WAITS}"));
    code.fails(&load, "", "volatile-count-changed");
    code.fails(r"global_store.*\n", "$0$0", "volatile-count-changed").says("repeats");
    code.fails("glc dlc", "glc", "missing-cache-bits");
    code.needs_waits_before("s_setpc", "missing-wait-between-volatiles");
}

#[test]
fn a_buffer_intrinsic_keeps_the_policy_that_it_asks_for() {
    let ir = function(
        "i32 @f(ptr addrspace(8) inreg %b, i32 %at)",
        "%r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %b, i32 %at, i32 0, \
         i32 16) / ret i32 %r",
    );
    Compiled::new(&ir, "gfx942").fails(" sc1", "", "missing-cache-bits");
    Compiled::new(&ir, "gfx1201").fails(" scope:SCOPE_DEV", "", "missing-cache-bits");
}

#[test]
fn a_fence_without_its_barrier_to_go_by_is_a_gap() {
    let barrier = "call void @llvm.amdgcn.s.barrier()";
    let project = Project::new();
    project.compiled(&exchange().replace(barrier, &format!("{barrier}\n{barrier}")), "gfx900");
    project.write("f.s", project.read("f.s").replacen("s_barrier", "", 1));
    let outcome = project.results("verify f.ll --asm f.s");
    assert_eq!(outcome.results[0]["gaps"][0]["kind"], "rule-not-checked", "{}", outcome.text);
}

#[test]
fn a_lane_waits_only_for_the_memory_that_its_flat_pointer_reaches() {
    let body = "%a = load volatile i32, ptr %p / %q = getelementptr i32, ptr %p, i32 2 / \
                %b = load volatile i32, ptr %q / ret i32 %a";
    let code = Compiled::new(&function("i32 @f(ptr %p)", body), "gfx90a");
    let first = r"(flat_load.*\n)s_waitcnt vmcnt\(0\)";
    code.fails(first, "${1}s_nop 0", "missing-wait-between-volatiles");
}
