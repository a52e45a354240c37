# G_FMAD promises a rounded, flushed product. The legalizer keeps it only where v_mad does just
# that, and otherwise splits it into G_FMUL and G_FADD, with its flags on both.
version: 1
llc_args: [-run-pass=legalizer]

rules:
  s32:
    - mad where mad_f32 and f32_flushed
    - mul_add
  s16:
    - mad where mad_f16 and f16_flushed
    - mul_add
  # No chip has a v_mad_f64.
  s64: mul_add

# There is no packed mad either, so a vector is legalized lane by lane.
cases:
  - { functions: fmad_s32, shape: split, expect: s32 }
  - { functions: fmad_s32_flags, shape: split, expect: s32, flags: [nnan, nsz] }
  - { functions: fmad_v2s32, shape: split, expect: 2 s32 }
  - { functions: fmad_v2s32_flags, shape: split, expect: 2 s32, flags: [ninf] }
  - { functions: fmad_v3s32, shape: split, expect: 3 s32 }
  - { functions: fmad_v4s32, shape: split, expect: 4 s32 }

  - { functions: fmad_s16, shape: split, expect: s16 }
  - { functions: fmad_s16_flags, shape: split, expect: s16, flags: [nnan, nsz] }
  - { functions: fmad_v2s16, shape: split, expect: 2 s16 }
  - { functions: fmad_v2s16_flags, shape: split, expect: 2 s16, flags: [ninf] }
  - { functions: fmad_v3s16, shape: split, expect: 3 s16 }
  - { functions: fmad_v4s16, shape: split, expect: 4 s16 }

  - { functions: fmad_s64, shape: split, expect: s64 }
  - { functions: fmad_s64_flags, shape: split, expect: s64, flags: [nnan, nsz] }
  - { functions: fmad_v2s64, shape: split, expect: 2 s64 }
  - { functions: fmad_v2s64_flags, shape: split, expect: 2 s64, flags: [ninf] }
  - { functions: fmad_v3s64, shape: split, expect: 3 s64 }
  - { functions: fmad_v4s64, shape: split, expect: 4 s64 }
