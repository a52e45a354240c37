# CDNA 2: packed f32 arrives.
version: 1
name: gfx90a
mcpu: gfx90a
triple: amdgcn
default: false
facts: [mad_f32, full_rate_fma_f32, fmac_f32, f16_math, mad_f16, packed_f16, packed_f32, fma_mix, mfma]
