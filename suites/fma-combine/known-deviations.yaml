# Where released LLVM departs from this suite.
# `make docs` writes each entry, with the comment directly above it, to docs/known-deviations.md.
version: 1

deviations:
  - id: gfx6-half-product-not-rounded
    certainty: certain
    reason: >-
      Wrong code. Without 16-bit math, SelectionDAG computes halves as f32 and drops the conversion
      between the multiply and the add, so the product is never rounded to half.
    seen:
      - { llvm: 13-22, cases: split_f16, where: sdag and not f16_math and f32_flushed, finds: mad }
      - { llvm: 13-22, cases: split_v2f16, where: sdag and not f16_math and f32_flushed, finds: 2 mad }
      - llvm: 13-22
        cases: [split_f16, split_v2f16, chain_*_f16]
        where: sdag and not f16_math
        explained_by: [half-rounding-skipped]
      - llvm: 13-22
        cases: [split_f16, split_v2f16, chain_*_f16]
        where: sdag and not f16_math and f16_flushed
        explained_by: [half-not-flushed]

  - id: gfx6-half-fma-rounds-twice
    certainty: certain
    reason: Wrong code. Without 16-bit math, a half fma is rounded to f32 and then to half.
    report: https://github.com/llvm/llvm-project/issues/98389
    seen:
      - { llvm: 13+, cases: fma_*f16, where: not f16_math, explained_by: [half-rounded-twice] }
      - { llvm: 13+, cases: chain_kept_f16, where: gisel and not f16_math, explained_by: [half-rounded-twice] }

  - id: gfx6-halves-not-fused
    certainty: certain
    reason: >-
      A missed fold. Without 16-bit math, GlobalISel never fuses halves, and SelectionDAG splits
      fmuladd before it widens it.
    seen:
      - llvm: 13+
        cases: [fmuladd_f16, add_f16, add_commuted_f16, sub_f16, sub_commuted_f16, neg_sub_f16]
        where: gisel and not f16_math and f32_fusing_pays
        finds: mul_add
      - llvm: 13+
        cases: ["*_twice_f16", neg_sub_and_sub_f16, fmuladd_v2f16, add_v2f16]
        where: gisel and not f16_math and f32_fusing_pays
        finds: 2 mul_add
      - { llvm: 13+, cases: add_v4f16, where: gisel and not f16_math and f32_fusing_pays, finds: 4 mul_add }
      - { llvm: 13+, cases: fmuladd_f16, where: sdag and gfx6 and not f32_flushed, finds: mul_add }
      - { llvm: 13+, cases: fmuladd_v2f16, where: sdag and gfx6 and not f32_flushed, finds: 2 mul_add }
      - { llvm: 13-18, cases: add_v2f16, where: sdag and gfx6 and not f32_flushed, finds: 2 mul_add }
      - { llvm: 13-18, cases: add_v4f16, where: sdag and gfx6 and not f32_flushed, finds: 4 mul_add }

  - id: flushed-halves-not-fused
    certainty: certain
    reason: >-
      A missed fold. When halves are flushed, LLVM counts on v_mad_f16 and passes over fma, even for
      packed halves and on chips that have no v_mad_f16.
    seen:
      - llvm: 13+
        cases: [fmuladd_f16, add_f16, add_commuted_f16, sub_f16, sub_commuted_f16, neg_sub_f16]
        where: f16_flushed and f16_math and not mad_f16
        finds: mul_add
      - llvm: 13+
        cases: ["*_twice_f16", neg_sub_and_sub_f16]
        where: f16_flushed and f16_math and not mad_f16
        finds: 2 mul_add
      - llvm: 13+
        cases: chain_sub*_f16
        where: sdag and f16_flushed and f16_math and not mad_f16
        finds: fma + mul + add
      - { llvm: 13+, cases: [fmuladd_v2f16, add_v2f16], where: f16_flushed and packed_f16, finds: mul_add }
      - { llvm: 13+, cases: add_v4f16, where: f16_flushed and packed_f16, finds: 2 mul_add }
      - { llvm: 14, cases: sub_commuted_twice_f16, where: gisel and f16_mad_is_legal, finds: 2 mul_add }

  - id: gisel-keeps-subtracted-chains
    certainty: certain
    reason: A missed fold. GlobalISel regroups a chain that ends in an add, but not one that ends in a subtract.
    seen:
      - { llvm: 15+, cases: chain_sub*_f16, where: gisel and (f16_math or f32_fusing_pays), finds: fma + mul + add }
      - { llvm: 14, cases: chain_sub_commuted_f16, where: gisel and (f16_math or f32_fusing_pays), finds: fma + mul + add }
      - llvm: 14
        cases: chain_sub_f16
        where: gisel and (f16_math and f16_flushed or not f16_math and f32_fusing_pays)
        finds: fma + mul + add
      - { llvm: 13+, cases: chain_sub*_f32, where: gisel and f32_fusing_pays, finds: fma + mul + add }
      - { llvm: 13+, cases: chain_sub_commuted_f64, where: gisel, finds: fma + mul + add }

  # It does not use `v_pk_fma_f32`.
  - id: gisel-lacks-packed-f32
    certainty: certain
    reason: A missed fold. Before LLVM 18, GlobalISel computes pairs of f32 one lane at a time.
    seen:
      - { llvm: 14-17, cases: [fma_v2f32, add_v2f32], where: gisel and packed_f32, finds: 2 fma }
      - { llvm: 14-17, cases: [fma_v4f32, add_v4f32], where: gisel and packed_f32, finds: 4 fma }
      - { llvm: 14-17, cases: split_v2f32, where: gisel and packed_f32, finds: 2 split_f32 }

  # The case is `axpy_f64` of the suite `fma-combine`, on gfx6 and verde.
  - id: gisel-gfx6-f64-store-crash
    certainty: certain
    reason: A crash. Before LLVM 18, GlobalISel cannot select this kernel's f64 store on the first GCN chips.
    seen:
      - { llvm: 14-17, cases: axpy_f64, where: gisel and (gfx6 or verde), crash: "cannot select: G_STORE" }
