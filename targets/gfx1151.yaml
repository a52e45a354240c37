# RDNA 3.5.
version: 1
name: gfx1151
mcpu: gfx1151
triple: amdgcn
default: false
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix, wmma]
