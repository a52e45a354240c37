//! What a new compiler has done to the functions, and that as Markdown for a pull request.

use std::fmt::Write;

use super::changed::FunctionIndex;
use super::costs::{self, CostTable};
use super::failures::{also, by_cause};
use super::markdown::{self, escaped, fenced};
use crate::model::{ChangeKind, Check, Judgement, Report, SinceBaseline, Status, Trend};
use crate::support::text::{counted, join, shortened};

/// GitHub refuses a comment of more than 65,536 characters. The failures get this many bytes.
const MAX_FAILURE_BYTES: usize = 35_000;
const MAX_LIST_CHARS: usize = 4_000;
const COSTS_SHOWN: usize = 25;

/// The numeric results of a `diff`, in the order in which a reviewer reads them.
pub(super) struct Upgrade<'r> {
    pub wrong: FunctionIndex<'r>,
    pub known: FunctionIndex<'r>,
    pub unverified: FunctionIndex<'r>,
    pub fixed: FunctionIndex<'r>,
    still_wrong: FunctionIndex<'r>,
    verified: FunctionIndex<'r>,
}

impl<'r> Upgrade<'r> {
    pub fn of(report: &'r Report) -> Self {
        let those = |test: fn(&Judgement, &SinceBaseline) -> bool| {
            report.results.iter().filter(move |result| {
                result.subject.check == Check::Numeric
                    && result.since_baseline.as_ref().is_some_and(|since| test(result, since))
            })
        };
        Self {
            wrong: FunctionIndex::by_file(those(|it, since| {
                since.trend == Trend::Worse && it.is_unexplained_wrong_code()
            })),
            known: FunctionIndex::by_deviation(those(|it, since| {
                since.trend == Trend::Worse && is_wrong(it) && !it.is_unexplained_wrong_code()
            })),
            unverified: FunctionIndex::by_reason(those(|it, since| {
                let is_open = it.status() == Status::Unverified || !it.gaps().is_empty();
                let is_cosmetic =
                    since.change.as_ref().is_some_and(|it| it.kind == ChangeKind::Cosmetic);
                is_open && has_new_code(since) && !is_cosmetic
            })),
            fixed: FunctionIndex::by_file(those(|it, since| {
                matches!(since.previous, Some(Status::Fail | Status::Known))
                    && it.status().of_compiler() == Status::Pass
            })),
            still_wrong: FunctionIndex::by_file(those(|it, since| {
                since.trend != Trend::Worse && is_wrong(it) && has_new_code(since)
            })),
            verified: FunctionIndex::by_file(those(|it, since| {
                it.status() == Status::Pass && it.gaps().is_empty() && has_new_code(since)
            })),
        }
    }

    /// A function counts under each heading that it has in some cell.
    pub fn counts(&self) -> [(&'static str, usize); 6] {
        [
            ("newly wrong", &self.wrong),
            ("newly wrong in a known way", &self.known),
            ("wrong as before", &self.still_wrong),
            ("unverified", &self.unverified),
            ("fixed", &self.fixed),
            ("verified", &self.verified),
        ]
        .map(|(label, index)| (label, index.function_count()))
    }

    /// Each with its heading, after the newly wrong ones.
    pub fn lists(&self) -> [(&'static str, &FunctionIndex<'r>); 3] {
        [
            ("Newly wrong, by a known deviation", &self.known),
            ("Changed, and not verified", &self.unverified),
            ("Fixed", &self.fixed),
        ]
    }
}

fn is_wrong(result: &Judgement) -> bool {
    result.outcome.wrong_value().is_some()
}

fn has_new_code(since: &SinceBaseline) -> bool {
    since.change.is_some() || since.previous.is_some_and(Status::is_tool_failure)
}

pub(super) fn markdown(report: &Report) -> String {
    let upgrade = Upgrade::of(report);
    let mut text = markdown::opening(report);
    let (labels, counts): (Vec<_>, Vec<_>) = upgrade.counts().into_iter().unzip();
    if counts.iter().any(|&count| count > 0) {
        let rule = "--:|".repeat(labels.len());
        let (labels, counts) = (labels.join(" | "), join(counts, " | "));
        let _ = writeln!(text, "| Changed functions: {labels} |\n|{rule}\n| {counts} |\n");
    }
    text.push_str(&list("Newly wrong", &upgrade.wrong));
    let is_stale = |it: &&Judgement| it.subject.check == Check::Run && it.status() == Status::Fail;
    let (stale, others): (Vec<_>, Vec<_>) =
        report.results.iter().filter(|it| report.is_blocking(it)).partition(is_stale);
    // A RUN line that passes is blocking for its forms, which its functions' results have too.
    let others = others
        .into_iter()
        .filter(|it| it.subject.check != Check::Run || it.status() != Status::Pass);
    text.push_str(&failures(others));
    text.extend(upgrade.lists().map(|(heading, index)| list(heading, index)));
    text.extend(CostTable::of(&report.results, COSTS_SHOWN).map(cost_table));
    if !stale.is_empty() {
        let lines = join(stale.iter().map(|result| &result.subject), "\n");
        let _ = write!(
            text,
            "<details><summary>{} no longer matched</summary>\n\n{}</details>\n\n",
            counted(stale.len(), "RUN line"),
            fenced("text", &shortened(&lines, MAX_LIST_CHARS))
        );
    }
    text + &markdown::counts(report) + &markdown::coverage(report)
}

fn list(heading: &str, index: &FunctionIndex) -> String {
    let lines = index.lines(false).into_iter().map(|line| format!("- {}\n", escaped(&line)));
    match lines.collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!("### {heading}\n\n{}\n", shortened(&lines, MAX_LIST_CHARS)),
    }
}

/// One for each cause, folded.
fn failures<'r>(results: impl Iterator<Item = &'r Judgement>) -> String {
    let (mut text, mut omitted) = (String::new(), 0);
    for groups in by_cause(results, false) {
        let also = also(&groups).map(|also| format!("Also {}.\n\n", escaped(&also)));
        let (title, body) = markdown::failure(&groups[0]);
        let section = format!(
            "<details><summary>\n\n{title}\n\n</summary>\n\n{body}{}</details>\n\n",
            also.unwrap_or_default()
        );
        match text.len() + section.len() <= MAX_FAILURE_BYTES {
            true => text.push_str(&section),
            false => omitted += 1,
        }
    }
    text.extend(
        (omitted > 0).then(|| format!("{} not shown.\n\n", counted(omitted, "more cause"))),
    );
    text
}

fn cost_table(CostTable { rows, omitted }: CostTable) -> String {
    let line = |row: &Vec<String>| {
        format!("| {} |\n", join(row.iter().map(|it| markdown::name(it)), " | "))
    };
    let rule = format!("|---|{}\n", "--:|".repeat(rows[0].len() - 1));
    let table: String =
        [line(&rows[0]), rule].into_iter().chain(rows[1..].iter().map(line)).collect();
    let more = (omitted > 0).then(|| format!("The JSON has {}.\n\n", counted(omitted, "more row")));
    format!("### {}\n\n{table}\n{}", costs::HEADING, more.unwrap_or_default())
}
