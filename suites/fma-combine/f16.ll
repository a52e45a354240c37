; Scalar f16 multiply-adds. suite.yaml says what each should become.

declare half @llvm.fma.f16(half, half, half)
declare half @llvm.fmuladd.f16(half, half, half)

; One rounding is required.
define half @fma_f16(half %a, half %b, half %c) {
  %result = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %result
}

; One rounding or two.
define half @fmuladd_f16(half %a, half %b, half %c) {
  %result = call half @llvm.fmuladd.f16(half %a, half %b, half %c)
  ret half %result
}

; Two roundings are required.
define half @split_f16(half %a, half %b, half %c) {
  %product = fmul half %a, %b
  %result = fadd half %product, %c
  ret half %result
}

; a*b + c
define half @add_f16(half %a, half %b, half %c) {
  %product = fmul contract half %a, %b
  %result = fadd contract half %product, %c
  ret half %result
}

; c + a*b
define half @add_commuted_f16(half %a, half %b, half %c) {
  %product = fmul contract half %a, %b
  %result = fadd contract half %c, %product
  ret half %result
}

; a*b - c
define half @sub_f16(half %a, half %b, half %c) {
  %product = fmul contract half %a, %b
  %result = fsub contract half %product, %c
  ret half %result
}

; c - a*b
define half @sub_commuted_f16(half %a, half %b, half %c) {
  %product = fmul contract half %a, %b
  %result = fsub contract half %c, %product
  ret half %result
}

; -(a*b) - c
define half @neg_sub_f16(half %a, half %b, half %c) {
  %product = fmul contract half %a, %b
  %negated = fneg contract half %product
  %result = fsub contract half %negated, %c
  ret half %result
}

; a*b + c and a*b + d
define { half, half } @add_twice_f16(half %a, half %b, half %c, half %d) {
  %product = fmul contract half %a, %b
  %first = fadd contract half %product, %c
  %second = fadd contract half %product, %d
  %one = insertvalue { half, half } poison, half %first, 0
  %both = insertvalue { half, half } %one, half %second, 1
  ret { half, half } %both
}

; a*b - c and a*b - d
define { half, half } @sub_twice_f16(half %a, half %b, half %c, half %d) {
  %product = fmul contract half %a, %b
  %first = fsub contract half %product, %c
  %second = fsub contract half %product, %d
  %one = insertvalue { half, half } poison, half %first, 0
  %both = insertvalue { half, half } %one, half %second, 1
  ret { half, half } %both
}

; c - a*b and d - a*b
define { half, half } @sub_commuted_twice_f16(half %a, half %b, half %c, half %d) {
  %product = fmul contract half %a, %b
  %first = fsub contract half %c, %product
  %second = fsub contract half %d, %product
  %one = insertvalue { half, half } poison, half %first, 0
  %both = insertvalue { half, half } %one, half %second, 1
  ret { half, half } %both
}

; -(a*b) - c and -(a*b) - d
define { half, half } @neg_sub_twice_f16(half %a, half %b, half %c, half %d) {
  %product = fmul contract half %a, %b
  %negated = fneg contract half %product
  %first = fsub contract half %negated, %c
  %second = fsub contract half %negated, %d
  %one = insertvalue { half, half } poison, half %first, 0
  %both = insertvalue { half, half } %one, half %second, 1
  ret { half, half } %both
}

; -(a*b) - c and a*b - d
define { half, half } @neg_sub_and_sub_f16(half %a, half %b, half %c, half %d) {
  %product = fmul contract half %a, %b
  %negated = fneg contract half %product
  %first = fsub contract half %negated, %c
  %second = fsub contract half %product, %d
  %one = insertvalue { half, half } poison, half %first, 0
  %both = insertvalue { half, half } %one, half %second, 1
  ret { half, half } %both
}

; (c*d + a*b) - e, which may be regrouped as c*d + (a*b - e)
define half @chain_sub_f16(half %a, half %b, half %c, half %d, half %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fma.f16(half %c, half %d, half %product)
  %result = fsub reassoc nsz contract half %sum, %e
  ret half %result
}

; e - (c*d + a*b), which may be regrouped as (e - a*b) - c*d
define half @chain_sub_commuted_f16(half %a, half %b, half %c, half %d, half %e) {
  %product = fmul reassoc nsz contract half %a, %b
  %sum = call reassoc nsz contract half @llvm.fma.f16(half %c, half %d, half %product)
  %result = fsub reassoc nsz contract half %e, %sum
  ret half %result
}

; Without reassoc, the chain must keep its grouping.
define half @chain_kept_f16(half %a, half %b, half %c, half %d, half %e) {
  %product = fmul contract half %a, %b
  %sum = call contract half @llvm.fma.f16(half %c, half %d, half %product)
  %result = fsub contract half %sum, %e
  ret half %result
}
