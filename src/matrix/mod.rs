//! Targets, denormal modes, selectors, and the cells that they span.

mod cell;
mod chip;
mod target;

pub(crate) use cell::{Cell, Denormal, Selector, Spelled, flag_value};
pub(crate) use chip::generation;
pub(crate) use target::{Fact, Target, Targets};
