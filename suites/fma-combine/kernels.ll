; Kernels that compute y[lane] = a * x[lane] + y[lane] through memory.

declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @axpy_f32(float %a, ptr addrspace(1) %xs, ptr addrspace(1) %ys) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x.address = getelementptr float, ptr addrspace(1) %xs, i32 %lane
  %y.address = getelementptr float, ptr addrspace(1) %ys, i32 %lane
  %x = load float, ptr addrspace(1) %x.address
  %y = load float, ptr addrspace(1) %y.address
  %product = fmul contract float %a, %x
  %result = fadd contract float %product, %y
  store float %result, ptr addrspace(1) %y.address
  ret void
}

define amdgpu_kernel void @axpy_split_f32(float %a, ptr addrspace(1) %xs, ptr addrspace(1) %ys) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x.address = getelementptr float, ptr addrspace(1) %xs, i32 %lane
  %y.address = getelementptr float, ptr addrspace(1) %ys, i32 %lane
  %x = load float, ptr addrspace(1) %x.address
  %y = load float, ptr addrspace(1) %y.address
  %product = fmul float %a, %x
  %result = fadd float %product, %y
  store float %result, ptr addrspace(1) %y.address
  ret void
}

define amdgpu_kernel void @axpy_f64(double %a, ptr addrspace(1) %xs, ptr addrspace(1) %ys) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x.address = getelementptr double, ptr addrspace(1) %xs, i32 %lane
  %y.address = getelementptr double, ptr addrspace(1) %ys, i32 %lane
  %x = load double, ptr addrspace(1) %x.address
  %y = load double, ptr addrspace(1) %y.address
  %product = fmul contract double %a, %x
  %result = fadd contract double %product, %y
  store double %result, ptr addrspace(1) %y.address
  ret void
}
