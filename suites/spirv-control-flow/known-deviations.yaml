# Where released LLVM departs from this suite.
# `make docs` writes each entry, with the comment directly above it, to docs/known-deviations.md.
version: 1

deviations:
  # A switch on a value that differs between lanes has such a phi.
  - id: gisel-lane-mask-phi-crash
    certainty: certain
    reason: A crash. Before LLVM 19, GlobalISel cannot select the phi of a condition that differs between lanes.
    seen:
      - { llvm: 14-18, cases: "*_switch", where: gisel, crash: "(s1) = G_PHI" }

  - id: sgpr-write-is-not-awaited
    certainty: certain
    reason: >-
      Wrong code. On gfx12, an SGPR that the VALU may have read is written and then read, with no
      s_wait_alu in between.
    report: https://github.com/llvm/llvm-project/pull/118750
    signs:
      causes: missing-wait-for-hazard
      generations: [12]
    seen:
      - { llvm: 18-19, cases: "*", where: gfx1201 and sdag }
      - { llvm: "19", cases: "*", where: gfx1201 and gisel }
      - llvm: "18"
        cases: ["*_branch_conditional", "*_loop", "*_selection", "*_unreachable"]
        where: gfx1201 and gisel
