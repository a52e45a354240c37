# RDNA 2, Navi 22.
version: 1
name: gfx1031
mcpu: gfx1031
triple: amdgcn
default: false
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix]
