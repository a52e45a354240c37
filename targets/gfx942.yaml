# CDNA 3: v_mad_f32 is gone.
version: 1
name: gfx942
mcpu: gfx942
triple: amdgcn
default: false
facts: [full_rate_fma_f32, fmac_f32, f16_math, mad_f16, packed_f16, packed_f32, fma_mix, mfma, mfma_fp8]
