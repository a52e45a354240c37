//! Counts what the inputs have shown, and says what that is worth if none was wrong.

use std::collections::BTreeMap;

use super::coverage::Covered;
use super::intent::{on_purpose, update_of_unset_memory, without_defined_result};
use crate::judges::numeric::input::Input;
use crate::judges::numeric::launch::Suspects;
use crate::judges::numeric::trial::{Finding, Trial};
use crate::model::{Basis, Coverage, NumericPass, Outcome, Values};
use crate::semantics::interpreter::{DiscardKind, Permitted};

/// Fewer useful inputs than this say too little, unless no more were asked for.
pub(in crate::judges::numeric) const ENOUGH_USEFUL: usize = 4;

/// Only samples can leave a gap. One input is all that was asked about, and all inputs leave out
/// only what cannot happen.
#[derive(Clone, Copy)]
pub(super) enum SearchExtent {
    OneInput,
    AllInputs,
    Samples(usize),
}

#[derive(Default)]
pub(super) struct InputCounts {
    pub tried: usize,
    /// Those for which the IR fixes something about a result.
    pub constraining: usize,
    /// Those for which the IR returns and stores nothing, so that the code must not either.
    silent: usize,
    /// Those whose results may all be anything.
    unconstrained: usize,
    discarded: BTreeMap<DiscardKind, usize>,
    undecided: usize,
    pub covered: Covered,
    has_bounds: bool,
    wrote_local_variable: bool,
    /// Of the first useful input, if the user wants to see them.
    pub values: Option<Box<Values>>,
    pub suspects: Suspects,
}

impl InputCounts {
    pub fn absorb(&mut self, other: Self) {
        self.tried += other.tried;
        self.constraining += other.constraining;
        self.silent += other.silent;
        self.unconstrained += other.unconstrained;
        self.undecided += other.undecided;
        self.covered.absorb(other.covered);
        self.suspects.absorb(other.suspects);
        self.has_bounds |= other.has_bounds;
        self.wrote_local_variable |= other.wrote_local_variable;
        self.values = self.values.take().or(other.values);
        for (reason, count) in other.discarded {
            *self.discarded.entry(reason).or_default() += count;
        }
    }

    /// `lanes_are_inputs` unless a whole call counts as one. Gives how many were useful.
    pub fn count(
        &mut self,
        trial: &Trial,
        input: &Input,
        finding: &Finding,
        lanes_are_inputs: bool,
    ) -> usize {
        let count = if lanes_are_inputs { input.lanes() } else { 1 };
        self.tried += count;
        for &(reason, lanes) in trial.dropped.iter().filter(|_| lanes_are_inputs) {
            self.tried += lanes;
            *self.discarded.entry(reason).or_default() += lanes;
        }
        if matches!(finding, Finding::Agreed | Finding::Wrong(_)) {
            self.covered.add(&trial.interpreter, input);
        }
        let outputs = trial.interpreter.outputs();
        match finding {
            Finding::Discarded(reason) => *self.discarded.entry(*reason).or_default() += count,
            Finding::Undecided => self.undecided += 1,
            _ if outputs.is_empty() => {
                self.silent += count;
                self.wrote_local_variable |= trial.interpreter.wrote_local_variable();
            }
            Finding::Agreed | Finding::Wrong(_) => {
                let fixed =
                    outputs.iter().filter(|it| !matches!(it.permitted, Permitted::Anything));
                // Several inputs are the lanes of one wave.
                let lanes = fixed.fold(0_u64, |lanes, output| lanes | 1 << (output.work_item % 64));
                let useful = count.min(lanes.count_ones() as usize);
                self.constraining += useful;
                self.unconstrained += count - useful;
                self.has_bounds |= trial.interpreter.has_bounds();
                return useful;
            }
        }
        0
    }

    pub fn discards_for(&self, reason: DiscardKind) -> usize {
        self.discarded.get(&reason).copied().unwrap_or(0)
    }

    /// Every path was taken, and none returns or stores anything.
    pub fn is_without_results(&self, trial: &Trial) -> bool {
        self.silent > 0
            && self.constraining + self.unconstrained == 0
            && !self.wrote_local_variable
            && self.covered.has_entered_all(&trial.pair.program.outline)
    }

    pub fn outcome(&self, trial: &Trial, extent: SearchExtent) -> Outcome {
        debug_assert!(
            self.constraining
                + self.silent
                + self.unconstrained
                + self.discarded.values().sum::<usize>()
                <= self.tried,
            "no input is counted twice"
        );
        if self.undecided > 0 {
            let reason =
                "the code differs from the legal executions that were tried, and there are more";
            return Outcome::Unverified(reason.to_owned());
        }
        let has_results = !self.is_without_results(trial);
        let needed = match extent {
            SearchExtent::OneInput | SearchExtent::AllInputs => 1,
            SearchExtent::Samples(samples) => ENOUGH_USEFUL.min(samples),
        };
        if needed > if has_results { self.constraining } else { self.silent } {
            return Outcome::Unverified(self.reason_for_few(trial));
        }
        let is_sampled = matches!(extent, SearchExtent::Samples(_));
        if is_sampled && has_results && self.covered.outputs_compared == 0 {
            let reason = "no input tried gives a result that a wrong one would miss";
            return Outcome::Unverified(reason.to_owned());
        }
        let useful = self.constraining + self.silent;
        Outcome::NumericPass(Box::new(NumericPass {
            samples: self.tried,
            basis: Some(match (self.has_bounds, extent) {
                (true, _) => Basis::Bounded,
                (false, SearchExtent::AllInputs) => Basis::Exhaustive,
                (false, _) => Basis::Sampled,
            }),
            coverage: Some(Coverage {
                instructions_executed: trial.observer.executed_count(),
                instructions_present: trial.code.instruction_count(),
                inputs_useful: useful,
                inputs_discarded: self.tried - useful,
                outputs_compared: Some(self.covered.outputs_compared),
                outputs_unconstrained: Some(self.covered.outputs_unconstrained),
            }),
            gaps: if is_sampled {
                self.covered.gaps(trial.pair, &trial.observer)
            } else {
                Vec::new()
            },
            assumptions: trial.observer.assumptions.iter().map(|it| it.to_string()).collect(),
            has_results,
            values: self.values.clone(),
        }))
    }

    fn reason_for_few(&self, trial: &Trial) -> String {
        let every = if self.constraining == 0 { "every" } else { "nearly every" };
        let commonest = self.discarded.iter().max_by_key(|&(_, count)| count);
        let commonest = commonest.filter(|&(_, &count)| count > self.unconstrained + self.silent);
        if self.constraining == 0
            && (commonest.is_some() || self.unconstrained > 0)
            && let Some(reason) = on_purpose(trial.pair, commonest.map(|it| *it.0))
        {
            return reason;
        }
        if let Some(reason) = without_defined_result(trial.pair).filter(|_| self.constraining == 0)
        {
            return reason;
        }
        match commonest {
            Some((reason, _)) => format!("{every} input tried leads to {reason}"),
            None if self.unconstrained > 0 => {
                format!("the IR permits any result for {every} input tried")
            }
            None if self.wrote_local_variable => {
                let reason = || "it writes only its own variables in local memory".to_owned();
                update_of_unset_memory(trial.pair).unwrap_or_else(reason)
            }
            None => "no input tried leads to a result or a store".to_owned(),
        }
    }
}
