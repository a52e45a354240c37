//! Targets, denormal modes, selectors, and the cells that they span.

mod cell;
mod chip;
pub(crate) mod form;
pub(crate) mod results;
pub(crate) mod suite;
mod target;

pub(crate) use cell::{Cell, Denormal, Selector, Spelled, flag_value};
pub(crate) use chip::generation;
pub(crate) use form::{Form, Forms, Item, Tally};
pub(crate) use target::{Fact, Target, Targets};
