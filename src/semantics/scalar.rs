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
    pub fn flushing(self, format: Format) -> Flushing {
        if format == Format::F32 { self.f32 } else { self.others }
    }
}
