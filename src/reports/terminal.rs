//! The report on standard output: failures, tables, what was not checked, totals.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{BOLD, DIM, failures, gaps, kernel_faults, overview, status_style, table};
use crate::model::{
    Basis, Check, Conclusion, Judgement, Note, Outcome, Report, Status, XfailReason,
};
use crate::support::text::{counted, join};

const WIDTH_WITHOUT_TERMINAL: usize = 100;
const REASONS_NAMED: usize = 10;
/// Of more files than this, none gets a table.
const FILES_TABULATED: usize = 3;
/// Of more failing cases than this, only `--table` shows the cells.
const CASES_TABULATED: usize = 10;
const FILES_NAMED: usize = 20;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View {
    /// Show every case in every cell, and every RUN line.
    pub table: bool,
    /// Show known deviations in full, as failures are.
    pub verbose: bool,
}

pub(crate) fn render(report: &Report, view: View) -> String {
    if report.stop_reason.is_some() && report.results.is_empty() {
        return conclusion(report);
    }
    let toolchain = &report.toolchain;
    let mut text = format!("{DIM}{toolchain} ({}){DIM:#}\n\n", toolchain.llc.display());
    let is_shown = |result: &&Judgement| {
        let is_bad = result.since_baseline.as_ref().is_some_and(|since| since.is_regression());
        is_bad || result.status().is_failure() || (view.verbose && result.status() == Status::Known)
    };
    let shown = report.results.iter().filter(is_shown);
    text.push_str(&failures::render(shown, &report.results, view.verbose));
    let mut matrices = IndexMap::<&str, Vec<_>>::new();
    for result in report.results.iter().filter(|result| result.subject.function().is_some()) {
        matrices.entry(result.subject.group()).or_default().push(result);
    }
    let is_file = |results: &&Vec<&Judgement>| results[0].subject.suite.is_none();
    let counts_files = !view.table && matrices.values().filter(is_file).count() > FILES_TABULATED;
    for (name, results) in matrices.iter().filter(|(_, it)| !(counts_files && is_file(it))) {
        text.push_str(&matrix(name, results, view));
    }
    if counts_files {
        text.push_str(&failing_files(matrices.values().filter(is_file)));
    }
    if !view.table {
        if !text.ends_with("\n\n") {
            text.push('\n');
        }
        text.push_str(&overviews(&matrices));
    }
    let run_lines = report.results.iter().filter(|it| it.subject.check == Check::Run).collect_vec();
    if view.table && !run_lines.is_empty() {
        text.extend(run_lines.iter().map(|result| run_line_row(result)).chain(["\n".to_owned()]));
    }
    text.push_str(&replayed_values(&report.results));
    text.push_str(&samples(&report.results));
    let gaps = gaps::listing(&report.results, view.verbose);
    if !gaps.is_empty() {
        let _ = writeln!(text, "{BOLD}{} (?){BOLD:#}\n{gaps}", gaps::HEADING);
    }
    let faults = kernel_faults::listing(&report.results, view.verbose);
    if !faults.is_empty() {
        let (heading, caveat) = (kernel_faults::HEADING, kernel_faults::CAVEAT);
        let _ = writeln!(text, "{BOLD}{heading}{BOLD:#}\n{DIM}{caveat}{DIM:#}\n{faults}");
    }
    text.push_str(&vanished_deviations(&report.results));
    text.push_str(&reasons(&report.results));
    let of_files = matrices.values().filter(|it| counts_files && is_file(it)).flatten();
    let of_files = of_files.chain(&run_lines).copied().collect_vec();
    if !of_files.is_empty() {
        text.push_str(&file_totals(&of_files));
    }
    text + &conclusion(report)
}

/// One line for each. The others are only counted.
fn failing_files<'r>(files: impl Iterator<Item = &'r Vec<&'r Judgement>>) -> String {
    let failing = files.filter(|it| it.iter().any(|result| result.status().is_failure()));
    let lines = failing.map(|results| {
        let counts = status_counts(results.iter().map(|result| result.status()));
        format!("  {}: {counts}\n", results[0].subject.file)
    });
    let lines = lines.collect_vec();
    let (shown, rest) = lines.split_at(lines.len().min(FILES_NAMED));
    let more = (!rest.is_empty()).then(|| format!("  and {}\n", counted(rest.len(), "more file")));
    match shown {
        [] => String::new(),
        _ => format!(
            "{BOLD}Files with failures{BOLD:#}\n{}{}",
            shown.concat(),
            more.unwrap_or_default()
        ),
    }
}

