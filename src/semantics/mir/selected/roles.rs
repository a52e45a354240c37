//! What a function uses its physical registers for, so that it can be given values that suit.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::isa::Meaning;
use crate::isa::opcode::{Opcode, Pseudo};
use crate::isa::operation::{AddressMode, MemoryAction};
use crate::languages::mir::{
    MachineFunction, MirInstruction, RegisterFile, RegisterOperand, RegisterSpan,
};

/// Each outranks those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RegisterRole {
    Number,
    /// An address, or something that one is computed from.
    Address,
    /// This word of a buffer's resource.
    Resource(u32),
}

/// One word of a physical register, or a whole virtual one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RoleHolder<'t> {
    Physical(RegisterFile, u32),
    Virtual(&'t str),
}

/// For each word that some function names. Roles flow from the uses back to the sources.
pub(crate) fn register_roles(
    functions: [&MachineFunction; 2],
) -> BTreeMap<(RegisterFile, u32), RegisterRole> {
    let mut physical = BTreeMap::new();
    for function in functions {
        let mut roles = FxHashMap::default();
        for instruction in function.blocks.iter().rev().flat_map(|it| it.instructions.iter().rev())
        {
            let of_results =
                instruction.results.iter().flat_map(holders).filter_map(|it| roles.get(&it));
            let inherited = of_results.copied().max().unwrap_or(RegisterRole::Number);
            for register in instruction.registers() {
                let role = role_of(register, instruction, function, inherited);
                for (word, holder) in (0..).zip(holders(register)) {
                    let own = if let RegisterRole::Resource(_) = role {
                        RegisterRole::Resource(word)
                    } else {
                        role
                    };
                    roles
                        .entry(holder)
                        .and_modify(|known: &mut RegisterRole| *known = own.max(*known))
                        .or_insert(own);
                }
            }
        }
        for (holder, role) in roles {
            if let RoleHolder::Physical(file, word) = holder {
                physical
                    .entry((file, word))
                    .and_modify(|known| *known = role.max(*known))
                    .or_insert(role);
            }
        }
    }
    physical
}

fn holders<'t>(register: &RegisterOperand<'t>) -> Vec<RoleHolder<'t>> {
    match RegisterSpan::of_physical(register.name) {
        Some(span) => span.words().map(|(file, word)| RoleHolder::Physical(file, word)).collect(),
        None => vec![RoleHolder::Virtual(register.name)],
    }
}

/// `inherited` is the role of the instruction's results.
fn role_of(
    register: &RegisterOperand,
    instruction: &MirInstruction,
    function: &MachineFunction,
    inherited: RegisterRole,
) -> RegisterRole {
    let span = RegisterSpan::of_physical(register.name)
        .or_else(|| RegisterSpan::of_class(function.class_of(register.name)?));
    let is_quad =
        span.is_some_and(|it| !it.is_vector() && it.range.bits == 128) && register.part.is_none();
    let position = instruction.sources().position(|it| std::ptr::eq(it, register));
    match (Opcode::named(instruction.opcode), position) {
        (_, None) => RegisterRole::Number,
        (Opcode::Target(row), Some(position)) if let Meaning::Transfer(operation) = row.meaning => {
            let is_data_first = matches!(
                operation.family,
                AddressMode::Buffer | AddressMode::FormattedBuffer | AddressMode::Scratch
            );
            let is_data = operation.action != MemoryAction::Load
                && span.is_some_and(RegisterSpan::is_vector)
                && (position == 0) == is_data_first;
            match (is_quad, is_data) {
                (true, _) => RegisterRole::Resource(0),
                (_, true) => RegisterRole::Number,
                _ => RegisterRole::Address,
            }
        }
        _ if is_quad && Pseudo::named(instruction.opcode) == Some(Pseudo::Copy) => inherited,
        _ => inherited.min(RegisterRole::Address),
    }
}
