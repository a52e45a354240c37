//! One failure, in a form that can be tried again on other code and other toolchains.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::run_line::{LoneCompile, replay};
use crate::judges::forms::forms_of;
use crate::judges::numeric;
use crate::judges::numeric::{Search, Verdict};
use crate::languages::assembly::{Code, split_functions};
use crate::languages::source::{Source, SourceKind};
use crate::model::results::{Check, CheckResult, Status};
use crate::model::{Cell, Denormal, Selector, Target, flag_value};
use crate::support::error::Error;
use crate::support::files::read_text;
use crate::support::text::{lossy, static_regex};
use crate::tools::{Invocation, Output, Session, ToolFailure};
use crate::workflows::run::Context;
use crate::workflows::run::compile::Compilation;
use crate::workflows::run::discover::Inputs;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Symptom {
    /// llc dies, with a message that comes to this once names and numbers are left out.
    Crash(String),
    WrongValue {
        mcpu: String,
        denormal: Denormal,
        selector: Selector,
    },
    /// The forms that were found.
    WrongShape(String),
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
    /// With these, llc reads the code from its standard input. Empty if the RUN line has no such llc.
    pub llc_arguments: Vec<String>,
    pub is_mir: bool,
    /// The multiply-add instructions in the witness's trace.
    pub suspects: BTreeSet<String>,
    /// The code, without the other functions if it is known which one fails.
    #[serde(skip)]
    pub text: String,
}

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

/// A crash message without what changes from one function or reduction to the next.
pub(crate) fn crash_signature(message: &str) -> String {
    let reason = message.lines().next().unwrap_or_default();
    let reason = reason.split_once(": ").map_or(reason, |(_, reason)| reason);
    let incidental = static_regex!(
        r"\(in function:? .*|in function \S+ .*\):|%[0-9]+\S*|%ir\.\S+|\bt[0-9]+\b|0x[0-9a-f]+|<stdin>:[0-9:]+"
    );
    crate::support::text::join(incidental.replace_all(reason, "").split_whitespace(), " ")
}

pub(super) fn multiply_adds_in(trace: &[String]) -> BTreeSet<String> {
    let mnemonics = trace
        .iter()
        .filter_map(|line| static_regex!(r"v_(pk_)?(fma|ma[cd])\w*?_f[0-9]+").find(line));
    mnemonics.map(|mnemonic| mnemonic.as_str().to_owned()).collect()
}

