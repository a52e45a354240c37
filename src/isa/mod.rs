//! What the hardware is: its chips, its number formats and its instructions.

pub(crate) mod chip;
pub(crate) mod float;
mod float_mode;
mod names;

pub(crate) use float_mode::{FloatMode, Flushing};
pub(crate) use names::{canonical_name, generation};
