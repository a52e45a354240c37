//! One parser for each language that gfxcheck reads. None knows what the code means.

pub(crate) mod arguments;
pub(crate) mod assembly;
pub(crate) mod debug_info;
pub mod filecheck;
pub(crate) mod hip;
pub(crate) mod inline_assembly;
pub(crate) mod ir;
pub(crate) mod lit;
pub(crate) mod mir;
pub(crate) mod mlir;
pub(crate) mod npy;
pub(crate) mod object;
pub(crate) mod retarget;
pub(crate) mod source;
pub(crate) mod spelling;
pub(crate) mod unnamed;
pub(crate) mod update_note;
