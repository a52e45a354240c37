//! One point of the matrix, and how llc is told to compile for it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::triple::{with_chip, without_chip};
use super::{Denormal, Target, Targets, Tuning};
use crate::support::text::join;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Selector {
    /// SelectionDAG.
    Sdag,
    /// GlobalISel.
    Gisel,
}

/// How an llc wants its triple and a function's denormal mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    UpTo22,
    After22,
}

/// When it is stored, only the name of the chip is kept of its target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cell {
    #[serde(rename = "mcpu", with = "as_mcpu")]
    pub target: Arc<Target>,
    pub denormal: Denormal,
    pub selector: Selector,
    #[serde(flatten)]
    pub tuning: Tuning,
}

impl Cell {
    /// With llc's own level, wave size and features.
    pub fn new(target: Arc<Target>, denormal: Denormal, selector: Selector) -> Self {
        Self { target, denormal, selector, tuning: Tuning::default() }
    }

    pub fn llc_arguments(&self, spelling: Spelling) -> Vec<String> {
        let Target { triple, mcpu, .. } = &*self.target;
        let triple = with_chip(triple, mcpu)
            .filter(|_| spelling == Spelling::After22)
            .unwrap_or_else(|| without_chip(triple));
        let mut arguments = vec![format!("-mtriple={triple}"), format!("-mcpu={mcpu}")];
        let attributes = self.denormal.attributes().into_iter();
        arguments
            .extend(attributes.filter_map(|(name, value)| Some(format!("-{name}={}", value?))));
        if self.selector == Selector::Gisel {
            arguments.push("-global-isel".into());
        }
        arguments.extend(self.tuning.llc_arguments());
        arguments
    }

    /// The line that sets the mode of a MIR function, which llc's flags do not reach.
    pub fn mir_mode_line(&self) -> String {
        let (f32, others) = (!self.denormal.flushes_f32(), !self.denormal.flushes_f16_and_f64());
        format!(
            "machineFunctionInfo: {{mode: {{\
             fp32-input-denormals: {f32}, fp32-output-denormals: {f32}, \
             fp64-fp16-input-denormals: {others}, fp64-fp16-output-denormals: {others}}}}}"
        )
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        PartialCell::from(self).fmt(f)
    }
}

/// A cell by its names, as far as they are known: a RUN line may state only some of them.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PartialCell {
    pub target: Option<String>,
    /// Also `None` for a mode that is not in the matrix, such as `dynamic`.
    pub denormal: Option<Denormal>,
    #[serde(rename = "isel")]
    pub selector: Option<Selector>,
    #[serde(flatten)]
    pub tuning: Tuning,
}

impl From<&Cell> for PartialCell {
    fn from(cell: &Cell) -> Self {
        Self {
            target: Some(cell.target.name.clone()),
            denormal: Some(cell.denormal),
            selector: Some(cell.selector),
            tuning: cell.tuning.clone(),
        }
    }
}

/// Such as `gfx900/ieee/sdag`, or `gfx1100/ieee/sdag/O0/wave64`.
impl fmt::Display for PartialCell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.target.clone(),
            self.denormal.map(|mode| mode.to_string()),
            self.selector.map(|selector| selector.to_string()),
            Some(self.tuning.to_string()).filter(|tuning| !tuning.is_empty()),
        ];
        f.write_str(&join(parts.into_iter().flatten(), "/"))
    }
}

impl Targets {
    /// `None` if a part is missing.
    pub fn cell(&self, names: &PartialCell) -> Option<Cell> {
        let target = self.find_or_bare(names.target.as_ref()?);
        let cell = Cell::new(target, names.denormal?, names.selector?);
        Some(Cell { tuning: names.tuning.clone(), ..cell })
    }

    /// The cell with its chip under the name that results use.
    pub fn named(&self, cell: PartialCell) -> PartialCell {
        PartialCell { target: cell.target.map(|chip| self.name_of(&chip).to_owned()), ..cell }
    }
}

/// Stores a target as the name of its chip.
mod as_mcpu {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};

    use super::Target;

    pub fn serialize<S: Serializer>(target: &Target, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&target.mcpu)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Target>, D::Error> {
        Ok(Arc::new(Target::of_chip(&String::deserialize(from)?)))
    }
}
