; Wrong code that `gfxcheck verify` found in LLVM's tests. These functions are our own.
; known-deviations.yaml says what goes wrong in each, and where.

define float @subtraction_from_zero_negates(float %a, float %b) {
  %negated = fsub float 0.0, %a
  %r = fmul float %negated, %b
  ret float %r
}

define <2 x half> @copysign_reads_low_word(<2 x half> %a, <2 x double> %b) {
  %signs = fptrunc <2 x double> %b to <2 x half>
  %r = call <2 x half> @llvm.copysign.v2f16(<2 x half> %a, <2 x half> %signs)
  ret <2 x half> %r
}

define float @select_folds_unordered_compare(float %a, float %b) {
  %differs = fcmp one float %a, 2.75
  %r = select i1 %differs, float %b, float 2.75
  ret float %r
}

define i64 @fcmp_one_is_unordered(float %a, float %b) {
  %r = call i64 @llvm.amdgcn.fcmp.i64.f32(float %a, float %b, i32 6)
  ret i64 %r
}

define float @fract_mishandles_specials(float %a) {
  %whole = call float @llvm.floor.f32(float %a)
  %part = fsub float %a, %whole
  %bounded = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  %is_nan = fcmp uno float %a, 0.0
  %r = select i1 %is_nan, float %a, float %bounded
  ret float %r
}

define half @sqrt_check_dropped(half %a) {
  %root = call half @llvm.sqrt.f16(half %a)
  %is_negative = fcmp olt half %a, 0.0
  %r = select i1 %is_negative, half 0xH7E00, half %root
  ret half %r
}

define float @powi_of_negative_is_nan(float %a, i32 %n) {
  %r = call float @llvm.powi.f32.i32(float %a, i32 %n)
  ret float %r
}

define i1 @fptosi_to_i1_compares(float %a) {
  %r = fptosi float %a to i1
  ret i1 %r
}

define i32 @ubfe_sign_extends() {
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 -1, i32 0, i32 1)
  ret i32 %r
}

define amdgpu_kernel void @promoted_index_does_not_wrap(ptr addrspace(1) %out, i1 %is.far) {
  %table = alloca [4 x i32], addrspace(5)
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr addrspace(5) %table, align 4
  %index = select i1 %is.far, i32 1073741825, i32 2
  %entry = getelementptr i32, ptr addrspace(5) %table, i32 %index
  %value = load i32, ptr addrspace(5) %entry
  store i32 %value, ptr addrspace(1) %out
  ret void
}

define float @pow_of_negative_is_nan(float %a, float %b) {
  %r = call float @llvm.pow.f32(float %a, float %b)
  ret float %r
}

define float @gisel_index_goes_negative(<8 x float> inreg %v, i32 inreg %i) {
  %j = add i32 %i, 2
  %r = extractelement <8 x float> %v, i32 %j
  ret float %r
}

define float @gisel_log_is_not_scaled(float %a) {
  %r = call afn float @llvm.log.f32(float %a)
  ret float %r
}

define float @early_extremum_keeps_denormal_input(float %a) {
  %r = call nnan float @llvm.minnum.f32(float %a, float 1.0)
  ret float %r
}

define half @negated_sine_loses_zero_sign(half %a) {
  %s = call half @llvm.amdgcn.sin.f16(half %a)
  %r = fneg half %s
  ret half %r
}

define i32 @negated_ballot_asks_all_lanes(i32 %a, i32 %b) {
  %low = icmp ult i32 %a, 5
  %high = icmp ugt i32 %b, 9
  %both = and i1 %low, %high
  %lacking = call i64 @llvm.amdgcn.icmp.i64.i1(i1 %both, i1 false, i32 32)
  %any = icmp ne i64 %lacking, 0
  br i1 %any, label %some, label %none
some:
  ret i32 1
none:
  ret i32 2
}

define i64 @wave_sum_gets_scalar_high_product(i64 inreg %a) {
  %r = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %a, i32 1)
  ret i64 %r
}

define float @atomic_add_flushes_denormals(ptr addrspace(1) %p, float %a) {
  %r = atomicrmw fadd ptr addrspace(1) %p, float %a syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  ret float %r
}

