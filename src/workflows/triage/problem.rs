//! One failure, in a form that can be tried again on other code and other toolchains.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::run_line::replay;
use std::sync::Arc;

use crate::judges::forms::forms_of;
use crate::judges::numeric;
use crate::languages::arguments::Arguments;
use crate::languages::assembly::{Code, Listing};
use crate::languages::source::{Source, SourceKind};
use crate::model::{Breakdown, Cell, DEFAULT_SAMPLES, Outcome, Search, Tally};
use crate::support::text::lossy;
use crate::tools::assemble::refusals;
use crate::tools::blocking::off_workers;
use crate::tools::process::{Invocation, Output};
use crate::tools::session::Session;

/// More than usual, so that a witness is not lost when the code around it changes.
const SAMPLES: usize = 8 * DEFAULT_SAMPLES;

/// Only what llvm-reduce works on, a crash or a wrong value, is ever read back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Symptom {
    /// llc dies, with this signature.
    Crash(String),
    WrongValue(Cell),
    /// The forms that were found.
    #[serde(rename = "wrong_shape", skip_deserializing)]
    WrongForms(Tally),
    /// The fast-math flags that were found.
    #[serde(rename = "wrong_shape", skip_deserializing)]
    WrongFlags(String),
    /// The RUN line of this number fails, although llc succeeds.
    RunLine {
        file: PathBuf,
        number: usize,
        #[serde(skip)]
        test: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub symptom: Symptom,
    pub function: Option<String>,
    /// With these, llc reads the code from standard input. Empty if the RUN line has no such llc.
    pub llc_arguments: Vec<String>,
    pub is_mir: bool,
    /// The multiply-add instructions in the witness's trace.
    pub suspects: BTreeSet<String>,
    /// The code, without the other functions if it is known which one fails.
    #[serde(skip)]
    pub text: String,
}

/// Whether some code and toolchain show the problem, in the words of `git bisect`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Probe {
    #[strum(to_string = "good")]
    Good,
    #[strum(to_string = "bad")]
    Bad,
    #[strum(to_string = "not applicable: {0}")]
    NotApplicable(String),
}

impl Problem {
    pub(super) async fn compile(
        &self,
        session: &Session,
        text: &str,
        more_arguments: &[&str],
    ) -> Output {
        let arguments =
            self.llc_arguments.iter().map(String::as_str).chain(more_arguments.iter().copied());
        session.run(&Invocation::new(&session.toolchain.llc, arguments).reading(text)).await
    }

    /// The assembly or, if llc fails, its diagnostics.
    pub(super) async fn output(&self, session: &Session, text: &str) -> String {
        if self.llc_arguments.is_empty() {
            return String::new();
        }
        let output = self.compile(session, text, &[]).await;
        let diagnostics = lossy(&output.stderr);
        output.into_text("llc").unwrap_or(diagnostics)
    }

    pub fn code_in(&self, output: &str) -> Option<Code> {
        Listing::parse(output.to_owned()).function(self.function.as_ref()?).cloned()
    }

    /// `None` unless the symptom is a wrong value and `output` has the function.
    pub(super) async fn judge_values(
        &self,
        session: &Session,
        text: &str,
        output: &str,
    ) -> Option<Outcome> {
        let Symptom::WrongValue(cell) = self.symptom.clone() else { return None };
        let (function, llvm_major) = (self.function.clone()?, session.llvm_major());
        let module = Source::new(SourceKind::Ir, text.to_owned());
        let emitted = Arc::new(Listing::parse(output.to_owned())).emitted(&function)?;
        let refusals = refusals(session, &module, &cell, &[Ok(emitted.clone())]).await;
        let judging = off_workers(move |cancellation| {
            let search = Search { samples: SAMPLES, ..Search::default() };
            let mut judge = numeric::Judge::new(&module, &cell, llvm_major)
                .refusing(refusals.unwrap_or_default());
            judge.judge(&function, &emitted, &[], &search, cancellation)
        });
        Some(judging.await)
    }

    /// Any witness is not enough for a reduction, which would slide to whichever bug is smallest.
    pub async fn is_kept_by(&self, session: &Session, text: &str) -> bool {
        let has_suspect =
            |output: String| self.suspects.iter().any(|suspect| output.contains(suspect));
        self.probe(session, text, &[]).await == Probe::Bad
            && (self.suspects.is_empty() || has_suspect(self.output(session, text).await))
    }

    /// Whether `text` shows this same failure.
    pub(super) async fn probe(
        &self,
        session: &Session,
        text: &str,
        more_arguments: &[&str],
    ) -> Probe {
        let mcpu = Arguments::parse(self.llc_arguments.iter().map(String::as_str)).value("mcpu");
        let chip = mcpu.filter(|mcpu| mcpu.starts_with("gfx"));
        if let Some(lack) = chip.and_then(|chip| session.toolchain.lack_of_chip(chip)) {
            return Probe::NotApplicable(lack.to_string());
        }
        if let Symptom::RunLine { file, number, .. } = &self.symptom {
            return match more_arguments {
                [] => replay(session, file, *number).await.0,
                _ => Probe::NotApplicable("the check lines are for one set of flags".to_owned()),
            };
        }
        match (self.compile(session, text, more_arguments).await.into_text("llc"), &self.symptom) {
            (Err(Breakdown::Crash { signature, .. }), Symptom::Crash(own)) if signature == *own => {
                Probe::Bad
            }
            (Err(other), _) => Probe::NotApplicable(Outcome::Broken(other).headline()),
            (Ok(output), _) => self.probe_code(session, text, &output).await.unwrap_or_else(|| {
                Probe::NotApplicable("the function's forms cannot be compared".to_owned())
            }),
        }
    }

    async fn probe_code(&self, session: &Session, text: &str, output: &str) -> Option<Probe> {
        Some(match &self.symptom {
            Symptom::Crash(_) => Probe::Good,
            Symptom::WrongValue(_) => match self.judge_values(session, text, output).await? {
                Outcome::NumericPass(_) => Probe::Good,
                Outcome::Fail(_) => Probe::Bad,
                undecided => Probe::NotApplicable(undecided.headline()),
            },
            Symptom::WrongForms(found) => {
                if forms_of(&self.code_in(output)?).tally() == *found {
                    Probe::Bad
                } else {
                    Probe::Good
                }
            }
            Symptom::WrongFlags(_) | Symptom::RunLine { .. } => return None,
        })
    }
}
