# One reproducer for each bug of released LLVM that no other suite shows.
version: 1
values_only: true

# These bugs were seen only in MIR that is given to one pass.
passes:
  amdgpu-postlegalizer-combiner.mir: amdgpu-postlegalizer-combiner
  amdgpu-regbanklegalize.mir: amdgpu-regbanklegalize
  instruction-select.mir: instruction-select
  legalizer.mir: legalizer
  prologepilog.mir: prologepilog
  regbankselect.mir: regbankselect
