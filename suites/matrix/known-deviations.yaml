version: 1
deviations:
  - id: gisel-lacks-mix
    certainty: certain
    reason: A missed fold. Before LLVM 16, GlobalISel converts the halves and uses the plain f32 instruction.
    seen:
      - llvm: 13-15
        cases: product_f16
        where: gisel and fma_mix and not mfma and not wmma
        finds: 4 fma
      - llvm: 13-15
        cases: two_steps_f16
        where: gisel and fma_mix and not mfma and not wmma
        finds: 8 fma
