//! What the interpreter is told when it runs a launch that the user describes.

use crate::languages::ir::{Operand, Operation, Type};

#[derive(Clone, Copy)]
pub(crate) struct HostSetting {
    /// In bytes.
    pub dynamic_lds: u64,
    /// It is set if the program is to be sanitized.
    pub sanitized: Option<IrForm>,
}

/// The optimiser makes copies of padding look like those of values, and duplicates barriers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IrForm {
    AsWritten,
    Optimised,
}

/// Calls that tell the sanitizer what the source has said, and the IR has not kept.
#[derive(Clone, Copy, Debug, strum::EnumString, strum::Display)]
pub(crate) enum SanitizerIntrinsic {
    /// Of a pointer that is about to be accessed, a subscript in it and the length of that array.
    #[strum(to_string = "llvm.gfxcheck.subscript")]
    Subscript,
    /// Of a pointer that a copy is about to use, its claimed alignment and whether it is written.
    #[strum(to_string = "llvm.gfxcheck.alignment")]
    Alignment,
    /// Of an `alloca` that must not be accessed until its lifetime starts again.
    #[strum(to_string = "llvm.gfxcheck.end.of.scope")]
    EndOfScope,
    /// The next barrier does not order global memory.
    #[strum(to_string = "llvm.gfxcheck.unfenced.global")]
    UnfencedGlobal,
    #[strum(to_string = "llvm.gfxcheck.unfenced.local")]
    UnfencedLocal,
    /// The next call is of a function that nothing defines.
    #[strum(to_string = "llvm.gfxcheck.missing.callee")]
    MissingCallee,
}

impl SanitizerIntrinsic {
    pub fn call(self, arguments: Vec<Operand>) -> Operation {
        Operation::call(Type::Void, self.to_string(), arguments)
    }
}
