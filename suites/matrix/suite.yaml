# A lane's share of a small matrix product, written for each kind of chip as a library would.
# The rules say that each step stays one instruction.
version: 1

variants:
  mfma.ll: mfma
  wmma-gfx11.ll: wmma and not wmma_fp8
  wmma-gfx12.ll: wmma_fp8 and not wmma_f32
  wmma-gfx1250.ll: wmma_f32
  plain-f16.ll: not mfma and not wmma
  plain-f32.ll: not mfma and not wmma_f32

rules:
  # gfx942 has renamed the instructions of gfx908.
  step_f16:
    - v_mfma_f32_16x16x16_f16 where mfma_fp8
    - v_mfma_f32_16x16x16f16 where mfma
    - v_wmma_f32_16x16x32_f16 where wmma_f32
    - v_wmma_f32_16x16x16_f16 where wmma
    - 4 fma_mix where fma_mix
    - 4 fma
  step_f32:
    - v_mfma_f32_16x16x4_f32 where mfma_fp8
    - v_mfma_f32_16x16x4f32 where mfma
    - v_wmma_f32_16x16x4_f32 where wmma_f32
    - 4 fma

cases:
  - { functions: product_f16, expect: step_f16 }
  - { functions: two_steps_f16, expect: 2 step_f16 }
  - { functions: product_f32, expect: step_f32 }
