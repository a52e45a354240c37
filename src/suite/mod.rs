//! Suites: cases, the rules that they should follow, and the deviations that LLVM is known for.

mod deviation;
mod load;
mod rule;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use deviation::{Deviations, Sighting, Symptom};
pub(crate) use load::{MANIFEST, load, load_all};
pub(crate) use rule::Rule;

use crate::data::Folder;
use crate::source::Source;

/// What the source asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Shape {
    /// One rounding.
    Fused,
    /// Two roundings.
    Split,
    Either,
}

#[derive(Debug)]
pub(crate) struct Suite {
    pub name: String,
    pub folder: Folder,
    pub llc_arguments: Vec<String>,
    pub files: Vec<Arc<SuiteFile>>,
    pub deviations: Deviations,
}

#[derive(Debug)]
pub(crate) struct SuiteFile {
    pub name: String,
    pub source: Source,
    /// One for each of the source's functions, in the same order.
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub shape: Shape,
    pub rule: Arc<Rule>,
    /// For MIR: the fast-math flags that each instruction of each form carries, sorted.
    pub flags: Vec<String>,
}
