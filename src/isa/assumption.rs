//! The hardware facts that no manual or measurement settles.

use strum::VariantArray;

/// To learn whether a verdict rests on one, the code runs again with that one negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, VariantArray)]
pub(crate) enum Assumption {
    #[strum(to_string = "v_mad flushes a denormal product before it adds")]
    MadFlushesProduct,
    #[strum(to_string = "v_mad_f16 rounds twice")]
    MadF16RoundsTwice,
    #[strum(to_string = "v_mad_mix flushes f16 inputs and outputs in every mode")]
    MadMixFlushesHalves,
    #[strum(to_string = "the f16 mode, not the f32 mode, governs the f16 inputs of v_fma_mix")]
    FmaMixFollowsHalfMode,
    #[strum(
        to_string = "v_fma_mixlo and v_fma_mixhi round once, as they do on gfx1036 and gfx1100"
    )]
    FmaMixRoundsOnce,
    #[strum(to_string = "a negative result that underflows under an output modifier becomes +0")]
    OmodUnderflowIsPositive,
    #[strum(to_string = "an integer instruction ignores the neg and abs modifiers")]
    IntegersIgnoreNegation,
    #[strum(
        to_string = "v_rcp, v_rsq, v_sqrt, v_exp, v_log, v_sin and v_cos give the nearest float"
    )]
    ApproximationsAreNearest,
    #[strum(to_string = "v_rcp, v_rsq, v_sqrt, v_exp and v_log round as the cubics that were \
                         fitted to gfx1100 and gfx1201 do, even where those are close to a tie")]
    CloseCallsFollowTheCubic,
    #[strum(to_string = "an atomic f32 add flushes its inputs, as the manual says and LLVM denies")]
    AtomicAddFlushesInputs,
    #[strum(to_string = "v_med3 puts -0 below +0, as LLVM says and the manual denies")]
    MedianOrdersZeros,
    #[strum(to_string = "v_div_fmas rounds a denormal f64 once, as AMD's emulator rocjitsu does")]
    DivFmasRoundsOnce,
    #[strum(to_string = "under FP16_OVFL, an infinity converts to the largest fp8 or bf8, as the \
                         manual says and gfx1201 denies")]
    InfinitiesSaturate,
    #[strum(
        to_string = "a NaN converts to fp8 or bf8 as on gfx1201, and to fp6, bf6 or fp4 as an \
                         infinity does"
    )]
    SmallFloatNans,
    #[strum(
        to_string = "stochastic rounding adds the top random bits and truncates, as on gfx1201"
    )]
    StochasticRoundingTruncates,
    #[strum(to_string = "gfx90a's MFMA adds in pairs and flushes denormals, as MMA-Sim has it")]
    Cdna2MatricesFlush,
    #[strum(to_string = "gfx950's MFMA, gfx1250's WMMA and all SMFMAC round the exact sum once")]
    UnmeasuredMatricesAreExact,
    #[strum(
        to_string = "a WMMA of 8-bit floats ignores neg and abs on its accumulator, as on gfx1201"
    )]
    Fp8WmmaIgnoresNegation,
    #[strum(to_string = "a float dot product rounds its exact sum once")]
    UnmeasuredDotsRoundOnce,
    #[strum(to_string = "v_dot2 keeps denormal factors, as LLVM says and the manual denies")]
    DotsKeepDenormals,
    #[strum(to_string = "neg_hi clears the sign of v_dot2's addend, as on gfx11 and gfx12")]
    DotsClearSigns,
    #[strum(to_string = "an inline constant fills both halves of v_dot2's source, as the manual \
                         says and LLVM denies")]
    DotsRepeatConstants,
    #[strum(to_string = "v_cvt_f32_f64 rounds by the mode of f32, as on gfx1030 and later")]
    NarrowingFollowsResult,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assumptions(u32);

impl Assumptions {
    pub fn with(self, assumption: Assumption) -> Self {
        Self(self.0 | 1 << assumption as u32)
    }

    pub fn contains(self, assumption: Assumption) -> bool {
        self.with(assumption) == self
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Assumption> {
        Assumption::VARIANTS.iter().copied().filter(move |&assumption| self.contains(assumption))
    }
}
