; Wrong code that `gfxcheck hunt` found, as it was reduced.
; known-deviations.yaml says what goes wrong in each, and where.

define i32 @release_does_not_wait_for_write_back(ptr addrspace(1) %p, i32 %a) {
  %r = atomicrmw xchg ptr addrspace(1) %p, i32 %a release
  ret i32 %r
}

define i8 @ctlz_select_counts_32_bits(i8 %a) {
  %zeros = call i8 @llvm.ctlz.i8(i8 %a, i1 false)
  %has_bits = icmp ne i8 %a, 0
  %r = select i1 %has_bits, i8 %zeros, i8 -1
  ret i8 %r
}

define i32 @perm_drops_sign_bytes(i32 %a, i32 %b) {
  %shifted = ashr i32 %b, 16
  %short = trunc i32 %shifted to i16
  %signed = sext i16 %short to i32
  %byte = and i32 %a, 255
  %third = shl i32 %byte, 16
  %most = or i32 %signed, %third
  %fourth = shl i32 %a, 24
  %r = or i32 %most, %fourth
  ret i32 %r
}

define <4 x i8> @poison_lane_spoils_its_neighbour(<4 x i8> %a) {
  %r = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %a, i1 true)
  ret <4 x i8> %r
}

define bfloat @integer_to_bf16_rounds_twice(i32 %a) {
  %r = uitofp i32 %a to bfloat
  ret bfloat %r
}

define bfloat @bf16_fma_rounds_twice(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}

define bfloat @gfx6_truncates_to_bf16(bfloat %a, bfloat %b) {
  %r = fmul bfloat %a, %b
  ret bfloat %r
}

define float @fmed3_negation_with_nan(float %a, float %b, float %c) {
  %median = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c)
  %r = fneg float %median
  ret float %r
}

define float @three_way_extremum_and_snan(float %a, float %b, float %c) {
  %first = call float @llvm.maximumnum.f32(float %a, float %b)
  %r = call float @llvm.maximumnum.f32(float %first, float %c)
  ret float %r
}

define float @select_becomes_min_without_nsz(float %a) {
  %is_low = fcmp ule float %a, -1.0
  %r = select i1 %is_low, float -1.0, float %a
  ret float %r
}

define float @distribution_without_contract(float %a, float %b) {
  %sum = fadd ninf float %a, 1.0
  %r = fmul contract float %sum, %b
  ret float %r
}

define float @frem_keeps_denormal_input(float %a, float %b) {
  %r = frem float %a, %b
  ret float %r
}

define float @constant_call_ignores_flushing() {
  %r = call float @llvm.sqrt.f32(float 0x3800000000000000)
  ret float %r
}

define double @gfx6_floor_is_not_whole(double %a) {
  %r = call double @llvm.floor.f64(double %a)
  ret double %r
}

define double @gfx6_f64_rounding_loses_zero_sign(double %a) {
  %r = call double @llvm.rint.f64(double %a)
  ret double %r
}

define amdgpu_kernel void @gfx6_quiets_halves(ptr addrspace(1) %out, <4 x i1> %c, <4 x half> %a, <4 x half> %b) {
  %chosen = select <4 x i1> %c, <4 x half> %a, <4 x half> %b
  store <4 x half> %chosen, ptr addrspace(1) %out
  ret void
}

define <4 x half> @gisel_gfx6_canonicalize_is_dropped(<4 x half> %a) {
  %r = call <4 x half> @llvm.canonicalize.v4f16(<4 x half> %a)
  ret <4 x half> %r
}

define i64 @gisel_or_drops_upper_ones(i64 %a) {
  %r = or i64 %a, -3
  ret i64 %r
}

define i64 @gisel_sign_extends_from_low_word(i64 %a) {
  %raised = shl i64 %a, 8
  %r = ashr i64 %raised, 8
  ret i64 %r
}

define i32 @gisel_keeps_divergent_phi_scalar(i1 %c, i32 inreg %a, i32 inreg %b) {
entry:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %chosen = phi i32 [ %a, %entry ], [ %b, %then ]
  %r = add i32 %chosen, 1
  ret i32 %r
}

define float @gisel_maximum_loses_nan(float %a, float %b, float %c) {
  %first = call nnan float @llvm.maximum.f32(float %a, float %b)
  %r = call float @llvm.maximum.f32(float %first, float %c)
  ret float %r
}

