# Wrong code in released LLVM. Each entry has the reproducer of the same name, in one cell that
# shows it. Its signs tell the bug in any other function and cell. The first entry that fits
# counts, so those with broad signs come last.
# `make docs` writes each entry, with the comment directly above it, to docs/known-deviations.md.
version: 1

deviations:
  - id: byte-conversion-sees-through-extension
    certainty: certain
    reason: >-
      Wrong code. A shift of 16 bits is folded into the conversion of a byte, across the G_ZEXT
      between them. So a byte that has to be zero comes from the upper half of the register.
    pass: amdgpu-postlegalizer-combiner
    signs:
      causes: wrong-value
      ir: ['\(s16\) = G_LSHR', G_ZEXT, G_AMDGPU_CVT_F32_UBYTE]
      listing: 'G_AMDGPU_CVT_F32_UBYTE[23]'
    seen:
      - llvm: 13+
        cases: byte_conversion_sees_through_extension
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: root-scales-to-excluded-infinity
    certainty: certain
    reason: >-
      Wrong code. The square root of a double passes its ninf on to the scaling of its operand,
      which overflows for a large negative one. That gives poison in place of a NaN.
    pass: legalizer
    signs:
      causes: poison
      listing: ['ninf .*G_FLDEXP', 'amdgcn\.rsq']
    seen:
      - llvm: 19+
        cases: root_scales_to_excluded_infinity
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: narrow-load-asserts-undefined-bits
    certainty: certain
    reason: >-
      Wrong code. A zero-extending load of less than a byte becomes a load whose upper bits are
      undefined, and a G_ASSERT_ZEXT of those bits.
    pass: legalizer
    signs:
      causes: poison
      listing: 'G_LOAD .*\(load \(s8\).*\n.*G_ASSERT_ZEXT'
    seen:
      - llvm: 13+
        cases: narrow_load_asserts_undefined_bits
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: split-select-keeps-nnan
    certainty: certain
    reason: >-
      Wrong code. A select of doubles is split into two of words, which keep its nnan. Either word
      may have the bits of a NaN, and is then poison.
    pass: amdgpu-regbanklegalize
    signs:
      causes: poison
      listing: 'G_UNMERGE_VALUES.*\n.*\(s32\) = nnan .*G_SELECT'
    seen:
      - llvm: 22+
        cases: split_select_keeps_nnan
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: unpacked-shift-keeps-other-amount
    certainty: certain
    reason: >-
      Wrong code. A scalar shift of two halves becomes two shifts of words. The lower one takes both
      amounts as its own, which is poison, and is right only because the chip ignores the upper
      bits.
    pass: amdgpu-regbanklegalize
    signs:
      causes: poison
      listing: ['sgpr\(s32\) = G_SHL', 'sgpr\(<2 x s16>\) = G_BUILD_VECTOR_TRUNC']
    seen:
      - llvm: 22+
        cases: unpacked_shift_keeps_other_amount
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: exponential-cuts-nan-to-infinity
    certainty: certain
    reason: >-
      Wrong code. The exponential of a float clears the low bits of its operand, which can turn a
      NaN into an infinity. The steps that follow have kept its ninf, and so give poison.
    pass: legalizer
    signs:
      causes: poison
      listing: ['ninf .*amdgcn\.exp2', 'ninf .*G_FLDEXP']
    seen:
      - llvm: 19+
        cases: exponential_cuts_nan_to_infinity
        where: gfx803 and gisel and not f32_flushed and not unoptimised

  - id: merged-shift-keeps-no-wrap
    certainty: certain
    reason: >-
      Wrong code. Two shifts to the left become one, which keeps the nsw or the nuw of the second
      though the first may wrap.
    pass: amdgpu-postlegalizer-combiner
    signs:
      causes: poison
      ir: '(?s)(shl |G_SHL).*(shl n[su]w|n[su]w G_SHL|getelementptr (inbounds|n))'
      listing: 'n[su]w G_SHL'
    seen:
      - llvm: 13+
        cases: merged_shift_keeps_no_wrap
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: widened-sum-keeps-no-wrap
    certainty: certain
    reason: >-
      Wrong code. A scalar sum of 16 bits keeps its nsw and nuw when it is widened, though the
      undefined upper bits of its operands may overflow.
    pass: regbankselect
    signs:
      causes: poison
      listing: [G_ANYEXT, '\(s32\) = n[su]w (nsw )?G_(ADD|SUB|MUL|SHL)']
    seen:
      - llvm: 13+
        cases: widened_sum_keeps_no_wrap
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: widened-or-stays-disjoint
    certainty: certain
    reason: >-
      Wrong code. An OR of less than 16 bits keeps its flag disjoint when it is widened, though the
      undefined upper bits of its operands may overlap.
    pass: legalizer
    signs:
      causes: poison
      listing: '\(s32\) = disjoint G_OR'
    seen:
      - llvm: 19+
        cases: widened_or_stays_disjoint
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: frame-address-splits-clamped-sum
    certainty: certain
    reason: >-
      Wrong code. A saturating sum with a frame index becomes two sums, of which the first wraps.
    pass: prologepilog
    signs:
      causes: wrong-value
      ir: 'V_ADD\w*_U32_e64 .*%stack\..*, (/\*clamp\*/ ?)?1( /\*clamp\*/)?, implicit'
      listing: 'V_ADD\w*_U32_e64 .*, 1, implicit'
    seen:
      - llvm: 22+
        cases: frame_address_splits_clamped_sum
        where: gfx1030 and gisel and not f32_flushed and not unoptimised

  - id: gisel-copies-scc-to-one-lane
    certainty: certain
    reason: >-
      Wrong code. A copy of SCC to a lane mask stays a plain copy, which gives 1 or 0. So only the
      first lane sees the condition.
    pass: instruction-select
    signs:
      causes: wrong-value-from-s_cselect
      ir: ':vcc\(s1\) = COPY \$scc'
      listing: '= COPY \$scc'
    seen:
      - llvm: 13+
        cases: gisel_copies_scc_to_one_lane
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  # The legalizer expands that opcode, so no IR leads to this.
  - id: gisel-scalar-root-flushes
    certainty: certain
    reason: >-
      Wrong code. A uniform G_FSQRT is selected as a bare v_s_sqrt_f32, which flushes denormals and
      is not correctly rounded.
    pass: instruction-select
    signs:
      causes: wrong-value-from-v_s_sqrt
      ir: ':sgpr\(s32\) = G_FSQRT'
      listing: V_S_SQRT_F32
    seen:
      - llvm: 19+
        cases: gisel_scalar_root_flushes
        where: gfx1201 and gisel and not f32_flushed and not unoptimised

  # `regbankselect` makes no such truncation, and the selector refuses one that is not copied.
  - id: gisel-truncates-to-one-lane
    certainty: certain
    reason: >-
      Wrong code. A truncation of a scalar to a lane mask vanishes if its result is copied. So each
      lane gets another bit of the scalar, and not its lowest.
    pass: instruction-select
    signs:
      causes: wrong-value*
      ir: ':vcc\(s1\) = G_TRUNC'
      listing: ':sreg_\w+ = COPY %'
    seen:
      - llvm: 13+
        cases: gisel_truncates_to_one_lane
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: gisel-passes-inreg-in-scratch-resource
    certainty: certain
    reason: >-
      Wrong code. A call puts its inreg arguments into s0 and up, where the resource for scratch
      memory lies. The callee looks for them elsewhere, and the caller loses its stack.
    pass: irtranslator
    signs:
      causes: [wrong-value*, foreign-scratch]
      ir: 'call .*\(.* inreg '
      listing: 's_mov_b32 s0, .*(?s:.*)s_swappc|_CALL .*, implicit \$sgpr0, .*\$sgpr0_sgpr1_sgpr2'
      isel: gisel
      generations: [6, 7, 8, 9, 10]
    seen:
      - llvm: 19+
        cases: gisel_passes_inreg_in_scratch_resource
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: narrowed-product-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. fptrunc(a*b) to half becomes v_fma_mixlo_f16 a, b, 0 or its mad form, so -3 × 0
      gives +0.
    report: https://github.com/llvm/llvm-project/issues/214544
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, float-rounding-skipped]
      ir: fptrunc
      code: 'v_(fma|mad)_mix(lo|hi)_f16 .*, 0\b'
    seen:
      - llvm: 17+
        cases: narrowed_product_loses_zero_sign
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  - id: unsigned-offset-is-sign-extended
    certainty: certain
    reason: >-
      Wrong code. A zero-extended index becomes the 32-bit offset of a global or flat access, which
      gfx1250 sign-extends. From 2 GiB on, the address is 4 GiB too low.
    report: https://github.com/llvm/llvm-project/pull/217195
    pass: amdgpu-isel
    signs:
      causes: [stray-load, stray-store, missing-store, lost-atomicity, wrong-value-from-*]
      ir: 'zext .*i32 .* to i64'
      listing: ['s_wait_xcnt|HW_REG_WAVE_MODE, 25|s_set_pc_i64', '(global|flat)_\w+ .*, s\[']
      generations: [12]
    seen:
      - llvm: 22+
        cases: unsigned_offset_is_sign_extended
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: bf16-constant-is-read-from-low-half
    certainty: certain
    reason: >-
      Wrong code. On gfx1250, an inline constant of a bf16 instruction lies in the upper half of its
      word. llc picks the lower half, so x + 2.0 gives x.
    report: https://github.com/llvm/llvm-project/pull/209861
    pass: si-fold-operands
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      code: 'v_(pk_\w+|rcp|rsq|sqrt|log|exp|sin|cos|tanh)_bf16\w* .*, -?\d\.\d'
    seen:
      - llvm: 22+
        cases: bf16_constant_is_read_from_low_half
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: bf16-product-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. A product of two bf16 values becomes v_fma_mixlo_bf16 a, b, 0, so -3 × 0 gives +0.
    pass: amdgpu-isel
    signs:
      causes: zero-sign-lost
      code: 'v_fma_mix(lo|hi)_bf16 .*, 0\b'
    seen:
      - llvm: 22+
        cases: bf16_product_loses_zero_sign
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  # An object that llc writes itself is right.
  - id: wide-literal-is-printed-as-high-half
    certainty: certain
    reason: >-
      Wrong code. On gfx1250, an f64 constant whose upper word is zero is printed without lit64, so
      the assembler takes its lower word for the upper one.
    signs:
      causes: wrong-value-from-*
      ir: 'double .*(0x0*[0-9A-F]{1,8}\b|e-3[12]\d)'
      code: 'v_\w+_f64\w* .*, (0x[0-9a-f]{1,8})\b'
      generations: [12]
    seen:
      - llvm: 22+
        cases: wide_literal_is_printed_as_high_half
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: dual-issue-overwrites-wmma-factor
    certainty: certain
    reason: >-
      Wrong code. On gfx1250, llc does not see what a dual instruction writes, so that may overwrite
      a register which a WMMA is still using.
    report: https://github.com/llvm/llvm-project/pull/183573
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-states
      listing: 'v_s?wmma\w+ .*\n(.*\n){0,12}?\s*v_dual_'
    seen:
      - llvm: 22+
        cases: dual_issue_overwrites_wmma_factor
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: bf16-mix-drops-extension-of-half
    certainty: certain
    reason: >-
      Wrong code. An f32 fma of an extended half that is truncated to bf16 becomes v_fma_mixlo_bf16,
      which reads the half's register as an f32.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: ['fpext .*half', 'to (<\d+ x )?bfloat']
      code: 'v_fma_mix(lo|hi)_bf16'
    seen:
      - llvm: 22+
        cases: bf16_mix_drops_extension_of_half
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: fp8-pair-loses-upper-half-of-constant
    certainty: certain
    reason: >-
      Wrong code. A constant whose upper half holds the two 8-bit floats to convert is cut to its
      lower half.
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      code: 'v_cvt_pk_f32_[bf]\w8_e64 .*, -?[\dx][\w.]* op_sel:.1'
    seen:
      - llvm: 22+
        cases: fp8_pair_loses_upper_half_of_constant
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: wait-is-for-shorter-of-two-wmmas
    certainty: certain
    reason: >-
      Wrong code. On gfx1250, an instruction that depends on two kinds of WMMA waits only for the
      first kind that llc looks for, even if the other takes longer.
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-states
      listing: ['v_s?wmma\w+ .*\n(.*\n){0,12}?\s*v_s?wmma', 'v_nop']
    seen:
      - llvm: 22+
        cases: wait_is_for_shorter_of_two_wmmas
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: dual-issue-overwrites-source-of-reciprocal
    certainty: certain
    reason: >-
      Wrong code. On gfx1250, llc does not see what a dual instruction writes, so that may overwrite
      a register which a transcendental instruction is still reading.
    pass: post-RA-hazard-rec
    signs:
      causes: hardware-erratum
      listing: 'v_(rcp|rsq|sqrt|log|exp|sin|cos|tanh)_.*\n(\s*s_.*\n)*\s*v_dual_'
    seen:
      - llvm: 22+
        cases: dual_issue_overwrites_source_of_reciprocal
        where: gfx1250 and sdag and not f32_flushed and not unoptimised

  - id: gisel-drops-volatile-store-of-poison
    certainty: certain
    reason: >-
      Wrong code. A store of poison is removed even if it is volatile.
    signs:
      causes: volatile-count-changed
      ir: 'store volatile [^,]*\b(poison|undef),'
      isel: gisel
    seen:
      - llvm: 14+
        cases: gisel_drops_volatile_store_of_poison
        where: gfx1030 and gisel and not f32_flushed and not unoptimised

  - id: gisel-takes-wrong-sparse-index
    certainty: certain
    reason: >-
      Wrong code. On gfx1250, a sparse product gets the first part of a merged load as its 64-bit
      index, even if the index is another part.
    pass: instruction-select
    signs:
      causes: wrong-value-from-v_swmmac*
      ir: 'llvm\.amdgcn\.swmmac\.[\w.]*\.i64\('
      listing: 's_load_b(96|128|256|512)'
      isel: gisel
    seen:
      - llvm: 22+
        cases: gisel_takes_wrong_sparse_index
        where: gfx1250 and gisel and not f32_flushed and not unoptimised

  - id: half-interpolation-keeps-rounding-mode
    certainty: certain
    reason: >-
      Wrong code. A function that interpolates halves sets the rounding mode, and returns without
      restoring it.
    pass: si-mode-register
    signs:
      causes: callee-saved-register-changed
      ir: 'llvm\.amdgcn\.interp\.p[12]\.f16'
      listing: 's_setreg|s_round_mode'
    seen:
      - llvm: 13+
        cases: half_interpolation_keeps_rounding_mode
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: kill-in-endless-loop-hangs
    certainty: certain
    reason: >-
      Wrong code. If only some lanes are killed in a loop without an exit, the wave goes round it
      for ever with no lane active.
    signs:
      causes: endless-loop
      ir: 'llvm\.amdgcn\.kill\(i1 false\)'
      listing: 's_mov_b(32|64) exec(_lo)?, 0'
    seen:
      - llvm: 14+
        cases: kill_in_endless_loop_hangs
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: status-is-read-from-third-component
    certainty: certain
    reason: >-
      Wrong code. On gfx6, a converting load of two components with tfe is widened to three. The
      third is then taken for the status.
    signs:
      causes: wrong-value-from-*
      ir: 'load\.format\.sl_v2[fi]32i32s'
      code: 'buffer_load_format_xyz .*tfe'
      generations: [6]
    seen:
      - llvm: 19+
        cases: status_is_read_from_third_component
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: divergent-32-bit-pointer-is-made-uniform
    certainty: certain
    reason: >-
      Wrong code. A load through a 32-bit constant pointer takes the first lane's pointer for all
      lanes, though theirs differ.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'load .*, ptr addrspace\(6\)'
      listing: [v_readfirstlane_b32, 's_load_']
    seen:
      - llvm: 14+
        cases: divergent_32_bit_pointer_is_made_uniform
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: gisel-packed-negation
    certainty: assumed
    reason: >-
      Wrong code. fneg of two halves becomes neg_lo and neg_hi on an integer instruction, which is
      assumed to ignore them.
    report: https://github.com/llvm/llvm-project/issues/219728
    pass: instruction-select
    signs:
      causes: '*'
      ir: fneg
      code: 'v_pk_\w+_[uib]16 .*neg_'
      isel: gisel
    seen:
      - llvm: 13+
        cases: gisel_packed_negation
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: legacy-min-picks-wrong-zero
    certainty: certain
    reason: >-
      Wrong code. A compare and a select become v_min_legacy or v_max_legacy, which picks the other
      of two equal zeros.
    report: https://github.com/llvm/llvm-project/issues/220519
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, 'wrong-value-from-v_m[ia][nx]_legacy']
      ir: select
      code: 'v_m(in|ax)_legacy'
    seen:
      - llvm: 13+
        cases: legacy_min_picks_wrong_zero
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: narrow-sdiv-wraps-quotient
    certainty: certain
    reason: >-
      Wrong code. A division of narrow signed values keeps its quotient in their width, so -128 / -1
      gives -128.
    report: https://github.com/llvm/llvm-project/issues/203436
    pass: amdgpu-codegenprepare
    signs:
      causes: wrong-value-from-*
      ir: sdiv
      code: ['v_rcp(_iflag)?_f32', '[sv]_bfe_i32|sext']
    seen:
      - llvm: 13-22
        cases: narrow_sdiv_wraps_quotient
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: udiv24-overshoots
    certainty: certain
    reason: >-
      Wrong code. A division of up to 24 bits goes through floats, and may come out one too high.
      With the measured v_rcp of gfx1201, 0xff4b9b / 0x7fa5ce gives 2.
    report: https://github.com/llvm/llvm-project/issues/201186
    pass: amdgpu-codegenprepare
    signs:
      causes: wrong-value-from-*
      ir: '[su](div|rem)'
      code: ['_cvt_f32_[ui]32', '_rcp(_iflag)?_f32', _trunc_f32]
    seen:
      - llvm: 19-22
        cases: udiv24_overshoots
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: f64-quotient-misses-tie
    certainty: assumed
    reason: >-
      Wrong code. An f64 quotient that lies exactly between two denormal numbers is not rounded to
      even, since the last correction of the division is slightly off and decides the tie.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'f(div|rem) .*double'
      code: v_div_fmas_f64
    seen:
      - llvm: 13+
        cases: f64_quotient_misses_tie
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: udiv24-by-constant-overshoots
    certainty: certain
    reason: >-
      Wrong code. A division of up to 24 bits by a constant multiplies by its rounded reciprocal, so
      0xfffffe % 15 gives 0xffffff.
    pass: amdgpu-codegenprepare
    signs:
      causes: wrong-value-from-*
      ir: '[su](div|rem) .*, -?\d'
      code: ['_cvt_f32_[ui]32', 'v_mul_f32\S* v\d+, 0x', _trunc_f32]
    seen:
      - llvm: 13-22
        cases: udiv24_by_constant_overshoots
        where: gfx803 and sdag and not f32_flushed and not unoptimised

  - id: mad24-loses-masks
    certainty: certain
    reason: >-
      Wrong code. A 64-bit multiply-add of values that are masked to 24 bits becomes v_mad_u64_u32
      of the unmasked ones.
    report: https://github.com/llvm/llvm-project/issues/198729
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: ['mul (\w+ )*(<\d+ x )?i(3[3-9]|[4-6]\d|128)', '\b(and|[zs]ext|[al]shr|urem) ']
      code: 'v_mad_(co_)?[ui]64_[ui]32'
    seen:
      - llvm: 18-22
        cases: mad24_loses_masks
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: mulhi24-is-zero
    certainty: certain
    reason: >-
      Wrong code. The upper word of a product of 24-bit values is taken to be zero.
    report: https://github.com/ROCm/ROCm/issues/1764
    pass: amdgpu-codegenprepare
    signs:
      causes: wrong-value-from-v_mov
      ir: ['mul .*i64', lshr]
    seen:
      - llvm: '13'
        cases: mulhi24_is_zero
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: round-loses-negative-zero
    certainty: certain
    reason: >-
      Wrong code. round(-0.25) gives +0.
    report: https://github.com/llvm/llvm-project/issues/65761
    pass: amdgpu-isel
    signs:
      causes: zero-sign-lost
      ir: 'llvm\.round\.'
    seen:
      - llvm: 13-17
        cases: round_loses_negative_zero
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: remainder-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. frem is computed as x - trunc(x / y) * y, which loses the sign of a zero, and is
      inexact for large quotients.
    report: https://github.com/llvm/llvm-project/issues/70448
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: frem
      code: v_trunc_f
    seen:
      - llvm: 13-21
        cases: remainder_loses_zero_sign
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: half-exp10-computes-exp
    certainty: certain
    reason: >-
      Wrong code. exp10 of a half computes exp.
    report: https://github.com/llvm/llvm-project/issues/170582
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'llvm\.exp10\.\w*f16'
    seen:
      - llvm: 18-21
        cases: half_exp10_computes_exp
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: lds-load-is-not-awaited
    certainty: certain
    reason: >-
      Wrong code. LDS is read without a wait for the load that fills it.
    report: https://github.com/llvm/llvm-project/issues/75245
    pass: si-insert-waitcnts
    signs:
      causes: missing-wait-for-lds-load
    seen:
      - llvm: 16-17
        cases: lds_load_is_not_awaited
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  - id: dpp-permutes-other-operand
    certainty: certain
    reason: >-
      Wrong code. A DPP move is folded into a reversed subtraction or shift, of which the hardware
      permutes the other operand.
    report: https://github.com/llvm/llvm-project/pull/216835
    pass: gcn-dpp-combine
    signs:
      causes: '*'
      listing: 'v_(subrev|subbrev|lshlrev|lshrrev|ashrrev)\w*_[iub](16|32)\w*_dpp'
    seen:
      - llvm: 13+
        cases: dpp_permutes_other_operand
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: gfx950-declares-too-little-lds
    certainty: certain
    reason: >-
      Wrong code. Under the bare triple, the LDS of a gfx950 kernel is counted in blocks of 2048
      bytes, and the hardware takes them for 1280.
    report: https://github.com/llvm/llvm-project/pull/208046
    signs:
      causes: undeclared-lds
      generations: [9]
    seen:
      - llvm: 20+
        cases: gfx950_declares_too_little_lds
        where: gfx950 and sdag and not f32_flushed and not unoptimised

  - id: hoisted-else-value-is-lost
    certainty: certain
    reason: >-
      Wrong code. The structurizer hoists a free instruction out of a block, and then drops its
      value on one of the paths to that block.
    report: https://github.com/llvm/llvm-project/pull/183792
    pass: structurizecfg
    signs:
      causes: 'wrong-value*'
      ir: '(?s)br i1.*br i1.*\n[\w.]+:[^\n]*\n\s*%\S+ = (extract(element|value)|bitcast|trunc)[^\n]*\n\s*br label.*phi'
    seen:
      - llvm: 22
        cases: hoisted_else_value_is_lost
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: stack-argument-is-not-masked
    certainty: certain
    reason: >-
      Wrong code. An i1 that is passed on the stack is stored with its upper bits, and loaded
      without a mask.
    signs:
      causes: wrong-value-from-*
      ir: '\bi1 %\S+[,)]'
      code: '_load_(ubyte|u8) .*\bs32\b'
    seen:
      - llvm: 14+
        cases: [stack_argument_is_not_masked, takes_a_bit_on_the_stack]
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: release-in-loop-loses-its-wait
    certainty: certain
    reason: >-
      Wrong code. Before gfx10, a release at the top of a loop does not wait for a store of the
      round before.
    pass: si-insert-waitcnts
    signs:
      causes: missing-wait-at-release
      ir: [phi, atomic|cmpxchg|fence]
      generations: [6, 7, 8, 9]
    seen:
      - llvm: 18+
        cases: release_in_loop_loses_its_wait
        where: gfx90a and gisel and not f32_flushed and not unoptimised

  - id: packed-argument-is-read-as-words
    certainty: certain
    reason: >-
      Wrong code. A kernel argument such as <4 x i24> is read as if each lane had a word of its own:
      by SelectionDAG if it is inreg, and by GlobalISel unless that crashes.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'amdgpu_kernel .*<\d+ x i(1[7-9]|2\d|3[01])>'
    seen:
      - llvm: 21+
        cases: packed_argument_is_read_as_words
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: pow-of-negative-is-nan
    certainty: certain
    reason: >-
      Wrong code. pow goes through v_log, so pow(-2, 2) is a NaN, and a denormal base counts as
      zero.
    pass: amdgpu-isel
    signs:
      causes: [wrong-value-from-*, zero-sign-lost]
      ir: 'llvm\.pow\.'
      code: v_log
    seen:
      - llvm: 13+
        cases: pow_of_negative_is_nan
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: gisel-index-goes-negative
    certainty: certain
    reason: >-
      Wrong code. The constant of an index i + C is added to the first register, and i goes to M0,
      which is unsigned. So a negative i picks no element.
    pass: instruction-select
    signs:
      causes: wrong-value-from-*
      ir: ['(add|sub) .*i32', '(extract|insert)element']
      code: '(?s)(m0|s\d+) = 0xffff.*(_movrel|s_set_gpr_idx)'
      isel: gisel
    seen:
      - llvm: 18+
        cases: gisel_index_goes_negative
        where: gfx1030 and gisel and not f32_flushed and not unoptimised

  - id: gisel-log-is-not-scaled
    certainty: certain
    reason: >-
      Wrong code. An afn log or log10 corrects for a scaling of denormals that it never applies, so
      they give minus infinity.
    pass: legalizer
    signs:
      causes: wrong-value-from-*
      ir: '(afn|fast) .*llvm\.log(10)?\.'
      code: 'v_log_f32.*\(-inf\)|v_log_f32.*NaN'
      isel: gisel
    seen:
      - llvm: 13+
        cases: gisel_log_is_not_scaled
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: early-extremum-keeps-denormal-input
    certainty: disputed
    reason: >-
      Wrong code. Before gfx9, v_min and v_max do not flush, so they return a denormal that the mode
      reads as zero.
    pass: amdgpu-isel
    signs:
      causes: [denormal-passed-on, half-not-flushed]
      ir: 'llvm\..*m(in|ax)'
      code: 'v_m(in|ax|ed)'
      generations: [6, 7, 8]
    seen:
      - llvm: 13+
        cases: early_extremum_keeps_denormal_input
        where: gfx803 and sdag and f32_flushed and not unoptimised

  - id: conversion-skips-flushing
    certainty: disputed
    reason: >-
      Wrong code. A conversion that is done on the bits, such as one to bf16, or that is dropped with
      its reverse, passes on a denormal that the mode reads as zero.
    pass: amdgpu-isel
    signs:
      causes: [denormal-passed-on, half-not-flushed]
      ir: 'fptrunc|fpext'
    seen:
      - llvm: 19+
        cases: conversion_skips_flushing
        where: gfx900 and sdag and f32_flushed and not unoptimised

  - id: negated-sine-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. A negation moves into the operand of v_sin, which gives +0 for a whole number of
      turns of either sign.
    pass: amdgpu-isel
    signs:
      causes: zero-sign-lost
      ir: ['\.sin\.', 'fneg|fsub']
      code: 'v_sin|v_fract'
    seen:
      - llvm: 13+
        cases: negated_sine_loses_zero_sign
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: negated-ballot-asks-all-lanes
    certainty: certain
    reason: >-
      Wrong code. A branch on whether some lane lacks a condition becomes one on whether all lanes
      lack it, or the reverse.
    pass: amdgpu-isel
    signs:
      causes: 'wrong-value*'
      ir: ['amdgcn\.icmp.*\(i1 .*i32 32\)', 'br i1']
      isel: sdag
    seen:
      - llvm: 18+
        cases: negated_ballot_asks_all_lanes
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: wave-sum-gets-scalar-high-product
    certainty: certain
    reason: >-
      Wrong code. A wave's 64-bit sum of a uniform value uses s_mul_hi_u32, which chips before gfx9
      lack.
    signs:
      causes: unsupported-instruction
      ir: 'wave\.reduce'
      listing: s_mul_hi_u32
      generations: [6, 7, 8]
    seen:
      - llvm: 22
        cases: wave_sum_gets_scalar_high_product
        where: gfx803 and sdag and not f32_flushed and not unoptimised

  - id: atomic-add-flushes-denormals
    certainty: assumed
    reason: >-
      Wrong code. On gfx942, gfx950 and gfx11, an atomic f32 add becomes one instruction although
      the mode keeps denormals, and the manuals say that it flushes them.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'atomicrmw.* fadd|atomic.fadd'
      listing: '_atomic_add_f32'
      generations: [9, 11]
    seen:
      - llvm: 20+
        cases: atomic_add_flushes_denormals
        where: gfx1100 and sdag and not f32_flushed and not unoptimised

  - id: reciprocal-of-product-is-split
    certainty: certain
    reason: >-
      Wrong code. With arcp, c / (sqrt(a) * b) becomes c * rsq(a) * rcp(b), which is a NaN where one
      factor overflows and the other underflows.
    pass: amdgpu-isel
    signs:
      causes: [wrong-value-from-*, zero-sign-lost]
      ir: ['llvm\.sqrt', fmul, 'fdiv .*(arcp|fast)']
      code: [v_rsq, v_rcp]
      isel: sdag
    seen:
      - llvm: 17+
        cases: reciprocal_of_product_is_split
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: promoted-index-does-not-wrap
    certainty: certain
    reason: >-
      Wrong code. An alloca becomes a vector although its getelementptr lacks inbounds, so an index
      whose offset wraps back into it picks another element.
    pass: amdgpu-promote-alloca
    signs:
      causes: wrong-value-from-*
      ir: [alloca, 'getelementptr (i\d+|half|float|double|\[|<).*i32 %']
      code: '_cmp_(eq|lg|ne)_u32(?s:.*)(cselect|cndmask)'
    seen:
      - llvm: 15+
        cases: promoted_index_does_not_wrap
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: gisel-bitcast-drops-bits
    certainty: certain
    reason: >-
      Wrong code. A bitcast to a vector such as <2 x i24> gives each lane the bits of only one lane
      of its source.
    pass: legalizer
    signs:
      causes: 'wrong-value*'
      ir: 'bitcast <\d+ x \w+> .* to <\d+ x i(1[7-9]|2\d|3[01])>'
      isel: gisel
    seen:
      - llvm: 16+
        cases: gisel_bitcast_drops_bits
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: subtraction-from-zero-negates
    certainty: certain
    reason: >-
      Wrong code. fsub 0.0, x becomes a negation, which turns +0 into -0. So does -x + 0.0.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, signalling-nan]
      ir: 'fsub [^,]*(0\.0+(e\+00)?|0xH0000|zeroinitializer),|fneg \w+ -0\.0(?s:.*)fsub|fneg (?s:.*)fadd .* 0\.0+(e\+00)?\b'
    seen:
      - llvm: 17+
        cases: subtraction_from_zero_negates
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: copysign-reads-low-word
    certainty: certain
    reason: >-
      Wrong code. copysign of two halves with the signs of two narrowed doubles takes a sign from a
      double's low word.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: ['llvm\.copysign\.v', 'fptrunc .*x double>']
    seen:
      - llvm: 21-22
        cases: copysign_reads_low_word
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: select-folds-unordered-compare
    certainty: certain
    reason: >-
      Wrong code. x one C ? y : C becomes x one C ? y : x, so a NaN comes out for C.
    pass: amdgpu-isel
    signs:
      causes: [wrong-value*, signalling-nan]
      ir: ['fcmp (\w+ )*(one|ueq)', select]
      code: '_cmp_n?lg|\A(\s*s_wait.*\n)*\s*s_set_?pc'
    seen:
      - llvm: 22+
        cases: select_folds_unordered_compare
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: fcmp-one-is-unordered
    certainty: certain
    reason: >-
      Wrong code. llvm.amdgcn.fcmp with one becomes v_cmp_neq, which is true for a NaN.
    pass: instruction-select
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: 'amdgcn\.fcmp.*i32 6\)|fcmp (\w+ )*one (?s:.*)amdgcn\.ballot'
      code: v_cmp_neq
    seen:
      - llvm: 16+
        cases: fcmp_one_is_unordered
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: fract-mishandles-specials
    certainty: certain
    reason: >-
      Wrong code. min(x - floor(x), 1 - ulp) becomes v_fract, which gives a NaN for infinity and
      quiets a NaN that a select passes on.
    pass: amdgpu-codegenprepare
    signs:
      causes: [nan-bits-changed, signalling-nan, wrong-value-from-*]
      ir: ['llvm\.floor', 'llvm\.min']
      code: v_fract
    seen:
      - llvm: 17+
        cases: fract_mishandles_specials
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: sqrt-check-dropped
    certainty: certain
    reason: >-
      Wrong code. x < 0 ? NaN : sqrt(x) becomes sqrt(x), whose NaN has another sign than the
      constant.
    pass: amdgpu-isel
    signs:
      causes: nan-bits-changed
      ir: ['llvm\.sqrt', fcmp, select]
      code: 'v_sqrt|v_rsq'
    seen:
      - llvm: 13+
        cases: sqrt_check_dropped
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: powi-of-negative-is-nan
    certainty: certain
    reason: >-
      Wrong code. powi with a variable power goes through v_log, so powi(-2, 2) is a NaN.
    pass: amdgpu-isel
    signs:
      causes: [wrong-value-from-*, zero-sign-lost]
      ir: 'llvm\.powi'
      code: v_log
    seen:
      - llvm: 13+
        cases: powi_of_negative_is_nan
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: fptosi-to-i1-compares
    certainty: certain
    reason: >-
      Wrong code. fptosi to i1 becomes x == -1.0, which is false for -1.5.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'fpto[su]i .* to (<\d+ x )?i1\b'
      code: _cmp_eq_f
    seen:
      - llvm: 13+
        cases: fptosi_to_i1_compares
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: ubfe-sign-extends
    certainty: certain
    reason: >-
      Wrong code. llvm.amdgcn.ubfe(-1, 0, 1) gives -1 for 1.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'amdgcn\.ubfe'
    seen:
      - llvm: 13+
        cases: ubfe_sign_extends
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: release-does-not-wait-for-write-back
    certainty: certain
    reason: >-
      Wrong code. On gfx90a and gfx942, a release does not wait for its buffer_wbl2 before the
      atomic.
    report: https://github.com/llvm/llvm-project/pull/178316
    pass: si-insert-waitcnts
    signs:
      causes: missing-wait-for-write-back
      code: buffer_wbl2
    seen:
      - llvm: 18-22
        cases: release_does_not_wait_for_write_back
        where: gfx942 and sdag and not f32_flushed and not unoptimised

  - id: gfx6-wide-load-ignores-alignment
    certainty: certain
    reason: >-
      Wrong code. On gfx6, a vector of 24 words that is aligned to one byte is loaded four words at
      a time. The chip needs aligned words, and a shorter vector is loaded by bytes.
    pass: amdgpu-isel
    signs:
      causes: misaligned-access
      code: 'buffer_load_dwordx4 .* addr64'
      generations: [6]
    seen:
      - llvm: 14+
        cases: gfx6_wide_load_ignores_alignment
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: saveexec-overtakes-access
    certainty: certain
    reason: >-
      Wrong code. On gfx10.1, s_and_saveexec or its kin overwrites EXEC while a memory instruction
      has yet to read it. llc waits only before an instruction that names EXEC.
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-for-hazard
      code: '_saveexec_b'
      generations: [10]
    seen:
      - llvm: 14+
        cases: saveexec_overtakes_access
        where: gfx1010 and sdag and not f32_flushed and not unoptimised

  - id: scalar-load-splits-aligned-address
    certainty: certain
    reason: >-
      Wrong code. The aligned address of a scalar load is split into a register and an immediate
      that are not multiples of four. The chip ignores the low bits of each.
    report: https://github.com/llvm/llvm-project/pull/216269
    pass: amdgpu-isel
    signs:
      causes: illegal-offset
      code: 's_load_\w+ .*(offset:|, )0x[0-9a-f]*[1235679abdef]\b'
    seen:
      - llvm: 15+
        cases: scalar_load_splits_aligned_address
        where: gfx1100 and sdag and not f32_flushed and not unoptimised

  - id: scalar-load-has-negative-offset
    certainty: certain
    reason: >-
      Wrong code. A scalar load gets a negative immediate, which is illegal unless a register makes
      up for it.
    report: https://github.com/llvm/llvm-project/pull/89165
    pass: amdgpu-isel
    signs:
      causes: illegal-offset
      code: 's_load_\w+ .*-0x'
    seen:
      - llvm: 14-18
        cases: scalar_load_has_negative_offset
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: store-data-overwritten-with-scalar-offset
    certainty: certain
    reason: >-
      Wrong code. On gfx950, the data of a wide buffer store with an SGPR offset is overwritten by
      the very next instruction.
    report: https://github.com/llvm/llvm-project/pull/197267
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-states
      code: 'buffer_store_\w+ .*\], s\d+'
      generations: [9]
    seen:
      - llvm: 20-22
        cases: store_data_overwritten_with_scalar_offset
        where: gfx950 and sdag and not f32_flushed and not unoptimised

  - id: lane-mask-rewritten-without-wait
    certainty: certain
    reason: >-
      Wrong code. In a wave of 64 on gfx11, a compare overwrites a lane mask that a select has read,
      and the next select does not wait for it.
    report: https://github.com/llvm/llvm-project/pull/138663
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-for-hazard
      code: 'v_cmp_.*\n.*v_cndmask'
      generations: [11]
    seen:
      - llvm: 15-21
        cases: lane_mask_rewritten_without_wait
        where: gfx1100 and sdag and not f32_flushed and not unoptimised

  - id: sgpr-write-is-not-awaited
    certainty: certain
    reason: >-
      Wrong code. On gfx12, an SGPR that the VALU may have read is written and then read, with no
      s_wait_alu in between.
    report: https://github.com/llvm/llvm-project/pull/118750
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-for-hazard
      generations: [12]
    seen:
      - llvm: 18-20
        cases: sgpr_write_is_not_awaited
        where: gfx1201 and sdag and not f32_flushed and not unoptimised

  - id: ctlz-select-counts-32-bits
    certainty: certain
    reason: >-
      Wrong code. x != 0 ? ctlz(x) : -1 on a narrow type becomes a bare v_ffbh_u32, which also
      counts the zeros above that type.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: ['llvm\.ctlz\.(v\d+)?i(\d|[12]\d)\(', select]
      code: 'v_ffbh_u32|[sv]_clz_i32|s_flbit_i32_b32'
    seen:
      - llvm: 13+
        cases: ctlz_select_counts_32_bits
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: perm-drops-sign-bytes
    certainty: certain
    reason: >-
      Wrong code. Bytes that are combined into v_perm_b32 lose those that are copies of a sign.
    report: https://github.com/llvm/llvm-project/pull/198708
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'ashr|sext'
      code: v_perm_b32
    seen:
      - llvm: 18-22
        cases: perm_drops_sign_bytes
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: poison-lane-spoils-its-neighbour
    certainty: certain
    reason: >-
      Wrong code. The bytes that a ctlz or an fptoui gives are packed without a mask, so a poison
      lane spills into the next one.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'llvm\.c[lt][lt]?z\.v\d+i8\(.*i1 (true|-1)|fpto[su]i .* x i(8|16)>'
      code: ['v_ffb[hl]|v_c[lt]z|v_cvt_[ui]32_f', '_or_b32']
    seen:
      - llvm: 18+
        cases: poison_lane_spoils_its_neighbour
        where: gfx942 and sdag and not f32_flushed and not unoptimised

  - id: integer-to-bf16-rounds-twice
    certainty: certain
    reason: >-
      Wrong code. An integer becomes a bf16 by way of f32. 2²⁴ + 2¹⁶ + 1 gives 2²⁴ for 2²⁴ + 2¹⁷.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'itofp .*i(32|64).* to .*bfloat'
      code: '_cvt_f32_[ui]32'
    seen:
      - llvm: 16+
        cases: integer_to_bf16_rounds_twice
        where: gfx1100 and sdag and not f32_flushed and not unoptimised

  - id: bf16-fma-rounds-twice
    certainty: certain
    reason: >-
      Wrong code. A bf16 fma is rounded to f32 first. 23.5 × -36 + 2⁻⁴⁵ gives -848 for -844.
    pass: amdgpu-isel
    signs:
      causes: half-rounded-twice
      ir: 'llvm\.fma\.\w*bf16'
    seen:
      - llvm: 19+
        cases: bf16_fma_rounds_twice
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: fmed3-negation-with-nan
    certainty: certain
    reason: >-
      Wrong code. A negation moves into the operands of v_med3, which with a NaN gives the minimum
      of the others. -med3(0, NaN, -1) gives -0 for 1.
    report: https://github.com/llvm/llvm-project/pull/203827
    pass: amdgpu-isel
    signs:
      causes: [wrong-value-from-*, signalling-nan, zero-sign-lost]
      ir: ['amdgcn\.fmed3', 'fneg|fsub']
      code: 'v_med3_\w+ .*, -'
    seen:
      - llvm: 13-22
        cases: fmed3_negation_with_nan
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: three-way-extremum-and-snan
    certainty: certain
    reason: >-
      Wrong code. Two minima or maxima become one instruction without quieting a signalling NaN.
      maximumnum(0, 0, sNaN) gives a NaN.
    pass: amdgpu-isel
    signs:
      causes: signalling-nan
      ir: 'llvm\..*m(in|ax)'
      code: 'v_(min3|max3|minmax|maxmin|med3)'
    seen:
      - llvm: 21+
        cases: three_way_extremum_and_snan
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: distribution-without-contract
    certainty: certain
    reason: >-
      Wrong code. (x + 1) * y becomes x*y + y although only the multiply has contract. With both -0,
      it gives +0.
    pass: amdgpu-isel
    signs:
      causes: [fused, zero-sign-lost, half-rounding-skipped]
      ir: ['f(add|sub) .*(1\.0|0xH[3B]C00)', 'fmul .*(contract|fast)']
      code: '_(fma|mad|mac)'
    seen:
      - llvm: 14+
        cases: distribution_without_contract
        where: gfx1010 and sdag and not f32_flushed and not unoptimised

  - id: frem-keeps-denormal-input
    certainty: disputed
    reason: >-
      Wrong code. frem returns a denormal dividend as it is, although the mode reads it as zero.
    pass: expand-ir-insts
    signs:
      causes: [denormal-passed-on, half-not-flushed]
      ir: frem
      code: '(?s)v_cmp_\w+.*v_cndmask'
    seen:
      - llvm: 22+
        cases: frem_keeps_denormal_input
        where: gfx900 and sdag and f32_flushed and not unoptimised

  - id: constant-call-ignores-flushing
    certainty: disputed
    reason: >-
      Wrong code. An operation with a denormal constant is folded as if the mode kept denormals.
    pass: early-cse
    signs:
      causes: [denormal-passed-on, half-not-flushed]
      ir: 'llvm\.\S*\(.*\b0x(H[08]0[0-3]|[3B][678EF])'
    seen:
      - llvm: 13+
        cases: constant_call_ignores_flushing
        where: gfx900 and gisel and f32_flushed and not unoptimised

  - id: gisel-gfx6-floor-is-zero
    certainty: certain
    reason: >-
      Wrong code. gfx6's f64 floor has its check for a NaN the wrong way round, and gives x - x.
      floor(2.5) is 0.
    pass: legalizer
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: 'llvm\.floor\.\w*f64'
      code: v_cmp_o_f64
      isel: gisel
      generations: [6]
    seen:
      - llvm: 13+
        cases: gisel_gfx6_floor_is_zero
        where: gfx6 and gisel and not f32_flushed and not unoptimised

  - id: gfx6-floor-is-not-whole
    certainty: certain
    reason: >-
      Wrong code. gfx6's f64 floor subtracts a v_fract that is held below 1, so floor(-1e-30) is not
      whole.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: 'llvm\.floor\.\w*f64'
      code: v_fract_f64
      generations: [6]
    seen:
      - llvm: 13+
        cases: gfx6_floor_is_not_whole
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: gfx6-f64-rounding-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. gfx6's f64 ceil(-0.5) and rint(-0.25) give +0.
    pass: amdgpu-isel
    signs:
      causes: zero-sign-lost
      ir: 'llvm\.(ceil|floor|rint|nearbyint|roundeven)\.\w*f64'
      generations: [6]
    seen:
      - llvm: 13+
        cases: gfx6_f64_rounding_loses_zero_sign
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: gisel-gfx6-canonicalize-is-dropped
    certainty: certain
    reason: >-
      Wrong code. On gfx6, canonicalize of a vector of halves is dropped, so a signalling NaN stays
      one.
    pass: amdgpu-postlegalizer-combiner
    signs:
      causes: [nan-bits-changed, signalling-nan]
      ir: 'llvm\.canonicalize\.(v\d+)?f16'
      isel: gisel
      generations: [6, 7]
    seen:
      - llvm: 17+
        cases: gisel_gfx6_canonicalize_is_dropped
        where: gfx6 and gisel and not f32_flushed and not unoptimised

  - id: gisel-or-drops-upper-ones
    certainty: certain
    reason: >-
      Wrong code. An i64 or with a small negative constant leaves the upper word as it was.
    pass: si-fold-operands
    signs:
      causes: wrong-value-from-*
      ir: 'or (disjoint |ptr .*, )?(<\d+ x )?i(3[3-9]|[4-6]\d)\b.*-\d'
      isel: gisel
    seen:
      - llvm: 13-22
        cases: gisel_or_drops_upper_ones
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: gisel-scalar-extension-drops-upper-word
    certainty: certain
    reason: >-
      Wrong code. A uniform value of 33 to 63 bits is sign-extended by s_bfe_i64 from a pair whose
      upper word was never set.
    pass: regbankselect
    signs:
      causes: wrong-value-from-*
      code: 's_bfe_i64 .*0x(2[1-9a-f]|3[0-9a-f])0000'
      isel: gisel
    seen:
      - llvm: 13+
        cases: gisel_scalar_extension_drops_upper_word
        where: gfx900 and gisel and not f32_flushed and unoptimised

  - id: gisel-sign-extends-from-low-word
    certainty: certain
    reason: >-
      Wrong code. The upper half of an i64 shl and ashr by less than 32 is taken from the lower
      register, so 22 becomes 22 × (2³² + 1).
    pass: regbankselect
    signs:
      causes: [zero-sign-lost, endless-loop, wrong-value-from-*]
      ir: 'i(3[3-9]|[4-6]\d)\b|s(div|rem) .*i(1[7-9]|2\d|3[01]) %\S+ -?\d'
      code: 'v_bfe_i32|v_ashrrev_i32_sdwa .*sext\('
      isel: gisel
    seen:
      - llvm: 13-22
        cases: gisel_sign_extends_from_low_word
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: gisel-maximum-loses-nan
    certainty: certain
    reason: >-
      Wrong code. maximum or minimum drops its check for a NaN although only one operand cannot be
      one.
    pass: legalizer
    signs:
      causes: [wrong-value-from-*, signalling-nan]
      ir: 'llvm\.m(ax|in)imum\.'
      code: '_m(ax|in)(3|min|max)?_f'
      isel: gisel
    seen:
      - llvm: 22
        cases: gisel_maximum_loses_nan
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: gisel-clamp-loses-nan-case
    certainty: certain
    reason: >-
      Wrong code. maxnum(minnum(x, 1), 0) becomes clamp although only the outer one has nnan, so a
      NaN gives 0 for 1.
    pass: amdgpu-regbank-combiner
    signs:
      causes: wrong-value-from-*
      ir: ['llvm\.min(imum)?num', 'nnan .*llvm\.max(imum)?num']
      code: clamp
      isel: gisel
    seen:
      - llvm: 14+
        cases: gisel_clamp_loses_nan_case
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: gisel-true16-mix-reads-low-half
    certainty: certain
    reason: >-
      Wrong code. With 16-bit registers, v_fma_mix lacks the op_sel that picks the upper half of a
      pair.
    pass: instruction-select
    signs:
      causes: '*'
      ir: 'fpext .*half'
      code: v_fma_mix
      isel: gisel
      generations: [11, 12]
    seen:
      - llvm: 21-22
        cases: gisel_true16_mix_reads_low_half
        where: gfx1100 and gisel and not f32_flushed and not unoptimised

  - id: gisel-true16-shift-skips-negation
    certainty: certain
    reason: >-
      Wrong code. With 16-bit registers, a shift reads a half from before its fneg.
    pass: instruction-select
    signs:
      causes: '*'
      ir: 'fneg .*half'
      code: 'v_lshrrev_b16 v\d+\.[lh]'
      isel: gisel
      generations: [11, 12]
    seen:
      - llvm: 21+
        cases: gisel_true16_shift_skips_negation
        where: gfx1100 and gisel and not f32_flushed and not unoptimised

  - id: frame-address-clobbers-scc
    certainty: certain
    reason: >-
      Wrong code. The s_lshr_b32 that scales the stack pointer lands between a compare and its
      s_cselect, and overwrites SCC.
    report: https://github.com/llvm/llvm-project/pull/223789
    pass: prologepilog
    signs:
      causes: wrong-value-from-*
      ir: 'alloca|extractelement|insertelement'
      code: ['s_lshr_b32 s\d+, s3[23]', s_cselect]
    seen:
      - llvm: 22+
        cases: frame_address_clobbers_scc
        where: gfx90a and sdag and not f32_flushed and not unoptimised

  - id: packed-negation-is-an-add
    certainty: certain
    reason: >-
      Wrong code. fneg of two floats becomes v_pk_add_f32, which quiets a signalling NaN and
      flushes.
    pass: amdgpu-isel
    signs:
      causes: [nan-bits-changed, signalling-nan, wrong-value-from-v_pk_add]
      ir: '(fneg|copysign).*x float>'
      code: 'v_pk_add_f32 .*, 0 neg_lo'
    seen:
      - llvm: 17-22
        cases: packed_negation_is_an_add
        where: gfx942 and sdag and not f32_flushed and not unoptimised

  - id: negated-legacy-product-loses-zero-sign
    certainty: certain
    reason: >-
      Wrong code. A negation moves into an operand of v_mul_legacy_f32, whose zero is always +0.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, 'wrong-value-from-v_mul_[ld]*']
      ir: ['amdgcn\.fmul\.legacy', 'fneg|fsub']
      code: 'v_mul_(legacy|dx9_zero)'
    seen:
      - llvm: 13+
        cases: negated_legacy_product_loses_zero_sign
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: bf16-extremum-keeps-denormal-input
    certainty: certain
    reason: >-
      Wrong code. A bf16 maximumnum is a compare, which flushes, and a select, which does not. So it
      can return the smaller of two denormals.
    pass: amdgpu-isel
    signs:
      causes: [denormal-passed-on, zero-sign-lost, wrong-value-from-*]
      ir: 'llvm\.m(in|ax)imumnum\.\w*bf16'
      code: v_cndmask
    seen:
      - llvm: 21+
        cases: bf16_extremum_keeps_denormal_input
        where: gfx1031 and sdag and f32_flushed and not unoptimised

  - id: whole-wave-spill-clobbers-agpr
    certainty: certain
    reason: >-
      Wrong code. At -O0, a register with spilled SGPRs is copied to an AGPR in all lanes, and the
      inactive lanes of that AGPR are not saved.
    pass: prologepilog
    signs:
      causes: callee-saved-register-changed
      code: [v_accvgpr_write, s_or_saveexec]
    seen:
      - llvm: 18+
        cases: whole_wave_spill_clobbers_agpr
        where: gfx942 and sdag and not f32_flushed and unoptimised

  - id: aperture-read-from-null
    certainty: certain
    reason: >-
      Wrong code. Before gfx9, under the bare triple, a function reads the apertures from a fixed
      address near zero.
    pass: amdgpu-isel
    signs:
      causes: [stray-load, stray-store, missing-store, wrong-value-from-*]
      code: 's_mov_b64 s\[\d+:\d+\], 0x[c-e][0-9a-f]\b'
    seen:
      - llvm: 20+
        cases: aperture_read_from_null
        where: gfx803 and sdag and not f32_flushed and unoptimised

  - id: gisel-integer-use-drops-negation
    certainty: certain
    reason: >-
      Wrong code. An integer instruction that reads the bits of an fneg or an fabs gets those of
      its operand.
    pass: instruction-select
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: '(fneg |llvm\.fabs)(?s:.*)(bitcast (half|float) |llvm\.(copysign|round)\.f16)'
      code: 'v_(mul_lo_u32|(add|sub)_nc_u16|(and|x?or)_b16) '
      isel: gisel
    seen:
      - llvm: 15-22
        cases: gisel_integer_use_drops_negation
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: merged-store-loses-negative-zero
    certainty: certain
    reason: >-
      Wrong code. The store of a half -0 is merged with that of its lower neighbour, and becomes +0.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, 'wrong-value-from-[sv]_and']
      ir: 'half (-0\.0|0xH8000)'
      code: '_and_b32\S* .*0xffff\b'
    seen:
      - llvm: 13-22
        cases: merged_store_loses_negative_zero
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: gisel-extracts-no-bits-for-32
    certainty: certain
    reason: >-
      Wrong code. A field of 32 bits of an i64 is extracted by v_bfe, which reads a width of 32 as
      0.
    pass: instruction-select
    signs:
      causes: wrong-value-from-*
      code: 'v_bfe_[ui]32 .*, 0, 32\b|(?s)= 0x00000020.*v_bfe_u32 v\d+, v\d+, v\d+, v\d+ '
      isel: gisel
    seen:
      - llvm: 14+
        cases: gisel_extracts_no_bits_for_32
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: gisel-merges-overwritten-store
    certainty: certain
    reason: >-
      Wrong code. Of three narrow stores, two to one address, the wrong two are merged into a word.
    pass: amdgpu-postlegalizer-combiner
    signs:
      causes: ['wrong-value-from-[sv]_or', 'wrong-value-from-*_pack*']
      ir: '(?s)(store i(8|16) .*){3}'
      code: '_store_(dword|b32|short|b16)'
      isel: gisel
    seen:
      - llvm: 20-22
        cases: gisel_merges_overwritten_store
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: dot4-misreads-its-sum
    certainty: certain
    reason: >-
      Wrong code. A sum with products of bytes becomes v_dot4 although a term is no such product, or
      occurs twice. p + (p >> 8) gives p + 8.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-v_dot4*
      ir: [mul, add]
    seen:
      - llvm: 18+
        cases: dot4_misreads_its_sum
        where: gfx906 and sdag and not f32_flushed and not unoptimised

  - id: mad-distributes-without-contract
    certainty: certain
    reason: >-
      Wrong code. With f32 flushed, (x ± 1) * y becomes a mad of x*y ± y although neither has
      contract.
    pass: amdgpu-isel
    signs:
      causes: [fused, sum-regrouped, zero-sign-lost]
      ir: ['f(add|sub) .*1\.0', fmul, 'ninf|fast']
      code: 'v_ma[cd]'
    seen:
      - llvm: 21+
        cases: mad_distributes_without_contract
        where: gfx900 and sdag and f32_flushed and not unoptimised

  - id: wave-reduction-of-constant-is-folded
    certainty: certain
    reason: >-
      Wrong code. A wave's sum or xor of a constant is folded to that constant, however many lanes
      are active.
    report: https://github.com/llvm/llvm-project/pull/193142
    pass: early-cse
    signs:
      causes: '*'
      ir: 'wave\.reduce\.(add|sub|xor)\.\w+\(\w+ -?\d'
    seen:
      - llvm: 22
        cases: wave_reduction_of_constant_is_folded
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: sdwa-extends-past-its-half
    certainty: certain
    reason: >-
      Wrong code. On gfx803, a 16-bit ashr by 8 becomes a byte that is sign-extended to 32 bits, and
      its ones spoil the upper half of a pair.
    pass: si-peephole-sdwa
    signs:
      causes: wrong-value-from-*
      ir: 'ashr|sext'
      code: 'v_or_b32_sdwa .*sext\('
    seen:
      - llvm: 13-22
        cases: sdwa_extends_past_its_half
        where: gfx803 and sdag and not f32_flushed and not unoptimised

  - id: median-pattern-ignores-nan
    certainty: certain
    reason: >-
      Wrong code. max(min(x, C), min(max(x, C), y)) becomes v_med3 although x or y may be a NaN.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, wrong-value-from-v_med3*]
      code: v_med3
      ir: ['llvm\.min(imum)?num', 'llvm\.max(imum)?num']
    seen:
      - llvm: 18+
        cases: median_pattern_ignores_nan
        where: gfx1201 and sdag and not f32_flushed and not unoptimised

  - id: gisel-bitop3-drops-upper-half
    certainty: certain
    reason: >-
      Wrong code. Logic on pairs of i16 becomes v_bitop3_b16, which computes only the lower one.
    report: https://github.com/llvm/llvm-project/pull/217048
    pass: instruction-select
    signs:
      causes: wrong-value-from-*
      ir: 'x i16>'
      code: v_bitop3_b16
      isel: gisel
    seen:
      - llvm: 20+
        cases: gisel_bitop3_drops_upper_half
        where: gfx950 and gisel and not f32_flushed and not unoptimised

  - id: gfx6-flushes-moved-halves
    certainty: certain
    reason: >-
      Wrong code. On gfx6, with halves flushed, a select or an extractelement flushes them too,
      since they go through f32.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: '(bitcast|select|extractelement|insertelement|shufflevector|phi) .*half'
      code: 'v_cvt_f16_f32\S* .*= 0x0000[08]000'
      isel: sdag
      generations: [6, 7]
    seen:
      - llvm: 13+
        cases: gfx6_flushes_moved_halves
        where: gfx6 and sdag and f16_flushed and not unoptimised

  - id: derived-identity-skips-flushing
    certainty: disputed
    reason: >-
      Wrong code. llc works out that an operand is 0 or 1 and drops the operation, which had to read
      a denormal as zero.
    pass: early-cse
    signs:
      causes: [denormal-passed-on, half-not-flushed]
      ir: 'f(add|sub|mul|div) |ldexp|fma\.|fmuladd'
    seen:
      - llvm: 13+
        cases: derived_identity_skips_flushing
        where: gfx900 and gisel and f32_flushed and not f16_flushed and not unoptimised

  - id: saturating-add-loses-its-clamp
    certainty: certain
    reason: >-
      Wrong code. On gfx803, a saturating add with a large constant is shrunk to an encoding that
      has no clamp.
    pass: si-fold-operands
    signs:
      causes: [wrong-value-from-v_add, wrong-value-from-v_sub*]
      ir: 'llvm\.u(add|sub)\.sat'
      code: 'v_(add|sub|subrev)_u32_e32 v\d+, vcc, (0x|s)'
      generations: [8]
    seen:
      - llvm: 13+
        cases: saturating_add_loses_its_clamp
        where: gfx803 and sdag and not f32_flushed and not unoptimised

  - id: fma-mix-regroups-without-reassoc
    certainty: certain
    reason: >-
      Wrong code. With f32 flushed, a mixed-precision (c*d + a*b) + e becomes c*d + (a*b + e)
      although the outer sum has no reassoc.
    pass: amdgpu-isel
    signs:
      causes: [sum-regrouped, half-rounding-skipped]
      ir: ['llvm\.fma', fpext, fmul]
      code: v_fma_mix_f32
      isel: sdag
    seen:
      - llvm: 13+
        cases: fma_mix_regroups_without_reassoc
        where: gfx1030 and sdag and f32_flushed and not f16_flushed and not unoptimised

  - id: chain-fuses-product-without-contract
    certainty: certain
    reason: >-
      Wrong code. When fma(c, d, a*b) - e is regrouped, the product is fused although it has no
      contract.
    pass: amdgpu-isel
    signs:
      causes: fused
      ir: ['reassoc .*llvm\.fma', 'f(add|sub) .*reassoc', fmul]
      code: '(?s)v_fma.*v_fma'
    seen:
      - llvm: 13+
        cases: chain_fuses_product_without_contract
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: sum-cancels-without-inner-reassoc
    certainty: certain
    reason: >-
      Wrong code. b + (a - b) becomes a although only the sum has reassoc.
    pass: early-cse
    signs:
      causes: [sum-regrouped, wrong-value, wrong-value-from-v_mov]
      ir: [fsub, 'f(add|sub) .*reassoc']
      code: '\A(\s*(s_wait|v_mov_|s_setpc).*\n?)*\z'
    seen:
      - llvm: 13+
        cases: sum_cancels_without_inner_reassoc
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: negation-lends-its-contract
    certainty: certain
    reason: >-
      Wrong code. When an fneg nsz contract moves into a sum, that sum is fused although it has no
      contract.
    pass: amdgpu-isel
    signs:
      causes: [fused, half-rounding-skipped]
      ir: ['fneg .*contract', fmul]
      code: '_fma'
      isel: sdag
    seen:
      - llvm: 14-22
        cases: negation_lends_its_contract
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  - id: indexed-write-is-not-bounded
    certainty: certain
    reason: >-
      Wrong code. An insertelement past the end, which is only poison, overwrites another register.
      At -O0 that can hold a pointer.
    signs:
      causes: [missing-store, stray-store]
      ir: 'insertelement .*i32 %'
      listing: v_movreld
    seen:
      - llvm: 20+
        cases: indexed_write_is_not_bounded
        where: gfx1030 and sdag and not f32_flushed and unoptimised

  - id: absolute-difference-is-negated
    certainty: certain
    reason: >-
      Wrong code. umax(x, C) - umin(x, C) on a vector becomes x - C in a lane whose constant is the
      larger.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: ['llvm\.umax\.v', 'llvm\.umin\.v', sub]
      isel: sdag
    seen:
      - llvm: 20+
        cases: absolute_difference_is_negated
        where: gfx1100 and sdag and not f32_flushed and not unoptimised

  - id: bitop3-misreads-shared-operand
    certainty: certain
    reason: >-
      Wrong code. Logic that uses one value twice gets a wrong truth table, so x ^ x can give -1.
    report: https://github.com/llvm/llvm-project/pull/198373
    pass: instruction-select
    signs:
      causes: wrong-value-from-v_bitop3
    seen:
      - llvm: 20+
        cases: bitop3_misreads_shared_operand
        where: gfx950 and gisel and not f32_flushed and unoptimised

  - id: legacy-extremum-is-taken-as-quiet
    certainty: certain
    reason: >-
      Wrong code. On gfx6, the result of v_max_legacy is not quieted before a maximumnum, which then
      gives a NaN.
    pass: amdgpu-isel
    signs:
      causes: signalling-nan
      ir: [select, 'llvm\.m(in|ax)']
      code: 'v_m(in|ax)_legacy'
    seen:
      - llvm: 20+
        cases: legacy_extremum_is_taken_as_quiet
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: dpp-compare-gets-scalar-operand
    certainty: certain
    reason: >-
      Wrong code. A DPP move is folded into a compare or an add with an SGPR, which gfx1100 cannot
      encode.
    signs:
      causes: unsupported-instruction
      listing: 'v_(cmp\w+_dpp \S+|\w+_e64_dpp \S+( \S+)?), v\d+, s\d+'
    seen:
      - llvm: 22
        cases: dpp_compare_gets_scalar_operand
        where: gfx1100 and sdag and not f32_flushed and not unoptimised

  - id: gisel-wide-index-is-not-scaled
    certainty: certain
    reason: >-
      Wrong code. A uniform index into a vector of 64-bit values goes to M0 as it is, although M0
      counts words.
    pass: instruction-select
    signs:
      causes: wrong-value-from-*
      code: 's_movrel[sd]_b64'
      isel: gisel
    seen:
      - llvm: 14-22
        cases: gisel_wide_index_is_not_scaled
        where: gfx1010 and gisel and not f32_flushed and not unoptimised

  - id: gisel-long-shift-spoils-all-lanes
    certainty: certain
    reason: >-
      Wrong code. A vector shift that is too long in some lanes, which makes only those poison, is
      dropped in all.
    pass: amdgpu-prelegalizer-combiner
    signs:
      causes: [wrong-value, wrong-value-from-v_mov]
      ir: '(shl|lshr|ashr) <'
      code: '\A(\s*(s_wait|v_mov_|s_setpc).*\n?)*\z'
      isel: gisel
    seen:
      - llvm: 20+
        cases: gisel_long_shift_spoils_all_lanes
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: true16-copies-half-a-word
    certainty: certain
    reason: >-
      Wrong code. With 16-bit registers, at -O0, a word of a 64-bit value is copied by v_mov_b16,
      for copysign or bswap.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, wrong-value-from-*]
      ir: 'llvm\.bswap\.i64|fptrunc double(?s:.*)llvm\.copysign\.f16'
      code: v_mov_b16
      isel: sdag
    seen:
      - llvm: 21+
        cases: true16_copies_half_a_word
        where: gfx1100 and sdag and not f32_flushed and unoptimised

  - id: magnitude-of-root-keeps-negative-zero
    certainty: certain
    reason: >-
      Wrong code. fabs of a sqrt nnan nsz is dropped, although the root of -0 stays -0.
    pass: early-cse
    signs:
      causes: [zero-sign-lost, wrong-value-from-v_sqrt]
      ir: 'nnan .*nsz .*llvm\.sqrt(?s:.*)llvm\.fabs'
    seen:
      - llvm: 13+
        cases: magnitude_of_root_keeps_negative_zero
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: dpp-swaps-subtraction
    certainty: certain
    reason: >-
      Wrong code. When a DPP move of a uniform value is folded into a subtraction, its operands
      change places.
    pass: si-fold-operands
    signs:
      causes: wrong-value-from-*
      code: 'v_sub\w+_dpp v\d+, v\d+, s\d+'
    seen:
      - llvm: 18+
        cases: dpp_swaps_subtraction
        where: gfx1151 and sdag and not f32_flushed and not unoptimised

  - id: carry-comes-from-inactive-lanes
    certainty: certain
    reason: >-
      Wrong code. The SCC of logic on lane masks becomes a carry, although the bits of inactive
      lanes can set it.
    pass: finalize-isel
    signs:
      causes: wrong-value-from-*
      code: 's_(xor|or|xnor|orn2|or_not1)_b\d+ .*\n(s_cmp_lg.*\n)?(s_addc|s_subb|s_add_co_ci|s_sub_co_ci)_u32'
      isel: sdag
    seen:
      - llvm: 21+
        cases: carry_comes_from_inactive_lanes
        where: gfx1010 and sdag and not f32_flushed and not unoptimised

  - id: wide-count-of-zeros-wraps
    certainty: certain
    reason: >-
      Wrong code. Before gfx9, a 64-bit ctlz or cttz that moves to the vector unit adds 32 without
      saturating, so 0 gives 31.
    report: https://github.com/llvm/llvm-project/pull/216707
    pass: si-fix-sgpr-copies
    signs:
      causes: wrong-value-from-*
      ir: 'llvm\.ct[lt]z\.i(64|128)'
      code: ['v_ffb[hl]', 'v_add_[ui]32_e32 v\d+, vcc, 32']
      generations: [6, 7, 8]
    seen:
      - llvm: 18+
        cases: wide_count_of_zeros_wraps
        where: gfx803 and sdag and not f32_flushed and not unoptimised

  - id: or-with-ones-is-dropped
    certainty: certain
    reason: >-
      Wrong code. x or -1 gives x, if the constant shows only after selection, as in one lane of a
      vector.
    report: https://github.com/llvm/llvm-project/pull/189655
    pass: si-fold-operands
    signs:
      causes: wrong-value-from-*
      ir: '\bor (disjoint )?(<\d+ x )?i32.*-1\b'
      listing: 'v_(dual_)?mov_b32\S* v\d+, v'
    seen:
      - llvm: 22
        cases: or_with_ones_is_dropped
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: select-becomes-min-without-nsz
    certainty: certain
    reason: >-
      Wrong code. A compare and a select become a minimum or maximum, which picks the other zero, or
      flushes what a select has to pass on.
    pass: amdgpu-isel
    signs:
      causes: [zero-sign-lost, nan-bits-changed, 'wrong-value-from-v_*m[ia][nx]*']
      ir: [fcmp, select]
      code: '_m(in|ax)(_num|imum3?)?_f(16|32|64)'
    seen:
      - llvm: 13+
        cases: select_becomes_min_without_nsz
        where: gfx1030 and sdag and f32_flushed and not unoptimised

  # A loop around `cmpxchg` on such a half never ends.
  - id: gfx6-quiets-halves
    certainty: certain
    reason: >-
      Wrong code. On gfx6, halves that are only moved go through f32, so the bits 0x7c80 become
      0x7e80.
    pass: amdgpu-isel
    signs:
      causes: [nan-bits-changed, signalling-nan, endless-loop]
      ir: 'half|bfloat'
      code: 'v_cvt_f(16_f32|32_f16)|v_mul_f32\S* v\d+, 1\.0'
      generations: [6, 7]
    seen:
      - llvm: 14-22
        cases: gfx6_quiets_halves
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: gfx6-truncates-to-bf16
    certainty: certain
    reason: >-
      Wrong code. On gfx6, a conversion to bf16 drops the lower bits where it should round.
    pass: amdgpu-isel
    signs:
      causes: [sum-regrouped, wrong-value-from-*]
      ir: bfloat
      code: '0xffff0000|v_alignbit_b32|v_lshrrev_b32\S* v\d+, 16|v_mul_f32\S* v\d+, (1\.0|v)'
      generations: [6, 7]
    seen:
      - llvm: 16+
        cases: gfx6_truncates_to_bf16
        where: gfx6 and sdag and not f32_flushed and not unoptimised

  - id: gisel-true16-reads-low-half-of-sgpr
    certainty: certain
    reason: >-
      Wrong code. With 16-bit registers, the upper half of a scalar register is read as its lower
      half.
    pass: instruction-select
    signs:
      causes: '*'
      ir: 'x (half|i16|i8)>'
      code: 'v_\w+ v\d+\.[lh], .*\bs\d+|\bs_\w+_f16 |s_pack_(ll|hh)|s_and_b32 .*0xffff\b|v_cmp\w+16\S* \S+, .*\bs\d+|v_(cvt_f32_f16|cndmask_b32)\S* .*\bs\d+'
      isel: gisel
      generations: [11, 12]
    seen:
      - llvm: 21-22
        cases: gisel_true16_reads_low_half_of_sgpr
        where: gfx1100 and gisel and not f32_flushed and not unoptimised

  - id: gisel-true16-shuffle-reads-low-half
    certainty: certain
    reason: >-
      Wrong code. With 16-bit registers, a shufflevector takes the lower half of a register for the
      upper.
    pass: instruction-select
    signs:
      causes: '*'
      ir: 'shufflevector <\d+ x (half|i16|bfloat)>'
      code: 'v_and_b32\S* v\d+, 0xffff, v|v_(dual_)?mov_b32\S* v\d+, s\d+'
      isel: gisel
      generations: [11, 12]
    seen:
      - llvm: 21-22
        cases: gisel_true16_shuffle_reads_low_half
        where: gfx1100 and gisel and not f32_flushed and not unoptimised

  - id: spill-precedes-exec-restore
    certainty: certain
    reason: >-
      Wrong code. At -O0, a value that leaves a loop is spilled before EXEC is restored, so no lane
      stores it.
    pass: phi-node-elimination
    signs:
      causes: '*'
      listing: 's_cbranch_execnz .*\n(\s.*\n){0,24}?\s+(scratch|buffer)_store.*offset.*\n(\s.*\n){0,12}?\s+s_or_b\d+ exec'
      isel: gisel
    seen:
      - llvm: 19+
        cases: spill_precedes_exec_restore
        where: gfx1010 and gisel and not f32_flushed and unoptimised

  - id: gisel-keeps-divergent-phi-scalar
    certainty: certain
    reason: >-
      Wrong code. A phi of uniform values behind a divergent branch stays in a scalar register, so
      all lanes get one of them.
    pass: instruction-select
    signs:
      causes: [zero-sign-lost, 'wrong-value*']
      ir: [phi, 'br i1|switch']
      code: '(?m)^\s*s_(mov|add|sub|mul|and|x?or|lsh|ashr|cselect|load)'
      isel: gisel
      listing: 'saveexec|v_cmpx|exec(_lo)?, exec'
    seen:
      - llvm: 18-22
        cases: gisel_keeps_divergent_phi_scalar
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: lane-mask-merged-before-its-compare
    certainty: certain
    reason: >-
      Wrong code. At -O0, a condition that leaves a loop is merged into its lane mask before the
      compare has computed it.
    pass: si-i1-copies
    signs:
      causes: '*'
      ir: [phi, 'br i1', '[fi]cmp']
      code: [v_readlane_b32, 's_andn2_b|s_and_not1_b']
    seen:
      - llvm: 19+
        cases: lane_mask_merged_before_its_compare
        where: gfx1030 and sdag and not f32_flushed and unoptimised

  # With `contract`, `round(1.5 * -11088373)` gives -16632561 for -16632560.
  - id: round-fuses-its-product
    certainty: certain
    reason: >-
      Wrong code. `round` subtracts the whole part of a rounded product from the exact one, which
      can move its result by one.
    pass: amdgpu-postlegalizer-combiner
    signs:
      causes: [sum-regrouped, wrong-value-from-*]
      ir: ['fmul .*(contract|fast)', 'call .*(contract|fast).* @llvm\.round\.']
      code: 'v_trunc_f(.*\n)+.*v_fma'
    seen:
      - llvm: 18-22
        cases: round_fuses_its_product
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  - id: borrow-is-never-set
    certainty: certain
    reason: >-
      Wrong code. The upper words of an i128 sum or difference take their carry from VCC, although
      the scalar unit computes the lower words and leaves it in SCC.
    pass: amdgpu-isel
    signs:
      causes: wrong-value-from-*
      ir: '(add|sub) .*i128'
      code: 'v_(addc|subb|(add|sub)_co_ci).*vcc.*\n(.*\n)*.*s_(addc|subb|(add|sub)_co_ci)_u32'
      isel: sdag
    seen:
      - llvm: 20-22
        cases: borrow_is_never_set
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  # This concerns an `atomicrmw` on one or two bytes.
  - id: narrow-atomic-spreads-poison
    certainty: certain
    reason: >-
      Wrong code. A narrow atomic exchanges its whole word, which a poison operand makes undefined,
      so the neighbouring bytes are overwritten.
    pass: atomic-expand
    signs:
      causes: stray-store
      ir: 'atomicrmw .*, (i8|i16|half|bfloat) poison'
      code: 'cmpswap|cmpst'
    seen:
      - llvm: 16+
        cases: narrow_atomic_spreads_poison
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  - id: scalar-load-after-acquire
    certainty: assumed
    reason: >-
      Wrong code. A load after an acquire goes through the scalar cache, which the acquire does not
      invalidate.
    report: https://github.com/llvm/llvm-project/pull/219991
    pass: amdgpu-annotate-uniform
    signs:
      causes: stale-scalar-load
      ir: 'acquire|acq_rel|seq_cst'
    seen:
      - llvm: 15+
        cases: scalar_load_after_acquire
        where: gfx90a and sdag and not f32_flushed and not unoptimised

  - id: store-overtakes-scalar-load
    certainty: assumed
    reason: >-
      Wrong code. A vector store starts while a scalar load of a word that may be the same is still
      outstanding.
    report: https://github.com/llvm/llvm-project/issues/203610
    pass: si-insert-waitcnts
    signs:
      causes: overtaken-access
      code: 's_load_(?s:.*)_(store|atomic)_'
    seen:
      - llvm: 15+
        cases: store_overtakes_scalar_load
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: lds-dma-overtakes-read
    certainty: assumed
    reason: >-
      Wrong code. A load into LDS starts while an earlier read of the same bytes is outstanding,
      despite a fence between them.
    report: https://github.com/llvm/llvm-project/pull/220288
    pass: si-insert-waitcnts
    signs:
      causes: overtaken-access
      ir: 'load\.(to\.)?lds'
    seen:
      - llvm: 15+
        cases: lds_dma_overtakes_read
        where: gfx90a and sdag and not f32_flushed and not unoptimised

  - id: idempotent-update-becomes-load
    certainty: assumed
    reason: >-
      Wrong code. An atomic update that changes nothing becomes a load, so the release fence before
      it has no write to pair with.
    report: https://github.com/llvm/llvm-project/pull/218377
    pass: atomic-expand
    signs:
      causes: lost-atomicity
      ir: [fence, 'atomicrmw .*i\d+ (0|-?\d+)\b']
    seen:
      - llvm: 17+
        cases: idempotent_update_becomes_load
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: volatile-atomics-are-merged
    certainty: certain
    reason: >-
      Wrong code. The volatile atomics of a wave become one, which changes the number of volatile
      operations.
    report: https://github.com/llvm/llvm-project/pull/223927
    pass: amdgpu-atomic-optimizer
    signs:
      causes: volatile-count-changed
      ir: atomicrmw volatile
      listing: v_mbcnt_lo
    seen:
      - llvm: 17+
        cases: volatile_atomics_are_merged
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: fat-pointer-atomic-lacks-scope
    certainty: certain
    reason: >-
      Wrong code. An atomic through a buffer fat pointer gets no bits for its scope, so a load may
      hit a stale cache line.
    report: https://github.com/llvm/llvm-project/pull/213585
    pass: amdgpu-lower-buffer-fat-pointers
    signs:
      causes: missing-cache-bits
      ir: '(atomic|cmpxchg).*addrspace\(7\)'
    seen:
      - llvm: 20+
        cases: fat_pointer_atomic_lacks_scope
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: cu-mode-barrier-leaves-store
    certainty: certain
    reason: >-
      Wrong code. In CU mode, a workgroup's release does not wait for a store. So another wave's
      release to the agent after the barrier does not cover it.
    report: https://github.com/llvm/llvm-project/pull/161638
    pass: si-memory-legalizer
    signs:
      causes: missing-wait-at-barrier
      listing: '_store_(?s:.*)s_barrier'
      ir: 'syncscope\("workgroup'
      generations: [10, 11, 12]
    seen:
      - llvm: 16-21
        cases: cu_mode_barrier_leaves_store
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  - id: inner-cache-is-invalidated-first
    certainty: certain
    reason: >-
      Wrong code. On gfx10 and gfx11, an acquire invalidates GL0 before GL1, so GL0 may be refilled
      with stale data between the two.
    report: https://github.com/llvm/llvm-project/pull/81450
    pass: si-memory-legalizer
    signs:
      causes: missing-invalidation
      listing: 'buffer_gl0_inv\s+buffer_gl1_inv'
    seen:
      - llvm: 14-18
        cases: inner_cache_is_invalidated_first
        where: gfx1030 and sdag and not f32_flushed and not unoptimised

  - id: load-is-merged-across-acquire
    certainty: certain
    reason: >-
      Wrong code. A load after an acquire is merged with its neighbour before the acquire, so it
      may miss what the releasing thread wrote.
    report: https://github.com/llvm/llvm-project/pull/208631
    pass: load-store-vectorizer
    signs:
      causes: reordered-access
      ir: 'load (?s:.*)(acquire|acq_rel|seq_cst)(?s:.*)load '
      listing: '_load_(dwordx|b(64|96|128))|ds_(read|load)'
    seen:
      - llvm: 14+
        cases: load_is_merged_across_acquire
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: merged-flat-store-meets-lds-erratum
    certainty: certain
    reason: >-
      Wrong code. On gfx10.1, two flat stores become one misaligned store of two words, which the
      chip gets wrong in WGP mode if it reaches LDS.
    signs:
      causes: misaligned-access
      code: flat_store_dwordx
      generations: [10]
    seen:
      - llvm: 13+
        cases: merged_flat_store_meets_lds_erratum
        where: gfx1010 and gisel and not f32_flushed and not unoptimised

  - id: bundle-hides-lds-branch-hazard
    certainty: certain
    reason: >-
      Wrong code. On gfx10.1, llc waits for vscnt where a branch lies between LDS and vector memory,
      but not if the vector memory accesses form a clause.
    pass: post-RA-hazard-rec
    signs:
      causes: missing-wait-for-hazard
      listing: 'ds_(?s:.*)s_cbranch(?s:.*)s_clause'
      generations: [10]
    seen:
      - llvm: 14+
        cases: bundle_hides_lds_branch_hazard
        where: gfx1010 and sdag and not f32_flushed and not unoptimised

  - id: true-lane-of-compare-is-lost
    certainty: certain
    reason: >-
      Wrong code. GlobalISel loses the mask of the third element of a compare of three shorts if
      that element is always true.
    pass: si-fold-operands
    signs:
      causes: wrong-value-from-*
      ir: ['icmp \w+ <3 x i16>', 'sext <3 x i1>']
    seen:
      - llvm: 18+
        cases: true_lane_of_compare_is_lost
        where: gfx900 and gisel and not f32_flushed and not unoptimised

  # LLVM does this on purpose, but the IR has no flag that allows it.
  - id: float-atomics-are-multiplied
    certainty: certain
    reason: >-
      Wrong code. The float atomics of a wave become one that adds the operand times the number of
      lanes. No order of the additions rounds like that.
    pass: amdgpu-atomic-optimizer
    signs:
      causes: wrong-value-from-*
      ir: 'atomicrmw f(add|sub)'
      listing: 's_bcnt1_i32(?s:.*)v_cvt_f(32|64)_u'
    seen:
      - llvm: 18+
        cases: float_atomics_are_multiplied
        where: gfx900 and sdag and not f32_flushed and not unoptimised

  - id: bf16-remainder-crash
    certainty: certain
    reason: >-
      A crash. An frem of bf16 values asks for a library function that does not exist.
    seen:
      - llvm: 22+
        cases: bf16_remainder_crash
        where: gfx1250 and sdag and not f32_flushed and not unoptimised
        crash: "no libcall available for frem"

  - id: odd-vector-extension-crash
    certainty: certain
    reason: >-
      A crash. The type legalizer cannot extend a vector of three 24-bit integers.
    seen:
      - llvm: 22+
        cases: odd_vector_extension_crash
        where: gfx1250 and sdag and not f32_flushed and not unoptimised
        crash: "how to promote this operator's operand"

  - id: gisel-clamp-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel dies on a maxnum with nnan and a minnum that clamp a float between 0 and
      1.
    seen:
      - llvm: 22
        cases: gisel_clamp_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "signal 11"

  - id: gisel-loop-condition-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel cannot select the phi of a uniform condition that is used after its loop.
    seen:
      - llvm: 22
        cases: gisel_loop_condition_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "(s1) = G_PHI"

  - id: gisel-vector-product-crash
    certainty: certain
    reason: >-
      A crash. On gfx1250, a product of 64-bit vectors with powers of two becomes a shift that
      GlobalISel cannot select.
    seen:
      - llvm: 22+
        cases: gisel_vector_product_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "= G_SHL"

  - id: gisel-odd-extension-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel cannot legalize the extension of a loaded i16 to i48.
    seen:
      - llvm: 22+
        cases: gisel_odd_extension_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "= G_SEXT "

  - id: gisel-wide-extending-load-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel merges a load with its extension to i128, and cannot legalize the result.
    seen:
      - llvm: 22+
        cases: gisel_wide_extending_load_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "= G_SEXTLOAD"

  - id: gisel-saturating-conversion-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel cannot legalize fptosi.sat or fptoui.sat.
    seen:
      - llvm: 22
        cases: gisel_saturating_conversion_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "= G_FPTOSI_SAT"

  - id: gisel-high-product-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel cannot legalize the upper half of a 64-bit product, which a test for
      overflow or a division by a constant needs.
    seen:
      - llvm: 22+
        cases: gisel_high_product_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "= G_SMULH"

  - id: gisel-nearbyint-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel cannot legalize nearbyint.
    seen:
      - llvm: 22+
        cases: gisel_nearbyint_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "= G_FNEARBYINT"

  - id: gisel-bf16-crash
    certainty: certain
    reason: >-
      A crash. GlobalISel cannot translate an operation on bf16 values, and so no matrix product of
      them.
    seen:
      - llvm: 22
        cases: gisel_bf16_crash
        where: gfx1250 and gisel and not f32_flushed and not unoptimised
        crash: "unable to translate instruction"
