; The folds of widen-contract.ll without any flag, so that every rounding has to stay.

declare half @llvm.fma.f16(half, half, half)
declare float @llvm.fma.f32(float, float, float)
declare half @llvm.fmuladd.f16(half, half, half)
declare float @llvm.fmuladd.f32(float, float, float)

; wide(a*b) + c
define float @add_strict(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fadd float %wide, %c
  ret float %result
}

; c + wide(a*b)
define float @add_commuted_strict(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fadd float %c, %wide
  ret float %result
}

; wide(a*b) - c
define float @sub_strict(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fsub float %wide, %c
  ret float %result
}

; c - wide(a*b)
define float @sub_commuted_strict(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fsub float %c, %wide
  ret float %result
}

; wide(-(a*b)) - c
define float @neg_inside_sub_strict(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %negated = fneg half %product
  %wide = fpext half %negated to float
  %result = fsub float %wide, %c
  ret float %result
}

; -wide(a*b) - c
define float @neg_outside_sub_strict(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %negated = fneg float %wide
  %result = fsub float %negated, %c
  ret float %result
}

; No instruction mixes f16 with f64.
define double @add_f16_to_f64_strict(half %a, half %b, double %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to double
  %result = fadd double %wide, %c
  ret double %result
}

; No instruction mixes f32 with f64.
define double @add_f32_to_f64_strict(float %a, float %b, double %c) {
  %product = fmul float %a, %b
  %wide = fpext float %product to double
  %result = fadd double %wide, %c
  ret double %result
}

; fmuladd(c, d, wide(a*b)) + e
define float @outer_fmuladd_add_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %sum = call float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fadd float %sum, %e
  ret float %result
}

; e + fmuladd(c, d, wide(a*b))
define float @outer_fmuladd_add_commuted_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %sum = call float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fadd float %e, %sum
  ret float %result
}

; (c*d + wide(a*b)) + e
define float @outer_pair_add_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %outer = fmul float %c, %d
  %sum = fadd float %outer, %wide
  %result = fadd float %sum, %e
  ret float %result
}

; fma(c, d, wide(a*b)) + e
define float @outer_fma_add_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %sum = call float @llvm.fma.f32(float %c, float %d, float %wide)
  %result = fadd float %sum, %e
  ret float %result
}

; e + fma(c, d, wide(a*b))
define float @outer_fma_add_commuted_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %sum = call float @llvm.fma.f32(float %c, float %d, float %wide)
  %result = fadd float %e, %sum
  ret float %result
}

; fmuladd(c, d, wide(a*b)) - e
define float @outer_fmuladd_sub_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %sum = call float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fsub float %sum, %e
  ret float %result
}

; e - fmuladd(c, d, wide(a*b))
define float @outer_fmuladd_sub_commuted_strict(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %sum = call float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fsub float %e, %sum
  ret float %result
}

; e + wide(fmuladd(c, d, a*b))
define float @inner_fmuladd_add_commuted_strict(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul half %a, %b
  %sum = call half @llvm.fmuladd.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fadd float %e, %wide
  ret float %result
}

; wide(fma(c, d, a*b)) + e
define float @inner_fma_add_strict(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul half %a, %b
  %sum = call half @llvm.fma.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fadd float %wide, %e
  ret float %result
}

; e + wide(fma(c, d, a*b))
define float @inner_fma_add_commuted_strict(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul half %a, %b
  %sum = call half @llvm.fma.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fadd float %e, %wide
  ret float %result
}

; wide(fmuladd(c, d, a*b)) - e
define float @inner_fmuladd_sub_strict(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul half %a, %b
  %sum = call half @llvm.fmuladd.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fsub float %wide, %e
  ret float %result
}

; e - wide(fmuladd(c, d, a*b))
define float @inner_fmuladd_sub_commuted_strict(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul half %a, %b
  %sum = call half @llvm.fmuladd.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fsub float %e, %wide
  ret float %result
}
