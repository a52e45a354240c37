; Multiply-adds on vectors. Pairs of halves have packed instructions from gfx900 on.

declare <2 x half> @llvm.fma.v2f16(<2 x half>, <2 x half>, <2 x half>)
declare <4 x half> @llvm.fma.v4f16(<4 x half>, <4 x half>, <4 x half>)
declare <2 x float> @llvm.fma.v2f32(<2 x float>, <2 x float>, <2 x float>)
declare <4 x float> @llvm.fma.v4f32(<4 x float>, <4 x float>, <4 x float>)
declare <2 x double> @llvm.fma.v2f64(<2 x double>, <2 x double>, <2 x double>)
declare <2 x half> @llvm.fmuladd.v2f16(<2 x half>, <2 x half>, <2 x half>)

define <2 x half> @fma_v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %result = call <2 x half> @llvm.fma.v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c)
  ret <2 x half> %result
}

define <2 x half> @fmuladd_v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %result = call <2 x half> @llvm.fmuladd.v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c)
  ret <2 x half> %result
}

define <2 x half> @add_v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %product = fmul contract <2 x half> %a, %b
  %result = fadd contract <2 x half> %product, %c
  ret <2 x half> %result
}

define <2 x half> @split_v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %product = fmul <2 x half> %a, %b
  %result = fadd <2 x half> %product, %c
  ret <2 x half> %result
}

define <4 x half> @fma_v4f16(<4 x half> %a, <4 x half> %b, <4 x half> %c) {
  %result = call <4 x half> @llvm.fma.v4f16(<4 x half> %a, <4 x half> %b, <4 x half> %c)
  ret <4 x half> %result
}

define <4 x half> @add_v4f16(<4 x half> %a, <4 x half> %b, <4 x half> %c) {
  %product = fmul contract <4 x half> %a, %b
  %result = fadd contract <4 x half> %product, %c
  ret <4 x half> %result
}

define <2 x float> @fma_v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c) {
  %result = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c)
  ret <2 x float> %result
}

define <2 x float> @add_v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c) {
  %product = fmul contract <2 x float> %a, %b
  %result = fadd contract <2 x float> %product, %c
  ret <2 x float> %result
}

define <2 x float> @split_v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c) {
  %product = fmul <2 x float> %a, %b
  %result = fadd <2 x float> %product, %c
  ret <2 x float> %result
}

define <4 x float> @fma_v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %result = call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c)
  ret <4 x float> %result
}

define <4 x float> @add_v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %product = fmul contract <4 x float> %a, %b
  %result = fadd contract <4 x float> %product, %c
  ret <4 x float> %result
}

define <2 x double> @fma_v2f64(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %result = call <2 x double> @llvm.fma.v2f64(<2 x double> %a, <2 x double> %b, <2 x double> %c)
  ret <2 x double> %result
}

define <2 x double> @add_v2f64(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %product = fmul contract <2 x double> %a, %b
  %result = fadd contract <2 x double> %product, %c
  ret <2 x double> %result
}
