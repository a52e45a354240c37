//! What makes a wrong value the same one, while the code around it shrinks.
//!
//! Any witness is not enough for a reduction, which would slide to whichever bug is smallest.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::isa::Mnemonic;
use crate::languages::assembly::mnemonics;
use crate::model::{Cause, Outcome, WrongValue};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FaultSignature {
    /// The multiply-add instructions in the witness's trace.
    pub suspects: BTreeSet<String>,
    /// `None` where the cause only names an operation, which changes as the code does.
    pub cause: Option<Cause>,
    #[serde(default)]
    assumptions: Vec<String>,
    /// The code that failed, for its mnemonics.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    mnemonics: BTreeSet<String>,
}

impl FaultSignature {
    pub(in crate::workflows) fn new(wrong: &WrongValue, assembly: &str) -> Self {
        Self {
            suspects: wrong.multiply_adds(),
            cause: wrong.stable_cause().cloned(),
            assumptions: wrong.assumptions.clone(),
            mnemonics: mnemonics(assembly).map(|it| it.without_unit()).collect(),
        }
    }

    /// The one of the outcome's causes that it is.
    pub(super) fn among<'o>(&self, outcome: &'o Outcome) -> Option<&'o WrongValue> {
        outcome.wrong_value()?.causes().find(|wrong| self.is(wrong))
    }

    fn is(&self, wrong: &WrongValue) -> bool {
        // A kernel's scalar instruction may become the vector one of a function.
        let was_there = |name: &str| {
            let mnemonic = Mnemonic::of_line(name);
            self.mnemonics.iter().any(|own| mnemonic.abbreviates(own))
        };
        let is_of_cause = match &self.cause {
            Some(_) => {
                let suspects = wrong.multiply_adds();
                wrong.cause == self.cause
                    && (self.suspects.is_empty() || !suspects.is_disjoint(&self.suspects))
            }
            None => {
                !matches!(wrong.cause, Some(Cause::Rule(_)))
                    && wrong.last_instruction().is_none_or(|it| was_there(&it))
            }
        };
        is_of_cause && wrong.assumptions.iter().all(|it| self.assumptions.contains(it))
    }
}
