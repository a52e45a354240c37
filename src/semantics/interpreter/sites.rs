//! What the interpreter is told about the calls whose callees it does not run.

use std::sync::Arc;

use super::layout::Kind;
use crate::languages::ir::{Call, Operand};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{Effect, SnippetCode};
use crate::semantics::history::BarrierHalf;

#[derive(Default)]
pub(crate) struct EffectSites {
    pub sites: Vec<Arc<EffectSite>>,
    /// By the function in which it stands, each call with the number of its site.
    pub calls: Vec<(String, Call, Result<u32, Unmodelled>)>,
}

impl EffectSites {
    /// `None` for an ordinary call.
    pub(super) fn of(&self, function: &str, call: &Call) -> Option<Result<u32, Unmodelled>> {
        let mut all = self.calls.iter();
        all.find(|(own, known, _)| own == function && known == call).map(|it| it.2.clone())
    }
}

/// One call of an external function, of inline assembly, or of an intrinsic that is compared.
#[derive(Default)]
pub(crate) struct EffectSite {
    /// Such as "the call of `f`".
    pub description: String,
    /// `None` if it cannot be found in the code, so that there is no record to compare with.
    pub effect: Option<Effect>,
    /// One for each scalar of the arguments, or of what a `byval` argument points to. Then come
    /// the implicit inputs.
    pub operands: Vec<EffectOperand>,
    /// One for each scalar of the result.
    pub results: Vec<EffectResult>,
    pub code: Option<Box<dyn SnippetCode>>,
    pub barriers: Vec<BarrierHalf>,
    /// The addresses that a call through a pointer may lead to, the made-up ones first.
    pub callees: Arc<[u64]>,
    /// It stands for the allocation of this.
    pub printed: Option<PrintedMessage>,
    /// What a pass does not say about it.
    pub gap: Option<String>,
    /// The callee may use the variables that the module exports.
    pub reaches_variables: bool,
    /// It accesses a buffer, though no ordinary access sees that.
    pub converts_buffer: bool,
    /// It moves data between global and local memory, which no ordinary access sees either.
    pub copies_tensor: bool,
    /// A quad has derivatives only if its lanes agree on so many of the first operands.
    pub descriptor_words: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct EffectOperand {
    pub source: OperandSource,
    /// If that has more bits than the scalar, it is extended as its attributes say.
    pub kind: Kind,
    /// Its lowest bit in the record, and among the inputs of the code.
    pub recorded_at: Option<u32>,
    pub given_at: Option<u32>,
    /// It travels in a scalar register.
    pub is_uniform: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum OperandSource {
    /// Of a function, counted from one.
    #[strum(to_string = "argument {0}")]
    Argument(usize),
    /// Of inline assembly, by its number in the template.
    #[strum(to_string = "the operand ${0}")]
    Input(usize),
    /// What the instruction has in place of an argument that this form of the intrinsic lacks.
    #[strum(to_string = "an implied operand")]
    Implied,
    /// In the lane whose number differs by the bits that are `flipped`.
    #[strum(
        to_string = "argument {argument}, in the lane of the quad that is {flipped} away by xor,"
    )]
    InQuad { argument: usize, flipped: u8 },
    #[strum(to_string = "the callee")]
    Callee,
    #[strum(to_string = "the work-item ID")]
    ItemId(usize),
    #[strum(to_string = "the workgroup ID")]
    GroupId(usize),
    #[strum(to_string = "the dispatch pointer")]
    DispatchPointer,
    #[strum(to_string = "the pointer to the implicit arguments")]
    ImplicitArguments,
}

impl OperandSource {
    /// The call has it among its arguments.
    pub fn is_written_out(self) -> bool {
        matches!(self, Self::Argument(_) | Self::Input(_) | Self::Callee)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum EffectResult {
    /// At this byte of the lane's own answers, or of those of the wave.
    Answer { byte: u32, is_shared: bool },
    /// The operand with this index, unchanged.
    Kept(usize),
    /// From this bit on among the outputs of the code.
    Computed(u32),
    /// It lies in a register that only the compiler knows.
    Unknown,
}

/// What OpenCL's `printf` writes into its buffer.
pub(crate) struct PrintedMessage {
    pub size: u64,
    /// Each with its offset in bytes.
    pub contents: Vec<(u64, Operand)>,
}
