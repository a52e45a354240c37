//! Compares selected MIR with selected MIR, by running both in the emulator.
//!
//! The emulator knows only concrete bits. So the input of the passes is run several times, with its
//! undefined values filled differently, and only what is the same in all those runs is compared.
//! Before a difference counts, many more fillings have to bear it out.
//!
//! | Step                                              | In             |
//! |---------------------------------------------------|----------------|
//! | Draw a value for each register                    | [`inputs`]     |
//! | Run one function, and gather all that it leaves   | [`side`]       |
//! | Try inputs, and hold the output to the input      | [`comparison`] |

mod comparison;
mod inputs;
mod side;

use comparison::{ComparedOutput, FILLINGS, MachineComparison};
use inputs::MachineInputs;
use itertools::Itertools;
use side::EmulatedSide;

use super::{PassCheck, PassOutput};
use crate::isa::opcode::{Opcode, Pseudo};
use crate::isa::operation::{AluOperation, ControlOperation, MemoryAction, OperandLayout};
use crate::isa::{Class, Meaning};
use crate::judges::numeric::pair::preserved;
use crate::languages::ir::{Convention, Function, Module};
use crate::languages::mir::{MachineFunction, MirInstruction, RegisterOperand, RegisterSpan};
use crate::model::Outcome;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{Gpr, STACK_POINTER, is_callee_saved};
use crate::semantics::interpreter::variable_addresses;
use crate::semantics::mir::selected::{self, LoweringOptions};
use crate::semantics::mir::{
    FrameLayout, OutputName, always_exits, have_same_watchers, mode_of, outputs, words_of,
};

pub(super) fn compare(
    check: &PassCheck,
    before: &MachineFunction,
    ir: &Function,
    after: &PassOutput,
) -> Result<Outcome, Unmodelled> {
    let sets_mode = |it: &MirInstruction| match Opcode::named(it.opcode) {
        Opcode::Target(row) => {
            matches!(row.meaning, Meaning::Control(ControlOperation::SetRegister))
        }
        Opcode::Generic(_) => false,
    };
    if check.config.passes.settles_mode() && before.instructions().any(sets_mode) {
        return Err(Unmodelled::new("a change of the mode before `si-mode-register`"));
    }
    let is_called = before.switch("isEntryFunction") != Some(true)
        && before.switch("isChainFunction") != Some(true);
    let mut compared = computed_outputs(before, &after.function);
    if is_called {
        let kept = saved_registers(check, before, ir, after, &compared);
        compared.extend(kept);
    }
    let wanted = compared.iter().map(|it| (it.key.clone(), it.shape.range.bits)).collect_vec();
    let frame = FrameLayout::of(&after.function).with(&before.stack);
    let inherits_waits = check.config.passes.follows_waits;
    let of_target = LoweringOptions {
        frame_start: if is_called { STACK_POINTER } else { 0 },
        // The moves that stand for these two would bring hazards of their own.
        invents_results: after.rules.is_empty() && have_same_watchers(before, &after.function),
        filling: after.rules.is_empty().then_some(FILLINGS[2]),
        keeps_waits: inherits_waits || !after.rules.is_empty(),
        ..after.options(&frame, check.config)
    };
    let of_source = |filling| LoweringOptions {
        copies_scc_as_mask: check.config.passes.are_fresh_from_dag[0],
        is_output: false,
        clears_status: false,
        keeps_waits: inherits_waits,
        filling: Some(filling),
        ..of_target
    };
    let addresses = variable_addresses(&check.printed.module);
    let side = |function, options| EmulatedSide::new(function, &addresses, &wanted, options);
    let new_source = |filling| side(before, of_source(filling));
    let sources: Vec<_> = FILLINGS.into_iter().map(new_source).try_collect()?;
    let target = side(&after.function, of_target)?;
    let has_equal_lanes = sources[0].has_spread_scalars || target.has_spread_scalars;
    let has_flag = |flags: &[&str]| {
        before.instructions().any(|it| it.flags.iter().any(|it| flags.contains(it)))
    };
    let is_matrix = |opcode| match Opcode::named(opcode) {
        Opcode::Target(row) => row.class() == Class::MatrixProduct,
        Opcode::Generic(_) => false,
    };
    let is_spill = |opcode| matches!(Pseudo::named(opcode), Some(Pseudo::Spill { .. }));
    let ids = |function: &MachineFunction| {
        function.stack.iter().map(|it| (it.id, it.is_fixed, it.size)).collect_vec()
    };
    let mut comparison = MachineComparison {
        check,
        after,
        outputs: compared,
        sources,
        new_source: &new_source,
        target,
        inherits_waits,
        computes_floats: before.instructions().any(computes_floats),
        ignores_zero_signs: has_flag(&["nsz"])
            || before.switch("noSignedZerosFPMath") == Some(true),
        needs_whole_wave: before.instructions().any(|it| is_matrix(it.opcode)),
        compares_stack: ids(before).iter().all(|it| ids(&after.function).contains(it))
            && !before.instructions().any(|it| is_spill(it.opcode)),
    };
    comparison.search(
        mode_of(before),
        &MachineInputs {
            roles: selected::register_roles([before, &after.function]),
            subtarget: after.subtarget,
            is_called,
            has_equal_lanes,
            has_finite_floats: has_flag(&["nnan", "ninf"]),
        },
    )
}

