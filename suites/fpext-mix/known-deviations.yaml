# Where released LLVM departs from this suite.
# `make docs` writes each entry, with the comment directly above it, to docs/known-deviations.md.
version: 1

conditions:
  gfx11: gfx1100 or gfx1151
  mad_mix_flushes_halves: mad_mix_is_legal and not f16_flushed

deviations:
  # This happens on gfx1100 and gfx1151.
  - id: gisel-true16-mix-crash
    certainty: certain
    reason: >-
      A crash. With 16-bit registers, GlobalISel cannot select the operands of v_fma_mix.
    seen:
      - llvm: 21+
        cases: ["*narrowed_fma", "*narrowed_fmuladd", low_fma, low_fmuladd, high_fma, high_fmuladd,
                sub, sub_commuted, neg_inside_sub, neg_outside_sub]
        where: gisel and gfx11
        crash: &cannot_select "= G_TRUNC"
      - llvm: 21+
        cases: [add, add_commuted, outer_fmuladd_add, outer_fmuladd_add_commuted, outer_pair_add,
                outer_fma_add, outer_fma_add_commuted, inner_fma_add, inner_fma_add_commuted]
        where: gisel and gfx11 and f32_flushed
        crash: *cannot_select
      - llvm: 21+
        cases: inner_fmuladd_add_commuted
        where: gisel and gfx11 and f32_flushed and not f16_flushed
        crash: *cannot_select

  # This happens on gfx6, between any two operations on halves. Their results are not flushed as
  # halves either.
  - id: gfx6-half-product-not-rounded
    certainty: certain
    reason: >-
      Wrong code. Without 16-bit math, SelectionDAG computes halves as f32 and drops the conversion
      between the multiply and the add, so the product is never rounded to half.
    signs:
      causes: [half-rounding-skipped, half-not-flushed, zero-sign-lost, fused]
      ir: '(?s)(f(add|sub|mul|div)|fma|sqrt|ldexp).*half.*(f(add|sub|mul|div|cmp|pext|pto)|llvm)|half.* 0x[3B][EF]'
      code: 'v_cvt_f32_f16'
      generations: [6, 7]
    seen:
      - llvm: 13-22
        cases: [add_strict, add_commuted_strict, sub_strict, sub_commuted_strict, neg_*_strict]
        where: sdag and not f16_math and f32_flushed
        finds: mad
      - llvm: 13-22
        cases: [add_strict, add_commuted_strict, add_f16_to_f64_strict, sub*_strict, neg_*_strict, outer_*_strict, inner_*_strict]
        where: sdag and not f16_math
        explained_by: [half-rounding-skipped]
      - llvm: 13-22
        cases: [unnarrowed_*, low_*, high_*, add_strict, add_commuted_strict, add_f16_to_f64_strict, sub*_strict,
                neg_*_strict, outer_*_strict, inner_*_strict]
        where: sdag and not f16_math and f16_flushed
        explained_by: [half-not-flushed]

  # On gfx6, 28.375 × 208 - 2⁻¹⁴ gives 5904 for 5900.
  - id: gfx6-half-fma-rounds-twice
    certainty: certain
    reason: Wrong code. Without 16-bit math, a half fma is rounded to f32 and then to half.
    report: https://github.com/llvm/llvm-project/issues/98389
    signs:
      causes: half-rounded-twice
      ir: half
      code: 'v_fma_f32'
      generations: [6, 7]
    seen:
      - { llvm: 13+, cases: inner_fma_*_strict, where: gisel and not f16_math, explained_by: [half-rounded-twice] }

  # This happens on gfx900 with f32 flushed. With a = b = 1 + 2⁻¹⁰ and c = -1, `fpext(a*b) + c`
  # gives 2⁻⁹ + 2⁻²⁰ for 2⁻⁹.
  - id: mad-mix-skips-half-rounding
    certainty: certain
    reason: >-
      Wrong code. A widened product of halves becomes v_mad_mix although no flag allows fusing, and
      v_mad_mix rounds the product to f32, not to half.
    signs:
      causes: half-rounding-skipped
      code: v_mad_mix
    seen:
      - llvm: 13+
        cases: [add_strict, add_commuted_strict, sub*_strict, neg_*_strict]
        where: mad_mix_is_legal
        explained_by: [half-rounding-skipped, half-flushed]
      # A product that is not rounded to half is not flushed as one either.
      - llvm: 13+
        cases: [add_strict, add_commuted_strict, sub*_strict, neg_*_strict]
        where: mad_mix_is_legal and f16_flushed
        explained_by: [half-not-flushed]

  # This happens on gfx900.
  - id: mad-mix-flushes-halves
    certainty: assumed
    reason: >-
      Wrong code, if v_mad_mix flushes f16 denormals as assumed. LLVM selects it when f32 is flushed,
      even though halves are not.
    report: https://github.com/llvm/llvm-project/pull/224911
    signs:
      causes: half-flushed
      code: v_mad_mix
    seen:
      - llvm: 13+
        cases: &mixed
          [unnarrowed_fmuladd, low_fmuladd, high_fmuladd, "*_split", add, add_commuted, sub, sub_commuted,
           neg_inside_sub, neg_outside_sub, outer_fmuladd_add, outer_fmuladd_add_commuted, outer_pair_add,
           outer_fmuladd_sub*]
        where: sdag and mad_mix_flushes_halves
        explained_by: [half-flushed]
      - { llvm: 16+, cases: *mixed, where: gisel and mad_mix_flushes_halves, explained_by: [half-flushed] }
      - llvm: 14+
        cases: ["*_fma_add", "*_fma_add_commuted", inner_fmuladd_add_commuted, inner_fmuladd_sub, inner_fmuladd_sub_commuted]
        where: sdag and mad_mix_flushes_halves
        explained_by: [half-flushed]

  # This happens on gfx906 and later, and to a plain product too. An fma of 1 + 2⁻¹¹, 1 and 2⁻³⁰
  # gives 1 + 2⁻¹⁰ for 1. The single rounding was measured on gfx1036 and gfx1100, though [LLVM
  # counts on two](https://github.com/llvm/llvm-project/pull/219723).
  - id: fma-mix-skips-float-rounding
    certainty: certain
    reason: >-
      Wrong code. An f32 fma and the fptrunc of its result become v_fma_mixlo_f16 or v_fma_mixhi_f16,
      which round once, straight to half.
    report: https://github.com/mathiasbourgoin/Sarek/pull/311
    signs:
      causes: [float-rounding-skipped, sum-regrouped, fused]
      ir: fptrunc
      code: 'v_fma_mix(lo|hi)'
    seen:
      - { llvm: 13+, cases: &narrowed [low_fma, high_fma, low_fmuladd, high_fmuladd], where: sdag and fma_mix, explained_by: [float-rounding-skipped] }
      - { llvm: 16+, cases: *narrowed, where: gisel and fma_mix, explained_by: [float-rounding-skipped] }

  # This happens on gfx906 and later with f32 flushed, for example with a = 32, b = -12.5 and c =
  # 400.
  - id: negated-mix-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. SelectionDAG turns -(a*b) - c into -(a*b + c) without nsz, so an exact cancellation
      gives -0 where +0 is due.
    signs:
      causes: zero-sign-lost
      ir: [fpext, fsub]
      code: v_fma_mix_f32
      isel: sdag
    seen:
      - llvm: 13+
        cases: [neg_inside_sub, neg_outside_sub]
        where: sdag and fma_mix and f32_flushed
        explained_by: [zero-sign-lost]

  # So on chips with 16-bit math, `fpext(a*b) - c` is multiplied in f32.
  - id: gisel-widens-subtracted-products
    certainty: certain
    reason: >-
      GlobalISel moves a product of halves into a subtract without asking whether the chip mixes
      types. With contract that is permitted. Without, it is wrong code: the product is never rounded to half.
    signs:
      causes: half-rounding-skipped
      ir: [fpext, fsub]
      isel: gisel
    seen:
      - llvm: 14+
        cases: [sub_strict, sub_commuted_strict, neg_*_strict]
        where: gisel and f16_math and f32_mad_is_legal and not mad_mix
        finds: mad
      - llvm: 14+
        cases: [sub_strict, sub_commuted_strict, neg_*_strict]
        where: gisel and f16_math and f32_mad_is_legal and not mad_mix
        explained_by: [half-rounding-skipped]
      - llvm: 14+
        cases: [sub_strict, sub_commuted_strict, neg_*_strict]
        where: gisel and f16_math and f32_mad_is_legal and not mad_mix and f16_flushed
        explained_by: [half-not-flushed]
      - llvm: 16+
        cases: [sub, sub_commuted, neg_inside_sub, neg_outside_sub]
        where: gisel and f16_math and f32_fusing_pays and not halves_multiply_in_mix and not gfx11
        finds: either_mixed
      - llvm: 14-15
        cases: [sub, sub_commuted, neg_inside_sub, neg_outside_sub]
        where: gisel and f16_math and f32_fusing_pays
        finds: either_f32
      - llvm: 16-20
        cases: [sub, sub_commuted, neg_inside_sub, neg_outside_sub]
        where: gisel and gfx11 and not f32_flushed
        finds: fma_mix

  # On gfx900 with f32 flushed, `(c*d + fpext(a*b)) + e` becomes `c*d + (a*b + e)`.
  - id: mad-mix-regroups-without-reassoc
    certainty: certain
    reason: >-
      Wrong code. Where v_mad_mix is legal, a chain is regrouped although no flag allows it, and
      SelectionDAG even turns its llvm.fma into a mad.
    signs:
      causes: [sum-regrouped, fused]
      code: v_mad_mix
    seen:
      - llvm: 13+
        cases: [outer_fmuladd_add*_strict, outer_pair_add_strict]
        where: mad_mix_is_legal
        finds: mad + mad_mix
      - { llvm: 14+, cases: outer_fma_add*_strict, where: sdag and mad_mix_is_legal, finds: mad + mad_mix }
      - { llvm: 14+, cases: inner_fma_add*_strict, where: sdag and mad_mix_is_legal, finds: 2 mad_mix }
      - llvm: 14+
        cases: inner_fmuladd_add_commuted_strict
        where: mad_mix_is_legal and (sdag and not f16_flushed or gisel and f16_flushed)
        finds: 2 mad_mix
      - llvm: 13+
        cases: [outer_fmuladd_add*_strict, outer_pair_add_strict]
        where: mad_mix_is_legal
        explained_by: [sum-regrouped, half-flushed]
      - llvm: 14+
        cases: ["*_fma_add*_strict"]
        where: sdag and mad_mix_is_legal
        explained_by: [sum-regrouped, half-flushed]
      - llvm: 14+
        cases: inner_fmuladd_add_commuted_strict
        where: mad_mix_is_legal and (sdag and not f16_flushed or gisel and f16_flushed)
        explained_by: [sum-regrouped, half-flushed]

  # A mad would do there.
  - id: gfx6-chain-keeps-its-fma
    certainty: certain
    reason: Harmless. Without 16-bit math, SelectionDAG regroups the chain and leaves its llvm.fma fused.
    seen:
      - llvm: 16+
        cases: ["*_fma_add", "*_fma_add_commuted"]
        where: sdag and not f16_math and f32_flushed
        finds: fma + mad

  - id: gfx6-halves-not-fused
    certainty: certain
    reason: >-
      A missed fold. Without 16-bit math, GlobalISel almost never fuses halves, and SelectionDAG splits
      fmuladd before it widens it.
    seen:
      - { llvm: 13+, cases: [add, add_commuted], where: gisel and not f16_math and f32_fusing_pays, finds: mul_add }
      - llvm: 13+
        cases: [sub, sub_commuted, neg_inside_sub, neg_outside_sub]
        where: gisel and not f16_math and f32_flushed
        finds: mul_add
      - llvm: 13+
        cases: [outer_fmuladd_add, outer_fmuladd_sub, outer_fmuladd_*_commuted, outer_pair_add]
        where: gisel and not f16_math and f32_fusing_pays
        finds: either_f32 + mul + add
      - llvm: 13+
        cases: ["*_fma_add", "*_fma_add_commuted"]
        where: gisel and not f16_math and f32_fusing_pays
        finds: fma + mul + add
      - { llvm: 13+, cases: inner_fmuladd_*, where: gisel and not f16_math and f32_fusing_pays, finds: mul_add + mul + add }
      - { llvm: 13+, cases: inner_fmuladd_*_strict, where: sdag and gfx6 and not f32_flushed, finds: mul_add + mul + add }

  - id: flushed-halves-not-fused
    certainty: certain
    reason: >-
      A missed fold. When halves are flushed, LLVM counts on v_mad_f16 and passes over fma, even on
      chips that have no v_mad_f16.
    seen:
      - { llvm: 13+, cases: inner_fmuladd_*, where: f16_flushed and f16_math and not mad_f16, finds: mul_add + mul + add }

  # So some mixed-precision chains keep their separate multiply and add.
  - id: chain-not-regrouped
    certainty: certain
    reason: >-
      A missed fold. A chain whose multiply-add is not of the kind that the fold would create stays as
      it is, and so does, in GlobalISel, one that ends in a subtract.
    seen:
      - llvm: 13+
        cases: [inner_fmuladd_sub, inner_fmuladd_sub_commuted]
        where: halves_multiply_in_mix and (f16_mad_is_legal or gisel and not f16_flushed)
        finds: either_f16 + mul + add
      - llvm: 13+
        cases: inner_fmuladd_add_commuted
        where: f16_mad_is_legal and (fma_mix or sdag and mad_mix) or gisel and mad_mix_is_legal and not f16_flushed
        finds: either_f16 + mul + add
      - llvm: 13+
        cases: [outer_fmuladd_sub, outer_fmuladd_sub_commuted]
        where: gisel and halves_multiply_in_mix
        finds: either_mixed + mul + add
      - llvm: 13+
        cases: ["*_fma_add", "*_fma_add_commuted"]
        where: gisel and mad_mix_is_legal
        finds: fma + mul + add

  # It does not use the mix instructions.
  - id: gisel-lacks-mix
    certainty: certain
    reason: A missed fold. Before LLVM 16, GlobalISel converts the halves and uses the plain f32 instruction.
    seen:
      - { llvm: 14-15, cases: [unnarrowed_fma, low_fma, high_fma], where: gisel and fma_mix, finds: fma }
      - llvm: 14-15
        cases: [unnarrowed_fmuladd, low_fmuladd, high_fmuladd]
        where: gisel and (fma_mix or mad_mix_is_legal)
        finds: either_f32
      - llvm: 14-15
        cases: ["*_split", add_strict, add_commuted_strict, sub_strict, sub_commuted_strict, neg_*_strict]
        where: gisel and mad_mix_is_legal
        finds: mad
      - { llvm: 14-15, cases: [add, add_commuted], where: gisel and halves_multiply_in_mix, finds: either_f32 }
      - llvm: 14-15
        cases: [outer_fmuladd_add, outer_fmuladd_add_commuted, outer_pair_add]
        where: gisel and (fma_mix or mad_mix_is_legal)
        finds: [2 either_f32 where f32_flushed, fma + mul + add]
      - llvm: 14-15
        cases: [outer_fma_add, outer_fma_add_commuted]
        where: gisel and fma_mix
        finds: [2 fma where f32_flushed, fma + mul + add]
      - { llvm: 14-15, cases: [inner_fma_add, inner_fma_add_commuted], where: gisel and fma_mix and f32_flushed, finds: 2 fma }
      - llvm: 14-15
        cases: inner_fmuladd_add_commuted
        where: gisel and (fma_mix and f32_flushed and not f16_flushed or mad_mix and f16_flushed)
        finds: 2 either_f32
      - llvm: 14-15
        cases: outer_fmuladd_sub*
        where: gisel and (fma_mix or mad_mix_is_legal)
        finds: either_f32 + mul + add
      - { llvm: 14-15, cases: [outer_fmuladd_add*_strict, outer_fma_add*_strict], where: gisel and fma_mix, finds: fma + mul + add }
      - { llvm: 14-15, cases: [outer_fmuladd_add*_strict, outer_pair_add_strict], where: gisel and mad_mix_is_legal, finds: 2 mad }
      - { llvm: 14-15, cases: inner_fmuladd_add_commuted_strict, where: gisel and mad_mix and f16_flushed, finds: 2 mad }
