# A front end resolves llvm.intr.fmuladd as fused or as split, and the choice has to survive
# lowering. Every function is a case in both shapes. Each of its multiply-adds follows the rule that
# is named after its shape and type; a longer vector counts as pairs.
version: 1
route: fmuladd

rules:
  fused_f16: fma
  fused_f32: fma
  fused_f64: fma
  # v_mad rounds twice and always flushes, so it is a split form that is legal only under flush.
  split_f16:
    - mad where mad_f16 and f16_flushed
    - mul_add
  split_f32:
    - mad where mad_f32 and f32_flushed
    - mul_add
  split_f64: mul_add
  # For pairs that carry `contract` of their own.
  either_f32:
    - mad where mad_f32 and f32_flushed and not fmac_f32
    - fma where full_rate_fma_f32
    - mul_add
  either_f64: fma

  fused_v2f16:
    - pk_fma where packed_f16
    - 2 fma
  split_v2f16:
    - mul_add where packed_f16
    - 2 split_f16
  fused_v2f32:
    - pk_fma where packed_f32
    - 2 fma
  split_v2f32:
    - mul_add where packed_f32
    - 2 split_f32
  fused_v2f64: 2 fma
  split_v2f64: 2 mul_add