define float @gisel_clamp_loses_nan_case(float %a) {
  %low = call float @llvm.minnum.f32(float %a, float 1.0)
  %r = call nnan float @llvm.maxnum.f32(float %low, float 0.0)
  ret float %r
}

define <2 x half> @gisel_true16_reads_low_half_of_sgpr(<2 x half> inreg %a) {
  %r = call <2 x half> @llvm.floor.v2f16(<2 x half> %a)
  ret <2 x half> %r
}

define <2 x float> @gisel_true16_mix_reads_low_half(<2 x half> %a, <2 x float> %b, <2 x float> %c) {
  %wide = fpext <2 x half> %a to <2 x float>
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %b, <2 x float> %wide, <2 x float> %c)
  ret <2 x float> %r
}

define <2 x i8> @gisel_true16_shift_skips_negation(half %a) {
  %negated = fneg half %a
  %r = bitcast half %negated to <2 x i8>
  ret <2 x i8> %r
}

define <2 x i16> @frame_address_clobbers_scc(<2 x i16> inreg %a, i32 inreg %from, i32 %to) {
  %array = alloca [4 x <2 x i16>], addrspace(5)
  %written = getelementptr <2 x i16>, ptr addrspace(5) %array, i32 %to
  store <2 x i16> %a, ptr addrspace(5) %written
  %read = getelementptr <2 x i16>, ptr addrspace(5) %array, i32 %from
  %r = load <2 x i16>, ptr addrspace(5) %read
  ret <2 x i16> %r
}

define <2 x float> @packed_negation_is_an_add(<2 x float> %a) {
  %r = fneg <2 x float> %a
  ret <2 x float> %r
}

define float @negated_legacy_product_loses_zero_sign(float %a, float %b) {
  %p = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  %r = fneg float %p
  ret float %r
}

define bfloat @bf16_extremum_keeps_denormal_input(bfloat %a, bfloat %b) {
  %r = call nsz bfloat @llvm.maximumnum.bf16(bfloat %a, bfloat %b)
  ret bfloat %r
}

define i32 @lane_mask_merged_before_its_compare(i32 inreg %rounds, double %a, i32 %b, i32 %c) {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %round, %rounds
  %is_low = fcmp ule double %a, -1.0
  br i1 %goes_on, label %loop, label %end
end:
  %r = select i1 %is_low, i32 %b, i32 %c
  ret i32 %r
}

define i32 @whole_wave_spill_clobbers_agpr(i1 %c, i32 %a) {
entry:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %r = phi i32 [ %a, %entry ], [ 7, %then ]
  ret i32 %r
}

define i64 @aperture_read_from_null(ptr %p, i64 %a) {
  %r = atomicrmw uinc_wrap ptr %p, i64 %a monotonic
  ret i64 %r
}

define i32 @gisel_integer_use_drops_negation(i32 %a, float %b) {
  %negated = fneg float %b
  %bits = bitcast float %negated to i32
  %r = mul i32 %bits, %a
  ret i32 %r
}

define void @merged_store_loses_negative_zero(ptr addrspace(1) %p, half %a) {
  %next = getelementptr i8, ptr addrspace(1) %p, i32 2
  store half -0.0, ptr addrspace(1) %next, align 2
  store half %a, ptr addrspace(1) %p, align 4
  ret void
}

define i64 @gisel_extracts_no_bits_for_32(i64 %a) {
  %doubled = shl i64 %a, 1
  %r = lshr i64 %doubled, 32
  ret i64 %r
}

define amdgpu_kernel void @gisel_merges_overwritten_store(ptr addrspace(1) %p, i16 %a, i16 %b, i16 %c) {
  %second = getelementptr i8, ptr addrspace(1) %p, i32 6
  store i16 %a, ptr addrspace(1) %second, align 2
  %first = getelementptr i8, ptr addrspace(1) %p, i32 4
  store i16 %b, ptr addrspace(1) %first, align 4
  %again = getelementptr i8, ptr addrspace(1) %p, i32 4
  store i16 %c, ptr addrspace(1) %again, align 4
  ret void
}

