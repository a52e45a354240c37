; Scalar f64 multiply-adds. suite.yaml says what each should become.

declare double @llvm.fma.f64(double, double, double)
declare double @llvm.fmuladd.f64(double, double, double)

; One rounding is required.
define double @fma_f64(double %a, double %b, double %c) {
  %result = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %result
}

; One rounding or two.
define double @fmuladd_f64(double %a, double %b, double %c) {
  %result = call double @llvm.fmuladd.f64(double %a, double %b, double %c)
  ret double %result
}

; Two roundings are required.
define double @split_f64(double %a, double %b, double %c) {
  %product = fmul double %a, %b
  %result = fadd double %product, %c
  ret double %result
}

; a*b + c
define double @add_f64(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %result = fadd contract double %product, %c
  ret double %result
}

; c + a*b
define double @add_commuted_f64(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %result = fadd contract double %c, %product
  ret double %result
}

; a*b - c
define double @sub_f64(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %result = fsub contract double %product, %c
  ret double %result
}

; c - a*b
define double @sub_commuted_f64(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %result = fsub contract double %c, %product
  ret double %result
}

; -(a*b) - c
define double @neg_sub_f64(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %negated = fneg contract double %product
  %result = fsub contract double %negated, %c
  ret double %result
}

; a*b + c and a*b + d
define { double, double } @add_twice_f64(double %a, double %b, double %c, double %d) {
  %product = fmul contract double %a, %b
  %first = fadd contract double %product, %c
  %second = fadd contract double %product, %d
  %one = insertvalue { double, double } poison, double %first, 0
  %both = insertvalue { double, double } %one, double %second, 1
  ret { double, double } %both
}

; a*b - c and a*b - d
define { double, double } @sub_twice_f64(double %a, double %b, double %c, double %d) {
  %product = fmul contract double %a, %b
  %first = fsub contract double %product, %c
  %second = fsub contract double %product, %d
  %one = insertvalue { double, double } poison, double %first, 0
  %both = insertvalue { double, double } %one, double %second, 1
  ret { double, double } %both
}

; c - a*b and d - a*b
define { double, double } @sub_commuted_twice_f64(double %a, double %b, double %c, double %d) {
  %product = fmul contract double %a, %b
  %first = fsub contract double %c, %product
  %second = fsub contract double %d, %product
  %one = insertvalue { double, double } poison, double %first, 0
  %both = insertvalue { double, double } %one, double %second, 1
  ret { double, double } %both
}

; -(a*b) - c and -(a*b) - d
define { double, double } @neg_sub_twice_f64(double %a, double %b, double %c, double %d) {
  %product = fmul contract double %a, %b
  %negated = fneg contract double %product
  %first = fsub contract double %negated, %c
  %second = fsub contract double %negated, %d
  %one = insertvalue { double, double } poison, double %first, 0
  %both = insertvalue { double, double } %one, double %second, 1
  ret { double, double } %both
}

; -(a*b) - c and a*b - d
define { double, double } @neg_sub_and_sub_f64(double %a, double %b, double %c, double %d) {
  %product = fmul contract double %a, %b
  %negated = fneg contract double %product
  %first = fsub contract double %negated, %c
  %second = fsub contract double %product, %d
  %one = insertvalue { double, double } poison, double %first, 0
  %both = insertvalue { double, double } %one, double %second, 1
  ret { double, double } %both
}

; (c*d + a*b) - e, which may be regrouped as c*d + (a*b - e)
define double @chain_sub_f64(double %a, double %b, double %c, double %d, double %e) {
  %product = fmul reassoc nsz contract double %a, %b
  %sum = call reassoc nsz contract double @llvm.fma.f64(double %c, double %d, double %product)
  %result = fsub reassoc nsz contract double %sum, %e
  ret double %result
}

; e - (c*d + a*b), which may be regrouped as (e - a*b) - c*d
define double @chain_sub_commuted_f64(double %a, double %b, double %c, double %d, double %e) {
  %product = fmul reassoc nsz contract double %a, %b
  %sum = call reassoc nsz contract double @llvm.fma.f64(double %c, double %d, double %product)
  %result = fsub reassoc nsz contract double %e, %sum
  ret double %result
}

; Without reassoc, the chain must keep its grouping.
define double @chain_kept_f64(double %a, double %b, double %c, double %d, double %e) {
  %product = fmul contract double %a, %b
  %sum = call contract double @llvm.fma.f64(double %c, double %d, double %product)
  %result = fsub contract double %sum, %e
  ret double %result
}
