//! What a function uses its physical registers for, so that it can be given values that suit.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::registers::stand_in;
use crate::isa::Meaning;
use crate::isa::opcode::Pseudo;
use crate::isa::operation::{AddressMode, MemoryAction, MemoryOperation};
use crate::languages::mir::{
    MachineFunction, MirInstruction, MirOperand, RegisterFile, RegisterOperand, RegisterSpan,
    WordRange,
};
use crate::semantics::mir::meaning_of;

/// Each outranks those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RegisterRole {
    #[default]
    Number,
    /// An address, or something that one is computed from.
    Address,
    /// This word of a buffer's resource.
    Resource(u32),
}

/// One word of a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RoleHolder<'t> {
    Physical(RegisterFile, u32),
    Virtual(&'t str, u32),
}

/// For each word that some function names. Roles flow from the uses back to the sources.
pub(crate) fn register_roles(
    functions: [&MachineFunction; 2],
) -> BTreeMap<(RegisterFile, u32), RegisterRole> {
    let mut physical = BTreeMap::<_, RegisterRole>::new();
    for (holder, role) in functions.into_iter().flat_map(roles_in) {
        if let RoleHolder::Physical(file, word) = holder {
            let known = physical.entry((file, word)).or_default();
            *known = role.max(*known);
        }
    }
    physical
}

fn roles_in<'t>(function: &MachineFunction<'t>) -> FxHashMap<RoleHolder<'t>, RegisterRole> {
    let mut roles = FxHashMap::<_, RegisterRole>::default();
    for instruction in function.blocks.iter().rev().flat_map(|it| it.instructions.iter().rev()) {
        let results = instruction.results.iter().flat_map(|it| holders(function, it));
        let of_results = results.map(|it| *roles.entry(it).or_default()).collect_vec();
        for holder in instruction.implicit.iter().flat_map(|it| holders(function, it)) {
            roles.entry(holder).or_default();
        }
        for (position, operand) in instruction.operands.iter().enumerate() {
            let Some(register) = operand.register() else { continue };
            for (word, holder) in (0..).zip(holders(function, register)) {
                let role = match (first_copied_word(instruction, position), transfer(instruction)) {
                    (Some(first), _) => of_results.get((first + word) as usize).copied(),
                    (_, Some(operation)) => {
                        Some(role_in_transfer(operation, (function, register), position, word))
                    }
                    _ => of_results.iter().max().map(|&it| it.min(RegisterRole::Address)),
                };
                let known = roles.entry(holder).or_default();
                *known = role.unwrap_or_default().max(*known);
            }
        }
    }
    roles
}

fn holders<'t>(function: &MachineFunction, register: &RegisterOperand<'t>) -> Vec<RoleHolder<'t>> {
    let span = function.span_of(register).or_else(|| stand_in(register.name));
    let words = span.into_iter().flat_map(RegisterSpan::words);
    let holder = |(file, word)| match register.is_virtual() {
        true => RoleHolder::Virtual(register.name, word),
        false => RoleHolder::Physical(file, word),
    };
    words.map(holder).collect()
}

/// Where in the result an operand goes, if the instruction only copies it.
fn first_copied_word(instruction: &MirInstruction, position: usize) -> Option<u32> {
    match (Pseudo::named(instruction.opcode)?, instruction.operands.get(position + 1)) {
        (Pseudo::Copy | Pseudo::Phi, _) => Some(0),
        (Pseudo::RegSequence, Some(MirOperand::Index(index))) => {
            Some(WordRange::of_index(index)?.words().start)
        }
        _ => None,
    }
}

fn transfer(instruction: &MirInstruction) -> Option<MemoryOperation> {
    if let Meaning::Transfer(operation) = meaning_of(instruction)? { Some(operation) } else { None }
}

fn role_in_transfer(
    MemoryOperation { family, action, .. }: MemoryOperation,
    (function, register): (&MachineFunction, &RegisterOperand),
    position: usize,
    word: u32,
) -> RegisterRole {
    let is_data_first =
        matches!(family, AddressMode::Buffer | AddressMode::FormattedBuffer | AddressMode::Scratch);
    let is_data = action != MemoryAction::Load && (position == 0) == is_data_first;
    match function.span_of(register) {
        Some(span) if !span.is_vector() && span.range.bits == 128 => RegisterRole::Resource(word),
        Some(span) if span.is_vector() && is_data => RegisterRole::Number,
        _ => RegisterRole::Address,
    }
}
