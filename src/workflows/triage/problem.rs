//! One failure, in a form that can be tried again on other code and other toolchains.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::FaultSignature;
use super::probe::Probe;
use super::run_line::replay;
use crate::isa::Chip;
use crate::judges::forms::forms_of;
use crate::judges::numeric;
use crate::languages::arguments::ToolArguments;
use crate::languages::assembly::{Code, Listing};
use crate::languages::source::{Source, SourceKind};
use crate::languages::spelling::for_llc;
use crate::model::{
    Cause, Cell, DEFAULT_SAMPLES, Defect, Exit, Outcome, Search, Tally, ToolFailure,
};
use crate::support::text::lossy;
use crate::tools::assemble::refusals;
use crate::tools::blocking::off_workers;
use crate::tools::compile::input_of_passes;
use crate::tools::process::{Invocation, ProcessOutput};
use crate::tools::session::Session;

/// More than usual, so that a witness is not lost when the code around it changes.
const SAMPLES: usize = 8 * DEFAULT_SAMPLES;

/// Only what llvm-reduce works on, a crash or a wrong value, is ever read back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FailureMode {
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
    pub symptom: FailureMode,
    pub function: Option<String>,
    /// With these, llc reads the code from standard input. Empty if the RUN line has no such llc.
    pub llc_arguments: Vec<String>,
    pub is_mir: bool,
    /// If the fault is opt's, the code goes through it first, with these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opt_arguments: Vec<String>,
    #[serde(flatten)]
    pub fault: FaultSignature,
    /// Where the user had to say how to find the witness.
    #[serde(skip)]
    pub search: Search,
    /// The code, without the other functions if it is known which one fails.
    #[serde(skip)]
    pub text: String,
}

