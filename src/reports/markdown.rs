//! Markdown, in which names and compiler output have to stay text.

use std::fmt::Write;

use indexmap::IndexMap;

use super::failures::{cells_of, clipped, explanation, label, most_important_first};
use super::terminal::{conclusion_word, rewriting};
use super::{gaps, kernel_faults};
use crate::model::{Judgement, Report, Status};
use crate::support::text::{abridged, counted, join, shortened};

/// GitHub refuses a step summary above 1 MiB. This leaves room for what a step adds of its own.
const MAX_BYTES: usize = 900_000;
const FAILURES_SHOWN: usize = 50;
const SUITES_SHOWN: usize = 100;
const FILES_NAMED: usize = 1000;
const MAX_NAME_CHARS: usize = 300;
const MAX_MESSAGE_CHARS: usize = 8000;

/// For running text and table cells.
pub(super) fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\r' => " ".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '[' | ']' | '|' | '#' | '~' | '!' | '$' | '@' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The fence is longer than any run of backticks inside.
pub(super) fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

/// Escapes the cells.
pub(super) fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut text = format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(N));
    for row in rows {
        let _ = writeln!(text, "| {} |", row.map(|cell| escaped(&cell)).join(" | "));
    }
    text
}

pub(super) fn summary(report: &Report) -> String {
    let mut text = opening(report);
    if report.results.is_empty() {
        return text;
    }
    text.extend([counts(report), coverage(report)]);
    let groups = most_important_first(report);
    let mut shown = 0;
    for (title, body) in groups.iter().take(FAILURES_SHOWN).map(|group| failure(group)) {
        let section = format!("### {title}\n\n{body}");
        if text.len() + section.len() <= MAX_BYTES {
            text.push_str(&section);
            shown += 1;
        }
    }
    if shown < groups.len() {
        let _ = writeln!(text, "{} not shown.", counted(groups.len() - shown, "more failure"));
    }
    let faults = kernel_faults::listing(&report.results, false);
    if !faults.is_empty() {
        let faults = fenced("text", &shortened(&faults, MAX_MESSAGE_CHARS));
        let _ =
            write!(text, "### {}\n\n{}\n\n{faults}", kernel_faults::HEADING, kernel_faults::CAVEAT);
    }
    let gaps = gaps::listing(&report.results, false);
    if !gaps.is_empty() {
        let gaps = fenced("text", &shortened(&gaps, MAX_MESSAGE_CHARS));
        let _ = write!(text, "### {}\n\n{gaps}", gaps::HEADING);
    }
    text
}

pub(super) fn name(text: &str) -> String {
    escaped(&shortened(text, MAX_NAME_CHARS))
}

fn message(text: &str) -> String {
    fenced("text", &shortened(&clipped(text), MAX_MESSAGE_CHARS))
}

/// The heading, and the reason for the verdict.
pub(super) fn opening(report: &Report) -> String {
    let toolchains = report.baseline.iter().chain([&report.toolchain]);
    let known = toolchains.filter(|toolchain| !toolchain.version.is_empty());
    let compilers = join(known.map(|toolchain| format!(" {}", name(&toolchain.to_string()))), " →");
    let with = if compilers.is_empty() { "" } else { " with" };
    let reason = report.verdict().reason().map(|reason| message(&reason)).unwrap_or_default();
    format!("## gfxcheck{with}{compilers}: {}\n\n{reason}", conclusion_word(report))
}

pub(super) fn counts(report: &Report) -> String {
    let mut suites = IndexMap::<_, [usize; 5]>::new();
    for result in &report.results {
        let column = match result.status() {
            _ if report.is_blocking(result) => 0,
            Status::Unverified => 4,
            _ if !result.gaps().is_empty() => 4,
            _ if !result.is_decided() => 3,
            Status::Pass => 1,
            // In `diff`, so is a failure that the older llc has too.
            _ => 2,
        };
        suites.entry(result.subject.suite.as_deref().unwrap_or("files")).or_default()[column] += 1;
    }
    let mut text =
        "| Suite | Failed | Passed | Known | Skipped | Unverified |\n|---|--:|--:|--:|--:|--:|\n"
            .to_owned();
    for (suite, counts) in suites.iter().take(SUITES_SHOWN) {
        let _ = writeln!(text, "| {} | {} |", name(suite), join(counts, " | "));
    }
    if suites.len() > SUITES_SHOWN {
        let _ =
            writeln!(text, "\n{} not shown.", counted(suites.len() - SUITES_SHOWN, "more suite"));
    }
    text
}

pub(super) fn coverage(report: &Report) -> String {
    let mut text = format!("\nResults with a verdict: {}.\n", report.share());
    let files: Vec<_> = report.undecided_files().iter().map(|file| name(file)).collect();
    if !files.is_empty() {
        let mut size = 0;
        let fitting = files.iter().take(FILES_NAMED).take_while(|file| {
            size += file.len();
            size < MAX_BYTES / 10
        });
        let _ = writeln!(text, "\nNo verdict in {}.", abridged(&files, fitting.count()));
    }
    text.extend(rewriting(report).map(|sentence| format!("\n{}\n", name(&sentence))));
    text + "\n"
}

/// Its title, and the rest.
pub(super) fn failure(group: &[&Judgement]) -> (String, String) {
    let first = group[0];
    let mut body = format!("{}\n\n{}", name(&cells_of(group, 6)), message(&explanation(first)));
    body.extend(first.attachments.rerun.iter().map(|command| fenced("sh", command)));
    (format!("{}: {}", label(first), name(&first.subject.to_string())), body)
}
