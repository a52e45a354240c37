//! Denormal modes: the three of the matrix, and the attributes by which LLVM states them.

use serde::{Deserialize, Serialize};

use crate::isa::Flushing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Denormal {
    /// Denormals are kept.
    Ieee,
    /// f32 denormals are flushed; f16 and f64 ones are kept.
    PreserveSign,
    /// All denormals are flushed.
    PreserveSignAll,
}

impl Denormal {
    /// The function attributes for all types and for f32. llc has flags of the same names.
    pub const ATTRIBUTES: [&str; 2] = ["denormal-fp-math", "denormal-fp-math-f32"];

    /// Each of [`Self::ATTRIBUTES`] with its value in this mode, if it needs one.
    pub fn attributes(self) -> [(&'static str, Option<&'static str>); 2] {
        let [of_all, of_f32] = Self::ATTRIBUTES;
        let flushed_in = |mode| (self == mode).then_some("preserve-sign");
        [(of_all, flushed_in(Self::PreserveSignAll)), (of_f32, flushed_in(Self::PreserveSign))]
    }

    /// From the values of [`Self::ATTRIBUTES`]. `None` for another mode, such as `dynamic`.
    pub fn from_attributes([of_all, of_f32]: [Option<&str>; 2]) -> Option<Self> {
        let others = of_all.map_or(Ok(Flushing::NONE), Flushing::parse).ok()?;
        match (of_f32.map_or(Ok(others), Flushing::parse).ok()?, others) {
            (Flushing::NONE, Flushing::NONE) => Some(Self::Ieee),
            (Flushing::BOTH, Flushing::NONE) => Some(Self::PreserveSign),
            (Flushing::BOTH, Flushing::BOTH) => Some(Self::PreserveSignAll),
            _ => None,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mode_is_read_back_from_its_attributes() {
        for mode in [Denormal::Ieee, Denormal::PreserveSign, Denormal::PreserveSignAll] {
            let values = mode.attributes().map(|(_, value)| value);
            assert_eq!(Denormal::from_attributes(values), Some(mode));
        }
    }

    #[test]
    fn other_modes_are_none_of_the_matrix() {
        for values in [
            [Some("dynamic"), None],
            [None, Some("preserve-sign,ieee")],
            [Some("preserve-sign"), Some("ieee")],
        ] {
            assert_eq!(Denormal::from_attributes(values), None, "{values:?}");
        }
    }
}
