//! What `launch` prints, to be pasted into a ticket, and what its `--json` writes.

use std::fmt::Write;

use serde::Serialize;

use super::json::CauseRecord;
use super::{BOLD, DIM, status_style};
use crate::model::{
    ElementDifference, KernelFault, LaunchAnswer, LaunchFindings, PartialCell, ReferenceComparison,
    Status,
};
use crate::support::demangle::source_name;
use crate::support::text::{counted, join};
use crate::workflows::launch::{LaunchReport, SavedBuffer};

const SCHEMA: u32 = 1;

pub(crate) fn render(report: &LaunchReport) -> String {
    let LaunchReport { file, kernel, cell, grid, workgroup, findings, comparisons, saved } = report;
    let [grid, workgroup] = [grid, workgroup].map(|sizes| join(sizes, "x"));
    let mut text = format!(
        "{BOLD}{}{BOLD:#} in {}, {cell}: {grid} workgroups of {workgroup} work-items\n\n",
        source_name(kernel),
        file.display()
    );
    let red = status_style(Status::Fail);
    for fault in &findings.faults {
        let _ = writeln!(text, "{red}FAULT{red:#} {fault}\n");
    }
    if let Some(wrong) = &findings.wrong_code {
        let _ =
            writeln!(text, "{red}WRONG CODE{red:#} {}\n", wrong.to_string().replace('\n', "\n  "));
    }
    text.extend(comparisons.iter().map(comparison));
    for SavedBuffer { buffer, file, elements, unset } in saved {
        let remark = (*unset > 0).then(|| {
            format!(" Nothing has set {unset} of its {elements} elements, whose bits are all ones.")
        });
        let _ = writeln!(text, "Saved `{buffer}` to {file}.{}\n", remark.unwrap_or_default());
    }
    if !findings.not_checked.is_empty() {
        let _ = writeln!(
            text,
            "{BOLD}Not checked{BOLD:#}\n  {}\n",
            join(&findings.not_checked, "\n  ")
        );
    }
    if let Some(reason) = &findings.abort {
        let stopped = findings.workgroups_run;
        let _ = writeln!(
            text,
            "The launch stopped after {stopped} of {} workgroups: {reason}.",
            report.grid.iter().product::<u32>()
        );
    }
    let _ = writeln!(
        text,
        "{}\n{DIM}The values come from a model of the ISA, not from a GPU.{DIM:#}",
        answer(report)
    );
    text
}

fn answer(LaunchReport { findings, comparisons, .. }: &LaunchReport) -> String {
    let (status, headline) = match findings.answer() {
        LaunchAnswer::KernelFault => (Status::Fail, "The kernel is at fault"),
        LaunchAnswer::WrongCode => (Status::Fail, "The compiler is wrong"),
        LaunchAnswer::Permitted => (Status::Pass, "These results are legal"),
        LaunchAnswer::Unverified => (Status::Unverified, "Unverified"),
    };
    let LaunchFindings { workgroups_agreed: agreed, workgroups_run: run, .. } = *findings;
    let detail = match findings.answer() {
        LaunchAnswer::KernelFault => "no result of this launch can be relied on".to_owned(),
        LaunchAnswer::WrongCode => "its code does what the kernel does not permit".to_owned(),
        LaunchAnswer::Permitted if comparisons.iter().any(|it| it.mismatches > 0) => {
            "they differ from the reference, but the kernel permits them".to_owned()
        }
        LaunchAnswer::Permitted => "the kernel has no fault here, and permits them".to_owned(),
        LaunchAnswer::Unverified => {
            let all = counted(run as usize, "workgroup");
            format!("no fault was found, but the compiler was checked in {agreed} of {all}")
        }
    };
    let style = status_style(status);
    format!("{style}{headline}{style:#}: {detail}.")
}

fn comparison(
    ReferenceComparison { buffer, elements, mismatches, closeness, worst }: &ReferenceComparison,
) -> String {
    let (status, word, count) = match mismatches {
        0 => (Status::Pass, "CLOSE", format!("all {} are", counted(*elements, "element"))),
        _ => (Status::Fail, "DIFFERS", format!("{mismatches} of {elements} elements are not")),
    };
    let (style, rtol, atol) = (status_style(status), closeness.relative, closeness.absolute);
    let tolerance = format!("rtol {rtol:e} and atol {atol:e}");
    let mut text =
        format!("{style}{word}{style:#} `{buffer}`: {count} within {tolerance} of the reference\n");
    for ElementDifference { index, got, expected, ulps } in worst {
        let distance = ulps
            .map(|ulps| format!(", {} apart", counted(ulps as usize, "ulp")))
            .unwrap_or_default();
        let got = got.as_deref().unwrap_or("unset");
        let _ = writeln!(
            text,
            "  {buffer}[{}] is {got}, against {expected}{distance}",
            join(index, ", ")
        );
    }
    text + "\n"
}

pub(crate) fn json(report: &LaunchReport) -> serde_json::Result<String> {
    /// docs/launch.md explains each field.
    #[serde_with::skip_serializing_none]
    #[derive(Serialize)]
    struct LaunchFile<'a> {
        schema: u32,
        file: String,
        function: &'a str,
        #[serde(flatten)]
        cell: &'a PartialCell,
        grid: [u32; 3],
        workgroup: [u32; 3],
        answer: LaunchAnswer,
        faults: &'a [KernelFault],
        wrong_code: Option<CauseRecord>,
        stopped: Option<&'a str>,
        not_checked: &'a [String],
        expected: &'a [ReferenceComparison],
        saved: &'a [SavedBuffer],
    }
    let findings = &report.findings;
    let file = LaunchFile {
        schema: SCHEMA,
        file: report.file.to_string_lossy().into_owned(),
        function: &report.kernel,
        cell: &report.cell,
        grid: report.grid,
        workgroup: report.workgroup,
        answer: findings.answer(),
        faults: &findings.faults,
        wrong_code: findings.wrong_code.as_ref().map(Into::into),
        stopped: findings.abort.as_deref(),
        not_checked: &findings.not_checked,
        expected: &report.comparisons,
        saved: &report.saved,
    };
    Ok(serde_json::to_string_pretty(&file)? + "\n")
}