define i16 @dot4_misreads_its_sum(i8 %a, i8 %b) {
  %x = zext i8 %a to i16
  %y = zext i8 %b to i16
  %product = mul i16 %x, %y
  %upper = lshr i16 %product, 8
  %r = add i16 %product, %upper
  ret i16 %r
}

define float @mad_distributes_without_contract(float %a) {
  %less = fadd ninf float %a, -1.0
  %r = fmul float %less, -3.0
  ret float %r
}

define i32 @wave_reduction_of_constant_is_folded() {
  %r = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 5, i32 1)
  ret i32 %r
}

define <2 x i16> @sdwa_extends_past_its_half(<2 x i16> %a) {
  %r = ashr <2 x i16> %a, <i16 8, i16 8>
  ret <2 x i16> %r
}

define float @median_pattern_ignores_nan(float %a, float %b) {
  %lower = call float @llvm.minnum.f32(float %a, float 255.0)
  %upper = call float @llvm.maxnum.f32(float %a, float 255.0)
  %capped = call float @llvm.minnum.f32(float %upper, float %b)
  %r = call float @llvm.maxnum.f32(float %lower, float %capped)
  ret float %r
}

define <2 x i16> @gisel_bitop3_drops_upper_half(<2 x i16> %a, <2 x i16> %b, <2 x i16> %c) {
  %two = xor <2 x i16> %a, %b
  %three = xor <2 x i16> %two, %c
  %r = or <2 x i16> %three, %two
  ret <2 x i16> %r
}

define amdgpu_kernel void @gisel_scalar_extension_drops_upper_word(ptr addrspace(1) %out, i64 %a) {
  %narrow = trunc i64 %a to i48
  %r = sext i48 %narrow to i64
  store i64 %r, ptr addrspace(1) %out
  ret void
}

define double @gisel_gfx6_floor_is_zero(double %a) {
  %r = call double @llvm.floor.f64(double %a)
  ret double %r
}

define half @gfx6_flushes_moved_halves(<8 x half> %a, i32 %index) {
  %r = extractelement <8 x half> %a, i32 %index
  ret half %r
}

define float @derived_identity_skips_flushing(float %a, float %b) {
  %zero = fsub nnan float %a, %a
  %r = fadd nsz float %zero, %b
  ret float %r
}

define i32 @saturating_add_loses_its_clamp(i32 %a) {
  %r = call i32 @llvm.uadd.sat.i32(i32 %a, i32 65280)
  ret i32 %r
}

define <2 x half> @gisel_true16_shuffle_reads_low_half(<4 x half> %a) {
  %r = shufflevector <4 x half> <half 1.0, half 1.0, half 4.0, half 1.0>, <4 x half> %a, <2 x i32> <i32 7, i32 1>
  ret <2 x half> %r
}

define float @fma_mix_regroups_without_reassoc(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul contract half %a, %b
  %sum = call half @llvm.fma.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %r = fadd contract float %wide, %e
  ret float %r
}

define double @chain_fuses_product_without_contract(double %a, double %b, double %c, double %d, double %e) {
  %product = fmul double %a, %b
  %sum = call reassoc double @llvm.fma.f64(double %c, double %d, double %product)
  %r = fsub contract reassoc double %sum, %e
  ret double %r
}

define float @sum_cancels_without_inner_reassoc(float %a, float %b) {
  %difference = fsub float %a, %b
  %r = fadd nsz reassoc float %b, %difference
  ret float %r
}

define float @negation_lends_its_contract(float %a, float %b) {
  %square = fmul contract float %a, %a
  %negative = fneg float %square
  %sum = fadd float %negative, %b
  %r = fneg nsz contract float %sum
  ret float %r
}

define i64 @spill_precedes_exec_restore(i64 %a, i64 %b, float %c) {
entry:
  br label %loop

loop:
  %last = phi i64 [ %a, %entry ], [ %b, %loop ]
  %again = fcmp uno float %c, %c
  br i1 %again, label %loop, label %exit

exit:
  %picked = select i1 %again, i64 %last, i64 %b
  %r = xor i64 %picked, %last
  ret i64 %r
}

define amdgpu_kernel void @indexed_write_is_not_bounded(ptr addrspace(1) %in, ptr addrspace(1) %out, <4 x float> %a, i32 %index, float %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %beyond = add i32 %id, 3
  %spoilt = insertelement <4 x float> %a, float %b, i32 %beyond
  %c = load float, ptr addrspace(1) %in
  %r = insertelement <4 x float> %spoilt, float %c, i32 %index
  store <4 x float> %r, ptr addrspace(1) %out
  ret void
}

