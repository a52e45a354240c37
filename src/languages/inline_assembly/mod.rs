//! The two strings of an inline assembly call. LangRef, "Inline Assembler Expressions".

mod constraints;
mod template;

pub(crate) use constraints::{AsmConstraints, OperandConstraint, PhysicalRegisters};
pub(crate) use template::{AsmTemplate, PrintedOperands};
