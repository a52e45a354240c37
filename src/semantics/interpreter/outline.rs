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
    /// If its text alone leaves it without a defined result, a line that shows it.
    pub undefined: Option<(u32, UndefinedDeed)>,
}

/// What is undefined whatever the inputs are.
#[derive(Clone, Copy, Debug, strum::Display)]
pub(crate) enum UndefinedDeed {
    #[strum(to_string = "uses a pointer from {0}")]
    Access(UndefinedSource),
    #[strum(to_string = "accesses a constant offset outside its object")]
    OutOfBounds,
    #[strum(to_string = "branches on {0}")]
    Branch(UndefinedSource),
    #[strum(to_string = "is `unreachable`, and no path leads to a return")]
    Unreachable,
    #[strum(to_string = "stores a value from {0}")]
    Store(UndefinedSource),
    #[strum(to_string = "returns a value from {0}")]
    Return(UndefinedSource),
}

#[derive(Clone, Copy, Debug, strum::Display)]
pub(crate) enum UndefinedSource {
    #[strum(to_string = "`null`")]
    Null,
    #[strum(to_string = "`undef`")]
    Undef,
    #[strum(to_string = "`poison`")]
    Poison,
    #[strum(to_string = "memory that nothing sets")]
    Unset,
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
