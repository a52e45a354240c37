//! Branches, calls, and whole kernels as llc compiles them.

use super::*;
use crate::semantics::launch::KERNARG_ADDRESS;
use crate::semantics::memory::Address;

const ALL_INPUTS: KernelInputs =
    KernelInputs { dispatch: true, queue: true, kernarg: true, dispatch_id: true };

#[test]
fn a_wave_that_goes_astray_is_stopped() {
    let stop = |mcpu, code| TestCall::new(mcpu, code).run().err().unwrap();
    assert_eq!(stop("gfx900", ".L0: / s_branch .L0"), Stop::StepLimit);
    for (mcpu, code, fault) in [
        ("gfx900", "s_trap 2", MachineFault::Trap),
        ("gfx900", "s_endpgm", MachineFault::NoReturn),
        ("gfx900", "s_mov_b32 s30, 0", MachineFault::WildJump),
        ("gfx1201", "s_barrier_wait -1", MachineFault::UnsignalledBarrier),
    ] {
        assert!(matches!(stop(mcpu, code), Stop::Fault { what, .. } if what == fault), "{code}");
    }
}

/// Each work-item leaves its ID in LDS, reads that of its mirror image, and passes it through a
/// call with a stack, a constant table and a divergent loop.
const KERNEL: &str = r#"
@shared = addrspace(3) global [100 x i32] poison
@table = internal addrspace(4) constant [4 x i32] [i32 1000, i32 2000, i32 3000, i32 4000]

define internal i32 @sum(i32 %n) noinline {
entry:
  %slot = alloca i32, addrspace(5)
  %low = and i32 %n, 3
  %entry.at = getelementptr i32, ptr addrspace(4) @table, i32 %low
  %start = load i32, ptr addrspace(4) %entry.at
  store volatile i32 %start, ptr addrspace(5) %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load volatile i32, ptr addrspace(5) %slot
  %new = add i32 %old, %i
  store volatile i32 %new, ptr addrspace(5) %slot
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %low
  br i1 %again, label %loop, label %done
done:
  %result = add i32 %new, %n
  ret i32 %result
}

define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %own = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 99, %id
  %other = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
  %n = load i32, ptr addrspace(3) %other
  %value = call i32 @sum(i32 %n)
  %first = mul i32 %group, 100
  %index = add i32 %first, %id
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}"#;

#[test]
fn a_kernel_runs_from_its_descriptor() {
    const OUT: u64 = 0x7_0000_0000;
    let expected = (0..200).map(|index| 99 - index % 100);
    let expected: Vec<u128> =
        expected.map(|n| n + [1000, 2001, 3003, 4006][n as usize % 4]).collect();
    for mcpu in ["tahiti", "gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"] {
        let (triple, offset) =
            if mcpu == "tahiti" { ("amdgcn", 36) } else { ("amdgcn--amdhsa", 0) };
        let mut call = TestCall::of_listing(mcpu, compiled(triple, mcpu, KERNEL));
        call.memory.preset(Address::global(KERNARG_ADDRESS + offset), &OUT.to_le_bytes());
        let launch = Launch::whole([2, 1, 1], [100, 1, 1], call.wave_size);
        assert_eq!(
            call.start(launch, EntryPoint::Kernel { inputs: ALL_INPUTS, only: None }).err(),
            None,
            "{mcpu}"
        );
        let found = (0..200).map(|index| call.memory.number(Address::global(OUT + 4 * index), 4));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{mcpu}");
    }
}

#[test]
fn the_bare_triple_declares_sizes_that_are_rounded_up() {
    let ir = "@lds = addrspace(3) global [5200 x i8] poison
        define amdgpu_kernel void @f() {
          %slot = alloca [2000 x i8], addrspace(5)
          store volatile i8 1, ptr addrspace(5) %slot
          store volatile i8 1, ptr addrspace(3) @lds
          ret void
        }";
    for (mcpu, lds_bytes) in [("tahiti", 5376), ("gfx1030", 5632), ("gfx1201", 5632)] {
        let program = TestCall::of_listing(mcpu, compiled("amdgcn", mcpu, ir)).program();
        let descriptor = program.descriptor().unwrap();
        assert_eq!(descriptor.lds_bytes, lds_bytes, "{mcpu}");
        assert!((2000..2033).contains(&descriptor.scratch_bytes), "{mcpu}");
    }
}
