//! Which results of selected MIR may be floats, for which one NaN is as good as another.
//!
//! Registers have no types. So this follows each result of an instruction on floats to all that is
//! computed from it, whatever the order of the instructions.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::isa::Meaning;
use crate::isa::alu::ValueType;
use crate::isa::opcode::{Pseudo, is_dual};
use crate::isa::operation::{AluOperation, MemoryAction};
use crate::languages::mir::{MachineFunction, MirInstruction, RegisterOperand, RegisterSpan};
use crate::semantics::mir::meaning_of;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FloatHolder<'t> {
    Virtual(&'t str),
    Word(RegisterSpan),
    /// With the operands of effects.
    Memory,
}

pub(super) struct ComputedFloats<'t>(FxHashSet<FloatHolder<'t>>);

impl<'t> ComputedFloats<'t> {
    pub fn of(function: &MachineFunction<'t>) -> Self {
        let flows = function.instructions().map(|it| {
            let of_registers = |is_written| {
                let registers = it.registers().filter(move |it| it.is_written == is_written);
                let memory = reaches_memory(it).then_some(FloatHolder::Memory);
                registers.flat_map(holders).chain(memory).collect_vec()
            };
            (makes_floats(it), of_registers(false), of_registers(true))
        });
        let (flows, mut floats) = (flows.collect_vec(), FxHashSet::default());
        loop {
            let known = floats.len();
            for (makes_floats, sources, results) in &flows {
                if *makes_floats || sources.iter().any(|it| floats.contains(it)) {
                    floats.extend(results);
                }
            }
            if floats.len() == known {
                return Self(floats);
            }
        }
    }

    pub fn are_in(&self, register: &RegisterOperand<'t>) -> bool {
        holders(register).iter().any(|it| self.0.contains(it))
    }

    pub fn are_in_memory(&self) -> bool {
        self.0.contains(&FloatHolder::Memory)
    }
}

/// EXEC is none, or all that follows a branch on a float would be one.
fn holders<'t>(register: &RegisterOperand<'t>) -> Vec<FloatHolder<'t>> {
    match register.is_virtual() {
        true => vec![FloatHolder::Virtual(register.name)],
        false if register.name.starts_with("$exec") => Vec::new(),
        false => register.physical_words().map(FloatHolder::Word).collect(),
    }
}

fn reaches_memory(instruction: &MirInstruction) -> bool {
    let pseudo = Pseudo::named(instruction.opcode);
    matches!(meaning_of(instruction), Some(Meaning::Transfer(_) | Meaning::Effect(_)))
        || matches!(pseudo, Some(Pseudo::Spill { .. } | Pseudo::Reload { .. }))
}

/// Whether it may make a NaN of its own.
fn makes_floats(instruction: &MirInstruction) -> bool {
    let Some(meaning) = meaning_of(instruction) else {
        return is_dual(instruction.opcode);
    };
    match meaning {
        Meaning::Arithmetic(AluOperation { formula, .. }) => {
            let has_floats =
                [formula.inputs[0], formula.output].iter().any(|it| it.format().is_some());
            has_floats && formula.output != ValueType::Flag
        }
        Meaning::Transfer(it) => matches!(it.action, MemoryAction::Atomic { .. }),
        Meaning::Matrix(_) => true,
        Meaning::CrossLane(_) | Meaning::Control(_) | Meaning::Effect(_) => false,
    }
}