define float @reciprocal_of_product_is_split(float %a, float %b, float %c) {
  %root = call contract float @llvm.sqrt.f32(float %a)
  %divisor = fmul contract float %root, %b
  %r = fdiv arcp afn contract float %c, %divisor
  ret float %r
}

define void @gfx6_wide_load_ignores_alignment(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %odd = getelementptr i8, ptr addrspace(1) %p, i64 1
  %words = load <24 x i32>, ptr addrspace(1) %odd, align 1
  store <24 x i32> %words, ptr addrspace(1) %q, align 4
  ret void
}

define void @saveexec_overtakes_access(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %a) {
  %is_small = icmp ult i32 %a, 7
  store i32 %a, ptr addrspace(1) %p
  br i1 %is_small, label %small, label %end

small:
  store i32 %a, ptr addrspace(1) %q
  br label %end

end:
  ret void
}

define double @f64_quotient_misses_tie(double %a, double %b) {
  %r = fdiv double %a, %b
  ret double %r
}

define bfloat @bf16_product_loses_zero_sign(bfloat %a, bfloat %b) {
  %r = fmul bfloat %a, %b
  ret bfloat %r
}

define double @wide_literal_is_printed_as_high_half(double %a) {
  %r = fadd double %a, 0x0000000000314159
  ret double %r
}

define half @half_interpolation_keeps_rounding_mode(float %i, float %j, i32 inreg %primitive) {
  %first = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 0, i32 3, i1 false, i32 %primitive)
  %r = call half @llvm.amdgcn.interp.p2.f16(float %first, float %j, i32 0, i32 3, i1 false, i32 %primitive)
  ret half %r
}

define amdgpu_ps void @kill_in_endless_loop_hangs(ptr addrspace(1) %out, i32 %alpha) {
entry:
  %is_clear = icmp eq i32 %alpha, 0
  br i1 %is_clear, label %discard, label %paint
discard:
  call void @llvm.amdgcn.kill(i1 false)
  br label %discard
paint:
  store i32 %alpha, ptr addrspace(1) %out
  ret void
}

define amdgpu_ps i32 @status_is_read_from_third_component(<4 x i32> inreg %buffer, i32 %index, ptr addrspace(1) %out) {
  %loaded = call { <2 x float>, i32 } @llvm.amdgcn.struct.buffer.load.format.sl_v2f32i32s(<4 x i32> %buffer, i32 %index, i32 0, i32 0, i32 0)
  %pair = extractvalue { <2 x float>, i32 } %loaded, 0
  %status = extractvalue { <2 x float>, i32 } %loaded, 1
  store <2 x float> %pair, ptr addrspace(1) %out
  %next = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %status, ptr addrspace(1) %next
  ret i32 0
}

define amdgpu_ps float @divergent_32_bit_pointer_is_made_uniform(ptr addrspace(6) inreg %table, i32 %number) {
  %own = getelementptr inbounds float, ptr addrspace(6) %table, i32 %number
  %r = load float, ptr addrspace(6) %own
  ret float %r
}

define void @gisel_passes_inreg_in_scratch_resource() {
  call void @takes_inreg(i32 inreg 7)
  ret void
}

declare void @takes_inreg(i32 inreg)
declare i64 @llvm.amdgcn.fcmp.i64.f32(float, float, i32)
declare i64 @llvm.amdgcn.icmp.i64.i1(i1, i1, i32)
declare half @llvm.amdgcn.sin.f16(half)
declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
declare i64 @llvm.amdgcn.wave.reduce.add.i64(i64, i32)
declare <2 x half> @llvm.copysign.v2f16(<2 x half>, <2 x half>)
declare float @llvm.floor.f32(float)
declare float @llvm.log.f32(float)
declare float @llvm.minnum.f32(float, float)
declare float @llvm.pow.f32(float, float)
declare float @llvm.powi.f32.i32(float, i32)
declare half @llvm.sqrt.f16(half)
declare float @llvm.sqrt.f32(float)
declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
declare void @llvm.amdgcn.kill(i1)
declare { <2 x float>, i32 } @llvm.amdgcn.struct.buffer.load.format.sl_v2f32i32s(<4 x i32>, i32, i32, i32, i32)
