//! Turns an input on which the code is wrong into evidence that a person can check.

mod cause;
mod host_launch;
mod origin;
mod shrink;

pub(super) use cause::{DiagnosedCause, leniency_of, quieted};
use host_launch::host_launch;
use itertools::Itertools;
use shrink::Shrinker;

use super::input::Input;
use super::trial::{Difference, EffectOutput, End, Exemption, Finding, Places, Site, Trial, shown};
use crate::isa::Assumption;
use crate::model::{
    Cause, Certainty, Defect, Reproduction, TraceStep, Values, Witness, WitnessTrace,
    WrongBehaviour, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{DynamicSlice, Observed, Stop, Trace};
use crate::semantics::interpreter::{Kind, Output, OutputPlace, Permitted};

/// Linux takes 128 KiB in one argument.
const MAX_REPLAY_BYTES: usize = 100_000;
const MAX_VALUES: usize = 1 << 16;

pub(super) struct Mismatch {
    input: Input,
    difference: Difference,
    /// Without any one of these, the code would be right.
    pub rests_on: Vec<Assumption>,
}

impl Mismatch {
    pub fn new(
        trial: &mut Trial,
        input: Input,
        difference: Difference,
    ) -> Result<Self, Unmodelled> {
        let mut rests_on = Vec::new();
        let is_of_values = !matches!(difference, Difference::Broken(_));
        let place = match &difference {
            Difference::Value { output, .. } => Some(output.place),
            _ => None,
        };
        for assumption in trial.observer.assumptions.iter().filter(|_| is_of_values) {
            let code = trial.pair.without_assumption(assumption)?;
            let mut without_assumption =
                trial.with(trial.interpreter.program(), &code).only_at(place);
            // Other lanes may be wrong for other reasons, so the question is about this one.
            let mut own = input.clone();
            if let (Some(wave), Some(work_item)) = (&mut own.caller, difference.work_item())
                && !trial.pair.program.survey.is_cooperative
            {
                wave.exec = 1 << input.launch.locate(work_item).1;
            }
            let fails = |trial: &mut Trial| {
                Ok(matches!(trial.run(&mut own.clone(), None)?, Finding::Wrong(_)))
            };
            if !fails(&mut without_assumption)?
                && fails(&mut trial.with(trial.interpreter.program(), trial.code).only_at(place))?
            {
                rests_on.push(assumption);
            }
        }
        Ok(Self { input, difference, rests_on })
    }

    fn is_of_a_rule(&self) -> bool {
        matches!(self.difference, Difference::Broken(_))
    }

    fn is_endless(&self) -> bool {
        matches!(self.difference, Difference::Stopped(Stop::StepLimit))
    }

    /// No other failure would say more.
    pub fn is_conclusive(&self) -> bool {
        self.rests_on.is_empty() && !self.is_of_a_rule()
    }

    /// A broken rule is certain, which a value that rests on an assumption is not.
    pub fn outranks(&self, other: &Self) -> bool {
        self.is_conclusive() || (self.is_of_a_rule() && !other.rests_on.is_empty())
    }

    /// Unless the smaller input would rest on more.
    fn shrunk(self, trial: &mut Trial) -> Result<Self, Unmodelled> {
        let was_hasty = std::mem::replace(&mut trial.is_hasty, true);
        let mut shrinker = Shrinker::new(trial, self.input.clone(), self.difference.clone());
        shrinker.run()?;
        let Shrinker { mut input, difference, .. } = shrinker;
        trial.is_hasty = was_hasty;
        if matches!(difference, Difference::Stopped(Stop::StepLimit))
            && !(self.is_endless()
                && matches!(
                    trial.run(&mut input, None)?,
                    Finding::Wrong(Difference::Stopped(Stop::StepLimit))
                ))
        {
            return Ok(self);
        }
        let shrunk = Self::new(trial, input, difference)?;
        Ok(if shrunk.rests_on.len() > self.rests_on.len() { self } else { shrunk })
    }

    /// The same failure from nothing but one value for each parameter, if that brings it about.
    fn of_arguments_alone(
        &self,
        trial: &mut Trial,
    ) -> Result<Option<(Input, Difference)>, Unmodelled> {
        if self.input.device.is_some() {
            return Ok(None);
        }
        let lane = self.lane();
        let values =
            (0..trial.pair.interface.scalars.len()).map(|it| self.input.argument(it, lane));
        let mut input = Input::of_arguments(trial.pair, values);
        Ok(match trial.run(&mut input, None)? {
            Finding::Wrong(difference) if trial.read.is_empty() => Some((input, difference)),
            _ => None,
        })
    }

    fn lane(&self) -> usize {
        let first = self.input.caller.map_or(0, |wave| wave.exec.trailing_zeros() as usize);
        self.difference.work_item().map_or(first, |work_item| self.input.launch.locate(work_item).1)
    }
}

/// With what makes the next pass of the search overlook it.
pub(super) fn describe(
    trial: &mut Trial,
    mismatch: Mismatch,
    shrinks: bool,
) -> Result<(WrongValue, Exemption), Unmodelled> {
    let first_got = match mismatch.difference {
        Difference::Value { got, .. } => got.to_string(),
        _ => String::new(),
    };
    trial.checks_rules = mismatch.is_of_a_rule();
    let first = (mismatch.input.clone(), mismatch.difference.clone());
    let mut mismatch = if shrinks { mismatch.shrunk(trial)? } else { mismatch };
    let plain = mismatch.of_arguments_alone(trial)?;
    let is_plain = plain.is_some();
    if let Some((input, difference)) = plain {
        (mismatch.input, mismatch.difference) = (input, difference);
    }
    trial.is_hasty |= mismatch.is_endless();
    trial.run(&mut mismatch.input, None)?;
    let (input, read) = (&mismatch.input, trial.read.clone());
    trial.observer.trace = Some(Trace::sliceable());
    let end = trial.emulate(input).ok();
    let slice = slice_of(trial, &mismatch.difference, end.as_ref());
    let work_item = mismatch.difference.work_item().or(slice.work_item);
    let places = Places { pair: trial.pair, input, read: &read, work_item };
    let recording = input.record(&read);
    let mut witness = Witness {
        shown_input: places.shown_input(),
        reproduction: match recording {
            _ if is_plain => Reproduction::Arguments,
            _ if recording.to_string().len() > MAX_REPLAY_BYTES => Reproduction::Search,
            recording => Reproduction::Launch(recording),
        },
        ..Witness::default()
    };
    let (behaviour, DiagnosedCause { cause, exemption }) = match (&mismatch.difference, &end) {
        (Difference::Value { output, .. }, Some(end))
            if let Some(effect) = EffectOutput::of(output, &trial.interpreter)
                && effect.operand.is_none() =>
        {
            witness.place = Some(places.with_work_item(effect.name()));
            let conduct = match effect.record(&end.finish.effects) {
                Some(other) => format!("has `{}` in its place", one_line(trial, other.instruction)),
                None => "leaves it out".to_owned(),
            };
            let exemption = Exemption::ValuesAt(Site::of(trial.pair, input, output));
            (
                WrongBehaviour::Other(format!("has to have an effect of the IR, but {conduct}")),
                DiagnosedCause::of_defect(Defect::MissingEffect, exemption),
            )
        }
        (&Difference::StrayEffect { instruction, .. }, _) => {
            witness.place = Some(places.with_work_item(one_line(trial, instruction)));
            (
                WrongBehaviour::Other("has an effect that the IR does not have".to_owned()),
                DiagnosedCause::of_defect(Defect::StrayEffect, Exemption::StrayEffects),
            )
        }
        (Difference::Value { output, got, alternatives }, Some(end)) => {
            compare(trial, input, end, (output, *got, alternatives), &mut witness);
            if let OutputPlace::Memory(address) = output.place {
                witness.place = Some(places.describe(address, output.kind));
                witness.host_launch = host_launch(trial, input, &read, (address, output.kind));
            } else if let OutputPlace::Overwritten { address, .. } = output.place {
                let place = places.describe(address, output.kind);
                witness.place = Some(format!("{place}, in a volatile store that is overwritten"));
            }
            if let Some(effect) = EffectOutput::of(output, &trial.interpreter) {
                witness.place = Some(places.with_work_item(effect.name()));
            }
            if output.place.address().is_some() && slice.is_complete && slice.steps.is_empty() {
                let exemption = Exemption::ValuesAt(Site::of(trial.pair, input, output));
                (
                    WrongBehaviour::MissingStore,
                    DiagnosedCause::of_defect(Defect::MissingStore, exemption),
                )
            } else {
                let mut diagnosed = cause::of_value(trial, input, (output, *got))?;
                if let Cause::Unexplained(operation) = &mut diagnosed.cause {
                    let failures = [(&first.0, &first.1), (input, &mismatch.difference)];
                    let origin = origin::of(trial, failures)?;
                    (*operation, witness.origin) =
                        origin.map(|it| (it.operation, it.description)).unzip();
                }
                (WrongBehaviour::Value, diagnosed)
            }
        }
        (&Difference::StrayStore { address, byte }, _) => {
            witness.place = Some(places.describe(address, Kind::Int(8)));
            witness.got = shown(&[(Kind::Int(8), byte.into())]);
            (
                WrongBehaviour::StrayStore,
                DiagnosedCause::of_defect(Defect::StrayStore, Exemption::StrayStores),
            )
        }
        (Difference::Broken(violation), _) => {
            let cause = DiagnosedCause::new(
                Cause::Rule(violation.kind.rule),
                Exemption::Violation(violation.kind),
            );
            (WrongBehaviour::Other(violation.to_string()), cause)
        }
        (Difference::Stopped(stop @ Stop::Fault { instruction, what }), _) => {
            witness.place = Some(instruction.split_whitespace().join(" "));
            (WrongBehaviour::Other(what.to_string()), DiagnosedCause::of_stop(stop))
        }
        _ => (
            WrongBehaviour::Other("does not end, though the IR does".to_owned()),
            DiagnosedCause::of_stop(&Stop::StepLimit),
        ),
    };
    let computing = slice.steps.iter().filter(|step| !step.is_move()).map(|it| it.text.as_str());
    let evidence = match (&exemption, &mismatch.difference) {
        // The value before shrinking depends on all operands, so a second bug would change it.
        (Exemption::ValuesAt(_) | Exemption::StrayStores, _) => {
            computing.chain([first_got.as_str()]).collect()
        }
        (_, Difference::Broken(violation)) => {
            violation.instructions.iter().map(String::as_str).collect()
        }
        _ => Vec::new(),
    };
    let mut assumptions: Vec<_> = mismatch.rests_on.iter().map(ToString::to_string).collect();
    if let Difference::Broken(violation) = &mismatch.difference {
        assumptions.extend(violation.assumption.map(str::to_owned));
    }
    let certainty = match assumptions[..] {
        _ if matches!(cause, Cause::Fault(fault) if fault.is_disputed()) => Certainty::Disputed,
        [] => Certainty::Certain,
        _ => Certainty::Assumed,
    };
    let wrong = WrongValue {
        trace: WitnessTrace::new(slice.steps.iter().map(TraceStep::from)),
        assumptions,
        certainty: Some(certainty),
        fingerprint: Some(WrongValue::fingerprint_of(&cause.to_string(), evidence)),
        ..WrongValue::new(behaviour, witness, Some(cause))
    };
    Ok((wrong, exemption))
}

/// What the code gives for the input of the trial's last run. Of a function, one lane is shown.
pub(super) fn values(trial: &mut Trial, input: &Input) -> Option<Values> {
    let end = trial.emulate(input).ok()?;
    let (outputs, is_kernel) = (trial.interpreter.outputs(), trial.pair.interface.is_kernel());
    let work_item = outputs.iter().map(|output| output.work_item).min();
    let places = Places { pair: trial.pair, input, read: &trial.read, work_item };
    let (mut returned, mut results) = (Vec::new(), Vec::new());
    let own = outputs.iter().filter(|output| is_kernel || Some(output.work_item) == work_item);
    for output in own.take(MAX_VALUES) {
        let value = (output.kind, trial.got(input, &end, output)?);
        match output.place.address() {
            None if let Some(effect) = EffectOutput::of(output, &trial.interpreter) => {
                results.extend(effect.operand.map(|_| (effect.name(), shown(&[value]))));
            }
            None => returned.push(value),
            Some(address) => results.push((places.name(address, output.kind), shown(&[value]))),
        }
    }
    if !returned.is_empty() {
        results.insert(0, ("result".to_owned(), shown(&returned)));
    }
    Some(Values { shown_input: places.shown_input(), results })
}

fn one_line(trial: &Trial, instruction: usize) -> String {
    trial.code.text_of(instruction).split_whitespace().join(" ")
}

fn slice_of(trial: &mut Trial, difference: &Difference, end: Option<&End>) -> DynamicSlice {
    let mut trace = trial.observer.trace.take().unwrap_or_default();
    let observed = match *difference {
        Difference::Value { ref output, .. } => trial.location_in(&mut trace, output, end),
        Difference::StrayStore { address, .. } => vec![Observed::Byte(address)],
        Difference::StrayEffect { .. } | Difference::Stopped(_) | Difference::Broken(_) => {
            Vec::new()
        }
    };
    trace.slice(&observed)
}

/// A result is shown whole. The permitted ones differ from each other in the scalar that is wrong.
fn compare(
    trial: &Trial,
    input: &Input,
    end: &End,
    wrong: (&Output, u128, &[u128]),
    witness: &mut Witness,
) {
    let (output, got, alternatives) = wrong;
    let is_beside = |other: &&Output| match (other.place, output.place) {
        (OutputPlace::Result { lane, .. }, OutputPlace::Result { lane: own, .. }) => lane == own,
        (place, own) => place == own,
    };
    let whole: Vec<_> = trial.interpreter.outputs().iter().filter(is_beside).collect();
    let whole = if whole.is_empty() { vec![output] } else { whole };
    let with = |value: u128, correct: bool| {
        let scalar = |other: &&Output| {
            let own = trial.got(input, end, other).unwrap_or_default();
            let nearest = other
                .permitted
                .examples()
                .first()
                .copied()
                .filter(|_| correct && !other.permitted.admits(own));
            (other.kind, if other.place == output.place { value } else { nearest.unwrap_or(own) })
        };
        shown(&whole.iter().map(scalar).collect_vec())
    };
    let examples = output.permitted.examples().into_iter().chain(alternatives.iter().copied());
    witness.got = with(got, false);
    witness.allowed = examples.unique().map(|value| with(value, true)).collect();
    witness.is_range = matches!(output.permitted, Permitted::Between(_));
}
