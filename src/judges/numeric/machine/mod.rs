//! The ISA side: runs one lane of a function's assembly, bit for bit.

mod abi;
mod decode;
mod execute;
mod operands;
mod table;

pub(super) use abi::Abi;
pub(super) use decode::decode;
pub(super) use execute::{Program, Registers};

use crate::semantics::scalar::Mode;

/// A hardware fact that no manual settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub(super) enum Assumption {
    #[strum(to_string = "v_mad flushes a denormal product before it adds")]
    MadFlushesProduct,
    #[strum(to_string = "v_mad_f16 rounds twice")]
    MadF16RoundsTwice,
    #[strum(to_string = "v_mad_mix flushes f16 inputs and outputs in every mode")]
    MadMixFlushesHalves,
    #[strum(to_string = "the f16 mode, not the f32 mode, governs the f16 inputs of v_fma_mix")]
    FmaMixFollowsHalfMode,
    #[strum(to_string = "v_fma_mixlo and v_fma_mixhi round to f32 and then to f16")]
    FmaMixRoundsTwice,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Hardware {
    pub generation: u32,
    pub mode: Mode,
    /// To learn whether a failure rests on an assumption, the code runs again without it.
    pub doubted: Option<Assumption>,
}

impl Hardware {
    fn assumes(self, assumption: Assumption) -> bool {
        self.doubted != Some(assumption)
    }
}
