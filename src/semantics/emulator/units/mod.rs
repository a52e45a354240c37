//! The units, each of which decodes and executes one kind of instruction.

pub(super) mod arithmetic;
pub(super) mod compared;
pub(super) mod control;
pub(super) mod cross_lane;
pub(super) mod effect;
pub(super) mod matrix;
pub(super) mod memory;
pub(super) mod operands;
pub(super) mod wait;
