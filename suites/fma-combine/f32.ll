; Scalar f32 multiply-adds. suite.yaml says what each should become.

declare float @llvm.fma.f32(float, float, float)
declare float @llvm.fmuladd.f32(float, float, float)

; One rounding is required.
define float @fma_f32(float %a, float %b, float %c) {
  %result = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %result
}

; One rounding or two.
define float @fmuladd_f32(float %a, float %b, float %c) {
  %result = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %result
}

; Two roundings are required.
define float @split_f32(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %result = fadd float %product, %c
  ret float %result
}

; a*b + c
define float @add_f32(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %result = fadd contract float %product, %c
  ret float %result
}

; c + a*b
define float @add_commuted_f32(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %result = fadd contract float %c, %product
  ret float %result
}

; a*b - c
define float @sub_f32(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %result = fsub contract float %product, %c
  ret float %result
}

; c - a*b
define float @sub_commuted_f32(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %result = fsub contract float %c, %product
  ret float %result
}

; -(a*b) - c
define float @neg_sub_f32(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %negated = fneg contract float %product
  %result = fsub contract float %negated, %c
  ret float %result
}

; a*b + c and a*b + d
define { float, float } @add_twice_f32(float %a, float %b, float %c, float %d) {
  %product = fmul contract float %a, %b
  %first = fadd contract float %product, %c
  %second = fadd contract float %product, %d
  %one = insertvalue { float, float } poison, float %first, 0
  %both = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %both
}

; a*b - c and a*b - d
define { float, float } @sub_twice_f32(float %a, float %b, float %c, float %d) {
  %product = fmul contract float %a, %b
  %first = fsub contract float %product, %c
  %second = fsub contract float %product, %d
  %one = insertvalue { float, float } poison, float %first, 0
  %both = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %both
}

; c - a*b and d - a*b
define { float, float } @sub_commuted_twice_f32(float %a, float %b, float %c, float %d) {
  %product = fmul contract float %a, %b
  %first = fsub contract float %c, %product
  %second = fsub contract float %d, %product
  %one = insertvalue { float, float } poison, float %first, 0
  %both = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %both
}

; -(a*b) - c and -(a*b) - d
define { float, float } @neg_sub_twice_f32(float %a, float %b, float %c, float %d) {
  %product = fmul contract float %a, %b
  %negated = fneg contract float %product
  %first = fsub contract float %negated, %c
  %second = fsub contract float %negated, %d
  %one = insertvalue { float, float } poison, float %first, 0
  %both = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %both
}

; -(a*b) - c and a*b - d
define { float, float } @neg_sub_and_sub_f32(float %a, float %b, float %c, float %d) {
  %product = fmul contract float %a, %b
  %negated = fneg contract float %product
  %first = fsub contract float %negated, %c
  %second = fsub contract float %product, %d
  %one = insertvalue { float, float } poison, float %first, 0
  %both = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %both
}

; (c*d + a*b) - e, which may be regrouped as c*d + (a*b - e)
define float @chain_sub_f32(float %a, float %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract float %a, %b
  %sum = call reassoc nsz contract float @llvm.fma.f32(float %c, float %d, float %product)
  %result = fsub reassoc nsz contract float %sum, %e
  ret float %result
}

; e - (c*d + a*b), which may be regrouped as (e - a*b) - c*d
define float @chain_sub_commuted_f32(float %a, float %b, float %c, float %d, float %e) {
  %product = fmul reassoc nsz contract float %a, %b
  %sum = call reassoc nsz contract float @llvm.fma.f32(float %c, float %d, float %product)
  %result = fsub reassoc nsz contract float %e, %sum
  ret float %result
}

; Without reassoc, the chain must keep its grouping.
define float @chain_kept_f32(float %a, float %b, float %c, float %d, float %e) {
  %product = fmul contract float %a, %b
  %sum = call contract float @llvm.fma.f32(float %c, float %d, float %product)
  %result = fsub contract float %sum, %e
  ret float %result
}
