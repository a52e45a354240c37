# Where released LLVM departs from this suite. docs/known-deviations.md explains each entry.
version: 1

deviations:
  - id: gisel-lane-mask-phi-crash
    certainty: certain
    reason: A crash. Before LLVM 19, GlobalISel cannot select the phi of a condition that differs between lanes.
    seen:
      - { llvm: 14-18, cases: "*_switch", where: gisel, crash: "(s1) = G_PHI" }
