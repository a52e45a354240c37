//! One point of the matrix, and how llc is told to compile for it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::triple::{with_chip, without_chip};
use super::{Denormal, Target, Tuning};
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
    #[serde(rename = "mcpu", with = "super::target::as_mcpu")]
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
