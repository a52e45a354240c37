//! Makes the programs that `hunt` tries: fresh ones from idioms, and mutants of existing ones.
//!
//! Most bugs of a back end are combines that fire on a shape and forget a condition. So a program
//! is a few of the shapes that the back end looks for, each of which may be slightly off.
//!
//! | Module       | Has                                                          |
//! |--------------|--------------------------------------------------------------|
//! | `builder`    | One function as it grows, and where its operands come from   |
//! | `operations` | Single operations, with their flags and their near misses    |
//! | `integers`, `floats`, `structure`, `lanes` | The idioms                     |
//! | `mutate`     | Small changes to any function                                |

mod builder;
mod constants;
mod floats;
mod integers;
mod lanes;
mod mutate;
mod operations;
mod structure;

use std::collections::BTreeSet;

use builder::Builder;
use fastrand::Rng;
pub(crate) use mutate::mutated;

use super::ir::{Function, Module, Operand, Type};

/// What the llc and the chip at hand can be given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub llvm_major: u32,
    /// 9 for gfx900.
    pub generation: u32,
    pub wave_size: u32,
    pub is_global_isel: bool,
}

/// Builds a value of the type, unless the idiom has none of that type.
type Build = fn(&mut Builder, &Type) -> Option<Operand>;

struct Idiom {
    build: Build,
    /// How often it is chosen, while nothing is known.
    weight: u32,
}

const fn idiom(weight: u32, build: Build) -> Idiom {
    Idiom { build, weight }
}

/// Integer idioms, then float ones, then those for any type. An idiom is known by its index.
fn idioms() -> impl Iterator<Item = &'static Idiom> {
    [integers::IDIOMS, floats::IDIOMS, structure::IDIOMS, lanes::IDIOMS].into_iter().flatten()
}

/// How much more or less than usual each idiom is wanted.
#[derive(Clone, Debug)]
pub(crate) struct Taste(Vec<f64>);

impl Default for Taste {
    fn default() -> Self {
        Self(idioms().map(|_| 1.0).collect())
    }
}

impl Taste {
    /// No idiom is ever given up, since it may hold a second bug.
    pub fn scale(&mut self, idioms: &BTreeSet<usize>, factor: f64) {
        for &idiom in idioms {
            self.0[idiom] = (self.0[idiom] * factor).clamp(0.2, 3.0);
        }
    }

    /// With a random part of the idioms turned off, so that the rest meet each other more often.
    pub fn narrowed(&self, rng: &mut Rng) -> Self {
        let share = [0.2, 0.5, 1.0][rng.usize(..3)];
        Self(self.0.iter().map(|&liking| if rng.f64() < share { liking } else { 0.001 }).collect())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub function: Function,
    pub idioms: BTreeSet<usize>,
}

pub(crate) fn generate(rng: &mut Rng, dialect: Dialect, taste: &Taste) -> Program {
    Builder::new(rng.fork(), dialect, taste).finish()
}

/// What generated functions may refer to.
pub(crate) fn surroundings() -> Module {
    Module::parse(include_str!("surroundings.ll"))
}
