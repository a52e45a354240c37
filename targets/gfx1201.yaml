# RDNA 4.
version: 1
name: gfx1201
mcpu: gfx1201
triple: amdgcn
default: false
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix, wmma, wmma_fp8]
