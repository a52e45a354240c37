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

declare i64 @llvm.amdgcn.fcmp.i64.f32(float, float, i32)
declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
declare <2 x half> @llvm.copysign.v2f16(<2 x half>, <2 x half>)
declare float @llvm.floor.f32(float)
declare float @llvm.minnum.f32(float, float)
declare float @llvm.powi.f32.i32(float, i32)
declare half @llvm.sqrt.f16(half)
