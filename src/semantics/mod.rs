//! What values and operations mean, in the IR and on the machine.

mod address;
pub(crate) mod buffer;
pub(crate) mod cluster;
pub(crate) mod device;
pub(crate) mod dispatch;
pub(crate) mod dpp;
pub(crate) mod effects;
pub(crate) mod emulator;
pub(crate) mod footprint;
mod happens_before;
pub(crate) mod history;
pub(crate) mod interpreter;
pub(crate) mod journal;
pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod mir;
mod twins;

/// Why code cannot be executed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unmodelled {
    /// Something whose meaning is not known, such as "the instruction `v_foo`".
    #[error("{0} is not modelled")]
    Thing(String),
    /// Outside a kernel its contents can be seen, so it has to be known where the code has it.
    #[error("a variable in local memory outside a kernel is not modelled here")]
    UnplacedVariable,
    /// What the user or the IR asks for cannot be had. This is the whole sentence.
    #[error("{0}")]
    Request(String),
}

impl Unmodelled {
    pub fn new(what: impl Into<String>) -> Self {
        Self::Thing(what.into())
    }
}
