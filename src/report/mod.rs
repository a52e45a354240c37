//! Shows results. Every reporter reads the same data.

mod failures;
pub(crate) mod progress;
pub(crate) mod review;
mod style;
mod table;
pub(crate) mod terminal;

pub(crate) use style::{BOLD, DIM, print, print_error, status_style};
