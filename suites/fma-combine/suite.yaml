# A multiply that feeds an add or a subtract, in each type. Rules come from the hardware's facts;
# where LLVM does something else, known-deviations.yaml says so.
version: 1

conditions:
  # v_mad rounds twice and always flushes, so it can stand for a multiply and an add only under flush.
  f32_mad_is_legal: mad_f32 and f32_flushed
  f16_mad_is_legal: mad_f16 and f16_flushed
  # v_mac_f32 is the shortest encoding until v_fmac_f32 equals it.
  f32_mad_is_best: f32_mad_is_legal and not fmac_f32
  f32_fusing_pays: f32_mad_is_legal or full_rate_fma_f32

rules:
  split_f32:
    - mad where f32_mad_is_legal
    - mul_add
  either_f32:
    - mad where f32_mad_is_best
    - fma where full_rate_fma_f32
    - mul_add
  # A chip without 16-bit math computes halves as f32.
  either_f16:
    - either_f32 where not f16_math
    - mad where f16_mad_is_legal
    - fma
  # Computed as f32, the product still has to be rounded to half, which no v_mad_f32 does.
  split_f16:
    - mad where f16_mad_is_legal
    - mul_add
  # Both multiplies of a chain fuse where fusing pays. Elsewhere only the given fma remains.
  chain_f32:
    - 2 either_f32 where f32_fusing_pays
    - fma + mul + add
  either_v2f16:
    - pk_fma where packed_f16
    - 2 either_f16
  fused_v2f16:
    - pk_fma where packed_f16
    - 2 fma
  either_v2f32:
    - pk_fma where packed_f32
    - 2 either_f32
  fused_v2f32:
    - pk_fma where packed_f32
    - 2 fma

cases:
  - functions: [fma_f64, fma_f32, fma_f16]
    shape: fused
    expect: fma
  - functions: [chain_kept_f64, chain_kept_f32, chain_kept_f16]
    shape: fused
    expect: fma + mul + add

  # Every chip has v_fma_f64, and none has a two-rounding f64 instruction.
  - functions: [split_f64]
    shape: split
    expect: mul_add
  - functions: [fmuladd_f64, add_f64, add_commuted_f64, sub_f64, sub_commuted_f64, neg_sub_f64, axpy_f64]
    shape: either
    expect: fma
  - functions: [add_twice_f64, sub_twice_f64, sub_commuted_twice_f64, neg_sub_twice_f64,
                neg_sub_and_sub_f64, chain_sub_f64, chain_sub_commuted_f64, add_v2f64]
    shape: either
    expect: 2 fma
  - functions: [fma_v2f64]
    shape: fused
    expect: 2 fma

  - functions: [split_f32, axpy_split_f32]
    shape: split
    expect: split_f32
  - functions: [fmuladd_f32, add_f32, add_commuted_f32, sub_f32, sub_commuted_f32, neg_sub_f32, axpy_f32]
    shape: either
    expect: either_f32
  - functions: [add_twice_f32, sub_twice_f32, sub_commuted_twice_f32, neg_sub_twice_f32, neg_sub_and_sub_f32]
    shape: either
    expect: 2 either_f32
  - functions: [chain_sub_f32, chain_sub_commuted_f32]
    shape: either
    expect: chain_f32

  - functions: [split_f16]
    shape: split
    expect: split_f16
  - functions: [fmuladd_f16, add_f16, add_commuted_f16, sub_f16, sub_commuted_f16, neg_sub_f16]
    shape: either
    expect: either_f16
  - functions: [add_twice_f16, sub_twice_f16, sub_commuted_twice_f16, neg_sub_twice_f16, neg_sub_and_sub_f16]
    shape: either
    expect: 2 either_f16
  - functions: [chain_sub_f16, chain_sub_commuted_f16]
    shape: either
    expect:
      - chain_f32 where not f16_math
      - 2 either_f16

  - functions: [fma_v2f16]
    shape: fused
    expect: fused_v2f16
  - functions: [fma_v4f16]
    shape: fused
    expect: 2 fused_v2f16
  - functions: [fmuladd_v2f16, add_v2f16]
    shape: either
    expect: either_v2f16
  - functions: [add_v4f16]
    shape: either
    expect: 2 either_v2f16
  # There is no packed mad, and a packed multiply and add are one mul_add.
  - functions: [split_v2f16]
    shape: split
    expect:
      - mul_add where packed_f16
      - 2 split_f16

  - functions: [fma_v2f32]
    shape: fused
    expect: fused_v2f32
  - functions: [fma_v4f32]
    shape: fused
    expect: 2 fused_v2f32
  - functions: [add_v2f32]
    shape: either
    expect: either_v2f32
  - functions: [add_v4f32]
    shape: either
    expect: 2 either_v2f32
  - functions: [split_v2f32]
    shape: split
    expect:
      - mul_add where packed_f32
      - 2 split_f32
