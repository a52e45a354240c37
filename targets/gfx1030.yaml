# RDNA 2: every multiply-add instruction is fused.
version: 1
name: gfx1030
mcpu: gfx1030
triple: amdgcn
default: true
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix]
