//! The registers that both sides have to agree on in the end.

use itertools::Itertools;

use super::floats::ComputedFloats;
use crate::isa::Meaning;
use crate::isa::opcode::Pseudo;
use crate::isa::operation::OperandLayout;
use crate::judges::numeric::mir::{PassCheck, PassOutput};
use crate::judges::numeric::pair::preserved;
use crate::languages::ir::{Convention, Function, Module};
use crate::languages::mir::{
    MachineFunction, MirInstruction, RegisterFile, RegisterOperand, RegisterSpan,
};
use crate::semantics::emulator::{Gpr, is_callee_saved};
use crate::semantics::mir::{
    OutputName, always_exits, hands_on_lanes, meaning_of, outputs, words_of, written_outputs,
};

/// A chain function owes nothing to the VGPRs below this one. AMDGPUUsage, Calling Conventions.
const FIRST_CHAINED_VGPR: u16 = 8;

pub(super) struct ComparedOutput {
    pub key: OutputName,
    /// What a witness calls it.
    pub name: String,
    pub shape: RegisterSpan,
    pub demand: OutputDemand,
    pub may_be_float: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OutputDemand {
    /// The active lanes have what the input of the passes leaves there.
    Computed,
    /// They have what they had at the start.
    KeptWhereActive,
    /// The other lanes have.
    KeptWhereInactive,
}

pub(super) fn compared_outputs(
    check: &PassCheck,
    before: &MachineFunction,
    ir: &Function,
    after: &PassOutput,
    floats: &ComputedFloats,
) -> Vec<ComparedOutput> {
    let passes = &check.config.passes;
    let mut found = outputs(before, &after.function);
    if passes.keeps_writes {
        found.extend(written_outputs(before, &after.function));
    }
    let mut saved = Vec::new();
    if passes.builds_frame_of(before) {
        let handed_on =
            found.iter().filter(|(key, it)| register_of(key).is_some() && !it.is_written);
        let results = handed_on.flat_map(|(_, it)| it.physical_words()).collect_vec();
        saved = saved_registers(check, before, ir, after, &results);
    }
    let restored = || saved.iter().filter(|it| it.demand == OutputDemand::KeptWhereActive);
    found.retain(|(key, _)| {
        register_of(key).is_none_or(|span| !restored().any(|it| it.shape.overlaps(span)))
    });
    let found = found.into_iter().unique_by(|(key, _)| key.clone());
    let mut compared =
        found.filter_map(|it| computed(before, floats, it)).chain(saved).collect_vec();
    // `si-wqm` may leave the helper lanes on.
    if !passes.ends_with_quads && hands_on_lanes(before, &after.function) {
        compared.push(ComparedOutput {
            key: OutputName::Lanes,
            name: "$exec".to_owned(),
            shape: RegisterSpan::new(RegisterFile::Exec, 0, after.subtarget.wave_size),
            demand: OutputDemand::Computed,
            may_be_float: false,
        });
    }
    compared
}

fn register_of(key: &OutputName) -> Option<RegisterSpan> {
    if let OutputName::Register(span) = *key { Some(span) } else { None }
}

fn computed(
    before: &MachineFunction,
    floats: &ComputedFloats,
    (key, operand): (OutputName, RegisterOperand),
) -> Option<ComparedOutput> {
    let (name, shape) = match key {
        OutputName::Register(word) if before.span_of(&operand) != Some(word) => {
            (word.to_string(), word)
        }
        OutputName::Overwritten { turn, .. } => {
            (format!("copy {} to {}", turn + 1, operand.name), shape_of(before, &operand)?)
        }
        _ => (operand.name.to_owned(), shape_of(before, &operand)?),
    };
    let may_be_float = floats.are_in(&operand);
    Some(ComparedOutput { key, name, shape, demand: OutputDemand::Computed, may_be_float })
}

/// What `prologepilog` has to preserve for the code that runs next. An earlier pass saves the SGPRs
/// that the function itself changes.
fn saved_registers(
    check: &PassCheck,
    before: &MachineFunction,
    ir: &Function,
    after: &PassOutput,
    results: &[RegisterSpan],
) -> Vec<ComparedOutput> {
    use Convention::{C, Chain, Cold, Fast, Gfx, PreservingChain};
    let chains = |it: &MirInstruction| Pseudo::named(it.opcode) == Some(Pseudo::ChainCall);
    let is_called = matches!(ir.convention, C | Fast | Cold | Gfx)
        && before.switch("isEntryFunction") != Some(true);
    let is_chained =
        matches!(ir.convention, Chain | PreservingChain) && before.instructions().any(chains);
    if !(is_called || is_chained) || !always_exits(&after.function) {
        return Vec::new();
    }
    let kept =
        check.with_subject((&Module::default(), ir), Default::default(), |it| preserved(&it));
    let (changed_before, whole_wave) =
        (written_words(before), after.function.whole_wave_registers().collect_vec());
    let is_kept_where_active = |word: RegisterSpan| match words_of(word).as_deref() {
        _ if results.contains(&word) => false,
        Some(&[Gpr::Vgpr(index)]) if is_chained => {
            let is_vgpr = word.file == RegisterFile::Vector;
            ir.convention == PreservingChain && is_vgpr && index >= FIRST_CHAINED_VGPR
        }
        Some(&[Gpr::Vgpr(index)]) => {
            index >= kept.vectors_from && is_callee_saved(index, after.subtarget.chip)
        }
        Some(&[Gpr::Sgpr(index @ ..106)]) => {
            is_called && kept.sgprs >> index & 1 == 1 && !changed_before.contains(&word)
        }
        _ => false,
    };
    // A person may have written whole-wave code without telling the pass.
    let is_kept_where_inactive = |word: RegisterSpan| match words_of(word).as_deref() {
        Some(&[Gpr::Vgpr(index)]) => {
            let is_owed = is_called
                || (index >= FIRST_CHAINED_VGPR && before.switch("hasInitWholeWave") != Some(true));
            is_owed && (whole_wave.contains(&word) || !changed_before.contains(&word))
        }
        _ => false,
    };
    let mut saved = Vec::new();
    for shape in written_words(&after.function) {
        let mut keep = |name, demand| {
            let key = OutputName::Register(shape);
            saved.push(ComparedOutput { key, name, shape, demand, may_be_float: false });
        };
        if is_kept_where_active(shape) {
            keep(format!("the callee-saved {shape}"), OutputDemand::KeptWhereActive);
        }
        if is_kept_where_inactive(shape) {
            keep(format!("{shape}, in an inactive lane"), OutputDemand::KeptWhereInactive);
        }
    }
    saved
}

fn written_words(function: &MachineFunction) -> Vec<RegisterSpan> {
    let registers = function.registers().filter(|it| it.is_written);
    registers.flat_map(RegisterOperand::physical_words).unique().collect()
}

fn shape_of(function: &MachineFunction, operand: &RegisterOperand) -> Option<RegisterSpan> {
    // What an instruction of 16 bits leaves in the rest of its register is not part of its result.
    let definition = function
        .instructions()
        .filter(|it| it.results.first().is_some_and(|it| it.name == operand.name))
        .last();
    let is_narrow = matches!(definition.and_then(meaning_of), Some(Meaning::Arithmetic(it))
        if it.formula.output.bits() == 16
            && matches!(it.layout, OperandLayout::Plain | OperandLayout::Accumulating));
    let most = if is_narrow { 16 } else { u32::MAX };
    let RegisterSpan { file, range } = function.span_of(operand)?;
    match operand.is_virtual() {
        false => Some(RegisterSpan::new(file, range.first_bit, range.bits.min(most))),
        // A truth value changes its form from one pass to the next.
        true => (range.bits > 1).then(|| RegisterSpan::new(file, 0, range.bits.min(most))),
    }
}
