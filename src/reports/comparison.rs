//! What `diff` prints: wrong code first, then other verdicts, forms and costs, then counts.

use std::fmt::Write;

use indexmap::IndexSet;

use super::costs::{self, CostTable};
use super::failures::{self, clipped};
use super::style::diff_lines;
use super::terminal::{conclusion, terminal_width};
use super::upgrade::Upgrade;
use super::{BOLD, DIM, table};
use crate::model::{ChangeKind, Judgement, Report, SinceBaseline, Trend};
use crate::support::text::{abridged, counted, join};
use crate::workflows::diff::{CauseGroups, ToolchainComparison};

const COSTS_SHOWN: usize = 10;
/// A row that wraps is easier to read than one that goes on in a further panel.
const MIN_COST_WIDTH: usize = 200;

pub(crate) fn render(comparison: &ToolchainComparison, report: &Report, shows_all: bool) -> String {
    let toolchains = report.baseline.iter().chain([&report.toolchain]);
    let (mut text, upgrade) = (format!("{}\n\n", join(toolchains, " → ")), Upgrade::of(report));
    text.push_str(&upgrade.wrong.section("Newly wrong", shows_all));
    text.push_str(&failures::render(upgrade.wrong.results(), &report.results, shows_all));
    text.extend(upgrade.lists().map(|(heading, index)| index.section(heading, shows_all)));
    let sections = [
        ("Verdicts that got worse", &comparison.worse, true),
        ("Changed forms", &comparison.forms, true),
        ("Other changed verdicts", &comparison.other_verdicts, false),
        ("Not compared, since the older llc gave no code", &comparison.without_code, false),
        ("Check lines that match only one side", &comparison.stale, false),
    ];
    for (heading, groups, has_diffs) in sections.into_iter().filter(|(_, it, _)| !it.is_empty()) {
        let (count, section) = (
            counted(groups.len(), "cause"),
            section(groups, &report.results, has_diffs || shows_all),
        );
        let _ = writeln!(text, "{BOLD}{heading}{BOLD:#}: {count}\n{section}");
    }
    let most = if shows_all { usize::MAX } else { COSTS_SHOWN };
    if let Some(CostTable { rows, omitted }) = CostTable::of(&report.results, most) {
        let table = table::of_text(&rows, terminal_width().max(MIN_COST_WIDTH));
        let more = (omitted > 0)
            .then(|| format!("  {DIM}and {omitted} more, which --verbose shows{DIM:#}\n"));
        let _ =
            writeln!(text, "{BOLD}{}{BOLD:#}\n{table}{}", costs::HEADING, more.unwrap_or_default());
    }
    let counts = upgrade.counts().into_iter().filter(|&(_, count)| count > 0);
    let counts = join(counts.map(|(label, count)| format!("{count} {label}")), ", ");
    text.extend((!counts.is_empty()).then(|| format!("changed functions: {counts}\n")));
    text + &totals(comparison, report) + &conclusion(report)
}

fn totals(comparison: &ToolchainComparison, new: &Report) -> String {
    let count = |test: fn(&SinceBaseline) -> bool| {
        new.results.iter().filter(|it| it.since_baseline.as_deref().is_some_and(test)).count()
    };
    let total = |groups: &CauseGroups| groups.values().map(Vec::len).sum::<usize>();
    let lesser = |kind| comparison.lesser_changes.get(&kind).unwrap_or(&0);
    // The first two add up to the regressions of the last line.
    format!(
        "{} compared: {} with a worse verdict, {} more with changed forms, \
         {} with another verdict\n\
         functions, in each cell: {} with changed forms, \
         {} with other instructions changed, {} cosmetic\n",
        counted(count(|since| since.trend.is_compared()), "result"),
        count(|since| since.trend == Trend::Worse),
        count(|since| since.trend != Trend::Worse && since.is_regression()),
        count(|since| since.trend == Trend::Changed),
        total(&comparison.forms),
        lesser(ChangeKind::Instructions),
        lesser(ChangeKind::Cosmetic),
    )
}

fn section(groups: &CauseGroups, results: &[Judgement], has_diffs: bool) -> String {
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
                    .function_name()
                    .map_or_else(|| result.subject.to_string(), Into::into)),
                6
            )
        );
        let _ = writeln!(
            text,
            "    cells: {}",
            abridged(&distinct(|result| result.subject.cell.to_string()), 6)
        );
        let diff = example.change().filter(|_| has_diffs).map_or("", |change| &change.diff);
        text.push_str(&diff_lines(&clipped(diff), "      "));
        text.extend(
            example.attachments.rerun.iter().map(|command| format!("    rerun: {command}\n")),
        );
    }
    text
}
