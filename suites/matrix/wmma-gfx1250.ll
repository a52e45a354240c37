; On gfx1250, a lane holds half a row of A and half a column of B, which are twice as long as on
; gfx12. The factors may also be f32.

define <8 x float> @product_f16(<16 x half> %a, <16 x half> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1 0, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  ret <8 x float> %d
}

define <8 x float> @two_steps_f16(<16 x half> %a, <16 x half> %b) {
  %first = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1 0, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> zeroinitializer, i1 0, i1 0)
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1 0, <16 x half> %b, i1 0, <16 x half> %a, i16 0, <8 x float> %first, i1 0, i1 0)
  ret <8 x float> %d
}

define <8 x float> @product_f32(<2 x float> %a, <2 x float> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32.v8f32.v2f32(i1 0, <2 x float> %a, i1 0, <2 x float> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  ret <8 x float> %d
}

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1, <16 x half>, i1, <16 x half>, i16, <8 x float>, i1, i1)
declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32.v8f32.v2f32(i1, <2 x float>, i1, <2 x float>, i16, <8 x float>, i1, i1)
