//! Shows results. Every reporter reads the same data.

pub(crate) mod bundle;
pub(crate) mod ci;
pub(crate) mod comparison;
mod failures;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod progress;
pub(crate) mod review;
mod style;
mod table;
pub(crate) mod terminal;

pub(crate) use style::{BOLD, DIM, print, print_error, status_style};
