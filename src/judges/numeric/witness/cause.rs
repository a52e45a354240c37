//! Names the likely cause of a failure, so that the failures of one bug read as one.

use strum::VariantArray;

use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::{Exemption, Finding, Site, Trial, is_another_nan, stop_name};
use crate::model::WrongValue;
use crate::model::suite::Fault;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{SliceStep, Stop};
use crate::semantics::interpreter::{Leniency, Output, Permitted};
use crate::support::text::static_regex;

pub(in crate::judges::numeric) struct DiagnosedCause {
    pub name: String,
    /// It makes a search overlook this failure, and as little else as possible.
    pub exemption: Exemption,
    pub is_disputed: bool,
}

impl DiagnosedCause {
    pub fn new(name: impl ToString, exemption: Exemption) -> Self {
        Self { name: name.to_string(), exemption, is_disputed: false }
    }

    pub fn of_stop(stop: &Stop) -> Self {
        Self::new(stop_name(stop), Exemption::Stop(stop_name(stop)))
    }
}

pub(in crate::judges::numeric) fn leniency_of(fault: &Fault) -> Leniency {
    match fault {
        Fault::ZeroSignLost => Leniency::ZERO_SIGN_LOST,
        Fault::HalfRoundedTwice => Leniency::HALF_ROUNDED_TWICE,
        Fault::FloatRoundingSkipped => Leniency::FLOAT_ROUNDING_SKIPPED,
        Fault::HalfRoundingSkipped => Leniency::HALF_ROUNDING_SKIPPED,
        Fault::HalfFlushed => Leniency::HALF_FLUSHED,
        Fault::HalfNotFlushed => Leniency::HALF_NOT_FLUSHED,
        Fault::DenormalPassedOn => Leniency::INPUTS_NOT_FLUSHED,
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
) -> Result<DiagnosedCause, Unmodelled> {
    let quieted = quieted(input);
    let has_signalling =
        quieted.cells.iter().zip(&input.cells).any(|(new, old)| new.bits != old.bits);
    Ok(if is_another_nan(output, got) {
        DiagnosedCause::new("nan-bits-changed", Exemption::NanBits)
    } else if has_signalling && is_cured(trial, &quieted, output, Leniency::empty())? {
        DiagnosedCause::new("signalling-nan", Exemption::SignallingNans)
    } else if let Some(fault) = explaining_fault(trial, input, output)? {
        let exemption = Exemption::Lenient(leniency_of(&fault));
        DiagnosedCause { is_disputed: fault.is_disputed(), ..DiagnosedCause::new(fault, exemption) }
    } else {
        let named = |name: String| WrongValue::CAUSE_BY_INSTRUCTION.to_owned() + &name;
        let name = suspect(steps).map_or("wrong-value".to_owned(), named);
        DiagnosedCause::new(name, Exemption::ValuesAt(Site::of(trial.pair, input, output)))
    })
}

/// With a quiet NaN for each signalling one.
pub(in crate::judges::numeric) fn quieted(input: &Input) -> Input {
    let mut quieted = input.clone();
    for cell in &mut quieted.cells {
        cell.is_quiet = true;
        cell.set(cell.bits);
    }
    quieted
}

/// The first fault that would make the value right, if the IR permitted it.
fn explaining_fault(
    trial: &Trial,
    input: &Input,
    output: &Output,
) -> Result<Option<Fault>, Unmodelled> {
    for fault in Fault::VARIANTS {
        if is_cured(trial, input, output, leniency_of(fault))? {
            return Ok(Some(*fault));
        }
    }
    Ok(None)
}

/// It does not count if the IR only stops saying anything about the result.
fn is_cured(
    trial: &Trial,
    input: &Input,
    output: &Output,
    leniency: Leniency,
) -> Result<bool, Unmodelled> {
    let fixed = |trial: &Trial| {
        trial.interpreter.outputs().iter().filter(|it| it.permitted != Permitted::Anything).count()
    };
    let program = trial.pair.lenient(trial.interpreter.leniency() | leniency)?;
    let mut lenient = trial.with(&program, trial.code).only_at(Some(output.place));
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
