//! Finds the pass whose output is wrong though its input is right, by running the witness on both.
//!
//! llc is stopped after a pass, and what it prints there is judged against the IR. The search is a
//! bisection over the passes that change the code, which steps around what cannot be executed.

use std::sync::Arc;

use itertools::Itertools;

use super::pipeline::{PassRun, dumps, pass_runs};
use super::{FailureMode, Probe, Problem};
use crate::judges::numeric::{self, RuleKeeper};
use crate::languages::assembly::Listing;
use crate::languages::ir::Module;
use crate::languages::mir;
use crate::languages::source::{Source, SourceKind};
use crate::model::{Cause, Defect, MachineRule, Outcome, Search, ToolFailure, WrongValue};
use crate::support::text::lossy;
use crate::tools::blocking::off_workers;
use crate::tools::session::Session;

pub(in crate::workflows) enum Blame {
    /// With all that llc prints before it, and after it.
    Pass { run: PassRun, input: String, output: String },
    /// The code is right before the first and wrong after the last. With why no more can be said.
    Range { runs: Vec<PassRun>, reason: String },
}

impl Blame {
    /// As llc's flags name it.
    pub fn pass(&self) -> Option<&str> {
        if let Self::Pass { run, .. } = self { Some(&run.name) } else { None }
    }
}

/// The code of a function in what llc prints when it is stopped: its MIR, or else its IR.
pub(super) fn code_in(printed: &str, function: &str) -> String {
    let listing = Listing::parse(printed.to_owned());
    let body =
        listing.function(function).map(|it| it.body.clone()).filter(|it| !it.trim().is_empty());
    body.unwrap_or_else(|| {
        let ir = mir::embedded_module(printed);
        let place = Module::parse(&ir).function(function).and_then(|it| it.place.clone());
        place.map(|it| format!("{}\n", ir[it.span].trim_end())).unwrap_or_default()
    })
}

/// A witness, and the passes that it is run after.
pub(super) struct WitnessRun<'w> {
    session: &'w Session,
    problem: &'w Problem,
    text: &'w str,
    wrong: &'w WrongValue,
    runs: Vec<PassRun>,
    /// The rule that is broken, if any, and the position of the first pass that has to keep it.
    rule: Option<(MachineRule, usize)>,
}