impl Problem {
    /// `more_arguments` are for the tool that is at fault.
    pub(super) async fn compile(
        &self,
        session: &Session,
        text: &str,
        more_arguments: &[&str],
    ) -> ProcessOutput {
        let run = async |tool: &Path, own: &[String], more: &[&str], input: &[u8]| {
            let arguments = own.iter().map(String::as_str).chain(more.iter().copied());
            session.run(&Invocation::new(tool, arguments).reading(input)).await
        };
        let llc = &session.toolchain.llc;
        let text = for_llc(text.to_owned(), session.toolchain.spelling(), &self.llc_arguments);
        if self.opt_arguments.is_empty() {
            return run(llc, &self.llc_arguments, more_arguments, text.as_bytes()).await;
        }
        let optimised = match session.toolchain.require("opt") {
            Ok(opt) => run(&opt, &self.opt_arguments, more_arguments, text.as_bytes()).await,
            Err(missing) => ProcessOutput::silent(Exit::NotRun(missing.to_string())),
        };
        match optimised.exit {
            Exit::SUCCESS => {
                let compiled = run(llc, &self.llc_arguments, &[], &optimised.stdout).await;
                ProcessOutput { stderr: [optimised.stderr, compiled.stderr].concat(), ..compiled }
            }
            _ => optimised,
        }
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

    /// Whether it is a wrong value that llc's usual passes make of IR.
    pub fn is_of_llcs_pipeline(&self) -> bool {
        matches!(self.symptom, FailureMode::WrongValue(_))
            && !self.is_mir
            && self.opt_arguments.is_empty()
    }

    /// That of a wrong value.
    pub(super) fn chip(&self) -> Option<Chip> {
        let FailureMode::WrongValue(cell) = &self.symptom else { return None };
        Chip::named(&cell.target.mcpu)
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
        let names = vec![self.function.clone()?];
        Some(self.judge_until(session, (text, output), names, SAMPLES, |_| true).await?.1)
    }

    /// The index of the first of these functions that has this very fault.
    pub(super) async fn first_wrong_among(
        &self,
        session: &Session,
        compiled: (&str, &str),
        names: Vec<String>,
        samples: usize,
    ) -> Option<usize> {
        let fault = self.fault.clone();
        let has_it = move |outcome: &Outcome| fault.among(outcome).is_some();
        Some(self.judge_until(session, compiled, names, samples, has_it).await?.0)
    }

    async fn judge_until(
        &self,
        session: &Session,
        (text, output): (&str, &str),
        names: Vec<String>,
        samples: usize,
        is_wanted: impl Fn(&Outcome) -> bool + Send + 'static,
    ) -> Option<(usize, Outcome)> {
        let FailureMode::WrongValue(cell) = self.symptom.clone() else { return None };
        let module = match self.is_mir {
            true => input_of_passes(session, &self.llc_arguments, text.to_owned()).await,
            false => Source::new(SourceKind::Ir, text.to_owned()),
        };
        let llvm_major = session.llvm_major();
        let listing = Arc::new(Listing::parse(output.to_owned()));
        let code: Vec<_> = names.iter().filter_map(|name| listing.emitted(name)).map(Ok).collect();
        let needs_assembler =
            self.fault.cause == Some(Cause::Defect(Defect::UnsupportedInstruction));
        let refusals =
            refusals(session, &module, &cell, if needs_assembler { &code } else { &[] }).await;
        let mut searches = vec![Search { samples, ..Search::default() }];
        searches.extend((!self.search.covers_default()).then(|| self.search.clone()));
        let flags = self.llc_arguments.clone();
        let judging = off_workers(move |cancellation| {
            let mut judge = numeric::Judge::new(&module, &cell, llvm_major, &flags)
                .refusing(refusals.unwrap_or_default());
            names.iter().enumerate().find_map(|(index, name)| {
                let emitted = listing.emitted(name)?;
                let mut outcomes =
                    searches.iter().map(|it| judge.judge(name, &emitted, &[], it, cancellation));
                let first = outcomes.next()?;
                let outcome = match first.wrong_value() {
                    Some(_) => first,
                    None => outcomes.find(|it| it.wrong_value().is_some()).unwrap_or(first),
                };
                is_wanted(&outcome).then_some((index, outcome))
            })
        });
        judging.await
    }

    pub(super) fn is_this_crash(&self, tool_failure: &ToolFailure) -> bool {
        matches!((tool_failure, &self.symptom),
            (ToolFailure::Crash { signature, .. }, FailureMode::Crash(own)) if signature == own)
    }

    /// Whether a reduction may go on from `text`.
    pub async fn is_kept_by(&self, session: &Session, text: &str) -> bool {
        let (FailureMode::WrongValue(_), Some(function)) = (&self.symptom, &self.function) else {
            return self.probe(session, text, &[]).await == Probe::Bad;
        };
        let (output, names) = (self.output(session, text).await, vec![function.clone()]);
        self.first_wrong_among(session, (text, &output), names, SAMPLES).await.is_some()
    }

    /// Whether `text` shows this same failure.
    pub(super) async fn probe(
        &self,
        session: &Session,
        text: &str,
        more_arguments: &[&str],
    ) -> Probe {
        let mcpu =
            ToolArguments::parse(self.llc_arguments.iter().map(String::as_str)).value("mcpu");
        let chip = mcpu.filter(|mcpu| mcpu.starts_with("gfx"));
        if let Some(lack) = chip.and_then(|chip| session.toolchain.lack_of_chip(chip)) {
            return Probe::NotApplicable(lack.to_string());
        }
        if let FailureMode::RunLine { file, number, .. } = &self.symptom {
            return match more_arguments {
                [] => replay(session, file, *number).await.0,
                _ => Probe::NotApplicable("the check lines are for one set of flags".to_owned()),
            };
        }
        match self.compile(session, text, more_arguments).await.into_text("llc") {
            Err(tool_failure) if self.is_this_crash(&tool_failure) => Probe::Bad,
            Err(other) => Probe::NotApplicable(Outcome::Broken(other).headline()),
            Ok(output) => self.probe_code(session, text, &output).await.unwrap_or_else(|| {
                Probe::NotApplicable("the function's forms cannot be compared".to_owned())
            }),
        }
    }

    async fn probe_code(&self, session: &Session, text: &str, output: &str) -> Option<Probe> {
        Some(match &self.symptom {
            FailureMode::Crash(_) => Probe::Good,
            FailureMode::WrongValue(_) => match self.judge_values(session, text, output).await? {
                Outcome::NumericPass(_) => Probe::Good,
                Outcome::Fail(_) => Probe::Bad,
                undecided => Probe::NotApplicable(undecided.headline()),
            },
            FailureMode::WrongForms(found) => {
                if forms_of(&self.code_in(output)?).tally() == *found {
                    Probe::Bad
                } else {
                    Probe::Good
                }
            }
            FailureMode::WrongFlags(_) | FailureMode::RunLine { .. } => return None,
        })
    }
}
