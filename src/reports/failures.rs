//! Each failure in full. Cells in which a case fails in the same way are shown once.

use std::fmt::Write;

use indexmap::IndexMap;

use super::style::diff_lines;
use super::{BOLD, DIM, status_style};
use crate::model::{Judgement, Subject};
use crate::support::text::{abridged, counted};

const CELLS_NAMED: usize = 6;
/// For the message and the diff. `--json` has all lines.
const LINES_SHOWN: usize = 24;

pub(super) fn render<'r>(failures: impl Iterator<Item = &'r Judgement>) -> String {
    grouped(failures).iter().map(|group| render_group(group)).collect()
}

pub(super) fn grouped<'r>(
    failures: impl Iterator<Item = &'r Judgement>,
) -> Vec<Vec<&'r Judgement>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for result in failures {
        let Subject { suite, file, scope, check, .. } = &result.subject;
        let key = (suite, file, scope, check, result.status(), result.message());
        groups.entry(key).or_default().push(result);
    }
    groups.into_values().collect()
}

fn render_group(group: &[&Judgement]) -> String {
    let first = group[0];
    let style = status_style(first.status());
    let mut text = format!(
        "{style}{}{style:#} {BOLD}{}{BOLD:#}",
        first.status().to_string().to_uppercase(),
        first.subject
    );
    let cells: Vec<_> = group
        .iter()
        .map(|result| result.subject.cell.to_string())
        .filter(|label| !label.is_empty())
        .collect();
    if !cells.is_empty() {
        let _ = write!(text, " in {}", abridged(&cells, CELLS_NAMED));
    }
    text.push('\n');
    // Lines that start with `file:line:col:` stay at the margin, where editors look for them.
    let indent = if first.subject.function().is_some() { "  " } else { "" };
    text.extend(clipped(first.message().as_str()).lines().map(|line| format!("{indent}{line}\n")));
    let (label, lines) = match first.outcome.wrong_value() {
        Some(wrong) => ("trace", Some(&wrong.trace)),
        None => ("found", first.exhibits.forms.as_ref().map(|forms| &forms.instructions)),
    };
    let instructions = lines.map(|lines| lines.join("\n")).filter(|lines| !lines.is_empty());
    let details = [
        ("rule", &first.exhibits.rule),
        (label, &instructions),
        ("ran", &first.exhibits.ran),
        ("rerun", &first.exhibits.rerun),
    ];
    text.push_str(&diff_lines(&clipped(first.change().map_or("", |change| &change.diff)), "    "));
    for (label, value) in details {
        if let Some(value) = value {
            let _ = writeln!(
                text,
                "  {DIM}{label:>5}:{DIM:#} {}",
                clipped(value).replace('\n', "\n         ")
            );
        }
    }
    text + "\n"
}

/// Keeps the last line, which may sum up the rest.
pub(super) fn clipped(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    match lines.split_at_checked(LINES_SHOWN) {
        Some((shown, [hidden @ .., last])) if hidden.len() > 1 => {
            format!("{}\n… {}\n{last}", shown.join("\n"), counted(hidden.len(), "more line"))
        }
        _ => text.to_owned(),
    }
}