define <2 x i64> @absolute_difference_is_negated(<2 x i64> %a) {
  %low = and <2 x i64> %a, <i64 4294967295, i64 4294967295>
  %larger = call <2 x i64> @llvm.umax.v2i64(<2 x i64> %low, <2 x i64> <i64 32766, i64 -8388608>)
  %smaller = call <2 x i64> @llvm.umin.v2i64(<2 x i64> %low, <2 x i64> <i64 32766, i64 -8388608>)
  %r = sub <2 x i64> %larger, %smaller
  ret <2 x i64> %r
}

define i32 @bitop3_misreads_shared_operand(i32 %a, i32 %b, i32 %c) {
  %not = xor i32 -1, %a
  %either = or i32 %b, %c
  %any = or i32 %not, %either
  %r = xor i32 %any, %any
  ret i32 %r
}

define float @legacy_extremum_is_taken_as_quiet(float %a, float %b, float %c) {
  %is_less = fcmp ult float %b, %c
  %larger = select i1 %is_less, float %c, float %b
  %r = call float @llvm.maximumnum.f32(float %a, float %larger)
  ret float %r
}

define i32 @dpp_compare_gets_scalar_operand(i32 inreg %a, i32 %b) {
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %b, i32 258, i32 15, i32 15, i1 true)
  %is_above = icmp ugt i32 %a, %shifted
  %flag = zext i1 %is_above to i32
  %exceeds = icmp ugt i32 %flag, %b
  %r = zext i1 %exceeds to i32
  ret i32 %r
}

define amdgpu_kernel void @gisel_wide_index_is_not_scaled(<8 x double> %a, double %b, i32 %index, ptr addrspace(1) %out) {
  %changed = insertelement <8 x double> %a, double %b, i32 %index
  %r = extractelement <8 x double> %changed, i32 0
  store double %r, ptr addrspace(1) %out
  ret void
}

define half @true16_copies_half_a_word(half %a, double %b) {
  %narrow = fptrunc double %b to half
  %r = call half @llvm.copysign.f16(half %a, half %narrow)
  ret half %r
}

define <3 x i16> @gisel_long_shift_spoils_all_lanes(<3 x i16> %a) {
  %bit = and <3 x i16> <i16 256, i16 256, i16 256>, %a
  %amounts = or <3 x i16> <i16 8, i16 8, i16 8>, <i16 21, i16 0, i16 32767>
  %r = shl <3 x i16> %bit, %amounts
  ret <3 x i16> %r
}

define float @magnitude_of_root_keeps_negative_zero(float %a) {
  %root = call nnan nsz float @llvm.sqrt.f32(float %a)
  %r = call float @llvm.fabs.f32(float %root)
  ret float %r
}

define amdgpu_kernel void @dpp_swaps_subtraction(i32 %a, i32 %b, ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 50, i32 15, i32 15, i1 true)
  %y = call i32 @llvm.amdgcn.update.dpp.i32(i32 1, i32 %b, i32 286, i32 15, i32 15, i1 false)
  %r = call i32 @llvm.usub.sat.i32(i32 %x, i32 %y)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define i64 @carry_comes_from_inactive_lanes(i64 inreg %a, i64 inreg %b, i64 inreg %c) {
  %differ = icmp ne i64 %a, %b
  %is_within = icmp ule i64 %a, %c
  %either = xor i1 %differ, %is_within
  %carry = zext i1 %either to i64
  %r = add i64 37, %carry
  ret i64 %r
}

define i128 @wide_count_of_zeros_wraps(i128 inreg %a, i32 inreg %rounds) {
entry:
  br label %loop

loop:
  %last = phi i128 [ %a, %entry ], [ %sum, %loop ]
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = add i128 %last, %a
  %next = add i32 %round, 1
  %again = icmp ult i32 %round, %rounds
  br i1 %again, label %loop, label %exit

exit:
  %r = call i128 @llvm.ctlz.i128(i128 %sum, i1 false)
  ret i128 %r
}

define <2 x i32> @or_with_ones_is_dropped(<2 x i32> %a) {
  %r = or <2 x i32> %a, <i32 64, i32 -1>
  ret <2 x i32> %r
}

