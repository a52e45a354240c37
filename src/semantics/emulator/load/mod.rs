//! Does for a listing what the assembler, the linker and the loader would.

mod declarations;
pub(super) mod descriptor;
pub(super) mod image;
pub(super) mod link;

pub(crate) use declarations::Abi;
