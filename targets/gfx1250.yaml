# CDNA 5.
version: 1
name: gfx1250
mcpu: gfx1250
triple: amdgcn
default: false
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, packed_f32, fma_mix, wmma, wmma_fp8,
  wmma_f32]