define void @narrow_atomic_spreads_poison(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i16 poison monotonic, align 4
  ret void
}

define float @round_fuses_its_product(float %a, float %b) {
  %product = fmul contract float %a, %b
  %r = call contract float @llvm.round.f32(float %product)
  ret float %r
}

define i128 @borrow_is_never_set(i128 inreg %a, i128 inreg %b, i128 inreg %c, i128 inreg %d) {
  %masked = and i128 2, %b
  %is_greater = icmp sgt i128 %masked, %c
  %bit = zext i1 %is_greater to i128
  %difference = sub i128 %bit, %d
  %r = add i128 %a, %difference
  ret i128 %r
}

define i32 @takes_a_bit_on_the_stack([31 x i32] %filler, i1 %bit) noinline {
  %r = zext i1 %bit to i32
  ret i32 %r
}

define i32 @stack_argument_is_not_masked(i32 %x) {
  %bit = trunc i32 %x to i1
  %same = call i32 @takes_a_bit_on_the_stack([31 x i32] zeroinitializer, i1 %bit)
  %r = add i32 %same, 7
  ret i32 %r
}

define void @release_in_loop_loses_its_wait(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr addrspace(1) %flag, i32 1 syncscope("agent") release
  store i32 %i, ptr addrspace(1) %data
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define amdgpu_kernel void @packed_argument_is_read_as_words(ptr addrspace(1) %out, <4 x i24> inreg %v) {
  %lane = extractelement <4 x i24> %v, i32 2
  %r = zext i24 %lane to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define i32 @gisel_bitcast_drops_bits(<3 x i16> %a) {
  %lanes = bitcast <3 x i16> %a to <2 x i24>
  %first = extractelement <2 x i24> %lanes, i32 0
  %r = zext i24 %first to i32
  ret i32 %r
}

define i64 @udiv24_by_constant_overshoots(i64 %a) {
  %narrow = and i64 %a, 16777215
  %r = urem i64 %narrow, 15
  ret i64 %r
}

define bfloat @conversion_skips_flushing(float %a) {
  %r = fptrunc float %a to bfloat
  ret bfloat %r
}

define double @load_is_merged_across_acquire(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  %early = load double, ptr addrspace(1) %data
  %ready = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %next = getelementptr double, ptr addrspace(1) %data, i32 1
  %late = load double, ptr addrspace(1) %next
  %r = fadd double %early, %late
  ret double %r
}

define void @merged_flat_store_meets_lds_erratum(ptr %p, i32 %a, i32 %b) {
  %second = getelementptr i8, ptr %p, i32 8
  store i32 %a, ptr %second, align 4
  %first = getelementptr i8, ptr %p, i32 4
  store i32 %b, ptr %first, align 4
  ret void
}

define <3 x float> @bundle_hides_lds_branch_hazard(ptr addrspace(5) %p, ptr addrspace(3) %lds, i1 %again) {
entry:
  %unused = load volatile i32, ptr addrspace(3) %lds
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  %r = load <3 x float>, ptr addrspace(5) %p, align 16
  ret <3 x float> %r
}

define <3 x i16> @true_lane_of_compare_is_lost(<3 x i16> %a, <3 x i16> %b) {
  %c = icmp sge <3 x i16> %b, <i16 -15, i16 15, i16 -32768>
  %mask = sext <3 x i1> %c to <3 x i16>
  %r = or <3 x i16> %a, %mask
  ret <3 x i16> %r
}

define amdgpu_kernel void @float_atomics_are_multiplied(ptr addrspace(1) %sum, float %a) {
  %old = atomicrmw fadd ptr addrspace(1) %sum, float %a syncscope("workgroup") monotonic
  ret void
}

define { <8 x float>, <8 x float> } @dual_issue_overwrites_wmma_factor(<8 x i32> %a, <8 x i32> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x64.fp8.fp8.v8f32.v8i32(<8 x i32> %a, <8 x i32> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  %r = insertvalue { <8 x float>, <8 x float> } zeroinitializer, <8 x float> %d, 1
  ret { <8 x float>, <8 x float> } %r
}

define bfloat @bf16_mix_drops_extension_of_half(half %a, float %b, float %c) {
  %wide = fpext half %a to float
  %sum = call float @llvm.fmuladd.f32(float %wide, float %b, float %c)
  %r = fptrunc float %sum to bfloat
  ret bfloat %r
}

define <2 x float> @fp8_pair_loses_upper_half_of_constant() {
  %r = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 943194112, i1 true)
  ret <2 x float> %r
}

define float @wait_is_for_shorter_of_two_wmmas(<8 x i32> %a, <8 x float> %c, <8 x i32> %b) {
  %short = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x64.fp8.fp8.v8f32.v8i32(<8 x i32> %a, <8 x i32> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  %long = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x64.iu8.v8i32.v8i32(i1 0, <8 x i32> %a, i1 0, <8 x i32> %b, <8 x i32> zeroinitializer, i1 0, i1 0, i1 0)
  %word = extractelement <8 x i32> %long, i32 3
  %x = bitcast i32 %word to float
  %y = extractelement <8 x float> %short, i32 6
  %r = fsub float %x, %y
  ret float %r
}

define <8 x i32> @dual_issue_overwrites_source_of_reciprocal(<8 x i32> %a, <8 x i32> %b) {
  %a.high = shl <8 x i32> %a, <i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8>
  %dividend = ashr <8 x i32> %a.high, <i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8>
  %b.high = shl <8 x i32> %b, <i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8>
  %divisor = lshr <8 x i32> %b.high, <i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8, i32 8>
  %r = sdiv <8 x i32> %dividend, %divisor
  ret <8 x i32> %r
}

define void @gisel_drops_volatile_store_of_poison(ptr addrspace(1) %p) {
  store volatile i32 poison, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @gisel_takes_wrong_sparse_index(ptr addrspace(1) %p, i64 %index, ptr addrspace(1) %out, <8 x i32> %a) {
  %b = load <16 x i32>, ptr addrspace(1) %p
  %d = call <8 x float> @llvm.amdgcn.swmmac.f32.16x16x128.fp8.fp8.v8f32.v8i32.v16i32.i64(<8 x i32> %a, <16 x i32> %b, <8 x float> zeroinitializer, i64 %index, i1 0, i1 0)
  %r = extractelement <8 x float> %d, i32 0
  store float %r, ptr addrspace(1) %out
  ret void
}

declare <8 x i32> @llvm.amdgcn.wmma.i32.16x16x64.iu8.v8i32.v8i32(i1, <8 x i32>, i1, <8 x i32>, <8 x i32>, i1, i1, i1)
declare <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32, i1)
declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x64.fp8.fp8.v8f32.v8i32(<8 x i32>, <8 x i32>, i16, <8 x float>, i1, i1)
declare float @llvm.amdgcn.fmed3.f32(float, float, float)
declare float @llvm.amdgcn.fmul.legacy(float, float)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare i32 @llvm.amdgcn.wave.reduce.xor.i32(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()
declare <4 x half> @llvm.canonicalize.v4f16(<4 x half>)
declare half @llvm.copysign.f16(half, half)
declare i128 @llvm.ctlz.i128(i128, i1)
declare i8 @llvm.ctlz.i8(i8, i1)
declare <4 x i8> @llvm.ctlz.v4i8(<4 x i8>, i1)
declare float @llvm.fabs.f32(float)
declare double @llvm.floor.f64(double)
declare <2 x half> @llvm.floor.v2f16(<2 x half>)
declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)
declare half @llvm.fma.f16(half, half, half)
declare double @llvm.fma.f64(double, double, double)
declare <2 x float> @llvm.fma.v2f32(<2 x float>, <2 x float>, <2 x float>)
declare float @llvm.maximum.f32(float, float)
declare bfloat @llvm.maximumnum.bf16(bfloat, bfloat)
declare float @llvm.maximumnum.f32(float, float)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minimumnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
declare double @llvm.rint.f64(double)
declare float @llvm.round.f32(float)
declare float @llvm.sqrt.f32(float)
declare i32 @llvm.uadd.sat.i32(i32, i32)
declare <2 x i64> @llvm.umax.v2i64(<2 x i64>, <2 x i64>)
declare <2 x i64> @llvm.umin.v2i64(<2 x i64>, <2 x i64>)
declare i32 @llvm.usub.sat.i32(i32, i32)
declare float @llvm.fmuladd.f32(float, float, float)
