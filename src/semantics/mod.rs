//! What values and operations mean, in the IR and on the machine.

pub(crate) mod float;
pub(crate) mod scalar;
