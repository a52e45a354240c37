//! Which inputs the numeric check tries on each function in each cell.

use std::fmt;

use super::{Literal, Pins, Recording};

pub(crate) const DEFAULT_SAMPLES: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub samples: usize,
    pub seed: u64,
    /// Replaces the search by one witness's inputs.
    pub replay: Option<Replay>,
    pub pins: Pins,
    /// Every input is to be tried, however long that takes.
    pub exhaustion: Option<Exhaustion>,
}

#[derive(Clone, Debug)]
pub(crate) enum Replay {
    /// One number for each parameter, which all lanes get. Memory holds zeros.
    Arguments(Vec<Literal>),
    Launch(Recording),
}

#[derive(Clone, Copy)]
pub(crate) struct Exhaustion {
    pub threads: usize,
    /// Makes the meter for a function that has this many inputs.
    pub meter: fn(&str, u64) -> Box<dyn ProgressMeter>,
}

/// Follows a long search, and is dropped at its end.
pub(crate) trait ProgressMeter: Sync {
    fn advance(&self, inputs: u64);
}

/// A search is told from another by this text, and neither field bears on a verdict.
impl fmt::Debug for Exhaustion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Exhaustion")
    }
}

impl Default for Search {
    fn default() -> Self {
        let pins = Pins::default();
        Self { samples: DEFAULT_SAMPLES, seed: 0, replay: None, pins, exhaustion: None }
    }
}

impl Search {
    /// The user has chosen inputs, and so wants to see what they give.
    pub fn is_directed(&self) -> bool {
        self.replay.is_some() || !self.pins.is_empty()
    }

    /// Whether it tries every input that the default search tries.
    pub fn covers_default(&self) -> bool {
        self.seed == 0 && self.samples >= DEFAULT_SAMPLES && !self.is_directed()
    }
}
