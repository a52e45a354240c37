//! Markdown, in which names and compiler output have to stay text.

use std::fmt::Write;

use indexmap::IndexMap;

use super::failures::clipped;
use super::terminal::conclusion_word;
use crate::model::{Judgement, Report, Status};
use crate::support::text::{abridged, counted};

/// GitHub refuses a step summary above 1 MiB.
const FAILURES_SHOWN: usize = 50;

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

pub(crate) fn summary(report: &Report, strict: bool) -> String {
    const COLUMNS: [Status; 4] = [Status::Pass, Status::Known, Status::Skipped, Status::Unverified];
    let mut text = format!(
        "## gfxcheck with llc {}: {}\n\n",
        escaped(&report.toolchain.version),
        conclusion_word(report, strict).0
    );
    text.push_str(
        "| Suite | Failed | Passed | Known | Skipped | Unverified |\n|---|--:|--:|--:|--:|--:|\n",
    );
    let mut suites = IndexMap::<_, Vec<_>>::new();
    for result in &report.results {
        suites
            .entry(result.subject.suite.as_deref().unwrap_or("files"))
            .or_default()
            .push(result.status());
    }
    for (suite, statuses) in suites {
        let counts: String = COLUMNS
            .iter()
            .map(|column| {
                format!(" {} |", statuses.iter().filter(|status| *status == column).count())
            })
            .collect();
        let _ = writeln!(
            text,
            "| {} | {} |{counts}",
            escaped(suite),
            statuses.iter().filter(|status| status.is_failure()).count()
        );
    }
    let groups = super::failures::grouped(
        report.results.iter().filter(|result| result.status().is_failure()),
    );
    for group in groups.iter().take(FAILURES_SHOWN) {
        let (first, cells): (&Judgement, Vec<_>) =
            (group[0], group.iter().map(|result| result.subject.cell.to_string()).collect());
        let _ = write!(
            text,
            "\n### {}: {}\n\n{}\n\n",
            first.status(),
            escaped(&first.subject.to_string()),
            escaped(&abridged(&cells, 6))
        );
        text.push_str(&fenced("text", &clipped(first.message().as_str())));
        text.extend(first.exhibits.rerun.iter().map(|command| fenced("sh", command)));
    }
    if groups.len() > FAILURES_SHOWN {
        let _ =
            writeln!(text, "{} not shown.", counted(groups.len() - FAILURES_SHOWN, "more failure"));
    }
    text
}