fn overviews(matrices: &IndexMap<&str, Vec<&Judgement>>) -> String {
    let mut text = String::new();
    for (name, results) in matrices {
        let shapes = results.iter().copied();
        let shapes =
            shapes.filter(|it| it.subject.check == Check::Shape && !it.subject.is_generated());
        // After failures, those are the news.
        let has_failed = results.iter().any(|result| result.status().is_failure());
        if !has_failed && shapes.clone().any(|result| result.attachments.forms.is_some()) {
            let table = overview::render(&shapes.collect_vec(), terminal_width());
            let _ = writeln!(text, "{BOLD}{name}{BOLD:#}: the instructions\n{table}");
        }
    }
    if text.is_empty() { text } else { format!("{text}{DIM}{}{DIM:#}\n\n", overview::LEGEND) }
}

/// The cells that give the same values are shown together.
fn replayed_values(results: &[Judgement]) -> String {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for result in results {
        if result.outcome.numeric_pass().is_some_and(|pass| pass.values.is_some()) {
            groups.entry((result.subject.to_string(), result.message())).or_default().push(result);
        }
    }
    let style = status_style(Status::Pass);
    let shown = groups.iter().map(|((subject, message), group)| {
        let (cells, message) = (failures::cells_of(group, 6), message.replace('\n', "\n  "));
        format!("{style}PASS{style:#} {BOLD}{subject}{BOLD:#} in {cells}\n  {message}\n\n")
    });
    shown.collect()
}

fn samples(results: &[Judgement]) -> String {
    let passes = results.iter().filter_map(|result| result.outcome.numeric_pass());
    let counts = passes.clone().map(|pass| pass.inputs_used());
    let Some((fewest, most)) = counts.minmax().into_option() else { return String::new() };
    let used =
        if fewest == most { counted(most, "input") } else { format!("{fewest} to {most} inputs") };
    let is_complete = passes.clone().all(|pass| pass.basis == Some(Basis::Exhaustive));
    let worth = if is_complete { ", and there are no others" } else { ": a test, not a proof" };
    format!("{DIM}Each numeric pass compared {used}{worth}.{DIM:#}\n\n")
}

pub(super) fn terminal_width() -> usize {
    let from_environment = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let from_terminal =
        || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    from_environment.or_else(from_terminal).unwrap_or(WIDTH_WITHOUT_TERMINAL)
}

fn matrix(name: &str, results: &[&Judgement], view: View) -> String {
    let cases: HashSet<_> =
        results.iter().map(|result| (result.subject.function(), result.subject.shape())).collect();
    let cells: HashSet<_> = results.iter().map(|result| &result.subject.cell).collect();
    let mut text = format!(
        "{BOLD}{name}{BOLD:#}: {} in {}\n",
        counted(cases.len(), "case"),
        counted(cells.len(), "cell")
    );
    let is_as_expected = |it: &&Judgement| matches!(it.status(), Status::Pass | Status::Known);
    if !view.table && results.iter().all(is_as_expected) && results[0].subject.suite.is_some() {
        return text;
    }
    text.push_str(&table::summary(results, terminal_width()));
    let failing = results.iter().filter(|result| result.status().is_failure());
    let failing = failing.map(|result| result.subject.function()).unique().count();
    if view.table || (1..=CASES_TABULATED).contains(&failing) {
        let cases = table::cases(results, terminal_width(), |result| {
            view.table || result.status().is_failure()
        });
        let _ = writeln!(text, "\n{cases}  {DIM}!: failed   ~: known deviation{DIM:#}");
    }
    text + "\n"
}

fn run_line_row(result: &Judgement) -> String {
    let style = status_style(result.status());
    format!(
        "{style}{:<8}{style:#}{} {}\n",
        result.status().to_string(),
        result.subject,
        result.subject.cell
    )
}

/// Those that no case shows any more, in a version of LLVM for which nothing is recorded.
fn vanished_deviations(results: &[Judgement]) -> String {
    let seen: HashSet<_> = results.iter().filter_map(Judgement::deviation).collect();
    let absent = results.iter().flat_map(|result| &result.notes).filter_map(|note| match note {
        Note::DeviationIsGone(id) if !seen.contains(id.as_str()) => Some(id),
        _ => None,
    });
    match join(absent.unique(), ", ") {
        ids if ids.is_empty() => ids,
        ids => format!("{BOLD}Known deviations that this LLVM does not show{BOLD:#}\n  {ids}\n\n"),
    }
}

/// What is worth saying about a result in the summary, if anything.
type Reason = fn(&Judgement) -> Option<String>;

