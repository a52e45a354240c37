# CDNA 1: as gfx906, with AGPRs.
version: 1
name: gfx908
mcpu: gfx908
triple: amdgcn
default: false
facts: [mad_f32, full_rate_fma_f32, fmac_f32, f16_math, mad_f16, packed_f16, fma_mix, mfma]
