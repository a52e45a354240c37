; Wrong code that has a public report.
; known-deviations.yaml says what goes wrong in each, and where.

define half @narrowed_product_loses_zero_sign(float %a, float %b) {
  %p = fmul float %a, %b
  %r = fptrunc float %p to half
  ret half %r
}

define <2 x i16> @gisel_packed_negation(<2 x half> %a, <2 x i16> %b) {
  %n = fneg <2 x half> %a
  %bits = bitcast <2 x half> %n to <2 x i16>
  %r = add <2 x i16> %bits, %b
  ret <2 x i16> %r
}

define float @legacy_min_picks_wrong_zero(float %a, float %b) {
  %is_less = fcmp ole float %a, %b
  %r = select i1 %is_less, float %a, float %b
  ret float %r
}

define i32 @narrow_sdiv_wraps_quotient(i8 %a, i8 %b) {
  %n = sext i8 %a to i32
  %d = sext i8 %b to i32
  %r = sdiv i32 %n, %d
  ret i32 %r
}

define i32 @udiv24_overshoots(i32 %a, i32 %b) {
  %n = and i32 %a, 16777215
  %d = and i32 %b, 16777215
  %r = udiv i32 %n, %d
  ret i32 %r
}

define i64 @mad24_loses_masks(i64 %a, i64 %b, i64 %c) {
  %x = and i64 %a, 16777215
  %y = and i64 %b, 16777215
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

define i32 @mulhi24_is_zero(i32 %a) {
  %low = and i32 %a, 16777215
  %wide = zext i32 %low to i64
  %square = mul nuw nsw i64 %wide, %wide
  %high = lshr i64 %square, 32
  %r = trunc i64 %high to i32
  ret i32 %r
}

define float @round_loses_negative_zero(float %a) {
  %r = call float @llvm.round.f32(float %a)
  ret float %r
}

define float @remainder_loses_zero_sign(float %a, float %b) {
  %r = frem float %a, %b
  ret float %r
}

define half @half_exp10_computes_exp(half %a) {
  %r = call half @llvm.exp10.f16(half %a)
  ret half %r
}

define amdgpu_kernel void @lds_load_is_not_awaited(<4 x i32> %buffer, ptr addrspace(3) %local, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buffer, ptr addrspace(3) %local, i32 4, i32 0, i32 0, i32 0, i32 0)
  %word = load i32, ptr addrspace(3) %local
  store i32 %word, ptr addrspace(1) %out
  ret void
}

define i32 @dpp_permutes_other_operand(i32 %a, i32 %b) {
  %neighbour = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true)
  %r = sub i32 %b, %neighbour
  ret i32 %r
}

@tile = internal addrspace(3) global [512 x i32] undef