/// Why results did not simply pass, most frequent first.
fn reasons(results: &[Judgement]) -> String {
    let message: Reason = |result| Some(result.message());
    let sections: [(Status, &str, Reason); 5] = [
        (Status::Pass, "Passed, with little to check", |result| {
            let pass = result.outcome.numeric_pass()?;
            let is_thin = pass.coverage.is_some_and(|coverage| coverage.is_thin());
            let thin = is_thin.then_some("fewer than half of the instructions ran");
            let empty = (!pass.has_results).then_some("nothing is returned or stored");
            thin.or(empty).map(Into::into)
        }),
        (Status::Known, "Known deviations (~)", |result| {
            let is_in_baseline =
                matches!(result.outcome, Outcome::Known { excuse: XfailReason::Baseline, .. });
            let unnamed = if is_in_baseline { "in the baseline" } else { "XFAIL" };
            Some(result.deviation().unwrap_or(unnamed).to_owned())
        }),
        (Status::Fail, "Wrong code, by cause", failures::cause),
        (Status::Skipped, "Skipped", message),
        (Status::Unverified, "Unverified (?)", message),
    ];
    let mut text = String::new();
    for (status, heading, reason) in sections {
        let mut counts = IndexMap::<String, usize>::new();
        for reason in results.iter().filter(|result| result.status() == status).filter_map(reason) {
            *counts.entry(reason).or_default() += 1;
        }
        if counts.is_empty() {
            continue;
        }
        counts.sort_by(|_, a, _, b| b.cmp(a));
        let _ = writeln!(text, "{BOLD}{heading}{BOLD:#}");
        for (reason, count) in counts.iter().take(REASONS_NAMED) {
            let _ = writeln!(text, "  {count:>5}  {reason}");
        }
        if counts.len() > REASONS_NAMED {
            let rest: usize = counts.values().skip(REASONS_NAMED).sum();
            let _ = writeln!(
                text,
                "  {rest:>5}  for {}",
                counted(counts.len() - REASONS_NAMED, "other reason")
            );
        }
        text.push('\n');
    }
    text
}

fn file_totals(results: &[&Judgement]) -> String {
    let mut files = IndexMap::<&str, Status>::new();
    for result in results {
        let status = files.entry(&result.subject.file).or_insert(Status::Pass);
        *status = result.status().max(*status);
    }
    format!("{}: {}\n", counted(files.len(), "file"), status_counts(files.into_values()))
}

fn status_counts(statuses: impl Iterator<Item = Status>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    statuses.for_each(|status| *counts.entry(status).or_default() += 1);
    let parts = counts.into_iter().map(|(status, count)| {
        let style = status_style(status);
        format!("{style}{count} {status}{style:#}")
    });
    join(parts, ", ")
}

pub(super) fn conclusion_word(report: &Report) -> &'static str {
    match report.verdict().conclusion() {
        Conclusion::Ok => "OK",
        Conclusion::Failed if report.incomplete => "FAILED, INCOMPLETE",
        Conclusion::Failed => "FAILED",
        Conclusion::NothingChecked => "NOTHING WAS CHECKED",
        Conclusion::Incomplete => "INCOMPLETE",
        Conclusion::Interrupted => "INTERRUPTED, INCOMPLETE",
        Conclusion::NotApplicable => "NOT APPLICABLE",
        Conclusion::Error => "ERROR",
    }
}

/// Says so if functions were not compiled as they are written.
pub(super) fn rewriting(report: &Report) -> Option<String> {
    let rewritten = report.results.iter().filter(|result| !result.attachments.rewritten.is_empty());
    let attributes: IndexSet<_> =
        rewritten.clone().flat_map(|result| &result.attachments.rewritten).collect();
    let functions: HashSet<_> =
        rewritten.map(|result| (&result.subject.file, result.subject.function())).collect();
    (!functions.is_empty()).then(|| {
        let (attributes, functions) =
            (join(attributes, ", "), counted(functions.len(), "function"));
        format!("Rewrote {attributes} of {functions}, to check the cells that were asked for.")
    })
}

/// The last lines: how much was checked, and the verdict.
pub(super) fn conclusion(report: &Report) -> String {
    let mut lines = Vec::from_iter(rewriting(report));
    lines.extend(report.undecided_files().iter().map(|file| format!("No verdict in {file}")));
    if !report.results.is_empty() {
        lines.push(format!("Results with a verdict: {}", report.share()));
    }
    let verdict = report.verdict();
    lines.extend(verdict.reason());
    let is_ok = verdict.conclusion() == Conclusion::Ok;
    let style = status_style(if is_ok { Status::Pass } else { Status::Fail }).bold();
    let (word, results) = (conclusion_word(report), counted(report.results.len(), "result"));
    let counts = if report.baseline.is_some() {
        counted(report.results.iter().filter(|it| report.is_blocking(it)).count(), "regression")
    } else {
        let with_gaps = report.results.iter().filter(|it| !it.gaps().is_empty()).count();
        let gaps = if with_gaps > 0 { format!("; {with_gaps} with gaps") } else { String::new() };
        status_counts(report.results.iter().map(Judgement::status)) + &gaps
    };
    let colon = if counts.is_empty() { "" } else { ": " };
    lines.push(format!("{style}{word}{style:#}: {results}{colon}{counts}\n"));
    lines.join("\n")
}
