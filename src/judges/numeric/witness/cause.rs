//! Names the likely cause of a failure, so that the failures of one bug read as one.

use strum::VariantArray;

use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::{Exemption, Finding, Site, Trial, defect_of, is_another_nan};
use crate::model::{Cause, Defect, Fault};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Stop;
use crate::semantics::interpreter::{Leniency, Output, Permitted};

pub(in crate::judges::numeric) struct DiagnosedCause {
    pub cause: Cause,
    /// It makes a search overlook this failure, and as little else as possible.
    pub exemption: Exemption,
}

impl DiagnosedCause {
    pub fn new(cause: Cause, exemption: Exemption) -> Self {
        Self { cause, exemption }
    }

    pub fn of_defect(defect: Defect, exemption: Exemption) -> Self {
        Self::new(Cause::Defect(defect), exemption)
    }

    pub fn of_stop(stop: &Stop) -> Self {
        Self::of_defect(defect_of(stop), Exemption::Stop(defect_of(stop)))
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

/// For a wrong value. If nothing explains it, the operation at fault is still to be found.
pub(super) fn of_value(
    trial: &Trial,
    input: &Input,
    (output, got): (&Output, u128),
) -> Result<DiagnosedCause, Unmodelled> {
    let quieted = quieted(input);
    let has_signalling =
        quieted.cells.iter().zip(&input.cells).any(|(new, old)| new.bits != old.bits);
    Ok(if is_another_nan(output, got) {
        DiagnosedCause::of_defect(Defect::NanBitsChanged, Exemption::NanBits)
    } else if has_signalling && passes_with(trial, &quieted, output, Leniency::empty())? {
        DiagnosedCause::of_defect(Defect::SignallingNan, Exemption::SignallingNans)
    } else if let Some(fault) = explaining_fault(trial, input, output)? {
        DiagnosedCause::new(Cause::Fault(fault), Exemption::Lenient(leniency_of(&fault)))
    } else {
        let exemption = Exemption::ValuesAt(Site::of(trial.pair, input, output));
        DiagnosedCause::new(Cause::Unexplained(None), exemption)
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
        if passes_with(trial, input, output, leniency_of(fault))? {
            return Ok(Some(*fault));
        }
    }
    Ok(None)
}

/// It does not count if the IR only stops saying anything about the result.
fn passes_with(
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
