//! Tests that are undefined on purpose say so, and no others do.

use crate::support::Project;

const ON_PURPOSE: &str = "the IR is undefined on purpose";

/// The message for a function of `%p` and `%x` with this body, which must get no verdict.
fn reason(result: &str, body: &str) -> String {
    let ir = format!(
        "@lds = addrspace(3) global i32 poison\ndefine {result} @f(ptr addrspace(1) %p, i32 %x) {{\n{body}\n}}\n"
    );
    let command = "verify f.ll --target gfx900 --denormal ieee --isel sdag --samples 64";
    let outcome = Project::new().write("f.ll", ir).results(command);
    assert_eq!(outcome.statuses(), ["unverified"], "{}", outcome.text);
    outcome.results[0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_placeholder_for_a_pointer_a_condition_or_a_result_is_named_with_its_line() {
    let offset = "%q = getelementptr i32, ptr addrspace(1) poison, i32 %x\n\
                  store i32 %x, ptr addrspace(1) %q\nret void";
    let branch = "br i1 undef, label %a, label %b\na:\nret i32 1\nb:\nret i32 %x";
    for (result, body, deed) in [
        ("void", offset, "line 4 uses a pointer from `poison`"),
        ("void", "store i32 %x, ptr null\nret void", "line 3 uses a pointer from `null`"),
        (
            "amdgpu_kernel void",
            "%y = load i32, ptr addrspace(3) @lds\nstore i32 %y, ptr addrspace(1) %p\nret void",
            "line 4 stores a value from `poison`",
        ),
        ("i32", branch, "line 3 branches on `undef`"),
        ("i32", "%y = add i32 %x, poison\nret i32 %y", "line 4 returns a value from `poison`"),
    ] {
        assert_eq!(reason(result, body), format!("{ON_PURPOSE}: {deed}"));
    }
}

#[test]
fn what_the_text_leaves_undefined_on_every_path_is_named_too() {
    let beyond = "%a = alloca [2 x i32], addrspace(5)\n\
                  %q = getelementptr i32, ptr addrspace(5) %a, i32 2\n\
                  store i32 %x, ptr addrspace(5) %q\nret void";
    let unset = "%a = alloca i32, addrspace(5)\n%y = load i32, ptr addrspace(5) %a\nret i32 %y";
    let shuffled = "%v = insertelement <2 x i32> poison, i32 %x, i32 0\n\
                    %y = extractelement <2 x i32> %v, i32 1\nret i32 %y";
    let unmodelled = "%y = call i32 @llvm.amdgcn.groupstaticsize()\n\
                      store i32 %y, ptr addrspace(1) poison\nret void";
    let update = "%y = atomicrmw add ptr addrspace(3) @lds, i32 %x monotonic\nret void";
    for (result, body, deed) in [
        ("void", beyond, "line 5 accesses a constant offset outside its object"),
        ("i32", unset, "line 5 returns a value from memory that nothing sets"),
        ("i32", shuffled, "line 5 returns a value from `poison`"),
        ("void", "unreachable", "line 3 is `unreachable`, and no path leads to a return"),
        ("void", unmodelled, "line 4 uses a pointer from `poison`"),
        ("amdgpu_kernel void", update, "line 3 updates a value from `poison`"),
    ] {
        assert_eq!(reason(result, body), format!("{ON_PURPOSE}: {deed}"));
    }
}

#[test]
fn a_trap_and_an_endless_loop_are_not_undefined() {
    for body in ["call void @llvm.trap()\nunreachable", "br label %again\nagain:\nbr label %again"]
    {
        assert!(!reason("void", body).contains(ON_PURPOSE), "{body}");
    }
}

#[test]
fn a_vector_that_is_built_up_from_poison_is_not_to_blame() {
    let body = "%slot = alloca i32, addrspace(5)\n\
                %address = ptrtoint ptr addrspace(5) %slot to i32\n\
                %v = insertelement <1 x i32> poison, i32 %address, i32 0\nret <1 x i32> %v";
    assert_eq!(reason("<1 x i32>", body), "the IR permits any result for every input tried");
}

#[test]
fn a_matrix_that_all_lanes_store_to_one_address_is_a_race_on_purpose() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %p) {\n\
        %old = load <4 x float>, ptr addrspace(1) %p\n\
        %e = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 2.0, <4 x float> %old, i32 0, i32 0, i32 0)\n\
        store <4 x float> %e, ptr addrspace(1) %p\nret void\n}\n";
    let command = "verify f.ll --target gfx908 --denormal ieee --isel sdag --samples 64";
    let outcome = Project::new().write("f.ll", ir).results(command);
    assert_eq!(outcome.says("on purpose: line 4 has all lanes").statuses(), ["unverified"]);
}
