//! The values in registers that a function has to compute. Its stores count too.
//!
//! A test keeps a value alive by naming it as an implicit operand, of the instruction that ends the
//! function or of one that does nothing, or by leaving it in a physical register.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{is_call, meaning_of};
use crate::isa::Meaning;
use crate::isa::opcode::Pseudo;
use crate::isa::operation::ControlOperation;
use crate::languages::mir::{
    MachineFunction, MirInstruction, RegisterFile, RegisterOperand, RegisterSpan,
};
use crate::semantics::emulator::Gpr;

/// Names one output in a way that a pass does not change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OutputName {
    /// What it holds at the end.
    Register(RegisterSpan),
    /// One of the operands that an instruction keeps alive.
    Operand { of: Watcher, position: usize },
    /// What is copied to a physical register in this turn, only to be overwritten.
    Overwritten { register: RegisterSpan, turn: usize },
    /// EXEC, as what runs next finds it.
    Lanes,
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
    matches!(
        Pseudo::named(instruction.opcode),
        Some(Pseudo::Exit | Pseudo::TailCall | Pseudo::ChainCall)
    )
}

/// Whether no path just runs off the end of a block, where it would get no epilogue.
pub(crate) fn always_exits(function: &MachineFunction) -> bool {
    function.blocks.iter().enumerate().all(|(index, block)| {
        let leaves = |it: &MirInstruction| is_exit(it) || it.targets().next().is_some();
        block.instructions.last().is_some_and(leaves)
            || super::fallthrough(function, index).is_some()
    })
}

/// Whether it does nothing but to name registers, which it may claim to read or to write. A call
/// counts as such where nothing is known of its callee.
pub(super) fn is_watching_idle(instruction: &MirInstruction) -> bool {
    let is_idle = || {
        matches!(meaning_of(instruction), Some(Meaning::Control(ControlOperation::Idle)))
            || instruction.is_empty_assembly()
    };
    (instruction.results.is_empty() && instruction.registers().any(holds_value) && is_idle())
        || Pseudo::named(instruction.opcode) == Some(Pseudo::Call)
}

pub(super) fn holds_value(register: &RegisterOperand) -> bool {
    register.is_virtual() || value_span(register).is_some()
}

/// The operands that it keeps alive. A return address is none of them, nor is a callee's stack.
pub(super) fn watched<'i, 't>(
    instruction: &'i MirInstruction<'t>,
) -> impl Iterator<Item = &'i RegisterOperand<'t>> {
    let explicit = instruction.sources().skip(usize::from(Pseudo::jumps(instruction.opcode)));
    let implicit =
        instruction.implicit.iter().filter(|it| !(is_call(instruction) && keeps_stack(it)));
    explicit.chain(implicit).filter(|it| !it.is_written).filter(|it| holds_value(it))
}

/// Whether it is the resource for scratch memory, or points to the stack or into it.
fn keeps_stack(register: &RegisterOperand) -> bool {
    let words = value_span(register).and_then(super::words_of);
    matches!(words.as_deref(), Some([Gpr::Sgpr(0), _, _, _] | [Gpr::Sgpr(32..=34)]))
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
    found.extend(overwritten(before, after));
    found.extend(unused(before, after));
    found.into_iter().unique_by(|(output_name, _)| output_name.clone()).collect()
}

/// Whether EXEC may change, and some code runs afterwards that would notice.
pub(crate) fn hands_on_lanes(before: &MachineFunction, after: &MachineFunction) -> bool {
    let changes = |it: &MirInstruction| {
        let mut written = it.registers().filter(|it| it.is_written);
        written.any(|it| it.name.starts_with("$exec"))
            || Pseudo::named(it.opcode) == Some(Pseudo::ChainCall)
    };
    before.instructions().all(|it| !Pseudo::ends_wave(it.opcode))
        && before.instructions().chain(after.instructions()).any(changes)
}

/// The further outputs of passes that delete no write: all the physical registers that `before`
/// writes. But such a pass may borrow one whose value is dead, and renumber the whole-wave ones.
pub(crate) fn written_outputs<'t>(
    before: &MachineFunction<'t>,
    after: &MachineFunction,
) -> Vec<(OutputName, RegisterOperand<'t>)> {
    let dead = before.registers().filter(|it| it.is_dead).filter_map(value_span);
    let free = dead.chain(before.whole_wave_registers()).collect_vec();
    let is_left_alone = gets_no_further_write(before, after);
    let parts = |&result: &RegisterOperand<'t>| match value_span(&result) {
        Some(span) if span.range.bits <= 32 => vec![(span, result)],
        Some(_) => result.physical_words().map(|word| (word, result)).collect(),
        None => Vec::new(),
    };
    let results = before.instructions().flat_map(|it| &it.results);
    results
        .flat_map(parts)
        .filter(|&(span, _)| is_left_alone(span) && !free.iter().any(|it| it.overlaps(span)))
        .map(|(span, it)| (OutputName::Register(span), it))
        .collect()
}

