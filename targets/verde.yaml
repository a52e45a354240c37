# Southern Islands with slow fma.
version: 1
name: verde
aliases: [gfx601, pitcairn]
mcpu: verde
triple: amdgcn
default: false
facts: [mad_f32]
