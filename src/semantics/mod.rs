//! What values and operations mean, in the IR and on the machine.

pub(crate) mod bits;
pub(crate) mod float;
pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod scalar;
