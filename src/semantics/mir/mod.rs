//! What MIR means, told in the two languages that gfxcheck executes.
//!
//! | MIR of        | Is translated by | To       | Which runs in   |
//! |---------------|------------------|----------|-----------------|
//! | `G_*` opcodes | [`generic`]      | IR       | the interpreter |
//! | the target's  | [`selected`]     | assembly | the emulator    |
//!
//! Either way, a function takes its inputs from physical registers, and leaves its [`outputs`] in
//! registers and in memory. So the two sides of a pass can be compared, whatever their kinds.

mod frame;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
pub(crate) mod generic;
mod lanes;
mod listing;
mod outputs;
pub(crate) mod selected;
mod structured;
mod symbols;

pub(crate) use frame::FrameLayout;
pub(crate) use lanes::{awaits_whole_quads, reads_other_lanes};
pub(crate) use listing::{SPI_PS_INPUT_ADDR, listing};
pub(crate) use outputs::{
    OutputName, always_exits, hands_on_lanes, have_same_watchers, outputs, written_outputs,
};
pub(crate) use structured::with_control_flow_defined;
pub(crate) use symbols::includes_distances;

use super::Unmodelled;
use super::emulator::Gpr;
use crate::isa::opcode::{Opcode, Pseudo, generic_operation};
use crate::isa::{Chip, FloatMode, Flushing, Meaning};
use crate::languages::assembly::operand::Bank;
use crate::languages::mir::{
    MachineFunction, MirInstruction, MirOperand, MirSymbol, RegisterFile, RegisterOperand,
    RegisterSpan,
};

/// What a function's meaning depends on, besides its text.
#[derive(Clone, Copy)]
pub(crate) struct Subtarget {
    pub chip: Chip,
    pub wave_size: u32,
    /// The stack is reached without a resource, and its pointer counts the bytes of one lane.
    pub has_flat_stack: bool,
}

impl Subtarget {
    /// What the stack pointer counts for each byte of a lane.
    pub fn stack_unit(self) -> u32 {
        if self.has_flat_stack { 1 } else { self.wave_size }
    }
}

const STACK_POINTER_REGISTER: RegisterSpan = RegisterSpan::new(RegisterFile::Scalar, 32 * 32, 32);

fn is_stack_pointer(register: &RegisterOperand) -> bool {
    register.name == "$sp_reg"
        || RegisterSpan::of_physical(register.name) == Some(STACK_POINTER_REGISTER)
}

/// Whether it takes the stack pointer to lie above its frame, where only `prologepilog` moves it.
pub(crate) fn reaches_above_frame(function: &MachineFunction) -> bool {
    let is_above = |it: &MirInstruction| {
        let is_in_frame = it.operands.iter().any(|it| matches!(it, MirOperand::Stack { .. }));
        !is_in_frame && it.sources().any(is_stack_pointer)
    };
    (has_open_calls(function) || moves_stack_pointer(function))
        && function.instructions().any(is_above)
}

fn moves_stack_pointer(function: &MachineFunction) -> bool {
    function.instructions().flat_map(|it| &it.results).any(is_stack_pointer)
}

/// Whether it has calls for which `prologepilog` has yet to make room on the stack.
fn has_open_calls(function: &MachineFunction) -> bool {
    function.instructions().any(|it| Pseudo::named(it.opcode) == Some(Pseudo::CallFrame))
}

/// That of its row, unless it is a pseudo or generic.
pub(crate) fn meaning_of(instruction: &MirInstruction) -> Option<Meaning> {
    match Opcode::named(instruction.opcode) {
        Opcode::Target(row) => Some(row.meaning),
        Opcode::Generic(_) => None,
    }
}

fn is_call(instruction: &MirInstruction) -> bool {
    matches!(
        Pseudo::named(instruction.opcode),
        Some(Pseudo::Call | Pseudo::TailCall | Pseudo::ChainCall)
    )
}

/// The functions that it calls by name.
pub(crate) fn callees<'t>(function: &MachineFunction<'t>) -> Vec<MirSymbol<'t>> {
    function.instructions().filter(|it| is_call(it)).filter_map(|it| it.symbols().next()).collect()
}

/// Whether it still has instructions to be selected, or registers without a class.
pub(crate) fn is_generic(function: &MachineFunction) -> bool {
    let has_bank =
        |it: &RegisterOperand| matches!(it.class, Some("_" | "sgpr" | "vgpr" | "agpr" | "vcc"));
    function
        .instructions()
        .any(|it| generic_operation(it.opcode).is_some() || it.results.iter().any(has_bank))
}

pub(crate) fn mode_of(function: &MachineFunction) -> FloatMode {
    let is_on = |key: &str| function.switch(key) != Some(false);
    let flushing = |types: &str| Flushing {
        inputs: !is_on(&format!("{types}-input-denormals")),
        outputs: !is_on(&format!("{types}-output-denormals")),
    };
    FloatMode {
        f32: flushing("fp32"),
        others: flushing("fp64-fp16"),
        ieee_bit: is_on("ieee"),
        clamps_nan: is_on("dx10-clamp"),
    }
}

/// The emulator's names for the words of a register. `None` for those that hold no values.
pub(crate) fn words_of(span: RegisterSpan) -> Option<Vec<Gpr>> {
    let word = |(file, word): (RegisterFile, u32)| match file {
        RegisterFile::Vector => Gpr::numbered(Bank::Vector, word as u16),
        RegisterFile::Accumulator => Gpr::numbered(Bank::Accumulator, word as u16),
        RegisterFile::Scalar => Gpr::numbered(Bank::Scalar, word as u16),
        RegisterFile::Vcc => Gpr::named("vcc")?.get(word as usize).copied(),
        RegisterFile::M0 => Gpr::named("m0")?.pop(),
        RegisterFile::Scc => Gpr::named("scc")?.pop(),
        RegisterFile::Trap | RegisterFile::Exec | RegisterFile::FlatScratch => None,
    };
    span.words().map(word).collect()
}

type Translated<T> = Result<T, Unmodelled>;

fn unknown_opcode(instruction: &MirInstruction) -> Unmodelled {
    Unmodelled::new(format!("the opcode `{}`", instruction.opcode))
}

fn unknown_form(instruction: &MirInstruction) -> Unmodelled {
    Unmodelled::new(format!("this form of `{}`", instruction.opcode))
}

/// The block that control reaches from the end of the one at `index`, unless a branch is taken.
fn fallthrough(function: &MachineFunction, index: usize) -> Option<u32> {
    let next = function.blocks.get(index + 1)?.number;
    function.blocks[index].successors.as_ref().is_none_or(|all| all.contains(&next)).then_some(next)
}
