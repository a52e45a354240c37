//! `report.md`: the findings as Markdown for a bug tracker, one function for each section.

use indexmap::IndexMap;

use super::reproducer::pipeline;
use super::{GPU_KERNEL, GPU_PROGRAM, reduced_name};
use crate::model::{PartialCell, Report, Status, Subject};
use crate::reports::failures::clipped;
use crate::reports::markdown::{escaped, fenced, table};
use crate::support::text::join;
use crate::workflows::triage::{FailureMode, Findings, Method, Stage};

pub(super) fn render(findings: &Findings, report: &Report) -> String {
    let sections = [
        summary(findings, report),
        versions(findings),
        matrix(findings, report),
        stage(findings),
        format!("## Reduced IR\n\n{}\n\n", escaped(&findings.reduction)),
        fenced("llvm", &findings.reduced),
        assembly(findings),
        witness(findings),
        on_gpu(findings),
    ];
    sections.concat()
}

fn summary(Findings { problem, failure, .. }: &Findings, report: &Report) -> String {
    let what = escaped(&match &problem.symptom {
        FailureMode::Crash(signature) => format!("llc crashes: {signature}"),
        FailureMode::WrongValue(_) => "Wrong value".to_owned(),
        FailureMode::WrongForms(_) | FailureMode::WrongFlags(_) => {
            "Wrong multiply-add form".to_owned()
        }
        FailureMode::RunLine { number, .. } => format!("RUN line {number} fails"),
    });
    let Subject { file, cell, .. } = &failure.subject;
    let place = escaped(&format!("{} on {cell}", problem.function.as_ref().unwrap_or(file)));
    let (llc, message) = (&report.toolchain.version, fenced("text", &failure.message()));
    format!("# {what} ({place})\n\n## Summary\n\nWith llc {llc}, in {place}:\n\n{message}")
}

pub(super) fn versions_line(Findings { history, .. }: &Findings) -> String {
    let [good, bad] = [&history.last_good, &history.first_bad]
        .map(|version| version.as_deref().unwrap_or("none found"));
    format!("Last good: {good}. First bad: {bad}.")
}

fn versions(findings: &Findings) -> String {
    let rows = findings.history.toolchains.iter().map(|(toolchain, probe)| {
        [toolchain.version.clone(), probe.to_string(), toolchain.llc.display().to_string()]
    });
    let table = table(["llc", "Result", "Path"], rows);
    format!("## Versions\n\n{}\n\n{table}\n", escaped(&versions_line(findings)))
}

/// The failing function's verdict in each cell, or that of each RUN line.
fn matrix(findings: &Findings, report: &Report) -> String {
    let failing = &findings.failure.subject;
    let mut by_target = IndexMap::<_, Vec<_>>::new();
    for result in &report.results {
        let subject = &result.subject;
        if (subject.function(), subject.check) == (failing.function(), failing.check) {
            let label = match (PartialCell { target: None, ..subject.cell.clone() }).to_string() {
                rest if rest.is_empty() => "yes".to_owned(),
                rest => rest,
            };
            let target = subject.cell.target.as_deref().unwrap_or("any");
            by_target.entry(target).or_default().push((label, result.status()));
        }
    }
    let rows = by_target.into_iter().map(|(target, cells)| {
        let labels = |test: fn(Status) -> bool| {
            join(cells.iter().filter(|(_, status)| test(*status)).map(|(label, _)| label), ", ")
        };
        [
            target.to_owned(),
            labels(|status| status >= Status::Known),
            labels(|status| status == Status::Pass),
            labels(|status| !status.was_checked()),
        ]
    });
    let table = table(["Target", "Fails", "Passes", "Not checked"], rows);
    format!("## Matrix\n\n{table}\nWith `-O0`: {}.\n\n", escaped(&findings.at_o0.to_string()))
}

pub(super) fn stage_line(findings: &Findings) -> String {
    match &findings.stage {
        Ok(Stage { pass, found_by, change, .. }) => match found_by {
            Method::Forms => {
                let change = change.as_deref().unwrap_or_default();
                format!("The forms first change in the pass {pass}: {change}.")
            }
            Method::Crash => format!("llc dies in the pass {pass}."),
            Method::Bisection if !findings.problem.opt_arguments.is_empty() => {
                format!("The first bad pass is opt's {pass}.")
            }
            Method::Bisection => format!("The first bad pass is {pass}."),
            Method::Elimination => format!(
                "It is wrong even without the optional passes. \
                 Of the others, the likeliest is {pass}."
            ),
        },
        Err(reason) => format!("The pass cannot be told: {reason}."),
    }
}

fn stage(findings: &Findings) -> String {
    let mut text = format!("## Stage\n\n{}\n\n", escaped(&stage_line(findings)));
    if let Some(stage) = findings.stage.as_ref().ok().filter(|stage| !stage.before.is_empty()) {
        text.extend(["Before:\n\n", &fenced("text", &stage.before)]);
        text.extend(stage.after.iter().map(|after| format!("After:\n\n{}", fenced("text", after))));
    }
    text
}

fn assembly(findings: &Findings) -> String {
    let Findings { problem, output, .. } = findings;
    if problem.llc_arguments.is_empty() {
        return String::new();
    }
    let code = problem.code_in(output).map_or(output.clone(), |code| code.body);
    let command = pipeline(problem, ["opt", "llc"], &format!("< {}", reduced_name(findings)));
    format!("## Assembly\n\n{}{}", fenced("sh", &command), fenced("text", &clipped(&code)))
}

fn witness(findings: &Findings) -> String {
    let Some(wrong) = findings.failure.outcome.wrong_value() else { return String::new() };
    let witness = &wrong.witness;
    let row = [
        witness.shown_input.inputs_in_hex().join(", "),
        witness.got.hex.clone(),
        witness.allowed_in_hex().join(", "),
    ];
    format!(
        "## Witness\n\n{}\n{}The values come from a model of the ISA, not from a GPU.\n",
        table(["Inputs", "Got", "Permitted"], [row]),
        fenced("text", &wrong.trace.to_string()),
    )
}

fn on_gpu(findings: &Findings) -> String {
    let text = match &findings.on_gpu {
        None => return String::new(),
        Some(Err(reason)) => format!("There is no program for one: {reason}."),
        Some(Ok(witness)) => {
            let state = match &witness.compiled_by {
                Ok(version) => format!("It has been compiled with clang {version}, and never run."),
                Err(reason) => format!("It has been neither compiled nor run: {}", escaped(reason)),
            };
            format!(
                "`{GPU_PROGRAM}` launches `{GPU_KERNEL}` on the witness, and prints the expected \
                 and the actual value. Its first lines say how to build it. {state}"
            )
        }
    };
    format!("\n## On a real GPU\n\n{text}\n")
}
