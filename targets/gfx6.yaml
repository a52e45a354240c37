# Southern Islands with full-rate fma, as in the Radeon HD 7970.
version: 1
name: gfx6
aliases: [gfx600]
mcpu: tahiti
triple: amdgcn
default: true
facts: [mad_f32, full_rate_fma_f32]
