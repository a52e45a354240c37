# Volcanic Islands: 16-bit math arrives, and f32 fma is slow.
version: 1
name: gfx803
aliases: [fiji, polaris10, polaris11]
mcpu: gfx803
triple: amdgcn
default: true
facts: [mad_f32, f16_math, mad_f16]
