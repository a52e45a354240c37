//! The values in registers that a function has to compute. Its stores count too.
//!
//! A test keeps a value alive by naming it as an implicit operand, of the instruction that ends the
//! function or of one that does nothing, or by leaving it in a physical register.

use itertools::Itertools;

use crate::isa::Meaning;
use crate::isa::opcode::{Opcode, Pseudo};
use crate::isa::operation::ControlOperation;
use crate::languages::mir::{
    MachineFunction, MirInstruction, RegisterFile, RegisterOperand, RegisterSpan,
};

/// Names one output in a way that a pass does not change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OutputName {
    /// What it holds at the end.
    Register(RegisterSpan),
    /// One of the operands that an instruction keeps alive.
    Operand { of: Watcher, position: usize },
    /// A virtual register that nothing reads.
    Unused(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Watcher {
    Exit,
    /// The idle instruction of this number, among those that have such operands.
    Idle(usize),
}

pub(super) fn is_exit(instruction: &MirInstruction) -> bool {
    Pseudo::named(instruction.opcode) == Some(Pseudo::Exit)
}

/// Whether it does nothing but to name registers, which it may claim to read or to write.
pub(super) fn is_watching_idle(instruction: &MirInstruction) -> bool {
    let is_idle = || match Opcode::named(instruction.opcode) {
        Opcode::Target(row) => matches!(row.meaning, Meaning::Control(ControlOperation::Idle)),
        Opcode::Generic(_) => instruction.is_empty_assembly(),
    };
    instruction.results.is_empty() && instruction.registers().any(holds_value) && is_idle()
}

pub(super) fn holds_value(register: &RegisterOperand) -> bool {
    register.is_virtual() || value_span(register).is_some()
}

/// The operands that it keeps alive. A return address is none of them.
pub(super) fn watched<'i, 't>(
    instruction: &'i MirInstruction<'t>,
) -> impl Iterator<Item = &'i RegisterOperand<'t>> {
    let explicit = instruction.sources().skip(usize::from(Pseudo::jumps(instruction.opcode)));
    explicit.chain(&instruction.implicit).filter(|it| !it.is_written).filter(|it| holds_value(it))
}

fn value_span(register: &RegisterOperand) -> Option<RegisterSpan> {
    RegisterSpan::of_physical(register.name).filter(|&span| super::words_of(span).is_some())
}

/// Those of `before` that `after`, which a pass has made of it, has to have too. Each comes with
/// the operand that it is in `before`.
pub(crate) fn outputs<'t>(
    before: &MachineFunction<'t>,
    after: &MachineFunction,
) -> Vec<(OutputName, RegisterOperand<'t>)> {
    let mut found = Vec::new();
    for exit in before.instructions().filter(|it| is_exit(it)) {
        for (position, &operand) in watched(exit).enumerate().filter(|(_, it)| !it.is_undef) {
            let by_position = OutputName::Operand { of: Watcher::Exit, position };
            found.push((value_span(&operand).map_or(by_position, OutputName::Register), operand));
        }
    }
    if have_same_watchers(before, after) {
        for (number, idle) in before.instructions().filter(|it| is_watching_idle(it)).enumerate() {
            let of = Watcher::Idle(number);
            let operands = watched(idle).enumerate().filter(|(_, it)| !it.is_undef);
            found
                .extend(operands.map(|(position, &it)| (OutputName::Operand { of, position }, it)));
        }
    }
    // Once registers are allocated, a result that nothing reads is dead. So it is the last resort.
    if found.is_empty() || super::is_generic(before) {
        found.extend(common_results(before, after));
    }
    found.extend(unused(before, after));
    found.into_iter().unique_by(|(output_name, _)| output_name.clone()).collect()
}

/// Idle instructions can be told apart only by their order, their blocks and what they read.
pub(crate) fn have_same_watchers(before: &MachineFunction, after: &MachineFunction) -> bool {
    let described = |function: &MachineFunction| {
        let of_blocks = function.blocks.iter().flat_map(|block| {
            let idle = block.instructions.iter().filter(|it| is_watching_idle(it));
            idle.map(|it| (block.number, watched(it).count()))
        });
        of_blocks.collect_vec()
    };
    described(before) == described(after)
}

fn overlap(a: RegisterSpan, b: RegisterSpan) -> bool {
    a.words().any(|word| b.words().contains(&word))
}

/// The physical registers that nothing mentions after an instruction has written them.
fn last_results<'t>(function: &MachineFunction<'t>) -> Vec<(RegisterSpan, RegisterOperand<'t>)> {
    let mut results: Vec<(RegisterSpan, RegisterOperand)> = Vec::new();
    for instruction in function.instructions() {
        for span in instruction.results.iter().chain(instruction.sources()).filter_map(value_span) {
            results.retain(|&(written, _)| !overlap(written, span));
        }
        results.extend(instruction.results.iter().filter_map(|it| Some((value_span(it)?, *it))));
    }
    results
}

/// Those that `after` ends with too. It may have deleted the others, or used them for other ends.
fn common_results<'t>(
    before: &MachineFunction<'t>,
    after: &MachineFunction,
) -> Vec<(OutputName, RegisterOperand<'t>)> {
    let kept = last_results(after).into_iter().flat_map(|(span, _)| span.words()).collect_vec();
    let writes = |function: &MachineFunction| {
        let results = function.instructions().flat_map(|it| &it.results);
        results.filter_map(value_span).flat_map(RegisterSpan::words).counts()
    };
    // A further write may restore a register that the function has to preserve.
    let (earlier, later) = (writes(before), writes(after));
    let is_kept = |(span, _): &(RegisterSpan, _)| {
        !matches!(span.file, RegisterFile::Scc | RegisterFile::M0)
            && span.words().all(|word| kept.contains(&word) && later[&word] <= earlier[&word])
    };
    let common = last_results(before).into_iter().filter(is_kept);
    common.map(|(span, it)| (OutputName::Register(span), it)).collect()
}

/// A pass may delete what computes these. If it keeps that, their values must not change.
fn unused<'t>(
    before: &MachineFunction<'t>,
    after: &MachineFunction,
) -> Vec<(OutputName, RegisterOperand<'t>)> {
    let mentions = before.registers().counts_by(|it| it.name);
    let definitions = after.registers().filter(|it| it.is_written).counts_by(|it| it.name);
    let is_kept = |it: &&RegisterOperand| {
        let is_alike = match before.type_of(it.name) {
            Some(ty) => after.type_of(it.name) == Some(ty) && super::is_generic(after),
            None => before.class_of(it.name) == after.class_of(it.name),
        };
        mentions[it.name] == 1 && definitions.get(it.name) == Some(&1) && is_alike
    };
    let results = before.instructions().filter_map(|it| it.results.first());
    let unused = results.filter(|it| it.is_virtual() && it.part.is_none()).filter(is_kept);
    unused.map(|&it| (OutputName::Unused(it.name.to_owned()), it)).collect()
}
