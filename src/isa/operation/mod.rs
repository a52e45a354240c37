//! What a row does, for each of the four kinds of instruction.

mod arithmetic;
mod control;
mod cross_lane;
mod memory;

pub(crate) use arithmetic::{
    AluOperation, DotLayout, ElementLayout, ExtraSource, OperandLayout, RelativeIndex, VariantOf,
};
pub(crate) use control::{BranchCondition, ControlOperation};
pub(crate) use cross_lane::{CrossLaneOperation, GroupMove};
pub(crate) use memory::{
    AddressMode, CopyDirection, MemoryAction, MemoryElement, MemoryOperation, RegisterPart,
    Transposition,
};
