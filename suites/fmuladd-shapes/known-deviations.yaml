# Where released LLVM departs from this suite.
# `make docs` writes each entry, with the comment directly above it, to docs/known-deviations.md.
# Functions may be generated, so `cases` names rules: the entry is about each multiply-add of that kind.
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
      - { llvm: 13-22, cases: "*f16", where: sdag and not f16_math, explained_by: [half-rounding-skipped] }
      - { llvm: 13-22, cases: "*f16", where: sdag and not f16_math and f16_flushed, explained_by: [half-not-flushed] }

  - id: gfx6-half-fma-rounds-twice
    certainty: certain
    reason: Wrong code. Without 16-bit math, a half fma is rounded to f32 and then to half.
    report: https://github.com/llvm/llvm-project/issues/98389
    seen:
      - { llvm: 13+, cases: fused_*f16, where: not f16_math, explained_by: [half-rounded-twice] }

  - id: gisel-lacks-packed-f32
    certainty: certain
    reason: A missed fold. Before LLVM 18, GlobalISel computes pairs of f32 one lane at a time.
    seen:
      - { llvm: 14-17, cases: fused_v2f32, where: gisel and packed_f32, finds: 2 fma }
      - { llvm: 14-17, cases: split_v2f32, where: gisel and packed_f32, finds: 2 split_f32 }
