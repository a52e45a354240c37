; Without a matrix instruction for f16, a lane multiplies a row of four by a column of four.

define float @product_f16(<4 x half> %a, <4 x half> %b, float %c) {
  %a0.half = extractelement <4 x half> %a, i32 0
  %a0 = fpext half %a0.half to float
  %b0.half = extractelement <4 x half> %b, i32 0
  %b0 = fpext half %b0.half to float
  %a1.half = extractelement <4 x half> %a, i32 1
  %a1 = fpext half %a1.half to float
  %b1.half = extractelement <4 x half> %b, i32 1
  %b1 = fpext half %b1.half to float
  %a2.half = extractelement <4 x half> %a, i32 2
  %a2 = fpext half %a2.half to float
  %b2.half = extractelement <4 x half> %b, i32 2
  %b2 = fpext half %b2.half to float
  %a3.half = extractelement <4 x half> %a, i32 3
  %a3 = fpext half %a3.half to float
  %b3.half = extractelement <4 x half> %b, i32 3
  %b3 = fpext half %b3.half to float
  %d0 = call float @llvm.fma.f32(float %a0, float %b0, float %c)
  %d1 = call float @llvm.fma.f32(float %a1, float %b1, float %d0)
  %d2 = call float @llvm.fma.f32(float %a2, float %b2, float %d1)
  %d3 = call float @llvm.fma.f32(float %a3, float %b3, float %d2)
  ret float %d3
}

define float @two_steps_f16(<4 x half> %a, <4 x half> %b, float %c) {
  %a0.half = extractelement <4 x half> %a, i32 0
  %a0 = fpext half %a0.half to float
  %b0.half = extractelement <4 x half> %b, i32 0
  %b0 = fpext half %b0.half to float
  %a1.half = extractelement <4 x half> %a, i32 1
  %a1 = fpext half %a1.half to float
  %b1.half = extractelement <4 x half> %b, i32 1
  %b1 = fpext half %b1.half to float
  %a2.half = extractelement <4 x half> %a, i32 2
  %a2 = fpext half %a2.half to float
  %b2.half = extractelement <4 x half> %b, i32 2
  %b2 = fpext half %b2.half to float
  %a3.half = extractelement <4 x half> %a, i32 3
  %a3 = fpext half %a3.half to float
  %b3.half = extractelement <4 x half> %b, i32 3
  %b3 = fpext half %b3.half to float
  %first0 = call float @llvm.fma.f32(float %a0, float %b0, float %c)
  %first1 = call float @llvm.fma.f32(float %a1, float %b1, float %first0)
  %first2 = call float @llvm.fma.f32(float %a2, float %b2, float %first1)
  %first3 = call float @llvm.fma.f32(float %a3, float %b3, float %first2)
  %d0 = call float @llvm.fma.f32(float %b0, float %a0, float %first3)
  %d1 = call float @llvm.fma.f32(float %b1, float %a1, float %d0)
  %d2 = call float @llvm.fma.f32(float %b2, float %a2, float %d1)
  %d3 = call float @llvm.fma.f32(float %b3, float %a3, float %d2)
  ret float %d3
}

declare float @llvm.fma.f32(float, float, float)
