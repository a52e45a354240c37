//! The executed instructions that a wrong value depends on, each with what it wrote.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::isa::Mnemonic;
use crate::isa::float::Format;

/// Older steps than these are only counted.
const MAX_STEPS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum WitnessTrace {
    /// The last steps, in the order of their execution.
    Executed { omitted: usize, steps: Vec<TraceStep> },
    /// The lines of a results file. They can be shown again, but have no steps to reason about.
    Recorded(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TraceStep {
    /// As written, with any encoding suffix.
    pub mnemonic: String,
    /// As written, with the modifiers.
    pub operands: String,
    pub writes: Vec<TraceWrite>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TraceWrite {
    /// A register as the assembly spells it, or an address in brackets.
    pub destination: String,
    pub bits: u64,
    pub width: u32,
    pub kind: WrittenKind,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum WrittenKind {
    /// SCC, or one lane's bit of a mask.
    Flag,
    Integer,
    Float(Format),
}

impl Default for WitnessTrace {
    fn default() -> Self {
        Self::Executed { omitted: 0, steps: Vec::new() }
    }
}

impl WitnessTrace {
    pub fn new(all: impl ExactSizeIterator<Item = TraceStep>) -> Self {
        let omitted = all.len().saturating_sub(MAX_STEPS);
        Self::Executed { omitted, steps: all.skip(omitted).collect() }
    }

    pub fn steps(&self) -> &[TraceStep] {
        debug_assert!(matches!(self, Self::Executed { .. }), "a recorded trace is only shown");
        if let Self::Executed { steps, .. } = self { steps } else { &[] }
    }

    pub fn mnemonics(&self) -> impl DoubleEndedIterator<Item = Mnemonic> {
        self.steps().iter().map(|step| Mnemonic::of_line(&step.mnemonic))
    }

    pub fn lines(&self) -> Vec<String> {
        match self {
            Self::Executed { omitted, steps } => {
                let notice = format!("({omitted} earlier instructions are left out)");
                let steps = steps.iter().map(ToString::to_string);
                (*omitted > 0).then_some(notice).into_iter().chain(steps).collect()
            }
            Self::Recorded(lines) => lines.clone(),
        }
    }
}

impl fmt::Display for WitnessTrace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}

impl fmt::Display for TraceStep {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let instruction = format!("{} {}", self.mnemonic, self.operands);
        write!(f, "{:<52} ; {}", instruction.trim_end(), self.writes.iter().format(", "))
    }
}

impl fmt::Display for TraceWrite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { destination, bits, .. }, digits) = (self, self.width.div_ceil(4) as usize);
        match self.kind {
            WrittenKind::Flag => write!(f, "{destination} = {bits}"),
            WrittenKind::Integer => write!(f, "{destination} = 0x{bits:0digits$x}"),
            WrittenKind::Float(format) => {
                write!(f, "{destination} = 0x{bits:0digits$x} ({})", format.decimal(*bits))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_trace_shows_its_last_steps_and_counts_the_others() {
        let step = |number: usize| {
            let write = |destination: &str, bits, width, kind| TraceWrite {
                destination: destination.to_owned(),
                bits,
                width,
                kind,
            };
            let writes = vec![
                write("v0.l", 0x3c00, 16, WrittenKind::Float(Format::F16)),
                write("v1", number as u64, 32, WrittenKind::Integer),
                write("scc", 1, 1, WrittenKind::Flag),
            ];
            TraceStep { mnemonic: "v_op".to_owned(), operands: "v0, v1".to_owned(), writes }
        };
        let lines = WitnessTrace::new((0..MAX_STEPS + 2).map(step)).lines();
        assert_eq!(lines.len(), MAX_STEPS + 1);
        assert_eq!(lines[0], "(2 earlier instructions are left out)");
        let writes = "v0.l = 0x3c00 (1.0), v1 = 0x00000002, scc = 1";
        assert_eq!(lines[1], format!("{:52} ; {writes}", "v_op v0, v1"));
    }
}
