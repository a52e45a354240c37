# RDNA 1: v_mad_f16 is gone, and v_mad_f32 remains.
version: 1
name: gfx1010
mcpu: gfx1010
triple: amdgcn
default: true
facts: [mad_f32, full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix]
