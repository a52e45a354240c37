//! What `explain` finds when it runs the code of two sides on the same inputs.

use serde::Serialize;

use super::{Bits, Recording, ShownInput};

#[derive(Clone, Debug)]
pub(crate) enum DifferentialResult {
    /// On this many inputs.
    Same(usize),
    Differs(Box<Divergence>),
}

/// An input on which the sides differ. Each pair is in the order of the sides.
#[derive(Clone, Debug)]
pub(crate) struct Divergence {
    pub shown_input: ShownInput,
    /// Unless it is simply the result.
    pub place: Option<String>,
    pub values: [Bits; 2],
    /// How many floats apart they are. Integers and NaNs have no such distance.
    pub ulps: Option<u64>,
    /// The source line of the first operation at which they part, such as `differs.cl:7`.
    pub line: Option<String>,
    /// The instructions of that operation, each with what it wrote.
    pub instructions: [Vec<String>; 2],
    /// What accounts for it if both values are permitted.
    pub freedom: Freedom,
    /// Whether this very input shows a side to be wrong.
    pub is_wrong: [bool; 2],
    pub recording: Recording,
}

/// Why two correct compilations may give different values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Freedom {
    #[strum(to_string = "contraction: a multiply and an add may be fused, and then round once")]
    Contraction,
    #[strum(to_string = "flushing: one side may take a denormal for zero, and the other keeps it")]
    Flushing,
    #[strum(to_string = "an approximate function: it only has to be within a few ulps")]
    Approximation,
    #[strum(to_string = "fast math: the operations may be regrouped")]
    Regrouping,
    #[strum(to_string = "the sign of a zero, which this operation leaves open")]
    ZeroSign,
    #[strum(to_string = "the wave size, which the function can see")]
    WaveSize,
    #[strum(to_string = "each is a result that its own IR allows")]
    Unnamed,
}

/// A change to the source or its flags that takes a freedom away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    NoContraction,
    Fma,
    KeptDenormals,
    NoFastMath,
    CorrectRounding,
}

impl Freedom {
    /// The likeliest first.
    pub fn remedies(self) -> &'static [Remedy] {
        use Remedy::*;
        match self {
            Self::Contraction => &[NoContraction, Fma, NoFastMath],
            Self::Flushing => &[KeptDenormals],
            Self::Approximation => &[CorrectRounding, NoFastMath],
            Self::Regrouping | Self::ZeroSign | Self::Unnamed => &[NoFastMath, NoContraction],
            Self::WaveSize => &[],
        }
    }
}
