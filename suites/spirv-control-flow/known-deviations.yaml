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
