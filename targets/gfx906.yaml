# Vega 20: mixed precision is fused, and v_fmac_f32 arrives.
version: 1
name: gfx906
mcpu: gfx906
triple: amdgcn
default: false
facts: [mad_f32, full_rate_fma_f32, fmac_f32, f16_math, mad_f16, packed_f16, fma_mix]
