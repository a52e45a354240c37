//! `report.md`: the findings as Markdown for a bug tracker, one function for each section.

use indexmap::IndexMap;

use super::reproducer::pipeline;
use super::title::title;
use super::{GPU_KERNEL, GPU_PROGRAM, reduced_name};
use crate::judges::change::unified_diff;
use crate::model::{PartialCell, Report, Status, Subject};
use crate::reports::markdown::{escaped, fenced, table};
use crate::support::text::join;
use crate::workflows::triage::{Findings, Method, Stage};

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

fn summary(findings: &Findings, report: &Report) -> String {
    let (Findings { problem, failure, .. }, title) = (findings, escaped(&title(findings)));
    let Subject { file, cell, .. } = &failure.subject;
    let place = escaped(&format!("{} on {cell}", problem.function.as_ref().unwrap_or(file)));
    let (llc, message) = (&report.toolchain.version, fenced("text", &failure.message()));
    format!("# {title}\n\n## Summary\n\nWith llc {llc}, in {place}:\n\n{message}")
}

pub(super) fn versions_line(Findings { history, .. }: &Findings) -> String {
    match (&history.last_good, &history.first_bad) {
        (Some(good), Some(bad)) => format!("Last good: {good}. First bad: {bad}."),
        (_, Some(bad)) => format!(
            "The oldest version that shows it is {bad}. None before it is known to be good."
        ),
        (_, None) => "No version showed it a second time.".to_owned(),
    }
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
    let Stage { pass, found_by, change, suspects, obstacle, needs, .. } = match &findings.stage {
        Ok(stage) => stage,
        Err(reason) => return format!("The pass cannot be told: {reason}."),
    };
    let found = match found_by {
        Method::Forms => {
            let change = change.as_deref().unwrap_or_default();
            format!("The forms first change in the pass {pass}: {change}.")
        }
        Method::Crash => format!("llc dies in the pass {pass}."),
        Method::Bisection => format!("The first bad pass is opt's {pass}."),
        Method::Witness => {
            format!("The first bad pass is {pass}: its output is wrong, and its input is right.")
        }
        Method::Range => format!(
            "The fault comes in with one of the passes {}. \
             The code between them cannot be judged: {}.",
            join(suspects.iter().map(|it| &it.name), ", "),
            obstacle.as_deref().unwrap_or_default(),
        ),
    };
    let needed = needs.iter().map(|it| {
        format!(" It shows only if the optional passes up to {it} run, which need not be at fault.")
    });
    found + &needed.collect::<String>()
}

fn stage(findings: &Findings) -> String {
    let mut text = format!(
        "## Stage

{}

",
        escaped(&stage_line(findings))
    );
    if let Some((name, _)) = super::pass_test(findings) {
        text += &format!(
            "`{name}` is a test that runs only this pass.

"
        );
    }
    match findings.stage.as_ref().ok().filter(|stage| !stage.before.is_empty()) {
        Some(stage @ Stage { before, after: Some(after), .. })
            if stage.found_by == Method::Witness && !stage.is_selector() && before != after =>
        {
            text.extend([
                "It makes this change:

",
                &fenced("diff", &unified_diff(before, after)),
            ]);
        }
        Some(stage) => {
            text.extend([
                "Before:

",
                &fenced("text", &stage.before),
            ]);
            text.extend(stage.after.iter().map(|after| {
                format!(
                    "After:

{}",
                    fenced("text", after)
                )
            }));
        }
        None => {}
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
    format!("## Assembly\n\n{}{}", fenced("sh", &command), fenced("text", &code))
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
