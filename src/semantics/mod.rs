//! What values and operations mean, in the IR and on the machine.

pub(crate) mod bits;
pub(crate) mod buffer;
pub(crate) mod chip;
pub(crate) mod dpp;
pub(crate) mod emulator;
pub(crate) mod float;
pub(crate) mod interpreter;
pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod scalar;

/// Something whose meaning is not known, such as "the instruction `v_foo`".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not modelled")]
pub(crate) struct Unmodelled(pub String);

impl Unmodelled {
    pub fn new(what: impl Into<String>) -> Self {
        Self(what.into())
    }
}
