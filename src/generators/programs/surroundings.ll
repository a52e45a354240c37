target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [4096 x i64] undef, align 16
@table = internal addrspace(4) constant [8 x i32] [i32 3, i32 -1, i32 65536, i32 0, i32 255, i32 -2147483648, i32 77, i32 1065353216], align 16

define internal i32 @callee(i32 %a, i32 %b) noinline {
  %difference = sub i32 %a, %b
  ret i32 %difference
}
