//! Compares selected MIR with selected MIR, by running both in the emulator.
//!
//! The emulator knows only concrete bits. So the input of the passes is run several times, with its
//! undefined values filled differently, and only what is the same in all those runs is compared.
//! Before a difference counts, many more fillings have to bear it out.
//!
//! | Step                                              | In             |
//! |---------------------------------------------------|----------------|
//! | Decide which registers are compared               | [`outputs`]    |
//! | Tell which of those may be floats                 | [`floats`]     |
//! | Draw a value for each register                    | [`inputs`]     |
//! | Run one function, and gather all that it leaves   | [`side`]       |
//! | Try inputs, and hold the output to the input      | [`comparison`] |
//! | Describe a difference                             | [`witness`]    |

mod comparison;
mod floats;
mod inputs;
mod outputs;
mod side;
mod witness;

use comparison::{FILLINGS, MachineComparison};
use floats::ComputedFloats;
use inputs::MachineInputs;
use itertools::Itertools;
use side::EmulatedSide;

use super::{PassCheck, PassOutput};
use crate::isa::Meaning;
use crate::isa::opcode::Pseudo;
use crate::isa::operation::ControlOperation;
use crate::languages::ir::Function;
use crate::languages::mir::{MachineFunction, MirInstruction, RegisterOperand};
use crate::model::{Cause, Outcome};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::STACK_POINTER;
use crate::semantics::interpreter::variable_addresses;
use crate::semantics::mir::selected::{self, LoweringOptions};
use crate::semantics::mir::{
    FrameLayout, have_same_watchers, includes_distances, meaning_of, mode_of, reaches_above_frame,
};

pub(super) fn compare(
    check: &PassCheck,
    before: &MachineFunction,
    ir: &Function,
    after: &PassOutput,
) -> Result<Outcome, Unmodelled> {
    if let Some(what) = changed_meaning(check, before, &after.function) {
        return Err(Unmodelled::new(what));
    }
    let is_called = before.switch("isEntryFunction") != Some(true)
        && before.switch("isChainFunction") != Some(true);
    let floats = ComputedFloats::of(before);
    let compared = outputs::compared_outputs(check, before, ir, after, &floats);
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
    let names_frame_pointer = |it: &RegisterOperand| matches!(it.name, "$sgpr33" | "$fp_reg");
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
        is_called,
        stores_floats: floats.are_in_memory(),
        ignores_zero_signs: has_flag(&["nsz"])
            || before.switch("noSignedZerosFPMath") == Some(true),
        needs_whole_wave: before
            .instructions()
            .any(|it| matches!(meaning_of(it), Some(Meaning::Matrix(_)))),
        compares_stack: ids(before).iter().all(|it| ids(&after.function).contains(it))
            && !before.instructions().any(|it| is_spill(it.opcode)),
    };
    let outcome = comparison.search(
        mode_of(before),
        &MachineInputs {
            roles: selected::register_roles([before, &after.function]),
            subtarget: after.subtarget,
            is_called,
            has_frame_pointer: before.registers().any(names_frame_pointer),
            has_equal_lanes,
            has_finite_floats: has_flag(&["nnan", "ninf"]),
        },
    )?;
    // llc sees no hazard in a copy, which stands for other instructions on other chips.
    let is_copy = |it: &MirInstruction| Pseudo::named(it.opcode) == Some(Pseudo::Copy);
    match outcome.wrong_value().and_then(|it| it.cause.as_ref()) {
        Some(Cause::Rule(rule))
            if rule.is_hazard() && after.function.instructions().any(is_copy) =>
        {
            Err(Unmodelled::new("a hazard beside a copy that is not expanded"))
        }
        _ => Ok(outcome),
    }
}

/// Something in the input that means one thing until the passes have run, and another afterwards.
fn changed_meaning(
    check: &PassCheck,
    before: &MachineFunction,
    after: &MachineFunction,
) -> Option<&'static str> {
    let passes = &check.config.passes;
    let sets_mode = |it| matches!(it, Meaning::Control(ControlOperation::SetRegister));
    let has_old_address = |it: &MachineFunction| it.instructions().any(includes_distances);
    if passes.settles_mode() && before.instructions().filter_map(meaning_of).any(sets_mode) {
        Some("a change of the mode before `si-mode-register`")
    } else if passes.builds_frame_of(before) && reaches_above_frame(before) {
        Some("the stack above a frame that `prologepilog` lays out")
    } else if check.llvm_major >= 18 && has_old_address(before) && !has_old_address(after) {
        Some("the expansion of a symbol's address that was written for an older LLVM")
    } else {
        None
    }
}