/// The error says why no pass can be named.
pub(in crate::workflows) async fn blame(
    session: &Session,
    problem: &Problem,
    text: &str,
    wrong: &WrongValue,
) -> Result<Blame, String> {
    let function = problem.function.as_deref().ok_or("the failure is no function's")?;
    let chip = problem.chip().ok_or("the chip is not modelled")?;
    let filter = format!("-filter-print-funcs={function}");
    let log = lossy(&problem.compile(session, text, &["-print-after-all", &filter]).await.stderr);
    let runs = pass_runs(&dumps(&log));
    let rule = match wrong.cause {
        Some(Cause::Rule(rule)) => {
            match RuleKeeper::of(rule, chip, |name| runs.iter().any(|it| it.name == name)) {
                RuleKeeper::Selector => Some((rule, 0)),
                RuleKeeper::Pass(name) => {
                    runs.iter().position(|it| it.name == name).map(|it| (rule, it))
                }
                RuleKeeper::OwnPasses => None,
                RuleKeeper::Printer => {
                    return Err("the kernel's descriptor is made after the last pass".to_owned());
                }
            }
        }
        Some(Cause::Defect(Defect::UnsupportedInstruction)) => {
            return Err("only the assembler tells whether a chip has an instruction".to_owned());
        }
        _ => None,
    };
    let run = WitnessRun { session, problem, text, wrong, runs, rule };
    if rule.is_some_and(|(rule, _)| RuleKeeper::may_be_on_ir(rule))
        && let Some(blame) = run.search_from_the_code().await
    {
        return Ok(blame);
    }
    run.search().await
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PassEdge {
    Before,
    After,
}

/// Narrows down the stretch of passes within which the code goes wrong. It counts their runs.
#[derive(Default)]
struct Bisection {
    open: Vec<usize>,
    good: Option<usize>,
    /// With what llc prints after it.
    bad: Option<(usize, String)>,
    /// The last that could not be judged, and why.
    reason: Option<(usize, String)>,
}

impl Bisection {
    fn among(stops: impl Iterator<Item = usize>) -> Self {
        Self { open: stops.collect(), ..Self::default() }
    }

    fn next_stop(&mut self) -> Option<usize> {
        (!self.open.is_empty()).then(|| self.open.remove(self.open.len() / 2))
    }

    fn note(&mut self, stop: usize, (probe, output): (Probe, String)) {
        match probe {
            Probe::Good => {
                self.open.retain(|&it| it > stop);
                self.good = Some(stop);
            }
            Probe::Bad => {
                self.open.retain(|&it| it < stop);
                self.bad = Some((stop, output));
            }
            Probe::NotApplicable(why) => self.reason = Some((stop, why)),
        }
    }
}

impl WitnessRun<'_> {
    async fn search(&self) -> Result<Blame, String> {
        // A pass is to blame for a rule that it has to see to, even if it changes nothing.
        let is_stop = |&index: &usize| {
            self.runs[index].changes_code
                || (matches!(self.wrong.cause, Some(Cause::Rule(_)))
                    && RuleKeeper::is_one(&self.runs[index].name))
        };
        let mut bisection = Bisection::among((0..self.runs.len()).filter(is_stop));
        while let Some(stop) = bisection.next_stop() {
            bisection.note(stop, self.probe(stop, PassEdge::After).await);
        }
        let Bisection { good, bad, reason, .. } = bisection;
        let last = bad.as_ref().map_or(self.runs.len(), |&(last, _)| last + 1);
        let mut reason = reason.filter(|&(at, _)| good < Some(at) && at < last).map(|(_, why)| why);
        if let Some((index, output)) = bad {
            let (before, input) = self.probe(index, PassEdge::Before).await;
            reason = match before {
                Probe::NotApplicable(why) if !self.is_untouched(&input).await => Some(why),
                Probe::Bad => Some("llc's dumps do not show which of them changes the code".into()),
                _ => return Ok(Blame::Pass { run: self.runs[index].clone(), input, output }),
            };
        }
        let reason = reason.ok_or(
            "the MIR after the last pass does not show the fault, which may lie in its printing",
        )?;
        let runs = self.runs[good.map_or(0, |it| it + 1)..last].iter().filter(|it| it.changes_code);
        Ok(Blame::Range { runs: runs.cloned().collect(), reason })
    }

    /// Code that no pass has changed is right, even if it cannot be judged against itself.
    async fn is_untouched(&self, printed: &str) -> bool {
        let function = self.problem.function.as_deref().unwrap_or_default();
        let first = self.printed_at(0, PassEdge::Before).await.unwrap_or_default();
        !first.is_empty() && code_in(&first, function) == code_in(printed, function)
    }

    fn is_generic_after(&self, passes_run: usize) -> bool {
        let has_run = |name| self.runs[..passes_run].iter().any(|it| it.name == name);
        has_run("irtranslator") && !has_run("instruction-select")
    }

    fn flag(&self, index: usize, edge: PassEdge) -> String {
        self.runs[index].flag(if edge == PassEdge::After { "stop-after" } else { "stop-before" })
    }

    async fn printed_at(&self, index: usize, edge: PassEdge) -> Result<String, ToolFailure> {
        let flag = self.flag(index, edge);
        self.problem.compile(self.session, self.text, &[&flag]).await.into_text("llc")
    }

    /// IR is run by one thread, so it cannot show that a pass has lost an ordering. But the final
    /// code can: it is wrong for the input of that pass, and right for its output.
    async fn search_from_the_code(&self) -> Option<Blame> {
        let code = self.problem.output(self.session, self.text).await;
        let stops = self.runs.iter().positions(|it| it.is_on_ir && it.changes_code);
        let mut bisection = Bisection::among(stops);
        // Mostly a later pass has the fault, which the last IR shows at once.
        let last = bisection.open.pop()?;
        bisection.note(last, self.probe_by_code(&code, last, PassEdge::After).await);
        while let Some(stop) = bisection.next_stop() {
            bisection.note(stop, self.probe_by_code(&code, stop, PassEdge::After).await);
        }
        let (index, output) = bisection.bad?;
        let (before, input) = self.probe_by_code(&code, index, PassEdge::Before).await;
        let run = self.runs[index].clone();
        (before == Probe::Good).then_some(Blame::Pass { run, input, output })
    }

    /// What the final code says of the IR before or after a pass, and what llc prints there.
    async fn probe_by_code(&self, code: &str, index: usize, edge: PassEdge) -> (Probe, String) {
        let printed = self.printed_at(index, edge).await.unwrap_or_default();
        let ir = mir::embedded_module(&printed);
        let is_its = |found: &WrongValue| found.causes().any(|it| it.cause == self.wrong.cause);
        let probe = match self.problem.judge_values(self.session, &ir, code).await {
            Some(outcome) if outcome.wrong_value().is_some_and(is_its) => Probe::Good,
            // IR for which the wrong code is right is itself wrong.
            Some(Outcome::NumericPass(_)) => Probe::Bad,
            other => Probe::NotApplicable(other.map(|it| it.headline()).unwrap_or_default()),
        };
        (probe, printed)
    }

    /// What the witness says of the code before or after a pass, and what llc prints there.
    async fn probe(&self, index: usize, edge: PassEdge) -> (Probe, String) {
        let printed = match self.printed_at(index, edge).await {
            Ok(printed) => printed,
            Err(failure) => {
                return (Probe::NotApplicable(Outcome::Broken(failure).headline()), String::new());
            }
        };
        let passes_run = index + usize::from(edge == PassEdge::After);
        let rule = self.rule.filter(|&(_, keeper)| keeper < passes_run).map(|(rule, _)| rule);
        if rule.is_some() && self.is_generic_after(passes_run) {
            let why = "generic MIR cannot show whether a rule of the machine will be kept";
            return (Probe::NotApplicable(why.to_owned()), printed);
        }
        let is_poison = |found: &WrongValue| found.cause == Some(Cause::Defect(Defect::Poison));
        let is_its = |found: &WrongValue| match (&self.wrong.cause, &found.cause) {
            (own @ Some(Cause::Rule(_)), cause) | (own, cause @ Some(Cause::Rule(_))) => {
                own == cause
            }
            _ => true,
        };
        let probe = match self.judge(&printed, self.flag(index, edge), rule).await {
            // Few passes make use of poison, so it is seldom what has spoilt the final code.
            Some(ref outcome) if outcome.wrong_value().is_some_and(is_poison) => Probe::Good,
            Some(ref outcome) if let Some(found) = outcome.wrong_value() => {
                match found.causes().any(is_its) {
                    true => Probe::Bad,
                    false if matches!(found.cause, Some(Cause::Rule(_))) => Probe::Good,
                    false => Probe::NotApplicable(format!("the code there {}", found.behaviour)),
                }
            }
            Some(Outcome::NumericPass(_)) => Probe::Good,
            Some(undecided) => Probe::NotApplicable(undecided.headline()),
            None => Probe::NotApplicable("llc does not stop there".to_owned()),
        };
        (probe, printed)
    }

    async fn judge(
        &self,
        printed: &str,
        stop: String,
        rule: Option<MachineRule>,
    ) -> Option<Outcome> {
        let FailureMode::WrongValue(cell) = self.problem.symptom.clone() else { return None };
        let name = self.problem.function.clone().filter(|_| printed.starts_with("---"))?;
        let emitted = Arc::new(Listing::parse(printed.to_owned())).emitted(&name)?;
        let (source, llvm_major) =
            (Source::new(SourceKind::Ir, self.text.to_owned()), self.session.llvm_major());
        let search = Search { replay: None, ..self.problem.search.clone() };
        let witness = Search { replay: self.wrong.witness.replay(), ..search.clone() };
        let cause = self.wrong.stable_cause().cloned();
        let flags = [&self.problem.llc_arguments[..], &[stop]].concat();
        let judging = off_workers(move |cancellation| {
            let mut judge = numeric::Judge::new(&source, &cell, llvm_major, &flags).demanding(rule);
            let on_witness = judge.judge(&name, &emitted, &[], &witness, cancellation);
            if on_witness.numeric_pass().is_none() || witness.replay.is_none() {
                return on_witness;
            }
            // A later pass may only have made the fault show for this very input.
            let on_others = judge.judge(&name, &emitted, &[], &search, cancellation);
            let mut causes = on_others.wrong_value().into_iter().flat_map(WrongValue::causes);
            let same = causes.find(|it| it.stable_cause() == cause.as_ref());
            same.map_or(on_witness, |it| Outcome::wrong(it.alone()))
        });
        Some(judging.await)
    }
}
