//! What a thorough search sees a program do: which blocks it enters, and which loops go round.

use std::collections::BTreeSet;

/// How far one run took a block. As in AFL, a loop's trips are counted in a few buckets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visit {
    #[default]
    Never,
    Entered,
    /// A work-item came back to this header of a loop.
    Repeated,
    /// It came back twice, without leaving the loop in between.
    RepeatedTwice,
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// By their numbers.
    pub blocks: Vec<BlockOutline>,
    /// The lines that store or return a constant. If that is `undef`, there is nothing to compare.
    pub constant_outputs: BTreeSet<u32>,
    /// The line of each effect, and the number of its site.
    pub effects: Vec<(u32, u32)>,
}

#[derive(Debug)]
pub(crate) struct BlockOutline {
    pub label: String,
    /// Of its first instruction.
    pub line: u32,
    /// Where it can branch to.
    pub successors: Vec<usize>,
    /// What it takes to run it and, for a loop's header, to run the loop's body a second time.
    /// That is [`Visit::Never`] for a block that no run with a defined end can enter.
    pub wanted: Visit,
}
