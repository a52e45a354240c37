//! The numeric check's evidence for a failure: its causes, each with a witness.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::numeric::labelled;
use super::{Bits, Cause, Defect, HostLaunch, Recording, Replay, ShownInput, WitnessTrace};
use crate::isa::{Class, Mnemonic, Row};
use crate::support::text::{abridged, short_digest, static_regex};

const VALUES_NAMED: usize = 6;

/// The code does something that the IR does not permit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WrongValue {
    pub behaviour: WrongBehaviour,
    pub witness: Witness,
    pub trace: WitnessTrace,
    /// Unconfirmed hardware facts. Without any one of them, the value would be permitted.
    pub assumptions: Vec<String>,
    pub cause: Option<Cause>,
    /// This and the cause are missing only from results that an earlier release stored.
    pub certainty: Option<Certainty>,
    /// It stays the same for as long as the failure does, while the code around it changes.
    pub fingerprint: Option<String>,
    /// The known deviation of which it has all the signs. It is a failure even so.
    pub looks_like: Option<SimilarDeviation>,
    /// The function's further failures. These have no others of their own.
    pub others: Vec<WrongValue>,
}

/// How sure it is that the code is wrong, from the most to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Certainty {
    #[default]
    Certain,
    /// It rests on an unconfirmed hardware fact.
    Assumed,
    /// It breaks the letter of a rule that LLVM's maintainers contest.
    Disputed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SimilarDeviation {
    pub id: String,
    pub reason: String,
}

impl fmt::Display for SimilarDeviation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "This looks like the known deviation `{}`. {}", self.id, self.reason)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum WrongBehaviour {
    #[error("computes a value that the IR does not permit")]
    Value,
    #[error("does not store what the IR stores")]
    MissingStore,
    #[error("stores where the IR does not")]
    StrayStore,
    /// Such as a trap, as a sentence about the code.
    #[error("{0}")]
    Other(String),
}

impl WrongValue {
    pub fn new(behaviour: WrongBehaviour, witness: Witness, cause: Option<Cause>) -> Self {
        Self {
            behaviour,
            witness,
            trace: WitnessTrace::default(),
            assumptions: Vec::new(),
            cause,
            certainty: None,
            fingerprint: None,
            looks_like: None,
            others: Vec::new(),
        }
    }

    /// What is wrong with the code whatever its input.
    pub fn of_any_input(defect: Defect, description: String) -> Self {
        let cause = Cause::Defect(defect);
        let witness = Witness { reproduction: Reproduction::Search, ..Witness::default() };
        Self {
            certainty: Some(Certainty::Certain),
            fingerprint: Some(Self::fingerprint_of(&cause.to_string(), [description.as_str()])),
            ..Self::new(WrongBehaviour::Other(description), witness, Some(cause))
        }
    }

