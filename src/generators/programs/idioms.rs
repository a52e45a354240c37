//! The list of all idioms, and how often each is chosen.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::builder::{Idiom, ResultTypes, WeightedIdiom};
use super::{concurrency, floats, integers, lanes, matrix, small_floats, structure};

/// An idiom is known by its index in this list.
fn idioms() -> impl Iterator<Item = (&'static Idiom, ResultTypes)> {
    let tables = [
        (integers::IDIOMS, ResultTypes::Integers),
        (floats::IDIOMS, ResultTypes::Floats),
        (structure::IDIOMS, ResultTypes::Any),
        (lanes::IDIOMS, ResultTypes::Any),
        (concurrency::IDIOMS, ResultTypes::Any),
        (matrix::IDIOMS, ResultTypes::Any),
        (small_floats::IDIOMS, ResultTypes::Any),
    ];
    tables.into_iter().flat_map(|(table, types)| table.iter().map(move |idiom| (idiom, types)))
}

/// For each idiom, the factor on its usual weight.
#[derive(Clone, Debug)]
pub(crate) struct IdiomWeights(Vec<f64>);

impl Default for IdiomWeights {
    fn default() -> Self {
        Self(idioms().map(|_| 1.0).collect())
    }
}

impl IdiomWeights {
    /// No idiom is ever given up, since it may hold a second bug.
    pub fn scale(&mut self, idioms: &BTreeSet<usize>, factor: f64) {
        for &idiom in idioms {
            self.0[idiom] = (self.0[idiom] * factor).clamp(0.2, 3.0);
        }
    }

    /// Swarm testing: a random part of the idioms is turned off, so that the rest meet more often.
    pub fn narrowed(&self, rng: &mut Rng) -> Self {
        let share = [0.2, 0.5, 1.0][rng.usize(..3)];
        Self(self.0.iter().map(|&factor| if rng.f64() < share { factor } else { 0.001 }).collect())
    }

    pub(super) fn applied(&self) -> Vec<WeightedIdiom> {
        debug_assert_eq!(self.0.len(), idioms().count());
        let weighted = idioms().zip(&self.0).map(|((idiom, types), factor)| WeightedIdiom {
            build: idiom.build,
            types,
            weight: f64::from(idiom.weight) * factor,
        });
        weighted.collect()
    }
}
