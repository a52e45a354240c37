# One reproducer for each bug of released LLVM that no other suite shows.
version: 1
values_only: true
