//! Names the likely cause of a failure, so that the failures of one bug read as one.

use strum::VariantArray;

use super::inputs::Input;
use super::trial::{Finding, Trial};
use crate::model::WrongValue;
use crate::model::suite::Fault;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{self, SliceStep};
use crate::semantics::interpreter::{Leniency, Output, Permitted};
use crate::semantics::scalar::Mode;
use crate::support::text::static_regex;

pub(super) fn leniency_of(fault: &Fault) -> Leniency {
    match fault {
        Fault::ZeroSignLost => Leniency::ZERO_SIGN_LOST,
        Fault::HalfRoundedTwice => Leniency::HALF_ROUNDED_TWICE,
        Fault::FloatRoundingSkipped => Leniency::FLOAT_ROUNDING_SKIPPED,
        Fault::HalfRoundingSkipped => Leniency::HALF_ROUNDING_SKIPPED,
        Fault::HalfFlushed => Leniency::HALF_FLUSHED,
        Fault::HalfNotFlushed => Leniency::HALF_NOT_FLUSHED,
        Fault::Fused => Leniency::FUSED,
        Fault::SumRegrouped => Leniency::SUM_REGROUPED,
    }
}

/// For a wrong value. `steps` are the instructions that it depends on.
pub(super) fn of_value(
    trial: &Trial,
    input: &Input,
    (output, got): (&Output, u128),
    steps: &[SliceStep],
) -> Result<String, Unmodelled> {
    let is_nan =
        |bits: u128| output.kind.format().is_some_and(|it| it.decode(bits as u64).is_nan());
    let mut quieted = input.clone();
    for cell in &mut quieted.cells {
        cell.is_quiet = true;
        cell.set(cell.bits);
    }
    let has_signalling =
        quieted.cells.iter().zip(&input.cells).any(|(new, old)| new.bits != old.bits);
    Ok(if is_nan(got) && output.permitted.examples().into_iter().any(is_nan) {
        "nan-bits-changed".to_owned()
    } else if has_signalling && is_cured(trial, &quieted, Leniency::empty())? {
        "signalling-nan".to_owned()
    } else if is_denormal_passed_on(trial.pair.setting.mode, input, (output, got), steps) {
        "denormal-passed-on".to_owned()
    } else if let Some(fault) = explaining_fault(trial, input)? {
        fault.to_string()
    } else {
        let named = |name: String| WrongValue::CAUSE_BY_INSTRUCTION.to_owned() + &name;
        suspect(steps).map_or("wrong-value".to_owned(), named)
    })
}

/// A denormal input is only moved, although the mode reads it as zero.
fn is_denormal_passed_on(
    mode: Mode,
    input: &Input,
    (output, got): (&Output, u128),
    steps: &[SliceStep],
) -> bool {
    let Some(format) = output.kind.format() else { return false };
    let is_zero = |bits: u128| format.decode(bits as u64) == 0.0;
    mode.flushing(format).inputs
        && format.is_denormal(format.decode(got as u64))
        && output.permitted.examples().into_iter().all(is_zero)
        && input.cells.iter().any(|cell| cell.bits == got)
        && steps.iter().all(SliceStep::is_move)
}

/// The first fault that would make the value right, if the IR permitted it.
fn explaining_fault(trial: &Trial, input: &Input) -> Result<Option<Fault>, Unmodelled> {
    for fault in Fault::VARIANTS {
        if is_cured(trial, input, leniency_of(fault))? {
            return Ok(Some(*fault));
        }
    }
    Ok(None)
}

/// It does not count if the IR only stops saying anything about the result.
fn is_cured(trial: &Trial, input: &Input, leniency: Leniency) -> Result<bool, Unmodelled> {
    let fixed = |trial: &Trial| {
        trial.interpreter.outputs().iter().filter(|it| it.permitted != Permitted::Anything).count()
    };
    let program = trial.pair.lenient(trial.interpreter.leniency() | leniency)?;
    let mut lenient = Trial::new(trial.pair, &program, trial.code);
    let finding = lenient.run(&mut input.clone(), None)?;
    Ok(matches!(finding, Finding::Agreed) && fixed(&lenient) >= fixed(trial))
}

/// The last instruction that computes, rather than moves or packs, on the way to the value. One bug
/// usually shows for several types, so those are left out.
fn suspect(steps: &[SliceStep]) -> Option<String> {
    let packs = static_regex!(r"_(and|or|lsh[lr](rev)?|perm|pack\w*|cndmask|cselect)_b\d+");
    let encoding = static_regex!(r"(_([fiub]|bf)\d+)*(_e32|_e64)?(_sdwa|_dpp)?$");
    let computing = || steps.iter().rev().filter(|step| !step.is_move()).map(|step| &step.mnemonic);
    let found = computing().find(|it| !packs.is_match(it)).or_else(|| computing().next());
    let found = found.or_else(|| steps.last().map(|step| &step.mnemonic));
    found.map(|mnemonic| encoding.replace(mnemonic, "").into_owned())
}

pub(super) fn conduct(fault: emulator::Fault) -> &'static str {
    use emulator::Fault::*;
    match fault {
        Trap => "trap",
        WildJump | RunsOffEnd | NoReturn => "lost-control-flow",
        MisalignedAtomic => "misaligned-atomic",
        ForeignScratch => "foreign-scratch",
        UnsignalledBarrier => "unsignalled-barrier",
    }
}
