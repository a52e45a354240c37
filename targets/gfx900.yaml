# Vega 10: packed halves, and mixed precision that rounds twice.
version: 1
name: gfx900
mcpu: gfx900
triple: amdgcn
default: true
facts: [mad_f32, full_rate_fma_f32, f16_math, mad_f16, packed_f16, mad_mix]
