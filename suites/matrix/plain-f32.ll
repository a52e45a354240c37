; Without a matrix instruction for f32, a lane multiplies a row of four by a column of four.

define float @product_f32(<4 x float> %a, <4 x float> %b, float %c) {
  %a0 = extractelement <4 x float> %a, i32 0
  %b0 = extractelement <4 x float> %b, i32 0
  %a1 = extractelement <4 x float> %a, i32 1
  %b1 = extractelement <4 x float> %b, i32 1
  %a2 = extractelement <4 x float> %a, i32 2
  %b2 = extractelement <4 x float> %b, i32 2
  %a3 = extractelement <4 x float> %a, i32 3
  %b3 = extractelement <4 x float> %b, i32 3
  %d0 = call float @llvm.fma.f32(float %a0, float %b0, float %c)
  %d1 = call float @llvm.fma.f32(float %a1, float %b1, float %d0)
  %d2 = call float @llvm.fma.f32(float %a2, float %b2, float %d1)
  %d3 = call float @llvm.fma.f32(float %a3, float %b3, float %d2)
  ret float %d3
}

declare float @llvm.fma.f32(float, float, float)
