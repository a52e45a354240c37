//! One point of the matrix, and the only place that knows how llc spells it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Target;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Denormal {
    /// Denormals are kept
    Ieee,
    /// f32 denormals are flushed; f16 and f64 ones are kept
    PreserveSign,
    /// All denormals are flushed
    PreserveSignAll,
}

impl Denormal {
    /// The function attributes that llc's flags of the same names set: for all types, and for f32.
    pub fn attributes(self) -> [(&'static str, Option<&'static str>); 2] {
        let flushed_in = |mode| (self == mode).then_some("preserve-sign");
        [
            ("denormal-fp-math", flushed_in(Self::PreserveSignAll)),
            ("denormal-fp-math-f32", flushed_in(Self::PreserveSign)),
        ]
    }

    /// `None` for a mode that is none of ours, such as `dynamic`.
    pub fn from_attributes(of_all: Option<&str>, of_f32: Option<&str>) -> Option<Self> {
        let flushes = |mode: &str| match mode {
            "ieee" | "ieee,ieee" => Some(false),
            "preserve-sign" | "preserve-sign,preserve-sign" => Some(true),
            _ => None,
        };
        let others = of_all.map_or(Some(false), flushes)?;
        match (of_f32.map_or(Some(others), flushes)?, others) {
            (false, false) => Some(Self::Ieee),
            (true, false) => Some(Self::PreserveSign),
            (true, true) => Some(Self::PreserveSignAll),
            (false, true) => None,
        }
    }

    pub fn flushes_f32(self) -> bool {
        self != Self::Ieee
    }

    /// The hardware has one mode field for both types.
    pub fn flushes_f16_and_f64(self) -> bool {
        self == Self::PreserveSignAll
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Selector {
    /// SelectionDAG
    Sdag,
    /// GlobalISel
    Gisel,
}

#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub target: Arc<Target>,
    pub denormal: Denormal,
    pub selector: Selector,
}

impl Cell {
    pub fn llc_arguments(&self) -> Vec<String> {
        let mut arguments =
            vec![format!("-mtriple={}", self.target.triple), format!("-mcpu={}", self.target.mcpu)];
        let attributes = self.denormal.attributes().into_iter();
        arguments
            .extend(attributes.filter_map(|(name, value)| Some(format!("-{name}={}", value?))));
        if self.selector == Selector::Gisel {
            arguments.push("-global-isel".into());
        }
        arguments
    }

    /// gfxcheck's own flags for this cell alone.
    pub fn selecting_arguments(&self) -> [String; 6] {
        [
            "--target",
            &self.target.name,
            "--denormal",
            &self.denormal.to_string(),
            "--isel",
            &self.selector.to_string(),
        ]
        .map(Into::into)
    }

    /// The line that sets the mode of a MIR function, which llc's flags do not reach.
    pub fn mir_mode_line(&self) -> String {
        let (f32, others) = (!self.denormal.flushes_f32(), !self.denormal.flushes_f16_and_f64());
        format!(
            "machineFunctionInfo: {{mode: {{fp32-input-denormals: {f32}, fp32-output-denormals: {f32}, \
             fp64-fp16-input-denormals: {others}, fp64-fp16-output-denormals: {others}}}}}"
        )
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}/{}", self.target.name, self.denormal, self.selector)
    }
}

/// As much of a cell as the arguments of an LLVM tool state.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spelled {
    pub mcpu: Option<String>,
    /// `None` for a mode that is none of ours, such as `dynamic`.
    pub denormal: Option<Denormal>,
    pub selector: Option<Selector>,
}

impl Spelled {
    pub fn from_arguments(arguments: &[&str]) -> Self {
        let value = |name| flag_value(arguments, name);
        let denormal =
            Denormal::from_attributes(value("denormal-fp-math"), value("denormal-fp-math-f32"));
        let switches = arguments.iter().filter(|argument| argument.starts_with('-'));
        let selector = switches.rev().find_map(|switch| match switch.trim_start_matches('-') {
            "global-isel" | "global-isel=1" | "global-isel=true" => Some(Selector::Gisel),
            "global-isel=0" | "global-isel=false" => Some(Selector::Sdag),
            _ => None,
        });
        Self { mcpu: value("mcpu").map(str::to_owned), denormal, selector }
    }
}

/// The last value of `-name=value` or `-name value`, with one dash or two.
pub(crate) fn flag_value<'a>(arguments: &[&'a str], name: &str) -> Option<&'a str> {
    arguments.iter().enumerate().rev().find_map(|(index, argument)| {
        match argument.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
            "" => arguments.get(index + 1).copied(),
            attached => attached.strip_prefix('='),
        }
    })
}
