//! The float mode in which a function runs.

use super::float::Format;
use crate::model::Flushing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub f32: Flushing,
    pub others: Flushing,
    pub ieee_bit: bool,
    /// `clamp` turns a NaN into zero.
    pub clamps_nan: bool,
}

impl Mode {
    /// With denormals kept.
    #[cfg(any(test, fuzzing, feature = "benchmarks"))]
    pub const IEEE: Self =
        Self { f32: Flushing::NONE, others: Flushing::NONE, ieee_bit: true, clamps_nan: true };

    pub fn flushing(self, format: Format) -> Flushing {
        if format == Format::F32 { self.f32 } else { self.others }
    }
}
