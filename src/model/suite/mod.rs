//! What a suite expects: cases, the rules that they should follow, and known deviations.

mod deviation;
mod rule;
mod signs;

use std::sync::Arc;

pub(crate) use deviation::{Deviation, Deviations, Occurrence, Symptom};
pub(crate) use rule::{CellPredicate, Rule, Vocabulary};
pub(crate) use signs::{CellKind, FailureContext};

use super::{Cell, Shape};

/// What one function should become.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    /// `None` in a suite that checks only values.
    pub shape: Option<Shape>,
    /// Or why no rule says what it should become.
    pub parts: Result<Vec<Part>, String>,
    /// For MIR: the fast-math flags that each instruction of each form carries, sorted.
    pub flags: Vec<String>,
    /// What a materializer under test did wrong here, whether or not llc makes use of it.
    pub misresolved: Option<String>,
}

/// A declared case is one part. An MLIR function has one for each of its multiply-adds.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// What known deviations call it: the case's name, or the rule's.
    pub name: String,
    pub times: usize,
    pub rule: Arc<Rule>,
}

impl Case {
    /// The lines of its rules that apply in the cell, if it has any.
    pub fn reasoning_in(&self, cell: &Cell) -> Option<String> {
        let parts = self.parts.iter().flatten();
        let mut reasons: Vec<_> = parts.map(|part| part.rule.reasoning_in(cell)).collect();
        reasons.dedup();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }
}
