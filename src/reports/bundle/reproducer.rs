//! The two ways to repeat a failure without gfxcheck: a lit test and a shell script.

use super::{NO_LONE_COMPILE, reduced_name};
use crate::judges::golden::GoldenBlock;
use crate::model::{Outcome, Report};
use crate::support::shell;
use crate::support::text::short_digest;
use crate::workflows::triage::{FailureMode, Findings, Problem};

const STOP_A_RUNAWAY: &str = "# It may never end, and take all memory.\nulimit -St 3\n";

/// The command that compiles `input`, which is a redirection.
pub(super) fn pipeline(problem: &Problem, [opt, llc]: [&str; 2], input: &str) -> String {
    let llc = format!("{llc} {}", shell::line(&problem.llc_arguments));
    match &problem.opt_arguments[..] {
        [] => format!("{llc} {input}"),
        arguments => format!("{opt} {} {input} | {llc}", shell::line(arguments)),
    }
}

/// It fails for as long as the compiler does what was found.
pub(super) fn lit_test(Findings { problem, reduced, output, .. }: &Findings) -> String {
    let comment = if problem.is_mir { '#' } else { ';' };
    let command =
        pipeline(problem, ["opt", "llc"], "<").replace('%', "%%").replacen(" <", " < %s", 1);
    let run = format!("{comment} RUN: {command}");
    match (&problem.symptom, problem.code_in(output)) {
        (FailureMode::RunLine { test, .. }, _) => test.clone(),
        (FailureMode::Crash(_), _) | (_, None) => format!("{run}\n\n{reduced}"),
        // Any one of its instructions may be part of correct code too.
        (_, Some(code)) => format!(
            "{run} | not FileCheck --match-full-lines %s\n\
             {comment} This fails while llc emits the faulty code below.\n{}\n{reduced}",
            GoldenBlock::for_listing(&code).lines(&format!("{comment} CHECK"))
        ),
    }
}

pub(super) fn script(findings: &Findings, report: &Report) -> String {
    let Findings { problem, reduced, .. } = findings;
    if problem.llc_arguments.is_empty() {
        return format!("#!/bin/sh\necho {} >&2\nexit 2\n", shell::word(NO_LONE_COMPILE));
    }
    let input = match &problem.symptom {
        // llc reads another file, or what another tool made of the test.
        FailureMode::RunLine { test, .. } if test != reduced => {
            let end = format!("END_{}", short_digest(reduced));
            format!("<<'{end}'\n{}\n{end}", reduced.trim_end())
        }
        _ => format!("< \"$(dirname \"$0\")/{}\"", reduced_name(findings)),
    };
    let opt = r#""${OPT:-$(dirname "$(realpath "$(command -v "${LLC:-$tested}")")")/opt}""#;
    let is_runaway = matches!(&findings.failure.outcome, Outcome::Broken(it) if it.is_runaway());
    let limit = if is_runaway { STOP_A_RUNAWAY } else { "" };
    format!(
        "#!/bin/sh\n# Prints the faulty code, or the crash. Set LLC to try another compiler.\n\
         tested={}\n[ -x \"$tested\" ] || tested=llc\n{limit}{}\n",
        shell::word(&report.toolchain.llc),
        pipeline(problem, [opt, "exec \"${LLC:-$tested}\""], &input),
    )
}