/// A further write may also restore a register that the function has to preserve. SCC and M0 are
/// written in passing.
fn gets_no_further_write(
    before: &MachineFunction,
    after: &MachineFunction,
) -> impl Fn(RegisterSpan) -> bool + use<> {
    let [earlier, later] = [before, after].map(|function| {
        let written = function.instructions().flat_map(|it| {
            let is_vcc = |it: &&RegisterOperand| it.is_written && it.name.starts_with("$vcc");
            it.results.iter().chain(it.implicit.iter().filter(is_vcc))
        });
        written.filter_map(value_span).flat_map(RegisterSpan::words).counts()
    });
    move |span| {
        !matches!(span.file, RegisterFile::Scc | RegisterFile::M0)
            && span.words().all(|word| later.get(&word) <= earlier.get(&word))
    }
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

/// The physical registers that nothing mentions after an instruction has written them, or the words
/// that are left of them.
fn last_results<'t>(function: &MachineFunction<'t>) -> Vec<(RegisterSpan, RegisterOperand<'t>)> {
    let mut results: Vec<(RegisterSpan, RegisterOperand)> = Vec::new();
    for instruction in function.instructions() {
        for read in instruction.sources().filter_map(value_span) {
            results.retain(|&(written, _)| !written.overlaps(read));
        }
        for &result in &instruction.results {
            let Some(span) = value_span(&result) else { continue };
            for (old, operand) in results.extract_if(.., |it| it.0.overlaps(span)).collect_vec() {
                let left =
                    operand.physical_words().filter(|&it| it.overlaps(old) && !it.overlaps(span));
                results.extend(left.map(|word| (word, operand)));
            }
            results.push((span, result));
        }
    }
    results
}

/// The physical register to which it copies a virtual one.
fn copied_out(instruction: &MirInstruction) -> Option<RegisterSpan> {
    let is_copy = Pseudo::named(instruction.opcode) == Some(Pseudo::Copy);
    let source =
        instruction.sources().next().filter(|it| is_copy && it.is_virtual() && !it.is_undef);
    source.and(value_span(instruction.results.first()?))
}

/// A test of one block may keep several values alive by copying each in turn to one register. They
/// count if the pass has kept all those copies, and nothing else uses that register in between.
fn overwritten<'t>(
    before: &MachineFunction<'t>,
    after: &MachineFunction,
) -> Vec<(OutputName, RegisterOperand<'t>)> {
    fn copies_to<'t>(
        function: &MachineFunction<'t>,
        register: RegisterSpan,
    ) -> Vec<RegisterOperand<'t>> {
        let is_own = |it: &MirInstruction| copied_out(it) == Some(register);
        let uses = |it: &&MirInstruction| {
            !is_exit(it) && it.registers().filter_map(value_span).any(|it| it.overlaps(register))
        };
        let later = function.instructions().skip_while(|it| !is_own(it)).filter(uses);
        let copies: Option<_> = later.map(|it| is_own(it).then(|| it.results[0])).collect();
        copies.filter(|_| function.blocks.len() == 1).unwrap_or_default()
    }
    let mut found = Vec::new();
    for register in before.instructions().filter_map(copied_out).duplicates() {
        let mut copies = copies_to(before, register);
        if copies.len() == copies_to(after, register).len() && register.is_vector() {
            copies.pop();
            found.extend((0..).map(|turn| OutputName::Overwritten { register, turn }).zip(copies));
        }
    }
    found
}

/// Numbers the copies to each physical register, in the order in which they are translated.
#[derive(Default)]
pub(super) struct CopyTurns(FxHashMap<RegisterSpan, usize>);

impl CopyTurns {
    /// The name that the instruction's result has if it is overwritten.
    pub fn take(&mut self, instruction: &MirInstruction) -> Option<OutputName> {
        let register = copied_out(instruction)?;
        let turns = self.0.entry(register).or_default();
        *turns += 1;
        Some(OutputName::Overwritten { register, turn: *turns - 1 })
    }
}

/// Those that `after` ends with too. It may have deleted the others, or used them for other ends.
fn common_results<'t>(
    before: &MachineFunction<'t>,
    after: &MachineFunction,
) -> Vec<(OutputName, RegisterOperand<'t>)> {
    let kept = last_results(after).into_iter().flat_map(|(span, _)| span.words()).collect_vec();
    let is_left_alone = gets_no_further_write(before, after);
    let is_kept = |&(span, _): &(RegisterSpan, _)| {
        is_left_alone(span) && span.words().all(|word| kept.contains(&word))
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
