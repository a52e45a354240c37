; Crashes that `gfxcheck hunt` found, one for each cause, as they were reduced.
; known-deviations.yaml says how llc dies on each, and where.

define bfloat @bf16_remainder_crash(bfloat %a, bfloat %b) {
  %r = frem bfloat %a, %b
  ret bfloat %r
}

define <3 x i32> @odd_vector_extension_crash(<3 x i24> %a) {
  %r = zext <3 x i24> %a to <3 x i32>
  ret <3 x i32> %r
}

define float @gisel_clamp_crash(float %a) {
  %positive = call nnan float @llvm.maxnum.f32(float %a, float 0.0)
  %r = call float @llvm.minnum.f32(float %positive, float 1.0)
  ret float %r
}

define float @gisel_loop_condition_crash(i32 inreg %n, i32 inreg %m, float %a, float %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %is_below = icmp ult i32 %i, %n
  %is_within = icmp sge i32 %m, %i
  %goes_on = and i1 %is_below, %is_within
  br i1 %goes_on, label %loop, label %exit
exit:
  %r = select i1 %is_within, float %a, float %b
  ret float %r
}

define <2 x i64> @gisel_vector_product_crash(<2 x i64> %a) {
  %r = mul <2 x i64> %a, <i64 2, i64 1>
  ret <2 x i64> %r
}

define amdgpu_kernel void @gisel_odd_extension_crash(ptr addrspace(1) %p, ptr addrspace(1) %out, i16 %a) {
entry:
  %x = load i16, ptr addrspace(1) %p
  %wide = sext i16 %x to i48
  %differs = icmp ne i48 %wide, 61
  br i1 %differs, label %then, label %end
then:
  br label %end
end:
  %r = phi i16 [ %a, %entry ], [ %x, %then ]
  store i16 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @gisel_wide_extending_load_crash(ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %p, i32 %id
  %x = load i64, ptr addrspace(1) %own
  %wide = sext i64 %x to i128
  %high = lshr i128 %wide, 64
  %r = trunc i128 %high to i64
  store i64 %r, ptr addrspace(1) %out
  ret void
}

define i32 @gisel_saturating_conversion_crash(double %a) {
  %r = call i32 @llvm.fptosi.sat.i32.f64(double %a)
  ret i32 %r
}

define i1 @gisel_high_product_crash(i64 %a, i64 %b) {
  %product = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %r = extractvalue { i64, i1 } %product, 1
  ret i1 %r
}

define float @gisel_nearbyint_crash(float %a) {
  %r = call float @llvm.nearbyint.f32(float %a)
  ret float %r
}

define <16 x bfloat> @gisel_bf16_crash(<16 x bfloat> %a) {
  %r = fneg <16 x bfloat> %a
  ret <16 x bfloat> %r
}
