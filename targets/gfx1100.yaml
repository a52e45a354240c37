# RDNA 3.
version: 1
name: gfx1100
mcpu: gfx1100
triple: amdgcn
default: true
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix, wmma]
