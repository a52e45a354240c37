//! Describes the input on which the two sides differ, and how the output came to its value.

use itertools::Itertools;

use super::comparison::{CaseResult, MachineComparison, STEP_LIMITS};
use super::side::{MachineCase, ResultPlace, RunDemands};
use crate::judges::numeric::trial::shown;
use crate::model::{
    Cause, Certainty, Reproduction, ShownInput, TraceStep, Witness, WitnessTrace, WrongBehaviour,
    WrongValue,
};
use crate::semantics::emulator::{Observed, Trace};
use crate::semantics::interpreter::Kind;

impl MachineComparison<'_> {
    /// The evidence is a place, with what the output and the input of the passes have there.
    pub(super) fn wrong(
        &mut self,
        case: &MachineCase,
        behaviour: WrongBehaviour,
        cause: Cause,
        evidence: Option<(ResultPlace, Option<[u32; 2]>)>,
    ) -> CaseResult {
        let word = |bits: u32| shown(&[(Kind::Int(32), bits.into())]);
        let first = case.wave.exec.trailing_zeros() as usize;
        let (lane, place, observed) = match evidence.map(|(place, _)| place) {
            Some(ResultPlace::Word { output, word, lane }) => {
                let observed = Observed::Register {
                    work_item: lane as u32,
                    register: self.target.outputs[output][word],
                };
                (
                    lane,
                    Some(format!("word {word} of {}", self.outputs[output].name)),
                    Some(observed),
                )
            }
            Some(ResultPlace::Byte(address)) => {
                (first, Some(format!("[{address}]")), Some(Observed::Byte(address)))
            }
            Some(ResultPlace::Effect { lane, turn, word, .. }) => {
                let what = if word == 0 { "the kind".to_owned() } else { format!("word {word}") };
                (lane, Some(format!("{what} of the effect in turn {turn}")), None)
            }
            None => (first, None, None),
        };
        let inputs = case
            .names
            .iter()
            .zip(&case.arguments)
            .map(|(name, it)| (name.to_string(), word(it.lanes[lane])));
        let launch = Some(format!("lane {lane}, with exec {:#x}", case.wave.exec));
        let values = evidence.and_then(|(_, values)| values);
        let witness = Witness {
            shown_input: ShownInput {
                inputs: inputs.take(32).collect(),
                launch,
                ..ShownInput::default()
            },
            place,
            got: values.map(|[got, _]| word(got)).unwrap_or_default(),
            allowed: Vec::from_iter(values.map(|[_, expected]| word(expected))),
            reproduction: Reproduction::Search,
            ..Witness::default()
        };
        self.target.observer.trace = Some(Trace::sliceable());
        let _same_as_before =
            self.target.run(case, case.memory_seed, STEP_LIMITS[0], RunDemands::default());
        let slice =
            self.target.observer.trace.take().unwrap_or_default().slice(observed.as_slice());
        let assumptions =
            self.target.observer.assumptions.iter().map(|it| it.to_string()).collect_vec();
        CaseResult::Wrong(Box::new(WrongValue {
            trace: WitnessTrace::new(slice.steps.iter().map(TraceStep::from)),
            certainty: Some(if assumptions.is_empty() {
                Certainty::Certain
            } else {
                Certainty::Assumed
            }),
            fingerprint: Some(WrongValue::fingerprint_of(
                &cause.to_string(),
                slice.steps.iter().map(|it| it.text.as_str()),
            )),
            assumptions,
            ..WrongValue::new(behaviour, witness, Some(cause))
        }))
    }
}
