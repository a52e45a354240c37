# Multiply-adds inside SPIR-V's control flow. Each arm and loop block has one, so a case's count
# holds only if every one of them keeps its shape.
version: 1
route: spirv

rules:
  # v_mad rounds twice and always flushes, so it is a split form that is legal only under flush.
  split_f32:
    - mad where mad_f32 and f32_flushed
    - mul_add

cases:
  - functions: [fused_return_value, fused_return, fused_unreachable]
    shape: fused
    expect: fma
  - functions: [fused_branch, fused_branch_conditional, fused_call, fused_selection, fused_loop,
                fused_kill]
    shape: fused
    expect: 2 fma
  - functions: [fused_switch]
    shape: fused
    expect: 3 fma
  - functions: [split_return_value, split_return, split_unreachable]
    shape: split
    expect: split_f32
  - functions: [split_branch, split_branch_conditional, split_call, split_selection, split_loop,
                split_kill]
    shape: split
    expect: 2 split_f32
  - functions: [split_switch]
    shape: split
    expect: 3 split_f32
