//! Checks how LLVM compiles multiply-adds for AMD GPUs.

pub mod filecheck;
mod text;
