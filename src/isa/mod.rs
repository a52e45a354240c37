//! What the hardware is: its chips, its number formats and its instructions.
//!
//! | Module      | Says                                                                        |
//! |-------------|-----------------------------------------------------------------------------|
//! | `feature`   | what tells chips apart; a [`Chip`] is a set of [`Feature`]s                 |
//! | `table`     | all that is known of each instruction, in one [`Row`]                       |
//! | `operation` | what a row does, and how its operands are laid out                          |
//! | `alu`       | what one lane computes                                                      |
//! | `matrix`    | what a whole wave computes in a matrix instruction                          |
//! | `effect`    | where an image, export or message instruction has its operands              |
//! | `mnemonic`  | how instructions are spelled; no other layer looks into a mnemonic's text   |
//! | `hazard`    | which sequences of instructions a chip executes wrongly                     |
//!
//! Section numbers are those of AMD's instruction set manual that is named with them.

pub(crate) mod address_limit;
pub(crate) mod alu;
mod assumption;
mod chip;
mod class;
mod counter;
pub(crate) mod effect;
mod feature;
pub(crate) mod float;
mod float_mode;
pub(crate) mod hazard;
mod lane_function;
pub(crate) mod matrix;
pub(crate) mod memory_model;
mod mnemonic;
mod mode;
mod names;
pub(crate) mod occupancy;
pub(crate) mod opcode;
pub(crate) mod operation;
mod row;
mod sets;
mod table;

pub(crate) use assumption::{Assumption, Assumptions};
pub(crate) use chip::Chip;
pub(crate) use class::{Class, Fusion};
pub(crate) use counter::{Counter, Queue};
pub(crate) use feature::Feature;
pub(crate) use float_mode::{FloatMode, Flushing};
pub(crate) use lane_function::LaneFunction;
pub(crate) use mnemonic::{Encoding, Mnemonic, NoRow, as_its_name_says, is_instruction};
pub(crate) use mode::ModeRegister;
pub(crate) use names::{canonical_name, generation};
pub(crate) use opcode::Opcode;
pub(crate) use row::{Meaning, Row, Signature};
#[cfg(test)]
pub(crate) use table::mnemonics;
pub(crate) use table::{matrix_intrinsics, matrix_of_intrinsic};
