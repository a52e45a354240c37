//! What `diff` prints: verdicts and forms first, the rest as counts.

use std::fmt::Write;

use indexmap::IndexSet;

use super::BOLD;
use super::failures::clipped;
use super::style::diff_lines;
use super::terminal::conclusion;
use crate::model::{ChangeKind, Judgement, Report, SinceBaseline, ToolchainInfo, Trend};
use crate::support::text::{abridged, counted};
use crate::workflows::diff::{CauseGroups, ToolchainComparison};

pub(crate) fn render(
    comparison: &ToolchainComparison,
    old: &ToolchainInfo,
    new: &Report,
) -> String {
    let mut text = format!("llc {} → llc {}\n\n", old.version, new.toolchain.version);
    let sections = [
        ("Verdicts that got worse", &comparison.worse),
        ("Changed forms", &comparison.forms),
        ("Other changed verdicts", &comparison.other_verdicts),
        ("Not compared, since the older llc gave no code", &comparison.without_code),
    ];
    for (heading, groups) in sections.into_iter().filter(|(_, groups)| !groups.is_empty()) {
        let _ = writeln!(
            text,
            "{BOLD}{heading}{BOLD:#}: {}\n{}",
            counted(groups.len(), "cause"),
            section(groups, &new.results)
        );
    }
    let count = |test: fn(&SinceBaseline) -> bool| {
        new.results.iter().filter(|it| it.since_baseline.as_deref().is_some_and(test)).count()
    };
    let total = |groups: &CauseGroups| groups.values().map(Vec::len).sum::<usize>();
    let lesser = |kind| comparison.lesser_changes.get(&kind).unwrap_or(&0);
    // The first two add up to the regressions of the last line.
    let _ = writeln!(
        text,
        "{} compared: {} with a worse verdict, {} more with changed forms, \
         {} with another verdict\n\
         functions, in each cell: {} with changed forms, \
         {} with other instructions changed, {} cosmetic",
        counted(count(|since| since.trend.is_compared()), "result"),
        count(|since| since.trend == Trend::Worse),
        count(|since| since.trend != Trend::Worse && since.is_regression()),
        total(&comparison.other_verdicts),
        total(&comparison.forms),
        lesser(ChangeKind::Instructions),
        lesser(ChangeKind::Cosmetic),
    );
    text + &conclusion(new)
}

fn section(groups: &CauseGroups, results: &[Judgement]) -> String {
    let mut text = String::new();
    for (cause, members) in groups {
        let distinct = |label: fn(&Judgement) -> String| {
            Vec::from_iter(
                members.iter().map(|&index| label(&results[index])).collect::<IndexSet<_>>(),
            )
        };
        let example = &results[members[0]];
        let _ = writeln!(text, "  {BOLD}{cause}{BOLD:#} ({})", counted(members.len(), "result"));
        let _ = writeln!(
            text,
            "    cases: {}",
            abridged(
                &distinct(|result| result
                    .subject
                    .function()
                    .map_or_else(|| result.subject.to_string(), Into::into)),
                6
            )
        );
        let _ = writeln!(
            text,
            "    cells: {}",
            abridged(&distinct(|result| result.subject.cell.to_string()), 6)
        );
        text.push_str(&diff_lines(
            &clipped(example.change().map_or("", |change| &change.diff)),
            "      ",
        ));
        text.extend(
            example.attachments.rerun.iter().map(|command| format!("    rerun: {command}\n")),
        );
    }
    text
}
