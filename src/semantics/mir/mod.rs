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
mod listing;
mod outputs;
pub(crate) mod selected;
mod structured;

pub(crate) use frame::FrameLayout;
pub(crate) use listing::{SPI_PS_INPUT_ADDR, listing};
pub(crate) use outputs::{OutputName, have_same_watchers, outputs};
pub(crate) use structured::with_control_flow_defined;

use super::Unmodelled;
use super::emulator::Gpr;
use crate::isa::opcode::generic_operation;
use crate::isa::{Chip, FloatMode, Flushing};
use crate::languages::assembly::operand::Bank;
use crate::languages::mir::{
    MachineFunction, MirInstruction, RegisterFile, RegisterOperand, RegisterSpan,
};

/// What a function's meaning depends on, besides its text.
#[derive(Clone, Copy)]
pub(crate) struct Subtarget {
    pub chip: Chip,
    pub wave_size: u32,
    /// The stack is reached without a resource, and its pointer counts the bytes of one lane.
    pub has_flat_stack: bool,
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
