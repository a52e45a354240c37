; On gfx12, a lane holds half a row of A and half a column of B.

define <8 x float> @product_f16(<8 x half> %a, <8 x half> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> %b, <8 x float> %c)
  ret <8 x float> %d
}

define <8 x float> @two_steps_f16(<8 x half> %a, <8 x half> %b) {
  %first = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> %b, <8 x float> zeroinitializer)
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %b, <8 x half> %a, <8 x float> %first)
  ret <8 x float> %d
}

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half>, <8 x half>, <8 x float>)
