; A product of halves is widened and then added to. The flags allow fusing, and in the chains
; regrouping too.

declare half @llvm.fma.f16(half, half, half)
declare float @llvm.fma.f32(float, float, float)
declare half @llvm.fmuladd.f16(half, half, half)
declare float @llvm.fmuladd.f32(float, float, float)

; wide(a*b) + c
define float @add(half %a, half %b, float %c) {
  %product = fmul contract half %a, %b
  %wide = fpext half %product to float
  %result = fadd contract float %wide, %c
  ret float %result
}

; c + wide(a*b)
define float @add_commuted(half %a, half %b, float %c) {
  %product = fmul contract half %a, %b
  %wide = fpext half %product to float
  %result = fadd contract float %c, %wide
  ret float %result
}

; wide(a*b) - c
define float @sub(half %a, half %b, float %c) {
  %product = fmul contract half %a, %b
  %wide = fpext half %product to float
  %result = fsub contract float %wide, %c
  ret float %result
}

; c - wide(a*b)
define float @sub_commuted(half %a, half %b, float %c) {
  %product = fmul contract half %a, %b
  %wide = fpext half %product to float
  %result = fsub contract float %c, %wide
  ret float %result
}

; wide(-(a*b)) - c
define float @neg_inside_sub(half %a, half %b, float %c) {
  %product = fmul contract half %a, %b
  %negated = fneg contract half %product
  %wide = fpext half %negated to float
  %result = fsub contract float %wide, %c
  ret float %result
}

; -wide(a*b) - c
define float @neg_outside_sub(half %a, half %b, float %c) {
  %product = fmul contract half %a, %b
  %wide = fpext half %product to float
  %negated = fneg contract float %wide
  %result = fsub contract float %negated, %c
  ret float %result
}

; No instruction mixes f16 with f64.
define double @add_f16_to_f64(half %a, half %b, double %c) {
  %product = fmul contract half %a, %b
  %wide = fpext half %product to double
  %result = fadd contract double %wide, %c
  ret double %result
}

; No instruction mixes f32 with f64.
define double @add_f32_to_f64(float %a, float %b, double %c) {
  %product = fmul contract float %a, %b
  %wide = fpext float %product to double
  %result = fadd contract double %wide, %c
  ret double %result
}

; fmuladd(c, d, wide(a*b)) + e
define float @outer_fmuladd_add(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %sum = call reassoc nsz contract float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fadd reassoc nsz contract float %sum, %e
  ret float %result
}

; e + fmuladd(c, d, wide(a*b))
define float @outer_fmuladd_add_commuted(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %sum = call reassoc nsz contract float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fadd reassoc nsz contract float %e, %sum
  ret float %result
}

; (c*d + wide(a*b)) + e
define float @outer_pair_add(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %outer = fmul reassoc nsz contract float %c, %d
  %sum = fadd reassoc nsz contract float %outer, %wide
  %result = fadd reassoc nsz contract float %sum, %e
  ret float %result
}

; fma(c, d, wide(a*b)) + e
define float @outer_fma_add(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %sum = call reassoc nsz contract float @llvm.fma.f32(float %c, float %d, float %wide)
  %result = fadd reassoc nsz contract float %sum, %e
  ret float %result
}

; e + fma(c, d, wide(a*b))
define float @outer_fma_add_commuted(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %sum = call reassoc nsz contract float @llvm.fma.f32(float %c, float %d, float %wide)
  %result = fadd reassoc nsz contract float %e, %sum
  ret float %result
}

; fmuladd(c, d, wide(a*b)) - e
define float @outer_fmuladd_sub(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %sum = call reassoc nsz contract float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fsub reassoc nsz contract float %sum, %e
  ret float %result
}

; e - fmuladd(c, d, wide(a*b))
define float @outer_fmuladd_sub_commuted(half %a, half %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %wide = fpext half %product to float
  %sum = call reassoc nsz contract float @llvm.fmuladd.f32(float %c, float %d, float %wide)
  %result = fsub reassoc nsz contract float %e, %sum
  ret float %result
}

; e + wide(fmuladd(c, d, a*b))
define float @inner_fmuladd_add_commuted(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fmuladd.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fadd reassoc nsz contract float %e, %wide
  ret float %result
}

; wide(fma(c, d, a*b)) + e
define float @inner_fma_add(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fma.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fadd reassoc nsz contract float %wide, %e
  ret float %result
}

; e + wide(fma(c, d, a*b))
define float @inner_fma_add_commuted(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fma.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fadd reassoc nsz contract float %e, %wide
  ret float %result
}

; wide(fmuladd(c, d, a*b)) - e
define float @inner_fmuladd_sub(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fmuladd.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fsub reassoc nsz contract float %wide, %e
  ret float %result
}

; e - wide(fmuladd(c, d, a*b))
define float @inner_fmuladd_sub_commuted(half %a, half %b, half %c, half %d, float %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fmuladd.f16(half %c, half %d, half %product)
  %wide = fpext half %sum to float
  %result = fsub reassoc nsz contract float %e, %wide
  ret float %result
}
