//! The title of a bug report, as LLVM's have them: the target, the pass, what it does and when.

use itertools::Itertools;

use crate::languages::ir::{Module, Operation};
use crate::languages::mir::MirInstruction;
use crate::model::{Cause, Defect, Fault, WrongValue};
use crate::support::text::abridged;
use crate::workflows::triage::{FailureMode, Findings, Stage};

const OPERATIONS_NAMED: usize = 3;

pub(super) fn title(findings: &Findings) -> String {
    let Findings { problem, failure, stage, .. } = findings;
    let stage = stage.as_ref().ok();
    let tool = if problem.opt_arguments.is_empty() { "llc" } else { "opt" };
    let culprit = stage.and_then(Stage::culprit).unwrap_or(tool);
    let what = match (&problem.symptom, failure.outcome.wrong_value()) {
        (FailureMode::Crash(signature), _) => format!("{culprit} crashes: {signature}"),
        (FailureMode::RunLine { number, .. }, _) => {
            format!("RUN line {number} of {} fails", failure.subject.file)
        }
        (_, Some(wrong)) => {
            let occasion = stage.and_then(replacement).unwrap_or_else(|| operations(findings));
            format!("{culprit} {} {occasion}", deed(wrong))
        }
        _ => format!("{culprit} makes the wrong multiply-add form {}", operations(findings)),
    };
    format!("[AMDGPU] {}", what.trim_end())
}

fn deed(wrong: &WrongValue) -> String {
    let deed = match &wrong.cause {
        Some(Cause::Fault(fault)) => match fault {
            Fault::HalfNotFlushed | Fault::DenormalPassedOn => "does not flush a denormal",
            Fault::ZeroSignLost => "loses the sign of a zero",
            Fault::HalfRoundedTwice => "rounds twice",
            Fault::FloatRoundingSkipped | Fault::HalfRoundingSkipped => "skips a rounding",
            Fault::HalfFlushed => "flushes a denormal",
            Fault::Fused => "fuses without permission",
            Fault::SumRegrouped => "reassociates without permission",
        },
        Some(Cause::Defect(Defect::NanBitsChanged)) => "changes the bits of a NaN",
        Some(Cause::Defect(Defect::SignallingNan)) => "mishandles a signalling NaN",
        Some(Cause::Defect(Defect::MissingStore)) => "loses a store",
        Some(Cause::Defect(Defect::StrayStore)) => "stores to a wrong address",
        Some(named @ (Cause::Defect(_) | Cause::Rule(_))) => {
            return format!("causes {}", named.to_string().replace('-', " "));
        }
        _ => "computes a wrong value",
    };
    deed.to_owned()
}

/// For a pass from MIR to MIR that changes which opcodes there are.
fn replacement(stage: &Stage) -> Option<String> {
    let opcodes =
        |code| str::lines(code).filter_map(MirInstruction::parse).map(|it| it.opcode).collect_vec();
    let (before, after) = (opcodes(&stage.before), opcodes(stage.after.as_deref()?));
    let fewer = |own: &[&str], other: &[&str]| {
        let count = |all: &[&str], opcode| all.iter().filter(|&it| it == opcode).count();
        let found = own.iter().filter(|&it| count(own, it) > count(other, it)).unique();
        Some(abridged(&found.collect_vec(), OPERATIONS_NAMED)).filter(|it| !it.is_empty())
    };
    // A selector replaces them all, so the IR says more.
    if before.iter().all(|it| !after.contains(it)) || stage.is_selector() {
        return None;
    }
    Some(match (fewer(&before, &after), fewer(&after, &before)) {
        (Some(old), Some(new)) => format!("when it replaces {old} by {new}"),
        (Some(old), None) => format!("when it removes {old}"),
        (None, new) => format!("when it adds {}", new?),
    })
}

/// Those of the reduced IR.
fn operations(Findings { problem, reduced, .. }: &Findings) -> String {
    let module = Module::parse(reduced);
    let function = problem.function.as_deref().and_then(|name| module.function(name));
    let all = function.into_iter().flat_map(|it| it.instructions()).map(|it| &it.operation);
    let stems = all
        .filter(|it| !matches!(it, Operation::Ret(_)))
        .map(Operation::stem)
        .unique()
        .collect_vec();
    match stems[..] {
        [] => String::new(),
        _ => format!("for {}", abridged(&stems, OPERATIONS_NAMED)),
    }
}
