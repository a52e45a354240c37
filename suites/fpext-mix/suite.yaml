# Multiply-adds that mix halves with f32, which the mix instructions do without conversions. Rules
# come from the hardware's facts; where LLVM does something else, known-deviations.yaml says so.
version: 1

conditions:
  # v_mad rounds twice and always flushes, so it can stand for a multiply and an add only under flush.
  f32_mad_is_legal: mad_f32 and f32_flushed
  f16_mad_is_legal: mad_f16 and f16_flushed
  # v_mac_f32 is the shortest encoding until v_fmac_f32 equals it.
  f32_mad_is_best: f32_mad_is_legal and not fmac_f32
  f32_fusing_pays: f32_mad_is_legal or full_rate_fma_f32
  mad_mix_is_legal: mad_mix and f32_flushed
  # The manuals leave open which mode governs the f16 inputs of a mix instruction. A multiply of
  # halves moves into one only where f32 is flushed anyway.
  halves_multiply_in_mix: (mad_mix or fma_mix) and f32_flushed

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
  mix:
    - mad_mix where mad_mix
    - fma_mix
  # An f32 multiply-add with a widened operand takes the mix instruction that rounds as it must.
  fused_mixed:
    - fma_mix where fma_mix
    - fma
  split_mixed:
    - mad_mix where mad_mix_is_legal
    - split_f32
  either_mixed:
    - fma_mix where fma_mix
    - mad_mix where mad_mix_is_legal
    - either_f32

cases:
  - functions: [add, add_commuted, sub, sub_commuted, neg_inside_sub, neg_outside_sub]
    shape: either
    expect:
      - either_f32 where not f16_math
      - mix where halves_multiply_in_mix
      - mul_add
  # v_mad_mix rounds twice, so it is a split form. Whether its roundings are the right ones is
  # for the numeric check to say.
  - functions: [add_strict, add_commuted_strict, sub_strict, sub_commuted_strict,
                neg_inside_sub_strict, neg_outside_sub_strict]
    shape: split
    expect:
      - mad_mix where mad_mix_is_legal
      - mul_add

  # No instruction mixes anything with f64.
  - functions: [add_f16_to_f64, add_f32_to_f64]
    shape: either
    expect: mul_add
  - functions: [add_f16_to_f64_strict, add_f32_to_f64_strict]
    shape: split
    expect: mul_add

  # A chain is regrouped where that lets its product of halves fuse too.
  - functions: [outer_fmuladd_add, outer_fmuladd_add_commuted, outer_pair_add,
                outer_fmuladd_sub, outer_fmuladd_sub_commuted]
    shape: either
    expect:
      - 2 either_f32 where not f16_math and f32_fusing_pays
      - either_f32 + mix where halves_multiply_in_mix
      - either_mixed + mul + add
  - functions: [outer_fma_add, outer_fma_add_commuted]
    shape: either
    expect:
      - 2 either_f32 where not f16_math and f32_fusing_pays
      - either_f32 + mix where halves_multiply_in_mix
      - fused_mixed + mul + add
  - functions: [inner_fmuladd_add_commuted, inner_fmuladd_sub, inner_fmuladd_sub_commuted]
    shape: either
    expect:
      - 2 either_f32 where not f16_math and f32_fusing_pays
      - 2 mix where halves_multiply_in_mix
      - either_f16 + mul + add
  - functions: [inner_fma_add, inner_fma_add_commuted]
    shape: either
    expect:
      - 2 either_f32 where not f16_math and f32_fusing_pays
      - 2 mix where halves_multiply_in_mix
      - fma + mul + add

  # Without reassoc, a chain keeps its grouping.
  - functions: [outer_fmuladd_add_strict, outer_fmuladd_add_commuted_strict,
                outer_fmuladd_sub_strict, outer_fmuladd_sub_commuted_strict]
    shape: either
    expect: either_mixed + mul + add
  - functions: [outer_pair_add_strict]
    shape: split
    expect: split_mixed + mul + add
  - functions: [outer_fma_add_strict, outer_fma_add_commuted_strict]
    shape: fused
    expect: fused_mixed + mul + add
  - functions: [inner_fmuladd_add_commuted_strict, inner_fmuladd_sub_strict, inner_fmuladd_sub_commuted_strict]
    shape: either
    expect: either_f16 + mul + add
  - functions: [inner_fma_add_strict, inner_fma_add_commuted_strict]
    shape: fused
    expect: fma + mul + add

  - functions: [unnarrowed_fma, low_fma, high_fma]
    shape: fused
    expect: fused_mixed
  - functions: [unnarrowed_fmuladd, low_fmuladd, high_fmuladd]
    shape: either
    expect: either_mixed
  - functions: [unnarrowed_split, low_split, high_split]
    shape: split
    expect: split_mixed
