//! A suite as it lies in its folder: the files to compile, each function with its case.

mod goldens;
mod load;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use goldens::GoldenStore;
pub(super) use load::{MANIFEST, is_in, load, load_all};
use serde::Deserialize;

use super::rerun::Rerun;
use crate::languages::mlir::FmuladdChoice;
use crate::languages::source::{Source, SourceKind};
use crate::model::suite::{Case, CellPredicate, Deviations, Rule};
use crate::model::{Cell, Check, Selector, Tuning};
use crate::support::condition::Condition;
use crate::support::folder::Folder;

#[derive(Debug)]
pub(super) struct Suite {
    pub name: String,
    pub folder: Folder,
    llc_arguments: Vec<String>,
    /// By the name of a MIR file, the one pass that llc runs on it.
    passes: BTreeMap<String, String>,
    pub files: Vec<Arc<SuiteFile>>,
    pub route: Route,
    /// Every function is a case, and gets only the numeric check.
    pub has_values_only: bool,
    /// The files that are written for some chips only, by name.
    pub variants: BTreeMap<String, Condition<CellPredicate>>,
    pub mlir_files: Vec<MlirFile>,
    pub declared_cases: BTreeMap<String, Case>,
    pub rules: BTreeMap<String, Arc<Rule>>,
    pub deviations: Deviations,
}

impl Suite {
    /// What names it on the command line.
    pub fn spelling(&self) -> PathBuf {
        if self.folder.is_built_in() { self.name.clone().into() } else { self.folder.path().into() }
    }

    /// What llc gets for the file of this name, beyond the flags of the cell.
    pub fn llc_arguments(&self, file: &str) -> Vec<String> {
        let pass = self.passes.get(file).map(|pass| format!("-run-pass={pass}"));
        self.llc_arguments.iter().cloned().chain(pass).collect()
    }
}

/// How a suite's `.mlir` files get to llc.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Route {
    /// The suite has none.
    #[default]
    Direct,
    /// Materialized in each shape. Every function is a case, judged by the rules for its types.
    Fmuladd,
    /// Serialized, validated and translated.
    Spirv,
}

#[derive(Clone, Debug)]
pub(super) struct MlirFile {
    pub name: String,
    pub text: String,
    pub origin: FileOrigin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum FileOrigin {
    Suite,
    Generator,
    /// It only borrows the suite's rules.
    User(PathBuf),
}

/// What llc compiles.
#[derive(Debug)]
pub(super) struct SuiteFile {
    pub name: String,
    pub source: Source,
    /// One for each of the source's functions, in the same order.
    pub cases: Vec<Case>,
    pub lowered: Option<LoweringInfo>,
}

/// The source was made from MLIR, so it has no goldens and no lines that a user would know.
#[derive(Debug)]
pub(super) struct LoweringInfo {
    pub choice: Option<FmuladdChoice>,
    /// Our own materialization, if the source comes from another's.
    pub reference: Option<Source>,
    /// Makes it again.
    pub rerun: Rerun,
    pub is_users_file: bool,
}

impl SuiteFile {
    /// The checks that apply to it, in the order of their results.
    pub fn checks(&self, suite: &Suite) -> impl Iterator<Item = Check> + use<> {
        let shape = (!suite.has_values_only).then_some(Check::Shape);
        let golden = shape.and(self.lowered.is_none().then_some(Check::Golden));
        [shape, golden, Some(Check::Numeric)].into_iter().flatten()
    }

    /// Generic MIR exists only in GlobalISel, and a variant is written for one wave size.
    pub fn applies_in(&self, suite: &Suite, cell: &Cell) -> bool {
        let of_wave = Tuning { wave: cell.tuning.wave, ..Tuning::default() };
        let fits =
            |it: &Condition<_>| it.holds_in(cell) && of_wave.is_default_on(&cell.target.mcpu);
        (self.source.kind != SourceKind::Mir || cell.selector == Selector::Gisel)
            && suite.variants.get(&self.name).is_none_or(fits)
    }

    /// The others are taken out of the text, unless these call them.
    pub fn with_only(&self, names: &[&str], cell: &Cell) -> Self {
        let kept: Vec<_> = names.iter().flat_map(|name| self.source.with_callees(name)).collect();
        let mut source = Source::new(self.source.kind, self.source.text_for(cell, &kept));
        // MIR has just been given that mode.
        source.takes_mode_of_cell = false;
        source.retain_functions(|name| names.contains(&name));
        let indices = source.names().filter_map(|name| self.source.index_of(name));
        let cases = indices.map(|index| self.cases[index].clone()).collect();
        Self { name: self.name.clone(), source, cases, lowered: None }
    }

    /// The module that says which values are permitted.
    pub fn reference(&self) -> &Source {
        self.lowered.as_ref().and_then(|lowered| lowered.reference.as_ref()).unwrap_or(&self.source)
    }

    /// For showing llc's command. Lowered code is in no file, and gets a made-up name.
    pub fn path_in(&self, suite: &Suite) -> PathBuf {
        match self.lowered {
            Some(_) => "lowered.ll".into(),
            None => suite.folder.path().join(&self.name),
        }
    }
}