define amdgpu_kernel void @gfx950_declares_too_little_lds(ptr addrspace(1) %out, i32 %a) {
  %last = getelementptr i32, ptr addrspace(3) @tile, i32 511
  store volatile i32 %a, ptr addrspace(3) %last
  %v = load volatile i32, ptr addrspace(3) %last
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define i32 @hoisted_else_value_is_lost(<4 x i32> %v, i32 %x, ptr addrspace(1) %log) {
entry:
  %low = and i32 %x, 1
  %even = icmp eq i32 %low, 0
  br i1 %even, label %check, label %take
check:
  store i32 1, ptr addrspace(1) %log
  %next = and i32 %x, 2
  %clear = icmp eq i32 %next, 0
  br i1 %clear, label %note, label %join
note:
  store i32 3, ptr addrspace(1) %log
  br label %take
take:
  %element = extractelement <4 x i32> %v, i32 1
  br label %join
join:
  %r = phi i32 [ 7, %check ], [ %element, %take ]
  ret i32 %r
}

define amdgpu_kernel void @scalar_load_splits_aligned_address(ptr addrspace(4) %rows, ptr addrspace(1) %out, i32 %n) {
  %odd = or i32 %n, 1
  %small = and i32 %odd, 255
  %bytes = mul i32 %small, 6
  %wide = zext i32 %bytes to i64
  %row = getelementptr i8, ptr addrspace(4) %rows, i64 %wide
  %at = getelementptr i8, ptr addrspace(4) %row, i64 2
  %v = load i32, ptr addrspace(4) %at, align 4
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @scalar_load_has_negative_offset(ptr addrspace(4) %p, ptr addrspace(1) %out) {
  %before = getelementptr i32, ptr addrspace(4) %p, i64 -1
  %v = load i32, ptr addrspace(4) %before
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define <4 x float> @store_data_overwritten_with_scalar_offset(<4 x i32> inreg %buffer, i32 inreg %row, <4 x float> %v, i32 %column) {
  call void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float> %v, <4 x i32> %buffer, i32 %column, i32 %row, i32 0)
  %r = fmul <4 x float> %v, %v
  ret <4 x float> %r
}

define i32 @lane_mask_rewritten_without_wait(i32 %a, i32 %b, i32 %c, i32 %d) "target-features"="+wavefrontsize64" {
  %lt = icmp ult i32 %a, %b
  %x = select i1 %lt, i32 %c, i32 %d
  %gt = icmp sgt i32 %x, %a
  %y = select i1 %gt, i32 %b, i32 %d
  ret i32 %y
}

define i32 @sgpr_write_is_not_awaited(i32 %a, i32 %b, i32 %c) {
  %lt = icmp ult i32 %a, %b
  %x = select i1 %lt, i32 %c, i32 %b
  %gt = icmp sgt i32 %x, %a
  %y = select i1 %gt, i32 %b, i32 %c
  ret i32 %y
}

define amdgpu_kernel void @scalar_load_after_acquire(ptr addrspace(1) noalias %out) {
  %early = load i32, ptr addrspace(1) @message
  %flag = atomicrmw xchg ptr addrspace(1) @flag, i32 0 syncscope("agent") monotonic
  fence syncscope("agent") acquire
  %ready = icmp ne i32 %flag, 0
  br i1 %ready, label %read, label %done
read:
  %next = getelementptr i32, ptr addrspace(1) @message, i64 1
  %late = load i32, ptr addrspace(1) %next
  %sum = add i32 %early, %late
  store i32 %sum, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

define amdgpu_kernel void @store_overtakes_scalar_load(ptr addrspace(1) %table, ptr addrspace(1) noalias %out, i64 %i, i64 %j) {
  %from = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %to = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %old = load i32, ptr addrspace(1) %from
  store i32 0, ptr addrspace(1) %to
  call void @llvm.amdgcn.sched.barrier(i32 0)
  store i32 %old, ptr addrspace(1) %out
  ret void
}

define i32 @idempotent_update_becomes_load(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  fence syncscope("agent") release
  %r = atomicrmw or ptr addrspace(1) %flag, i32 0 syncscope("agent") monotonic
  ret i32 %r
}

define amdgpu_kernel void @cu_mode_barrier_leaves_store(ptr addrspace(1) %data, ptr addrspace(1) %flag) "target-features"="+cumode" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  store i32 %id, ptr addrspace(1) %at
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  ret void
}

define amdgpu_kernel void @lds_dma_overtakes_read(ptr addrspace(1) %in, ptr addrspace(1) noalias %out) "amdgpu-flat-work-group-size"="64,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @slots, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) @slots, i32 4, i32 0, i32 0)
  %old = load i32, ptr addrspace(3) %mine
  fence syncscope("wavefront") acq_rel
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %to, ptr addrspace(3) @slots, i32 4, i32 0, i32 0)
  %new = load i32, ptr addrspace(3) %mine
  %difference = sub i32 %old, %new
  store i32 %difference, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @volatile_atomics_are_merged(ptr addrspace(1) %counter) {
  %old = atomicrmw volatile add ptr addrspace(1) %counter, i32 1 syncscope("agent") monotonic
  ret void
}

define i32 @fat_pointer_atomic_lacks_scope(ptr addrspace(7) inreg %p) {
  %v = load atomic i32, ptr addrspace(7) %p syncscope("agent") monotonic, align 4
  ret i32 %v
}

define i32 @inner_cache_is_invalidated_first(ptr addrspace(1) %p) {
  %v = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4
  ret i32 %v
}

@flag = addrspace(1) global i32 0
@message = addrspace(1) global [2 x i32] zeroinitializer
@slots = internal addrspace(3) global [64 x i32] poison, align 4

define i32 @unsigned_offset_is_sign_extended(ptr addrspace(1) inreg %p, i32 %i) {
  %offset = zext i32 %i to i64
  %q = getelementptr i8, ptr addrspace(1) %p, i64 %offset
  %r = load i32, ptr addrspace(1) %q
  ret i32 %r
}

define <2 x bfloat> @bf16_constant_is_read_from_low_half(<2 x bfloat> %a) {
  %r = fadd <2 x bfloat> %a, <bfloat 2.0, bfloat 2.0>
  ret <2 x bfloat> %r
}

declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
declare void @llvm.amdgcn.s.barrier()
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.sched.barrier(i32)
declare void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32>, ptr addrspace(3), i32, i32, i32, i32, i32)
declare void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float>, <4 x i32>, i32, i32, i32)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare half @llvm.exp10.f16(half)
declare float @llvm.round.f32(float)
