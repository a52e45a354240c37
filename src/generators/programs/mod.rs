//! Makes the programs that `hunt` tries: fresh ones from idioms, and mutants of existing ones.
//!
//! This is generation-based and mutation-based fuzzing, as in Csmith and alive-mutate.
//! Most bugs of a back end are combines that fire on a shape and forget a condition. So a program
//! is a few of the shapes that the back end looks for, each of which may be slightly off.
//!
//! | Module       | Has                                                          |
//! |--------------|--------------------------------------------------------------|
//! | `builder`    | One function as it grows, and where its operands come from   |
//! | `operations` | Single operations, with their flags and their near misses    |
//! | `integers`, `floats`, `structure`, `lanes`, `concurrency` | The idioms      |
//! | `matrix`     | Those of matrix products                                     |
//! | `small_floats` | Those of dot products, and of fp8 and its kin              |
//! | `idioms`     | The list of all idioms, and how often each is chosen         |
//! | `mutate`     | Small changes to any function                                |

mod builder;
mod concurrency;
mod constants;
mod floats;
mod idioms;
mod integers;
mod lanes;
mod matrix;
mod mutate;
mod operations;
mod small_floats;
mod structure;

use std::collections::BTreeSet;

use builder::Builder;
use fastrand::Rng;
pub(crate) use idioms::IdiomWeights;
pub(crate) use mutate::mutated;

use crate::isa::Chip;
use crate::languages::ir::{Function, Module};

/// What the llc and the chip at hand can be given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub llvm_major: u32,
    pub chip: Chip,
    pub wave_size: u32,
    pub is_global_isel: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct GeneratedFunction {
    pub function: Function,
    pub idioms: BTreeSet<usize>,
}

pub(crate) fn generate(
    rng: &mut Rng,
    dialect: Dialect,
    weights: &IdiomWeights,
) -> GeneratedFunction {
    Builder::new(rng.fork(), dialect, &weights.applied()).finish()
}

/// What generated functions may refer to.
pub(crate) fn surroundings() -> Module {
    Module::parse(include_str!("surroundings.ll"))
}
