//! The evidence of races and of accesses out of bounds, from kernels as they are written.

use super::*;
use crate::isa::Chip;
use crate::isa::{FloatMode, Flushing};
use crate::languages::ir::Module;
use crate::semantics::interpreter::{InputRole, Setting};

/// The kernel's one argument.
const BUFFER: u64 = 0x10_0000_0000;

struct Zeros;

impl World for Zeros {
    fn argument(&self, _: usize, _: u64, by_lane: &mut [TaggedBits]) {
        by_lane.fill(TaggedBits { bits: BUFFER.into(), input: None });
    }

    fn content(&mut self, _: Address, _: Kind, _: InputRole, _: u32) -> TaggedBits {
        TaggedBits::default()
    }
}

/// Why a launch of four work-items is discarded. The body starts on line 3.
fn failure(body: &str, callees: &str) -> String {
    let module = Module::parse(&format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
         %id = call i32 @llvm.amdgcn.workitem.id.x()
         {body}
         ret void }}
         {callees}"
    ));
    let (f32, others) = (Flushing::NONE, Flushing::NONE);
    let setting = Setting {
        clusters: crate::semantics::cluster::Clusters::Any,
        chip: Chip::named("gfx900").unwrap(),
        wave_size: 64,
        mode: FloatMode { f32, others, ieee_bit: true, clamps_nan: true },
        llvm_major: 22,
        relaxation: Default::default(),
        leniency: Leniency::empty(),
        addresses: &[("g".to_owned(), 0x3_0000_0000)].into_iter().collect(),
        implicit_arguments: 0,
        has_float_dots: false,
        approximates_as_chip: false,
        host: None,
    };
    let program =
        LoweredProgram::lower(&module, &module.functions[0], setting, &Default::default()).unwrap();
    let request = Request {
        launch: Launch::whole([1; 3], [4, 1, 1], 64),
        caller: None,
        windows: &Windows::only_global(),
        strategy: Strategy::default(),
        step_limit: 100,
        work_limit: 1 << 23,
        records_probes: false,
        records_bound_checks: false,
        records_values: false,
        has_aliases: false,
        garbage: None,
    };
    Interpreter::new(&program).run(&request, &mut Zeros).unwrap_err().reason.to_string()
}

#[test]
fn a_race_names_the_first_shared_byte_and_both_accesses() {
    let body = "%own = getelementptr i16, ptr addrspace(1) %p, i32 %id
        store i16 1, ptr addrspace(1) %own
        %all = load i32, ptr addrspace(1) %p";
    assert_eq!(
        failure(body, ""),
        "a data race at global 0x1000000002 between a write by work-item 1 on line 4 \
         and a read by work-item 0 on line 5"
    );
}

#[test]
fn a_race_with_many_readers_names_another_work_item_than_the_writer() {
    let body = "%old = load i32, ptr addrspace(1) %p
        call void @g(ptr addrspace(1) %p)";
    let callee = "define void @g(ptr addrspace(1) %q) {
        %old = atomicrmw add ptr addrspace(1) %q, i32 1 monotonic
        ret void }";
    assert_eq!(
        failure(body, callee),
        "a data race at global 0x1000000000 between a read by work-item 1 on line 3 \
         and an atomic update by work-item 0 on line 7"
    );
}

#[test]
fn an_access_out_of_bounds_has_its_address_its_size_and_its_line() {
    let past_the_end = "%own = getelementptr i16, ptr addrspace(1) @g, i32 %id
        store i16 1, ptr addrspace(1) %own";
    let copy = "call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %p, ptr addrspace(1) @g, \
        i32 8, i1 false)";
    for (body, evidence) in [
        (past_the_end, "a write by work-item 3 on line 4, of size 2 at global 0x300000006"),
        (copy, "a read by work-item 0 on line 3, of size 4 at global 0x300000004"),
        ("store i64 0, ptr null", "a write by work-item 0 on line 3, of size 8 at global 0x0"),
    ] {
        assert_eq!(
            failure(body, "@g = addrspace(1) global [3 x i16] zeroinitializer"),
            format!("an access outside every allocation: {evidence}")
        );
    }
}