    /// The order of the `evidence` does not count, and nor do its registers and labels.
    pub fn fingerprint_of<'e>(cause: &str, evidence: impl IntoIterator<Item = &'e str>) -> String {
        let numbered = static_regex!(r"\b([vsa])(?:\d+|\[[\d:]+\])|(BB)\d+_\d+|\s");
        let lines = evidence.into_iter().map(|line| numbered.replace_all(line, "$1$2"));
        short_digest(
            lines.collect::<BTreeSet<_>>().iter().fold(cause.to_owned(), |all, it| all + it),
        )
    }

    /// One failure with all these causes, of which the most certain come first.
    pub fn of_causes(mut causes: Vec<Self>) -> Option<Self> {
        debug_assert!(causes.iter().all(|cause| cause.others.is_empty()), "causes do not nest");
        causes.sort_by_key(|cause| cause.certainty);
        let mut causes = causes.into_iter();
        causes.next().map(|first| Self { others: causes.collect(), ..first })
    }

    /// Itself, and then the others.
    pub fn causes(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.others)
    }

    /// Without the others.
    pub fn alone(&self) -> Self {
        Self { others: Vec::new(), ..self.clone() }
    }

    pub fn cause_name(&self) -> String {
        self.cause.as_ref().map(Cause::to_string).unwrap_or_default()
    }

    /// A reviewer knows of it already: it looks like a known deviation, or it is only disputed.
    pub fn is_accounted_for(&self) -> bool {
        self.looks_like.is_some() || self.certainty == Some(Certainty::Disputed)
    }

    /// If no more is known of the cause: the last instruction on the way to the value that
    /// computes, rather than moves or packs. One bug usually shows for several types, so those are
    /// left out.
    pub fn last_instruction(&self) -> Option<String> {
        self.cause.as_ref()?.operation()?;
        let last = |test: fn(Class) -> bool| self.trace.mnemonics().rfind(|it| test(it.class()));
        let found = last(|it| !it.only_moves() && !it.only_arranges())
            .or_else(|| last(|it| !it.only_moves()))
            .or_else(|| last(|_| true));
        found.as_ref().map(Mnemonic::without_types)
    }

    /// The cause, named after that instruction if it names any operation.
    pub fn cause_by_last_instruction(&self) -> Option<Cause> {
        self.stable_cause().cloned().or_else(|| Some(Cause::Unexplained(self.last_instruction())))
    }

    /// `None` where it only names an operation, which changes as the code does.
    pub fn stable_cause(&self) -> Option<&Cause> {
        self.cause.as_ref().filter(|cause| cause.operation().is_none())
    }

    /// The mnemonics of the vector multiply-adds that ran: the likely culprits.
    pub fn multiply_adds(&self) -> BTreeSet<String> {
        let is_vector = |row: &Row| row.alu().is_some_and(|operation| !operation.is_scalar);
        let found = self.trace.mnemonics().filter(|mnemonic| {
            matches!(mnemonic.class(), Class::MultiplyAdd(_))
                && mnemonic.any_row().is_some_and(is_vector)
        });
        found.map(|mnemonic| mnemonic.to_string()).collect()
    }
}

impl fmt::Display for WrongValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Witness { shown_input, place, got, allowed, .. } = &self.witness;
        let lines = [
            ("at", place.clone().unwrap_or_default()),
            ("got", got.to_string()),
            (
                "permitted",
                match &allowed[..] {
                    [low, high] if self.witness.is_range => format!("from {low} to {high}"),
                    _ => abridged(allowed, VALUES_NAMED),
                },
            ),
            ("from", self.witness.origin.clone().unwrap_or_default()),
        ];
        write!(f, "{}", self.behaviour)?;
        labelled(f, shown_input.lines().into_iter().chain(lines))?;
        for assumption in &self.assumptions {
            write!(f, "\nthis rests on an assumed hardware fact: {assumption}")?;
        }
        if self.certainty == Some(Certainty::Disputed) {
            write!(
                f,
                "\nthis rests on a disputed rule: that a mode which flushes inputs must do so"
            )?;
        }
        self.looks_like.iter().try_for_each(|similar| write!(f, "\n{similar}"))?;
        self.others
            .iter()
            .try_for_each(|it| write!(f, "\nA further cause, {}: it {it}", it.cause_name()))
    }
}

/// Inputs on which the code is wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub shown_input: ShownInput,
    /// Where the first difference is, and whose it is, unless it is simply the result.
    pub place: Option<String>,
    /// The instruction or the line of IR at which a value of no known cause first went wrong.
    pub origin: Option<String>,
    /// Empty if the code gave no value.
    pub got: Bits,
    pub allowed: Vec<Bits>,
    /// `allowed` holds two ends, and all between them is permitted too.
    pub is_range: bool,
    pub reproduction: Reproduction,
    /// For a kernel whose wrong value a host program could bring about. Results do not hold it.
    pub host_launch: Option<HostLaunch>,
}

/// How the failure is brought about again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Reproduction {
    /// By `--inputs`.
    #[default]
    Arguments,
    /// By `--replay`.
    Launch(Recording),
    /// Only by the same search, since no input matters or the launch is too large to write down.
    Search,
}

impl Witness {
    pub fn replay(&self) -> Option<Replay> {
        match &self.reproduction {
            Reproduction::Launch(recording) => Some(Replay::Launch(recording.clone())),
            Reproduction::Search => None,
            Reproduction::Arguments => {
                let literals = self.shown_input.inputs.iter().map(|(_, it)| it.hex.parse().ok());
                literals.collect::<Option<_>>().map(Replay::Arguments)
            }
        }
    }

    pub fn allowed_in_hex(&self) -> Vec<String> {
        self.allowed.iter().map(|value| value.hex.clone()).collect()
    }
}