/// Picks the failure to examine: the worst, and of those one that rests on no assumption.
pub(crate) async fn find(
    context: &Context,
    inputs: &Inputs,
    path: &Path,
    results: &[CheckResult],
) -> Result<Option<(Problem, CheckResult)>, Error> {
    let is_candidate = |result: &&CheckResult| {
        matches!(result.status, Status::Fail | Status::Crash | Status::Known)
            && result.check != Check::Golden
            && !result.is_refusal()
    };
    let is_certain = |result: &CheckResult| {
        !result.message.as_ref().is_some_and(|message| message.contains("rests on an assumed"))
    };
    let Some(failure) = results
        .iter()
        .rev()
        .filter(is_candidate)
        .max_by_key(|result| (result.status, is_certain(result)))
    else {
        return Ok(None);
    };
    let kind = SourceKind::of_file(&path.to_string_lossy()).unwrap_or(SourceKind::Ir);
    let source = Source::new(kind, read_text(path)?);
    let message = failure.message.as_deref().unwrap_or_default();
    let crash = message.starts_with("llc ").then(|| Symptom::Crash(crash_signature(message)));
    let cell = failure.target.as_deref().zip(failure.denormal).zip(failure.isel).map(
        |((name, denormal), selector)| Cell {
            target: context
                .targets
                .find(name)
                .cloned()
                .unwrap_or_else(|| Arc::new(Target::without_facts(name))),
            denormal,
            selector,
        },
    );
    let (symptom, llc_arguments, text) = match (failure.run_line, cell) {
        (None, Some(cell)) => {
            let extra_arguments =
                inputs.suites.first().map_or(&[][..], |chosen| &chosen.suite.llc_arguments);
            let arguments = Compilation {
                session: &context.session,
                source: &source,
                cell: &cell,
                extra_arguments,
            }
            .arguments();
            let kept: Vec<_> = source
                .functions
                .iter()
                .position(|function| Some(&function.name) == failure.function.as_ref())
                .into_iter()
                .collect();
            let symptom = crash.unwrap_or_else(|| {
                match (
                    failure.check,
                    message.lines().next().and_then(|line| line.split_once("found ")),
                ) {
                    (Check::Shape, Some((_, found))) => Symptom::WrongShape(found.to_owned()),
                    _ => Symptom::WrongValue {
                        mcpu: cell.target.mcpu.clone(),
                        denormal: cell.denormal,
                        selector: cell.selector,
                    },
                }
            });
            (symptom, arguments, source.text_for(&cell, &kept))
        }
        (number, _) => {
            let number = number.unwrap_or(1);
            let mismatch =
                || Symptom::RunLine { file: path.to_owned(), number, test: source.text.clone() };
            match replay(&context.session, path, number).await.1 {
                Some(LoneCompile { arguments, input }) => {
                    (crash.unwrap_or_else(mismatch), arguments, input)
                }
                None => (mismatch(), Vec::new(), source.text.clone()),
            }
        }
    };
    Ok(Some((
        Problem {
            symptom,
            function: failure.function.clone(),
            llc_arguments,
            is_mir: kind == SourceKind::Mir,
            suspects: multiply_adds_in(failure.trace.as_deref().unwrap_or_default()),
            text,
        },
        failure.clone(),
    )))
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

    pub(super) async fn output(&self, session: &Session, text: &str) -> String {
        if self.llc_arguments.is_empty() {
            return String::new();
        }
        let output = self.compile(session, text, &[]).await;
        let diagnostics = lossy(&output.stderr);
        output.into_text("llc").unwrap_or(diagnostics)
    }

    pub fn code_in(&self, output: &str) -> Option<Code> {
        split_functions(output).into_iter().find(|code| Some(&code.name) == self.function.as_ref())
    }

    pub(super) fn numeric_verdict(
        &self,
        session: &Session,
        text: &str,
        output: &str,
    ) -> Option<Verdict> {
        let Symptom::WrongValue { mcpu, denormal, selector } = &self.symptom else { return None };
        let cell = Cell {
            target: Arc::new(Target::without_facts(mcpu)),
            denormal: *denormal,
            selector: *selector,
        };
        let (source, code) = (Source::new(SourceKind::Ir, text.to_owned()), self.code_in(output)?);
        let function =
            source.functions.iter().find(|function| function.name == code.name)?.ir.as_ref()?;
        let subject = numeric::Subject {
            function,
            assembly: &code.body,
            cell: &cell,
            llvm_major: session.llvm_major(),
        };
        Some(numeric::verify(
            &subject,
            &Search { samples: 8 * numeric::DEFAULT_SAMPLES, ..Search::default() },
            &[],
        ))
    }

    /// Any witness is not enough for a reduction, which would slide to whichever bug is smallest.
    pub async fn is_kept_by(&self, session: &Session, text: &str) -> bool {
        let has_suspect =
            |output: String| self.suspects.iter().any(|suspect| output.contains(suspect));
        self.probe(session, text, &[]).await == Probe::Bad
            && (self.suspects.is_empty() || has_suspect(self.output(session, text).await))
    }

    /// Whether `text` shows this same failure.
    pub async fn probe(&self, session: &Session, text: &str, more_arguments: &[&str]) -> Probe {
        let arguments: Vec<_> = self.llc_arguments.iter().map(String::as_str).collect();
        if let Some(lack) = flag_value(&arguments, "mcpu")
            .filter(|mcpu| mcpu.starts_with("gfx"))
            .and_then(|mcpu| session.toolchain.lack_of_chip(mcpu))
        {
            return Probe::NotApplicable(lack);
        }
        if let Symptom::RunLine { file, number, .. } = &self.symptom {
            return if more_arguments.is_empty() {
                replay(session, file, *number).await.0
            } else {
                Probe::NotApplicable("the check lines are for one set of flags".to_owned())
            };
        }
        let output = match (
            self.compile(session, text, more_arguments).await.into_text("llc"),
            &self.symptom,
        ) {
            (Err(failure), Symptom::Crash(signature))
                if crash_signature(&failure.message) == *signature =>
            {
                return Probe::Bad;
            }
            (Err(ToolFailure { message, .. }), _) => {
                return Probe::NotApplicable(message.lines().next().unwrap_or_default().to_owned());
            }
            (Ok(output), _) => output,
        };
        match (&self.symptom, self.numeric_verdict(session, text, &output), self.code_in(&output)) {
            (Symptom::Crash(_), ..) | (_, Some(Verdict::Pass(_)), _) => Probe::Good,
            (_, Some(Verdict::Fail(_)), _) => Probe::Bad,
            (_, Some(Verdict::Unverified(reason)), _) => Probe::NotApplicable(reason),
            (Symptom::WrongShape(found), _, Some(code))
                if forms_of(&code).tally().to_string() == *found =>
            {
                Probe::Bad
            }
            (Symptom::WrongShape(found), _, Some(_)) if !found.starts_with('[') => Probe::Good,
            _ => Probe::NotApplicable("the function's forms cannot be compared".to_owned()),
        }
    }
}