/// Whether it may make a NaN of its own.
fn computes_floats(instruction: &MirInstruction) -> bool {
    let Opcode::Target(row) = Opcode::named(instruction.opcode) else { return false };
    match row.meaning {
        Meaning::Arithmetic(AluOperation { formula, .. }) => {
            [formula.inputs[0], formula.output].iter().any(|it| it.format().is_some())
        }
        Meaning::Transfer(it) => matches!(it.action, MemoryAction::Atomic { .. }),
        Meaning::Matrix(_) => true,
        Meaning::CrossLane(_) | Meaning::Control(_) | Meaning::Effect(_) => false,
    }
}

fn computed_outputs(before: &MachineFunction, after: &MachineFunction) -> Vec<ComparedOutput> {
    let shaped = |(key, operand): (_, RegisterOperand)| {
        let (name, shape) = match key {
            OutputName::Register(word) if before.span_of(&operand) != Some(word) => {
                (word.to_string(), word)
            }
            OutputName::Overwritten { turn, .. } => {
                (format!("copy {} to {}", turn + 1, operand.name), shape_of(before, &operand)?)
            }
            _ => (operand.name.to_owned(), shape_of(before, &operand)?),
        };
        Some(ComparedOutput { key, name, shape, is_preserved: false })
    };
    outputs(before, after).into_iter().filter_map(shaped).collect()
}

/// If `prologepilog` is among the passes, the callee-saved registers that are no other outputs. An
/// earlier pass saves the SGPRs that the function itself changes.
fn saved_registers(
    check: &PassCheck,
    before: &MachineFunction,
    ir: &Function,
    after: &PassOutput,
    others: &[ComparedOutput],
) -> Vec<ComparedOutput> {
    use Convention::{C, Cold, Fast, Gfx};
    let builds_frame =
        check.config.passes.reaches_frame && before.switch("isCalleeSavedInfoValid") == Some(false);
    let has_caller = matches!(ir.convention, C | Fast | Cold | Gfx);
    if !(builds_frame && has_caller && always_exits(&after.function)) {
        return Vec::new();
    }
    let written = |function: &MachineFunction| {
        let registers = function.registers().filter(|it| it.is_written);
        registers.flat_map(RegisterOperand::physical_words).unique().collect_vec()
    };
    let kept =
        check.with_subject((&Module::default(), ir), Default::default(), |it| preserved(&it));
    let changed_before = written(before);
    let is_saved = |&word: &RegisterSpan| match words_of(word).as_deref() {
        Some(&[Gpr::Vgpr(index)]) => {
            index >= kept.vectors_from && is_callee_saved(index, after.subtarget.chip)
        }
        Some(&[Gpr::Sgpr(index @ ..106)]) => {
            kept.sgprs >> index & 1 == 1 && !changed_before.contains(&word)
        }
        _ => false,
    };
    let is_result = |word: &RegisterSpan| {
        let results = others.iter().filter(|it| matches!(it.key, OutputName::Register(_)));
        results.flat_map(|it| it.shape.words()).any(|it| word.words().contains(&it))
    };
    let saved = written(&after.function).into_iter().filter(|it| is_saved(it) && !is_result(it));
    let output = |shape: RegisterSpan| ComparedOutput {
        key: OutputName::Register(shape),
        name: format!("the callee-saved {shape}"),
        shape,
        is_preserved: true,
    };
    saved.map(output).collect()
}

fn shape_of(function: &MachineFunction, operand: &RegisterOperand) -> Option<RegisterSpan> {
    // What an instruction of 16 bits leaves in the rest of its register is not part of its result.
    let definition = function
        .instructions()
        .filter(|it| it.results.first().is_some_and(|it| it.name == operand.name))
        .last();
    let is_narrow = definition.is_some_and(|it| match Opcode::named(it.opcode) {
        Opcode::Target(row) => row.alu().is_some_and(|it| {
            it.formula.output.bits() == 16
                && matches!(it.layout, OperandLayout::Plain | OperandLayout::Accumulating)
        }),
        Opcode::Generic(_) => false,
    });
    let most = if is_narrow { 16 } else { u32::MAX };
    let RegisterSpan { file, range } = function.span_of(operand)?;
    match operand.is_virtual() {
        false => Some(RegisterSpan::new(file, range.first_bit, range.bits.min(most))),
        // A truth value changes its form from one pass to the next.
        true => (range.bits > 1).then(|| RegisterSpan::new(file, 0, range.bits.min(most))),
    }
}
