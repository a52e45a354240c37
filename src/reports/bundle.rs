//! The files of a bug report.

use std::fmt::Write;

use indexmap::IndexMap;

use super::markdown::{escaped, fenced};
use crate::judges::golden::Block;
use crate::model::results::{Report, Status};
use crate::support::text::{join, shell_line, shell_word, short_digest};
use crate::workflows::triage::{Findings, Symptom};

pub(crate) const NO_LONE_COMPILE: &str =
    "the RUN line has no llc that needs only one text as its input";

fn reduced_name(findings: &Findings) -> &'static str {
    if findings.problem.is_mir { "reduced.mir" } else { "reduced.ll" }
}

/// Each file's name and text, but for the JSON.
pub(crate) fn files(findings: &Findings, report: &Report) -> [(&'static str, String); 3] {
    [
        ("report.md", markdown(findings, report)),
        (reduced_name(findings), lit_test(findings)),
        ("repro.sh", script(findings, report)),
    ]
}

fn markdown(findings: &Findings, report: &Report) -> String {
    let Findings { problem, failure, history, .. } = findings;
    let what = match &problem.symptom {
        Symptom::Crash(signature) => format!("llc crashes: {signature}"),
        Symptom::WrongValue { .. } => "Wrong value".to_owned(),
        Symptom::WrongShape(_) => "Wrong multiply-add form".to_owned(),
        Symptom::RunLine { number, .. } => format!("RUN line {number} fails"),
    };
    let place = format!(
        "{} on {}",
        problem.function.as_ref().unwrap_or(&failure.file),
        failure.cell_label()
    );
    let mut text = format!(
        "# {}\n\n## Summary\n\nWith llc {}, in {}:\n\n",
        escaped(&format!("{what} ({place})")),
        report.toolchain.version,
        escaped(&place)
    );
    text.push_str(&fenced("text", failure.message.as_deref().unwrap_or_default()));
    let _ = write!(
        text,
        "## Versions\n\n{}\n\n| llc | Result | Path |\n|---|---|---|\n",
        escaped(&versions_line(findings))
    );
    for (toolchain, probe) in &history.toolchains {
        let cells =
            [toolchain.version.clone(), probe.to_string(), toolchain.llc.display().to_string()];
        let _ = writeln!(text, "| {} |", join(cells.iter().map(|cell| escaped(cell)), " | "));
    }
    let _ = write!(
        text,
        "\n## Matrix\n\n{}\nWith `-O0`: {}.\n\n## Stage\n\n{}\n\n",
        matrix(findings, report),
        escaped(&findings.at_o0.to_string()),
        escaped(&stage_line(findings))
    );
    if let Ok(stage) = &findings.stage {
        text.extend(["Before:\n\n", &fenced("text", &stage.before)]);
        text.extend(stage.after.iter().map(|after| format!("After:\n\n{}", fenced("text", after))));
    }
    let _ = write!(
        text,
        "## Reduced IR\n\n{}\n\n{}",
        escaped(&findings.reduction),
        fenced("llvm", &findings.reduced)
    );
    if !problem.llc_arguments.is_empty() {
        let code =
            problem.code_in(&findings.output).map_or(findings.output.clone(), |code| code.body);
        let command =
            format!("llc {} < {}", shell_line(&problem.llc_arguments), reduced_name(findings));
        let _ = write!(
            text,
            "## Assembly\n\n{}{}",
            fenced("sh", &command),
            fenced("text", &super::failures::clipped(&code))
        );
    }
    if let (Some(witness), Some(trace)) = (&failure.witness, &failure.trace) {
        let (inputs, allowed) = (witness.inputs.join(", "), witness.allowed.join(", "));
        let _ = write!(
            text,
            "## Witness\n\n| Inputs | Got | Permitted |\n|---|---|---|\n| {inputs} | {} | {allowed} |\n\n",
            witness.got
        );
        text.extend([
            &fenced("text", &trace.join("\n")),
            "The values come from a model of the ISA, not from a GPU.\n",
        ]);
    }
    text
}

pub(crate) fn versions_line(findings: &Findings) -> String {
    let [good, bad] = [&findings.history.last_good, &findings.history.first_bad]
        .map(|version| version.as_deref().unwrap_or("none found"));
    format!("Last good: {good}. First bad: {bad}.")
}

pub(crate) fn stage_line(findings: &Findings) -> String {
    match &findings.stage {
        Ok(stage) => match &stage.change {
            Some(change) => format!("The forms first change in the pass {}: {change}.", stage.pass),
            None => format!("llc dies in the pass {}.", stage.pass),
        },
        Err(reason) => format!("The pass cannot be told: {reason}."),
    }
}

/// The failing function's verdict in each cell, or that of each RUN line.
fn matrix(findings: &Findings, report: &Report) -> String {
    let failure = &findings.failure;
    let mut targets = IndexMap::<_, Vec<_>>::new();
    for result in report
        .results
        .iter()
        .filter(|result| result.function == failure.function && result.check == failure.check)
    {
        targets.entry(result.target.as_deref().unwrap_or("any")).or_default().push(result);
    }
    let mut text = "| Target | Fails | Passes | Not checked |\n|---|---|---|---|\n".to_owned();
    for (target, results) in targets {
        let cells = |test: fn(Status) -> bool| {
            let labels = results
                .iter()
                .filter(|result| test(result.status))
                .map(|result| result.cell_label());
            escaped(&join(
                labels.map(|label| {
                    label.split_once('/').map_or("yes".to_owned(), |(_, rest)| rest.to_owned())
                }),
                ", ",
            ))
        };
        let [fails, passes, unchecked] = [
            cells(|status| status >= Status::Known),
            cells(|status| status == Status::Pass),
            cells(|status| !status.was_checked()),
        ];
        let _ = writeln!(text, "| {} | {fails} | {passes} | {unchecked} |", escaped(target));
    }
    text
}

/// It fails for as long as the compiler does what was found.
fn lit_test(findings: &Findings) -> String {
    let Findings { problem, reduced, .. } = findings;
    let comment = if problem.is_mir { '#' } else { ';' };
    let run = format!(
        "{comment} RUN: llc {} < %s",
        shell_line(&problem.llc_arguments).replace('%', "%%")
    );
    match (&problem.symptom, problem.code_in(&findings.output)) {
        (Symptom::RunLine { test, .. }, _) => test.clone(),
        (Symptom::Crash(_), _) | (_, None) => format!("{run}\n\n{reduced}"),
        // Any one of its instructions may be part of correct code too.
        (_, Some(code)) => format!(
            "{run} | not FileCheck --match-full-lines %s\n{comment} This fails while llc emits the faulty code below.\n{}\n{reduced}",
            Block::recording(&code).lines(&format!("{comment} CHECK"))
        ),
    }
}

fn script(findings: &Findings, report: &Report) -> String {
    let Findings { problem, reduced, .. } = findings;
    if problem.llc_arguments.is_empty() {
        return format!("#!/bin/sh\necho {} >&2\nexit 2\n", shell_word(NO_LONE_COMPILE));
    }
    let input = match &problem.symptom {
        // llc reads another file, or what another tool made of the test.
        Symptom::RunLine { test, .. } if test != reduced => {
            let end = format!("END_{}", short_digest(reduced));
            format!("<<'{end}'\n{}\n{end}", reduced.trim_end())
        }
        _ => format!("< \"$(dirname \"$0\")/{}\"", reduced_name(findings)),
    };
    format!(
        "#!/bin/sh\n# Prints the faulty code, or the crash. Set LLC to try another compiler.\n\
         tested={}\n[ -x \"$tested\" ] || tested=llc\nexec \"${{LLC:-$tested}}\" {} {input}\n",
        shell_word(&report.toolchain.llc.to_string_lossy()),
        shell_line(&problem.llc_arguments),
    )
}
