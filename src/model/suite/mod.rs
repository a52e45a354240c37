//! Suites: cases, the rules that they should follow, and the deviations that LLVM is known for.

mod deviation;
mod load;
mod rule;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use deviation::{Deviations, Sighting, Symptom};
pub(crate) use load::{MANIFEST, load, load_all};
pub(crate) use rule::Rule;
use serde::{Deserialize, Serialize};

use crate::languages::source::Source;
use crate::support::data::Folder;

/// What the source asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Shape {
    /// One rounding.
    Fused,
    /// Two roundings.
    Split,
    Either,
}

/// How a suite's `.mlir` files get to llc.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Route {
    /// The suite has none.
    #[default]
    Direct,
    /// Materialized in each shape. Every function is a case, judged by the rules for its types.
    Fmuladd,
    /// Serialized, validated and translated.
    Spirv,
}

#[derive(Debug)]
pub(crate) struct Suite {
    pub name: String,
    pub folder: Folder,
    pub llc_arguments: Vec<String>,
    pub files: Vec<Arc<SuiteFile>>,
    pub route: Route,
    pub mlir_files: Vec<MlirFile>,
    pub declared_cases: BTreeMap<String, Case>,
    pub rules: BTreeMap<String, Arc<Rule>>,
    pub deviations: Deviations,
}

impl Suite {
    /// What names it on the command line.
    pub fn spelling(&self) -> String {
        if self.folder.is_built_in() {
            self.name.clone()
        } else {
            self.folder.path().to_string_lossy().into_owned()
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct MlirFile {
    pub name: String,
    pub text: String,
}

/// What llc compiles.
#[derive(Debug)]
pub(crate) struct SuiteFile {
    pub name: String,
    pub source: Source,
    /// One for each of the source's functions, in the same order.
    pub cases: Vec<Case>,
    pub lowered: Option<Lowered>,
}

/// The source was made from MLIR, so it has no goldens and no lines that a user would know.
#[derive(Debug)]
pub(crate) struct Lowered {
    /// Those of `gfxcheck run` that make it again.
    pub arguments: Vec<String>,
    pub is_users_file: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub shape: Shape,
    /// What it should become, or why no rule says so.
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
