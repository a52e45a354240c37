; An f32 multiply-add of widened halves whose result is narrowed again, into the low or the high
; half of a register.

declare float @llvm.fma.f32(float, float, float)
declare float @llvm.fmuladd.f32(float, float, float)

define float @unnarrowed_fma(half %a, half %b, half %c) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %sum = call float @llvm.fma.f32(float %a.wide, float %b.wide, float %c.wide)
  ret float %sum
}

define half @low_fma(half %a, half %b, half %c) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %sum = call float @llvm.fma.f32(float %a.wide, float %b.wide, float %c.wide)
  %narrow = fptrunc float %sum to half
  ret half %narrow
}

define <2 x half> @high_fma(half %a, half %b, half %c, <2 x half> %pair) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %sum = call float @llvm.fma.f32(float %a.wide, float %b.wide, float %c.wide)
  %narrow = fptrunc float %sum to half
  %result = insertelement <2 x half> %pair, half %narrow, i32 1
  ret <2 x half> %result
}

define float @unnarrowed_fmuladd(half %a, half %b, half %c) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %sum = call float @llvm.fmuladd.f32(float %a.wide, float %b.wide, float %c.wide)
  ret float %sum
}

define half @low_fmuladd(half %a, half %b, half %c) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %sum = call float @llvm.fmuladd.f32(float %a.wide, float %b.wide, float %c.wide)
  %narrow = fptrunc float %sum to half
  ret half %narrow
}

define <2 x half> @high_fmuladd(half %a, half %b, half %c, <2 x half> %pair) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %sum = call float @llvm.fmuladd.f32(float %a.wide, float %b.wide, float %c.wide)
  %narrow = fptrunc float %sum to half
  %result = insertelement <2 x half> %pair, half %narrow, i32 1
  ret <2 x half> %result
}

define float @unnarrowed_split(half %a, half %b, half %c) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %product = fmul float %a.wide, %b.wide
  %sum = fadd float %product, %c.wide
  ret float %sum
}

define half @low_split(half %a, half %b, half %c) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %product = fmul float %a.wide, %b.wide
  %sum = fadd float %product, %c.wide
  %narrow = fptrunc float %sum to half
  ret half %narrow
}

define <2 x half> @high_split(half %a, half %b, half %c, <2 x half> %pair) {
  %a.wide = fpext half %a to float
  %b.wide = fpext half %b to float
  %c.wide = fpext half %c to float
  %product = fmul float %a.wide, %b.wide
  %sum = fadd float %product, %c.wide
  %narrow = fptrunc float %sum to half
  %result = insertelement <2 x half> %pair, half %narrow, i32 1
  ret <2 x half> %result
}
